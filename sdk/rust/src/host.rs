//! The ABI's imports behind safe functions. Each `unsafe` call passes only
//! buffers that outlive it, with their true lengths.

mod import {
    #[link(wasm_import_module = "hookcell_v1")]
    unsafe extern "C" {
        pub fn get_json(pointer: *const u8, len: usize, buf: *mut u8, cap: usize) -> i32;
        pub fn get_text(pointer: *const u8, len: usize, buf: *mut u8, cap: usize) -> i32;
        pub fn set_text(pointer: *const u8, len: usize, value: *const u8, value_len: usize);
        pub fn set_json(pointer: *const u8, len: usize, value: *const u8, value_len: usize);
        pub fn log(level: i32, message: *const u8, len: usize);
        pub fn fail(message: *const u8, len: usize) -> !;
        pub fn call(name: *const u8, len: usize, request: *const u8, request_len: usize) -> i32;
    }
}

pub const CALL_DONE: i32 = 0;
pub const CALL_NOT_GRANTED: i32 = -1;

/// Copies as much of a value as fits, and returns its full size if it has one.
pub type Getter = fn(pointer: &str, buf: &mut [u8]) -> Option<usize>;

pub fn get_json(pointer: &str, buf: &mut [u8]) -> Option<usize> {
    let size = unsafe { import::get_json(pointer.as_ptr(), pointer.len(), buf.as_mut_ptr(), buf.len()) };
    size.try_into().ok()
}

pub fn get_text(pointer: &str, buf: &mut [u8]) -> Option<usize> {
    let size = unsafe { import::get_text(pointer.as_ptr(), pointer.len(), buf.as_mut_ptr(), buf.len()) };
    size.try_into().ok()
}

pub fn set_text(pointer: &str, value: &str) {
    unsafe { import::set_text(pointer.as_ptr(), pointer.len(), value.as_ptr(), value.len()) }
}

pub fn set_json(pointer: &str, value: &str) {
    unsafe { import::set_json(pointer.as_ptr(), pointer.len(), value.as_ptr(), value.len()) }
}

pub fn log(level: i32, message: &str) {
    unsafe { import::log(level, message.as_ptr(), message.len()) }
}

pub fn fail(message: &str) -> ! {
    unsafe { import::fail(message.as_ptr(), message.len()) }
}

pub fn call(name: &str, request: &str) -> i32 {
    unsafe { import::call(name.as_ptr(), name.len(), request.as_ptr(), request.len()) }
}
