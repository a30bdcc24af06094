(module
  (import "hookcell_v1" "log" (func (param i32 i64)))
  (memory (export "memory") 1)
  (func (export "hookcell_run")))
