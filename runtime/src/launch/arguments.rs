//! A kernel object's arguments, and the copy of them that a launch takes.

use std::ops::Range;
use std::sync::{Arc, Weak};

use gantry_abi::{self as abi, AccessQualifier, ArgumentInfo, ArgumentKind, KernelInfo};
use gantry_cl_headers::*;
use smallvec::SmallVec;

use super::family::queue_number;
use crate::check::Passed;
use crate::device::features::{self, Version};
use crate::report::call::recent;
use crate::storage::Allocation;
use crate::storage::svm::SvmHeap;
use crate::{Context, Memory, Queue, Result, Sampler, bail, ensure};

/// A value for a kernel's parameter.
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    /// An address in shared virtual memory, or zero.
    Address(usize),
    /// That many bytes of local memory.
    Local(usize),
    Memory(Arc<Memory>),
    Sampler(Arc<Sampler>),
    Queue(Arc<Queue>),
}

#[derive(Clone)]
pub(crate) struct Arguments {
    /// Complete but for the offsets of local arguments.
    block: Vec<u8>,
    slots: Vec<Slot>,
    /// Addresses that the application says the kernel reaches through memory.
    pub indirect: Vec<usize>,
}

/// What an argument needs besides its bytes in the block.
#[derive(Clone)]
enum Slot {
    Unset,
    Nothing,
    Address(usize),
    Local(u64),
    /// Weak, because the specification does not let a kernel object keep its arguments alive.
    Memory(Weak<Memory>),
}

/// The arguments of one launch. Small ones need no allocation.
pub(crate) struct Captured {
    pub block: SmallVec<[u8; 96]>,
    /// The addresses that each argument can reach.
    pub extents: SmallVec<[Range<usize>; 8]>,
    pub local_bytes: u64,
    pub objects: SmallVec<[Arc<Memory>; 4]>,
    /// Which argument each of those is.
    object_indices: SmallVec<[usize; 4]>,
    /// The shared virtual memory that the arguments name.
    pub shared: SmallVec<[Arc<Allocation>; 2]>,
    /// The size of each local argument.
    local_sizes: SmallVec<[u64; 2]>,
}

impl Arguments {
    pub fn new(kernel: &KernelInfo) -> Self {
        let block = vec![0; kernel.block_bytes as usize];
        Self { block, slots: vec![Slot::Unset; kernel.arguments.len()], indirect: Vec::new() }
    }

    pub fn set(
        &mut self,
        context: &Context,
        index: usize,
        parameter: &ArgumentInfo,
        argument: Argument<'_>,
    ) -> Result<()> {
        use ArgumentKind as Kind;
        let bytes = &mut self.block[place(parameter)];
        self.slots[index] = match (parameter.kind, argument) {
            (Kind::Value, Argument::Bytes(value)) => {
                let (given, size) = (value.len(), bytes.len());
                ensure!(given == size, CL_INVALID_ARG_SIZE, "it has {size} bytes, not {given}");
                bytes.copy_from_slice(value);
                Slot::Nothing
            }
            (Kind::Global | Kind::Constant, Argument::Address(address)) => {
                bytes.copy_from_slice(&address.to_ne_bytes());
                if address == 0 { Slot::Nothing } else { Slot::Address(address) }
            }
            (Kind::Local, Argument::Local(size)) => {
                let allowed = size > 0 || features::opencl() >= Version(3, 1);
                ensure!(allowed, CL_INVALID_ARG_SIZE, "local memory needs a size");
                recent(size == 0, "local argument of no bytes", "3.1");
                Slot::Local(size as u64)
            }
            (Kind::Sampler, Argument::Sampler(sampler)) => {
                context.check_same(sampler.context(), "the sampler")?;
                bytes.copy_from_slice(&sampler.mode().bits().to_ne_bytes());
                Slot::Nothing
            }
            (Kind::Queue, Argument::Queue(queue)) => {
                ensure!(queue.is_on_device(), CL_INVALID_DEVICE_QUEUE, "the queue is on the host");
                context.check_same(queue.context(), "the queue")?;
                bytes.copy_from_slice(&queue_number(&queue).to_ne_bytes());
                Slot::Nothing
            }
            (_, Argument::Memory(memory)) => {
                context.check_same(memory.context(), "the memory object")?;
                encode_memory(parameter, &memory, bytes)?;
                Slot::Memory(Arc::downgrade(&memory))
            }
            _ => bail!(CL_INVALID_ARG_VALUE, "it does not take this kind of value"),
        };
        Ok(())
    }

