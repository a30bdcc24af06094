;; Touches a new page with every store.
(module
  (memory (export "memory") 1)
  (func (export "hookcell_run") (local $address i32)
    (drop (memory.grow (i32.const 4095)))
    (loop
      (i32.store (local.get $address) (i32.const 1))
      (local.set $address (i32.and (i32.add (local.get $address) (i32.const 4096)) (i32.const 0xfffffff)))
      (br 0))))
