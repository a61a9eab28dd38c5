//! Finds which values and which paths differ between work-items that run together.
//!
//! The analysis simulates linearised control flow. Blocks are visited in [`Order`]. At a divergent
//! branch the lanes split: control goes to the earlier successor, and the lanes bound for the later
//! one *wait*. Everything else follows from who may be waiting where:
//!
//! - a block's parameters vary if lanes arrive while others wait there already;
//! - a loop is divergent if lanes wait at one of its exits when the rest go round again;
//! - all lanes are present in a block if none waits anywhere.
//!
//! This is the partial linearisation of Moll and Hack, with its deferral relation also serving as
//! the analysis of control dependence, so that the two cannot disagree.

mod order;
mod shape;

pub use order::{Order, prepare, prepared};
pub use shape::{Periodic, Shape, Trust, of_inst as shape_of_inst};
use smallvec::SmallVec;

use crate::{Block, Edge, EntitySet, Function, Op, SecondaryMap, Terminator, Value};

/// Lanes that may be waiting for the block at a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Waiting {
    position: u32,
    /// When the last of them may have come: `2p` on entering the block at `p`, `2p + 1` on leaving.
    since: u32,
}

/// Sorted by position, each at most once.
type Queue = SmallVec<[Waiting; 4]>;

fn enqueue(queue: &mut Queue, lanes: Waiting) {
    match queue.binary_search_by_key(&lanes.position, |other| other.position) {
        Ok(index) => queue[index].since = queue[index].since.max(lanes.since),
        Err(index) => queue.insert(index, lanes),
    }
}

#[derive(Clone)]
pub struct Divergence {
    pub order: Order,
    /// `None` until a value is seen; it stays so for a parameter that is only ever undefined.
    shapes: SecondaryMap<Value, Option<Shape>>,
    /// For each position, who may wait elsewhere while that block runs.
    queues: Vec<Queue>,
    divergent_headers: EntitySet<Block>,
    steady: EntitySet<Value>,
}

impl Divergence {
    /// Analyses a [`prepare`]d function. `seed` gives the shapes of the values where differences
    /// start; those of its parameters that it leaves out are uniform.
    pub fn new(function: &Function, seed: impl Fn(Value) -> Option<Shape>) -> Self {
        Self::assuming(function, seed, EntitySet::new())
    }

    /// The same for items that are all within one period of the [`Periodic`] values in `steady`.
    pub fn assuming(
        function: &Function,
        seed: impl Fn(Value) -> Option<Shape>,
        steady: EntitySet<Value>,
    ) -> Self {
        let order = Order::new(function);
        let mut analysis = Self {
            queues: vec![Queue::new(); order.blocks.len() + 1],
            order,
            shapes: SecondaryMap::with_capacity(function.values.len()),
            divergent_headers: EntitySet::new(),
            steady,
        };
        for &param in function.params() {
            analysis.shapes[param] = Some(seed(param).unwrap_or_default());
        }
        while analysis.sweep(function, &seed) {}
        analysis
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or_default()
    }

    /// Whether lanes may leave the loop that `header` heads at different times.
    pub fn is_divergent_header(&self, header: Block) -> bool {
        self.divergent_headers.contains(header)
    }

    /// Whether every lane is in `block` whenever one is.
    pub fn is_converged(&self, block: Block) -> bool {
        self.queue(block).is_empty()
    }

    /// The block whose lanes are always exactly those of `block`, if its parent is one.
    pub fn shares_lanes_with(&self, block: Block) -> Option<Block> {
        self.order.parent(block).filter(|&parent| {
            let entered = 2 * self.order.position(parent);
            self.queue(block).iter().all(|lanes| lanes.since <= entered)
        })
    }

    /// Whether other lanes may already wait for `target` while `block` runs.
    pub fn is_awaited(&self, block: Block, target: Block) -> bool {
        let position = self.order.position(target);
        self.queue(block).binary_search_by_key(&position, |lanes| lanes.position).is_ok()
    }

    /// The blocks that other lanes may wait for while `block` runs. Some may also have returned.
    pub fn awaited(&self, block: Block) -> impl Iterator<Item = Block> {
        let positions = self.queue(block).iter().map(|lanes| lanes.position as usize);
        positions.filter_map(|position| self.order.blocks.get(position).copied())
    }

