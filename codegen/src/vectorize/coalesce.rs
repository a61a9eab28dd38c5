//! Merges a work-item's accesses to neighbouring fields into one.
//!
//! ```text
//! load.i8 p; load.i8 p+1; load.i8 p+2; load.i8 p+3   =>   load.i32 p, then shifts
//! load.f32 p; ...; load.f32 p+12                     =>   load.f32x4 p, then extracts
//! ```
//!
//! Alone, each would be a gather or a scatter. Merged, up to 8 bytes are one integer, which is
//! often contiguous across lanes, and 16 bytes are a [record](super::records).
//! Needs: constant offsets outermost in addresses. Leaves: the CFG unchanged.

use std::collections::BTreeMap;

use gantry_ir::{BinOp, Builder, Cast, Function, Op, Scalar, Space, Type, Value};
use rustc_hash::FxHashMap;

use super::records::RECORD_BYTES;
use crate::divergence::Divergence;

/// Accesses that cover `bytes` from `base + start`, each with its offset from there.
struct Run {
    base: Value,
    start: i64,
    bytes: u32,
    members: Vec<(u32, Value)>,
}

/// Loads or stores that could all be made at one point, by base and then by offset.
type Open = BTreeMap<Value, BTreeMap<i64, Value>>;

/// Says whether it merged anything.
pub(super) fn merge_neighbours(function: &mut Function, divergence: &Divergence) -> bool {
    let mut merged = false;
    for &block in &divergence.order.blocks {
        let runs = find_runs(function, divergence, &function.blocks[block].insts);
        if runs.is_empty() {
            continue;
        }
        merged = true;
        let members = runs.iter().enumerate();
        let run_of: FxHashMap<Value, usize> =
            members.flat_map(|(i, run)| run.members.iter().map(move |m| (m.1, i))).collect();
        let mut seen = vec![0; runs.len()];
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut b = Builder::new(function, block);
        for value in insts {
            let Some(&index) = run_of.get(&value) else {
                b.keep(value);
                continue;
            };
            seen[index] += 1;
            b.location = b.function.values[value].location;
            match b.function.op(value) {
                Op::Store(_) if seen[index] == runs[index].members.len() => {
                    store_run(&mut b, &runs[index]);
                }
                Op::Load(_) if seen[index] == 1 => load_run(&mut b, &runs[index]),
                _ => {}
            }
        }
    }
    function.forward_copies();
    merged
}

fn find_runs(function: &Function, divergence: &Divergence, insts: &[Value]) -> Vec<Run> {
    let mut runs = Vec::new();
    let (mut loads, mut stores) = (Open::new(), Open::new());
    let mut close = |open: &mut Open, space: Option<Space>| {
        open.retain(|&base, accesses| {
            let closes = may_meet(function.ty(base).space(), space);
            if closes {
                cut_into_runs(function, base, accesses, &mut runs);
            }
            !closes
        });
    };
    for &value in insts.iter().filter(|&&value| !function.op(value).is_pure()) {
        let (is_store, pointer) = match function.op(value) {
            Op::Load(access) if !access.volatile => (false, function.args(value)[0]),
            Op::Store(access) if !access.volatile => (true, function.args(value)[0]),
            _ => {
                close(&mut loads, None);
                close(&mut stores, None);
                continue;
            }
        };
        let (space, (base, offset)) = (function.ty(pointer).space(), split(function, pointer));
        let size = i64::from(data_type(function, value).bytes());
        if is_store {
            close(&mut loads, space);
        }
        let is_apart = |(&at, &other): (&i64, &Value)| {
            at >= offset + size || at + i64::from(data_type(function, other).bytes()) <= offset
        };
        let extends_stores = is_store
            && stores
                .get(&base)
                .is_some_and(|open| open.range(offset - 8..offset + 8).all(is_apart));
        if !extends_stores {
            close(&mut stores, space);
        }
        let shape = divergence.shape(pointer);
        let is_scattered = !shape.is_flat() && shape.stride.abs_diff(0) != size as u64;
        let open = if is_store { &mut stores } else { &mut loads };
        if is_scattered && !data_type(function, value).is_vector() {
            open.entry(base).or_default().entry(offset).or_insert(value);
        }
    }
    close(&mut loads, None);
    close(&mut stores, None);
    runs
}

