//! Values as operands: in a register, in memory, or as an immediate.
//!
//! A constant holds no register between its uses. It is an operand in the pool where that is
//! allowed, and is made afresh where it is not.

use cranelift_entity::EntityRef;
use gantry_ir::{BinOp, Cast, Type};
use regalloc2::{Operand, PReg, RegClass, VReg};

use super::super::code::{GENERAL, Inst, MASK, VECTOR};
use super::super::encode::{Address, Base, Rm};
use super::super::opcodes::*;
use super::{OwedConstant, Selector};
use crate::lir::{self, Class, Memory, Op, Value, WORDS, lane_of, splat_words};

/// The most constants that are gathered into one displacement.
const MAX_OFFSETS: usize = 3;

/// An operand that is a register or, if the allocator likes, a spill slot.
pub fn anywhere(register: VReg) -> Rm<Operand> {
    Rm::Register(Operand::any_use(register))
}

fn class(ty: Type) -> RegClass {
    match Class::of(ty) {
        Class::General => GENERAL,
        Class::Vector => VECTOR,
        Class::Mask => MASK,
    }
}

/// The instruction that loads the lowest `bytes` of a vector register.
pub fn vector_load(bytes: u32) -> Opcode {
    match bytes {
        4 => VMOVSS,
        8 => VMOVSD,
        _ => VMOVUPS.holding(bytes),
    }
}

impl<'f> Selector<'f> {
    pub(super) fn own_register(&self, value: Value) -> VReg {
        VReg::new(value.index(), class(self.function[value].result()))
    }

    /// The value whose register already holds `value`.
    fn holder(&self, mut value: Value) -> Value {
        loop {
            let lir::Inst { op, ty, args, .. } = &self.function[value];
            value = match *op {
                Op::Convert(Cast::Trunc, _) => args[0],
                Op::Convert(Cast::ZExt, _)
                    if !ty.is_vector() && self.clears_upper_half(args[0]) =>
                {
                    args[0]
                }
                Op::Extract(0) if ty.is_float() => args[0],
                _ => return value,
            };
        }
    }

    /// Whether an `i32` is the result of an instruction on 32 bits.
    fn clears_upper_half(&self, value: Value) -> bool {
        use Op::*;
        let op = self.function[value].op;
        matches!(
            op,
            Unary(_) | Binary(_) | ShiftBy(..) | Compare(_) | MaskBits | Extract(_) | Load(_)
        )
    }

    /// `value`, which is read as `ty`, in a register.
    pub(super) fn register(&mut self, ty: Type, value: Value) -> Operand {
        let Some(words) = self.function.words(value).filter(|_| ty.is_vector() && !ty.is_bool())
        else {
            return self.own_copy(ty, value);
        };
        let bytes = ty.bytes();
        let known = self.owed.iter().position(|owed| (owed.bytes, owed.words) == (bytes, words));
        let index = known.unwrap_or_else(|| {
            let register = self.temporary(VECTOR);
            self.owed.push(OwedConstant { register, bytes, words, is_read_here: true });
            self.owed.len() - 1
        });
        self.owed[index].is_read_here = true;
        Operand::reg_use(self.owed[index].register)
    }

    /// The same for a register that will be overwritten: a constant is not shared.
    pub(super) fn own_copy(&mut self, ty: Type, value: Value) -> Operand {
        let value = self.holder(value);
        if !self.function[value].op.is_floating() {
            self.wanted.insert(value);
            return Operand::reg_use(self.own_register(value));
        }
        let to = self.temporary(class(ty));
        match self.function.words(value) {
            Some(words) if ty.is_bool() => self.mask_constant(to, words),
            Some(words) if class(ty) == VECTOR => self.vector_constant(to, ty.bytes(), words),
            Some(words) if ty == Type::I32 => self.integer_constant(to, words[0].into()),
            Some(words) => {
                self.integer_constant(to, u64::from(words[1]) << 32 | u64::from(words[0]))
            }
            None => self.unary(LEA.sized(8), to, Rm::Memory(Address::new(Base::Stack, 0))),
        }
        Operand::reg_use(to)
    }

    pub(super) fn fixed(&mut self, value: Value, register: PReg) -> Operand {
        Operand::reg_fixed_use(self.register(self.function[value].result(), value).vreg(), register)
    }

    pub(super) fn integer_constant(&mut self, to: VReg, bits: u64) {
        let def = Operand::reg_def(to);
        if bits == 0 {
            self.push(Inst::new(XOR).reg(def).rm_register(def));
        } else if u32::try_from(bits).is_ok() {
            self.push(Inst::new(MOV_IMM).rm_register(def).long(bits as i32));
        } else if let Ok(short) = i32::try_from(bits as i64) {
            self.push(Inst::new(MOV_IMM.sized(8)).rm_register(def).long(short));
        } else {
            let constant = self.splatted(Type::I64, bits, 8);
            self.unary(MOV.sized(8), to, constant);
        }
    }

