//! Counts the items of a group that wait at each barrier.
//!
//! All the items that will arrive do so before the first departs.

use gantry_abi::monitor::LOCAL_ID_BITS;

use super::findings::{Fault, Finding};
use super::order::local_id;

#[derive(Default)]
pub struct Meeting {
    group: u64,
    /// For each item of the group, the site of the barrier that it waits at, or 0.
    sites: Vec<u32>,
    waiting: usize,
    /// How many items have yet to leave the last barrier.
    departing: usize,
    has_come_apart: bool,
}

impl Meeting {
    pub fn start_group(&mut self, group: u64, size: usize) {
        (self.group, self.waiting, self.departing, self.has_come_apart) = (group, 0, 0, false);
        self.sites.clear();
        self.sites.resize(size, 0);
    }

    pub fn arrive(&mut self, site: u32, item: u64) {
        self.sites[local_id(item)] = site;
        self.waiting += 1;
    }

    /// Tells whether the item is the first to leave. The meeting must then be [closed](Self::close).
    pub fn depart(&mut self) -> bool {
        let is_first = self.departing == 0;
        self.departing = if is_first { self.waiting } else { self.departing }.saturating_sub(1);
        is_first
    }

    /// Gives what was wrong with those who waited.
    pub fn close(&mut self) -> Option<Finding> {
        let arrived = std::mem::take(&mut self.waiting);
        let item = |local: usize| self.group << LOCAL_ID_BITS | local as u64;
        let first = self.sites.iter().position(|&site| site != 0)?;
        let site = self.sites[first];
        let elsewhere = self.sites.iter().position(|&other| other != 0 && other != site);
        self.has_come_apart |= elsewhere.is_some();
        let fault = match elsewhere {
            Some(other) => Some(Fault::OtherBarrier { site: self.sites[other], item: item(other) }),
            None => self.sites.iter().position(|&site| site == 0).map(|absent| Fault::Absent {
                item: item(absent),
                arrived,
                expected: self.sites.len(),
                of: "group",
            }),
        };
        self.sites.fill(0);
        fault.map(|fault| Finding { fault, site, item: item(first), object: 0 })
    }

    /// Whether items have waited at different barriers, so that none can go on.
    pub fn has_come_apart(&self) -> bool {
        self.has_come_apart
    }

    /// Gives what is wrong with a sub-group barrier that the items in `ballot` are at.
    pub fn sub_group(&self, site: u32, item: u64, ballot: u64, size: usize) -> Option<Finding> {
        let lane = local_id(item) % size;
        let expected = size.min(self.sites.len() - (local_id(item) - lane));
        let (arrived, absent) = (ballot.count_ones() as usize, u64::from(ballot.trailing_ones()));
        let fault =
            Fault::Absent { item: item - lane as u64 + absent, arrived, expected, of: "sub-group" };
        let is_spokesman = lane == ballot.trailing_zeros() as usize;
        (arrived < expected && is_spokesman).then_some(Finding { fault, site, item, object: 0 })
    }
}
