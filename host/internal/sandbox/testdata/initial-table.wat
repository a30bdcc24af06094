;; Fills its table and a vector at random while it initialises, which no
;; snapshot can hold. It traps unless both agree with memory, then clears them.
(module
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))
  (memory (export "memory") 1)
  (table $table 256 funcref)
  (elem declare func $nothing)
  (global $vector (mut v128) (v128.const i64x2 0 0))
  (func $nothing)
  (func $start
    (drop (call $random_get (i32.const 0) (i32.const 16)))
    (global.set $vector (v128.load (i32.const 0)))
    (table.set $table (i32.load8_u (i32.const 0)) (ref.func $nothing)))
  (start $start)
  (func (export "hookcell_run")
    (if (v128.any_true (v128.xor (global.get $vector) (v128.load (i32.const 0)))) (then (unreachable)))
    (call_indirect $table (i32.load8_u (i32.const 0)))
    (table.set $table (i32.load8_u (i32.const 0)) (ref.null func))))
