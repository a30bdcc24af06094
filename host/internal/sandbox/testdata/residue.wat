;; Traps unless all is as initialisation left it, and then changes it all:
;; memory, its size, a global, a descriptor and the clock. With config "taint" it
;; also changes what cannot be put back. With config "trap" it ends in a trap.
(module
  (import "hookcell_v1" "get_json" (func $get_json (param i32 i32 i32 i32) (result i32)))
  (import "hookcell_v1" "fail" (func $fail (param i32 i32)))
  (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
  (import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
  (memory (export "memory") 1 8)
  (table $table 1 funcref)
  (elem $elements func $initialize)
  (global $number (mut i64) (i64.const 0))
  (global $vector (mut v128) (v128.const i64x2 0 0))
  (data (i32.const 0) "/config/taint/config/trap/config/peek")
  (data $segment "uniq") ;; Tests change this to make different modules.

  (func $expect (param i32) (if (i32.eqz (local.get 0)) (then (call $fail (i32.const 0) (i32.const 0)))))
  (func $has (param i32 i32) (result i32)
    (i32.ge_s (call $get_json (local.get 0) (local.get 1) (i32.const 0) (i32.const 0)) (i32.const 0)))

  (func $initialize (export "_initialize")
    (call $expect (i32.eqz (call $has (i32.const 0) (i32.const 0))))
    (drop (memory.grow (i32.const 1)))
    (i32.store (i32.const 0x10000) (i32.const 7))
    (global.set $number (i64.const 7))
    (drop (call $close (i32.const 0))))

  (func (export "hookcell_run")
    ;; Config "peek" reads just past the end, where an earlier call has been.
    (if (call $has (i32.const 25) (i32.const 12)) (then (global.set $number (i64.load (i32.const 0x20000)))))
    (call $expect (i32.eq (memory.grow (i32.const 6)) (i32.const 2)))
    (call $expect (i32.eq (i32.load (i32.const 0x10000)) (i32.const 7)))
    (call $expect (i32.eqz (i32.load (i32.const 0x7fffc))))
    (call $expect (i64.eq (global.get $number) (i64.const 7)))
    (call $expect (call $close (i32.const 0)))
    (call $expect (i32.eqz (call $close (i32.const 1))))
    (drop (call $clock (i32.const 1) (i64.const 0) (i32.const 64)))
    (call $expect (i64.eq (i64.load (i32.const 64)) (i64.const 1000)))
    (call $expect (i32.eqz (v128.any_true (global.get $vector))))
    (call $expect (i32.eq (table.size $table) (i32.const 1)))
    (call $expect (ref.is_null (table.get $table (i32.const 0))))
    (memory.init $segment (i32.const 0x10000) (i32.const 0) (i32.const 1))

    (i32.store (i32.const 0x7fffc) (i32.const 1))
    (global.set $number (i64.const 8))
    (if (call $has (i32.const 0) (i32.const 13)) (then
      (table.init $table $elements (i32.const 0) (i32.const 0) (i32.const 1))
      (drop (table.grow $table (ref.null func) (i32.const 1)))
      (global.set $vector (v128.const i64x2 0 1))
      (data.drop $segment)
      (elem.drop $elements)))
    (if (call $has (i32.const 13) (i32.const 12)) (then (unreachable)))
    (call $expect (i32.eq (memory.grow (i32.const 1)) (i32.const -1)))))
