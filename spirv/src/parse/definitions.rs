//! What the ids outside a module's functions stand for.

use gantry_ir::Result;
use rustc_hash::FxHashMap;

use super::Id;

/// The numbers index the module's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Definition {
    #[default]
    None,
    Type(u32),
    /// A pointer type whose pointee is yet to come.
    ForwardPointer(u32),
    Constant(u32),
    /// With the constant that is its address.
    Variable {
        index: u32,
        address: u32,
    },
    Function(u32),
    OpenClInstructions,
    /// A set of instructions that do nothing, such as debug information.
    IgnoredInstructions,
}

/// Its size follows the module's length, since a module of five words may claim millions of ids.
#[derive(Default)]
pub struct Definitions {
    bound: usize,
    low: Vec<Definition>,
    high: FxHashMap<Id, Definition>,
}

impl Definitions {
    pub fn new(bound: usize, module_words: usize) -> Self {
        Self { bound, low: vec![Definition::None; bound.min(module_words)], ..Self::default() }
    }

    pub fn get(&self, id: Id) -> Definition {
        self.low.get(id as usize).or_else(|| self.high.get(&id)).copied().unwrap_or_default()
    }

    pub fn add(&mut self, id: Id, definition: Definition) -> Result<()> {
        match self.replace(id, definition)? {
            Definition::None => Ok(()),
            _ => Err(invalid!("%{id} is defined twice")),
        }
    }

    pub fn replace(&mut self, id: Id, definition: Definition) -> Result<Definition> {
        let place = match self.low.get_mut(id as usize) {
            Some(place) => place,
            None if (id as usize) < self.bound => self.high.entry(id).or_default(),
            None => return Err(invalid!("%{id} is past the id bound")),
        };
        Ok(std::mem::replace(place, definition))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_below_the_bound_is_defined_once_in_little_room() {
        let mut definitions = Definitions::new(4_000_000, 10);
        for id in [9, 10, 3_999_999] {
            assert_eq!(definitions.get(id), Definition::None);
            definitions.add(id, Definition::Type(id)).unwrap();
            assert_eq!(definitions.get(id), Definition::Type(id));
            assert!(definitions.add(id, Definition::Type(0)).is_err());
        }
        assert!(definitions.add(4_000_000, Definition::Type(0)).is_err());
        assert!(definitions.low.capacity() + definitions.high.capacity() < 100);
    }
}
