//! A builder that emits the simplest equivalent of what it is asked for, and nothing twice.
//!
//! A rule sees an instruction whose operands are already in their simplest form, and builds its
//! replacement through the builder again. Constants stand on the right of commutative operations.
//! No rule changes a floating-point result, but for the sign and payload of a NaN.

mod compare;
mod convert;
mod float;
mod integer;
mod lanes;
mod memory;

use std::collections::hash_map::Entry;

pub use compare::split_addend;
use gantry_ir::{
    Args, BinOp, Block, Cast, Cfg, Cond, Dominators, Function, Inst, Location, Op, Type, UnOp,
    Value, Wrap, fold,
};
use rustc_hash::FxHashMap;

use super::Context;

/// Rules applied within rules stop here, so that no chain of definitions exhausts the stack.
const MAX_DEPTH: u32 = 10;

type Key = (Op, Type, Args);

pub struct Peephole<'a> {
    pub function: &'a mut Function,
    /// The block that instructions are appended to.
    pub block: Block,
    pub location: Location,
    context: Context<'a>,
    /// Without them, values are shared only within a block.
    dominators: Option<&'a Dominators>,
    /// The latest value of each pure expression, and the block from which on it holds.
    numbered: FxHashMap<Key, (Value, Block)>,
    depth: u32,
}

impl<'a> Peephole<'a> {
    /// With `dominators`, blocks are to be filled in their preorder.
    pub fn new(
        function: &'a mut Function,
        context: Context<'a>,
        dominators: Option<&'a Dominators>,
    ) -> Self {
        let mut numbered = FxHashMap::default();
        if let Some(tree) = dominators {
            numbered
                .reserve(tree.preorder().iter().map(|&it| function.blocks[it].insts.len()).sum());
        }
        let (block, location) = (function.entry, Location::default());
        Self { function, block, location, context, dominators, numbered, depth: 0 }
    }

    /// Appends an instruction that is in no block, or gives a simpler value and appends what that
    /// needs. An instruction without a result is "replaced" by an undefined `void`.
    pub fn keep(&mut self, value: Value) -> Value {
        let inst = self.function.values[value].clone();
        self.location = inst.location;
        self.place(inst, Some(value))
    }

    /// Like [`Self::keep`], for an instruction that does not exist yet.
    pub fn push(&mut self, inst: Inst) -> Value {
        self.location = inst.location;
        self.place(inst, None)
    }

    /// Offers each instruction to `replacement`, which may build a value to stand for it.
    pub fn revise(
        mut self,
        cfg: &Cfg,
        mut replacement: impl FnMut(&mut Self, Value) -> Option<Value>,
    ) {
        for &block in cfg.order() {
            self.block = block;
            for value in std::mem::take(&mut self.function.blocks[block].insts) {
                for index in 0..self.function.args(value).len() {
                    let arg = self.function.resolve(self.function.args(value)[index]);
                    self.function.values[value].args[index] = arg;
                }
                self.location = self.function.values[value].location;
                match replacement(&mut self, value) {
                    Some(better) => self.function.replace(value, better),
                    None => self.function.blocks[block].insts.push(value),
                }
            }
        }
        self.function.forward_copies();
    }

    fn place(&mut self, mut inst: Inst, existing: Option<Value>) -> Value {
        if is_commutative(inst.op) && self.op(inst.args[0]).is_floating() {
            inst.args.swap(0, 1);
        }
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let simpler = self.rewrite(&inst);
            self.depth -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        let value = existing.unwrap_or(self.function.values.next_key());
        if let Some(earlier) = self.number(&inst, value) {
            return earlier;
        }
        match existing {
            Some(_) => self.function.values[value] = inst,
            None => _ = self.function.values.push(inst),
        }
        self.function.blocks[self.block].insts.push(value);
        value
    }

    /// An available value equal to `inst`. Failing that, `value` is noted as one.
    fn number(&mut self, inst: &Inst, value: Value) -> Option<Value> {
        if !inst.op.is_pure() {
            return None;
        }
        let here = self.block;
        match self.numbered.entry(key(inst.op, inst.ty, &inst.args)) {
            Entry::Occupied(mut entry) => {
                let (earlier, home) = *entry.get();
                if home == here || self.dominators.is_some_and(|tree| tree.dominates(home, here)) {
                    let wrap = &mut self.function.values[earlier].wrap;
                    *wrap = wrap.meet(inst.wrap);
                    return Some(earlier);
                }
                entry.insert((value, here));
            }
            Entry::Vacant(entry) => _ = entry.insert((value, here)),
        }
        None
    }

