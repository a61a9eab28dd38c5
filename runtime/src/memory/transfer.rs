//! The work of copying and filling memory, in parts that all cores can share.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use gantry_cl_headers::*;
use smallvec::SmallVec;

use super::View;
use crate::pool::Chore;
use crate::report::call::lenient;
use crate::schedule::{Executor, Plan, Work};
use crate::storage::ledger;
use crate::{Device, Result, ensure};

/// Bytes in a part. A multiple of every size of pattern that is a power of two.
const PART: usize = 64 << 10;

/// Moving up to this many bytes takes about as long as waking a thread.
const BRIEF: usize = 64 << 10;

/// Below this many bytes, one core is done before a second one has started.
const SHARED: usize = 512 << 10;

/// Copies one view to another of the same extent.
pub struct Transfer {
    pub(crate) from: View,
    pub(crate) to: View,
    /// Then it is done as one part, in the order that reads each byte before it is overwritten.
    overlaps: bool,
}

impl Transfer {
    /// # Panics
    /// If the extents differ.
    pub fn new(from: View, to: View) -> Self {
        assert_eq!(from.extent(), to.extent());
        Self { from, to, overlaps: false }
    }

    /// As `new`, for the commands that refuse to copy bytes over each other within one object.
    pub fn checked(from: View, to: View) -> Result<Self> {
        let overlaps = from.overlaps(&to);
        let is_plain = !overlaps || (from.may_alias(&to) && from.is_laid_out_like(&to));
        ensure!(is_plain, CL_MEM_COPY_OVERLAP, "the source and destination overlap");
        lenient(overlaps, "copy whose source and destination overlap");
        Ok(Self { overlaps, ..Self::new(from, to) })
    }

    /// Copies at once, outside any queue. The free threads of `device` help if it is large.
    pub fn run_now(self, device: &Device) {
        let (parts, worth) = (self.plan().parts, (SHARED / 2 / PART) as u64);
        if parts < 2 * worth {
            return self.copy(0..self.to.size());
        }
        // The chore may outlive this call, and must not keep the memory objects alive then.
        let (transfer, pool) = (Arc::new(self), device.pool());
        let weak = Arc::downgrade(&transfer);
        let copy = move |parts| _ = weak.upgrade().map(|it| it.copy(bytes_of(&it.to, parts)));
        Chore::new(pool, parts, worth, copy).complete(pool);
    }

    fn copy(&self, bytes: Range<usize>) {
        self.from.prepare_to_read();
        self.to.prepare_to_overwrite();
        let copy_piece = |(row, columns): (usize, Range<usize>)| {
            let from = self.from.row(row).wrapping_add(columns.start);
            let to = self.to.row(row).wrapping_add(columns.start);
            // Reading a buffer into the host memory that it uses has nothing to do.
            if from != to {
                // SAFETY: both views are valid and have this row, whose bytes include `columns`.
                unsafe { ptr::copy(from, to, columns.len()) };
                ledger::mark_copied(from, to, columns.len());
            }
        };
        match self.overlaps && self.to.row(0) > self.from.row(0) {
            true => pieces(&self.to, bytes).rev().for_each(copy_piece),
            false => pieces(&self.to, bytes).for_each(copy_piece),
        }
    }
}

impl Work for Transfer {
    fn plan(&self) -> Plan {
        let plan = plan(&self.to);
        if self.overlaps { Plan { parts: 1, ..plan } } else { plan }
    }

    fn run(&self, parts: Range<u64>) -> Result<()> {
        self.copy(if self.overlaps { 0..self.to.size() } else { bytes_of(&self.to, parts) });
        Ok(())
    }
}

/// Repeats a pattern along each row of a view.
pub struct Fill {
    pub(crate) to: View,
    /// Bytes in the pattern.
    period: usize,
    /// The pattern, repeated to a length at which `memcpy` is at full speed.
    stamp: SmallVec<[u8; 128]>,
}

impl Fill {
    const STAMP: usize = 4096;

    /// # Panics
    /// If `pattern` is empty.
    pub fn new(to: View, pattern: &[u8]) -> Self {
        let uniform = pattern.iter().all(|&byte| byte == pattern[0]);
        let pattern = if uniform { &pattern[..1] } else { pattern };
        let mut stamp = SmallVec::from_slice(pattern);
        if !uniform {
            stamp = pattern.repeat(to.extent()[0].min(Self::STAMP).div_ceil(pattern.len())).into();
        }
        Self { to, period: pattern.len(), stamp }
    }

    /// Checks the pattern of a buffer or SVM fill against where the fill starts and its size.
    pub fn check_pattern(pattern: usize, start: usize, size: usize) -> Result<()> {
        ensure!(
            pattern.is_power_of_two() && pattern <= 128,
            CL_INVALID_VALUE,
            "a pattern's size is a power of two up to 128, not {pattern}"
        );
        ensure!(
            start.is_multiple_of(pattern) && size.is_multiple_of(pattern),
            CL_INVALID_VALUE,
            "the start {start} and the size {size} must be multiples of the pattern's {pattern} bytes"
        );
        Ok(())
    }

