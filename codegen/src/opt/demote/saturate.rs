//! Finds the saturating and averaging operations that a program has spelt out in 32 bits.
//!
//! ```text
//! smin (add (zext a), (zext b)), 255   =>   zext (uadd_sat a, b)
//! ```

use gantry_ir::BinOp::{self, *};
use gantry_ir::analysis::ranges::{Ranges, View};
use gantry_ir::{Cast, Cfg, Function, Op, Type, Value};

use crate::opt::Context;
use crate::opt::peephole::Peephole;

pub fn find_idioms(function: &mut Function, context: Context<'_>, cfg: &Cfg) {
    let ranges = Ranges::new(function, context.facts);
    Peephole::new(function, context, None).revise(cfg, |out, value| {
        let ty = out.ty(value);
        if !ty.is_vector() || ty.lane() != Type::I32 {
            return None;
        }
        let ways = [Type::I8, Type::I16]
            .into_iter()
            .flat_map(|it| [(it, View::Unsigned), (it, View::Signed)]);
        ways.into_iter().find_map(|(narrow, view)| {
            let (op, operands) =
                saturation(out, &ranges, value, narrow, view).or(average(out, value, view))?;
            // Only what is narrow already is sure to be cut for free.
            let is_narrow = |&it: &Value| {
                matches!(
                    out.op(it),
                    Op::Convert(Cast::ZExt | Cast::SExt) | Op::Const(_) | Op::Splat
                ) && ranges.of(out.function, it).fits(view, narrow)
            };
            operands.iter().all(is_narrow).then(|| {
                let [a, b] = operands.map(|it| out.convert(Cast::Trunc, narrow, it));
                let result = out.binary(op, a, b);
                out.convert(if view == View::Signed { Cast::SExt } else { Cast::ZExt }, ty, result)
            })
        })
    });
}

/// A sum or difference, held between the ends of the `narrow` type.
fn saturation(
    out: &Peephole,
    ranges: &Ranges,
    value: Value,
    narrow: Type,
    view: View,
) -> Option<(BinOp, [Value; 2])> {
    let top = i128::from(narrow.lane_mask());
    let (least, most) = if view == View::Signed { (!(top / 2), top / 2) } else { (0, top) };
    let mut inner = value;
    while let (Op::Binary(op), &[held, limit]) = (out.op(inner), out.function.args(inner)) {
        let is_natural = || ranges.of(out.function, held).is_non_negative();
        match (op, out.function.signed(limit).map(i128::from)) {
            (SMin, Some(limit)) if limit == most => inner = held,
            (UMin, Some(limit)) if limit == most && is_natural() => inner = held,
            (SMax, Some(limit)) if limit == least => inner = held,
            _ => break,
        }
    }
    let op = match (out.op(inner), view) {
        (Op::Binary(Add), View::Signed) => SAddSat,
        (Op::Binary(Add), View::Unsigned) => UAddSat,
        (Op::Binary(Sub), View::Signed) => SSubSat,
        (Op::Binary(Sub), View::Unsigned) => USubSat,
        _ => return None,
    };
    // The result fits, so each end that has no limit is out of reach.
    let is_held = inner != value && ranges.of(out.function, value).fits(view, narrow);
    is_held.then_some((op, out.operands(inner, out.op(inner))?))
}

/// `(a + b + 1) >> 1`, with the one added at any point.
fn average(out: &Peephole, value: Value, view: View) -> Option<(BinOp, [Value; 2])> {
    let halved = [LShr, AShr].into_iter().find_map(|shift| out.operands(value, Op::Binary(shift)));
    let [sum, _] =
        halved.filter(|&[_, count]| out.bits(count) == Some(1) && view == View::Unsigned)?;
    let [x, y] = out.operands(sum, Op::Binary(Add))?;
    let terms = |(pair, other)| out.operands(pair, Op::Binary(Add)).map(|[a, b]| [a, b, other]);
    let mut terms = [(x, y), (y, x)].into_iter().find_map(terms)?;
    terms.sort_by_key(|&term| out.bits(term) == Some(1));
    (out.bits(terms[2]) == Some(1)).then_some((UAverage, [terms[0], terms[1]]))
}
