;; Asks for 100 million table elements, then takes and fills what it can get.
(module
  (memory (export "memory") 1)
  (table $table 0 funcref)
  (func $run (export "hookcell_run")
    (if (i32.ne (table.grow $table (ref.null func) (i32.const 100000000)) (i32.const -1)) (then (unreachable)))
    (loop
      (drop (table.grow $table (ref.null func) (i32.const 10000)))
      (table.fill $table (i32.const 0) (ref.null func) (table.size $table))
      (br 0))))
