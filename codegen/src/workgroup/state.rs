//! Decides how each value that is live at a cut gets across it.
//!
//! - What follows cheaply from ids and uniform values is recomputed, and so keeps its stride.
//! - Any other uniform value is kept once per group.
//! - The rest are kept in arrays with an element per item. A loop's parameter shares the array of
//!   its arguments where it can, so that a value which a region leaves alone is not copied.
//!
//! A load is never repeated: another item may have stored there since.

use gantry_ir::analysis::divergence::Divergence;
use gantry_ir::{BinOp, Block, Cfg, EntitySet, Function, Op, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;

/// The most operations that one value is recomputed with.
const MAX_RECOMPUTED: u32 = 24;

/// Where a value is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keeping {
    Cell,
    Array(usize),
}

pub(super) struct State {
    /// What the region that starts at each cut needs, the block's parameters included.
    pub kept: SecondaryMap<Block, Vec<(Value, Keeping)>>,
    /// The values that are recomputed in each block that uses them.
    pub cheap: EntitySet<Value>,
    /// The element type of each array.
    pub arrays: Vec<Type>,
    /// The block that defines each value, but for those that are available everywhere.
    pub home: SecondaryMap<Value, Option<Block>>,
}

impl State {
    pub fn new(kernel: &Function, divergence: &Divergence, cuts: &EntitySet<Block>) -> Self {
        let cfg = Cfg::new(kernel);
        let mut home = SecondaryMap::new();
        for &block in cfg.order() {
            let data = &kernel.blocks[block];
            let params = if block == kernel.entry { &[][..] } else { &data.params };
            params.iter().chain(&data.insts).for_each(|&value| home[value] = Some(block));
        }
        let cheap = cheap_values(kernel, &cfg, divergence);
        let mut live = live_at_cuts(kernel, &cfg, cuts, &home, &cheap);
        let mut arrays = Arrays::new(kernel, &cfg);

        let mut kept = SecondaryMap::<Block, Vec<_>>::new();
        for &cut in cfg.order()[1..].iter().filter(|&&block| cuts.contains(block)) {
            let needed = live[cut].drain(..).chain(kernel.blocks[cut].params.iter().copied());
            let (uniform, varying): (Vec<_>, _) =
                needed.partition(|&value| divergence.shape(value).is_uniform());
            kept[cut].extend(uniform.into_iter().map(|value| (value, Keeping::Cell)));
            kept[cut].extend(arrays.assign(kernel, varying));
        }
        Self { kept, cheap, arrays: arrays.types, home }
    }

    pub fn in_arrays(&self, cut: Block) -> impl Iterator<Item = Value> {
        self.kept[cut].iter().filter(|(_, place)| *place != Keeping::Cell).map(|&(value, _)| value)
    }
}

/// Walks back from each value's uses to its definition, and notes the cuts on the way. A use of
/// a cheap value is a use of what it is recomputed from.
fn live_at_cuts(
    kernel: &Function,
    cfg: &Cfg,
    cuts: &EntitySet<Block>,
    home: &SecondaryMap<Value, Option<Block>>,
    cheap: &EntitySet<Value>,
) -> SecondaryMap<Block, Vec<Value>> {
    let mut uses = Vec::new();
    for &block in cfg.order() {
        let data = &kernel.blocks[block];
        let operands = data.insts.iter().flat_map(|&value| kernel.args(value)).copied();
        let mut pending: Vec<Value> = operands.chain(data.terminator.uses()).collect();
        while let Some(used) = pending.pop() {
            match home[used] {
                Some(home) if home != block && cheap.contains(used) => {
                    pending.extend(kernel.args(used))
                }
                Some(home) if home != block => uses.push((used, block)),
                _ => {}
            }
        }
    }
    uses.sort_unstable();

    let mut live = SecondaryMap::<Block, Vec<Value>>::new();
    let mut last_seen = SecondaryMap::<Block, Option<Value>>::new();
    for (value, block) in uses {
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            if home[value] != Some(block) && last_seen[block].replace(value) != Some(value) {
                if cuts.contains(block) {
                    live[block].push(value);
                }
                pending.extend(cfg.predecessors(block));
            }
        }
    }
    live
}

