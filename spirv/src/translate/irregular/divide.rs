//! Quotients and remainders of irregular integers.

use gantry_ir::{BinOp, Cast, Cond, Result, Scalar, Type, Value};
use spirv::Op;

use super::limbs::{self, LIMB_BITS, Limbs};
use crate::translate::body::{Body, Expression};
use crate::translate::integer::Sign;

impl<'p> Body<'_, 'p> {
    pub(super) fn irregular_division(&mut self, e: Expression<'p>) -> Result<Limbs> {
        let sign = if let Op::UDiv | Op::UMod = e.op { Sign::Unsigned } else { Sign::Signed };
        let ([x, y], b) = (self.limb_pair(e, sign)?, &mut self.b);
        let signs = [&x, &y].map(|operand| limbs::extension(b, operand, sign));
        let sizes = [limbs::negate_if(b, signs[0], &x), limbs::negate_if(b, signs[1], &y)];
        let (size, b) = (self.unsigned_quotient(&sizes[0], &sizes[1])?, &mut self.b);
        let signs_differ = b.binary(BinOp::Xor, signs[0], signs[1]);
        let quotient = limbs::negate_if(b, signs_differ, &size);
        if let Op::SDiv | Op::UDiv = e.op {
            return Ok(quotient);
        }
        let multiple = limbs::multiply(b, &quotient, &y);
        let rest = limbs::sum(b, BinOp::Sub, &x, &multiple);
        if e.op != Op::SMod {
            return Ok(rest);
        }
        let is_inexact = limbs::compare(b, Cond::Ne, &x, &multiple);
        let is_negative = b.compare_imm(Cond::Ne, signs_differ, 0);
        let wraps = b.binary(BinOp::And, is_inexact, is_negative);
        let wrapped = limbs::sum(b, BinOp::Add, &rest, &y);
        Ok(limbs::select(b, wraps, &wrapped, &rest))
    }

    fn unsigned_quotient(&mut self, x: &[Value], y: &[Value]) -> Result<Limbs> {
        Ok(match x.len() {
            1 => vec![self.b.binary(BinOp::UDiv, x[0], y[0])],
            2 => {
                let operands = [x, y].map(|limbs| self.b.build(limbs));
                let quotient = self.call_library("__quotient_u128", &operands)?;
                vec![self.b.extract(quotient, 0), self.b.extract(quotient, 1)]
            }
            _ => self.quotient_by_bit(x, y),
        })
    }

    /// Long division. The dividend shifts up into the remainder, and the quotient in behind it.
    fn quotient_by_bit(&mut self, x: &[Value], y: &[Value]) -> Limbs {
        let count = x.len();
        let start = limbs::resize(&mut self.b, x, Sign::Unsigned, 2 * count);
        let state: Vec<_> = start.iter().map(|_| self.b.variable(Type::I64)).collect();
        state.iter().zip(start).for_each(|(&variable, limb)| self.b.write(variable, limb));
        let steps = self.b.int(Type::I64, count as i64 * i64::from(LIMB_BITS));
        self.repeat(steps, |body, _| {
            let b = &mut body.b;
            let both: Limbs = state.iter().map(|&variable| b.read(variable)).collect();
            let mut quotient = limbs::sum(b, BinOp::Add, &both, &both);
            let rest = quotient.split_off(count);
            let fits = limbs::compare(b, Cond::ULe, y, &rest);
            let bit = b.convert(Cast::ZExt, Scalar::I64, fits);
            quotient[0] = b.binary(BinOp::Or, quotient[0], bit);
            let reduced = limbs::sum(b, BinOp::Sub, &rest, y);
            let both = quotient.into_iter().chain(limbs::select(b, fits, &reduced, &rest));
            state.iter().zip(both).for_each(|(&variable, limb)| b.write(variable, limb));
        });
        state[..count].iter().map(|&variable| self.b.read(variable)).collect()
    }
}
