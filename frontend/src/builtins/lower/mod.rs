//! Writes a call to a built-in function as SPIR-V.

mod arithmetic;
mod execution;
mod image;
mod memory;

use smallvec::SmallVec;
use spirv::{
    BuiltIn, Capability, GroupOperation, MemorySemantics, Op, OpenclStd100Op as Cl, Scope,
};

pub(super) use self::execution::Operator;
pub(super) use self::image::ImageOp;
pub(super) use self::memory::AtomicOp;
use super::Family;
use super::name::Variant;
use crate::builder::{Builder, Id, Value, storage_class};
use crate::types::{Scalar, Space, Type};

/// What [`lower`] needs to know of an overload.
#[derive(Clone, Copy, Debug)]
pub struct Lowering {
    pub(super) family: Family,
    /// The element of `T`.
    pub(super) element: Scalar,
}

impl Lowering {
    /// Of the function `name` with `element` for `T`, even if OpenCL C has no such overload.
    pub(crate) fn of(name: &str, element: Scalar) -> Lowering {
        Lowering { family: super::find(name).expect("the table has this name"), element }
    }
}

/// How the overloads of a row become instructions.
#[derive(Clone, Copy, Debug)]
pub(super) enum Recipe {
    /// One instruction on the arguments. Those on pipes also get a packet's size and alignment.
    Plain(Op),
    /// The same, executed by a group.
    Scoped(Scope, Op),
    /// An OpenCL.std instruction; scalar arguments are widened to the result's lanes.
    Std(Cl),
    /// One for signed and one for unsigned `T`.
    Signs(Cl, Cl),
    /// One each for signed, unsigned and floating `T`.
    Kinds(Cl, Cl, Cl),
    /// An instruction whose booleans become OpenCL C's truth values.
    Test(Op),
    /// `OpAny` or `OpAll` of the lanes' sign bits.
    SignBits(Op),
    Convert,
    Dot,
    /// A dot product of words that each hold four of these elements.
    PackedDot(Scalar, Scalar),

    VectorLoad(Cl),
    /// The instructions without and with a rounding mode.
    HalfStore(Cl, Cl),
    AsyncCopy,
    /// An asynchronous copy of a rectangle or a box.
    BoxCopy,
    ToSpace(Space),
    GetFence,
    Atomically(AtomicOp),
    OnImage(ImageOp),
    /// A sub-group's access to a block of a buffer, or of an image.
    Block(Op, Op),
    /// The instructions that move a packet without and with a reservation.
    Transfer(Op, Op),

    Input(BuiltIn),
    /// One of the three components of a variable, or this value for any other dimension.
    Dimension(BuiltIn, u64),
    Barrier(Scope),
    /// A fence, with the order that it has unless an argument says another.
    Fence(MemorySemantics),
    /// A collective of a predicate.
    Vote(Scope, Op),
    /// A sub-group's instruction that gives a boolean.
    Ask(Op),
    Broadcast,
    NonUniformBroadcast,
    Scan(Scope, Operator),
    /// A scan or reduction over the active items of a sub-group.
    ActiveScan(Operator),
    CountBits(GroupOperation),
    NdRange(u64),
}

