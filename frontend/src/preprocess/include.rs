//! Finds, opens and closes files.
//!
//! A header is looked for among those that the caller supplied, then beside the file that names it
//! (for `"name"`), then in the `-I` folders, and last in the working directory. Each is read from
//! disk once per build, and not even lexed again if it has `#pragma once` or an include guard.

use std::borrow::Cow;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::directive::Conditional;
use super::lexer::Lexer;
use super::{Abort, Header, MAX_NESTING, Preprocessor, Result};
use crate::source::{Span, Text};
use crate::symbol::Symbol;
use crate::token::{Punct, Token, TokenKind};

/// How many times one build may search for a header.
const MAX_SEARCHES: usize = 50_000;

/// Where clang declares what OpenCL C has built in. There is nothing to read for them here.
const STANDARD_HEADERS: [&str; 2] = ["opencl-c.h", "opencl-c-base.h"];

/// A file that is being read.
pub(super) struct OpenFile<'a> {
    pub lexer: Lexer<'a>,
    pub conditionals: Vec<Conditional>,
    /// Whether no token has been read from it yet.
    pub untouched: bool,
    /// None for the program's own source.
    header: Option<Found>,
}

/// The headers of one build.
pub(super) struct Includes<'a, 'b> {
    supplied: &'b [Header<'a>],
    loaded: FxHashMap<Identity, Loaded<'a>>,
    searches: usize,
}

impl<'a, 'b> Includes<'a, 'b> {
    pub fn new(supplied: &'b [Header<'a>]) -> Self {
        Includes { supplied, loaded: FxHashMap::default(), searches: 0 }
    }

    fn find_supplied(&self, path: &Path) -> Option<Found> {
        let plain = |path| Path::strip_prefix(path, ".").unwrap_or(path);
        let index = self.supplied.iter().position(|it| plain(Path::new(it.name)) == plain(path))?;
        Some(Found { path: path.into(), identity: Identity::Supplied(index), next_folder: 0 })
    }
}

struct Found {
    /// As the user would write it.
    path: PathBuf,
    identity: Identity,
    /// The index of the `-I` folder after the one that holds it.
    next_folder: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inclusion {
    Plain,
    /// `#include_next`, which searches on from where the current file was found.
    Next,
    /// `#import`, which reads no file twice.
    Once,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Supplied(usize),
    /// A canonical path.
    Disk(PathBuf),
}

struct Loaded<'a> {
    text: Rc<Text<'a>>,
    once: bool,
    /// A macro that, when defined, makes the file empty.
    guard: Option<Symbol>,
}

/// The operand of `#include` or `__has_include`.
pub(super) struct HeaderName {
    name: String,
    quoted: bool,
    span: Span,
}

