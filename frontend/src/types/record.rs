//! Structs and unions.

use rustc_hash::FxHashMap;

use super::{Layout, QualType};
use crate::source::Span;
use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Struct,
    Union,
    /// The variables that a block literal captures.
    Closure,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Empty for an anonymous struct or union.
    pub name: Symbol,
    pub ty: QualType,
    pub offset: u64,
    pub span: Span,
}

#[derive(Debug)]
pub struct Record {
    pub kind: RecordKind,
    /// The tag, or failing that the first typedef of it.
    pub name: String,
    pub fields: Vec<Field>,
    /// For each name, the index of the field that has it or of the anonymous member that holds it.
    pub names: FxHashMap<Symbol, usize>,
    pub layout: Layout,
    pub is_packed: bool,
    /// Whether a parameter of this union takes an argument for any of its members.
    pub is_transparent: bool,
    pub is_complete: bool,
    /// Whether any member, at any depth, is `const`.
    pub has_const: bool,
}

impl Record {
    pub fn new(kind: RecordKind, name: &str) -> Record {
        Record {
            kind,
            name: name.into(),
            fields: Vec::new(),
            names: FxHashMap::default(),
            layout: Layout::EMPTY,
            is_packed: false,
            is_transparent: false,
            is_complete: false,
            has_const: false,
        }
    }

    /// Makes room for one more member, and returns its offset.
    pub fn reserve(&mut self, member: Layout) -> u64 {
        let offset = match self.kind {
            RecordKind::Union => 0,
            _ => self.layout.size.next_multiple_of(member.align.bytes()),
        };
        self.layout.size = self.layout.size.max(offset + member.size);
        self.layout.align = self.layout.align.max(member.align);
        offset
    }

    /// Pads the end.
    pub fn complete(&mut self) {
        self.layout.size = self.layout.size.next_multiple_of(self.layout.align.bytes());
        self.is_complete = true;
    }
}
