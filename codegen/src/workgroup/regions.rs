//! Copies the code from each cut up to the next ones into an item function of its own.
//!
//! After its ids, such a function takes the values of the cells that it reads, then pointers to
//! those that it writes. If it has several exits, one more cell says which region is next.
//!
//! Items that return while the others go on to a barrier break the rules, but GPUs let them. So
//! where that may happen, each item has a flag, and later regions leave out those that are gone.

use gantry_ir::analysis::divergence::Divergence;
use gantry_ir::analysis::origin::Origins;
use gantry_ir::{
    BinOp, Block, Builder, Cast, Cfg, Cond, Edge, Effect, EntitySet, Function, Global, Op, Scalar,
    Space, Terminator, Type, Value, Variable, ssa,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::PARAMS;
use super::state::{Keeping, State};
use super::{Config, Objects, address_of};
use crate::vectorize::ITEM;

/// Something that is kept once per group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Value(Value, Type),
    /// The index of the exit that was taken; one more than the last if all items returned.
    Exit,
}

impl Cell {
    pub fn stored_type(self) -> Type {
        match self {
            Self::Value(_, ty) => stored_type(ty),
            Self::Exit => Type::I32,
        }
    }
}

pub(super) struct Region {
    pub function: Function,
    pub reads: Vec<Cell>,
    pub writes: Vec<Cell>,
    /// The indices of the regions that may follow.
    pub exits: Vec<usize>,
    /// All items would do the same, so one does it.
    pub runs_once: bool,
}

/// The one region of a kernel without barriers.
pub(super) fn whole(function: Function) -> Vec<Region> {
    vec![Region { function, reads: vec![], writes: vec![], exits: vec![], runs_once: false }]
}

/// The part of the kernel between one cut and the next ones.
struct Outline {
    /// In reverse postorder, so the cut first.
    blocks: Vec<Block>,
    exits: Vec<Block>,
    returns: bool,
    /// Some items may return and others not.
    loses_items: bool,
    /// Some items may have returned before.
    has_lost_items: bool,
}

/// The first region is the entry's.
pub(super) fn extract(
    kernel: &Function,
    divergence: &Divergence,
    cuts: &EntitySet<Block>,
    state: &State,
    objects: &mut Objects,
    config: &Config,
) -> Vec<Region> {
    let cfg = Cfg::new(kernel);
    let starts = cfg.order().iter().copied().filter(|&block| cuts.contains(block));
    let mut outlines: Vec<Outline> =
        starts.map(|cut| outline(kernel, divergence, &cfg, cuts, cut)).collect();
    let index: FxHashMap<Block, usize> =
        outlines.iter().enumerate().map(|(index, outline)| (outline.blocks[0], index)).collect();
    let mut pending: Vec<Block> =
        outlines.iter().filter(|o| o.loses_items).flat_map(|o| o.exits.clone()).collect();
    let tracks_items = !pending.is_empty();
    while let Some(cut) = pending.pop() {
        let outline = &mut outlines[index[&cut]];
        if !std::mem::replace(&mut outline.has_lost_items, true) {
            pending.extend(&outline.exits);
        }
    }

    let mut array =
        |ty| objects.add("", u64::from(stored_type(ty).bytes()) * config.group_capacity, 64);
    let arrays: Vec<Global> = state.arrays.iter().map(|&ty| array(ty)).collect();
    let origins = Origins::new(kernel, &cfg, config.facts);
    let present = tracks_items.then(|| array(Type::BOOL));
    let copy = |outline: &Outline| {
        let mut function = Function::new(&*kernel.name, &[Type::I64; PARAMS], Type::VOID);
        let entry = function.entry;
        let copier = Copier {
            b: Builder::new(&mut function, entry),
            kernel,
            state,
            origins: &origins,
            outline,
            arrays: &arrays,
            present,
            received: state.kept[outline.blocks[0]].iter().copied().collect(),
            current: outline.blocks[0],
            blocks: FxHashMap::default(),
            values: FxHashMap::default(),
            variables: FxHashMap::default(),
            pointers: Vec::new(),
            acts_alone: false,
        };
        let (reads, writes, acts_alone) = copier.copy(divergence);
        ssa::construct(&mut function);
        objects.tidy(&mut function, config);
        let exits = outline.exits.iter().map(|cut| index[cut]).collect();
        Region { function, reads, writes, exits, runs_once: !acts_alone }
    };
    outlines.iter().map(copy).collect()
}

fn outline(
    kernel: &Function,
    divergence: &Divergence,
    cfg: &Cfg,
    cuts: &EntitySet<Block>,
    cut: Block,
) -> Outline {
    let (mut blocks, mut exits, mut seen) = (vec![cut], Vec::new(), FxHashSet::default());
    let (mut next, mut returns, mut diverges) = (0, false, false);
    while let Some(&block) = blocks.get(next) {
        next += 1;
        let terminator = &kernel.blocks[block].terminator;
        returns |= terminator.edges().is_empty();
        diverges |= terminator.operand().is_some_and(|c| !divergence.shape(c).is_uniform());
        for target in kernel.successors(block).filter(|&target| seen.insert(target)) {
            if cuts.contains(target) { exits.push(target) } else { blocks.push(target) }
        }
    }
    blocks[1..].sort_by_key(|&block| cfg.position(block));
    let loses_items = returns && diverges && !exits.is_empty();
    Outline { blocks, exits, returns, loses_items, has_lost_items: false }
}

