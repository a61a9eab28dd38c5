//! Bounds and known zero bits of every integer. A vector's range covers all its lanes.
//!
//! A walk down the dominator tree sharpens ranges by the branches that it has passed. Loops need
//! no fixed point: a first walk assumes little of a header's parameters and so learns what can
//! come back to them, and a second starts from that.

mod range;

use std::ops::Deref;

use range::ordering;
pub use range::{Range, View};

use super::facts::Facts;
use crate::flow::{Reentry, implied, inverse, reentry, retreating};
use crate::{
    BinOp, Block, Cast, Cfg, Cond, Dominators, Function, Op, SecondaryMap, Terminator, UnOp, Value,
    Wrap,
};

#[derive(Default)]
pub struct Ranges {
    ranges: SecondaryMap<Value, Option<Range>>,
    /// What each instruction promises, or could.
    wraps: SecondaryMap<Value, Wrap>,
    /// The ranges that branches have sharpened, as they were before.
    sharpened: Vec<(Value, Option<Range>)>,
    /// What edges have passed to each parameter since its block was last entered.
    passed: SecondaryMap<Value, Option<Range>>,
    /// What came back to each parameter of a header in the walk before.
    returned: SecondaryMap<Value, Option<Range>>,
}

impl Ranges {
    pub fn new(function: &Function, facts: &Facts) -> Self {
        Self::visiting(function, facts, |_, _, _| {})
    }