impl<'a> Preprocessor<'a, '_> {
    /// The innermost file. The program's own source stays open to the end.
    pub(super) fn file(&mut self) -> &mut OpenFile<'a> {
        let innermost = self.files.len() - 1;
        &mut self.files[innermost]
    }

    pub(super) fn open_source(&mut self, source: &'a [u8]) -> Result {
        self.check_size(source.len(), Span::NONE)?;
        self.open(Text::new(source.into()), None, Span::NONE);
        Ok(())
    }

    fn open(&mut self, text: Rc<Text<'a>>, header: Option<Found>, included_at: Span) {
        let name = header.as_ref().map_or("<source>".into(), |it| it.path.to_string_lossy());
        let start = self.sources.add_file(name.into(), text.clone(), included_at);
        let lexer = Lexer::new(text, start);
        self.files.push(OpenFile { lexer, conditionals: Vec::new(), untouched: true, header });
    }

    /// Leaves a file that has ended, and tells whether there is another to return to.
    pub(super) fn close_file(&mut self) -> Result<bool> {
        if let Some(comment) = self.file().lexer.unclosed_comment {
            return self.abort(comment, "this comment is never closed");
        }
        if let Some(conditional) = self.file().conditionals.pop() {
            return self.abort(conditional.span, "this conditional has no #endif");
        }
        Ok(self.files.pop_if(|file| file.header.is_some()).is_some())
    }

    pub(super) fn include(
        &mut self,
        directive: Span,
        line: &[Token],
        inclusion: Inclusion,
    ) -> Result {
        let name = self.header_name(directive, line)?;
        let span = name.span;
        if self.files.len() > MAX_NESTING {
            return self.abort(span, format!("includes are nested more than {MAX_NESTING} deep"));
        }
        let Some(header) = self.find_header(&name, inclusion)? else {
            if STANDARD_HEADERS.contains(&name.name.as_str()) {
                return Ok(());
            }
            self.diagnostics
                .error(span, format!("cannot find the header '{}'", name.name))
                .help("name the folder that holds it in the build options, as in '-I folder'");
            return Err(Abort);
        };
        let was_read = self.includes.loaded.contains_key(&header.identity);
        let &Loaded { ref text, once, guard } = self.load(&header, span)?;
        let text = text.clone();
        let once = once || inclusion == Inclusion::Once && was_read;
        if once || guard.map_or(Ok(false), |guard| self.is_defined(guard))? {
            return Ok(());
        }
        self.check_size(text.bytes().len(), span)?;
        self.open(text, Some(header), span);
        Ok(())
    }

    /// `#embed`: the bytes of a file, as a list of numbers.
    pub(super) fn embed(&mut self, directive: Span, line: &[Token]) -> Result {
        if line.len() > 1 && !line[line.len() - 1].is(Punct::Gt) {
            return self
                .abort(directive, "#embed takes only the name of a file, with no parameters");
        }
        let name = self.header_name(directive, line)?;
        let Some(file) = self.find_header(&name, Inclusion::Plain)? else {
            return self.abort(name.span, format!("cannot find the file '{}'", name.name));
        };
        let bytes = self.contents(&file, name.span)?;
        self.check_size(bytes.len().saturating_mul("255,".len()), name.span)?;
        let mut list = String::new();
        bytes.iter().for_each(|byte| _ = write!(list, "{byte},"));
        list.pop();
        self.open(Text::new(list.into_bytes().into()), Some(file), name.span);
        Ok(())
    }

    pub(super) fn has_include(&mut self, operator: Token, inclusion: Inclusion) -> Result<bool> {
        let operand = self.operand(operator)?;
        let name = self.header_name(operator.span, &operand)?;
        Ok(self.find_header(&name, inclusion)?.is_some())
    }

    pub(super) fn set_include_guard(&mut self, guard: Symbol) {
        if let Some(header) = self.current_header() {
            header.guard = Some(guard);
        }
    }

    pub(super) fn set_include_once(&mut self) {
        if let Some(header) = self.current_header() {
            header.once = true;
        }
    }

    fn current_header(&mut self) -> Option<&mut Loaded<'a>> {
        self.includes.loaded.get_mut(&self.files.last()?.header.as_ref()?.identity)
    }

    fn header_name(&mut self, directive: Span, line: &[Token]) -> Result<HeaderName> {
        let is_literal = line.first().is_some_and(|first| first.is(Punct::Lt));
        let line = if is_literal { line.to_vec() } else { self.expand_line(line)? };
        match line[..] {
            [first, ..] if first.kind == TokenKind::String => {
                let name = self.text(first).trim_matches('"').into();
                Ok(HeaderName { name, quoted: true, span: first.span })
            }
            [open, ref name @ .., close] if open.is(Punct::Lt) && close.is(Punct::Gt) => {
                Ok(HeaderName {
                    name: self.spell(name),
                    quoted: false,
                    span: open.span.to(close.span),
                })
            }
            _ => self.abort(directive, "expected a header's name, as \"name\" or <name>"),
        }
    }

    fn find_header(
        &mut self,
        HeaderName { name, quoted, span }: &HeaderName,
        inclusion: Inclusion,
    ) -> Result<Option<Found>> {
        self.includes.searches += 1;
        if self.includes.searches > MAX_SEARCHES {
            return self.abort(*span, format!("the program has more than {MAX_SEARCHES} includes"));
        }
        let includer = self.files.last().and_then(|file| file.header.as_ref());
        let on_disk = |path: PathBuf, next_folder| {
            let canonical = path.is_file().then(|| path.canonicalize().ok())??;
            Some(Found { path, identity: Identity::Disk(canonical), next_folder })
        };
        let in_folders = |first| {
            let mut folders = (1..).zip(&self.options.include_dirs).skip(first);
            folders.find_map(|(next, folder)| on_disk(folder.join(name), next))
        };
        if let Some(includer) = includer.filter(|_| inclusion == Inclusion::Next) {
            return Ok(in_folders(includer.next_folder));
        }
        let beside = includer.filter(|_| *quoted).and_then(|header| header.path.parent());
        let beside = beside.map(|folder| folder.join(name));
        let supplied = beside.as_deref().into_iter().chain([Path::new(name)]);
        let supplied = { supplied }.find_map(|path| self.includes.find_supplied(path));
        Ok(supplied
            .or_else(|| on_disk(beside?, includer?.next_folder))
            .or_else(|| in_folders(0))
            .or_else(|| on_disk(name.into(), 0)))
    }

    fn load(&mut self, header: &Found, span: Span) -> Result<&Loaded<'a>> {
        if !self.includes.loaded.contains_key(&header.identity) {
            let bytes = self.contents(header, span)?;
            let loaded = Loaded { text: Text::new(bytes), once: false, guard: None };
            self.includes.loaded.insert(header.identity.clone(), loaded);
        }
        Ok(&self.includes.loaded[&header.identity])
    }

    fn contents(&mut self, file: &Found, span: Span) -> Result<Cow<'a, [u8]>> {
        Ok(match &file.identity {
            Identity::Supplied(index) => Cow::Borrowed(self.includes.supplied[*index].text),
            Identity::Disk(path) => Cow::Owned(self.read(path, span)?),
        })
    }

    fn read(&mut self, path: &Path, span: Span) -> Result<Vec<u8>> {
        self.check_size(path.metadata().map_or(0, |file| file.len() as usize), span)?;
        fs::read(path)
            .or_else(|error| self.abort(span, format!("cannot read '{}': {error}", path.display())))
    }
}
