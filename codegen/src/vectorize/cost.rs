//! Estimates what a body costs as scalar and as vector code, and how many registers it needs.

use gantry_backend::Machine;
use gantry_ir::analysis::divergence::{Divergence, Trust};
use gantry_ir::{BinOp, Block, Function, Op, SecondaryMap, Space, Terminator, Value};
use rustc_hash::FxHashSet;

use super::records::RECORD_BYTES;

/// How often a loop is guessed to go round.
const TRIPS: u64 = 8;
const DEEPEST_LOOP: u32 = 6;

pub struct Estimate<'a> {
    pub function: &'a Function,
    pub divergence: &'a Divergence,
    pub machine: Machine,
}

impl Estimate<'_> {
    /// The cost of one item at a time, for as many items as `lanes`.
    pub fn scalar(&self, lanes: u8) -> u64 {
        let per_item = self.total(|block| {
            let data = &self.function.blocks[block];
            let insts = data.insts.iter().map(|&value| self.scalar_cost(value)).sum::<u64>();
            insts
                + if self.diverges(block) {
                    self.machine.isa.costs.scalar.unsteady_branch
                } else {
                    0
                }
        });
        per_item * u64::from(lanes)
    }

    /// The cost of one register's worth of items, `lanes`, side by side.
    pub fn vector(&self, lanes: u8) -> u64 {
        self.total(|block| {
            let data = &self.function.blocks[block];
            let insts =
                data.insts.iter().map(|&value| self.vector_cost(block, value, lanes.into()));
            let cost = insts.sum::<u64>()
                + if self.diverges(block) {
                    self.machine.isa.costs.vector.divergent_branch
                } else {
                    0
                };
            // Lanes that have left a loop idle until the last one does.
            if self.is_in_divergent_loop(block) { cost * 3 / 2 } else { cost }
        })
    }

    /// The share, in percent, of contiguous loads that rows could have in common.
    pub fn shared_loads(&self) -> u64 {
        let count = |shared: bool| {
            self.total(|block| {
                let loads =
                    self.insts(block).filter(|&v| matches!(self.function.op(v), Op::Load(_)));
                let shapes = loads.map(|load| self.divergence.shape(load));
                shapes.filter(|s| !(s.is_flat() || shared && s.per_row)).count() as u64
            })
        };
        100 * count(true) / count(false).max(1)
    }

    /// The share, in percent, of arithmetic that is on source vectors of at least `bytes`.
    pub fn source_vector_work(&self, bytes: u32) -> u64 {
        let lanes = |wide_only: bool| {
            self.total(|block| {
                let computes = |&value: &Value| {
                    matches!(self.function.op(value), Op::Fma | Op::Binary(_) | Op::Unary(_))
                };
                let types = self.insts(block).filter(computes).map(|v| self.function.ty(v));
                types
                    .filter(|ty| !wide_only || ty.is_vector() && ty.bytes() >= bytes)
                    .map(|ty| u64::from(ty.lanes))
                    .sum()
            })
        };
        100 * lanes(true) / lanes(false).max(1)
    }

    /// Whether some store to global memory moves along the lanes, but by a few cache lines at most.
    pub fn has_near_stores(&self) -> bool {
        let insts = self.blocks().flat_map(|block| self.insts(block));
        let stores = insts.filter(|&value| matches!(self.function.op(value), Op::Store(_)));
        stores.map(|store| self.function.args(store)[0]).any(|pointer| {
            let stride = self.divergence.shape(pointer).stride.unsigned_abs();
            self.function.ty(pointer).space() == Some(Space::Global)
                && (1..=self.machine.caches().near_bytes).contains(&stride)
        })
    }

    /// Whether some access to global memory is near its neighbour's here, and not in `other`.
    pub fn is_nearer_than(&self, other: &Divergence) -> bool {
        let insts = self.blocks().flat_map(|block| self.insts(block));
        let accesses =
            insts.filter(|&it| matches!(self.function.op(it), Op::Load(_) | Op::Store(_)));
        accesses.map(|access| self.function.args(access)[0]).any(|pointer| {
            let [own, other] = [self.divergence, other].map(|it| it.shape(pointer));
            let is_far = other.trust == Trust::None
                || other.stride.unsigned_abs() > self.machine.caches().near_bytes;
            is_far && (1..=RECORD_BYTES.into()).contains(&own.stride.unsigned_abs())
        })
    }

    pub fn size(&self) -> usize {
        self.blocks().map(|block| self.function.blocks[block].insts.len()).sum()
    }

    pub fn has_divergent_loop(&self) -> bool {
        self.blocks().any(|block| self.divergence.is_divergent_header(block))
    }

    /// The most registers that the innermost code needs at once, with one per 32-bit value and row.
    pub fn pressure(&self, rows: u32) -> u32 {
        let loops = &self.divergence.order.loops;
        let deepest = self.blocks().map(|block| loops.depth(block)).max().unwrap_or(0);
        let mut home = SecondaryMap::<Value, Option<Block>>::new();
        let mut leaves_home = SecondaryMap::<Value, bool>::new();
        for block in self.blocks() {
            let data = &self.function.blocks[block];
            data.insts.iter().for_each(|&value| home[value] = Some(block));
            for &arg in data.insts.iter().flat_map(|&value| self.function.args(value)) {
                leaves_home[arg] |= home[arg] != Some(block);
            }
        }
        let registers = |value: Value| {
            let (shape, ty) = (self.divergence.shape(value), self.function.ty(value));
            let copies = if shape.per_row { rows } else { 1 };
            if shape.has_first() { 0 } else { copies * ty.bytes().div_ceil(4) }
        };
        let peak = |block: Block| {
            let kept = self.insts(block).filter(|&value| leaves_home[value]);
            let mut live: FxHashSet<Value> =
                kept.chain(self.function.blocks[block].terminator.uses()).collect();
            let mut now: u32 = live.iter().map(|&value| registers(value)).sum();
            let mut most = now;
            for value in self.insts(block).rev() {
                now -= if live.remove(&value) { registers(value) } else { 0 };
                let fresh = self.function.args(value).iter().filter(|&&arg| live.insert(arg));
                now += fresh.map(|&arg| registers(arg)).sum::<u32>();
                most = most.max(now);
            }
            most
        };
        self.blocks().filter(|&block| loops.depth(block) == deepest).map(peak).max().unwrap_or(0)
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.divergence.order.blocks.iter().copied()
    }

    fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> {
        self.function.blocks[block].insts.iter().copied()
    }

    fn total(&self, cost: impl Fn(Block) -> u64) -> u64 {
        let depth = |block| self.divergence.order.loops.depth(block).min(DEEPEST_LOOP);
        self.blocks().map(|block| cost(block) * TRIPS.pow(depth(block))).sum()
    }

    fn diverges(&self, block: Block) -> bool {
        matches!(self.function.blocks[block].terminator,
            Terminator::Branch(condition, _) if !self.divergence.shape(condition).is_uniform())
    }

    fn is_in_divergent_loop(&self, block: Block) -> bool {
        let loops = &self.divergence.order.loops;
        loops.around(block).any(|id| self.divergence.is_divergent_header(loops[id].header))
    }

    fn has_constant_divisor(&self, division: Value) -> bool {
        self.function.bits(self.function.args(division)[1]).is_some()
    }

    fn scalar_cost(&self, value: Value) -> u64 {
        use BinOp::{FDiv, SDiv, SRem, UDiv, URem};
        let (function, costs) = (self.function, &self.machine.isa.costs.scalar);
        match function.op(value) {
            Op::PtrAdd | Op::Argument(_) | Op::GlobalAddr(_) | Op::Query(_) => 0,
            Op::Extract(_) | Op::Build | Op::Convert(_) => costs.shuffle,
            Op::Binary(SDiv | UDiv | SRem | URem) if self.has_constant_divisor(value) => {
                costs.divide_by_constant
            }
            Op::Binary(SDiv | UDiv | SRem | URem) => costs.divide,
            Op::Binary(FDiv) | Op::Unary(gantry_ir::UnOp::Sqrt) => costs.float_divide,
            Op::Load(_) => costs.load * u64::from(function.ty(value).lanes),
            Op::Store(_) => costs.store * u64::from(function.ty(function.args(value)[1]).lanes),
            Op::Atomic(_) => costs.atomic,
            _ if function.ty(value).is_float() => costs.float,
            _ => costs.integer,
        }
    }

    fn vector_cost(&self, block: Block, value: Value, lanes: u64) -> u64 {
        use BinOp::{Mul, SDiv, SMulHi, SRem, UDiv, UMulHi, URem};
        let (function, costs) = (self.function, &self.machine.isa.costs.vector);
        let (args, is_wide) = (function.args(value), function.ty(value).scalar.bits() == 64);
        match function.op(value) {
            _ if self.divergence.shape(value).has_first() => self.scalar_cost(value),
            Op::Load(_) => self.access_cost(args[0], value, lanes),
            Op::Store(_) => {
                let mask = if self.divergence.is_converged(block) { 0 } else { costs.store_mask };
                // A scattered store must fetch each line, and write it back too.
                let stride = self.divergence.shape(args[0]).stride.unsigned_abs();
                let halves = if stride >= self.machine.caches().near_bytes { 6 } else { 3 };
                self.access_cost(args[0], args[1], lanes) * halves / 2 + mask
            }
            Op::Atomic(_) if self.divergence.shape(args[0]).is_flat() => costs.combined_atomic,
            Op::Atomic(_) => costs.atomic_per_lane * lanes,
            Op::Binary(SDiv | UDiv | SRem | URem) => {
                match (self.has_constant_divisor(value), is_wide) {
                    (true, true) => self.scalar_cost(value) * lanes,
                    (true, false) => costs.divide_by_constant,
                    (false, true) => costs.wide_divide_per_lane * lanes,
                    (false, false) => costs.divide,
                }
            }
            Op::Binary(Mul | SMulHi | UMulHi) if is_wide => costs.wide_multiply_per_lane * lanes,
            _ => self.scalar_cost(value) * if is_wide { 2 } else { 1 } * 5 / 4,
        }
    }

    fn access_cost(&self, pointer: Value, data: Value, lanes: u64) -> u64 {
        let (shape, bytes) = (self.divergence.shape(pointer), self.function.ty(data).bytes());
        let (stride, costs) = (shape.stride.unsigned_abs(), &self.machine.isa.costs.vector);
        let is_simple = stride == 0 || stride == bytes.into();
        let is_near = stride < self.machine.caches().near_bytes;
        match shape.trust {
            _ if bytes == RECORD_BYTES => costs.far_per_lane * lanes,
            Trust::Exact | Trust::Low32 if is_simple => costs.contiguous,
            Trust::Likely if is_simple => costs.tested,
            // Fields of small records are merged, or at least share cache lines.
            Trust::Exact | Trust::Low32 | Trust::Likely if stride <= RECORD_BYTES.into() => {
                costs.dense_per_lane * lanes
            }
            Trust::Exact | Trust::Low32 if is_near => costs.near_per_lane * lanes,
            _ => costs.far_per_lane * lanes,
        }
    }
}
