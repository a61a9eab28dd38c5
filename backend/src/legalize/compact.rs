//! Gathers whose lanes lie at known offsets close together, such as one channel of RGB pixels.
//!
//! ```text
//! gather.f32x8 p, [0, 8, 16, ..., 56]   =>   shuffle (load.f32x8 p), (load.f32x8 p + 28)
//! ```
//!
//! The loads cover the gaps between lanes, but nothing before the first lane or after the last.

use gantry_ir::{Scalar, Type};

use super::builder::Builder;
use super::lanes::{Lane, Split};
use super::memory::{Address, Spread};
use crate::lir::{Memory, Op, Value};

/// With more loads than this for one register, the shuffles cost as much as going lane by lane.
const MOST_PIECES: u32 = 3;

/// Where the lanes of one register are to be found.
struct Cover {
    /// The offset of each load.
    pieces: Vec<i32>,
    piece_bytes: u32,
    /// For each lane: its piece, and its offset in that.
    lanes: Vec<(usize, u32)>,
}

impl Cover {
    fn new(offsets: &[i32], size: u32, register_bytes: u32) -> Option<Self> {
        let (&start, &last) = (offsets.iter().min()?, offsets.iter().max()?);
        let span = last.abs_diff(start) + size;
        let piece_bytes = Some(register_bytes.min(1 << span.ilog2())).filter(|&it| it >= 4)?;
        let count = Some(span.div_ceil(piece_bytes)).filter(|&count| count <= MOST_PIECES)?;
        let starts: Vec<u32> =
            (0..count).map(|n| (n * piece_bytes).min(span - piece_bytes)).collect();
        let locate = |&offset: &i32| {
            starts.iter().enumerate().find_map(|(piece, &from)| {
                let within = offset.abs_diff(start).checked_sub(from)?;
                (within % size == 0 && within < piece_bytes).then_some((piece, within))
            })
        };
        let lanes = offsets.iter().map(locate).collect::<Option<_>>()?;
        let pieces = starts.iter().map(|&from| start + from as i32).collect();
        Some(Self { pieces, piece_bytes, lanes })
    }
}

impl Builder {
    /// `None` if the lanes are not known to be close enough. All of them are active.
    pub fn compact_gather(&mut self, from: &Spread) -> Option<Split> {
        let (stored, shape) =
            (from.base.stored, self.shape(from.base.stored, from.indices.shape.lanes));
        let ty = shape.register;
        if from.indices.shape.register.scalar != Scalar::I32 || !shape.lanes.is_multiple_of(4) {
            return None;
        }
        let offset = |lane| match lane {
            Lane::Of(table, lane) => {
                let index = self.function.words(table)?[usize::from(lane)] as i32;
                let offset = i16::try_from(index).ok()?;
                Some(i32::from(offset) * i32::from(from.scale))
            }
            Lane::Scalar(_) => None,
        };
        let offsets: Vec<i32> = from.indices.lanes().map(offset).collect::<Option<_>>()?;
        let cover = |offsets| Cover::new(offsets, stored.bytes(), ty.bytes());
        let covers: Vec<Cover> =
            offsets.chunks(ty.lanes.into()).map(cover).collect::<Option<_>>()?;
        let parts = covers.iter().map(|cover| self.load_cover(ty, from.base, cover)).collect();
        Some(Split { shape, parts })
    }

    fn load_cover(&mut self, ty: Type, base: Address, cover: &Cover) -> Value {
        let unit = ty.scalar.bytes();
        let loaded = ty.with_lanes((cover.piece_bytes.max(16) / unit) as u8);
        let load = |&offset: &i32| {
            let memory = Memory::at(base.offset + offset, cover.piece_bytes);
            self.emit(Op::Load(memory), loaded, &[base.pointer])
        };
        let pieces: Vec<Value> = cover.pieces.iter().map(load).collect();
        let holder =
            |&(piece, within): &(usize, u32)| Lane::Of(pieces[piece], (within / unit) as u8);
        self.assemble(ty, &cover.lanes.iter().map(holder).collect::<Vec<_>>())
    }
}
