//! Writes diagnostics in the form that editors and users know from C compilers:
//!
//! ```text
//! In file included from <source>:1:
//! util.h:3:14: error: expected an expression
//!     3 | out[i] = i + ;
//!       |              ^
//! ```
//!
//! Every part is bounded, so the log stays small whatever the source.

use std::fmt::{self, Display, Formatter};
use std::iter::successors;

use super::{Diagnostic, Remark, Severity};
use crate::source::{Position, SourceMap, Span};
use crate::symbol::Interner;

/// How many bytes of a source line are shown on each side of the caret.
const CONTEXT_BYTES: usize = 100;
const MAX_MESSAGE_BYTES: usize = 1000;
/// How many links of an include chain or macro chain, or labels, one diagnostic shows.
const MAX_LINKS: usize = 8;

pub(super) struct Log<'a> {
    pub diagnostics: &'a [Diagnostic],
    pub sources: &'a SourceMap<'a>,
    pub symbols: &'a Interner,
}

impl Display for Log<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.diagnostics.iter().try_for_each(|diagnostic| self.diagnostic(out, diagnostic))
    }
}

impl Log<'_> {
    fn diagnostic(&self, out: &mut Formatter<'_>, diagnostic: &Diagnostic) -> fmt::Result {
        let Diagnostic { severity, span, message, labels, footers } = diagnostic;
        let sources = self.sources;
        let includes = successors(sources.included_at(*span), |&at| sources.included_at(at));
        let includes: Vec<_> = includes.filter_map(|at| sources.position(at)).collect();
        for Position { file, line, .. } in includes.iter().take(MAX_LINKS).rev() {
            writeln!(out, "In file included from {}:{line}:", clipped(file))?;
        }
        let kind = if *severity == Severity::Error { "error" } else { "warning" };
        self.message(out, *span, kind, message)?;

        let frames = successors(sources.macro_frame(*span), |it| sources.macro_frame(it.call));
        for frame in frames.take(MAX_LINKS).collect::<Vec<_>>().iter().rev() {
            let note = format!("expanded from macro '{}'", self.symbols.text(frame.name));
            self.message(out, frame.spelling, "note", &note)?;
        }
        for (span, text) in labels.iter().take(MAX_LINKS) {
            self.message(out, *span, "note", text)?;
        }
        footers
            .iter()
            .try_for_each(|(kind, text)| writeln!(out, "      = {kind}: {}", clipped(text)))
    }

    fn message(&self, out: &mut Formatter<'_>, span: Span, kind: &str, text: &str) -> fmt::Result {
        let text = clipped(text);
        let place = self.sources.position(span).zip(self.sources.line_text(span));
        let Some((Position { file, line, column }, source)) = place else {
            return writeln!(out, "{kind}: {text}");
        };
        writeln!(out, "{}:{line}:{column}: {kind}: {text}", clipped(file))?;

        // Text from a macro is shown at the macro's use, where its length means nothing.
        let from_macro = self.sources.macro_frame(span).is_some();
        let length = if from_macro { 1 } else { span.end.saturating_sub(span.start) as usize };
        let (before, after) = source.split_at(column as usize - 1);
        let before = printable(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let after = &after[..after.len().min(CONTEXT_BYTES)];
        let marked = printable(&after[..after.len().min(length)]).chars().count();
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        writeln!(out, "{line:5} | {before}{}", printable(after))?;
        writeln!(out, "      | {indent}{:~<marked$}", '^')
    }
}

pub(super) fn remark(diagnostic: &Diagnostic, sources: &SourceMap<'_>) -> Option<Remark> {
    let Position { file, line, column } = sources.position(diagnostic.span)?;
    let text = sources.line_text(diagnostic.span)?;
    Some(Remark {
        is_refused: diagnostic.severity == Severity::Error,
        message: clipped(&diagnostic.message),
        file: clipped(file),
        line,
        column,
        text: printable(&text[..text.len().min(MAX_MESSAGE_BYTES)]),
    })
}

/// `bytes` without the control characters that would end the log or drive a terminal.
fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', " ")
}

fn clipped(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)];
    printable(kept.as_bytes()) + if kept.len() < text.len() { "..." } else { "" }
}
