//! Random expressions give the same bits before and after the passes that rewrite expressions.
//!
//! Few types, operands and constants are drawn on, so that the patterns of rules come up often.

use gantry_ir::analysis::facts::Facts;
use gantry_ir::analysis::ranges::Range;
use gantry_ir::{
    BinOp, Builder, Cast, Cond, Function, Op, PrimaryMap, Query, Scalar, Space, Terminator, Type,
    UnOp, Value, Wrap, fold, verify_function,
};

use super::{Context, narrow, scalarize, simplify, tighten};

const CASES: u64 = 1500;
const STEPS: usize = 24;
const INTEGERS: [i64; 12] = [0, 1, -1, 2, 3, 4, 7, 25, 31, 127, i32::MAX as i64, i32::MIN as i64];
const FLOATS: [f64; 9] = [0.0, -0.0, 1.0, -1.0, 0.5, 0.1, 3e38, f64::INFINITY, f64::NAN];
const NUMBERS: [Scalar; 5] = [Scalar::I8, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64];

/// The inputs are the three global ids.
type Inputs = [u64; 3];

struct Generator<'f> {
    out: Builder<'f>,
    state: u64,
    inputs: Inputs,
    /// The values so far, with the bits of those scalars that no vector leads to.
    pool: Vec<(Value, Option<u64>)>,
}

impl Generator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, items: impl IntoIterator<Item = T>) -> T {
        let items: Vec<T> = items.into_iter().collect();
        items[self.below(items.len())]
    }

    /// One of the latest values of this type, or a constant.
    fn operand(&mut self, ty: Type) -> Value {
        let back = self.below(4);
        let mut alike = self.pool.iter().rev().filter(|it| self.out.ty(it.0) == ty);
        match alike.nth(back).filter(|_| back < 3) {
            Some(&(value, _)) => value,
            None if ty.is_float() => {
                let number = self.pick(FLOATS);
                self.out.float(ty, number)
            }
            None => {
                let number = self.pick(INTEGERS);
                self.out.int(ty, number)
            }
        }
    }

    fn bits(&self, value: Value) -> Option<u64> {
        let known = || self.pool.iter().find(|it| it.0 == value)?.1;
        self.out.function.bits(value).or_else(known)
    }

    fn step(&mut self) {
        let back = self.below(self.pool.len().min(3));
        let a = self.pool[self.pool.len() - 1 - back].0;
        let ty = self.out.ty(a);
        let (b, truth) = (self.operand(ty), self.operand(ty.with_scalar(Scalar::Bool)));
        let (a, b) = self.pick([(a, b), (a, b), (b, a)]);
        let value = match self.below(16) {
            0..=2 => self.convert(a),
            3 | 4 => {
                let cond = self.pick(Cond::ALL.iter().filter(|it| it.is_float() == ty.is_float()));
                self.out.compare(*cond, a, b)
            }
            5 | 6 => self.out.select(truth, a, b),
            7 => self.move_lanes(a, b),
            8 if !ty.is_bool() => {
                let op =
                    self.pick(UnOp::ALL.iter().filter(|&&it| (it >= UnOp::FNeg) == ty.is_float()));
                self.out.unary(*op, a)
            }
            _ => self.binary(a, b),
        };
        self.note(value);
    }

    fn note(&mut self, value: Value) {
        let inst = &self.out.function.values[value];
        let args: Option<Vec<u64>> = inst.args.iter().map(|&arg| self.bits(arg)).collect();
        let bits = match (inst.op, inst.args.first().zip(args)) {
            (Op::Query(Query::GlobalId(dim)), _) => Some(self.inputs[usize::from(dim)]),
            (op, Some((&first, args))) => fold::lane(op, inst.ty, self.out.ty(first), &args),
            _ => None,
        };
        self.pool.push((value, bits));
    }

    fn binary(&mut self, a: Value, b: Value) -> Value {
        use BinOp::*;
        let ty = self.out.ty(a);
        let common = [Add, Add, Sub, Sub, Mul, And, Or, Xor, Shl, LShr].iter().cycle().take(20);
        let op = *self.pick(BinOp::ALL.iter().chain(common).filter(|op| match ty.is_bool() {
            true => matches!(op, And | Or | Xor),
            false => op.is_float() == ty.is_float() && (ty.is_narrow() || !op.is_narrow_only()),
        }));
        // Only promises that these inputs keep.
        let exactly = |value| Some(Range::constant(ty, self.bits(value).filter(|_| ty.is_int())?));
        let kept = exactly(a).zip(exactly(b)).map_or(Wrap::MAY, |(a, b)| a.wrap(op, b));
        let wrap = self.pick([Wrap::MAY, Wrap::NO_SIGNED, Wrap::NEVER]).meet(kept);
        self.out.binary_with(op, wrap, a, b)
    }

    fn convert(&mut self, a: Value) -> Value {
        let (from, to) = (self.out.ty(a), Type::of(self.pick(NUMBERS)));
        let extension = self.pick([Cast::ZExt, Cast::SExt]);
        let cast = match (from.is_float(), to.is_float()) {
            (false, false) => return self.out.resize(extension, to.scalar, a),
            _ if from.lane() == to || from.scalar.bits().min(to.scalar.bits()) < 32 => return a,
            (false, true) => self.pick([Cast::SIntToFloat, Cast::UIntToFloat]),
            (true, false) => Cast::FloatToInt,
            (true, true) => Cast::FloatResize,
        };
        self.out.convert(cast, to.scalar, a)
    }

    fn move_lanes(&mut self, a: Value, b: Value) -> Value {
        let ty = self.out.ty(a);
        let lane = self.below(ty.lanes.into()) as u8;
        match (self.below(4), ty.lanes) {
            (0, 1) => self.out.splat(2, a),
            (_, 1) | (0, 2) => self.out.build(&[a, b]),
            (0 | 1, _) => {
                let picks = [(); 2].map(|()| self.below(2 * usize::from(ty.lanes)) as u8);
                self.out.shuffle(a, b, &picks)
            }
            (2, _) => self.out.extract(a, lane),
            _ => {
                let scalar = self.operand(ty.lane());
                self.out.emit(Op::Insert(lane), ty, &[a, scalar])
            }
        }
    }
}

