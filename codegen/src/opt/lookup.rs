//! Looks small constant tables up in registers.
//!
//! ```text
//! v1 = gather.f32x8 table, v0, mask   =>   v2 = load.f32x16 table;  v1 = select mask, (permute v2, v0), 0
//! ```
//!
//! An active lane's index is inside the table, and an idle one's may pick anything.
//! Needs: vector code. Leaves: the edges unchanged, and loads for `licm` to hoist.

use gantry_backend::Machine;
use gantry_ir::{Access, Cfg, Function, Op, Scalar, Space, Type, Value};

use super::Context;
use super::peephole::Peephole;

pub fn look_up_in_registers(function: &mut Function, context: Context<'_>, machine: Machine) {
    let is_gather = |value| matches!(function.op(value), Op::Gather { .. });
    if context.globals.values().any(|it| it.space == Space::Constant)
        && function.insts().any(is_gather)
    {
        let cfg = Cfg::new(function);
        Peephole::new(function, context, None)
            .revise(&cfg, |out, value| look_up(out, context, machine, value));
    }
}

fn look_up(out: &mut Peephole, context: Context, machine: Machine, gather: Value) -> Option<Value> {
    let (Op::Gather { scale }, &[base, indices, mask]) =
        (out.op(gather), out.function.args(gather))
    else {
        return None;
    };
    let Op::GlobalAddr(global) = out.op(base) else { return None };
    let (table, ty) = (&context.globals[global], out.ty(gather));
    let count = u8::try_from(table.size / u64::from(scale)).ok().filter(|&count| count > 1)?;
    let padded = ty.with_lanes(count.checked_next_power_of_two()?);
    if table.space != Space::Constant
        || u32::from(scale) != ty.scalar.bytes()
        || out.ty(indices).scalar != Scalar::I32
        || ty.is_ptr()
        || padded.lanes > Type::MAX_LANES
        || padded.bytes() > machine.table_bytes(ty.scalar)
    {
        return None;
    }
    let mut entries = out.emit(Op::Load(Access::PLAIN), ty.with_lanes(count), &[base]);
    if count < padded.lanes {
        let rest = out.constant(ty.with_lanes(padded.lanes - count), 0);
        entries = out.emit(Op::Build, padded, &[entries, rest]);
    }
    let (found, zero) = (out.emit(Op::Permute, ty, &[entries, indices]), out.constant(ty, 0));
    Some(out.select(mask, found, zero))
}
