//! Splits vectors into their lanes, so that the vectoriser can put a work-item in each lane instead.
//!
//! ```text
//! v1 = load.f32x2 v0   =>   v2 = load.f32 v0;  v3 = ptradd v0, 4;  v4 = load.f32 v3
//! ```
//!
//! Calls, masked accesses and the function's own parameters and result keep their vectors, which
//! are built just before and taken apart just after. Leaves: the edges unchanged, unused lanes.

use gantry_ir::{
    Access, Args, BinOp, Block, Builder, Cast, Cfg, Cond, Function, Inst, Op, SecondaryMap,
    Terminator, Type, Value, ssa,
};

use super::peephole::is_lanewise;

pub fn scalarize(function: &mut Function) {
    ssa::construct(function);
    if !function.values.values().any(|inst| inst.ty.is_vector()) {
        return;
    }
    let cfg = Cfg::new(function);
    let out = Builder::new(function, cfg.order()[0]);
    let mut splitter = Splitter { out, starts: SecondaryMap::new(), lanes: Vec::new() };
    cfg.order().iter().for_each(|&block| splitter.block(block));
    function.forward_copies();
}

struct Splitter<'a> {
    out: Builder<'a>,
    /// Where each vector's lanes start in `lanes`.
    starts: SecondaryMap<Value, u32>,
    lanes: Vec<Value>,
}

