//! The integer functions on all triples of edge values, against 128-bit arithmetic.

use crate::harness::{Check, Integer, check};

type Reference = fn(Integer, [i128; 3]) -> i128;

fn unsigned(ty: Integer, x: i128) -> u128 {
    Integer { is_signed: false, ..ty }.wrap(x) as u128
}

fn high_product(ty: Integer, x: i128, y: i128) -> i128 {
    x.wrapping_mul(y) >> ty.bits
}

fn rotate(ty: Integer, x: i128, y: i128) -> i128 {
    let shifted = unsigned(ty, x) << y.rem_euclid(ty.bits.into());
    (shifted | shifted >> ty.bits) as i128
}

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(x)", |_, [x, ..]| x.abs()),
    ("abs_diff(x, y)", |_, [x, y, _]| (x - y).abs()),
    ("add_sat(x, y)", |ty, [x, y, _]| ty.saturate(x + y)),
    ("sub_sat(x, y)", |ty, [x, y, _]| ty.saturate(x - y)),
    ("mad_sat(x, y, z)", |ty, [x, y, z]| ty.saturate(x.saturating_mul(y).saturating_add(z))),
    ("hadd(x, y)", |_, [x, y, _]| (x + y) >> 1),
    ("rhadd(x, y)", |_, [x, y, _]| (x + y + 1) >> 1),
    ("clamp(x, min(y, z), max(y, z))", |_, [x, y, z]| x.clamp(y.min(z), y.max(z))),
    ("mul_hi(x, y)", |ty, [x, y, _]| high_product(ty, x, y)),
    ("mad_hi(x, y, z)", |ty, [x, y, z]| high_product(ty, x, y) + z),
    ("rotate(x, y)", |ty, [x, y, _]| rotate(ty, x, y)),
    ("popcount(x)", |ty, [x, ..]| unsigned(ty, x).count_ones().into()),
    ("clz(x)", |ty, [x, ..]| (unsigned(ty, x).leading_zeros() + ty.bits - 128).into()),
    ("ctz(x)", |ty, [x, ..]| x.trailing_zeros().min(ty.bits).into()),
    ("bitselect(x, y, z)", |_, [x, y, z]| x & !z | y & z),
    ("bit_reverse(x)", |ty, [x, ..]| (unsigned(ty, x).reverse_bits() >> (128 - ty.bits)) as i128),
    ("bitfield_insert(x, y, 3, 4)", |_, [x, y, _]| x & !0x78 | (y & 15) << 3),
    ("bitfield_insert(x, y, 0, 8 * sizeof x)", |_, [_, y, _]| y),
    ("bitfield_extract_unsigned(x, 2, z & 3)", |_, [x, _, z]| x >> 2 & ((1 << (z & 3)) - 1)),
    ("bitfield_extract_signed(x, 5, 3)", |_, [x, ..]| x << 120 >> 125),
];

#[test]
fn on_edge_values() {
    for ty in Integer::all() {
        let (top, root) = (1_i128 << (ty.bits - 1), 1 << (ty.bits / 2));
        let edges = [0, 1, 2, -1, -3, top - 1, top, top + 1, root, -root, root - 1, top / 3];
        let edges = edges.map(|edge| ty.wrap(edge));
        let pairs = edges.iter().flat_map(|&x| edges.map(|y| (x, y)));
        let triples: &[_] = &pairs.flat_map(|(x, y)| edges.map(|z| [x, y, z])).collect::<Vec<_>>();
        let input: Vec<u64> = triples.iter().flatten().map(|&number| number as u64).collect();
        let checks = FUNCTIONS.iter().map(|&(call, reference)| -> Check<'_> {
            let expected = move |item| Some(ty.wrap(reference(ty, triples[item])) as u64);
            (format!("({}){call}", ty.name()), Box::new(expected))
        });
        let prelude = format!("{} x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];", ty.name());
        check(&prelude, &input, [triples.len(), 8], &checks.collect::<Vec<_>>());
    }
}

#[test]
fn bytes_of_words() {
    let input = [0, u64::MAX, 0x8080_8080_7f7f_7f7f, 0x0123_4567_89ab_cdef, 0xfe02_81ff_0307_0106];
    let bytes = |item: usize| input[item].to_le_bytes();
    let dot = |item, widen: fn(u8) -> i64| {
        (0..4).map(|lane| widen(bytes(item)[lane]) * widen(bytes(item)[lane + 4])).sum::<i64>()
    };
    let signed = |byte| i64::from(byte as i8);
    let checks: [Check<'_>; 6] = [
        ("v.s5".into(), Box::new(|item| Some(bytes(item)[5].into()))),
        ("as_ulong(v.s76543210)".into(), Box::new(|item| Some(input[item].swap_bytes()))),
        (
            "shuffle2(v.lo, v.hi, v.hi).y".into(),
            Box::new(|item| Some(bytes(item)[usize::from(bytes(item)[5] % 8)].into())),
        ),
        ("upsample(v.s1, v.s0)".into(), Box::new(|item| Some(input[item] & 0xffff))),
        ("dot(v.lo, v.hi)".into(), Box::new(|item| Some(dot(item, i64::from) as u64))),
        (
            "dot_acc_sat_4x8packed_ss_int(as_uint(v.lo), as_uint(v.hi), INT_MIN)".into(),
            Box::new(|item| Some(i32::MIN.saturating_add(dot(item, signed) as i32) as u64)),
        ),
    ];
    check("uchar8 v = as_uchar8(in[i]);", &input, [input.len(), 1], &checks);
}
