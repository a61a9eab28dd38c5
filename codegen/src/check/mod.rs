//! Checked mode: makes a kernel test what it does as it runs.
//!
//! The kernel is rewritten as soon as it is read, so the checks are about the program as written,
//! and the optimiser treats them like any other code. Each value gets *companions*, which follow it
//! through variables and calls:
//!
//! - a pointer has its [provenance], against which each [access] is tested in line;
//! - with `uninit`, every value has a [taint], which says what unwritten memory it came from.
//!
//! Whatever needs a record of the past, or a report, is a [`Request`] to the runtime's [`Monitor`].
//!
//! Needs: the IR as translated, with the reader's [`Notes`]. Leaves: IR that must run group by group.

mod access;
mod barriers;
mod emitter;
mod notes;
mod protocol;
mod provenance;
mod rewrite;
mod taint;

use gantry_ir::Module;

pub(crate) use self::notes::{FunctionNotes, Note, Notes};
pub use self::protocol::*;
use crate::{KernelInfo, Result};

/// Adds `checks` to the kernel that `info` describes.
pub(crate) fn instrument(
    module: &mut Module,
    notes: Notes,
    info: &KernelInfo,
    checks: Checks,
) -> Result<Inventory> {
    let mut inventory = Inventory::new(checks, info, &module.files, &notes.sources);
    if checks.bounds || checks.races || checks.uninit {
        rewrite::rewrite(module, &notes, info, &mut inventory);
    }
    if checks.barriers || checks.races {
        barriers::guard(module, &notes, &mut inventory)?;
    }
    Ok(inventory)
}

/// The kinds of fault that a kernel is compiled to look for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    pub bounds: bool,
    pub races: bool,
    pub uninit: bool,
    pub barriers: bool,
}

impl Checks {
    pub const ALL: Self = Self { bounds: true, races: true, uninit: true, barriers: true };

    /// Reads a list of names with commas between them, where `all` stands for every one.
    pub fn parse(list: &str) -> Option<Self> {
        list.split(',').try_fold(Self::default(), |checks, name| {
            Some(match name.trim() {
                "all" => Self::ALL,
                "bounds" => Self { bounds: true, ..checks },
                "races" => Self { races: true, ..checks },
                "uninit" => Self { uninit: true, ..checks },
                "barriers" => Self { barriers: true, ..checks },
                _ => return None,
            })
        })
    }

    /// Whether the monitor follows each group as it runs, and not only hears of faults.
    pub fn watch_groups(self) -> bool {
        self.races || self.uninit || self.barriers
    }

    pub fn any(self) -> bool {
        self != Self::default()
    }
}
