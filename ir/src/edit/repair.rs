//! Keeps SSA form through edits that give a value several definitions or break its dominance.
//!
//! Such a value is written to a variable wherever it is defined, and read from it where it is
//! used. `ssa::construct` then places the parameters.

use crate::flow::homes;
use crate::{Block, Builder, Cfg, Function, SecondaryMap, Value, Variable};

/// Makes each use in `block` read a variable, if `variable_for` gives one for the value.
pub fn read_instead(
    function: &mut Function,
    block: Block,
    mut variable_for: impl FnMut(&mut Function, Value) -> Option<Variable>,
) {
    let data = &mut function.blocks[block];
    let (insts, mut terminator) =
        (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
    let mut out = Builder::new(function, block);
    let mut rewrite = |out: &mut Builder<'_>, value| {
        variable_for(out.function, value).map_or(value, |variable| out.read(variable))
    };
    for value in insts {
        for index in 0..out.function.args(value).len() {
            let arg = out.function.args(value)[index];
            out.function.values[value].args[index] = rewrite(&mut out, arg);
        }
        out.keep(value);
    }
    terminator.map_uses(|value| rewrite(&mut out, value));
    out.terminate(terminator);
}

/// Builds at the start of `block`.
pub fn prepend(function: &mut Function, block: Block, build: impl FnOnce(&mut Builder<'_>)) {
    let rest = std::mem::take(&mut function.blocks[block].insts);
    build(&mut Builder::new(function, block));
    function.blocks[block].insts.extend(rest);
}

/// Passes all values between blocks in variables, for an edit that changes what dominates what.
pub fn demote_values(function: &mut Function, cfg: &Cfg) {
    let homes = homes(function, cfg);
    let mut variables = SecondaryMap::<_, Option<Variable>>::new();
    for &block in cfg.order() {
        read_instead(function, block, |function, value| {
            let home = homes[value].filter(|&home| home != block)?;
            Some(*variables[value].get_or_insert_with(|| {
                let variable = function.variables.push(function.ty(value));
                Builder::new(function, home).write(variable, value);
                variable
            }))
        });
    }
}
