//! Statements.

use spirv::Op;

use super::Emitter;
use crate::ast::{CaseRange, Expr, LabelId, Loop, Stmt, Switch, Unroll};
use crate::builder::{Label, Value};
use crate::types::Type;
use crate::with_stack;

impl<'a> Emitter<'a> {
    pub(super) fn statement(&mut self, statement: &Stmt<'a>) {
        with_stack(|| match *statement {
            Stmt::Expr(expr) => {
                self.begin_statement(expr.span);
                self.value(expr);
            }
            Stmt::Declare(local, init) => {
                self.begin_statement(local.span);
                self.declare(local, init);
                self.describe_local(local, None);
            }
            Stmt::Block(statements) => self.in_block(statements, |this| {
                statements.iter().for_each(|statement| this.statement(statement))
            }),
            Stmt::If(condition, then, otherwise) => self.if_statement(condition, then, otherwise),
            Stmt::Loop(repetition) => self.loop_statement(repetition),
            Stmt::Switch(switch) => self.switch_statement(switch),
            Stmt::Label(label) => {
                let label = self.label(label);
                self.b.start(label);
            }
            Stmt::Goto(label) => {
                let label = self.label(label);
                self.b.jump(label);
            }
            Stmt::Break => drop(
                self.b.jump(*self.frame.breaks.last().expect("checked to be in a loop or switch")),
            ),
            Stmt::Continue => {
                self.b.jump(*self.frame.continues.last().expect("checked to be in a loop"));
            }
            Stmt::Return(value) => self.return_statement(value),
        });
    }

    fn label(&mut self, label: LabelId) -> Label {
        *self.frame.labels[label].get_or_insert_with(|| self.b.label())
    }

    fn test(&mut self, condition: Expr<'a>, then: Label, otherwise: Label) {
        self.begin_statement(condition.span);
        self.branch(condition, then, otherwise);
    }

    fn if_statement(&mut self, condition: Expr<'a>, then: &Stmt<'a>, otherwise: Option<&Stmt<'a>>) {
        let (start, join) = (self.b.label(), self.b.label());
        let other_start = if otherwise.is_some() { self.b.label() } else { join };
        self.test(condition, start, other_start);
        self.b.start(start);
        self.statement(then);
        if let Some(otherwise) = otherwise {
            self.b.jump(join);
            self.b.start(other_start);
            self.statement(otherwise);
        }
        self.b.start(join);
    }

    fn loop_statement(&mut self, repetition: &Loop<'a>) {
        let Loop { condition, tests_first, step, ref body, unroll } = *repetition;
        let [header, latch, exit] = [(); 3].map(|()| self.b.label());
        self.b.start(header);
        if let Some(Unroll(count)) = unroll {
            self.b.hint_unroll(exit, latch, count);
        }
        if let Some(condition) = condition.filter(|_| tests_first) {
            let start = self.b.label();
            self.test(condition, start, exit);
            self.b.start(start);
        } else if unroll.is_some() {
            // A header with a hint must end in a branch, which the body's first block need not.
            let start = self.b.label();
            self.b.start(start);
        }
        self.frame.breaks.push(exit);
        self.frame.continues.push(latch);
        self.statement(body);
        self.frame.breaks.pop();
        self.frame.continues.pop();
        self.b.start(latch);
        if let Some(step) = step {
            self.statement(&Stmt::Expr(step));
        }
        match condition.filter(|_| !tests_first) {
            Some(condition) => self.test(condition, header, exit),
            None => drop(self.b.jump(header)),
        }
        self.b.start(exit);
    }

    fn switch_statement(&mut self, switch: &Switch<'a>) {
        self.begin_statement(switch.selector.span);
        let (selector, exit) = (self.value(switch.selector), self.b.label());
        let cases: Vec<_> =
            switch.cases.iter().map(|&(value, label)| (value, self.label(label))).collect();
        let default = switch.default.map_or(exit, |label| self.label(label));
        let unlisted = if switch.ranges.is_empty() { default } else { self.b.label() };
        self.b.switch(selector, &cases, unlisted);
        if unlisted != default {
            self.b.start(unlisted);
            switch.ranges.iter().for_each(|range| self.test_range(selector, range));
            self.b.jump(default);
        }
        self.frame.breaks.push(exit);
        self.statement(&switch.body);
        self.frame.breaks.pop();
        self.b.start(exit);
    }

    /// Jumps to the label of `range` if `selector` is in it, and otherwise goes on.
    fn test_range(&mut self, selector: Value, range: &CaseRange) {
        let [first, extent] =
            [range.first, range.extent].map(|bits| self.b.number(selector.ty, bits).id);
        let distance = self.b.op(Op::ISub, selector.ty, &[selector.id, first]);
        let is_inside = self.b.op(Op::ULessThanEqual, Type::BOOL, &[distance.id, extent]);
        let (inside, outside) = (self.label(range.label), self.b.label());
        self.b.branch(is_inside.id, inside, outside);
        self.b.start(outside);
    }

    fn return_statement(&mut self, value: Option<Expr<'a>>) {
        if let Some(expr) = value {
            self.begin_statement(expr.span);
            let value = self.value(expr);
            match self.frame.result {
                Some(result) => self.store_at(result, value),
                None if expr.ty == Type::Void => {}
                None => return self.b.leave(Op::ReturnValue, &[value.id]),
            }
        }
        self.b.leave(Op::Return, &[]);
    }
}
