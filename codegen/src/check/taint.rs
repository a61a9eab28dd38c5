//! Follows values that were read from unwritten memory, up to where they matter.
//!
//! Such a read is harmless if the value is dropped, as when a vector is given its lanes one by one.
//! So each lane has a taint: 0, or the site of the read that it came from. Where two taints meet,
//! the greater wins. A tainted value is reported when it decides a branch, makes an address, or is
//! stored.

use gantry_abi::monitor::{Action, Request};
use gantry_ir::{BinOp, Building, Cast, Cond, Inst, Op, Scalar, Type, Value};

use super::rewrite::Rewriter;

/// The type of a `ty`'s taint.
pub fn type_for(ty: Type) -> Type {
    ty.with_scalar(Scalar::I32)
}

impl Rewriter<'_> {
    pub fn taint_or_clean(&mut self, value: Value) -> Value {
        let ty = type_for(self.b.ty(value));
        self.taints[value].unwrap_or_else(|| self.b.int(ty, 0))
    }

    /// The taint of a variable before anything is assigned to it.
    pub fn taint_of_unset(&mut self, name: &str, ty: Type) -> Value {
        let object = self.declare_private(name, ty.bytes().into());
        let site = self.site(Action::Declare(object));
        self.b.int(type_for(ty), site.into())
    }

    pub fn derive_taint(&mut self, value: Value, inst: &Inst) {
        if inst.ty.is_void() || inst.args.iter().all(|&arg| self.taints[arg].is_none()) {
            return;
        }
        // The operands whose lanes are moved, and those that say how.
        let (moved, deciding) = match (inst.op, inst.args.len()) {
            (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_), all) => {
                (0..all, 0..0)
            }
            (Op::Permute | Op::Exchange, _) => (0..1, 1..2),
            (Op::Select, _) => (1..3, 0..1),
            (_, all) => (0..0, 0..all),
        };
        if !moved.is_empty() {
            let mut args = inst.args.clone();
            args[moved].iter_mut().for_each(|arg| *arg = self.taint_or_clean(*arg));
            self.taints[value] = Some(self.b.emit(inst.op, type_for(inst.ty), &args));
        }
        for index in deciding {
            if let Some(taint) = self.taints[inst.args[index]] {
                let taint = self.unless_overruled(taint, inst, index);
                self.add_taint(value, taint);
            }
        }
    }

    /// In `false & x` and `true | x` it does not matter what `x` is.
    fn unless_overruled(&mut self, taint: Value, inst: &Inst, index: usize) -> Value {
        let overruling = match inst.op {
            Op::Binary(BinOp::And) => 0,
            Op::Binary(BinOp::Or) => -1,
            _ => return taint,
        };
        let other = inst.args[1 - index];
        let (others, clean) = (self.taint_or_clean(other), self.b.int(type_for(inst.ty), 0));
        let decides = self.b.compare_imm(Cond::Eq, other, overruling);
        let is_known = self.b.compare(Cond::Eq, others, clean);
        let overrules = self.b.binary(BinOp::And, decides, is_known);
        self.b.select(overrules, clean, taint)
    }

    /// Lane by lane if the lanes agree, or else from all to all.
    pub fn add_taint(&mut self, value: Value, mut taint: Value) {
        let lanes = self.b.ty(value).lanes;
        if self.b.ty(taint).lanes != lanes {
            let worst = self.worst_lane(taint);
            taint = self.b.splat(lanes, worst);
        }
        let so_far = self.taints[value];
        self.taints[value] =
            Some(so_far.map_or(taint, |other| self.b.binary(BinOp::UMax, other, taint)));
    }

    fn worst_lane(&mut self, taint: Value) -> Value {
        let b = &mut self.b;
        let first = b.extract(taint, 0);
        (1..b.ty(taint).lanes).fold(first, |worst, lane| {
            let lane = b.extract(taint, lane);
            b.binary(BinOp::UMax, worst, lane)
        })
    }

    pub fn any_lane(&mut self, truths: Value) -> Value {
        if !self.b.ty(truths).is_vector() {
            return truths;
        }
        let bits = self.b.emit(Op::MaskBits, Type::I64, &[truths]);
        self.b.compare_imm(Cond::Ne, bits, 0)
    }

    pub fn require_written(&mut self, value: Value) {
        self.taints[value].into_iter().for_each(|taint| self.require_clean(taint));
    }

    pub fn require_clean(&mut self, taint: Value) {
        let is_tainted = self.b.compare_imm(Cond::Ne, taint, 0);
        let is_tainted = self.any_lane(is_tainted);
        self.when(is_tainted, |this| {
            let (site, worst) = (this.site(Action::Use), this.worst_lane(taint));
            let worst = this.b.convert(Cast::ZExt, Scalar::I64, worst);
            this.ask(Request::Use, site, None, &[worst]);
        });
    }
}
