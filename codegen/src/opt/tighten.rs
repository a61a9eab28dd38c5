//! Uses the ranges of integers to drop tests, clamps and casts, to choose cheaper operations, and
//! to note which cannot wrap.
//!
//! ```text
//! v1 = trunc.i32 local_id;  v2 = add v1, 1;  v3 = zext.i64 v2   =>   v2 = add[nsw nuw];  v3 = sext v2
//! ```
//!
//! An index that is never negative is always sign-extended, so that later passes know one form.
//! Leaves: the edges unchanged, and work for `simplify`.

use gantry_ir::analysis::ranges::{Ranges, View};
use gantry_ir::{BinOp, Cast, Cond, Function, Op, Type, UnOp, Value, Wrap};

use super::Context;

pub fn tighten(function: &mut Function, context: Context<'_>) {
    Ranges::visiting(&mut *function, context.facts, |function, ranges, value| {
        match decide(function, ranges, value) {
            Some(Change::Constant(bits)) => {
                let constant = function.constant(function.ty(value), bits);
                function.replace(value, constant);
            }
            Some(Change::Same(other)) => function.replace(value, other),
            Some(Change::Op(op, wrap)) => {
                (function.values[value].op, function.values[value].wrap) = (op, wrap);
            }
            Some(Change::Cast(cast, operand)) => {
                let inst = &mut function.values[value];
                (inst.op, inst.args[0]) = (Op::Convert(cast), operand);
            }
            None => {}
        }
    });
    function.forward_copies();
}

enum Change {
    Constant(u64),
    Same(Value),
    Op(Op, Wrap),
    Cast(Cast, Value),
}

fn decide(function: &Function, ranges: &Ranges, value: Value) -> Option<Change> {
    let (op, ty, args) = (function.op(value), function.ty(value), function.args(value));
    let of = |value| ranges.of(function, value);
    if ty.is_int()
        && op.is_pure()
        && let Some(bits) = of(value).only_value()
    {
        return Some(Change::Constant(bits));
    }
    if !function.ty(*args.first()?).is_int() {
        return None;
    }
    match (op, args) {
        (Op::Binary(op), &[a, b]) => decide_binary(function, ranges, value, op, [a, b]),
        (Op::Unary(UnOp::IAbs), &[a]) => of(a).is_non_negative().then_some(Change::Same(a)),
        (Op::Compare(cond), &[a, b]) => {
            let are_non_negative = of(a).is_non_negative() && of(b).is_non_negative();
            // Vector units compare only signed numbers.
            let signed = match (of(a).compare(cond, of(b)), cond) {
                (Some(outcome), _) => return Some(Change::Constant(outcome.into())),
                (None, Cond::ULt) => Cond::SLt,
                (None, Cond::ULe) => Cond::SLe,
                _ => return None,
            };
            are_non_negative.then_some(Change::Op(Op::Compare(signed), Wrap::MAY))
        }
        (Op::Convert(cast @ (Cast::ZExt | Cast::SExt)), &[a]) => {
            let (a, view) = (function.resolve(a), view_of(cast));
            if let (Op::Convert(Cast::Trunc), &[whole]) = (function.op(a), function.args(a))
                && function.ty(whole) == ty
                && of(whole).fits(view, function.ty(a))
            {
                return Some(Change::Same(whole));
            }
            let is_index = function.ty(a).lane() == Type::I32 && of(a).is_non_negative();
            is_index.then_some(Change::Cast(Cast::SExt, a))
        }
        (Op::Convert(Cast::UIntToFloat), &[a]) => {
            of(a).is_non_negative().then_some(Change::Cast(Cast::SIntToFloat, a))
        }
        _ => None,
    }
}

fn view_of(extension: Cast) -> View {
    if extension == Cast::SExt { View::Signed } else { View::Unsigned }
}

fn decide_binary(
    function: &Function,
    ranges: &Ranges,
    value: Value,
    op: BinOp,
    [a, b]: [Value; 2],
) -> Option<Change> {
    use BinOp::*;
    let (x, y) = (ranges.of(function, a), ranges.of(function, b));
    let instead = |op, wrap| Change::Op(Op::Binary(op), wrap);
    let extremum = |cond, [if_less, otherwise]: [Value; 2]| match x.compare(cond, y) {
        Some(true) => Some(Change::Same(if_less)),
        _ => (y.compare(cond, x) == Some(true)).then_some(Change::Same(otherwise)),
    };
    let are_non_negative = x.is_non_negative() && y.is_non_negative();
    match op {
        Add | Sub | Mul | Shl => Some(instead(op, ranges.wrap(value))),
        SMin => extremum(Cond::SLe, [a, b]),
        SMax => extremum(Cond::SLe, [b, a]),
        UMin => extremum(Cond::ULe, [a, b]),
        UMax => extremum(Cond::ULe, [b, a]),
        SRem | URem if x.compare(Cond::ULt, y) == Some(true) && y.is_non_negative() => {
            Some(Change::Same(a))
        }
        SDiv if are_non_negative => Some(instead(UDiv, Wrap::MAY)),
        SRem if are_non_negative => Some(instead(URem, Wrap::MAY)),
        AShr if x.is_non_negative() => Some(instead(LShr, Wrap::MAY)),
        And => (x.possible_bits() & !y.only_value()? == 0).then_some(Change::Same(a)),
        // As a sum, the constant can become the offset of an address.
        Or => (x.possible_bits() & y.only_value()? == 0).then(|| instead(Add, Wrap::NEVER)),
        _ => None,
    }
}
