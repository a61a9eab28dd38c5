//! Private variables, loads, stores, copies and address arithmetic.

use gantry_abi::MAX_ALIGN;
use gantry_ir::{
    Access, BinOp, Cast, Cond, Error, Op as Ir, Query, Result, Scalar, Slot, SlotData, Space, Type,
    Value, Variable, Wrap,
};
use spirv::{MemoryAccess, MemorySemantics, Op};

use super::body::{Body, Expression, Form, Operand, stored_as};
use super::integer::Sign;
use crate::link::scratch_room;
use crate::parse::{Constant, ConstantValue, Id, Instruction, Module, Parameter, Step, TypeInfo};

/// The largest private variable.
const MAX_SLOT_BYTES: u64 = 1 << 31;

/// Somewhere that holds a value.
#[derive(Clone, Copy)]
pub enum Storage {
    Variable(Variable),
    Slot(Slot),
    Address(Value),
}

pub fn aligned(bytes: u32) -> Access {
    Access { align: bytes.min(MAX_ALIGN as u32) as u8, ..Access::PLAIN }
}

/// `operands` start at the mask of memory operands, if there is one.
fn access(operands: Instruction<'_>, ty: &TypeInfo) -> Access {
    let mask = MemoryAccess::from_bits_retain(operands.optional(0).unwrap_or(0));
    let stated = operands.optional(1).filter(|_| mask.contains(MemoryAccess::ALIGNED));
    let align = stated.filter(|bytes| bytes.is_power_of_two()).unwrap_or(ty.align);
    Access { volatile: mask.contains(MemoryAccess::VOLATILE), ..aligned(align) }
}

