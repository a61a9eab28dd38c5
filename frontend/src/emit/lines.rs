//! Where code came from in the source and, for those who will quote it, the text there.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{Op, SourceLanguage};

use super::Emitter;
use crate::builder::{Id, string};
use crate::source::Span;

/// The text of later lines is left out: `#line` can name any number.
const MAX_QUOTED_LINE: u32 = 1 << 20;
/// The most text in one instruction.
const PIECE_BYTES: usize = 1 << 17;

#[derive(Default)]
pub(super) struct Files<'a> {
    names: FxHashMap<&'a str, Id>,
    /// For the string that names a file, the lines that have code.
    lines: BTreeMap<Id, BTreeMap<u32, &'a [u8]>>,
}

impl Emitter<'_> {
    /// Attributes the code that follows to `span`.
    pub(super) fn locate(&mut self, span: Span) {
        let (sources, options) = (self.input.sources, self.input.options);
        let Some(position) = sources.position(span) else { return };
        let name = self.files.names.entry(position.file);
        let file = *name.or_insert_with(|| self.b.debug_string(position.file));
        self.b.set_line(file, position.line, position.column);
        if options.for_reports
            && (1..=MAX_QUOTED_LINE).contains(&position.line)
            && let Some(text) = sources.line_text(span)
        {
            self.files.lines.entry(file).or_default().insert(position.line, text);
        }
    }

    /// A debugger steps by statements, but a report points at the very access.
    pub(super) fn locate_access(&mut self, span: Span) {
        if self.input.options.for_reports {
            self.locate(span);
        }
    }

    /// A file's text has its lines where `#line` put them, and is blank elsewhere.
    pub(super) fn declare_sources(&mut self) {
        let version = self.input.options.version;
        let language =
            [SourceLanguage::OpenCL_C as u32, version.major() * 100_000 + version.minor() * 1000];
        self.b.sources.push(Op::Source, &language);
        for (&file, lines) in &self.files.lines {
            let (mut text, mut current) = (String::new(), 1);
            for (&number, line) in lines {
                text.extend((current..number).map(|_| '\n'));
                // One byte for each of the source's, so that columns stay right.
                let line = str::from_utf8(line).map_or_else(|_| ascii(line), str::to_owned);
                text += &line.replace('\0', " ");
                current = number;
            }
            let (first, mut rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
            self.b.sources.push_parts(Op::Source, &[&language, &[file], &string(first)]);
            while !rest.is_empty() {
                let piece;
                (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
                self.b.sources.push(Op::SourceContinued, &string(piece));
            }
        }
    }
}

fn ascii(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '?' }).collect()
}
