//! What the device that is built for lacks, and what only Gantry accepts.

use super::{Checker, Param};
use crate::ast::Expr;
use crate::options::Version;
use crate::source::Span;
use crate::types::{Access, ImageKind, Scalar, Type};

const ADDRESS_SIZED: [&str; 4] = ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"];

impl<'a> Checker<'a> {
    /// Notes something that clang refuses.
    pub fn unportable(&mut self, span: Span, what: &str) {
        self.diagnostics.unportable(span, what);
    }

    /// Reports the first value of a type that the device lacks.
    #[inline]
    pub(super) fn require_type(&mut self, ty: Type, span: Span) {
        if self.options.device.withheld.is_empty() {
            return;
        }
        let needed = match (ty, ty.element()) {
            (_, Some(Scalar::Double)) => "cl_khr_fp64",
            (_, Some(Scalar::Half)) => "cl_khr_fp16",
            (Type::Image(..), _) if self.options.device.lacks("__opencl_c_images") => {
                "__opencl_c_images"
            }
            (Type::Image(_, Access::ReadWrite), _) => "__opencl_c_read_write_images",
            (Type::Image(ImageKind::D3, Access::WriteOnly), _) => "cl_khr_3d_image_writes",
            _ => return,
        };
        if self.options.device.lacks(needed) && !self.missed.contains(&needed) {
            self.missed.push(needed);
            let name = self.types.name(ty);
            self.error(span, format!("the type '{name}' needs {needed}, which the device lacks"));
        }
    }

    pub(super) fn note_outranking(&mut self, left: Expr<'a>, right: Expr<'a>) {
        for (scalar, vector) in [(left, right), (right, left)] {
            if let (Type::Scalar(from), Type::Vector(element, _)) = (scalar.ty, vector.ty)
                && from.is_float() == element.is_float()
                && from.size() > element.size()
            {
                self.unportable(scalar.span, "scalar that is wider than the vector's components");
            }
        }
    }

    pub(super) fn note_kernel_parameter(&mut self, param: &Param) {
        let pointee = self.types.pointee(param.ty.ty);
        let is_address_sized = |(_, symbol)| ADDRESS_SIZED.contains(&self.text(symbol));
        if pointee.is_none() && param.spelling.is_ok_and(is_address_sized) {
            self.unportable(param.name.span, "kernel parameter whose size depends on the device");
        } else if pointee.is_some_and(|it| it.ty.is_pointer())
            && self.options.version < Version::Cl20
        {
            self.unportable(param.name.span, "kernel parameter that points to a pointer");
        }
    }
}
