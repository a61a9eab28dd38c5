//! Cuts the text of one file into preprocessing tokens.
//!
//! The lexer reports nothing itself: what is no token comes out as [`TokenKind::Stray`], which is
//! only an error if it survives preprocessing.

use std::rc::Rc;

use crate::source::{Span, Text};
use crate::symbol::{Interner, Symbol};
use crate::token::{Punct, Token, TokenKind};

pub(super) struct Lexer<'a> {
    text: Rc<Text<'a>>,
    /// The location of the text's first byte.
    start: u32,
    offset: usize,
    /// Whether no token has been read from this line yet.
    fresh_line: bool,
    /// The opening of a comment that ran to the end of the file.
    pub unclosed_comment: Option<Span>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: Rc<Text<'a>>, start: u32) -> Self {
        Lexer { text, start, offset: 0, fresh_line: true, unclosed_comment: None }
    }

    /// The location of the next byte.
    pub fn location(&self) -> u32 {
        self.start + self.offset as u32
    }

    /// The next token, and whether it is the first of its line.
    #[inline(always)]
    pub fn next(&mut self, symbols: &mut Interner) -> (Token, bool) {
        let spaced = self.skip_space(true);
        let first = std::mem::take(&mut self.fresh_line);
        (self.token(spaced || first, symbols), first)
    }

    /// The tokens up to the end of the line.
    pub fn rest_of_line(&mut self, symbols: &mut Interner) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line(symbols)).collect()
    }

    pub fn next_in_line(&mut self, symbols: &mut Interner) -> Option<Token> {
        let spaced = self.skip_space(false);
        self.fresh_line = false;
        (!matches!(self.rest(), [] | [b'\n', ..])).then(|| self.token(spaced, symbols))
    }

    /// The first byte of the next token, if there is one.
    pub fn peek_byte(&mut self) -> Option<u8> {
        let (offset, fresh_line) = (self.offset, self.fresh_line);
        self.skip_space(true);
        let byte = self.rest().first().copied();
        (self.offset, self.fresh_line) = (offset, fresh_line);
        byte
    }

    /// Skips to just after the next `#` that begins a line, if there is one.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_space(true);
            let first = std::mem::take(&mut self.fresh_line);
            let rest = self.rest();
            let (length, found) = match rest {
                [] => return false,
                [b'#', ..] => (1, first),
                [b'%', b':', ..] => (2, first),
                [b'"' | b'\'', ..] => (quoted(rest, 0).1, false),
                _ => (run(rest, 1, |byte| !matches!(byte, b'\n' | b'/' | b'"' | b'\'')), false),
            };
            self.offset += length;
            if found {
                return true;
            }
        }
    }

    fn rest(&self) -> &[u8] {
        &self.text.bytes()[self.offset..]
    }

    fn span(&self, length: usize) -> Span {
        Span { start: self.location(), end: self.location() + length as u32 }
    }

    /// Skips white space and comments, and tells whether there were any.
    #[inline(always)]
    fn skip_space(&mut self, across_lines: bool) -> bool {
        let from = self.offset;
        let bytes = self.text.bytes();
        loop {
            self.offset += match &bytes[self.offset..] {
                [b' ' | b'\t' | b'\x0b' | b'\x0c' | b'\0', ..] => 1,
                [b'\n', ..] if across_lines => {
                    self.fresh_line = true;
                    1
                }
                [b'/', b'/', rest @ ..] => 2 + memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] => {
                    let mut slashes = memchr::memchr_iter(b'/', rest);
                    let close = slashes.find(|&at| rest[..at].ends_with(b"*"));
                    if close.is_none() {
                        self.unclosed_comment = Some(self.span(2));
                    }
                    2 + close.map_or(rest.len(), |at| at + 1)
                }
                // A no-break space from a web page; the byte order mark of a later source string.
                [0xc2, 0xa0, ..] => 2,
                [0xef, 0xbb, 0xbf, ..] => 3,
                _ => return self.offset > from,
            };
        }
    }

    #[inline(always)]
    fn token(&mut self, spaced: bool, symbols: &mut Interner) -> Token {
        let (kind, length) = scan(self.rest());
        let symbol = spelling(kind, &self.rest()[..length], symbols);
        let span = self.span(length);
        self.offset += length;
        Token { kind, symbol, span, spaced, painted: false }
    }
}

/// The token that `text` spells, if it is exactly one.
pub(super) fn single_token(text: &str, symbols: &mut Interner) -> Option<(TokenKind, Symbol)> {
    let (kind, length) = scan(text.as_bytes());
    (length == text.len()).then(|| (kind, spelling(kind, text.as_bytes(), symbols)))
}

#[inline(always)]
fn spelling(kind: TokenKind, bytes: &[u8], symbols: &mut Interner) -> Symbol {
    match kind {
        TokenKind::Punct(_) | TokenKind::End => Symbol::EMPTY,
        TokenKind::Ident | TokenKind::Number => symbols.intern_bytes(bytes),
        _ => symbols.intern(&escape_invalid_utf8(bytes)),
    }
}

/// Spells the bytes that are not UTF-8 as octal escapes, so that a literal keeps its value.
fn escape_invalid_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:o}")));
    }
    text
}

