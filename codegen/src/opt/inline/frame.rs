//! Clones one function's blocks, each only once an edge leads to it.

use gantry_ir::flow::Reentry;
use gantry_ir::{
    Args, Block, Edge, Function, Location, SecondaryMap, Slot, Terminator, Type, Value,
};
use smallvec::SmallVec;

use super::Callee;
use crate::opt::peephole::Peephole;

/// The clone of a block, and the edges that lead to it so far.
#[derive(Clone, Default)]
pub struct Target {
    block: Option<Block>,
    ways_in: SmallVec<[(Block, usize); 2]>,
    /// Whether it was cloned to its end, so that all its values have clones.
    is_complete: bool,
}

impl Target {
    fn block(&mut self, function: &mut Function) -> Block {
        *self.block.get_or_insert_with(|| function.add_block())
    }

    /// The `index`th edge out of the current block.
    fn edge(&mut self, out: &mut Peephole<'_>, index: usize, args: Args) -> Edge {
        self.ways_in.push((out.block, index));
        Edge { block: self.block(out.function), args }
    }

    /// Moves on to this block, and gives the values of its parameters.
    fn enter(&mut self, out: &mut Peephole<'_>, reentry: Reentry, params: &[Type]) -> Args {
        out.block = self.block(out.function);
        if let (Reentry::Never, &[(from, index)]) = (reentry, self.ways_in.as_slice()) {
            let terminator = &mut out.function.blocks[from].terminator;
            if matches!(terminator, Terminator::Jump(_)) {
                out.block = from;
            }
            return std::mem::take(&mut terminator.edges_mut()[index].args);
        }
        let values = params.iter().enumerate().map(|(position, &ty)| {
            let param = out.function.add_param(out.block, ty);
            let mut args = self.ways_in.iter().map(|&(from, index)| {
                out.function.blocks[from].terminator.edges()[index].args[position]
            });
            let first = args.next().filter(|_| reentry == Reentry::Never);
            first.filter(|&first| args.all(|arg| arg == first)).unwrap_or(param)
        });
        values.collect()
    }
}

/// One clone of a function, in the making.
pub struct Frame<'a> {
    pub callee: &'a Callee<'a>,
    /// The current block's index in the callee's order.
    position: usize,
    /// Whether the current block's end can be reached.
    pub is_in_block: bool,
    pub remaining: &'a [Value],
    /// The call that the frame above stands for.
    pub call: Option<Value>,
    /// For code that has no place of its own, such as the built-in library's.
    pub called_at: Location,
    /// How much had been cloned when it began.
    pub began: usize,
    pub values: SecondaryMap<Value, Option<Value>>,
    pub slots: SecondaryMap<Slot, Option<Slot>>,
    targets: SecondaryMap<Block, Target>,
    /// Where returns lead.
    pub exit: Target,
}

impl<'a> Frame<'a> {
    pub fn new(callee: &'a Callee<'a>, args: &[Value]) -> Self {
        let function = callee.function;
        let mut frame = Self {
            callee,
            position: 0,
            is_in_block: true,
            remaining: &function.blocks[function.entry].insts,
            call: None,
            called_at: Location::default(),
            began: 0,
            values: SecondaryMap::with_capacity(function.values.len()),
            slots: SecondaryMap::new(),
            targets: SecondaryMap::new(),
            exit: Target::default(),
        };
        frame.bind(function.params(), args);
        frame
    }

    fn bind(&mut self, values: &[Value], clones: &[Value]) {
        for (&value, &clone) in values.iter().zip(clones) {
            self.values[value] = Some(clone);
        }
    }

    pub fn translate(&mut self, out: &mut Peephole<'_>, value: Value) -> Value {
        let source = self.callee.function;
        *self.values[value]
            .get_or_insert_with(|| out.function.intern(source.op(value), source.ty(value)))
    }

    pub fn clone_terminator(&mut self, out: &mut Peephole<'_>, is_outermost: bool) {
        let block = self.callee.order[self.position].0;
        let terminator = &self.callee.function.blocks[block].terminator;
        let operand = terminator.operand().map(|value| self.translate(out, value));
        let outcome = operand.and_then(|value| out.bits(value));
        let mut clone = |edge: &Edge, index| {
            let args = edge.args.iter().map(|&arg| self.translate(out, arg)).collect();
            self.targets[edge.block].edge(out, index, args)
        };
        let terminator = match (terminator, operand, outcome) {
            (Terminator::Jump(edge), ..) => Terminator::Jump(clone(edge, 0)),
            (Terminator::Branch(_, edges), _, Some(holds)) => {
                Terminator::Jump(clone(&edges[usize::from(holds == 0)], 0))
            }
            (Terminator::Branch(_, [yes, no]), Some(condition), _) => {
                Terminator::Branch(condition, [clone(yes, 0), clone(no, 1)])
            }
            (Terminator::Return(_), ..) if is_outermost => Terminator::Return(operand),
            (Terminator::Return(_), ..) => {
                Terminator::Jump(self.exit.edge(out, 0, operand.into_iter().collect()))
            }
            _ => Terminator::Unreachable,
        };
        out.function.blocks[out.block].terminator = terminator;
        self.targets[block].is_complete = true;
    }

    /// Tells whether there was one.
    pub fn enter_next_block(&mut self, out: &mut Peephole<'_>) -> bool {
        let source = self.callee.function;
        loop {
            self.position += 1;
            let Some(&(block, reentry, Some(parent))) = self.callee.order.get(self.position) else {
                return false;
            };
            let may_be_entered =
                reentry == Reentry::Irreducible && self.targets[parent].is_complete;
            if may_be_entered || !self.targets[block].ways_in.is_empty() {
                let data = &source.blocks[block];
                let types: SmallVec<[_; 8]> = data.params.iter().map(|&it| source.ty(it)).collect();
                let clones = self.targets[block].enter(out, reentry, &types);
                self.bind(&data.params, &clones);
                if reentry != Reentry::Never {
                    out.function.blocks[out.block].unroll = data.unroll;
                }
                (self.remaining, self.is_in_block) = (&data.insts, true);
                return true;
            }
        }
    }

    /// Carries on after the inlined call, if it ever returns.
    pub fn resume(&mut self, out: &mut Peephole<'_>, mut exit: Target) {
        let call = self.call.take().expect("the frame above was made for a call");
        if exit.ways_in.is_empty() {
            (self.remaining, self.is_in_block) = (&[], false);
            return;
        }
        let result = Some(self.callee.function.ty(call)).filter(|ty| !ty.is_void());
        let clones = exit.enter(out, Reentry::Never, result.as_slice());
        self.bind(&[call], &clones);
    }
}