/// Truth values are kept in the form of the masks that they become.
fn stored_type(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(Scalar::I32) } else { ty }
}

struct Copier<'a> {
    b: Builder<'a>,
    kernel: &'a Function,
    state: &'a State,
    origins: &'a Origins,
    outline: &'a Outline,
    arrays: &'a [Global],
    /// The flags of the items that have not returned.
    present: Option<Global>,
    /// Where the values that cross the region's cut are.
    received: FxHashMap<Value, Keeping>,
    /// The kernel's block that is being copied.
    current: Block,
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
    /// For values that come in across the cut and, in a loop, are also defined here again.
    variables: FxHashMap<Value, Variable>,
    pointers: Vec<(Cell, Value)>,
    /// Whether it matters which item runs the region.
    acts_alone: bool,
}

impl Copier<'_> {
    /// Gives the cells read, the cells written, and whether every item must run.
    fn copy(mut self, divergence: &Divergence) -> (Vec<Cell>, Vec<Cell>, bool) {
        let (kernel, outline) = (self.kernel, self.outline);
        self.values.extend(kernel.params().iter().copied().zip(self.b.function.params().to_vec()));
        for &block in &outline.blocks {
            self.blocks.insert(block, self.b.function.add_block());
        }
        let start = self.blocks[&outline.blocks[0]];
        let guard = std::mem::replace(&mut self.b.block, start);
        let reads = self.receive();
        for &block in &outline.blocks {
            self.copy_block(block, divergence);
        }

        self.b.block = guard;
        match self.present {
            Some(present) if outline.blocks[0] == kernel.entry => {
                let yes = self.b.truth(true);
                self.store_element(present, yes);
                self.b.jump(start);
            }
            Some(present) if outline.has_lost_items && self.acts_alone => {
                let (is_present, gone) =
                    (self.load_element(present, Type::BOOL), self.b.function.add_block());
                self.b.branch(is_present, start, gone);
                self.b.function.blocks[gone].terminator = Terminator::Return(None);
            }
            _ => self.b.jump(start),
        }
        (reads, self.pointers.iter().map(|&(cell, _)| cell).collect(), self.acts_alone)
    }

    /// Loads the values that cross the region's cut, but for those that only pass by, which would
    /// cost every region a load for each. Gives the cells among them.
    fn receive(&mut self) -> Vec<Cell> {
        let (cut, touched) = (self.outline.blocks[0], self.used_or_moved());
        let mut kept = self.state.kept[cut].clone();
        kept.retain(|&(value, _)| touched.contains(&value) || self.is_defined_here(value));
        let mut reads = Vec::new();
        for &(value, place) in &kept {
            let ty = self.kernel.ty(value);
            let copy = match place {
                Keeping::Array(array) => self.load_element(self.arrays[array], ty),
                Keeping::Cell => {
                    reads.push(Cell::Value(value, ty));
                    let stored = self.b.function.add_param(self.b.function.entry, stored_type(ty));
                    self.restore(stored, ty)
                }
            };
            self.values.insert(value, self.origins.rebase(&mut self.b, value, copy));
        }
        for (value, _) in kept {
            if self.is_defined_here(value) && !self.kernel.blocks[cut].params.contains(&value) {
                let variable = self.b.variable(self.kernel.ty(value));
                self.b.write(variable, self.values[&value]);
                self.variables.insert(value, variable);
            }
        }
        reads
    }

    /// The values that the region uses, or that the next one expects in another place.
    fn used_or_moved(&self) -> FxHashSet<Value> {
        let (kernel, state) = (self.kernel, self.state);
        let expected = self.outline.exits.iter().flat_map(|&exit| &state.kept[exit]);
        let moved = expected.filter(|(value, place)| self.received.get(value) != Some(place));
        let mut pending: Vec<Value> = moved.map(|&(value, _)| value).collect();
        for data in self.outline.blocks.iter().map(|&block| &kernel.blocks[block]) {
            pending.extend(data.insts.iter().flat_map(|&value| kernel.args(value)));
            pending.extend(data.terminator.uses());
        }
        let mut found = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if found.insert(value) && state.cheap.contains(value) {
                pending.extend(kernel.args(value));
            }
        }
        found
    }

    fn is_defined_here(&self, value: Value) -> bool {
        self.state.home[value].is_some_and(|home| self.blocks.contains_key(&home))
    }

    fn copy_block(&mut self, block: Block, divergence: &Divergence) {
        let data = &self.kernel.blocks[block];
        (self.current, self.b.block) = (block, self.blocks[&block]);
        self.b.function.blocks[self.b.block].unroll = data.unroll;
        for &param in data.params.iter().filter(|_| block != self.outline.blocks[0]) {
            let copy = self.b.function.add_param(self.b.block, self.kernel.ty(param));
            self.set(param, copy);
        }
        for &value in data.insts.iter().filter(|&&value| self.kernel.op(value) != Op::Barrier) {
            self.acts_alone |= self.kernel.op(value).effect() == Effect::Writes;
            let copy = self.copy_inst(value);
            self.set(value, copy);
        }
        match &data.terminator {
            Terminator::Jump(edge) => {
                let edge = self.copy_edge(edge);
                self.b.jump(edge);
            }
            Terminator::Branch(condition, edges) => {
                self.acts_alone |= !divergence.shape(*condition).is_uniform();
                let condition = self.get(*condition);
                let [yes, no] = edges.each_ref().map(|edge| self.copy_edge(edge));
                self.b.branch(condition, yes, no);
            }
            Terminator::Return(_) | Terminator::Unreachable => {
                if let Some(present) = self.present.filter(|_| self.outline.loses_items) {
                    let no = self.b.truth(false);
                    self.store_element(present, no);
                }
                self.b.terminate(Terminator::Return(None));
            }
        }
    }

    fn copy_inst(&mut self, value: Value) -> Value {
        let mut inst = self.kernel.values[value].clone();
        for arg in &mut inst.args {
            *arg = self.get(*arg);
        }
        self.b.push(inst)
    }

    fn copy_edge(&mut self, edge: &Edge) -> Edge {
        let Some(exit) = self.outline.exits.iter().position(|&cut| cut == edge.block) else {
            let args = edge.args.iter().map(|&arg| self.get(arg)).collect();
            return Edge { block: self.blocks[&edge.block], args };
        };
        let leaving = self.b.function.add_block();
        let from = std::mem::replace(&mut self.b.block, leaving);
        self.hand_over(edge);
        if self.outline.exits.len() > 1 || self.outline.returns {
            let exit = self.b.int(Type::I32, exit as i64);
            self.store_cell(Cell::Exit, exit);
        }
        self.b.terminate(Terminator::Return(None));
        self.b.block = from;
        leaving.into()
    }

    /// Stores what the region at the end of `edge` needs, unless it is in place already.
    fn hand_over(&mut self, edge: &Edge) {
        let params = self.kernel.blocks[edge.block].params.iter().copied();
        let args: FxHashMap<Value, Value> = params.zip(edge.args.iter().copied()).collect();
        for &(kept, place) in &self.state.kept[edge.block] {
            let value = args.get(&kept).copied().unwrap_or(kept);
            let is_unchanged =
                self.received.get(&value) == Some(&place) && !self.variables.contains_key(&value);
            if is_unchanged && (place != Keeping::Cell || value == kept) {
                continue;
            }
            let copy = self.get(value);
            match place {
                Keeping::Cell => self.store_cell(Cell::Value(kept, self.b.ty(copy)), copy),
                Keeping::Array(array) => self.store_element(self.arrays[array], copy),
            }
        }
    }

    fn get(&mut self, value: Value) -> Value {
        match (self.kernel.op(value), self.variables.get(&value)) {
            (op, _) if op.is_floating() => self.b.function.intern(op, self.kernel.ty(value)),
            _ if self.state.cheap.contains(value)
                && self.state.home[value] != Some(self.current) =>
            {
                self.copy_inst(value)
            }
            (_, Some(&variable)) => self.b.read(variable),
            (_, None) => self.values[&value],
        }
    }

    fn set(&mut self, value: Value, copy: Value) {
        match self.variables.get(&value) {
            Some(&variable) => self.b.write(variable, copy),
            None => drop(self.values.insert(value, copy)),
        }
    }

    fn store_cell(&mut self, cell: Cell, value: Value) {
        let known = self.pointers.iter().find(|(other, _)| *other == cell).map(|&(_, at)| at);
        let at = known.unwrap_or_else(|| {
            let at = self.b.function.add_param(self.b.function.entry, Type::ptr(Space::Private));
            self.pointers.push((cell, at));
            at
        });
        self.store(at, value);
    }

    fn element(&mut self, array: Global, ty: Type) -> Value {
        let (start, item) = (address_of(&mut self.b, array), self.b.function.params()[ITEM]);
        let offset = self.b.binary_imm(BinOp::Mul, item, stored_type(ty).bytes().into());
        self.b.ptr_add(start, offset)
    }

    fn load_element(&mut self, array: Global, ty: Type) -> Value {
        let at = self.element(array, ty);
        let stored = self.b.load(stored_type(ty), at);
        self.restore(stored, ty)
    }

    fn store_element(&mut self, array: Global, value: Value) {
        self.acts_alone = true;
        let at = self.element(array, self.b.ty(value));
        self.store(at, value);
    }

    fn store(&mut self, at: Value, value: Value) {
        let is_bool = self.b.ty(value).is_bool();
        let stored = if is_bool { self.b.convert(Cast::SExt, Scalar::I32, value) } else { value };
        self.b.store(at, stored);
    }

    fn restore(&mut self, stored: Value, ty: Type) -> Value {
        if ty.is_bool() { self.b.compare_imm(Cond::SLt, stored, 0) } else { stored }
    }
}
