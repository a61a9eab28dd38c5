//! Counts a loop's trips by running it on what is known, so that `s >>= 1` is as good as `i++`.

use gantry_ir::edit::Nest;
use gantry_ir::{BinOp, Block, Cond, Function, Loop, Op, Terminator, Type, Value, fold};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::opt::peephole::split_addend;

/// For each instruction that would stay, how many may be cloned only to fold or die.
const CLONED_PER_KEPT: usize = 4;

pub struct Forecast {
    /// How often the header runs, at most.
    pub trips: usize,
    /// The instructions that would be left of that many copies.
    pub size: usize,
    /// And those that would not.
    pub folded: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Bits(u64),
    /// A value from before the loop, plus a constant that does not make it overflow.
    Near(Value, i64),
}

type State = SmallVec<[Option<Known>; 4]>;

/// Nothing if the loop may run on past `limit` instructions.
pub fn forecast(function: &Function, nest: &Nest, id: Loop, limit: usize) -> Option<Forecast> {
    let (header, blocks) = (nest.loops[id].header, &nest.loops[id].blocks);
    let cloned: usize = blocks.iter().map(|&block| 1 + function.blocks[block].insts.len()).sum();
    let (known, arrivals) = Default::default();
    let mut run = Run { function, known, arrivals, size: 0, folded: 0 };
    let mut state: State = nest.carried(function, id).iter().map(|it| run.get(it.first)).collect();
    for trips in 1..=CLONED_PER_KEPT * limit / cloned {
        run.arrivals.clear();
        run.arrivals.insert(header, state.clone());
        for &block in blocks {
            run.block(block, block != header && nest.loops.headed_by(block).is_some());
        }
        match run.arrivals.remove(&header) {
            _ if run.size > limit => break,
            None => return Some(Forecast { trips, size: run.size, folded: run.folded }),
            Some(next) if next == state => break,
            Some(next) => state = next,
        }
    }
    None
}

struct Run<'a> {
    function: &'a Function,
    /// The values that the loop has defined so far.
    known: FxHashMap<Value, Option<Known>>,
    /// The arguments for each block that this trip reaches.
    arrivals: FxHashMap<Block, State>,
    size: usize,
    folded: usize,
}

impl Run<'_> {
    fn get(&self, value: Value) -> Option<Known> {
        if let Some(bits) = self.function.bits(value) {
            return Some(Known::Bits(bits));
        }
        self.known.get(&value).copied().unwrap_or_else(|| {
            let (base, offset) = split_addend(self.function, value);
            Some(Known::Near(base, offset))
        })
    }

    fn block(&mut self, block: Block, heads_inner_loop: bool) {
        let Some(state) = self.arrivals.remove(&block) else { return };
        let data = &self.function.blocks[block];
        let state = state.into_iter().map(|known| known.filter(|_| !heads_inner_loop));
        self.known.extend(data.params.iter().copied().zip(state));
        for &value in &data.insts {
            let known = self.evaluate(value);
            let is_offset = self.function.op(value) == Op::PtrAdd
                && matches!(self.get(self.function.args(value)[1]), Some(Known::Bits(_)));
            *if known.is_none() && !is_offset { &mut self.size } else { &mut self.folded } += 1;
            self.known.insert(value, known);
        }
        let edges = match &data.terminator {
            Terminator::Branch(condition, edges) => match self.get(*condition) {
                Some(Known::Bits(0)) => &edges[1..],
                Some(Known::Bits(_)) => &edges[..1],
                _ => edges,
            },
            other => other.edges(),
        };
        for edge in edges {
            let passed: State = edge.args.iter().map(|&arg| self.get(arg)).collect();
            let state = self.arrivals.entry(edge.block).or_insert_with(|| passed.clone());
            state.iter_mut().zip(passed).for_each(|(old, new)| *old = old.filter(|_| *old == new));
        }
    }

    fn evaluate(&self, value: Value) -> Option<Known> {
        use Known::{Bits, Near};
        let inst = &self.function.values[value];
        let (ty, operand) = (inst.ty, self.function.ty(*inst.args.first()?));
        let args: State = inst.args.iter().map(|&arg| self.get(arg)).collect();
        let has = |bits| args.contains(&Some(Bits(bits)));
        match (inst.op, args.as_slice()) {
            (Op::Binary(BinOp::And), _) if has(0) => Some(Bits(0)),
            (Op::Binary(BinOp::Or), _) if has(ty.lane_mask()) => Some(Bits(ty.lane_mask())),
            (Op::Binary(BinOp::Add), &[Some(Near(base, offset)), Some(Bits(step))]) => {
                let sum = offset.checked_add(ty.sign_extend(step)).filter(|_| inst.wrap.no_signed);
                Some(Near(base, sum?))
            }
            (Op::Compare(cond), &[Some(Near(a, x)), Some(Near(b, y))]) if a == b => {
                let holds = fold::compare(cond, Type::I64, x as u64, y as u64);
                matches!(cond, Cond::Eq | Cond::Ne | Cond::SLt | Cond::SLe)
                    .then_some(Bits(holds.into()))
            }
            (op, args) => {
                let bits =
                    args.iter().map(|arg| if let Some(Bits(it)) = *arg { Some(it) } else { None });
                let bits: SmallVec<[u64; 4]> = bits.collect::<Option<_>>()?;
                fold::lane(op, ty, operand, &bits).map(Bits)
            }
        }
    }
}
