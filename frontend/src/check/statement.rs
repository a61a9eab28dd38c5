//! Statements, and where each kind of jump may go.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::{Checker, Name, fold};
use crate::ast::{Expr, Kind, LabelId, Stmt, Switch};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{Scalar, Type};
use crate::warning::Warning;

/// The jumps of one function.
#[derive(Default)]
pub(super) struct Flow {
    labels: PrimaryMap<LabelId, Option<Placed>>,
    named: FxHashMap<Symbol, LabelId>,
    /// The labels that `__label__` has made local to an open block, with those that they hide.
    declared: Vec<(Symbol, Option<LabelId>)>,
    gotos: Vec<Goto>,
    placed_count: usize,
    loops: usize,
    switches: Vec<OpenSwitch>,
    /// For each statement expression, the gotos within it: only they may jump to its labels.
    islands: Vec<Range<usize>>,
    open_islands: Vec<usize>,
    returns: bool,
}

#[derive(Clone, Copy)]
struct Placed {
    span: Span,
    island: Option<usize>,
}

struct Goto {
    name: Name,
    target: LabelId,
}

struct OpenSwitch {
    scalar: Scalar,
    island: Option<usize>,
    cases: Vec<(u128, LabelId)>,
    /// Each value so far; none stands for `default`.
    seen: FxHashMap<Option<u128>, (LabelId, Span)>,
}

impl Flow {
    pub fn has_goto(&self) -> bool {
        !self.gotos.is_empty()
    }

    pub fn in_switch(&self) -> bool {
        !self.switches.is_empty()
    }

    fn named_label(&mut self, symbol: Symbol) -> LabelId {
        *self.named.entry(symbol).or_insert_with(|| self.labels.push(None))
    }

    fn island(&self) -> Option<usize> {
        self.open_islands.last().copied()
    }
}

impl<'a> Checker<'a> {
    fn flow(&mut self) -> &mut Flow {
        &mut self.frame().flow
    }

    /// Grows with each label that can be reached from outside the statements since it was read.
    pub fn entry_count(&mut self) -> usize {
        self.flow().placed_count
    }