    pub(super) fn vector_constant(&mut self, to: VReg, bytes: u32, words: [u32; WORDS]) {
        let (def, words) = (Operand::reg_def(to), &words[..bytes as usize / 4]);
        let from_itself = |opcode| Inst::new(opcode).reg(def).vvvv(def).rm_register(def);
        let ty = Type::I32.with_lanes(words.len() as u8);
        match *period(words) {
            [0] => self.push(from_itself(VXORPS)),
            [u32::MAX] if !self.has_evex => self.push(from_itself(VPCMPEQ.on(ty))),
            ref element @ ([_] | [_, _]) if element.len() < words.len() => {
                let constant = self.pooled(element);
                let opcode =
                    if element.len() == 1 { VBROADCASTSS } else { VPBROADCAST.on(Type::I64) };
                self.unary(opcode.holding(bytes), to, constant);
            }
            _ => {
                let constant = self.pooled(words);
                self.unary(vector_load(bytes), to, constant);
            }
        }
    }

    pub(super) fn pooled(&mut self, words: &[u32]) -> Rm<Operand> {
        let pool = &mut self.code.pool;
        let start = *self.pool.entry(words.into()).or_insert_with(|| {
            pool.resize(pool.len().next_multiple_of(words.len().next_power_of_two()), 0);
            pool.extend(words);
            pool.len() - words.len()
        });
        Rm::Memory(Address::new(Base::Pool, 4 * start as i32))
    }

    /// A constant in the pool with `bits` in every lane, for an instruction that reads `bytes`.
    pub(super) fn splatted(&mut self, ty: Type, bits: u64, bytes: u32) -> Rm<Operand> {
        self.pooled(&splat_words(ty, bits)[..bytes as usize / 4])
    }

    /// As [`Self::source`], for an instruction on the lanes of `ty` that can broadcast one of them.
    pub(super) fn lanes_source(&mut self, ty: Type, value: Value) -> Rm<Operand> {
        let element = match self.broadcast_load(ty, value) {
            Some((pointer, memory)) => self.memory(pointer, memory.offset),
            None => match self.function.words(value).filter(|_| self.can_broadcast(ty)) {
                Some(words) if let Some(lane) = lane_in_all(ty, &words) => self.pooled(lane),
                _ => return self.source(ty, value),
            },
        };
        let Rm::Memory(address) = element else { unreachable!("both are in memory") };
        Rm::Memory(Address { broadcasts: true, ..address })
    }

    fn can_broadcast(&self, ty: Type) -> bool {
        self.has_evex && ty.is_vector() && !ty.is_narrow()
    }

    /// The load that `value` is a splat of, if nothing else needs either.
    fn broadcast_load(&self, ty: Type, value: Value) -> Option<(Value, Memory)> {
        let is_splat =
            |it: &&lir::Inst| it.op == Op::Splat && it.ty.scalar.bits() == ty.scalar.bits();
        let splat = self.absorbable(value).filter(is_splat).filter(|_| self.can_broadcast(ty))?;
        self.fresh_load(lane_of(ty), splat.args[0])
    }

    /// `value`, which is read as `ty`, wherever it is cheapest.
    pub(super) fn source(&mut self, ty: Type, value: Value) -> Rm<Operand> {
        if let Some((pointer, memory)) = self.foldable_load(ty, value) {
            return self.memory(pointer, memory.offset);
        }
        match self.function.words(value) {
            Some(words) if class(ty) == VECTOR && words != [0; WORDS] => {
                self.pooled(&words[..ty.bytes() as usize / 4])
            }
            _ => anywhere(self.register(ty, value).vreg()),
        }
    }

    /// A load of at least a `ty` that could as well be done by the instruction in hand.
    pub(super) fn fresh_load(&self, ty: Type, value: Value) -> Option<(Value, Memory)> {
        let inst = &self.function[value];
        let Op::Load(memory) = inst.op else { return None };
        let is_fresh = inst.block == self.block && self.epochs[value] == self.epoch;
        (is_fresh && !memory.volatile && ty.bytes() <= memory.bytes.into())
            .then(|| (inst.args[0], memory))
    }

    pub(super) fn foldable_load(&self, ty: Type, value: Value) -> Option<(Value, Memory)> {
        self.fresh_load(ty, value).filter(|_| self.function.uses[value] == 1)
    }

    pub(super) fn is_in_memory(&self, ty: Type, value: Value) -> bool {
        self.function[value].op.is_floating()
            || self.foldable_load(ty, value).or(self.broadcast_load(ty, value)).is_some()
    }

    /// Whether `a` gains more than `b` from being the operand that may be in memory. Failing a
    /// better reason, the older value is the likelier to have been spilled.
    pub(super) fn prefers_memory(&self, ty: Type, a: Value, b: Value) -> bool {
        let claim =
            |value| (self.is_in_memory(ty, value), !self.is_local(value), std::cmp::Reverse(value));
        claim(a) > claim(b)
    }

