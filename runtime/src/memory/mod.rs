//! Memory objects. Each is a range of host memory, so mapping one copies nothing.
//!
//! Kernels, commands and the application may all use the bytes at once, in an order that is the
//! application's to get right. They are therefore reached through raw pointers, never references.
//!
//! A new object may have reused pages. Whatever touches its bytes first calls [`Memory::clear_if_new`].

mod image;
mod mapping;
mod pipe;
mod transfer;
mod view;

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use gantry_cl_headers::*;
use parking_lot::Mutex;

pub use self::mapping::{Mapping, Unmapping};
pub use self::pipe::Pipe;
pub use self::transfer::{Fill, Transfer};
pub use self::view::View;
use crate::device::{limits, profile};
use crate::image::Image;
use crate::object::{Destructors, Header};
use crate::rect::Rect;
use crate::storage::{Allocation, MemoryFlags};
use crate::{Context, Result, bail, ensure};

pub struct Memory {
    pub header: Header,
    /// Before `storage` and `context`, so that they run before those of a parent or the context.
    pub destructors: Destructors,
    kind: MemoryKind,
    flags: MemoryFlags,
    properties: Vec<cl_mem_properties>,
    size: usize,
    storage: Storage,
    /// The shared virtual memory that `storage` lies in.
    shared: Option<Arc<Allocation>>,
    /// The offset of each mapping that has not been unmapped. Each holds the object itself, since
    /// the application may go on using the pointer after it has released the handle.
    mappings: Mutex<Vec<(usize, Arc<Memory>)>>,
    context: Arc<Context>,
}

/// How the bytes of a memory object are interpreted.
pub enum MemoryKind {
    Buffer,
    Image(Image),
    Pipe(Pipe),
}

/// Where the bytes of a memory object are.
pub enum Storage {
    Owned(Allocation),
    Host(HostMemory),
    Within { parent: Arc<Memory>, offset: usize },
}

/// Memory that the application lends to the driver.
#[derive(Clone, Copy)]
pub struct HostMemory(NonNull<u8>);

// SAFETY: the API lets any of the driver's threads use memory that is lent to it.
unsafe impl Send for HostMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// `None` if `pointer` is null.
    ///
    /// # Safety
    /// The bytes that the object or command made from this is told to use must stay valid for
    /// that use until the object is destroyed or the command is complete.
    pub unsafe fn new(pointer: *const std::ffi::c_void) -> Option<Self> {
        NonNull::new(pointer.cast_mut().cast()).map(Self)
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.0.as_ptr()
    }
}

impl Memory {
    /// `properties` is only kept for queries.
    ///
    /// # Panics
    /// If `storage` has fewer than `size` bytes.
    pub fn new(
        context: &Arc<Context>,
        kind: MemoryKind,
        flags: MemoryFlags,
        properties: Vec<cl_mem_properties>,
        size: usize,
        storage: Storage,
    ) -> Arc<Self> {
        match &storage {
            Storage::Owned(allocation) => assert!(size <= allocation.size()),
            Storage::Within { parent, offset } => assert!(offset.strict_add(size) <= parent.size),
            Storage::Host(_) => {}
        }
        let shared = match &storage {
            Storage::Host(host) => context.svm.allocation_at(host.as_ptr().addr()),
            _ => None,
        };
        Arc::new(Self {
            header: Header::default(),
            destructors: Destructors::default(),
            kind,
            flags,
            properties,
            size,
            storage,
            shared,
            mappings: Mutex::default(),
            context: context.clone(),
        })
    }

