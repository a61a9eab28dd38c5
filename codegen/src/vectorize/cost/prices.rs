//! Looks up what each instruction costs on a machine, for one work-item and in lanes.

use gantry_backend::{Demand, Machine};
use gantry_ir::analysis::divergence::{Divergence, Trust};
use gantry_ir::{BinOp, Block, Function, Op, Scalar, Space, Type, UnOp, Value};

use crate::vectorize::calls::{Callees, Weight};
use crate::vectorize::{RECORD_BYTES, dense};

pub struct Prices<'a> {
    pub function: &'a Function,
    pub divergence: &'a Divergence,
    pub machine: Machine,
    pub joined: Option<u8>,
    pub callees: Option<&'a Callees>,
}

/// The kinds of instruction that the machine's tables tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Free,
    Shuffle,
    Convert,
    Integer,
    Multiply,
    Divide,
    DivideByConstant,
    Float,
    FloatDivide,
    Load,
    Store,
    Atomic,
}

/// How the lanes of a load or store reach memory.
#[derive(PartialEq, Eq)]
enum Reach {
    Contiguous,
    Tested,
    /// In records of so many fields.
    Dense(u8),
    /// Lane by lane, at this cost for each.
    Scattered(u64),
}

impl Prices<'_> {
    /// The throughput for one work-item, whose own vectors stay whole.
    pub fn scalar(&self, value: Value) -> u64 {
        let ty = self.function.ty(self.data(value));
        let registers = u64::from(ty.bytes().div_ceil(self.machine.isa.register_bytes).max(1));
        match self.function.op(value) {
            _ if let Some(callee) = self.callee(value) => callee.one_item,
            Op::Build => self.basic(value) * u64::from(ty.lanes),
            _ => self.basic(value) * registers,
        }
    }

    /// The throughput for one register's worth of work-items, or for all if `value` stays scalar.
    pub fn vector(&self, block: Block, value: Value) -> u64 {
        let (costs, lanes) = (&self.machine.isa.costs.vector, self.lanes());
        let (args, ty) = (self.function.args(value), self.function.ty(self.data(value)));
        if let Some(callee) = self.callee(value) {
            return self.joined.map_or(callee.one_register, |_| callee.one_item * lanes);
        }
        if let Some(joined) = self.joined.filter(|_| self.has_vectors(value)) {
            let copies = match self.kind(value) {
                _ if self.stays_scalar(value) => 1,
                Kind::Shuffle | Kind::Load | Kind::Store => self.lanes(),
                _ => self.lanes() / u64::from(joined),
            };
            return self.scalar(value) * copies;
        }
        let is_wide = ty.scalar.bits() == 64;
        let each_component = match self.kind(value) {
            Kind::Shuffle if self.stays_scalar(value) => return self.basic(value),
            _ if self.stays_scalar(value) => self.basic(value),
            Kind::Load => return self.access(value),
            Kind::Store => {
                let mask = if self.divergence.is_converged(block) { 0 } else { costs.store_mask };
                // A scattered store must fetch each line, and write it back too.
                let stride = self.divergence.shape(args[0]).stride.unsigned_abs();
                let halves = if stride >= self.machine.caches().near_bytes { 6 } else { 3 };
                return self.access(value) * halves / 2 + mask;
            }
            // Each component of a source vector has registers of its own.
            Kind::Shuffle if self.function.op(value) != Op::Permute => 0,
            // It is a select among all of them.
            Kind::Shuffle => {
                self.machine.isa.costs.scalar.integer * u64::from(self.function.ty(args[0]).lanes)
            }
            Kind::Atomic if self.divergence.shape(args[0]).is_flat() => costs.combined_atomic,
            Kind::Atomic => costs.atomic_per_lane * lanes,
            Kind::DivideByConstant if is_wide => self.basic(value) * lanes,
            Kind::DivideByConstant => costs.divide_by_constant,
            Kind::Divide if is_wide => costs.wide_divide_per_lane * lanes,
            Kind::Divide => costs.divide,
            Kind::Multiply if is_wide => costs.wide_multiply_per_lane * lanes,
            _ => self.basic(value) * if is_wide { 2 } else { 1 } * 5 / 4,
        };
        each_component * u64::from(ty.lanes)
    }

    /// About how many instructions it becomes for one register of lanes.
    pub fn size(&self, value: Value) -> usize {
        let is_access = matches!(self.kind(value), Kind::Load | Kind::Store);
        match (is_access && self.joined.is_none()).then(|| self.reach(value)) {
            Some(Reach::Dense(period)) => {
                let fields = u32::from(self.function.ty(self.data(value)).lanes);
                (u32::from(period) + fields * dense::permutations(period)) as usize
            }
            _ => 1,
        }
    }

    /// Other calls are rare, or cost the same in lanes as without.
    pub fn callee(&self, value: Value) -> Option<Weight> {
        let Op::Call(id) = self.function.op(value) else { return None };
        self.callees?.weight(id)
    }

    /// What `value` costs in lanes besides, once for all registers.
    pub fn test(&self, value: Value) -> u64 {
        let is_access = matches!(self.kind(value), Kind::Load | Kind::Store);
        let is_tested =
            is_access && !self.stays_scalar(value) && self.reach(value) == Reach::Tested;
        if is_tested { self.machine.isa.costs.vector.test } else { 0 }
    }

    pub fn latency(&self, value: Value, in_lanes: bool) -> u64 {
        let latency = &self.machine.isa.costs.latency;
        let in_lanes = in_lanes && !self.stays_scalar(value);
        let ty = self.function.ty(value);
        match self.kind(value) {
            Kind::Free | Kind::Store => 0,
            Kind::Load
                if in_lanes
                    && !ty.is_vector()
                    && matches!(self.reach(value), Reach::Scattered(_)) =>
            {
                latency.gather
            }
            Kind::Load | Kind::Atomic => latency.load,
            Kind::Multiply if in_lanes && ty.scalar.bits() == 64 => 3 * latency.multiply,
            Kind::Multiply => latency.multiply,
            Kind::DivideByConstant => 2 * latency.multiply,
            Kind::Divide | Kind::FloatDivide => latency.divide,
            Kind::Float | Kind::Convert if ty.is_float() => latency.float,
            _ if in_lanes || ty.is_vector() => latency.vector_integer,
            _ => latency.integer,
        }
    }

    /// The registers that `value` takes in lanes, for one register's worth of work-items.
    pub fn demand(&self, value: Value) -> Demand {
        let ty = self.function.ty(value);
        let is_elsewhere = ty.is_bool() && self.machine.isa.has_mask_registers || ty == Type::I8;
        let registers = match self.joined {
            _ if is_elsewhere => 0,
            Some(joined) if ty.is_vector() => {
                let piece =
                    (ty.bytes() * u32::from(joined)).div_ceil(self.machine.isa.register_bytes);
                piece * self.lanes() as u32 / u32::from(joined)
            }
            Some(_) => 1,
            None => ty.bytes().div_ceil(4),
        };
        Demand::vectors(if self.divergence.shape(value).has_first() { 0 } else { registers })
    }

    /// Whether one register holds `value` for the work-items of several.
    pub fn is_narrow(&self, value: Value) -> bool {
        let ty = self.function.ty(self.data(value));
        ty.is_narrow() && !ty.is_vector() && !self.is_scattered(value)
    }

    /// Whether it works on numbers of 64 bits, which take two registers for one register's worth.
    pub fn is_divisible(&self, value: Value) -> bool {
        let is_wide =
            |&it: &Value| matches!(self.function.ty(it).scalar, Scalar::I64 | Scalar::F64);
        self.joined.is_none()
            && self.callee(value).is_none()
            && self.function.args(value).iter().chain([&value]).any(is_wide)
    }

    pub fn is_scattered(&self, value: Value) -> bool {
        matches!(self.kind(value), Kind::Load | Kind::Store)
            && matches!(self.reach(value), Reach::Scattered(_))
    }

    pub fn stays_scalar(&self, value: Value) -> bool {
        self.divergence.shape(value).has_first()
    }

    /// The work-items that count as one register's worth.
    fn lanes(&self) -> u64 {
        self.joined.map_or(self.machine.lanes(), |joined| joined.max(2)).into()
    }

    fn has_vectors(&self, value: Value) -> bool {
        self.function.args(value).iter().chain([&value]).any(|&it| self.function.ty(it).is_vector())
    }

    fn kind(&self, value: Value) -> Kind {
        use BinOp::{FDiv, Mul, SDiv, SMulHi, SRem, UDiv, UMulHi, URem};
        let function = self.function;
        match function.op(value) {
            Op::PtrAdd | Op::Argument(_) | Op::GlobalAddr(_) | Op::Query(_) => Kind::Free,
            Op::Extract(_) | Op::Insert(_) | Op::Build | Op::Splat => Kind::Shuffle,
            Op::Shuffle(_) | Op::Permute => Kind::Shuffle,
            Op::Convert(_) => Kind::Convert,
            Op::Binary(SDiv | UDiv | SRem | URem) => match function.bits(function.args(value)[1]) {
                Some(_) => Kind::DivideByConstant,
                None => Kind::Divide,
            },
            Op::Binary(Mul | SMulHi | UMulHi) => Kind::Multiply,
            Op::Binary(FDiv) | Op::Unary(UnOp::Sqrt) => Kind::FloatDivide,
            Op::Load(_) => Kind::Load,
            Op::Store(_) => Kind::Store,
            Op::Atomic(_) => Kind::Atomic,
            _ if function.ty(value).is_float() => Kind::Float,
            _ => Kind::Integer,
        }
    }

    /// The throughput for one register.
    fn basic(&self, value: Value) -> u64 {
        let costs = &self.machine.isa.costs.scalar;
        match self.kind(value) {
            Kind::Free => 0,
            Kind::Convert => costs.convert,
            Kind::Shuffle => costs.shuffle,
            Kind::Integer | Kind::Multiply => costs.integer,
            Kind::Divide => costs.divide,
            Kind::DivideByConstant => costs.divide_by_constant,
            Kind::Float => costs.float,
            Kind::FloatDivide => costs.float_divide,
            Kind::Load => costs.load,
            Kind::Store => costs.store,
            Kind::Atomic => costs.atomic,
        }
    }

    /// What an instruction stores, or else its result.
    fn data(&self, value: Value) -> Value {
        match self.function.op(value) {
            Op::Store(_) => self.function.args(value)[1],
            _ => value,
        }
    }

    fn access(&self, access: Value) -> u64 {
        let (ty, costs) = (self.function.ty(self.data(access)), &self.machine.isa.costs);
        let records = ty.bytes().div_ceil(RECORD_BYTES);
        match self.reach(access) {
            Reach::Dense(period) => {
                let shuffles = u64::from(u32::from(ty.lanes) * dense::permutations(period));
                let each =
                    u64::from(period) * costs.vector.contiguous + shuffles * costs.scalar.shuffle;
                each * u64::from(ty.scalar.bytes() / 4)
            }
            Reach::Scattered(each) => each * self.lanes() * u64::from(records),
            _ => costs.vector.contiguous,
        }
    }

    fn reach(&self, access: Value) -> Reach {
        let pointer = self.function.args(access)[0];
        let shape = self.divergence.shape(pointer);
        let ty = self.function.ty(self.data(access));
        let (bytes, period) = (ty.bytes(), dense::period(self.machine, ty.lane(), shape.stride));
        let (stride, costs) = (shape.stride.unsigned_abs(), &self.machine.isa.costs.vector);
        // Private arrays that have no place yet are given this stride, and will be interleaved.
        let is_interleaved =
            stride == 1 && self.function.ty(pointer).space() == Some(Space::Private);
        let is_simple = stride == 0 || stride == bytes.into() || is_interleaved;
        let is_near = stride < self.machine.caches().near_bytes;
        match shape.trust {
            Trust::Exact | Trust::Low32
                if let Some(period) = period.filter(|&it| ty.lanes <= it) =>
            {
                Reach::Dense(period)
            }
            _ if bytes >= RECORD_BYTES => Reach::Scattered(costs.far_per_lane),
            Trust::Exact | Trust::Low32 if is_simple => Reach::Contiguous,
            Trust::Likely if is_simple => Reach::Tested,
            // Fields of small records are merged, or at least share cache lines.
            Trust::Exact | Trust::Low32 | Trust::Likely if stride <= RECORD_BYTES.into() => {
                Reach::Scattered(costs.dense_per_lane)
            }
            Trust::Exact | Trust::Low32 if is_near => Reach::Scattered(costs.near_per_lane),
            _ => Reach::Scattered(costs.far_per_lane),
        }
    }
}
