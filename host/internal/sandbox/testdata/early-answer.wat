;; Sets an answer while it initialises.
(module
  (import "hookcell_v1" "set_text" (func $set_text (param i32 i32 i32 i32)))
  (memory (export "memory") 1)
  (func (export "_initialize") (call $set_text (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0)))
  (func (export "hookcell_run")))
