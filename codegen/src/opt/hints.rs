//! Tells the caches about objects that are too large for them.
//!
//! ```text
//! store p, v                 =>   if p is aligned: store[streams] p, v  else: store p, v
//! gather t, f(load p)        =>   prefetch each t + f(load p + ahead);  gather t, f(load p)
//! ```
//!
//! A line that is only written need not be fetched first. And a core cannot look far enough ahead
//! to keep its misses in flight when each item's address comes from memory.
//! Needs: a span's function, with no pass after it that asks what a prefetch touches.

use gantry_ir::analysis::alias::{Aliases, Touch, split_offset};
use gantry_ir::analysis::origin::{Origin, Root};
use gantry_ir::analysis::waiting::synchronises;
use gantry_ir::{
    Access, BinOp, Builder, Cast, Cfg, Cond, Function, Op, Scalar, Terminator, Type, Value,
};
use rustc_hash::FxHashSet;

use super::peephole::is_lanewise;
use super::{Clones, Context};
use crate::vectorize::PAGE_BYTES;

const LINE_BYTES: u32 = 64;
/// A core gathers the parts of only a few lines at once.
const MAX_STREAMS: usize = 4;
/// How many work-items ahead a gather's lines are asked for.
const AHEAD: u32 = 64;
/// The most gathers that get that, and the deepest expression of their indices.
const MAX_GATHERS: usize = 4;
const MAX_DEPTH: u32 = 4;

/// The stores and the gathers that would get a hint.
pub struct Hints {
    stores: Vec<Value>,
    /// Each with the load that its indices come from.
    gathers: Vec<(Value, Value)>,
}

impl Hints {
    /// `None` if there are none.
    pub fn find(function: &Function, context: Context<'_>) -> Option<Self> {
        if !context.facts.objects.values().any(|object| object.is_vast) {
            return None;
        }
        let aliases = Aliases::new(function, &Cfg::new(function), context.facts);
        let object = |origin: Origin| match origin.root {
            Root::Argument(offset) => context.facts.objects.get(&offset).filter(|it| it.is_vast),
            _ => None,
        };
        let origin = |access| aliases.origin(function, function.args(access)[0]);
        let (mut stores, mut gathers, mut read) = (Vec::new(), Vec::new(), FxHashSet::default());
        for value in function.insts() {
            if let Some(Touch::Reads(extent)) = aliases.touch(function, value) {
                read.insert(extent.origin.root);
            }
            match (function.op(value), function.args(value)) {
                (Op::Store(_), &[_, data])
                    if function.ty(data).bytes().is_multiple_of(LINE_BYTES)
                        && object(origin(value)).is_some_and(|it| it.is_exclusive) =>
                {
                    stores.push(value);
                }
                (Op::Gather { .. }, &[_, indices, _]) if object(origin(value)).is_some() => {
                    let load = source(function, indices, MAX_DEPTH);
                    let is_global = |&load: &Value| !origin(load).space.is_scratch();
                    gathers.extend(load.filter(is_global).map(|load| (value, load)));
                }
                _ => {}
            }
        }
        stores.retain(|&store| !read.contains(&origin(store).root));
        let base = |&store: &Value| split_offset(function, function.args(store)[0]).0;
        let is_ordered = |it| synchronises(function, it) && function.op(it) != Op::GroupFence;
        if stores.iter().map(base).collect::<FxHashSet<_>>().len() > MAX_STREAMS
            || function.insts().any(is_ordered)
        {
            stores.clear();
        }
        gathers.truncate(MAX_GATHERS);
        (stores.len() + gathers.len() > 0).then_some(Self { stores, gathers })
    }

    pub fn give(&self, function: &mut Function) {
        for block in Cfg::new(function).order().to_vec() {
            let data = &mut function.blocks[block];
            let (insts, end) =
                (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
            let mut b = Builder::new(function, block);
            for value in insts {
                b.location = b.function.values[value].location;
                if let Some(&(_, load)) = self.gathers.iter().find(|it| it.0 == value) {
                    prefetch(&mut b, value, load);
                }
                if self.stores.contains(&value) { stream(&mut b, value) } else { b.keep(value) }
            }
            if matches!(end, Terminator::Return(_)) && !self.stores.is_empty() {
                b.emit(Op::Fence, Type::VOID, &[]);
            }
            b.terminate(end);
        }
    }
}

/// The one load of a vector that `indices` are computed from, lane by lane.
fn source(function: &Function, indices: Value, depth: u32) -> Option<Value> {
    match function.op(indices) {
        Op::Load(access) if !access.volatile => Some(indices),
        op if is_lanewise(op) && depth > 0 => {
            let is_even = |&&arg: &&Value| matches!(function.op(arg), Op::Const(_) | Op::Splat);
            let mut others = function.args(indices).iter().filter(|arg| !is_even(arg));
            let (Some(&only), None) = (others.next(), others.next()) else { return None };
            source(function, only, depth - 1).filter(|&it| function.ty(it).is_vector())
        }
        _ => None,
    }
}

fn prefetch(b: &mut Builder, gather: Value, load: Value) {
    let (Op::Gather { scale }, &[base, indices, _]) =
        (b.function.op(gather), b.function.args(gather))
    else {
        unreachable!("it is a gather")
    };
    // The buffer may end at any point, but the page does not.
    let (here, ty) = (b.function.args(load)[0], b.ty(load));
    let distance = i64::from(ty.scalar.bytes() * AHEAD);
    let address = b.bitcast(Scalar::I64, here);
    let offset = b.binary_imm(BinOp::And, address, PAGE_BYTES - 1);
    let has_room = b.compare_imm(Cond::SLe, offset, PAGE_BYTES - distance - i64::from(ty.bytes()));
    let further = b.ptr_offset(here, distance);
    let at = b.select(has_room, further, here);
    let mut copies = Clones::default();
    copies.bind(load, b.load(ty, at));
    let later = redo(b, &mut copies, indices);
    for lane in 0..ty.lanes {
        let index = b.extract(later, lane);
        let index = b.resize(Cast::SExt, Scalar::I64, index);
        let offset = b.binary_imm(BinOp::Mul, index, scale.into());
        let element = b.ptr_add(base, offset);
        b.emit(Op::Prefetch, Type::VOID, &[element]);
    }
}

/// `value`, from the copy of its [`source`].
fn redo(b: &mut Builder, copies: &mut Clones, value: Value) -> Value {
    if !copies.is_bound(value) && !matches!(b.function.op(value), Op::Const(_) | Op::Splat) {
        b.function.args(value).to_vec().into_iter().for_each(|arg| _ = redo(b, copies, arg));
        let copy = copies.copy(b.function, value);
        b.keep(copy);
    }
    copies.value(value)
}

fn stream(b: &mut Builder, store: Value) {
    let args = b.function.args(store).to_vec();
    let address = b.bitcast(Scalar::I64, args[0]);
    let within_line = b.binary_imm(BinOp::And, address, i64::from(LINE_BYTES) - 1);
    let is_aligned = b.compare_imm(Cond::Eq, within_line, 0);
    let [aligned, other, after] = [(); 3].map(|()| b.function.add_block());
    b.branch(is_aligned, aligned, other);
    b.block = aligned;
    b.emit(Op::Store(Access { streams: true, ..Access::PLAIN }), Type::VOID, &args);
    b.jump(after);
    b.block = other;
    b.keep(store);
    b.jump(after);
    b.block = after;
}
