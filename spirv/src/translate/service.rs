//! Requests to the runtime, through the [`Helpers`] of the launch.

use std::mem::offset_of;

use gantry_abi::{Helpers, Launch};
use gantry_ir::{Cast, Op as Ir, Query, Result, Scalar, Space, Type, Value};

use super::body::{Body, Expression};
use super::convert::reinterpret;

/// Every field of a request starts at a multiple of this.
const WORD_BYTES: u32 = 8;

impl<'p> Body<'_, 'p> {
    /// The address of `fields`, laid out in private memory.
    pub fn pack(&mut self, fields: &[Value]) -> Result<Value> {
        let room = |ty: Type| i64::from(ty.bytes().next_multiple_of(WORD_BYTES));
        let bytes: i64 = fields.iter().map(|&field| room(self.b.ty(field))).sum();
        let slot = self.slot("", bytes as u64, WORD_BYTES)?;
        let (request, mut offset) = (self.slot_address(slot), 0);
        for &field in fields {
            let to = self.b.ptr_offset(request, offset);
            self.store_value(to, field, None);
            offset += room(self.b.ty(field));
        }
        Ok(request)
    }

    /// Calls the helper at this offset in [`Helpers`].
    pub fn request(&mut self, helper: usize, fields: &[Value]) -> Result<Value> {
        let (launch, request) = (self.b.query(Query::Launch), self.pack(fields)?);
        let address =
            [offset_of!(Launch, helpers), helper].into_iter().fold(launch, |record, at| {
                let field = self.b.ptr_offset(record, at as i64);
                self.b.load(Type::ptr(Space::Constant), field)
            });
        Ok(self.b.emit(Ir::CallIndirect, Type::I64, &[address, launch, request]))
    }

    /// One clock serves every scope.
    pub fn read_clock(&mut self, e: Expression<'p>) -> Result<Value> {
        let time = self.request(offset_of!(Helpers, clock), &[])?;
        reinterpret(&mut self.b, time, e.ty.ir()?)
    }

    /// Each argument follows a word that describes it, so that a wrong format reads nothing else.
    pub fn printf(&mut self, e: Expression<'p>) -> Result<Value> {
        let ([format], arguments) = (self.values(e.args)?, e.args.skip(1).operands);
        let mut fields = vec![format, self.b.int(Type::I64, arguments.len() as i64)];
        for &id in arguments {
            let operand = self.operand(id)?;
            let (ty, value) = match operand.ty.is_irregular_scalar() {
                true => (Type::I64, self.unsigned(id, Scalar::I64)?),
                false => (operand.ty.ir()?, self.value_of(operand)?),
            };
            let kind = if ty.is_ptr() { 2 } else { operand.ty.is_float().into() };
            let header = [kind, ty.scalar.bytes() as u8, ty.lanes, 0, 0, 0, 0, 0];
            fields.push(self.b.int(Type::I64, i64::from_le_bytes(header)));
            fields.push(value);
        }
        let status = self.request(offset_of!(Helpers, printf), &fields)?;
        Ok(self.b.resize(Cast::SExt, e.ty.ir()?.scalar, status))
    }
}
