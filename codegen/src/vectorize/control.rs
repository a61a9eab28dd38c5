//! Emits the control flow that the divergence analysis planned.
//!
//! Each source block becomes a run of code that starts with a test of its mask, unless it has
//! the lanes of its parent. Masks and block parameters are variables: an edge writes them, blending
//! where other lanes are waiting already.

use gantry_ir::analysis::divergence::Trust;
use gantry_ir::{BinOp, Block, Edge, SecondaryMap, Terminator, Type, Value, Variable};
use smallvec::SmallVec;

use super::{Form, MAX_ROWS, Widener};

/// The variables behind one row of a parameter's [`Form`].
#[derive(Clone, Default)]
struct Carrier {
    first: Option<Variable>,
    /// One, unless it is a source vector that is kept [whole](super::whole).
    pieces: SmallVec<[Variable; 1]>,
}

struct Lineariser<'a> {
    w: Widener<'a>,
    /// Where the code for each position starts. The last is the end of the body.
    starts: Vec<Block>,
    masks: SecondaryMap<Block, Option<Value>>,
    mask_variables: SecondaryMap<Block, Option<Variable>>,
    carriers: SecondaryMap<Value, [Carrier; MAX_ROWS]>,
}

/// Emits the whole body and gives the block that follows it.
pub(super) fn linearise(w: Widener<'_>) -> Block {
    let order = &w.divergence.order;
    let mut starts = vec![w.b.block];
    starts.extend(order.blocks.iter().map(|_| w.b.function.add_block()));
    let mut lineariser = Lineariser {
        w,
        starts,
        masks: SecondaryMap::new(),
        mask_variables: SecondaryMap::new(),
        carriers: SecondaryMap::new(),
    };
    for &block in &order.blocks {
        lineariser.emit_block(block);
    }
    lineariser.starts[order.blocks.len()]
}

