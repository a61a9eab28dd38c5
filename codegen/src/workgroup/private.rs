//! Gives each work-item's slots a place in the thread's scratch memory.
//!
//! Items that run side by side, or that pause at a barrier, each need a copy. A slot whose address
//! is only ever loaded from and stored to is interleaved: element `k` of item `i` is at
//! `k * items + i`, so that a uniform index is one vector access. Any other has a block per item.

use gantry_ir::{
    BinOp, Builder, Cast, Cfg, Function, Op, Scalar, SecondaryMap, Slot, Space, Type, Value, Wrap,
};

use super::{Config, Objects, Rewritten, rewrite};
use crate::vectorize::ITEM;

/// Above this many bytes per item, one register's worth of items fills the first-level cache.
const ROOMY_BYTES: u64 = 512;
/// Keeps the elements of a group's interleaved array out of the same cache sets.
const GROUP_PADDING: u64 = 16;

/// A pointer into a slot.
#[derive(Clone, Copy)]
struct Derived {
    slot: Slot,
    /// Its offset is a multiple of `1 << aligned`.
    aligned: u32,
}

/// Where the copies of a slot are.
#[derive(Clone, Copy)]
struct Home {
    start: Op,
    /// Of one copy.
    size: u64,
    granule: u32,
    copies: u64,
}

/// Gives how many items have storage at once.
pub(super) fn place(
    kernel: &mut Function,
    objects: &mut Objects,
    config: &Config,
    has_barriers: bool,
) -> u32 {
    let derived = derive(kernel);
    let granules = granules(kernel, &derived);
    let used: Vec<Slot> = kernel.slots.keys().filter(|&slot| granules[slot] != UNUSED).collect();
    if used.is_empty() {
        return u32::MAX;
    }
    let bytes = used.iter().fold(0, |sum, &slot| kernel.slots[slot].size.saturating_add(sum));
    let in_lanes = config.planner.scalar().is_none();
    let lanes = u64::from(config.setting.machine.lanes()) * if bytes > ROOMY_BYTES { 1 } else { 2 };
    let lanes = if in_lanes { lanes } else { 1 };
    let lanes = lanes.max(if config.traits.uses_sub_groups { config.sub_group.into() } else { 1 });
    let items = if has_barriers { config.group_capacity } else { lanes };

    let mut homes = SecondaryMap::new();
    for slot in used {
        let data = &kernel.slots[slot];
        let granule = if config.planner.has_items_in_lanes() { granules[slot] } else { ESCAPES };
        let copies = items + if has_barriers && granule != ESCAPES { GROUP_PADDING } else { 0 };
        let size = data.size.next_multiple_of(u64::from(data.align.max(granule)));
        let object = objects.add(&data.name, size.saturating_mul(copies), data.align.max(64));
        homes[slot] = Some(Home { start: Op::GlobalAddr(object), size, granule, copies });
    }
    move_slots(kernel, &derived, &homes);
    if has_barriers { u32::MAX } else { items as u32 }
}

/// The same for a function that `lanes` items call together. Its slots grow to hold all copies.
pub(super) fn place_in_frame(function: &mut Function, lanes: u8) {
    let derived = derive(function);
    let (granules, copies) = (granules(function, &derived), lanes.into());
    let mut homes = SecondaryMap::new();
    for (slot, data) in function.slots.iter_mut().filter(|it| granules[it.0] != UNUSED) {
        let granule = granules[slot];
        let size = data.size.next_multiple_of(u64::from(data.align.max(granule)));
        (data.size, data.align) = (size.saturating_mul(copies), data.align.max(64));
        homes[slot] = Some(Home { start: Op::SlotAddr(slot), size, granule, copies });
    }
    move_slots(function, &derived, &homes);
}

fn move_slots(
    kernel: &mut Function,
    derived: &SecondaryMap<Value, Option<Derived>>,
    homes: &SecondaryMap<Slot, Option<Home>>,
) {
    let item = kernel.params()[ITEM];
    let scale = |b: &mut Builder, value, by: u64| {
        let by = b.int(Type::I64, by as i64);
        b.binary_with(BinOp::Mul, Wrap::NO_SIGNED, value, by)
    };
    let interleaving = |pointer: Value| {
        let Home { granule, copies, .. } = homes[derived[pointer]?.slot]?;
        (granule != ESCAPES).then_some((granule, copies))
    };
    rewrite(kernel, |b, value| match (b.function.op(value), b.function.args(value)) {
        (Op::SlotAddr(slot), _) => {
            let Some(Home { start, size, granule, copies }) = homes[slot] else {
                return Rewritten::Kept;
            };
            let start = b.emit(start, Type::ptr(Space::Private), &[]);
            if copies == 1 {
                return Rewritten::Replaced(start);
            }
            let offset = scale(b, item, if granule == ESCAPES { size } else { granule.into() });
            Rewritten::Replaced(b.ptr_add(start, offset))
        }
        (Op::PtrAdd, &[base, offset]) => {
            if let Some((_, copies)) = interleaving(base) {
                b.function.values[value].args[1] = scale(b, offset, copies);
            }
            Rewritten::Kept
        }
        (Op::Load(_) | Op::Store(_), &[pointer, ..]) => match interleaving(pointer) {
            Some((granule, copies)) => split_access(b, value, granule, copies),
            None => Rewritten::Kept,
        },
        _ => Rewritten::Kept,
    });
}

