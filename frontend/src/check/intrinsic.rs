//! Built-in functions whose arguments no row of the table could describe.

use spirv::{Op, OpenclStd100Op};

use super::{Checker, Name, predeclared};
use crate::ast::{Expr, Intrinsic, Kind};
use crate::gnu;
use crate::options::Options;
use crate::source::Span;
use crate::types::{Space, Type};

#[derive(Clone, Copy)]
pub(super) enum Special {
    Printf,
    Reinterpret(Type),
    Enqueue,
    /// Asks about a block, after so many ranges.
    BlockQuery(Op, usize),
    Gnu(gnu::Builtin),
}

pub(super) fn lookup(name: &str, options: &Options) -> Option<Special> {
    if let Some(builtin) = gnu::lookup(name) {
        return Some(Special::Gnu(builtin));
    }
    if let Some(name) = name.strip_prefix("as_") {
        return predeclared::numeric_type(name).map(Special::Reinterpret);
    }
    let on_block = match name {
        "printf" => return Some(Special::Printf),
        "enqueue_kernel" => Special::Enqueue,
        "get_kernel_work_group_size" => Special::BlockQuery(Op::GetKernelWorkGroupSize, 0),
        "get_kernel_preferred_work_group_size_multiple" => {
            Special::BlockQuery(Op::GetKernelPreferredWorkGroupSizeMultiple, 0)
        }
        "get_kernel_sub_group_count_for_ndrange" => {
            Special::BlockQuery(Op::GetKernelNDrangeSubGroupCount, 1)
        }
        "get_kernel_max_sub_group_size_for_ndrange" => {
            Special::BlockQuery(Op::GetKernelNDrangeMaxSubGroupSize, 1)
        }
        _ => return None,
    };
    options.has_feature(super::block::FEATURE).then_some(on_block)
}

impl<'a> Checker<'a> {
    pub(super) fn call_special(
        &mut self,
        name: Name,
        special: Special,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        match (special, args) {
            (Special::Printf, _) => self.printf(args, span),
            (Special::Enqueue, _) => self.enqueue(args, span),
            (Special::BlockQuery(op, ranges), _) => self.query_block(op, ranges, args, span),
            (Special::Gnu(builtin), _) => self.call_gnu(name, builtin, args, span),
            (Special::Reinterpret(ty), [value]) => self.reinterpret(value, ty, span),
            (Special::Reinterpret(_), _) => {
                self.report_arity(1, args.len(), span);
                self.poison(span)
            }
        }
    }

    pub(super) fn printf(&mut self, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let mut format = Type::CHAR.in_space(Space::Constant);
        format.quals.is_const = true;
        let mut params = vec![self.types.pointer(format)];
        for &arg in args.iter().skip(1) {
            params.push(match arg.ty {
                Type::Scalar(scalar) if scalar.is_float() => Type::DOUBLE,
                ty if ty.is_wide() => Type::ULONG,
                Type::Scalar(scalar) => Type::Scalar(scalar.promoted()),
                Type::Vector(..) | Type::Pointer(_) => arg.ty,
                _ => return self.reject_type(arg, "printf cannot print a value of type"),
            });
        }
        if args.first().is_some_and(|format| matches!(format.kind, Kind::Constant(_))) {
            return self.reject(args[0].span, "printf needs a format string");
        }
        self.intrinsic(Intrinsic::OpenclStd(OpenclStd100Op::printf), args, &params, Type::INT, span)
    }
}
