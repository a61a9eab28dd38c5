//! Built-in functions whose arguments no row of the table could describe.

use spirv::{Op, OpenclStd100Op};

use super::{Checker, Name, predeclared};
use crate::ast::{Expr, Intrinsic, Kind};
use crate::builtins::{self, Family};
use crate::options::Options;
use crate::source::Span;
use crate::types::{QualType, Qualifiers, Scalar, Space, Type};

#[derive(Clone, Copy)]
pub(super) enum Special {
    Printf,
    Reinterpret(Type),
    Enqueue,
    /// Asks about a block, after so many ranges.
    BlockQuery(Op, usize),
    Float(Scalar, f64),
    Expect,
    Assume,
    IsConstant,
    CountBits(OpenclStd100Op, Type),
    SwapBytes(Scalar),
    RotateLeft(Type),
    Copy,
    Fill,
    Unreachable,
    /// A function of the C library by its GNU name, with the type of its arguments.
    Library(Family, Scalar),
}

pub(super) fn lookup(name: &str, options: &Options) -> Option<Special> {
    if let Some(name) = name.strip_prefix("__builtin_") {
        return lookup_gnu(name, options);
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

fn lookup_gnu(name: &str, options: &Options) -> Option<Special> {
    let counted = if name.ends_with('l') { Type::ULONG } else { Type::UINT };
    Some(match name {
        "inff" | "huge_valf" => Special::Float(Scalar::Float, f64::INFINITY),
        "inf" | "huge_val" => Special::Float(Scalar::Double, f64::INFINITY),
        "nanf" => Special::Float(Scalar::Float, f64::NAN),
        "nan" => Special::Float(Scalar::Double, f64::NAN),
        "expect" => Special::Expect,
        "assume" => Special::Assume,
        "constant_p" => Special::IsConstant,
        "clz" | "clzl" | "clzll" => Special::CountBits(OpenclStd100Op::clz, counted),
        "ctz" | "ctzl" | "ctzll" => Special::CountBits(OpenclStd100Op::ctz, counted),
        "popcount" | "popcountl" | "popcountll" => {
            Special::CountBits(OpenclStd100Op::popcount, counted)
        }
        "bswap16" => Special::SwapBytes(Scalar::UShort),
        "bswap32" => Special::SwapBytes(Scalar::UInt),
        "bswap64" => Special::SwapBytes(Scalar::ULong),
        "rotateleft32" => Special::RotateLeft(Type::UINT),
        "rotateleft64" => Special::RotateLeft(Type::ULONG),
        "memcpy" => Special::Copy,
        "memset" => Special::Fill,
        "unreachable" => Special::Unreachable,
        "printf" => Special::Printf,
        _ => match builtins::lookup(name, options) {
            Some(family) => Special::Library(family, Scalar::Double),
            None => {
                Special::Library(builtins::lookup(name.strip_suffix('f')?, options)?, Scalar::Float)
            }
        },
    })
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
            (Special::Float(scalar, value), _) => {
                self.constant(scalar.float_bits(value), Type::Scalar(scalar), span)
            }
            (Special::Reinterpret(ty), [value]) => self.reinterpret(value, ty, span),
            (Special::Expect, [value, _]) => self.coerce(value, Type::LONG),
            (Special::Assume, [_]) => self.convert(self.constant(0, Type::INT, span), Type::Void),
            (Special::IsConstant, [value]) => {
                self.constant(value.is_constant().into(), Type::INT, span)
            }
            (Special::CountBits(op, ty), _) => {
                let count = self.intrinsic(Intrinsic::OpenclStd(op), args, &[ty], ty, span);
                self.convert(count, Type::INT)
            }
            (Special::SwapBytes(scalar), [value]) => {
                let (value, size) = (self.coerce(value, Type::Scalar(scalar)), scalar.size() as u8);
                let bytes = self.reinterpret(value, Type::Vector(Scalar::UChar, size), span);
                let reversed: Vec<u8> = (0..size).rev().collect();
                self.reinterpret(self.make_swizzle(bytes, &reversed, span), value.ty, span)
            }
            (Special::RotateLeft(ty), _) => self.intrinsic(
                Intrinsic::OpenclStd(OpenclStd100Op::rotate),
                args,
                &[ty, ty],
                ty,
                span,
            ),
            (Special::Copy, [to, from, _]) => {
                let params = [self.bytes_at(to, false), self.bytes_at(from, true), Type::SIZE_T];
                self.intrinsic(Intrinsic::Copy, args, &params, Type::Void, span)
            }
            (Special::Fill, [to, _, _]) => {
                let params = [self.bytes_at(to, false), Type::UCHAR, Type::SIZE_T];
                self.intrinsic(Intrinsic::Fill, args, &params, Type::Void, span)
            }
            (Special::Unreachable, _) => {
                self.intrinsic(Intrinsic::Unreachable, args, &[], Type::Void, span)
            }
            (Special::Library(family, scalar), _) => {
                let typed = |&arg: &Expr<'a>| match arg.ty {
                    Type::Scalar(own) if own.is_float() => self.convert(arg, Type::Scalar(scalar)),
                    _ => arg,
                };
                let args: Vec<_> = args.iter().map(typed).collect();
                self.call_builtin(name, family, &args, span)
            }
            _ => {
                let wanted = match special {
                    Special::Copy | Special::Fill => 3,
                    Special::Expect => 2,
                    _ => 1,
                };
                self.report_arity(wanted, args.len(), span);
                self.poison(span)
            }
        }
    }

    /// A pointer to `void` in the address space that `pointer` points to.
    fn bytes_at(&mut self, pointer: Expr<'a>, is_const: bool) -> Type {
        let space = self.types.pointee(pointer.ty).map_or(Space::Private, QualType::space);
        let quals = Qualifiers { is_const, space: Some(space), ..Qualifiers::default() };
        self.types.pointer(QualType { ty: Type::Void, quals })
    }

    fn printf(&mut self, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let mut format = Type::CHAR.in_space(Space::Constant);
        format.quals.is_const = true;
        let mut params = vec![self.types.pointer(format)];
        for &arg in args.iter().skip(1) {
            params.push(match arg.ty {
                Type::Scalar(scalar) if scalar.is_float() => Type::DOUBLE,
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
