//! The bytes of one instruction: prefixes, opcode, ModRM, SIB, displacement and immediate.

use super::opcode::{Encoding, Map, Opcode, Prefix, Tuple};
use super::opcodes::{ADD_IMM, IMUL_IMM};

pub const RSP: u8 = 4;

/// In a base field with no displacement, this number means that there is no base register.
const NO_BASE: u8 = 5;

#[derive(Clone, Copy, Debug)]
pub enum Base<R> {
    Register(R),
    /// The stack pointer, which is where the staging area starts.
    Stack,
    /// The instruction pointer. The displacement is an offset into the constant pool.
    Pool,
    None,
}

#[derive(Clone, Copy, Debug)]
pub struct Address<R = u8> {
    pub base: Base<R>,
    /// A register, and how far it is shifted left.
    pub index: Option<(R, u8)>,
    pub displacement: i32,
    /// Whether one element is read, for all lanes.
    pub broadcasts: bool,
}

impl<R> Address<R> {
    pub fn new(base: Base<R>, displacement: i32) -> Self {
        Self { base, index: None, displacement, broadcasts: false }
    }

    pub fn map<S>(self, mut map: impl FnMut(R) -> S) -> Address<S> {
        let base = match self.base {
            Base::Register(register) => Base::Register(map(register)),
            Base::Stack => Base::Stack,
            Base::Pool => Base::Pool,
            Base::None => Base::None,
        };
        let index = self.index.map(|(register, shift)| (map(register), shift));
        Address { base, index, displacement: self.displacement, broadcasts: self.broadcasts }
    }
}

/// The operand that may be in memory.
#[derive(Clone, Copy, Debug)]
pub enum Rm<R = u8> {
    Register(R),
    Memory(Address<R>),
}

#[derive(Clone, Copy, Debug)]
pub enum Immediate {
    None,
    Byte(u8),
    /// Four bytes, or one if that is enough and the opcode has such a form.
    Long(i32),
    /// A fourth register.
    Register(u8),
}

/// Registers are numbers: of operands before allocation, and of the hardware's registers after.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub reg: Option<u8>,
    pub vvvv: Option<u8>,
    pub rm: Rm,
    pub immediate: Immediate,
    /// The mask register that says which lanes are written.
    pub mask: Option<u8>,
    /// Whether the other lanes are cleared rather than kept.
    pub zeroes: bool,
}

impl Instruction {
    pub fn new(opcode: Opcode, reg: Option<u8>, rm: Rm) -> Self {
        Self { opcode, reg, vvvv: None, rm, immediate: Immediate::None, mask: None, zeroes: false }
    }

    /// Appends the instruction, and tells where its ModRM byte ends.
    pub fn encode(mut self, code: &mut Vec<u8>) -> usize {
        if let Immediate::Long(value) = self.immediate
            && let Ok(short) = i8::try_from(value)
            && self.opcode.encoding == Encoding::Legacy
            && [ADD_IMM.byte, IMUL_IMM.byte].contains(&self.opcode.byte)
        {
            self.opcode.byte += 2;
            self.immediate = Immediate::Byte(short as u8);
        }
        let reg = self.reg.unwrap_or(self.opcode.digit);
        let (index, base) = match self.rm {
            Rm::Register(register) => (0, register),
            Rm::Memory(Address { base, index, .. }) => (
                index.map_or(0, |index| index.0),
                if let Base::Register(base) = base { base } else { 0 },
            ),
        };
        let extensions = (reg >> 3 & 1) << 2 | (index >> 3 & 1) << 1 | base >> 3 & 1;
        let mut unit = 1;
        match self.opcode.encoding {
            Encoding::Legacy => self.legacy_prefixes(extensions, code),
            _ if self.needs_evex([reg, index, base]) => {
                self.evex_prefix(extensions, [reg, index, base], code);
                unit = self.memory_bytes();
            }
            _ => self.vex_prefix(extensions, code),
        }
        code.push(self.opcode.byte);
        let after_modrm = code.len() + 1;
        match self.rm {
            Rm::Register(register) => code.push(fields(3, reg, register)),
            Rm::Memory(address) => encode_address(reg, address, unit, code),
        }
        match self.immediate {
            Immediate::None => {}
            Immediate::Byte(byte) => code.push(byte),
            Immediate::Long(value) => code.extend(value.to_le_bytes()),
            Immediate::Register(register) => code.push(register << 4),
        }
        after_modrm
    }