/// Writes a call, whose `args` have been converted to the overload's parameters.
pub fn lower(b: &mut Builder, lowering: Lowering, args: &[Value], result: Type) -> Value {
    let Lowering { family: Family { section, row, variant }, element } = lowering;
    section.capabilities.iter().for_each(|&capability| b.capability(capability));
    section.spirv_extension.into_iter().for_each(|name| b.extension(name));
    let mut call = Call { b, args, result, element, variant };
    match row.recipe {
        Recipe::Plain(op) => call.plain(op, &[]),
        Recipe::Scoped(scope, op) => call.scoped(scope, op),
        Recipe::Std(op) => call.extended(op, &[]),
        Recipe::Signs(signed, unsigned) => {
            call.extended(call.by_kind([signed, unsigned, signed]), &[])
        }
        Recipe::Kinds(signed, unsigned, float) => {
            call.extended(call.by_kind([signed, unsigned, float]), &[])
        }
        Recipe::Test(op) => call.test(op, &[]),
        Recipe::SignBits(op) => call.sign_bits(op),
        Recipe::Convert => call.convert(),
        Recipe::Dot => call.dot(),
        Recipe::PackedDot(left, right) => call.integer_dot(left, right),

        Recipe::VectorLoad(_) if variant.lanes == 1 => call.extended(Cl::vload_half, &[]),
        Recipe::VectorLoad(op) => call.extended(op, &[variant.lanes.into()]),
        Recipe::HalfStore(..) if variant.lanes == 1 => {
            call.half_store(Cl::vstore_half, Cl::vstore_half_r)
        }
        Recipe::HalfStore(default, rounded) => call.half_store(default, rounded),
        Recipe::AsyncCopy => call.async_copy(),
        Recipe::BoxCopy => call.box_copy(),
        Recipe::ToSpace(space) => {
            call.emit(Op::GenericCastToPtrExplicit, &[args[0].id, storage_class(space) as u32])
        }
        Recipe::GetFence => call.get_fence(),
        Recipe::Atomically(op) => call.atomic(op),
        Recipe::OnImage(op) => call.image(op),
        Recipe::Block(_, of_image) if matches!(args[0].ty, Type::Image(..)) => {
            call.b.capability(Capability::SubgroupImageBlockIOINTEL);
            call.plain(of_image, &[])
        }
        Recipe::Block(of_buffer, _) => call.plain(of_buffer, &[]),
        Recipe::Transfer(direct, reserved) => {
            call.plain(if args.len() == 2 { direct } else { reserved }, &[])
        }

        Recipe::Input(variable) => call.b.input(variable, result),
        Recipe::Dimension(variable, beyond) => call.dimension(variable, beyond),
        Recipe::Barrier(scope) => call.barrier(scope),
        Recipe::Fence(order) => call.fence(order),
        Recipe::Vote(scope, op) => call.vote(scope, op, &[]),
        Recipe::Ask(op) => {
            let scope = call.scope(Scope::Subgroup);
            call.test(op, &[scope])
        }
        Recipe::Broadcast => call.broadcast(),
        Recipe::NonUniformBroadcast => call.non_uniform_broadcast(),
        Recipe::Scan(scope, operator) => call.scan(scope, operator, operator.uniform()),
        Recipe::ActiveScan(operator) => {
            call.scan(Scope::Subgroup, operator, operator.non_uniform())
        }
        Recipe::CountBits(scan) => {
            let scope = call.scope(Scope::Subgroup);
            call.plain(Op::GroupNonUniformBallotBitCount, &[scope, scan as u32])
        }
        Recipe::NdRange(dimensions) => call.nd_range(dimensions),
    }
}

struct Call<'a> {
    b: &'a mut Builder,
    args: &'a [Value],
    result: Type,
    element: Scalar,
    variant: Variant,
}

type Operands = SmallVec<[u32; 8]>;

impl Call<'_> {
    /// The instruction that gives the call's result, if it has one.
    fn emit(&mut self, op: Op, operands: &[u32]) -> Value {
        if self.result == Type::Void {
            self.b.effect(op, operands);
            return Value::VOID;
        }
        self.b.op(op, self.result, operands)
    }

    /// `leading`, followed by the arguments.
    fn operands(&self, leading: &[u32]) -> Operands {
        leading.iter().copied().chain(self.args.iter().map(|arg| arg.id)).collect()
    }

    fn plain(&mut self, op: Op, leading: &[u32]) -> Value {
        let mut operands = self.operands(leading);
        if let Some(&Value { ty: Type::Pipe(packet, _), .. }) = self.args.first() {
            let layout = self.b.types.layout(self.b.types[packet].ty);
            operands
                .extend([layout.size, layout.align.bytes()].map(|bytes| self.b.uint(bytes as u32)));
        }
        self.emit(op, &operands)
    }

    fn scoped(&mut self, scope: Scope, op: Op) -> Value {
        let scope = self.scope(scope);
        self.plain(op, &[scope])
    }

    fn extended(&mut self, op: Cl, literals: &[u32]) -> Value {
        // The offset of a load, which is the only kind with literals and a result, stays scalar.
        let lanes = if literals.is_empty() { self.result.lanes() } else { 1 };
        let mut operands: Operands =
            self.args.iter().map(|&arg| self.b.splat(arg, lanes).id).collect();
        operands.extend_from_slice(literals);
        let value = self.b.ext(op, self.result, &operands);
        if self.result == Type::Void { Value::VOID } else { value }
    }

    fn test(&mut self, op: Op, leading: &[u32]) -> Value {
        let holds = self.b.op(op, self.result.with_element(Scalar::Bool), &self.operands(leading));
        self.b.truth_value(holds, self.result)
    }

    fn scope(&mut self, scope: Scope) -> Id {
        self.b.uint(scope as u32)
    }

    /// The choice for a signed, an unsigned or a floating `T`.
    fn by_kind<T>(&self, [signed, unsigned, float]: [T; 3]) -> T {
        match self.element {
            element if element.is_float() => float,
            element if element.is_signed() => signed,
            _ => unsigned,
        }
    }
}
