//! Checks the [invariants](super) that the emitters rely on.

use cranelift_entity::{EntitySet, SecondaryMap};
use gantry_ir::{AtomicOp, Type};

use super::{Block, Class, Function, Op, Terminator, Value, lane_of};

macro_rules! ensure {
    ($holds:expr, $($why:tt)*) => {
        if !$holds {
            return Err(format!($($why)*));
        }
    };
}

/// Gives the first fault in `function`, for a machine whose vectors have up to `register_bytes`, and
/// whose masks are in registers of class `masks`.
pub fn verify(function: &Function, register_bytes: u32, masks: Class) -> Result<(), String> {
    let mut verifier = Verifier {
        function,
        register_bytes,
        masks,
        defined: EntitySet::new(),
        ways_in: SecondaryMap::new(),
    };
    let mut placed = EntitySet::new();
    for &block in &function.layout {
        ensure!(placed.insert(block), "{block} is laid out twice");
        for &to in function.blocks[block].terminator.successors() {
            verifier.ways_in[to] += 1;
        }
    }
    ensure!(verifier.ways_in[function.layout[0]] == 0, "an edge leads to the entry");
    for &block in &function.layout {
        let strays = function.blocks[block].terminator.successors().iter();
        ensure!(strays.copied().all(|to| placed.contains(to)), "{block} leads out of the layout");
        verifier.block(block)?;
    }
    let counted = function.count_uses();
    let miscounted = verifier.defined.iter().find(|&value| counted[value] != function.uses[value]);
    miscounted.map_or(Ok(()), |value| {
        Err(format!("{value} has {} uses, not {}", counted[value], function.uses[value]))
    })
}

struct Verifier<'a> {
    function: &'a Function,
    register_bytes: u32,
    masks: Class,
    defined: EntitySet<Value>,
    ways_in: SecondaryMap<Block, u32>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), String> {
        let (function, data) = (self.function, &self.function.blocks[block]);
        for (index, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let is_param = index < data.params.len();
            self.inst(block, value, is_param)
                .map_err(|why| format!("`{}`: {why}", function.show(value)))?;
        }
        self.terminator(&data.terminator).map_err(|why| format!("the end of {block}: {why}"))
    }

    fn inst(&mut self, block: Block, value: Value, is_param: bool) -> Result<(), String> {
        let inst = &self.function[value];
        ensure!(
            is_param == (inst.op == Op::Param) && !inst.op.is_floating(),
            "it cannot stand here"
        );
        ensure!(inst.block == block, "it says that it is in {}", inst.block);
        let fits = match inst.ty {
            ty if ty.is_mask() => self.masks == Class::Mask,
            ty if ty.is_vector() => !ty.is_ptr() && ty.bytes() <= self.register_bytes,
            ty => ty == lane_of(ty) && !ty.is_void(),
        };
        ensure!(fits || inst.ty.is_void() && inst.op.writes(), "no register holds its type");
        let any_scalars = || vec![Class::General; inst.args.len()];
        self.operands(
            &inst.args,
            &signature(inst.op, inst.ty, self.masks).unwrap_or_else(any_scalars),
        )?;
        ensure!(self.defined.insert(value), "it is defined twice");
        Ok(())
    }

    fn terminator(&self, terminator: &Terminator) -> Result<(), String> {
        let function = self.function;
        let wanted: Vec<Class> = match terminator {
            Terminator::Jump(to, _) => function.blocks[*to]
                .params
                .iter()
                .map(|&param| Class::of(function[param].ty))
                .collect(),
            Terminator::Branch(_, targets) => {
                for &to in targets {
                    let is_own = self.ways_in[to] == 1 && function.blocks[to].params.is_empty();
                    ensure!(is_own, "{to} has parameters, or another way in");
                }
                vec![Class::General]
            }
            Terminator::Return(_) => function.result.map(Class::of).into_iter().collect(),
        };
        self.operands(terminator.uses(), &wanted)
    }

    fn operands(&self, args: &[Value], wanted: &[Class]) -> Result<(), String> {
        ensure!(args.len() == wanted.len(), "it takes {} operands", wanted.len());
        for (&arg, &wanted) in args.iter().zip(wanted) {
            let inst = &self.function[arg];
            ensure!(
                inst.op.is_floating() || self.defined.contains(arg),
                "{arg} is not defined yet"
            );
            let suits = !inst.result().is_void() && Class::of(inst.result()) == wanted;
            ensure!(suits, "{arg} is not in a {wanted:?} register");
        }
        Ok(())
    }
}

