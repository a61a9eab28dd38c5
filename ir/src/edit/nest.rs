//! The canonical form of loops, which loop passes and the vectoriser start from.
//!
//! - The only edge into a loop from outside is the jump that ends its *preheader*.
//! - One edge leads back to the header, from the *latch*, which is in no inner loop.
//! - An edge that leaves a loop is the only way into its target, an *exit*.
//! - In *closed* form, a loop's values are used outside it only as arguments of those edges.
//!
//! `simplify` and `simplify_cfg` undo all this.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::dce;
use super::repair::{prepend, read_instead};
use crate::flow::{homes, retreating, uses};
use crate::{
    Block, Builder, Cfg, Dominators, Edge, Function, Loop, Loops, SecondaryMap, Terminator, Value,
    Variable, ssa,
};

/// The control flow of a function whose loops are in canonical form.
pub struct Nest {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

/// Puts every loop in canonical, closed form.
pub fn canonicalize_loops(function: &mut Function) -> Nest {
    let nest = Nest::new(function);
    nest.close(function);
    nest
}

pub fn has_cycles(function: &Function) -> bool {
    let cfg = Cfg::new(function);
    cfg.order().iter().any(|&block| retreating(&cfg, block).next().is_some())
}

impl Nest {
    /// Puts every loop in canonical form, but does not close it.
    pub fn new(function: &mut Function) -> Self {
        let mut nest = Self::analyse(function);
        for step in [Self::dedicate_exits, Self::funnel_headers] {
            let blocks = function.blocks.len();
            step(&nest, function);
            if function.blocks.len() > blocks {
                nest = Self::analyse(function);
            }
        }
        nest
    }

    fn analyse(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        Self { cfg, dominators, loops }
    }

    pub fn preheader(&self, id: Loop) -> Block {
        self.cfg.predecessors(self.loops[id].header)[0]
    }

    pub fn latch(&self, id: Loop) -> Block {
        self.loops[id].latches[0]
    }

    /// The edges that leave the loop, each as its source and its target.
    pub fn exits(&self, function: &Function, id: Loop) -> SmallVec<[(Block, Block); 4]> {
        let blocks = self.loops[id].blocks.iter();
        let edges = blocks.flat_map(|&from| function.successors(from).map(move |to| (from, to)));
        edges.filter(|&(_, to)| !self.loops.contains(id, to)).collect()
    }

    /// Each parameter of the header, with its first value and its next.
    pub fn carried(&self, function: &Function, id: Loop) -> Vec<Carried> {
        let header = self.loops[id].header;
        let args = |from| &edge_to(function, from, header).args;
        let values = args(self.preheader(id)).iter().zip(args(self.latch(id)));
        let params = function.blocks[header].params.iter().zip(values);
        params.map(|(&param, (&first, &next))| Carried { param, first, next }).collect()
    }

    fn dedicate_exits(&self, function: &mut Function) {
        for &block in self.cfg.order() {
            let Some(id) = self.loops.innermost(block) else { continue };
            for index in 0..function.blocks[block].terminator.edges().len() {
                let target = function.blocks[block].terminator.edges()[index].block;
                if !self.loops.contains(id, target) && self.cfg.predecessors(target).len() > 1 {
                    function.split_edge(block, index);
                }
            }
        }
    }

    fn funnel_headers(&self, function: &mut Function) {
        for id in self.loops.ids() {
            let header = self.loops[id].header;
            let sources = self.cfg.predecessors(header).iter();
            let (inside, outside): (Vec<_>, Vec<_>) =
                sources.partition(|&&from| self.dominators.dominates(header, from));
            if !matches!(*outside, [only] if function.successors(only).count() == 1) {
                funnel(function, &outside, header);
            }
            let edges_back = |latch| function.successors(latch).filter(|&to| to == header).count();
            if !matches!(*inside, [only] if edges_back(only) == 1) {
                funnel(function, &inside, header);
            }
        }
    }

