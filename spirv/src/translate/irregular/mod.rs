//! Integers of a width that the IR lacks: `__int128`, and whatever LLVM's optimiser leaves behind.
//!
//! Up to 64 bits are carried in the next larger integer, and more in a vector of `i64`, so phis,
//! selects, calls and variables need to know nothing of them. An instruction that computes takes
//! its operands apart into [`limbs`], and packs its result again.
//!
//! Invariant: the carrier's bits above the width are zero.

mod convert;
mod divide;
mod limbs;
mod memory;

use gantry_ir::{BinOp, Cast, Cond, Result, Scalar, UnOp, Value};
use spirv::{Op, OpenclStd100Op as Std};

use self::limbs::{LIMB_BITS, Limbs};
use super::body::{Body, Expression, Form, Operand};
use super::integer::{Sign, sign_of};
use crate::parse::operations::{integer_comparison, integer_operation};
use crate::parse::{Id, TypeInfo, literal_limbs};

/// The bits of an integer, or of each lane of a vector of them.
fn width(ty: &TypeInfo) -> Result<u32> {
    match ty.carrier {
        Some(carrier) if carrier.is_int() && !ty.is_float() => {
            Ok(ty.irregular_bits.unwrap_or(carrier.scalar.bits()))
        }
        _ => Err(invalid!("an integer is needed")),
    }
}

/// The bits of the top limb that lie above `bits`.
fn padding(bits: u32) -> i64 {
    (bits.wrapping_neg() % LIMB_BITS).into()
}