/// The operands of `op` at type `ty`. `None` for any number of integers.
fn signature(op: Op, ty: Type, mask: Class) -> Option<Vec<Class>> {
    use Class::{General, Vector};
    let (own, lane) = (Class::of(ty), Class::of(lane_of(ty)));
    Some(match op {
        Op::Const(_) | Op::Table(_) | Op::Undef | Op::Staging | Op::Param | Op::Fence => vec![],
        Op::Unary(_) | Op::ShiftBy(..) => vec![own],
        Op::Binary(_) | Op::AndNot | Op::MulWide { .. } | Op::MulPairs => vec![own; 2],
        Op::Compare(_) | Op::Test(_) => vec![own; 2],
        Op::ShiftAll(_) => vec![Vector, General],
        Op::Fma | Op::PermuteTwo => vec![Vector; 3],
        Op::Select => vec![if ty.is_vector() { mask } else { General }, own, own],
        Op::Convert(_, from) => vec![Class::of(from)],
        Op::Extract(_) => vec![Vector],
        Op::MaskBits => vec![mask],
        Op::MaskFrom(_) => vec![Class::Mask],
        Op::MaskJoin => vec![Class::Mask; 2],
        Op::Splat => vec![lane],
        Op::Insert(_) => vec![Vector, lane],
        Op::Shuffle(_) | Op::PickBytes | Op::Permute => vec![Vector; 2],
        Op::Load(_) | Op::Atomic(AtomicOp::Load, _) => vec![General],
        Op::Prefetch => vec![General],
        Op::Store(_) => vec![General, own],
        Op::MaskedLoad(_) => vec![General, mask],
        Op::MaskedStore(_) | Op::Gather { .. } => vec![General, Vector, mask],
        Op::Scatter { .. } => vec![General, Vector, Vector, mask],
        Op::Atomic(AtomicOp::CompareSwap, _) => vec![General; 3],
        Op::Atomic(..) => vec![General; 2],
        Op::Call(_) | Op::CallIndirect | Op::Mark(_) => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_broken_invariant_is_named() {
        for (body, fault) in [
            ("v1 = add.i64 v0, v2\n v2 = add.i64 v0, v0", "v2 is not defined yet"),
            ("v1 = add.i64 v0", "it takes 2 operands"),
            ("v1 = add.i32x4 v0, 0x1:i32x4", "v0 is not in a Vector register"),
            ("v1 = splat.i32x8 v0", "no register holds its type"),
            ("v1 = add.i16 v0, v0", "no register holds its type"),
            ("v1 = splat.boolx4 v0", "no register holds its type"),
            ("v1 = staging.i64", "it cannot stand here"),
            ("jump b0(v0)", "an edge leads to the entry"),
            ("jump b1", "b0 leads out of the layout"),
            ("jump b1\n b1(v1: i64) depth 0:", "it takes 1 operands"),
            ("branch v0, b1, b1\n b1 depth 0:", "b1 has parameters, or another way in"),
            ("return v0", "it takes 0 operands"),
        ] {
            let text = format!("function -> void staging 0\n b0(v0: i64) depth 0:\n{body}");
            let found = verify(&text.parse().unwrap(), 16, Class::Vector).unwrap_err();
            assert!(found.contains(fault), "{body}: {found}");
        }
    }
}
