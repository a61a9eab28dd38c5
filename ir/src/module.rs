//! Modules: one kernel, the functions that it calls and the variables that they name.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Function, Space};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "fn");

/// A variable that is not private: at program scope, or in local memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Global(u32);
entity_impl!(Global, "global");

/// Where a variable is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// At this offset in the program's data.
    Program(u64),
    /// At this offset in the built-in library's data.
    Library(u64),
    /// In each work-group's local memory.
    Group,
}

#[derive(Clone, Debug)]
pub struct GlobalData {
    pub name: String,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    pub home: Home,
    /// All its bytes, if they never change and hold no address.
    pub contents: Option<Arc<[u8]>>,
}

/// Calls form no cycle.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    /// The names of the source files that locations refer to.
    pub files: Vec<String>,
}

impl Module {
    /// The function that the rest serve. It is the first.
    pub const ENTRY: FuncId = FuncId(0);

    pub fn entry(&self) -> &Function {
        &self.functions[Self::ENTRY]
    }

    pub fn entry_mut(&mut self) -> &mut Function {
        &mut self.functions[Self::ENTRY]
    }
}
