//! Turns conditions on ids into bounds of the work-item loop.
//!
//! ```text
//! if (x >= n) return; if (x == 0) edge(); else inner(min(x + 1, n - 1));
//! =>  items stop at n; those from 1 up to n - 1 run `inner(x + 1)`, with no mask and no clamp
//! ```
//!
//! A condition qualifies if it compares a value that moves evenly along the lanes with one that
//! does not move, and both can be computed before the item runs. How long it keeps its truth is
//! then a matter of one division, done once per row.
//!
//! Likewise `i / 640` stands still and `i % 640` counts up, for as long as `i` is within one period.

use gantry_ir::analysis::divergence::{Periodic, Shape, Trust, shape_of_inst};
use gantry_ir::{
    BinOp, Block, Builder, Cfg, Cond, Dominators, Effect, EntitySet, Function, Op, SecondaryMap,
    Terminator, Type, Value,
};

use super::solve::{Relation, Solver, Test};
use super::{ITEM, param_shape};

/// The deepest expression that is computed ahead of the item.
const MAX_DEPTH: u8 = 16;
/// More tests than this would cost more than they save.
const MAX_TESTS: usize = 48;
/// Shorter periods would end the fast version's runs as soon as they began.
const SHORTEST_PERIOD: u64 = 32;

/// Past this stride, a widened value could wrap so often that the ends of a run no longer show it.
const MAX_WIDENED_STRIDE: u64 = 1 << 20;

/// A value that can be computed from the parameters alone.
#[derive(Clone, Copy)]
struct Term {
    /// Without a first lane, it still moves evenly, by a stride known only at run time.
    shape: Shape,
    depth: u8,
}

/// Tests, and the function whose values they name.
pub struct Guards {
    function: Function,
    tests: Vec<Test>,
    /// The quotients and remainders whose periods the tests keep to.
    steady: Vec<Value>,
}

impl Guards {
    /// The tests that an item must pass to do anything at all, and that fail for all later items
    /// of the row once they have failed.
    pub fn bounds(function: &Function, rows: bool) -> Self {
        let cfg = Cfg::new(function);
        let mut terms = Terms::new(function, rows);
        let acts = |block: Block| {
            let mut ops = function.blocks[block].insts.iter().map(|&value| function.op(value));
            ops.any(|op| op.effect() == Effect::Writes || op.is_convergent())
        };
        let mut idle = SecondaryMap::<Block, bool>::new();
        for &block in cfg.order().iter().rev() {
            idle[block] = !acts(block) && function.successors(block).all(|next| idle[next]);
        }

        let (mut tests, mut block) = (Vec::new(), function.entry);
        while cfg.predecessors(block).len() <= 1 && !acts(block) {
            for &value in &function.blocks[block].insts {
                terms.visit(function, value);
            }
            block = match &function.blocks[block].terminator {
                Terminator::Jump(edge) => edge.block,
                Terminator::Branch(condition, [yes, no]) if idle[yes.block] != idle[no.block] => {
                    for (leaf, truth) in implied(function, *condition, idle[no.block]) {
                        tests.extend(terms.bound(function, leaf, truth));
                    }
                    if idle[no.block] { yes.block } else { no.block }
                }
                _ => break,
            };
        }
        Self::new(function, tests, Vec::new())
    }

    /// Rewrites `function` for the items away from its edge cases, and gives the tests that they
    /// pass.
    pub fn assume(function: &mut Function, rows: bool) -> Self {
        let cfg = Cfg::new(function);
        let weights = exclusive_weights(function, &cfg);
        let mut assumer = Assumer {
            terms: Terms::new(function, rows),
            addressing: addressing(function, &cfg),
            tests: Vec::new(),
            steady: Vec::new(),
        };
        for &block in cfg.order() {
            for index in 0..function.blocks[block].insts.len() {
                assumer.visit(function, function.blocks[block].insts[index]);
            }
            if let Terminator::Branch(condition, edges) = &function.blocks[block].terminator {
                let [yes, no] = edges.each_ref().map(|edge| weights[edge.block]);
                if yes.max(no) > 2 * yes.min(no) {
                    assumer.settle(function, *condition, yes > no);
                }
            }
        }
        function.forward_copies();
        Self::new(function, assumer.tests, assumer.steady)
    }

