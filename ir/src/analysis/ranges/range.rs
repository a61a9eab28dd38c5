//! What is known of one integer, and how operations change it.

use View::{Signed, Unsigned};

use crate::{BinOp, Cond, Type, Wrap};

/// A way to read bits as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Signed,
    Unsigned,
}

/// The least and the greatest, both included.
pub type Bounds = (i128, i128);

/// The bits are those of some number from `min` to `max`, modulo the width. One interval thus
/// serves both views: it can say "below 3 000 000 000, unsigned" as well as "from -1 to 1".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    min: i128,
    max: i128,
    width: u32,
    /// How many of the lowest bits are zero.
    low_zeros: u32,
}

impl Range {
    pub fn new(ty: Type, bounds: Bounds) -> Self {
        Self::full(ty).with(bounds)
    }

    pub fn full(ty: Type) -> Self {
        let width = ty.scalar.bits().max(1);
        Self { min: -1 << (width - 1), max: (1 << (width - 1)) - 1, width, low_zeros: 0 }
    }

    pub fn constant(ty: Type, bits: u64) -> Self {
        Self::new(ty, (bits.into(), bits.into())).aligned(bits.trailing_zeros())
    }

    /// Another range of this width.
    fn with(self, (min, max): Bounds) -> Self {
        let (min, max) = match max.checked_sub(min) {
            Some(span) if span >> self.width == 0 => {
                let unused = i128::BITS - self.width;
                let min = (min << unused) >> unused;
                (min, min + span)
            }
            _ => self.limits(Signed),
        };
        Self { min, max, width: self.width, low_zeros: 0 }
    }

    fn aligned(self, low_zeros: u32) -> Self {
        Self { low_zeros: low_zeros.min(self.width), ..self }
    }

    /// The bounds of the type.
    pub fn limits(self, view: View) -> Bounds {
        match view {
            Signed => (-1 << (self.width - 1), (1 << (self.width - 1)) - 1),
            Unsigned => (0, (1 << self.width) - 1),
        }
    }

    pub fn bounds(self, view: View) -> Bounds {
        let limits = self.limits(view);
        let shift = if self.min < limits.0 { 1 << self.width } else { 0 };
        if self.max + shift <= limits.1 { (self.min + shift, self.max + shift) } else { limits }
    }

    pub fn only_value(self) -> Option<u64> {
        (self.min == self.max).then(|| self.bounds(Unsigned).0 as u64)
    }

    pub fn admits(self, bits: u64) -> bool {
        let unused = i128::BITS - self.width;
        let is_within = |view, number| contains(self.bounds(view), (number, number));
        is_within(Signed, i128::from(bits) << unused >> unused)
            && is_within(Unsigned, bits.into())
            && bits & !self.possible_bits() == 0
    }

    pub fn is_non_negative(self) -> bool {
        self.bounds(Signed).0 >= 0
    }

    /// Whether truncating to `ty` and extending again, as `view` would, changes nothing.
    pub fn fits(self, view: View, ty: Type) -> bool {
        contains(Self::full(ty).limits(view), self.bounds(view))
    }

    /// The bits that are not known to be zero.
    pub fn possible_bits(self) -> u64 {
        let ones = |count: u32| ((1u128 << count) - 1) as u64;
        ones(i128::BITS - self.bounds(Unsigned).1.leading_zeros()) & !ones(self.low_zeros)
    }

    /// The tighter of what `bounds` gives in each view.
    fn in_best_view(self, bounds: impl Fn(View) -> Option<Bounds>) -> Self {
        let views =
            [Signed, Unsigned].map(|view| self.with(bounds(view).unwrap_or(self.limits(view))));
        std::cmp::min_by_key(views[0], views[1], |range| range.max - range.min)
    }

    pub fn union(self, other: Self) -> Self {
        let hull = |view| {
            let (a, b) = (self.bounds(view), other.bounds(view));
            Some((a.0.min(b.0), a.1.max(b.1)))
        };
        self.in_best_view(hull).aligned(self.low_zeros.min(other.low_zeros))
    }

