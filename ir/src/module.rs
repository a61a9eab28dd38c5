//! Modules: one kernel, the functions that it calls and the variables that they name.

use std::sync::Arc;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};

use crate::{Function, Space, Type};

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

    /// The entry and the functions that it reaches, each after all that it calls.
    pub fn callees_first(&self) -> Vec<FuncId> {
        let (mut order, mut seen) = (Vec::new(), EntitySet::new());
        let mut pending = vec![(Self::ENTRY, false)];
        while let Some((id, is_finished)) = pending.pop() {
            if is_finished {
                order.push(id);
            } else if seen.insert(id) {
                pending.push((id, true));
                pending.extend(self.functions[id].callees().map(|callee| (callee, false)));
            }
        }
        order
    }

    /// Empties the functions that the entry does not reach. The others keep their ids.
    pub fn clear_unreached(&mut self) {
        let mut reached = EntitySet::new();
        reached.extend(self.callees_first());
        for (_, function) in self.functions.iter_mut().filter(|it| !reached.contains(it.0)) {
            *function = Function::new("", &[], Type::VOID);
        }
    }
}
