//! The floating-point mode of a thread.

use std::arch::asm;
use std::marker::PhantomData;

/// Holds the calling thread in IEEE 754's default mode (round to nearest, subnormals kept, no
/// traps), and gives it back its own mode when dropped.
pub struct FloatMode {
    saved: register::Bits,
    same_thread: PhantomData<*const ()>,
}

impl FloatMode {
    #[inline]
    pub fn standard() -> Self {
        let saved = register::read();
        if saved & !register::STICKY_FLAGS != register::STANDARD {
            register::write(register::STANDARD);
        }
        Self { saved, same_thread: PhantomData }
    }
}

impl Drop for FloatMode {
    #[inline]
    fn drop(&mut self) {
        // Reading the register is much cheaper than writing it.
        if register::read() != self.saved {
            register::write(self.saved);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use super::asm;

    pub type Bits = u32;
    pub const STANDARD: Bits = 0x1f80;
    pub const STICKY_FLAGS: Bits = 0x3f;

    pub fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: stores four bytes to `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: `bits` is the mode that Rust assumes, or the one that the thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use super::asm;

    pub type Bits = u64;
    pub const STANDARD: Bits = 0;
    pub const STICKY_FLAGS: Bits = 0;

    pub fn read() -> Bits {
        let bits;
        // SAFETY: only reads the control register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: `bits` is the mode that Rust assumes, or the one that the thread came with.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}
