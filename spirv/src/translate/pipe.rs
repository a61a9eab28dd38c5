//! Pipes. The library's `pipe.cl` keeps the counters; the copying of packets is done here.

use gantry_abi::AccessQualifier;
use gantry_ir::{BinOp, Building, Cond, Op as Ir, Result, Scalar, Type, Value};
use spirv::Op;

use super::body::{Body, Expression};
use super::group::Level;
use crate::parse::{Id, Instruction, TypeKind};

/// A pipe, and which of its ends is meant, as the library takes them.
#[derive(Clone, Copy)]
struct End {
    pipe: Value,
    is_writer: bool,
    side: Value,
}

impl<'p> Body<'_, 'p> {
    fn pipe_end(&mut self, id: Id) -> Result<End> {
        let TypeKind::Pipe(access) = self.operand(id)?.ty.kind else {
            return Err(invalid!("%{id} is not a pipe"));
        };
        let is_writer = access == AccessQualifier::WriteOnly;
        Ok(End { pipe: self.value(id)?, is_writer, side: self.b.int(Type::I32, is_writer.into()) })
    }

    pub fn pipe_operation(&mut self, e: Expression<'p>) -> Result<Value> {
        let first = e.args.word(0)?;
        match e.op {
            Op::IsValidReserveId => {
                // Producers spell the null reservation as no bits set, or as all.
                let reservation = self.value(first)?;
                let [not_zero, not_ones] =
                    [0, -1].map(|null| self.b.compare_imm(Cond::Ne, reservation, null));
                Ok(self.b.binary(BinOp::And, not_zero, not_ones))
            }
            Op::GetNumPipePackets | Op::GetMaxPipePackets => {
                let name =
                    if e.op == Op::GetMaxPipePackets { "__pipe_capacity" } else { "__pipe_count" };
                let pipe = self.value(first)?;
                self.call_library(name, &[pipe])
            }
            Op::ReserveReadPipePackets | Op::ReserveWritePipePackets => {
                let (end, count) =
                    (self.pipe_end(first)?, self.unsigned(e.args.word(1)?, Scalar::I32)?);
                self.call_library("__pipe_reserve", &[end.pipe, end.side, count])
            }
            Op::GroupReserveReadPipePackets | Op::GroupReserveWritePipePackets => {
                self.reserve_for_group(e.args)
            }
            Op::ReservedReadPipe | Op::ReservedWritePipe => {
                let (end, [reservation, index]) =
                    (self.pipe_end(first)?, self.values(e.args.skip(1))?);
                self.transfer(end, reservation, index, e.args.skip(3))
            }
            _ => {
                let end = self.pipe_end(first)?;
                let [first, one] = [0, 1].map(|number| self.b.int(Type::I32, number));
                let reservation =
                    self.call_library("__pipe_reserve", &[end.pipe, end.side, one])?;
                let status = self.transfer(end, reservation, first, e.args.skip(1))?;
                self.call_library("__pipe_commit", &[end.pipe, end.side, reservation])?;
                Ok(status)
            }
        }
    }

    /// Copies one packet of a reservation, if that has it. `args` are a pointer and its size.
    fn transfer(
        &mut self,
        end: End,
        reservation: Value,
        index: Value,
        args: Instruction<'p>,
    ) -> Result<Value> {
        let (own, size) = (self.value(args.word(0)?)?, self.unsigned(args.word(1)?, Scalar::I64)?);
        let packet = self.call_library("__pipe_packet", &[end.pipe, reservation, index, size])?;
        let exists = self.b.compare_imm(Cond::Ne, packet, 0);
        let (to, from) = if end.is_writer { (packet, own) } else { (own, packet) };
        self.when(exists, |body| _ = body.b.emit(Ir::MemCopy, Type::VOID, &[to, from, size]));
        let [success, failure] = [0, -1].map(|status| self.b.int(Type::I32, status));
        Ok(self.b.select(exists, success, failure))
    }

    /// The leader reserves, and the others ask for nothing.
    fn reserve_for_group(&mut self, args: Instruction<'p>) -> Result<Value> {
        let [scope, pipe, count] = args.words()?;
        let (level, end) = (self.level(scope)?, self.pipe_end(pipe)?);
        let (is_leader, zero) = (self.is_leader(level), self.b.int(Type::I32, 0));
        let count = self.unsigned(count, Scalar::I32)?;
        let count = self.b.select(is_leader, count, zero);
        let reservation = self.call_library("__pipe_reserve", &[end.pipe, end.side, count])?;
        Ok(match level {
            Level::WorkGroup => self.share(is_leader, reservation),
            Level::SubGroup => self.exchange(reservation, zero),
        })
    }

    pub fn commit_pipe(&mut self, inst: Instruction<'p>) -> Result<()> {
        let is_collective = matches!(inst.op, Op::GroupCommitReadPipe | Op::GroupCommitWritePipe);
        let [pipe, reservation] = inst.skip(is_collective.into()).words()?;
        let (end, mut reservation) = (self.pipe_end(pipe)?, self.value(reservation)?);
        if is_collective {
            let level = self.level(inst.word(0)?)?;
            self.barrier(level);
            let (is_leader, nothing) = (self.is_leader(level), self.b.int(Type::I64, 0));
            reservation = self.b.select(is_leader, reservation, nothing);
        }
        self.call_library("__pipe_commit", &[end.pipe, end.side, reservation]).map(drop)
    }
}
