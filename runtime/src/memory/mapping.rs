//! The work of a map command, which copies nothing.

use std::ops::Range;

use gantry_cl_headers::*;

use super::View;
use crate::Result;
use crate::schedule::{Executor, Plan, Work};
use crate::settings::settings;
use crate::storage::ledger;

pub struct Mapping {
    bytes: View,
    is_written: bool,
    has_work: bool,
}

impl Mapping {
    /// `bytes` is one row.
    pub fn new(flags: cl_map_flags, bytes: View) -> Self {
        let has_work = bytes.is_stale() || settings().checks.uninit;
        Self { bytes, is_written: flags != CL_MAP_READ, has_work }
    }
}

impl Work for Mapping {
    fn plan(&self) -> Plan {
        Plan::new(self.has_work.into(), 1, Executor::AnyThread)
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        self.bytes.prepare_to_read();
        // What the host writes cannot be seen, so all that it may write counts as written.
        if self.is_written {
            ledger::mark_written(self.bytes.row(0), self.bytes.size());
        }
        Ok(())
    }
}