/// The values that are better recomputed than kept.
fn cheap_values(kernel: &Function, cfg: &Cfg, divergence: &Divergence) -> EntitySet<Value> {
    #[derive(Clone, Copy, Default)]
    struct Cost {
        operations: u32,
        /// How many values it would take arrays for.
        arrays: u32,
    }
    let mut costs = SecondaryMap::<Value, Option<Cost>>::new();
    for &param in kernel.params() {
        costs[param] = Some(Cost::default());
    }
    let mut cheap = EntitySet::new();
    for &value in cfg.order().iter().flat_map(|&block| &kernel.blocks[block].insts) {
        let (op, ty) = (kernel.op(value), kernel.ty(value));
        let mut cost = Cost { operations: 1, arrays: 0 };
        for &arg in kernel.args(value) {
            let kept = Cost { operations: 0, arrays: (!divergence.shape(arg).is_uniform()).into() };
            let operand = costs[arg].unwrap_or(kept);
            cost.operations += operand.operations;
            cost.arrays += operand.arrays;
        }
        let divides =
            matches!(op, Op::Binary(BinOp::SDiv | BinOp::UDiv | BinOp::SRem | BinOp::URem));
        let is_slow = ty.is_float() || divides && kernel.bits(kernel.args(value)[1]).is_none();
        // An address is kept as its index, which is narrower and does not hide the base.
        let may_keep = u32::from(ty.is_ptr() || ty == Type::I64);
        let pays = divergence.shape(value).is_uniform() || !is_slow && cost.arrays <= may_keep;
        if op.is_pure() && pays && cost.operations <= MAX_RECOMPUTED {
            costs[value] = Some(cost);
            cheap.insert(value);
        }
    }
    cheap
}

/// Hands out arrays. A region loads all that it needs before it stores anything, so any choice is
/// right that gives the values at one cut different arrays.
struct Arrays {
    types: Vec<Type>,
    /// Links each value towards the one that stands for its web of parameters and arguments.
    web: SecondaryMap<Value, Option<Value>>,
    /// The array that a value, or the web that it stands for, had last.
    last: FxHashMap<Value, usize>,
    last_of_web: FxHashMap<Value, usize>,
}

impl Arrays {
    fn new(kernel: &Function, cfg: &Cfg) -> Self {
        let (last, last_of_web) = Default::default();
        let mut arrays = Self { types: Vec::new(), web: SecondaryMap::new(), last, last_of_web };
        for edge in cfg.order().iter().flat_map(|&block| kernel.blocks[block].terminator.edges()) {
            for (&param, &arg) in kernel.blocks[edge.block].params.iter().zip(&edge.args) {
                let [param, arg] = [param, arg].map(|value| arrays.web_of(value));
                if param != arg && !kernel.op(arg).is_floating() {
                    arrays.web[arg] = Some(param);
                }
            }
        }
        arrays
    }

    fn web_of(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.web[value] {
            self.web[value] = self.web[next].or(Some(next));
            value = next;
        }
        value
    }

    fn assign(&mut self, kernel: &Function, values: Vec<Value>) -> Vec<(Value, Keeping)> {
        let mut taken = vec![false; self.types.len()];
        let mut chosen = vec![None; values.len()];
        let mut free_from = FxHashMap::<Type, usize>::default();
        for preference in 0..3 {
            for (&value, choice) in values.iter().zip(&mut chosen).filter(|(_, c)| c.is_none()) {
                let (ty, web) = (kernel.ty(value), self.web_of(value));
                let wanted = match preference {
                    0 => self.last.get(&value).copied(),
                    1 => self.last_of_web.get(&web).copied(),
                    _ => {
                        let from = free_from.entry(ty).or_default();
                        let free = (*from..taken.len()).find(|&i| !taken[i] && self.types[i] == ty);
                        *from = free.unwrap_or(taken.len());
                        if free.is_none() {
                            self.types.push(ty);
                            taken.push(false);
                        }
                        Some(*from)
                    }
                };
                if let Some(array) = wanted.filter(|&array| !taken[array]) {
                    (taken[array], *choice) = (true, Some(array));
                    self.last.insert(value, array);
                    self.last_of_web.insert(web, array);
                }
            }
        }
        values.into_iter().zip(chosen.into_iter().flatten().map(Keeping::Array)).collect()
    }
}
