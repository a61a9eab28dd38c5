//! The performance counter, which is the same in all processes.

use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

const NANOS: u64 = 1_000_000_000;

pub fn now() -> u64 {
    let (mut ticks, frequency) = (0, frequency());
    // SAFETY: `ticks` is writable.
    unsafe { QueryPerformanceCounter(&mut ticks) };
    ticks as u64 / frequency * NANOS + ticks as u64 % frequency * NANOS / frequency
}

pub fn clock_resolution() -> u64 {
    NANOS.div_ceil(frequency())
}

fn frequency() -> u64 {
    let mut frequency = 1;
    // SAFETY: `frequency` is writable.
    unsafe { QueryPerformanceFrequency(&mut frequency) };
    frequency as u64
}
