//! Checks what every pass may assume: types fit, and each definition dominates its uses.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{
    AtomicOp, BinOp, Block, Cast, Cfg, Dominators, Function, Inst, Lanes, Module, Op, Query,
    Scalar, Space, Terminator, Type, UnOp, Value, Wrap,
};

/// The first fault found, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError(String);

impl std::fmt::Display for VerifyError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for VerifyError {}

/// Checks every function, and its calls and variables against the module.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions.values().try_for_each(|function| verify_in(module, function))
}

/// Checks one function. Of those that it calls, the module need only have the signatures.
pub fn verify_in(module: &Module, function: &Function) -> Result<(), VerifyError> {
    check(function, Some(module))
}

/// Checks all that can be checked without the module.
pub fn verify_function(function: &Function) -> Result<(), VerifyError> {
    check(function, None)
}

fn check(function: &Function, module: Option<&Module>) -> Result<(), VerifyError> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut verifier = Verifier { function, module, dominators, places: SecondaryMap::new() };
    verifier.run(&cfg).map_err(|why| VerifyError(format!("in `{}`: {why}", function.name)))
}

/// A block, and the number of instructions in it that have run.
type Place = (Block, usize);

struct Verifier<'a> {
    function: &'a Function,
    module: Option<&'a Module>,
    dominators: Dominators,
    /// Where each value becomes available.
    places: SecondaryMap<Value, Option<Place>>,
}

impl Verifier<'_> {
    fn run(&mut self, cfg: &Cfg) -> Result<(), String> {
        let function = self.function;
        if !cfg.predecessors(function.entry).is_empty() {
            return Err("an edge leads to the entry".into());
        }
        cfg.order().iter().try_for_each(|&block| self.define(block))?;
        for &block in cfg.order() {
            let data = &function.blocks[block];
            for (index, &value) in data.insts.iter().enumerate() {
                self.inst(&function.values[value], (block, index))
                    .map_err(|why| format!("{block}: `{}`: {why}", function.display_inst(value)))?;
            }
            self.terminator(&data.terminator, (block, data.insts.len()))
                .map_err(|why| format!("end of {block}: {why}"))?;
        }
        Ok(())
    }

    fn define(&mut self, block: Block) -> Result<(), String> {
        let data = &self.function.blocks[block];
        let params = data.params.iter().map(|&param| (param, 0));
        for (value, index) in params.chain(data.insts.iter().copied().zip(1..)) {
            if self.places[value].replace((block, index)).is_some() {
                return Err(format!("{value} is listed twice, the second time in {block}"));
            }
            if (self.function.op(value) == Op::Param) != (index == 0) {
                return Err(format!("{value} is in the wrong list of {block}"));
            }
        }
        Ok(())
    }

    fn available(&self, value: Value, (block, index): Place) -> Result<(), String> {
        let Inst { op, ty, .. } = self.function.values[value];
        match self.places[value] {
            _ if ty.is_void() => Err(format!("{value} gives no value")),
            _ if op.is_floating() => Ok(()),
            None => Err(format!("{value} is in no reachable block")),
            Some((home, from)) if home == block && from <= index => Ok(()),
            Some((home, _)) if home != block && self.dominators.dominates(home, block) => Ok(()),
            Some((home, _)) => Err(format!("{value}, of {home}, does not dominate this use")),
        }
    }

    fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        values.iter().map(|&value| self.function.ty(value)).collect()
    }

    fn terminator(&self, terminator: &Terminator, place: Place) -> Result<(), String> {
        terminator.uses().try_for_each(|value| self.available(value, place))?;
        let operand = terminator.operand().map_or(Type::VOID, |value| self.function.ty(value));
        let expected = match terminator {
            Terminator::Branch(..) => Type::BOOL,
            Terminator::Return(_) => self.function.result,
            Terminator::Jump(_) | Terminator::Unreachable => Type::VOID,
        };
        if operand != expected {
            return Err(format!("the operand is {operand}, not {expected}"));
        }
        for edge in terminator.edges() {
            let (given, taken) = (&edge.args, &self.function.blocks[edge.block].params);
            if self.types(given) != self.types(taken) {
                let (given, taken) = (self.list(given), self.list(taken));
                return Err(format!("{} takes ({taken}), not ({given})", edge.block));
            }
        }
        Ok(())
    }

    fn list(&self, values: &[Value]) -> String {
        self.types(values).iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
    }

    fn inst(&self, inst: &Inst, place: Place) -> Result<(), String> {
        use BinOp::{Add, Mul, Shl, Sub};
        inst.args.iter().try_for_each(|&arg| self.available(arg, place))?;
        if inst.wrap != Wrap::MAY && !matches!(inst.op, Op::Binary(Add | Sub | Mul | Shl)) {
            return Err("this operation makes no promise about wrapping".into());
        }
        let (ty, args) = (inst.ty, self.types(&inst.args));
        let fits = (1..=Type::MAX_LANES).contains(&ty.lanes)
            && (computes(inst.op, ty, &args)
                || moves_lanes(inst.op, ty, &args)
                || accesses(inst.op, ty, &args)
                || self.names(inst.op, ty, &args));
        if fits {
            Ok(())
        } else {
            Err(format!("cannot give {ty} from ({})", self.list(&inst.args)))
        }
    }

    /// Whether this is a well-typed use of something that is declared elsewhere.
    fn names(&self, op: Op, ty: Type, args: &[Type]) -> bool {
        let function = self.function;
        match (op, args) {
            (Op::Read(variable), []) => function.variables.get(variable) == Some(&ty),
            (Op::Write(variable), [value]) => {
                ty.is_void() && function.variables.get(variable) == Some(value)
            }
            (Op::SlotAddr(slot), []) => {
                function.slots.is_valid(slot) && ty == Type::ptr(Space::Private)
            }
            (Op::GlobalAddr(global), []) => self.module.map_or(is_address(ty), |module| {
                module.globals.get(global).is_some_and(|data| ty == Type::ptr(data.space))
            }),
            (Op::Argument(_), []) => is_stored(ty),
            (Op::Query(Query::Launch | Query::Arguments), []) => ty == Type::ptr(Space::Constant),
            (Op::Query(_), []) => ty == Type::I64,
            (Op::Call(callee), _) => self.module.is_none_or(|module| {
                module.functions.get(callee).is_some_and(|callee| {
                    let params = callee.params().iter().map(|&param| callee.ty(param));
                    callee.result == ty && params.eq(args.iter().copied())
                })
            }),
            (Op::CallIndirect, [_, args @ ..]) => {
                let fits_register = |ty: Type| is_word(ty) && !ty.is_vector() || is_address(ty);
                args.len() <= 6
                    && args.iter().all(|&arg| fits_register(arg))
                    && (ty.is_void() || fits_register(ty))
            }
            _ => false,
        }
    }
}

