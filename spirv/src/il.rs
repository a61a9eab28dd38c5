//! Modules that an application hands over, and their specialisation constants.

use std::sync::Arc;

use gantry_ir::Result;
use spirv::{MAGIC_NUMBER, Op};

use crate::parse::{Module, SpecConstant, words_from_bytes};

/// A module from outside. All but the bodies of its functions has been checked.
#[derive(Clone)]
pub struct Il {
    words: Vec<u32>,
    constants: Vec<SpecConstant>,
}

impl Il {
    /// Takes either byte order.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if !bytes.len().is_multiple_of(4) {
            return Err(invalid!("a SPIR-V module is whole words, not {} bytes", bytes.len()));
        }
        let mut words: Vec<u32> = words_from_bytes(bytes).collect();
        if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let constants = Module::parse(Arc::from(&words[..]))?.spec_constants;
        Ok(Self { words, constants })
    }

    /// The size of the specialisation constant with this id, if there is one.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        self.constants.iter().find(|constant| constant.id == id).map(|constant| constant.size)
    }

    /// Writes a specialisation constant's value into the module, as its new default.
    pub fn set_constant(&mut self, id: u32, value: &[u8]) -> Result<()> {
        let size = self.constant_size(id).ok_or_else(|| invalid!("no constant has SpecId {id}"))?;
        if value.len() != size {
            return Err(invalid!("constant {id} takes {size} bytes, not {}", value.len()));
        }
        let mut padded = value.to_vec();
        padded.resize(size.next_multiple_of(4), 0);
        for constant in self.constants.iter().filter(|constant| constant.id == id) {
            let words = &mut self.words[constant.position..];
            if constant.is_bool {
                let op = if padded[0] == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
                words[0] = words[0] & !0xffff | op as u32;
            } else {
                let length = words[0] as usize >> 16;
                let literal = words[3..length].iter_mut();
                literal.zip(words_from_bytes(&padded)).for_each(|(word, new)| *word = new);
            }
        }
        Ok(())
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }
}
