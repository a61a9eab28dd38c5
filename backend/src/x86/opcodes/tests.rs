//! Checks every row of the tables against iced-x86's decoder.

use std::collections::BTreeSet;

use iced_x86::{Decoder, Mnemonic};

use super::super::encode::{Address, Base, Immediate, Instruction, Rm};
use super::super::opcode::Encoding;
use super::*;

/// A multiple of every operand's size, so that EVEX compresses it.
const DISPLACEMENT: i32 = 64;

/// What EVEX calls some instructions, by their names in the tables.
const EVEX_NAMES: [(&str, &str); 7] = [
    ("VEXTRACTF32X4", "VEXTRACTF128"),
    ("VINSERTF32X4", "VINSERTF128"),
    ("VPANDD", "VPAND"),
    ("VPANDND", "VPANDN"),
    ("VPORD", "VPOR"),
    ("VPXORD", "VPXOR"),
    ("VRNDSCALE", "VROUND"),
];

/// What iced-x86 takes `opcode` for, in every form of it that is valid.
fn mnemonics(opcode: Opcode, sizes: &[u32]) -> BTreeSet<String> {
    let memory = Address { index: Some((6, 2)), ..Address::new(Base::Register(3), DISPLACEMENT) };
    let mut found = BTreeSet::new();
    for rm in [Rm::Register(1), Rm::Memory(memory)] {
        for (vvvv, mask) in [(None, None), (Some(5), None), (None, Some(1))] {
            for &bytes in
                sizes.iter().filter(|_| mask.is_none() || opcode.encoding == Encoding::Evex)
            {
                let (mut code, immediate) = (Vec::new(), Immediate::Long(1 << 20));
                let opcode = if bytes == 0 { opcode } else { opcode.holding(bytes) };
                Instruction { vvvv, mask, immediate, ..Instruction::new(opcode, None, rm) }
                    .encode(&mut code);
                let decoded = Decoder::new(64, &code, 0).decode();
                // A hint has no form with a register.
                if !decoded.is_invalid() && decoded.mnemonic() != Mnemonic::Reservednop {
                    let name = format!("{:?}", decoded.mnemonic()).to_uppercase();
                    let is_in_memory = matches!(rm, Rm::Memory(_));
                    assert!(
                        !is_in_memory || decoded.memory_displacement32() == DISPLACEMENT as u32,
                        "{name}"
                    );
                    found.insert(EVEX_NAMES.iter().fold(name, |name, it| name.replace(it.0, it.1)));
                }
            }
        }
    }
    found
}

fn check(name: &str, suffix: &str, opcode: Opcode, sizes: &[u32]) {
    let expected = BTreeSet::from([format!("{}{suffix}", name.split('_').next().unwrap())]);
    if opcode.encoding != Encoding::Evex {
        assert_eq!(mnemonics(opcode, sizes), expected, "{name}");
    }
    if matches!(opcode.encoding, Encoding::Evex | Encoding::Either) {
        let opcode = Opcode { encoding: Encoding::Evex, ..opcode };
        assert_eq!(mnemonics(opcode, &[16, 32, 64]), expected, "{name} in EVEX");
    }
}

#[test]
fn every_opcode_is_what_its_name_says() {
    const SIZES: [&str; 4] = ["B", "W", "D", "Q"];
    for &(name, opcode) in OPCODES {
        check(name, "", opcode, &[16, 32]);
    }
    for &(name, FloatOpcode(forms)) in FLOAT_OPCODES {
        for (opcode, suffix) in forms.into_iter().zip(["PS", "PD", "SS", "SD"]) {
            check(name, suffix, opcode, &[16, 32]);
        }
    }
    for &(name, LaneOpcode(forms)) in LANE_OPCODES {
        let suffixes = if name.starts_with("VMOVDQU") { ["8", "16", "32", "64"] } else { SIZES };
        for (opcode, suffix) in forms.into_iter().zip(suffixes) {
            opcode.into_iter().for_each(|opcode| check(name, suffix, opcode, &[16, 32]));
        }
    }
    for &(name, MaskOpcode(forms)) in MASK_OPCODES {
        forms.into_iter().zip(SIZES).for_each(|(opcode, suffix)| check(name, suffix, opcode, &[0]));
    }
}
