//! What a program lacks, and may do without if the optimiser finds that nothing gets there.
//!
//! The clang-based drivers link after they optimise, so programs leave calls to functions of other
//! devices, and their assembly, under conditions that only become constant on inlining. Each such
//! place calls one empty function, which the driver looks for in the optimised kernels.

use spirv::{FunctionControl, Op};

use super::Emitter;
use crate::diagnostics::Diagnostics;
use crate::source::Span;
use crate::types::Type;

/// The name of the function that is called wherever a [provisional](crate::Provisional) module
/// lacks code. No source can spell it.
pub const STAND_IN: &str = "missing code";

pub enum Gap {
    Undefined { name: String, used_at: Span, declared_at: Span },
    Assembly(Span),
}

impl Gap {
    pub fn report(self, diagnostics: &mut Diagnostics) {
        match self {
            Gap::Undefined { name, used_at, declared_at } => diagnostics
                .error(used_at, format!("'{name}' is used but never defined"))
                .label(declared_at, "declared here"),
            Gap::Assembly(span) => diagnostics
                .error(span, "a kernel reaches this inline assembly, which Gantry cannot run"),
        };
    }
}

impl Emitter<'_> {
    /// Calls the stand-in in place of what is missing.
    pub(super) fn bridge(&mut self, gap: Gap) {
        let stand_in = *self.stand_in.get_or_insert_with(|| self.b.fresh_id());
        self.b.op(Op::FunctionCall, Type::Void, &[stand_in]);
        self.gaps.push(gap);
    }

    pub(super) fn define_stand_in(&mut self) {
        let Some(id) = self.stand_in else { return };
        self.b.begin_function(id, FunctionControl::DONT_INLINE, Type::Void, &[]);
        self.b.name(id, STAND_IN);
        self.b.leave(Op::Return, &[]);
        self.b.end_function();
    }
}