    fn vex_prefix(&self, extensions: u8, code: &mut Vec<u8>) {
        let Opcode { prefix, map, wide, register_bytes, .. } = self.opcode;
        let long = register_bytes == 32;
        let last = (!self.vvvv.unwrap_or(0) & 15) << 3 | u8::from(long) << 2 | prefix as u8;
        if map == Map::M0f && !wide && extensions & 3 == 0 {
            code.extend([0xc5, !extensions >> 2 << 7 | last]);
        } else {
            code.extend([0xc4, !extensions << 5 | map as u8, u8::from(wide) << 7 | last]);
        }
    }

    fn broadcasts(&self) -> bool {
        matches!(self.rm, Rm::Memory(address) if address.broadcasts)
    }

    fn needs_evex(&self, registers: [u8; 3]) -> bool {
        let is_needed = registers.into_iter().chain(self.vvvv).any(|number| number >= 16)
            || self.opcode.register_bytes == 64
            || self.mask.is_some()
            || self.broadcasts();
        assert!(!is_needed || self.opcode.encoding != Encoding::Vex, "{self:?} has no EVEX form");
        is_needed || self.opcode.encoding == Encoding::Evex
    }

    fn evex_prefix(&self, extensions: u8, [reg, index, base]: [u8; 3], code: &mut Vec<u8>) {
        let Opcode { prefix, map, wide, wide_in_evex, register_bytes, .. } = self.opcode;
        // The fifth bit of a register in `rm` takes the index's place, and that of a vector of
        // indices the place of `vvvv`'s.
        let (extensions, vvvv) = (extensions | (base >> 4) << 1, self.vvvv.unwrap_or(0));
        let length = (register_bytes / 32) << 5;
        let flags = u8::from(self.zeroes) << 7 | u8::from(self.broadcasts()) << 4;
        code.extend([
            0x62,
            !(extensions << 1 | reg >> 4) << 4 | map as u8,
            u8::from(wide || wide_in_evex) << 7 | (!vvvv & 15) << 3 | 4 | prefix as u8,
            flags | length | (!(vvvv | index) >> 4 & 1) << 3 | self.mask.unwrap_or(0),
        ]);
    }

    fn memory_bytes(&self) -> i32 {
        let Opcode { wide, wide_in_evex, register_bytes, tuple, .. } = self.opcode;
        i32::from(match tuple {
            Tuple::Bytes(bytes) => bytes,
            Tuple::Part(divisor) if !self.broadcasts() => register_bytes / divisor,
            _ => 4 << u8::from(wide || wide_in_evex),
        })
    }

    fn legacy_prefixes(&self, extensions: u8, code: &mut Vec<u8>) {
        let Opcode { prefix, map, wide, bytewise, locked, .. } = self.opcode;
        code.extend(locked.then_some(0xf0));
        code.extend(match prefix {
            Prefix::Np => None,
            Prefix::P66 => Some(0x66),
            Prefix::Pf3 => Some(0xf3),
            Prefix::Pf2 => Some(0xf2),
        });
        let rex = u8::from(wide) << 3 | extensions;
        code.extend((rex != 0 || bytewise).then_some(0x40 | rex));
        code.extend_from_slice(match map {
            Map::Base => &[],
            Map::M0f => &[0x0f],
            Map::M38 => &[0x0f, 0x38],
            Map::M3a => &[0x0f, 0x3a],
        });
    }
}

/// A ModRM or SIB byte.
fn fields(top: u8, middle: u8, bottom: u8) -> u8 {
    top << 6 | (middle & 7) << 3 | bottom & 7
}

