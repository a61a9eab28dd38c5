//! Merges a work-item's accesses to neighbouring fields into one.
//!
//! ```text
//! load.i8 p; load.i8 p+1; load.i8 p+2; load.i8 p+3   =>   load.i32 p, then shifts
//! load.f32 p; ...; load.f32 p+12                     =>   load.f32x4 p, then extracts
//! ```
//!
//! Alone, each would be a gather or a scatter. Merged, up to 8 bytes are one integer, which is
//! often contiguous across lanes, and 16 bytes are a [record](super::records). Stores of three fields
//! are merged if they fill their lane's stride: a [triple](super::triples). Where records are
//! [`dense`], all fields of one are merged.
//! Needs: constant offsets outermost in addresses. Leaves: the CFG unchanged.

use std::collections::BTreeMap;
use std::ops::Range;

use gantry_backend::Machine;
use gantry_ir::analysis::alias::{Aliases, Extent, split_offset};
use gantry_ir::analysis::divergence::Divergence;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::{BinOp, Builder, Cast, Cfg, Function, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use super::dense;
use super::records::RECORD_BYTES;

/// Accesses that become one of type `carrier` at `base + start`, each with its offset from there.
struct Run {
    base: Value,
    start: i64,
    carrier: Type,
    members: Vec<(u32, Value)>,
}

/// Bounds the groups, and the stores in one, that each access is compared with.
const MAX_OPEN: usize = 64;

/// Loads or stores from one base that could all be made at one point.
struct Group {
    extent: Extent,
    /// By offset.
    accesses: BTreeMap<i64, Value>,
    /// The offsets from the base that have been stored to since the first of them.
    written: Vec<Range<i64>>,
}

/// By base.
type Open = BTreeMap<Value, Group>;

/// Says whether it merged anything.
pub(super) fn merge_neighbours(
    function: &mut Function,
    divergence: &Divergence,
    facts: &Facts,
    machine: Machine,
) -> bool {
    let aliases = Aliases::new(function, &Cfg::new(function), facts);
    let mut merged = false;
    for &block in &divergence.order.blocks {
        let (loads, stores, runs) = Default::default();
        let mut finder =
            Finder { function, divergence, machine, aliases: &aliases, loads, stores, runs };
        function.blocks[block].insts.iter().for_each(|&value| finder.visit(value));
        finder.close_all();
        let runs = finder.runs;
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

/// Collects the runs of one block.
struct Finder<'a> {
    function: &'a Function,
    divergence: &'a Divergence,
    machine: Machine,
    aliases: &'a Aliases<'a>,
    loads: Open,
    stores: Open,
    runs: Vec<Run>,
}

impl Finder<'_> {
    fn visit(&mut self, value: Value) {
        let function = self.function;
        let (is_store, pointer) = match function.op(value) {
            Op::Load(access) if !access.volatile => (false, function.args(value)[0]),
            Op::Store(access) if !access.volatile => (true, function.args(value)[0]),
            op if op.is_pure() => return,
            _ => return self.close_all(),
        };
        let (base, offset) = split_offset(function, pointer);
        if i32::try_from(offset).is_err() || self.loads.len() + self.stores.len() > MAX_OPEN {
            self.close_all();
            if i32::try_from(offset).is_err() {
                return;
            }
        }
        let ty = data_type(function, value);
        let bytes = offset..offset + i64::from(ty.bytes());
        let whole = |pointer| Extent { origin: self.aliases.origin(function, pointer), span: None };
        let aliases = self.aliases;
        let extent = whole(base);
        let may_meet = |group: &Group| aliases.may_conflict(&group.extent, &extent);
        let is_hit = |other, group: &Group| match other == base {
            true => group.written.iter().any(|it| it.start < bytes.end && bytes.start < it.end),
            false => may_meet(group),
        };
        // Stores are made with the last of their run, and loads with the first.
        self.close(true, is_hit);
        if is_store {
            self.close(false, |other, group| other != base && may_meet(group));
            self.loads.entry(base).and_modify(|group| group.written.push(bytes.clone()));
        } else {
            self.close(false, |other, group| other == base && is_hit(other, group));
        }

        let shape = self.divergence.shape(pointer);
        if !shape.is_flat() && shape.stride.unsigned_abs() != ty.bytes().into() && !ty.is_vector() {
            let open = if is_store { &mut self.stores } else { &mut self.loads };
            let empty = || Group { extent, accesses: BTreeMap::new(), written: Vec::new() };
            let group = open.entry(base).or_insert_with(empty);
            group.accesses.entry(offset).or_insert(value);
            group.written.extend(is_store.then_some(bytes));
        }
    }

    fn close(&mut self, stores: bool, is_closed: impl Fn(Value, &Group) -> bool) {
        let open = if stores { &mut self.stores } else { &mut self.loads };
        open.retain(|&base, group| {
            let closes = is_closed(base, group) || group.written.len() > MAX_OPEN;
            if closes {
                let shape = self.divergence.shape(base);
                let stride = if shape.has_first() { shape.stride } else { 0 };
                cut_into_runs(
                    (self.function, self.machine),
                    (base, stride),
                    &group.accesses,
                    &mut self.runs,
                );
            }
            !closes
        });
    }

    fn close_all(&mut self) {
        self.close(false, |_, _| true);
        self.close(true, |_, _| true);
    }
}

/// The type that a load or a store moves.
fn data_type(function: &Function, access: Value) -> Type {
    function.ty(function.args(access).get(1).copied().unwrap_or(access))
}

/// Covers `accesses` with the longest runs. `stride` is that of the lanes, if known.
fn cut_into_runs(
    (function, machine): (&Function, Machine),
    (base, stride): (Value, i64),
    accesses: &BTreeMap<i64, Value>,
    runs: &mut Vec<Run>,
) {
    let mut from = i64::MIN;
    while let Some((&start, &first)) = accesses.range(from..).next() {
        let (field, is_store) = (data_type(function, first), function.ty(first).is_void());
        let size = field.bytes();
        let at = |offset: u32| accesses.get(&(start + i64::from(offset))).copied();
        let nth = |index: u8| {
            let offset = u32::from(index) * size;
            let is_alike = |ty: Type| ty.bytes() == size && !ty.is_ptr();
            Some((offset, at(offset).filter(|&it| is_alike(data_type(function, it)))?))
        };
        let fields = |members: Vec<(u32, Value)>| {
            let last = members.last().filter(|_| members.len() > 1)?.0;
            Some((field.with_lanes((last / size + 1) as u8), members))
        };
        let run = match dense::period(machine, field, stride).filter(|_| stride > 8) {
            Some(period) if is_store => fields((0..period).map_while(nth).collect()),
            Some(period) => fields((0..period).filter_map(nth).collect()),
            None if is_store
                && stride == 3 * i64::from(size)
                && let Some(triple) = (0..3).map(nth).collect() =>
            {
                fields(triple)
            }
            None => record(function, at),
        };
        from = start + 1;
        if let Some((carrier, members)) = run {
            from += i64::from(members[members.len() - 1].0);
            runs.push(Run { base, start, carrier, members });
        }
    }
}

/// The most accesses from offset 0 on that have no gap and make up an integer or a record, with
/// the type of that.
fn record(
    function: &Function,
    at: impl Fn(u32) -> Option<Value>,
) -> Option<(Type, Vec<(u32, Value)>)> {
    let mut members: Vec<(u32, Value)> = Vec::new();
    let (mut covered, mut best) = (0, None);
    while let Some(next) = at(covered) {
        let size = data_type(function, next).bytes();
        if covered % size != 0 || covered + size > RECORD_BYTES {
            break;
        }
        members.push((covered, next));
        covered += size;
        // An aligned record lies in one page, so the padding of a `float3` can be read.
        let padded = covered == 12
            && matches!(function.op(members[0].1), Op::Load(a) if u32::from(a.align) >= RECORD_BYTES);
        if members.len() > 1 && (covered.is_power_of_two() || padded) {
            best = Some((covered.next_power_of_two(), members.len()));
        }
    }
    let (bytes, count) = best?;
    members.truncate(count);
    let types = members.iter().map(|&(_, access)| data_type(function, access));
    let carrier = match (Scalar::int(8 * bytes), types.max_by_key(|ty| (ty.bytes(), ty.is_float())))
    {
        (Some(integer), _) => Type::of(integer),
        (None, Some(widest)) if widest.bytes() >= 4 => {
            let lane = if widest.is_ptr() { Type::I64 } else { widest };
            lane.with_lanes((RECORD_BYTES / widest.bytes()) as u8)
        }
        (None, _) => Type::I32.with_lanes(4),
    };
    Some((carrier, members))
}

fn load_run(b: &mut Builder, run: &Run) {
    let ty = run.carrier;
    let unit = ty.scalar.bytes();
    let at = b.ptr_offset(run.base, run.start);
    let whole = b.load(ty, at);
    for &(offset, load) in &run.members {
        let wanted = b.ty(load);
        let mut field = b.extract(whole, (offset / unit) as u8);
        if wanted.bytes() < unit {
            field = b.bitcast(ty.as_int().scalar, field);
            // The word first, since its fields then come out of half as many registers.
            let (word, byte) = (offset % unit / 4 * 4, offset % unit % 4);
            for (skipped, kept) in [(word, Scalar::I32), (byte, wanted.as_int().scalar)] {
                if skipped != 0 {
                    field = b.binary_imm(BinOp::LShr, field, (8 * skipped).into());
                }
                if kept.bytes() < b.ty(field).bytes() {
                    field = b.convert(Cast::Trunc, kept, field);
                }
            }
        }
        let field = b.bitcast(wanted.scalar, field);
        b.function.replace(load, field);
    }
}

fn store_run(b: &mut Builder, run: &Run) {
    let ty = run.carrier;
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
