;; Never leaves a loop.
(module
  (memory (export "memory") 1)
  (func (export "hookcell_run") (loop (br 0))))
