//! Makes an item function of a loop's body: its item is the trip's number.

use gantry_ir::analysis::origin::Origins;
use gantry_ir::edit::{Carried, Nest};
use gantry_ir::flow::uses;
use gantry_ir::{BinOp, Block, Builder, Cast, Function, Loop, Op, Space, Terminator, Type, Value};
use rustc_hash::FxHashSet;

use crate::opt::Clones;
use crate::opt::loops::folding;
use crate::vectorize::{ALONG, ITEM};

/// How a parameter of the header changes from trip to trip.
#[derive(Clone, Copy)]
pub enum Change {
    /// It grows by a constant.
    Step(i64),
    /// Values are folded into it. Each lane keeps a share, in an array that the body is given.
    Fold(BinOp),
    /// It is worked out afterwards, trip by trip, from values that the body exports.
    Serial,
}

/// One trip of a loop, as an item function.
pub struct Trip {
    pub function: Function,
    pub carried: Vec<(Carried, Change)>,
    /// What the parameters after the ids and the folds' arrays stand for.
    pub inputs: Vec<Value>,
}

pub struct Outlined<'a> {
    pub trip: Trip,
    pub copies: Clones<'a>,
}

impl<'a> Outlined<'a> {
    /// `None` if the loop carries anything else.
    pub fn new(source: &'a Function, nest: &Nest, id: Loop, origins: &Origins) -> Option<Self> {
        Self::exporting(source, nest, id, origins, None)
    }

    /// With `exports`, all but counters are [`Change::Serial`]. Each trip then stores those values
    /// in arrays, which it is given in place of the folds'.
    pub fn exporting(
        source: &'a Function,
        nest: &Nest,
        id: Loop,
        origins: &Origins,
        exports: Option<&[Value]>,
    ) -> Option<Self> {
        let (blocks, all) = (&nest.loops[id].blocks, nest.carried(source, id));
        let classify = |it: Carried| {
            let change = match step(source, it) {
                Some(step) => Change::Step(step),
                None if exports.is_some() => Change::Serial,
                None => Change::Fold(
                    folding(source, &nest.cfg, blocks, it, &all).filter(|op| !op.is_float())?,
                ),
            };
            Some((it, change))
        };
        let carried: Vec<_> = all.iter().copied().map(classify).collect::<Option<_>>()?;
        let mut function = Function::new(&*source.name, &[Type::I64; ITEM + 1], Type::VOID);
        let (entry, ids) = (function.entry, function.params().to_vec());
        let (mut b, mut copies) = (Builder::new(&mut function, entry), Clones::importing(source));
        let element = |b: &mut Builder, of: Value| {
            let array = b.function.add_param(entry, Type::ptr(Space::Private));
            let offset = b.binary_imm(BinOp::Mul, ids[ITEM], source.ty(of).bytes().into());
            b.ptr_add(array, offset)
        };
        let exports = exports.unwrap_or_default().iter();
        let mut shares: Vec<_> = exports.map(|&it| (element(&mut b, it), it)).collect();
        for &(it, change) in &carried {
            let ty = source.ty(it.param);
            match change {
                Change::Step(_) => {}
                Change::Serial => copies.bind(it.param, b.function.undef(ty)),
                Change::Fold(_) => {
                    let share = element(&mut b, it.param);
                    copies.bind(it.param, b.load(ty, share));
                    shares.push((share, it.next));
                }
            }
        }

        let counters = carried.iter().filter_map(|&(it, change)| match change {
            Change::Step(step) => Some((it, step)),
            _ => None,
        });
        let inputs = inputs(source, blocks, counters.clone().map(|(it, _)| it.first));
        for &input in &inputs {
            let param = b.function.add_param(entry, source.ty(input));
            copies.bind(input, origins.rebase(&mut b, input, param));
        }
        for (it, step) in counters {
            let first = copies.operand(b.function, it.first);
            copies.bind(it.param, after_trips(&mut b, first, step, ids[ALONG]));
        }

        copies.copy_blocks(b.function, blocks, Some(entry));
        b.block = copies.block(nest.latch(id));
        shares.into_iter().for_each(|(share, next)| b.store_any(share, copies.value(next)));
        b.terminate(Terminator::Return(None));
        Some(Self { trip: Trip { function, carried, inputs }, copies })
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.copies.is_bound(value) || self.trip.inputs.contains(&value)
    }
}

/// The constant that each trip adds, if `it` is a counter.
pub fn step(source: &Function, it: Carried) -> Option<i64> {
    match (source.op(it.next), source.args(it.next)) {
        (Op::Binary(BinOp::Add), &[from, step]) if from == it.param => source.signed(step),
        _ => None,
    }
}

/// What `blocks` use and do not define, after `firsts`: each once, and no constants.
fn inputs(source: &Function, blocks: &[Block], firsts: impl Iterator<Item = Value>) -> Vec<Value> {
    let data = blocks.iter().map(|&block| &source.blocks[block]);
    let mut known: FxHashSet<Value> =
        data.flat_map(|it| it.params.iter().chain(&it.insts)).copied().collect();
    let used = firsts.chain(blocks.iter().flat_map(|&block| uses(source, block)));
    used.filter(|&value| !source.op(value).is_floating() && known.insert(value)).collect()
}

pub fn after_trips(b: &mut Builder, first: Value, step: i64, trips: Value) -> Value {
    let trips = b.resize(Cast::ZExt, b.ty(first).scalar, trips);
    let moved = b.binary_imm(BinOp::Mul, trips, step);
    b.binary(BinOp::Add, first, moved)
}
