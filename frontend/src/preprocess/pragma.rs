//! `#pragma` and `_Pragma`.
//!
//! A pragma that changes a program's meaning in clang is honoured or refused. The others only
//! permit optimisations, or are unknown to clang too, and are ignored as C requires.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::define::Meaning;
use super::{Preprocessor, Result, condition};
use crate::attribute::Attribute;
use crate::literal::{self, Number, Precision};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Pragma, PragmaKind, Punct, Token, TokenKind};
use crate::warning::{Level, Warning, Warnings};

/// What pragmas have pushed.
#[derive(Default)]
pub(super) struct Stacks {
    macros: FxHashMap<Symbol, Vec<Meaning>>,
    warnings: Vec<Warnings>,
    packing: Option<u32>,
    /// Each earlier packing, with the label that it was pushed under.
    packings: Vec<(Symbol, Option<u32>)>,
    /// For each open `clang attribute push`, its namespace and whether it makes functions
    /// overloadable.
    attributes: Vec<(Symbol, bool)>,
}

/// How deep `pack` and `clang attribute` may push, since a pop may search them.
const MAX_PUSHES: usize = 1024;

impl Preprocessor<'_, '_> {
    pub(super) fn pragma_operator(&mut self, operator: Token) -> Result {
        let mut expect = |kind| match self.next_expanded()? {
            token if token.kind == kind => Ok(token),
            _ => self.abort(operator.span, "expected '_Pragma(\"text\")'"),
        };
        expect(TokenKind::Punct(Punct::LParen))?;
        let string = expect(TokenKind::String)?;
        expect(TokenKind::Punct(Punct::RParen))?;
        let quoted = self.text(string).trim_start_matches('L');
        let text = quoted[1..quoted.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
        let line = self.tokenize("<_Pragma>", text)?;
        self.pragma(operator.span, &line)
    }

    pub(super) fn pragma(&mut self, span: Span, line: &[Token]) -> Result {
        let words: Vec<&str> = line.iter().map(|&token| self.text(token)).collect();
        let kind = match words[..] {
            ["once"] => {
                self.set_include_once();
                return Ok(());
            }
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let (is_push, name) = (action == "push_macro", name.trim_matches('"').to_owned());
                return self.save_or_restore(is_push, &name);
            }
            ["message", ..] | ["GCC", "warning", ..] => {
                let text = self.message(line)?;
                self.diagnostics.warning(Warning::PragmaMessage, span, text);
                return Ok(());
            }
            ["GCC", "error", ..] => {
                let text = self.message(line)?;
                return self.error(span, text);
            }
            ["clang" | "GCC", "diagnostic", ..] => self.diagnostic(&line[2..]),
            ["clang", "attribute", ..] => self.attribute(span, &line[2..])?,
            ["weak", _] => PragmaKind::Weak(line[1].symbol),
            ["weak" | "redefine_extname", ..]
            | ["clang", "fp", "eval_method", "(", "double" | "extended", ..] => {
                return self
                    .error(span, format!("'#pragma {}' is not supported", self.spell(line)));
            }
            ["STDC", "FENV_ROUND", mode] if !matches!(mode, "FE_TONEAREST" | "FE_DYNAMIC") => {
                return self.ignore(span, "the device always rounds to nearest".into());
            }
            ["nounroll"] | ["GCC", "nounroll"] => PragmaKind::Unroll(Some(1)),
            ["unroll", ..] => self.unroll(&line[1..])?,
            ["GCC", "unroll", ..] => self.unroll(&line[2..])?,
            ["clang", "loop", ..] => match clause(&words, &["unroll", "unroll_count"]) {
                Some(at) if words[at.clone()] == ["disable"] => PragmaKind::Unroll(Some(1)),
                Some(at) => self.unroll(&line[at])?,
                None => return Ok(()),
            },
            ["pack", ..] => match self.pack(span, &line[1..])? {
                Some(kind) => kind,
                None => return self.ignore(span, "expected (n), (), (push, n) or (pop)".into()),
            },
            ["options", "align", "=", "reset"] | ["align", "=", "reset"] => {
                self.pop_packing(Symbol::EMPTY);
                PragmaKind::Pack(self.stacks.packing)
            }
            ["options", "align", "=", mode] | ["align", "=", mode] => {
                let packing = (mode == "packed").then_some(1);
                self.push_packing(span, Symbol::EMPTY)?;
                self.stacks.packing = packing;
                PragmaKind::Pack(packing)
            }
            ["clang", "fp", ..] => {
                let is_off = |name| clause(&words, &[name]).map(|at| words[at] == ["off"]);
                let [keeps_order, keeps_apart] = ["reassociate", "contract"].map(is_off);
                if keeps_order == Some(true) {
                    let (before, kind) = (self.output.len(), PragmaKind::ExactOrder);
                    self.pragmas.push(Pragma { before, kind, span });
                }
                let Some(keeps_apart) = keeps_apart else { return Ok(()) };
                PragmaKind::FpContract(!keeps_apart)
            }
            ["float_control", "(", "precise", ",", "off", ..] => return Ok(()),
            ["float_control", "(", "precise", ..] => PragmaKind::ExactOrder,
            ["OPENCL" | "STDC", "FP_CONTRACT", state @ ("ON" | "OFF" | "DEFAULT")] => {
                PragmaKind::FpContract(state != "OFF")
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", ..] => {
                return self.ignore(span, "expected ON, OFF or DEFAULT".into());
            }
            ["OPENCL", "EXTENSION", name, ":", "enable" | "disable", ..] => {
                if name != "all" && !self.options.device.has(name) {
                    return self.ignore(span, format!("the device has no extension '{name}'"));
                }
                // Every extension that is supported is always on.
                return Ok(());
            }
            ["OPENCL", "EXTENSION", ..] => {
                return self.ignore(span, "expected 'name : enable' or 'name : disable'".into());
            }
            _ => return Ok(()),
        };
        self.pragmas.push(Pragma { before: self.output.len(), kind, span });
        Ok(())
    }

