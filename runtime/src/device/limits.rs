//! The limits that no device profile changes, and those that also depend on the machine.

pub use gantry_abi::SUB_GROUP_SIZES;
pub use gantry_frontend::features::GLOBAL_VARIABLE_SIZE;

pub use super::catalogue::BUFFER_ALIGNMENT;
use super::catalogue::IMAGE_2D_SIZE;
use super::profile;
use crate::os::machine;

pub const PRINTF_BUFFER_SIZE: usize = 4 << 20;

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
    machine::memory_size().min(profile().global_memory)
}

/// Bytes in one memory object.
pub fn allocation_size() -> usize {
    (machine::memory_size() / 2).min(profile().allocation_size) as usize
}

/// Work-groups of a multiple of this size fill whole vector registers and sub-groups.
pub fn work_group_multiple() -> usize {
    let groups = profile().groups;
    groups.items.min(groups.sub_group_size.max(8).into()) as usize
}
