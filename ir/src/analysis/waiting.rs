//! Proves that loops wait for no other work-item. Any loop that it cannot prove this of may wait.
//!
//! Items that may wait run one after another, in the order of their groups and local ids, so that
//! whatever ends on a machine with one thread ends here. A loop waits for no one if:
//!
//! - nothing that it *watches*, which is what other items may write meanwhile, decides whether it
//!   goes on. The divergence analysis tells, with watched values as the ones that vary; or
//! - it goes on only after a compare-and-swap against a value just read has failed, which means
//!   that another item has succeeded; or
//! - it goes on only while a counter that it advances itself is short of a limit.

use super::alias::{Aliases, Extent, Touch, Writes};
use super::divergence::{self, Divergence, Shape};
use super::facts::Facts;
use crate::edit::{Nest, has_cycles};
use crate::flow::{has_barrier, homes, implied, inverse, uses};
use crate::{
    AtomicOp, BinOp, Block, Cast, Cond, EntitySet, FuncId, Function, Loop, Module, Op,
    SecondaryMap, Space, Terminator, Value,
};

/// How deep an expression is followed to show that a loop does not change it.
const MAX_DEPTH: u32 = 8;

/// Whether an instruction is a means for items to see each other's writes while they run.
pub fn synchronises(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Load(access) | Op::Store(access) => {
            access.volatile && function.ty(function.args(value)[0]).space() != Some(Space::Private)
        }
        op => matches!(op, Op::Atomic(_) | Op::Fence | Op::GroupFence | Op::Barrier),
    }
}

/// What calling a function may involve.
#[derive(Clone, Copy, Default)]
struct Callee {
    synchronises: bool,
    waits: bool,
}

pub struct Waits<'a> {
    facts: &'a Facts,
    callees: SecondaryMap<FuncId, Option<Callee>>,
}

impl<'a> Waits<'a> {
    /// Looks at the functions that the entry reaches.
    pub fn new(module: &Module, facts: &'a Facts) -> Self {
        let mut waits = Self { facts, callees: SecondaryMap::new() };
        waits.visit_callees(module, module.entry());
        waits
    }

    fn visit_callees(&mut self, module: &Module, caller: &Function) {
        for value in caller.insts() {
            if let Op::Call(id) = caller.op(value)
                && self.callees[id].is_none()
            {
                let callee = &module.functions[id];
                self.visit_callees(module, callee);
                let synchronises = callee.insts().any(|it| self.synchronises(callee, it));
                self.callees[id] = Some(Callee { synchronises, waits: self.may_wait(callee) });
            }
        }
    }

    /// `function` is the entry, a part of it or a function that it reaches.
    pub fn may_wait(&self, function: &Function) -> bool {
        self.may_wait_in(function, |_| true)
    }

    /// Whether an item may wait for another of its own group, which a loop with a barrier does not.
    pub fn may_wait_between_barriers(&self, function: &Function) -> bool {
        self.may_wait_in(function, |has_barrier| !has_barrier)
    }

    /// `counts` is told whether a loop has a barrier.
    fn may_wait_in(&self, function: &Function, counts: fn(bool) -> bool) -> bool {
        function.insts().any(|value| self.callee(function, value).waits)
            || function.insts().any(|value| self.synchronises(function, value))
                && has_cycles(function)
                && self.has_waiting_loop(function, counts)
    }

    fn callee(&self, function: &Function, value: Value) -> Callee {
        match function.op(value) {
            Op::Call(id) => self.callees[id].unwrap_or(Callee { synchronises: true, waits: true }),
            _ => Callee::default(),
        }
    }

    fn synchronises(&self, function: &Function, value: Value) -> bool {
        synchronises(function, value) || self.callee(function, value).synchronises
    }

    fn has_waiting_loop(&self, function: &Function, counts: fn(bool) -> bool) -> bool {
        let mut function = divergence::prepared(function);
        let nest = Nest::new(&mut function);
        let mut suspects: Vec<Loop> = nest.loops.ids().collect();
        suspects.retain(|&id| counts(has_barrier(&function, &nest.loops[id].blocks)));
        // The analysis would take a barrier to bring together the paths that a watched value parts.
        for inst in function.values.values_mut().filter(|inst| inst.op == Op::Barrier) {
            inst.op = Op::GroupFence;
        }
        let mut used = EntitySet::new();
        used.extend(nest.cfg.order().iter().flat_map(|&block| uses(&function, block)));
        let mut prover = Prover {
            waits: self,
            function: &function,
            aliases: Aliases::new(&function, &nest.cfg, self.facts),
            homes: homes(&function, &nest.cfg),
            nest: &nest,
            used,
            watched: EntitySet::new(),
        };
        suspects.retain(|&id| prover.insts(id).any(|it| self.synchronises(&function, it)));
        // What only an outer loop watches stands still for an inner one.
        suspects.sort_by_key(|&id| nest.loops[id].depth);
        let mut levels = suspects.chunk_by(|&a, &b| nest.loops[a].depth == nest.loops[b].depth);
        levels.any(|level| {
            prover.led_by_others(level).into_iter().any(|id| !prover.makes_progress(id))
        })
    }
}

