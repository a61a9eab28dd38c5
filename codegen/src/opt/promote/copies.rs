//! Reads a private copy from its original, if neither changes while the copy is in use.
//!
//! ```text
//! memcopy slot0, p, 1024;  v1 = load (slot0 + i)   =>   v1 = load (p + i)
//! ```
//!
//! That is what a large struct comes to when it is passed by value.
//! Needs: `promote`, which does better by small slots. Leaves: the edges unchanged, unused slots.

use gantry_ir::analysis::alias::{Aliases, Extent, Touch};
use gantry_ir::analysis::origin::Origin;
use gantry_ir::flow::homes;
use gantry_ir::{Block, Cfg, Dominators, Function, Inst, Op, SecondaryMap, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::uses::{only_copy, slot_uses};
use crate::opt::Context;

/// The most instructions that are looked at between one copy and its uses.
const MAX_SCANNED: usize = 20_000;
/// A copy of a copy takes another round.
const MAX_ROUNDS: usize = 8;

/// Tells whether a copy is gone.
pub fn read_originals(function: &mut Function, context: Context<'_>) -> bool {
    (0..MAX_ROUNDS).take_while(|_| round(function, context)).count() > 0
}

fn round(function: &mut Function, context: Context<'_>) -> bool {
    if function.slots.is_empty() || !function.insts().any(|it| function.op(it) == Op::MemCopy) {
        return false;
    }
    let cfg = Cfg::new(function);
    let flow = Flow {
        dominators: Dominators::new(&cfg),
        homes: homes(function, &cfg),
        aliases: Aliases::new(function, &cfg, context.facts),
        cfg: &cfg,
    };
    let (mut copies, mut originals) = (FxHashSet::default(), FxHashMap::default());
    for (slot, uses) in slot_uses(function, &cfg).iter() {
        let Some(copy) = only_copy(function, slot, uses) else { continue };
        let reads: FxHashSet<Value> =
            uses.accesses.iter().map(|it| it.0).filter(|&it| it != copy).collect();
        // Two copies that meet in one instruction wait for different rounds.
        let is_free = !originals.contains_key(&copy) && reads.is_disjoint(&copies);
        if is_free && flow.keeps_original(function, copy, &reads) {
            originals.extend(reads.into_iter().map(|read| (read, function.args(copy)[1])));
            copies.insert(copy);
        }
    }
    for &block in cfg.order().iter().filter(|_| !copies.is_empty()) {
        let mut insts = Vec::new();
        for value in std::mem::take(&mut function.blocks[block].insts) {
            if let Some(&original) = originals.get(&value) {
                let operand = usize::from(function.op(value) == Op::MemCopy);
                let pointer =
                    rebased(function, function.args(value)[operand], original, &mut insts);
                function.values[value].args[operand] = pointer;
            }
            insts.extend(Some(value).filter(|it| !copies.contains(it)));
        }
        function.blocks[block].insts = insts;
    }
    !copies.is_empty()
}

/// Appends to `insts` the steps that lead from its slot to `pointer`, but from `start`.
fn rebased(function: &mut Function, pointer: Value, start: Value, insts: &mut Vec<Value>) -> Value {
    let (Op::PtrAdd, &[base, offset]) = (function.op(pointer), function.args(pointer)) else {
        return start;
    };
    let base = rebased(function, base, start, insts);
    let ty = function.ty(start);
    insts.push(function.values.push(Inst::new(Op::PtrAdd, ty, &[base, offset])));
    insts[insts.len() - 1]
}

struct Flow<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
    homes: SecondaryMap<Value, Option<Block>>,
    aliases: Aliases<'a>,
}

impl Flow<'_> {
    /// Whether each of `reads` comes after `copy`, with no write to the original on the way.
    fn keeps_original(&self, function: &Function, copy: Value, reads: &FxHashSet<Value>) -> bool {
        let origin = self.aliases.origin(function, function.args(copy)[1]);
        let changes = |value| match (function.op(value), self.aliases.touch(function, value)) {
            (Op::MemCopy, _) => {
                self.overlap(origin, self.aliases.origin(function, function.args(value)[0]))
            }
            (_, Some(Touch::Writes(extent))) => self.overlap(origin, extent.origin),
            _ => false,
        };
        let home = |value| self.homes[value].expect("it is an instruction");
        let mut blocks: Vec<Block> = reads.iter().map(|&read| home(read)).collect();
        blocks.sort_unstable();
        blocks.dedup();
        if !blocks.iter().all(|&block| self.dominators.dominates(home(copy), block)) {
            return false;
        }
        // Walks back from the reads. A block is entered at its last read, or at its end.
        let mut pending: Vec<(Block, bool)> = blocks.into_iter().map(|it| (it, false)).collect();
        let (mut seen, mut scanned) = (FxHashSet::default(), 0);
        while let Some((block, is_whole)) = pending.pop() {
            let insts = &function.blocks[block].insts[..];
            let (before, after) =
                insts.split_at(insts.iter().position(|&it| it == copy).unwrap_or(0));
            let last = after.iter().rposition(|it| is_whole || reads.contains(it));
            scanned += 1 + insts.len();
            if scanned > MAX_SCANNED
                || before.iter().any(|it| reads.contains(it))
                || after[..last.map_or(0, |it| it + 1)].iter().any(|&it| it != copy && changes(it))
            {
                return false;
            }
            if block != home(copy) {
                let earlier = self.cfg.predecessors(block).iter().filter(|&&it| seen.insert(it));
                pending.extend(earlier.map(|&it| (it, true)));
            }
        }
        true
    }

    fn overlap(&self, a: Origin, b: Origin) -> bool {
        let [a, b] = [a, b].map(|origin| Extent { origin, span: None });
        self.aliases.may_conflict(&a, &b)
    }
}
