;; A rule of a few hundred bytes that does as its payload says: it stores "set",
;; fails on "fail", answers with "input", and takes the title from the state at "get".
(module
  (import "hookcell_v1" "get_json" (func $get_json (param i32 i32 i32 i32) (result i32)))
  (import "hookcell_v1" "set_json" (func $set_json (param i32 i32 i32 i32)))
  (import "hookcell_v1" "call" (func $call (param i32 i32 i32 i32) (result i32)))
  (import "hookcell_v1" "fail" (func $fail (param i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "/event/payload/set")
  (data (i32.const 32) "/event/payload/fail")
  (data (i32.const 64) "/event/payload/input")
  (data (i32.const 96) "/event/payload/get")
  (data (i32.const 128) "/result/value")
  (data (i32.const 160) "/title")
  (data (i32.const 192) "state.set")
  (data (i32.const 224) "state.get")
  (global $value i32 (i32.const 1024))
  (global $length (mut i32) (i32.const 0))

  ;; Reads the JSON at a pointer into $value, and tells whether there is any.
  (func $read (param $pointer i32) (param $size i32) (result i32)
    (global.set $length (call $get_json (local.get $pointer) (local.get $size) (global.get $value) (i32.const 60000)))
    (i32.gt_s (global.get $length) (i32.const 0)))

  (func (export "hookcell_run")
    (if (call $read (i32.const 0) (i32.const 18))
      (then (drop (call $call (i32.const 192) (i32.const 9) (global.get $value) (global.get $length)))))
    (if (call $read (i32.const 32) (i32.const 19))
      (then (call $fail (global.get $value) (global.get $length))))
    (if (call $read (i32.const 64) (i32.const 20))
      (then (call $set_json (i32.const 0) (i32.const 0) (global.get $value) (global.get $length))))
    (if (call $read (i32.const 96) (i32.const 18))
      (then
        (drop (call $call (i32.const 224) (i32.const 9) (global.get $value) (global.get $length)))
        (drop (call $read (i32.const 128) (i32.const 13)))
        (call $set_json (i32.const 160) (i32.const 6) (global.get $value) (global.get $length))))))
