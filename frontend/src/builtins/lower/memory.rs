//! Stores of halves, copies, barriers, fences and atomics.
//!
//! An order, scope or set of fence flags that is not a constant is replaced by the strongest one,
//! which is always correct.

use spirv::{Capability, MemorySemantics as Semantics, Op, OpenclStd100Op as Cl, Scope};

use super::Call;
use crate::builder::{Id, Value};
use crate::types::{Scalar, Space, Type};

#[derive(Clone, Copy, Debug)]
pub(in crate::builtins) enum AtomicOp {
    /// Takes only the object.
    Unary(Op),
    /// Takes a value.
    Update(Op),
    /// The same, with an instruction each for signed, unsigned and floating `T`.
    Arithmetic(Op, Op, Op),
    /// `atomic_cmpxchg`, which takes the expected value and returns the old one.
    SwapIfEqual,
    /// C11's, which updates the expected value in memory and returns whether it swapped.
    CompareExchange,
}

/// Indexed by `memory_order`.
const ORDERS: [Semantics; 6] = [
    Semantics::empty(),
    Semantics::ACQUIRE,
    Semantics::ACQUIRE,
    Semantics::RELEASE,
    Semantics::ACQUIRE_RELEASE,
    Semantics::SEQUENTIALLY_CONSISTENT,
];

/// Indexed by `memory_scope`.
const SCOPES: [Scope; 5] =
    [Scope::Invocation, Scope::Workgroup, Scope::Device, Scope::CrossDevice, Scope::Subgroup];

/// Indexed by the bits of `cl_mem_fence_flags`.
const FENCED: [Semantics; 3] =
    [Semantics::WORKGROUP_MEMORY, Semantics::CROSS_WORKGROUP_MEMORY, Semantics::IMAGE_MEMORY];

