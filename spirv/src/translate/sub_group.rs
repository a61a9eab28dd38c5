//! Sub-group operations, built from the IR's `Ballot` and `Exchange`.
//!
//! None assumes that every item is active, so the uniform and non-uniform forms are the same code.

use gantry_ir::{BinOp, Builder, Cast, Cond, Op as Ir, Result, Scalar, Type, UnOp, Value};
use spirv::{BuiltIn, GroupOperation, Op};

use super::arithmetic::{bit_select, fold_lanes};
use super::body::{Body, Expression, by_lane};
use super::group::{Level, identity};
use super::memory::aligned;
use super::work_item::{ballot_vector, lane_mask, sub_group_lane};
use crate::Note;
use crate::parse::Instruction;

fn ballot(b: &mut Builder<'_>, condition: Value) -> Value {
    b.emit(Ir::Ballot, Type::I32, &[condition])
}

fn active_items(b: &mut Builder<'_>) -> Value {
    let always = b.truth(true);
    ballot(b, always)
}

fn first_active(b: &mut Builder<'_>) -> Value {
    let active = active_items(b);
    b.unary(UnOp::Ctz, active)
}

fn has_bit(b: &mut Builder<'_>, mask: Value, index: Value) -> Value {
    let shifted = b.binary(BinOp::LShr, mask, index);
    let bit = b.binary_imm(BinOp::And, shifted, 1);
    b.compare_imm(Cond::Ne, bit, 0)
}