impl Lineariser<'_> {
    fn emit_block(&mut self, block: Block) {
        let (source, order) = (self.w.source, &self.w.divergence.order);
        self.w.b.block = self.starts[order.position(block) as usize];
        self.w.b.function.blocks[self.w.b.block].unroll = source.blocks[block].unroll;
        if block != source.entry {
            self.enter(block);
        }
        self.masks[block] = self.w.mask;
        for &value in &source.blocks[block].insts {
            for row in 0..self.w.rows_of(value) {
                self.w.row = row;
                self.w.widen(value);
            }
        }
        self.w.row = 0;
        for &child in order.children(block) {
            self.declare(child);
        }
        self.leave(block);
    }

    /// Makes the variables of `block` and gives them values, so that none is live before here.
    fn declare(&mut self, block: Block) {
        let w = &mut self.w;
        if w.divergence.shares_lanes_with(block).is_none() {
            let ty = Type::BOOL.with_lanes(w.lanes);
            let (variable, nobody) = (w.b.variable(ty), w.b.int(ty, 0));
            w.b.write(variable, nobody);
            self.mask_variables[block] = Some(variable);
        }
        for &param in &w.source.blocks[block].params {
            let (shape, ty) = (w.shape(param), w.source.ty(param));
            for row in 0..w.rows_of(param) {
                let types = w.piece_types(ty).filter(|_| shape.trust != Trust::Exact);
                let mut fresh = |ty| {
                    let (variable, undefined) = (w.b.variable(ty), w.b.function.undef(ty));
                    w.b.write(variable, undefined);
                    variable
                };
                self.carriers[param][row] = Carrier {
                    first: shape.has_first().then(|| fresh(ty)),
                    pieces: types.map(fresh).collect(),
                };
            }
        }
    }

    /// Finds the block's lanes, skips it if there are none, and reads its parameters.
    fn enter(&mut self, block: Block) {
        let (divergence, w) = (self.w.divergence, &mut self.w);
        w.mask = match self.mask_variables[block] {
            Some(variable) => Some(w.b.read(variable)),
            None => divergence.order.parent(block).and_then(|parent| self.masks[parent]),
        };
        let may_be_empty =
            self.mask_variables[block].is_some() && !divergence.is_divergent_header(block);
        if let Some(mask) = w.mask.filter(|_| may_be_empty) {
            let (any, body) = (w.any(mask), w.b.function.add_block());
            w.b.branch(any, body, self.starts[divergence.next(block, []) as usize]);
            w.b.block = body;
        }
        for &param in &w.source.blocks[block].params {
            for row in 0..w.rows_of(param) {
                let Carrier { first, pieces } = &self.carriers[param][row];
                w.forms[param][row] = Form { first: first.map(|it| w.b.read(it)), vector: None };
                if !pieces.is_empty() {
                    let pieces = pieces.iter().map(|&it| w.b.read(it)).collect();
                    w.row = row;
                    w.define_pieces(param, pieces);
                }
            }
        }
    }

    fn leave(&mut self, block: Block) {
        let (source, divergence) = (self.w.source, self.w.divergence);
        match &source.blocks[block].terminator {
            Terminator::Jump(edge) => self.take_together(block, edge),
            Terminator::Branch(condition, edges) if self.w.shape(*condition).is_uniform() => {
                let condition = self.w.first(*condition);
                let arms = [(); 2].map(|()| self.w.b.function.add_block());
                self.w.b.branch(condition, arms[0], arms[1]);
                for (arm, edge) in arms.into_iter().zip(edges) {
                    self.w.b.block = arm;
                    self.take_together(block, edge);
                }
            }
            Terminator::Branch(condition, edges) => {
                let holds = self.w.vector(*condition);
                let fails = self.w.b.not(holds);
                for (index, (edge, condition)) in edges.iter().zip([holds, fails]).enumerate() {
                    let lanes = self.w.active_where(condition);
                    let second_arrival = index == 1 && edge.block == edges[0].block;
                    let joins = second_arrival || divergence.is_awaited(block, edge.block);
                    // Lanes that go elsewhere may take the values too, which saves a mask: if they
                    // come later, they bring their own.
                    let writers = if second_arrival { lanes } else { self.w.mask_or_all() };
                    self.send(edge, lanes, joins.then_some(writers));
                }
                self.go_to(divergence.next(block, source.successors(block)));
            }
            Terminator::Return(_) | Terminator::Unreachable => {
                self.go_to(divergence.next(block, []));
            }
        }
    }

    fn take_together(&mut self, block: Block, edge: &Edge) {
        let (lanes, divergence) = (self.w.mask_or_all(), self.w.divergence);
        self.send(edge, lanes, divergence.is_awaited(block, edge.block).then_some(lanes));
        self.go_to(divergence.next(block, [edge.block]));
    }

    fn go_to(&mut self, position: u32) {
        self.w.b.jump(self.starts[position as usize]);
    }

    /// Sends `lanes` along `edge`. If they join others, only `writers` change the parameters.
    fn send(&mut self, edge: &Edge, lanes: Value, writers: Option<Value>) {
        let w = &mut self.w;
        if let Some(variable) = self.mask_variables[edge.block] {
            let waiting = writers.map(|_| w.b.read(variable));
            let all = waiting.map_or(lanes, |waiting| w.b.binary(BinOp::Or, waiting, lanes));
            w.b.write(variable, all);
        }
        for (&param, &arg) in w.source.blocks[edge.block].params.iter().zip(&edge.args) {
            for row in 0..w.rows_of(param) {
                w.row = row;
                let Carrier { first, pieces } = &self.carriers[param][row];
                if let Some(variable) = *first {
                    let value = w.first(arg);
                    w.b.write(variable, value);
                }
                if pieces.is_empty() {
                    continue;
                }
                let masks = writers.map(|writers| w.repeated(writers, w.source.ty(param).lanes));
                for (index, (&variable, mut value)) in pieces.iter().zip(w.pieces(arg)).enumerate()
                {
                    if let Some(masks) = &masks {
                        let waiting = w.b.read(variable);
                        value = w.b.select(masks[index], value, waiting);
                    }
                    w.b.write(variable, value);
                }
            }
        }
        w.row = 0;
    }
}