fn is_address(ty: Type) -> bool {
    ty.is_ptr() && !ty.is_vector()
}

fn is_stored(ty: Type) -> bool {
    !ty.is_void() && !ty.is_bool()
}

fn is_word(ty: Type) -> bool {
    matches!(ty.scalar, Scalar::I32 | Scalar::I64)
}

fn mask_for(ty: Type) -> Type {
    ty.with_scalar(Scalar::Bool)
}

/// Whether this is a well-typed operation that works lane by lane.
fn computes(op: Op, ty: Type, args: &[Type]) -> bool {
    use BinOp::{And, Or, Xor};
    use UnOp::{Clz, Ctz, IAbs, Popcount};
    let all_alike = args.iter().all(|&arg| arg == ty);
    match (op, args) {
        (Op::Unary(IAbs | Clz | Ctz | Popcount), [_]) => all_alike && ty.is_int(),
        (Op::Unary(_), [_]) | (Op::Fma, [_, _, _]) => all_alike && ty.is_float(),
        (Op::Binary(And | Or | Xor), [_, _]) => all_alike && (ty.is_int() || ty.is_bool()),
        (Op::Binary(op), [_, _]) if op.is_float() => all_alike && ty.is_float(),
        (Op::Binary(op), [_, _]) if op.is_narrow_only() => all_alike && ty.is_narrow(),
        (Op::Binary(_), [_, _]) => all_alike && ty.is_int(),
        (Op::Compare(cond), &[a, b]) => {
            a == b && ty == mask_for(a) && cond.is_float() == a.is_float()
        }
        (Op::Convert(cast), &[from]) => from.lanes == ty.lanes && converts(cast, from, ty),
        (Op::Select, &[condition, a, b]) => {
            a == ty && b == ty && [Type::BOOL, mask_for(ty)].contains(&condition)
        }
        (Op::PtrAdd, &[pointer, offset]) => ty.is_ptr() && pointer == ty && offset == ty.as_int(),
        _ => false,
    }
}

