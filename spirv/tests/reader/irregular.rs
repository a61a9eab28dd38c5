//! Integers of widths that the IR lacks, on all pairs of edge values, against Rust's.

use std::cmp::Ordering;

use crate::harness::{Run, assemble, link};

/// The operands, with the widest numbers cut to 128 bits.
#[derive(Clone, Copy)]
struct Operands {
    bits: u32,
    signed: [i128; 2],
    unsigned: [u128; 2],
    /// A shift count below the width.
    count: u32,
}

impl Operands {
    fn new(bits: u32, pair: [u128; 2]) -> Self {
        let unused = 128_u32.saturating_sub(bits);
        let signed = pair.map(|number| (number << unused) as i128 >> unused);
        let unsigned = pair.map(|number| number << unused >> unused);
        Self { bits, signed, unsigned, count: pair[1] as u32 % bits.min(128) }
    }

    /// Unless the operands were sign-extended past 128 bits.
    fn if_whole(self, result: impl FnOnce(u128, u128) -> u128) -> Option<u128> {
        (self.bits <= 128).then(|| result(self.unsigned[0], self.unsigned[1]))
    }

    fn order(self, is_signed: bool) -> Ordering {
        let Self { signed: [x, y], unsigned: [a, b], .. } = self;
        if is_signed { x.cmp(&y) } else { a.cmp(&b) }
    }

    /// Unless the division is undefined.
    fn divided(self, divide: fn(i128, i128) -> Option<i128>) -> Option<u128> {
        let [x, y] = self.signed;
        let overflows = y == -1 && x == -1 << (self.bits.min(128) - 1);
        divide(x, y).filter(|_| !overflows).map(|result| result as u128)
    }

    /// The upper half of the unsigned product.
    fn high_product(self) -> Option<u128> {
        self.if_whole(|x, y| {
            let (low, high) = x.carrying_mul(y, 0);
            low.unbounded_shr(self.bits) | high << (128 - self.bits)
        })
    }
}

type Reference = fn(Operands) -> Option<u128>;

