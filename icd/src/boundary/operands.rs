//! The memory that a command names.
//!
//! Invariant: a command holds all of it until it has settled, whether or not its work touches it.
//! [`Operands`] is the only way for a command to read a handle or a pointer, and queues and command
//! buffers are given work only through [`Operands::bind`].

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::check::host::{Access, Effects, Role};
use gantry_runtime::memory::{HostMemory, View};
use gantry_runtime::rect::Rect;
use gantry_runtime::schedule::{Child, Plan, Work};
use gantry_runtime::{Context, Memory, Result};
use smallvec::SmallVec;

use super::{Borrowed, Bytes, Object, required};

type Held = SmallVec<[Arc<dyn Send + Sync>; 2]>;

pub struct Operands<'a> {
    context: &'a Context,
    held: RefCell<Held>,
}

impl<'a> Operands<'a> {
    /// The work that `make` gives, with all that it has named.
    #[inline]
    pub(super) fn bind<W: Work>(
        context: &'a Context,
        make: impl FnOnce(&Self) -> Result<W>,
    ) -> Result<Bound<W>> {
        let operands = Self { context, held: RefCell::default() };
        Ok(Bound { work: make(&operands)?, _held: operands.held.into_inner() })
    }

    /// A memory object, which must belong to the command's context.
    ///
    /// # Safety
    /// As for [`Object::from_handle`].
    pub unsafe fn memory(&self, handle: cl_mem) -> Result<Borrowed<Memory>> {
        // SAFETY: passed on from the caller.
        let memory = unsafe { Memory::from_handle(handle) }?;
        self.context.check_same(memory.context(), "the memory object")?;
        self.held.borrow_mut().push(Arc::<Memory>::clone(&memory));
        Ok(memory)
    }

    /// # Safety
    /// As for [`Object::from_handle`].
    pub unsafe fn buffer(&self, handle: cl_mem) -> Result<Borrowed<Memory>> {
        // SAFETY: passed on from the caller.
        let buffer = unsafe { self.memory(handle) }?;
        buffer.check_buffer()?;
        Ok(buffer)
    }

    /// The bytes from `pointer` to the end of its allocation, if that is shared virtual memory.
    pub fn shared(&self, pointer: Bytes) -> Option<usize> {
        let allocation = self.context.svm.allocation_at(pointer.addr())?;
        let room = allocation.as_ptr().addr() + allocation.size() - pointer.addr();
        self.held.borrow_mut().push(allocation);
        Some(room)
    }

    /// The application's memory, or shared virtual memory.
    ///
    /// # Safety
    /// As for [`HostMemory::new`].
    pub unsafe fn host(&self, pointer: Bytes) -> Result<HostMemory> {
        self.shared(pointer);
        // SAFETY: passed on from the caller.
        required(unsafe { HostMemory::new(pointer) }, "the host pointer")
    }

    /// The bytes of `rect` from `pointer` on.
    ///
    /// # Safety
    /// As for [`HostMemory::new`].
    pub unsafe fn host_view(&self, pointer: Bytes, rect: Rect) -> Result<View> {
        // SAFETY: passed on from the caller.
        View::of_host(unsafe { self.host(pointer) }?, rect)
    }
}

pub(super) struct Bound<W> {
    work: W,
    _held: Held,
}

impl<W: Work> Work for Bound<W> {
    fn plan(&self) -> Plan {
        self.work.plan()
    }

    fn run(&self, parts: Range<u64>) -> Result<()> {
        self.work.run(parts)
    }

    fn never_waits(&self) -> bool {
        self.work.never_waits()
    }

    fn finish(&self) -> Result<()> {
        self.work.finish()
    }

    fn children(&mut self) -> Vec<Child> {
        self.work.children()
    }
}

impl<W: Effects> Effects for Bound<W> {
    fn reach(&self) -> Vec<Access> {
        self.work.reach()
    }

    fn accesses(&self) -> Option<Vec<Access>> {
        self.work.accesses()
    }

    fn role(&self) -> Role<'_> {
        self.work.role()
    }

    fn kernel(&self) -> Option<&str> {
        self.work.kernel()
    }
}