    /// Notes the outcome of a scalar comparison in the blocks that the current one dominates.
    pub fn assume(&mut self, cond: Cond, a: Value, b: Value, holds: bool) {
        let outcome = self.constant(Type::BOOL, holds.into());
        self.numbered.insert(key(Op::Compare(cond), Type::BOOL, &[a, b]), (outcome, self.block));
    }

    fn rewrite(&mut self, inst: &Inst) -> Option<Value> {
        if let Some(bits) = fold::inst(self.function, inst) {
            return Some(self.constant(inst.ty, bits));
        }
        if is_lanewise(inst.op)
            && let Some(value) = self.define_operands(inst).or_else(|| self.across_lanes(inst))
        {
            return Some(value);
        }
        let ty = inst.ty;
        match (inst.op, inst.args.as_slice()) {
            (Op::Unary(op), &[a]) => self.rewrite_unary(op, a),
            (Op::Binary(op), &[a, b]) if op.is_float() => self.rewrite_float(op, a, b),
            (Op::Binary(op), &[a, b]) => self.rewrite_integer(op, inst.wrap, a, b),
            (Op::Fma, &[a, b, c]) => self.rewrite_fma(a, b, c),
            (Op::Compare(cond), &[a, b]) => self.rewrite_compare(cond, a, b),
            (Op::Select, &[condition, a, b]) => self.rewrite_select(condition, a, b),
            (Op::Convert(cast), &[a]) => self.rewrite_convert(cast, ty, a),
            (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_), _) => self.rewrite_lanes(inst),
            (Op::Shuffle(_) | Op::Permute, _) => self.rewrite_lanes(inst),
            (Op::PtrAdd, &[pointer, offset]) => self.rewrite_ptr_add(pointer, offset),
            (Op::Argument(offset), _) => self.known_argument(offset, ty),
            (Op::Query(query), _) => {
                let bounds = self.context.facts.queries.get(&query)?;
                (bounds.start() == bounds.end()).then(|| self.constant(ty, *bounds.start()))
            }
            _ => self.rewrite_access(inst),
        }
    }

    /// Takes undefined operands as zero. The result may not be undefined: `undef & 0` is not.
    fn define_operands(&mut self, inst: &Inst) -> Option<Value> {
        let undefined = inst.args.iter().position(|&arg| self.op(arg) == Op::Undef)?;
        match (inst.op, undefined) {
            (Op::Select, 1 | 2) => Some(inst.args[3 - undefined]),
            (Op::Convert(Cast::Bitcast | Cast::Trunc), _) => Some(self.function.undef(inst.ty)),
            _ => {
                let mut args = inst.args.clone();
                args[undefined] = self.constant(self.ty(args[undefined]), 0);
                Some(self.emit(inst.op, inst.ty, &args))
            }
        }
    }
}

