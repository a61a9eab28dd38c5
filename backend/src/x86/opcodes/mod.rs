//! The table of opcodes, each under its mnemonic. A suffix after `_` tells forms apart.

use super::opcode::Map::*;
use super::opcode::Prefix::*;
use super::opcode::Tuple::*;
pub use super::opcode::{Condition, FloatOpcode, LaneOpcode, MaskOpcode, Opcode};
use super::opcode::{base, both, evex, legacy, vex};

const fn float(byte: u8) -> FloatOpcode {
    let [ps, pd] = [both(Np, M0f, byte), both(P66, M0f, byte).e1()];
    FloatOpcode([ps, pd, both(Pf3, M0f, byte).of(Element), both(Pf2, M0f, byte).e1().of(Element)])
}

const fn fused(byte: u8) -> FloatOpcode {
    widened_by_w(p38(byte), p38(byte + 1))
}

const fn widened_by_w(packed: Opcode, scalar: Opcode) -> FloatOpcode {
    let scalar = scalar.of(Element);
    FloatOpcode([packed, packed.w1(), scalar, scalar.w1()])
}

const fn consecutive(byte: u8) -> FloatOpcode {
    let [ss, sd] = [both(P66, M3a, byte + 2).of(Element), both(P66, M3a, byte + 3).of(Element)];
    FloatOpcode([both(P66, M3a, byte), both(P66, M3a, byte + 1).e1(), ss, sd.e1()])
}

/// For lanes of 8, 16, 32 and 64 bits. `_` stands for an opcode that does not exist.
macro_rules! lanes {
    (@ _) => { None };
    (@ $opcode:expr) => { Some($opcode) };
    ($([$($opcode:tt)+]),+) => { LaneOpcode([$(lanes!(@ $($opcode)+)),+]) };
}

/// One opcode for bytes and words and one for longer lanes, in each of which `W` picks the wider.
const fn paired(narrow: Opcode, wide: Opcode) -> LaneOpcode {
    lanes!([narrow], [narrow.w1()], [wide], [wide.w1()])
}

const fn narrow(bytes: u8, words: u8) -> LaneOpcode {
    lanes!([p0f(bytes)], [p0f(words)], [_], [_])
}

const fn extremum(bytes: Opcode, words: Opcode, byte: u8) -> LaneOpcode {
    lanes!([bytes], [words], [p38(byte)], [e38(byte).w1()])
}

const fn p0f(byte: u8) -> Opcode {
    both(P66, M0f, byte)
}

const fn p38(byte: u8) -> Opcode {
    both(P66, M38, byte)
}

const fn p3a(byte: u8) -> Opcode {
    both(P66, M3a, byte)
}

const fn e38(byte: u8) -> Opcode {
    evex(P66, M38, byte)
}

const fn e3a(byte: u8) -> Opcode {
    evex(P66, M3a, byte)
}

/// On mask registers, with `bytes` of `VEX.L`: the prefix and `W` give the number of lanes.
const fn on_masks(byte: u8, bytes: u32) -> MaskOpcode {
    let [odd, even] = [vex(P66, M0f, byte).holding(bytes), vex(Np, M0f, byte).holding(bytes)];
    MaskOpcode([odd, even, odd.w1(), even.w1()])
}

const fn mask_move(byte: u8) -> MaskOpcode {
    let long = vex(Pf2, M0f, byte);
    MaskOpcode([vex(P66, M0f, byte), vex(Np, M0f, byte), long, long.w1()])
}

