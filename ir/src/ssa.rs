//! Turns variables into block parameters, and removes parameters that choose nothing.
//!
//! Parameters go where Cytron et al. put them, at the iterated dominance frontier of the writes,
//! but are made only when a read asks for one. So the result is pruned without a liveness
//! analysis, and a variable costs time in proportion to its own reads, writes and frontier.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::{Block, Cfg, Dominators, Function, Op, Type, Value, Variable};

/// Removes every [`Op::Read`] and [`Op::Write`]. Parameters that were already there are kept.
pub fn construct(function: &mut Function) {
    if function.variables.is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    let first_new = Value::new(function.values.len());
    let accesses = resolve_within_blocks(function, &cfg);
    let mut placer = Placer::new(&cfg);
    for (variable, accesses) in accesses.iter().filter(|(_, accesses)| !accesses.reads.is_empty()) {
        placer.place(function, variable, accesses);
    }
    function.variables.clear();
    function.forward_copies();
    remove_trivial_params_among(function, &cfg, |param| param >= first_new);
}

/// Removes each parameter that is always given the same value, or itself. Tells whether any was.
pub fn remove_trivial_params(function: &mut Function, cfg: &Cfg) -> bool {
    remove_trivial_params_among(function, cfg, |_| true)
}

fn remove_trivial_params_among(
    function: &mut Function,
    cfg: &Cfg,
    may_remove: impl Fn(Value) -> bool,
) -> bool {
    let mut removed = false;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order()[1..] {
            for index in 0..function.blocks[block].params.len() {
                let param = function.blocks[block].params[index];
                if function.op(param) == Op::Param
                    && may_remove(param)
                    && let Some(only) = only_argument(function, cfg, block, index)
                {
                    function.replace(param, only);
                    (changed, removed) = (true, true);
                }
            }
        }
    }
    if removed {
        retain_params(function, cfg, |function, param| function.op(param) == Op::Param);
        function.forward_copies();
    }
    removed
}

fn only_argument(function: &Function, cfg: &Cfg, block: Block, index: usize) -> Option<Value> {
    let param = function.blocks[block].params[index];
    let mut others = arguments(function, cfg, block, index)
        .map(|arg| function.resolve(arg))
        .filter(|&arg| arg != param);
    let first = others.next()?;
    others.all(|arg| arg == first).then_some(first)
}

/// What each edge to `block` passes to its `index`th parameter.
pub fn arguments<'a>(
    function: &'a Function,
    cfg: &'a Cfg,
    block: Block,
    index: usize,
) -> impl Iterator<Item = Value> + use<'a> {
    let sources = cfg.predecessors(block).iter();
    let edges = sources.flat_map(|&from| function.blocks[from].terminator.edges());
    edges.filter(move |edge| edge.block == block).map(move |edge| edge.args[index])
}

/// Drops the parameters that `keep` refuses, with their arguments. The function's own all stay.
pub fn retain_params(function: &mut Function, cfg: &Cfg, keep: impl Fn(&Function, Value) -> bool) {
    fn filter<'a, T>(kept: &'a [bool]) -> impl FnMut(&mut T) -> bool + use<'a, T> {
        let mut kept = kept.iter();
        move |_| kept.next() == Some(&true)
    }
    for &block in &cfg.order()[1..] {
        let params = &function.blocks[block].params;
        let kept: SmallVec<[bool; 16]> = params.iter().map(|&it| keep(function, it)).collect();
        if !kept.contains(&false) {
            continue;
        }
        function.blocks[block].params.retain_mut(filter(&kept));
        for &from in cfg.predecessors(block) {
            let edges = function.blocks[from].terminator.edges_mut();
            for edge in edges.iter_mut().filter(|edge| edge.block == block) {
                edge.args.retain(filter(&kept));
            }
        }
    }
}

/// What is left of a variable once each block has been looked at alone.
#[derive(Clone, Default)]
struct Accesses {
    /// The last write of each block that has one.
    writes: SmallVec<[(Block, Value); 2]>,
    /// The reads that no write precedes in their block.
    reads: SmallVec<[(Block, Value); 2]>,
}

/// Takes the accesses out of the blocks, and answers the reads that follow a write there.
fn resolve_within_blocks(function: &mut Function, cfg: &Cfg) -> SecondaryMap<Variable, Accesses> {
    let mut accesses = SecondaryMap::<_, Accesses>::with_capacity(function.variables.len());
    for &block in cfg.order() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&value| {
            let (Op::Read(variable) | Op::Write(variable)) = function.op(value) else {
                return true;
            };
            let Accesses { writes, reads } = &mut accesses[variable];
            let local = writes.last_mut().filter(|(at, _)| *at == block);
            match (function.args(value).first(), local) {
                (Some(&written), Some((_, current))) => *current = written,
                (Some(&written), None) => writes.push((block, written)),
                (None, Some((_, current))) => function.replace(value, *current),
                (None, None) => reads.push((block, value)),
            }
            false
        });
        function.blocks[block].insts = insts;
    }
    accesses
}

