//! The index of one module: its declarations, decoded, and where its functions are.
//!
//! One scan builds it. Of a function's body it keeps only what linking needs.

mod binary;
mod constants;
mod decorations;
mod definitions;
mod floats;
pub mod operations;
mod scan;
mod symbols;
mod types;

use std::sync::Arc;

pub use binary::{Id, Instruction, words_from_bytes};
pub use constants::{Constant, ConstantValue, Step, literal_limbs};
pub use decorations::{Decorations, Linkage};
use definitions::{Definition, Definitions};
use gantry_ir::{Result, Space};
use rustc_hash::FxHashMap;
use spirv::FunctionControl;
pub use symbols::Intrinsic;
pub use types::{TypeInfo, TypeKind};

#[derive(Default)]
pub struct Module {
    words: Arc<[u32]>,
    definitions: Definitions,
    types: Vec<TypeInfo>,
    constants: Vec<Constant>,
    decorations: FxHashMap<Id, Decorations>,
    /// The position of each id's `OpName`.
    names: FxHashMap<Id, usize>,
    pub linkage: FxHashMap<Id, Linkage>,
    pub capabilities: Vec<spirv::Capability>,
    pub strings: FxHashMap<Id, String>,
    /// For the string that names a file, the position of its `OpSource`.
    sources: FxHashMap<Id, usize>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub entry_points: Vec<EntryPoint>,
    /// For each entry point's function, the positions of its execution modes.
    pub execution_modes: FxHashMap<Id, Vec<usize>>,
    pub spec_constants: Vec<SpecConstant>,
    /// The size of its variables in global and constant memory, with the padding between them.
    pub data_bytes: u64,
    /// Likewise for those of which each work-item has its own.
    pub private_bytes: u64,
    pub has_irregular_integers: bool,
}

pub struct Variable {
    pub space: Space,
    pub size: u64,
    pub align: u32,
    pub initializer: Option<Id>,
    /// Where it starts in the module's data or, if it is private, among those that are.
    pub offset: Option<u64>,
}

pub struct Function {
    pub result: Id,
    pub control: FunctionControl,
    pub parameters: Vec<Parameter>,
    /// The position of its first label. An import has none.
    pub body: Option<usize>,
    /// The functions that it calls and the variables that it names, perhaps repeatedly.
    pub references: Vec<Id>,
    /// The positions of its instructions that name a block to enqueue.
    pub enqueues: Vec<usize>,
    pub private_bytes: u64,
    pub uses_printf: bool,
    /// Whether it asks anything else of the queues on the device.
    pub uses_queues: bool,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub id: Id,
    pub ty: Id,
}

pub struct EntryPoint {
    pub name: String,
    pub function: Id,
}

#[derive(Clone)]
pub struct SpecConstant {
    /// The number by which the host knows it.
    pub id: u32,
    pub position: usize,
    pub size: usize,
    pub is_bool: bool,
}

impl Module {
    pub fn instruction(&self, position: usize) -> Result<Instruction<'_>> {
        Instruction::at(&self.words, position)
    }

    /// The instructions before the first function.
    pub fn declarations(&self) -> impl Iterator<Item = Instruction<'_>> {
        let first = self.instruction(binary::HEADER_WORDS).ok();
        let all = std::iter::successors(first, |inst| self.instruction(inst.end).ok());
        all.take_while(|inst| inst.op != spirv::Op::Function)
    }

    pub fn ty(&self, id: Id) -> Result<&TypeInfo> {
        match self.definitions.get(id) {
            Definition::Type(index) | Definition::ForwardPointer(index) => {
                Ok(&self.types[index as usize])
            }
            _ => Err(invalid!("%{id} is not a type")),
        }
    }

    /// A variable's id gives its address.
    pub fn find_constant(&self, id: Id) -> Option<&Constant> {
        match self.definitions.get(id) {
            Definition::Constant(index) | Definition::Variable { address: index, .. } => {
                Some(&self.constants[index as usize])
            }
            _ => None,
        }
    }

    pub fn constant(&self, id: Id) -> Result<&Constant> {
        self.find_constant(id).ok_or_else(|| invalid!("%{id} is not a value that is defined here"))
    }

    pub fn find_variable(&self, id: Id) -> Option<&Variable> {
        match self.definitions.get(id) {
            Definition::Variable { index, .. } => Some(&self.variables[index as usize]),
            _ => None,
        }
    }

    pub fn variable(&self, id: Id) -> Result<&Variable> {
        self.find_variable(id).ok_or_else(|| invalid!("{} is not a variable", self.describe(id)))
    }

    pub fn function(&self, id: Id) -> Result<&Function> {
        match self.definitions.get(id) {
            Definition::Function(index) => Ok(&self.functions[index as usize]),
            _ => Err(invalid!("{} is not a function", self.describe(id))),
        }
    }

    /// Whether `inst` is an `OpExtInst` that has no effect.
    pub fn is_ignored(&self, inst: Instruction<'_>) -> bool {
        inst.op == spirv::Op::ExtInst
            && inst.optional(2).map(|set| self.definitions.get(set))
                == Some(Definition::IgnoredInstructions)
    }

    pub fn is_opencl_set(&self, id: Id) -> bool {
        self.definitions.get(id) == Definition::OpenClInstructions
    }

    pub fn decorations(&self, id: Id) -> Decorations {
        self.decorations.get(&id).copied().unwrap_or_default()
    }

    /// The alignment of the variable or parameter `id`, which holds a `ty`.
    pub fn alignment(&self, id: Id, ty: &TypeInfo) -> Result<u32> {
        let Decorations { alignment, alignment_id, .. } = self.decorations(id);
        let asked = match alignment_id {
            Some(constant) => decorations::checked_alignment(self.integer(constant)?)?,
            None => alignment.unwrap_or(1),
        };
        Ok(asked.max(ty.align))
    }

    pub fn name(&self, id: Id) -> Option<String> {
        match self.names.get(&id) {
            Some(&position) => Some(self.instruction(position).ok()?.string(1).ok()?.0),
            None => Some(self.linkage.get(&id)?.name.clone()),
        }
    }

    /// The text of the file that the string `file` names, if the module has it.
    pub fn source(&self, file: Id) -> Option<String> {
        let mut inst = self.instruction(*self.sources.get(&file)?).ok()?;
        let mut text = inst.string(3).ok()?.0;
        while let Ok(next) = self.instruction(inst.end)
            && next.op == spirv::Op::SourceContinued
        {
            text += &next.string(0).ok()?.0;
            inst = next;
        }
        Some(text)
    }

    /// How a message refers to `id`.
    pub fn describe(&self, id: Id) -> String {
        self.name(id).map_or_else(|| format!("%{id}"), |name| format!("'{name}'"))
    }
}
