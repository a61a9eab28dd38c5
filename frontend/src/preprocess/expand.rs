//! Macro expansion (C99 6.10.3).
//!
//! A replacement is pushed back in front of the input and read again. Its macro is busy until
//! reading passes the last of those tokens, and a name met while its macro is busy is painted, so
//! that it never expands. Only arguments are expanded by recursion.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::define::{Macro, Meaning, Parameters, Piece, Role};
use super::predefined::Dynamic;
use super::{Abort, MAX_EXPANSION, MAX_NESTING, Preprocessor, Result, end_token, lexer};
use crate::source::Span;
use crate::token::{Punct, Token, TokenKind};

/// A call takes about as much time and memory as this many tokens.
const CALL_COST: usize = 8;

/// The arguments of one call: as written, and then those that were needed after expansion.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    written: SmallVec<[Range<usize>; 8]>,
    expanded: SmallVec<[Option<Range<usize>>; 8]>,
}

impl Arguments {
    fn written(&self, index: u32) -> &[Token] {
        &self.tokens[self.written[index as usize].clone()]
    }

    fn expanded(&self, index: usize) -> &[Token] {
        &self.tokens[self.expanded[index].clone().unwrap_or_default()]
    }
}

/// One call whose replacement is being made.
struct Call<'a> {
    span: Span,
    arguments: &'a Arguments,
    /// The index of the variadic parameter.
    variadic: Option<u32>,
    /// How far the locations of this expansion lie from those of the macro's body.
    shift: u32,
}

