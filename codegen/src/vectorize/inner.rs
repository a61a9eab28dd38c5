//! Puts the trips of an inner loop in the lanes, for kernels with too few work-items to fill them.
//!
//!     for (i = a; i < b; i++) y[i] = f(x[i]);
//!     =>  whole registers of trips, if `x` and `y` are the same or far apart; then the loop as it was
//!
//! The body becomes an item function of the trip's number, and the vectoriser does the rest. The
//! original loop always makes the last trip, so nothing after it changes.
//! Needs: rotated loops, no source vectors. Takes loops that carry nothing but counters.

use gantry_ir::{
    BinOp, Block, Builder, Cast, Cond, Edge, FuncId, Function, Loop, Op, Scalar, Terminator, Type,
    UnOp, Value, ssa,
};
use rustc_hash::FxHashMap;

use super::solve::evaluate;
use super::{ALONG, Body, ITEM, Setting};
use crate::facts::Facts;
use crate::opt::alias::{Aliases, Extent, Touch};
use crate::opt::loops::{Nest, edge_to_mut};

/// Loops with more accesses than this are left alone, since each pair is examined.
const MAX_ACCESSES: usize = 32;
const MAX_DEPTH: u32 = 12;

/// A parameter of the header that grows by a constant.
struct Counter {
    param: Value,
    first: Value,
    next: Value,
    step: i64,
}

/// A loop's body as an item function.
struct Outlined {
    function: Function,
    /// What its parameters after the first three stand for.
    inputs: Vec<Value>,
    copies: FxHashMap<Value, Value>,
}

pub fn widen_inner_loops(
    function: &mut Function,
    facts: &Facts,
    setting: Setting,
    is_pure: impl Fn(FuncId) -> bool,
) {
    let nest = Nest::new(function);
    let aliases = Aliases::new(function, &nest.cfg, facts);
    let candidates = nest.loops.ids().filter(|&id| nest.loops[id].is_innermost);
    let plans: Vec<_> = candidates
        .filter_map(|id| Widening::plan(function, &nest, id, &aliases, setting, &is_pure))
        .collect();
    for plan in &plans {
        plan.emit(function, setting);
    }
    ssa::construct(function);
}

struct Widening {
    preheader: Block,
    header: Block,
    counters: Vec<Counter>,
    /// The loop goes on while this counter's next value stands in this relation to the limit.
    test: (usize, Cond, Value),
    outlined: Outlined,
    body: Body,
    lanes: u8,
    /// Pairs of addresses with one stride, which must be equal or a register apart.
    hazards: Vec<([Value; 2], u64)>,
}

