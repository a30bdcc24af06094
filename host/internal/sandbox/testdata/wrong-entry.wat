(module
  (memory (export "memory") 1)
  (func (export "hookcell_run") (result i32) (i32.const 0)))
