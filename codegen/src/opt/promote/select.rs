//! Indexes a tiny private array by selecting among all its elements, so that it can be promoted.
//!
//! ```text
//! v1 = load slot + i   =>   v1 = select (i == 4), (load slot + 4), (load slot)
//! ```
//!
//! For work-items in lanes, a few blends are much cheaper than a gather or a scatter.
//! Leaves: the edges unchanged, and work for `promote`.

use gantry_ir::analysis::ranges::Ranges;
use gantry_ir::edit::dce;
use gantry_ir::{
    BinOp, Builder, Cast, Cfg, Cond, Function, Op, Scalar, SecondaryMap, Slot, Type, Value,
};

use super::uses::{Uses, slot_uses};
use crate::opt::Context;

const MAX_ELEMENTS: u64 = 8;

/// An address that is more steps than this from its slot keeps the slot in memory.
const MAX_STEPS: usize = 8;

/// Tells whether any access was rewritten.
pub fn select_elements(function: &mut Function, context: Context<'_>) -> bool {
    let widest = u64::from(Type::I64.bytes());
    if function.slots.values().all(|slot| slot.size > MAX_ELEMENTS * widest) {
        return false;
    }
    let cfg = Cfg::new(function);
    let ranges = Ranges::new(function, context.facts);
    let mut chosen = SecondaryMap::<Value, Option<Slot>>::new();
    for (slot, uses) in slot_uses(function, &cfg).iter().filter(|(_, uses)| !uses.escapes) {
        for access in indexed_accesses(function, &ranges, slot, uses).unwrap_or_default() {
            chosen[access] = Some(slot);
        }
    }
    if chosen.is_empty() {
        return false;
    }
    for &block in cfg.order() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut out = Builder::new(function, block);
        for value in insts {
            match chosen[value] {
                Some(slot) => expand(&mut out, value, slot),
                None => out.keep(value),
            }
        }
    }
    function.forward_copies();
    // Even unused, a varying address would keep its slot in memory.
    dce(function);
    true
}

/// The offsets that lead from a slot to `pointer`.
fn steps(function: &Function, pointer: Value) -> impl Iterator<Item = Value> {
    let chain = std::iter::successors(Some(pointer), |&it| function.args(it).first().copied());
    chain.filter_map(|it| function.args(it).get(1).copied())
}

/// The type that a load or store moves.
fn element(function: &Function, access: Value) -> Type {
    function.ty(function.args(access).get(1).copied().unwrap_or(access))
}

/// The accesses at varying offsets, if each is to one of a few whole elements.
fn indexed_accesses(
    function: &Function,
    ranges: &Ranges,
    slot: Slot,
    uses: &Uses,
) -> Option<Vec<Value>> {
    let mut indexed = Vec::new();
    for &(access, operand) in &uses.accesses {
        let offsets = || steps(function, function.args(access)[operand]);
        if offsets().nth(MAX_STEPS).is_some() {
            return None;
        }
        if offsets().any(|offset| function.bits(offset).is_none()) {
            let bytes = u64::from(element(function, access).bytes());
            let is_aligned =
                |offset| ranges.of(function, offset).possible_bits() & (bytes - 1) == 0;
            let may_select = matches!(function.op(access), Op::Load(_) | Op::Store(_))
                && bytes.is_power_of_two()
                && (1..=MAX_ELEMENTS).contains(&(function.slots[slot].size / bytes))
                && offsets().all(is_aligned);
            indexed.push(may_select.then_some(access)?);
        }
    }
    Some(indexed)
}

fn expand(out: &mut Builder<'_>, access: Value, slot: Slot) {
    let (inst, ty) = (out.function.values[access].clone(), element(out.function, access));
    out.location = inst.location;
    let offsets: Vec<_> = steps(out.function, inst.args[0]).collect();
    let offset = offsets.into_iter().fold(out.int(Type::I32, 0), |sum, offset| {
        let offset = out.convert(Cast::Trunc, Scalar::I32, offset);
        out.binary(BinOp::Add, sum, offset)
    });
    let base = out.emit(Op::SlotAddr(slot), out.ty(inst.args[0]), &[]);
    let mut loaded = out.function.undef(ty);
    for index in 0..out.function.slots[slot].size / u64::from(ty.bytes()) {
        let at = index as i64 * i64::from(ty.bytes());
        let (is_here, address) = (out.compare_imm(Cond::Eq, offset, at), out.ptr_offset(base, at));
        let old = out.load(ty, address);
        match inst.args.get(1) {
            Some(&stored) => {
                let new = out.select(is_here, stored, old);
                out.store(address, new);
            }
            None => loaded = out.select(is_here, old, loaded),
        }
    }
    if !inst.ty.is_void() {
        out.function.replace(access, loaded);
    }
}