impl<'p> Body<'_, 'p> {
    pub fn slot(&mut self, name: &str, size: u64, align: u32) -> Result<Slot> {
        if size > MAX_SLOT_BYTES {
            return Err(Error::Resources(format!("a private variable takes {size} bytes")));
        }
        Ok(self.b.function.slots.push(SlotData { name: name.into(), size, align }))
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.b.emit(Ir::SlotAddr(slot), Type::ptr(Space::Private), &[])
    }

    /// The address of new private memory for a `ty`.
    pub fn temporary(&mut self, ty: &TypeInfo) -> Result<Value> {
        let slot = self.slot("", ty.size, ty.align)?;
        Ok(self.slot_address(slot))
    }

    /// The address of a new variable that `id`, of `module`, names.
    fn named_slot(&mut self, module: &Module, id: Id, ty: &TypeInfo) -> Result<Value> {
        let name = module.name(id).unwrap_or_default();
        let align = module.alignment(id, ty)?;
        let (size, room_align) = scratch_room(ty.size, align);
        let slot = self.slot(&name, size, room_align)?;
        let room = self.slot_address(slot);
        Ok(self.aligned_within(room, align))
    }

    /// Where a variable starts in the room that [`scratch_room`] gave it.
    pub fn aligned_within(&mut self, room: Value, align: u32) -> Value {
        if align <= MAX_ALIGN as u32 {
            return room;
        }
        let (zero, address) = (self.b.int(Type::I64, 0), self.b.bitcast(Scalar::I64, room));
        let negated = self.b.binary(BinOp::Sub, zero, address);
        let padding = self.b.binary_imm(BinOp::And, negated, i64::from(align) - 1);
        self.b.ptr_add(room, padding)
    }

    /// What a by-value parameter of `module` points to.
    pub fn private_copy(&mut self, module: &Module, of: Parameter, from: Value) -> Result<Value> {
        let ty = module.pointee(module.ty(of.ty)?)?;
        let copy = self.named_slot(module, of.id, ty)?;
        self.copy(copy, from, ty.size);
        Ok(copy)
    }

    pub fn variable(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let ty = self.module.pointee(e.ty)?;
        let (place, form) = match ty.carrier {
            Some(carrier) if self.survey.unaddressed.contains(&e.id) => {
                let variable = self.b.variable(carrier);
                self.note_variable(variable, e.id);
                (Storage::Variable(variable), Form::Variable(variable))
            }
            _ => {
                let address = self.named_slot(self.module, e.id, ty)?;
                (Storage::Address(address), Form::Value(address))
            }
        };
        if let Some(initializer) = e.args.optional(1) {
            self.write(place, self.operand(initializer)?, None)?;
        }
        Ok(form)
    }

    fn place(&mut self, pointer: Id) -> Result<Storage> {
        let pointer = self.operand(pointer)?;
        match pointer.form {
            Form::Variable(variable) => Ok(Storage::Variable(variable)),
            _ => self.value_of(pointer).map(Storage::Address),
        }
    }

    pub fn read(&mut self, place: Storage, ty: &TypeInfo, how: Option<Access>) -> Result<Form<'p>> {
        let from = match place {
            Storage::Variable(variable) => return Ok(Form::Value(self.b.read(variable))),
            Storage::Slot(slot) => self.slot_address(slot),
            Storage::Address(address) => address,
        };
        if ty.is_irregular_scalar() {
            return self.load_irregular(ty, from, how).map(Form::Value);
        }
        if !ty.is_aggregate() {
            return Ok(Form::Value(self.load(ty.ir()?, from, how)));
        }
        let snapshot = self.temporary(ty)?;
        self.copy(snapshot, from, ty.size);
        Ok(Form::Memory(snapshot))
    }

    pub fn write(
        &mut self,
        place: Storage,
        operand: Operand<'p>,
        how: Option<Access>,
    ) -> Result<()> {
        let to = match place {
            Storage::Variable(variable) => {
                let value = self.value_of(operand)?;
                self.b.write(variable, value);
                return Ok(());
            }
            Storage::Slot(slot) => self.slot_address(slot),
            Storage::Address(address) => address,
        };
        self.store(to, operand, how)
    }

    pub fn load(&mut self, ty: Type, from: Value, how: Option<Access>) -> Value {
        let stored = self.b.emit(Ir::Load(how.unwrap_or(Access::PLAIN)), stored_as(ty), &[from]);
        self.restore(ty, stored)
    }

    pub fn store(&mut self, to: Value, operand: Operand<'p>, how: Option<Access>) -> Result<()> {
        match operand.form {
            Form::Memory(from) => self.copy(to, from, operand.ty.size),
            Form::Constant(constant) if operand.ty.is_aggregate() => {
                self.reserve(constant.nodes())?;
                self.store_constant(to, 0, constant)?;
            }
            _ if operand.ty.is_irregular_scalar() => self.store_irregular(to, operand, how)?,
            _ => {
                let value = self.value_of(operand)?;
                self.store_value(to, value, how);
            }
        }
        Ok(())
    }

    pub fn store_value(&mut self, to: Value, value: Value, how: Option<Access>) {
        let stored = self.flatten(value);
        self.b.emit(Ir::Store(how.unwrap_or(Access::PLAIN)), Type::VOID, &[to, stored]);
    }

    fn store_constant(&mut self, base: Value, offset: u64, constant: &Constant) -> Result<()> {
        let ty = self.module.ty(constant.ty)?;
        if let (ConstantValue::Composite { parts, .. }, None) = (&constant.value, ty.carrier) {
            return (0..).zip(&**parts).try_for_each(|(index, part)| {
                self.store_constant(base, offset + self.module.member(ty, index)?.offset, part)
            });
        }
        let to = self.b.ptr_offset(base, offset as i64);
        if !ty.is_aggregate() {
            let value = self.constant(constant)?;
            self.store_value(to, value, None);
        } else if matches!(constant.value, ConstantValue::Zero) && ty.size > 0 {
            self.clear(to, ty.size);
        }
        Ok(())
    }

    pub fn clear(&mut self, to: Value, bytes: u64) {
        let (zero, bytes) = (self.b.int(Type::I8, 0), self.b.int(Type::I64, bytes as i64));
        self.b.emit(Ir::MemSet, Type::VOID, &[to, zero, bytes]);
    }

    pub fn copy(&mut self, to: Value, from: Value, bytes: u64) {
        if bytes > 0 {
            let bytes = self.b.int(Type::I64, bytes as i64);
            self.b.emit(Ir::MemCopy, Type::VOID, &[to, from, bytes]);
        }
    }

    /// The address of an aggregate.
    pub fn address_of(&mut self, operand: Operand<'p>) -> Result<Value> {
        if let Form::Memory(address) = operand.form {
            return Ok(address);
        }
        let address = self.temporary(operand.ty)?;
        self.store(address, operand, None)?;
        Ok(address)
    }

    pub fn load_instruction(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let pointer = e.args.word(0)?;
        if self.module.find_variable(pointer).is_some()
            && let Some(built_in) = self.module.decorations(pointer).built_in
        {
            return self.built_in(built_in, e.ty.ir()?).map(Form::Value);
        }
        let place = self.place(pointer)?;
        self.read(place, e.ty, Some(access(e.args.skip(1), e.ty)))
    }

    pub fn store_instruction(&mut self, inst: Instruction<'p>) -> Result<()> {
        let (place, operand) = (self.place(inst.word(0)?)?, self.operand(inst.word(1)?)?);
        self.write(place, operand, Some(access(inst.skip(2), operand.ty)))
    }

    pub fn copy_instruction(&mut self, inst: Instruction<'p>) -> Result<()> {
        let [to, from] = self.values(inst)?;
        let mask = inst.optional(if inst.op == Op::CopyMemory { 2 } else { 3 }).unwrap_or(0);
        let is_shared =
            [to, from].iter().any(|&end| self.b.ty(end).space() != Some(Space::Private));
        if is_shared && mask & MemoryAccess::VOLATILE.bits() != 0 {
            // A copy cannot say that it must stay where it is.
            self.b.emit(Ir::GroupFence, Type::VOID, &[]);
        }
        if inst.op == Op::CopyMemory {
            let size = self.module.pointee(self.operand(inst.word(0)?)?.ty)?.size;
            self.copy(to, from, size);
        } else {
            let bytes = self.unsigned(inst.word(2)?, Scalar::I64)?;
            self.b.emit(Ir::MemCopy, Type::VOID, &[to, from, bytes]);
        }
        Ok(())
    }

    /// `pointer` moved by `index` times `stride` bytes. The index is an `i64`.
    pub fn element_address(&mut self, pointer: Value, index: Value, stride: i64) -> Value {
        let mut offset = index;
        if stride != 1 {
            let stride = self.b.int(Type::I64, stride);
            offset = self.b.binary_with(BinOp::Mul, Wrap::NO_SIGNED, index, stride);
        }
        self.b.ptr_add(pointer, offset)
    }

    pub fn access_chain(&mut self, e: Expression<'p>, steps: bool) -> Result<Value> {
        let base = self.operand(e.args.word(0)?)?;
        let (mut pointer, mut offset) = (self.value_of(base)?, 0_i64);
        self.module.walk_chain(base.ty, e.args.skip(1).operands, steps, |step| {
            match step {
                Step::Bytes(bytes) => offset = offset.wrapping_add(bytes),
                Step::Index { index, stride } => {
                    let index = self.integer(index, Sign::Signed, Scalar::I64)?;
                    pointer = self.element_address(pointer, index, stride);
                }
            }
            Ok(())
        })?;
        let address = self.b.ptr_offset(pointer, offset);
        self.note_element(e, address)?;
        Ok(address)
    }

    pub fn pointer_query(&mut self, e: Expression<'p>) -> Result<Value> {
        let (result, first) = (e.ty.ir()?, self.operand(e.args.word(0)?)?);
        let size = self.module.pointee(first.ty)?.size as i64;
        if e.op == Op::SizeOf {
            return Ok(self.b.int(result, size));
        }
        let [a, b] = self.values(e.args)?;
        Ok(match e.op {
            Op::PtrEqual => self.b.compare(Cond::Eq, a, b),
            Op::PtrNotEqual => self.b.compare(Cond::Ne, a, b),
            _ => {
                let [a, b] = [a, b].map(|pointer| self.b.bitcast(Scalar::I64, pointer));
                let bytes = self.b.binary(BinOp::Sub, a, b);
                let elements = self.b.binary_imm(BinOp::SDiv, bytes, size);
                self.b.resize(Cast::SExt, result.scalar, elements)
            }
        })
    }

    /// Whether a generic pointer points into `space`. One that was just cast needs no test.
    fn points_into(&mut self, pointer: Value, space: Space) -> Value {
        let function = &*self.b.function;
        if let (Ir::Convert(Cast::Bitcast), &[source]) =
            (function.op(pointer), function.args(pointer))
            && let Some(known) = function.ty(source).space()
        {
            return self.b.truth(known == space);
        }
        let (start, end) = match space {
            Space::Local => (Query::LocalStart, Query::PrivateStart),
            Space::Private => (Query::PrivateStart, Query::PrivateEnd),
            _ => (Query::LocalStart, Query::PrivateEnd),
        };
        let address = self.b.bitcast(Scalar::I64, pointer);
        let (start, end) = (self.b.query(start), self.b.query(end));
        let [offset, length] = [address, end].map(|at| self.b.binary(BinOp::Sub, at, start));
        let is_inside = self.b.compare(Cond::ULt, offset, length);
        if matches!(space, Space::Local | Space::Private) {
            is_inside
        } else {
            self.b.not(is_inside)
        }
    }

    pub fn generic_query(&mut self, e: Expression<'p>) -> Result<Value> {
        let (result, [pointer]) = (e.ty.ir()?, self.values(e.args)?);
        let (space, inside, outside) = if let Some(space) = result.space() {
            (space, self.b.bitcast(result.scalar, pointer), self.b.int(result, 0))
        } else {
            let [local, global] =
                [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY]
                    .map(|semantics| self.b.int(result, semantics.bits().into()));
            (Space::Local, local, global)
        };
        let is_inside = self.points_into(pointer, space);
        Ok(self.b.select(is_inside, inside, outside))
    }
}
