//! What a work-group does together: barriers, copies, broadcasts, reductions and scans.
//!
//! For a collective each item leaves its value in local memory, and the first item then combines
//! them in a fixed order. So a float sum is the same on every tier.

use gantry_abi::MAX_GROUP_SIZE;
use gantry_ir::{
    BinOp, Builder, Building, Cast, Cond, GlobalData, Home, Op as Ir, Query, Result, Scalar, Space,
    Type, Value,
};
use spirv::{GroupOperation, Op, Scope};

use super::arithmetic::signed_max;
use super::body::{Body, Expression};
use super::work_item::{linear, local_index, sub_group_lane, volume};
use crate::parse::{Id, Instruction};

/// The layout of the collectives' local memory: a reduction's total, a broadcast value of any
/// type, and for each size of scalar a cell for each item.
const TOTAL: i64 = 0;
const BROADCAST: i64 = 8;
const CELLS: i64 = 192;
const CELL_BYTES: i64 = 1 + 2 + 4 + 8;

/// A reduction starts with this many partial results, which are made side by side in the lanes.
const PARTIALS: i64 = 16;

/// Which items act together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    WorkGroup,
    SubGroup,
}

/// The operation of a reduction or scan.
fn combiner(op: Op) -> BinOp {
    match op {
        Op::GroupIAdd | Op::GroupNonUniformIAdd => BinOp::Add,
        Op::GroupFAdd | Op::GroupNonUniformFAdd => BinOp::FAdd,
        Op::GroupIMulKHR | Op::GroupNonUniformIMul => BinOp::Mul,
        Op::GroupFMulKHR | Op::GroupNonUniformFMul => BinOp::FMul,
        Op::GroupSMin | Op::GroupNonUniformSMin => BinOp::SMin,
        Op::GroupUMin | Op::GroupNonUniformUMin => BinOp::UMin,
        Op::GroupFMin | Op::GroupNonUniformFMin => BinOp::FMin,
        Op::GroupSMax | Op::GroupNonUniformSMax => BinOp::SMax,
        Op::GroupUMax | Op::GroupNonUniformUMax => BinOp::UMax,
        Op::GroupFMax | Op::GroupNonUniformFMax => BinOp::FMax,
        Op::GroupAll
        | Op::GroupBitwiseAndKHR
        | Op::GroupLogicalAndKHR
        | Op::GroupNonUniformBitwiseAnd
        | Op::GroupNonUniformLogicalAnd => BinOp::And,
        Op::GroupAny
        | Op::GroupBitwiseOrKHR
        | Op::GroupLogicalOrKHR
        | Op::GroupNonUniformBitwiseOr
        | Op::GroupNonUniformLogicalOr => BinOp::Or,
        _ => BinOp::Xor,
    }
}

/// The value that `op` leaves the other operand unchanged with.
pub fn identity(b: &mut Builder<'_>, op: BinOp, ty: Type) -> Value {
    match op {
        BinOp::Mul => b.int(ty, 1),
        BinOp::And | BinOp::UMin => b.int(ty, -1),
        BinOp::SMin => b.int(ty, signed_max(ty)),
        BinOp::SMax => b.int(ty, !signed_max(ty)),
        BinOp::FMul => b.float(ty, 1.0),
        BinOp::FMin => b.float(ty, f64::INFINITY),
        BinOp::FMax => b.float(ty, f64::NEG_INFINITY),
        _ => b.int(ty, 0),
    }
}

