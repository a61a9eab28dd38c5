//! Writes a SPIR-V module, in terms of the language's types.
//!
//! It knows how types and values are spelled in SPIR-V, and nothing of the syntax tree. Types,
//! constants and capabilities are declared on first use. One function is open at a time.

mod convert;
mod declare;
mod function;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{AddressingModel, BuiltIn, Capability, Decoration, LinkageType, MemoryModel, Op};

pub use declare::storage_class;
pub use function::Label;

use crate::types::{Type, Types};

/// The first version with `NoSignedWrap` and unroll counts.
const VERSION: u32 = 0x0001_0400;

/// The id of the OpenCL.std instruction set.
const OPENCL_STD: Id = 1;

pub type Id = u32;

/// A result, with the type that tells its signedness and what it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub id: Id,
    pub ty: Type,
}

impl Value {
    /// What an expression of type `void` gives.
    pub const VOID: Value = Value { id: 0, ty: Type::Void };
}

/// A run of instructions.
#[derive(Default)]
pub struct Section {
    words: Vec<u32>,
    /// Whether an instruction had more words than its header can count.
    overflowed: bool,
}

impl Section {
    pub fn push(&mut self, op: Op, operands: &[u32]) {
        self.push_parts(op, &[operands]);
    }

    pub fn push_parts(&mut self, op: Op, parts: &[&[u32]]) {
        let count = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
        self.overflowed |= count > usize::from(u16::MAX);
        self.words.push((count as u32) << 16 | op as u32);
        for part in parts {
            self.words.extend_from_slice(part);
        }
    }
}

/// A literal string operand.
pub fn string(text: &str) -> SmallVec<[u32; 8]> {
    let mut words = SmallVec::from_elem(0, text.len() / 4 + 1);
    for (index, byte) in text.bytes().enumerate() {
        words[index / 4] |= u32::from(byte) << (index % 4 * 8);
    }
    words
}

/// A literal number operand, of which a type takes as many words as it needs.
fn literal_words(bits: u128) -> [u32; 4] {
    std::array::from_fn(|index| (bits >> (32 * index)) as u32)
}

#[derive(Default)]
pub struct Builder {
    pub types: Types,
    last_id: Id,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    pub entry_points: Section,
    pub execution_modes: Section,
    /// `OpString` and `OpSource`.
    pub sources: Section,
    names: Section,
    annotations: Section,
    /// Types, constants and variables.
    declarations: Section,
    /// Entries of `OpenCL.DebugInfo.100`, which refer to those.
    debug_entries: Section,
    debug_set: Option<Id>,
    /// Functions without a body, which must come before the others.
    imports: Section,
    functions: Section,
    /// Each type or constant instruction, without its result id.
    declared: FxHashMap<SmallVec<[u32; 4]>, Id>,
    type_ids: FxHashMap<Type, Id>,
    integers: FxHashMap<Id, u64>,
    inputs: Vec<(BuiltIn, Id)>,
    library: Vec<(&'static str, Id)>,
    body: function::Body,
}

impl Builder {
    pub fn new(types: Types) -> Builder {
        let capabilities = vec![Capability::Addresses, Capability::Linkage, Capability::Kernel];
        Builder { types, last_id: OPENCL_STD, capabilities, ..Builder::default() }
    }

    pub fn fresh_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn capability(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    pub fn name(&mut self, id: Id, name: &str) {
        self.names.push_parts(Op::Name, &[&[id], &string(name)]);
    }

    pub fn debug_string(&mut self, text: &str) -> Id {
        let id = self.fresh_id();
        self.sources.push_parts(Op::String, &[&[id], &string(text)]);
        id
    }

    pub fn debug_set(&mut self) -> Id {
        let set = self.debug_set.unwrap_or_else(|| self.fresh_id());
        *self.debug_set.insert(set)
    }

    /// The instruction of the debug set that has this number, outside any function.
    pub fn debug_entry(&mut self, id: Id, number: u32, operands: &[u32]) {
        let head = [self.type_id(Type::Void), id, self.debug_set(), number];
        self.debug_entries.push_parts(Op::ExtInst, &[&head, operands]);
    }

    /// Decorates anything but an instruction in a block, which takes [`Builder::decorate`].
    pub fn annotate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.annotations.push_parts(Op::Decorate, &[&[id, decoration as u32], operands]);
    }

    pub fn link(&mut self, id: Id, name: &str, linkage: LinkageType) {
        let mut operands = string(name);
        operands.push(linkage as u32);
        self.annotate(id, Decoration::LinkageAttributes, &operands);
    }

    /// The module's words, or none if an instruction is longer than the format allows.
    pub fn finish(self) -> Option<Vec<u32>> {
        let mut head = Section::default();
        head.words.extend([spirv::MAGIC_NUMBER, VERSION, 0, self.last_id + 1, 0]);
        for &capability in &self.capabilities {
            head.push(Op::Capability, &[capability as u32]);
        }
        for extension in &self.extensions {
            head.push(Op::Extension, &string(extension));
        }
        head.push_parts(Op::ExtInstImport, &[&[OPENCL_STD], &string("OpenCL.std")]);
        if let Some(set) = self.debug_set {
            head.push_parts(Op::ExtInstImport, &[&[set], &string("OpenCL.DebugInfo.100")]);
        }
        head.push(
            Op::MemoryModel,
            &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32],
        );
        let sections = [
            &head,
            &self.entry_points,
            &self.execution_modes,
            &self.sources,
            &self.names,
            &self.annotations,
            &self.declarations,
            &self.debug_entries,
            &self.imports,
            &self.functions,
        ];
        let fits = sections.iter().all(|section| !section.overflowed);
        fits.then(|| sections.map(|section| section.words.as_slice()).concat())
    }
}