    /// This range, given that the number is also within `bounds`. If it cannot be, the code is
    /// dead and any answer will do.
    pub fn within(self, bounds: Bounds) -> Self {
        if bounds.0 > bounds.1 {
            return self;
        }
        let other = self.with(bounds);
        let common = |view| overlap(self.bounds(view), other.bounds(view));
        let best = self.in_best_view(common).aligned(self.low_zeros);
        std::cmp::min_by_key(self, best, |range| range.max - range.min)
    }

    /// This range, given that the number is not `bits`.
    pub fn without(self, bits: u64) -> Self {
        [Signed, Unsigned].into_iter().fold(self, |range, view| {
            let (min, max) = range.bounds(view);
            let excluded = range.with((bits.into(), bits.into())).bounds(view).0;
            range.within((min + i128::from(min == excluded), max - i128::from(max == excluded)))
        })
    }

    /// The same number, read in `view`, as another type.
    pub fn resize(self, view: View, to: Type) -> Self {
        Self::new(to, self.bounds(view)).aligned(self.low_zeros)
    }

    /// The bounds of an operation that can wrap, as if it could not.
    fn exact(self, op: BinOp, other: Self, view: View) -> Option<Bounds> {
        let (a, b) = (self.bounds(view), other.bounds(view));
        let product = |b: Bounds| {
            let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
            corners.into_iter().try_fold((i128::MAX, i128::MIN), |(min, max), (x, y)| {
                x.checked_mul(y).map(|corner| (min.min(corner), max.max(corner)))
            })
        };
        match op {
            BinOp::Add => Some((a.0 + b.0, a.1 + b.1)),
            BinOp::Sub => Some((a.0 - b.1, a.1 - b.0)),
            BinOp::Mul => product(b),
            BinOp::Shl => other.as_count().and_then(|(min, max)| product((1 << min, 1 << max))),
            _ => None,
        }
    }

    /// The bounds of a shift count that is below the width.
    fn as_count(self) -> Option<Bounds> {
        Some(self.bounds(Unsigned)).filter(|&(_, max)| max < self.width.into())
    }

    /// What `self op other` could promise.
    pub fn wrap(self, op: BinOp, other: Self) -> Wrap {
        let fits =
            |view| self.exact(op, other, view).is_some_and(|it| contains(self.limits(view), it));
        Wrap { no_signed: fits(Signed), no_unsigned: fits(Unsigned) }
    }

    pub fn binary(self, op: BinOp, wrap: Wrap, other: Self) -> Self {
        use BinOp::*;
        let view = if matches!(op, SDiv | SRem | AShr | SMin | SMax) { Signed } else { Unsigned };
        let (a, b) = (self.bounds(view), other.bounds(view));
        let common_zeros = self.low_zeros.min(other.low_zeros);
        let count = other.as_count().unwrap_or((0, (self.width - 1).into()));
        let (bounds, low_zeros) = match op {
            Add | Sub => {
                let is_promised =
                    |view| if view == Signed { wrap.no_signed } else { wrap.no_unsigned };
                let bounds = |view| match self.exact(op, other, view)? {
                    exact if is_promised(view) => overlap(exact, self.limits(view)),
                    exact => Some(exact),
                };
                return self.in_best_view(bounds).aligned(common_zeros);
            }
            // Promises are not taken at their word here: many a hash multiplies `int`s.
            Mul | Shl => {
                let more = if op == Mul { other.low_zeros } else { count.0 as u32 };
                let range = self.in_best_view(|view| self.exact(op, other, view));
                return range.aligned(self.low_zeros + more);
            }
            LShr | AShr => {
                let shifted = |bound: i128| [bound >> count.0, bound >> count.1];
                let ([low, lower], [high, higher]) = (shifted(a.0), shifted(a.1));
                ((low.min(lower), high.max(higher)), self.low_zeros.saturating_sub(count.1 as u32))
            }
            UDiv | SDiv if b.0 >= 0 => {
                let (least, most) = (b.0.max(1), b.1.max(1));
                (((a.0 / least).min(a.0 / most), (a.1 / least).max(a.1 / most)), 0)
            }
            URem | SRem => {
                let most = b.0.abs().max(b.1).max(1) - 1;
                ((a.0.clamp(-most, 0), a.1.clamp(0, most)), 0)
            }
            And => {
                let bits = self.possible_bits() & other.possible_bits();
                ((0, a.1.min(b.1).min(bits.into())), bits.trailing_zeros())
            }
            Or | Xor => ((0, (self.possible_bits() | other.possible_bits()).into()), common_zeros),
            SMin | UMin => ((a.0.min(b.0), a.1.min(b.1)), common_zeros),
            SMax | UMax => ((a.0.max(b.0), a.1.max(b.1)), common_zeros),
            _ => (self.limits(Signed), 0),
        };
        self.with(bounds).aligned(low_zeros)
    }