impl<'p> Body<'_, 'p> {
    pub fn level(&self, scope: Id) -> Result<Level> {
        match Scope::from_u32(self.module.integer(scope)? as u32) {
            Some(Scope::Workgroup) => Ok(Level::WorkGroup),
            Some(Scope::Subgroup) => Ok(Level::SubGroup),
            _ => Err(invalid!("the execution scope must be a work-group or a sub-group")),
        }
    }

    pub fn barrier(&mut self, level: Level) {
        let op = if level == Level::WorkGroup { Ir::Barrier } else { Ir::SubGroupBarrier };
        self.b.emit(op, Type::VOID, &[]);
    }

    pub fn control_barrier(&mut self, inst: Instruction<'p>) -> Result<()> {
        self.fence_at_barrier(inst.skip(1));
        self.note_fences(inst.word(2)?);
        self.barrier(self.level(inst.word(0)?)?);
        Ok(())
    }

    /// Whether this item is the first of its group.
    pub fn is_leader(&mut self, level: Level) -> Value {
        let b = &mut self.b;
        let index = if level == Level::WorkGroup { local_index(b) } else { sub_group_lane(b) };
        b.compare_imm(Cond::Eq, index, 0)
    }

    /// The leader copies at once. Waiting for the event is a barrier.
    pub fn async_copy(&mut self, e: Expression<'p>) -> Result<Value> {
        let [scope, to, from, count, stride, event] = e.args.words()?;
        let size = self.module.pointee(self.operand(to)?.ty)?.size;
        let (to, from) = (self.value(to)?, self.value(from)?);
        let (count, stride) =
            (self.unsigned(count, Scalar::I64)?, self.unsigned(stride, Scalar::I64)?);
        let is_leader = self.is_leader(self.level(scope)?);
        self.when(is_leader, |body| {
            if body.b.function.bits(stride) == Some(1) {
                let bytes = body.b.binary_imm(BinOp::Mul, count, size as i64);
                body.b.emit(Ir::MemCopy, Type::VOID, &[to, from, bytes]);
                return;
            }
            body.repeat(count, |body, index| {
                let strided = body.b.binary(BinOp::Mul, index, stride);
                let [to, from] = [to, from].map(|base| {
                    let is_local = body.b.ty(base).space() == Some(Space::Local);
                    body.element_address(base, if is_local { index } else { strided }, size as i64)
                });
                body.copy(to, from, size);
            });
        });
        self.value(event)
    }

    pub fn collective(&mut self, e: Expression<'p>) -> Result<Value> {
        let level = self.level(e.args.word(0)?)?;
        let (operation, operands) = match e.op {
            Op::GroupBroadcast => return self.broadcast(level, e.args.skip(1)),
            Op::GroupAll | Op::GroupAny if level == Level::SubGroup => {
                let [predicate] = self.values(e.args.skip(1))?;
                return Ok(self.vote(e.op == Op::GroupAll, predicate));
            }
            Op::GroupAll | Op::GroupAny => (GroupOperation::Reduce, e.args.skip(1)),
            _ => (e.args.enumerant(1, GroupOperation::from_u32)?, e.args.skip(2)),
        };
        let op = combiner(e.op);
        let [x] = if op.is_float() { self.floats(operands)? } else { self.values(operands)? };
        let cluster = match operation {
            GroupOperation::Reduce
            | GroupOperation::InclusiveScan
            | GroupOperation::ExclusiveScan => None,
            GroupOperation::ClusteredReduce if level == Level::SubGroup => {
                Some(self.unsigned(operands.word(1)?, Scalar::I32)?)
            }
            _ => return Err(invalid!("{operation:?} is not supported here")),
        };
        let lanes = (0..self.b.ty(x).lanes).map(|lane| {
            let x = self.b.extract(x, lane);
            match level {
                Level::WorkGroup => self.combine_in_work_group(op, operation, x),
                Level::SubGroup => self.combine_in_sub_group(op, operation, cluster, x),
            }
        });
        let lanes: Vec<Value> = lanes.collect();
        let result = self.b.build(&lanes);
        Ok(self.narrow(e.ty, result))
    }

    fn group_memory(&mut self, offset: i64) -> Value {
        let translation = &mut *self.translation;
        let global = *translation.group_cells.get_or_insert_with(|| {
            translation.output.globals.push(GlobalData {
                name: "collectives".into(),
                space: Space::Local,
                size: CELLS as u64 + CELL_BYTES as u64 * MAX_GROUP_SIZE,
                align: 8,
                home: Home::Group,
                contents: None,
            })
        });
        let base = self.b.emit(Ir::GlobalAddr(global), Type::ptr(Space::Local), &[]);
        self.b.ptr_offset(base, offset)
    }

    /// After the last barrier an item reads only its own cell and the total. The next collective
    /// writes neither behind its back before a barrier of its own.
    fn combine_in_work_group(&mut self, op: BinOp, operation: GroupOperation, x: Value) -> Value {
        let (ty, size) = (self.b.ty(x), i64::from(self.b.ty(x).bytes()));
        let cells = self.group_memory(CELLS + (size - 1) * MAX_GROUP_SIZE as i64);
        let (total, index) = (self.group_memory(TOTAL), local_index(&mut self.b));
        let own_cell = self.element_address(cells, index, size);
        self.store_value(own_cell, x, None);
        self.barrier(Level::WorkGroup);
        let mut count = volume(&mut self.b, Query::LocalSize);
        if operation == GroupOperation::Reduce {
            count = self.reduce_in_parts(op, ty, own_cell, count);
        }
        let is_leader = self.is_leader(Level::WorkGroup);
        self.when(is_leader, |body| {
            let (running, start) = (body.b.variable(ty), identity(&mut body.b, op, ty));
            body.b.write(running, start);
            body.repeat(count, |body, index| {
                let cell = body.element_address(cells, index, size);
                let (before, next) = (body.b.read(running), body.load(ty, cell, None));
                let after = body.b.binary(op, next, before);
                body.b.write(running, after);
                match operation {
                    GroupOperation::InclusiveScan => body.store_value(cell, after, None),
                    GroupOperation::ExclusiveScan => body.store_value(cell, before, None),
                    _ => {}
                }
            });
            let end = body.b.read(running);
            body.store_value(total, end, None);
        });
        self.barrier(Level::WorkGroup);
        self.load(ty, if operation == GroupOperation::Reduce { total } else { own_cell }, None)
    }

    /// Each of the first [`PARTIALS`] items takes into its own cell those that are a multiple of
    /// that further on. Gives how many of the `count` cells still matter.
    fn reduce_in_parts(&mut self, op: BinOp, ty: Type, own_cell: Value, count: Value) -> Value {
        let index = local_index(&mut self.b);
        let takes_part = self.b.compare_imm(Cond::ULt, index, PARTIALS);
        self.when(takes_part, |body| {
            let (partial, start) = (body.b.variable(ty), identity(&mut body.b, op, ty));
            body.b.write(partial, start);
            let rounded_up = body.b.binary_imm(BinOp::Add, count, PARTIALS - 1);
            let rounds = body.b.binary_imm(BinOp::UDiv, rounded_up, PARTIALS);
            body.repeat(rounds, |body, round| {
                let distance = body.b.binary_imm(BinOp::Mul, round, PARTIALS);
                let other = body.b.binary(BinOp::Add, index, distance);
                let exists = body.b.compare(Cond::ULt, other, count);
                body.when(exists, |body| {
                    let cell = body.element_address(own_cell, distance, ty.bytes().into());
                    let (before, next) = (body.b.read(partial), body.load(ty, cell, None));
                    let after = body.b.binary(op, next, before);
                    body.b.write(partial, after);
                });
            });
            let end = body.b.read(partial);
            body.store_value(own_cell, end, None);
        });
        self.barrier(Level::WorkGroup);
        self.b.binary_imm(BinOp::UMin, count, PARTIALS)
    }

    fn broadcast(&mut self, level: Level, operands: Instruction<'p>) -> Result<Value> {
        let [x, source] = self.values(operands)?;
        if level == Level::SubGroup {
            return Ok(self.exchange(x, source));
        }
        let source = self.b.resize(Cast::ZExt, Scalar::I64, source);
        let source = linear(&mut self.b, Query::LocalSize, |b, dimension| {
            if dimension < b.ty(source).lanes {
                b.extract(source, dimension)
            } else {
                b.int(Type::I64, 0)
            }
        });
        let index = local_index(&mut self.b);
        let is_source = self.b.compare(Cond::Eq, index, source);
        Ok(self.share(is_source, x))
    }

    /// Gives the whole work-group the `x` of the one item that `is_source`.
    pub fn share(&mut self, is_source: Value, x: Value) -> Value {
        let cell = self.group_memory(BROADCAST);
        self.when(is_source, |body| body.store_value(cell, x, None));
        self.barrier(Level::WorkGroup);
        let shared = self.load(self.b.ty(x), cell, None);
        self.barrier(Level::WorkGroup);
        shared
    }
}