    /// The position that control goes to from `block` when its own lanes go to `targets`.
    pub fn next(&self, block: Block, targets: impl IntoIterator<Item = Block>) -> u32 {
        let own = targets.into_iter().map(|target| self.order.position(target));
        let waiting = self.queue(block).first().map(|lanes| lanes.position);
        own.chain(waiting).min().unwrap_or(self.order.end())
    }

    fn queue(&self, block: Block) -> &Queue {
        &self.queues[self.order.position(block) as usize]
    }

    /// Visits every block once. Says whether a back edge brought news.
    fn sweep(&mut self, function: &Function, seed: &impl Fn(Value) -> Option<Shape>) -> bool {
        let mut news = false;
        for position in 0..self.order.end() {
            let block = self.order.blocks[position as usize];
            let data = &function.blocks[block];
            if self.is_divergent_header(block) {
                self.await_exits(function, block);
            }
            for &value in &data.insts {
                let derived = || shape::of_inst(function, value, |arg| self.shape(arg));
                let given = seed(value).or_else(|| self.steady_shape(function, value));
                self.shapes[value] = Some(given.unwrap_or_else(derived));
            }
            if self.shares_lanes_with(block).is_none() {
                self.depart(position, &[]);
            }
            // Whoever passes a barrier has the whole group with them.
            if data.insts.iter().any(|&value| function.op(value) == Op::Barrier) {
                self.queues[position as usize].clear();
            }
            news |= self.leave(function, block);
        }
        news
    }

    fn steady_shape(&self, function: &Function, value: Value) -> Option<Shape> {
        let periodic = self.steady.contains(value).then(|| Periodic::of(function, value))??;
        periodic.within_period(self.shape(periodic.operand))
    }

    fn await_exits(&mut self, function: &Function, header: Block) {
        let (order, loops) = (&self.order, &self.order.loops);
        let Some(id) = loops.headed_by(header) else { return };
        let at = order.position(header);
        let past = at + loops[id].blocks.len() as u32;
        for target in loops[id].blocks.iter().flat_map(|&block| function.successors(block)) {
            let position = order.position(target);
            if position >= past {
                enqueue(&mut self.queues[at as usize], Waiting { position, since: 2 * at });
            }
        }
    }

    fn leave(&mut self, function: &Function, block: Block) -> bool {
        let position = self.order.position(block);
        match &function.blocks[block].terminator {
            Terminator::Jump(edge) if self.order.position(edge.block) <= position => {
                let entered = 2 * self.order.position(edge.block);
                let some_left = self.queue(block).iter().any(|lanes| lanes.since > entered);
                let newly_divergent = some_left && self.divergent_headers.insert(edge.block);
                return self.pass_args(function, edge, false) || newly_divergent;
            }
            Terminator::Branch(condition, edges) if !self.shape(*condition).is_uniform() => {
                for (index, edge) in edges.iter().enumerate() {
                    let second_arrival = index == 1 && edge.block == edges[0].block;
                    let joins = second_arrival || self.is_awaited(block, edge.block);
                    self.pass_args(function, edge, joins);
                }
                self.depart(position, &edges.each_ref().map(|e| self.order.position(e.block)));
            }
            Terminator::Return(_) | Terminator::Unreachable => {
                self.depart(position, &[self.order.end()]);
            }
            uniform => {
                for edge in uniform.edges() {
                    self.pass_args(function, edge, self.is_awaited(block, edge.block));
                    self.depart(position, &[self.order.position(edge.block)]);
                }
            }
        }
        false
    }

    /// Sends the lanes of the block at `from` to `targets`, and control to the earliest block that
    /// anyone waits for.
    fn depart(&mut self, from: u32, targets: &[u32]) {
        let mut queue = self.queues[from as usize].clone();
        for &position in targets {
            enqueue(&mut queue, Waiting { position, since: 2 * from + 1 });
        }
        if let Some((next, rest)) = queue.split_first() {
            for &lanes in rest {
                enqueue(&mut self.queues[next.position as usize], lanes);
            }
        }
    }

    fn pass_args(&mut self, function: &Function, edge: &Edge, joins: bool) -> bool {
        let mut changed = false;
        for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
            let old = self.shapes[param];
            let given = (function.op(arg) != Op::Undef).then(|| self.shape(arg));
            let met = old.into_iter().chain(given).reduce(Shape::meet);
            self.shapes[param] = met.map(|shape| if joins { shape.mixed() } else { shape });
            changed |= self.shapes[param] != old;
        }
        changed
    }
}
