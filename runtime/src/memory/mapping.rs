//! The work of map and unmap commands, which copy nothing.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use gantry_cl_headers::*;

use super::{Memory, View};
use crate::Result;
use crate::schedule::{Executor, Nothing, Plan, Work};
use crate::settings::{Check, settings};
use crate::storage::ledger;

pub struct Mapping {
    pub(crate) bytes: View,
    pub(crate) flags: cl_map_flags,
    has_work: bool,
}

impl Mapping {
    pub fn new(flags: cl_map_flags, bytes: View) -> Self {
        let has_work = bytes.is_stale() || settings().checks.has(Check::Uninit);
        Self { bytes, flags, has_work }
    }

    pub(crate) fn is_for_writing(&self) -> bool {
        self.flags != CL_MAP_READ
    }
}

impl Work for Mapping {
    fn plan(&self) -> Plan {
        Plan::new(self.has_work.into(), 1, Executor::AnyThread)
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        self.bytes.prepare_to_read();
        // What the host writes cannot be seen, so all that it may write counts as written.
        if self.is_for_writing() && settings().checks.has(Check::Uninit) {
            let mark =
                |row: Range<_>| ledger::mark_written(ptr::without_provenance(row.start), row.len());
            self.bytes.rows().for_each(mark);
        }
        Ok(())
    }
}

/// There is nothing to do, but checked mode wants to know which mapping ends.
pub struct Unmapping {
    pub(crate) object: Arc<Memory>,
    pub(crate) address: usize,
}

impl Work for Unmapping {
    fn plan(&self) -> Plan {
        Nothing.plan()
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        Ok(())
    }
}
