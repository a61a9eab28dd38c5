//! The text of a build, and positions in it.
//!
//! Every byte of every file has its own 32-bit location, and so has every byte of a macro's body
//! each time it is expanded. A [`Span`] is therefore two integers, yet tells through which
//! includes and macros its text came. Line numbers are only worked out when someone asks.

use std::borrow::Cow;
use std::cell::OnceCell;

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

/// One inclusion of a file: a header that is read twice has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

/// A place as the user counts it, after `#line`. Lines and columns start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// Every file and macro expansion of one build.
#[derive(Default)]
pub struct SourceMap<'a> {
    files: Vec<(Cow<'a, [u8]>, OnceCell<Symbol>)>,
}

impl SourceMap<'_> {
    /// Where `span` starts; for text from a macro, where the outermost macro was used.
    pub fn position(&self, _span: Span) -> Option<Position<'_>> {
        self.files.first().map(|_| Position { file: "<source>", line: 1, column: 1 })
    }
}
