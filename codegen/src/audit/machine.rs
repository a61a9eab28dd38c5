//! Evaluates one stage: a work-group if its entry is the code of one item, and otherwise a span.
//!
//! Items that belong together run as a *team*: those that are earliest in the code go first, one
//! instruction at a time. Any other item, and any call, is a team of one.

use std::mem::offset_of;

use gantry_abi::{Bounds, KernelInfo, Launch, MAX_ALIGN, Span};
use gantry_ir::analysis::facts::Facts;
use gantry_ir::{
    Block, Global, Home, Module, Op, Query, SecondaryMap, Slot, Space, Terminator, Type, Value,
};
use smallvec::{SmallVec, smallvec};

use super::Scene;
use super::accesses::{Touched, Trail};
use super::chunks::{OpenChunk, Trial};
use super::memory::{self, Memory};
use super::subject::{Stage, Subject};
use super::values::{self, Lane, Lanes, Standing};
use crate::opt::peephole::is_lanewise;

/// How many instructions are evaluated for one part of a launch in one stage. The stages that the
/// vectoriser has just left make the most claims, and run each item twice.
const FUEL: u64 = 8_000;
const FUEL_WITH_CHUNKS: u64 = 40_000;

pub enum Stop {
    /// Nothing was wrong so far, but there is no going on.
    Inconclusive,
    Fault(String),
}

pub type Outcome<T> = Result<T, Stop>;

#[derive(Clone, Copy, Default)]
pub struct Item {
    group: [u64; 3],
    local: [u64; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    Returned,
}

/// One item's run of one function.
pub struct Frame<'a> {
    pub subject: &'a Subject,
    pub values: Vec<Lane>,
    pub slots: SecondaryMap<Slot, u64>,
    pub item: Item,
    /// Its place in its team.
    pub row: u8,
    pub lane: u8,
    pub block: Block,
    /// The next instruction of the block.
    pub index: usize,
    pub state: State,
}

impl Frame<'_> {
    pub fn lanes(&self, value: Value) -> &[Lane] {
        let (function, start) = (&self.subject.function, self.subject.starts[value]);
        &self.values[start as usize..][..function.ty(value).lanes.into()]
    }

    pub fn set(&mut self, value: Value, lanes: &[Lane]) {
        self.values[self.subject.starts[value] as usize..][..lanes.len()].copy_from_slice(lanes);
    }
}

pub struct Machine<'a> {
    pub stage: &'a Stage,
    pub info: &'a KernelInfo,
    pub facts: &'a Facts,
    pub scene: Scene<'a>,
    pub memory: Memory<'a>,
    pub variables: SecondaryMap<Global, u64>,
    /// Slots lie from here on. Vector code has some of its own, so chunks are not held to them.
    pub temporaries: u64,
    next_slot: u64,
    pub trails: Vec<Trail<'a>>,
    /// Only within a chunk.
    pub touched: Option<Touched>,
    pub is_on_trial: bool,
    fuel: u64,
}

impl<'a> Machine<'a> {
    pub fn new(stage: &'a Stage, info: &'a KernelInfo, facts: &'a Facts, scene: Scene<'a>) -> Self {
        let mut memory = Memory::new(scene.read);
        memory.store(memory::ARGUMENT_BLOCK, scene.launch.arguments);
        // Helpers are not called, but their addresses are loaded.
        let helpers = memory::LAUNCH_RECORD + offset_of!(Launch, helpers) as u64;
        memory.store(helpers, &memory::LAUNCH_RECORD.to_le_bytes());
        let (mut local, mut private) = (memory::LOCAL_ARGUMENTS.end, memory::PRIVATE.start);
        let mut variables = SecondaryMap::new();
        for (global, data) in &stage.module.globals {
            variables[global] = match data.home {
                Home::Program(offset) => scene.program_data + offset,
                Home::Library(offset) => scene.library_data + offset,
                Home::Group if data.space == Space::Local => allocate(&mut local, data.size),
                Home::Group => allocate(&mut private, data.size),
            };
        }
        Self {
            stage,
            info,
            facts,
            scene,
            memory,
            variables,
            temporaries: private,
            next_slot: private,
            trails: Vec::new(),
            touched: None,
            is_on_trial: false,
            fuel: if stage.chunks.is_empty() { FUEL } else { FUEL_WITH_CHUNKS },
        }
    }

