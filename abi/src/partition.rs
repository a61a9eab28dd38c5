//! Divides a launch into the parts that threads share out.
//!
//! A part is a work-group if the kernel has use for them. Otherwise it is a tile of the global range, shaped
//! to fill the lanes whatever the local size. The division depends on nothing but the kernel and the
//! range, so that all variants agree on it and one can take over from another in mid-launch.

use std::ops::Range;

use crate::NdRange;

/// The largest tile. It is as wide as the most items that run side by side.
const TILE: [u64; 3] = [64, 16, 1];

/// What the parts of a launch are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parts {
    Groups,
    Tiles,
    /// Tiles that are sooner made small. A large kernel has no use for more than one register's
    /// worth of items at once, and a thread that ends up with one long part keeps the rest waiting.
    FineTiles,
    /// Single items, which stand alone and are few, so that unequal ones can be shared out evenly.
    /// The code is planned as for tiles, and gets as many at once as fill its lanes.
    Items,
}

/// A box of the grid of parts.
pub type Cells = [Range<u64>; 3];

#[derive(Clone, Copy, Debug)]
pub struct Partition {
    /// The items of one part.
    pub tile: [u64; 3],
    pub counts: [u64; 3],
}

impl Partition {
    pub fn new(range: &NdRange, parts: Parts) -> Self {
        if parts == Parts::Groups {
            return Self { tile: range.local_size, counts: range.num_groups };
        }
        let tiled = |tile: [u64; 3]| {
            let shrink = |dim: usize| ((range.global_size[dim] - 1) >> tile[dim].ilog2()) + 1;
            Self { tile, counts: std::array::from_fn(shrink) }
        };
        if parts == Parts::Items {
            return tiled([1; 3]);
        }
        // Smaller tiles waste lanes, so each is tried only if there are too few parts per thread.
        let mut partition = tiled(TILE);
        let [fair, few, fewer] = match parts {
            Parts::FineTiles => [24; 3],
            _ if range.local_size == [1; 3] => [16, 8, 1],
            _ => [8, 2, 1],
        };
        // Lanes are given up for more than two threads only if the items stand alone or are heavy.
        let is_fine = parts == Parts::FineTiles || range.local_size == [1; 3];
        let (all, last) =
            (range.threads, if is_fine { range.threads } else { range.threads.min(2) });
        let steps = [(64, 8, 32 * all), (64, 4, 32 * all), (32, 4, fair * all), (16, 4, few * all)];
        for (x, y, enough) in
            steps.into_iter().chain([(16, 1, fewer * all), (8, 1, fewer * last), (1, 1, last)])
        {
            if partition.count() >= enough {
                break;
            }
            partition = tiled([x, y, 1]);
        }
        partition
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().product()
    }

    /// Covers the parts with these numbers by at most five boxes.
    pub fn boxes(self, mut parts: Range<u64>) -> impl Iterator<Item = Cells> {
        let [width, height, _] = self.counts;
        std::iter::from_fn(move || {
            let left = parts.end.checked_sub(parts.start).filter(|&left| left > 0)?;
            let (x, rows) = (parts.start % width, parts.start / width);
            let (y, z) = (rows % height, rows / height);
            let size = if x > 0 || left < width {
                [left.min(width - x), 1, 1]
            } else if y > 0 || left < width * height {
                [width, (left / width).min(height - y), 1]
            } else {
                [width, height, left / (width * height)]
            };
            parts.start += size.iter().product::<u64>();
            Some([x..x + size[0], y..y + size[1], z..z + size[2]])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_cover_exactly_their_parts_in_order() {
        let partition = Partition::new(&NdRange::new(3, [0; 3], [3, 4, 3], [1; 3]), Parts::Groups);
        for start in 0..36 {
            for end in start..=36 {
                let mut covered = Vec::new();
                for [xs, ys, zs] in partition.boxes(start..end) {
                    for (z, y) in zs.flat_map(|z| ys.clone().map(move |y| (z, y))) {
                        covered.extend(xs.clone().map(|x| (z * 4 + y) * 3 + x));
                    }
                }
                assert_eq!(covered, (start..end).collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn a_small_launch_keeps_its_lanes_on_many_threads() {
        let range =
            |local| NdRange { threads: 256, ..NdRange::new(1, [0; 3], [512, 1, 1], [local, 1, 1]) };
        assert_eq!([64, 1].map(|it| Partition::new(&range(it), Parts::Tiles).tile[0]), [16, 1]);
    }

    #[test]
    fn few_items_are_still_shared_among_threads() {
        let range =
            |items| NdRange { threads: 4, ..NdRange::new(1, [0; 3], [items, 1, 1], [1; 3]) };
        let parts = |items| Partition::new(&range(items), Parts::Tiles);
        assert_eq!(parts(4).count(), 4);
        assert_eq!(parts(4096).tile[0], 64);
        assert_eq!(parts(256).count(), 16);
        assert_eq!(Partition::new(&range(256), Parts::FineTiles).count(), 32);
    }
}
