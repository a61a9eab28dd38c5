//! Unary, binary, conditional and assignment operators.

use super::Checker;
use crate::ast::{BinaryOp, Expr, Kind, MulAdd, Node, UnaryOp};
use crate::source::Span;
use crate::types::{QualType, RecordKind, Scalar, Type};
use crate::warning::Warning;

/// The type that tells the truth of each lane of `ty`.
fn truth_type(ty: Type) -> Type {
    match ty {
        Type::Vector(element, lanes) => Type::Vector(element.signed(), lanes),
        _ => Type::INT,
    }
}

fn has_integers(ty: Type) -> bool {
    ty.element().is_some_and(Scalar::is_integer)
}

/// Whether `scalar` may be widened to a vector of `element` beside one. It must lose nothing,
/// though the type of a literal is not held against it.
fn fits_lane(scalar: Expr<'_>, element: Scalar) -> bool {
    match scalar.ty {
        Type::Scalar(from) if from.is_float() != element.is_float() => element.is_float(),
        Type::Scalar(from) => from.size() <= element.size() || scalar.is_constant(),
        _ => false,
    }
}

/// The type that the usual arithmetic conversions give two values.
pub(super) fn common_type(left: Expr<'_>, right: Expr<'_>) -> Option<Type> {
    match (left.ty, right.ty) {
        (Type::Scalar(a), Type::Scalar(b)) => Some(Type::Scalar(a.common(b))),
        (Type::Vector(..), Type::Vector(..)) => (left.ty == right.ty).then_some(left.ty),
        (Type::Vector(element, _), _) => fits_lane(right, element).then_some(left.ty),
        (_, Type::Vector(element, _)) => fits_lane(left, element).then_some(right.ty),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    fn promoted(&mut self, expr: Expr<'a>) -> Expr<'a> {
        let value = self.rvalue(expr);
        match value.ty {
            Type::Scalar(scalar) => self.convert(value, Type::Scalar(scalar.promoted())),
            _ => value,
        }
    }

    /// `+operand` without an operator, or else `-operand` and `~operand`.
    pub fn unary(&mut self, op: Option<UnaryOp>, operand: Expr<'a>, span: Span) -> Expr<'a> {
        let value = self.promoted(operand);
        match (op, value.ty.element()) {
            (None, Some(_)) => value,
            (Some(op), Some(element)) if op == UnaryOp::Negate || element.is_integer() => {
                self.make_unary(op, value, span)
            }
            _ => self.reject_type(value, "invalid operand of type"),
        }
    }

    /// `!operand`.
    pub fn logical_not(&mut self, operand: Expr<'a>, span: Span) -> Expr<'a> {
        let value = self.rvalue(operand);
        let truth =
            if value.ty.is_vector() { self.lane_conditions(value) } else { self.condition(value) };
        self.convert(self.make_unary(UnaryOp::Not, truth, span), truth_type(value.ty))
    }

    /// `left && right` if `op` is `And`, and `left || right` if it is `Or`.
    pub fn logical(&mut self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, at: Span) -> Expr<'a> {
        let span = left.span.to(right.span);
        let (left, right) = (self.rvalue(left), self.rvalue(right));
        if left.ty.is_vector() || right.ty.is_vector() {
            let Some(ty) = common_type(left, right) else {
                return self.reject_operands(left, right, at);
            };
            let [left, right] =
                [left, right].map(|side| self.lane_conditions(self.convert(side, ty)));
            return self.convert(self.make_binary(op, left, right, span), truth_type(ty));
        }
        let (left, right) = (self.condition(left), self.condition(right));
        let settled = self.constant((op == BinaryOp::Or).into(), Type::BOOL, span);
        let (then, otherwise) =
            if op == BinaryOp::Or { (settled, right) } else { (right, settled) };
        self.convert(self.make_conditional(left, then, otherwise, span), Type::INT)
    }

    /// An arithmetic, bitwise or comparing operator, which stands at `at`.
    pub fn binary(&mut self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, at: Span) -> Expr<'a> {
        use BinaryOp::*;
        let span = left.span.to(right.span);
        let (left, right) = (self.rvalue(left), self.rvalue(right));
        let result = match op {
            Shl | Shr => self.shift(op, left, right, span),
            _ if left.ty.element().is_none() || right.ty.element().is_none() => {
                self.address_operation(op, left, right, span)
            }
            _ => common_type(left, right).and_then(|ty| {
                self.note_outranking(left, right);
                let (left, right) = (self.convert(left, ty), self.convert(right, ty));
                Some(match op {
                    Rem | And | Or | Xor if ty.has_floats() => return None,
                    Add | Sub if ty.has_floats() && self.contracts => {
                        self.contracted(op, left, right, span)
                    }
                    _ if op.is_comparison() => {
                        self.convert(self.make_binary(op, left, right, span), truth_type(ty))
                    }
                    _ => self.make_binary(op, left, right, span),
                })
            }),
        };
        result.unwrap_or_else(|| self.reject_operands(left, right, at))
    }

    fn reject_operands(&mut self, left: Expr<'a>, right: Expr<'a>, at: Span) -> Expr<'a> {
        if !left.is_error() && !right.is_error() {
            let (a, b) = (self.types.name(left.ty), self.types.name(right.ty));
            let diagnostic = self.error(at, format!("invalid operands of types '{a}' and '{b}'"));
            match (left.ty, right.ty) {
                (Type::Vector(x, m), Type::Vector(y, n)) if m == n && x != y => {
                    diagnostic.help(format!(
                        "vectors never convert implicitly: use convert_{a} or convert_{b}"
                    ));
                }
                (Type::Vector(lane, _), Type::Scalar(scalar))
                | (Type::Scalar(scalar), Type::Vector(lane, _))
                    if scalar > lane =>
                {
                    diagnostic.help(format!(
                        "the scalar outranks the components: cast it to '{}'",
                        lane.name()
                    ));
                }
                _ => {}
            }
        }
        self.poison(left.span.to(right.span))
    }

    /// A sum or difference, fused with a product on either side.
    fn contracted(&self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, span: Span) -> Expr<'a> {
        let signed = |term: Expr<'a>| match op {
            BinaryOp::Sub => self.make_unary(UnaryOp::Negate, term, term.span),
            _ => term,
        };
        let fused = match (left.kind, right.kind) {
            (Kind::Binary(BinaryOp::Mul, a, b), _) => {
                MulAdd { factors: [a, b], addend: signed(right), addend_is_first: false }
            }
            (_, Kind::Binary(BinaryOp::Mul, a, b)) => MulAdd {
                factors: [signed(a), b],
                addend: left,
                addend_is_first: !left.is_previous(),
            },
            _ => return self.make_binary(op, left, right, span),
        };
        self.value(Kind::MulAdd(self.arena.alloc(fused)), left.ty, span)
    }

    /// Only the low bits of the count matter in OpenCL C.
    fn shift(
        &mut self,
        op: BinaryOp,
        left: Expr<'a>,
        count: Expr<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        let (left, count) = (self.promoted(left), self.promoted(count));
        let lanes_agree = !count.ty.is_vector() || count.ty.lanes() == left.ty.lanes();
        let element = left
            .ty
            .element()
            .filter(|_| has_integers(left.ty) && has_integers(count.ty) && lanes_agree)?;
        let count = self.convert(count, count.ty.with_element(element));
        let mask = self.constant((element.bits() - 1).into(), count.ty, span);
        let count = self.convert(self.make_binary(BinaryOp::And, count, mask, span), left.ty);
        Some(self.make_binary(op, left, count, span))
    }

    /// An operator with a pointer or a handle on either side.
    fn address_operation(
        &mut self,
        op: BinaryOp,
        left: Expr<'a>,
        right: Expr<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        use BinaryOp::*;
        Some(match (op, left.ty, right.ty) {
            (Add, Type::Pointer(_), count) if count.is_integer() => self.offset(left, right, span),
            (Add, count, Type::Pointer(_)) if count.is_integer() => {
                self.count_plus_pointer(left, right, span)
            }
            (Sub, Type::Pointer(_), count) if count.is_integer() => {
                let back = self.make_unary(UnaryOp::Negate, self.convert(right, Type::LONG), span);
                self.offset(left, back, span)
            }
            (Sub, Type::Pointer(a), Type::Pointer(b)) => {
                self.types.are_compatible(self.types[a].ty, self.types[b].ty).then_some(())?;
                let [left_bits, right_bits] = self.address_bits(left, right)?;
                let bytes =
                    self.convert(self.make_binary(Sub, left_bits, right_bits, span), Type::LONG);
                let (op, by) = match self.stride(left).unwrap_or(1) {
                    stride if stride.is_power_of_two() => (Shr, stride.ilog2().into()),
                    stride => (Div, stride),
                };
                self.make_binary(op, bytes, self.constant(by.into(), Type::LONG, span), span)
            }
            _ if op.is_comparison() => {
                let [left, right] = self.address_bits(left, right)?;
                self.convert(self.make_binary(op, left, right, span), Type::INT)
            }
            _ => return None,
        })
    }

    /// Two pointers or handles as integers that can be compared.
    fn address_bits(&mut self, left: Expr<'a>, right: Expr<'a>) -> Option<[Expr<'a>; 2]> {
        let ty = self.common_address_type(left, right)?;
        if let (Kind::Address(a, from), Kind::Address(b, to)) = (left.kind, right.kind)
            && a == b
        {
            return Some(
                [from, to]
                    .map(|offset| self.constant(offset as i64 as u128, Type::LONG, left.span)),
            );
        }
        Some([left, right].map(|side| match ty.is_handle() {
            true => self.handle_bits(side),
            false => self.convert(self.convert(side, ty), Type::ULONG),
        }))
    }

    /// The pointer or handle type that both values convert to.
    fn common_address_type(&mut self, left: Expr<'a>, right: Expr<'a>) -> Option<Type> {
        let is_address = |ty: Type| ty.is_pointer() || ty.is_handle();
        let (a, b) = match (left.ty, right.ty) {
            (a, b) if is_address(a) && (a == b || self.is_null(right)) => return Some(a),
            (_, b) if is_address(b) && self.is_null(left) => return Some(b),
            (Type::Pointer(a), Type::Pointer(b)) => (self.types[a], self.types[b]),
            (pointer @ Type::Pointer(_), other) | (other, pointer @ Type::Pointer(_))
                if other.is_integer() =>
            {
                self.warning(
                    Warning::PointerAndInteger,
                    left.span.to(right.span),
                    "a pointer is mixed with an integer",
                );
                return Some(pointer);
            }
            _ => return None,
        };
        let mut quals =
            [(a, b), (b, a)].into_iter().find(|(a, b)| a.space().encloses(b.space()))?.0.quals;
        quals.is_const = a.quals.is_const || b.quals.is_const;
        quals.is_volatile = a.quals.is_volatile || b.quals.is_volatile;
        quals.align = a.quals.align.into_iter().chain(b.quals.align).min();
        let is_compatible = self.types.are_compatible(a.ty, b.ty);
        if !is_compatible && a.ty != Type::Void && b.ty != Type::Void {
            let (a, b) = (self.types.name(left.ty), self.types.name(right.ty));
            self.warning(
                Warning::DistinctPointers,
                left.span.to(right.span),
                format!("'{a}' and '{b}' point to different types"),
            );
        }
        Some(
            self.types
                .pointer(QualType { ty: if is_compatible { a.ty } else { Type::Void }, quals }),
        )
    }

    /// `condition ? then : otherwise`, with its question mark at `at`.
    pub fn conditional(
        &mut self,
        [condition, then, otherwise]: [Expr<'a>; 3],
        at: Span,
    ) -> Expr<'a> {
        let span = condition.span.to(otherwise.span);
        let (condition, then, otherwise) =
            (self.rvalue(condition), self.rvalue(then), self.rvalue(otherwise));
        if condition.ty.is_vector() {
            return self.lane_conditional([condition, then, otherwise], at, span);
        }
        let ty = match (then.ty, otherwise.ty) {
            (Type::Void, _) | (_, Type::Void) => Some(Type::Void),
            (Type::Record(id), _) if self.types[id].kind == RecordKind::Closure => None,
            (a, b) if a == b && a.element().is_none() => Some(a),
            _ => common_type(then, otherwise).or_else(|| self.common_address_type(then, otherwise)),
        };
        let Some(ty) = ty else { return self.reject_operands(then, otherwise, at) };
        let condition = self.condition(condition);
        self.make_conditional(condition, self.convert(then, ty), self.convert(otherwise, ty), span)
    }

    /// `first ?: otherwise`, which evaluates `first` once.
    pub fn first_nonzero(&mut self, first: Expr<'a>, otherwise: Expr<'a>, at: Span) -> Expr<'a> {
        let mut kept = Vec::new();
        let value = self.keep(first, &mut kept);
        let result = self.conditional([value, value, otherwise], at);
        self.after(&kept, result)
    }

    pub(super) fn make_conditional(
        &self,
        condition: Expr<'a>,
        then: Expr<'a>,
        otherwise: Expr<'a>,
        span: Span,
    ) -> Expr<'a> {
        let operands = || self.arena.alloc([condition, then, otherwise]);
        let kind = match condition.kind {
            Kind::Error => return condition,
            Kind::Constant(0) => otherwise.kind,
            Kind::Constant(_) => then.kind,
            _ if matches!(then.ty, Type::Scalar(_))
                && then.is_constant()
                && otherwise.is_constant() =>
            {
                Kind::Select(operands())
            }
            _ => Kind::Conditional(operands()),
        };
        self.value(kind, then.ty, span)
    }

    /// The top bit of each lane of the condition chooses.
    fn lane_conditional(
        &mut self,
        [condition, then, otherwise]: [Expr<'a>; 3],
        at: Span,
        span: Span,
    ) -> Expr<'a> {
        if condition.ty.has_floats() {
            return self.reject_type(condition, "a vector condition must hold integers, unlike");
        }
        let ty = match (then.ty, otherwise.ty) {
            (Type::Scalar(a), Type::Scalar(b)) => {
                Some(condition.ty.with_element(a.max(b).as_element()))
            }
            _ => common_type(then, otherwise),
        };
        let Some(ty) = ty else { return self.reject_operands(then, otherwise, at) };
        let sizes_agree = self.types.size(ty) == self.types.size(condition.ty)
            || !(then.ty.is_vector() || otherwise.ty.is_vector());
        if ty.lanes() != condition.ty.lanes() || !sizes_agree {
            let (condition, ty) = (self.types.name(condition.ty), self.types.name(ty));
            self.error(
                at,
                format!(
                    "a condition of type '{condition}' cannot choose between values of type '{ty}'"
                ),
            )
            .note("their components must agree in number and size");
            return self.poison(span);
        }
        let truths = match condition.kind {
            Kind::Convert(truths @ Node { ty: Type::Vector(Scalar::Bool, _), .. }) => truths,
            _ => {
                let signed = self.convert(condition, truth_type(condition.ty));
                self.make_binary(BinaryOp::Lt, signed, self.constant(0, signed.ty, span), span)
            }
        };
        let (then, otherwise) = (self.convert(then, ty), self.convert(otherwise, ty));
        self.fold(Kind::Select(self.arena.alloc([truths, then, otherwise])), ty, span, |lane| {
            let arms = [otherwise.constant_lanes()?[lane], then.constant_lanes()?[lane]];
            Some(arms[truths.constant_lanes()?[lane] as usize])
        })
    }

    pub fn comma(&mut self, left: Expr<'a>, right: Expr<'a>) -> Expr<'a> {
        let (left, right) = (self.rvalue(left), self.rvalue(right));
        let discarded = if let Kind::Convert(inner) = left.kind { inner } else { left };
        let kind = if discarded.is_constant() { right.kind } else { Kind::Comma(left, right) };
        self.value(kind, right.ty, left.span.to(right.span))
    }

    /// `target = value`, or `target op= value` with its operator at `at`.
    pub fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: Expr<'a>,
        value: Expr<'a>,
        at: Span,
    ) -> Expr<'a> {
        let span = target.span.to(value.span);
        match self.new_value(op, target, value, at) {
            Some(value) => self.value(Kind::Assign(target, value), target.ty, span),
            None => self.poison(span),
        }
    }

    /// `++target` and `--target`, or their postfix forms.
    pub fn step(
        &mut self,
        op: BinaryOp,
        target: Expr<'a>,
        is_postfix: bool,
        span: Span,
    ) -> Expr<'a> {
        if matches!(target.ty, Type::Vector(element, _) if element.is_float()) {
            self.unportable(span, "'++' or '--' on a vector of floats");
        }
        // No vector is outranked by a `char`.
        let one = if matches!(target.ty, Type::Vector(..)) { Type::CHAR } else { Type::INT };
        match self.new_value(Some(op), target, self.constant(1, one, span), span) {
            Some(value) if is_postfix => self.value(Kind::Exchange(target, value), target.ty, span),
            Some(value) => self.value(Kind::Assign(target, value), target.ty, span),
            None => self.poison(span),
        }
    }

    fn new_value(
        &mut self,
        op: Option<BinaryOp>,
        target: Expr<'a>,
        value: Expr<'a>,
        at: Span,
    ) -> Option<Expr<'a>> {
        self.require_type(target.ty, target.span);
        self.is_modifiable(target).then(|| {
            let value = match op {
                Some(op) => {
                    self.binary(op, self.value(Kind::Previous, target.ty, target.span), value, at)
                }
                None => value,
            };
            self.coerce(value, target.ty)
        })
    }
}
