//! Any logic of up to three vectors, as one `vpternlog`.
//!
//! ```text
//! (a & b) | (!a & c)   =>   vpternlogd a, b, c, 0xca
//! ```

use gantry_ir::{BinOp, Type};
use regalloc2::VReg;
use smallvec::SmallVec;

use super::super::code::Inst;
use super::super::opcodes::VPTERNLOGD;
use super::Selector;
use crate::lir::{self, Op, Value};

/// The truth tables of the instruction's three operands.
const COLUMNS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// No more operations than this are folded into one.
const MOST_INNER: usize = 5;

pub struct Formula<'f> {
    root: &'f lir::Inst,
    /// The operations below it that the instruction does too.
    inner: SmallVec<[Value; MOST_INNER]>,
    leaves: SmallVec<[Value; 4]>,
}

fn is_logic(inst: &lir::Inst) -> bool {
    matches!(inst.op, Op::Binary(BinOp::And | BinOp::Or | BinOp::Xor) | Op::AndNot)
}

impl<'f> Selector<'f> {
    /// `None` unless one instruction would replace several.
    pub(super) fn formula(&self, root: &'f lir::Inst) -> Option<Formula<'f>> {
        if !self.has_evex || !is_logic(root) {
            return None;
        }
        let mut formula = Formula { root, inner: SmallVec::new(), leaves: SmallVec::new() };
        formula.leaves = self.leaves(root.ty, &[], &root.args);
        while formula.inner.len() < MOST_INNER {
            let expanded = |&leaf: &Value| {
                let inst = Some(&self.function[leaf])
                    .filter(|it| is_logic(it) && it.block == self.block)?;
                let others: SmallVec<[Value; 4]> =
                    formula.leaves.iter().copied().filter(|&it| it != leaf).collect();
                let leaves = self.leaves(root.ty, &others, &inst.args);
                let is_sound = inst.ty.bytes() >= root.ty.bytes()
                    && !leaves.iter().any(|it| formula.inner.contains(it));
                (leaves.len() <= COLUMNS.len() && is_sound && !self.wanted.contains(leaf))
                    .then_some((leaf, leaves))
            };
            // What nothing else uses goes first, since that is sure to vanish.
            let options = formula.leaves.iter().filter_map(expanded);
            let Some((leaf, leaves)) =
                options.min_by_key(|it| (self.function.uses[it.0], it.1.len()))
            else {
                break;
            };
            formula.inner.push(leaf);
            formula.leaves = leaves;
        }
        let is_not = formula.leaves.len() == 1 && root.op == Op::Binary(BinOp::Xor);
        ((!formula.inner.is_empty() || is_not) && !formula.leaves.is_empty()).then_some(formula)
    }

    /// `known`, and those of `operands` that are new and neither all zeros nor all ones.
    fn leaves(&self, ty: Type, known: &[Value], operands: &[Value]) -> SmallVec<[Value; 4]> {
        let mut leaves = SmallVec::from_slice(known);
        for &operand in operands {
            if self.uniform_bits(ty, operand).is_none() && !leaves.contains(&operand) {
                leaves.push(operand);
            }
        }
        leaves
    }

    fn uniform_bits(&self, ty: Type, value: Value) -> Option<u8> {
        let words = self.function.words(value)?;
        let is_all =
            |&bits: &u32| words[..ty.bytes() as usize / 4].iter().all(|&word| word == bits);
        [0, u32::MAX].into_iter().find(is_all).map(|bits| bits as u8)
    }

    pub(super) fn ternary(&mut self, to: VReg, ty: Type, mut formula: Formula) {
        // The first operand is overwritten, and the last may be in memory.
        formula
            .leaves
            .sort_by_key(|&it| (self.is_in_memory(ty, it), !self.dies(it), !self.is_local(it)));
        let (first, last) = (formula.leaves[0], formula.leaves[formula.leaves.len() - 1]);
        let operands =
            [first, if formula.leaves.len() == 3 { formula.leaves[1] } else { first }, last];
        let table = self.truth_table(ty, formula.root, &operands);
        let overwritten = self.own_copy(ty, first);
        let inst = Inst::new(VPTERNLOGD.on_lanes_of(ty)).tied_reg(to, overwritten);
        let inst = inst.vvvv(if operands[1] == first {
            overwritten
        } else {
            self.register(ty, operands[1])
        });
        let inst = if last == first {
            inst.rm_register(overwritten)
        } else {
            inst.rm(self.lanes_source(ty, last))
        };
        self.push(inst.byte(table));
    }

    fn truth_table(&self, ty: Type, inst: &lir::Inst, operands: &[Value; 3]) -> u8 {
        let [a, b] = [inst.args[0], inst.args[1]].map(|value| {
            let column = operands.iter().position(|&it| it == value).map(|index| COLUMNS[index]);
            column
                .or(self.uniform_bits(ty, value))
                .unwrap_or_else(|| self.truth_table(ty, &self.function[value], operands))
        });
        match inst.op {
            Op::Binary(BinOp::And) => a & b,
            Op::Binary(BinOp::Or) => a | b,
            Op::Binary(_) => a ^ b,
            _ => !a & b,
        }
    }
}