/// Whether a write in one of the spaces can matter to an access in the other. `None` is any.
fn may_meet(a: Option<Space>, b: Option<Space>) -> bool {
    match (a, b) {
        (Some(Space::Constant), Some(_)) | (Some(_), Some(Space::Constant)) => false,
        (Some(a), Some(b)) => a == b || a == Space::Generic || b == Space::Generic,
        _ => true,
    }
}

fn split(function: &Function, pointer: Value) -> (Value, i64) {
    if let (Op::PtrAdd, &[base, offset]) = (function.op(pointer), function.args(pointer))
        && let Some(offset) = function.signed(offset).filter(|&o| i32::try_from(o).is_ok())
    {
        return (base, offset);
    }
    (pointer, 0)
}

/// The type that a load or a store moves.
fn data_type(function: &Function, access: Value) -> Type {
    function.ty(function.args(access).get(1).copied().unwrap_or(access))
}

/// Covers `accesses` with the longest runs that have no gap.
fn cut_into_runs(
    function: &Function,
    base: Value,
    accesses: &BTreeMap<i64, Value>,
    runs: &mut Vec<Run>,
) {
    let mut from = i64::MIN;
    while let Some((&start, &first)) = accesses.range(from..).next() {
        let mut members = Vec::new();
        let (mut covered, mut best) = (0, None);
        while let Some(&next) = accesses.get(&(start + i64::from(covered))) {
            let size = data_type(function, next).bytes();
            if covered % size != 0 || covered + size > RECORD_BYTES {
                break;
            }
            members.push((covered, next));
            covered += size;
            // An aligned record lies in one page, so the padding of a `float3` can be read.
            let padded = covered == 12
                && matches!(function.op(first), Op::Load(a) if u32::from(a.align) >= RECORD_BYTES);
            if members.len() > 1 && (covered.is_power_of_two() || padded) {
                best = Some((covered.next_power_of_two(), members.len()));
            }
        }
        from = start + 1;
        if let Some((bytes, count)) = best {
            members.truncate(count);
            from = start + i64::from(members[count - 1].0) + 1;
            runs.push(Run { base, start, bytes, members });
        }
    }
}

/// The type of the one access that replaces a run.
fn carrier(function: &Function, run: &Run) -> Type {
    let types = run.members.iter().map(|&(_, access)| data_type(function, access));
    match (Scalar::int(8 * run.bytes), types.max_by_key(|ty| (ty.bytes(), ty.is_float()))) {
        (Some(integer), _) => Type::of(integer),
        (None, Some(widest)) if widest.bytes() >= 4 => {
            let lane = if widest.is_ptr() { Type::I64 } else { widest };
            lane.with_lanes((RECORD_BYTES / widest.bytes()) as u8)
        }
        (None, _) => Type::I32.with_lanes(4),
    }
}

fn load_run(b: &mut Builder, run: &Run) {
    let ty = carrier(b.function, run);
    let unit = ty.scalar.bytes();
    let at = b.ptr_offset(run.base, run.start);
    let whole = b.load(ty, at);
    for &(offset, load) in &run.members {
        let wanted = b.ty(load);
        let mut field = b.extract(whole, (offset / unit) as u8);
        if wanted.bytes() < unit {
            field = b.bitcast(ty.as_int().scalar, field);
            if offset % unit != 0 {
                field = b.binary_imm(BinOp::LShr, field, (8 * (offset % unit)).into());
            }
            field = b.convert(Cast::Trunc, wanted.as_int().scalar, field);
        }
        let field = b.bitcast(wanted.scalar, field);
        b.function.replace(load, field);
    }
}

fn store_run(b: &mut Builder, run: &Run) {
    let ty = carrier(b.function, run);
    let unit = ty.scalar.bytes();
    let mut parts: Vec<Value> = Vec::new();
    for &(offset, store) in &run.members {
        let mut field = b.function.args(store)[1];
        if b.ty(field).bytes() < unit {
            field = b.bitcast(b.ty(field).as_int().scalar, field);
            field = b.convert(Cast::ZExt, ty.as_int().scalar, field);
        }
        if let Some(lower) = parts.pop_if(|_| offset % unit != 0) {
            field = b.binary_imm(BinOp::Shl, field, (8 * (offset % unit)).into());
            field = b.binary(BinOp::Or, lower, field);
        }
        parts.push(field);
    }
    for part in &mut parts {
        *part = b.bitcast(ty.scalar, *part);
    }
    let (at, whole) = (b.ptr_offset(run.base, run.start), b.build(&parts));
    b.store(at, whole);
}
