//! Comparisons of floats, halves in memory, and atomics.

use crate::harness::{Check, check};
use half::f16;

type Relation = fn(f64, f64) -> bool;

#[test]
fn relations_of_floats() {
    let relations: [(&str, Relation); 11] = [
        ("x == y", |x, y| x == y),
        ("x != y", |x, y| x != y),
        ("x < y", |x, y| x < y),
        ("x >= y", |x, y| x >= y),
        ("islessgreater(x, y)", |x, y| x.partial_cmp(&y).is_some_and(|order| order.is_ne())),
        ("isordered(x, y)", |x, y| x.partial_cmp(&y).is_some()),
        ("isnan(x)", |x, _| x.is_nan()),
        ("isinf(x)", |x, _| x.is_infinite()),
        ("isfinite(x)", |x, _| x.is_finite()),
        ("signbit(-copysign(x, y))", |_, y| y.is_sign_positive()),
        ("isnormal((half)x)", |x, _| f16::from_f64(x).is_normal()),
    ];
    let numbers =
        [0.0, -0.0, 1.5, -2.0, 0.5_f64.powi(14), 0.5_f64.powi(15), f64::INFINITY, f64::NAN];
    let pairs: &[_] = &numbers.iter().flat_map(|&x| numbers.map(|y| [x, y])).collect::<Vec<_>>();
    let input: Vec<u64> = pairs.iter().flatten().map(|number| number.to_bits()).collect();
    let checks = relations.map(|(text, holds)| -> Check<'_> {
        (text.into(), Box::new(move |item| Some(holds(pairs[item][0], pairs[item][1]).into())))
    });
    for ty in ["half", "float", "double"] {
        let prelude = format!("{ty} x = as_double(in[2 * i]), y = as_double(in[2 * i + 1]);");
        check(&prelude, &input, [pairs.len(), 8], &checks);
    }
}

#[test]
fn only_aligned_triples_of_halves_are_padded() {
    let prelude = "ushort room[8] = {0}; half *halves = (half *)room;
        vstore_half3_rtp((float3)(1.0f, 2.0f, 3.0001f), 1, halves);";
    let stored = |bits: u64| -> Box<dyn Fn(usize) -> Option<u64>> { Box::new(move |_| Some(bits)) };
    let checks = [
        ("as_ulong(vload4(0, room + 3))".into(), stored(0x0000_4201_4000_3c00)),
        ("vload_half3(1, halves).x".into(), stored(1)),
        ("vloada_half3(1, halves).x".into(), stored(2)),
    ];
    check(prelude, &[0], [1, 1], &checks);
}

#[test]
fn atomics_see_every_item() {
    let prelude = "volatile local int *cells = (volatile local int *)room;
        int x = (int)i - 5;
        if (i < 8) cells[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(cells, x);
        atomic_dec(cells + 1);
        atomic_min(cells + 2, x);
        atomic_max((volatile local uint *)cells + 3, x);
        atomic_xor(cells + 4, 1 << i);
        if (atomic_cmpxchg(cells + 5, 0, 7) == 0) atomic_inc(cells + 6);
        if (!atomic_flag_test_and_set((volatile local atomic_flag *)cells + 7)) atomic_inc(cells + 6);
        barrier(CLK_LOCAL_MEM_FENCE);";
    let totals: [i64; 7] = [40, -16, -5, -1, 0xffff, 7, 2];
    let checks: [Check<'_>; 1] =
        [("cells[i % 7]".into(), Box::new(|i| Some(totals[i % 7] as u64)))];
    check(&format!("local int room[8]; {prelude}"), &[0], [16, 16], &checks);
}
