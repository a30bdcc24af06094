;; Fills and copies all of 255 MiB, again and again.
(module
  (memory (export "memory") 1)
  (func (export "hookcell_run")
    (drop (memory.grow (i32.const 4079)))
    (loop
      (memory.fill (i32.const 0) (i32.const 1) (i32.const 0xff00000))
      (memory.copy (i32.const 1) (i32.const 0) (i32.const 0xfefffff))
      (br 0))))
