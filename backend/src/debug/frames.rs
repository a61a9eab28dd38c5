//! How to find a function's caller, in words that both DWARF and Windows can be given.

use gimli::write::{CallFrameInstruction as Dwarf, Expression};
use gimli::{AArch64, Register, X86_64};

/// The call leaves this much on the stack of x86-64.
pub const RETURN_ADDRESS_BYTES: i32 = 8;

/// Registers are general ones, by the numbers that instructions encode. The *base* is DWARF's
/// canonical frame address: the stack pointer before the call.
#[derive(Clone, Copy)]
pub enum FrameChange {
    /// The base is so far above this register, or above the stack pointer.
    Base(Option<u8>, i32),
    /// The stack pointer that the function was entered with is stored so far above the present one.
    /// On Windows, [an interrupt's frame](super::windows::MACHINE_FRAME) lies around it.
    StoredStack(i32),
    /// The caller's value of a register is at this offset from the base.
    SavedFromBase(u8, i32),
    /// The same, from the stack pointer.
    SavedFromStack(u8, i32),
    /// The frame is gone, and the next instruction returns.
    Left,
    /// More of the body follows that, and still has the frame.
    Resumed,
}

pub fn to_dwarf(changes: &[(u32, FrameChange)]) -> Vec<(u32, Dwarf)> {
    let stack = if cfg!(target_arch = "x86_64") { X86_64::RSP } else { AArch64::SP };
    let above_stack = |offset: i32| {
        let mut address = Expression::new();
        address.op_breg(stack, offset.into());
        address
    };
    let (mut instructions, mut saved) = (Vec::new(), Vec::new());
    for &(at, change) in changes {
        let mut add = |instruction| instructions.push((at, instruction));
        match change {
            FrameChange::Base(from, offset) => add(Dwarf::Cfa(from.map_or(stack, name), offset)),
            FrameChange::StoredStack(offset) => {
                let mut base = above_stack(offset);
                base.op_deref();
                base.op_plus_uconst(RETURN_ADDRESS_BYTES as u64);
                add(Dwarf::CfaExpression(base));
            }
            FrameChange::SavedFromBase(number, offset) => add(Dwarf::Offset(name(number), offset)),
            FrameChange::SavedFromStack(number, offset) => {
                saved.push(name(number));
                add(Dwarf::Expression(name(number), above_stack(offset)));
            }
            FrameChange::Left => {
                add(Dwarf::RememberState);
                add(Dwarf::Cfa(stack, RETURN_ADDRESS_BYTES));
                saved.iter().copied().map(Dwarf::Restore).for_each(add);
            }
            FrameChange::Resumed => add(Dwarf::RestoreState),
        }
    }
    instructions
}

/// DWARF's name for a register.
fn name(number: u8) -> Register {
    const X86: [u8; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
    let renamed = X86.get(usize::from(number)).filter(|_| cfg!(target_arch = "x86_64"));
    Register(renamed.copied().unwrap_or(number).into())
}
