//! Sets of addresses.

use std::ops::Range;

use crate::os;

/// Reads of memory are made in pieces of at most this size.
const WINDOW: usize = 64 << 10;

/// Runs that ascend and do not touch.
#[derive(Clone, Debug, Default)]
pub struct Bytes(Vec<Range<usize>>);

/// The runs must ascend.
impl FromIterator<Range<usize>> for Bytes {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(runs: I) -> Self {
        let mut bytes = Self::default();
        runs.into_iter().for_each(|run| bytes.push(run));
        bytes
    }
}

impl Bytes {
    pub fn push(&mut self, run: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if last.end == run.start => last.end = run.end,
            _ if run.is_empty() => {}
            _ => self.0.push(run),
        }
    }

    pub fn runs(&self) -> &[Range<usize>] {
        &self.0
    }

    pub fn first(&self) -> Option<usize> {
        Some(self.0.first()?.start)
    }

    /// The lowest address in both.
    pub fn meet(&self, other: &Self) -> Option<usize> {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().find_map(|run| {
            let next = many.0.get(many.0.partition_point(|it| it.end <= run.start))?;
            (next.start < run.end).then(|| next.start.max(run.start))
        })
    }

    /// Visits what the memory holds now, in pieces, each with its address. The application may have
    /// freed it: tells whether all of it was there.
    pub fn read(&self, mut visit: impl FnMut(usize, &[u8])) -> bool {
        let (read, mut window, mut copy) = (os::read_memory(), 0..0, Vec::new());
        for (index, run) in self.0.iter().enumerate() {
            for start in run.clone().step_by(WINDOW) {
                let end = run.end.min(start + WINDOW);
                if end > window.end {
                    // One read serves the runs that follow closely too.
                    let near = self.0[index..].iter().take_while(|it| it.end <= start + WINDOW);
                    window = start..near.last().map_or(end, |last| last.end);
                    copy.resize(window.len(), 0);
                    if !read(start, &mut copy) {
                        return false;
                    }
                }
                visit(start, &copy[start - window.start..end - window.start]);
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_sets_meet_only_if_they_share_a_byte() {
        let every_eighth =
            |start: usize| Bytes::from_iter((start..99).step_by(8).map(|at| at..at + 4));
        assert_eq!(every_eighth(0).meet(&every_eighth(4)), None);
        assert_eq!(every_eighth(0).meet(&every_eighth(23)), Some(24));
        assert_eq!(every_eighth(0).meet(&Bytes::default()), None);
    }

    #[test]
    fn reading_gives_exactly_the_runs_and_survives_a_hole() {
        let memory = Vec::from_iter((0..300_000).map(|index| (index % 251) as u8));
        let (base, runs) = (memory.as_ptr().addr(), [5..9, 20..30, 40..200_000, 299_999..300_000]);
        let mut seen = Vec::new();
        let bytes = Bytes::from_iter(runs.iter().map(|run| base + run.start..base + run.end));
        assert!(bytes.read(|_, piece| seen.extend_from_slice(piece)));
        assert_eq!(seen, runs.map(|run| &memory[run]).concat());
        assert!(!Bytes::from_iter(Some(8..16)).read(|_, _| ()));
    }
}
