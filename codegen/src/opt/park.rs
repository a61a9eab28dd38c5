//! Keeps values in slots while they are not needed, where very many live across very much code.
//!
//! ```text
//! v1 = load p; ...far...; store q, v1   =>   v1 = load p; store slot0, v1; ...; store q, (load slot0)
//! ```
//!
//! Both liveness and the saving of values at barriers cost the product of the values and the points
//! that they cross. These would be spilled anyway. Leaves: the edges unchanged, slots.

use gantry_ir::{
    Block, Builder, Cfg, EntitySet, Function, Op, SecondaryMap, Slot, SlotData, Space, Type, Value,
};
use rustc_hash::FxHashMap;

/// Nothing is done unless values cross this many points in all.
const MANY_CROSSINGS: u64 = 100_000;
/// Then those are parked that cross more than this.
const FAR: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Points {
    Blocks,
    Barriers,
}

pub fn park(function: &mut Function, points: Points) {
    let cfg = Cfg::new(function);
    let distances = distances(function, &cfg, points);
    if distances.values().map(|&it| u64::from(it)).sum::<u64>() < MANY_CROSSINGS {
        return;
    }
    let mut parker = Parker::default();
    for (value, _) in distances.iter().filter(|&(_, &distance)| distance > FAR) {
        if is_given(function, value) {
            parker.remade.extend(Some(value).filter(|&it| function.op(it) != Op::Param));
        } else {
            let size = function.ty(value).bytes().next_power_of_two();
            let data = SlotData { name: "".into(), size: size.into(), align: size.min(64) };
            parker.slots[value] = Some(function.slots.push(data));
        }
    }
    cfg.order().iter().for_each(|&block| parker.block(function, block));
}

/// Later passes must know ids, arguments and the addresses of objects for what they are.
fn is_given(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Param => function.params().contains(&value),
        op => op.is_pure() && function.args(value).is_empty(),
    }
}

/// How many points lie between each value and its last use, in the order of the blocks.
fn distances(function: &Function, cfg: &Cfg, points: Points) -> SecondaryMap<Value, u32> {
    let (mut defined, mut distances) = (SecondaryMap::<Value, u32>::new(), SecondaryMap::new());
    let mut now = 0;
    for data in cfg.order().iter().map(|&block| &function.blocks[block]) {
        now += u32::from(points == Points::Blocks);
        data.params.iter().for_each(|&param| defined[param] = now);
        let mut note = |used: Value, defined: &SecondaryMap<Value, u32>, now: u32| {
            if !function.op(used).is_floating() {
                distances[used] = now - defined[used];
            }
        };
        for &value in &data.insts {
            function.args(value).iter().for_each(|&arg| note(arg, &defined, now));
            now += u32::from(function.op(value) == Op::Barrier);
            defined[value] = now;
        }
        data.terminator.uses().for_each(|used| note(used, &defined, now));
    }
    distances
}

#[derive(Default)]
struct Parker {
    slots: SecondaryMap<Value, Option<Slot>>,
    /// These need no slot, as they can be had again.
    remade: EntitySet<Value>,
    /// The parked values that have been defined or loaded since the last point.
    at_hand: FxHashMap<Value, Value>,
}

impl Parker {
    fn block(&mut self, function: &mut Function, block: Block) {
        self.at_hand = FxHashMap::default();
        let data = &mut function.blocks[block];
        let (insts, params) = (std::mem::take(&mut data.insts), data.params.clone());
        let mut terminator = std::mem::take(&mut data.terminator);
        let mut b = Builder::new(function, block);
        params.into_iter().for_each(|param| self.put(&mut b, param));
        for value in insts {
            for index in 0..b.function.args(value).len() {
                let arg = b.function.args(value)[index];
                b.function.values[value].args[index] = self.get(&mut b, arg);
            }
            b.keep(value);
            self.put(&mut b, value);
            if b.function.op(value) == Op::Barrier {
                self.at_hand = FxHashMap::default();
            }
        }
        terminator.map_uses(|used| self.get(&mut b, used));
        b.terminate(terminator);
    }

    fn put(&mut self, b: &mut Builder, value: Value) {
        if let Some(slot) = self.slots[value] {
            let at = address(b, slot);
            b.store_any(at, value);
            self.at_hand.insert(value, value);
        }
    }

    fn get(&mut self, b: &mut Builder, value: Value) -> Value {
        if self.remade.contains(value) {
            return b.push(b.function.values[value].clone());
        }
        let Some(slot) = self.slots[value] else { return value };
        *self.at_hand.entry(value).or_insert_with(|| {
            let at = address(b, slot);
            b.load_any(b.ty(value), at)
        })
    }
}

fn address(b: &mut Builder, slot: Slot) -> Value {
    b.emit(Op::SlotAddr(slot), Type::ptr(Space::Private), &[])
}
