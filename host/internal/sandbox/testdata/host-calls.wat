;; Copies the whole document and asks for 16 MiB of randomness, in a loop.
(module
  (import "hookcell_v1" "get_json" (func $get_json (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))
  (memory (export "memory") 256)
  (func (export "hookcell_run")
    (loop
      (drop (call $get_json (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0x1000000)))
      (drop (call $random_get (i32.const 0) (i32.const 0x1000000)))
      (br 0))))