    fn new(function: &Function, tests: Vec<Test>, steady: Vec<Value>) -> Self {
        let unused = || Function::new("", &[], Type::VOID);
        Self { function: if tests.is_empty() { unused() } else { function.clone() }, tests, steady }
    }

    pub fn steady(&self) -> &[Value] {
        &self.steady
    }

    /// The most lanes whose chunks divide every period, or leave little of it over.
    pub fn widest_chunk(&self) -> u64 {
        let periods = self.steady.iter().filter_map(|&value| Periodic::of(&self.function, value));
        let widest = |it: Periodic| (1 << it.period.trailing_zeros()).max(it.period / 4);
        periods.map(widest).min().unwrap_or(u64::MAX)
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    /// Whether items further along the row are likely to pass after one has failed.
    pub fn may_pass_again(&self) -> bool {
        self.tests.iter().any(|test| match test.relation {
            _ if test.shape.is_flat() => false,
            Relation::Below { .. } => test.shape.stride < 0,
            Relation::Above { .. } => test.shape.stride > 0,
            Relation::Differs | Relation::WithinPeriod => true,
        })
    }

    pub fn depends_on_row(&self) -> bool {
        self.tests.iter().any(|test| test.shape.per_row)
    }

    /// How many of `count` items, from the one with these arguments on, pass every test.
    pub fn passing(&self, b: &mut Builder, rows: &[Vec<Value>], mut count: Value) -> Value {
        let mut least = count;
        for (row, args) in rows.iter().enumerate() {
            for &test in self.tests.iter().filter(|test| row == 0 || test.shape.per_row) {
                let passing = Solver::new(b, &self.function, test, args, count).passing();
                least = b.binary(BinOp::UMin, least, passing);
                // Later tests may be on remainders, which move evenly only so far.
                if test.relation == Relation::WithinPeriod {
                    count = passing;
                }
            }
        }
        least
    }

    /// How many of `count` items need to run at all, going by [`Self::bounds`].
    pub fn needed(&self, b: &mut Builder, args: &[Value], count: Value) -> Value {
        let mut least = count;
        for &test in &self.tests {
            let mut solver = Solver::new(b, &self.function, test, args, count);
            let (passing, unwrapped) = (solver.passing(), solver.before_wrapping());
            let is_final = b.compare(Cond::Eq, unwrapped, count);
            let needed = b.select(is_final, passing, count);
            least = b.binary(BinOp::UMin, least, needed);
        }
        least
    }
}

/// The comparisons that must have the given truth for `condition` to have `truth`.
fn implied(function: &Function, condition: Value, truth: bool) -> Vec<(Value, bool)> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(condition, truth)]);
    for _ in 0..MAX_TESTS {
        let Some((value, truth)) = pending.pop() else { break };
        let value = function.resolve(value);
        match (function.op(value), function.args(value), truth) {
            (Op::Binary(BinOp::And), args, true) | (Op::Binary(BinOp::Or), args, false) => {
                pending.extend(args.iter().map(|&arg| (arg, truth)));
            }
            (Op::Binary(BinOp::Xor), &[a, one], _) if function.bits(one) == Some(1) => {
                pending.push((a, !truth));
            }
            (Op::Compare(_), ..) => leaves.push((value, truth)),
            _ => {}
        }
    }
    leaves
}

