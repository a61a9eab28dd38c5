//! The calling convention of generated code: on x86-64 it is System V's, whatever the system.
//!
//! On Windows, Rust saves and restores the further registers that its own convention keeps, on both
//! the way in and the way out to a helper. So the emitters make the same code everywhere.

/// Given the rest of a function or of its type, puts `unsafe extern fn` with that convention first.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! extern_fn {
    ($($rest:tt)*) => { unsafe extern "sysv64" fn $($rest)* };
}

#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! extern_fn {
    ($($rest:tt)*) => { unsafe extern "C" fn $($rest)* };
}
