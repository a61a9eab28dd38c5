//! Loads and stores of irregular integers. They touch only the bytes that hold any of the bits.

use gantry_ir::{Access, Result, Scalar, Type, Value};

use super::convert::{field, join};
use super::limbs::LIMB_BITS;
use super::width;
use crate::parse::TypeInfo;
use crate::translate::body::{Body, Operand};
use crate::translate::integer::Sign;

/// The regular integers that cover `bits`, each with its byte offset and what is promised of it.
fn pieces(bits: u32, how: Option<Access>) -> impl Iterator<Item = (u32, Scalar, Option<Access>)> {
    let (bytes, mut next) = (bits.div_ceil(8), 0);
    std::iter::from_fn(move || {
        let (offset, size) = (next, 1 << (bytes - next).min(LIMB_BITS / 8).checked_ilog2()?);
        next += size;
        let how = how.map(|how| Access { align: how.align.min(size as u8), ..how });
        Some((offset, Scalar::int(8 * size)?, how))
    })
}

impl<'p> Body<'_, 'p> {
    pub fn load_irregular(
        &mut self,
        ty: &TypeInfo,
        from: Value,
        how: Option<Access>,
    ) -> Result<Value> {
        let pieces = pieces(width(ty)?, how).map(|(offset, scalar, how)| {
            let address = self.b.ptr_offset(from, offset.into());
            self.load(Type::of(scalar), address, how)
        });
        let pieces: Vec<Value> = pieces.collect();
        let limbs = join(&mut self.b, &pieces);
        self.pack_limbs(ty, &limbs, Sign::Unsigned)
    }

    pub fn store_irregular(
        &mut self,
        to: Value,
        operand: Operand<'p>,
        how: Option<Access>,
    ) -> Result<()> {
        let limbs = self.limbs_of(operand, Sign::Unsigned)?;
        for (offset, scalar, how) in pieces(width(operand.ty)?, how) {
            let piece = field(&mut self.b, &limbs, 8 * offset, scalar);
            let address = self.b.ptr_offset(to, offset.into());
            self.store_value(address, piece, how);
        }
        Ok(())
    }
}