    /// The arguments of a block's kernel: the address of the block's literal, then local memory.
    pub fn of_block(
        context: &Context,
        kernel: &KernelInfo,
        literal: usize,
        local_sizes: &[u64],
    ) -> Result<Self> {
        let (given, count) = (1 + local_sizes.len(), kernel.arguments.len());
        let valid = given == count && !local_sizes.contains(&0);
        ensure!(
            valid,
            CL_INVALID_ARG_SIZE,
            "the block cannot take local memory of {local_sizes:?} bytes"
        );
        let locals = local_sizes.iter().map(|&size| Argument::Local(size as usize));
        let mut arguments = Self::new(kernel);
        for (index, argument) in [Argument::Address(literal)].into_iter().chain(locals).enumerate()
        {
            arguments.set(context, index, &kernel.arguments[index], argument)?;
        }
        Ok(arguments)
    }

    pub fn local_bytes(&self) -> u64 {
        self.slots.iter().fold(0, |end, slot| match *slot {
            Slot::Local(size) => local_range(end, size).end,
            _ => end,
        })
    }

    pub fn capture(&self, svm: &SvmHeap, kernel: &KernelInfo) -> Result<Captured> {
        let mut captured = Captured {
            block: SmallVec::from_slice(&self.block),
            extents: SmallVec::new(),
            local_bytes: 0,
            objects: SmallVec::new(),
            object_indices: SmallVec::new(),
            shared: self.indirect.iter().filter_map(|&at| svm.allocation_at(at)).collect(),
            local_sizes: SmallVec::new(),
        };
        for (index, (slot, parameter)) in self.slots.iter().zip(&kernel.arguments).enumerate() {
            let extent = match slot {
                Slot::Unset => {
                    bail!(CL_INVALID_KERNEL_ARGS, "{} is not set", describe(kernel, index))
                }
                Slot::Nothing => 0..0,
                &Slot::Address(address) => {
                    // Allocations never touch, so the end of one is not taken for the next.
                    let allocation = svm.allocation_at(address);
                    let extent = allocation.as_ref().map_or(0..usize::MAX, |it| it.addresses());
                    captured.shared.extend(allocation);
                    extent
                }
                &Slot::Local(size) => {
                    let range = local_range(captured.local_bytes, size);
                    captured.block[place(parameter)].copy_from_slice(&range.start.to_ne_bytes());
                    captured.local_bytes = range.end;
                    captured.local_sizes.push(size);
                    0..0
                }
                Slot::Memory(memory) => {
                    let Some(memory) = memory.upgrade() else {
                        let argument = describe(kernel, index);
                        bail!(
                            CL_INVALID_KERNEL_ARGS,
                            "{argument} has been released since it was set"
                        );
                    };
                    let (start, size) = (memory.as_ptr().addr(), memory.size());
                    captured.objects.push(memory);
                    captured.object_indices.push(index);
                    start..start + size
                }
            };
            captured.extents.push(extent);
        }
        Ok(captured)
    }
}

/// Memory that a launch can get at.
pub(crate) struct Reach {
    pub addresses: Range<usize>,
    pub object: Option<Arc<Memory>>,
    pub may_write: bool,
}

