//! The limits that the device reports and enforces.

pub use abi::SUB_GROUP_SIZES;
use gantry_abi as abi;
pub use gantry_frontend::features::GLOBAL_VARIABLE_SIZE;

use crate::os::machine;

/// Work-items in a work-group, in all and along each dimension.
pub const WORK_GROUP_SIZE: usize = abi::MAX_GROUP_SIZE as usize;
/// Work-groups of a multiple of this size fill whole vector registers.
pub const WORK_GROUP_MULTIPLE: usize = 8;
pub const SUB_GROUPS: u32 = WORK_GROUP_SIZE as u32 / abi::DEFAULT_SUB_GROUP_SIZE;
pub const LOCAL_MEMORY: usize = 256 << 10;
/// Bytes in all the arguments of a kernel.
pub const PARAMETER_SIZE: usize = 4096;
pub const CONSTANT_ARGUMENTS: u32 = 64;
/// Reported only: constant memory is ordinary memory, so a larger buffer works too.
pub const CONSTANT_BUFFER_SIZE: u64 = 4 << 20;
pub const PRINTF_BUFFER_SIZE: usize = 4 << 20;
/// The alignment of buffers and sub-buffers, in bytes: that of `long16`, the largest type.
pub const BUFFER_ALIGNMENT: usize = 128;

/// Pixels along each side of a 1D or 2D image.
pub const IMAGE_2D_SIZE: usize = 16384;
pub const IMAGE_3D_SIZE: usize = 2048;
pub const IMAGE_ARRAY_SIZE: usize = 2048;
/// Enough to take the largest image down to one pixel. A smaller one may stay there for some levels.
pub const MIPMAP_LEVELS: u32 = IMAGE_2D_SIZE.ilog2() + 1;
/// Pixels in a 1D image made from a buffer.
pub const IMAGE_BUFFER_SIZE: usize = 1 << 27;
/// The alignment, in pixels, of the rows and the start of a 2D image made from a buffer.
pub const IMAGE_ALIGNMENT: u32 = 1;
/// Arguments of one kernel that are images with the same access qualifier.
pub const IMAGE_ARGUMENTS: u32 = 128;
pub const SAMPLERS: u32 = 128;

pub const PIPE_ARGUMENTS: u32 = 16;
pub const PIPE_RESERVATIONS: u32 = 1;
pub const PIPE_PACKET_SIZE: u32 = 1024;

/// These four are reported only: queues and events on the device grow as needed.
pub const DEVICE_QUEUES: u32 = 16;
pub const DEVICE_QUEUE_PREFERRED_SIZE: u32 = 256 << 10;
pub const DEVICE_QUEUE_SIZE: u32 = 16 << 20;
pub const DEVICE_EVENTS: u32 = 1024;

pub fn global_memory() -> u64 {
    machine::memory_size()
}

/// Bytes in one memory object.
pub fn allocation_size() -> usize {
    (global_memory() / 2) as usize
}