    /// What a constant condition rules out is dropped, unless it `has_entries`. It may then use
    /// functions that are never defined.
    pub fn if_statement(
        &self,
        condition: Expr<'a>,
        then: Stmt<'a>,
        otherwise: Option<Stmt<'a>>,
        has_entries: bool,
    ) -> Stmt<'a> {
        match condition.kind {
            Kind::Constant(0) if !has_entries => otherwise.unwrap_or(Stmt::EMPTY),
            Kind::Constant(_) if !has_entries => then,
            _ => Stmt::If(
                condition,
                self.arena.alloc(then),
                otherwise.map(|other| &*self.arena.alloc(other)),
            ),
        }
    }

    pub fn enter_loop(&mut self) {
        self.flow().loops += 1;
    }

    pub fn leave_loop(&mut self) {
        self.flow().loops -= 1;
    }

    pub fn break_statement(&mut self, span: Span) -> Stmt<'a> {
        if self.flow().loops == 0 && !self.flow().in_switch() {
            self.error(span, "'break' is not within a loop or switch");
        }
        Stmt::Break
    }

    pub fn continue_statement(&mut self, span: Span) -> Stmt<'a> {
        if self.flow().loops == 0 {
            self.error(span, "'continue' is not within a loop");
        }
        Stmt::Continue
    }

    pub fn return_statement(&mut self, value: Option<Expr<'a>>, span: Span) -> Stmt<'a> {
        let value = value.map(|value| self.rvalue(value));
        self.flow().returns = true;
        let result = *self.frame().result.get_or_insert(value.map_or(Type::Void, |value| value.ty));
        match (value, result) {
            (None, Type::Void | Type::Error) => {}
            (None, _) => {
                self.error(
                    span,
                    format!("'return' needs a value of type '{}'", self.types.name(result)),
                );
            }
            (Some(value), Type::Void) if value.ty != Type::Void => {
                self.reject_type(value, "a void function cannot return a value of type");
            }
            (Some(value), _) => return Stmt::Return(Some(self.coerce(value, result))),
        }
        Stmt::Return(None)
    }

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
            seen: FxHashMap::default(),
        });
        self.convert(selector, Type::Scalar(scalar))
    }

    pub fn end_switch(&mut self, selector: Expr<'a>, body: Stmt<'a>) -> Stmt<'a> {
        let flow = self.flow();
        let OpenSwitch { cases, seen, .. } = flow.switches.pop().expect("a switch is open");
        flow.placed_count -= seen.len();
        let default = seen.get(&None).map(|&(label, _)| label);
        Stmt::Switch(self.arena.alloc(Switch {
            selector,
            cases: self.arena.alloc_slice_copy(&cases),
            default,
            body,
        }))
    }

    /// `case first:` or `case first ... last:`.
    pub fn case_range(&mut self, first: Expr<'a>, last: Option<Expr<'a>>, span: Span) -> Stmt<'a> {
        let written = self.rvalue(first);
        let Some(first) = self.integer_constant(written) else { return Stmt::EMPTY };
        let Some(last) = last.and_then(|last| self.integer_constant(last)) else {
            // Only the bits matter, and they may be those of a value beyond `i128`.
            return self.case_label(written.constant_lanes().map(|bits| bits[0] as i128), span);
        };
        if !self.may_imply(last.saturating_sub(first).clamp(0, u64::MAX.into()) as u64, span) {
            return Stmt::EMPTY;
        }
        let labels: Vec<_> =
            (first..=last).map(|value| self.case_label(Some(value), span)).collect();
        Stmt::Block(self.arena.alloc_slice_copy(&labels))
    }

    /// `case value:`, or `default:` without one.
    pub fn case_label(&mut self, value: Option<i128>, span: Span) -> Stmt<'a> {
        let flow = self.flow();
        let island = flow.island();
        let Some(switch) = flow.switches.last_mut().filter(|switch| switch.island == island) else {
            self.error(span, "this label is not within a switch");
            return Stmt::EMPTY;
        };
        let bits = value.map(|value| fold::wrap(value as u128, switch.scalar));
        let label = flow.labels.push(Some(Placed { span, island }));
        switch.cases.extend(bits.map(|bits| (bits, label)));
        flow.placed_count += 1;
        if let Some((_, earlier)) = switch.seen.insert(bits, (label, span)) {
            let what = value.map_or("default".into(), |value| format!("case {value}"));
            self.error(span, format!("duplicate '{what}'")).label(earlier, "first used here");
        }
        Stmt::Label(label)
    }

    pub fn named_label(&mut self, name: Name) -> Stmt<'a> {
        let flow = self.flow();
        let (label, island) = (flow.named_label(name.symbol), flow.island());
        flow.placed_count += 1;
        if let Some(earlier) = flow.labels[label].replace(Placed { span: name.span, island }) {
            self.report_redefinition(name, earlier.span);
        }
        Stmt::Label(label)
    }

    pub fn declare_label(&mut self, name: Name) {
        let flow = self.flow();
        let hidden = flow.named.insert(name.symbol, flow.labels.push(None));
        flow.declared.push((name.symbol, hidden));
    }

    pub fn declared_label_count(&mut self) -> usize {
        self.flow().declared.len()
    }

    /// Ends the scope of the declared labels after the first `count`.
    pub fn forget_labels(&mut self, count: usize) {
        let flow = self.flow();
        for (symbol, hidden) in flow.declared.drain(count..).rev() {
            flow.named.remove(&symbol);
            flow.named.extend(hidden.map(|label| (symbol, label)));
        }
    }

    pub fn goto_statement(&mut self, name: Name) -> Stmt<'a> {
        let flow = self.flow();
        let target = flow.named_label(name.symbol);
        flow.gotos.push(Goto { name, target });
        Stmt::Goto(target)
    }

    pub fn begin_statement_expression(&mut self) {
        let flow = self.flow();
        flow.open_islands.push(flow.islands.len());
        flow.islands.push(flow.gotos.len()..usize::MAX);
    }

    pub fn end_statement_expression(&mut self, statements: &'a [Stmt<'a>], span: Span) -> Expr<'a> {
        let flow = self.flow();
        let island = flow.open_islands.pop().expect("a statement expression is open");
        flow.islands[island].end = flow.gotos.len();
        let (statements, value) = match statements {
            [rest @ .., Stmt::Expr(last)] => (rest, Some(*last)),
            _ => (statements, None),
        };
        let ty = value.map_or(Type::Void, |value| value.ty);
        self.value(Kind::Statements(self.arena.alloc((Stmt::Block(statements), value))), ty, span)
    }

    /// What can only be checked once the whole body is read.
    pub(super) fn check_jumps(&mut self) {
        let Some(frame) = self.frames.last() else { return };
        let flow = &frame.flow;
        for (index, Goto { name, target }) in flow.gotos.iter().enumerate() {
            match flow.labels[*target] {
                None => {
                    let message =
                        format!("use of undeclared label '{}'", self.symbols.text(name.symbol));
                    self.diagnostics.error(name.span, message);
                }
                Some(Placed { span, island: Some(island) })
                    if !flow.islands[island].contains(&index) =>
                {
                    self.diagnostics
                        .error(name.span, "cannot jump into a statement expression")
                        .label(span, "the label is here");
                }
                Some(_) => {}
            }
        }
        if !flow.returns
            && !matches!(frame.result, None | Some(Type::Void | Type::Error))
            && !self.diagnostics.has_errors()
        {
            self.warning(
                Warning::ReturnType,
                self.program.functions[frame.function].span,
                "this function never returns its value",
            );
        }
    }
}
