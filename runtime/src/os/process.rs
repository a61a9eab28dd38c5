//! The host's process: its end, and its memory.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

static LAST_WORDS: OnceLock<fn()> = OnceLock::new();

/// Has `last_words` called when the process exits. One function can be set.
///
/// A library's finaliser runs after the program's `atexit` handlers and static destructors, which
/// may still use the API.
pub fn at_exit(last_words: fn()) {
    extern "C" fn finalise() {
        LAST_WORDS.get().inspect(|last_words| last_words());
    }
    #[used]
    // SAFETY: the section holds functions of this type.
    #[unsafe(link_section = ".fini_array")]
    static FINALISER: extern "C" fn() = finalise;
    LAST_WORDS.get_or_init(|| last_words);
}

/// Gives a function that copies from an address which may no longer be valid, and tells whether
/// it could.
pub fn read_memory() -> impl Fn(usize, &mut [u8]) -> bool {
    let memory = File::open("/proc/self/mem");
    move |address, copy| {
        memory.as_ref().is_ok_and(|it| it.read_exact_at(copy, address as u64).is_ok())
    }
}
