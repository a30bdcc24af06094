;; Passes the host a string whose end wraps around the address space.
(module
  (import "hookcell_v1" "log" (func $log (param i32 i32 i32)))
  (memory (export "memory") 1)
  (func (export "hookcell_run") (call $log (i32.const 1) (i32.const -1) (i32.const 2))))