    /// Whether `value` is made as often as the instruction in hand runs, as far as loops tell.
    pub(super) fn is_local(&self, value: Value) -> bool {
        let depth = |block| self.function.blocks[block].depth;
        depth(self.function[value].block) >= depth(self.block)
    }

    /// Whether this seems to be the last use of `value`, so that overwriting it costs no move.
    pub(super) fn dies(&self, value: Value) -> bool {
        let value = self.holder(value);
        self.function[value].op.is_floating()
            || !self.wanted.contains(value) && self.is_local(value)
    }

    /// The instruction behind `value`, if nothing else uses it and it is in this block.
    pub(super) fn absorbable(&self, value: Value) -> Option<&'f lir::Inst> {
        Some(&self.function[value])
            .filter(|inst| inst.block == self.block && self.function.uses[value] == 1)
    }

    pub(super) fn immediate(&self, ty: Type, value: Value) -> Option<i32> {
        ty.sign_extend(self.function.bits(ty, value)?).try_into().ok()
    }

    pub(super) fn memory(&mut self, pointer: Value, offset: i32) -> Rm<Operand> {
        let mut displacement = offset;
        let pointer = self.without_offset(Type::I64, pointer, 0, &mut displacement);
        let inst = &self.function[pointer];
        let is_sum = inst.op == Op::Binary(BinOp::Add)
            && self.is_local(pointer)
            && !self.wanted.contains(pointer);
        let terms = if is_sum { &inst.args[..] } else { &[pointer] };
        Rm::Memory(self.address(Type::I64, terms, displacement))
    }

    /// The sum of one or two `terms` and a displacement.
    pub(super) fn address(
        &mut self,
        ty: Type,
        terms: &[Value],
        mut displacement: i32,
    ) -> Address<Operand> {
        let scaled = |term: Value| match self.function[term] {
            lir::Inst { op: Op::ShiftBy(BinOp::Shl, shift @ ..=3), ref args, .. }
                if self.is_local(term) =>
            {
                Some((args[0], shift))
            }
            _ => None,
        };
        let (base, index) = match *terms {
            [a, b] if let Some(index) = scaled(b) => (a, Some(index)),
            [a, b] if let Some(index) = scaled(a) => (b, Some(index)),
            [a, b] if self.function[b].op == Op::Staging => (b, Some((a, 0))),
            [a, b] => (a, Some((b, 0))),
            _ => (terms[0], None),
        };
        let base = self.without_offset(ty, base, 0, &mut displacement);
        let base = match self.function[base].op {
            Op::Staging => Base::Stack,
            _ => Base::Register(self.register(ty, base)),
        };
        let index = index.map(|(index, shift)| {
            let index = self.without_offset(ty, index, shift, &mut displacement);
            (self.register(ty, index), shift)
        });
        Address { index, ..Address::new(base, displacement) }
    }

    /// Moves the constants of `value + constant + ...`, shifted left, into `displacement`.
    fn without_offset(
        &self,
        ty: Type,
        mut value: Value,
        shift: u8,
        displacement: &mut i32,
    ) -> Value {
        for _ in 0..MAX_OFFSETS {
            let inst = &self.function[value];
            // If the sum is live anyway, its operand should be left to die.
            if inst.op == Op::Binary(BinOp::Add)
                && !(self.wanted.contains(value) && self.is_local(value))
                && let Some(offset) = self.immediate(ty, inst.args[1])
                && let Some(sum) = offset
                    .checked_mul(1 << shift)
                    .and_then(|offset| offset.checked_add(*displacement))
            {
                (value, *displacement) = (inst.args[0], sum);
            }
        }
        value
    }

    /// `to = opcode(source)`
    pub(super) fn unary(&mut self, opcode: Opcode, to: VReg, source: Rm<Operand>) {
        self.push(Inst::new(opcode).reg(Operand::reg_def(to)).rm(source));
    }
}

/// `to = opcode(a, b)`, with VEX's three operands.
pub fn binary(opcode: Opcode, to: VReg, a: Operand, b: Rm<Operand>) -> Inst {
    Inst::new(opcode).reg(Operand::reg_def(to)).vvvv(a).rm(b)
}

/// The shortest start of `words` that they repeat, if that is one word or two.
fn period(words: &[u32]) -> &[u32] {
    let repeats = |&length: &usize| words.chunks(length).all(|chunk| chunk == &words[..length]);
    &words[..[1, 2]
        .into_iter()
        .filter(|&length| length <= words.len())
        .find(repeats)
        .unwrap_or(words.len())]
}

/// The one lane that all those of `ty` are, unless it is zero.
fn lane_in_all(ty: Type, words: &[u32; WORDS]) -> Option<&[u32]> {
    let (period, length) =
        (period(&words[..ty.bytes() as usize / 4]), ty.scalar.bytes() as usize / 4);
    (period.len() <= length && period != [0]).then(|| &words[..length])
}
