//! The C99 preprocessor: source bytes to the tokens that the parser reads.

use crate::diagnostics::Diagnostics;
use crate::options::Options;
use crate::source::{SourceMap, Span};
use crate::symbol::{Interner, Symbol};
use crate::token::{Pragma, Token, TokenKind};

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
    _source: &'a [u8],
    _options: &Options,
    _headers: &[Header<'a>],
    _diagnostics: &mut Diagnostics,
) -> Preprocessed<'a> {
    let (kind, symbol, span) = (TokenKind::End, Symbol::EMPTY, Span::NONE);
    Preprocessed {
        tokens: vec![Token { kind, symbol, span, spaced: false, painted: false }],
        pragmas: Vec::new(),
        sources: SourceMap::default(),
        symbols: Interner::default(),
    }
}
