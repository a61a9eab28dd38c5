//! Runs several work-items together with the source's own vectors kept whole.
//!
//! ```text
//! v2 = fadd.f32x8 v0, v1   =>   v2 = fadd.f32x16 v0, v1   for items 0 and 1, and again for 2 and 3
//! ```
//!
//! Nothing is transposed: the vectors of a few items lie end to end in a *piece*, which is about a
//! register. That fills wide registers, and gives the core independent chains. Scalars are in
//! lanes as ever. An operation that is not lane by lane is done for each item.

use gantry_ir::{Op, Type, Value};

use super::Widener;
use super::address::Addresses;
use super::values::Values;
use crate::opt::peephole::is_lanewise;

impl Widener<'_> {
    /// Whether `value` is an instruction for this module.
    pub(super) fn is_whole(&self, value: Value) -> bool {
        let is_vector = |&it: &Value| self.source.ty(it).is_vector();
        self.joined.is_some()
            && (is_vector(&value) || self.source.args(value).iter().any(is_vector))
    }

    /// How many items share a piece.
    fn per_piece(&self) -> u8 {
        self.joined.unwrap_or(self.lanes).min(self.lanes)
    }

    /// The types of the values that stand for all lanes of a `ty`.
    pub(super) fn piece_types(&self, ty: Type) -> impl Iterator<Item = Type> + use<> {
        let items = if ty.is_vector() { self.per_piece() } else { self.lanes };
        std::iter::repeat_n(ty.with_lanes(ty.lanes * items), (self.lanes / items).into())
    }

    /// Those values.
    pub(super) fn pieces(&mut self, value: Value) -> Values {
        let ty = self.source.ty(value);
        if !ty.is_vector() {
            return Values::from_slice(&[self.vector(value)]);
        }
        if let Some(pieces) = self.components.get(&(value, self.row_of(value))) {
            return pieces.clone();
        }
        let (whole, items) = (self.first(value), self.per_piece());
        let piece = match self.b.function.op(whole) {
            op if op.is_floating() => self.b.function.intern(op, ty.with_lanes(ty.lanes * items)),
            Op::Splat => self.b.splat(ty.lanes * items, self.b.function.args(whole)[0]),
            _ => self.b.build(&Values::from_elem(whole, items.into())),
        };
        Values::from_elem(piece, (self.lanes / items).into())
    }

    pub(super) fn define_pieces(&mut self, value: Value, pieces: Values) {
        match self.source.ty(value).is_vector() {
            true => drop(self.components.insert((value, self.row), pieces)),
            false => self.forms[value][self.row].vector = Some(pieces[0]),
        }
    }

    /// The pieces in which each item has its lane of `scalars`, `count` times over.
    pub(super) fn repeated(&mut self, scalars: Value, count: u8) -> Values {
        if count == 1 {
            return Values::from_slice(&[scalars]);
        }
        let items = (0..self.lanes).map(|item| {
            let scalar = self.b.extract(scalars, item);
            self.b.splat(count, scalar)
        });
        let items: Values = items.collect();
        self.join(&items)
    }

    /// What each item has of `value`.
    pub(super) fn by_item(&mut self, value: Value) -> Values {
        if self.shape(value).is_flat() {
            return Values::from_elem(self.first(value), self.lanes.into());
        }
        let (pieces, count) = (self.pieces(value), self.source.ty(value).lanes);
        let each = self.lanes / pieces.len() as u8;
        (0..self.lanes)
            .map(|it| self.b.slice(pieces[usize::from(it / each)], it % each * count, count))
            .collect()
    }

    /// The reverse.
    pub(super) fn join(&mut self, items: &[Value]) -> Values {
        let each = if self.b.ty(items[0]).is_vector() { self.per_piece() } else { self.lanes };
        items.chunks(each.into()).map(|items| self.b.build(items)).collect()
    }

    pub(super) fn widen_whole(&mut self, value: Value) {
        let (source, lanes) = (self.source, self.lanes);
        let inst = &source.values[value];
        let pieces = match inst.op {
            Op::Load(_) | Op::Store(_) => return self.access_whole(value),
            op if is_lanewise(op) => {
                let operand = |&arg: &Value| match self.source.ty(arg).is_vector() {
                    true => self.pieces(arg),
                    // It chooses between whole vectors.
                    false if self.shape(arg).is_flat() => {
                        Values::from_elem(self.first(arg), self.lanes.into())
                    }
                    false => {
                        let conditions = self.vector(arg);
                        self.repeated(conditions, inst.ty.lanes)
                    }
                };
                let operands: Vec<Values> = inst.args.iter().map(operand).collect();
                let types = self.piece_types(inst.ty);
                let emit = |(index, ty): (usize, Type)| {
                    let args: Values = operands.iter().map(|pieces| pieces[index]).collect();
                    self.b.emit(op, ty, &args)
                };
                types.enumerate().map(emit).collect()
            }
            op => {
                let operands: Vec<Values> =
                    inst.args.iter().map(|&arg| self.by_item(arg)).collect();
                let emit = |item: u8| {
                    let args: Values =
                        operands.iter().map(|items| items[usize::from(item)]).collect();
                    self.b.emit(op, inst.ty, &args)
                };
                let items: Values = (0..lanes).map(emit).collect();
                self.join(&items)
            }
        };
        self.define_pieces(value, pieces);
    }

    fn access_whole(&mut self, access: Value) {
        let (op, args) = (self.source.op(access), self.source.args(access));
        let (addresses, stored) = (self.addresses(args[0]), args.get(1).copied());
        let ty = self.source.ty(stored.unwrap_or(access));
        let is_run =
            matches!(addresses, Addresses::Strided { stride, .. } if stride == ty.bytes().into());
        let each = if is_run && self.mask.is_none() { self.per_piece() } else { 1 };
        let data = stored.map(|it| if each > 1 { self.pieces(it) } else { self.by_item(it) });
        let (moved, mut loaded) = (ty.with_lanes(ty.lanes * each), Values::new());
        let active = self.mask.map(|mask| self.bits(mask));
        for (index, item) in (0..self.lanes).step_by(each.into()).enumerate() {
            let make = |w: &mut Self, is_active: bool| match (&data, is_active) {
                (None, false) => Values::from_slice(&[w.b.int(moved, 0)]),
                (Some(_), false) => Values::new(),
                (_, true) => {
                    let at = w.lane_address(addresses, item);
                    match &data {
                        Some(data) => _ = w.b.emit(op, Type::VOID, &[at, data[index]]),
                        None => return Values::from_slice(&[w.b.emit(op, moved, &[at])]),
                    }
                    Values::new()
                }
            };
            loaded.extend(match active {
                None => make(self, true),
                Some(bits) => {
                    let is_active = self.has_lane(bits, item);
                    self.either(is_active, make)
                }
            });
        }
        if stored.is_none() {
            let pieces = if each > 1 { loaded } else { self.join(&loaded) };
            self.define_pieces(access, pieces);
        }
    }
}