    /// Passes every value that is used after its loop through parameters of the exits.
    pub fn close(&self, function: &mut Function) {
        let homes = homes(function, &self.cfg);
        let outermost_left = |value: Value, user: Block| {
            let around = homes[value].into_iter().flat_map(|home| self.loops.around(home));
            around.take_while(|&id| !self.loops.contains(id, user)).last()
        };
        let leaving = |value, user| outermost_left(value, user).map(|id| (value, user, id));
        let mut pending = Vec::new();
        for &block in self.cfg.order() {
            pending.extend(uses(function, block).filter_map(|value| leaving(value, block)));
        }
        if pending.is_empty() {
            return;
        }

        // Walking back from the uses finds just the exits that a value is live at. A loop may have
        // a thousand, each for a value of its own.
        let (fringes, mut crossings) = (Fringes::new(self), BTreeSet::new());
        while let Some((value, user, id)) = pending.pop() {
            let top = fringes.above(id, user);
            if crossings.insert((value, top)) {
                let sources = self.cfg.predecessors(top).iter();
                pending.extend(sources.filter_map(|&from| leaving(value, from)));
            }
        }

        let mut variables = SecondaryMap::<Value, Option<Variable>>::new();
        let mut arrivals = BTreeMap::<Block, Vec<(Variable, Value)>>::new();
        for (value, exit) in crossings {
            let &[from] = self.cfg.predecessors(exit) else { continue };
            let (home, ty) = (homes[value].expect("it is in a loop"), function.ty(value));
            let variable = *variables[value].get_or_insert_with(|| {
                let variable = function.variables.push(ty);
                Builder::new(function, home).write(variable, value);
                variable
            });
            edge_to_mut(function, from, exit).args.push(value);
            arrivals.entry(exit).or_default().push((variable, function.add_param(exit, ty)));
        }
        for &block in self.cfg.order() {
            read_instead(function, block, |_, value| {
                variables[value].filter(|_| outermost_left(value, block).is_some())
            });
        }
        for (exit, written) in arrivals {
            prepend(function, exit, |out| written.iter().for_each(|&(to, it)| out.write(to, it)));
        }
        ssa::construct(function);
        dce(function);
    }
}

/// A loop's *fringe* is the blocks outside it whose nearest dominator is inside: its exits, and the
/// places where they join.
struct Fringes {
    /// Each block's position in the dominator tree's preorder, by which the fringes are sorted.
    positions: SecondaryMap<Block, usize>,
    blocks: SecondaryMap<Loop, Vec<Block>>,
}

impl Fringes {
    fn new(Nest { dominators, loops, .. }: &Nest) -> Self {
        let mut fringes = Self { positions: SecondaryMap::new(), blocks: SecondaryMap::new() };
        for (position, &block) in dominators.preorder().iter().enumerate() {
            fringes.positions[block] = position;
            let around = dominators.parent(block).into_iter().flat_map(|it| loops.around(it));
            for id in around.take_while(|&id| !loops.contains(id, block)) {
                fringes.blocks[id].push(block);
            }
        }
        fringes
    }

    /// The block of the loop's fringe that dominates `block`, which comes after the loop.
    fn above(&self, id: Loop, block: Block) -> Block {
        let fringe = &self.blocks[id];
        fringe[fringe.partition_point(|&top| self.positions[top] <= self.positions[block]) - 1]
    }
}

/// A value that one iteration hands to the next.
#[derive(Clone, Copy)]
pub struct Carried {
    pub param: Value,
    pub first: Value,
    pub next: Value,
}

fn edge_to(function: &Function, from: Block, to: Block) -> &Edge {
    let mut edges = function.blocks[from].terminator.edges().iter();
    edges.find(|edge| edge.block == to).expect("the blocks are joined")
}

/// The first edge from one block to another.
pub fn edge_to_mut(function: &mut Function, from: Block, to: Block) -> &mut Edge {
    let mut edges = function.blocks[from].terminator.edges_mut().iter_mut();
    edges.find(|edge| edge.block == to).expect("the blocks are joined")
}

/// Sends the edges from `sources` to `target` through one new block.
fn funnel(function: &mut Function, sources: &[Block], target: Block) {
    let funnel = function.add_block();
    let mut onward = Edge::from(target);
    let edges_in = |&from: &Block| function.successors(from).filter(|&to| to == target).count();
    if sources.iter().map(edges_in).sum::<usize>() == 1 {
        onward = std::mem::replace(edge_to_mut(function, sources[0], target), funnel.into());
    } else {
        for index in 0..function.blocks[target].params.len() {
            let ty = function.ty(function.blocks[target].params[index]);
            onward.args.push(function.add_param(funnel, ty));
        }
        for &from in sources {
            let edges = function.blocks[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.block == target).for_each(|edge| edge.block = funnel);
        }
    }
    function.blocks[funnel].terminator = Terminator::Jump(onward);
}
