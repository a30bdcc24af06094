;; Takes a reference to a function in a loop, which would allocate in the host.
(module
  (memory (export "memory") 1)
  (elem declare func $run)
  (func $run (export "hookcell_run")
    (loop (br_if 0 (i32.eqz (ref.is_null (ref.func $run)))))))
