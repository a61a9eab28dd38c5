//! Statements, and where each kind of jump may go.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::switch::OpenSwitch;
use super::{Checker, Name};
use crate::ast::{Expr, Kind, LabelId, Stmt};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::Type;
use crate::warning::Warning;

/// The jumps of one function.
#[derive(Default)]
pub(super) struct Flow {
    labels: PrimaryMap<LabelId, Option<Placed>>,
    named: FxHashMap<Symbol, LabelId>,
    /// The labels that `__label__` has made local to an open block, with those that they hide.
    declared: Vec<(Symbol, Option<LabelId>)>,
    gotos: Vec<Goto>,
    pub placed_count: usize,
    loops: usize,
    pub switches: Vec<OpenSwitch>,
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

    /// A new label without a name, at the current point.
    pub fn place_label(&mut self, span: Span) -> LabelId {
        self.placed_count += 1;
        self.labels.push(Some(Placed { span, island: self.island() }))
    }

    pub fn island(&self) -> Option<usize> {
        self.open_islands.last().copied()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn flow(&mut self) -> &mut Flow {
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