    pub fn new_buffer(
        context: &Arc<Context>,
        flags: MemoryFlags,
        properties: Vec<cl_mem_properties>,
        size: usize,
        host: Option<HostMemory>,
    ) -> Result<Arc<Self>> {
        let limit = limits::allocation_size();
        ensure!(
            (1..=limit).contains(&size),
            CL_INVALID_BUFFER_SIZE,
            "a buffer has 1 to {limit} bytes, not {size}"
        );
        flags.check_host_pointer(host.is_some())?;
        let storage = match host {
            Some(host) if flags.has(CL_MEM_USE_HOST_PTR) => {
                let room = context.svm.bytes_from(host.as_ptr()).unwrap_or(size);
                ensure!(
                    size <= room,
                    CL_INVALID_BUFFER_SIZE,
                    "a buffer of {size} bytes does not fit in {room} bytes of shared virtual memory"
                );
                Storage::Host(host)
            }
            _ => Storage::Owned(Allocation::uncleared(size, context.home())?),
        };
        let buffer = Self::new(context, MemoryKind::Buffer, flags, properties, size, storage);
        if let Some(host) = host.filter(|_| flags.has(CL_MEM_COPY_HOST_PTR)) {
            let all = Rect::range(0, size);
            Transfer::new(View::of_host(host, all)?, buffer.view(all)?).run_now(context.home());
        }
        Ok(buffer)
    }

    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: cl_mem_flags,
        offset: usize,
        size: usize,
    ) -> Result<Arc<Self>> {
        self.check_buffer()?;
        ensure!(self.parent().is_none(), CL_INVALID_MEM_OBJECT, "a sub-buffer cannot be divided");
        let flags = self.flags.inherit(flags)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "a sub-buffer cannot be empty");
        Rect::range(offset, size).check_within(self.size)?;
        let alignment = profile().buffer_alignment as usize;
        ensure!(
            offset.is_multiple_of(alignment),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "a sub-buffer starts at a multiple of {alignment} bytes, not at {offset}"
        );
        let storage = Storage::Within { parent: self.clone(), offset };
        Ok(Self::new(&self.context, MemoryKind::Buffer, flags, Vec::new(), size, storage))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn kind(&self) -> &MemoryKind {
        &self.kind
    }

    pub fn object_type(&self) -> cl_mem_object_type {
        match &self.kind {
            MemoryKind::Buffer => CL_MEM_OBJECT_BUFFER,
            MemoryKind::Image(image) => image.geometry.image_type() as cl_mem_object_type,
            MemoryKind::Pipe(_) => CL_MEM_OBJECT_PIPE,
        }
    }

    pub fn check_buffer(&self) -> Result<()> {
        let is_buffer = matches!(self.kind, MemoryKind::Buffer);
        ensure!(is_buffer, CL_INVALID_MEM_OBJECT, "the memory object is not a buffer");
        Ok(())
    }

    pub fn flags(&self) -> MemoryFlags {
        self.flags
    }

    pub fn properties(&self) -> &[cl_mem_properties] {
        &self.properties
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The object whose storage this one shares.
    pub fn parent(&self) -> Option<&Arc<Memory>> {
        match &self.storage {
            Storage::Within { parent, .. } => Some(parent),
            _ => None,
        }
    }

    /// The object that has the storage: this one, or its farthest ancestor.
    pub(crate) fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.parent().map_or(self, Self::root)
    }

    /// Whether its bytes are the application's own, of which a discrete device would keep a copy.
    pub(crate) fn is_lent(&self) -> bool {
        matches!(self.storage, Storage::Host(_)) && self.shared.is_none()
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.as_ptr().addr()..self.as_ptr().addr() + self.size
    }

    /// Where the object starts in its parent.
    pub fn offset(&self) -> usize {
        match self.storage {
            Storage::Within { offset, .. } => offset,
            _ => 0,
        }
    }

    /// The first of the object's bytes.
    pub fn as_ptr(&self) -> *mut u8 {
        match &self.storage {
            Storage::Owned(allocation) => allocation.as_ptr(),
            Storage::Host(host) => host.as_ptr(),
            Storage::Within { parent, offset } => parent.as_ptr().wrapping_add(*offset),
        }
    }

    /// The allocation that holds the bytes, unless they are the application's.
    fn allocation(&self) -> Option<&Allocation> {
        match &self.storage {
            Storage::Owned(allocation) => Some(allocation),
            Storage::Host(_) => None,
            Storage::Within { parent, .. } => parent.allocation(),
        }
    }

    /// Makes sure that the bytes which nothing has written are zero.
    pub fn clear_if_new(&self) {
        self.allocation().into_iter().for_each(Allocation::clear);
    }

    /// The address that kernels know a buffer by, if it was made to have one that stays the same.
    pub fn device_address(&self) -> Result<u64> {
        let has_it = |pair: &[_]| pair[0] == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && pair[1] != 0;
        let whole = self.parent().map_or(self, |parent| parent);
        let asked = whole.properties.chunks_exact(2).any(has_it);
        ensure!(asked, CL_INVALID_OPERATION, "the buffer was not made with a device address");
        // From now on, a kernel can reach it without naming it.
        self.clear_if_new();
        Ok(self.as_ptr().expose_provenance() as u64)
    }

    /// The bytes of `rect`, which must lie within the object.
    pub fn view(self: &Arc<Self>, rect: Rect) -> Result<View> {
        View::of_memory(self, rect)
    }

    /// Records a mapping that starts `offset` bytes into the object, and gives its address.
    pub fn map(self: &Arc<Self>, offset: usize) -> *mut u8 {
        self.mappings.lock().push((offset, self.clone()));
        self.as_ptr().wrapping_add(offset)
    }

    pub fn unmap(self: &Arc<Self>, pointer: *mut u8) -> Result<Unmapping> {
        let offset = pointer.addr().wrapping_sub(self.as_ptr().addr());
        let mut mappings = self.mappings.lock();
        let Some(index) = mappings.iter().rposition(|&(mapped, _)| mapped == offset) else {
            bail!(CL_INVALID_VALUE, "{pointer:p} is not a current mapping of the memory object");
        };
        Ok(Unmapping { object: mappings.swap_remove(index).1, address: pointer.addr() })
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }
}
