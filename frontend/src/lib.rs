//! Compiles OpenCL C to Kernel SPIR-V.

#![forbid(unsafe_code)]

mod ast;
mod attribute;
mod builder;
pub mod builtins;
mod check;
mod diagnostics;
mod emit;
pub mod features;
mod gnu;
mod literal;
mod options;
mod parse;
mod preprocess;
mod source;
mod symbol;
mod token;
pub mod types;
mod warning;

use bumpalo::Bump;

use check::Checker;
use diagnostics::Diagnostics;
pub use diagnostics::{Remark, nearest};
pub use emit::STAND_IN;
pub use options::{LinkOptions, MathOptions, Options, OptionsError, Version, quote};
pub use parse::{MAX_ALTERNATIVES, MAX_NESTING};
pub use preprocess::Header;
use preprocess::Preprocessed;
use token::{PragmaKind, Token};

/// What a compilation makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A whole program: only what its kernels reach is emitted, and all of that must be defined.
    Program,
    /// A part to be linked: it exports its external definitions and imports what it lacks.
    Object,
}

/// The outcome of [`compile`].
#[derive(Clone, Debug)]
pub struct Compilation {
    /// The SPIR-V module, unless there were errors.
    pub module: Option<Vec<u32>>,
    /// Errors and warnings; empty if there were none.
    pub log: String,
    /// Set if the only errors are undefined functions and assembly.
    pub provisional: Option<Provisional>,
    /// A pragma asks for some arithmetic as it is written, so the options may not relax any.
    pub is_exact: bool,
}

/// What a failed compilation gives after all, if no optimised kernel calls [`STAND_IN`].
#[derive(Clone, Debug)]
pub struct Provisional {
    pub module: Vec<u32>,
    pub log: String,
}

/// Compiles one translation unit. `#include` looks among `headers` before it searches any folder.
///
/// Without `-cl-std` the language is OpenCL C 1.2, but PoCL takes 3.0 and programs rely on that. So
/// a source that has fewer errors as 3.0 is compiled as that.
pub fn compile(
    source: &[u8],
    options: &Options,
    headers: &[Header<'_>],
    unit: Unit,
) -> Compilation {
    let (specified, errors, first) = compile_as_given(source, options, headers, unit, None);
    if errors == 0 || options.names_version || !options.device.versions.contains(&Version::Cl30) {
        return specified;
    }
    let reliance = first.map(|error| {
        let message = format!("source that needs -cl-std=CL3.0 ({})", error.message);
        Remark { message, ..error }
    });
    let options = Options { version: Version::Cl30, ..options.clone() };
    match compile_as_given(source, &options, headers, unit, reliance) {
        (later, 0, _) if later.module.is_none() && later.provisional.is_none() => specified,
        (later, fewer, _) if fewer < errors => later,
        _ => specified,
    }
}

/// Also returns the number of errors that were found in parsing and checking, and the first error.
fn compile_as_given(
    source: &[u8],
    options: &Options,
    headers: &[Header<'_>],
    unit: Unit,
    remark: Option<Remark>,
) -> (Compilation, usize, Option<Remark>) {
    let mut diagnostics = Diagnostics::new(options.warnings);
    let input = preprocess::preprocess(source, options, headers, &mut diagnostics);
    let Preprocessed { tokens, pragmas, sources, symbols } = &input;
    let (mut module, mut gaps, mut errors) = (None, Vec::new(), 0);
    if !diagnostics.has_errors() {
        // The parser meets the pragmas about warnings anew.
        diagnostics.policy = options.warnings;
        let arena = Bump::new();
        let mut checker = Checker::new(&arena, symbols, sources, options, &mut diagnostics);
        parse::parse(tokens, pragmas, &mut checker);
        let (program, types, diagnostics) = checker.finish();
        errors = diagnostics.error_count();
        if errors == 0 {
            let remarks = || remark.into_iter().chain(diagnostics.remarks(sources)).collect();
            let remarks: &Vec<_> = &options.for_reports.then(remarks).unwrap_or_default();
            let input = emit::Input { program: &program, symbols, sources, options, unit, remarks };
            (module, gaps) = emit::emit(input, types, diagnostics);
        }
    }
    let provisional = (module.take_if(|_| !gaps.is_empty()))
        .map(|module| Provisional { module, log: diagnostics.render(sources, symbols) });
    gaps.into_iter().for_each(|gap| gap.report(&mut diagnostics));
    let is_exact = pragmas.iter().any(|pragma| pragma.kind == PragmaKind::ExactOrder);
    let log = diagnostics.render(sources, symbols);
    (Compilation { module, log, provisional, is_exact }, errors, diagnostics.first_error(sources))
}

/// What the parser would read of `source`, with the tokens of each line on a line. The error is
/// the log.
pub fn preprocessed(
    source: &[u8],
    options: &Options,
    headers: &[Header<'_>],
) -> Result<String, String> {
    let mut diagnostics = Diagnostics::new(options.warnings);
    let Preprocessed { tokens, sources, symbols, .. } =
        preprocess::preprocess(source, options, headers, &mut diagnostics);
    if diagnostics.has_errors() {
        return Err(diagnostics.render(&sources, &symbols));
    }
    let line = |token: &Token| sources.position(token.span).map(|at| (at.file, at.line));
    let written = &tokens[..tokens.len() - 1];
    let spell = |line: &[Token]| {
        line.iter().map(|token| token.text(&symbols)).collect::<Vec<_>>().join(" ") + "\n"
    };
    Ok(written.chunk_by(|a, b| line(a) == line(b)).map(spell).collect())
}

/// Runs one level of a recursion whose depth the source decides, on a new stack if need be.
fn with_stack<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(96 << 10, 2 << 20, level)
}
