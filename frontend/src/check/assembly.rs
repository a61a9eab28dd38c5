//! `asm` statements.
//!
//! One without instructions is what programs write to keep an optimiser from looking, and it does
//! what its operands alone do. Any other is for some other device, and is an error if a kernel
//! reaches it.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::ast::{Expr, Intrinsic, Stmt};
use crate::source::Span;
use crate::types::Type;

pub struct Assembly<'a> {
    pub template: Vec<u8>,
    pub outputs: Vec<Operand<'a>>,
    pub inputs: Vec<Operand<'a>>,
    pub clobbers: Vec<Vec<u8>>,
}

pub struct Operand<'a> {
    /// Empty if it has none.
    pub name: &'a str,
    pub constraint: String,
    pub value: Expr<'a>,
}

fn has_instructions(template: &[u8]) -> bool {
    let mut lines = template.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.any(|line| !matches!(line, [] | [b'#', ..] | [b'/', b'/', ..]))
}

impl<'a> Checker<'a> {
    pub fn assembly(&mut self, assembly: &Assembly<'a>, span: Span) -> Stmt<'a> {
        let Assembly { template, outputs, inputs, clobbers } = assembly;
        if has_instructions(template) {
            return Stmt::Expr(self.intrinsic(Intrinsic::Assembly, &[], &[], Type::Void, span));
        }
        // An input whose constraint names an output shares its register, and so becomes its value.
        let mut tied = FxHashMap::default();
        for (index, Operand { name, .. }) in outputs.iter().enumerate() {
            tied.extend([(index.to_string(), index), (format!("[{name}]"), index)]);
        }
        let mut sources = vec![None; outputs.len()];
        let mut effects = Vec::new();
        for input in inputs {
            let value = self.keep(input.value, &mut effects);
            if let Some(&index) = tied.get(&input.constraint) {
                sources[index] = Some(value);
            }
        }
        for (output, source) in outputs.iter().zip(sources) {
            effects.push(Stmt::Expr(match source {
                Some(value) => self.assign(None, output.value, value, span),
                None => self.rvalue(output.value),
            }));
        }
        if clobbers.iter().any(|clobber| clobber == b"memory") {
            effects.push(Stmt::Expr(self.compiler_fence(span)));
        }
        Stmt::Block(self.arena.alloc_slice_copy(&effects))
    }
}
