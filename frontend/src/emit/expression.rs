//! Expressions. The value of an aggregate is the address of memory that holds it.

use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op, OpenclStd100Op, SamplerAddressingMode, SamplerFilterMode};

use super::Emitter;
use super::graph::Reference;
use crate::ast::{BinaryOp, Expr, Intrinsic, Kind, MulAdd, Node, UnaryOp};
use crate::builder::{Id, Label, Value};
use crate::builtins;
use crate::types::{Scalar, Type};
use crate::with_stack;

fn binary_instruction(op: BinaryOp, element: Scalar) -> Op {
    use Op::*;
    let [float, signed, unsigned] = match op {
        BinaryOp::And if element == Scalar::Bool => return LogicalAnd,
        BinaryOp::Or if element == Scalar::Bool => return LogicalOr,
        BinaryOp::And => return BitwiseAnd,
        BinaryOp::Or => return BitwiseOr,
        BinaryOp::Xor => return BitwiseXor,
        BinaryOp::Shl => return ShiftLeftLogical,
        BinaryOp::Shr if element.is_signed() => return ShiftRightArithmetic,
        BinaryOp::Shr => return ShiftRightLogical,
        BinaryOp::Add => [FAdd, IAdd, IAdd],
        BinaryOp::Sub => [FSub, ISub, ISub],
        BinaryOp::Mul => [FMul, IMul, IMul],
        BinaryOp::Div => [FDiv, SDiv, UDiv],
        BinaryOp::Rem => [FRem, SRem, UMod],
        BinaryOp::Eq => [FOrdEqual, IEqual, IEqual],
        BinaryOp::Ne => [FUnordNotEqual, INotEqual, INotEqual],
        BinaryOp::Lt => [FOrdLessThan, SLessThan, ULessThan],
        BinaryOp::Le => [FOrdLessThanEqual, SLessThanEqual, ULessThanEqual],
        BinaryOp::Gt => [FOrdGreaterThan, SGreaterThan, UGreaterThan],
        BinaryOp::Ge => [FOrdGreaterThanEqual, SGreaterThanEqual, UGreaterThanEqual],
    };
    if element.is_float() {
        float
    } else if element.is_signed() {
        signed
    } else {
        unsigned
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn value(&mut self, expr: Expr<'a>) -> Value {
        with_stack(|| self.evaluate(expr))
    }

    fn evaluate(&mut self, expr: Expr<'a>) -> Value {
        let ty = expr.ty;
        match expr.kind {
            Kind::Error => unreachable!("a program with errors is not emitted"),
            Kind::Constant(bits) => self.constant(bits, ty),
            Kind::ConstantVector(&[bits]) => self.b.number(ty, bits),
            Kind::ConstantVector(lanes) => {
                let element = ty.element().map_or(ty, Type::Scalar);
                let lanes: SmallVec<[Id; 16]> =
                    lanes.iter().map(|&bits| self.b.number(element, bits).id).collect();
                let type_id = self.b.type_id(ty);
                Value { id: self.b.declare_constant(Op::ConstantComposite, type_id, &lanes), ty }
            }
            Kind::Address(global, offset) => {
                let start = self.global_address(global, expr.span);
                let address = self.displaced(start, offset, self.pointee(Value { ty, ..start }));
                self.b.convert(address, ty)
            }
            Kind::Local(_)
            | Kind::Global(_)
            | Kind::Temporary(_)
            | Kind::Deref(_)
            | Kind::Member(..)
            | Kind::Swizzle(..)
            | Kind::Lane(..) => self.read(expr),
            Kind::Load(place) => self.read(place),
            // A table that is only read keeps its address in constant memory, whatever `ty` says.
            Kind::AddressOf(place) => {
                let address = self.address(place);
                self.displaced(address, 0, self.pointee(Value { ty, ..address }))
            }
            // This form tells the array's length, which is what lets the index be checked.
            Kind::Offset(&Node { kind: Kind::AddressOf(array), .. }, index)
                if self.is_array_of(array.ty, ty) && !index.is_previous() =>
            {
                let (array, index) = (self.address(array), self.value(index));
                let mut element = self.pointee(Value { ty, ..array });
                element.quals.space = Some(self.pointee(array).space());
                let pointer = self.b.types.pointer(element);
                self.b.op(Op::InBoundsAccessChain, pointer, &[array.id, index.id])
            }
            Kind::Offset(pointer, count) => {
                let [pointer, count] = self.operands(pointer, count);
                self.b.op(Op::InBoundsPtrAccessChain, pointer.ty, &[pointer.id, count.id])
            }
            Kind::Convert(operand) => match self.value(operand) {
                truths @ Value { ty: Type::Vector(Scalar::Bool, _), .. } if ty != Type::Void => {
                    self.b.truth_value(truths, ty)
                }
                value => self.b.convert(value, ty),
            },
            Kind::Reinterpret(operand) => {
                let value = self.value(operand);
                self.reinterpret(value, ty)
            }
            Kind::Vector(parts) => self.instruction(Op::CompositeConstruct, ty, parts),
            Kind::Unary(op, operand) => {
                let op = match (op, ty.element()) {
                    (UnaryOp::Negate, _) if ty.has_floats() => Op::FNegate,
                    (UnaryOp::Negate, _) => Op::SNegate,
                    (UnaryOp::Not, Some(Scalar::Bool)) => Op::LogicalNot,
                    (UnaryOp::Not, _) => Op::Not,
                };
                self.instruction(op, ty, &[operand])
            }
            Kind::Binary(op, left, right) => self.binary(op, left, right, ty),
            Kind::MulAdd(&MulAdd { factors, addend, addend_is_first }) => {
                let early = addend_is_first.then(|| self.value(addend));
                let [a, b] = self.operands(factors[0], factors[1]);
                let addend = early.unwrap_or_else(|| self.value(addend));
                self.b.ext(OpenclStd100Op::mad, ty, &[a.id, b.id, addend.id])
            }
            Kind::Conditional(&[condition, then, otherwise]) => {
                self.conditional(condition, [then, otherwise], ty)
            }
            Kind::Select(operands) => self.instruction(Op::Select, ty, operands),
            Kind::Comma(first, second) => {
                self.value(first);
                self.value(second)
            }
            Kind::Assign(target, value) => self.assign(target, value).0,
            Kind::Exchange(target, value) => {
                self.assign(target, value).1.expect("a step reads its target")
            }
            Kind::Previous => {
                let innermost = self.frame.targets.len() - 1;
                let place = self.place(self.frame.targets[innermost].0);
                let previous = self.load(place);
                self.frame.targets[innermost].1 = Some((place, previous));
                previous
            }
            Kind::Call(function, args) => self.call(function, args, ty, expr.span),
            Kind::Intrinsic(&intrinsic, args) => self.intrinsic(intrinsic, args, expr),
            Kind::Statements((statements, value)) => {
                self.statement(statements);
                value.map_or(Value::VOID, |value| self.value(value))
            }
        }
    }

    fn read(&mut self, expr: Expr<'a>) -> Value {
        let place = self.place(expr);
        self.load(place)
    }

    fn constant(&mut self, bits: u128, ty: Type) -> Value {
        match ty {
            Type::Scalar(_) => self.b.number(ty, bits),
            Type::Sampler => self.sampler(bits as u64),
            _ if bits == 0 => self.b.null(ty),
            _ => {
                let address = self.b.number(Type::ULONG, bits);
                self.b.convert(address, ty)
            }
        }
    }

    /// The sampler that a union of `CLK_` flags describes.
    fn sampler(&mut self, flags: u64) -> Value {
        const NORMALIZED: u64 = 0x1;
        const ADDRESSING: u64 = 0xe;
        const LINEAR: u64 = 0x20;
        let addressing = SamplerAddressingMode::from_u32((flags & ADDRESSING) as u32 >> 1);
        let addressing = addressing.unwrap_or(SamplerAddressingMode::None);
        let filter = if flags & LINEAR != 0 {
            SamplerFilterMode::Linear
        } else {
            SamplerFilterMode::Nearest
        };
        let operands = [addressing as u32, (flags & NORMALIZED) as u32, filter as u32];
        self.b.capability(Capability::LiteralSampler);
        let type_id = self.b.type_id(Type::Sampler);
        Value {
            id: self.b.declare_constant(Op::ConstantSampler, type_id, &operands),
            ty: Type::Sampler,
        }
    }

    fn instruction(&mut self, op: Op, ty: Type, operands: &[Expr<'a>]) -> Value {
        let operands: SmallVec<[Id; 16]> =
            operands.iter().map(|operand| self.value(operand).id).collect();
        self.b.op(op, ty, &operands)
    }

    fn operands(&mut self, left: Expr<'a>, right: Expr<'a>) -> [Value; 2] {
        let early = left.is_previous().then(|| self.value(right));
        [self.value(left), early.unwrap_or_else(|| self.value(right))]
    }

    fn is_array_of(&self, array: Type, pointer: Type) -> bool {
        let (Type::Array(id), Some(pointee)) = (array, self.b.types.pointee(pointer)) else {
            return false;
        };
        self.b.types[id].element == pointee.ty
            && self.b.types[id].length.is_some_and(|length| length > 1)
    }

    fn binary(&mut self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>, ty: Type) -> Value {
        let [left, right] = self.operands(left, right);
        let op = binary_instruction(op, left.ty.element().expect("operators work on numbers"));
        let result = self.b.op(op, ty, &[left.id, right.id]);
        // As with clang, the lanes of a vector wrap.
        if matches!(op, Op::IAdd | Op::ISub | Op::IMul) && matches!(ty, Type::INT | Type::LONG) {
            self.b.decorate(result.id, Decoration::NoSignedWrap, &[]);
        }
        result
    }

    /// A vector has the bits of one that is padded to a power of two. SPIR-V reads a handle's bits only in memory.
    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let padded = |ty: Type| match ty {
            Type::Vector(element, lanes) => Type::Vector(element, lanes.next_power_of_two()),
            _ => ty,
        };
        if value.ty.is_handle() {
            return self.b.through_memory(value, ty);
        }
        if value.ty.lanes() == ty.lanes() {
            return self.b.bitcast(value, ty);
        }
        let whole = self.resized(value, padded(value.ty));
        let whole = self.b.bitcast(whole, padded(ty));
        self.resized(whole, ty)
    }

    fn resized(&mut self, vector: Value, ty: Type) -> Value {
        match vector.ty == ty {
            true => vector,
            false => self.shuffle(
                ty,
                vector,
                vector,
                (0..ty.lanes().into()).map(|lane: u32| lane.min(u32::from(vector.ty.lanes()) - 1)),
            ),
        }
    }

    /// The new value of `target`, and the previous one if `value` read it.
    ///
    /// As with clang, the target is evaluated after the right side, unless it is an aggregate.
    fn assign(&mut self, target: Expr<'a>, value: Expr<'a>) -> (Value, Option<Value>) {
        let early = target.ty.is_aggregate().then(|| self.place(target));
        self.frame.targets.push((target, None));
        let value = self.value(value);
        let (read, previous) = self.frame.targets.pop().and_then(|(_, read)| read).unzip();
        let place = early.or(read).unwrap_or_else(|| self.place(target));
        self.store(place, value);
        (value, previous)
    }

    fn conditional(&mut self, condition: Expr<'a>, arms: [Expr<'a>; 2], ty: Type) -> Value {
        let memory = ty.is_aggregate().then(|| self.temporary(ty.into()));
        let (starts, join) = ([self.b.label(), self.b.label()], self.b.label());
        self.branch(condition, starts[0], starts[1]);
        let incoming = [0, 1].map(|arm| {
            self.b.start(starts[arm]);
            let value = self.value(arms[arm]);
            if let Some(memory) = memory {
                self.store_at(memory, value);
            }
            (value.id, self.b.jump(join))
        });
        self.b.start(join);
        match memory {
            Some(memory) => memory,
            None if ty == Type::Void => Value::VOID,
            None => self.b.phi(ty, &incoming),
        }
    }

    /// Goes to `then` or `otherwise`. `&&`, `||` and `!` become control flow and make no value.
    pub(super) fn branch(&mut self, condition: Expr<'a>, then: Label, otherwise: Label) {
        with_stack(|| match condition.kind {
            Kind::Constant(bits) => drop(self.b.jump(if bits != 0 { then } else { otherwise })),
            Kind::Unary(UnaryOp::Not, operand) => self.branch(operand, otherwise, then),
            Kind::Conditional(&[first, a, b]) => {
                let starts = [a, b].map(|arm| match arm.kind {
                    Kind::Constant(0) => otherwise,
                    Kind::Constant(_) => then,
                    _ => self.b.label(),
                });
                self.branch(first, starts[0], starts[1]);
                for (arm, start) in
                    [a, b].into_iter().zip(starts).filter(|(arm, _)| !arm.is_constant())
                {
                    self.b.start(start);
                    self.branch(arm, then, otherwise);
                }
            }
            _ => {
                let value = self.value(condition);
                self.b.branch(value.id, then, otherwise);
            }
        });
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Expr<'a>], call: Expr<'a>) -> Value {
        let args: SmallVec<[Value; 8]> = args.iter().map(|arg| self.value(arg)).collect();
        let mut ids: SmallVec<[Id; 8]> = args.iter().map(|arg| arg.id).collect();
        self.locate_access(call.span);
        match intrinsic {
            Intrinsic::Builtin(lowering) => {
                return builtins::lower(&mut self.b, lowering, &args, call.ty);
            }
            Intrinsic::OpenclStd(op) => return self.b.ext(op, call.ty, &ids),
            Intrinsic::OnBlock { op, invoke, position } => {
                if matches!(
                    op,
                    Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize
                ) {
                    self.b.capability(Capability::SubgroupDispatch);
                }
                self.b.capability(Capability::DeviceEnqueue);
                ids.insert(position, self.refer_to_function(invoke, Reference::Launch, call.span));
                return self.b.op(op, call.ty, &ids);
            }
            Intrinsic::Copy if self.b.known_integer(ids[2]) == Some(0) => {}
            Intrinsic::Copy => self.b.effect(Op::CopyMemorySized, &ids),
            Intrinsic::Move => self.move_bytes(args[0], args[1], args[2]),
            Intrinsic::Compare => return self.compare_bytes(args[0], args[1], args[2]),
            Intrinsic::Fill => self.fill(args[0], args[1], args[2]),
            Intrinsic::Assembly => self.refuse_assembly(call.span),
            Intrinsic::Unreachable => self.b.leave(Op::Unreachable, &[]),
        }
        Value::VOID
    }
}