const fn mask_shift(byte: u8) -> MaskOpcode {
    let [short, long] = [vex(P66, M3a, byte), vex(P66, M3a, byte + 1)];
    MaskOpcode([short, short.w1(), long, long.w1()])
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
    VSCALEF = widened_by_w(e38(0x2c), e38(0x2d));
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
    BLSR = vex(Np, M38, 0xf3).digit(1);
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
    PREFETCHT0 = legacy(Np, M0f, 0x18).digit(1);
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

    KUNPCKBW = vex(P66, M0f, 0x4b).holding(32);
    KUNPCKDQ = vex(Np, M0f, 0x4b).holding(32).w1();
    KUNPCKWD = vex(Np, M0f, 0x4b).holding(32);

    VANDPS = both(Np, M0f, 0x54);
    VBLENDPS = vex(P66, M3a, 0x0c);
    VBLENDVPD = vex(P66, M3a, 0x4b);
    VBLENDVPS = vex(P66, M3a, 0x4a);
    VBROADCASTSS = p38(0x18).of(Element);
    VCVTDQ2PD = both(Pf3, M0f, 0xe6).of(Part(2));
    VCVTDQ2PS = both(Np, M0f, 0x5b);
    VCVTPD2PS = p0f(0x5a).e1();
    VCVTPH2PS = p38(0x13).of(Part(2));
    VCVTPS2PD = both(Np, M0f, 0x5a).of(Part(2));
    VCVTPS2PH = p3a(0x1d).of(Part(2));
    VCVTQQ2PD = evex(Pf3, M0f, 0xe6).w1();
    VCVTQQ2PS = evex(Np, M0f, 0x5b).w1();
    VCVTSD2SS = both(Pf2, M0f, 0x5a).e1().of(Element);
    VCVTSI2SD = both(Pf2, M0f, 0x2a).of(Element);
    VCVTSI2SS = both(Pf3, M0f, 0x2a).of(Element);
    VCVTSS2SD = both(Pf3, M0f, 0x5a).of(Element);
    VCVTTPD2DQ = p0f(0xe6).e1();
    VCVTTPD2QQ = evex(P66, M0f, 0x7a).w1();
    VCVTTPS2DQ = both(Pf3, M0f, 0x5b);
    VCVTTPS2QQ = evex(P66, M0f, 0x7a).of(Part(2));
    VCVTTSD2SI = both(Pf2, M0f, 0x2c).of(Bytes(8));
    VCVTTSS2SI = both(Pf3, M0f, 0x2c).of(Bytes(4));
    VCVTUDQ2PD = evex(Pf3, M0f, 0x7a).of(Part(2));
    VCVTUDQ2PS = evex(Pf2, M0f, 0x7a);
    VCVTUQQ2PD = evex(Pf3, M0f, 0x7a).w1();
    VCVTUQQ2PS = evex(Pf2, M0f, 0x7a).w1();
    VCVTUSI2SD = evex(Pf2, M0f, 0x7b).of(Element);
    VCVTUSI2SS = evex(Pf3, M0f, 0x7b).of(Element);
    VEXTRACTF128 = p3a(0x19).of(Bytes(16));
    VEXTRACTF32X8 = e3a(0x1b).of(Bytes(32));
    VGATHERDPD = p38(0x92).w1().of(Element);
    VGATHERDPS = p38(0x92).of(Element);
    VGATHERQPD = p38(0x93).w1().of(Element);
    VGATHERQPS = p38(0x93).of(Element);
    VINSERTF128 = p3a(0x18).of(Bytes(16));
    VINSERTF32X8 = e3a(0x1a).of(Bytes(32));
    VINSERTPS = p3a(0x21).of(Element);
    VMASKMOVPS = vex(P66, M38, 0x2c);
    VMASKMOVPS_TO = vex(P66, M38, 0x2e);
    VMOVD = p0f(0x6e).of(Element);
    VMOVD_TO = p0f(0x7e).of(Element);
    VMOVMSKPD = vex(P66, M0f, 0x50);
    VMOVMSKPS = vex(Np, M0f, 0x50);
    VMOVNTPS = both(Np, M0f, 0x2b);
    VMOVSD = both(Pf2, M0f, 0x10).e1().of(Element);
    VMOVSD_TO = both(Pf2, M0f, 0x11).e1().of(Element);
    VMOVSS = both(Pf3, M0f, 0x10).of(Element);
    VMOVSS_TO = both(Pf3, M0f, 0x11).of(Element);
    VMOVUPS = both(Np, M0f, 0x10);
    VMOVUPS_TO = both(Np, M0f, 0x11);
    VPAND = p0f(0xdb);
    VPANDN = p0f(0xdf);
    VPBLENDVB = vex(P66, M3a, 0x4c);
    VPERM2F128 = vex(P66, M3a, 0x06);
    VPERMILPS = p38(0x0c);
    VPERMPD = p3a(0x01).w1();
    VPMADDWD = p0f(0xf5);
    VPMOVMSKB = vex(P66, M0f, 0xd7);
    VPMOVSXBD = p38(0x21).of(Part(4));
    VPMOVSXBQ = p38(0x22).of(Part(8));
    VPMOVSXBW = p38(0x20).of(Part(2));
    VPMOVSXDQ = p38(0x25).of(Part(2));
    VPMOVSXWD = p38(0x23).of(Part(2));
    VPMOVSXWQ = p38(0x24).of(Part(4));
    VPMOVZXBD = p38(0x31).of(Part(4));
    VPMOVZXBQ = p38(0x32).of(Part(8));
    VPMOVZXBW = p38(0x30).of(Part(2));
    VPMOVZXDQ = p38(0x35).of(Part(2));
    VPMOVZXWD = p38(0x33).of(Part(2));
    VPMOVZXWQ = p38(0x34).of(Part(4));
    VPMULDQ = p38(0x28).e1();
    VPMULUDQ = p0f(0xf4).e1();
    VPOR = p0f(0xeb);
    VPSHUFB = p38(0x00);
    VPSHUFD = p0f(0x70);
    VPTERNLOGD = e3a(0x25);
    VPXOR = p0f(0xef);
    VSCATTERDPD = e38(0xa2).w1().of(Element);
    VSCATTERDPS = e38(0xa2).of(Element);
    VSCATTERQPD = e38(0xa3).w1().of(Element);
    VSCATTERQPS = e38(0xa3).of(Element);
    VSHUFF32X4 = e3a(0x23);
    VSHUFPD = p0f(0xc6).e1();
    VSHUFPS = both(Np, M0f, 0xc6);
    VUCOMISD = p0f(0x2e).e1().of(Element);
    VUCOMISS = both(Np, M0f, 0x2e).of(Element);
    VUNPCKHPS = both(Np, M0f, 0x15);
    VUNPCKLPD = p0f(0x14).e1();
    VUNPCKLPS = both(Np, M0f, 0x14);
    VXORPS = both(Np, M0f, 0x57);
});

