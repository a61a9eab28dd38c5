//! Reads tokens from files, and carries out the directives between them.

use super::include::Inclusion;
use super::{Preprocessor, Result};
use crate::diagnostics::nearest;
use crate::literal;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Punct, Token, TokenKind};
use crate::warning::Warning;

/// An `#if` whose `#endif` has not been seen.
pub(super) struct Conditional {
    pub span: Span,
    /// Whether one of its groups has been chosen.
    taken: bool,
    seen_else: bool,
    /// The macro of an `#ifndef` that may turn out to enclose the whole file.
    guard: Option<Symbol>,
}

impl Preprocessor<'_, '_> {
    #[inline(always)]
    pub(super) fn next_in_file(&mut self) -> Result<Token> {
        loop {
            let innermost = self.files.len() - 1;
            let file = &mut self.files[innermost];
            let (token, starts_line) = file.lexer.next(&mut self.symbols);
            let starts_file = std::mem::take(&mut file.untouched);
            match token.kind {
                TokenKind::Punct(Punct::Hash) if starts_line => self.directive(starts_file)?,
                TokenKind::End if self.close_file()? => {}
                _ => return Ok(token),
            }
        }
    }

    fn next_in_line(&mut self) -> Option<Token> {
        self.files.last_mut()?.lexer.next_in_line(&mut self.symbols)
    }

    fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line()).collect()
    }

    fn directive(&mut self, starts_file: bool) -> Result {
        let Some(name) = self.next_in_line() else { return Ok(()) };
        let line = self.rest_of_line();
        match self.text(name) {
            "define" => self.define(name.span, &line),
            "undef" => self.undefine(name.span, &line),
            "include" => self.include(name.span, &line, Inclusion::Plain),
            "include_next" => self.include(name.span, &line, Inclusion::Next),
            "import" => self.include(name.span, &line, Inclusion::Once),
            "embed" => self.embed(name.span, &line),
            "ident" | "sccs" => Ok(()),
            "if" | "ifdef" | "ifndef" => self.begin_conditional(name, &line, starts_file),
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if self.next_group(name, &line)? {
                    Ok(())
                } else {
                    self.skip_groups()
                }
            }
            "line" => self.renumber(name.span, &line),
            "pragma" => self.pragma(name.span, &line),
            "error" => self.error(name.span, format!("#error {}", self.spell(&line))),
            "warning" => {
                self.diagnostics.warning(
                    Warning::Directive,
                    name.span,
                    format!("#warning {}", self.spell(&line)),
                );
                Ok(())
            }
            // The `# 12 "file" 1` of another preprocessor's output.
            _ if name.kind == TokenKind::Number => {
                self.renumber(name.span, &[&[name], &line[..]].concat())
            }
            unknown => {
                let known =
                    "define undef include if ifdef ifndef elif else endif line pragma error";
                let hint = nearest(unknown, known.split(' '));
                let hint =
                    hint.map(|near| format!("; did you mean '#{near}'?")).unwrap_or_default();
                self.error(name.span, format!("unknown directive '#{unknown}'{hint}"))
            }
        }
    }

    fn begin_conditional(&mut self, name: Token, line: &[Token], starts_file: bool) -> Result {
        let taken = self.test(name, line)?;
        let guard = (starts_file && self.text(name) == "ifndef").then(|| line[0].symbol);
        let conditional = Conditional { span: name.span, taken, seen_else: false, guard };
        self.file().conditionals.push(conditional);
        if taken { Ok(()) } else { self.skip_groups() }
    }

    /// Whether the condition of the directive `name` holds.
    fn test(&mut self, name: Token, line: &[Token]) -> Result<bool> {
        let wanted = match self.text(name) {
            "else" => return Ok(true),
            "if" | "elif" => return self.condition(name.span, line),
            other => !other.ends_with("ndef"),
        };
        let tested = self.macro_name(name.span, line)?;
        Ok(self.is_defined(tested.symbol)? == wanted)
    }

    /// Takes an `#elif`, `#else` or `#endif`, and tells whether the text after it is to be read.
    fn next_group(&mut self, name: Token, line: &[Token]) -> Result<bool> {
        let Some(open) = self.file().conditionals.pop() else {
            return self.abort(name.span, format!("#{} without #if", self.text(name)));
        };
        if self.text(name) == "endif" {
            if let Some(guard) = open.guard
                && self.file().lexer.peek_byte().is_none()
            {
                self.set_include_guard(guard);
            }
            return Ok(true);
        }
        if open.seen_else {
            return self.abort(name.span, format!("#{} after #else", self.text(name)));
        }
        let chosen = !open.taken && self.test(name, line)?;
        let (taken, seen_else) = (open.taken || chosen, self.text(name) == "else");
        self.file().conditionals.push(Conditional { taken, seen_else, guard: None, ..open });
        Ok(chosen)
    }

    /// Skips to the group of the innermost conditional that is chosen, or past its `#endif`.
    fn skip_groups(&mut self) -> Result {
        let mut depth = 0_usize;
        while self.file().lexer.skip_to_directive() {
            let Some(name) = self.next_in_line() else { continue };
            match self.text(name) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 => {
                    let line = self.rest_of_line();
                    if self.next_group(name, &line)? {
                        break;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn renumber(&mut self, directive: Span, line: &[Token]) -> Result {
        let line = self.expand_line(line)?;
        let Some(number) = line.first().and_then(|&number| self.text(number).parse().ok()) else {
            return self.error(directive, "#line needs a line number in decimal");
        };
        let name = match line.get(1) {
            None => None,
            Some(&name)
                if name.kind == TokenKind::String
                    && let Ok(bytes) = literal::string(self.text(name)) =>
            {
                Some(String::from_utf8_lossy(&bytes).into())
            }
            Some(other) => return self.error(other.span, "expected a file name in quotes"),
        };
        let location = self.file().lexer.location();
        self.sources.renumber(location, number, name);
        Ok(())
    }
}
