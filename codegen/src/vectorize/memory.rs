//! Loads and stores: one access for a run of neighbours, a gather or scatter for the rest, and a
//! test at run time between the two where the shape is only likely.

use gantry_ir::analysis::divergence::Trust;
use gantry_ir::{Access, BinOp, Cond, Op, Scalar, Space, Type, Value};

use super::address::{Addresses, Indexed};
use super::values::Values;
use super::{Widener, dense};

/// No supported system has smaller pages.
pub const PAGE_BYTES: i64 = 4096;

impl Widener<'_> {
    pub(super) fn widen_load(&mut self, load: Value) {
        let (pointer, ty) = (self.source.args(load)[0], self.source.ty(load));
        let access = self.access(load);
        let components = self.by_addresses(pointer, ty, true, |w, addresses| {
            if let Some((first, period)) = w.as_dense(ty, addresses, access) {
                w.load_dense(ty, first, period)
            } else if ty.is_vector() {
                w.load_records(ty, addresses)
            } else {
                Values::from_slice(&[w.load_lanes(ty, addresses, access)])
            }
        });
        self.define(load, components);
    }

    pub(super) fn widen_store(&mut self, store: Value) {
        let &[pointer, value] = self.source.args(store) else { unreachable!() };
        let (components, access) = (self.components(value), self.access(store));
        let ty = self.source.ty(value);
        self.by_addresses(pointer, ty, false, |w, addresses| {
            match components[..] {
                _ if let Some((first, period)) = w.as_dense(ty, addresses, access) => {
                    w.store_dense(&components, first, period);
                }
                [lanes] => w.store_lanes(addresses, lanes, access),
                _ => w.store_records(addresses, &components),
            }
            Values::new()
        });
    }

    /// The first address and the period, if the lanes' values of type `ty` are [`dense`].
    fn as_dense(&self, ty: Type, addresses: Addresses, access: Access) -> Option<(Value, u8)> {
        let Addresses::Strided { first, stride } = addresses else { return None };
        let period = dense::period(self.setting.machine, ty.lane(), stride)?;
        (ty.lanes <= period && !access.volatile).then_some((first, period))
    }

    fn access(&mut self, value: Value) -> Access {
        let volatile = matches!(self.source.op(value), Op::Load(a) | Op::Store(a) if a.volatile);
        if volatile {
            // Masked and scattered accesses cannot say that they must stay where they are.
            self.b.emit(Op::GroupFence, Type::VOID, &[]);
        }
        Access { volatile, ..Access::PLAIN }
    }

    /// Emits `access` for the addresses of `pointer`: twice, under a test, if they are likely to
    /// be neighbours or, for a load, all the same.
    fn by_addresses(
        &mut self,
        pointer: Value,
        ty: Type,
        is_load: bool,
        mut access: impl FnMut(&mut Self, Addresses) -> Values,
    ) -> Values {
        let (addresses, shape) = (self.addresses(pointer), self.shape(pointer));
        let pays = shape.stride.unsigned_abs() == ty.bytes().into() || is_load && shape.stride == 0;
        match addresses {
            Addresses::Indexed(indexed)
                if shape.trust != Trust::None
                    && pays
                    && shape.stride % i64::from(indexed.scale) == 0 =>
            {
                let (holds, strided) = self.test_stride(indexed, shape.stride);
                self.either(holds, |w, holds| access(w, if holds { strided } else { addresses }))
            }
            _ => access(self, addresses),
        }
    }

    /// Loads a scalar of type `ty` for each lane.
    pub(super) fn load_lanes(&mut self, ty: Type, addresses: Addresses, access: Access) -> Value {
        let (wide, size) = (ty.with_lanes(self.lanes), i64::from(ty.bytes()));
        match addresses {
            Addresses::Strided { first, stride: 0 } => {
                let shared = self.b.emit(Op::Load(access), ty, &[first]);
                self.b.splat(self.lanes, shared)
            }
            Addresses::Strided { first, stride } if stride == size => {
                self.load_run(wide, first, self.mask, access)
            }
            Addresses::Strided { stride, .. } if stride == -size => {
                let lowest = self.lane_address(addresses, self.lanes - 1);
                let mask = self.mask.map(|mask| self.reverse(mask));
                let run = self.load_run(wide, lowest, mask, access);
                self.reverse(run)
            }
            _ => {
                let Indexed { base, indices, scale } = self.as_indexed(addresses);
                let mask = self.mask_or_all();
                self.b.emit(Op::Gather { scale }, wide, &[base, indices, mask])
            }
        }
    }

    pub(super) fn store_lanes(&mut self, addresses: Addresses, lanes: Value, access: Access) {
        let size = i64::from(self.b.ty(lanes).scalar.bytes());
        match addresses {
            Addresses::Strided { first, stride: 0 } if self.mask.is_none() => {
                let last = self.b.extract(lanes, self.lanes - 1);
                self.b.emit(Op::Store(access), Type::VOID, &[first, last]);
            }
            Addresses::Strided { first, stride } if stride == size => {
                self.store_run(first, lanes, self.mask, access);
            }
            Addresses::Strided { stride, .. } if stride == -size => {
                let lowest = self.lane_address(addresses, self.lanes - 1);
                let (mask, run) = (self.mask.map(|mask| self.reverse(mask)), self.reverse(lanes));
                self.store_run(lowest, run, mask, access);
            }
            _ => {
                let Indexed { base, indices, scale } = self.as_indexed(addresses);
                let mask = self.mask_or_all();
                self.b.emit(Op::Scatter { scale }, Type::VOID, &[base, indices, lanes, mask]);
            }
        }
    }

    fn load_run(&mut self, ty: Type, at: Value, mask: Option<Value>, access: Access) -> Value {
        let Some(mask) = mask.filter(|_| !self.is_scratch(at)) else {
            return self.b.emit(Op::Load(access), ty, &[at]);
        };
        if self.setting.machine.has_masked_loads(ty.scalar) {
            return self.b.emit(Op::MaskedLoad, ty, &[at, mask]);
        }
        // It would go lane by lane. But one lane is active, so the rest of its page can be read.
        let address = self.b.bitcast(Scalar::I64, at);
        let offset = self.b.binary_imm(BinOp::And, address, PAGE_BYTES - 1);
        let in_one_page = self.b.compare_imm(Cond::ULe, offset, PAGE_BYTES - i64::from(ty.bytes()));
        let loaded = self.either(in_one_page, |w, in_one_page| {
            let (op, args) = if in_one_page {
                (Op::Load(access), &[at][..])
            } else {
                (Op::MaskedLoad, &[at, mask][..])
            };
            Values::from_slice(&[w.b.emit(op, ty, args)])
        });
        loaded[0]
    }

    fn store_run(&mut self, at: Value, run: Value, mask: Option<Value>, access: Access) {
        match mask {
            Some(mask) => self.b.emit(Op::MaskedStore, Type::VOID, &[at, run, mask]),
            None => self.b.emit(Op::Store(access), Type::VOID, &[at, run]),
        };
    }

    /// Whether no other thread sees this memory, and it has a margin for idle lanes.
    pub(super) fn is_scratch(&self, pointer: Value) -> bool {
        self.b.ty(pointer).space().is_some_and(Space::is_scratch)
    }

    fn reverse(&mut self, vector: Value) -> Value {
        let piece = self.lanes.min(self.setting.machine.lanes());
        let picks: Vec<u8> = (0..piece).rev().collect();
        let pieces = (0..self.lanes / piece).rev().map(|index| {
            let part = self.b.slice(vector, index * piece, piece);
            self.b.shuffle(part, part, &picks)
        });
        let pieces: Values = pieces.collect();
        self.b.build(&pieces)
    }
}
