//! The physical layout of a module: its header, and instructions with bounds-checked operands.

use gantry_ir::{Error, Result};
use spirv::{MAGIC_NUMBER, Op, OpenclStd100Op as Std};

pub type Id = u32;

pub const HEADER_WORDS: usize = 5;

/// The id bound that every consumer must accept. A longer module may have one id for each word.
const UNIVERSAL_BOUND: usize = 0x3f_ffff;

pub fn words_from_bytes(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

/// Checks the header, and gives the number that all ids are below.
pub fn id_bound(words: &[u32]) -> Result<usize> {
    let &[MAGIC_NUMBER, version, _, bound, _, ..] = words else {
        return Err(invalid!("this is not a SPIR-V module"));
    };
    let [_, major, minor, _] = version.to_be_bytes();
    if major != 1 || minor > 6 {
        return Err(invalid!("SPIR-V {major}.{minor} is not supported, only 1.0 to 1.6"));
    }
    if bound as usize > UNIVERSAL_BOUND.max(words.len()) || u32::try_from(words.len()).is_err() {
        return Err(invalid!("the module's id bound of {bound} is too large"));
    }
    Ok(bound as usize)
}

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub op: Op,
    pub operands: &'m [u32],
    /// The index in the module of its first word.
    pub position: usize,
    /// That of the next instruction.
    pub end: usize,
}

impl<'m> Instruction<'m> {
    pub fn at(words: &'m [u32], position: usize) -> Result<Self> {
        let first = *words.get(position).ok_or_else(|| invalid!("the module ends too soon"))?;
        let (end, opcode) = (position + (first >> 16) as usize, first & 0xffff);
        let operands = words
            .get(position + 1..end)
            .ok_or_else(|| invalid!("the instruction at word {position} has a wrong length"))?;
        let op = Op::from_u32(opcode)
            .ok_or_else(|| invalid!("word {position} has the unknown opcode {opcode}"))?;
        Ok(Self { op, operands, position, end })
    }

    /// Says in `error` that this instruction caused it.
    pub fn blame(self, error: Error) -> Error {
        match error {
            Error::Invalid(why) => invalid!("Op{:?} at word {}: {why}", self.op, self.position),
            other => other,
        }
    }

    pub fn word(self, index: usize) -> Result<u32> {
        self.optional(index).ok_or_else(|| invalid!("an operand is missing"))
    }

    pub fn optional(self, index: usize) -> Option<u32> {
        self.operands.get(index).copied()
    }

    /// The first `N` operands.
    pub fn words<const N: usize>(self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(|| invalid!("an operand is missing"))
    }

    /// The same instruction without its first `count` operands.
    pub fn skip(self, count: usize) -> Self {
        Self { operands: self.operands.get(count..).unwrap_or_default(), ..self }
    }

    pub fn enumerant<T>(self, index: usize, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        from_word(word).ok_or_else(|| invalid!("the enumerant {word} is unknown"))
    }

    /// The string that starts at operand `index`, and the operands after it.
    pub fn string(self, index: usize) -> Result<(String, Self)> {
        let bytes = self.skip(index).operands.iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        let last = index + bytes.len() / 4;
        self.word(last).map_err(|_| invalid!("a string has no end"))?;
        Ok((String::from_utf8_lossy(&bytes).into_owned(), self.skip(last + 1)))
    }

    /// The operands that may name a variable, a function or a pointer that is put to use. It errs
    /// towards too many: an instruction's own id and type are usually among them.
    pub fn uses(self) -> &'m [Id] {
        let range = match self.op {
            Op::Line | Op::LoopMerge | Op::SelectionMerge | Op::Function => 0..0,
            Op::LifetimeStart | Op::LifetimeStop | Op::FunctionParameter => 0..0,
            Op::Switch | Op::BranchConditional => 0..1,
            Op::Store | Op::CopyMemory => 0..2,
            Op::CopyMemorySized => 0..3,
            Op::Load | Op::CompositeExtract | Op::GenericCastToPtrExplicit => 2..3,
            Op::CompositeInsert | Op::VectorShuffle => 2..4,
            Op::Variable => 3..4,
            Op::ExtInst => match self.optional(3).and_then(Std::from_u32) {
                Some(Std::vloadn | Std::vload_halfn | Std::vloada_halfn) => 4..6,
                Some(Std::vstore_half_r | Std::vstore_halfn_r | Std::vstorea_halfn_r) => 4..7,
                _ => 4..usize::MAX,
            },
            _ => 0..usize::MAX,
        };
        self.operands.get(range.start..range.end.min(self.operands.len())).unwrap_or_default()
    }
}