/// The kind and length of the token that `bytes` begin with.
#[inline(always)]
fn scan(bytes: &[u8]) -> (TokenKind, usize) {
    match bytes {
        [] => (TokenKind::End, 0),
        [b'"' | b'\'', ..] => quoted(bytes, 0),
        [b'L', b'"' | b'\'', ..] => quoted(bytes, 1),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_length(bytes)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..] => (TokenKind::Ident, word_length(bytes)),
        [0x80..=0xff, ..] => match first_char(bytes) {
            Some(letter) if letter.is_alphabetic() => (TokenKind::Ident, word_length(bytes)),
            other => (TokenKind::Stray, other.map_or(1, char::len_utf8)),
        },
        _ => punctuator(bytes).map_or((TokenKind::Stray, 1), |(p, n)| (TokenKind::Punct(p), n)),
    }
}

/// The end of the run of bytes from `from` on that `accept` takes.
#[inline]
fn run(bytes: &[u8], mut from: usize, accept: impl Fn(u8) -> bool) -> usize {
    while from < bytes.len() && accept(bytes[from]) {
        from += 1;
    }
    from
}

#[inline]
fn is_word_byte(byte: u8) -> bool {
    static WORD_BYTES: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 0x80 {
            table[byte] =
                matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$');
            byte += 1;
        }
        table
    };
    WORD_BYTES[byte as usize]
}

#[inline(always)]
fn word_length(bytes: &[u8]) -> usize {
    let mut length = run(bytes, 0, is_word_byte);
    while let [0x80..=0xff, ..] = bytes[length..]
        && let Some(letter) = first_char(&bytes[length..]).filter(|c| c.is_alphanumeric())
    {
        length = run(bytes, length + letter.len_utf8(), is_word_byte);
    }
    length
}

fn first_char(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

fn number_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length = run(bytes, length + 1, is_word_byte);
        match bytes[length - 1..] {
            [_, b'.', ..] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => {}
            _ => return length,
        }
    }
}

/// A literal whose opening quote is at `open`. An unclosed one takes the rest of its line.
fn quoted(bytes: &[u8], open: usize) -> (TokenKind, usize) {
    let quote = bytes[open];
    let kind = if quote == b'"' { TokenKind::String } else { TokenKind::Char };
    let mut length = open + 1;
    loop {
        length += match bytes[length..] {
            [] | [b'\n', ..] => return (TokenKind::Stray, length),
            [byte, ..] if byte == quote => return (kind, length + 1),
            [b'\\', escaped, ..] if escaped != b'\n' => 2,
            _ => 1,
        };
    }
}

#[inline(always)]
fn punctuator(bytes: &[u8]) -> Option<(Punct, usize)> {
    use Punct::*;
    Some(match bytes {
        [b'!', b'=', ..] => (Ne, 2),
        [b'!', ..] => (Bang, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'%', b'=', ..] => (PercentEq, 2),
        [b'%', b'>', ..] => (RBrace, 2),
        [b'%', b':', ..] => (Hash, 2),
        [b'%', ..] => (Percent, 1),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'&', b'=', ..] => (AmpEq, 2),
        [b'&', ..] => (Amp, 1),
        [b'(', ..] => (LParen, 1),
        [b')', ..] => (RParen, 1),
        [b'*', b'=', ..] => (StarEq, 2),
        [b'*', ..] => (Star, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', b'=', ..] => (PlusEq, 2),
        [b'+', ..] => (Plus, 1),
        [b',', ..] => (Comma, 1),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'=', ..] => (MinusEq, 2),
        [b'-', ..] => (Minus, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b'/', b'=', ..] => (SlashEq, 2),
        [b'/', ..] => (Slash, 1),
        [b':', b'>', ..] => (RBracket, 2),
        [b':', ..] => (Colon, 1),
        [b';', ..] => (Semi, 1),
        [b'<', b'<', b'=', ..] => (ShlEq, 3),
        [b'<', b'<', ..] => (Shl, 2),
        [b'<', b'=', ..] => (Le, 2),
        [b'<', b':', ..] => (LBracket, 2),
        [b'<', b'%', ..] => (LBrace, 2),
        [b'<', ..] => (Lt, 1),
        [b'=', b'=', ..] => (EqEq, 2),
        [b'=', ..] => (Eq, 1),
        [b'>', b'>', b'=', ..] => (ShrEq, 3),
        [b'>', b'>', ..] => (Shr, 2),
        [b'>', b'=', ..] => (Ge, 2),
        [b'>', ..] => (Gt, 1),
        [b'?', ..] => (Question, 1),
        [b'[', ..] => (LBracket, 1),
        [b']', ..] => (RBracket, 1),
        [b'^', b'=', ..] => (CaretEq, 2),
        [b'^', ..] => (Caret, 1),
        [b'{', ..] => (LBrace, 1),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'|', b'=', ..] => (PipeEq, 2),
        [b'|', ..] => (Pipe, 1),
        [b'}', ..] => (RBrace, 1),
        [b'~', ..] => (Tilde, 1),
        _ => return None,
    })
}
