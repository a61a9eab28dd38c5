//! Splits a floating-point sum along a work-item's own row into sixteen, where the program allows it.
//!
//! ```text
//! for (i = 0; i < n; i++) s += a[i];
//! =>  for (each strip) for (k < 16) part[k] += a[i++];   s += the parts, by halves;   the rest
//! ```
//!
//! One chain of additions waits for each result, while the parts can lie in the lanes. This is the
//! only pass that changes a result. So it runs once, before anything is known of a launch or a
//! machine, and every tier adds in the same order.
//! Needs: `simplify`, and loops not yet rotated. Leaves: a slot for each sum.

use gantry_ir::analysis::divergence::{self, Divergence, Shape};
use gantry_ir::edit::repair::{prepend, read_instead};
use gantry_ir::edit::{Carried, Nest, edge_to_mut};
use gantry_ir::flow::homes;
use gantry_ir::{
    BinOp, Builder, Building, Cast, Cond, Function, Op, Query, Scalar, Unroll, Value, ssa,
};

use super::strips::{Strip, Strips};
use super::{Counted, Move, folding};

const PARTS: u8 = 16;
/// A loop with more sums has enough chains already.
const MAX_SUMS: usize = 4;
/// A loop that is known to be shorter is better unrolled.
const FEWEST_TRIPS: i64 = 4 * PARTS as i64;

/// Tells whether it split any.
pub fn split_sums(function: &mut Function) -> bool {
    divergence::prepare(function);
    let is_id =
        |value| matches!(function.op(value), Op::Query(Query::GlobalId(0) | Query::LocalId(0)));
    let items = Divergence::new(function, |value| match function.params().contains(&value) {
        true => Some(Shape::VARYING),
        false => is_id(value).then_some(Shape::strided(1)),
    });
    let items = Some(&items).filter(|_| function.insts().any(is_id));
    let nest = Nest::new(function);
    let homes = homes(function, &nest.cfg);
    let innermost = nest.loops.ids().filter(|&id| nest.loops[id].is_innermost);
    let loops: Vec<_> = innermost
        .filter_map(|id| Counted::new(function, &nest, &homes, id))
        .filter(|counted| reads_own_row(function, &nest, counted, items))
        .filter_map(|counted| Some((sums(function, &nest, &counted)?, counted)))
        .collect();
    loops.iter().for_each(|(sums, counted)| split(function, &nest, counted, sums));
    ssa::construct(function);
    !loops.is_empty()
}

/// Whether its trips are neighbours in memory, and the work-items, if it has `items`, are not.
fn reads_own_row(
    function: &Function,
    nest: &Nest,
    counted: &Counted,
    items: Option<&Divergence>,
) -> bool {
    let insts = nest.loops[counted.id].blocks.iter().flat_map(|&it| &function.blocks[it].insts);
    let mut has_row = false;
    for &load in insts.filter(|&&value| matches!(function.op(value), Op::Load(_))) {
        let (pointer, size) = (function.args(load)[0], i64::from(function.ty(load).bytes()));
        let is_shared = |shape: Shape| shape.is_flat() || shape.stride == size;
        match counted.movement(pointer) {
            None | Some(Move::Still) => {}
            Some(Move::By(step)) if step == size => {
                has_row |= !items.is_some_and(|items| is_shared(items.shape(pointer)));
            }
            Some(_) => return false,
        }
    }
    has_row && counted.trips_from_zero(function).is_none_or(|trips| trips >= FEWEST_TRIPS)
}

/// `None` unless the loop has a few sums of floats, and carries nothing else that lanes could not.
fn sums(function: &Function, nest: &Nest, counted: &Counted) -> Option<Vec<Carried>> {
    let (all, mut sums) = (nest.carried(function, counted.id), Vec::new());
    for &it in all.iter().filter(|it| counted.movement(it.param).is_none()) {
        let op = folding(function, &nest.cfg, &nest.loops[counted.id].blocks, it, &all);
        if op.filter(|_| !function.ty(it.param).is_vector())?.is_float() {
            sums.push(it);
        }
    }
    // A part is loaded after the header, which has one trip more than there are parts.
    let header = &function.blocks[nest.loops[counted.id].header];
    let mut entering = header.terminator.edges().iter().filter(|edge| edge.block == counted.body);
    let is_sum = |arg: &Value| sums.iter().any(|sum| sum.param == *arg);
    let is_early = header.insts.iter().any(|&value| function.args(value).iter().any(is_sum))
        || entering.any(|edge| edge.args.iter().any(is_sum));
    ((1..=MAX_SUMS).contains(&sums.len()) && !is_early).then_some(sums)
}

fn split(function: &mut Function, nest: &Nest, counted: &Counted, sums: &[Carried]) {
    let (header, mut strips) =
        (nest.loops[counted.id].header, Strips::new(function, nest, counted));
    let room = strips.room(strips.first());
    let trips = strips.trips(room, PARTS);
    let b = &mut strips.b;
    let has_strips = b.compare_imm(Cond::Ne, trips, 0);
    let all_of = |b: &Builder, sum: &Carried| b.ty(sum.param).with_lanes(PARTS);
    let arrays: Vec<Value> = sums.iter().map(|sum| b.slot(all_of(b, sum))).collect();
    b.when(has_strips, |b| {
        for (sum, &array) in sums.iter().zip(&arrays) {
            let zeros = b.float(all_of(b, sum), 0.0);
            b.store(array, zeros);
        }
    });
    let Strip { copies, trip, rest } = strips.finish(trips, PARTS, |_| {});
    let (strip, latch) = (copies.block(header), copies.block(nest.latch(counted.id)));
    // Unrolled, it could not become one trip in the lanes.
    function.blocks[strip].unroll = Unroll::Never;

    let mut onward = edge_to_mut(function, rest, header).clone();
    let mut end = rest;
    for (sum, &array) in sums.iter().zip(&arrays) {
        let (ty, param) = (function.ty(sum.param), copies.value(sum.param));
        let index = function.blocks[strip].params.iter().position(|&it| it == param);
        let index = index.expect("the strip carries what the loop does");
        let place = |b: &mut Builder| {
            let trip = b.convert(Cast::SExt, Scalar::I64, trip);
            let offset = b.binary_imm(BinOp::Mul, trip, ty.bytes().into());
            b.ptr_add(array, offset)
        };
        // The strips hand the sum on as it was, and their trips work on a part.
        let part = function.variables.push(ty);
        prepend(function, copies.block(counted.body), |b| {
            let at = place(b);
            let so_far = b.load(ty, at);
            b.write(part, so_far);
        });
        for &block in &nest.loops[counted.id].blocks[1..] {
            read_instead(function, copies.block(block), |_, it| (it == param).then_some(part));
        }
        let next = std::mem::replace(&mut edge_to_mut(function, latch, strip).args[index], param);
        let mut b = Builder::new(function, latch);
        let at = place(&mut b);
        b.store(at, next);

        b.block = end;
        let total = b.variable(ty);
        b.write(total, onward.args[index]);
        b.when(has_strips, |b| {
            let parts = b.load(all_of(b, sum), array);
            let parts = b.reduce(BinOp::FAdd, parts);
            let both = b.binary(BinOp::FAdd, onward.args[index], parts);
            b.write(total, both);
        });
        (onward.args[index], end) = (b.read(total), b.block);
    }
    Builder::new(function, end).jump(onward);
}