    fn fill_row(&self, row: *mut u8, mut columns: Range<usize>) {
        ledger::mark_written(row.wrapping_add(columns.start), columns.len());
        if self.period == 1 {
            // SAFETY: the view is valid and has this row, whose bytes include `columns`.
            return unsafe { row.add(columns.start).write_bytes(self.stamp[0], columns.len()) };
        }
        let mut stamp = &self.stamp[columns.start % self.period..];
        while !columns.is_empty() {
            let length = stamp.len().min(columns.len());
            // SAFETY: as above, and the stamp is this command's own memory.
            unsafe { ptr::copy_nonoverlapping(stamp.as_ptr(), row.add(columns.start), length) };
            columns.start += length;
            stamp = &self.stamp;
        }
    }
}

impl Work for Fill {
    fn plan(&self) -> Plan {
        plan(&self.to)
    }

    fn run(&self, parts: Range<u64>) -> Result<()> {
        self.to.prepare_to_overwrite();
        for (row, columns) in pieces(&self.to, bytes_of(&self.to, parts)) {
            self.fill_row(self.to.row(row), columns);
        }
        Ok(())
    }
}

fn plan(view: &View) -> Plan {
    const ROW_COST: usize = 64;
    let [_, rows, slices] = view.extent();
    let parts = view.size().div_ceil(PART) as u64;
    let cost = view.size() + (rows * slices).saturating_sub(1) * ROW_COST;
    let executor = if cost <= BRIEF { Executor::AnyThread } else { Executor::WorkerOrWaiter };
    Plan::new(parts, if cost < SHARED { parts } else { 1 }, executor)
}

/// The bytes of `parts`, counted as if the view's rows were packed.
fn bytes_of(view: &View, parts: Range<u64>) -> Range<usize> {
    parts.start as usize * PART..view.size().min(parts.end as usize * PART)
}

/// Splits a range of packed bytes into rows, and the columns that it has of each.
fn pieces(
    view: &View,
    bytes: Range<usize>,
) -> impl DoubleEndedIterator<Item = (usize, Range<usize>)> {
    let width = view.extent()[0].max(1);
    (bytes.start / width..bytes.end.div_ceil(width)).map(move |row| {
        let first = row * width;
        (row, bytes.start.saturating_sub(first)..width.min(bytes.end - first))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{HostMemory, Rect};

    fn view(bytes: &mut [u8], rect: Rect) -> View {
        rect.check_within(bytes.len()).unwrap();
        // SAFETY: `rect` was just checked, and each test keeps `bytes` until its work is done.
        View::of_host(unsafe { HostMemory::new(bytes.as_mut_ptr().cast()) }.unwrap(), rect).unwrap()
    }

    fn run_part_by_part(work: &dyn Work) {
        (0..work.plan().parts).rev().for_each(|part| work.run(part..part + 1).unwrap());
    }

    /// Rows that straddle parts, in a box with gaps after its rows and slices.
    const BOX: Rect =
        Rect { offset: 5, extent: [30_000, 3, 2], row_pitch: 30_010, slice_pitch: 100_000 };

    /// The index that a byte has in the packed box, if it is in the box.
    fn packed_index(position: usize) -> Option<usize> {
        let relative = position.checked_sub(BOX.offset)?;
        let (slice, rest) = (relative / BOX.slice_pitch, relative % BOX.slice_pitch);
        let (row, byte) = (rest / BOX.row_pitch, rest % BOX.row_pitch);
        (byte < 30_000 && row < 3).then_some((slice * 3 + row) * 30_000 + byte)
    }

    #[test]
    fn a_transfer_writes_the_box_and_nothing_else() {
        let mut from: Vec<u8> = (0..180_000).map(|i| (i % 251) as u8).collect();
        let mut to = vec![255; 200_000];
        let packed = Rect::new([0; 3], BOX.extent, 0, 0).unwrap();
        run_part_by_part(&Transfer::new(view(&mut from, packed), view(&mut to, BOX)));
        for (position, &byte) in to.iter().enumerate() {
            assert_eq!(byte, packed_index(position).map_or(255, |index| from[index]));
        }
    }

    #[test]
    fn a_fill_keeps_its_phase_across_parts() {
        for pattern in [&[7u8, 7][..], &[1, 2, 3], &[1, 2, 3, 4]] {
            let mut to = vec![255; 200_000];
            run_part_by_part(&Fill::new(view(&mut to, BOX), pattern));
            for (position, &byte) in to.iter().enumerate() {
                assert_eq!(
                    byte,
                    packed_index(position).map_or(255, |i| pattern[i % pattern.len()])
                );
            }
        }
    }

    #[test]
    fn interleaved_boxes_overlap_only_if_they_share_a_byte() {
        let mut bytes = [0; 100];
        let mut overlap = |origin| {
            let mut at = |origin| view(&mut bytes, Rect::new(origin, [4, 3, 1], 10, 0).unwrap());
            Transfer::checked(at([0, 1, 0]), at(origin)).is_err()
        };
        assert!(!overlap([4, 1, 0]) && !overlap([6, 0, 0]) && !overlap([0, 4, 0]));
        assert!(overlap([3, 3, 0]) && overlap([7, 0, 0]) && overlap([0, 1, 0]));
    }
}
