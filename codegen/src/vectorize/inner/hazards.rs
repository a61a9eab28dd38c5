//! Finds the accesses through which one trip of a loop could affect another.

use std::collections::BTreeMap;
use std::ops::Range;

use gantry_ir::analysis::alias::{Aliases, Extent, Touch, split_offset};
use gantry_ir::analysis::divergence;
use gantry_ir::edit::Nest;
use gantry_ir::{
    BinOp, Block, Builder, Cast, Cond, Dominators, FuncId, Function, Loop, Op, Scalar, Type, UnOp,
    Value,
};

use super::outline::Outlined;
use crate::vectorize::analyse;
use crate::vectorize::solve::evaluate;

/// Loops with more accesses or streams than this are left alone, since each pair is examined.
const MAX_ACCESSES: usize = 256;
const MAX_STREAMS: usize = 32;
/// More tests than this would take too long before each run of the loop.
const MAX_TESTS: usize = 48;
const MAX_DEPTH: u32 = 15;
const MAX_STRIDE: u64 = 1 << 16;
const MAX_SPREAD: i64 = 1 << 24;

/// Two streams that may meet, which a test before the loop can rule out.
pub struct Hazard([Track; 2]);

/// A stream whose low 32 bits move evenly.
struct Track {
    /// In the outlined body.
    base: Value,
    /// What a trip touches from there.
    bytes: Range<i64>,
    stride: i64,
}

/// The accesses at constant offsets from one base.
struct Stream {
    extent: Extent,
    /// In the order of the body.
    accesses: Vec<Access>,
    /// What a trip adds to the base, if that is even.
    stride: Option<i64>,
}

struct Access {
    block: Block,
    bytes: Range<i64>,
    writes: bool,
}

impl Hazard {
    /// `None` if the trips may depend on each other in a way that no test can rule out.
    pub fn find(
        source: &Function,
        (nest, id): (&Nest, Loop),
        outlined: &Outlined,
        aliases: &Aliases,
        is_pure: impl Fn(FuncId) -> bool,
    ) -> Option<Vec<Self>> {
        let body = &outlined.trip.function;
        let shapes = analyse(&divergence::prepared(body), false, &[]);
        let (mut streams, mut count) = (BTreeMap::new(), 0);
        let insts = |&block: &Block| source.blocks[block].insts.iter().map(move |&it| (block, it));
        for (block, value) in nest.loops[id].blocks.iter().flat_map(insts) {
            let (extent, writes) = match (source.op(value), aliases.touch(source, value)) {
                (_, None) => continue,
                (Op::Call(callee), _) if is_pure(callee) => continue,
                (Op::Load(_), Some(Touch::Reads(extent))) => (extent, false),
                (Op::Store(access), Some(Touch::Writes(extent))) if !access.volatile => {
                    (extent, true)
                }
                _ => return None,
            };
            let copy = outlined.copies.value(value);
            let (base, start) = split_offset(body, body.args(copy)[0]);
            let start = i64::from(i32::try_from(start).ok()?);
            let size = body.ty(body.args(copy).get(1).copied().unwrap_or(copy)).bytes();
            let stream = streams.entry(base).or_insert_with(|| {
                let shape = shapes.shape(base);
                let is_even = shape.has_first()
                    && shape.stride.unsigned_abs() < MAX_STRIDE
                    && is_formula(body, base, MAX_DEPTH);
                // Spans hold within one trip only.
                let extent = Extent { span: None, ..extent };
                Stream { extent, accesses: Vec::new(), stride: is_even.then_some(shape.stride) }
            });
            stream.accesses.push(Access { block, bytes: start..start + i64::from(size), writes });
            count += 1;
        }
        if count > MAX_ACCESSES || streams.len() > MAX_STREAMS {
            return None;
        }

        let mut hazards = Vec::new();
        for (&base, stream) in &streams {
            stream.has_independent_trips(&nest.dominators).then_some(())?;
            for (&other_base, other) in streams.range(..base) {
                let writes = stream.accesses.iter().chain(&other.accesses).any(|it| it.writes);
                if writes && aliases.may_conflict(&stream.extent, &other.extent) {
                    hazards.push(Self([stream.track(base)?, other.track(other_base)?]));
                }
            }
        }
        (hazards.len() <= MAX_TESTS).then_some(hazards)
    }

