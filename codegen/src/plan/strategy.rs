//! The choices that are made once for a whole kernel, before it is cut into regions.

use gantry_backend::Machine;
use gantry_ir::analysis::divergence::{self, Divergence};
use gantry_ir::{EntitySet, FuncId, Function, Module, Op, Space};

use super::{Extent, Style};
use crate::kernel::Kernel;
use crate::vectorize::{Estimate, FEWEST_LANES};

/// Each block that lanes wait for holds a mask and values meanwhile, so the cost of compiling and
/// of running grows with the square of their number.
const MAX_AWAITED: usize = 48;

#[derive(Clone, Copy)]
pub struct Choice {
    pub style: Style,
    /// Whether other styles stand enough of a chance to be worth their compiles.
    pub has_rivals: bool,
}

/// A kernel that fills the registers with its own vectors is best left one item at a time. So is
/// one whose items could part in very many ways.
pub fn choose_style(
    function: &Function,
    asked: Style,
    kernel: &Kernel,
    machine: Machine,
) -> Choice {
    if !kernel.traits.uses_sub_groups && is_too_branched(function) {
        return Choice { style: Style::Scalar, has_rivals: false };
    }
    let register_bytes = machine.isa.register_bytes;
    let has_wide_vectors =
        || function.values.values().any(|inst| inst.ty.bytes() >= register_bytes);
    let asked = if matches!(asked, Style::Lockstep(_)) { Style::Estimated } else { asked };
    let fills_registers = asked == Style::Estimated
        && !kernel.traits.uses_sub_groups
        && has_wide_vectors()
        && source_vector_work(function, machine, register_bytes) >= 60;
    // With items in the lanes as well, its code would be many times as large again.
    let has_rivals = !(fills_registers && kernel.division.is_large);
    Choice { style: if fills_registers { Style::Scalar } else { asked }, has_rivals }
}

/// Whether the source's vectors do little but hold scalars, which are then better kept apart.
pub fn only_carries_vectors(function: &Function, machine: Machine) -> bool {
    let takes_apart = |value| matches!(function.op(value), Op::Extract(_));
    function.insts().any(takes_apart) && source_vector_work(function, machine, 0) < 25
}

fn source_vector_work(function: &Function, machine: Machine, least_bytes: u32) -> u64 {
    let function = divergence::prepared(function);
    let divergence = Divergence::new(&function, |_| None);
    Estimate { function: &function, divergence: &divergence, machine }
        .source_vector_work(least_bytes)
}

fn is_too_branched(function: &Function) -> bool {
    function.blocks.len() > MAX_AWAITED && {
        let function = divergence::prepared(function);
        divergence::Order::new(&function).most_awaited(&function) > MAX_AWAITED
    }
}

/// The functions whose calls depend on nothing but their arguments, and change nothing.
pub fn pure_functions(module: &Module) -> EntitySet<FuncId> {
    let is_self_contained = |function: &Function| {
        let is_own = |pointer| {
            matches!(function.ty(pointer).space(), Some(Space::Private | Space::Constant))
        };
        function.params().iter().all(|&param| !function.ty(param).is_ptr())
            && function.insts().all(|value| match function.op(value) {
                Op::Load(_) | Op::Store(_) => is_own(function.args(value)[0]),
                op => op.is_pure(),
            })
    };
    let mut pure = EntitySet::new();
    pure.extend(module.functions.iter().filter(|(_, f)| is_self_contained(f)).map(|(id, _)| id));
    pure
}

/// Whether the items cannot or are not to fill the lanes, which leaves those to their loops.
pub fn prefers_inner_loops(kernel: &Kernel, style: Style, extents: [Extent; 2]) -> bool {
    (style == Style::Scalar || extents[0].typical < FEWEST_LANES)
        && kernel.has_loops()
        && !kernel.traits.uses_sub_groups
}