    /// The count is only a hint, so one that needs more than `#if` can compute is left out.
    fn unroll(&mut self, count: &[Token]) -> Result<PragmaKind> {
        let count = self.expand_line(count)?;
        let is_arithmetic = count.iter().all(|token| token.kind != TokenKind::Ident);
        let value = condition::evaluate(&count, &self.symbols, Span::NONE).ok();
        let value = value.filter(|_| is_arithmetic).and_then(|count| count.max(1).try_into().ok());
        Ok(PragmaKind::Unroll(value))
    }

    fn save_or_restore(&mut self, is_push: bool, name: &str) -> Result {
        let name = self.symbols.intern(name);
        let current = self.meaning(name)?.clone();
        let saved = self.stacks.macros.entry(name).or_default();
        if is_push {
            saved.push(current);
        } else if let Some(meaning) = saved.pop() {
            self.set_meaning(name, meaning);
        }
        Ok(())
    }

    /// The strings of `line`, joined.
    fn message(&mut self, line: &[Token]) -> Result<String> {
        let strings = self.expand_line(line)?.into_iter().filter(|it| it.kind == TokenKind::String);
        Ok(strings.map(|string| self.text(string).trim_matches('"')).collect())
    }

    fn diagnostic(&mut self, operands: &[Token]) -> PragmaKind {
        let words: Vec<&str> = operands.iter().map(|token| token.text(&self.symbols)).collect();
        let policy = &mut self.diagnostics.policy;
        match words[..] {
            ["push"] => self.stacks.warnings.push(*policy),
            ["pop"] => *policy = self.stacks.warnings.pop().unwrap_or(*policy),
            [action, option] if let Some(name) = option.trim_matches('"').strip_prefix("-W") => {
                match action {
                    "ignored" => policy.set(name, Level::Ignored),
                    "warning" => policy.set(name, Level::Warning),
                    "error" | "fatal" => policy.set(name, Level::Error),
                    _ => {}
                }
            }
            _ => {}
        }
        PragmaKind::Warnings(*policy)
    }