fn derive(kernel: &Function) -> SecondaryMap<Value, Option<Derived>> {
    let mut derived = SecondaryMap::<Value, Option<Derived>>::new();
    for value in kernel.insts() {
        derived[value] = match (kernel.op(value), kernel.args(value)) {
            (Op::SlotAddr(slot), _) => Some(Derived { slot, aligned: u32::MAX }),
            (Op::PtrAdd, &[base, offset]) => derived[base].map(|base| Derived {
                aligned: base.aligned.min(trailing_zeros(kernel, offset, 4)),
                ..base
            }),
            _ => None,
        };
    }
    derived
}

/// How many low bits of `value` are sure to be zero.
fn trailing_zeros(kernel: &Function, value: Value, depth: u32) -> u32 {
    let of = |arg| trailing_zeros(kernel, arg, depth - 1);
    match (kernel.op(value), kernel.args(value)) {
        (Op::Const(bits), _) => bits.trailing_zeros(),
        _ if depth == 0 => 0,
        (Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Or), &[a, b]) => of(a).min(of(b)),
        (Op::Binary(BinOp::Mul), &[a, b]) => of(a) + of(b),
        (Op::Binary(BinOp::Shl), &[a, b]) => of(a) + kernel.bits(b).map_or(0, |n| n as u32 % 32),
        (Op::Convert(Cast::SExt | Cast::ZExt), &[a]) => of(a),
        _ => 0,
    }
}

const UNUSED: u32 = u32::MAX;
const ESCAPES: u32 = 0;

/// For each slot, the largest size that all its accesses are aligned multiples of.
fn granules(
    kernel: &Function,
    derived: &SecondaryMap<Value, Option<Derived>>,
) -> SecondaryMap<Slot, u32> {
    let mut granules = SecondaryMap::with_default(UNUSED);
    let mut limit = |pointer: Value, granule: u32| {
        if let Some(Derived { slot, aligned }) = derived[pointer] {
            granules[slot] = granule.min(1 << aligned.min(3)).min(granules[slot]);
        }
    };
    for data in Cfg::new(kernel).order().iter().map(|&block| &kernel.blocks[block]) {
        for &value in &data.insts {
            let args = kernel.args(value);
            let moved = kernel.ty(args.get(1).copied().unwrap_or(value));
            let escaping = match kernel.op(value) {
                Op::SlotAddr(_) | Op::PtrAdd => {
                    limit(value, 8);
                    continue;
                }
                Op::Load(_) | Op::Store(_) if !moved.is_vector() => {
                    limit(args[0], moved.bytes());
                    &args[1..]
                }
                _ => args,
            };
            escaping.iter().for_each(|&arg| limit(arg, ESCAPES));
        }
        data.terminator.uses().for_each(|used| limit(used, ESCAPES));
    }
    granules
}

/// Makes a load or store of several granules one access for each.
fn split_access(b: &mut Builder, access: Value, granule: u32, copies: u64) -> Rewritten {
    let (pointer, stored) = (b.function.args(access)[0], b.function.args(access).get(1).copied());
    let ty = b.ty(stored.unwrap_or(access));
    let Some(piece) = Scalar::int(8 * granule).filter(|_| ty.bytes() > granule) else {
        return Rewritten::Kept;
    };
    let whole = ty.as_int();
    let stored = stored.map(|value| b.bitcast(whole.scalar, value));
    let mut loaded = b.int(whole, 0);
    for start in (0..ty.bytes()).step_by(granule as usize) {
        let at = b.ptr_offset(pointer, (u64::from(start) * copies) as i64);
        if let Some(stored) = stored {
            let part = b.binary_imm(BinOp::LShr, stored, (8 * start).into());
            let part = b.convert(Cast::Trunc, piece, part);
            b.store(at, part);
        } else {
            let part = b.load(Type::of(piece), at);
            let part = b.convert(Cast::ZExt, whole.scalar, part);
            let part = b.binary_imm(BinOp::Shl, part, (8 * start).into());
            loaded = b.binary(BinOp::Or, loaded, part);
        }
    }
    match stored {
        Some(_) => Rewritten::Dropped,
        None => Rewritten::Replaced(b.bitcast(ty.scalar, loaded)),
    }
}
