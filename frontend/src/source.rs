//! The text of a build, and positions in it.
//!
//! Every byte of every file has its own 32-bit location, and so has every byte of a macro's body
//! each time it is expanded. A [`Span`] is therefore two integers, yet tells through which
//! includes and macros its text came. Line numbers are only worked out when someone asks.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use crate::symbol::Symbol;

/// Locations from here up lie in macro expansions.
const FIRST_EXPANDED: u32 = 1 << 31;

/// A run of source text. The default span lies nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NONE: Span = Span { start: 0, end: 0 };

    /// From the start of `self` to the end of `last`; just `self` if macros tore the two apart.
    pub fn to(self, last: Span) -> Span {
        if self.is_expanded() == last.is_expanded() && last.end > self.end {
            Span { start: self.start, end: last.end }
        } else {
            self
        }
    }

    fn is_expanded(self) -> bool {
        self.start >= FIRST_EXPANDED
    }
}

/// A place as the user counts it, after `#line`. Lines and columns (in bytes) start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// The contents of a file after C's first two phases of translation: every line ends in `\n`,
/// trigraphs are replaced, and continued lines are joined.
pub struct Text<'a> {
    bytes: Cow<'a, [u8]>,
    /// The offsets at which a line was joined to the one before.
    joins: Vec<u32>,
    line_starts: OnceCell<Vec<u32>>,
}

impl<'a> Text<'a> {
    pub fn new(raw: Cow<'a, [u8]>) -> Rc<Self> {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let mut clean = Vec::new();
        let mut joins = Vec::new();
        let mut copied = if raw.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        for at in memchr::memchr3_iter(b'\\', b'\r', b'?', &raw) {
            let (byte, mut length) = match raw[at..] {
                _ if at < copied => continue,
                [b'\r', b'\n', ..] => (b'\n', 2),
                [b'\r', ..] => (b'\n', 1),
                [b'?', b'?', third, ..] if let Some(byte) = trigraph(third) => (byte, 3),
                [b'\\', ..] if blank_line_end(&raw[at + 1..]).is_some() => (b'\\', 1),
                _ => continue,
            };
            clean.extend_from_slice(&raw[copied..at]);
            if byte == b'\\'
                && let Some(line_end) = blank_line_end(&raw[at + length..])
            {
                length += line_end;
                joins.push(clean.len() as u32);
            } else {
                clean.push(byte);
            }
            copied = at + length;
        }
        let bytes = if copied == 0 {
            raw
        } else {
            clean.extend_from_slice(&raw[copied..]);
            clean.into()
        };
        Rc::new(Text { bytes, joins, line_starts: OnceCell::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where the lines of the file as saved begin.
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', &self.bytes).map(|at| at as u32 + 1);
            let mut starts: Vec<u32> = [0].into_iter().chain(after_newlines).collect();
            starts.extend(&self.joins);
            starts.sort();
            starts
        })
    }

    /// The index of the line that holds `offset`.
    fn line_of(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }
}

fn trigraph(third: u8) -> Option<u8> {
    b"=(/)'<!>-".iter().position(|&known| known == third).map(|index| b"#[\\]^{|}~"[index])
}

/// The length of the blanks and the line end that `bytes` begin with, if they do.
fn blank_line_end(bytes: &[u8]) -> Option<usize> {
    let blanks = bytes.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match bytes[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 2),
        [b'\r' | b'\n', ..] => Some(blanks + 1),
        _ => None,
    }
}

/// One inclusion of a file: a header that is read twice has two.
struct File<'a> {
    start: u32,
    text: Rc<Text<'a>>,
    included_at: Span,
    /// How lines are named, from the top of the file and from each `#line` on.
    numberings: Vec<Numbering>,
}

struct Numbering {
    first_line: usize,
    number: u32,
    name: Rc<str>,
}

/// One use of a macro.
struct Expansion {
    start: u32,
    /// Where the body begins in the macro's definition.
    body: u32,
    name: Symbol,
    call: Span,
    /// Where in a file the outermost macro was used.
    root: u32,
}

/// One step from expanded text back towards the file that the user was writing.
#[derive(Clone, Copy)]
pub struct MacroFrame {
    pub name: Symbol,
    /// The text, in the macro's definition.
    pub spelling: Span,
    /// Where the macro was used.
    pub call: Span,
}

/// Every file and macro expansion of one build.
#[derive(Default)]
pub struct SourceMap<'a> {
    files: Vec<File<'a>>,
    expansions: Vec<Expansion>,
    file_bytes: u32,
    expanded_bytes: u32,
}

impl<'a> SourceMap<'a> {
    /// Gives `text` locations and returns the first. The caller bounds [`Self::file_bytes`].
    pub fn add_file(&mut self, name: Rc<str>, text: Rc<Text<'a>>, included_at: Span) -> u32 {
        // Location 0 is nowhere, and the end of a file must not be the start of the next.
        let start = self.file_bytes + 1;
        self.file_bytes = start + text.bytes.len() as u32;
        let numberings = vec![Numbering { first_line: 0, number: 1, name }];
        self.files.push(File { start, text, included_at, numberings });
        start
    }