/// Instructions on `%x`, `%y` and `%count`. Each may use the one before as `$`.
#[rustfmt::skip]
const SAME_WIDTH: &[(&str, Reference)] = &[
    ("OpIAdd %T %x %y", |o| Some(o.unsigned[0].wrapping_add(o.unsigned[1]))),
    ("OpISub %T %x %y", |o| Some(o.unsigned[0].wrapping_sub(o.unsigned[1]))),
    ("OpIMul %T %x %y", |o| Some(o.unsigned[0].wrapping_mul(o.unsigned[1]))),
    ("OpSNegate %T %x", |o| Some(o.unsigned[0].wrapping_neg())),
    ("OpNot %T %x; OpBitwiseXor %T $ %y", |o| Some(!o.unsigned[0] ^ o.unsigned[1])),
    ("OpBitwiseAnd %T %x %pattern", |o| Some(o.unsigned[0] & PATTERN)),
    ("OpUDiv %T %x %y", |o| o.unsigned[0].checked_div(o.unsigned[1]).filter(|_| o.bits <= 128)),
    ("OpUMod %T %x %y", |o| o.unsigned[0].checked_rem(o.unsigned[1]).filter(|_| o.bits <= 128)),
    ("OpSDiv %T %x %y", |o| o.divided(i128::checked_div)),
    ("OpSRem %T %x %y", |o| o.divided(i128::checked_rem)),
    ("OpSMod %T %x %y", |o| o.divided(|x, y| {
        x.checked_rem(y).map(|rest| if rest != 0 && rest ^ y < 0 { rest + y } else { rest })
    })),
    ("OpIMul %T %x %y; OpSDiv %T $ %y",
        |o| (o.bits >= 256 && o.signed[1] != 0).then_some(o.unsigned[0])),
    ("OpShiftLeftLogical %T %x %count", |o| Some(o.unsigned[0] << o.count)),
    ("OpShiftRightLogical %T %x %count", |o| o.if_whole(|x, _| x >> o.count)),
    ("OpShiftRightArithmetic %T %x %count", |o| Some((o.signed[0] >> o.count) as u128)),
    ("OpBitReverse %T %x", |o| o.if_whole(|x, _| x.reverse_bits() >> (128 - o.bits))),
    ("OpBitCount %T %x", |o| o.if_whole(|x, _| x.count_ones().into())),
    ("OpExtInst %T %std clz %x", |o| o.if_whole(|x, _| (x.leading_zeros() + o.bits - 128).into())),
    ("OpExtInst %T %std ctz %x", |o| o.if_whole(|x, _| x.trailing_zeros().min(o.bits).into())),
    ("OpExtInst %T %std s_abs %x", |o| Some(o.signed[0].unsigned_abs())),
    ("OpExtInst %T %std s_min %x %y", |o| Some(o.signed[0].min(o.signed[1]) as u128)),
    ("OpExtInst %T %std u_max %x %y", |o| Some(o.unsigned[0].max(o.unsigned[1]))),
    ("OpIAddCarry %pair %x %y; OpCompositeExtract %T $ 1",
        |o| o.if_whole(|x, y| (y > (u128::MAX >> (128 - o.bits)) - x).into())),
    ("OpISubBorrow %pair %x %y; OpCompositeExtract %T $ 1", |o| o.if_whole(|x, y| (x < y).into())),
    ("OpUMulExtended %pair %x %y; OpCompositeExtract %T $ 1", Operands::high_product),
    ("OpSMulExtended %pair %x %y; OpCompositeExtract %T $ 1", |o| {
        let excess = |own: usize| if o.signed[own] < 0 { o.unsigned[1 - own] } else { 0 };
        Some(o.high_product()?.wrapping_sub(excess(0)).wrapping_sub(excess(1)))
    }),
    ("OpFunctionCall %T %switch %x", |o| {
        let is_pattern = o.bits <= 128 && (o.unsigned[0] ^ PATTERN) << (128 - o.bits) == 0;
        Some(if is_pattern { 1 } else { o.unsigned[0] })
    }),
    ("OpConvertSToF %f64 %x; OpConvertFToS %T $", |o| {
        let rounded = o.signed[0] as f64;
        (rounded < 2_f64.powi(o.bits.min(128) as i32 - 1)).then_some(rounded as i128 as u128)
    }),
    ("OpConvertUToF %f32 %x; OpConvertFToU %T $", |o| {
        let rounded = o.if_whole(|x, _| x)? as f32;
        (f64::from(rounded) < 2_f64.powi(o.bits as i32)).then_some(rounded as u128)
    }),
];

#[rustfmt::skip]
const TO_WORDS: &[(&str, Reference)] = &[
    ("OpIEqual %bool %x %y; OpSelect %u64 $ %one %zero", |o| Some(o.order(true).is_eq().into())),
    ("OpINotEqual %bool %x %y; OpSelect %u64 $ %one %zero", |o| Some(o.order(true).is_ne().into())),
    ("OpSLessThan %bool %x %y; OpSelect %u64 $ %one %zero", |o| Some(o.order(true).is_lt().into())),
    ("OpSGreaterThanEqual %bool %x %y; OpSelect %u64 $ %one %zero",
        |o| Some(o.order(true).is_ge().into())),
    ("OpUGreaterThan %bool %x %y; OpSelect %u64 $ %one %zero",
        |o| Some(o.order(false).is_gt().into())),
    ("OpSConvert %u64 %x", |o| Some((o.signed[0] as u64).into())),
    ("OpConvertSToF %f32 %x; OpBitcast %u32 $", |o| Some((o.signed[0] as f32).to_bits().into())),
    ("OpConvertUToF %f64 %x; OpBitcast %u64 $", |o| o.if_whole(|x, _| (x as f64).to_bits().into())),
];

const PATTERN: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c837;

