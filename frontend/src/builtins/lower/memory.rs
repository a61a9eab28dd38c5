//! Stores of halves, copies, barriers, fences and atomics.
//!
//! An order, scope or set of fence flags that is not a constant is replaced by the strongest one,
//! which is always correct.

use spirv::{Capability, MemorySemantics as Semantics, Op, OpenclStd100Op as Cl, Scope};

use super::Call;
use crate::builder::{Id, Value};
use crate::types::Type;

#[derive(Clone, Copy, Debug)]
pub(in crate::builtins) enum AtomicOp {
    /// Takes only the object.
    Unary(Op),
    /// Takes a value; the instructions for signed and unsigned `T`.
    Update(Op, Op),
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
            AtomicOp::Update(signed, unsigned) => {
                let (scope, order) = (self.memory_scope(3, Scope::Device), self.order(2));
                self.emit(
                    self.by_kind([signed, unsigned, signed]),
                    &[object, scope, order, self.args[1].id],
                )
            }
            AtomicOp::SwapIfEqual => self.swap_if_equal(object, self.args[1], self.args[2]),
            AtomicOp::CompareExchange => self.compare_exchange(),
        }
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
