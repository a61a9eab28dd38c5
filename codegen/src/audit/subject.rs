//! A copy of the IR, with what the analyses say of it written down.

use gantry_ir::analysis::divergence::{self, Order};
use gantry_ir::analysis::facts::Facts;
use gantry_ir::analysis::origin::Origins;
use gantry_ir::{Block, Cfg, FuncId, Function, Module, PrimaryMap, SecondaryMap, Value, Wrap};
use rustc_hash::FxHashMap;

use super::values::{Lane, RangeClaims};
use crate::vectorize::Chunk;

pub struct Stage {
    /// The pass that comes next.
    pub pass: String,
    /// It has no functions: they are the subjects.
    pub module: Module,
    pub subjects: PrimaryMap<FuncId, Subject>,
    /// By the block of the entry that each starts with.
    pub chunks: FxHashMap<Block, (Chunk, Subject)>,
    /// Whether the entry loops over work-items, rather than being the code of one.
    pub runs_spans: bool,
}

pub struct Subject {
    pub function: Function,
    /// Where each value's lanes start among a frame's.
    pub starts: SecondaryMap<Value, u32>,
    /// A new frame's lanes, with the constants in place.
    pub lanes: Vec<Lane>,
    /// Only if items run it side by side.
    pub order: Option<Order>,
    pub origins: Origins,
    pub ranges: RangeClaims,
}

impl Stage {
    pub fn new(pass: &str, module: &Module, facts: &Facts, chunks: Vec<Chunk>) -> Self {
        let mut module = module.clone();
        let runs_spans = crate::workgroup::runs_spans(module.entry());
        if runs_spans || !chunks.is_empty() {
            // Lane 0 stands for the others modulo 2^32, even where its own promises do not hold.
            module.entry_mut().values.values_mut().for_each(|inst| inst.wrap = Wrap::MAY);
        }
        let subject = |mut function: Function| {
            let has_teams = function.insts().any(|value| is_collective(&function, value));
            if has_teams {
                divergence::prepare(&mut function);
            }
            let order = has_teams.then(|| Order::new(&function));
            // No pass asks for ranges once the items are in loops.
            let ranges = (!runs_spans).then(|| RangeClaims::new(&function, facts));
            Subject { ranges: ranges.unwrap_or_default(), ..Subject::new(function, facts, order) }
        };
        let functions = std::mem::take(&mut module.functions);
        let subjects = functions.into_iter().map(|(_, function)| subject(function)).collect();
        let chunks = chunks.into_iter().map(|chunk| {
            let body =
                Subject::new(chunk.body.clone(), facts, Some(chunk.divergence.order.clone()));
            (chunk.start, (chunk, body))
        });
        Self { pass: pass.into(), module, subjects, chunks: chunks.collect(), runs_spans }
    }
}

impl Subject {
    fn new(function: Function, facts: &Facts, order: Option<Order>) -> Self {
        let cfg = Cfg::new(&function);
        let blocks = cfg.order().iter().map(|&block| &function.blocks[block]);
        let floating = function.values.keys().filter(|&value| function.op(value).is_floating());
        let (mut starts, mut lanes) = (SecondaryMap::new(), Vec::new());
        for value in
            blocks.flat_map(|it| it.params.iter().chain(&it.insts)).copied().chain(floating)
        {
            let ty = function.ty(value);
            let lane = function.bits(value).map_or(Lane::undefined(ty), Lane::of);
            starts[value] = lanes.len() as u32;
            lanes.extend(std::iter::repeat_n(lane, ty.lanes.into()));
        }
        let origins = Origins::new(&function, &cfg, facts);
        Self { function, starts, lanes, order, origins, ranges: RangeClaims::default() }
    }

    /// Names an instruction in a report.
    pub fn describe(&self, value: Value) -> String {
        format!("`{}` of '{}'", self.function.display_inst(value), self.function.name)
    }
}

/// Whether the items of a sub-group do it together.
pub fn is_collective(function: &Function, value: Value) -> bool {
    function.op(value).is_convergent() && function.op(value) != gantry_ir::Op::Barrier
}
