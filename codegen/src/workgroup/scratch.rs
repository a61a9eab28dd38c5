//! What is cheaper in local and private memory, because no other thread sees it.

use gantry_ir::{AtomicOp, Cond, Function, Op, Space};

use super::{Rewritten, rewrite};

/// One thread runs a whole group, so an atomic operation on local memory needs no lock.
pub fn relax_local_atomics(function: &mut Function) {
    rewrite(function, |b, value| {
        let (Op::Atomic(op), args) = (b.function.op(value), b.function.args(value).to_vec()) else {
            return Rewritten::Kept;
        };
        if b.ty(args[0]).space() != Some(Space::Local) {
            return Rewritten::Kept;
        }
        if op == AtomicOp::Store {
            b.store(args[0], args[1]);
            return Rewritten::Dropped;
        }
        let old = b.load(b.ty(value), args[0]);
        let new = match (op.combiner(), &args[1..]) {
            (Some(combine), &[operand]) => b.binary(combine, old, operand),
            (None, &[new]) => new,
            (None, &[expected, new]) => {
                let matches = b.compare(Cond::Eq, old, expected);
                b.select(matches, new, old)
            }
            _ => return Rewritten::Replaced(old),
        };
        b.store(args[0], new);
        Rewritten::Replaced(old)
    });
}

/// Turns masked stores into a load, a blend and a plain store.
///
/// Idle lanes then rewrite bytes of the next object or of the margin, so no pass that asks which
/// accesses overlap may come after this one.
pub fn blend_scratch_stores(function: &mut Function) {
    rewrite(function, |b, value| match (b.function.op(value), b.function.args(value)) {
        (Op::MaskedStore, &[at, new, mask]) if b.ty(at).space().is_some_and(Space::is_scratch) => {
            let old = b.load(b.ty(new), at);
            let blended = b.select(mask, new, old);
            b.store(at, blended);
            Rewritten::Dropped
        }
        _ => Rewritten::Kept,
    });
}
