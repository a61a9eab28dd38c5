//! Accesses to small records that lie end to end, by whole registers and permutations.
//!
//! ```text
//! load.f64x5 (p + 40 * id)   =>   five loads of f64x8 from p on, and for each field four blends
//!                                 and a permutation
//! ```
//!
//! Masks leave out idle lanes and the fields that are not asked for, so one piece of code serves
//! any lanes. That takes a machine with mask registers.

use gantry_backend::Machine;
use gantry_ir::{BinOp, Cast, Cond, Op, Type, Value};

use super::Widener;
use super::values::Values;

/// With longer records, going lane by lane takes fewer instructions.
const LONGEST: i64 = 8;

/// How many fields of type `field` there are in a `stride`, if such records are dense.
pub fn period(machine: Machine, field: Type, stride: i64) -> Option<u8> {
    let size = i64::from(field.bytes());
    let is_fit = machine.isa.has_mask_registers && size >= 4 && !field.is_ptr();
    (is_fit && stride % size == 0 && (2..=LONGEST).contains(&(stride / size)))
        .then(|| (stride / size) as u8)
}

/// The blends and permutations that each register of a field takes, if all fields are wanted.
pub fn permutations(period: u8) -> u32 {
    let odd = u32::from(period >> period.trailing_zeros());
    period.trailing_zeros() + if odd > 1 { odd } else { 0 }
}

/// The records of as many lanes as one register has. They take up `period` registers.
#[derive(Clone, Copy)]
struct Tile {
    start: Value,
    register: Type,
    period: u8,
    /// How many of each record's fields are accessed.
    fields: u8,
    /// In every lane, a bit for each active one, unless all are.
    active: Option<Value>,
}

impl Tile {
    /// The lane whose field is in a `column` of a `piece`, if that is accessed.
    fn owner(&self, piece: u8, column: u8) -> Option<u8> {
        let position = piece * self.register.lanes + column;
        (position % self.period < self.fields).then_some(position / self.period)
    }

    fn owners(&self, piece: u8) -> impl Iterator<Item = Option<u8>> {
        (0..self.register.lanes).map(move |column| self.owner(piece, column))
    }
}