    /// Whether two different trips of any `lanes` in a row may meet, in a loop of so many `trips`.
    pub fn is_near(
        &self,
        b: &mut Builder,
        (body, args): (&Function, &[Value]),
        trips: Value,
        lanes: u8,
    ) -> Value {
        let [one, other] = &self.0;
        let [here, there] = [one, other].map(|it| it.start(b, body, args));
        if one.stride != other.stride {
            let [(here, own), (there, theirs)] =
                [(one, here), (other, there)].map(|(it, at)| it.swept(b, at, trips));
            let [starts_inside, holds_start] =
                [(here, there, theirs), (there, here, own)].map(|(at, from, length)| {
                    let distance = b.binary(BinOp::Sub, at, from);
                    let distance = b.convert(Cast::ZExt, Scalar::I64, distance);
                    b.compare(Cond::ULt, distance, length)
                });
            return b.binary(BinOp::Or, starts_inside, holds_start);
        }
        let distance = b.binary(BinOp::Sub, here, there);
        let distance = b.unary(UnOp::IAbs, distance);
        let (stride, longest) = (one.stride.abs(), one.length().max(other.length()));
        // Streams that start together meet only within a trip, unless a trip reaches the next.
        let least = i64::from(longest <= stride);
        let beyond = b.binary_imm(BinOp::Sub, distance, least);
        b.compare_imm(Cond::ULt, beyond, stride * i64::from(lanes - 1) + longest - least)
    }
}

impl Track {
    fn length(&self) -> i64 {
        self.bytes.end - self.bytes.start
    }

    /// The low half of the first trip's first address. Addresses that are near have low halves that
    /// are near, whatever the high ones do.
    fn start(&self, b: &mut Builder, body: &Function, args: &[Value]) -> Value {
        let address = evaluate(b, body, self.base, args);
        let address = b.bitcast(Scalar::I64, address);
        let address = b.convert(Cast::Trunc, Scalar::I32, address);
        b.binary_imm(BinOp::Add, address, self.bytes.start)
    }

    /// The lowest address of all `trips`, and as an `i64` the length from there.
    fn swept(&self, b: &mut Builder, mut start: Value, trips: Value) -> (Value, Value) {
        // More trips than this sweep all low halves anyway.
        let trips = b.binary_imm(BinOp::UMin, trips, 1 << 32);
        let steps = b.binary_imm(BinOp::Sub, trips, 1);
        let moved = b.binary_imm(BinOp::Mul, steps, self.stride.abs());
        if self.stride < 0 {
            let moved = b.convert(Cast::Trunc, Scalar::I32, moved);
            start = b.binary(BinOp::Sub, start, moved);
        }
        (start, b.binary_imm(BinOp::Add, moved, self.length()))
    }
}

impl Stream {
    fn track(&self, base: Value) -> Option<Track> {
        let start = self.accesses.iter().map(|it| it.bytes.start).min()?;
        let end = self.accesses.iter().map(|it| it.bytes.end).max()?;
        (end - start < MAX_SPREAD).then_some(Track {
            base,
            bytes: start..end,
            stride: self.stride?,
        })
    }

    /// Whether lanes, which each make an access before any makes the next, do as the trips would.
    fn has_independent_trips(&self, dominators: &Dominators) -> bool {
        let is_safe = |first: &Access, second: &Access| {
            let [a, b] = [first, second].map(|it| &it.bytes);
            let longest = (a.end - a.start).max(b.end - b.start);
            let Some(stride) = self.stride.filter(|it| it.abs() >= longest) else { return false };
            let meets =
                |later: i64| a.start < b.end + later * stride && b.start + later * stride < a.end;
            // A load still comes before the store of a later trip.
            let stays_ahead = !first.writes && dominators.dominates(first.block, second.block);
            let nearest = (a.start - b.start) / stride;
            (nearest - 1..=nearest + 1).filter(|&later| meets(later)).all(|later| {
                later == 0 || later.abs() >= Type::MAX_LANES.into() || later > 0 && stays_ahead
            })
        };
        self.accesses.iter().enumerate().all(|(index, second)| {
            let earlier = self.accesses[..index].iter();
            earlier.filter(|it| it.writes || second.writes).all(|first| is_safe(first, second))
        })
    }
}

/// Whether `value` is a pure expression of the function's parameters.
fn is_formula(function: &Function, value: Value, depth: u32) -> bool {
    let operand = |&arg: &Value| depth > 0 && is_formula(function, arg, depth - 1);
    match function.op(value) {
        Op::Param => function.params().contains(&value),
        op => op.is_pure() && function.args(value).iter().all(operand),
    }
}
