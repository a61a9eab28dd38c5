//! Errors and warnings: collected while compiling, and rendered into the build log at the end.

mod remark;
mod render;

pub use self::remark::Remark;
use crate::source::{SourceMap, Span};
use crate::symbol::Interner;
use crate::warning::{Level, Warning, Warnings};

/// How many errors, and how many warnings, a log shows.
const MAX_SHOWN: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Severity {
    Warning,
    Error,
}

/// One message, with the places and advice that go with it.
#[derive(Debug)]
pub struct Diagnostic {
    severity: Severity,
    span: Span,
    message: String,
    labels: Vec<(Span, String)>,
    footers: Vec<(&'static str, String)>,
}

impl Diagnostic {
    fn new(severity: Severity, span: Span, message: String) -> Self {
        Diagnostic { severity, span, message, labels: Vec::new(), footers: Vec::new() }
    }

    /// Points at another place that explains the message.
    pub fn label(&mut self, span: Span, text: impl Into<String>) -> &mut Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Says what to do about it.
    pub fn help(&mut self, text: impl Into<String>) -> &mut Self {
        self.footers.push(("help", text.into()));
        self
    }

    /// Adds a fact that has no place in the source.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.footers.push(("note", text.into()));
        self
    }
}

/// The diagnostics of one build.
pub struct Diagnostics {
    /// What options, and the pragmas so far, ask for.
    pub policy: Warnings,
    shown: Vec<Diagnostic>,
    /// Stands in for a diagnostic that is dropped, so that callers need not care.
    dropped: Option<Diagnostic>,
    errors: usize,
    warnings: usize,
    /// Never in the log. An error here is one on other drivers.
    unportable: Vec<Diagnostic>,
}

impl Diagnostics {
    pub fn new(policy: Warnings) -> Self {
        let (shown, unportable) = Default::default();
        Diagnostics { policy, shown, dropped: None, errors: 0, warnings: 0, unportable }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.errors += 1;
        self.add(Diagnostic::new(Severity::Error, span, message.into()), self.errors <= MAX_SHOWN)
    }

    pub fn warning(
        &mut self,
        kind: Warning,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        let (level, message) = (self.policy.level(kind), message.into());
        if kind.is_error_in_later_clang() {
            self.remark(Severity::Warning, span, &message);
        }
        if level == Level::Error {
            return self
                .error(span, message)
                .note("-Werror or a pragma makes this warning an error");
        }
        self.warnings += usize::from(level != Level::Ignored);
        let show = level != Level::Ignored && self.warnings <= MAX_SHOWN;
        self.add(Diagnostic::new(Severity::Warning, span, message), show)
    }

    /// Notes something that is accepted here, and that clang refuses.
    pub fn unportable(&mut self, span: Span, message: &str) {
        self.remark(Severity::Error, span, message);
    }

    fn remark(&mut self, severity: Severity, span: Span, message: &str) {
        if self.unportable.len() < MAX_SHOWN {
            self.unportable.push(Diagnostic::new(severity, span, message.into()));
        }
    }

    pub fn remarks(&self, sources: &SourceMap<'_>) -> Vec<Remark> {
        self.unportable.iter().filter_map(|it| render::remark(it, sources)).collect()
    }

    pub fn first_error(&self, sources: &SourceMap<'_>) -> Option<Remark> {
        render::remark(self.shown.iter().find(|it| it.severity == Severity::Error)?, sources)
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Whether further errors would not be shown, so that compiling may as well stop.
    pub fn is_full(&self) -> bool {
        self.errors >= MAX_SHOWN
    }

    /// The build log: empty if there is nothing to say.
    pub fn render(&self, sources: &SourceMap<'_>, symbols: &Interner) -> String {
        let log = render::Log { diagnostics: &self.shown, sources, symbols };
        let ending = if self.is_full() { "error: too many errors; stopping here\n" } else { "" };
        format!("{log}{ending}")
    }

    fn add(&mut self, diagnostic: Diagnostic, show: bool) -> &mut Diagnostic {
        if show { self.shown.push_mut(diagnostic) } else { self.dropped.insert(diagnostic) }
    }
}

/// The candidate that `name` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_LENGTH: usize = 64;
    let tolerance = name.len().div_ceil(4);
    if !(3..=MAX_LENGTH).contains(&name.len()) {
        return None;
    }
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|&(distance, _)| (1..=tolerance).contains(&distance))
        .min()
        .map(|(_, candidate)| candidate)
}
