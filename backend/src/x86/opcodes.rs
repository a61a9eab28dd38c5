//! The table of opcodes, each under its mnemonic. A suffix after `_` tells forms apart.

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
pub struct Opcode {
    pub vex: bool,
    pub prefix: Prefix,
    pub map: Map,
    pub byte: u8,
    /// What stands in the `reg` field if no register does.
    pub digit: u8,
    /// `REX.W` or `VEX.W`.
    pub wide: bool,
    /// `VEX.L`: registers of 256 bits.
    pub long: bool,
    /// Whether it names byte registers, of which `spl` to `dil` need a REX prefix.
    pub bytewise: bool,
    pub locked: bool,
}

use Map::*;
use Prefix::*;

const fn legacy(prefix: Prefix, map: Map, byte: u8) -> Opcode {
    let (vex, wide, long, bytewise, locked) = (false, false, false, false, false);
    Opcode { vex, prefix, map, byte, digit: 0, wide, long, bytewise, locked }
}

const fn base(byte: u8) -> Opcode {
    legacy(Np, Base, byte)
}

const fn vex(prefix: Prefix, map: Map, byte: u8) -> Opcode {
    Opcode { vex: true, ..legacy(prefix, map, byte) }
}

impl Opcode {
    const fn digit(self, digit: u8) -> Self {
        Self { digit, ..self }
    }

    const fn bytewise(self) -> Self {
        Self { bytewise: true, ..self }
    }

