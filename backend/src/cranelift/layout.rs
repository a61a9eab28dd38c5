//! Reads off Cranelift's output what a debugger needs.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::StackSlot;
use cranelift_codegen::isa::unwind::UnwindInst;

use super::LINKAGE_BYTES;
use crate::debug::frames::FrameChange::{self, Base, SavedFromBase};
use crate::debug::{Layout, Row};
use crate::lir::{Function, Op, Value};

const X86: bool = cfg!(target_arch = "x86_64");
const FRAME_POINTER: u8 = if X86 { 5 } else { 29 };
const LINK_REGISTER: u8 = 30;

pub fn layout(function: &Function, code: &CompiledCode, anchor: StackSlot) -> Layout {
    let frame = code.buffer.frame_layout().expect("compiled code has a frame");
    let bottom = -i64::from(frame.frame_to_fp_offset) - LINKAGE_BYTES as i64;
    let mut layout = Layout {
        rows: Vec::new(),
        unwinding: unwinding(&code.buffer.unwind_info),
        anchor: bottom + i64::from(frame.stackslots[anchor].offset),
    };
    for stretch in code.buffer.get_srclocs_sorted().iter().filter(|it| !it.loc.is_default()) {
        let inst = &function[Value::from_u32(stretch.loc.bits())];
        let statement = if let Op::Mark(number) = inst.op { Some(number) } else { None };
        layout.add_row(Row { offset: stretch.start, location: inst.location, statement });
    }
    layout
}

/// Every frame has a frame pointer. Epilogues are not described, and debuggers know their `ret`.
fn unwinding(prologue: &[(u32, UnwindInst)]) -> Vec<(u32, FrameChange)> {
    let (mut changes, mut saved) = (Vec::new(), 0);
    for (offset, inst) in prologue {
        let mut change = |change| changes.push((*offset, change));
        match *inst {
            UnwindInst::PushFrameRegs { offset_upward_to_caller_sp: pushed } => {
                change(Base(None, pushed as i32));
                change(SavedFromBase(FRAME_POINTER, -(pushed as i32)));
                if !X86 {
                    change(SavedFromBase(LINK_REGISTER, 8 - pushed as i32));
                }
            }
            UnwindInst::DefineNewFrame {
                offset_upward_to_caller_sp,
                offset_downward_to_clobbers,
            } => {
                change(Base(Some(FRAME_POINTER), offset_upward_to_caller_sp as i32));
                saved = -((offset_upward_to_caller_sp + offset_downward_to_clobbers) as i32);
            }
            UnwindInst::SaveReg { clobber_offset, reg }
                if reg.class() == regalloc2::RegClass::Int =>
            {
                change(SavedFromBase(reg.hw_enc(), saved + clobber_offset as i32));
            }
            _ => {}
        }
    }
    changes
}
