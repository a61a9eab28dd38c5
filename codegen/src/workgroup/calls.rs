//! Gives every called function the signature `fn(launch, frame)`.
//!
//! A frame is scratch memory that holds the function's arguments, its result, its slots, and then
//! the frame of whatever it calls. Calls form no cycle, so its size is known; and the machine stack
//! holds nothing but spills.

use gantry_ir::{
    Builder, FuncId, Function, Module, Op, Query, SecondaryMap, Space, Terminator, Type, Value,
};

use super::lower::Packer;
use super::{Rewritten, rewrite};

/// Where things are in a function's frame.
#[derive(Clone, Default)]
pub(super) struct Frame {
    params: Vec<u64>,
    result: u64,
    slots: Vec<u64>,
    /// Where the frames of its callees start.
    pub own_bytes: u64,
}

pub(super) struct Frames(SecondaryMap<FuncId, Frame>);

impl Frames {
    pub fn new(module: &Module) -> Self {
        let mut frames = SecondaryMap::new();
        for (id, function) in &module.functions {
            let mut packer = Packer::default();
            let mut field = |ty: Type| packer.add(ty.bytes().into(), 8);
            let params = function.params().iter().map(|&param| field(function.ty(param))).collect();
            let result = field(function.result);
            let mut slots = vec![None; function.slots.len()];
            for value in function.insts() {
                if let Op::SlotAddr(slot) = function.op(value) {
                    let data = &function.slots[slot];
                    slots[slot.as_u32() as usize]
                        .get_or_insert_with(|| packer.add(data.size, data.align));
                }
            }
            let slots = slots.into_iter().map(Option::unwrap_or_default).collect();
            frames[id] = Frame { params, result, slots, own_bytes: packer.finish() };
        }
        Self(frames)
    }

    /// The size of the entry's frame, with room for its deepest chain of calls.
    pub fn total_bytes(&self, module: &Module) -> u64 {
        let mut totals = SecondaryMap::<FuncId, u64>::new();
        for id in module.callees_first() {
            let deepest = module.functions[id].callees().map(|callee| totals[callee]).max();
            totals[id] = self.0[id].own_bytes.saturating_add(deepest.unwrap_or(0));
        }
        totals[Module::ENTRY]
    }

    /// Rewrites the signature of a function other than the entry. Gives its new parameters.
    pub fn receive(&self, id: FuncId, function: &mut Function) -> [Value; 2] {
        let (frame, body, entry) = (&self.0[id], function.entry, function.add_block());
        let spaces = [Space::Constant, Space::Private];
        let [launch, base] = spaces.map(|space| function.add_param(entry, Type::ptr(space)));
        (function.entry, function.result) = (entry, Type::VOID);

        let mut b = Builder::new(function, entry);
        let params = std::mem::take(&mut b.function.blocks[body].params);
        for (param, &offset) in params.into_iter().zip(&frame.params) {
            let ty = b.ty(param);
            let loaded = load_field(&mut b, ty, base, offset);
            b.function.replace(param, loaded);
        }
        b.jump(body);
        for block in b.function.blocks.keys() {
            if let Terminator::Return(Some(result)) = b.function.blocks[block].terminator {
                b.block = block;
                store_field(&mut b, result, base, frame.result);
                b.terminate(Terminator::Return(None));
            }
        }
        [launch, base]
    }

    /// Rewrites the slots and the calls of a function whose frame is at `base`.
    pub fn call(&self, id: FuncId, function: &mut Function, launch: Value, base: Value) {
        let own = &self.0[id];
        rewrite(function, |b, value| match b.function.op(value) {
            Op::Query(Query::Launch) => Rewritten::Replaced(launch),
            Op::SlotAddr(slot) => {
                Rewritten::Replaced(b.ptr_offset(base, own.slots[slot.as_u32() as usize] as i64))
            }
            Op::Call(callee) => {
                let (frame, ty) = (&self.0[callee], b.ty(value));
                let start = b.ptr_offset(base, own.own_bytes as i64);
                for (arg, &offset) in b.function.args(value).to_vec().into_iter().zip(&frame.params)
                {
                    store_field(b, arg, start, offset);
                }
                b.emit(Op::Call(callee), Type::VOID, &[launch, start]);
                if ty.is_void() {
                    return Rewritten::Dropped;
                }
                Rewritten::Replaced(load_field(b, ty, start, frame.result))
            }
            _ => Rewritten::Kept,
        });
        function.slots.clear();
    }
}

fn load_field(b: &mut Builder, ty: Type, base: Value, offset: u64) -> Value {
    let at = b.ptr_offset(base, offset as i64);
    b.load_any(ty, at)
}

fn store_field(b: &mut Builder, value: Value, base: Value, offset: u64) {
    let at = b.ptr_offset(base, offset as i64);
    b.store_any(at, value);
}