    /// Shows `visit` each instruction, with the ranges that hold where it stands. It may change or
    /// replace the instruction, but not its value.
    pub fn visiting<F: Deref<Target = Function>>(
        mut function: F,
        facts: &Facts,
        visit: impl FnMut(&mut F, &Self, Value),
    ) -> Self {
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&cfg);
        let mut ranges = Self::default();
        if cfg.order().iter().any(|&block| retreating(&cfg, block).next().is_some()) {
            ranges.walk(&mut function, facts, &cfg, &dominators, |_, _, _| {});
            ranges.returned = std::mem::take(&mut ranges.passed);
        }
        ranges.walk(&mut function, facts, &cfg, &dominators, visit);
        ranges
    }

    /// After the walk, this is the range where `value` is defined.
    pub fn of(&self, function: &Function, value: Value) -> Range {
        let value = function.resolve(value);
        match function.bits(value) {
            Some(bits) => Range::constant(function.ty(value), bits),
            None => self.ranges[value].unwrap_or_else(|| Range::full(function.ty(value))),
        }
    }

    /// What an `Add`, `Sub`, `Mul` or `Shl` promises, or is proven not to do.
    pub fn wrap(&self, value: Value) -> Wrap {
        self.wraps[value]
    }

    fn walk<F: Deref<Target = Function>>(
        &mut self,
        function: &mut F,
        facts: &Facts,
        cfg: &Cfg,
        dominators: &Dominators,
        mut visit: impl FnMut(&mut F, &Self, Value),
    ) {
        let mut scopes = Vec::new();
        for &block in dominators.preorder() {
            while let Some((_, mark)) = scopes.pop_if(|(top, _)| !dominators.dominates(*top, block))
            {
                self.restore(mark);
            }
            scopes.push((block, self.sharpened.len()));
            self.enter(function, cfg, block, reentry(cfg, dominators, block));
            for index in 0..function.blocks[block].insts.len() {
                let value = function.blocks[block].insts[index];
                self.define(function, facts, value);
                visit(function, self, value);
            }
            self.leave(function, block);
        }
        self.restore(0);
    }

    fn restore(&mut self, mark: usize) {
        for (value, range) in self.sharpened.drain(mark..).rev() {
            self.ranges[value] = range;
        }
    }

    fn enter(&mut self, function: &Function, cfg: &Cfg, block: Block, reentry: Reentry) {
        if let [from] = *cfg.predecessors(block)
            && let Terminator::Branch(condition, [yes, no]) = &function.blocks[from].terminator
            && yes.block != no.block
        {
            self.assume(function, *condition, yes.block == block);
        }
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let Some(first) = self.passed[param].take() else { continue };
            let any = Range::full(function.ty(param));
            self.ranges[param] = Some(match reentry {
                Reentry::Never => first,
                Reentry::Irreducible => any,
                Reentry::Loop => {
                    let latches = retreating(cfg, block);
                    let edges = latches.flat_map(|from| function.blocks[from].terminator.edges());
                    let trends = edges
                        .filter(|edge| edge.block == block)
                        .map(|edge| self.trend(function, param, first, edge.args[index]));
                    let range = self.returned[param].map_or(any, |later| later.union(first));
                    match trends.reduce(|a, b| a.filter(|_| a == b)).flatten() {
                        Some(bounds) => range.within(bounds),
                        None => range,
                    }
                }
            });
        }
    }

    /// Bounds on a parameter that starts in `first` and, by becoming `next`, moves only one way.
    fn trend(
        &self,
        function: &Function,
        param: Value,
        first: Range,
        next: Value,
    ) -> Option<range::Bounds> {
        let (Op::Binary(op), &[a, b]) = (function.op(next), function.args(next)) else {
            return None;
        };
        let step = match op {
            _ if a == param => self.of(function, b),
            BinOp::Add if b == param => self.of(function, a),
            _ => return None,
        };
        let rising = |view| (first.bounds(view).0, first.limits(view).1);
        let falling = |view| (first.limits(view).0, first.bounds(view).1);
        let wrap = join(function.values[next].wrap, self.wraps[next]);
        let (least, most) = step.bounds(View::Signed);
        match op {
            BinOp::Add if wrap.no_signed && least >= 0 => Some(rising(View::Signed)),
            BinOp::Add if wrap.no_signed && most <= 0 => Some(falling(View::Signed)),
            BinOp::Add if wrap.no_unsigned => Some(rising(View::Unsigned)),
            BinOp::Sub if wrap.no_signed && least >= 0 => Some(falling(View::Signed)),
            BinOp::LShr | BinOp::UDiv => Some(falling(View::Unsigned)),
            BinOp::AShr | BinOp::SDiv if first.is_non_negative() && least >= 0 => {
                Some(falling(View::Unsigned))
            }
            _ => None,
        }
    }

    fn leave(&mut self, function: &Function, block: Block) {
        let terminator = &function.blocks[block].terminator;
        for (index, edge) in terminator.edges().iter().enumerate() {
            let mark = self.sharpened.len();
            if let Some(condition) = terminator.operand().filter(|_| !edge.args.is_empty()) {
                self.assume(function, condition, index == 0);
            }
            for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                if function.ty(param).is_int() {
                    let range = self.of(function, arg);
                    self.passed[param] =
                        Some(self.passed[param].map_or(range, |it| it.union(range)));
                }
            }
            self.restore(mark);
        }
    }

    fn assume(&mut self, function: &Function, condition: Value, holds: bool) {
        for (part, holds) in implied(function, condition, holds) {
            let (Op::Compare(cond), &[a, b]) = (function.op(part), function.args(part)) else {
                continue;
            };
            let test = if holds { Some((cond, a, b)) } else { inverse(cond, a, b) };
            let Some((cond, a, b)) = test.filter(|_| function.ty(a).is_int()) else { continue };
            let (x, y) = (self.of(function, a), self.of(function, b));
            let (x, y) = match ordering(cond) {
                Some((view, gap)) => (
                    x.within((x.limits(view).0, y.bounds(view).1 - gap)),
                    y.within((x.bounds(view).0 + gap, y.limits(view).1)),
                ),
                None if cond == Cond::Eq => {
                    (x.within(y.bounds(View::Signed)), y.within(x.bounds(View::Signed)))
                }
                None => (y.only_value().map_or(x, |bits| x.without(bits)), y),
            };
            for (value, range) in [(function.resolve(a), x), (function.resolve(b), y)] {
                self.sharpened.push((value, self.ranges[value].replace(range)));
            }
        }
    }

    fn define(&mut self, function: &Function, facts: &Facts, value: Value) {
        let inst = &function.values[value];
        let ty = inst.ty;
        if !ty.is_int() {
            return;
        }
        let of = |index: usize| self.of(function, inst.args[index]);
        let up_to = |most: u32| Range::new(ty, (0, most.into()));
        self.ranges[value] = match inst.op {
            Op::Binary(op) => {
                let (a, b) = (of(0), of(1));
                self.wraps[value] = join(inst.wrap, a.wrap(op, b));
                Some(a.binary(op, inst.wrap, b))
            }
            Op::Unary(UnOp::IAbs) => {
                let (min, max) = of(0).bounds(View::Signed);
                Some(Range::new(ty, (0, min.abs().max(max))))
            }
            Op::Unary(_) => Some(up_to(ty.scalar.bits())),
            Op::Convert(Cast::SExt | Cast::Trunc) => Some(of(0).resize(View::Signed, ty)),
            Op::Convert(Cast::ZExt) => Some(of(0).resize(View::Unsigned, ty)),
            Op::Select => Some(of(1).union(of(2))),
            Op::Splat | Op::Extract(_) | Op::Permute => Some(of(0)),
            Op::Build | Op::Insert(_) | Op::Shuffle(_) => {
                (0..inst.args.len()).map(of).reduce(Range::union)
            }
            Op::Query(query) => {
                let bounds = facts.queries.get(&query);
                bounds.map(|it| Range::new(ty, ((*it.start()).into(), (*it.end()).into())))
            }
            _ => None,
        };
    }
}

/// What either promises.
fn join(a: Wrap, b: Wrap) -> Wrap {
    Wrap { no_signed: a.no_signed || b.no_signed, no_unsigned: a.no_unsigned || b.no_unsigned }
}