impl Splitter<'_> {
    fn block(&mut self, block: Block) {
        self.out.block = block;
        let data = &mut self.out.function.blocks[block];
        let (insts, mut terminator) =
            (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
        self.split_params(block);
        insts.into_iter().for_each(|value| self.inst(value));
        for edge in terminator.edges_mut() {
            edge.args = self.all_lanes(&edge.args);
        }
        if let Terminator::Return(Some(value)) = &mut terminator {
            *value = self.rebuild(*value);
        }
        self.out.terminate(terminator);
    }

    fn split_params(&mut self, block: Block) {
        if block == self.out.function.entry {
            return self.out.function.params().to_vec().into_iter().for_each(|it| self.unpack(it));
        }
        for param in std::mem::take(&mut self.out.function.blocks[block].params) {
            let (ty, function) = (self.out.ty(param), &mut *self.out.function);
            if ty.is_vector() {
                let lanes: Args =
                    (0..ty.lanes).map(|_| function.add_param(block, ty.lane())).collect();
                self.define(param, &lanes);
            } else {
                function.blocks[block].params.push(param);
            }
        }
    }

    fn inst(&mut self, value: Value) {
        let inst = self.out.function.values[value].clone();
        if !inst.ty.is_vector() && !inst.args.iter().any(|&arg| self.out.ty(arg).is_vector()) {
            return self.out.keep(value);
        }
        self.out.location = inst.location;
        let lanes = 0..inst.ty.lanes;
        let results: Args = match (inst.op, inst.args.as_slice()) {
            (Op::Build, parts) => self.all_lanes(parts),
            (Op::Store(access), &[pointer, stored]) => {
                let ty = self.out.ty(stored);
                for lane in 0..ty.lanes {
                    let (address, access) = self.address(pointer, access, ty, lane);
                    let args = [address, self.lane(stored, lane)];
                    self.out.emit(Op::Store(access), Type::VOID, &args);
                }
                return;
            }
            _ => match lanes.map(|lane| self.compute_lane(&inst, lane)).collect() {
                Some(results) => results,
                None => {
                    let args = inst.args.iter().map(|&arg| self.rebuild(arg)).collect();
                    self.out.function.values[value].args = args;
                    self.out.keep(value);
                    return self.unpack(value);
                }
            },
        };
        self.define(value, &results);
    }

    /// One lane of the result, unless the instruction is to keep its vectors.
    fn compute_lane(&mut self, inst: &Inst, lane: u8) -> Option<Value> {
        let ty = inst.ty.lane();
        Some(match (inst.op, inst.args.as_slice()) {
            (op, args) if is_lanewise(op) => {
                let args = args.iter().map(|&arg| self.lane(arg, lane)).collect();
                self.out.push(Inst { ty, args, ..inst.clone() })
            }
            (Op::Splat, &[scalar]) => scalar,
            (Op::Extract(first), &[vector]) => self.lane(vector, first + lane),
            (Op::Insert(at), &[_, scalar]) if at == lane => scalar,
            (Op::Insert(_), &[vector, _]) => self.lane(vector, lane),
            (Op::Shuffle(picks), &[a, b]) => {
                let (pick, count) = (picks.0[usize::from(lane)], self.out.ty(a).lanes);
                self.lane(if pick < count { a } else { b }, pick % count)
            }
            (Op::Permute, &[vector, indices]) => {
                let (index, count) = (self.lane(indices, lane), self.out.ty(vector).lanes);
                let index = self.out.binary_imm(BinOp::URem, index, count.into());
                let mut candidates: Vec<Value> =
                    (0..count).map(|it| self.lane(vector, it)).collect();
                for bit in (0..count.next_power_of_two().ilog2()).map(|bit| 1 << bit) {
                    let tested = self.out.binary_imm(BinOp::And, index, bit);
                    let is_odd = self.out.compare_imm(Cond::Ne, tested, 0);
                    let pairs = candidates.chunks(2).map(|pair| match *pair {
                        [even, odd] => self.out.select(is_odd, odd, even),
                        _ => pair[0],
                    });
                    candidates = pairs.collect();
                }
                candidates[0]
            }
            (Op::MaskBits, &[mask]) => {
                (0..self.out.ty(mask).lanes).fold(self.out.int(ty, 0), |bits, position| {
                    let truth = self.lane(mask, position);
                    let bit = self.out.convert(Cast::ZExt, ty.scalar, truth);
                    let bit = self.out.binary_imm(BinOp::Shl, bit, position.into());
                    self.out.binary(BinOp::Or, bits, bit)
                })
            }
            (Op::Argument(offset), _) => {
                self.out.emit(Op::Argument(offset + u32::from(lane) * ty.bytes()), ty, &[])
            }
            (Op::Load(access), &[pointer]) => {
                let (address, access) = self.address(pointer, access, ty, lane);
                self.out.emit(Op::Load(access), ty, &[address])
            }
            _ => return None,
        })
    }

    fn address(&mut self, pointer: Value, access: Access, ty: Type, lane: u8) -> (Value, Access) {
        let bytes = ty.scalar.bytes() as u8;
        let align = if lane == 0 { access.align } else { access.align.min(bytes) };
        let address = self.out.ptr_offset(pointer, i64::from(lane) * i64::from(bytes));
        (address, Access { align, ..access })
    }

    /// A scalar stands for every lane.
    fn lane(&mut self, value: Value, lane: u8) -> Value {
        let (op, ty) = (self.out.function.op(value), self.out.ty(value));
        match op {
            _ if !ty.is_vector() => value,
            _ if op.is_floating() => self.out.function.intern(op, ty.lane()),
            _ => self.lanes[self.starts[value] as usize + usize::from(lane)],
        }
    }

    fn all_lanes(&mut self, values: &[Value]) -> Args {
        let mut lanes = Args::new();
        for &value in values {
            lanes.extend((0..self.out.ty(value).lanes).map(|lane| self.lane(value, lane)));
        }
        lanes
    }

    fn define(&mut self, value: Value, lanes: &[Value]) {
        if let [scalar] = *lanes {
            return self.out.function.replace(value, scalar);
        }
        self.starts[value] = self.lanes.len() as u32;
        self.lanes.extend_from_slice(lanes);
    }

    fn unpack(&mut self, value: Value) {
        let ty = self.out.ty(value);
        if ty.is_vector() {
            let lanes: Args = (0..ty.lanes).map(|lane| self.out.extract(value, lane)).collect();
            self.define(value, &lanes);
        }
    }

    fn rebuild(&mut self, value: Value) -> Value {
        let lanes = self.all_lanes(&[value]);
        self.out.build(&lanes)
    }
}
