//! A private view of the process's memory, and the addresses that exist only in it.

use std::ops::Range;

use rustc_hash::FxHashMap;

const LINE: u64 = 64;

/// No process has addresses from here on. They read as zero.
const MADE_UP: u64 = 1 << 60;
pub const SPAN: u64 = MADE_UP;
pub const LAUNCH_RECORD: u64 = MADE_UP + (1 << 12);
pub const ARGUMENT_BLOCK: u64 = MADE_UP + (1 << 16);
/// Local arguments, then local variables.
pub const LOCAL: Range<u64> = SCRATCH..SCRATCH + (16 << 20);
pub const LOCAL_ARGUMENTS: Range<u64> = SCRATCH..SCRATCH + (1 << 20);
pub const PRIVATE: Range<u64> = LOCAL.end..SCRATCH + (1 << 50);
const SCRATCH: u64 = MADE_UP + (1 << 40);

pub struct Memory<'a> {
    read: &'a dyn Fn(u64, &mut [u8]) -> bool,
    lines: FxHashMap<u64, [u8; LINE as usize]>,
    /// Changes with the contents, and returns to what it was if they do.
    pub digest: u64,
    /// The bytes that have been overwritten, while there is a trial.
    journal: Option<Vec<(u64, u8)>>,
}

impl<'a> Memory<'a> {
    pub fn new(read: &'a dyn Fn(u64, &mut [u8]) -> bool) -> Self {
        Self { read, lines: FxHashMap::default(), digest: 0, journal: None }
    }

    /// A little-endian number. `None` if the address is not mapped.
    pub fn load(&mut self, address: u64, bytes: u32) -> Option<u64> {
        let mut addresses = (0..bytes.into()).map(|index| address.wrapping_add(index));
        addresses.try_rfold(0, |high, at| Some(high << 8 | u64::from(*self.byte(at)?)))
    }

    pub fn store(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        for (index, &new) in (0..).zip(bytes) {
            let at = address.wrapping_add(index);
            let old = std::mem::replace(self.byte(at)?, new);
            self.journal.iter_mut().for_each(|journal| journal.push((at, old)));
            let weight = at.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) | 1;
            let change = u64::from(new).wrapping_sub(old.into());
            self.digest = self.digest.wrapping_add(weight.wrapping_mul(change));
        }
        Some(())
    }

    pub fn begin_trial(&mut self) {
        self.journal = Some(Vec::new());
    }

    /// Undoes the stores since [`Self::begin_trial`].
    pub fn end_trial(&mut self) {
        for (address, old) in self.journal.take().into_iter().flatten().rev() {
            self.store(address, &[old]);
        }
    }

    fn byte(&mut self, address: u64) -> Option<&mut u8> {
        use std::collections::hash_map::Entry::{Occupied, Vacant};
        let line = match self.lines.entry(address / LINE) {
            Occupied(entry) => entry.into_mut(),
            Vacant(entry) => {
                let mut line = [0; LINE as usize];
                let is_made_up = (MADE_UP..PRIVATE.end).contains(&address);
                let is_mapped = is_made_up || (self.read)(address / LINE * LINE, &mut line);
                entry.insert(is_mapped.then_some(line)?)
            }
        };
        Some(&mut line[(address % LINE) as usize])
    }
}

/// A set of bytes.
#[derive(Default)]
pub struct Footprint(FxHashMap<u64, u64>);

impl Footprint {
    /// Tells whether any of the bytes is new.
    pub fn insert(&mut self, address: u64, bytes: u32) -> bool {
        pieces(address, bytes).fold(false, |is_new, (line, mask)| {
            let known = self.0.entry(line).or_default();
            std::mem::replace(known, *known | mask) & mask != mask || is_new
        })
    }

    pub fn meets(&self, address: u64, bytes: u32) -> bool {
        pieces(address, bytes)
            .any(|(line, mask)| self.0.get(&line).is_some_and(|it| it & mask != 0))
    }

    /// An address in each line that has bytes which `other` lacks.
    pub fn beyond(&self, other: &Self) -> impl Iterator<Item = u64> {
        self.0.iter().filter_map(|(line, mask)| {
            let extra = mask & !other.0.get(line).unwrap_or(&0);
            (extra != 0).then(|| line * LINE + u64::from(extra.trailing_zeros()))
        })
    }
}

/// The lines that some bytes lie in, each with a bit for those bytes.
fn pieces(address: u64, bytes: u32) -> impl Iterator<Item = (u64, u64)> {
    let end = address.saturating_add(bytes.into());
    (address / LINE..end.div_ceil(LINE)).map(move |line| {
        let [from, to] = [address, end].map(|at| at.saturating_sub(line * LINE).min(LINE));
        (line, ((1u128 << to) - (1 << from)) as u64)
    })
}
