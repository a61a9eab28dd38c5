//! Program-scope variables of the `Private` storage class, of which each work-item has its own.
//!
//! They lie in one private block. The kernel initialises it, and every function of the program
//! gets its address as a last parameter. A program without such variables has neither.

use gantry_ir::{Result, Value};

use super::body::{Body, Form, Operand};
use crate::link::Symbol;

impl Body<'_, '_> {
    pub fn make_private_block(&mut self) -> Result<()> {
        let program = self.translation.program;
        let Some(layout) = program.private_block() else { return Ok(()) };
        let slot = self.slot("", layout.bytes, layout.align)?;
        let block = self.slot_address(slot);
        self.private_block = Some(block);
        let own = (self.origin, self.module);
        for (origin, variable, offset) in program.private_variables() {
            let Some(initializer) = variable.initializer else { continue };
            // The ids in an initialiser are those of its own module.
            (self.origin, self.module) = (origin, program.module(origin)?);
            let constant = self.module.constant(initializer)?;
            let ty = self.module.ty(constant.ty)?;
            if ty.size > variable.size {
                return Err(invalid!("an initialiser does not fit its variable"));
            }
            let to = self.b.ptr_offset(block, offset as i64);
            self.store(to, Operand { ty, form: Form::Constant(constant) }, None)?;
        }
        (self.origin, self.module) = own;
        Ok(())
    }

    /// The address of the variable that `symbol` defines, if it is one of these.
    pub fn private_variable(&mut self, symbol: Symbol) -> Result<Option<Value>> {
        let program = self.translation.program;
        let variable = program.module(symbol.origin)?.variable(symbol.id)?;
        let place = self.private_block.zip(program.private_offset(symbol.origin, variable));
        Ok(place.map(|(block, offset)| self.b.ptr_offset(block, offset as i64)))
    }
}