impl Preprocessor<'_, '_> {
    /// The next token that is not the start of a macro call.
    #[inline(always)]
    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        let mut spaced = false;
        loop {
            let mut token = self.next_unexpanded()?;
            token.spaced |= spaced;
            if token.kind != TokenKind::Ident || token.painted {
                return Ok(token);
            }
            match self.meaning(token.symbol)? {
                Meaning::Unknown | Meaning::None => return Ok(token),
                &Meaning::Dynamic(dynamic) => return self.dynamic_value(dynamic, token),
                Meaning::Macro(definition) => {
                    let definition = definition.clone();
                    if definition.parameters.is_some() && !self.at_open_paren() {
                        return Ok(token);
                    }
                    self.expand(token, &definition)?;
                    spaced = token.spaced;
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn next_unexpanded(&mut self) -> Result<Token> {
        while let Some((name, _)) = self.expanding.pop_if(|(_, floor)| *floor >= self.pending.len())
        {
            self.macros[name.index()].busy = false;
        }
        let Some(mut token) = self.pending.pop() else { return self.next_in_file() };
        token.painted |= self.macros.get(token.symbol.index()).is_some_and(|slot| slot.busy);
        Ok(token)
    }

    /// Makes `tokens` the next input, followed by an end that no macro call can reach past.
    pub(super) fn push_isolated(&mut self, tokens: &[Token]) {
        self.pending.push(end_token(tokens.last().map_or(Span::NONE, |last| last.span)));
        self.pending.extend(tokens.iter().rev());
    }

    /// `tokens` with every macro expanded, as if nothing followed them.
    pub(super) fn expand_line(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        let mut expanded = Vec::new();
        self.push_isolated(tokens);
        self.expand_to_end(&mut expanded)?;
        Ok(expanded)
    }

    fn expand_to_end(&mut self, out: &mut Vec<Token>) -> Result {
        loop {
            match self.next_expanded()? {
                Token { kind: TokenKind::End, .. } => return Ok(()),
                token => out.push(token),
            }
        }
    }

    pub(super) fn at_open_paren(&mut self) -> bool {
        match self.pending.last() {
            Some(next) => next.is(Punct::LParen),
            None => self.file().lexer.peek_byte() == Some(b'('),
        }
    }

    /// Replaces the call that begins with `name`.
    fn expand(&mut self, name: Token, definition: &Macro) -> Result {
        self.charge(CALL_COST, name.span)?;
        let mut arguments = Arguments::default();
        if let Some(parameters) = definition.parameters {
            self.read_arguments(name, definition.name, parameters, &mut arguments)?;
            self.expand_arguments(name.span, definition, &mut arguments)?;
        }
        let floor = self.pending.len();
        self.substitute(name, definition, &arguments)?;
        self.pending[floor..].reverse();
        self.expanding.push((name.symbol, floor));
        self.macros[name.symbol.index()].busy = true;
        Ok(())
    }

    fn read_arguments(
        &mut self,
        name: Token,
        defined_at: Span,
        Parameters { count, variadic }: Parameters,
        Arguments { tokens, written, .. }: &mut Arguments,
    ) -> Result {
        let _open_paren = self.next_unexpanded()?;
        let (mut depth, mut start) = (0, 0);
        loop {
            let token = self.next_unexpanded()?;
            match token.kind {
                TokenKind::End => {
                    let message = format!("missing ')' in the call of macro '{}'", self.text(name));
                    return self.abort(name.span, message);
                }
                TokenKind::Punct(Punct::LParen) => depth += 1,
                TokenKind::Punct(Punct::RParen) if depth == 0 => break,
                TokenKind::Punct(Punct::RParen) => depth -= 1,
                TokenKind::Punct(Punct::Comma)
                    if depth == 0 && !(variadic && written.len() + 1 == count) =>
                {
                    written.push(start..tokens.len());
                    start = tokens.len();
                    continue;
                }
                _ => {}
            }
            tokens.push(token);
        }
        if count > 0 || !written.is_empty() || !tokens.is_empty() {
            written.push(start..tokens.len());
        }
        if variadic && written.len() + 1 == count {
            written.push(0..0);
        }
        if written.len() != count {
            let (text, given) = (self.text(name), written.len());
            let (bound, count) = if variadic { ("at least ", count - 1) } else { ("", count) };
            let plural = if count == 1 { "" } else { "s" };
            let message =
                format!("macro '{text}' takes {bound}{count} argument{plural}, not {given}");
            self.diagnostics.error(name.span, message).label(defined_at, "it is defined here");
            return Err(Abort);
        }
        self.charge(tokens.len() + count, name.span)
    }

    fn expand_arguments(
        &mut self,
        call: Span,
        definition: &Macro,
        arguments: &mut Arguments,
    ) -> Result {
        self.enter_argument(call)?;
        arguments.expanded = smallvec![None; arguments.written.len()];
        for piece in &definition.body {
            let index = match piece.role {
                Role::Expanded(index) => index,
                Role::Optional { .. } => arguments.written.len() as u32 - 1,
                _ => continue,
            };
            if arguments.expanded[index as usize].is_none() {
                let start = arguments.tokens.len();
                self.push_isolated(arguments.written(index));
                self.expand_to_end(&mut arguments.tokens)?;
                arguments.expanded[index as usize] = Some(start..arguments.tokens.len());
            }
        }
        self.argument_depth -= 1;
        Ok(())
    }

    pub(super) fn enter_argument(&mut self, call: Span) -> Result {
        self.argument_depth += 1;
        if self.argument_depth > MAX_NESTING {
            return self
                .abort(call, format!("macro calls are nested more than {MAX_NESTING} deep"));
        }
        Ok(())
    }

    /// Appends the macro's replacement to `pending`, in reading order.
    fn substitute(&mut self, name: Token, definition: &Macro, arguments: &Arguments) -> Result {
        let shift = self.sources.add_expansion(name.symbol, definition.body_span, name.span);
        let Some(shift) = shift else { return self.too_much_expansion(name.span) };
        let variadic = definition.parameters.filter(|list| list.variadic);
        let variadic = variadic.map(|list| list.count as u32 - 1);
        self.append(&definition.body, &Call { span: name.span, arguments, variadic, shift })
    }

    fn append(&mut self, mut pieces: &[Piece], call: &Call<'_>) -> Result {
        let Call { arguments, shift, .. } = *call;
        let variadic = call.variadic.map(Role::Verbatim);
        let floor = self.pending.len();
        // Where the tokens of the current chain of `##` operands begin.
        let mut chain = floor;
        while let Some(&Piece { mut token, role, pasted }) = pieces.split_off_first() {
            token.span = Span { start: token.span.start + shift, end: token.span.end + shift };
            let optional;
            let tokens = match role {
                Role::Literal => &[token],
                Role::Verbatim(index) => arguments.written(index),
                Role::Expanded(index) => arguments.expanded(index as usize),
                Role::Stringified(index) => &[self.stringify(token, arguments.written(index))?],
                Role::Optional { length, is_stringified } => {
                    let (contents, start) = (&pieces[..length as usize], self.pending.len());
                    pieces = &pieces[contents.len()..];
                    if !arguments.expanded(arguments.written.len() - 1).is_empty() {
                        self.append(contents, call)?;
                    }
                    optional = self.pending.split_off(start);
                    if is_stringified {
                        &[self.stringify(token, &optional)?]
                    } else {
                        &optional[..]
                    }
                }
            };
            self.charge(tokens.len().max(1), call.span)?;
            if !pasted {
                chain = self.pending.len();
            }
            match (self.pending[chain..].last().copied(), tokens) {
                // GNU's `, ## __VA_ARGS__` drops the comma if nothing follows it. Standard C keeps
                // it in a macro without named parameters.
                (Some(left), _) if left.is(Punct::Comma) && Some(role) == variadic => {
                    self.pending.pop_if(|_| tokens.is_empty() && call.variadic != Some(0));
                    self.pending.extend(tokens);
                }
                (_, []) => {}
                (Some(left), [right, rest @ ..]) => {
                    let joined = self.paste(left, *right, token.span)?;
                    self.pending.pop();
                    self.pending.push(joined);
                    self.pending.extend(rest);
                }
                (None, [first, rest @ ..]) => {
                    let spaced = token.spaced && !pasted && self.pending.len() > floor;
                    self.pending.push(Token { spaced, ..*first });
                    self.pending.extend(rest);
                }
            }
        }
        Ok(())
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Result<Token> {
        let text = [self.text(left), self.text(right)].concat();
        self.charge(text.len(), span)?;
        let Some((kind, symbol)) = lexer::single_token(&text, &mut self.symbols) else {
            return self.abort(span, format!("'##' makes '{text}', which is not one token"));
        };
        Ok(Token { kind, symbol, span, spaced: left.spaced, painted: false })
    }

    fn stringify(&mut self, hash: Token, argument: &[Token]) -> Result<Token> {
        let mut text = String::from('"');
        for (index, &token) in argument.iter().enumerate() {
            self.charge(self.text(token).len(), hash.span)?;
            if token.spaced && index > 0 {
                text.push(' ');
            }
            match token.kind {
                TokenKind::String | TokenKind::Char => text += &escaped(self.text(token)),
                _ => text += self.text(token),
            }
        }
        text.push('"');
        Ok(Token { kind: TokenKind::String, symbol: self.symbols.intern(&text), ..hash })
    }

    fn dynamic_value(&mut self, dynamic: Dynamic, name: Token) -> Result<Token> {
        let position = self.sources.position(name.span);
        let (file, line) = position.map_or(("", 0), |at| (at.file, at.line));
        let (kind, text) = match dynamic {
            Dynamic::File => (TokenKind::String, format!("\"{}\"", escaped(file))),
            Dynamic::FileName => {
                let name = file.rsplit(std::path::is_separator).next().unwrap_or(file);
                (TokenKind::String, format!("\"{}\"", escaped(name)))
            }
            Dynamic::IncludeLevel => (TokenKind::Number, (self.files.len() - 1).to_string()),
            Dynamic::Query(query) => (TokenKind::Number, self.answer(query, name)?.to_string()),
            Dynamic::Line => (TokenKind::Number, line.to_string()),
            Dynamic::Counter => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
            Dynamic::HasInclude => return Ok(name),
        };
        self.charge(text.len(), name.span)?;
        Ok(Token { kind, symbol: self.symbols.intern(&text), ..name })
    }

    #[inline]
    pub(super) fn charge(&mut self, size: usize, call: Span) -> Result {
        self.expansion_size += size;
        if self.expansion_size > MAX_EXPANSION { self.too_much_expansion(call) } else { Ok(()) }
    }

    #[cold]
    fn too_much_expansion(&mut self, call: Span) -> Result {
        self.abort(call, format!("macros expand to more than the limit of {MAX_EXPANSION} tokens"))
    }
}

/// `text` as it is written inside a string literal.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