impl Widening {
    fn plan(
        function: &Function,
        nest: &Nest,
        id: Loop,
        aliases: &Aliases,
        setting: Setting,
        is_pure: &impl Fn(FuncId) -> bool,
    ) -> Option<Self> {
        let (blocks, header, latch) =
            (&nest.loops[id].blocks, nest.loops[id].header, nest.latch(id));
        let counters = nest.carried(function, id).into_iter().map(|carried| {
            let (Op::Binary(BinOp::Add), &[from, step]) =
                (function.op(carried.next), function.args(carried.next))
            else {
                return None;
            };
            let step = function.signed(step).filter(|_| from == carried.param)?;
            Some(Counter { param: carried.param, first: carried.first, next: carried.next, step })
        });
        let counters: Vec<Counter> = counters.collect::<Option<_>>()?;
        let Terminator::Branch(test, [again, _]) = &function.blocks[latch].terminator else {
            return None;
        };
        let (Op::Compare(cond), &[next, limit]) = (function.op(*test), function.args(*test)) else {
            return None;
        };
        let tested =
            counters.iter().position(|counter| counter.next == next && counter.step > 0)?;
        if again.block != header || nest.exits(function, id).len() > 1 || cond == Cond::Eq {
            return None;
        }
        let outlined = outline(function, blocks, latch, &counters);
        if outlined.copies.contains_key(&limit) && !outlined.inputs.contains(&limit) {
            return None;
        }

        let mut unmerged = outlined.function.clone();
        crate::divergence::prepare(&mut unmerged);
        let shapes = super::analyse(&unmerged, false);
        let mut accesses: Vec<(Value, Extent, bool)> = Vec::new();
        for &value in blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
            match (function.op(value), aliases.touch(function, value)) {
                (_, None) => {}
                (Op::Call(callee), _) if is_pure(callee) => {}
                (Op::Load(_), Some(Touch::Reads(extent))) => accesses.push((value, extent, false)),
                (Op::Store(access), Some(Touch::Writes(extent))) if !access.volatile => {
                    accesses.push((value, extent, true));
                }
                _ => return None,
            }
        }
        if accesses.len() > MAX_ACCESSES {
            return None;
        }
        let mut hazards = Vec::new();
        for (index, &(a, here, writes)) in accesses.iter().enumerate() {
            for &(b, there, also_writes) in &accesses[..index] {
                let [here, there] = [here, there].map(|extent| Extent { span: None, ..extent });
                if (writes || also_writes) && aliases.may_conflict(&here, &there) {
                    let pointers =
                        [a, b].map(|access| outlined.function.args(outlined.copies[&access])[0]);
                    let [shape, other] = pointers.map(|pointer| shapes.shape(pointer));
                    let bytes = [a, b].map(|it| {
                        function.ty(function.args(it).get(1).copied().unwrap_or(it)).bytes()
                    });
                    let stride = shape.stride.unsigned_abs();
                    let is_even =
                        shape.has_first() && other.has_first() && shape.stride == other.stride;
                    let is_known =
                        pointers.iter().all(|&it| is_formula(&outlined.function, it, MAX_DEPTH));
                    let fits =
                        bytes.iter().all(|&bytes| u64::from(bytes) <= stride) && stride < 1 << 16;
                    if !(is_even && is_known && fits && setting.small_globals) {
                        return None;
                    }
                    hazards.push((pointers, stride));
                }
            }
        }

        let body = Body::new(outlined.function.clone(), false);
        let (estimate, narrow) = (body.estimate(), setting.register_lanes);
        let lanes = if estimate.pressure(1) <= 8 { 2 * narrow } else { narrow };
        let (pays, test) =
            (estimate.vector(narrow) < estimate.scalar(narrow), (tested, cond, limit));
        let preheader = nest.preheader(id);
        pays.then_some(Self { preheader, header, counters, test, outlined, body, lanes, hazards })
    }

    fn emit(&self, function: &mut Function, setting: Setting) {
        let mut onward = edge_to_mut(function, self.preheader, self.header).clone();
        let mut b = Builder::new(function, self.preheader);
        let zero = b.int(Type::I64, 0);
        let mut args = [vec![zero; ITEM + 1], self.outlined.inputs.clone()].concat();

        let trips = self.trips_before_last(&mut b);
        let mut wide = b.binary_imm(BinOp::And, trips, -i64::from(self.lanes));
        for &(pointers, stride) in &self.hazards {
            // In a small object, the low 32 bits of an address say where it is.
            let [here, there] = pointers.map(|pointer| {
                let address = evaluate(&mut b, &self.outlined.function, pointer, &args);
                let address = b.bitcast(Scalar::I64, address);
                b.convert(Cast::Trunc, Scalar::I32, address)
            });
            let distance = b.binary(BinOp::Sub, here, there);
            let distance = b.unary(UnOp::IAbs, distance);
            let nonzero = b.binary_imm(BinOp::Sub, distance, 1);
            let is_near =
                b.compare_imm(Cond::ULt, nonzero, (stride * u64::from(self.lanes)) as i64 - 1);
            wide = b.select(is_near, zero, wide);
        }

        let [each, after] = [(); 2].map(|()| b.function.add_block());
        args[ALONG] = b.function.add_param(each, Type::I64);
        let any = b.compare_imm(Cond::Ne, wide, 0);
        b.branch(any, Edge::new(each, &[zero]), after);
        b.block = each;
        self.body.emit(&mut b, setting, self.lanes, std::slice::from_ref(&args), None);
        let next = b.binary_imm(BinOp::Add, args[ALONG], self.lanes.into());
        let more = b.compare(Cond::ULt, next, wide);
        b.branch(more, Edge::new(each, &[next]), after);

        b.block = after;
        for (arg, counter) in onward.args.iter_mut().zip(&self.counters) {
            *arg = after_trips(&mut b, counter.first, counter.step, wide);
        }
        b.jump(onward);
    }

    /// How many times the loop is sure to go back to its header.
    fn trips_before_last(&self, b: &mut Builder) -> Value {
        let (tested, cond, limit) = self.test;
        let Counter { first, step, .. } = self.counters[tested];
        let gap = b.binary(BinOp::Sub, limit, first);
        let gap =
            b.binary_imm(BinOp::Sub, gap, matches!(cond, Cond::SLt | Cond::ULt | Cond::Ne).into());
        let gap = b.resize(Cast::ZExt, Scalar::I64, gap);
        let trips = b.binary_imm(BinOp::UDiv, gap, step);
        let (starts_inside, none) = (b.compare(cond, first, limit), b.int(Type::I64, 0));
        b.select(starts_inside, trips, none)
    }
}

