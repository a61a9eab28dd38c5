//! The geometry of a box of bytes.

use gantry_cl_headers::*;

use crate::{Result, bail, ensure, error};

/// Bytes in a row, rows in a slice, and slices.
pub type Extent = [usize; 3];

/// A box of bytes, relative to the start of some memory. Its rows do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub offset: usize,
    pub extent: Extent,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Rect {
    pub fn range(offset: usize, size: usize) -> Self {
        Self { offset, extent: [size, 1, 1], row_pitch: size, slice_pitch: size }
    }

    /// A box as the API's `Rect` commands give it, where a pitch of zero means "packed".
    pub fn new(
        origin: [usize; 3],
        extent: Extent,
        row_pitch: usize,
        slice_pitch: usize,
    ) -> Result<Self> {
        let overflow = || error!(CL_INVALID_VALUE, "the region at {origin:?} is out of range");
        ensure!(!extent.contains(&0), CL_INVALID_VALUE, "the region {extent:?} is empty");
        let row_pitch = if row_pitch == 0 { extent[0] } else { row_pitch };
        ensure!(
            row_pitch >= extent[0],
            CL_INVALID_VALUE,
            "the row pitch {row_pitch} is less than a row's {} bytes",
            extent[0]
        );
        let packed = row_pitch.checked_mul(extent[1]).ok_or_else(overflow)?;
        let slice_pitch = if slice_pitch == 0 { packed } else { slice_pitch };
        ensure!(
            slice_pitch >= packed,
            CL_INVALID_VALUE,
            "the slice pitch {slice_pitch} is less than a slice's {packed} bytes"
        );
        let rect = Self { offset: 0, extent, row_pitch, slice_pitch };
        Ok(Self { offset: rect.checked_position(origin).ok_or_else(overflow)?, ..rect })
    }

    fn checked_position(&self, [byte, row, slice]: [usize; 3]) -> Option<usize> {
        let rows = row.checked_mul(self.row_pitch)?;
        let slices = slice.checked_mul(self.slice_pitch)?;
        self.offset.checked_add(byte)?.checked_add(rows)?.checked_add(slices)
    }

    /// Checks that the box ends within `size` bytes.
    pub fn check_within(&self, size: usize) -> Result<()> {
        let [bytes, rows, slices] = self.extent;
        match self.checked_position([bytes, rows.saturating_sub(1), slices.saturating_sub(1)]) {
            Some(end) if end <= size => Ok(()),
            Some(end) => bail!(CL_INVALID_VALUE, "the region ends at byte {end} of {size}"),
            None => bail!(CL_INVALID_VALUE, "the region at byte {} is out of range", self.offset),
        }
    }
}
