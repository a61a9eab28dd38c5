//! Runs the floating-point built-ins on the driver and compares them with MPFR, against the bounds
//! in the front end's table. With `--nocapture`, it prints the worst error of each.

mod case;
mod cases;
mod device;
mod exhaustive;
mod format;
mod operands;

use std::env;
use std::process::Command;

use gantry_frontend::builtins;

use crate::case::Case;
use crate::device::Evaluator;
use crate::format::{DOUBLE, FLOAT, Format, HALF};

const FORMATS: [Format; 3] = [FLOAT, DOUBLE, HALF];

fn check(cases: &[Case]) {
    let samples = env::var("ACCURACY_SAMPLES").map_or(1000, |count| count.parse().unwrap());
    let mut failures = Vec::new();
    for case in cases {
        let mut line = format!("{:32}", case.expression);
        for format in FORMATS {
            let Some(bound) = case.bound(format) else { continue };
            let rows = case.operands.generate(format, samples);
            let results = Evaluator::new(case, format).run(&rows);
            let (error, operands) = case.worst(format, &rows, &results);
            line += &format!("  {} {error:.2} of {bound}", format.name);
            if error > bound {
                let (name, expression) = (format.name, case.expression);
                failures.push(format!("{name} {expression}: {error:.2} ulp at {operands:?}"));
            }
        }
        println!("{line}");
    }
    assert!(failures.is_empty(), "beyond their bounds:\n{}", failures.join("\n"));
}

#[test]
fn exponential() {
    check(cases::EXPONENTIAL);
}

#[test]
fn trigonometric() {
    check(cases::TRIGONOMETRIC);
}

#[test]
fn special() {
    check(cases::SPECIAL);
}

#[test]
fn exact() {
    check(cases::EXACT);
}

#[test]
fn common() {
    check(cases::COMMON);
}

#[test]
fn geometric() {
    check(cases::GEOMETRIC);
}

#[test]
fn reduced() {
    check(cases::REDUCED);
}

/// The driver reads its settings once, so this takes a process of its own.
#[test]
fn without_fma() {
    let mut others = Command::new(env::current_exe().unwrap());
    let output = others.env("GANTRY_FMA", "0").args(["--skip", "without_fma"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn every_bound_of_the_table_has_a_case() {
    let bounded = builtins::rows().filter(|row| row.max_ulp(FLOAT.scalar).is_some());
    for name in bounded.flat_map(|row| row.names) {
        let mut cases = cases::ALL.into_iter().flatten();
        assert!(cases.any(|case| case.function() == *name), "nothing tests {name}");
    }
}

#[test]
fn sines_never_exceed_one() {
    let angles = [("sin", std::f64::consts::FRAC_PI_2), ("cos", 0.0), ("sinpi", 0.5)];
    for (name, peak) in angles {
        let case = cases::TRIGONOMETRIC.iter().find(|case| case.function() == name).unwrap();
        for format in [FLOAT, DOUBLE] {
            let step = format.epsilon().sqrt() / 10_000.0;
            let inputs: Vec<_> = (-10_000..10_000).map(|i| peak + f64::from(i) * step).collect();
            let highest = Evaluator::new(case, format).run(&inputs).into_iter().reduce(f64::max);
            assert_eq!(highest, Some(1.0), "{} {name}", format.name);
        }
    }
}
