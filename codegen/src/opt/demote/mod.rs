//! Undoes C's promotions in vector code: computes in lanes of 8 or 16 bits wherever the rest of the
//! 32 cannot be observed.
//!
//! ```text
//! v2 = add.i32x16 (zext v0), (zext v1);  v3 = trunc.i8x16 v2   =>   v3 = add.i8x16 v0, v1
//! ```
//!
//! An operation can do with fewer bits if its users demand only those, or if its range shows that
//! the others are an extension. Operations that feed each other form a *web*, which takes one width,
//! and only if that saves more than the conversions at its edge cost. Scalars gain nothing.
//! Needs: vector code. Leaves: the edges unchanged, dead code.

mod in_place;
mod saturate;

use gantry_ir::analysis::ranges::{Ranges, View};
use gantry_ir::{BinOp, Cast, Cfg, Cond, Function, Op, Scalar, SecondaryMap, Type, UnOp, Value};

use super::Context;
use super::peephole::Peephole;

/// In quarters of an instruction on 32-bit lanes: what it costs to widen lanes, and to cut them.
const EXTENSION: i32 = 6;
const TRUNCATION: i32 = 8;

pub fn demote(function: &mut Function, context: Context<'_>) {
    if !function.values.values().any(|inst| inst.ty.is_narrow() && inst.ty.is_vector()) {
        return;
    }
    let cfg = Cfg::new(function);
    in_place::keep_in_words(function, context, &cfg);
    saturate::find_idioms(function, context, &cfg);
    super::dce(function);
    let ranges = Ranges::new(function, context.facts);
    let widths = Webs::new(function, &cfg, &ranges).widths(function);
    Peephole::new(function, context, None).revise(&cfg, |out, value| {
        let width = widths[value]?;
        let (op, args) = (out.op(value), out.function.values[value].args.clone());
        let cut = |&arg: &Value| match out.ty(arg).is_bool() {
            true => arg,
            false => out.convert(Cast::Trunc, Type::of(width.scalar), arg),
        };
        let args: Vec<Value> = args.iter().map(cut).collect();
        let (op, ty) = (width.reading(op), out.ty(value));
        if ty.is_bool() {
            return Some(out.emit(op, ty, &args));
        }
        let narrow = out.emit(op, ty.with_scalar(width.scalar), &args);
        Some(out.convert(width.extension, ty, narrow))
    });
}

/// How an operation is done in narrow lanes.
#[derive(Clone, Copy)]
struct Width {
    scalar: Scalar,
    /// How it reads its operands, if that matters.
    view: View,
    /// What gives back as much of its result as is demanded.
    extension: Cast,
}

impl Width {
    /// Operands that were read with their sign may need to be read without.
    fn reading(self, op: Op) -> Op {
        use BinOp::{AShr, LShr, SMax, SMin, UMax, UMin};
        match (op, self.view) {
            (Op::Binary(SMin), View::Unsigned) => Op::Binary(UMin),
            (Op::Binary(SMax), View::Unsigned) => Op::Binary(UMax),
            (Op::Binary(AShr), View::Unsigned) => Op::Binary(LShr),
            (Op::Compare(Cond::SLt), View::Unsigned) => Op::Compare(Cond::ULt),
            (Op::Compare(Cond::SLe), View::Unsigned) => Op::Compare(Cond::ULe),
            _ => op,
        }
    }
}

struct Webs<'a> {
    ranges: &'a Ranges,
    /// How many low bits of each value some user needs.
    demanded: SecondaryMap<Value, u32>,
    /// The operations that could be narrower, users first, each with its fewest bits.
    members: Vec<(Value, u32)>,
    /// A union-find forest. A member that is a root is its own parent.
    parents: SecondaryMap<Value, Option<Value>>,
}

impl<'a> Webs<'a> {
    fn new(function: &Function, cfg: &Cfg, ranges: &'a Ranges) -> Self {
        let (demanded, members, parents) = Default::default();
        let mut webs = Self { ranges, demanded, members, parents };
        for data in cfg.order().iter().map(|&block| &function.blocks[block]) {
            data.terminator.uses().for_each(|used| webs.demanded[used] = 32);
        }
        let backwards =
            cfg.order().iter().rev().flat_map(|&it| function.blocks[it].insts.iter().rev());
        for &value in backwards {
            let bits = webs.fewest_bits(function, value);
            let demand = match function.op(value) {
                Op::Convert(Cast::Trunc) => function.ty(value).scalar.bits(),
                _ => bits.unwrap_or(32),
            };
            for &arg in function.args(value) {
                webs.demanded[arg] = webs.demanded[arg].max(demand);
            }
            if let Some(bits) = bits {
                webs.members.push((value, bits));
                webs.parents[value] = Some(value);
            }
        }
        for (value, _) in webs.members.clone() {
            for &arg in function.args(value).iter().filter(|&&arg| !function.ty(arg).is_bool()) {
                if let (Some(root), Some(other)) = (webs.root(value), webs.root(arg)) {
                    webs.parents[other] = Some(root);
                }
            }
        }
        webs
    }

