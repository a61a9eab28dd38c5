//! Chooses the functions that are better called than cloned, from a trial of inlining everything.
//!
//! Lanes call a function together, so a call costs little. But it loses what the function would
//! have gained from its arguments: constants that fold, and private arrays that become registers.

use gantry_ir::{EntitySet, FuncId, Module, PrimaryMap, SecondaryMap, Space};

use super::Callee;

/// When a function stays a call.
struct Rule {
    /// The trial cloned more than the budget over this.
    above: usize,
    /// Each clone has at least this many instructions.
    least_size: usize,
    /// All but the first come to more than the budget over this.
    waste: usize,
    /// It holds even for a function that gains from its arguments.
    is_forced: bool,
}

const RULES: [Rule; 2] = [
    Rule { above: 6, least_size: 200, waste: 12, is_forced: false },
    Rule { above: 1, least_size: 60, waste: 60, is_forced: true },
];

/// What the clones of one function came to.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub was_cloned: bool,
    /// Those that have all that they call inlined, and their instructions.
    whole: usize,
    instructions: usize,
}

impl Tally {
    pub fn add(&mut self, instructions: usize, is_whole: bool) {
        self.was_cloned = true;
        if is_whole {
            self.whole += 1;
            self.instructions += instructions;
        }
    }
}

pub fn left_as_calls(
    module: &Module,
    callees: &PrimaryMap<FuncId, Callee>,
    tallies: &SecondaryMap<FuncId, Tally>,
    spent: usize,
    budget: usize,
) -> EntitySet<FuncId> {
    let mut called = EntitySet::new();
    let rules: Vec<&Rule> = RULES.iter().filter(|rule| spent > budget / rule.above).collect();
    if rules.is_empty() {
        return called;
    }
    // With all that it calls inlined: as it is written, and as it came out.
    let mut sizes = SecondaryMap::<FuncId, [usize; 2]>::new();
    let order = module.callees_first();
    for &id in &order {
        let [written, expected] = [0, 1].map(|which| {
            let inner = callees[id].function.callees().map(|callee| sizes[callee][which]);
            inner.fold(callees[id].size, usize::saturating_add)
        });
        let measured = tallies[id].instructions.checked_div(tallies[id].whole);
        sizes[id] = [written, measured.unwrap_or(expected)];
    }

    let mut clones = SecondaryMap::<FuncId, usize>::new();
    for &id in order.iter().rev() {
        let (function, [written, size]) = (callees[id].function, sizes[id]);
        let takes_private = function.params().iter().any(|&param| {
            matches!(function.ty(param).space(), Some(Space::Private | Space::Generic))
        });
        let gains = takes_private || size < written / 2;
        let waste = size.saturating_mul(clones[id].saturating_sub(1));
        let holds = |rule: &&Rule| {
            size >= rule.least_size && waste > budget / rule.waste && (rule.is_forced || !gains)
        };
        let stays = !callees[id].needs_kernel && rules.iter().any(holds);
        called.extend(stays.then_some(id));
        let copies = if stays { 1 } else { clones[id].max(1) };
        function.callees().for_each(|it| clones[it] = clones[it].saturating_add(copies));
    }
    called
}
