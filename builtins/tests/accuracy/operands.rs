//! The operands that functions are tried on: every edge value, then seeded samples.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG10_2, PI, SQRT_2};

use fastrand::Rng;

use crate::format::Format;

#[derive(Clone, Copy, PartialEq)]
pub enum Operands {
    /// This many numbers of any kind.
    Any(usize),
    /// This many multiples of 1/4, so small that sums of their products are exact.
    Tame(usize),
    /// A base and an exponent, often such that the power is in range.
    Power,
    /// A number and an `int`.
    WithInt,
    /// Two factors and an addend, which often all but cancels their product.
    MultiplyAdd,
}

impl Operands {
    pub fn count(self) -> usize {
        match self {
            Self::Any(count) | Self::Tame(count) => count,
            Self::Power | Self::WithInt => 2,
            Self::MultiplyAdd => 3,
        }
    }

    /// Rows of `count` operands, end to end.
    pub fn generate(self, format: Format, samples: usize) -> Vec<f64> {
        let mut source = Source { format, edges: edges(format), rng: Rng::with_seed(754) };
        let mut rows = self.edge_rows(&source.edges);
        // A round number of work-items lets the driver choose groups that fill the lanes.
        let edge_rows = rows.len() / self.count();
        let samples = (edge_rows + samples).next_multiple_of(64) - edge_rows;
        rows.extend((0..samples).flat_map(|_| source.row(self)));
        rows
    }

    fn edge_rows(self, edges: &[f64]) -> Vec<f64> {
        let pairs = |seconds: &[f64]| {
            edges.iter().flat_map(|&x| seconds.iter().flat_map(move |&y| [x, y])).collect()
        };
        let ints = [0, 1, -1, 2, -2, 3, -3, 17, -200, 300, -2100, 2100, i32::MAX, i32::MIN];
        match self {
            Self::Any(1) => edges.to_vec(),
            Self::Any(2) | Self::Power => pairs(&edges[..2 * PAIRED_EDGES]),
            Self::WithInt => pairs(&ints.map(f64::from)),
            Self::Any(count) => [0.0, -0.0].iter().flat_map(|&zero| vec![zero; count]).collect(),
            Self::Tame(_) | Self::MultiplyAdd => Vec::new(),
        }
    }
}

/// How many of the edges, from the first, also serve as second operands.
const PAIRED_EDGES: usize = 12;

/// Each edge with both signs.
fn edges(format: Format) -> Vec<f64> {
    let (epsilon, min_normal) = (format.epsilon(), format.min_normal());
    let (least, coarse) = (min_normal * epsilon, 1.0 / epsilon);
    let paired: [f64; PAIRED_EDGES] = [
        0.0,
        f64::INFINITY,
        f64::NAN,
        0.5,
        1.0,
        2.0,
        3.0,
        17.5,
        least,
        min_normal,
        coarse + 1.0,
        format.max(),
    ];
    let exact = [0.25, 1.5, 2.5, 8.0, 27.0, 200.5, 201.5, coarse / 2.0 + 0.5, min_normal - least];
    // The float and the double that are closest to a multiple of pi/2.
    let angles = [libm::ldexp(16367173.0, 72), libm::ldexp(6381956970095103.0, 797)];
    let limits = [format.range, format.range + format.precision - 2]
        .into_iter()
        .flat_map(|exponent| [1.0, LN_2, LOG10_2].map(|unit| f64::from(exponent) * unit));
    let neighbours = limits
        .chain([0.5, 1.0, SQRT_2, FRAC_PI_2, PI])
        .flat_map(|x| [x * (1.0 - epsilon / 2.0), x, x * (1.0 + epsilon)]);
    let sizes = paired.into_iter().chain(exact).chain(angles).chain(neighbours);
    sizes.map(|x| format.round(x)).flat_map(|x| [x, -x]).collect()
}

struct Source {
    format: Format,
    edges: Vec<f64>,
    rng: Rng,
}

impl Source {
    fn row(&mut self, operands: Operands) -> Vec<f64> {
        match operands {
            Operands::Any(count) => (0..count).map(|_| self.number()).collect(),
            Operands::Tame(count) => {
                (0..count).map(|_| f64::from(self.rng.i8(-8..8)) / 4.0).collect()
            }
            Operands::Power => {
                let base = self.number();
                vec![base, self.format.round(self.exponent_for(base))]
            }
            Operands::WithInt => {
                let base = self.number();
                let choices =
                    [self.exponent_for(base) as i32, self.rng.i32(..) >> self.rng.u8(..32)];
                vec![base, choices[self.rng.usize(..2)].into()]
            }
            Operands::MultiplyAdd => {
                let (a, b) = (self.number(), self.number());
                let addend = if self.rng.bool() { self.number() } else { -a * b * self.near_one() };
                vec![a, b, self.format.round(addend)]
            }
        }
    }

    fn number(&mut self) -> f64 {
        let (range, precision) = (f64::from(self.format.range), f64::from(self.format.precision));
        let size = match self.rng.u8(..9) {
            0 => self.edges[self.rng.usize(..self.edges.len())],
            1 => self.between(-range - precision, range).exp2(),
            2 => self.between(-precision, precision).exp2(),
            3 => self.between(0.0, range),
            4 => self.between(0.0, precision).exp2().round() * FRAC_PI_2,
            5 => self.near_one(),
            6 => self.between(0.0, 10.0),
            _ => self.between(0.0, 2.0),
        };
        self.format.round(if self.rng.bool() { size } else { -size })
    }

    fn exponent_for(&mut self, base: f64) -> f64 {
        match self.rng.u8(..4) {
            0 => self.number(),
            1 => self.rng.i8(-40..40).into(),
            2 => self.between(-20.0, 20.0),
            _ => self.between(-1.2, 1.05) * f64::from(self.format.range) / base.abs().log2(),
        }
    }

    fn near_one(&mut self) -> f64 {
        1.0 + self.between(-1.0, 1.0) * self.between(-f64::from(self.format.precision), 0.0).exp2()
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.rng.f64()
    }
}