    fn root(&mut self, mut value: Value) -> Option<Value> {
        while self.parents[value]? != value {
            let parent = self.parents[value]?;
            self.parents[value] = self.parents[parent];
            value = parent;
        }
        Some(value)
    }

    /// The way of reading so many `bits` in which all of `values` are what they are in 32.
    fn view(&self, function: &Function, values: &[Value], bits: u32) -> Option<View> {
        let ty = Type::of(Scalar::int(bits)?);
        let fits =
            |&view: &View| values.iter().all(|&it| self.ranges.of(function, it).fits(view, ty));
        [View::Unsigned, View::Signed].into_iter().find(fits)
    }

    fn fewest_bits(&self, function: &Function, value: Value) -> Option<u32> {
        let operand = function.ty(*function.args(value).last()?);
        let is_vector = operand.is_vector() && operand.scalar == Scalar::I32;
        [8, 16]
            .into_iter()
            .filter(|_| is_vector)
            .find(|&bits| self.width(function, value, bits).is_some())
    }

    /// How `value` is computed in so many `bits`, if it can be. Then it can in more, too.
    fn width(&self, function: &Function, value: Value, bits: u32) -> Option<Width> {
        use BinOp::*;
        let args = function.args(value);
        let is_short = || function.bits(args[1]).is_some_and(|count| count < bits.into());
        let whole = |values: &[Value]| self.view(function, values, bits);
        let view = match function.op(value) {
            // Few machines multiply bytes.
            Op::Binary(Mul) if bits == 8 => return None,
            Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select => View::Signed,
            Op::Binary(Shl) if is_short() => View::Signed,
            Op::Binary(AShr) if is_short() => whole(&args[..1])?,
            Op::Binary(LShr) if is_short() => {
                whole(&args[..1]).filter(|&it| it == View::Unsigned)?
            }
            // Extension by the sign keeps the unsigned order too.
            Op::Binary(SMin | SMax | UMin | UMax) | Op::Compare(_) => whole(args)?,
            Op::Unary(UnOp::IAbs)
                if self
                    .ranges
                    .of(function, args[0])
                    .fits(View::Signed, Type::of(Scalar::int(bits)?)) =>
            {
                View::Signed
            }
            _ => return None,
        };
        let is_partial = function.ty(value).is_bool() || self.demanded[value] <= bits;
        let extension = match (!function.ty(value).is_bool()).then(|| whole(&[value])).flatten() {
            Some(View::Signed) => Cast::SExt,
            None if !is_partial => return None,
            _ => Cast::ZExt,
        };
        Some(Width { scalar: Scalar::int(bits)?, view, extension })
    }

    /// For the members of the webs that pay.
    fn widths(mut self, function: &Function) -> SecondaryMap<Value, Option<Width>> {
        let members = std::mem::take(&mut self.members);
        let mut bits = SecondaryMap::<Value, u32>::new();
        for &(value, fewest) in &members {
            let root = self.root(value).unwrap_or(value);
            bits[root] = bits[root].max(fewest);
        }
        let (mut gains, mut counted) =
            (SecondaryMap::<Value, i32>::new(), SecondaryMap::<Value, bool>::new());
        for user in function.insts() {
            let web = self.root(user);
            if let Some(web) = web {
                gains[web] += 4 - bits[web] as i32 / 8;
            }
            for &arg in function.args(user).iter().filter(|&&arg| function.ty(arg).is_int()) {
                let (root, gain) = match (web, self.root(arg)) {
                    (Some(web), None) => (web, entry_gain(function, arg, bits[web])),
                    (None, Some(web)) => (web, exit_gain(function, user)),
                    _ => continue,
                };
                gains[root] += if std::mem::replace(&mut counted[arg], true) { 0 } else { gain };
            }
        }
        let mut widths = SecondaryMap::new();
        for (value, _) in members {
            let root = self.root(value).unwrap_or(value);
            widths[value] = self.width(function, value, bits[root]).filter(|_| gains[root] > 0);
        }
        widths
    }
}

/// What a web of so many `bits` gains on an operand from outside.
fn entry_gain(function: &Function, operand: Value, bits: u32) -> i32 {
    match function.op(operand) {
        Op::Convert(Cast::ZExt | Cast::SExt)
            if function.ty(function.args(operand)[0]).scalar.bits() == bits =>
        {
            EXTENSION
        }
        Op::Convert(Cast::ZExt | Cast::SExt) => EXTENSION / 2,
        Op::Const(_) | Op::Undef | Op::Splat => 0,
        _ => -TRUNCATION,
    }
}

/// What it gains on a user outside.
fn exit_gain(function: &Function, user: Value) -> i32 {
    match function.op(user) {
        Op::Convert(Cast::Trunc) => TRUNCATION,
        Op::Permute if function.ty(user).is_narrow() => TRUNCATION,
        _ => -EXTENSION,
    }
}