fn converts(cast: Cast, from: Type, to: Type) -> bool {
    let (from_bits, to_bits) = (from.scalar.bits(), to.scalar.bits());
    match cast {
        Cast::Trunc => from.is_int() && to.is_int() && to_bits < from_bits,
        Cast::ZExt | Cast::SExt => {
            (from.is_int() || from.is_bool()) && to.is_int() && to_bits > from_bits
        }
        Cast::FloatResize => from.is_float() && to.is_float() && from != to,
        Cast::SIntToFloat | Cast::UIntToFloat => is_word(from) && to.is_float(),
        Cast::FloatToInt => from.is_float() && is_word(to),
        Cast::HalfToFloat => (from.scalar, to.scalar) == (Scalar::I16, Scalar::F32),
        Cast::FloatToHalf => (from.scalar, to.scalar) == (Scalar::F32, Scalar::I16),
        Cast::Bitcast => is_stored(to) && from_bits == to_bits,
    }
}

/// Whether this is a well-typed operation across lanes or work-items.
fn moves_lanes(op: Op, ty: Type, args: &[Type]) -> bool {
    let lanes = usize::from(ty.lanes);
    let same_scalar = args.iter().all(|arg| arg.scalar == ty.scalar);
    match (op, args) {
        (Op::Splat, &[scalar]) => ty.is_vector() && scalar == ty.lane(),
        (Op::Build, _) => {
            same_scalar && args.iter().map(|part| usize::from(part.lanes)).sum::<usize>() == lanes
        }
        (Op::Extract(first), [vector]) => {
            same_scalar && usize::from(first) + lanes <= vector.lanes.into()
        }
        (Op::Insert(lane), &[vector, scalar]) => {
            vector == ty && scalar == ty.lane() && lane < ty.lanes
        }
        (Op::Shuffle(Lanes(picks)), [a, b]) if lanes <= Lanes::MAX => {
            let (used, unused) = picks.split_at(lanes);
            let in_range = used.iter().all(|&pick| pick / 2 < a.lanes);
            same_scalar && a == b && in_range && unused.iter().all(|&pick| pick == 0)
        }
        (Op::Permute, &[vector, indices]) => {
            vector.scalar == ty.scalar && indices == ty.with_scalar(Scalar::I32)
        }
        (Op::MaskBits, [mask]) => {
            let has_room = u32::from(mask.lanes) <= ty.scalar.bits();
            mask.is_bool() && is_word(ty) && !ty.is_vector() && has_room
        }
        (Op::Ballot, [Type::BOOL]) => ty == Type::I32,
        (Op::Exchange, &[scalar, Type::I32]) => scalar == ty && !ty.is_vector(),
        _ => false,
    }
}

/// Whether this is a well-typed operation on memory.
fn accesses(op: Op, ty: Type, args: &[Type]) -> bool {
    let Some((&pointer, operands)) = args.split_first() else {
        let is_bare = matches!(
            op,
            Op::Fence | Op::GroupFence | Op::Barrier | Op::SubGroupBarrier | Op::Mark(_)
        );
        return is_bare && ty.is_void();
    };
    let masks = |mask, data| is_stored(data) && mask == mask_for(data);
    let indexes = |indices: Type, data: Type| is_word(indices) && indices.lanes == data.lanes;
    let is_cell = |ty: Type| ty.is_int() && !ty.is_vector();
    let fits = match (op, operands) {
        (Op::Load(_), []) => is_stored(ty),
        (Op::Mark(_) | Op::Prefetch, []) => ty.is_void(),
        (Op::Store(_), &[value]) => ty.is_void() && is_stored(value),
        (Op::MaskedLoad, &[mask]) => masks(mask, ty),
        (Op::MaskedStore, &[value, mask]) => ty.is_void() && masks(mask, value),
        (Op::Gather { .. }, &[indices, mask]) => indexes(indices, ty) && masks(mask, ty),
        (Op::Scatter { .. }, &[indices, value, mask]) => {
            ty.is_void() && indexes(indices, value) && masks(mask, value)
        }
        (Op::MemCopy, &[from, Type::I64]) => ty.is_void() && is_address(from),
        (Op::MemSet, [Type::I8, Type::I64]) => ty.is_void(),
        (Op::Atomic(AtomicOp::Load), _) => operands.is_empty() && is_cell(ty),
        (Op::Atomic(AtomicOp::Store), &[value]) => ty.is_void() && is_cell(value),
        (Op::Atomic(AtomicOp::CompareSwap), _) => operands == [ty, ty] && is_cell(ty),
        (Op::Atomic(_), &[value]) => value == ty && is_cell(ty),
        _ => false,
    };
    fits && is_address(pointer)
}