/// For each block that one edge alone leads to, the instructions that only it leads to.
fn exclusive_weights(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, usize> {
    let dominators = Dominators::new(cfg);
    let mut weights = SecondaryMap::<Block, usize>::new();
    for &block in cfg.order().iter().rev() {
        weights[block] += function.blocks[block].insts.len();
        if let Some(parent) = dominators.parent(block) {
            weights[parent] += weights[block];
        }
        let mut earlier = cfg.predecessors(block).iter();
        if earlier.nth(1).is_some_and(|&second| cfg.position(second) < cfg.position(block)) {
            weights[block] = 0;
        }
    }
    weights
}

/// The values that go into addresses.
fn addressing(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut values = EntitySet::new();
    for &block in cfg.order().iter().rev() {
        for &value in function.blocks[block].insts.iter().rev() {
            if function.ty(value).is_ptr() || values.contains(value) && function.op(value).is_pure()
            {
                values.extend(function.args(value).iter().copied());
            }
        }
    }
    values
}

struct Terms(SecondaryMap<Value, Option<Term>>);

impl Terms {
    fn new(function: &Function, rows: bool) -> Self {
        let mut terms = SecondaryMap::new();
        for (index, &param) in function.params().iter().enumerate().filter(|&(i, _)| i != ITEM) {
            terms[param] = Some(Term { shape: param_shape(index, rows), depth: 0 });
        }
        Self(terms)
    }

    fn get(&self, function: &Function, value: Value) -> Option<Term> {
        let value = function.resolve(value);
        let constant = Term { shape: Shape::UNIFORM, depth: 0 };
        if function.op(value).is_floating() { Some(constant) } else { self.0[value] }
    }

    fn visit(&mut self, function: &Function, value: Value) {
        let op = function.op(value);
        let args = function.args(value).iter().map(|&arg| self.get(function, arg));
        let Some(args) = args.collect::<Option<Vec<Term>>>().filter(|_| op.is_pure()) else {
            return;
        };
        let shape_of = |arg| self.get(function, arg).map_or(Shape::VARYING, |term| term.shape);
        let shape = shape_of_inst(function, value, shape_of);
        let is_flat = |index: usize| args[index].shape.is_flat();
        let moves_evenly = match op {
            _ if function.ty(value) != Type::I32 => false,
            Op::Binary(BinOp::Add | BinOp::Sub) => true,
            Op::Binary(BinOp::Mul) => is_flat(0) || is_flat(1),
            Op::Binary(BinOp::Shl) => is_flat(1),
            _ => false,
        };
        // The solver can tell whether one 32-bit value has wrapped on its way to 64 bits.
        let is_solvable = match shape.trust {
            Trust::Exact => true,
            Trust::Low32 => {
                (1..MAX_WIDENED_STRIDE).contains(&shape.stride.unsigned_abs())
                    && args.iter().filter(|term| !term.shape.is_flat()).count() == 1
            }
            Trust::Likely | Trust::None => moves_evenly,
        };
        let depth = args.iter().map(|term| term.depth + 1).max().unwrap_or(0);
        if is_solvable && depth <= MAX_DEPTH {
            self.0[value] = Some(Term { shape, depth });
        }
    }

    /// The test that `a cond b` has this truth, if it is one that can be solved.
    fn test(
        &self,
        function: &Function,
        cond: Cond,
        [a, b]: [Value; 2],
        truth: bool,
    ) -> Option<Test> {
        let [left, right] = [self.get(function, a)?.shape, self.get(function, b)?.shape];
        let swap = left.is_flat();
        let (shape, still) = if swap { (right, left) } else { (left, right) };
        let shape = shape.in_rows(still.per_row);
        if !still.is_flat()
            || shape.is_uniform()
            || ![Type::I32, Type::I64].contains(&function.ty(a))
        {
            return None;
        }
        let signed = matches!(cond, Cond::SLt | Cond::SLe);
        let strict = matches!(cond, Cond::SLt | Cond::ULt) == truth;
        let relation = match cond {
            Cond::Eq | Cond::Ne if truth == (cond == Cond::Eq) => return None,
            Cond::Eq | Cond::Ne => Relation::Differs,
            _ if truth != swap => Relation::Below { strict, signed },
            _ => Relation::Above { strict, signed },
        };
        let [moving, limit] = if swap { [b, a] } else { [a, b] }.map(|v| function.resolve(v));
        Some(Test { moving, relation, limit, shape })
    }

    fn test_of(&self, function: &Function, compare: Value, truth: bool) -> Option<Test> {
        match (function.op(compare), function.args(compare)) {
            (Op::Compare(cond), &[a, b]) => self.test(function, cond, [a, b], truth),
            _ => None,
        }
    }

    /// A test that `compare` having this truth implies, and that rising items end up failing.
    fn bound(&self, function: &Function, compare: Value, truth: bool) -> Option<Test> {
        let equal = || {
            let differs = self.test_of(function, compare, !truth)?;
            Some(Test { relation: Relation::Below { strict: false, signed: false }, ..differs })
        };
        self.test_of(function, compare, truth).or_else(equal).filter(|test| {
            let rises = test.shape.stride > 0 || !test.shape.has_first();
            rises && !test.shape.per_row && matches!(test.relation, Relation::Below { .. })
        })
    }
}

struct Assumer {
    terms: Terms,
    addressing: EntitySet<Value>,
    tests: Vec<Test>,
    steady: Vec<Value>,
}

impl Assumer {
    fn visit(&mut self, function: &mut Function, value: Value) {
        if self.addressing.contains(value) && self.keep_to_period(function, value).is_some() {
            return;
        }
        let moves = |arg| self.terms.get(function, arg).is_some_and(|t| !t.shape.is_flat());
        match (function.op(value), function.args(value)) {
            // Few items are the one that equals something.
            (Op::Compare(cond @ (Cond::Eq | Cond::Ne)), _) => {
                self.settle(function, value, cond == Cond::Ne);
            }
            // Most are not clamped, and do not wrap around.
            (Op::Binary(op), &[a, b]) if moves(a) != moves(b) => {
                let [free, clamp] = if moves(a) { [a, b] } else { [b, a] };
                let test = match op {
                    BinOp::SMin => self.terms.test(function, Cond::SLe, [free, clamp], true),
                    BinOp::UMin => self.terms.test(function, Cond::ULe, [free, clamp], true),
                    BinOp::SMax => self.terms.test(function, Cond::SLe, [clamp, free], true),
                    BinOp::UMax => self.terms.test(function, Cond::ULe, [clamp, free], true),
                    _ => None,
                };
                if self.adopt(test) {
                    function.replace(value, free);
                }
            }
            (Op::Select, &[condition, a, b]) => {
                if let truth = moves(a)
                    && truth != moves(b)
                {
                    self.settle(function, condition, truth);
                }
                if let Some(truth) = function.bits(function.resolve(condition)) {
                    function.replace(value, if truth == 1 { a } else { b });
                }
            }
            _ => {}
        }
        if function.op(value) != Op::Copy {
            self.terms.visit(function, value);
        }
    }

    /// Assumes that `value`, if it is periodic, stays within one period.
    fn keep_to_period(&mut self, function: &mut Function, value: Value) -> Option<()> {
        let periodic = Periodic::of(function, value).filter(|it| it.period >= SHORTEST_PERIOD)?;
        let moving = function.resolve(periodic.operand);
        let operand = self.terms.get(function, moving).filter(|it| it.depth < MAX_DEPTH)?;
        let shape = periodic.within_period(operand.shape)?;
        let [zero, limit] =
            [0, periodic.period].map(|it| function.constant(function.ty(value), it));
        let natural = self.terms.test(function, Cond::SLe, [zero, moving], true);
        let within = Test { moving, relation: Relation::WithinPeriod, limit, shape: operand.shape };
        ((!periodic.signed || self.adopt(natural)) && self.adopt(Some(within))).then(|| {
            self.terms.0[value] = Some(Term { shape, depth: operand.depth + 1 });
            self.steady.push(value);
        })
    }

    /// Assumes what it can of `condition` having `truth`.
    fn settle(&mut self, function: &mut Function, condition: Value, truth: bool) {
        for (leaf, truth) in implied(function, condition, truth) {
            if self.adopt(self.terms.test_of(function, leaf, truth)) {
                let settled = function.constant(Type::BOOL, truth.into());
                function.replace(leaf, settled);
            }
        }
    }

    fn adopt(&mut self, test: Option<Test>) -> bool {
        let Some(test) = test.filter(|test| test.shape.has_first()) else { return false };
        if !self.tests.contains(&test) && self.tests.len() < MAX_TESTS {
            self.tests.push(test);
        }
        self.tests.contains(&test)
    }
}
