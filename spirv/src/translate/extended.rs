//! The OpenCL.std instructions. What the IR cannot say in a few operations calls the library.

use gantry_ir::{BinOp, Cond, Result, Scalar, Type, UnOp, Value};
use spirv::{FPRoundingMode, OpenclStd100Op as Std};

use super::arithmetic::{bit_select, copy_sign, is_negative, signed_max};
use super::body::{Body, Expression, Form};
use super::memory::aligned;
use super::{composite, convert, integer};
use crate::parse::Instruction;

impl<'p> Body<'_, 'p> {
    /// The function that an `OpExtInst` names, and the expression with only its arguments.
    pub fn standard_function(&self, e: Expression<'p>) -> Result<(Std, Expression<'p>)> {
        if !self.module.is_opencl_set(e.args.word(0)?) {
            return Err(invalid!("%{} is not an instruction set", e.args.word(0)?));
        }
        Ok((e.args.enumerant(1, Std::from_u32)?, Expression { args: e.args.skip(2), ..e }))
    }

    /// `e` has only the function's arguments.
    pub fn standard(&mut self, function: Std, e: Expression<'p>) -> Result<Form<'p>> {
        match function {
            _ if e.ty.irregular_bits.is_some() => return self.irregular_function(function, e),
            Std::prefetch => {}
            Std::vstoren => {
                let [value] = self.values(e.args)?;
                self.store_elements(value, e.args, false)?;
            }
            Std::vstore_half
            | Std::vstore_halfn
            | Std::vstorea_halfn
            | Std::vstore_half_r
            | Std::vstore_halfn_r
            | Std::vstorea_halfn_r => {
                let rounding = match e.args.optional(3) {
                    Some(_) => e.args.enumerant(3, FPRoundingMode::from_u32)?,
                    None => FPRoundingMode::RTE,
                };
                let [value] = self.floats(e.args)?;
                let halves = convert::resize_float(&mut self.b, value, Scalar::I16, rounding);
                let is_padded = matches!(function, Std::vstorea_halfn | Std::vstorea_halfn_r);
                self.store_elements(halves, e.args, is_padded)?;
            }
            _ => return self.extended_value(function, e).map(Form::Value),
        }
        Ok(Form::Nothing)
    }

    fn extended_value(&mut self, function: Std, e: Expression<'p>) -> Result<Value> {
        let ty = e.ty.ir()?;
        if let Some(sign) = integer::sign_of(function) {
            let args = self.spread(e.args, ty.lanes)?;
            return integer::function(&mut self.b, function, sign, &args);
        }
        if let Some(op) = unary_operation(function) {
            let [x] = self.floats(e.args)?;
            let result = self.b.unary(op, x);
            return Ok(self.narrow(e.ty, result));
        }
        Ok(match function {
            Std::printf => self.printf(e)?,
            Std::vloadn => self.load_elements(ty, e.args, false)?,
            Std::vload_half | Std::vload_halfn | Std::vloada_halfn => {
                let is_padded = function == Std::vloada_halfn;
                let halves = self.load_elements(ty.with_scalar(Scalar::I16), e.args, is_padded)?;
                let floats = convert::widen_half(&mut self.b, halves);
                convert::resize_float(&mut self.b, floats, ty.scalar, FPRoundingMode::RTE)
            }
            Std::shuffle => {
                let [x, indices] = self.values(e.args)?;
                composite::pick(&mut self.b, &[x], indices)
            }
            Std::shuffle2 => {
                let [x, y, indices] = self.values(e.args)?;
                composite::pick(&mut self.b, &[x, y], indices)
            }
            Std::select => {
                let [if_false, if_true, test] = self.values(e.args)?;
                let condition = match ty.is_vector() {
                    true => is_negative(&mut self.b, test),
                    false => self.b.compare_imm(Cond::Ne, test, 0),
                };
                self.b.select(condition, if_true, if_false)
            }
            Std::bitselect => {
                let [zeros, ones, mask] = self.values(e.args)?;
                bit_select(&mut self.b, zeros, ones, mask)
            }
            Std::copysign => {
                let [size, sign] = self.values(e.args)?;
                copy_sign(&mut self.b, size, sign)
            }
            Std::fabs => match self.values(e.args)? {
                [x] if e.ty.is_half() => self.b.binary_imm(BinOp::And, x, signed_max(ty)),
                [x] => self.b.unary(UnOp::FAbs, x),
            },
            Std::fma if ty.is_float() && self.translation.program.settings.has_fma => {
                let [x, y, z] = self.values(e.args)?;
                self.b.fma(x, y, z)
            }
            Std::mad => {
                let [x, y, z] = self.floats(e.args)?;
                let result = self.multiply_add(x, y, z);
                self.narrow(e.ty, result)
            }
            _ => self.library_function(function, e)?,
        })
    }

    /// All the operands, with a scalar among vectors repeated in every lane.
    fn spread(&mut self, args: Instruction<'p>, lanes: u8) -> Result<Vec<Value>> {
        let values = args.operands.iter().map(|&id| {
            let value = self.value(id)?;
            Ok(if self.b.ty(value).is_vector() { value } else { self.b.splat(lanes, value) })
        });
        values.collect()
    }

    /// The address of the `ty` that an offset and a pointer, the first of `args`, name. Where it
    /// `is_padded`, three lanes take the room of four.
    fn vector_address(
        &mut self,
        ty: Type,
        args: Instruction<'p>,
        is_padded: bool,
    ) -> Result<Value> {
        let [offset, pointer] = args.words()?;
        let (offset, pointer) = (self.unsigned(offset, Scalar::I64)?, self.value(pointer)?);
        let stride = if is_padded { ty.bytes().next_power_of_two() } else { ty.bytes() };
        Ok(self.element_address(pointer, offset, stride.into()))
    }

    fn load_elements(&mut self, ty: Type, args: Instruction<'p>, is_padded: bool) -> Result<Value> {
        let from = self.vector_address(ty, args, is_padded)?;
        Ok(self.load(ty, from, Some(aligned(ty.scalar.bytes()))))
    }

    fn store_elements(
        &mut self,
        value: Value,
        args: Instruction<'p>,
        is_padded: bool,
    ) -> Result<()> {
        let ty = self.b.ty(value);
        let to = self.vector_address(ty, args.skip(1), is_padded)?;
        self.store_value(to, value, Some(aligned(ty.scalar.bytes())));
        Ok(())
    }
}

fn unary_operation(function: Std) -> Option<UnOp> {
    Some(match function {
        Std::sqrt | Std::half_sqrt | Std::native_sqrt => UnOp::Sqrt,
        Std::floor => UnOp::Floor,
        Std::ceil => UnOp::Ceil,
        Std::trunc => UnOp::Trunc,
        Std::rint => UnOp::Rint,
        _ => return None,
    })
}
