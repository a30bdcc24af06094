;; Logs and prints without end. Its output is half a million lines at a time.
(module
  (import "hookcell_v1" "log" (func $log (param i32 i32 i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 17)
  (data (i32.const 0) "\00\00\01\00\00\00\10\00")
  (data (i32.const 0x10000) "x\n")
  (func (export "hookcell_run") (local $length i32)
    (local.set $length (i32.const 2))
    (loop
      (memory.copy (i32.add (i32.const 0x10000) (local.get $length)) (i32.const 0x10000) (local.get $length))
      (br_if 0 (i32.lt_u (local.tee $length (i32.shl (local.get $length) (i32.const 1))) (i32.const 0x100000))))
    (loop
      (call $log (i32.const 1) (i32.const 0x10000) (i32.const 0x100000))
      (drop (call $write (i32.const 2) (i32.const 0) (i32.const 1) (i32.const 8)))
      (br 0))))
