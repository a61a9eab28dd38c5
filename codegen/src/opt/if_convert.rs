//! Runs short, pure arms unconditionally, and joins chains of conditions into one.
//!
//! ```text
//! branch c, b1, b2(x);  b1: y = ...; jump b2(y)    =>   y = ...;  jump b2(select c, y, x)
//! branch c, b1, b3;     b1: d = ...; branch d, b2, b3   =>   d = ...;  branch (and c, d), b2, b3
//! ```
//!
//! A select cannot be mispredicted, and lanes that disagree about it need no mask.
//! Needs: `simplify_cfg` and `dce` before, so that arms are single blocks with no waste.

use gantry_ir::{
    Args, BinOp, Block, Builder, Cast, Cfg, Edge, Function, Op, SecondaryMap, Terminator, UnOp,
    Value,
};

/// The cost of an ordinary instruction. What conversion itself makes costs 1, so that a nest of
/// short arms counts as short.
const ORDINARY: usize = 4;

/// `budget` is the number of ordinary instructions that an arm may have. Tells whether any did.
pub fn if_convert(function: &mut Function, budget: usize) -> bool {
    let cfg = Cfg::new(function);
    let mut edges_in = SecondaryMap::new();
    for successor in cfg.order().iter().flat_map(|&block| function.successors(block)) {
        edges_in[successor] += 1;
    }
    let mut converter = Converter { function, edges_in, budget: budget * ORDINARY };
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        while let Terminator::Branch(condition, edges) =
            converter.function.blocks[block].terminator.clone()
            && (converter.diamond(block, condition, &edges)
                || (0..2).any(|side| converter.chain(block, condition, &edges, side)))
        {
            changed = true;
        }
    }
    if changed {
        function.forward_copies();
    }
    changed
}

struct Converter<'a> {
    function: &'a mut Function,
    edges_in: SecondaryMap<Block, u32>,
    budget: usize,
}

impl Converter<'_> {
    /// How `edge`'s target ends, if only this edge leads there and it is worth running anyway.
    fn arm(&self, edge: &Edge) -> Option<Terminator> {
        let data = &self.function.blocks[edge.block];
        let spend = |left: usize, &value| left.checked_sub(self.cost(value)?);
        (self.edges_in[edge.block] == 1 && data.insts.iter().try_fold(self.budget, spend).is_some())
            .then(|| data.terminator.clone())
    }

    fn cost(&self, value: Value) -> Option<usize> {
        use BinOp::{FDiv, SDiv, SRem, UDiv, URem};
        let (op, ty) = (self.function.op(value), self.function.ty(value));
        Some(match op {
            _ if !op.is_pure() => return None,
            _ if ty.is_bool() => 1,
            Op::Select | Op::Convert(Cast::Bitcast) | Op::Extract(0) => 1,
            Op::Binary(FDiv) | Op::Unary(UnOp::Sqrt) => 4 * ORDINARY,
            Op::Binary(SDiv | UDiv | SRem | URem) => 6 * ORDINARY,
            _ => ORDINARY,
        })
    }

    /// Moves the instructions of `edge`'s target, which has no other way in, to the end of `block`.
    fn absorb(&mut self, block: Block, edge: &Edge) -> Terminator {
        let data = std::mem::take(&mut self.function.blocks[edge.block]);
        for (&param, &arg) in data.params.iter().zip(&edge.args) {
            self.function.replace(param, arg);
        }
        self.function.blocks[block].insts.extend(data.insts);
        data.terminator
    }

    /// One edge in place of two to the same block.
    fn merge(&mut self, block: Block, condition: Value, [yes, no]: [&Edge; 2]) -> Edge {
        self.edges_in[yes.block] -= 1;
        let mut out = Builder::new(self.function, block);
        out.location = out.function.values[condition].location;
        let pairs = yes.args.iter().zip(&no.args);
        let args: Args =
            pairs.map(|(&a, &b)| if a == b { a } else { out.select(condition, a, b) }).collect();
        Edge { block: yes.block, args }
    }

    /// Both edges lead to one block, at once or through an arm.
    fn diamond(&mut self, block: Block, condition: Value, edges: &[Edge; 2]) -> bool {
        let ends = edges.each_ref().map(|edge| match self.arm(edge) {
            Some(Terminator::Jump(onward)) => onward,
            _ => edge.clone(),
        });
        if ends[0].block != ends[1].block {
            return false;
        }
        for edge in edges.iter().filter(|edge| edge.block != ends[0].block) {
            self.absorb(block, edge);
        }
        let joined = self.merge(block, condition, ends.each_ref());
        // With a short join taken in, this block can be an arm in its turn.
        self.function.blocks[block].terminator = match self.arm(&joined) {
            Some(_) => self.absorb(block, &joined),
            None => Terminator::Jump(joined),
        };
        true
    }

    /// The edge on `side` leads to an arm that may branch to where the other edge leads.
    fn chain(&mut self, block: Block, condition: Value, edges: &[Edge; 2], side: usize) -> bool {
        let Some(Terminator::Branch(mut second, mut onward)) = self.arm(&edges[side]) else {
            return false;
        };
        let shared = 1 - side;
        let Some(found) = onward.iter().position(|edge| edge.block == edges[shared].block) else {
            return false;
        };
        self.absorb(block, &edges[side]);
        if found != shared {
            second = Builder::new(self.function, block).not(second);
            onward.swap(0, 1);
        }
        let mut pair = [&edges[shared]; 2];
        pair[side] = &onward[shared];
        onward[shared] = self.merge(block, condition, pair);
        let mut out = Builder::new(self.function, block);
        let both = out.binary([BinOp::And, BinOp::Or][side], condition, second);
        out.terminate(Terminator::Branch(both, onward));
        true
    }
}
