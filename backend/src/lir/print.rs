//! Writes the text form, for dumps and tests.
//!
//! ```text
//! function -> void staging 0
//! b0(v0: i64) depth 0:
//!     v1 = load.i32x8[32 bytes 32] v0
//!     v2 = add.i32x8 v1, 0x1:i32x8
//!     v3 = store.i32x8[0 bytes 32] v0, v2
//!     return
//! ```
//!
//! An instruction is `result = mnemonic.type[details] operands`, with the type that it works on.
//! A value that stands in no block is written out where it is used, with its type.

use std::fmt::{Display, Formatter, Result};

use super::{BlockData, Function, Inst, Op, Terminator, Value};

/// The operations that a mnemonic alone describes.
pub(super) const PLAIN_OPS: &[(Op, &str)] = &[
    (Op::Undef, "undef"),
    (Op::Staging, "staging"),
    (Op::Param, "param"),
    (Op::AndNot, "and_not"),
    (Op::MulWide { signed: true }, "smul_wide"),
    (Op::MulWide { signed: false }, "umul_wide"),
    (Op::MulPairs, "mul_pairs"),
    (Op::Fma, "fma"),
    (Op::Select, "select"),
    (Op::Splat, "splat"),
    (Op::PickBytes, "pick_bytes"),
    (Op::Permute, "permute"),
    (Op::PermuteTwo, "permute_two"),
    (Op::MaskJoin, "mask_join"),
    (Op::MaskBits, "mask_bits"),
    (Op::Fence, "fence"),
    (Op::Prefetch, "prefetch"),
    (Op::CallIndirect, "call_indirect"),
];

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let result = self.result.unwrap_or(gantry_ir::Type::VOID);
        writeln!(f, "function -> {result} staging {}", self.staging_bytes)?;
        for &block in &self.layout {
            let BlockData { params, insts, terminator, depth, cold } = &self.blocks[block];
            let params = parenthesized(params.iter().map(|&it| format!("{it}: {}", self[it].ty)));
            writeln!(f, "{block}{params} depth {depth}{}:", if *cold { " cold" } else { "" })?;
            for &value in insts {
                writeln!(f, "    {}", self.show(value))?;
            }
            let operands = || terminator.uses().iter().map(|&value| self.operand(value));
            match terminator {
                Terminator::Jump(to, _) => {
                    writeln!(f, "    jump {to}{}", parenthesized(operands()))
                }
                Terminator::Branch(_, [yes, no]) => {
                    writeln!(f, "    branch {}, {yes}, {no}", joined(operands(), ""))
                }
                Terminator::Return(_) => {
                    writeln!(f, "    {}", format!("return {}", joined(operands(), "")).trim_end())
                }
            }?;
        }
        Ok(())
    }
}

impl Function {
    /// One instruction, as a line of the text form.
    pub fn show(&self, value: Value) -> String {
        let Inst { op, ty, ref args, .. } = self[value];
        let (mnemonic, details) = spell(op);
        let details = if details.is_empty() { details } else { format!("[{details}]") };
        let operands = joined(args.iter().map(|&arg| self.operand(arg)), ", ");
        format!("{value} = {mnemonic}.{ty}{details} {operands}").trim_end().into()
    }

    fn operand(&self, value: Value) -> String {
        let Inst { op, ty, .. } = self[value];
        match op {
            Op::Const(bits) => format!("{bits:#x}:{ty}"),
            Op::Table(table) => {
                format!(
                    "table{}:{ty}",
                    parenthesized(self.tables[table].map(|it| format!("{it:#x}")))
                )
            }
            _ if op.is_floating() => format!("{}:{ty}", spell(op).0),
            _ => value.to_string(),
        }
    }
}

/// The mnemonic, and the words in brackets.
fn spell(op: Op) -> (&'static str, String) {
    match op {
        Op::Const(bits) => ("const", bits.to_string()),
        Op::Table(table) => ("table", table.to_string()),
        Op::Unary(op) => (op.name(), String::new()),
        Op::Binary(op) => (op.name(), String::new()),
        Op::Compare(cond) => (cond.name(), String::new()),
        Op::Convert(cast, from) => (cast.name(), from.to_string()),
        Op::ShiftBy(op, count) => ("shift_by", format!("{} {count}", op.name())),
        Op::ShiftAll(op) => ("shift_all", op.name().into()),
        Op::Test(cond) => ("test", cond.name().into()),
        Op::MaskFrom(lane) => ("mask_from", lane.to_string()),
        Op::Extract(lane) => ("extract", lane.to_string()),
        Op::Insert(lane) => ("insert", lane.to_string()),
        Op::Shuffle(picks) => ("shuffle", joined(picks, " ")),
        Op::Load(memory) | Op::Store(memory) => {
            let flag = |is_set, word| if is_set { word } else { "" };
            let flags = [
                flag(memory.signed, " signed"),
                flag(memory.volatile, " volatile"),
                flag(memory.streams, " streams"),
            ];
            let mnemonic = if op == Op::Load(memory) { "load" } else { "store" };
            (mnemonic, format!("{} bytes {}{}", memory.offset, memory.bytes, flags.concat()))
        }
        Op::MaskedLoad(offset) => ("masked_load", offset.to_string()),
        Op::MaskedStore(offset) => ("masked_store", offset.to_string()),
        Op::Gather { scale, indices } => ("gather", format!("{scale} {indices}")),
        Op::Scatter { scale, indices } => ("scatter", format!("{scale} {indices}")),
        Op::Atomic(op, stored) => ("atomic", format!("{} {stored}", op.name())),
        Op::Call(callee) => ("call", callee.to_string()),
        Op::Mark(number) => ("mark", number.to_string()),
        op => {
            let row = PLAIN_OPS.iter().find(|(plain, _)| *plain == op);
            (row.expect("every other operation is in the table").1, String::new())
        }
    }
}

fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Nothing if there are no items.
fn parenthesized(items: impl IntoIterator<Item = impl Display>) -> String {
    let list = joined(items, ", ");
    if list.is_empty() { list } else { format!("({list})") }
}
