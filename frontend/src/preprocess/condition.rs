//! The expressions of `#if` and `#elif` (C99 6.10.1), in the widest integers, which have 128 bits.

use super::include::Inclusion;
use super::{MAX_NESTING, Preprocessor, Result};
use crate::literal::{self, Number, Precision};
use crate::source::Span;
use crate::symbol::Interner;
use crate::token::{Punct, Token, TokenKind};

impl Preprocessor<'_, '_> {
    pub(super) fn condition(&mut self, directive: Span, line: &[Token]) -> Result<bool> {
        let mut tokens = Vec::new();
        self.push_isolated(line);
        loop {
            let mut token = self.next_expanded()?;
            let truth = match self.text(token) {
                _ if token.kind == TokenKind::End => break,
                "defined" => Some(self.defined_operator(token.span)?),
                "__has_include" => Some(self.has_include(token, Inclusion::Plain)?),
                "__has_include_next" => Some(self.has_include(token, Inclusion::Next)?),
                _ => None,
            };
            if let Some(truth) = truth {
                token.kind = TokenKind::Number;
                token.symbol = self.symbols.intern(if truth { "1" } else { "0" });
            }
            tokens.push(token);
        }
        match evaluate(&tokens, &self.symbols, line.last().map_or(directive, |last| last.span)) {
            Ok(value) => Ok(value != 0),
            Err((span, message)) => self.abort(span, message),
        }
    }

    fn defined_operator(&mut self, operator: Span) -> Result<bool> {
        let mut name = self.next_unexpanded()?;
        let parenthesized = name.is(Punct::LParen);
        if parenthesized {
            name = self.next_unexpanded()?;
        }
        if name.kind != TokenKind::Ident
            || parenthesized && !self.next_unexpanded()?.is(Punct::RParen)
        {
            return self.abort(operator, "expected 'defined NAME' or 'defined(NAME)'");
        }
        self.is_defined(name.symbol)
    }
}

type Evaluated<T> = std::result::Result<T, (Span, String)>;

/// The value of `tokens`, in which names count as 0. Errors about a missing token point at `end`.
pub(super) fn evaluate(tokens: &[Token], symbols: &Interner, end: Span) -> Evaluated<i128> {
    let mut evaluator = Evaluator { tokens, symbols, end, depth: 0 };
    let value = evaluator.expression(true)?;
    if evaluator.tokens.is_empty() { Ok(value.bits) } else { evaluator.expected("an operator") }
}

#[derive(Clone, Copy)]
struct Value {
    bits: i128,
    unsigned: bool,
}

impl Value {
    fn signed(bits: impl Into<i128>) -> Value {
        Value { bits: bits.into(), unsigned: false }
    }
}

/// In each rule, `live` is false in an operand that is parsed but not evaluated.
struct Evaluator<'a> {
    tokens: &'a [Token],
    symbols: &'a Interner,
    end: Span,
    depth: usize,
}