impl<'p> Body<'_, 'p> {
    /// Whether `e` computes with irregular integers, rather than only moving them.
    pub fn is_irregular(&self, e: Expression<'p>) -> bool {
        use Op::*;
        if !self.module.has_irregular_integers {
            return false;
        }
        let ids = match e.op {
            Undef
            | Phi
            | Select
            | Load
            | Variable
            | FunctionCall
            | CopyObject
            | ExpectKHR
            | CompositeConstruct
            | CompositeExtract
            | CompositeInsert
            | VectorShuffle
            | VectorExtractDynamic
            | VectorInsertDynamic
            | AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | ExtInst => return false,
            _ if integer_operation(e.op).is_some() => e.args.operands,
            _ => e.args.operands.get(..1).unwrap_or_default(),
        };
        let operands = ids.iter().filter_map(|&id| Some(self.operand(id).ok()?.ty));
        operands.chain([e.ty]).any(|ty| ty.irregular_bits.is_some())
    }

    pub fn irregular_expression(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        if let Some((cond, is_reversed)) = integer_comparison(e.op) {
            let is_signed = matches!(cond, Cond::SLt | Cond::SLe);
            let [x, y] =
                self.limb_pair(e, if is_signed { Sign::Signed } else { Sign::Unsigned })?;
            let (x, y) = if is_reversed { (y, x) } else { (x, y) };
            return Ok(Form::Value(limbs::compare(&mut self.b, cond, &x, &y)));
        }
        let result = match e.op {
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                return self.irregular_two_words(e);
            }
            op if (Op::ConvertFToU as u32..=Op::Bitcast as u32).contains(&(op as u32)) => {
                return self.irregular_conversion(e).map(Form::Value);
            }
            Op::SDiv | Op::UDiv | Op::SRem | Op::UMod | Op::SMod => self.irregular_division(e)?,
            Op::BitCount => self.irregular_count(UnOp::Popcount, e)?,
            Op::Not | Op::SNegate | Op::BitReverse => self.irregular_unary(e)?,
            op => match integer_operation(op) {
                Some(op) => self.irregular_binary(op, e)?,
                None => return Err(unsupported()),
            },
        };
        self.pack_limbs(e.ty, &result, Sign::Unsigned).map(Form::Value)
    }

    /// Any integer, with its sign extended through the top limb.
    fn limbs(&mut self, id: Id, sign: Sign) -> Result<Limbs> {
        self.limbs_of(self.operand(id)?, sign)
    }

    fn limbs_of(&mut self, operand: Operand<'p>, sign: Sign) -> Result<Limbs> {
        let (bits, value, b) = (width(operand.ty)?, self.value_of(operand)?, &mut self.b);
        if operand.ty.irregular_bits.is_none() {
            return Ok(vec![b.resize(sign.extension(), Scalar::I64, value)]);
        }
        let limbs = match bits.div_ceil(LIMB_BITS) as u8 {
            1 => vec![b.resize(Cast::ZExt, Scalar::I64, value)],
            count => (0..count).map(|place| b.extract(value, place)).collect(),
        };
        Ok(if sign == Sign::Signed { limbs::wrap(b, &limbs, sign, bits) } else { limbs })
    }

    /// The first two operands, which have one type.
    fn limb_pair(&mut self, e: Expression<'p>, sign: Sign) -> Result<[Limbs; 2]> {
        let [x, y] = e.args.words()?;
        if width(self.operand(x)?.ty)? != width(self.operand(y)?.ty)? {
            return Err(invalid!("the operands differ in width"));
        }
        Ok([self.limbs(x, sign)?, self.limbs(y, sign)?])
    }

    /// The number `x`, extended or truncated to the integer type `ty`.
    fn pack_limbs(&mut self, ty: &TypeInfo, x: &[Value], sign: Sign) -> Result<Value> {
        let (bits, b) = (width(ty)?, &mut self.b);
        let mut limbs = limbs::resize(b, x, sign, bits.div_ceil(LIMB_BITS) as usize);
        if ty.irregular_bits.is_some() {
            limbs = limbs::wrap(b, &limbs, Sign::Unsigned, bits);
        }
        if limbs.len() > 1 && b.ty(limbs[0]).is_vector() {
            return Err(invalid!("the result does not have the declared type"));
        }
        let whole = b.build(&limbs);
        Ok(b.resize(Cast::ZExt, ty.ir()?.scalar, whole))
    }

    /// The low 64 bits of any integer.
    pub fn low_limb(&mut self, id: Id, sign: Sign) -> Result<Value> {
        Ok(self.limbs(id, sign)?[0])
    }

    /// Whether the integer `id` is the `literal` of a switch.
    pub fn equals_literal(&mut self, id: Id, literal: &[u32]) -> Result<Value> {
        let literal = literal_limbs(literal, width(self.operand(id)?.ty)?)?;
        let x = self.limbs(id, Sign::Unsigned)?;
        let y: Limbs = literal.map(|limb| self.b.int(self.b.ty(x[0]), limb as i64)).collect();
        Ok(limbs::compare(&mut self.b, Cond::Eq, &x, &y))
    }

    fn irregular_binary(&mut self, op: BinOp, e: Expression<'p>) -> Result<Limbs> {
        if let BinOp::Shl | BinOp::LShr | BinOp::AShr = op {
            let [x, count] = e.args.words()?;
            let x = self.limbs(x, if op == BinOp::AShr { Sign::Signed } else { Sign::Unsigned })?;
            let count = self.low_limb(count, Sign::Unsigned)?;
            return Ok(limbs::shift(&mut self.b, op, &x, count));
        }
        let ([x, y], b) = (self.limb_pair(e, Sign::Unsigned)?, &mut self.b);
        Ok(match op {
            BinOp::Add | BinOp::Sub => limbs::sum(b, op, &x, &y),
            BinOp::Mul => limbs::multiply(b, &x, &y),
            _ => limbs::bitwise(b, op, &x, &y),
        })
    }

    fn irregular_unary(&mut self, e: Expression<'p>) -> Result<Limbs> {
        let (x, b) = (self.limbs(e.args.word(0)?, Sign::Unsigned)?, &mut self.b);
        let limb = b.ty(x[0]);
        Ok(match e.op {
            Op::Not => x.iter().map(|&limb| b.not(limb)).collect(),
            Op::SNegate => {
                let ones = b.int(limb, -1);
                limbs::negate_if(b, ones, &x)
            }
            _ => {
                let (reversed, excess) =
                    (limbs::reverse(b, &x), b.int(limb, padding(width(e.ty)?)));
                limbs::shift(b, BinOp::LShr, &reversed, excess)
            }
        })
    }

    fn irregular_count(&mut self, op: UnOp, e: Expression<'p>) -> Result<Limbs> {
        let id = e.args.word(0)?;
        let (bits, x) = (width(self.operand(id)?.ty)?, self.limbs(id, Sign::Unsigned)?);
        let count = limbs::count_bits(&mut self.b, op, &x);
        Ok(vec![match op {
            UnOp::Clz => self.b.binary_imm(BinOp::Sub, count, padding(bits)),
            _ => self.b.binary_imm(BinOp::UMin, count, bits.into()),
        }])
    }

    /// The OpenCL.std instructions that LLVM's intrinsics become.
    pub fn irregular_function(&mut self, function: Std, e: Expression<'p>) -> Result<Form<'p>> {
        let sign = sign_of(function).ok_or_else(unsupported)?;
        let result = match function {
            Std::clz => self.irregular_count(UnOp::Clz, e)?,
            Std::ctz => self.irregular_count(UnOp::Ctz, e)?,
            Std::popcount => self.irregular_count(UnOp::Popcount, e)?,
            Std::s_abs | Std::u_abs => {
                let x = self.limbs(e.args.word(0)?, sign)?;
                let is_negative = limbs::extension(&mut self.b, &x, sign);
                limbs::negate_if(&mut self.b, is_negative, &x)
            }
            Std::s_min | Std::u_min | Std::s_max | Std::u_max => {
                let ([x, y], b) = (self.limb_pair(e, sign)?, &mut self.b);
                let is_less = limbs::compare(b, sign.choose(Cond::SLt, Cond::ULt), &x, &y);
                let (x, y) = if let Std::s_min | Std::u_min = function { (x, y) } else { (y, x) };
                limbs::select(b, is_less, &x, &y)
            }
            _ => return Err(unsupported()),
        };
        self.pack_limbs(e.ty, &result, Sign::Unsigned).map(Form::Value)
    }

    /// Computes at twice the width, and cuts the result in two.
    fn irregular_two_words(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let sign = if e.op == Op::SMulExtended { Sign::Signed } else { Sign::Unsigned };
        let ty = self.operand(e.args.word(0)?)?.ty;
        let (bits, operands, b) = (width(ty)?, self.limb_pair(e, sign)?, &mut self.b);
        let count = (2 * bits).div_ceil(LIMB_BITS) as usize;
        let [x, y] = operands.map(|operand| limbs::resize(b, &operand, sign, count));
        let whole = match e.op {
            Op::IAddCarry => limbs::sum(b, BinOp::Add, &x, &y),
            Op::ISubBorrow => limbs::sum(b, BinOp::Sub, &x, &y),
            _ => limbs::multiply(b, &x, &y),
        };
        let cut = b.int(b.ty(whole[0]), bits.into());
        let mut high = limbs::shift(b, BinOp::LShr, &whole, cut);
        if e.op == Op::ISubBorrow {
            high = limbs::wrap(b, &high, sign, 1);
        }
        let words = [self.pack_limbs(ty, &whole, sign)?, self.pack_limbs(ty, &high, sign)?];
        self.pair(e.ty, words)
    }
}

fn unsupported() -> gantry_ir::Error {
    invalid!("it takes only integers of 8, 16, 32 or 64 bits")
}