impl Captured {
    pub fn reach(&self, kernel: &KernelInfo) -> impl Iterator<Item = Reach> {
        let objects = self.passed(kernel).into_iter().map(|passed| match passed {
            Passed::Memory(memory) => Some(memory),
            _ => None,
        });
        let direct = self.extents.iter().cloned().zip(objects).zip(&kernel.arguments);
        let direct = direct.map(|((at, object), argument)| (at, object, argument.may_write()));
        let shared = self.shared.iter().map(|it| (it.addresses(), None, true));
        let reach = |(addresses, object, may_write)| Reach { addresses, object, may_write };
        direct.chain(shared).map(reach).filter(|it| !it.addresses.is_empty())
    }

    /// Must come before the kernel runs on any thread.
    pub fn clear_new_objects(&self) {
        self.objects.iter().for_each(|object| object.clear_if_new());
    }

    /// The arguments as checked mode wants them.
    pub fn passed(&self, kernel: &KernelInfo) -> Vec<Passed> {
        let (mut objects, mut sizes) =
            (self.objects.iter().cloned(), self.local_sizes.iter().copied());
        let passed =
            kernel.arguments.iter().enumerate().map(|(index, parameter)| match parameter.kind {
                ArgumentKind::Local => sizes.next().map(Passed::Local),
                _ if self.object_indices.contains(&index) => objects.next().map(Passed::Memory),
                _ => None,
            });
        passed.map(|passed| passed.unwrap_or(Passed::Bytes)).collect()
    }
}

/// Writes what `parameter` is told of `memory`.
fn encode_memory(parameter: &ArgumentInfo, memory: &Memory, bytes: &mut [u8]) -> Result<()> {
    match parameter.kind {
        ArgumentKind::Global | ArgumentKind::Constant => {
            memory.check_buffer()?;
            let may_write = parameter.kind == ArgumentKind::Global && !parameter.is_const;
            let clashes = may_write && memory.flags().has(CL_MEM_IMMUTABLE_EXT);
            ensure!(!clashes, CL_INVALID_ARG_VALUE, "an immutable buffer needs a pointer to const");
            bytes.copy_from_slice(&memory.as_ptr().expose_provenance().to_ne_bytes());
        }
        ArgumentKind::Pipe(_) => {
            memory.pipe()?;
            bytes.copy_from_slice(&memory.as_ptr().expose_provenance().to_ne_bytes());
        }
        ArgumentKind::Image { shape, access } => {
            ensure!(
                memory.image()?.fits(shape),
                CL_INVALID_MEM_OBJECT,
                "the image is of another type"
            );
            let allowed = match access {
                AccessQualifier::ReadOnly => memory.flags().kernel_reads(),
                AccessQualifier::WriteOnly => memory.flags().kernel_writes(),
                AccessQualifier::ReadWrite => !memory.flags().has(CL_MEM_IMMUTABLE_EXT),
            };
            ensure!(allowed, CL_INVALID_ARG_VALUE, "the image's flags forbid this access");
            bytes.copy_from_slice(memory.image_descriptor()?.bytes());
        }
        _ => bail!(CL_INVALID_MEM_OBJECT, "it does not take this memory object"),
    }
    Ok(())
}

/// Where a parameter is in the argument block.
fn place(parameter: &ArgumentInfo) -> Range<usize> {
    parameter.offset as usize..(parameter.offset + parameter.size) as usize
}

/// Where a local argument of `size` bytes goes if those before it end at `end`. It is aligned for
/// any type that fits in it.
fn local_range(end: u64, size: u64) -> Range<u64> {
    let alignment = size.clamp(1, abi::MAX_ALIGN as u64).next_power_of_two();
    let start = end.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
    start..start.saturating_add(size)
}

/// Names an argument in a reason.
pub(crate) fn describe(kernel: &KernelInfo, index: usize) -> String {
    let ArgumentInfo { name, type_name, .. } = &kernel.arguments[index];
    let declaration = format!("{type_name} {name}");
    format!("argument {index} ({}) of kernel '{}'", declaration.trim(), kernel.name)
}
