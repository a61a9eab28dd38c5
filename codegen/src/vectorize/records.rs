//! Accesses of 16 bytes per item, such as a `float4`: one access per lane and a transposition.
//!
//! The shuffles stay within 128-bit halves, where they are cheap: a register is built from the
//! records of lanes `k` and `k + n`, so that no data has to cross between the halves afterwards.

use gantry_ir::{Access, Type, Value};

use super::Widener;
use super::address::Addresses;
use super::values::Values;

pub const RECORD_BYTES: u32 = 16;

fn is_record(ty: Type) -> bool {
    ty.bytes() == RECORD_BYTES && ty.lanes <= 4
}

impl Widener<'_> {
    pub(super) fn load_records(&mut self, record: Type, addresses: Addresses) -> Values {
        self.whole_or_by_field(addresses, |w, whole| {
            // Any other vector was made for a call, and has been kept across a barrier.
            if whole && is_record(record) {
                return w.load_transposed(record, addresses);
            }
            let load = |index| {
                let field = w.field(addresses, record, index);
                w.load_lanes(record.lane(), field, Access::PLAIN)
            };
            (0..record.lanes).map(load).collect()
        })
    }

    pub(super) fn store_records(&mut self, addresses: Addresses, fields: &[Value]) {
        let record = self.b.ty(fields[0]).with_lanes(fields.len() as u8);
        self.whole_or_by_field(addresses, |w, whole| {
            if whole && is_record(record) {
                w.store_transposed(record, addresses, fields);
            } else if whole
                && let (Addresses::Strided { first, stride }, &[a, b, c]) = (addresses, fields)
                && stride == record.bytes().into()
            {
                w.store_triples(first, [a, b, c]);
            } else {
                for (index, &lanes) in (0..).zip(fields) {
                    let field = w.field(addresses, record, index);
                    w.store_lanes(field, lanes, Access::PLAIN);
                }
            }
            Values::new()
        });
    }

    /// Whole records are moved only when every lane is active.
    fn whole_or_by_field(
        &mut self,
        addresses: Addresses,
        mut access: impl FnMut(&mut Self, bool) -> Values,
    ) -> Values {
        match (addresses, self.mask) {
            (Addresses::Strided { stride: 0, .. }, _) => access(self, false),
            (_, None) => access(self, true),
            (_, Some(mask)) => {
                let all = self.all(mask);
                self.either(all, access)
            }
        }
    }

    fn field(&mut self, mut addresses: Addresses, record: Type, index: u8) -> Addresses {
        let start = match &mut addresses {
            Addresses::Strided { first, .. } => first,
            Addresses::Indexed(indexed) => &mut indexed.base,
        };
        *start = self.b.ptr_offset(*start, (record.scalar.bytes() * u32::from(index)).into());
        addresses
    }

    /// How many records fit in a register, and so how many lanes one transposition serves.
    fn tile(&self, record: Type) -> (u8, u8) {
        let halves = self.setting.machine.lanes().min(self.lanes) / 4;
        (halves, halves * record.lanes)
    }

    fn load_transposed(&mut self, record: Type, addresses: Addresses) -> Values {
        let ((halves, tile), count) = (self.tile(record), record.lanes);
        let mut fields = vec![Values::new(); count.into()];
        for start in (0..self.lanes).step_by(tile.into()) {
            let registers = (0..count).map(|index| {
                let records = (0..halves).map(|half| {
                    let at = self.lane_address(addresses, start + half * count + index);
                    self.b.load(record, at)
                });
                let records: Values = records.collect();
                self.b.build(&records)
            });
            let registers: Values = registers.collect();
            for (field, piece) in fields.iter_mut().zip(self.transpose(registers)) {
                field.push(piece);
            }
        }
        fields.iter().map(|pieces| self.b.build(pieces)).collect()
    }

    fn store_transposed(&mut self, record: Type, addresses: Addresses, fields: &[Value]) {
        let ((_, tile), count) = (self.tile(record), record.lanes);
        for start in (0..self.lanes).step_by(tile.into()) {
            let pieces = fields.iter().map(|&field| self.b.slice(field, start, tile)).collect();
            let registers = self.transpose(pieces);
            for lane in 0..tile {
                let register = registers[usize::from(lane % count)];
                let whole = self.b.slice(register, lane / count * count, count);
                let at = self.lane_address(addresses, start + lane);
                self.b.store(at, whole);
            }
        }
    }

    /// Transposes the square matrix that each 128-bit half of the registers makes up.
    fn transpose(&mut self, mut registers: Values) -> Values {
        let (count, lanes) = (registers.len() as u8, self.b.ty(registers[0]).lanes);
        let interleave = |upper: u8| -> Vec<u8> {
            let pick = |lane: u8| lane / count * count + upper * count / 2 + lane % count / 2;
            (0..lanes).map(|lane| pick(lane) + lane % 2 * lanes).collect()
        };
        let picks = [interleave(0), interleave(1)];
        for _ in 0..count.ilog2() {
            let (low, high) = registers.split_at(registers.len() / 2);
            let pairs = low.iter().zip(high);
            let next = pairs.flat_map(|(&a, &b)| picks.each_ref().map(|p| self.b.shuffle(a, b, p)));
            registers = next.collect();
        }
        registers
    }
}
