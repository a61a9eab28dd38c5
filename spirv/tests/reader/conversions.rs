//! Every conversion, with every rounding and saturation, against a software float library.

use crate::harness::{Check, Integer, check};
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const ROUNDINGS: [(&str, Round); 4] = [
    ("rte", Round::NearestTiesToEven),
    ("rtz", Round::TowardZero),
    ("rtp", Round::TowardPositive),
    ("rtn", Round::TowardNegative),
];

fn resize<From: FloatConvert<To>, To: Float>(x: From, round: Round) -> To {
    x.convert_r(round, &mut false).value
}

fn float_checks<'a, F>(name: &str, exact: &'a [Quad]) -> impl Iterator<Item = Check<'a>>
where
    F: Float,
    Quad: FloatConvert<F>,
{
    let bits = Integer { bits: F::BITS as u32, is_signed: false }.name();
    let name = name.to_owned();
    ROUNDINGS.into_iter().map(move |(suffix, round)| -> Check<'a> {
        let expected = move |item: usize| {
            let result: F = resize(exact[item], round);
            (!result.is_nan()).then(|| result.to_bits() as u64)
        };
        (format!("as_{bits}(convert_{name}_{suffix}(x))"), Box::new(expected))
    })
}

/// Converts `x`, whose value for each item is `exact`, to every type.
fn check_from(x: &str, input: &[u64], exact: &[Quad]) {
    let mut checks: Vec<Check<'_>> = Vec::new();
    for (to, (suffix, round)) in Integer::all().flat_map(|to| ROUNDINGS.map(|round| (to, round))) {
        let whole = move |item: usize| exact[item].to_i128_r(128, round, &mut false).value;
        let saturated = move |item| Some(to.saturate(whole(item)) as u64);
        let plain = move |item: usize| {
            let is_defined = !exact[item].is_nan() && to.saturate(whole(item)) == whole(item);
            is_defined.then(|| whole(item) as u64)
        };
        checks.push((format!("convert_{}_sat_{suffix}(x)", to.name()), Box::new(saturated)));
        checks.push((format!("convert_{}_{suffix}(x)", to.name()), Box::new(plain)));
    }
    checks.extend(float_checks::<Half>("half", exact));
    checks.extend(float_checks::<Single>("float", exact));
    checks.extend(float_checks::<Double>("double", exact));
    check(x, input, [input.len(), 1], &checks);
}

#[test]
fn from_integers() {
    // Around each power of two, and around the ties of each float type just above it.
    let ties = |power: u64| [0, power >> 11, power >> 24, power >> 53].map(|tie| power + tie);
    let near = (0..64).flat_map(|shift| ties(1 << shift)).flat_map(|n| [n - 1, n, n + 1]);
    let input: Vec<u64> = near.flat_map(|n| [n, n.wrapping_neg()]).collect();
    for from in Integer::all() {
        let exact = input.iter().map(|&bits| Quad::from_i128(from.wrap(bits.into())).value);
        check_from(&format!("{} x = in[i];", from.name()), &input, &exact.collect::<Vec<_>>());
    }
}

fn from_float<F: FloatConvert<Quad>>(name: &str)
where
    Double: FloatConvert<F>,
{
    let powers = (-26..66).chain([-150, -149, -127, 127, 128]).map(|exponent| 2_f64.powi(exponent));
    let ties = [0.0, 0.25, 0.5, 2_f64.powi(-11), 2_f64.powi(-24), -2_f64.powi(-12)];
    let near = powers.flat_map(|power| {
        ties.map(|tie| power * (1.0 + tie)).into_iter().chain([power - 0.5, power + 0.5])
    });
    let numbers = near.chain([0.0, f64::MAX, f64::INFINITY, f64::NAN]).flat_map(|x| [x, -x]);
    let floats =
        numbers.map(|x| resize::<_, F>(Double::from_bits(x.to_bits().into()), ROUNDINGS[0].1));
    let floats: Vec<F> = floats.flat_map(|x| [x.next_down().value, x, x.next_up().value]).collect();
    let input: Vec<u64> = floats.iter().map(|x| x.to_bits() as u64).collect();
    let exact: Vec<Quad> = floats.iter().map(|&x| resize(x, Round::TowardZero)).collect();
    let bits = Integer { bits: F::BITS as u32, is_signed: false }.name();
    check_from(&format!("{name} x = as_{name}(({bits})in[i]);"), &input, &exact);
}

#[test]
fn from_floats() {
    from_float::<Half>("half");
    from_float::<Single>("float");
    from_float::<Double>("double");
}
