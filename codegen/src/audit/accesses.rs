//! Evaluates accesses to memory, and tests that each lies in the object that it was said to, and
//! meets no other that it was said to be apart from.

use std::ops::Range;

use gantry_ir::analysis::alias::may_share_memory;
use gantry_ir::analysis::facts::SMALL_OBJECT;
use gantry_ir::analysis::origin::{Origin, Root};
use gantry_ir::{AtomicOp, Op, Space, Type, Value, fold};

use super::machine::{Frame, Machine, Outcome, Stop};
use super::memory::{self, Footprint};
use super::subject::Subject;
use super::values::{Lane, Lanes, Standing};
use crate::vectorize::PAGE_BYTES;

/// What has been touched in some way.
#[derive(Default)]
pub struct Touched {
    pub read: Footprint,
    pub written: Footprint,
}

impl Touched {
    fn insert(&mut self, address: u64, bytes: u32, writes: bool) -> bool {
        if writes { &mut self.written } else { &mut self.read }.insert(address, bytes)
    }
}

/// What one function has touched through the pointers of one origin.
pub struct Trail<'a> {
    subject: &'a Subject,
    origin: Origin,
    touched: Touched,
}

/// One access through one pointer.
struct Access<'l> {
    pointer: Value,
    /// Those of the lanes that take part.
    addresses: &'l [Lane],
    bytes: u32,
    writes: bool,
    /// It is a plain load of a vector, some of whose lanes may be of no interest.
    may_stray: bool,
}

impl<'a> Machine<'a> {
    /// Loads, stores, gathers and scatters.
    pub fn transfer(&mut self, frame: &Frame<'a>, value: Value) -> Outcome<Lanes> {
        let function = &frame.subject.function;
        let (op, args) = (function.op(value), function.args(value));
        let is_masked = !matches!(op, Op::Load(_) | Op::Store(_));
        let mask = is_masked.then(|| frame.lanes(args[args.len() - 1]));
        let data =
            function.ty(value).is_void().then(|| args[args.len() - 1 - usize::from(is_masked)]);
        let (ty, base) = (function.ty(data.unwrap_or(value)), frame.lanes(args[0])[0]);
        let bytes = ty.scalar.bytes();
        let address = |lane: usize| {
            let (offset, standing) = match op {
                Op::Gather { scale } | Op::Scatter { scale } => {
                    let index = frame.lanes(args[1])[lane];
                    let signed = function.ty(args[1]).sign_extend(index.bits);
                    (signed.wrapping_mul(scale.into()), index.standing.max(base.standing))
                }
                _ => (lane as i64 * i64::from(bytes), base.standing),
            };
            Lane { bits: base.bits.wrapping_add_signed(offset), standing }
        };
        let active =
            || (0..ty.lanes.into()).filter(|&it| mask.is_none_or(|mask| mask[it].bits != 0));
        let addresses: Lanes = active().map(address).collect();
        let (writes, may_stray) = (data.is_some(), matches!(op, Op::Load(_)) && ty.is_vector());
        self.note(
            frame,
            Access { pointer: args[0], addresses: &addresses, bytes, writes, may_stray },
        )?;

        let mut loaded = Lanes::from_elem(Lane::of(0), function.ty(value).lanes.into());
        for (lane, at) in active().zip(addresses) {
            match data {
                Some(data) => self.store(at.bits, ty, frame.lanes(data)[lane])?,
                None => loaded[lane] = self.load(at.bits, ty)?,
            }
        }
        Ok(loaded)
    }

    pub fn atomic(&mut self, frame: &Frame<'a>, value: Value, op: AtomicOp) -> Outcome<Lane> {
        let (function, args) = (&frame.subject.function, frame.subject.function.args(value));
        let ty = function.ty(args.get(1).copied().unwrap_or(value));
        let (addresses, writes) = (frame.lanes(args[0]), op != AtomicOp::Load);
        let bytes = ty.bytes();
        self.note(frame, Access { pointer: args[0], addresses, bytes, writes, may_stray: false })?;
        let (old, last) = (self.load(addresses[0].bits, ty)?, frame.lanes(args[args.len() - 1])[0]);
        let new = match op.combiner() {
            Some(op) => Lane { bits: fold::binary(op, ty, old.bits, last.bits), ..last },
            None if !writes => old,
            None if args.len() == 3 && frame.lanes(args[1])[0].bits != old.bits => old,
            None => last,
        };
        self.store(addresses[0].bits, ty, new)?;
        Ok(old)
    }

    /// Copies and fills.
    pub fn bulk(&mut self, frame: &Frame<'a>, value: Value) -> Outcome<()> {
        let function = &frame.subject.function;
        let (args, copies) = (function.args(value), function.op(value) == Op::MemCopy);
        let [to, from, length] = [0, 1, 2].map(|index| frame.lanes(args[index])[0].bits);
        self.spend(length / 8)?;
        for (&pointer, writes) in args.iter().zip([true, false]).take(1 + usize::from(copies)) {
            let (addresses, bytes) = (frame.lanes(pointer), length as u32);
            self.note(frame, Access { pointer, addresses, bytes, writes, may_stray: false })?;
        }
        (0..length).try_for_each(|offset| {
            let byte = if copies { self.load(from + offset, Type::I8)? } else { Lane::of(from) };
            self.store(to + offset, Type::I8, byte)
        })
    }

