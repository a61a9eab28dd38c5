//! What the tuner knows of a kernel's schedules, which the next process starts from.

use std::fmt;
use std::str::FromStr;

use gantry_codegen::{Candidate, Schedule};

/// A schedule that lost by less than this factor is timed again when the verdict is reopened.
const CLOSE: f32 = 1.5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    pub champion: Schedule,
    /// Whether slices have been found to say nothing, as where the work is unequal.
    pub by_launches: bool,
    /// In the order in which they are to be timed.
    pub waiting: Vec<Candidate>,
    /// Each with its measured time.
    pub beaten: Vec<Candidate>,
}

impl Verdict {
    /// Puts those of a champion's `candidates` that are new first.
    pub fn consider(&mut self, candidates: impl Iterator<Item = Candidate>) {
        let known = || self.waiting.iter().chain(&self.beaten).map(|it| it.schedule);
        let new: Vec<_> =
            candidates.filter(|it| known().all(|known| known != it.schedule)).collect();
        self.waiting.splice(..0, new);
    }

    /// Settles the first that is waiting, whose time was `ratio` of the champion's.
    pub fn settle(&mut self, has_won: bool, ratio: f32) {
        let mut loser = Candidate { time: ratio, ..self.waiting.remove(0) };
        if has_won {
            std::mem::swap(&mut self.champion, &mut loser.schedule);
            loser.time = 1.0;
            self.beaten.push(loser);
            self.waiting.iter_mut().chain(&mut self.beaten).for_each(|it| it.time /= ratio);
            self.waiting.retain(|it| it.time < CLOSE);
        } else {
            self.beaten.push(loser);
        }
    }

    /// Has the champion that was just beaten timed again, on whole launches.
    pub fn doubt(&mut self) {
        self.by_launches = true;
        self.waiting.splice(..0, self.beaten.pop().map(|it| Candidate { time: 1.0, ..it }));
    }

    pub fn reopen(&mut self) {
        self.waiting.extend(self.beaten.extract_if(.., |it| it.time < CLOSE));
        self.waiting.sort_by(|a, b| a.time.total_cmp(&b.time));
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "champion {}\nby-launches {}", self.champion, self.by_launches)?;
        self.waiting.iter().try_for_each(|it| writeln!(f, "waiting {it}"))?;
        self.beaten.iter().try_for_each(|it| writeln!(f, "beaten {it}"))
    }
}

impl FromStr for Verdict {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut verdict = Self::default();
        for line in text.lines() {
            match line.split_once(' ').ok_or(())? {
                ("champion", schedule) => verdict.champion = schedule.parse()?,
                ("by-launches", truth) => verdict.by_launches = truth.parse().map_err(drop)?,
                ("waiting", candidate) => verdict.waiting.push(candidate.parse()?),
                ("beaten", candidate) => verdict.beaten.push(candidate.parse()?),
                _ => return Err(()),
            }
        }
        Ok(verdict)
    }
}