struct Prover<'a> {
    waits: &'a Waits<'a>,
    function: &'a Function,
    nest: &'a Nest,
    aliases: Aliases<'a>,
    homes: SecondaryMap<Value, Option<Block>>,
    used: EntitySet<Value>,
    watched: EntitySet<Value>,
}

impl<'a> Prover<'a> {
    fn insts(&self, id: Loop) -> impl Iterator<Item = Value> + use<'a> {
        let (function, blocks) = (self.function, &self.nest.loops[id].blocks);
        blocks.iter().flat_map(|&block| &function.blocks[block].insts).copied()
    }

    /// Those of `loops`, none of which is inside another, that go on or not by what they watch.
    fn led_by_others(&mut self, loops: &[Loop]) -> Vec<Loop> {
        let (function, mut inside) = (self.function, EntitySet::new());
        self.watched.clear();
        for &id in loops {
            inside.extend(self.insts(id));
            self.watch_shared_memory(id);
        }
        loop {
            let divergence = Divergence::new(function, |value| match inside.contains(value) {
                true => (self.watched.contains(value) || function.op(value).is_convergent())
                    .then_some(Shape::VARYING),
                false => Some(Shape::UNIFORM),
            });
            let mut spread = false;
            for &id in loops {
                spread |= self.watch_own_writes(id, &divergence);
            }
            if !spread {
                let is_led = |&id: &Loop| {
                    divergence.is_divergent_header(self.nest.loops[id].header)
                        && self.insts(id).any(|value| self.watched.contains(value))
                        || self.only_polls(id)
                };
                return loops.iter().copied().filter(is_led).collect();
            }
        }
    }

    /// Whether nothing that the loop carries has a say in its end, so that only memory can.
    fn only_polls(&self, id: Loop) -> bool {
        let exits = self.nest.exits(self.function, id).into_iter();
        let mut tests =
            exits.filter_map(|(from, _)| self.function.blocks[from].terminator.operand());
        tests.all(|test| self.stands_still(id, test, MAX_DEPTH))
    }

    /// A plain load sees other items too if a fence orders it, or its object has atomics done to it.
    fn watch_shared_memory(&mut self, id: Loop) {
        let (function, waits) = (self.function, self.waits);
        let (mut is_fenced, mut shared) = (false, Vec::new());
        for value in self.insts(id).filter(|&value| waits.synchronises(function, value)) {
            match function.op(value) {
                Op::Atomic(_) | Op::Load(_) | Op::Store(_) => {
                    shared.push(self.aliases.origin(function, function.args(value)[0]));
                }
                _ => is_fenced = true,
            }
            if self.used.contains(value) {
                self.watched.insert(value);
            }
        }
        // What a call or a copy reads is not followed.
        let is_opaque = |&value: &Value| matches!(function.op(value), Op::Call(_) | Op::MemCopy);
        self.watched.extend(self.insts(id).filter(is_opaque));
        shared.sort_unstable();
        shared.dedup();
        self.watch_loads(id, |_, load| {
            is_fenced && load.origin.space != Space::Private
                || shared.binary_search(&load.origin).is_ok()
        });
    }

    /// Follows watched values through memory. Tells whether that found any more.
    fn watch_own_writes(&mut self, id: Loop, divergence: &Divergence) -> bool {
        let (function, mut writes) = (self.function, Writes::default());
        for value in self.insts(id) {
            let is_led = self.homes[value].is_some_and(|block| !divergence.is_converged(block))
                || self.watched.contains(value)
                || function.args(value).iter().any(|&arg| !divergence.shape(arg).is_uniform());
            if let Some(Touch::Writes(extent)) = self.aliases.touch(function, value)
                && is_led
                && !synchronises(function, value)
            {
                writes.add(Extent { span: None, ..extent });
            }
        }
        self.watch_loads(id, |aliases, load| writes.may_change(aliases, load))
    }

    fn watch_loads(&mut self, id: Loop, is_watched: impl Fn(&Aliases, &Extent) -> bool) -> bool {
        let mut found = false;
        for value in self.insts(id) {
            if let Some(Touch::Reads(extent)) = self.aliases.touch(self.function, value)
                && is_watched(&self.aliases, &extent)
            {
                found |= self.watched.insert(value);
            }
        }
        found
    }

    /// Whether each trip brings the loop, or another item, nearer to its end.
    fn makes_progress(&self, id: Loop) -> bool {
        self.conditions_for_going_on(id).any(|(cond, a, b)| match cond {
            Cond::Ne => self.is_failed_swap(id, a, b) || self.is_failed_swap(id, b, a),
            Cond::SLt | Cond::SLe | Cond::ULt | Cond::ULe => {
                self.approaches(id, a, 1, b) || self.approaches(id, b, -1, a)
            }
            _ => false,
        })
    }

    /// The comparisons that have held whenever the loop goes round again.
    fn conditions_for_going_on(&self, id: Loop) -> impl Iterator<Item = (Cond, Value, Value)> {
        let (function, nest) = (self.function, self.nest);
        let on_every_trip = move |&(from, _): &_| nest.dominators.dominates(from, nest.latch(id));
        let tests = nest.exits(function, id).into_iter().filter(on_every_trip);
        let parts = tests.flat_map(|(from, exit)| match &function.blocks[from].terminator {
            Terminator::Branch(test, [_, no]) => implied(function, *test, no.block == exit),
            _ => Default::default(),
        });
        parts.filter_map(|(part, holds)| match (function.op(part), function.args(part)) {
            (Op::Compare(cond), &[a, b]) if holds => Some((cond, a, b)),
            (Op::Compare(cond), &[a, b]) => inverse(cond, a, b),
            _ => None,
        })
    }

    fn is_failed_swap(&self, id: Loop, swap: Value, expected: Value) -> bool {
        let function = self.function;
        let (Op::Atomic(AtomicOp::CompareSwap), &[at, old, _]) =
            (function.op(swap), function.args(swap))
        else {
            return false;
        };
        let reads_there = |value| {
            let op = function.op(value);
            matches!(op, Op::Load(_) | Op::Atomic(AtomicOp::Load | AtomicOp::CompareSwap))
                && function.args(value)[0] == at
                && self.is_inside(id, value)
        };
        let bare = |value| self.without_cast(value, &[Cast::Bitcast]);
        let is_fresh = match self.next_of(id, bare(old)) {
            Some(next) => reads_there(bare(next)) && self.stands_still(id, at, MAX_DEPTH),
            None => reads_there(bare(old)),
        };
        old == expected && is_fresh && self.other_writers(id, swap).next().is_none()
    }

    /// Whether `value` is a ticket from a counter that moves, with this `sign`, towards `limit`.
    fn approaches(&self, id: Loop, value: Value, sign: i64, limit: Value) -> bool {
        let function = self.function;
        let narrow = |value| self.without_cast(value, &[Cast::SExt, Cast::ZExt]);
        let mut ticket = narrow(self.next_of(id, narrow(value)).unwrap_or(value));
        if let (Op::Binary(BinOp::Add), &[old, addend]) =
            (function.op(ticket), function.args(ticket))
            && function.bits(addend).is_some()
        {
            ticket = old;
        }
        let advances = |atomic| {
            let step = || function.signed(function.args(atomic)[1]).map(i64::signum);
            match function.op(atomic) {
                Op::Atomic(AtomicOp::Add) => step() == Some(sign),
                Op::Atomic(AtomicOp::Sub) => step() == Some(-sign),
                _ => false,
            }
        };
        advances(ticket)
            && self.is_inside(id, ticket)
            && self.stands_still(id, function.args(ticket)[0], MAX_DEPTH)
            && self.stands_still(id, limit, MAX_DEPTH)
            && self.other_writers(id, ticket).all(advances)
    }

    /// The loop's other instructions that may change what `atomic` does while other items look on.
    fn other_writers(&self, id: Loop, atomic: Value) -> impl Iterator<Item = Value> {
        let (function, aliases) = (self.function, &self.aliases);
        let target = move |access| {
            let data = function.args(access).get(1).copied().unwrap_or(access);
            aliases.extent(function, function.args(access)[0], function.ty(data))
        };
        self.insts(id).filter(move |&other| match function.op(other) {
            _ if other == atomic || !self.waits.synchronises(function, other) => false,
            Op::Load(_) | Op::Atomic(AtomicOp::Load) | Op::Fence | Op::GroupFence => false,
            Op::Store(_) | Op::Atomic(_) => aliases.may_conflict(&target(atomic), &target(other)),
            _ => true,
        })
    }

    fn is_inside(&self, id: Loop, value: Value) -> bool {
        self.homes[value].is_some_and(|home| self.nest.loops.contains(id, home))
    }

    fn stands_still(&self, id: Loop, value: Value, depth: u32) -> bool {
        let (op, args) = (self.function.op(value), self.function.args(value));
        !self.is_inside(id, value)
            || (op.is_pure() && op != Op::Param || matches!(op, Op::Load(_)))
                && !self.watched.contains(value)
                && depth > 0
                && args.iter().all(|&arg| self.stands_still(id, arg, depth - 1))
    }

    /// What a parameter of the header becomes for the next trip.
    fn next_of(&self, id: Loop, param: Value) -> Option<Value> {
        let carried = self.nest.carried(self.function, id);
        carried.into_iter().find(|it| it.param == param).map(|it| it.next)
    }

    fn without_cast(&self, value: Value, casts: &[Cast]) -> Value {
        match self.function.op(value) {
            Op::Convert(cast) if casts.contains(&cast) => self.function.args(value)[0],
            _ => value,
        }
    }
}
