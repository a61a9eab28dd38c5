//! Entry points, and what the host can ask about them.

use spirv::{Capability, ExecutionMode, ExecutionModel, Op};

use super::Emitter;
use crate::ast::{FunctionId, Local};
use crate::builder::{self, Id};
use crate::types::{Scalar, Space, Type};

/// The operand of the `VecTypeHint` execution mode.
fn vector_hint(ty: Type) -> Option<u32> {
    let element = match ty.element()? {
        Scalar::Half => 4,
        Scalar::Float => 5,
        Scalar::Double => 6,
        integer => integer.size().ilog2(),
    };
    Some(if ty.is_vector() { u32::from(ty.lanes()) << 16 | element } else { element })
}

impl Emitter<'_> {
    /// The function at which a kernel starts. An entry point can be neither called nor exported,
    /// so a kernel that is gets a wrapper.
    pub(super) fn entry(&mut self, id: FunctionId) -> Id {
        let (function, inner) = (&self.input.program.functions[id], self.function_id(id));
        if !function.is_called && !self.is_exported(id) {
            return inner;
        }
        let entry = self.b.fresh_id();
        self.forward(id, entry, inner);
        entry
    }

    pub(super) fn declare_entry(&mut self, id: FunctionId, entry: Id) {
        let function = &self.input.program.functions[id];
        let (name, attributes) = (self.text(function.name), &function.attributes);
        let interface: Vec<Id> = self.b.inputs().chain(self.graph.variables(entry)).collect();
        let head = [ExecutionModel::Kernel as u32, entry];
        self.b
            .entry_points
            .push_parts(Op::EntryPoint, &[&head, &builder::string(name), &interface]);

        if attributes.sub_group_size.is_some() {
            self.b.capability(Capability::SubgroupDispatch);
        }
        let hint = attributes.vector_hint.and_then(vector_hint);
        let modes = [
            (
                ExecutionMode::LocalSize,
                attributes.required_size.as_ref().map_or(&[][..], |size| size),
            ),
            (ExecutionMode::LocalSizeHint, attributes.size_hint.as_ref().map_or(&[], |size| size)),
            (ExecutionMode::VecTypeHint, hint.as_slice()),
            (ExecutionMode::SubgroupSize, attributes.sub_group_size.as_slice()),
        ];
        for (mode, operands) in modes.into_iter().filter(|(_, operands)| !operands.is_empty()) {
            self.b
                .execution_modes
                .push_parts(Op::ExecutionMode, &[&[entry, mode as u32], operands]);
        }

        if let Some(ty) = attributes.vector_hint {
            // The execution mode cannot tell `uint` from `int`.
            self.b.debug_string(&format!("kernel_vec_type_hint.{name}.{}", self.b.types.name(ty)));
        }
        let Some(body) = function.body else { return };
        let types: String = body.param_type_names.iter().flat_map(|&name| [name, ","]).collect();
        let quals: String =
            body.params.iter().map(|param| self.qualifier_words(param) + ",").collect();
        self.b.debug_string(&format!("kernel_arg_type.{name}.{types}"));
        self.b.debug_string(&format!("kernel_arg_type_qual.{name}.{quals}"));
    }

    /// What `CL_KERNEL_ARG_TYPE_QUALIFIER` tells.
    fn qualifier_words(&self, param: &Local<'_>) -> String {
        let ty = param.ty.get();
        let Some(pointee) = self.b.types.pointee(ty.ty) else {
            return if matches!(ty.ty, Type::Pipe(..)) { "pipe".into() } else { String::new() };
        };
        let words = [
            ty.quals.is_restrict.then_some("restrict"),
            (pointee.quals.is_const || pointee.space() == Space::Constant).then_some("const"),
            pointee.quals.is_volatile.then_some("volatile"),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
