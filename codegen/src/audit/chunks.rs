//! Tests the vectoriser, each time that its code is about to run a chunk of items.
//!
//! The items first run the scalar body side by side, as a trial whose stores are undone. That tests
//! the shapes, and shows which bytes the items touch. The vector code must then write exactly the
//! same bytes, and read others only where idle lanes are allowed to.

use gantry_abi::STRAY_BYTES;
use gantry_ir::analysis::divergence::Trust;
use gantry_ir::{Block, Value};
use rustc_hash::FxHashMap;

use super::accesses::Touched;
use super::machine::{Frame, Machine, Outcome, Stop};
use super::memory;
use super::subject::{Subject, is_collective};
use super::values::Lane;
use crate::vectorize::{ALONG, Chunk, ITEM, PAGE_BYTES};

/// Vector code that is running, and what its items were seen to touch.
pub struct OpenChunk<'a> {
    pub chunk: &'a Chunk,
    expected: Touched,
}

/// What is kept while the items of a chunk run side by side.
pub struct Trial<'a> {
    chunk: &'a Chunk,
    /// The items that were in each block when it last ran.
    visitors: FxHashMap<Block, Vec<usize>>,
    /// Each loop's parameters, and the memory, when it last went round again.
    trips: FxHashMap<Block, (Vec<Lane>, u64)>,
    latest: Option<Block>,
}

impl<'a> Machine<'a> {
    pub fn open_chunk(
        &mut self,
        outer: &Frame<'a>,
        chunk: &'a Chunk,
        body: &'a Subject,
    ) -> Outcome<OpenChunk<'a>> {
        let mut team = Vec::new();
        for (row, args) in (0..).zip(&chunk.rows) {
            let is_active = |&lane: &u8| {
                chunk.mask.is_none_or(|mask| outer.lanes(mask)[usize::from(lane)].bits != 0)
            };
            for lane in (0..chunk.lanes).filter(is_active) {
                let mut frame = Frame { row, lane, item: outer.item, ..self.frame(body)? };
                for (index, (&param, &arg)) in body.function.params().iter().zip(args).enumerate() {
                    frame.set(param, outer.lanes(arg));
                    if [ALONG, ITEM].contains(&index) {
                        let first = outer.lanes(arg)[0];
                        frame.set(param, &[Lane { bits: first.bits + u64::from(lane), ..first }]);
                    }
                }
                team.push(frame);
            }
        }
        let (visitors, trips) = Default::default();
        self.touched = Some(Touched::default());
        self.memory.begin_trial();
        self.is_on_trial = true;
        self.run(&mut team, Some(&mut Trial { chunk, visitors, trips, latest: None }))?;
        self.is_on_trial = false;
        self.memory.end_trial();
        Ok(OpenChunk {
            chunk,
            expected: self.touched.replace(Touched::default()).unwrap_or_default(),
        })
    }

    pub fn close_chunk(&mut self, OpenChunk { chunk, expected }: OpenChunk) -> Outcome<()> {
        let actual = self.touched.take().unwrap_or_default();
        let is_harmless = |at: u64| match at >= memory::LOCAL.start - STRAY_BYTES as u64 {
            true => (at - STRAY_BYTES as u64, 2 * STRAY_BYTES as u32),
            false => (at & !(PAGE_BYTES as u64 - 1), PAGE_BYTES as u32),
        };
        let is_stray = |&at: &u64| {
            let (from, bytes) = is_harmless(at);
            !expected.read.meets(from, bytes) && !expected.written.meets(from, bytes)
        };
        let faults = [
            ("writes", "no item does", actual.written.beyond(&expected.written).min()),
            (
                "reads",
                "no item comes near",
                actual.read.beyond(&expected.read).filter(is_stray).min(),
            ),
            ("does not write", "an item does", expected.written.beyond(&actual.written).min()),
        ];
        match faults.into_iter().find_map(|(does, but, at)| Some((does, at?, but))) {
            Some((does, at, but)) => Err(Stop::Fault(format!(
                "the code for {} lanes from {} {does} {at:#x}, but {but}",
                chunk.lanes, chunk.start
            ))),
            None => Ok(()),
        }
    }
}

impl Trial<'_> {
    /// Tests what is claimed of a block as the `active` items of `team` enter it.
    pub fn enter(&mut self, team: &[Frame], active: &[usize], digest: u64) -> Outcome<()> {
        let Frame { subject, block, .. } = team[active[0]];
        let (function, divergence) = (&subject.function, &self.chunk.divergence);
        if divergence.is_converged(block) && active.len() < team.len() {
            return Err(Stop::Fault(format!("only lanes {active:?} enter {block}, and not all")));
        }
        if let Some(parent) = divergence.shares_lanes_with(block)
            && self.visitors[&parent] != active
        {
            return Err(Stop::Fault(format!("{block} has other lanes than {parent}")));
        }
        self.visitors.insert(block, active.to_vec());

        let params = &function.blocks[block].params;
        let position = |block| divergence.order.position(block);
        if self.latest.replace(block).is_some_and(|from| position(block) <= position(from)) {
            let lanes = |&index: &usize| params.iter().flat_map(move |&it| team[index].lanes(it));
            let state = (active.iter().flat_map(lanes).copied().collect(), digest);
            if self.trips.insert(block, state).is_some_and(|last| last == self.trips[&block]) {
                // The items of a sub-group take turns, and may rightly wait for another thread.
                return Err(match function.insts().any(|value| is_collective(function, value)) {
                    true => Stop::Inconclusive,
                    false => Stop::Fault(format!("the loop at {block} waits, but is in lanes")),
                });
            }
        } else {
            self.trips.remove(&block);
        }
        params.iter().try_for_each(|&param| self.test_shape(team, active, param))
    }

    pub fn test_shape(&self, team: &[Frame], active: &[usize], value: Value) -> Outcome<()> {
        let (shape, subject) = (self.chunk.divergence.shape(value), team[0].subject);
        let ty = subject.function.ty(value);
        let mask = match shape.trust {
            Trust::Exact => ty.lane_mask(),
            Trust::Low32 => u32::MAX.into(),
            Trust::Likely | Trust::None => return Ok(()),
        };
        for component in 0..usize::from(ty.lanes) {
            // What each item implies that lane 0 of its row holds.
            let mut firsts = FxHashMap::default();
            for frame in active.iter().map(|&index| &team[index]) {
                let lane = frame.lanes(value)[component];
                let first =
                    lane.bits.wrapping_sub((shape.stride as u64).wrapping_mul(frame.lane.into()));
                let row = if shape.per_row { frame.row } else { 0 };
                if lane.is_defined() && *firsts.entry(row).or_insert(first & mask) != first & mask {
                    let seen: Vec<_> =
                        active.iter().map(|&it| team[it].lanes(value)[component].bits).collect();
                    let inst = subject.describe(value);
                    return Err(Stop::Fault(format!("{inst} is {seen:x?}, and not {shape:?}")));
                }
            }
        }
        Ok(())
    }
}
