//! Calls of the functions that the reader itself provides.

use gantry_ir::{BinOp, Result, Scalar, Type, Value};
use spirv::BuiltIn;

use super::body::{Body, Expression, Form};
use super::composite::pick;
use crate::parse::{Instruction, Intrinsic};

impl<'p> Body<'_, 'p> {
    /// `e` has only the call's arguments.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, e: Expression<'p>) -> Result<Form<'p>> {
        let value = match intrinsic {
            Intrinsic::HasFma => {
                self.b.int(Type::I32, self.translation.program.settings.has_fma.into())
            }
            Intrinsic::Scale => {
                let [x, exponent] = self.values(e.args)?;
                self.b.binary(BinOp::FScale, x, exponent)
            }
            // The variables end with the program, after the last kernel that could see them.
            Intrinsic::AtExit => self.b.int(Type::I32, 0),
            Intrinsic::BuiltIn(built_in) => self.built_in_call(built_in, e)?,
            Intrinsic::Standard(function) => return self.standard(function, e),
            Intrinsic::Instruction(op) if e.ty.is_void() => {
                return self.instruction(Instruction { op, ..e.args }).map(|()| Form::Nothing);
            }
            Intrinsic::Instruction(op) => return self.expression(Expression { op, ..e }),
        };
        Ok(Form::Value(value))
    }

    fn built_in_call(&mut self, built_in: BuiltIn, e: Expression<'p>) -> Result<Value> {
        let ty = e.ty.ir()?;
        let Some(dimension) = e.args.optional(0) else { return self.built_in(built_in, ty) };
        let all = self.built_in(built_in, ty.with_lanes(3))?;
        let dimension = self.unsigned(dimension, Scalar::I32)?;
        Ok(pick(&mut self.b, &[all], dimension))
    }
}
