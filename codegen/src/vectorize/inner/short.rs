//! Turns a short loop around other loops into the vectors that its author could have written.
//!
//! ```text
//! for (j = 0; j < 16; j++) { e = 0; for (k...) e += a[k] * b[k][j]; total += e; }
//! =>  float16 e = 0; for (k...) e += a[k] * vload16(b[k]); total += e.s0; ... total += e.sf;
//! ```
//!
//! It pays where an item's own trips are neighbours in memory and the items are not. Several items
//! can still run together, with those vectors [whole](crate::vectorize::whole).
//! What the loop carries is worked out afterwards in the order of the trips, so no sum is reordered.
//! Needs: rotated loops. Leaves: slots, for promotion.

use gantry_backend::Machine;
use gantry_ir::analysis::alias::Aliases;
use gantry_ir::analysis::divergence::Divergence;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::edit::{Nest, dce};
use gantry_ir::flow::uses;
use gantry_ir::{Builder, Cond, EntitySet, Function, Loop, Op, Terminator, Type, Value, ssa};

use super::Bound;
use super::hazards::Hazard;
use super::outline::{Change, Outlined, Trip, step};
use crate::opt::Clones;
use crate::vectorize::{ALONG, Arrangement, Body, ITEM, Setting};

/// The lanes of the longest source vector, and the most such vectors that one loop becomes.
const MOST_LANES: i64 = 16;
const MOST_VECTORS: i64 = 4;

/// `items` has the shapes with work-items in the lanes. `None` if there is no such loop.
pub fn widen_short_loop(
    function: &Function,
    nest: &Nest,
    items: &Divergence,
    facts: &Facts,
    setting: Setting,
) -> Option<Function> {
    let aliases = Aliases::new(function, &nest.cfg, facts);
    let candidates = nest.loops.ids().filter(|&id| !nest.loops[id].is_innermost);
    candidates.filter(|&id| gathers(function, nest, id, items)).find_map(|id| {
        let short = Short::plan(function, nest, id, &aliases, (facts, setting.machine))?;
        let mut widened = function.clone();
        short.emit(&mut widened, nest, setting);
        ssa::construct(&mut widened);
        let is_new = |value| !function.values.is_valid(value);
        let is_plain = widened.insts().all(|it| !is_new(it) || is_in_source_form(widened.op(it)));
        is_plain.then_some(widened)
    })
}

/// Whether a loop inside `id` has a load that is neither shared by the items nor contiguous.
fn gathers(function: &Function, nest: &Nest, id: Loop, items: &Divergence) -> bool {
    let inner = nest.loops[id].blocks.iter().filter(|&&it| nest.loops.innermost(it) != Some(id));
    inner.flat_map(|&block| &function.blocks[block].insts).any(|&value| {
        matches!(function.op(value), Op::Load(_)) && {
            let shape = items.shape(function.args(value)[0]);
            !shape.is_flat() && shape.stride != function.ty(value).bytes().into()
        }
    })
}

/// Whether the vectoriser can take it as one item's work.
fn is_in_source_form(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::Store(_)) || op.is_pure() && op != Op::MaskBits
}

struct Short {
    id: Loop,
    trips: i64,
    lanes: u8,
    trip: Trip,
    body: Body,
    /// The instructions that depend on what the loop carries, in order.
    tail: Vec<Value>,
    /// The other values of the loop that those, or the code after it, use.
    exports: Vec<Value>,
}

impl Short {
    fn plan(
        function: &Function,
        nest: &Nest,
        id: Loop,
        aliases: &Aliases,
        (facts, machine): (&Facts, Machine),
    ) -> Option<Self> {
        let Bound { first, step, cond, limit } = Bound::of(function, nest, id)?;
        let (first, limit) = (function.signed(first)?, function.signed(limit)?);
        let is_plain = first >= 0 && step == 1 && matches!(cond, Cond::SLt | Cond::ULt | Cond::Ne);
        let trips = limit.checked_sub(first).filter(|&trips| is_plain && trips >= 4)?;
        let lanes = MOST_LANES.min(1 << trips.trailing_zeros());
        if lanes < 4 || trips > lanes * MOST_VECTORS {
            return None;
        }
        let (tail, exports) = split(function, nest, id)?;
        let outlined = Outlined::exporting(function, nest, id, &aliases.origins, Some(&exports))?;
        let blocks = &nest.loops[id].blocks;
        // Two trips of the inner loops could store to one place, in what would be the wrong order.
        let mut inner = blocks.iter().filter(|&&it| nest.loops.innermost(it) != Some(id));
        let only_reads = |&value: &Value| !function.ty(value).is_void();
        if !inner.all(|&block| function.blocks[block].insts.iter().all(only_reads))
            || outlined.trip.function.values.values().any(|inst| inst.ty.is_vector())
            || !nest.loops.is_reducible()
            || !Hazard::find(function, (nest, id), &outlined, aliases, |_| false)?.is_empty()
        {
            return None;
        }
        let mut item = outlined.trip.function.clone();
        dce(&mut item);
        let body = Body::new(item, (facts, machine), Arrangement::default(), &[]);
        let (lanes, trip) = (lanes as u8, outlined.trip);
        (!body.diverges()).then_some(Self { id, trips, lanes, trip, body, tail, exports })
    }