    const fn w1(self) -> Self {
        Self { wide: true, ..self }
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
    pub fn holding(self, bytes: u32) -> Self {
        Self { long: bytes > 16, ..self }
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
pub struct FloatOpcode([Opcode; 4]);

impl FloatOpcode {
    pub fn on(self, ty: Type) -> Opcode {
        let form = 2 * usize::from(!ty.is_vector()) + usize::from(ty.scalar == Scalar::F64);
        self.0[form].holding(ty.bytes())
    }
}

const fn float(byte: u8) -> FloatOpcode {
    FloatOpcode([vex(Np, M0f, byte), vex(P66, M0f, byte), vex(Pf3, M0f, byte), vex(Pf2, M0f, byte)])
}

const fn fused(byte: u8) -> FloatOpcode {
    let (packed, scalar) = (vex(P66, M38, byte), vex(P66, M38, byte + 1));
    FloatOpcode([packed, packed.w1(), scalar, scalar.w1()])
}

const fn consecutive(byte: u8) -> FloatOpcode {
    FloatOpcode([
        vex(P66, M3a, byte),
        vex(P66, M3a, byte + 1),
        vex(P66, M3a, byte + 2),
        vex(P66, M3a, byte + 3),
    ])
}

macro_rules! table {
    ($all:ident: $ty:ty { $($name:ident = $opcode:expr;)* }) => {
        $(pub const $name: $ty = $opcode;)*

        #[cfg(test)]
        const $all: &[(&str, $ty)] = &[$((stringify!($name), $name)),*];
    };
}

table!(FLOAT_OPCODES: FloatOpcode {
    VADD = float(0x58);
    VCMP = float(0xc2);
    VDIV = float(0x5e);
    VMAX = float(0x5f);
    VMIN = float(0x5d);
    VMUL = float(0x59);
    VROUND = consecutive(0x08);
    VSQRT = float(0x51);
    VSUB = float(0x5c);
    VFMADD132 = fused(0x98);
    VFMADD213 = fused(0xa8);
    VFMADD231 = fused(0xb8);
    VFMSUB132 = fused(0x9a);
    VFMSUB213 = fused(0xaa);
    VFMSUB231 = fused(0xba);
    VFNMADD132 = fused(0x9c);
    VFNMADD213 = fused(0xac);
    VFNMADD231 = fused(0xbc);
    VFNMSUB132 = fused(0x9e);
    VFNMSUB213 = fused(0xae);
    VFNMSUB231 = fused(0xbe);
});

table!(OPCODES: Opcode {
    ADD = base(0x03);
    ADD_IMM = base(0x81).digit(0);
    ADD_TO = base(0x01);
    AND = base(0x23);
    AND_IMM = base(0x81).digit(4);
    AND_TO = base(0x21);
    ANDN = vex(Np, M38, 0xf2);
    CALL = base(0xff).digit(2);
    CMOVO = legacy(Np, M0f, 0x40);
    CMP = base(0x3b);
    CMP_IMM = base(0x81).digit(7);
    CMPXCHG = legacy(Np, M0f, 0xb1);
    DIV = base(0xf7).digit(6);
    IDIV = base(0xf7).digit(7);
    IMUL = legacy(Np, M0f, 0xaf);
    IMUL_IMM = base(0x69);
    IMUL_WIDE = base(0xf7).digit(5);
    LEA = base(0x8d);
    LZCNT = legacy(Pf3, M0f, 0xbd);
    MOV = base(0x8b);
    MOV_IMM = base(0xc7);
    MOV_TO = base(0x89);
    MOVSX_BYTE = legacy(Np, M0f, 0xbe).bytewise();
    MOVSX_WORD = legacy(Np, M0f, 0xbf);
    MOVSXD = base(0x63).w1();
    MOVZX_BYTE = legacy(Np, M0f, 0xb6).bytewise();
    MOVZX_WORD = legacy(Np, M0f, 0xb7);
    MUL_WIDE = base(0xf7).digit(4);
    NEG = base(0xf7).digit(3);
    OR = base(0x0b);
    OR_IMM = base(0x81).digit(1);
    OR_TO = base(0x09);
    POPCNT = legacy(Pf3, M0f, 0xb8);
    ROL_CL = base(0xd3).digit(0);
    RORX = vex(Pf2, M3a, 0xf0);
    SAR_IMM = base(0xc1).digit(7);
    SARX = vex(Pf3, M38, 0xf7);
    SETO = legacy(Np, M0f, 0x90).bytewise();
    SHL_IMM = base(0xc1).digit(4);
    SHLX = vex(P66, M38, 0xf7);
    SHR_IMM = base(0xc1).digit(5);
    SHRX = vex(Pf2, M38, 0xf7);
    SUB = base(0x2b);
    SUB_IMM = base(0x81).digit(5);
    TEST = base(0x85);
    TEST_IMM = base(0xf7).digit(0);
    TZCNT = legacy(Pf3, M0f, 0xbc);
    XADD = legacy(Np, M0f, 0xc1);
    XCHG = base(0x87);
    XOR = base(0x33);
    XOR_IMM = base(0x81).digit(6);
    XOR_TO = base(0x31);

    VANDPS = vex(Np, M0f, 0x54);
    VBLENDPS = vex(P66, M3a, 0x0c);
    VBLENDVPD = vex(P66, M3a, 0x4b);
    VBLENDVPS = vex(P66, M3a, 0x4a);
    VBROADCASTSS = vex(P66, M38, 0x18);
    VCVTDQ2PD = vex(Pf3, M0f, 0xe6);
    VCVTDQ2PS = vex(Np, M0f, 0x5b);
    VCVTPD2PS = vex(P66, M0f, 0x5a);
    VCVTPH2PS = vex(P66, M38, 0x13);
    VCVTPS2PD = vex(Np, M0f, 0x5a);
    VCVTPS2PH = vex(P66, M3a, 0x1d);
    VCVTSD2SS = vex(Pf2, M0f, 0x5a);
    VCVTSI2SD = vex(Pf2, M0f, 0x2a);
    VCVTSI2SS = vex(Pf3, M0f, 0x2a);
    VCVTSS2SD = vex(Pf3, M0f, 0x5a);
    VCVTTPD2DQ = vex(P66, M0f, 0xe6);
    VCVTTPS2DQ = vex(Pf3, M0f, 0x5b);
    VCVTTSD2SI = vex(Pf2, M0f, 0x2c);
    VCVTTSS2SI = vex(Pf3, M0f, 0x2c);
    VEXTRACTF128 = vex(P66, M3a, 0x19);
    VGATHERDPD = vex(P66, M38, 0x92).w1();
    VGATHERDPS = vex(P66, M38, 0x92);
    VGATHERQPD = vex(P66, M38, 0x93).w1();
    VGATHERQPS = vex(P66, M38, 0x93);
    VINSERTF128 = vex(P66, M3a, 0x18);
    VINSERTPS = vex(P66, M3a, 0x21);
    VMASKMOVPS = vex(P66, M38, 0x2c);
    VMASKMOVPS_TO = vex(P66, M38, 0x2e);
    VMOVD = vex(P66, M0f, 0x6e);
    VMOVD_TO = vex(P66, M0f, 0x7e);
    VMOVMSKPD = vex(P66, M0f, 0x50);
    VMOVMSKPS = vex(Np, M0f, 0x50);
    VMOVSD = vex(Pf2, M0f, 0x10);
    VMOVSD_TO = vex(Pf2, M0f, 0x11);
    VMOVSS = vex(Pf3, M0f, 0x10);
    VMOVSS_TO = vex(Pf3, M0f, 0x11);
    VMOVUPS = vex(Np, M0f, 0x10);
    VMOVUPS_TO = vex(Np, M0f, 0x11);
    VPABSD = vex(P66, M38, 0x1e);
    VPADDD = vex(P66, M0f, 0xfe);
    VPADDQ = vex(P66, M0f, 0xd4);
    VPAND = vex(P66, M0f, 0xdb);
    VPANDN = vex(P66, M0f, 0xdf);
    VPBROADCASTQ = vex(P66, M38, 0x59);
    VPCMPEQD = vex(P66, M0f, 0x76);
    VPCMPEQQ = vex(P66, M38, 0x29);
    VPCMPGTD = vex(P66, M0f, 0x66);
    VPCMPGTQ = vex(P66, M38, 0x37);
    VPERM2F128 = vex(P66, M3a, 0x06);
    VPERMILPS = vex(P66, M38, 0x0c);
    VPERMPD = vex(P66, M3a, 0x01).w1();
    VPERMPS = vex(P66, M38, 0x16);
    VPEXTRD = vex(P66, M3a, 0x16);
    VPINSRD = vex(P66, M3a, 0x22);
    VPMAXSD = vex(P66, M38, 0x3d);
    VPMAXUD = vex(P66, M38, 0x3f);
    VPMINSD = vex(P66, M38, 0x39);
    VPMINUD = vex(P66, M38, 0x3b);
    VPMOVSXBD = vex(P66, M38, 0x21);
    VPMOVSXDQ = vex(P66, M38, 0x25);
    VPMOVSXWD = vex(P66, M38, 0x23);
    VPMOVZXBD = vex(P66, M38, 0x31);
    VPMOVZXDQ = vex(P66, M38, 0x35);
    VPMOVZXWD = vex(P66, M38, 0x33);
    VPMULDQ = vex(P66, M38, 0x28);
    VPMULLD = vex(P66, M38, 0x40);
    VPMULUDQ = vex(P66, M0f, 0xf4);
    VPOR = vex(P66, M0f, 0xeb);
    VPSHUFB = vex(P66, M38, 0x00);
    VPSHUFD = vex(P66, M0f, 0x70);
    VPSLLD = vex(P66, M0f, 0x72).digit(6);
    VPSLLQ = vex(P66, M0f, 0x73).digit(6);
    VPSLLVD = vex(P66, M38, 0x47);
    VPSLLVQ = vex(P66, M38, 0x47).w1();
    VPSRAD = vex(P66, M0f, 0x72).digit(4);
    VPSRAVD = vex(P66, M38, 0x46);
    VPSRLD = vex(P66, M0f, 0x72).digit(2);
    VPSRLQ = vex(P66, M0f, 0x73).digit(2);
    VPSRLVD = vex(P66, M38, 0x45);
    VPSRLVQ = vex(P66, M38, 0x45).w1();
    VPSUBD = vex(P66, M0f, 0xfa);
    VPSUBQ = vex(P66, M0f, 0xfb);
    VPXOR = vex(P66, M0f, 0xef);
    VSHUFPD = vex(P66, M0f, 0xc6);
    VSHUFPS = vex(Np, M0f, 0xc6);
    VUCOMISD = vex(P66, M0f, 0x2e);
    VUCOMISS = vex(Np, M0f, 0x2e);
    VUNPCKHPS = vex(Np, M0f, 0x15);
    VUNPCKLPD = vex(P66, M0f, 0x14);
    VUNPCKLPS = vex(Np, M0f, 0x14);
    VXORPS = vex(Np, M0f, 0x57);
});

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use iced_x86::Decoder;

    use super::super::encode::{Address, Base, Immediate, Instruction, Rm};
    use super::*;

    /// What iced-x86 takes `opcode` for, in every form of it that is valid.
    fn mnemonics(opcode: Opcode) -> BTreeSet<String> {
        let memory = Address { base: Base::Register(3), index: Some((6, 2)), displacement: 8 };
        let mut found = BTreeSet::new();
        for (rm, bytes, vvvv) in [Rm::Register(1), Rm::Memory(memory)]
            .into_iter()
            .flat_map(|rm| [(rm, 16, None), (rm, 32, None), (rm, 32, Some(5))])
        {
            let (mut code, immediate) = (Vec::new(), Immediate::Long(1 << 20));
            let opcode = opcode.holding(bytes);
            Instruction { opcode, reg: None, vvvv, rm, immediate }.encode(&mut code);
            let decoded = Decoder::new(64, &code, 0).decode();
            if !decoded.is_invalid() {
                found.insert(format!("{:?}", decoded.mnemonic()).to_uppercase());
            }
        }
        found
    }

    #[test]
    fn every_opcode_is_what_its_name_says() {
        for &(name, opcode) in OPCODES {
            let mnemonic = name.split('_').next().unwrap();
            assert_eq!(mnemonics(opcode), BTreeSet::from([mnemonic.into()]), "{name}");
        }
        for &(name, FloatOpcode(forms)) in FLOAT_OPCODES {
            for (opcode, suffix) in forms.into_iter().zip(["PS", "PD", "SS", "SD"]) {
                assert_eq!(mnemonics(opcode), BTreeSet::from([format!("{name}{suffix}")]));
            }
        }
    }
}