/// Building.
impl Peephole<'_> {
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.place(Inst { location: self.location, ..Inst::new(op, ty, args) }, None)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn unary(&mut self, op: UnOp, a: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: BinOp, a: Value, b: Value) -> Value {
        self.binary_with(op, Wrap::MAY, a, b)
    }

    pub fn binary_with(&mut self, op: BinOp, wrap: Wrap, a: Value, b: Value) -> Value {
        let inst = Inst::new(Op::Binary(op), self.ty(a), &[a, b]);
        self.place(Inst { wrap, location: self.location, ..inst }, None)
    }

    pub fn binary_imm(&mut self, op: BinOp, a: Value, bits: u64) -> Value {
        self.binary_imm_with(op, Wrap::MAY, a, bits)
    }

    pub fn binary_imm_with(&mut self, op: BinOp, wrap: Wrap, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary_with(op, wrap, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_imm(BinOp::Xor, a, u64::MAX)
    }

    pub fn negate(&mut self, a: Value) -> Value {
        let zero = self.constant(self.ty(a), 0);
        self.binary(BinOp::Sub, zero, a)
    }

    pub fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(cond), Type::BOOL.with_lanes(self.ty(a).lanes), &[a, b])
    }

    /// `to` gives the type of the lanes.
    pub fn convert(&mut self, cast: Cast, to: Type, a: Value) -> Value {
        self.emit(Op::Convert(cast), to.with_lanes(self.ty(a).lanes), &[a])
    }

    /// Truncates an integer, or widens it by `extend`, or leaves it.
    pub fn resize(&mut self, extend: Cast, to: Type, a: Value) -> Value {
        match self.ty(a).scalar.bits().cmp(&to.scalar.bits()) {
            std::cmp::Ordering::Less => self.convert(extend, to, a),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.convert(Cast::Trunc, to, a),
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn ptr_add(&mut self, pointer: Value, offset: Value) -> Value {
        self.emit(Op::PtrAdd, self.ty(pointer), &[pointer, offset])
    }

    pub fn ptr_offset(&mut self, pointer: Value, bytes: u64) -> Value {
        let offset = self.constant(self.ty(pointer).as_int(), bytes);
        self.ptr_add(pointer, offset)
    }

    /// The result of an instruction that gave none, and is gone.
    fn nothing(&mut self) -> Value {
        self.function.undef(Type::VOID)
    }
}

/// Matching.
impl Peephole<'_> {
    pub fn op(&self, value: Value) -> Op {
        self.function.op(value)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        self.function.bits(value)
    }

    fn wrap(&self, value: Value) -> Wrap {
        self.function.values[value].wrap
    }

    /// The operands of `value`, if `op` defines it.
    pub fn operands<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let inst = &self.function.values[value];
        if inst.op == op { inst.args.as_slice().try_into().ok() } else { None }
    }

    fn as_binary(&self, value: Value, op: BinOp) -> Option<[Value; 2]> {
        self.operands(value, Op::Binary(op))
    }

    /// `x` and `c`, if `value` is `x op c` for a constant `c`.
    fn as_binary_imm(&self, value: Value, op: BinOp) -> Option<(Value, u64)> {
        let [x, c] = self.as_binary(value, op)?;
        Some((x, self.bits(c)?))
    }

    /// `y`, if `value` is `x op y` or `y op x`.
    fn other_operand(&self, value: Value, op: BinOp, x: Value) -> Option<Value> {
        let [a, b] = self.as_binary(value, op)?;
        if a == x { Some(b) } else { (b == x).then_some(a) }
    }

    fn as_cast(&self, value: Value, cast: Cast) -> Option<Value> {
        self.operands(value, Op::Convert(cast)).map(|[a]| a)
    }

    fn as_extension(&self, value: Value) -> Option<(Cast, Value)> {
        match self.op(value) {
            Op::Convert(cast @ (Cast::ZExt | Cast::SExt)) => {
                Some((cast, self.function.args(value)[0]))
            }
            _ => None,
        }
    }

    pub fn as_not(&self, value: Value) -> Option<Value> {
        let (x, c) = self.as_binary_imm(value, BinOp::Xor)?;
        (c == self.ty(x).lane_mask()).then_some(x)
    }

    fn as_negation(&self, value: Value) -> Option<Value> {
        let [zero, x] = self.as_binary(value, BinOp::Sub)?;
        (self.bits(zero) == Some(0)).then_some(x)
    }
}

/// Whether each lane of the result depends on that lane of the operands alone.
pub fn is_lanewise(op: Op) -> bool {
    use Op::*;
    matches!(op, Unary(_) | Binary(_) | Fma | Compare(_) | Convert(_) | Select | PtrAdd)
}

fn is_commutative(op: Op) -> bool {
    match op {
        Op::Binary(op) => op.is_commutative(),
        Op::Compare(cond) => {
            matches!(cond, Cond::Eq | Cond::Ne | Cond::FEq | Cond::FNe | Cond::FUnordered)
        }
        _ => false,
    }
}

fn key(op: Op, ty: Type, args: &[Value]) -> Key {
    let mut args = Args::from_slice(args);
    if is_commutative(op) && args[0] > args[1] {
        args.swap(0, 1);
    }
    (op, ty, args)
}
