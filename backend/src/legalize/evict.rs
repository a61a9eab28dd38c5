//! Keeps some of the vectors that a loop carries on the stack, when there are more than registers.
//!
//! ```text
//! b1(v1): v2 = fma a, b, v1; ... jump b1(v2)   =>   b1: v2 = fma a, b, load s; store s, v2; ... jump b1
//! ```
//!
//! The register allocator would spill the old and the new value to different slots, and copy one to
//! the other on every trip. Here each costs one load and one store.
//! The choice is made before scheduling, which need not count these values, and carried out after.

use cranelift_entity::{EntitySet, SecondaryMap};
use gantry_ir::{Location, Type};
use rustc_hash::FxHashMap;

use crate::lir::{Args, Block, Class, Function, Inst, Memory, Op, Terminator, Value};
use crate::machine::Machine;

/// A loop whose carried values leave no room is left this much for a trip's own.
const LEFT_FREE: usize = 3;

/// A parameter of a loop's header, and what replaces it. The block of `next` has all its uses.
struct Evicted {
    param: Value,
    next: Value,
    slot: Memory,
}

pub struct Evictions(Vec<Evicted>);

impl Evictions {
    pub fn choose(function: &mut Function, machine: Machine) -> Self {
        let room = machine.room().vector as usize;
        let is_vector = |&param: &Value| Class::of(function[param].ty) == Class::Vector;
        let carried =
            |block: Block| function.blocks[block].params.iter().copied().filter(is_vector).count();
        let is_crowded = |block| carried(block) > room;
        if !function.layout.iter().any(|&block| is_crowded(block)) {
            return Self(Vec::new());
        }
        let (back_edges, innermost) = loops(function);
        let mut strays = EntitySet::new();
        let mut user = SecondaryMap::<Value, Option<Block>>::new();
        for &block in &function.layout {
            let data = &function.blocks[block];
            for &arg in data.insts.iter().flat_map(|&value| &function[value].args) {
                strays.extend((*user[arg].get_or_insert(block) != block).then_some(arg));
            }
            strays.extend(data.terminator.uses().iter().copied());
        }

        let (mut chosen, mut end) = (Vec::new(), function.staging_bytes);
        for &header in function.layout.iter().filter(|&&block| is_crowded(block)) {
            let &[latch] = back_edges[header].as_slice() else { continue };
            let params = function.blocks[header].params.iter().copied();
            let pairs = params.zip(function.blocks[latch].terminator.uses().iter().copied());
            let qualifies = |&(param, next): &(Value, Value)| {
                let home = function[next].block;
                is_vector(&param)
                    && !strays.contains(param)
                    && user[param] == Some(home)
                    && innermost[home] == Some(header)
                    && function[next].op != Op::Param
                    && function[next].result().bytes() == function[param].ty.bytes()
            };
            let mut pairs: Vec<_> = pairs.filter(qualifies).collect();
            pairs.sort_by_key(|&(param, _)| function.uses[param]);
            for (param, next) in pairs.into_iter().take(carried(header) + LEFT_FREE - room) {
                let bytes = function[param].ty.bytes();
                end = end.next_multiple_of(bytes) + bytes;
                chosen.push(Evicted { param, next, slot: Memory::at((end - bytes) as i32, bytes) });
            }
        }
        function.staging_bytes = end;
        Self(chosen)
    }

    /// The values that are in a register only beside the instructions that name them.
    pub fn values(&self) -> EntitySet<Value> {
        let mut values = EntitySet::new();
        values.extend(self.0.iter().flat_map(|it| [it.param, it.next]));
        values
    }

    /// Leaves the parameters unused. Tells whether there were any.
    pub fn carry_out(self, function: &mut Function) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let entry = function.layout[0];
        let staging = Inst {
            op: Op::Staging,
            ty: Type::I64,
            args: Args::new(),
            block: entry,
            epoch: 0,
            location: Location::default(),
        };
        let mut rewriter = Rewriter {
            staging: function.values.push(staging),
            function,
            of_param: self.0.iter().map(|it| (it.param, it)).collect(),
            of_next: FxHashMap::default(),
            block: entry,
            loaded: FxHashMap::default(),
        };
        self.0.iter().for_each(|it| rewriter.of_next.entry(it.next).or_default().push(it));
        let mut seen = EntitySet::new();
        for block in rewriter.function.layout.clone() {
            seen.insert(block);
            rewriter.block(block, &seen);
        }
        true
    }
}

