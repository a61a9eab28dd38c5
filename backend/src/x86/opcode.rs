//! What an opcode is made of, and the families that opcodes come in.

use gantry_ir::{Scalar, Type};

/// The prefix that is part of an opcode, numbered as VEX does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Np,
    P66,
    Pf3,
    Pf2,
}

/// The escape bytes before an opcode, numbered as VEX does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Map {
    Base,
    M0f,
    M38,
    M3a,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Legacy,
    Vex,
    /// VEX, unless the operands need EVEX.
    Either,
    Evex,
}

/// The size of a memory operand, in units of which EVEX counts short displacements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tuple {
    /// The register's size over this.
    Part(u8),
    /// Four bytes, or eight with `W`.
    Element,
    Bytes(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    pub encoding: Encoding,
    pub prefix: Prefix,
    pub map: Map,
    pub byte: u8,
    /// What stands in the `reg` field if no register does.
    pub digit: u8,
    /// The `W` bit of any prefix.
    pub wide: bool,
    /// EVEX wants `W` for lanes of 64 bits even where VEX ignores it.
    pub wide_in_evex: bool,
    /// Of its vector registers.
    pub register_bytes: u8,
    pub tuple: Tuple,
    /// Whether it names byte registers, of which `spl` to `dil` need a REX prefix.
    pub bytewise: bool,
    pub locked: bool,
}

use Map::*;
use Prefix::*;

pub const fn legacy(prefix: Prefix, map: Map, byte: u8) -> Opcode {
    Opcode {
        encoding: Encoding::Legacy,
        prefix,
        map,
        byte,
        digit: 0,
        wide: false,
        wide_in_evex: false,
        register_bytes: 16,
        tuple: Tuple::Part(1),
        bytewise: false,
        locked: false,
    }
}

pub const fn base(byte: u8) -> Opcode {
    legacy(Np, Base, byte)
}

pub const fn vex(prefix: Prefix, map: Map, byte: u8) -> Opcode {
    Opcode { encoding: Encoding::Vex, ..legacy(prefix, map, byte) }
}

pub const fn both(prefix: Prefix, map: Map, byte: u8) -> Opcode {
    Opcode { encoding: Encoding::Either, ..legacy(prefix, map, byte) }
}

pub const fn evex(prefix: Prefix, map: Map, byte: u8) -> Opcode {
    Opcode { encoding: Encoding::Evex, ..legacy(prefix, map, byte) }
}

impl Opcode {
    pub const fn digit(self, digit: u8) -> Self {
        Self { digit, ..self }
    }

    pub const fn bytewise(self) -> Self {
        Self { bytewise: true, ..self }
    }

    pub const fn w1(self) -> Self {
        Self { wide: true, ..self }
    }

    pub const fn e1(self) -> Self {
        Self { wide_in_evex: true, ..self }
    }

    pub const fn of(self, tuple: Tuple) -> Self {
        Self { tuple, ..self }
    }

    pub fn has_vex_form(self) -> bool {
        self.encoding != Encoding::Evex
    }

    /// The form that gives a mask register where VEX's gives a vector.
    pub fn in_evex(self) -> Self {
        Self { encoding: Encoding::Evex, ..self }
    }

    /// For logic, whose lanes matter only to masks and broadcasts.
    pub fn on_lanes_of(self, ty: Type) -> Self {
        Self { wide_in_evex: ty.scalar.bits() == 64, ..self.holding(ty.bytes()) }
    }

    pub fn locked(self) -> Self {
        Self { locked: true, ..self }
    }

    /// On general registers of 1, 2, 4 or 8 bytes.
    pub fn sized(self, bytes: u32) -> Self {
        match bytes {
            1 => Self { byte: self.byte - 1, ..self.bytewise() },
            2 => Self { prefix: P66, ..self },
            _ => Self { wide: bytes == 8, ..self },
        }
    }

    /// On vector registers that hold this many bytes.
    pub const fn holding(self, bytes: u32) -> Self {
        let bytes = bytes.next_power_of_two() as u8;
        Self { register_bytes: if bytes < 16 { 16 } else { bytes }, ..self }
    }

    /// The member of a family that tests `condition`.
    pub fn when(self, condition: Condition) -> Self {
        Self { byte: self.byte + condition as u8, ..self }
    }
}

/// The conditions on flags, by their numbers in an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Below = 2,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Parity = 10,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    pub fn opposite(self) -> Self {
        use Condition::*;
        self.partner(&[
            (Below, AboveOrEqual),
            (Equal, NotEqual),
            (BelowOrEqual, Above),
            (Parity, NoParity),
            (Less, GreaterOrEqual),
            (LessOrEqual, Greater),
        ])
    }

    /// The same test with the operands of the comparison swapped.
    pub fn swapped(self) -> Self {
        use Condition::*;
        self.partner(&[
            (Below, Above),
            (BelowOrEqual, AboveOrEqual),
            (Less, Greater),
            (LessOrEqual, GreaterOrEqual),
        ])
    }

    fn partner(self, pairs: &[(Self, Self)]) -> Self {
        let both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        both_ways.into_iter().find(|pair| pair.0 == self).map_or(self, |pair| pair.1)
    }
}

/// One operation on floats in its four forms: `ps`, `pd`, `ss` and `sd`.
#[derive(Clone, Copy)]
pub struct FloatOpcode(pub [Opcode; 4]);

impl FloatOpcode {
    pub fn on(self, ty: Type) -> Opcode {
        let form = 2 * usize::from(!ty.is_vector()) + usize::from(ty.scalar == Scalar::F64);
        self.0[form].holding(ty.bytes())
    }
}

/// One operation on lanes of 8, 16, 32 and 64 bits.
#[derive(Clone, Copy)]
pub struct LaneOpcode(pub [Option<Opcode>; 4]);

impl LaneOpcode {
    pub fn try_on(self, ty: Type) -> Option<Opcode> {
        Some(self.0[ty.scalar.bytes().ilog2() as usize]?.holding(ty.bytes()))
    }

    pub fn on(self, ty: Type) -> Opcode {
        self.try_on(ty).expect("the operation is legal")
    }
}

/// One operation on masks of 8, 16, 32 and 64 lanes.
#[derive(Clone, Copy)]
pub struct MaskOpcode(pub [Opcode; 4]);

impl MaskOpcode {
    pub fn on(self, lanes: u8) -> Opcode {
        self.0[lanes.div_ceil(8).next_power_of_two().ilog2() as usize]
    }
}
