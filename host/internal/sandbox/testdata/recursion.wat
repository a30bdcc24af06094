;; Recurses without end.
(module
  (memory (export "memory") 1)
  (func $descend (export "hookcell_run") (call $descend)))
