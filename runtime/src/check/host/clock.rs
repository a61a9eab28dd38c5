//! Vector clocks over queues: which commands the specification puts before a command.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

/// Past this many, the earliest gaps are taken to be closed. That can only hide a race.
const MAX_SCATTERED: usize = 64;

/// Names a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub queue: u64,
    /// From 1.
    pub serial: u64,
}

/// A set of commands.
#[derive(Clone, Default)]
pub struct Clock(FxHashMap<u64, Frontier>);

#[derive(Clone, Default)]
struct Frontier {
    all_up_to: u64,
    /// Later ones, of a queue that is out of order.
    scattered: BTreeSet<u64>,
}

impl Frontier {
    fn add(&mut self, all_up_to: u64, scattered: impl IntoIterator<Item = u64>) {
        self.all_up_to = self.all_up_to.max(all_up_to);
        self.scattered.extend(scattered);
        while let Some(&first) = self.scattered.first()
            && (first <= self.all_up_to + 1 || self.scattered.len() > MAX_SCATTERED)
        {
            self.all_up_to = self.all_up_to.max(first);
            self.scattered.pop_first();
        }
    }
}

impl Clock {
    pub fn insert(&mut self, Stamp { queue, serial }: Stamp) {
        self.0.entry(queue).or_default().add(0, [serial]);
    }

    pub fn join(&mut self, other: &Self) {
        for (&queue, theirs) in &other.0 {
            self.0
                .entry(queue)
                .or_default()
                .add(theirs.all_up_to, theirs.scattered.iter().copied());
        }
    }

    pub fn has(&self, Stamp { queue, serial }: Stamp) -> bool {
        self.0
            .get(&queue)
            .is_some_and(|it| serial <= it.all_up_to || it.scattered.contains(&serial))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_has_all_that_it_was_given_and_keeps_the_latest_gaps() {
        let stamp = |serial| Stamp { queue: 7, serial };
        let (mut even, mut joined) = (Clock::default(), Clock::default());
        (1..=500).for_each(|half| even.insert(stamp(2 * half)));
        joined.join(&even);
        assert!((1..=500).all(|half| joined.has(stamp(2 * half))));
        assert!((450..=500).all(|half| !joined.has(stamp(2 * half + 1))));
        assert!(!joined.has(Stamp { queue: 8, serial: 2 }));
    }
}