impl<'p> Body<'_, 'p> {
    fn max_sub_group_size(&self) -> i64 {
        self.translation.kernel.sub_group_size().into()
    }

    /// Those of the `items` that count towards this one's result, even in a short sub-group.
    fn contributors(&mut self, items: Value, operation: GroupOperation) -> Value {
        let mask = match operation {
            GroupOperation::InclusiveScan => lane_mask(&mut self.b, BuiltIn::SubgroupLeMask),
            GroupOperation::ExclusiveScan => lane_mask(&mut self.b, BuiltIn::SubgroupLtMask),
            _ => self.b.int(Type::I32, (1 << self.max_sub_group_size()) - 1),
        };
        self.b.binary(BinOp::And, items, mask)
    }

    /// The `x` of another item.
    pub fn exchange(&mut self, x: Value, item: Value) -> Value {
        let (ty, item) = (self.b.ty(x), self.b.resize(Cast::ZExt, Scalar::I32, item));
        by_lane(&mut self.b, ty.lanes, |b, lane| {
            let scalar = b.extract(x, lane);
            b.emit(Ir::Exchange, ty.lane(), &[scalar, item])
        })
    }

    /// Whether `predicate` holds for all active items, or for any.
    pub fn vote(&mut self, needs_all: bool, predicate: Value) -> Value {
        let (cond, sought) =
            if needs_all { (Cond::Eq, self.b.not(predicate)) } else { (Cond::Ne, predicate) };
        let found = ballot(&mut self.b, sought);
        self.b.compare_imm(cond, found, 0)
    }

    /// Combines the items' values in a fixed order: by halves if all are here, unless the partial
    /// results of floats are wanted, which should grow as a running sum does.
    pub fn combine_in_sub_group(
        &mut self,
        op: BinOp,
        operation: GroupOperation,
        cluster: Option<Value>,
        x: Value,
    ) -> Value {
        if cluster.is_some() || op.is_float() && operation != GroupOperation::Reduce {
            return self.combine_in_turn(op, operation, cluster, x);
        }
        let (active, all) = (active_items(&mut self.b), (1 << self.max_sub_group_size()) - 1);
        let is_full = self.b.compare_imm(Cond::Eq, active, all);
        let [full, partial, after] = [(); 3].map(|()| self.b.function.add_block());
        let result = self.b.variable(self.b.ty(x));
        self.b.branch(is_full, full, partial);
        for block in [full, partial] {
            self.b.block = block;
            let combined = match block == full {
                true => self.combine_by_halves(op, operation, x),
                false => self.combine_in_turn(op, operation, None, x),
            };
            self.b.write(result, combined);
            self.b.jump(after);
        }
        self.b.block = after;
        self.b.read(result)
    }

    fn combine_by_halves(&mut self, op: BinOp, operation: GroupOperation, x: Value) -> Value {
        let (steps, b) = (self.max_sub_group_size().ilog2(), &mut self.b);
        let (ty, lane) = (b.ty(x), sub_group_lane(b));
        let start = identity(b, op, ty);
        let from = |b: &mut Builder, x, item| b.emit(Ir::Exchange, ty, &[x, item]);
        let from_below = |b: &mut Builder, x, distance| {
            let (item, is_first) = (
                b.binary_imm(BinOp::Sub, lane, distance),
                b.compare_imm(Cond::ULt, lane, distance),
            );
            let other = from(b, x, item);
            b.select(is_first, start, other)
        };
        // The first step drops a NaN from a minimum or maximum.
        let combined = (0..steps).fold(b.binary(op, x, start), |x, step| {
            let other = if operation == GroupOperation::Reduce {
                let item = b.binary_imm(BinOp::Xor, lane, 1 << step);
                from(b, x, item)
            } else {
                from_below(b, x, 1 << step)
            };
            b.binary(op, other, x)
        });
        match operation {
            GroupOperation::InclusiveScan => combined,
            GroupOperation::ExclusiveScan => from_below(b, combined, 1),
            _ => {
                let first = b.int(Type::I32, 0);
                from(b, combined, first)
            }
        }
    }

    fn combine_in_turn(
        &mut self,
        op: BinOp,
        operation: GroupOperation,
        cluster: Option<Value>,
        x: Value,
    ) -> Value {
        let active = active_items(&mut self.b);
        let included = self.contributors(active, operation);
        let (size, b) = (self.max_sub_group_size(), &mut self.b);
        let start = identity(b, op, b.ty(x));
        (0..size).fold(start, |total, item| {
            let item = b.int(Type::I32, item);
            let mut counts = has_bit(b, included, item);
            if let Some(cluster) = cluster {
                let lane = sub_group_lane(b);
                let distance = b.binary(BinOp::Xor, lane, item);
                let is_near = b.compare(Cond::ULt, distance, cluster);
                counts = b.binary(BinOp::And, counts, is_near);
            }
            let next = b.emit(Ir::Exchange, b.ty(x), &[x, item]);
            let combined = b.binary(op, next, total);
            b.select(counts, combined, total)
        })
    }

    pub fn sub_group_operation(&mut self, e: Expression<'p>) -> Result<Value> {
        if self.level(e.args.word(0)?)? != Level::SubGroup {
            return Err(invalid!("the execution scope must be a sub-group"));
        }
        let args = e.args.skip(1);
        if e.op == Op::GroupNonUniformElect {
            let (lane, first) = (sub_group_lane(&mut self.b), first_active(&mut self.b));
            return Ok(self.b.compare(Cond::Eq, lane, first));
        }
        if e.op == Op::GroupNonUniformBallotBitCount {
            let operation = args.enumerant(0, GroupOperation::from_u32)?;
            let bits = self.ballot_bits(args.skip(1), operation)?;
            let count = self.b.unary(UnOp::Popcount, bits);
            return Ok(self.b.resize(Cast::ZExt, e.ty.ir()?.scalar, count));
        }
        let [x] = self.values(args)?;
        Ok(match e.op {
            Op::GroupNonUniformAll => self.vote(true, x),
            Op::GroupNonUniformAny => self.vote(false, x),
            Op::GroupNonUniformAllEqual => self.all_equal(args)?,
            Op::GroupNonUniformBallot => {
                let mask = ballot(&mut self.b, x);
                ballot_vector(&mut self.b, mask)
            }
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let index = match args.optional(1) {
                    Some(index) => self.unsigned(index, Scalar::I32)?,
                    None => sub_group_lane(&mut self.b),
                };
                let mask = self.b.extract(x, 0);
                has_bit(&mut self.b, mask, index)
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let bits = self.ballot_bits(args, GroupOperation::Reduce)?;
                let index = if e.op == Op::GroupNonUniformBallotFindLSB {
                    self.b.unary(UnOp::Ctz, bits)
                } else {
                    let leading = self.b.unary(UnOp::Clz, bits);
                    self.b.binary_imm(BinOp::Xor, leading, 31)
                };
                self.b.resize(Cast::ZExt, e.ty.ir()?.scalar, index)
            }
            _ => {
                let item = self.source_item(e.op, args.skip(1))?;
                self.exchange(x, item)
            }
        })
    }

    /// The bits of a ballot that count for `operation`.
    fn ballot_bits(&mut self, args: Instruction<'p>, operation: GroupOperation) -> Result<Value> {
        let [words] = self.values(args)?;
        let bits = self.b.extract(words, 0);
        Ok(self.contributors(bits, operation))
    }

    fn all_equal(&mut self, args: Instruction<'p>) -> Result<Value> {
        let (cond, [x]) = match self.operand(args.word(0)?)?.ty.is_float() {
            true => (Cond::FEq, self.floats(args)?),
            false => (Cond::Eq, self.values(args)?),
        };
        let first = first_active(&mut self.b);
        let reference = self.exchange(x, first);
        let lanes_agree = self.b.compare(cond, x, reference);
        let agrees = fold_lanes(&mut self.b, BinOp::And, lanes_agree);
        Ok(self.vote(true, agrees))
    }

    /// The item that a broadcast, shuffle or rotation reads. `args` are those after the value.
    fn source_item(&mut self, op: Op, args: Instruction<'p>) -> Result<Value> {
        if op == Op::GroupNonUniformBroadcastFirst {
            return Ok(first_active(&mut self.b));
        }
        let given = self.unsigned(args.word(0)?, Scalar::I32)?;
        let step = match op {
            Op::GroupNonUniformShuffleXor | Op::SubgroupShuffleXorINTEL => BinOp::Xor,
            Op::GroupNonUniformShuffleUp | Op::SubgroupShuffleUpINTEL => BinOp::Sub,
            Op::GroupNonUniformShuffleDown
            | Op::SubgroupShuffleDownINTEL
            | Op::GroupNonUniformRotateKHR => BinOp::Add,
            _ => return Ok(given),
        };
        let lane = sub_group_lane(&mut self.b);
        let item = self.b.binary(step, lane, given);
        let Some(cluster) = args.optional(1) else { return Ok(item) };
        let cluster = self.unsigned(cluster, Scalar::I32)?;
        let within_cluster = self.b.binary_imm(BinOp::Sub, cluster, 1);
        Ok(bit_select(&mut self.b, lane, item, within_cluster))
    }

    /// The instructions of `SPV_INTEL_subgroups` that have a result.
    pub fn intel_sub_group_operation(&mut self, e: Expression<'p>) -> Result<Value> {
        let [first] = self.values(e.args)?;
        Ok(match e.op {
            Op::SubgroupBlockReadINTEL => {
                let ty = e.ty.ir()?;
                let lanes = (0..ty.lanes).map(|lane| {
                    let from = self.block_address(first, ty, lane);
                    self.load(ty.lane(), from, Some(aligned(ty.scalar.bytes())))
                });
                let lanes: Vec<Value> = lanes.collect();
                self.b.build(&lanes)
            }
            // The two operands lie end to end. Going down starts in the first, up in the second.
            Op::SubgroupShuffleDownINTEL | Op::SubgroupShuffleUpINTEL => {
                let (sources, item) =
                    (self.values(e.args)?, self.source_item(e.op, e.args.skip(2))?);
                let [low, high] = sources.map(|source| self.exchange(source, item));
                let is_down = e.op == Op::SubgroupShuffleDownINTEL;
                let boundary = if is_down { self.max_sub_group_size() } else { 0 };
                let is_low = self.b.compare_imm(Cond::SLt, item, boundary);
                self.b.select(is_low, low, high)
            }
            _ => {
                let item = self.source_item(e.op, e.args.skip(1))?;
                self.exchange(first, item)
            }
        })
    }

    pub fn block_write(&mut self, inst: Instruction<'p>) -> Result<()> {
        let [block, data] = self.values(inst)?;
        let ty = self.b.ty(data);
        for lane in 0..ty.lanes {
            let (to, value) = (self.block_address(block, ty, lane), self.b.extract(data, lane));
            self.store_value(to, value, Some(aligned(ty.scalar.bytes())));
        }
        Ok(())
    }

    /// A block holds the first lane of every item's vector, then the second, and so on.
    fn block_address(&mut self, block: Value, ty: Type, lane: u8) -> Value {
        let (item, bytes) = (sub_group_lane(&mut self.b), i64::from(ty.scalar.bytes()));
        let item = self.b.convert(Cast::ZExt, Scalar::I64, item);
        let first = self.element_address(block, item, bytes);
        self.b.ptr_offset(first, i64::from(lane) * self.max_sub_group_size() * bytes)
    }

    pub fn image_block_read(&mut self, e: Expression<'p>) -> Result<Value> {
        let ty = e.ty.ir()?;
        let lanes = (0..ty.lanes).map(|lane| {
            let place = self.place_in_image_block(e.args, ty, lane)?;
            let bytes = self.call_library("__image_load_bytes", &place)?;
            Ok(self.b.resize(Cast::ZExt, ty.scalar, bytes))
        });
        let lanes = lanes.collect::<Result<Vec<_>>>()?;
        Ok(self.b.build(&lanes))
    }

    pub fn image_block_write(&mut self, inst: Instruction<'p>) -> Result<()> {
        let data = self.value(inst.word(2)?)?;
        let ty = self.b.ty(data);
        for lane in 0..ty.lanes {
            let [image, x, y, count] = self.place_in_image_block(inst, ty, lane)?;
            let bytes = self.b.extract(data, lane);
            let bytes = self.b.resize(Cast::ZExt, Scalar::I64, bytes);
            let call = self.call_library("__image_store_bytes", &[image, x, y, count, bytes])?;
            self.note(call, Note::WritesBlock { image });
        }
        Ok(())
    }

    /// The image, first byte, row and size of a lane. Each row of a block holds one lane of every
    /// item's vector.
    fn place_in_image_block(
        &mut self,
        args: Instruction<'p>,
        ty: Type,
        lane: u8,
    ) -> Result<[Value; 4]> {
        let ((image, shape), corner) = (self.image(args.word(0)?)?, self.value(args.word(1)?)?);
        if shape.dimensions != 2 || !ty.is_int() || self.b.ty(corner) != Type::I32.with_lanes(2) {
            return Err(invalid!("a block is integers at two coordinates of a 2D image"));
        }
        let b = &mut self.b;
        let (item, count) = (sub_group_lane(b), b.int(Type::I32, ty.scalar.bytes().into()));
        let (left, top) = (b.extract(corner, 0), b.extract(corner, 1));
        let along = b.binary(BinOp::Mul, item, count);
        let (x, y) =
            (b.binary(BinOp::Add, left, along), b.binary_imm(BinOp::Add, top, lane.into()));
        Ok([image, x, y, count])
    }
}
