//! Rules for addresses and accesses.
//!
//! Casts to the generic space and constant offsets both move outwards, until an access drops the
//! first and an emitter folds the second into its addressing mode.

use gantry_ir::analysis::alias::split_offset;
use gantry_ir::{Access, Args, BinOp, Cast, Inst, Op, Query, Space, Type, Value};

use super::Peephole;

impl Peephole<'_> {
    /// The pointer that `value` is the generic form of.
    pub(super) fn as_generic(&self, value: Value) -> Option<Value> {
        let pointer = self.as_cast(value, Cast::Bitcast)?;
        (self.ty(value).space() == Some(Space::Generic) && self.ty(pointer).is_ptr())
            .then_some(pointer)
    }

    pub(super) fn rewrite_ptr_add(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        if self.bits(offset) == Some(0) {
            return Some(pointer);
        }
        if let Some(specific) = self.as_generic(pointer) {
            let moved = self.ptr_add(specific, offset);
            return Some(self.convert(Cast::Bitcast, self.ty(pointer), moved));
        }
        if let Some([base, inner]) = self.operands(pointer, Op::PtrAdd)
            && let Some(bytes) = self.bits(inner)
        {
            return Some(match self.bits(offset) {
                Some(more) => self.ptr_offset(base, bytes.wrapping_add(more)),
                None => {
                    let moved = self.ptr_add(base, offset);
                    self.ptr_add(moved, inner)
                }
            });
        }
        let (offset, bytes) = self.as_binary_imm(offset, BinOp::Add)?;
        let moved = self.ptr_add(pointer, offset);
        Some(self.ptr_offset(moved, bytes))
    }

    /// `a - b`, where both are the bits of pointers that are a few steps from a common one.
    pub(super) fn distance(&mut self, a: Value, b: Value) -> Option<Value> {
        const MAX_STEPS: usize = 4;
        let lineage = |bits| -> Args {
            let pointer = self.as_cast(bits, Cast::Bitcast).filter(|&it| self.ty(it).is_ptr());
            let base = |&it: &Value| self.operands(it, Op::PtrAdd).map(|[base, _]| base);
            let pointer = pointer.map(|it| self.as_generic(it).unwrap_or(it));
            std::iter::successors(pointer, base).take(MAX_STEPS + 1).collect()
        };
        let (added, taken) = (lineage(a), lineage(b));
        let common = *added.iter().find(|pointer| taken.contains(pointer))?;
        let mut distance = self.constant(self.ty(a), 0);
        for (op, lineage) in [(BinOp::Add, added), (BinOp::Sub, taken)] {
            for pointer in lineage.into_iter().take_while(|&pointer| pointer != common) {
                distance = self.binary(op, distance, self.function.args(pointer)[1]);
            }
        }
        Some(distance)
    }

    pub(super) fn rewrite_access(&mut self, inst: &Inst) -> Option<Value> {
        let pointers = match inst.op {
            Op::Load(_) | Op::Store(_) | Op::MaskedLoad | Op::MaskedStore => 1,
            Op::Gather { .. } | Op::Scatter { .. } | Op::MemSet | Op::Atomic(_) => 1,
            Op::MemCopy => 2,
            _ => return None,
        };
        for index in 0..pointers {
            if let Some(specific) = self.as_generic(inst.args[index]) {
                let mut args = inst.args.clone();
                args[index] = specific;
                return Some(self.emit(inst.op, inst.ty, &args));
            }
        }
        let (&last, rest) = inst.args.split_last()?;
        let plain = Access::PLAIN;
        Some(match (inst.op, self.op(last)) {
            (Op::Load(Access { volatile: false, .. }), _) => self.known_load(last, inst.ty)?,
            (Op::Store(Access { volatile: false, .. }), Op::Undef) => self.nothing(),
            (Op::MaskedLoad | Op::Gather { .. }, Op::Const(0)) => self.constant(inst.ty, 0),
            (Op::MaskedStore | Op::Scatter { .. }, Op::Const(0)) => self.nothing(),
            (Op::MemCopy | Op::MemSet, Op::Const(0)) => self.nothing(),
            (Op::MemCopy, _) if rest[0] == rest[1] => self.nothing(),
            (Op::MaskedLoad, Op::Const(_)) => self.emit(Op::Load(plain), inst.ty, rest),
            (Op::MaskedStore, Op::Const(_)) => self.emit(Op::Store(plain), inst.ty, rest),
            _ => return None,
        })
    }

    fn known_load(&mut self, pointer: Value, ty: Type) -> Option<Value> {
        let (base, offset) = split_offset(self.function, pointer);
        let offset = u32::try_from(offset).ok()?;
        offset.checked_add(ty.bytes())?;
        match self.op(base) {
            // `Argument` turns a local pointer's bits into an address, which a load does not.
            Op::Query(Query::Arguments) if ty.space() != Some(Space::Local) => {
                Some(self.emit(Op::Argument(offset), ty, &[]))
            }
            Op::GlobalAddr(global) => {
                let contents = self.context.globals[global].contents.as_deref()?;
                self.known_lanes(offset, ty, |at, bytes| {
                    let lane = contents.get(at as usize..(at + bytes) as usize)?;
                    Some(lane.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)))
                })
            }
            _ => None,
        }
    }

    pub(super) fn known_argument(&mut self, offset: u32, ty: Type) -> Option<Value> {
        let facts = self.context.facts;
        if ty.space() == Some(Space::Local) {
            return None;
        }
        self.known_lanes(offset, ty, |at, bytes| facts.argument(at, bytes))
    }

    /// The constant at `offset`, if `read` knows the bytes of each lane.
    fn known_lanes(
        &mut self,
        offset: u32,
        ty: Type,
        read: impl Fn(u32, u32) -> Option<u64>,
    ) -> Option<Value> {
        let bytes = ty.scalar.bytes();
        let lanes = (0..u32::from(ty.lanes)).map(|lane| read(offset + lane * bytes, bytes));
        let lanes: Args =
            lanes.map(|bits| Some(self.constant(ty.lane(), bits?))).collect::<Option<_>>()?;
        Some(self.emit(Op::Build, ty, &lanes))
    }
}
