//! The runs of passes that follow any larger change.

use gantry_ir::Function;

use super::{Context, dce, promote, simplify, simplify_cfg};

pub fn promote_all(function: &mut Function, context: Context) {
    // A pointer that was kept in one slot may be all that held another in memory.
    while !function.slots.is_empty() {
        simplify(function, context);
        dce(function);
        if !promote(function) {
            break;
        }
    }
}

pub fn tidy(function: &mut Function, context: Context) {
    let lost_edges = simplify(function, context);
    dce(function);
    if simplify_cfg(function) || lost_edges {
        simplify(function, context);
        dce(function);
    }
}
