//! How often each loop goes round, as far as constants tell.

use gantry_ir::analysis::divergence::Order;
use gantry_ir::{BinOp, Block, Function, Loop, Op, SecondaryMap, Terminator, Value};

/// The guess for a loop whose count is not known.
const USUAL_TRIPS: f32 = 16.0;
/// Keeps the products of deep nests finite.
const MOST_RUNS: f32 = 1e15;

pub struct Trips {
    known: SecondaryMap<Loop, Option<f32>>,
    runs: SecondaryMap<Block, f32>,
}

impl Trips {
    pub fn new(function: &Function, order: &Order) -> Self {
        let mut trips = Self { known: SecondaryMap::new(), runs: SecondaryMap::with_default(1.0) };
        for &block in &order.blocks {
            if let Some(id) = order.loops.headed_by(block) {
                trips.known[id] = count(function, order, id);
            }
            let runs: f32 = order.loops.around(block).map(|id| trips.of(id)).product();
            trips.runs[block] = runs.min(MOST_RUNS);
        }
        trips
    }

    pub fn known(&self, id: Loop) -> Option<f32> {
        self.known[id]
    }

    pub fn of(&self, id: Loop) -> f32 {
        self.known[id].unwrap_or(USUAL_TRIPS)
    }

    /// How often one work-item runs `block`, if it takes every side of every branch.
    pub fn runs(&self, block: Block) -> f32 {
        self.runs[block]
    }
}

/// For a loop, rotated or not, that compares a counter with a constant. A start that is not known
/// is taken for zero.
fn count(function: &Function, order: &Order, id: Loop) -> Option<f32> {
    let data = &order.loops[id];
    let arguments = |from: Block| {
        let mut edges = function.blocks[from].terminator.edges().iter();
        edges.find(|edge| edge.block == data.header).map(|edge| &edge.args)
    };
    let (firsts, nexts) = (arguments(order.parent(data.header)?)?, arguments(data.latches[0])?);
    let params = &function.blocks[data.header].params;
    let trips_to = |mut counter: Value, limit: Value| {
        while matches!(function.op(counter), Op::Convert(_) | Op::Binary(BinOp::Add)) {
            counter = function.args(counter)[0];
        }
        let index = params.iter().position(|&param| param == counter)?;
        let (Op::Binary(BinOp::Add), &[_, step]) =
            (function.op(nexts[index]), function.args(nexts[index]))
        else {
            return None;
        };
        let distance =
            function.signed(limit)?.checked_sub(function.signed(firsts[index]).unwrap_or(0))?;
        distance.checked_div(function.signed(step)?).filter(|&trips| trips > 0)
    };
    let exit_test = |&block: &Block| match &function.blocks[block].terminator {
        Terminator::Branch(test, edges)
            if edges.iter().any(|edge| !order.loops.contains(id, edge.block)) =>
        {
            let (Op::Compare(_), &[a, b]) = (function.op(*test), function.args(*test)) else {
                return None;
            };
            trips_to(a, b).or_else(|| trips_to(b, a))
        }
        _ => None,
    };
    let own = data.blocks.iter().filter(|&&block| order.loops.innermost(block) == Some(id));
    own.filter_map(exit_test).min().map(|trips| trips as f32)
}
