//! The records that generated code is called with. Code is position independent: every address
//! that it needs comes from the [`Launch`] or the [`Span`].

use std::ffi::c_void;

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u64 = 4096;

/// The sub-group size of a kernel that requires no other.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 8;

/// The sizes that a kernel may require instead.
pub const SUB_GROUP_SIZES: [u32; 4] = [4, 8, 16, 32];

/// The alignment of local arguments, of program data and of scratch memory: that of a `long16`.
pub const MAX_ALIGN: usize = 128;

/// How far an idle lane may stray from an active one in local and private memory. Scratch memory
/// has this margin at both ends.
pub const STRAY_BYTES: usize = 4096;

/// The index space of a launch. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct NdRange {
    pub work_dim: u64,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// As enqueued. It need not divide the global size: the last group is then smaller.
    pub local_size: [u64; 3],
    pub num_groups: [u64; 3],
    /// How many threads may share the launch. It only decides how finely that is divided.
    pub threads: u64,
}

impl NdRange {
    /// No size is zero.
    pub fn new(work_dim: u32, offset: [u64; 3], global: [u64; 3], local: [u64; 3]) -> Self {
        Self {
            work_dim: work_dim.into(),
            global_offset: offset,
            global_size: global,
            local_size: local,
            num_groups: std::array::from_fn(|dim| global[dim].div_ceil(local[dim])),
            threads: 1,
        }
    }

    /// Whether the local size divides the global size.
    pub fn has_even_groups(&self) -> bool {
        (0..3).all(|dim| {
            self.num_groups[dim].wrapping_mul(self.local_size[dim]) == self.global_size[dim]
        })
    }

    pub fn group_size(&self) -> u64 {
        self.local_size.iter().product()
    }
}

/// The first function of a kernel's machine code.
pub type Entry = crate::extern_fn!((&Launch, &Span));

/// A service of the runtime. `request` points at 64-bit words whose meaning is the service's own.
/// It must not unwind.
pub type Helper = crate::extern_fn!((launch: *const Launch, request: *mut u64) -> u64);

/// The services that generated code may call.
#[repr(C)]
pub struct Helpers {
    pub printf: Helper,
    /// Device-side enqueue and its events.
    pub enqueue: Helper,
    /// Takes no words, and gives the device's time in nanoseconds.
    pub clock: Helper,
}

/// The first word of a request to [`Helpers::enqueue`]. The words after it are listed,
/// zero-extended. A queue or an event is any word that the runtime likes, but 0 or all ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum QueueRequest {
    /// Gives a queue, or 0.
    DefaultQueue,
    /// `(queue, wait count, *wait list, *new event, *DeviceRange, kernel index, *closure, closure
    /// size, local count, *local sizes)`. Gives a status. The kernel takes the address of a copy of
    /// the closure, and then one local argument for each size.
    EnqueueKernel,
    /// `(queue, wait count, *wait list, *new event)`. Gives a status.
    EnqueueMarker,
    /// Gives an event.
    CreateUserEvent,
    /// `(event)`
    RetainEvent,
    /// `(event)`
    ReleaseEvent,
    /// `(event, status)`
    SetUserEventStatus,
    /// `(event)`. Gives 0 or 1.
    IsValidEvent,
    /// `(event, *times)`
    CaptureProfile,
}

/// An `ndrange_t`. Local sizes of zero leave the choice to the runtime.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DeviceRange {
    pub work_dim: u32,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    pub local_size: [u64; 3],
}

/// One launch, shared by all its threads and unchanged while it runs.
#[repr(C)]
pub struct Launch {
    pub range: NdRange,
    /// The argument block, laid out as the kernel's [`KernelInfo`](crate::KernelInfo) says.
    pub arguments: *const u8,
    /// The size of all local arguments together. The block holds each one's offset within it.
    pub local_argument_bytes: u64,
    /// The variables at program scope.
    pub program_data: *mut u8,
    /// The built-in library's tables.
    pub library_data: *const u8,
    pub helpers: *const Helpers,
    /// The runtime's own state, for its helpers.
    pub host: *const c_void,
    /// This thread's own. Only checked code reads it.
    pub monitor: *mut crate::monitor::Monitor,
}

/// What one call of generated code runs, and the memory that it has for that.
#[repr(C)]
pub struct Span {
    /// A box of groups or, for a launch in tiles, of global ids. It is not empty.
    pub start: [u64; 3],
    pub end: [u64; 3],
    pub local_arguments: *mut u8,
    /// Local and private variables, right after the local arguments.
    pub variables: *mut u8,
}

/// The box of a [`Span`].
#[derive(Clone, Copy)]
pub struct Bounds {
    pub start: [u64; 3],
    pub end: [u64; 3],
}