    /// `[namespace .] push [(attributes, apply_to = subjects)]`, `(...)` or `[namespace .] pop`.
    fn attribute(&mut self, span: Span, operands: &[Token]) -> Result<PragmaKind> {
        let (namespace, operands) = match operands {
            [name, dot, rest @ ..] if dot.is(Punct::Dot) => (name.symbol, rest),
            _ => (Symbol::EMPTY, operands),
        };
        self.check_pushes(span, self.stacks.attributes.len())?;
        let operands = self.expand_line(operands)?;
        let words: Vec<&str> = operands.iter().map(|token| token.text(&self.symbols)).collect();
        let open = &mut self.stacks.attributes;
        match words.first() {
            Some(&"push") => open.push((namespace, false)),
            Some(&"pop") if let Some(at) = open.iter().rposition(|it| it.0 == namespace) => {
                open.remove(at);
            }
            _ => {}
        }
        for &name in words.iter().take_while(|&&word| word != "apply_to") {
            match (Attribute::named(name), open.last_mut()) {
                (Some(Attribute::Overloadable), Some(latest)) => latest.1 = true,
                (
                    None | Some(Attribute::Inert | Attribute::AlwaysInline | Attribute::NoInline),
                    _,
                ) => {}
                _ => {
                    return self
                        .abort(span, format!("a pragma cannot apply the attribute '{name}'"));
                }
            }
        }
        Ok(PragmaKind::Overloadable(open.iter().any(|&(_, overloadable)| overloadable)))
    }

    /// `([push | pop] [, label] [, bytes])`.
    fn pack(&mut self, span: Span, operands: &[Token]) -> Result<Option<PragmaKind>> {
        let operands = self.expand_line(operands)?;
        let words: Vec<&str> = operands.iter().map(|token| token.text(&self.symbols)).collect();
        let has_label = operands.get(3).is_some_and(|token| token.kind == TokenKind::Ident);
        let label = if has_label { operands[3].symbol } else { Symbol::EMPTY };
        let (action, bytes) = match words[..] {
            ["(", "show", ")"] => ("show", None),
            ["(", action @ ("push" | "pop"), ")"] => (action, None),
            ["(", action @ ("push" | "pop"), ",", _, ")"] if has_label => (action, None),
            ["(", action @ ("push" | "pop"), ",", bytes, ")"]
            | ["(", action @ ("push" | "pop"), ",", _, ",", bytes, ")"] => (action, Some(bytes)),
            ["(", bytes, ")"] => ("set", Some(bytes)),
            ["(", ")"] => ("set", Some("0")),
            _ => return Ok(None),
        };
        let bytes = match bytes.map(|text| literal::number(text, Precision::Double)) {
            None => None,
            Some(Ok(Number::Integer { value: value @ (0 | 1 | 2 | 4 | 8 | 16), .. })) => {
                Some(value as u32)
            }
            Some(_) => return Ok(None),
        };
        match action {
            "push" => self.push_packing(span, label)?,
            "pop" => self.pop_packing(label),
            _ => {}
        }
        if let Some(bytes) = bytes {
            self.stacks.packing = (bytes > 0).then_some(bytes);
        }
        Ok(Some(PragmaKind::Pack(self.stacks.packing)))
    }

    fn push_packing(&mut self, span: Span, label: Symbol) -> Result {
        self.stacks.packings.push((label, self.stacks.packing));
        self.check_pushes(span, self.stacks.packings.len())
    }

    fn pop_packing(&mut self, label: Symbol) {
        let Stacks { packing, packings, .. } = &mut self.stacks;
        if let Some(at) = packings.iter().rposition(|it| label == Symbol::EMPTY || it.0 == label) {
            *packing = packings[at].1;
            packings.truncate(at);
        }
    }

    fn check_pushes(&mut self, span: Span, count: usize) -> Result {
        if count > MAX_PUSHES {
            return self.abort(span, format!("this pragma has more than {MAX_PUSHES} open pushes"));
        }
        Ok(())
    }

    fn ignore(&mut self, span: Span, reason: String) -> Result {
        self.diagnostics.warning(
            Warning::IgnoredPragma,
            span,
            format!("{reason}; the pragma is ignored"),
        );
        Ok(())
    }
}

/// Where the argument of the first `name(argument)` with one of `names` lies in `words`.
fn clause(words: &[&str], names: &[&str]) -> Option<Range<usize>> {
    let open = 1 + words.iter().position(|word| names.contains(word))?;
    let mut depth = 0;
    let length = words[open..].iter().position(|&word| {
        depth += i32::from(word == "(") - i32::from(word == ")");
        depth <= 0
    })?;
    (length > 0).then_some(open + 1..open + length)
}