    pub fn run_span(&mut self, bounds: Bounds) -> Outcome<()> {
        for (field, ids) in
            [(offset_of!(Span, start), bounds.start), (offset_of!(Span, end), bounds.end)]
        {
            self.memory
                .store(memory::SPAN + field as u64, ids.map(u64::to_le_bytes).as_flattened());
        }
        let args = [memory::LAUNCH_RECORD, memory::SPAN].map(|address| [Lane::of(address)]);
        self.call(&self.stage.subjects[Module::ENTRY], &[&args[0], &args[1]]).map(drop)
    }

    pub fn run_group(&mut self, group: [u64; 3]) -> Outcome<()> {
        let entry = &self.stage.subjects[Module::ENTRY];
        let [width, height, depth] = [0, 1, 2].map(|dim| self.group_size(group, dim));
        let team_size = if entry.order.is_some() { self.info.sub_group_size() } else { 1 };
        let mut teams = Vec::new();
        let mut numbers = (0..width * height * depth).peekable();
        while numbers.peek().is_some() {
            let mut team = Vec::new();
            for (lane, number) in (0..team_size as u8).zip(&mut numbers) {
                let local = [number % width, number / width % height, number / width / height];
                team.push(Frame { lane, item: Item { group, local }, ..self.frame(entry)? });
            }
            self.run(&mut team, None)?;
            teams.push(team);
        }
        loop {
            teams.retain(|team| team.iter().any(|frame| frame.state == State::AtBarrier));
            if teams.is_empty() {
                return Ok(());
            }
            for team in &mut teams {
                let paused = team.iter_mut().filter(|frame| frame.state == State::AtBarrier);
                paused.for_each(|frame| frame.state = State::Running);
                self.run(team, None)?;
            }
        }
    }

