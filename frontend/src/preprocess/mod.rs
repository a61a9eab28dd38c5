//! The C99 preprocessor: source bytes to the tokens that the parser reads.
//!
//! Tokens flow from the [`lexer`] of the innermost file, through [`directive`]s and macro
//! [`expand`]ing, to one flat list. The work done is linear in the text read and the tokens that
//! macros produce, and both are bounded by the limits below.
//!
//! The path of an ordinary token is forced inline: passing it through calls costs 25% more.

mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod lexer;
mod pragma;
mod predefined;
mod query;
#[cfg(test)]
mod tests;
mod type_macros;

use std::borrow::Cow;

use self::define::Slot;
use self::include::{Includes, OpenFile};
use self::lexer::Lexer;
use self::pragma::Stacks;
use crate::diagnostics::Diagnostics;
use crate::options::{MacroOption, Options, Version};
use crate::source::{SourceMap, Span, Text};
use crate::symbol::{Interner, Symbol};
use crate::token::{Keyword, Pragma, Token, TokenKind};

/// The text of one build, counting a header each time it is read.
const MAX_SOURCE_BYTES: usize = 64 << 20;
/// Tokens that macros take and produce, plus bytes that `#` and `##` produce.
const MAX_EXPANSION: usize = 1 << 25;
/// The depth of includes, of macro calls in arguments, and of an `#if` expression.
const MAX_NESTING: usize = 200;

/// A header that the caller supplies, found by its name before any folder is searched.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// A whole translation unit after preprocessing.
pub struct Preprocessed<'a> {
    /// Ends with one `TokenKind::End`.
    pub tokens: Vec<Token>,
    /// In source order.
    pub pragmas: Vec<Pragma>,
    pub sources: SourceMap<'a>,
    pub symbols: Interner,
}

/// Preprocesses `source`. After an error the tokens may be cut short, and are not worth parsing.
pub fn preprocess<'a>(
    source: &'a [u8],
    options: &Options,
    headers: &[Header<'a>],
    diagnostics: &mut Diagnostics,
) -> Preprocessed<'a> {
    let mut preprocessor = Preprocessor {
        options,
        diagnostics,
        sources: SourceMap::default(),
        symbols: Interner::default(),
        output: Vec::with_capacity(source.len().min(MAX_SOURCE_BYTES) / 3),
        pragmas: Vec::new(),
        stacks: Stacks::default(),
        includes: Includes::new(headers),
        files: Vec::new(),
        macros: Vec::new(),
        pending: Vec::new(),
        expanding: Vec::new(),
        argument_depth: 0,
        expansion_size: 0,
        counter: 0,
    };
    let _reported = preprocessor.run(source);
    let Preprocessor { mut output, pragmas, sources, symbols, .. } = preprocessor;
    let after = output.last().map_or(0, |last| last.span.end);
    output.push(end_token(Span { start: after, end: after }));
    Preprocessed { tokens: output, pragmas, sources, symbols }
}

/// An error has been reported, after which going on would only mislead.
struct Abort;

type Result<T = ()> = std::result::Result<T, Abort>;

struct Preprocessor<'a, 'b> {
    options: &'b Options,
    diagnostics: &'b mut Diagnostics,
    sources: SourceMap<'a>,
    symbols: Interner,
    output: Vec<Token>,
    pragmas: Vec<Pragma>,
    stacks: Stacks,
    includes: Includes<'a, 'b>,
    /// The files being read, innermost last.
    files: Vec<OpenFile<'a>>,
    /// What each symbol means as a macro.
    macros: Vec<Slot>,
    /// Tokens to read before any more of the file, the next one last.
    pending: Vec<Token>,
    /// The macros being rescanned, each with the length of `pending` beneath its tokens.
    expanding: Vec<(Symbol, usize)>,
    argument_depth: usize,
    expansion_size: usize,
    /// The next value of `__COUNTER__`.
    counter: u32,
}

impl<'a> Preprocessor<'a, '_> {
    fn run(&mut self, source: &'a [u8]) -> Result {
        for option in &self.options.macros {
            self.apply_option(option)?;
        }
        self.open_source(source)?;
        let pragma_operator = self.symbols.intern("_Pragma");
        let plain_typeof = self.symbols.intern("typeof");
        loop {
            let mut token = self.next_expanded()?;
            match token.kind {
                TokenKind::End => return Ok(()),
                TokenKind::Stray => self.report_stray(token)?,
                TokenKind::Ident if token.symbol == pragma_operator => {
                    self.pragma_operator(token)?
                }
                // Standard C leaves this name to programs.
                TokenKind::Ident if token.symbol == plain_typeof && !self.at_open_paren() => {
                    self.output.push(token)
                }
                _ => {
                    token.kind = self.keyword(token).map_or(token.kind, TokenKind::Keyword);
                    self.output.push(token);
                }
            }
        }
    }

    fn apply_option(&mut self, option: &MacroOption) -> Result {
        const ORIGIN: &str = "<command line>";
        match option {
            MacroOption::Define { name, body } => {
                let line = self.tokenize(ORIGIN, format!("{name} {body}"))?;
                self.define(Span::NONE, &line)
            }
            MacroOption::Undefine { name } => {
                let line = self.tokenize(ORIGIN, name.clone())?;
                self.undefine(Span::NONE, &line)
            }
        }
    }

    #[inline]
    fn keyword(&self, token: Token) -> Option<Keyword> {
        let keyword = token.symbol.keyword()?;
        let is_ordinary_word = matches!(keyword, Keyword::Generic | Keyword::Pipe)
            && self.options.version < Version::Cl20
            && !self.text(token).starts_with('_');
        (!is_ordinary_word).then_some(keyword)
    }

    fn report_stray(&mut self, token: Token) -> Result {
        let text = self.text(token);
        let message = match text.trim_start_matches('L').chars().next() {
            Some(quote @ ('"' | '\'')) => format!("missing the closing {quote}"),
            _ => format!("stray '{text}' in the program"),
        };
        self.error(token.span, message)
    }

    /// The tokens of a line that comes from no file, under a made-up file name.
    fn tokenize(&mut self, origin: &str, line: String) -> Result<Vec<Token>> {
        self.check_size(line.len(), Span::NONE)?;
        let text = Text::new(Cow::Owned(line.into_bytes()));
        let start = self.sources.add_file(origin.into(), text.clone(), Span::NONE);
        Ok(Lexer::new(text, start).rest_of_line(&mut self.symbols))
    }

    /// Refuses `bytes` more of text if they would pass the limit.
    fn check_size(&mut self, bytes: usize, span: Span) -> Result {
        if self.sources.file_bytes() + bytes > MAX_SOURCE_BYTES {
            let limit = MAX_SOURCE_BYTES >> 20;
            return self.abort(span, format!("the source and its headers exceed {limit} MiB"));
        }
        Ok(())
    }

    fn text(&self, token: Token) -> &str {
        token.text(&self.symbols)
    }

    /// `tokens` as they were written, with one space wherever there was any.
    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for &token in tokens {
            if token.spaced && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.text(token));
        }
        text
    }

    /// Reports an error and goes on, unless there have been too many.
    fn error(&mut self, span: Span, message: impl Into<String>) -> Result {
        self.diagnostics.error(span, message);
        if self.diagnostics.is_full() { Err(Abort) } else { Ok(()) }
    }

    fn abort<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        self.diagnostics.error(span, message);
        Err(Abort)
    }
}

fn end_token(span: Span) -> Token {
    Token { kind: TokenKind::End, symbol: Symbol::EMPTY, span, spaced: false, painted: false }
}
