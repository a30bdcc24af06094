;; Answers null.
(module
  (memory (export "memory") 1)
  (func (export "hookcell_run")))