impl Evaluator<'_> {
    fn expression(&mut self, live: bool) -> Evaluated<Value> {
        let mut value = self.conditional(live)?;
        while self.eat(Punct::Comma) {
            value = self.conditional(live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Evaluated<Value> {
        let test = self.binary(0, live)?;
        if !self.eat(Punct::Question) {
            return Ok(test);
        }
        let holds = test.bits != 0;
        let then = self.nested(|this| this.conditional(live && holds))?;
        if !self.eat(Punct::Colon) {
            return self.expected("':'");
        }
        let otherwise = self.nested(|this| this.conditional(live && !holds))?;
        let bits = if holds { then.bits } else { otherwise.bits };
        Ok(Value { bits, unsigned: then.unsigned || otherwise.unsigned })
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn binary(&mut self, floor: u8, live: bool) -> Evaluated<Value> {
        let mut left = self.unary(live)?;
        while let [Token { kind: TokenKind::Punct(operator), span, .. }, ref rest @ ..] =
            *self.tokens
            && precedence(operator) > floor
        {
            self.tokens = rest;
            let decided = operator == if left.bits == 0 { Punct::AmpAmp } else { Punct::PipePipe };
            let right = self.nested(|this| this.binary(precedence(operator), live && !decided))?;
            if live && right.bits == 0 && matches!(operator, Punct::Slash | Punct::Percent) {
                return Err((span, "division by zero in #if".into()));
            }
            left = apply(operator, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Evaluated<Value> {
        use Punct::{Bang, LParen, Minus, Plus, RParen, Tilde};
        let Some((&token, rest)) = self.tokens.split_first() else {
            return self.expected("a value");
        };
        self.tokens = rest;
        let text = token.text(self.symbols);
        let value = match token.kind {
            TokenKind::Ident if self.eat(LParen) => Err(format!("'{text}' is not a macro")),
            TokenKind::Ident => Ok(Value::signed(text == "true")),
            TokenKind::Char => literal::character(text).map(Value::signed),
            TokenKind::Number => integer(text),
            TokenKind::Punct(LParen) => {
                let inner = self.nested(|this| this.expression(live))?;
                return if self.eat(RParen) { Ok(inner) } else { self.expected("')'") };
            }
            TokenKind::Punct(operator @ (Plus | Minus | Tilde | Bang)) => {
                let operand = self.nested(|this| this.unary(live))?;
                Ok(match operator {
                    Minus => Value { bits: operand.bits.wrapping_neg(), ..operand },
                    Tilde => Value { bits: !operand.bits, ..operand },
                    Bang => Value::signed(operand.bits == 0),
                    _ => operand,
                })
            }
            _ => Err(format!("expected a value in #if, not '{text}'")),
        };
        value.map_err(|message| (token.span, message))
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Evaluated<Value>) -> Evaluated<Value> {
        if self.depth == MAX_NESTING {
            return Err((self.here(), format!("#if is nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let value = rule(self);
        self.depth -= 1;
        value
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let found = self.tokens.first().is_some_and(|token| token.is(punct));
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn here(&self) -> Span {
        self.tokens.first().map_or(self.end, |token| token.span)
    }

    fn expected<T>(&self, what: &str) -> Evaluated<T> {
        Err((self.here(), format!("expected {what} in #if")))
    }
}

fn integer(text: &str) -> std::result::Result<Value, String> {
    let Number::Integer { value, .. } = literal::number(text, Precision::Double)? else {
        return Err("#if cannot use floating constants".into());
    };
    let bits = value as i128;
    Ok(Value { bits, unsigned: text.contains(['u', 'U']) || bits < 0 })
}

/// How tightly a binary operator binds; 0 for any other token.
fn precedence(operator: Punct) -> u8 {
    use Punct::*;
    match operator {
        PipePipe => 1,
        AmpAmp => 2,
        Pipe => 3,
        Caret => 4,
        Amp => 5,
        EqEq | Ne => 6,
        Lt | Gt | Le | Ge => 7,
        Shl | Shr => 8,
        Plus | Minus => 9,
        Star | Slash | Percent => 10,
        _ => 0,
    }
}

fn apply(operator: Punct, left: Value, right: Value) -> Value {
    use Punct::*;
    let unsigned = left.unsigned || right.unsigned && !matches!(operator, Shl | Shr);
    let (a, b) = (left.bits, right.bits);
    let order = if unsigned { (a as u128).cmp(&(b as u128)) } else { a.cmp(&b) };
    let count = b.clamp(0, 127);
    let bits = match operator {
        PipePipe => return Value::signed(a != 0 || b != 0),
        AmpAmp => return Value::signed(a != 0 && b != 0),
        EqEq => return Value::signed(order.is_eq()),
        Ne => return Value::signed(order.is_ne()),
        Lt => return Value::signed(order.is_lt()),
        Gt => return Value::signed(order.is_gt()),
        Le => return Value::signed(order.is_le()),
        Ge => return Value::signed(order.is_ge()),
        Pipe => a | b,
        Caret => a ^ b,
        Amp => a & b,
        Plus => a.wrapping_add(b),
        Minus => a.wrapping_sub(b),
        Star => a.wrapping_mul(b),
        Shl => a << count,
        Shr if unsigned => (a as u128 >> count) as i128,
        Shr => a >> count,
        _ if b == 0 => 0,
        Slash if unsigned => (a as u128 / b as u128) as i128,
        Slash => a.wrapping_div(b),
        _ if unsigned => (a as u128 % b as u128) as i128,
        _ => a.wrapping_rem(b),
    };
    Value { bits, unsigned }
}
