//! Enqueuing from the device. Queues and events are the runtime's, so most of it is requests.

use std::mem::offset_of;

use gantry_abi::{DeviceRange, GroupLimits, Helpers, QueueRequest};
use gantry_ir::{BinOp, Cast, Result, Scalar, Type, Value};
use spirv::Op;

use super::body::{Body, Expression};
use crate::link::Symbol;
use crate::parse::{Id, Instruction};

/// The operands of `OpEnqueueKernel` before the sizes of its local arguments.
const FIXED_LAUNCH_OPERANDS: usize = 10;

impl<'p> Body<'_, 'p> {
    /// The instructions that only hand their operands to the runtime.
    pub fn queue_request(&mut self, args: Instruction<'p>) -> Result<Value> {
        let request = match args.op {
            Op::EnqueueMarker => QueueRequest::EnqueueMarker,
            Op::GetDefaultQueue => QueueRequest::DefaultQueue,
            Op::CreateUserEvent => QueueRequest::CreateUserEvent,
            Op::RetainEvent => QueueRequest::RetainEvent,
            Op::ReleaseEvent => QueueRequest::ReleaseEvent,
            Op::SetUserEventStatus => QueueRequest::SetUserEventStatus,
            Op::IsValidEvent => QueueRequest::IsValidEvent,
            _ => {
                // There is only one thing to ask of an event's profile.
                let [event, _, times] = args.words()?;
                let operands = self.request_words(&[event, times])?;
                return self.ask_queues(QueueRequest::CaptureProfile, &operands);
            }
        };
        let operands = self.request_words(args.operands)?;
        self.ask_queues(request, &operands)
    }

    pub fn queue_answer(&mut self, e: Expression<'p>) -> Result<Value> {
        let answer = match e.op {
            Op::EnqueueKernel => self.enqueue_kernel(e.args)?,
            _ => self.queue_request(e.args)?,
        };
        Ok(match e.ty.ir()? {
            Type::BOOL => self.restore(Type::BOOL, answer),
            ty => self.b.resize(Cast::SExt, ty.scalar, answer),
        })
    }

    fn request_words(&mut self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.unsigned(id, Scalar::I64)).collect()
    }

    fn ask_queues(&mut self, request: QueueRequest, operands: &[Value]) -> Result<Value> {
        let request = self.b.int(Type::I64, request as i64);
        self.request(offset_of!(Helpers, enqueue), &[&[request], operands].concat())
    }

    /// The flags are not passed on: a block always waits for the kernel that enqueued it.
    fn enqueue_kernel(&mut self, args: Instruction<'p>) -> Result<Value> {
        let [queue, _flags, range, waits, wait_list, event, invoke, closure, closure_bytes, _align] =
            args.words()?;
        let program = self.translation.program;
        let kernel =
            program.block_kernel(program.resolve(Symbol { origin: self.origin, id: invoke })?);
        let kernel = kernel.ok_or_else(|| invalid!("%{invoke} cannot be enqueued"))?;
        let sizes = args.skip(FIXED_LAUNCH_OPERANDS).operands.iter().map(|&id| self.local_size(id));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        let mut operands = self.request_words(&[queue, waits, wait_list, event])?;
        operands.extend([self.range_address(range)?, self.b.int(Type::I64, kernel as i64)]);
        operands.extend(self.request_words(&[closure, closure_bytes])?);
        operands.extend([self.b.int(Type::I64, sizes.len() as i64), self.pack(&sizes)?]);
        self.ask_queues(QueueRequest::EnqueueKernel, &operands)
    }

    /// LLVM's translator gives the address of each size, in place of the size.
    fn local_size(&mut self, id: Id) -> Result<Value> {
        let operand = self.operand(id)?;
        let mut size = self.value_of(operand)?;
        if self.b.ty(size).is_ptr() {
            size = self.load(self.module.pointee(operand.ty)?.ir()?, size, None);
        }
        Ok(self.b.resize(Cast::ZExt, Scalar::I64, size))
    }

    /// The operand is a [`DeviceRange`] or its address.
    fn range_address(&mut self, id: Id) -> Result<Value> {
        let range = self.operand(id)?;
        if range.ty.is_aggregate() { self.address_of(range) } else { self.value_of(range) }
    }

    /// Gives the address of the range.
    pub fn build_range(&mut self, e: Expression<'p>) -> Result<Value> {
        let parts = [
            offset_of!(DeviceRange, global_size),
            offset_of!(DeviceRange, local_size),
            offset_of!(DeviceRange, global_offset),
        ];
        let bytes = self.operand(e.args.word(0)?)?.ty.size;
        if e.ty.size != size_of::<DeviceRange>() as u64 || !matches!(bytes, 8 | 16 | 24) {
            return Err(invalid!("a range has one to three 64-bit sizes of each kind"));
        }
        let (range, dimensions) = (self.temporary(e.ty)?, self.b.int(Type::I32, bytes as i64 / 8));
        self.clear(range, e.ty.size);
        self.b.store(range, dimensions);
        for (id, offset) in e.args.words::<3>()?.into_iter().zip(parts) {
            let (sizes, to) = (self.operand(id)?, self.b.ptr_offset(range, offset as i64));
            if sizes.ty.size != bytes {
                return Err(invalid!("the sizes differ in their dimensions"));
            }
            self.store(to, sizes, None)?;
        }
        Ok(range)
    }

    /// Every block has the device's limits and its default sub-group size.
    pub fn block_query(&mut self, e: Expression<'p>) -> Result<Value> {
        let GroupLimits { items, sub_group_size, .. } = self.translation.kernel.group_limits;
        let (ty, lanes) = (e.ty.ir()?, i64::from(sub_group_size));
        Ok(match e.op {
            Op::GetKernelWorkGroupSize => self.b.int(ty, items as i64),
            Op::GetKernelMaxNumSubgroups => self.b.int(ty, items.div_ceil(lanes as u64) as i64),
            Op::GetKernelLocalSizeForSubgroupCount => {
                let [count] = self.values(e.args)?;
                self.b.binary_imm(BinOp::Mul, count, lanes)
            }
            Op::GetKernelNDrangeSubGroupCount => {
                let range = self.range_address(e.args.word(0)?)?;
                let one = self.b.int(Type::I64, 1);
                let items = (0..3).fold(one, |items, dimension| {
                    let offset = offset_of!(DeviceRange, local_size) as i64 + 8 * dimension;
                    let address = self.b.ptr_offset(range, offset);
                    let size = self.b.load(Type::I64, address);
                    let size = self.b.binary(BinOp::UMax, size, one);
                    self.b.binary(BinOp::Mul, items, size)
                });
                let padded = self.b.binary_imm(BinOp::Add, items, lanes - 1);
                let count = self.b.binary_imm(BinOp::UDiv, padded, lanes);
                self.b.resize(Cast::ZExt, ty.scalar, count)
            }
            _ => self.b.int(ty, lanes),
        })
    }
}
