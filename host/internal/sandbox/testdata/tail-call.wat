;; Loops through a direct and an indirect tail call.
(module
  (memory (export "memory") 1)
  (table funcref (elem $ping))
  (func $ping (export "hookcell_run") (return_call $pong))
  (func $pong (return_call_indirect (i32.const 0))))
