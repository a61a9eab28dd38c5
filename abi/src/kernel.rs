//! What the host needs to know of a kernel, and the layout of its argument block.

use std::ops::Range;

use gantry_ir::Space;

use crate::{DEFAULT_SUB_GROUP_SIZE, MAX_GROUP_SIZE};

/// The work-groups that the device allows. By default they are the largest that code can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupLimits {
    pub items: u64,
    /// Along each dimension.
    pub sides: [u64; 3],
    /// For a kernel that requires none.
    pub sub_group_size: u32,
}

impl Default for GroupLimits {
    fn default() -> Self {
        let (items, sub_group_size) = (MAX_GROUP_SIZE, DEFAULT_SUB_GROUP_SIZE);
        Self { items, sides: [items; 3], sub_group_size }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelInfo {
    pub name: String,
    pub arguments: Vec<ArgumentInfo>,
    /// The size of the argument block. The block itself may have any alignment.
    pub block_bytes: u32,
    /// The parts of the argument block that every compile folds in: image formats and samplers.
    pub folded_bytes: Vec<Range<u32>>,
    pub group_limits: GroupLimits,
    pub required_group_size: Option<[u64; 3]>,
    pub hinted_group_size: Option<[u64; 3]>,
    /// The type that `vec_type_hint` names.
    pub vector_type_hint: Option<String>,
    pub required_sub_group_size: Option<u32>,
    /// How many sub-groups each work-group must have.
    pub required_sub_groups: Option<u64>,
    /// The size of the local variables that it reaches, without its local arguments.
    pub local_bytes: u64,
    /// The size of the private variables that it reaches, before any is optimised away.
    pub private_bytes: u64,
    pub uses_printf: bool,
    /// Whether it uses queues on the device, or their events.
    pub enqueues_kernels: bool,
    /// Whether it constructs program-scope variables, and so must run once before any other.
    pub is_initializer: bool,
}

impl KernelInfo {
    pub fn sub_group_size(&self) -> u32 {
        self.required_sub_group_size.unwrap_or(self.group_limits.sub_group_size)
    }

    /// The attributes as source text, separated by spaces.
    pub fn attributes(&self) -> String {
        let sized = |name: &str, [x, y, z]: [u64; 3]| format!("{name}({x},{y},{z})");
        let attributes = [
            self.required_group_size.map(|size| sized("reqd_work_group_size", size)),
            self.hinted_group_size.map(|size| sized("work_group_size_hint", size)),
            self.vector_type_hint.as_ref().map(|ty| format!("vec_type_hint({ty})")),
            self.required_sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")),
        ];
        attributes.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentInfo {
    /// Empty if the module does not say.
    pub name: String,
    pub type_name: String,
    pub kind: ArgumentKind,
    /// Where it starts in the argument block.
    pub offset: u32,
    /// How many bytes it takes there.
    pub size: u32,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

impl ArgumentInfo {
    /// The address space that the API reports.
    pub fn space(&self) -> Space {
        match self.kind {
            ArgumentKind::Global | ArgumentKind::Image { .. } | ArgumentKind::Pipe(_) => {
                Space::Global
            }
            ArgumentKind::Constant => Space::Constant,
            ArgumentKind::Local => Space::Local,
            ArgumentKind::Value | ArgumentKind::Sampler | ArgumentKind::Queue => Space::Private,
        }
    }

    /// Whether a kernel may write to global memory or an image through it.
    pub fn may_write(&self) -> bool {
        match self.kind {
            ArgumentKind::Global => !self.is_const,
            ArgumentKind::Image { access, .. } => access != AccessQualifier::ReadOnly,
            _ => false,
        }
    }

    pub fn access(&self) -> Option<AccessQualifier> {
        match self.kind {
            ArgumentKind::Image { access, .. } | ArgumentKind::Pipe(access) => Some(access),
            _ => None,
        }
    }
}

/// What the argument block holds for an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// The bytes of a scalar, vector or struct. A vector of three takes the room of four.
    Value,
    /// An address.
    Global,
    /// An address.
    Constant,
    /// A 64-bit offset into the memory of the local arguments.
    Local,
    /// A descriptor.
    Image { shape: ImageShape, access: AccessQualifier },
    /// 32 bits.
    Sampler,
    /// The address of the pipe's memory.
    Pipe(AccessQualifier),
    /// 64 bits that only the runtime reads.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessQualifier {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    /// From 1 to 3.
    pub dimensions: u8,
    pub is_array: bool,
    pub is_buffer: bool,
    pub is_depth: bool,
}
