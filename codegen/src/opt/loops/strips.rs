//! Runs most trips of a counted loop in strips of a fixed length, ahead of the loop itself.
//!
//! ```text
//! for (i = a; i < n; i += s) body(i);
//! =>  for (done = 0; done != whole; done += 4) { for (k < 4) body(a + (done + k) * s); pause; }
//!     for (i = a + whole * s; i < n; i += s) body(i);
//! ```
//!
//! The caller decides how much room the strips have, and what the pause is. Each strip derives its
//! inductions anew, so that they need not be kept over the pause.
//! Needs: a [`Counted`] loop. Leaves: work for `simplify`, `dce` and `unroll`.

use gantry_ir::edit::{Nest, edge_to_mut};
use gantry_ir::{
    BinOp, Block, Builder, Cast, Cond, Edge, Function, Terminator, Type, Unroll, Value, Wrap,
};

use super::{Counted, Move};
use crate::opt::Clones;

pub struct Strips<'a> {
    /// Appends to the code before the loop.
    pub b: Builder<'a>,
    nest: &'a Nest,
    counted: &'a Counted,
    /// The loop's invariants, computed before it.
    ahead: Clones<'a>,
    /// What the loop was entered with.
    entry: Edge,
}

/// The code that [`Strips::finish`] made.
pub struct Strip {
    /// The loop's copy, and the number of its trip within the strip.
    pub copies: Clones<'static>,
    pub trip: Value,
    /// It jumps to the original loop.
    pub rest: Block,
}

impl<'a> Strips<'a> {
    /// Leaves the function incomplete until [`Self::finish`].
    pub fn new(function: &'a mut Function, nest: &'a Nest, counted: &'a Counted) -> Self {
        let (preheader, mut ahead) = (nest.preheader(counted.id), Clones::default());
        for &block in &nest.loops[counted.id].blocks {
            for value in function.blocks[block].insts.clone() {
                if counted.movement(value) == Some(Move::Still) {
                    let copy = ahead.copy(function, value);
                    function.blocks[preheader].insts.push(copy);
                }
            }
        }
        let entry = function.blocks[preheader].terminator.edges()[0].clone();
        Self { b: Builder::new(function, preheader), nest, counted, ahead, entry }
    }

    /// The counter's first value in this work-item.
    pub fn first(&self) -> Value {
        self.counted.counter.carried.first
    }

    /// How far the counter can go from `first` without wrapping or reaching the limit. It has the
    /// counter's type and is not negative.
    pub fn room(&mut self, first: Value) -> Value {
        let (ty, b, counted) = (self.b.ty(first), &mut self.b, self.counted);
        let (less, least) =
            if counted.signed { (Cond::SLt, BinOp::SMin) } else { (Cond::ULt, BinOp::UMin) };
        let (mut first, mut limit) = (first, self.ahead.value(counted.limit));
        let largest = (ty.lane_mask() / 2) as i64;
        if let Some(cast) = counted.extension {
            first = b.convert(cast, b.ty(limit).scalar, first);
            limit = b.binary_imm(least, limit, largest);
        }
        let (is_below, none) = (b.compare(less, first, limit), b.int(b.ty(limit), 0));
        let distance = b.binary(BinOp::Sub, limit, first);
        let distance = b.binary_imm(BinOp::UMin, distance, largest);
        let room = b.select(is_below, distance, none);
        b.resize(Cast::ZExt, ty.scalar, room)
    }

    /// How many trips start within `room`, rounded down to whole strips of `length`, a power of two.
    /// A step that is negative counts as huge, and so leaves none.
    pub fn trips(&mut self, room: Value, length: u8) -> Value {
        let (b, step) = (&mut self.b, self.ahead.value(self.counted.counter.step));
        let (whole, rest) = (b.binary(BinOp::UDiv, room, step), b.binary(BinOp::URem, room, step));
        let has_rest = b.compare_imm(Cond::Ne, rest, 0);
        let last = b.convert(Cast::ZExt, b.ty(room).scalar, has_rest);
        let trips = b.binary(BinOp::Add, whole, last);
        b.binary_imm(BinOp::And, trips, -i64::from(length))
    }

    /// Emits strips for the first `trips`, which [`Self::trips`] gave for this `length`.
    pub fn finish(mut self, trips: Value, length: u8, pause: impl FnOnce(&mut Builder)) -> Strip {
        let (data, ty) = (&self.nest.loops[self.counted.id], self.b.ty(trips));
        let [between, start, end, rest] = [(); 4].map(|()| self.b.function.add_block());
        let zero = self.b.int(ty, 0);
        self.b.jump(Edge::new(between, &[&self.entry.args[..], &[zero]].concat()));

        let function = &mut *self.b.function;
        let types = self.entry.args.iter().map(|&arg| function.ty(arg)).collect::<Vec<_>>();
        let carried: Vec<Value> = types.iter().map(|&ty| function.add_param(between, ty)).collect();
        let done = function.add_param(between, ty);
        function.blocks[between].unroll = Unroll::Never;
        self.b.block = between;
        let more = self.b.compare(Cond::SLt, done, trips);
        self.b.branch(more, start, rest);

        let strip = Clones::new(self.b.function, &data.blocks);
        let header = strip.block(data.header);
        let mut state = self.b.function.blocks[header].params.clone();
        let trip = self.b.function.add_param(header, Type::I32);
        self.b.block = start;
        let mut args = self.after(done, &carried);
        args.push(self.b.int(Type::I32, 0));
        self.b.jump(Edge::new(header, &args));

        self.b.block = header;
        self.b.function.blocks[header].unroll = Unroll::Unspecified;
        let within = self.b.compare_imm(Cond::SLt, trip, length.into());
        let edges = self.b.function.blocks[header].terminator.edges();
        let body = edges.iter().find(|edge| edge.block == strip.block(self.counted.body));
        let body = body.expect("the header leads to the body").clone();
        self.b.terminate(Terminator::Branch(within, [body, end.into()]));
        self.b.block = strip.block(self.nest.latch(self.counted.id));
        let next = self.b.binary_imm(BinOp::Add, trip, 1);
        edge_to_mut(self.b.function, self.b.block, header).args.push(next);

        self.b.block = end;
        pause(&mut self.b);
        let length = self.b.int(ty, length.into());
        state.push(self.b.binary_with(BinOp::Add, Wrap::NEVER, done, length));
        self.b.jump(Edge::new(between, &state));

        self.b.block = rest;
        let args = self.after(trips, &carried);
        self.b.jump(Edge::new(data.header, &args));
        Strip { copies: strip, trip, rest }
    }

    /// The header's arguments after `trips`: inductions are derived, and the others `carried`.
    fn after(&mut self, trips: Value, carried: &[Value]) -> Vec<Value> {
        let params = self.b.function.blocks[self.entry.block].params.clone();
        let derive = |(param, &kept)| {
            let Some(it) = self.counted.inductions.iter().find(|it| it.carried.param == param)
            else {
                return kept;
            };
            let (b, step) = (&mut self.b, self.ahead.value(it.step));
            let trips = b.resize(Cast::ZExt, b.ty(step).scalar, trips);
            let moved = b.binary(BinOp::Mul, trips, step);
            match b.ty(param).is_ptr() {
                true => b.ptr_add(it.carried.first, moved),
                false => b.binary(BinOp::Add, it.carried.first, moved),
            }
        };
        params.into_iter().zip(carried).map(derive).collect()
    }
}