/// A function that stores every value that it computes, and inputs for it.
fn generate(seed: u64) -> (Function, Inputs) {
    let mut function = Function::new("random", &[], Type::VOID);
    let entry = function.entry;
    let out = Builder::new(&mut function, entry);
    let mut generator = Generator { out, state: seed, inputs: [0; 3], pool: Vec::new() };
    for dim in 0..3 {
        generator.inputs[dim] = (generator.pick(INTEGERS) + generator.pick([0, 0, 1, -9])) as u64;
        let id = generator.out.query(Query::GlobalId(dim as u8));
        generator.note(id);
    }
    (0..STEPS).for_each(|_| generator.step());
    let Generator { mut out, inputs, pool, .. } = generator;
    let address = out.int(Type::ptr(Space::Global), 0);
    for (value, _) in pool {
        let is_truth = out.ty(value).is_bool();
        let stored = if is_truth { out.convert(Cast::ZExt, Scalar::I8, value) } else { value };
        out.store(address, stored);
    }
    out.terminate(Terminator::Return(None));
    (function, inputs)
}

/// The lanes that are stored, with `None` for a NaN.
fn evaluate(mut function: Function, inputs: Inputs) -> Vec<Option<u64>> {
    scalarize(&mut function);
    let mut stored = Vec::new();
    for value in function.blocks[function.entry].insts.clone() {
        let bits = match (function.op(value), function.args(value)) {
            (Op::Query(Query::GlobalId(dim)), _) => inputs[usize::from(dim)],
            (Op::Store(_), &[_, lane]) => {
                let (ty, bits) = (function.ty(lane), function.bits(lane).unwrap());
                let is_nan = ty.is_float() && fold::float_value(ty, bits).is_nan();
                stored.push((!is_nan).then_some(bits));
                continue;
            }
            (Op::PtrAdd, _) => continue,
            _ => fold::inst(&function, &function.values[value]).unwrap(),
        };
        function.values[value].op = Op::Const(bits);
    }
    stored
}

#[test]
fn rewritten_expressions_keep_their_values() {
    for seed in 0..CASES {
        let (original, inputs) = generate(seed);
        let mut facts = Facts::default();
        for (dim, input) in (0..).zip(inputs).take(seed as usize % 4) {
            facts.queries.insert(Query::GlobalId(dim), input / 2..=input.saturating_add(9));
        }
        let context = Context { facts: &facts, globals: &PrimaryMap::new() };
        let mut function = original.clone();
        simplify(&mut function, context);
        tighten(&mut function, context);
        narrow(&mut function, context);
        simplify(&mut function, context);
        assert_eq!(verify_function(&function), Ok(()), "{original}{function}");
        let is_same = evaluate(original.clone(), inputs) == evaluate(function.clone(), inputs);
        assert!(is_same, "seed {seed}, inputs {inputs:?}:\n{original}{function}");
    }
}
