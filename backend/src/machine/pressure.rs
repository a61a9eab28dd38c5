//! Counts the registers that a block's values need, walking back from its end.
//!
//! The cost model and both schedulers measure with this, each on its own IR.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Machine;

/// Registers of each class that are left for constants and addresses, and because the allocator
/// does not pack perfectly.
const SPARE: u32 = 3;

/// How many general and how many vector registers something takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub general: u32,
    pub vector: u32,
}

impl Demand {
    pub const fn vectors(vector: u32) -> Self {
        Self { general: 0, vector }
    }
}

impl Machine {
    /// The registers that are free for a block's own values.
    pub fn room(self) -> Demand {
        Demand {
            general: self.isa.general_registers - SPARE,
            vector: self.isa.vector_registers - SPARE,
        }
    }
}

pub struct Pressure<V: EntityRef> {
    room: Demand,
    /// The number of this walk.
    walk: u32,
    /// The last walk that found each value live, and what the value took.
    live: SecondaryMap<V, (u32, Demand)>,
    now: Demand,
    peak: u32,
    excess: u64,
}

impl<V: EntityRef> Pressure<V> {
    pub fn new(machine: Machine) -> Self {
        let (room, now) = (machine.room(), Demand::default());
        Self { room, walk: 1, live: SecondaryMap::new(), now, peak: 0, excess: 0 }
    }

    /// Begins another walk, with nothing live.
    pub fn restart(&mut self) {
        (self.walk, self.now, self.peak, self.excess) = (self.walk + 1, Demand::default(), 0, 0);
    }

    pub fn is_live(&self, value: V) -> bool {
        self.live[value].0 == self.walk
    }

    pub fn make_live(&mut self, value: V, demand: Demand) {
        if demand != Demand::default() && !self.is_live(value) {
            self.live[value] = (self.walk, demand);
            self.now.general += demand.general;
            self.now.vector += demand.vector;
            self.peak = self.peak.max(self.now.vector);
        }
    }

    /// Walks back over the instruction that makes `result` from `operands`.
    pub fn step(&mut self, result: V, operands: &[V], demand: impl Fn(V) -> Demand) {
        if self.is_live(result) {
            let (_, freed) = std::mem::take(&mut self.live[result]);
            self.now.general -= freed.general;
            self.now.vector -= freed.vector;
        }
        operands.iter().for_each(|&operand| self.make_live(operand, demand(operand)));
        self.excess += u64::from(self.now.general.saturating_sub(self.room.general));
        self.excess += u64::from(self.now.vector.saturating_sub(self.room.vector));
    }

    /// Whether so many more vector registers are free here.
    pub fn has_room_for(&self, vectors: u32) -> bool {
        self.now.vector + vectors <= self.room.vector
    }

    /// The most vector registers that were needed at once.
    pub fn peak(&self) -> u32 {
        self.peak
    }

    /// The registers that were lacking, summed over the steps.
    pub fn excess(&self) -> u64 {
        self.excess
    }
}

#[cfg(test)]
mod tests {
    use gantry_ir::Value;

    use super::*;
    use crate::{Processor, Tier};

    #[test]
    fn a_sum_of_many_values_lacks_registers_until_enough_are_made() {
        let machine = Tier::Cranelift.machine(Processor::OLDEST);
        let count = machine.room().vector + 2;
        let terms: Vec<Value> = (1..=count).map(Value::from_u32).collect();
        let (sum, one) = (Value::from_u32(0), |_| Demand::vectors(1));
        let mut pressure = Pressure::new(machine);
        pressure.make_live(sum, one(sum));
        pressure.step(sum, &terms, one);
        terms.iter().for_each(|&term| pressure.step(term, &[], one));
        assert_eq!((pressure.peak(), pressure.excess()), (count, 2 + 1));
        pressure.restart();
        assert!(pressure.has_room_for(count - 2) && !pressure.has_room_for(count - 1));
    }
}
