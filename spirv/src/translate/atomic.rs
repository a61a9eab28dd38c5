//! Atomic operations and fences. Every atomic is sequentially consistent, whatever it asks for.

use gantry_ir::{Access, AtomicOp, BinOp, Cond, Op as Ir, Result, Type, Value};
use spirv::{MemorySemantics, Op, Scope};

use super::arithmetic::bits_of;
use super::body::{Body, Expression};
use super::convert::widen_half;
use crate::parse::Instruction;

/// The operands before an atomic instruction's value: pointer, scope and semantics.
const LEADING_OPERANDS: usize = 3;

impl<'p> Body<'_, 'p> {
    /// A fence on global memory holds between groups too, whatever its scope: `mem_fence` is older
    /// than scopes, and programs rely on that.
    pub fn memory_barrier(&mut self, inst: Instruction<'p>) {
        let Some((is_wide, semantics)) = self.ordering(inst) else { return };
        let shared = MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY;
        let op = if is_wide || semantics.intersects(shared) { Ir::Fence } else { Ir::GroupFence };
        self.b.emit(op, Type::VOID, &[]);
    }

    /// The items of a work-group run on one thread, so a barrier needs a fence only for others.
    pub fn fence_at_barrier(&mut self, inst: Instruction<'p>) {
        if let Some((true, _)) = self.ordering(inst) {
            self.b.emit(Ir::Fence, Type::VOID, &[]);
        }
    }

    /// Whether a scope is wider than a work-group, and the semantics after it, unless those are none.
    fn ordering(&self, operands: Instruction<'p>) -> Option<(bool, MemorySemantics)> {
        let known = |index| Some(self.module.integer(operands.optional(index)?).ok()? as u32);
        let scope = known(0).and_then(Scope::from_u32);
        let is_narrow =
            matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation));
        let semantics = MemorySemantics::from_bits_retain(known(1).unwrap_or(u32::MAX));
        (!semantics.is_empty()).then_some((!is_narrow, semantics))
    }

    fn bits(&mut self, args: Instruction<'p>, index: usize) -> Result<Value> {
        let value = self.value(args.word(index)?)?;
        Ok(bits_of(&mut self.b, value))
    }

    pub fn atomic_store(&mut self, inst: Instruction<'p>) -> Result<()> {
        let [pointer] = self.values(inst)?;
        let value = match inst.op {
            Op::AtomicFlagClear => self.b.int(Type::I32, 0),
            _ => self.bits(inst, LEADING_OPERANDS)?,
        };
        self.b.emit(Ir::Atomic(AtomicOp::Store), Type::VOID, &[pointer, value]);
        Ok(())
    }

    pub fn atomic(&mut self, e: Expression<'p>) -> Result<Value> {
        let (result, [pointer]) = (e.ty.ir()?, self.values(e.args)?);
        let ty = if result.is_bool() { Type::I32 } else { result.as_int() };
        let op = match e.op {
            Op::AtomicLoad => AtomicOp::Load,
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => AtomicOp::Swap,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => AtomicOp::CompareSwap,
            Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
            Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
            Op::AtomicSMin => AtomicOp::SMin,
            Op::AtomicUMin => AtomicOp::UMin,
            Op::AtomicSMax => AtomicOp::SMax,
            Op::AtomicUMax => AtomicOp::UMax,
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            _ => AtomicOp::Xor,
        };
        let args = match e.op {
            Op::AtomicLoad => vec![pointer],
            Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFlagTestAndSet => {
                vec![pointer, self.b.int(ty, 1)]
            }
            // A second set of semantics comes first, then the new value, then the expected one.
            _ if op == AtomicOp::CompareSwap => {
                let operands = e.args.skip(LEADING_OPERANDS + 1);
                vec![pointer, self.bits(operands, 1)?, self.bits(operands, 0)?]
            }
            _ => vec![pointer, self.bits(e.args, LEADING_OPERANDS)?],
        };
        let old = self.b.emit(Ir::Atomic(op), ty, &args);
        Ok(if result.is_bool() {
            self.restore(result, old)
        } else {
            self.b.bitcast(result.scalar, old)
        })
    }

    /// Computes the new value from the old, until a compare-and-swap finds the old still there.
    pub fn float_atomic(&mut self, e: Expression<'p>) -> Result<Value> {
        let (ty, [pointer]) = (e.ty.ir()?, self.values(e.args)?);
        let operand = self.float(e.args.word(LEADING_OPERANDS)?)?;
        let [retry, done] = [(); 2].map(|()| self.b.function.add_block());
        self.b.jump(retry);
        self.b.block = retry;
        let expected =
            self.load(ty.as_int(), pointer, Some(Access { volatile: true, ..Access::PLAIN }));
        let old = self.b.bitcast(ty.scalar, expected);
        let wide = widen_half(&mut self.b, old);
        let new = match e.op {
            Op::AtomicFAddEXT => self.b.binary(BinOp::FAdd, wide, operand),
            Op::AtomicFMinEXT => self.call_by_lane("fmin", wide, operand)?,
            _ => self.call_by_lane("fmax", wide, operand)?,
        };
        let new = self.narrow(e.ty, new);
        let args = [pointer, expected, bits_of(&mut self.b, new)];
        let found = self.b.emit(Ir::Atomic(AtomicOp::CompareSwap), ty.as_int(), &args);
        let succeeded = self.b.compare(Cond::Eq, found, expected);
        self.b.branch(succeeded, done, retry);
        self.b.block = done;
        Ok(old)
    }
}