/// The blocks that jump back to each, and the header of the innermost cycle that each may be in.
fn loops(
    function: &Function,
) -> (SecondaryMap<Block, Vec<Block>>, SecondaryMap<Block, Option<Block>>) {
    let mut position = SecondaryMap::<Block, Option<usize>>::new();
    let mut back_edges = SecondaryMap::<Block, Vec<Block>>::new();
    for (at, &block) in function.layout.iter().enumerate() {
        position[block] = Some(at);
        for &to in function.blocks[block].terminator.successors() {
            if position[to].is_some() {
                back_edges[to].push(block);
            }
        }
    }
    let (mut innermost, mut open) = (SecondaryMap::new(), Vec::<(Block, Block)>::new());
    for &block in &function.layout {
        while open.pop_if(|&mut (_, latch)| position[latch] < position[block]).is_some() {}
        open.extend(back_edges[block].last().map(|&latch| (block, latch)));
        innermost[block] = open.last().map(|&(header, _)| header);
    }
    (back_edges, innermost)
}

struct Rewriter<'a> {
    function: &'a mut Function,
    staging: Value,
    of_param: FxHashMap<Value, &'a Evicted>,
    of_next: FxHashMap<Value, Vec<&'a Evicted>>,
    block: Block,
    /// What has been fetched in this block.
    loaded: FxHashMap<Value, Value>,
}

impl Rewriter<'_> {
    /// `seen` has the blocks up to this one.
    fn block(&mut self, block: Block, seen: &EntitySet<Block>) {
        self.block = block;
        self.loaded.clear();
        for value in std::mem::take(&mut self.function.blocks[block].insts) {
            let args = self.function[value].args.clone();
            self.function.values[value].args =
                args.into_iter().map(|arg| self.fetch(arg)).collect();
            self.function.blocks[block].insts.push(value);
            for evicted in self.of_next.get(&value).cloned().unwrap_or_default() {
                self.fetch(evicted.param);
                self.store(evicted, value);
            }
        }
        let terminator = match self.function.blocks[block].terminator.clone() {
            Terminator::Jump(to, args) => {
                let args: Args = args.into_iter().map(|arg| self.fetch(arg)).collect();
                let params = self.function.blocks[to].params.clone();
                for (param, &arg) in params.iter().zip(&args).filter(|_| !seen.contains(to)) {
                    if let Some(&evicted) = self.of_param.get(param) {
                        self.store(evicted, arg);
                    }
                }
                Terminator::Jump(to, args)
            }
            Terminator::Return(value) => Terminator::Return(value.map(|it| self.fetch(it))),
            branch => branch,
        };
        self.function.blocks[block].terminator = terminator;
    }

    /// `value`, or a load of it if it is on the stack here.
    fn fetch(&mut self, value: Value) -> Value {
        let is_away = self.function[value].block != self.block;
        let as_next = || self.of_next.get(&value).filter(|_| is_away).map(|all| all[0]);
        let Some(evicted) = self.of_param.get(&value).copied().or_else(as_next) else {
            return value;
        };
        if let Some(&loaded) = self.loaded.get(&value) {
            return loaded;
        }
        let ty = self.function[value].result();
        let loaded = self.append(Op::Load(evicted.slot), ty, &[self.staging]);
        self.loaded.insert(value, loaded);
        loaded
    }

    fn store(&mut self, evicted: &Evicted, value: Value) {
        self.append(
            Op::Store(evicted.slot),
            self.function[evicted.param].ty,
            &[self.staging, value],
        );
    }

    fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = Inst {
            op,
            ty,
            args: Args::from_slice(args),
            block: self.block,
            epoch: 0,
            location: Location::default(),
        };
        let value = self.function.values.push(inst);
        self.function.blocks[self.block].insts.push(value);
        value
    }
}
