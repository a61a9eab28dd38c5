//! The ways that one region could run, each with its estimated time, and the choice among them.

use super::Schedule;
use crate::vectorize::Tile;

/// What each doubling of the code must gain, to pay for its compile.
const WORTH_DOUBLING: f32 = 1.015;
/// For each this many instructions, lanes must gain as much again, up to threefold. They take that
/// much longer to compile, and the tuner will come to them if the kernel runs for long enough.
const BULKY: f32 = 3000.0;
/// How much slower one work-item at a time is on interleaved arrays.
const INTERLEAVED: f32 = 2.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Way {
    /// `None` is for one work-item at a time.
    pub tile: Option<Tile>,
    pub time: f32,
}

impl Way {
    pub fn copies(self) -> u32 {
        self.tile.map_or(1, Tile::copies)
    }
}

#[derive(Clone)]
pub struct Menu {
    pub one_at_a_time: f32,
    /// Private arrays are laid out for lanes, which spreads one item's over many cache lines.
    pub is_interleaved: bool,
    /// [`Tile::SINGLE`] is among them.
    pub tiles: Vec<(Tile, f32)>,
    /// In instructions.
    pub size: usize,
}

impl Menu {
    /// The fastest of the ways that come nearest to `asked`.
    pub fn choose(&self, asked: &Schedule) -> Way {
        let mut tiles = self.tiles.clone();
        keep_nearest(&mut tiles, asked.rows, |tile| tile.rows);
        keep_nearest(&mut tiles, asked.registers, |tile| tile.registers);
        let in_lanes = tiles.into_iter().map(|(tile, time)| Way { tile: Some(tile), time });
        let spread = if self.is_interleaved { INTERLEAVED } else { 1.0 };
        let scalar = Way { tile: None, time: self.one_at_a_time * spread };
        let merit = |way: &Way| {
            let bulk = way.tile.map_or(0.0, |_| (self.size as f32 / BULKY).min(3.0));
            way.time * WORTH_DOUBLING.powi(way.copies().ilog2() as i32) * bulk.max(1.0)
        };
        let ways = in_lanes.chain(asked.lanes.is_none().then_some(scalar));
        ways.min_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(scalar)
    }
}

/// Keeps the tiles whose `side` is the longest up to `most`.
fn keep_nearest(tiles: &mut Vec<(Tile, f32)>, most: Option<u8>, side: fn(Tile) -> u8) {
    let sides = tiles.iter().map(|&(tile, _)| side(tile));
    if let Some(nearest) = sides.filter(|&side| Some(side) <= most).max() {
        tiles.retain(|&(tile, _)| side(tile) == nearest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(one_at_a_time: f32, asked: &str) -> Option<(u8, u8)> {
        let tiles = [(1, 1, 10.0), (2, 1, 8.0), (4, 1, 7.9), (1, 2, 9.0)];
        let tiles = tiles.map(|(registers, rows, time)| (Tile { registers, rows }, time)).into();
        let way = Menu { one_at_a_time, is_interleaved: false, tiles, size: 1 }
            .choose(&asked.parse().unwrap());
        way.tile.map(|tile| (tile.registers, tile.rows))
    }

    #[test]
    fn a_near_tie_goes_to_the_smaller_code() {
        assert_eq!(chosen(50.0, "estimated"), Some((2, 1)));
        assert_eq!(chosen(8.1, "estimated"), None);
    }

    #[test]
    fn what_is_asked_holds_as_far_as_it_can() {
        assert_eq!(chosen(1.0, "x4"), Some((4, 1)));
        assert_eq!(chosen(50.0, "registers=4,rows=4"), Some((1, 2)));
    }
}
