//! The source's scopes, variables and types, as far as a kernel's SPIR-V tells of them.

use cranelift_entity::{PrimaryMap, entity_impl};
use gimli::DwAte;

use crate::{Builder, FuncId, Global, Location, Op, SecondaryMap, Value};

/// A pair of braces inside a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId);

#[derive(Default)]
pub struct Symbols {
    /// What each [`Op::Mark`] means, until the marks are anchored after inlining.
    pub marks: Vec<Mark>,
    /// The block around each. `None`, here and below, is a function's outermost.
    pub blocks: PrimaryMap<BlockId, Option<BlockId>>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub types: PrimaryMap<TypeId, Type>,
    pub globals: SecondaryMap<Global, Option<VariableId>>,
    /// Where each function's name stands, by its number before inlining.
    pub headings: SecondaryMap<FuncId, Location>,
}

/// Emits a mark with this meaning.
pub fn mark(b: &mut Builder, symbols: &mut Symbols, meaning: Mark, operands: &[Value]) {
    b.emit(Op::Mark(symbols.marks.len() as u32), crate::Type::VOID, operands);
    symbols.marks.push(meaning);
}

pub enum Mark {
    /// A statement starts, in this block.
    Statement(Option<BlockId>),
    /// The operand is the address of this variable.
    Declare(VariableId),
    /// The body of this function starts.
    Heading(Heading),
    /// A call follows, or the callee's body if that is inlined.
    Enter,
    Leave,
}

#[derive(Clone)]
pub struct Heading {
    pub name: String,
    pub location: Location,
}

pub struct Variable {
    pub name: String,
    pub ty: TypeId,
    pub block: Option<BlockId>,
    pub is_parameter: bool,
}

#[derive(Default)]
pub enum Type {
    /// Or one that is not understood.
    #[default]
    Void,
    Basic {
        name: String,
        bytes: u64,
        encoding: DwAte,
    },
    Pointer(TypeId),
    /// With the length in each dimension.
    Array(TypeId, Vec<u64>),
    Vector(TypeId, u64),
    Record {
        name: String,
        bytes: u64,
        is_union: bool,
        members: Vec<Member>,
    },
    /// A typedef or, without a name, a qualified type.
    Alias {
        name: String,
        of: TypeId,
    },
}

pub struct Member {
    pub name: String,
    pub ty: TypeId,
    pub offset: u64,
}

/// A stretch of one compiled function in which some variables can be seen. The first is all of it.
#[derive(Clone, Default)]
pub struct Scope {
    /// The index of the scope around it, which is lower.
    pub parent: usize,
    /// The index of the nearest scope, this included, that is a whole function of the source.
    pub frame: usize,
    /// If this is one: the function and, if it was inlined, the place of the call.
    pub heading: Option<Heading>,
    pub call: Location,
    /// Each with its index in the function's table of addresses.
    pub variables: Vec<(VariableId, u32)>,
}