impl Call<'_> {
    pub(super) fn half_store(&mut self, default: Cl, rounded: Cl) -> Value {
        match self.variant.rounding {
            Some(mode) => self.extended(rounded, &[mode as u32]),
            None => self.extended(default, &[]),
        }
    }

    pub(super) fn async_copy(&mut self) -> Value {
        let scope = self.scope(Scope::Workgroup);
        let mut operands = self.operands(&[scope]);
        if self.args.len() == 4 {
            let stride = self.b.int(Type::SIZE_T, 1);
            operands.insert(4, stride.id);
        }
        self.emit(Op::GroupAsyncCopy, &operands)
    }

    /// SPIR-V has no such instruction, so the library makes it of one copy for each line.
    pub(super) fn box_copy(&mut self) -> Value {
        let mut args = self.args.to_vec();
        let event = args.remove(args.len() - 1);
        if let [.., source_line, target_line] = args[..]
            && args.len() == 9
        {
            let (one_plane, unused) = (self.b.int(Type::SIZE_T, 1), self.b.null(Type::SIZE_T));
            args.splice(7.., [one_plane, source_line, unused, target_line, unused]);
        }
        let to_local =
            self.b.types.pointee(args[0].ty).is_some_and(|to| to.space() == Space::Local);
        self.b.call_library(
            if to_local { "__copy_box_to_local" } else { "__copy_box_to_global" },
            &args,
        );
        event
    }

    pub(super) fn get_fence(&mut self) -> Value {
        let semantics = self.plain(Op::GenericPtrMemSemantics, &[]);
        let shift = self.b.uint(FENCED[0].bits().ilog2());
        self.emit(Op::ShiftRightLogical, &[semantics.id, shift])
    }

    pub(super) fn barrier(&mut self, group: Scope) -> Value {
        let semantics = self.fenced_memory() | Semantics::SEQUENTIALLY_CONSISTENT;
        let operands =
            [self.scope(group), self.memory_scope(1, group), self.b.uint(semantics.bits())];
        self.emit(Op::ControlBarrier, &operands)
    }

    pub(super) fn fence(&mut self, order: Semantics) -> Value {
        let semantics = self.fenced_memory() | self.known(1, &ORDERS).unwrap_or(order);
        let operands = [self.memory_scope(2, Scope::Workgroup), self.b.uint(semantics.bits())];
        self.emit(Op::MemoryBarrier, &operands)
    }

    pub(super) fn atomic(&mut self, op: AtomicOp) -> Value {
        if self.element.size() == 8 {
            self.b.capability(Capability::Int64Atomics);
        }
        let object = self.args[0].id;
        match op {
            AtomicOp::Unary(op) => {
                let operands = [object, self.memory_scope(2, Scope::Device), self.order(1)];
                self.emit(op, &operands)
            }
            AtomicOp::Update(op) => self.update(op, self.args[1]),
            AtomicOp::Arithmetic(.., float) if self.element.is_float() => self.update_float(float),
            AtomicOp::Arithmetic(signed, unsigned, float) => {
                self.update(self.by_kind([signed, unsigned, float]), self.args[1])
            }
            AtomicOp::SwapIfEqual => self.swap_if_equal(object, self.args[1], self.args[2]),
            AtomicOp::CompareExchange => self.compare_exchange(),
        }
    }

    fn update(&mut self, op: Op, value: Value) -> Value {
        let (scope, order) = (self.memory_scope(3, Scope::Device), self.order(2));
        self.emit(op, &[self.args[0].id, scope, order, value.id])
    }

    /// Subtraction, which has no instruction, is asked for as `OpFNegate`.
    fn update_float(&mut self, op: Op) -> Value {
        use Capability::*;
        let width = self.element.size().ilog2() as usize - 1;
        if matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT) {
            self.b.extension("SPV_EXT_shader_atomic_float_min_max");
            self.b.capability(
                [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT][width],
            );
            return self.update(op, self.args[1]);
        }
        self.b.extension("SPV_EXT_shader_atomic_float_add");
        if self.element == Scalar::Half {
            self.b.extension("SPV_EXT_shader_atomic_float16_add");
        }
        self.b.capability([AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT][width]);
        let value = self.args[1];
        let addend = if op == Op::FNegate { self.emit(op, &[value.id]) } else { value };
        self.update(Op::AtomicFAddEXT, addend)
    }

    fn swap_if_equal(&mut self, object: Id, expected: Value, desired: Value) -> Value {
        let (scope, success, failure) =
            (self.memory_scope(5, Scope::Device), self.order(3), self.order(4));
        let operands = [object, scope, success, failure, desired.id, expected.id];
        self.b.op(Op::AtomicCompareExchange, desired.ty, &operands)
    }

    /// Works on integers, since floats are compared by their bits.
    fn compare_exchange(&mut self) -> Value {
        let word = Type::Scalar(self.element.unsigned());
        let [object, expected_at] = [self.args[0], self.args[1]].map(|pointer| {
            let to_word =
                self.b.types.pointee(pointer.ty).map(|it| self.b.types.pointer(it.with_type(word)));
            self.b.bitcast(pointer, to_word.unwrap_or(pointer.ty)).id
        });
        let expected = self.b.op(Op::Load, word, &[expected_at]);
        let desired = self.b.bitcast(self.args[2], word);
        let found = self.swap_if_equal(object, expected, desired);
        self.b.effect(Op::Store, &[expected_at, found.id]);
        self.emit(Op::IEqual, &[found.id, expected.id])
    }

    /// What `table` says for the argument at `index`, if there is one and it is a constant.
    fn known<T: Copy>(&self, index: usize, table: &[T]) -> Option<T> {
        table.get(self.b.known_integer(self.args.get(index)?.id)? as usize).copied()
    }

    fn order(&mut self, index: usize) -> Id {
        self.b.uint(self.known(index, &ORDERS).unwrap_or(Semantics::SEQUENTIALLY_CONSISTENT).bits())
    }

    fn memory_scope(&mut self, index: usize, if_absent: Scope) -> Id {
        let fallback = if index < self.args.len() { Scope::CrossDevice } else { if_absent };
        self.scope(self.known(index, &SCOPES).unwrap_or(fallback))
    }

    fn fenced_memory(&self) -> Semantics {
        let flags = self.b.known_integer(self.args[0].id).unwrap_or(u64::MAX);
        (0..FENCED.len()).filter(|bit| flags >> bit & 1 == 1).map(|bit| FENCED[bit]).collect()
    }
}
