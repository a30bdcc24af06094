;; Joins QuickJS to the hookcell ABI. build.mjs merges this module, as "env",
;; with quickjs.wasm, and fills in the script. QuickJS values are handles, which
;; are never freed here: the host restores the memory after each delivery.
(module
  (import "hookcell_v1" "get_json" (func $get_json (param i32 i32 i32 i32) (result i32)))
  (import "hookcell_v1" "get_text" (func $get_text (param i32 i32 i32 i32) (result i32)))
  (import "hookcell_v1" "set_json" (func $set_json (param i32 i32 i32 i32)))
  (import "hookcell_v1" "log" (func $log (param i32 i32 i32)))
  (import "hookcell_v1" "fail" (func $fail (param i32 i32)))
  (import "hookcell_v1" "call" (func $call (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))

  (import "quickjs" "memory" (memory 0))
  (import "quickjs" "_initialize" (func $start_libc))
  (import "quickjs" "malloc" (func $malloc (param i32) (result i32)))
  (import "quickjs" "free" (func $free (param i32)))
  (import "quickjs" "qjs_init" (func $start_quickjs (result i32)))
  (import "quickjs" "qjs_run_gc" (func $collect))
  (import "quickjs" "qjs_set_gc_threshold" (func $set_gc_threshold (param i32)))
  (import "quickjs" "qjs_set_max_stack_size" (func $set_max_stack_size (param i32)))
  (import "quickjs" "qjs_eval" (func $eval (param i32 i32 i32 i32) (result i32)))
  (import "quickjs" "qjs_call" (func $call_function (param i32 i32 i32 i32) (result i32)))
  (import "quickjs" "qjs_execute_pending_job" (func $run_job (result i32)))
  (import "quickjs" "qjs_is_exception" (func $is_exception (param i32) (result i32)))
  (import "quickjs" "qjs_get_exception" (func $exception (result i32)))
  (import "quickjs" "qjs_get_global" (func $global_object (result i32)))
  (import "quickjs" "qjs_get_undefined" (func $undefined (result i32)))
  (import "quickjs" "qjs_get_float64" (func $number_of (param i32) (result f64)))
  (import "quickjs" "qjs_get_string_len" (func $bytes_of (param i32 i32) (result i32)))
  (import "quickjs" "qjs_free_cstring" (func $free_bytes (param i32)))
  (import "quickjs" "qjs_new_number" (func $new_number (param f64) (result i32)))
  (import "quickjs" "qjs_new_string" (func $new_string (param i32 i32) (result i32)))
  (import "quickjs" "qjs_new_host_function" (func $new_host_function (param i32 i32 i32) (result i32)))
  (import "quickjs" "qjs_set_prop_string" (func $set_property (param i32 i32 i32) (result i32)))

  (data $script "{{script}}\00")
  (data $script_name "bundle\00")
  (data $function_name "__hookcell\00")
  (data $unsettled "the rule's promise never settled: a rule has no timers or I/O to wait for")

  ;; The function that the script evaluates to.
  (global $run (mut i32) (i32.const 0))
  (global $answered (mut i32) (i32.const 0))
  ;; 256 bytes for short-lived data: names, lengths and small values.
  (global $scratch (mut i32) (i32.const 0))

  (func (export "_initialize") (local $script i32)
    (call $start_libc)
    (drop (call $start_quickjs))
    ;; Low enough that endless recursion is a RangeError before the host stops it.
    (call $set_max_stack_size (i32.const 262144))
    (global.set $scratch (call $malloc (i32.const 256)))

    (memory.init $function_name (global.get $scratch) (i32.const 0) (i32.const 11))
    (drop (call $set_property (call $global_object) (global.get $scratch)
      (call $new_host_function (global.get $scratch) (i32.const 10) (i32.const 3))))

    (local.set $script (call $malloc (i32.add (i32.const {{size}}) (i32.const 1))))
    (memory.init $script (local.get $script) (i32.const 0) (i32.add (i32.const {{size}}) (i32.const 1)))
    (memory.init $script_name (global.get $scratch) (i32.const 0) (i32.const 7))
    (global.set $run (call $eval (local.get $script) (i32.const {{size}}) (global.get $scratch) (i32.const 0)))
    (call $check (global.get $run))
    (call $free (local.get $script))
    (call $run_jobs)

    ;; Leave room, so that an ordinary call neither grows the memory nor collects.
    (call $collect)
    (call $set_gc_threshold (i32.const 8388608))
    (call $free (call $malloc (i32.const 262144))))

  (func (export "hookcell_run")
    (call $check (call $call_function (global.get $run) (call $undefined) (i32.const 0) (i32.const 0)))
    (call $run_jobs)
    (if (i32.eqz (global.get $answered)) (then
      (memory.init $unsettled (global.get $scratch) (i32.const 0) (i32.const 73))
      (call $fail (global.get $scratch) (i32.const 73)))))

  (func $run_jobs
    (loop $next (br_if $next (call $run_job))))

  ;; Fails with the exception, if there was one that runtime.ts could not catch.
  (func $check (param $result i32)
    (if (call $is_exception (local.get $result)) (then
      (call $fail (call $bytes_of (call $exception) (global.get $scratch)) (i32.load (global.get $scratch))))))

  ;; __hookcell(operation, text, extra), as host.ts describes it.
  (func (export "host_call")
    (param $name i32) (param $name_len i32) (param $this i32) (param $argc i32) (param $argv i32) (result i32)
    (local $text i32) (local $result i32)
    (local.set $text (call $bytes_of (i32.load offset=4 (local.get $argv)) (global.get $scratch)))
    (local.set $result (call $operate
      (i32.trunc_f64_s (call $number_of (i32.load (local.get $argv))))
      (local.get $text) (i32.load (global.get $scratch))
      (i32.load offset=8 (local.get $argv))))
    (call $free_bytes (local.get $text))
    (local.get $result))

  (func $operate (param $operation i32) (param $text i32) (param $len i32) (param $extra i32) (result i32)
    (block $random (block $call (block $fail (block $log (block $answer (block $peek (block $get
      (br_table $get $get $peek $answer $log $fail $call $random (local.get $operation)))
      (return (call $fetch (local.get $operation) (local.get $text) (local.get $len))))
      (if (i32.lt_s (call $get_json (local.get $text) (local.get $len) (global.get $scratch) (i32.const 1)) (i32.const 0))
        (then (return (call $undefined))))
      (return (call $new_string (global.get $scratch) (i32.const 1))))
      (call $set_json (i32.const 0) (i32.const 0) (local.get $text) (local.get $len))
      (global.set $answered (i32.const 1))
      (return (call $undefined)))
      (call $log (i32.trunc_f64_s (call $number_of (local.get $extra))) (local.get $text) (local.get $len))
      (return (call $undefined)))
      (call $fail (local.get $text) (local.get $len))
      (unreachable))
      (return (call $new_number (f64.convert_i32_s (call $call (local.get $text) (local.get $len)
        (call $bytes_of (local.get $extra) (global.get $scratch)) (i32.load (global.get $scratch)))))))
    (drop (call $random_get (global.get $scratch) (i32.const 8)))
    (call $new_number (f64.mul (f64.const 0x1p-53)
      (f64.convert_i64_u (i64.shr_u (i64.load (global.get $scratch)) (i64.const 11))))))

  ;; A value's text or JSON as a string, or undefined.
  (func $fetch (param $as_text i32) (param $pointer i32) (param $len i32) (result i32)
    (local $size i32) (local $buf i32) (local $string i32)
    (local.set $size (call $get (local.get $as_text) (local.get $pointer) (local.get $len) (global.get $scratch) (i32.const 256)))
    (if (i32.lt_s (local.get $size) (i32.const 0))
      (then (return (call $undefined))))
    (if (i32.le_s (local.get $size) (i32.const 256))
      (then (return (call $new_string (global.get $scratch) (local.get $size)))))
    (if (i32.eqz (local.tee $buf (call $malloc (local.get $size))))
      (then (unreachable)))
    (drop (call $get (local.get $as_text) (local.get $pointer) (local.get $len) (local.get $buf) (local.get $size)))
    (local.set $string (call $new_string (local.get $buf) (local.get $size)))
    (call $free (local.get $buf))
    (local.get $string))

  (func $get (param $as_text i32) (param $pointer i32) (param $len i32) (param $buf i32) (param $cap i32) (result i32)
    (if (result i32) (local.get $as_text)
      (then (call $get_text (local.get $pointer) (local.get $len) (local.get $buf) (local.get $cap)))
      (else (call $get_json (local.get $pointer) (local.get $len) (local.get $buf) (local.get $cap)))))

  ;; QuickJS's other hooks: the time zone is UTC, and nothing else is used.
  (func (export "host_get_timezone_offset") (export "host_module_normalize") (export "host_module_load")
    (param i32 i32) (result i32) (i32.const 0))
  (func (export "host_interrupt") (result i32) (i32.const 0))
  (func (export "host_promise_rejection") (param i32 i32 i32)))
