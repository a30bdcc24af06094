;; Logs a line, then divides by zero two calls down.
(module
  (import "hookcell_v1" "log" (func $log (param i32 i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\1b[31mabout to divide")
  (func $divide (param i32) (result i32) (i32.div_u (i32.const 1) (local.get 0)))
  (func $decide (drop (call $divide (i32.const 0))))
  (func $run (export "hookcell_run")
    (call $log (i32.const 2) (i32.const 0) (i32.const 20))
    (call $decide)))
