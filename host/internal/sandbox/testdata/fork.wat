;; Calls itself twice, 60 deep, with no loop.
(module
  (memory (export "memory") 1)
  (func $fork (param $depth i32)
    (if (local.get $depth) (then
      (call $fork (i32.sub (local.get $depth) (i32.const 1)))
      (call $fork (i32.sub (local.get $depth) (i32.const 1))))))
  (func (export "hookcell_run") (call $fork (i32.const 60))))
