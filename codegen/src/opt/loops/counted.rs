//! Loops that count up to a limit, and how their values move from one trip to the next.

use gantry_ir::edit::{Carried, Nest};
use gantry_ir::flow::inverse;
use gantry_ir::{
    BinOp, Block, Cast, Cond, Function, Loop, Op, SecondaryMap, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

/// `for (counter = first; counter < limit; counter += step) body`, with no other way out.
pub struct Counted {
    pub id: Loop,
    pub counter: Induction,
    /// It is as wide as the counter is after its extension.
    pub limit: Value,
    pub extension: Option<Cast>,
    pub signed: bool,
    /// Where the header goes while the test holds.
    pub body: Block,
    /// The counter is among them.
    pub inductions: Vec<Induction>,
    /// The values of the loop that move evenly or not at all.
    moves: FxHashMap<Value, Move>,
}

/// A parameter of the header that grows by the same amount on every trip.
#[derive(Clone, Copy)]
pub struct Induction {
    pub carried: Carried,
    pub step: Value,
}

/// What a trip adds to a value. Wrapping is ignored: this only guides choices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Still,
    By(i64),
    /// The same on every trip, but not known before the launch.
    Evenly,
}

impl Move {
    fn plus(self, other: Self, sign: i64) -> Self {
        match (self, other) {
            (_, Self::Still) => self,
            (Self::Still, _) => other.times(Some(sign)),
            (Self::By(a), Self::By(b)) => Self::By(a.wrapping_add(b.wrapping_mul(sign))),
            _ => Self::Evenly,
        }
    }

    fn times(self, factor: Option<i64>) -> Self {
        match (self, factor) {
            (Self::Still, _) => self,
            (Self::By(step), Some(factor)) => Self::By(step.wrapping_mul(factor)),
            _ => Self::Evenly,
        }
    }
}

impl Counted {
    /// Needs a loop that has not been rotated. `homes` has the block of each value.
    pub fn new(
        function: &Function,
        nest: &Nest,
        homes: &SecondaryMap<Value, Option<Block>>,
        id: Loop,
    ) -> Option<Self> {
        let header = &function.blocks[nest.loops[id].header];
        let Terminator::Branch(test, [yes, no]) = &header.terminator else { return None };
        let (Op::Compare(cond), &[a, b]) = (function.op(*test), function.args(*test)) else {
            return None;
        };
        let &[(from, exit)] = nest.exits(function, id).as_slice() else { return None };
        let only_tests = header.insts.iter().all(|&value| function.op(value).is_pure());
        if from != nest.loops[id].header || !only_tests {
            return None;
        }
        let (body, (cond, counter, limit)) = match exit == no.block {
            true => (yes.block, (cond, a, b)),
            false => (no.block, inverse(cond, a, b)?),
        };
        let signed = match cond {
            Cond::SLt | Cond::SLe => true,
            Cond::ULt | Cond::ULe => false,
            _ => return None,
        };
        let (extension, counter) = match function.op(counter) {
            Op::Convert(cast @ (Cast::SExt | Cast::ZExt)) => {
                (Some(cast), function.args(counter)[0])
            }
            _ => (None, counter),
        };

        let insts = || nest.loops[id].blocks.iter().flat_map(|&it| &function.blocks[it].insts);
        let is_outside = |value| homes[value].is_none_or(|home| !nest.loops.contains(id, home));
        let mut moves = FxHashMap::default();
        for &value in insts() {
            let args = function.args(value);
            moves.extend(args.iter().filter(|&&it| is_outside(it)).map(|&it| (it, Move::Still)));
            if function.op(value).is_pure() && args.iter().all(|arg| moves.contains_key(arg)) {
                moves.insert(value, Move::Still);
            }
        }
        let induction = |carried: Carried| {
            let step = match (function.op(carried.next), function.args(carried.next)) {
                (Op::Binary(BinOp::Add) | Op::PtrAdd, &[it, step]) if it == carried.param => step,
                (Op::Binary(BinOp::Add), &[step, it]) if it == carried.param => step,
                _ => return None,
            };
            let is_scalar = !function.ty(step).is_vector();
            (is_scalar && moves.contains_key(&step)).then_some(Induction { carried, step })
        };
        let inductions: Vec<_> =
            nest.carried(function, id).into_iter().filter_map(induction).collect();
        let counter = *inductions.iter().find(|it| it.carried.param == counter)?;
        if !moves.contains_key(&limit)
            || ![Type::I32, Type::I64].contains(&function.ty(counter.carried.param))
        {
            return None;
        }

        for it in &inductions {
            moves.insert(it.carried.param, function.signed(it.step).map_or(Move::Evenly, Move::By));
        }
        for &value in insts() {
            if let Some(movement) = derive(function, &moves, value) {
                moves.entry(value).or_insert(movement);
            }
        }
        Some(Self { id, counter, limit, extension, signed, body, inductions, moves })
    }

    /// `None` if the loop uses `value` in no way, or it moves unevenly.
    pub fn movement(&self, value: Value) -> Option<Move> {
        self.moves.get(&value).copied()
    }

    /// How many trips it makes if it starts from zero, where constants tell.
    pub fn trips_from_zero(&self, function: &Function) -> Option<i64> {
        function.signed(self.limit)?.checked_div(function.signed(self.counter.step)?)
    }
}

fn derive(function: &Function, moves: &FxHashMap<Value, Move>, value: Value) -> Option<Move> {
    let args = function.args(value);
    let of = |index: usize| moves.get(&args[index]).copied();
    Some(match function.op(value) {
        Op::Binary(BinOp::Add) | Op::PtrAdd => of(0)?.plus(of(1)?, 1),
        Op::Binary(BinOp::Sub) => of(0)?.plus(of(1)?, -1),
        Op::Binary(BinOp::Mul) if of(1)? == Move::Still => of(0)?.times(function.signed(args[1])),
        Op::Binary(BinOp::Mul) if of(0)? == Move::Still => of(1)?.times(None),
        Op::Binary(BinOp::Shl) if of(1)? == Move::Still => {
            of(0)?.times(function.bits(args[1]).map(|count| 1 << (count % 64)))
        }
        Op::Convert(Cast::SExt | Cast::ZExt | Cast::Trunc) => of(0)?,
        Op::Convert(Cast::Bitcast) if function.ty(value).is_ptr() => of(0)?,
        _ => return None,
    })
}
