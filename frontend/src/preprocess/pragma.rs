//! `#pragma` and `_Pragma`. Those that are unknown are ignored, as C requires.

use super::{Preprocessor, Result, condition};
use crate::features::{EXTENSIONS, FEATURES};
use crate::source::Span;
use crate::token::{Pragma, PragmaKind, Punct, Token, TokenKind};
use crate::warning::Warning;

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
            ["nounroll"] | ["clang", "loop", "unroll", "(", "disable", ")"] => {
                PragmaKind::Unroll(Some(1))
            }
            ["clang", "loop", "unroll", ..] => PragmaKind::Unroll(None),
            ["clang", "loop", "unroll_count", ..] => self.unroll(&line[3..])?,
            ["pack", ..] => match self.pack(&line[1..])? {
                Some(kind) => kind,
                None => return self.ignore(span, "expected (n), (), (push, n) or (pop)".into()),
            },
            ["unroll", ..] => self.unroll(&line[1..])?,
            ["OPENCL" | "STDC", "FP_CONTRACT", state @ ("ON" | "OFF" | "DEFAULT")]
            | ["clang", "fp", "contract", "(", state @ ("on" | "off" | "fast"), ")"] => {
                PragmaKind::FpContract(!state.eq_ignore_ascii_case("off"))
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", ..] => {
                return self.ignore(span, "expected ON, OFF or DEFAULT".into());
            }
            ["OPENCL", "EXTENSION", name, ":", state @ ("enable" | "disable"), ..] => {
                if name != "all" && !EXTENSIONS.contains(&name) && !FEATURES.contains(&name) {
                    return self.ignore(span, format!("the device has no extension '{name}'"));
                }
                PragmaKind::Extension { name: line[2].symbol, enable: state == "enable" }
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

    fn pack(&mut self, operands: &[Token]) -> Result<Option<PragmaKind>> {
        let operands = self.expand_line(operands)?;
        let words: Vec<&str> = operands.iter().map(|token| token.text(&self.symbols)).collect();
        let (action, bytes) = match words[..] {
            ["(", action @ ("push" | "pop"), ")"] => (action, None),
            ["(", action @ ("push" | "pop"), ",", bytes, ")"] => (action, Some(bytes)),
            ["(", bytes, ")"] => ("set", Some(bytes)),
            ["(", ")"] => ("set", Some("0")),
            _ => return Ok(None),
        };
        let bytes = match bytes.map(str::parse) {
            None => None,
            Some(Ok(bytes @ (0 | 1 | 2 | 4 | 8 | 16))) => Some(bytes),
            Some(_) => return Ok(None),
        };
        match action {
            "push" => self.packings.extend_from_within(self.packings.len() - 1..),
            "pop" => self.packings.truncate(self.packings.len().max(2) - 1),
            _ => {}
        }
        let current = self.packings.len() - 1;
        if let Some(bytes) = bytes {
            self.packings[current] = (bytes > 0).then_some(bytes);
        }
        Ok(Some(PragmaKind::Pack(self.packings[current])))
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
