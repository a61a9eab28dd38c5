//! Sends each instruction, other than a terminator, to the code that translates it.

use gantry_ir::{Location, Result};
use spirv::Op;

use super::body::{Body, Expression, Form};
use crate::parse::Instruction;
use crate::parse::operations::{integer_comparison, integer_operation};

/// Whether `op` is in this run of opcodes.
fn within(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

impl<'p> Body<'_, 'p> {
    pub fn instruction(&mut self, inst: Instruction<'p>) -> Result<()> {
        match inst.op {
            Op::Nop | Op::SelectionMerge | Op::LifetimeStart | Op::LifetimeStop => {}
            Op::AssumeTrueKHR | Op::LoopControlINTEL => {}
            Op::ExtInst if self.module.is_ignored(inst) => self.debug_instruction(inst),
            Op::Line => {
                self.b.location = self.location(inst.words()?);
                self.start_statement();
            }
            Op::NoLine => self.b.location = Location::default(),
            Op::LoopMerge => self.loop_control(inst)?,
            Op::Store => self.store_instruction(inst)?,
            Op::CopyMemory | Op::CopyMemorySized => self.copy_instruction(inst)?,
            Op::AtomicStore | Op::AtomicFlagClear => self.atomic_store(inst)?,
            Op::ControlBarrier => self.control_barrier(inst)?,
            Op::MemoryBarrier => self.memory_barrier(inst),
            Op::GroupWaitEvents => self.barrier(self.level(inst.word(0)?)?),
            Op::SubgroupBlockWriteINTEL => self.block_write(inst)?,
            Op::SubgroupImageBlockWriteINTEL => self.image_block_write(inst)?,
            Op::ImageWrite => self.write_image(inst)?,
            Op::CommitReadPipe | Op::CommitWritePipe => self.commit_pipe(inst)?,
            Op::GroupCommitReadPipe | Op::GroupCommitWritePipe => self.commit_pipe(inst)?,
            Op::RetainEvent | Op::ReleaseEvent => _ = self.queue_request(inst)?,
            Op::SetUserEventStatus | Op::CaptureEventProfilingInfo => {
                _ = self.queue_request(inst)?
            }
            op => {
                let [ty, id] = inst.words()?;
                let e = Expression { op, id, ty: self.module.ty(ty)?, args: inst.skip(2) };
                let form = self.expression(e)?;
                self.define(id, e.ty, form)?;
            }
        }
        Ok(())
    }

    fn location(&mut self, [file, line, column]: [u32; 3]) -> Location {
        let column = column.try_into().unwrap_or(0);
        let file = self.translation.file(self.origin, file);
        file.map(|file| Location { file, line, column }).unwrap_or_default()
    }

    pub fn expression(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        match e.op {
            _ if self.is_irregular(e) => self.irregular_expression(e),
            Op::Undef if e.ty.is_aggregate() => Ok(Form::Memory(self.temporary(e.ty)?)),
            Op::Phi => self.phi(e),
            Op::Variable => self.variable(e),
            Op::Load => self.load_instruction(e),
            Op::FunctionCall => self.function_call(e),
            Op::ExtInst => {
                let (function, e) = self.standard_function(e)?;
                self.standard(function, e)
            }
            Op::BuildNDRange => self.build_range(e).map(Form::Memory),
            Op::Select => self.select(e),
            Op::CompositeConstruct => self.construct(e),
            Op::CompositeExtract => self.extract(e),
            Op::CompositeInsert => self.insert(e),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::ArithmeticFenceEXT => {
                Ok(self.operand(e.args.word(0)?)?.form)
            }
            op if within(op, Op::IAddCarry, Op::SMulExtended) => self.two_word_result(e),
            op if within(op, Op::SampledImage, Op::ImageQuerySamples) => self.image_expression(e),
            _ => self.scalar_expression(e).map(Form::Value),
        }
    }

    /// One whose result is never an aggregate.
    fn scalar_expression(&mut self, e: Expression<'p>) -> Result<gantry_ir::Value> {
        if let Some(op) = integer_operation(e.op) {
            return self.integer_binary(op, e);
        }
        if let Some((cond, is_reversed)) = integer_comparison(e.op) {
            let [a, b] = self.values(e.args)?;
            let (a, b) = if is_reversed { (b, a) } else { (a, b) };
            return Ok(self.b.compare(cond, a, b));
        }
        match e.op {
            Op::Undef => Ok(self.b.function.undef(e.ty.ir()?)),
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(e, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.access_chain(e, true),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::SizeOf => self.pointer_query(e),
            Op::GenericCastToPtrExplicit | Op::GenericPtrMemSemantics => self.generic_query(e),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.dynamic_lane(e),
            Op::VectorShuffle => self.vector_shuffle(e),
            op if within(op, Op::ConvertFToU, Op::Bitcast) => self.conversion(e),
            Op::FNegate
            | Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::FRem
            | Op::FMod
            | Op::VectorTimesScalar
            | Op::Dot => self.float_arithmetic(e),
            op if within(op, Op::IsNan, Op::SignBitSet) => self.classify(e),
            Op::LessOrGreater | Op::Ordered | Op::Unordered => self.float_comparison(e),
            op if within(op, Op::FOrdEqual, Op::FUnordGreaterThanEqual) => self.float_comparison(e),
            Op::Any | Op::All | Op::LogicalNot | Op::Not | Op::SNegate | Op::SMod => {
                self.other_integer(e)
            }
            op if within(op, Op::BitFieldInsert, Op::BitCount) => self.bit_operation(e),
            op if within(op, Op::SDot, Op::SUDotAccSat) => self.integer_dot(e),
            op if within(op, Op::AtomicLoad, Op::AtomicXor) => self.atomic(e),
            Op::AtomicFlagTestAndSet => self.atomic(e),
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => self.float_atomic(e),
            Op::ReadClockKHR => self.read_clock(e),
            Op::GroupAsyncCopy => self.async_copy(e),
            op if within(op, Op::GroupAll, Op::GroupSMax)
                || within(op, Op::GroupIMulKHR, Op::GroupLogicalXorKHR)
                || within(op, Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor) =>
            {
                self.collective(e)
            }
            op if within(op, Op::GroupNonUniformElect, Op::GroupNonUniformShuffleDown) => {
                self.sub_group_operation(e)
            }
            Op::GroupNonUniformRotateKHR => self.sub_group_operation(e),
            op if within(op, Op::SubgroupShuffleINTEL, Op::SubgroupBlockReadINTEL) => {
                self.intel_sub_group_operation(e)
            }
            Op::SubgroupImageBlockReadINTEL => self.image_block_read(e),
            op if within(op, Op::ReadPipe, Op::GroupReserveWritePipePackets) => {
                self.pipe_operation(e)
            }
            Op::EnqueueKernel
            | Op::EnqueueMarker
            | Op::GetDefaultQueue
            | Op::CreateUserEvent
            | Op::IsValidEvent => self.queue_answer(e),
            op if within(
                op,
                Op::GetKernelNDrangeSubGroupCount,
                Op::GetKernelPreferredWorkGroupSizeMultiple,
            ) =>
            {
                self.block_query(e)
            }
            Op::GetKernelLocalSizeForSubgroupCount | Op::GetKernelMaxNumSubgroups => {
                self.block_query(e)
            }
            _ => Err(invalid!("the instruction is not supported")),
        }
    }
}