impl Widener<'_> {
    /// The first lane's `record` is at `first`.
    pub(super) fn load_dense(&mut self, record: Type, first: Value, period: u8) -> Values {
        let mut fields = vec![Values::new(); record.lanes.into()];
        for tile in self.tiles(record, first, period) {
            let end = (tile.register.lanes - 1) * period + tile.fields;
            let load = |piece| {
                let at = self
                    .b
                    .ptr_offset(tile.start, (u32::from(piece) * tile.register.bytes()).into());
                // What lies between two active lanes can be read.
                if tile.active.is_none() && (piece + 1) * tile.register.lanes <= end {
                    return self.b.load(tile.register, at);
                }
                let mask = self.piece_mask(tile, piece);
                self.b.emit(Op::MaskedLoad, tile.register, &[at, mask])
            };
            let pieces: Values = (0..period).map(load).collect();
            fields.iter_mut().zip(self.deinterleave(&pieces)).for_each(|(all, it)| all.push(it));
        }
        fields.iter().map(|registers| self.b.build(registers)).collect()
    }

    pub(super) fn store_dense(&mut self, fields: &[Value], first: Value, period: u8) {
        let record = self.b.ty(fields[0]).with_lanes(fields.len() as u8);
        for (index, tile) in (0..).zip(self.tiles(record, first, period)) {
            let width = tile.register.lanes;
            let field = |at| fields.get(at).map(|&it| self.b.slice(it, index * width, width));
            let registers: Vec<_> = (0..period.into()).map(field).collect();
            for (piece, data) in (0..).zip(self.interleave(&registers)) {
                let Some(data) = data else { continue };
                let at = self
                    .b
                    .ptr_offset(tile.start, (u32::from(piece) * tile.register.bytes()).into());
                if tile.active.is_none() && tile.fields == period {
                    self.b.store(at, data);
                } else {
                    let mask = self.piece_mask(tile, piece);
                    self.b.emit(Op::MaskedStore, Type::VOID, &[at, data, mask]);
                }
            }
        }
    }

    fn tiles(&mut self, record: Type, first: Value, period: u8) -> Vec<Tile> {
        let size = record.scalar.bytes();
        let width = self.lanes.min((self.setting.machine.isa.register_bytes / size) as u8);
        let tile = |lane: u8| {
            let active = self.mask.map(|mask| {
                let mask = self.b.slice(mask, lane, width);
                let bits = self.b.emit(Op::MaskBits, Type::I32, &[mask]);
                let bits = self.b.resize(Cast::ZExt, record.as_int().scalar, bits);
                self.b.splat(width, bits)
            });
            let start =
                self.b.ptr_offset(first, (u32::from(lane) * u32::from(period) * size).into());
            Tile { start, register: record.with_lanes(width), period, fields: record.lanes, active }
        };
        (0..self.lanes).step_by(width.into()).map(tile).collect()
    }

    fn piece_mask(&mut self, tile: Tile, piece: u8) -> Value {
        let ty = tile.register.as_int();
        let bit = |owner: Option<u8>| self.b.int(ty.lane(), owner.map_or(0, |lane| 1 << lane));
        let bits: Values = tile.owners(piece).map(bit).collect();
        let mut bits = self.b.build(&bits);
        if let Some(active) = tile.active {
            bits = self.b.binary(BinOp::And, active, bits);
        }
        self.b.compare_imm(Cond::Ne, bits, 0)
    }

    /// The fields of the records that fill `pieces`.
    fn deinterleave(&mut self, pieces: &[Value]) -> Values {
        let (period, width) = (pieces.len(), usize::from(self.b.ty(pieces[0]).lanes));
        if period == 1 {
            return pieces.into();
        }
        if period % 2 == 1 {
            // An odd period puts each lane of a field in a column of its own.
            let field = |field| {
                let positions = || (0..width).map(|lane| lane * period + field);
                let holder = |column| {
                    positions().find(|at| at % width == column).map(|at| pieces[at / width])
                };
                let columns = self.blend((0..width).map(holder).collect())?;
                let picks: Vec<u8> = positions().map(|at| (at % width) as u8).collect();
                Some(self.b.shuffle(columns, columns, &picks))
            };
            return (0..period).filter_map(field).collect();
        }
        // The even and the odd fields make records of half the length.
        let halves = [0, 1].map(|odd| {
            let picks: Vec<u8> = (0..width as u8).map(|lane| 2 * lane + odd).collect();
            let half: Values =
                pieces.chunks(2).map(|it| self.b.shuffle(it[0], it[1], &picks)).collect();
            self.deinterleave(&half)
        });
        (0..period).map(|field| halves[field % 2][field / 2]).collect()
    }

    /// The inverse. A piece that has none of the given `fields` is left out.
    fn interleave(&mut self, fields: &[Option<Value>]) -> Vec<Option<Value>> {
        let period = fields.len();
        let Some(&any) = fields.iter().flatten().next() else { return vec![None; period] };
        let width = usize::from(self.b.ty(any).lanes);
        if period == 1 {
            return fields.into();
        }
        if period % 2 == 1 {
            let spread = |(field, lanes): (usize, &Option<Value>)| {
                let lane_in =
                    |column| (0..width).find(|lane| (lane * period + field) % width == column);
                let picks: Vec<u8> = (0..width).filter_map(lane_in).map(|it| it as u8).collect();
                lanes.map(|lanes| self.b.shuffle(lanes, lanes, &picks))
            };
            let columns: Vec<_> = fields.iter().enumerate().map(spread).collect();
            let piece =
                |piece| (0..width).map(|it| columns[(piece * width + it) % period]).collect();
            return (0..period).map(|it| self.blend(piece(it))).collect();
        }
        let [even, odd] = [0, 1].map(|odd| {
            self.interleave(&fields.iter().copied().skip(odd).step_by(2).collect::<Vec<_>>())
        });
        let zip = |piece: usize| {
            let (a, b) = (even[piece / 2].or(odd[piece / 2])?, odd[piece / 2].or(even[piece / 2])?);
            let pick = |column| (column % 2 * width + piece % 2 * width / 2 + column / 2) as u8;
            Some(self.b.shuffle(a, b, &(0..width).map(pick).collect::<Vec<_>>()))
        };
        (0..period).map(zip).collect()
    }

    /// Each column from the register that is named for it, if one is.
    fn blend(&mut self, columns: Vec<Option<Value>>) -> Option<Value> {
        let mut sources: Vec<Value> = columns.iter().flatten().copied().collect();
        sources.sort_unstable();
        sources.dedup();
        sources.into_iter().reduce(|rest, source| {
            let taken: Values =
                columns.iter().map(|&it| self.b.truth(it == Some(source))).collect();
            let taken = self.b.build(&taken);
            self.b.select(taken, source, rest)
        })
    }
}