    pub fn load(&mut self, address: u64, ty: Type) -> Outcome<Lane> {
        let bits = self.memory.load(address, ty.scalar.bytes());
        bits.map(Lane::of).ok_or_else(|| unmapped(address))
    }

    fn store(&mut self, address: u64, ty: Type, lane: Lane) -> Outcome<()> {
        // What is kept across a barrier may have been computed ahead of its guard.
        if lane.standing == Standing::Poisoned && !memory::PRIVATE.contains(&address) {
            return Err(Stop::Fault("it stores what has wrapped against a promise".into()));
        }
        let bytes = &lane.bits.to_le_bytes()[..ty.scalar.bytes() as usize];
        self.memory.store(address, bytes).ok_or_else(|| unmapped(address))
    }

    fn note(&mut self, frame: &Frame<'a>, access: Access) -> Outcome<()> {
        let Access { addresses, bytes, writes, .. } = access;
        let origin = frame.subject.origins.of(&frame.subject.function, access.pointer);
        let object = self.extent(frame, origin)?;
        let is_inside =
            |at: u64| object.start <= at && at.saturating_add(bytes.into()) <= object.end;
        let is_beside = |at: u64, other: &Lane| {
            let page = |address: u64| address / PAGE_BYTES as u64;
            is_inside(other.bits) && (origin.space.is_scratch() || page(at) == page(other.bits))
        };
        for &address in addresses.iter().filter(|_| bytes > 0) {
            let at = self.rely_on(address, "an address")?;
            if is_inside(at) {
                self.follow(frame.subject, origin, at, bytes, writes)?;
            } else if !(access.may_stray && addresses.iter().any(|other| is_beside(at, other))) {
                return Err(Stop::Fault(format!("{at:#x} is outside {origin:?} at {object:#x?}")));
            }
            if at < self.temporaries || at >= memory::PRIVATE.end {
                self.touched.iter_mut().for_each(|touched| _ = touched.insert(at, bytes, writes));
            }
        }
        Ok(())
    }

    /// The addresses that an access of this origin is said to be within.
    fn extent(&mut self, frame: &Frame<'a>, origin: Origin) -> Outcome<Range<u64>> {
        let sized = |start: u64, size: u64| start..start.saturating_add(size);
        let extent = match (origin.root, origin.space) {
            (Root::Slot(slot), _) => {
                sized(frame.slots[slot], frame.subject.function.slots[slot].size)
            }
            (Root::Global(global), _) => {
                sized(self.variables[global], self.stage.module.globals[global].size)
            }
            (Root::Argument(_), Space::Local) => memory::LOCAL_ARGUMENTS,
            (Root::Argument(offset), _)
                if let Some(index) =
                    self.info.arguments.iter().position(|it| it.offset == offset) =>
            {
                let extent = &self.scene.launch.extents[index];
                extent.start as u64..extent.end as u64
            }
            (Root::ArgumentBlock, _) => {
                sized(memory::ARGUMENT_BLOCK, self.scene.launch.arguments.len() as u64)
            }
            (_, Space::Local) => memory::LOCAL,
            (_, Space::Private) => memory::PRIVATE,
            (_, Space::Global | Space::Constant) => return Ok(0..memory::LOCAL.start),
            (_, Space::Generic) => return Ok(0..u64::MAX),
        };
        if origin.is_small
            && !origin.space.is_scratch()
            && extent.end - extent.start >= SMALL_OBJECT
        {
            return Err(Stop::Fault(format!("{origin:?} is at {extent:#x?}")));
        }
        Ok(extent)
    }

    fn follow(
        &mut self,
        subject: &'a Subject,
        origin: Origin,
        at: u64,
        bytes: u32,
        writes: bool,
    ) -> Outcome<()> {
        let is_here = |trail: &Trail| std::ptr::eq(trail.subject, subject);
        let index = self.trails.iter().position(|it| it.origin == origin && is_here(it));
        let trail = match index {
            Some(index) => &mut self.trails[index],
            None => self.trails.push_mut(Trail { subject, origin, touched: Touched::default() }),
        };
        if !trail.touched.insert(at, bytes, writes) {
            return Ok(());
        }
        let mut others = self.trails.iter().filter(|it| it.origin != origin && is_here(it));
        let clash = others.find(|Trail { origin: other, touched, .. }| {
            !may_share_memory(self.facts, origin, *other)
                && (touched.written.meets(at, bytes) || writes && touched.read.meets(at, bytes))
        });
        clash.map_or(Ok(()), |other| {
            Err(Stop::Fault(format!("{origin:?} and {:?} meet at {at:#x}", other.origin)))
        })
    }
}

fn unmapped(address: u64) -> Stop {
    Stop::Fault(format!("{address:#x} is not mapped"))
}
