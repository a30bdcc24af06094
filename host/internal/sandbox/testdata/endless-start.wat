;; Has a start function that never ends.
(module
  (memory (export "memory") 1)
  (func $start (loop (br 0)))
  (start $start)
  (func (export "hookcell_run")))
