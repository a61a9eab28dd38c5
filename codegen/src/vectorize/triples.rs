//! Stores of three fields per item with nothing between items, such as RGB pixels.
//!
//! Field `f` of lane `l` goes to position `3l + f`. Three is coprime to a register's lane count, so
//! one permutation of each field puts all its lanes in the right columns, and blends do the rest.

use gantry_ir::Value;

use super::Widener;
use super::values::Values;

impl Widener<'_> {
    /// Every lane is active, and the first one's record is at `first`.
    pub(super) fn store_triples(&mut self, first: Value, fields: [Value; 3]) {
        let size = self.b.ty(fields[0]).scalar.bytes();
        let register = self.setting.machine.lanes() / if size == 8 { 2 } else { 1 };
        let count = register.min(self.lanes);
        let mut pieces = Values::new();
        for start in (0..self.lanes).step_by(count.into()) {
            let [a, b, c] = [0, 1, 2].map(|field: u8| {
                let lane_in = |column| (0..count).find(|lane| (3 * lane + field) % count == column);
                let picks: Vec<u8> = (0..count).filter_map(lane_in).collect();
                let lanes = self.b.slice(fields[usize::from(field)], start, count);
                self.b.shuffle(lanes, lanes, &picks)
            });
            for row in 0..3 {
                let blend = |field: u8| -> Vec<u8> {
                    let pick =
                        |column| column + count * u8::from((row * count + column) % 3 == field);
                    (0..count).map(pick).collect()
                };
                let two = self.b.shuffle(a, b, &blend(1));
                pieces.push(self.b.shuffle(two, c, &blend(2)));
            }
        }
        for (index, piece) in (0..).zip(pieces) {
            let at = self.b.ptr_offset(first, index * i64::from(size) * i64::from(count));
            self.b.store(at, piece);
        }
    }
}
