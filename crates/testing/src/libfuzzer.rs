//! Hands a test's thread over to libFuzzer.

#![expect(unsafe_code, reason = "libFuzzer is a C library")]

use std::ffi::{CString, c_char, c_int};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{env, fs, panic, ptr};

type Target<'a> = &'a mut dyn FnMut(&[u8]) -> Option<()>;
type Callback = extern "C" fn(*const u8, usize) -> c_int;

static TARGET: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

// The crate's hook would abort at a panic that Culvert catches.
libfuzzer_sys::fuzz_target!(init: drop(panic::take_hook()), |input: &[u8]| {
    // SAFETY: `run` has stored its target, which lasts as long as the driver, and is called on its thread.
    let target = unsafe { &mut *TARGET.load(Ordering::Relaxed).cast::<Target<'_>>() };
    target(input);
});

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(
        count: &mut c_int,
        arguments: &mut *const *const c_char,
        callback: Callback,
    ) -> c_int;
}

extern "C" fn callback(start: *const u8, length: usize) -> c_int {
    // SAFETY: libFuzzer passes an input that lasts for the call.
    unsafe { libfuzzer_sys::test_input_wrap(start, length) }
}

/// The current folder is the corpus, and `$FUZZ_OPTIONS` holds libFuzzer's flags. It exits the process.
pub fn run(seeds: &[&[u8]], mut target: Target<'_>) {
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(format!("seed-{number}"), seed).unwrap();
    }
    TARGET.store((&raw mut target).cast(), Ordering::Relaxed);
    let command = format!("fuzz {}", env::var("FUZZ_OPTIONS").unwrap_or_default());
    let words: Vec<_> = command.split_whitespace().map(|word| CString::new(word).unwrap()).collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    // SAFETY: these are a `main`'s arguments, and they outlive the call.
    unsafe { LLVMFuzzerRunDriver(&mut (words.len() as c_int), &mut pointers.as_ptr(), callback) };
}