/// A kernel that loads two `T` from 128 bits each, and stores 128 bits for each of the `rows`.
fn module(bits: u32, rows: &[&(&str, Reference)]) -> String {
    let literal = (0..bits.div_ceil(32)).map(|word| PATTERN.unbounded_shr(32 * word) as u32);
    let literal: String = literal.map(|word| format!(" !{word}")).collect();
    let mut body = String::new();
    for (row, (text, _)) in rows.iter().enumerate() {
        let mut last = String::new();
        for (step, instruction) in text.split(';').enumerate() {
            body += &format!("%r{row}_{step} = {}\n", instruction.replace('$', &last));
            last = format!("%r{row}_{step}");
        }
        let (before, after) = (format!("%at{row}"), format!("%at{}", row + 1));
        body += &format!(
            "%wide{row} = OpUConvert %u128 {last}
            OpStore {before} %wide{row}
            {after} = OpPtrAccessChain %cells {before} %one\n"
        );
    }
    let (rows, shifts) = (rows.len(), bits.min(128));
    format!(
        r#"%std = OpExtInstImport "OpenCL.std"
        OpEntryPoint Kernel %k "k"
        OpDecorate %ids BuiltIn GlobalLinearId
        %void = OpTypeVoid
        %bool = OpTypeBool
        %f32 = OpTypeFloat 32
        %f64 = OpTypeFloat 64
        %u32 = OpTypeInt 32 0
        %u64 = OpTypeInt 64 0
        %u128 = OpTypeInt 128 0
        %T = OpTypeInt {bits} 0
        %pair = OpTypeStruct %T %T
        %cells = OpTypePointer CrossWorkgroup %u128
        %input = OpTypePointer Input %u64
        %ids = OpVariable %input Input
        %zero = OpConstant %u64 0
        %one = OpConstant %u64 1
        %rows = OpConstant %u64 {rows}
        %shifts = OpConstant %u32 {shifts}
        %pattern = OpConstant %T {literal}
        %unary = OpTypeFunction %T %T
        %kernel = OpTypeFunction %void %cells %cells

        %switch = OpFunction %T None %unary
        %selector = OpFunctionParameter %T
        %start = OpLabel
        OpSwitch %selector %end {literal} %matched
        %matched = OpLabel
        %unit = OpUConvert %T %one
        OpBranch %end
        %end = OpLabel
        %chosen = OpPhi %T %selector %start %unit %matched
        OpReturnValue %chosen
        OpFunctionEnd

        %k = OpFunction %void None %kernel
        %in = OpFunctionParameter %cells
        %out = OpFunctionParameter %cells
        %entry = OpLabel
        %item = OpLoad %u64 %ids
        %first = OpIAdd %u64 %item %item
        %at_x = OpPtrAccessChain %cells %in %first
        %at_y = OpPtrAccessChain %cells %at_x %one
        %whole_x = OpLoad %u128 %at_x
        %whole_y = OpLoad %u128 %at_y
        %x = OpSConvert %T %whole_x
        %y = OpSConvert %T %whole_y
        %word = OpUConvert %u32 %whole_y
        %count = OpUMod %u32 %word %shifts
        %skipped = OpIMul %u64 %item %rows
        %at0 = OpPtrAccessChain %cells %out %skipped
        {body}
        OpReturn
        OpFunctionEnd"#
    )
}

fn edges(bits: u32) -> Vec<u128> {
    let (top, mut rng) = (1 << (bits.min(128) - 1), fastrand::Rng::with_seed(bits.into()));
    let mut edges = vec![0, 1, 3, u128::MAX, top, top - 1, 1 << 64, (1 << 64) - 1, PATTERN];
    // Just past a tie when rounded to a float, and digits that make division's estimate too large.
    edges.extend([(top >> 1) + (top >> 25) + 1, top + (top >> 53) + 1, 0x8000_0000_ffff_ffff]);
    edges.push(0x8000_0000_ffff_fffe << 64 | 5);
    edges.extend((0..19).map(|_| (rng.i128(..) >> rng.u32(..128)) as u128));
    edges
}

#[test]
fn every_instruction_at_every_width() {
    for bits in [2, 24, 33, 65, 128, 200, 256] {
        let rows: Vec<_> = SAME_WIDTH.iter().chain(TO_WORDS).collect();
        let program = link(&[assemble(&module(bits, &rows))]).unwrap();
        let edges = edges(bits);
        let pairs: Vec<_> =
            edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y])).collect();
        let input: Vec<_> =
            pairs.iter().flatten().flat_map(|&x| [x as u64, (x >> 64) as u64]).collect();
        let (items, outputs_per_item) = (pairs.len(), 2 * rows.len());
        let run = Run { program: &program, items, group_size: 8, input: &input, outputs_per_item };
        for (tier, output) in run.on_every_tier() {
            for (index, &[low, high]) in output.as_chunks().0.iter().enumerate() {
                let (pair, row) = (pairs[index / rows.len()], index % rows.len());
                let (text, reference) = rows[row];
                let unused = if row < SAME_WIDTH.len() { 128_u32.saturating_sub(bits) } else { 0 };
                let Some(expected) = reference(Operands::new(bits, pair)) else { continue };
                let (got, expected) =
                    (u128::from(high) << 64 | u128::from(low), expected << unused >> unused);
                assert_eq!(got, expected, "{tier:?}: `{text}` on {bits} bits of {pair:x?}");
            }
        }
    }
}

