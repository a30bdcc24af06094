;; Takes and fills memory until it is refused, and then traps as an allocator would.
(module
  (memory (export "memory") 1)
  (func (export "hookcell_run") (local $old i32)
    (loop
      (if (i32.eq (local.tee $old (memory.grow (i32.const 16))) (i32.const -1)) (then (unreachable)))
      (memory.fill (i32.shl (local.get $old) (i32.const 16)) (i32.const 1) (i32.const 0x100000))
      (br 0))))
