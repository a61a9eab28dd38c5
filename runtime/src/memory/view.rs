//! Boxes of bytes in memory: the operands of every read, write, copy and fill.

use std::ops::Range;
use std::sync::Arc;

use super::{HostMemory, Memory};
use crate::Result;
use crate::rect::{Extent, Rect};
use crate::storage::Allocation;

/// A box of bytes that stays valid for as long as this value lives.
pub struct View {
    start: *mut u8,
    extent: Extent,
    row_pitch: usize,
    slice_pitch: usize,
    owner: Option<Arc<Memory>>,
}

// SAFETY: the bytes belong to a memory object or are `HostMemory`, and both are `Send` and `Sync`.
unsafe impl Send for View {}
// SAFETY: as for `Send`.
unsafe impl Sync for View {}

impl View {
    pub(super) fn of_memory(memory: &Arc<Memory>, rect: Rect) -> Result<Self> {
        rect.check_within(memory.size())?;
        Ok(Self::new(memory.as_ptr(), rect, Some(memory.clone())))
    }

    pub fn of_host(host: HostMemory, rect: Rect) -> Result<Self> {
        rect.check_within(usize::MAX - host.as_ptr().addr())?;
        Ok(Self::new(host.as_ptr(), rect, None))
    }

    fn new(base: *mut u8, rect: Rect, owner: Option<Arc<Memory>>) -> Self {
        let Rect { offset, extent, row_pitch, slice_pitch } = rect;
        Self { start: base.wrapping_add(offset), extent, row_pitch, slice_pitch, owner }
    }

    /// `None` for the application's memory, and for shared virtual memory.
    pub(crate) fn owner(&self) -> Option<&Arc<Memory>> {
        self.owner.as_ref()
    }

    fn allocation(&self) -> Option<&Allocation> {
        self.owner.as_ref()?.allocation()
    }

    pub(super) fn is_stale(&self) -> bool {
        self.allocation().is_some_and(Allocation::is_stale)
    }

    pub(super) fn prepare_to_read(&self) {
        self.allocation().into_iter().for_each(Allocation::clear);
    }

    /// Rows do not overlap, so a view of as many bytes as its allocation covers it.
    pub(super) fn prepare_to_overwrite(&self) {
        match self.allocation() {
            Some(allocation) if allocation.size() == self.size() => allocation.skip_clearing(),
            _ => self.prepare_to_read(),
        }
    }

    pub(super) fn extent(&self) -> Extent {
        self.extent
    }

    pub(super) fn size(&self) -> usize {
        self.extent.iter().product()
    }

    /// The start of a row, counting through all slices.
    pub(super) fn row(&self, index: usize) -> *mut u8 {
        let (slice, row) = (index / self.extent[1], index % self.extent[1]);
        self.start.wrapping_add(slice * self.slice_pitch + row * self.row_pitch)
    }

    /// Whether the views are of two objects that the application may not know to share memory: a
    /// buffer and a part of it, or buffers in the same host memory.
    pub(super) fn may_alias(&self, other: &View) -> bool {
        let Some((mine, theirs)) = self.owner.as_ref().zip(other.owner.as_ref()) else {
            return false;
        };
        !Arc::ptr_eq(mine, theirs) && (mine.parent().is_none() || theirs.parent().is_none())
    }

    /// Whether each row is as far from the first as it is in `other`, which has the same extent.
    pub(super) fn is_laid_out_like(&self, other: &View) -> bool {
        let [_, rows, slices] = self.extent;
        (rows == 1 || self.row_pitch == other.row_pitch)
            && (slices == 1 || self.slice_pitch == other.slice_pitch)
    }

    /// Whether a byte is in both views.
    pub(super) fn overlaps(&self, other: &View) -> bool {
        if self.size() == 0 || other.size() == 0 {
            return false;
        }
        let (mine, theirs) = (self.span(), other.span());
        if mine.end <= theirs.start || theirs.end <= mine.start {
            return false;
        }
        // Rows ascend in both views, so one merge finds any pair that meets.
        let (mut mine, mut theirs) = (self.rows().peekable(), other.rows().peekable());
        while let (Some(a), Some(b)) = (mine.peek(), theirs.peek()) {
            if a.end <= b.start {
                mine.next();
            } else if b.end <= a.start {
                theirs.next();
            } else {
                return true;
            }
        }
        false
    }

    /// The addresses of each row, in ascending order.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.extent[1] * self.extent[2]).map(|index| self.row(index).addr());
        starts.map(|start| start..start + self.extent[0])
    }

    fn span(&self) -> Range<usize> {
        let last = self.row(self.extent[1] * self.extent[2] - 1);
        self.start.addr()..last.addr() + self.extent[0]
    }
}
