//! One expression to test, and the comparison of its results with MPFR's.

use gantry_frontend::builtins;
use rug::Float;

use crate::format::{Format, is_same};
use crate::operands::Operands;

pub struct Case {
    /// OpenCL C over the names that `device` defines. The first function in it is the one tested.
    pub expression: &'static str,
    pub operands: Operands,
    pub reference: fn(&Row) -> Float,
    /// Gantry's own promise in ulps, for a function whose bound the front end's table lacks.
    pub own_bound: Option<f64>,
    /// Results smaller than this are measured in ulps of it.
    pub floor: f64,
}

/// One set of operands, as a reference sees it.
pub struct Row<'a> {
    pub format: Format,
    pub values: &'a [f64],
    precision: u32,
}

impl Row<'_> {
    pub fn exact(&self, value: impl Into<f64>) -> Float {
        Float::with_val(self.precision, value.into())
    }

    pub fn x(&self) -> Float {
        self.exact(self.values[0])
    }

    pub fn y(&self) -> Float {
        self.exact(self.values[1])
    }

    pub fn z(&self) -> Float {
        self.exact(self.values[2])
    }

    pub fn n(&self) -> i32 {
        self.values[1] as i32
    }
}

/// Enough bits to hold any `a * b + c` of doubles, so that rounding the reference is correct.
const EXACT_PRECISION: u32 = 4400;
const CLOSE_PRECISION: u32 = 96;

impl Case {
    pub fn function(&self) -> &'static str {
        self.expression.trim_start_matches('(').split('(').next().unwrap()
    }

    /// In ulps. `None` if the function does not exist for this format.
    pub fn bound(&self, format: Format) -> Option<f64> {
        let row = builtins::rows().find(|row| row.names.contains(&self.function()));
        let specified = row.expect("a built-in function").max_ulp(format.scalar);
        self.own_bound.or(specified)
    }

    /// The largest error among `results`, and the operands that gave it.
    pub fn worst<'a>(&self, format: Format, rows: &'a [f64], results: &[f64]) -> (f64, &'a [f64]) {
        let must_be_exact = self.bound(format) == Some(0.0);
        let precision = if must_be_exact { EXACT_PRECISION } else { CLOSE_PRECISION };
        let errors = rows.chunks(self.operands.count()).zip(results).map(|(values, &got)| {
            let exact = (self.reference)(&Row { format, values, precision });
            let nearest = format.nearest(&exact);
            // C prescribes the results at zeros and infinities: exp(0) is 1, not nearly 1.
            let is_special = |x: &f64| *x == 0.0 || !x.is_finite();
            let is_prescribed =
                self.own_bound.is_none() && exact == nearest && values.iter().any(is_special);
            let error = if must_be_exact || is_prescribed {
                // An `int` result need not be a value of the format.
                let is_right = is_same(got, nearest) || (exact == got && got != 0.0);
                if is_right { 0.0 } else { f64::INFINITY }
            } else {
                format.error(got, &exact, self.floor)
            };
            (error, values)
        });
        errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("some operands")
    }
}
