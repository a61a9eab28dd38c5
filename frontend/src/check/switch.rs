//! `switch` and its labels.

use std::collections::BTreeMap;

use super::{Checker, fold};
use crate::ast::{CaseRange, Expr, LabelId, Stmt, Switch};
use crate::source::Span;
use crate::types::{Scalar, Type};

/// A range of more values is tested by its bounds, rather than listed.
const MAX_LISTED: u128 = 128;

pub(super) struct OpenSwitch {
    scalar: Scalar,
    island: Option<usize>,
    cases: Vec<(u128, LabelId)>,
    ranges: Vec<CaseRange>,
    default: Option<(LabelId, Span)>,
    /// The first and last value of each case so far, counted from the least of the type.
    seen: BTreeMap<u128, (u128, Span)>,
}

impl<'a> Checker<'a> {
    /// Opens a switch, and returns its selector as the cases see it.
    pub fn begin_switch(&mut self, selector: Expr<'a>) -> Expr<'a> {
        let selector = self.rvalue(selector);
        let (selector, scalar) = match selector.ty {
            Type::Scalar(scalar) if scalar.is_integer() => (selector, scalar.promoted()),
            _ => (self.reject_type(selector, "a switch needs an integer, not"), Scalar::Long),
        };
        let flow = self.flow();
        flow.switches.push(OpenSwitch {
            scalar,
            island: flow.island(),
            cases: Vec::new(),
            ranges: Vec::new(),
            default: None,
            seen: BTreeMap::new(),
        });
        self.convert(selector, Type::Scalar(scalar))
    }

    pub fn end_switch(&mut self, selector: Expr<'a>, body: Stmt<'a>) -> Stmt<'a> {
        let flow = self.flow();
        let OpenSwitch { cases, ranges, default, seen, .. } =
            flow.switches.pop().expect("a switch is open");
        flow.placed_count -= seen.len() + usize::from(default.is_some());
        Stmt::Switch(self.arena.alloc(Switch {
            selector,
            cases: self.arena.alloc_slice_copy(&cases),
            ranges: self.arena.alloc_slice_copy(&ranges),
            default: default.map(|(label, _)| label),
            body,
        }))
    }

    /// `case first:` or `case first ... last:`.
    pub fn case_label(&mut self, first: Expr<'a>, last: Option<Expr<'a>>, span: Span) -> Stmt<'a> {
        self.add_case(first, last, span).map_or(Stmt::EMPTY, Stmt::Label)
    }

    fn add_case(&mut self, first: Expr<'a>, last: Option<Expr<'a>>, span: Span) -> Option<LabelId> {
        let written = self.case_bits(first)?;
        let last = last.map_or(Some(written), |last| self.case_bits(last))?;
        let scalar = self.enclosing_switch(span)?.scalar;
        let [first, last] = [written, last].map(|bits| fold::wrap(bits, scalar));
        let [low, high] = [first, last].map(|bits| bits ^ u128::from(scalar.is_signed()) << 127);
        let extent = high.checked_sub(low)?;
        let is_listed = extent < MAX_LISTED;
        self.may_imply(if is_listed { extent as u64 } else { 0 }, span).then_some(())?;

        let label = self.flow().place_label(span);
        let switch = self.flow().switches.last_mut()?;
        let before = switch.seen.range(..=high).next_back();
        if let Some((_, &(_, earlier))) = before.filter(|(_, (end, _))| *end >= low) {
            let message = format!("duplicate 'case {}'", written as i128);
            self.error(span, message).label(earlier, "first used here");
            return None;
        }
        switch.seen.insert(low, (high, span));
        if is_listed {
            switch.cases.extend((0..=extent).map(|step| (first.wrapping_add(step), label)));
        } else {
            switch.ranges.push(CaseRange { first, extent, label });
        }
        Some(label)
    }

    /// Only the bits matter, and they may be those of a value beyond `i128`.
    fn case_bits(&mut self, value: Expr<'a>) -> Option<u128> {
        let value = self.rvalue(value);
        self.integer_constant(value)?;
        Some(value.constant_lanes()?[0])
    }

    pub fn default_label(&mut self, span: Span) -> Stmt<'a> {
        let Some(earlier) = self.enclosing_switch(span).map(|switch| switch.default) else {
            return Stmt::EMPTY;
        };
        if let Some((_, earlier)) = earlier {
            self.error(span, "duplicate 'default'").label(earlier, "first used here");
        }
        let label = self.flow().place_label(span);
        self.flow().switches.last_mut().expect("a switch is open").default = Some((label, span));
        Stmt::Label(label)
    }

    /// The switch that a label at `span` belongs to; if there is none, says so.
    fn enclosing_switch(&mut self, span: Span) -> Option<&OpenSwitch> {
        let flow = self.flow();
        if flow.switches.last().is_none_or(|switch| switch.island != flow.island()) {
            self.error(span, "this label is not within a switch");
            return None;
        }
        self.flow().switches.last()
    }
}