/// A kernel of one item, with the bytes of `input` at `%in`, and as many at `%out`.
fn run_on_bytes(declarations: &str, body: &str, input: [u64; 4]) -> Vec<u64> {
    let program = link(&[assemble(&format!(
        r#"OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %u8 = OpTypeInt 8 0
        %bytes = OpTypePointer CrossWorkgroup %u8
        %kernel = OpTypeFunction %void %bytes %bytes
        {declarations}
        %k = OpFunction %void None %kernel
        %in = OpFunctionParameter %bytes
        %out = OpFunctionParameter %bytes
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"#
    ))]);
    let program = &program.unwrap();
    let mut tiers = Run { program, items: 1, group_size: 1, input: &input, outputs_per_item: 4 }
        .on_every_tier();
    tiers.dedup_by(|a, b| a.1 == b.1);
    assert_eq!(tiers.len(), 1, "the tiers differ");
    tiers.remove(0).1
}

#[test]
fn memory_and_bit_casts_take_only_the_bytes_of_the_width() {
    for bytes in [3, 6, 12, 16, 24] {
        let declarations = format!(
            "%T = OpTypeInt {} 0
            %lane = OpTypeInt {} 0
            %vector = OpTypeVector %lane {}
            %pointer = OpTypePointer CrossWorkgroup %T
            %size = OpConstant %u8 32",
            8 * bytes,
            if bytes == 16 { 32 } else { 8 * bytes / 3 },
            if bytes == 16 { 4 } else { 3 },
        );
        let body = "%from = OpBitcast %pointer %in
            %to = OpBitcast %pointer %out
            %x = OpLoad %T %from
            %lanes = OpBitcast %vector %x
            %flipped = OpNot %vector %lanes
            %y = OpBitcast %T %flipped
            OpCopyMemorySized %out %in %size
            OpStore %to %y";
        let input = [PATTERN as u64, (PATTERN >> 64) as u64, 77, u64::MAX / 7];
        let each_byte = |words: &[u64]| words.iter().flat_map(|it| it.to_le_bytes()).collect();
        let mut expected: Vec<u8> = each_byte(&input);
        expected[..bytes].iter_mut().for_each(|byte| *byte = !*byte);
        assert_eq!(each_byte(&run_on_bytes(&declarations, body, input)), expected, "{bytes} bytes");
    }
}

#[test]
fn truth_values_cast_to_bits() {
    let declarations = "%bool = OpTypeBool
        %u4 = OpTypeInt 4 0
        %bools = OpTypeVector %bool 4
        %vector = OpTypeVector %u8 4
        %pointer = OpTypePointer CrossWorkgroup %vector
        %zeros = OpConstantNull %vector";
    let body = "%from = OpBitcast %pointer %in
        %x = OpLoad %vector %from
        %is_set = OpINotEqual %bools %x %zeros
        %mask = OpBitcast %u4 %is_set
        %byte = OpSConvert %u8 %mask
        OpStore %out %byte";
    assert_eq!(run_on_bytes(declarations, body, [0x0700_0900; 4])[0], 0b1111_1010);
}

#[test]
fn atomics_on_a_byte_leave_its_neighbours() {
    let declarations = "%size = OpConstant %u8 8
        %one = OpConstant %u8 1
        %big = OpConstant %u8 200";
    let body = "OpCopyMemorySized %out %in %size
        %second = OpPtrAccessChain %bytes %out %one
        %third = OpPtrAccessChain %bytes %second %one
        %old = OpAtomicIAdd %u8 %second %one %one %big
        %any = OpAtomicSMin %u8 %third %one %one %old";
    assert_eq!(run_on_bytes(declarations, body, [0x4433_9011; 4])[0], 0x4490_5811);
}