    pub fn frame(&mut self, subject: &'a Subject) -> Outcome<Frame<'a>> {
        self.spend(subject.lanes.len() as u64 / 64)?;
        let mut slots = SecondaryMap::new();
        for (slot, data) in &subject.function.slots {
            slots[slot] = allocate(&mut self.next_slot, data.size);
        }
        let (values, block) = (subject.lanes.clone(), subject.function.entry);
        let (item, state) = (Item::default(), State::Running);
        Ok(Frame { subject, values, slots, item, row: 0, lane: 0, block, index: 0, state })
    }

    /// Runs `team` until each of its items has returned or is at a barrier.
    pub fn run(&mut self, team: &mut [Frame<'a>], mut trial: Option<&mut Trial>) -> Outcome<()> {
        let mut open: Option<OpenChunk> = None;
        loop {
            let place = |frame: &Frame| {
                let position = frame.subject.order.as_ref().map(|it| it.position(frame.block));
                (frame.state == State::Running).then_some((position, frame.index))
            };
            let Some(earliest) = team.iter().filter_map(place).min() else { return Ok(()) };
            let active: SmallVec<[usize; 32]> =
                (0..team.len()).filter(|&it| place(&team[it]) == Some(earliest)).collect();
            let Frame { subject, block, .. } = team[active[0]];
            if let Some(trial) = &mut trial {
                trial.enter(team, &active, self.memory.digest)?;
            } else if std::ptr::eq(subject, &self.stage.subjects[Module::ENTRY]) {
                if let Some(ending) = open.take_if(|open| open.chunk.end == block) {
                    self.close_chunk(ending)?;
                }
                if let Some((chunk, body)) = self.stage.chunks.get(&block) {
                    open = Some(self.open_chunk(&team[0], chunk, body)?);
                }
            }
            self.run_block(team, &active, trial.as_deref())?;
        }
    }

    fn run_block(
        &mut self,
        team: &mut [Frame<'a>],
        active: &[usize],
        trial: Option<&Trial>,
    ) -> Outcome<()> {
        let Frame { subject, block, index, .. } = team[active[0]];
        for (index, &value) in subject.function.blocks[block].insts.iter().enumerate().skip(index) {
            self.spend(active.len() as u64)?;
            let inst = &subject.function.values[value];
            if matches!(inst.op, Op::Barrier) {
                for &item in active {
                    (team[item].index, team[item].state) = (index + 1, State::AtBarrier);
                }
                return Ok(());
            }
            for &item in active {
                let named = |why| Stop::Fault(format!("{}: {why}", subject.describe(value)));
                // Most instructions are of this kind, and the general way is several times slower.
                if is_lanewise(inst.op) && !inst.ty.is_vector() {
                    let operand = |index| team[item].lanes(inst.args[index])[0];
                    let lane = values::compute_lane(&subject.function, inst, operand);
                    team[item].set(value, &[lane]);
                } else {
                    match self.evaluate(team, active, item, value) {
                        Ok(lanes) => team[item].set(value, &lanes),
                        Err(Stop::Fault(why)) => return Err(named(why)),
                        Err(stop) => return Err(stop),
                    }
                }
                if let Some(why) = subject.ranges.refute(value, |it| team[item].lanes(it)) {
                    return Err(named(why));
                }
            }
            trial.map_or(Ok(()), |trial| trial.test_shape(team, active, value))?;
        }
        self.spend(1)?;
        active.iter().try_for_each(|&item| self.leave_block(&mut team[item]))
    }

    fn leave_block(&mut self, frame: &mut Frame<'a>) -> Outcome<()> {
        let function = &frame.subject.function;
        let edge = match &function.blocks[frame.block].terminator {
            Terminator::Jump(edge) => edge,
            Terminator::Branch(condition, edges) => {
                let what = format_args!("the branch on {condition} in '{}'", function.name);
                &edges[usize::from(self.rely_on(frame.lanes(*condition)[0], what)? == 0)]
            }
            Terminator::Return(_) | Terminator::Unreachable => {
                frame.state = State::Returned;
                return Ok(());
            }
        };
        let passed: Vec<Lanes> = edge.args.iter().map(|&arg| frame.lanes(arg).into()).collect();
        for (&param, lanes) in function.blocks[edge.block].params.iter().zip(passed) {
            frame.set(param, &lanes);
        }
        (frame.block, frame.index) = (edge.block, 0);
        Ok(())
    }

    fn evaluate(
        &mut self,
        team: &[Frame<'a>],
        active: &[usize],
        item: usize,
        value: Value,
    ) -> Outcome<Lanes> {
        let (frame, function) = (&team[item], &team[item].subject.function);
        let inst = &function.values[value];
        let args: SmallVec<[&[Lane]; 4]> = inst.args.iter().map(|&arg| frame.lanes(arg)).collect();
        let mut present = active.iter().map(|&other| &team[other]);
        Ok(smallvec![match inst.op {
            Op::SlotAddr(slot) => Lane::of(frame.slots[slot]),
            Op::GlobalAddr(global) => Lane::of(self.variables[global]),
            Op::Query(query) => Lane::of(self.answer(query, frame.item)),
            Op::Argument(offset) => return self.argument(offset, inst.ty),
            op if op.is_pure() => return Ok(values::compute(function, inst, &args)),
            Op::Load(_) | Op::MaskedLoad | Op::Gather { .. } => return self.transfer(frame, value),
            Op::Store(_) | Op::MaskedStore | Op::Scatter { .. } =>
                return self.transfer(frame, value),
            Op::MemCopy | Op::MemSet => return self.bulk(frame, value).map(|()| Lanes::new()),
            Op::Atomic(op) => self.atomic(frame, value, op)?,
            Op::Call(callee) => return self.call(&self.stage.subjects[callee], &args),
            Op::Ballot =>
                Lane::of(present.map(|it| it.lanes(inst.args[0])[0].bits << it.lane).sum()),
            Op::Exchange => {
                let wanted = args[1][0].bits % u64::from(self.info.sub_group_size());
                let giver = present.find(|other| u64::from(other.lane) == wanted);
                giver.map_or(Lane::undefined(inst.ty), |giver| giver.lanes(inst.args[0])[0])
            }
            // A service of the runtime would print, or enqueue, a second time.
            Op::CallIndirect => Lane { bits: 0, ..Lane::undefined(inst.ty) },
            _ => return Ok(Lanes::new()),
        }])
    }

    pub fn call(&mut self, callee: &'a Subject, args: &[&[Lane]]) -> Outcome<Lanes> {
        let mut team = [self.frame(callee)?];
        for (&param, lanes) in callee.function.params().iter().zip(args) {
            team[0].set(param, lanes);
        }
        self.run(&mut team, None)?;
        let result = callee.function.blocks[team[0].block].terminator.operand();
        Ok(result.map(|result| team[0].lanes(result).into()).unwrap_or_default())
    }

    fn argument(&mut self, offset: u32, ty: Type) -> Outcome<Lanes> {
        let start = if ty.space() == Some(Space::Local) { memory::LOCAL.start } else { 0 };
        let offsets = (0..ty.lanes.into()).map(|lane| offset + lane * ty.scalar.bytes());
        let load =
            |at| Ok(Lane::of(start + self.load(memory::ARGUMENT_BLOCK + u64::from(at), ty)?.bits));
        offsets.map(load).collect()
    }

    fn answer(&self, query: Query, Item { group, local }: Item) -> u64 {
        let range = self.scene.launch.range;
        let at = |numbers: [u64; 3], dim: u8| numbers[usize::from(dim)];
        match query {
            Query::GlobalId(dim) => {
                at(range.global_offset, dim)
                    + at(group, dim) * at(range.local_size, dim)
                    + at(local, dim)
            }
            Query::LocalId(dim) => at(local, dim),
            Query::GroupId(dim) => at(group, dim),
            Query::GlobalOffset(dim) => at(range.global_offset, dim),
            Query::GlobalSize(dim) => at(range.global_size, dim),
            Query::LocalSize(dim) => self.group_size(group, dim.into()),
            Query::EnqueuedLocalSize(dim) => at(range.local_size, dim),
            Query::NumGroups(dim) => at(range.num_groups, dim),
            Query::WorkDim => range.work_dim,
            Query::MaxSubGroupSize => self.info.sub_group_size().into(),
            Query::Launch => memory::LAUNCH_RECORD,
            Query::Arguments => memory::ARGUMENT_BLOCK,
            Query::LocalStart => memory::LOCAL.start,
            Query::PrivateStart => memory::PRIVATE.start,
            Query::PrivateEnd => memory::PRIVATE.end,
        }
    }

    fn group_size(&self, group: [u64; 3], dim: usize) -> u64 {
        let range = self.scene.launch.range;
        range.local_size[dim].min(range.global_size[dim] - group[dim] * range.local_size[dim])
    }

    /// The bits of a lane that decides `what`.
    pub fn rely_on(&self, lane: Lane, what: impl std::fmt::Display) -> Outcome<u64> {
        match lane.standing {
            Standing::Poisoned => Err(Stop::Fault(format!("{what} has wrapped against a promise"))),
            // The vector code is free to go another way.
            Standing::Undefined if self.is_on_trial => Err(Stop::Inconclusive),
            _ => Ok(lane.bits),
        }
    }

    pub fn spend(&mut self, steps: u64) -> Outcome<()> {
        self.fuel = self.fuel.checked_sub(steps).ok_or(Stop::Inconclusive)?;
        Ok(())
    }
}

fn allocate(next: &mut u64, size: u64) -> u64 {
    std::mem::replace(next, *next + size.next_multiple_of(MAX_ALIGN as u64))
}
