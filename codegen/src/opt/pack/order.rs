//! Where the instructions of a block stand, and whether its accesses can be put off.

use std::collections::BTreeSet;

use gantry_ir::analysis::alias::{Aliases, Touch};
use gantry_ir::{Block, Function, Value};
use rustc_hash::FxHashMap;

/// No access is moved past more others than this.
const MAX_PASSED: usize = 256;

pub struct Order<'a> {
    function: &'a Function,
    aliases: &'a Aliases<'a>,
    positions: FxHashMap<Value, u32>,
    /// Each access at each position where it is made: a load may be in a pack and on its own.
    accesses: BTreeSet<(u32, Value)>,
    /// The changes to those since the last [`Self::commit`], each with whether it was an addition.
    journal: Vec<((u32, Value), bool)>,
}

impl<'a> Order<'a> {
    pub fn new(function: &'a Function, block: Block, aliases: &'a Aliases<'a>) -> Self {
        let numbered = || (0..).zip(function.blocks[block].insts.iter().copied());
        let accesses = numbered().filter(|it| aliases.touch(function, it.1).is_some()).collect();
        let positions = numbered().map(|(position, value)| (value, position)).collect();
        Self { function, aliases, positions, accesses, journal: Vec::new() }
    }

    /// `None` outside the block.
    pub fn position(&self, value: Value) -> Option<u32> {
        self.positions.get(&value).copied()
    }

    /// Has all of the loads or stores made at `end`, if nothing on the way there forbids it.
    pub fn put_off(&mut self, lanes: &[Value], end: u32) -> bool {
        if !lanes.iter().all(|&lane| self.can_reach(lane, end)) {
            return false;
        }
        for &lane in lanes {
            let (old, new) = ((self.positions[&lane], lane), (end, lane));
            if old != new && self.accesses.insert(new) {
                self.journal.push((new, true));
                if self.function.ty(lane).is_void() && self.accesses.remove(&old) {
                    self.journal.push((old, false));
                }
            }
        }
        true
    }

    pub fn commit(&mut self) {
        self.journal.clear();
    }

    pub fn roll_back(&mut self) {
        while let Some((access, was_added)) = self.journal.pop() {
            _ = if was_added {
                self.accesses.remove(&access)
            } else {
                self.accesses.insert(access)
            };
        }
    }

    fn can_reach(&self, access: Value, end: u32) -> bool {
        let touch = |value| match self.aliases.touch(self.function, value) {
            Some(Touch::Reads(extent)) => (extent, false),
            Some(Touch::Writes(extent)) => (extent, true),
            None => unreachable!("only accesses are listed"),
        };
        let ((own, writes), start) = (touch(access), self.positions[&access]);
        let passed = self.accesses.range((start, access)..).take_while(|it| it.0 <= end);
        passed.filter(|it| it.1 != access).enumerate().all(|(count, &(_, other))| {
            let (theirs, also_writes) = touch(other);
            count < MAX_PASSED
                && !((writes || also_writes) && self.aliases.may_conflict(&own, &theirs))
        })
    }
}
