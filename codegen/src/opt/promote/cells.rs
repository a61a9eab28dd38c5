//! The variables that stand for one slot's bytes, and accesses of any type in terms of them.

use std::collections::BTreeMap;

use gantry_ir::{Args, BinOp, Builder, Cast, Function, Op, Type, Value, Variable};

#[derive(Clone, Copy)]
struct Cell {
    start: i64,
    ty: Type,
    variable: Variable,
}

impl Cell {
    fn end(self) -> i64 {
        self.start + size(self.ty)
    }

    /// The first lane of an access that is a run of this cell's lanes, up to a bitcast.
    fn first_lane(self, offset: i64, ty: Type) -> Option<u8> {
        let (within, lane_size) = (offset - self.start, size(self.ty.lane()));
        let is_inside = within >= 0 && offset + size(ty) <= self.end();
        (is_inside && lane_size == size(ty.lane()) && within % lane_size == 0)
            .then_some((within / lane_size) as u8)
    }

    /// The lanes that overlap `start..end`, with their offsets.
    fn lanes(self, start: i64, end: i64) -> impl Iterator<Item = (u8, i64)> {
        let lane_size = size(self.ty.lane());
        let lanes = (0..self.ty.lanes).map(move |it| (it, self.start + i64::from(it) * lane_size));
        lanes.filter(move |&(_, at)| at < end && start < at + lane_size)
    }
}

fn size(ty: Type) -> i64 {
    ty.bytes().into()
}

/// No two overlap.
#[derive(Clone, Default)]
pub struct Cells(BTreeMap<i64, Cell>);

impl Cells {
    fn overlapping(&self, start: i64, length: i64) -> impl Iterator<Item = Cell> {
        let before = self.0.range(..start).next_back().filter(|(_, cell)| cell.end() > start);
        before.into_iter().chain(self.0.range(start..start + length)).map(|(_, &cell)| cell)
    }

    /// Makes a cell if all its bytes are free, and tells whether they were.
    pub fn claim(&mut self, function: &mut Function, start: i64, ty: Type) -> bool {
        let is_free = self.overlapping(start, size(ty)).next().is_none();
        if is_free {
            self.0.insert(start, Cell { start, ty, variable: function.variables.push(ty) });
        }
        is_free
    }

    pub fn cover_access(&mut self, function: &mut Function, start: i64, ty: Type) {
        if !self.claim(function, start, ty) {
            self.cover_bytes(function, start, size(ty), ty.scalar.bytes());
        }
    }

    /// Gives the free bytes of a range to integers of at most `unit` bytes.
    pub fn cover_bytes(&mut self, function: &mut Function, start: i64, length: i64, unit: u32) {
        let end = start + length;
        let taken = self.overlapping(start, length).map(|cell| (cell.start, cell.end()));
        let taken: Vec<_> = taken.chain([(end, end)]).collect();
        let mut free = start;
        for (from, to) in taken {
            for (offset, ty) in integers(free, from, unit) {
                self.claim(function, offset, ty);
            }
            free = to;
        }
    }

    /// Types that tile those bytes of a range that have cells, with their offsets in the range.
    pub fn pieces(&self, start: i64, length: i64) -> Vec<(i64, Type)> {
        let end = start + length;
        let mut pieces = Vec::new();
        for cell in self.overlapping(start, length) {
            if start <= cell.start && cell.end() <= end {
                pieces.push((cell.start, cell.ty));
            } else {
                let unit = cell.ty.scalar.bytes();
                pieces.extend(integers(cell.start.max(start), cell.end().min(end), unit));
            }
        }
        pieces.iter_mut().for_each(|(offset, _)| *offset -= start);
        pieces
    }

    fn holder(&self, offset: i64, ty: Type) -> Option<(Cell, u8)> {
        let (_, &cell) = self.0.range(..=offset).next_back()?;
        Some((cell, cell.first_lane(offset, ty)?))
    }