    /// The outcome of an integer comparison, if it is always the same.
    pub fn compare(self, cond: Cond, other: Self) -> Option<bool> {
        let Some((view, gap)) = ordering(cond) else {
            let is_apart = |view| overlap(self.bounds(view), other.bounds(view)).is_none();
            return (is_apart(Signed) || is_apart(Unsigned)).then_some(cond == Cond::Ne);
        };
        let (a, b) = (self.bounds(view), other.bounds(view));
        if a.1 + gap <= b.0 { Some(true) } else { (a.0 + gap > b.1).then_some(false) }
    }
}

/// `a cond b` as `a + gap <= b` in a view, unless it tests equality.
pub fn ordering(cond: Cond) -> Option<(View, i128)> {
    match cond {
        Cond::SLt => Some((Signed, 1)),
        Cond::SLe => Some((Signed, 0)),
        Cond::ULt => Some((Unsigned, 1)),
        Cond::ULe => Some((Unsigned, 0)),
        _ => None,
    }
}

fn contains(outer: Bounds, inner: Bounds) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

fn overlap(a: Bounds, b: Bounds) -> Option<Bounds> {
    Some((a.0.max(b.0), a.1.min(b.1))).filter(|(min, max)| min <= max)
}

#[cfg(test)]
mod tests {
    use crate::fold;

    use super::*;

    const TY: Type = Type::I8;

    /// Short intervals on either side of, and across, the places where a view wraps.
    fn samples() -> Vec<(Range, Vec<u64>)> {
        let starts = [-128, -70, -3, -1, 0, 1, 4, 7, 60, 125];
        let intervals = starts.into_iter().flat_map(|min| [0, 5].map(|span| (min, min + span)));
        let sample = |(min, max): Bounds| {
            let members: Vec<u64> = (min..=max).map(|number| number as u64 & 0xff).collect();
            let ranges = members.iter().map(|&bits| Range::constant(TY, bits));
            (ranges.reduce(Range::union).unwrap(), members)
        };
        intervals.map(sample).collect()
    }

    #[test]
    fn ranges_admit_every_result() {
        let samples = samples();
        for ((a, xs), (b, ys)) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
            let pairs = || xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y)));
            for &op in BinOp::ALL.iter().filter(|op| !op.is_float()) {
                let range = a.binary(op, Wrap::MAY, *b);
                for (x, y) in pairs() {
                    assert!(range.admits(fold::binary(op, TY, x, y)), "{x} {op:?} {y}: {range:?}");
                }
            }
            for &cond in Cond::ALL.iter().filter(|cond| !cond.is_float()) {
                if let Some(outcome) = a.compare(cond, *b) {
                    assert!(pairs().all(|(x, y)| fold::compare(cond, TY, x, y) == outcome));
                }
            }
            for (x, y) in pairs() {
                assert!(x == y || a.without(y).admits(x));
                assert!(x != y || a.within(b.bounds(Unsigned)).admits(x));
            }
        }
    }
}