table!(LANE_OPCODES: LaneOpcode {
    VMOVDQU = paired(evex(Pf2, M0f, 0x6f), evex(Pf3, M0f, 0x6f));
    VMOVDQU_TO = paired(evex(Pf2, M0f, 0x7f), evex(Pf3, M0f, 0x7f));
    VPABS = lanes!([p38(0x1c)], [p38(0x1d)], [p38(0x1e)], [e38(0x1f).w1()]);
    VPADD = lanes!([p0f(0xfc)], [p0f(0xfd)], [p0f(0xfe)], [p0f(0xd4).e1()]);
    VPADDS = narrow(0xec, 0xed);
    VPADDUS = narrow(0xdc, 0xdd);
    VPAVG = narrow(0xe0, 0xe3);
    VPBLENDM = paired(e38(0x66), e38(0x64));
    VPBROADCAST = lanes!(
        [p38(0x78).of(Bytes(1))], [p38(0x79).of(Bytes(2))], [p38(0x58).of(Element)], [p38(0x59).e1().of(Element)]
    );
    VPBROADCAST_GENERAL = lanes!([e38(0x7a)], [e38(0x7b)], [e38(0x7c)], [e38(0x7c).w1()]);
    VPCMP = paired(e3a(0x3f), e3a(0x1f));
    VPCMPEQ = lanes!([vex(P66, M0f, 0x74)], [vex(P66, M0f, 0x75)], [vex(P66, M0f, 0x76)], [vex(P66, M38, 0x29)]);
    VPCMPGT = lanes!([vex(P66, M0f, 0x64)], [vex(P66, M0f, 0x65)], [vex(P66, M0f, 0x66)], [vex(P66, M38, 0x37)]);
    VPCMPU = paired(e3a(0x3e), e3a(0x1e));
    VPERM = lanes!([e38(0x8d)], [e38(0x8d).w1()], [p38(0x36)], [e38(0x36).w1()]);
    VPERMI2 = paired(e38(0x75), e38(0x76));
    VPEXTR = lanes!(
        [p3a(0x14).of(Bytes(1))], [p3a(0x15).of(Bytes(2))], [p3a(0x16).of(Element)], [p3a(0x16).w1().of(Element)]
    );
    VPINSR = lanes!(
        [p3a(0x20).of(Bytes(1))], [p0f(0xc4).of(Bytes(2))], [p3a(0x22).of(Element)], [p3a(0x22).w1().of(Element)]
    );
    VPLZCNT = lanes!([_], [_], [e38(0x44)], [e38(0x44).w1()]);
    VPMAXS = extremum(p38(0x3c), p0f(0xee), 0x3d);
    VPMAXU = extremum(p0f(0xde), p38(0x3e), 0x3f);
    VPMINS = extremum(p38(0x38), p0f(0xea), 0x39);
    VPMINU = extremum(p0f(0xda), p38(0x3a), 0x3b);
    VPMOVM2 = paired(evex(Pf3, M38, 0x28), evex(Pf3, M38, 0x38));
    VPMULH = lanes!([_], [p0f(0xe5)], [_], [_]);
    VPMULHU = lanes!([_], [p0f(0xe4)], [_], [_]);
    VPMULL = lanes!([_], [p0f(0xd5)], [p38(0x40)], [e38(0x40).w1()]);
    VPOPCNT = paired(e38(0x54), e38(0x55));
    VPROL = lanes!([_], [_], [evex(P66, M0f, 0x72).digit(1)], [evex(P66, M0f, 0x72).digit(1).w1()]);
    VPROLV = lanes!([_], [_], [e38(0x15)], [e38(0x15).w1()]);
    VPSLL = lanes!([_], [p0f(0x71).digit(6)], [p0f(0x72).digit(6)], [p0f(0x73).digit(6).e1()]);
    VPSLLV = lanes!([_], [e38(0x12).w1()], [p38(0x47)], [p38(0x47).w1()]);
    VPSRA = lanes!([_], [p0f(0x71).digit(4)], [p0f(0x72).digit(4)], [evex(P66, M0f, 0x72).digit(4).w1()]);
    VPSRAV = lanes!([_], [e38(0x11).w1()], [p38(0x46)], [e38(0x46).w1()]);
    VPSRL = lanes!([_], [p0f(0x71).digit(2)], [p0f(0x72).digit(2)], [p0f(0x73).digit(2).e1()]);
    VPSRLV = lanes!([_], [e38(0x10).w1()], [p38(0x45)], [p38(0x45).w1()]);
    VPSUB = lanes!([p0f(0xf8)], [p0f(0xf9)], [p0f(0xfa)], [p0f(0xfb).e1()]);
    VPSUBS = narrow(0xe8, 0xe9);
    VPSUBUS = narrow(0xd8, 0xd9);
    VPTESTM = paired(e38(0x26), e38(0x27));
    VPTESTNM = paired(evex(Pf3, M38, 0x26), evex(Pf3, M38, 0x27));
});

table!(MASK_OPCODES: MaskOpcode {
    KAND = on_masks(0x41, 32);
    KANDN = on_masks(0x42, 32);
    KMOV = on_masks(0x90, 16);
    KMOV_FROM_GENERAL = mask_move(0x92);
    KMOV_TO = on_masks(0x91, 16);
    KMOV_TO_GENERAL = mask_move(0x93);
    KNOT = on_masks(0x44, 16);
    KOR = on_masks(0x45, 32);
    KORTEST = on_masks(0x98, 16);
    KSHIFTL = mask_shift(0x32);
    KSHIFTR = mask_shift(0x30);
    KXNOR = on_masks(0x46, 32);
    KXOR = on_masks(0x47, 32);
});

#[cfg(test)]
mod tests;
