//! Makes an item function of a loop's body: its item is the trip's number.

use gantry_ir::analysis::origin::Origins;
use gantry_ir::edit::{Carried, Nest};
use gantry_ir::{BinOp, Block, Builder, Cast, Function, Loop, Op, Space, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::vectorize::{ALONG, ITEM, reduce};

/// How a parameter of the header changes from trip to trip.
#[derive(Clone, Copy)]
pub enum Change {
    /// It grows by a constant.
    Step(i64),
    /// Values are folded into it. Each lane keeps a share, in an array that the body is given.
    Fold(BinOp),
}

pub struct Outlined<'a> {
    pub function: Function,
    pub carried: Vec<(Carried, Change)>,
    /// What the parameters after the ids and the folds' arrays stand for.
    pub inputs: Vec<Value>,
    pub copies: FxHashMap<Value, Value>,
    origins: &'a Origins,
}

impl<'a> Outlined<'a> {
    /// `None` if the loop carries anything else.
    pub fn new(source: &Function, nest: &Nest, id: Loop, origins: &'a Origins) -> Option<Self> {
        let (blocks, all) = (&nest.loops[id].blocks, nest.carried(source, id));
        let classify = |it: Carried| {
            let change = match (source.op(it.next), source.args(it.next)) {
                (Op::Binary(BinOp::Add), &[from, step])
                    if from == it.param
                        && let Some(step) = source.signed(step) =>
                {
                    Change::Step(step)
                }
                _ => Change::Fold(reduce::folding(source, &nest.cfg, blocks, it, &all)?),
            };
            Some((it, change))
        };
        let carried: Vec<_> = all.iter().copied().map(classify).collect::<Option<_>>()?;
        let function = Function::new(&*source.name, &[Type::I64; ITEM + 1], Type::VOID);
        let mut outlined = Self {
            function,
            carried: Vec::new(),
            inputs: Vec::new(),
            copies: FxHashMap::default(),
            origins,
        };

        let (entry, ids) = (outlined.function.entry, outlined.function.params().to_vec());
        let mut shares = Vec::new();
        for (it, _) in carried.iter().filter(|(_, change)| matches!(change, Change::Fold(_))) {
            let (mut b, ty) = (Builder::new(&mut outlined.function, entry), source.ty(it.param));
            let array = b.function.add_param(entry, Type::ptr(Space::Private));
            let offset = b.binary_imm(BinOp::Mul, ids[ITEM], ty.bytes().into());
            let share = b.ptr_add(array, offset);
            outlined.copies.insert(it.param, b.load(ty, share));
            shares.push((share, it.next));
        }
        for (it, change) in &carried {
            if let Change::Step(step) = *change {
                let first = outlined.get(source, it.first);
                let mut b = Builder::new(&mut outlined.function, entry);
                outlined.copies.insert(it.param, after_trips(&mut b, first, step, ids[ALONG]));
            }
        }
        let last = outlined.copy_blocks(source, blocks, nest.latch(id));
        for (share, next) in shares {
            Builder::new(&mut outlined.function, last).store(share, outlined.copies[&next]);
        }
        Some(Self { carried, ..outlined })
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.copies.contains_key(&value) || self.inputs.contains(&value)
    }

    /// Gives the copy of the latch, which returns.
    fn copy_blocks(&mut self, source: &Function, blocks: &[Block], latch: Block) -> Block {
        let mut places = FxHashMap::from_iter([(blocks[0], self.function.entry)]);
        places.extend(blocks[1..].iter().map(|&block| (block, self.function.add_block())));
        for &block in blocks {
            let (data, place) = (&source.blocks[block], places[&block]);
            for &param in data.params.iter().filter(|_| block != blocks[0]) {
                self.copies.insert(param, self.function.add_param(place, source.ty(param)));
            }
            for &value in &data.insts {
                let mut inst = source.values[value].clone();
                inst.args.iter_mut().for_each(|arg| *arg = self.get(source, *arg));
                self.copies.insert(value, Builder::new(&mut self.function, place).push(inst));
            }
            let mut terminator =
                if block == latch { Terminator::Return(None) } else { data.terminator.clone() };
            terminator.map_uses(|value| self.get(source, value));
            terminator.edges_mut().iter_mut().for_each(|edge| edge.block = places[&edge.block]);
            self.function.blocks[place].terminator = terminator;
        }
        places[&latch]
    }

    /// The copy of a value, or a new parameter if it comes from outside the loop.
    fn get(&mut self, source: &Function, value: Value) -> Value {
        if source.op(value).is_floating() {
            return self.function.intern(source.op(value), source.ty(value));
        }
        *self.copies.entry(value).or_insert_with(|| {
            self.inputs.push(value);
            let entry = self.function.entry;
            let input = self.function.add_param(entry, source.ty(value));
            self.origins.rebase(&mut Builder::new(&mut self.function, entry), value, input)
        })
    }
}

pub fn after_trips(b: &mut Builder, first: Value, step: i64, trips: Value) -> Value {
    let trips = b.resize(Cast::ZExt, b.ty(first).scalar, trips);
    let moved = b.binary_imm(BinOp::Mul, trips, step);
    b.binary(BinOp::Add, first, moved)
}