/// What one block means to the variable in hand.
#[derive(Clone, Copy, Default)]
struct Site {
    /// The other fields are stale unless this is the variable in hand.
    variable: Option<Variable>,
    written: Option<Value>,
    is_join: bool,
    param: Option<Value>,
}

struct Placer<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// The preorder positions of the blocks that each block dominates.
    subtrees: SecondaryMap<Block, (u32, u32)>,
    sites: SecondaryMap<Block, Site>,
    /// From each preorder position on, the nearest dominator that writes or joins the variable.
    nearest: Vec<(u32, Option<Block>)>,
    /// Blocks whose new parameter has no arguments yet.
    unfilled: Vec<Block>,
}

impl<'a> Placer<'a> {
    fn new(cfg: &'a Cfg) -> Self {
        let dominators = Dominators::new(cfg);
        let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        for &block in cfg.order() {
            for &from in cfg.predecessors(block) {
                let climb = std::iter::successors(Some(from), |&at| dominators.parent(at));
                for at in climb.take_while(|&at| Some(at) != dominators.parent(block)) {
                    if frontiers[at].last() == Some(&block) {
                        break;
                    }
                    frontiers[at].push(block);
                }
            }
        }
        let mut subtrees = SecondaryMap::<Block, (u32, u32)>::new();
        for (position, &block) in dominators.preorder().iter().enumerate().rev() {
            let last_child = dominators.children(block).last();
            let end = last_child.map_or(position as u32 + 1, |&child| subtrees[child].1);
            subtrees[block] = (position as u32, end);
        }
        let (sites, nearest, unfilled) = Default::default();
        Self { cfg, dominators, frontiers, subtrees, sites, nearest, unfilled }
    }

    fn place(&mut self, function: &mut Function, variable: Variable, accesses: &Accesses) {
        let ty = function.variables[variable];
        let sites = self.mark_sites(variable, &accesses.writes);
        self.index_sites(sites);
        for &(block, read) in &accesses.reads {
            let site = self.sites[block];
            let value = if site.variable == Some(variable) && site.is_join {
                self.param(function, block, ty)
            } else {
                self.value_after(function, self.dominators.parent(block), ty)
            };
            function.replace(read, value);
        }
        while let Some(block) = self.unfilled.pop() {
            for &from in self.cfg.predecessors(block) {
                let value = self.value_after(function, Some(from), ty);
                let edges = function.blocks[from].terminator.edges_mut();
                for edge in edges.iter_mut().filter(|edge| edge.block == block) {
                    edge.args.push(value);
                }
            }
        }
    }

    /// Marks and lists the blocks that write the variable, and their iterated frontier.
    fn mark_sites(&mut self, variable: Variable, writes: &[(Block, Value)]) -> Vec<Block> {
        let fresh = Site { variable: Some(variable), ..Site::default() };
        let mut sites = Vec::with_capacity(2 * writes.len());
        for &(block, value) in writes {
            self.sites[block] = Site { written: Some(value), ..fresh };
            sites.push(block);
        }
        let mut next = 0;
        while let Some(&block) = sites.get(next) {
            next += 1;
            for &join in &self.frontiers[block] {
                if self.sites[join].variable != Some(variable) {
                    self.sites[join] = fresh;
                    sites.push(join);
                }
                self.sites[join].is_join = true;
            }
        }
        sites
    }

    fn index_sites(&mut self, mut sites: Vec<Block>) {
        sites.sort_unstable_by_key(|&block| self.subtrees[block].0);
        self.nearest.clear();
        self.nearest.push((0, None));
        let mut open = SmallVec::<[Block; 8]>::new();
        for site in sites.into_iter().map(Some).chain([None]) {
            let start = site.map_or(u32::MAX, |block| self.subtrees[block].0);
            while let Some(end) = open.last().map(|&block| self.subtrees[block].1)
                && end <= start
            {
                open.pop();
                self.nearest.push((end, open.last().copied()));
            }
            open.extend(site);
            self.nearest.push((start, site));
        }
    }

    /// The variable's value at the end of `block`, or before the entry.
    fn value_after(&mut self, function: &mut Function, block: Option<Block>, ty: Type) -> Value {
        let site = block.and_then(|block| {
            let position = self.subtrees[block].0;
            self.nearest[self.nearest.partition_point(|&(from, _)| from <= position) - 1].1
        });
        match site {
            Some(site) => {
                self.sites[site].written.unwrap_or_else(|| self.param(function, site, ty))
            }
            None => function.undef(ty),
        }
    }

    fn param(&mut self, function: &mut Function, block: Block, ty: Type) -> Value {
        *self.sites[block].param.get_or_insert_with(|| {
            self.unfilled.push(block);
            function.add_param(block, ty)
        })
    }
}
