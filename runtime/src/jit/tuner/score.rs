//! Decides from pairs of times whether a challenger is faster, as soon as that is clear.

/// A pair counts for no more than this, which is a factor of two: one preemption must not decide.
const MOST_LAG: f64 = 1.0 / 3.0;
/// A challenger must gain this much lag, which is 2% of the time.
const MARGIN: f64 = 0.01;
/// The spread of one pair that is presumed before any has been seen.
const PRESUMED_SPREAD: f64 = 0.05;
/// How many standard errors make a win, and a loss. A false win is the dearer mistake.
const SURE_WIN: f64 = 2.5;
const SURE_LOSS: f64 = 1.5;
/// A standard error above this leaves a trial without an answer.
const VAGUE: f64 = 0.025;
const FEWEST_PAIRS: u32 = 3;
/// A trial ends after this many pairs, once they have taken this many nanoseconds.
const ENOUGH: (u32, f64) = (16, 4e6);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Won,
    Lost,
    /// The pairs disagree too much.
    Unclear,
}

/// Sums over the pairs, weighted by their time. A pair's *lag* is the difference of its two times
/// over their sum, which unlike their ratio treats both sides alike.
#[derive(Default)]
pub struct Score {
    pairs: u32,
    weight: f64,
    lag: f64,
    squared_lag: f64,
}

impl Score {
    pub fn add(&mut self, champion: u64, challenger: u64) -> Option<Outcome> {
        let (champion, challenger) = (champion.max(1) as f64, challenger.max(1) as f64);
        let lag = ((challenger - champion) / (challenger + champion)).clamp(-MOST_LAG, MOST_LAG);
        let weight = champion.min(challenger);
        self.pairs += 1;
        self.weight += weight;
        self.lag += weight * lag;
        self.squared_lag += weight * lag * lag;

        let (mean, pairs) = (self.lag / self.weight, f64::from(self.pairs));
        let variance = (self.squared_lag / self.weight - mean * mean).max(0.0);
        let error = (variance * pairs + PRESUMED_SPREAD.powi(2)).sqrt() / pairs;
        if self.pairs < FEWEST_PAIRS {
            None
        } else if mean + SURE_WIN * error < -MARGIN {
            Some(Outcome::Won)
        } else if mean - SURE_LOSS * error > -MARGIN {
            Some(Outcome::Lost)
        } else if self.pairs < ENOUGH.0 || self.weight < ENOUGH.1 {
            None
        } else if error > VAGUE {
            Some(Outcome::Unclear)
        } else {
            Some(if mean + error < -MARGIN { Outcome::Won } else { Outcome::Lost })
        }
    }

    /// The challenger's time as a multiple of the champion's.
    pub fn ratio(&self) -> f32 {
        ((self.weight + self.lag) / (self.weight - self.lag)) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The outcome for a challenger with these times, and how many pairs it took.
    fn trial(challenger: impl Fn(u64) -> u64) -> (Outcome, u32) {
        let mut score = Score::default();
        let outcome = (0..).find_map(|pair| score.add(100_000, challenger(pair)));
        (outcome.unwrap(), score.pairs)
    }

    #[test]
    fn a_faster_challenger_wins_despite_one_preemption() {
        assert_eq!(trial(|pair| if pair == 1 { 9_000_000 } else { 80_000 }).0, Outcome::Won);
    }

    #[test]
    fn a_tie_keeps_the_champion() {
        assert_eq!(trial(|_| 99_000).0, Outcome::Lost);
    }

    #[test]
    fn a_wide_gap_is_settled_at_once() {
        assert_eq!(trial(|_| 300_000), (Outcome::Lost, FEWEST_PAIRS));
        assert_eq!(trial(|_| 50_000), (Outcome::Won, FEWEST_PAIRS));
    }

    #[test]
    fn pairs_that_disagree_give_no_answer() {
        let mut score = Score::default();
        let mut pairs = [(100_000, 300_000), (300_000, 100_000)].into_iter().cycle();
        assert_eq!(pairs.find_map(|(a, b)| score.add(a, b)), Some(Outcome::Unclear));
    }
}