    /// The size of all files so far, counting each time one is included.
    pub fn file_bytes(&self) -> usize {
        self.file_bytes as usize
    }

    /// Gives the `body` of a macro new locations for one `call`, and returns their distance from
    /// the old ones, unless locations have run out.
    pub fn add_expansion(&mut self, name: Symbol, body: Span, call: Span) -> Option<u32> {
        let start = FIRST_EXPANDED + self.expanded_bytes;
        self.expanded_bytes = start.checked_add(body.end - body.start + 1)? - FIRST_EXPANDED;
        let root = self.root(call);
        self.expansions.push(Expansion { start, body: body.start, name, call, root });
        Some(start - body.start)
    }

    /// Applies a `#line` whose own line ends at `location`.
    pub fn renumber(&mut self, location: u32, number: u32, name: Option<Rc<str>>) {
        let Some(index) = self.file_index(location) else { return };
        let file = &mut self.files[index];
        let first_line = file.text.line_of(location - file.start) + 1;
        let name = name.unwrap_or_else(|| file.numberings[file.numberings.len() - 1].name.clone());
        file.numberings.push(Numbering { first_line, number, name });
    }

    /// Where `span` starts; for text from a macro, where the outermost macro was used.
    pub fn position(&self, span: Span) -> Option<Position<'_>> {
        let (file, offset) = self.locate(span)?;
        let line = file.text.line_of(offset);
        let numbering = file.numberings.partition_point(|from| from.first_line <= line) - 1;
        let Numbering { first_line, number, name } = &file.numberings[numbering];
        Some(Position {
            file: name,
            line: number.wrapping_add((line - first_line) as u32),
            column: offset - file.text.line_starts()[line] + 1,
        })
    }

    /// The line at [`Self::position`], without its line end.
    pub fn line_text(&self, span: Span) -> Option<&[u8]> {
        let (File { text, .. }, offset) = self.locate(span)?;
        let (line, starts) = (text.line_of(offset), text.line_starts());
        let end = starts.get(line + 1).map_or(text.bytes.len(), |&next| next as usize);
        let bytes = &text.bytes[starts[line] as usize..end];
        Some(bytes.strip_suffix(b"\n").unwrap_or(bytes))
    }

    /// The lines around `span` that share its file's name, each where [`Self::position`] puts it,
    /// unless that takes more than `limit` bytes.
    pub fn listing(&self, span: Span, limit: usize) -> Option<String> {
        let ((File { text, numberings, .. }, _), name) =
            (self.locate(span)?, self.position(span)?.file);
        let starts = text.line_starts();
        let ends = starts[1..].iter().map(|&next| next as usize).chain([text.bytes.len()]);
        let (mut listing, mut lines) = (String::new(), 0);
        for (index, (&start, end)) in starts.iter().zip(ends).enumerate() {
            let numbering =
                &numberings[numberings.partition_point(|from| from.first_line <= index) - 1];
            let number = numbering.number as usize + index - numbering.first_line;
            if *numbering.name != *name || number <= lines {
                continue;
            }
            let line = String::from_utf8_lossy(&text.bytes[start as usize..end]).replace('\0', " ");
            if listing.len() + number - lines + line.len() > limit {
                return None;
            }
            listing += &"\n".repeat(number - lines - 1);
            listing += line.trim_end_matches('\n');
            listing.push('\n');
            lines = number;
        }
        Some(listing)
    }

    /// The `#include` that brought in the file at [`Self::position`].
    pub fn included_at(&self, span: Span) -> Option<Span> {
        self.locate(span).map(|(file, _)| file.included_at).filter(|&at| at != Span::NONE)
    }

    /// The macro from whose body `span` came.
    pub fn macro_frame(&self, span: Span) -> Option<MacroFrame> {
        let Expansion { start, body, name, call, .. } = *self.expansion(span)?;
        let spelling = Span { start: span.start - start + body, end: span.end - start + body };
        Some(MacroFrame { name, spelling, call })
    }

    fn expansion(&self, span: Span) -> Option<&Expansion> {
        span.is_expanded().then(|| {
            &self.expansions[self.expansions.partition_point(|it| it.start <= span.start) - 1]
        })
    }

    fn root(&self, span: Span) -> u32 {
        self.expansion(span).map_or(span.start, |expansion| expansion.root)
    }

    fn file_index(&self, location: u32) -> Option<usize> {
        self.files.partition_point(|file| file.start <= location).checked_sub(1)
    }

    fn locate(&self, span: Span) -> Option<(&File<'a>, u32)> {
        let location = self.root(span);
        let file = &self.files[self.file_index(location)?];
        Some((file, location - file.start))
    }
}