    fn emit(&self, function: &mut Function, nest: &Nest, setting: Setting) {
        let mut b = Builder::new(function, nest.preheader(self.id));
        let array = |&value: &Value| b.slot(b.ty(value).with_lanes(self.lanes));
        let arrays: Vec<Value> = self.exports.iter().map(array).collect();
        let mut args = [&[b.int(Type::I64, 0); ITEM + 1][..], &arrays, &self.trip.inputs].concat();
        let serial = self.trip.carried.iter().filter(|it| matches!(it.1, Change::Serial));
        let mut carried: Vec<Value> = serial.clone().map(|it| it.0.first).collect();
        let mut copies = Clones::default();
        for first in (0..self.trips).step_by(self.lanes.into()) {
            args[ALONG] = b.int(Type::I64, first);
            self.body.emit(&mut b, setting, self.lanes, std::slice::from_ref(&args), None);
            let load = |(&value, &at)| b.load_any(b.ty(value).with_lanes(self.lanes), at);
            let vectors: Vec<Value> = self.exports.iter().zip(&arrays).map(load).collect();
            for lane in 0..self.lanes {
                for (&value, &vector) in self.exports.iter().zip(&vectors) {
                    copies.bind(value, b.extract(vector, lane));
                }
                serial.clone().zip(&carried).for_each(|(it, &now)| copies.bind(it.0.param, now));
                for &value in &self.tail {
                    let copy = copies.copy(b.function, value);
                    b.keep(copy);
                }
                carried = serial.clone().map(|it| copies.value(it.0.next)).collect();
            }
        }
        let Terminator::Branch(_, [_, out]) = &b.function.blocks[nest.latch(self.id)].terminator
        else {
            unreachable!("the loop has a bound")
        };
        b.jump(out.clone());
        let params = serial.map(|it| &it.0.param);
        for &value in self.exports.iter().chain(&self.tail).chain(params) {
            function.replace(value, copies.value(value));
        }
        function.forward_copies();
    }
}

/// The tail and the exports, if only pure instructions of the latch depend on what is carried.
fn split(function: &Function, nest: &Nest, id: Loop) -> Option<(Vec<Value>, Vec<Value>)> {
    let (blocks, latch) = (&nest.loops[id].blocks, nest.latch(id));
    let mut serial = nest.carried(function, id);
    serial.retain(|&it| step(function, it).is_none());
    let (mut dependent, mut own, mut tail) = (EntitySet::new(), EntitySet::new(), Vec::new());
    dependent.extend(serial.iter().map(|it| it.param));
    for &block in blocks {
        let data = &function.blocks[block];
        own.extend(data.params.iter().chain(&data.insts).copied());
        if block != latch && uses(function, block).any(|value| dependent.contains(value)) {
            return None;
        }
    }
    for &value in &function.blocks[latch].insts {
        if function.args(value).iter().any(|&arg| dependent.contains(arg)) {
            tail.push(Some(value).filter(|&it| function.op(it).is_pure())?);
            dependent.insert(value);
        }
    }
    let outside = nest.cfg.order().iter().filter(|&&block| !nest.loops.contains(id, block));
    let leaving = function.blocks[latch].terminator.edges()[1].args.iter().copied();
    let needed = tail.iter().flat_map(|&value| function.args(value)).copied();
    let needed = needed.chain(serial.iter().map(|it| it.next)).chain(leaving);
    let mut exports: Vec<Value> =
        needed.chain(outside.flat_map(|&block| uses(function, block))).collect();
    exports.retain(|&value| own.contains(value) && !dependent.contains(value));
    exports.sort_unstable();
    exports.dedup();
    Some((tail, exports))
}
