;; Sets a new member of the answer, named by three letters, until it is stopped.
(module
  (import "hookcell_v1" "set_text" (func $set_text (param i32 i32 i32 i32)))
  (memory (export "memory") 1)
  (func (export "hookcell_run") (local $n i32)
    (loop
      (i32.store (i32.const 0) (i32.or (i32.const 0x4040402f) (i32.and (local.get $n) (i32.const 0x1f1f1f00))))
      (call $set_text (i32.const 0) (i32.const 4) (i32.const 0) (i32.const 100))
      (local.set $n (i32.add (i32.or (local.get $n) (i32.const 0xe0e0e0ff)) (i32.const 1)))
      (br 0))))
