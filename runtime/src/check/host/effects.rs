//! What each kind of work does to memory.

use std::ops::Range;
use std::sync::Arc;

use gantry_abi::monitor::Inventory;
use gantry_cl_headers::CL_MAP_WRITE_INVALIDATE_REGION;

use super::Bytes;
use crate::Memory;
use crate::memory::{Fill, Mapping, Transfer, Unmapping, View};
use crate::schedule::{HostCall, Nothing};
use crate::semaphore::{Signal, Wait};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Read,
    Write,
    Atomic,
}

impl Usage {
    pub(super) fn verb(self) -> &'static str {
        ["reads", "writes", "atomically writes"][self as usize]
    }
}

pub struct Access {
    pub(crate) usage: Usage,
    pub(crate) bytes: Bytes,
    /// `None` for the application's memory, and for shared virtual memory.
    pub(crate) object: Option<Arc<Memory>>,
    pub(crate) origin: Option<Origin>,
}

/// Where a kernel first makes an access.
#[derive(Clone)]
pub(crate) struct Origin {
    pub inventory: Arc<Inventory>,
    pub site: u32,
    pub argument: String,
}

impl Access {
    pub(crate) fn new(
        usage: Usage,
        runs: impl IntoIterator<Item = Range<usize>>,
        object: Option<Arc<Memory>>,
    ) -> Self {
        Self { usage, bytes: runs.into_iter().collect(), object, origin: None }
    }

    fn of_view(usage: Usage, view: &View) -> Self {
        Self::new(usage, view.rows(), view.owner().cloned())
    }

    /// For work that may write anywhere.
    pub(crate) fn anywhere() -> Self {
        Self::new(Usage::Write, Some(0..usize::MAX), None)
    }

    pub(super) fn root(&self) -> Option<&Arc<Memory>> {
        self.object.as_ref().map(Memory::root)
    }
}

/// What work does besides its accesses.
pub enum Role<'a> {
    Plain,
    /// Its accesses without an object may be of the application's own memory.
    Transfer,
    Map {
        is_for_writing: bool,
    },
    Unmap(&'a Unmapping),
    /// It tells others, in a way that cannot be followed, that the commands before it are complete.
    Announcement,
    /// It waits for an announcement.
    Wait,
}

pub trait Effects {
    /// All that it may touch. Asked before it runs.
    fn reach(&self) -> Vec<Access> {
        Vec::new()
    }

    /// What it has touched, unless that is not known. Asked once, after it has finished.
    fn accesses(&self) -> Option<Vec<Access>> {
        Some(self.reach())
    }

    fn role(&self) -> Role<'_> {
        Role::Plain
    }

    fn kernel(&self) -> Option<&str> {
        None
    }
}

impl Effects for Nothing {}

impl Effects for Transfer {
    fn reach(&self) -> Vec<Access> {
        vec![Access::of_view(Usage::Read, &self.from), Access::of_view(Usage::Write, &self.to)]
    }

    fn role(&self) -> Role<'_> {
        Role::Transfer
    }
}

impl Effects for Fill {
    fn reach(&self) -> Vec<Access> {
        vec![Access::of_view(Usage::Write, &self.to)]
    }
}

impl Effects for Mapping {
    fn reach(&self) -> Vec<Access> {
        let is_discarded = self.flags == CL_MAP_WRITE_INVALIDATE_REGION;
        vec![Access::of_view(if is_discarded { Usage::Write } else { Usage::Read }, &self.bytes)]
    }

    fn role(&self) -> Role<'_> {
        Role::Map { is_for_writing: self.is_for_writing() }
    }
}

impl Effects for Unmapping {
    /// The pointer is no longer the host's to keep unchanged.
    fn reach(&self) -> Vec<Access> {
        vec![Access::new(Usage::Write, Some(self.address..self.object.addresses().end), None)]
    }

    fn accesses(&self) -> Option<Vec<Access>> {
        Some(Vec::new())
    }

    fn role(&self) -> Role<'_> {
        Role::Unmap(self)
    }
}

impl Effects for HostCall {
    fn reach(&self) -> Vec<Access> {
        vec![Access::anywhere()]
    }

    fn accesses(&self) -> Option<Vec<Access>> {
        None
    }

    fn role(&self) -> Role<'_> {
        Role::Announcement
    }
}

impl Effects for Signal {
    fn role(&self) -> Role<'_> {
        Role::Announcement
    }
}

impl Effects for Wait {
    fn role(&self) -> Role<'_> {
        Role::Wait
    }
}