fn after_trips(b: &mut Builder, first: Value, step: i64, trips: Value) -> Value {
    let trips = b.resize(Cast::ZExt, b.ty(first).scalar, trips);
    let moved = b.binary_imm(BinOp::Mul, trips, step);
    b.binary(BinOp::Add, first, moved)
}

/// Whether `value` is a pure expression of the function's parameters.
fn is_formula(function: &Function, value: Value, depth: u32) -> bool {
    match function.op(value) {
        Op::Param => function.params().contains(&value),
        op => {
            op.is_pure()
                && function
                    .args(value)
                    .iter()
                    .all(|&arg| depth > 0 && is_formula(function, arg, depth - 1))
        }
    }
}

fn outline(source: &Function, blocks: &[Block], latch: Block, counters: &[Counter]) -> Outlined {
    let function = Function::new(&*source.name, &[Type::I64; ITEM + 1], Type::VOID);
    let mut outlined = Outlined { function, inputs: Vec::new(), copies: FxHashMap::default() };
    let (entry, trip) = (outlined.function.entry, outlined.function.params()[ALONG]);
    let mut places = FxHashMap::from_iter([(blocks[0], entry)]);
    places.extend(blocks[1..].iter().map(|&block| (block, outlined.function.add_block())));
    for counter in counters {
        let first = outlined.get(source, counter.first);
        let now = after_trips(
            &mut Builder::new(&mut outlined.function, entry),
            first,
            counter.step,
            trip,
        );
        outlined.copies.insert(counter.param, now);
    }
    for &block in blocks {
        let (data, place) = (&source.blocks[block], places[&block]);
        for &param in data.params.iter().filter(|_| place != entry) {
            outlined.copies.insert(param, outlined.function.add_param(place, source.ty(param)));
        }
        for &value in &data.insts {
            let mut inst = source.values[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = outlined.get(source, *arg));
            outlined.copies.insert(value, Builder::new(&mut outlined.function, place).push(inst));
        }
        let mut terminator =
            if block == latch { Terminator::Return(None) } else { data.terminator.clone() };
        terminator.map_uses(|value| outlined.get(source, value));
        terminator.edges_mut().iter_mut().for_each(|edge| edge.block = places[&edge.block]);
        outlined.function.blocks[place].terminator = terminator;
    }
    outlined
}

impl Outlined {
    /// The copy of a value, or a new parameter if it comes from outside the loop.
    fn get(&mut self, source: &Function, value: Value) -> Value {
        if source.op(value).is_floating() {
            return self.function.intern(source.op(value), source.ty(value));
        }
        *self.copies.entry(value).or_insert_with(|| {
            self.inputs.push(value);
            self.function.add_param(self.function.entry, source.ty(value))
        })
    }
}
