//! What earlier processes passed to a kernel, so that code is not compiled for a value that never
//! comes again, such as a seed or the time. Such code would miss the disk cache in every run.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

/// A value that has changed between so many processes in a row is expected to change again.
const RESTLESS: u64 = 2;

/// For each [guess](gantry_codegen::Specialization::guesses): a digest of its last value, and how
/// many times in a row that has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History(Vec<(u64, u64)>);

impl History {
    /// The history once a process has started with these `guesses`.
    pub fn after(&self, guesses: &[u64]) -> Self {
        let step = |(index, &now): (usize, &u64)| match self.0.get(index) {
            Some(&(before, changes)) if before != now => (now, RESTLESS.min(changes + 1)),
            _ => (now, 0),
        };
        Self(guesses.iter().enumerate().map(step).collect())
    }

    pub fn is_restless(&self, guess: usize) -> bool {
        self.0[guess].1 == RESTLESS
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(value, changes)| writeln!(f, "{value} {changes}"))
    }
}

impl FromStr for History {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let numbers: Vec<u64> =
            text.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        Ok(Self(numbers.as_chunks().0.iter().map(|&[value, changes]| (value, changes)).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_given_up_while_it_keeps_changing() {
        let mut history = History::default();
        let restless = [1, 2, 3, 4, 4, 5, 4].map(|seed| {
            history = history.to_string().parse::<History>().unwrap().after(&[64, seed]);
            assert!(!history.is_restless(0));
            history.is_restless(1)
        });
        assert_eq!(restless, [false, false, true, true, false, false, true]);
    }
}