    pub fn read(&self, out: &mut Builder<'_>, offset: i64, ty: Type) -> Value {
        if let Some((cell, first)) = self.holder(offset, ty) {
            let whole = out.read(cell.variable);
            let run = out.slice(whole, first, ty.lanes);
            return out.bitcast(ty.scalar, run);
        }
        if ty.is_vector() {
            let offsets = (0..i64::from(ty.lanes)).map(|lane| offset + lane * size(ty.lane()));
            let lanes: Args = offsets.map(|offset| self.read(out, offset, ty.lane())).collect();
            return out.build(&lanes);
        }
        let mut bits = out.int(ty.as_int(), 0);
        for cell in self.overlapping(offset, size(ty)) {
            let whole = out.read(cell.variable);
            for (lane, at) in cell.lanes(offset, offset + size(ty)) {
                let part = out.extract(whole, lane);
                let part = move_bits(out, part, at - offset, ty.as_int());
                bits = out.binary(BinOp::Or, bits, part);
            }
        }
        out.bitcast(ty.scalar, bits)
    }

    pub fn write(&self, out: &mut Builder<'_>, offset: i64, value: Value) {
        let ty = out.ty(value);
        if let Some((cell, _)) = self.holder(offset, ty).filter(|it| it.0.ty.lanes == ty.lanes) {
            let value = out.bitcast(cell.ty.scalar, value);
            return out.write(cell.variable, value);
        }
        if ty.is_vector() {
            for lane in 0..ty.lanes {
                let part = out.extract(value, lane);
                self.write(out, offset + i64::from(lane) * size(ty.lane()), part);
            }
            return;
        }
        for cell in self.overlapping(offset, size(ty)) {
            let mut whole = out.read(cell.variable);
            for (lane, at) in cell.lanes(offset, offset + size(ty)) {
                let part = overwrite(out, whole, lane, value, offset - at);
                whole = match cell.ty.is_vector() {
                    true => out.emit(Op::Insert(lane), cell.ty, &[whole, part]),
                    false => part,
                };
            }
            out.write(cell.variable, whole);
        }
    }
}

/// Aligned integers of at most `unit` bytes that tile `start..end`.
fn integers(mut start: i64, end: i64, unit: u32) -> impl Iterator<Item = (i64, Type)> {
    std::iter::from_fn(move || {
        let fits = |&ty: &Type| start % size(ty) == 0 && start + size(ty) <= end;
        let widest_first = [Type::I64, Type::I32, Type::I16, Type::I8].into_iter();
        let ty = widest_first.filter(|ty| ty.bytes() <= unit.max(1)).find(fits)?;
        start += size(ty);
        Some((start - size(ty), ty))
    })
}

/// The bits of the scalar `value`, placed `bytes` bytes up, or down, in a zeroed integer `to`.
fn move_bits(out: &mut Builder<'_>, value: Value, bytes: i64, to: Type) -> Value {
    let mut bits = out.bitcast(out.ty(value).as_int().scalar, value);
    if bytes < 0 {
        bits = out.binary_imm(BinOp::LShr, bits, -8 * bytes);
    }
    bits = out.resize(Cast::ZExt, to.scalar, bits);
    if bytes > 0 {
        bits = out.binary_imm(BinOp::Shl, bits, 8 * bytes);
    }
    bits
}

/// `lane` of `whole` after the scalar `value` is stored `bytes` bytes from that lane's start.
fn overwrite(out: &mut Builder<'_>, whole: Value, lane: u8, value: Value, bytes: i64) -> Value {
    let scalar = out.ty(whole).scalar;
    let (int, ones) = (Type::of(scalar).as_int(), out.ty(value).lane_mask());
    let mut bits = move_bits(out, value, bytes, int);
    let written = if bytes < 0 { ones >> (-8 * bytes) } else { ones << (8 * bytes) };
    if !written & int.lane_mask() != 0 {
        let old = out.extract(whole, lane);
        let old = out.bitcast(int.scalar, old);
        let kept = out.binary_imm(BinOp::And, old, !written as i64);
        bits = out.binary(BinOp::Or, kept, bits);
    }
    out.bitcast(scalar, bits)
}