/// A displacement of one byte counts in `unit`s.
fn encode_address(reg: u8, address: Address, unit: i32, code: &mut Vec<u8>) {
    let Address { base, index, mut displacement, .. } = address;
    let (number, mode, bytes) = match base {
        Base::Pool | Base::None => (NO_BASE, 0, 4),
        Base::Register(_) | Base::Stack => {
            let number = if let Base::Register(number) = base { number } else { RSP };
            match i8::try_from(displacement / unit).ok().filter(|_| displacement % unit == 0) {
                Some(0) if number & 7 != NO_BASE => (number, 0, 0),
                Some(units) => {
                    displacement = units.into();
                    (number, 1, 1)
                }
                None => (number, 2, 4),
            }
        }
    };
    if index.is_some() || number & 7 == RSP || matches!(base, Base::None) {
        let (index, shift) = index.unwrap_or((RSP, 0));
        code.extend([fields(mode, reg, RSP), fields(shift, index, number)]);
    } else {
        code.push(fields(mode, reg, number));
    }
    code.extend(&displacement.to_le_bytes()[..bytes]);
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, Register};

    use super::super::opcodes::{MOV, MOV_TO, VBLENDVPS, VGATHERDPS, VPXOR};
    use super::*;

    fn decode(instruction: Instruction) -> iced_x86::Instruction {
        let mut code = Vec::new();
        instruction.encode(&mut code);
        let decoded = Decoder::new(64, &code, 0).decode();
        assert_eq!(decoded.len(), code.len(), "{instruction:?}");
        decoded
    }

    #[test]
    fn every_address_decodes_as_itself() {
        let general = |number: u8| Register::RAX + u32::from(number);
        let indices = (0..16).filter(|&index| index != RSP).map(|index| Some((index, index % 4)));
        for index in indices.chain([None]) {
            for base in (0..16).map(Some).chain([None]) {
                for (opcode, displacement) in [(MOV, 0), (MOV, -128), (VPXOR, 128), (VPXOR, 0)] {
                    let address = Address {
                        base: base.map_or(Base::None, Base::Register),
                        index,
                        displacement,
                        broadcasts: false,
                    };
                    let decoded = decode(Instruction::new(opcode, Some(9), Rm::Memory(address)));
                    assert!([Register::R9D, Register::XMM9].contains(&decoded.op0_register()));
                    assert_eq!(decoded.memory_base(), base.map_or(Register::None, general));
                    assert_eq!(
                        decoded.memory_index(),
                        index.map_or(Register::None, |it| general(it.0))
                    );
                    assert_eq!(decoded.memory_index_scale(), 1 << index.map_or(0, |it| it.1));
                    assert_eq!(decoded.memory_displacement32() as i32, displacement);
                }
            }
        }
    }

    #[test]
    fn every_register_decodes_as_itself() {
        for (first, second) in (0..16).flat_map(|first| (0..16).map(move |second| (first, second)))
        {
            let numbers = [first, 15 - second, second, 15 - first];
            for (opcode, count) in [(VPXOR, 3), (VBLENDVPS, 4)] {
                let mut instruction =
                    Instruction::new(opcode.holding(32), Some(first), Rm::Register(second));
                instruction.vvvv = Some(numbers[1]);
                if count == 4 {
                    instruction.immediate = Immediate::Register(numbers[3]);
                }
                let decoded = decode(instruction);
                for (operand, number) in (0..count).zip(numbers) {
                    assert_eq!(decoded.op_register(operand), Register::YMM0 + u32::from(number));
                }
            }
            let bytes =
                decode(Instruction::new(MOV_TO.sized(1), Some(first), Rm::Register(second)));
            let past_high_bytes = if first < 4 { first } else { first + 4 };
            assert_eq!(bytes.op1_register(), Register::AL + u32::from(past_high_bytes));
        }
    }

    #[test]
    fn evex_reaches_every_register_and_mask() {
        for (first, second) in (0..32).flat_map(|first| (0..32).map(move |second| (first, second)))
        {
            let (mask, zeroes) = (first % 7 + 1, second % 2 == 0);
            let plain = Instruction::new(VPXOR.holding(64), Some(first), Rm::Register(second));
            let decoded =
                decode(Instruction { vvvv: Some(31 - second), mask: Some(mask), zeroes, ..plain });
            for (operand, number) in (0..).zip([first, 31 - second, second]) {
                assert_eq!(decoded.op_register(operand), Register::ZMM0 + u32::from(number));
            }
            assert_eq!(
                (decoded.op_mask(), decoded.zeroing_masking()),
                (Register::K0 + u32::from(mask), zeroes)
            );

            let address =
                Address { index: Some((second, 2)), ..Address::new(Base::Register(first / 2), 0) };
            let gather =
                Instruction::new(VGATHERDPS.holding(64), Some(second ^ 1), Rm::Memory(address));
            let decoded = decode(Instruction { mask: Some(mask), ..gather });
            assert_eq!(decoded.memory_index(), Register::ZMM0 + u32::from(second));
            assert_eq!(decoded.memory_base(), Register::RAX + u32::from(first / 2));
        }
    }

    #[test]
    fn a_displacement_is_short_only_in_whole_operands() {
        for (displacement, broadcasts, bytes) in
            [(8128, false, 1), (8192, false, 4), (4, false, 4), (-4, true, 1)]
        {
            let address = Address { broadcasts, ..Address::new(Base::Stack, displacement) };
            let decoded = decode(Instruction::new(VPXOR.holding(64), Some(0), Rm::Memory(address)));
            assert_eq!(decoded.memory_displacement32() as i32, displacement);
            assert_eq!((decoded.is_broadcast(), decoded.len()), (broadcasts, 7 + bytes));
        }
    }
}
