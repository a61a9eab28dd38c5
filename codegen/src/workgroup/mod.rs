//! Turns a kernel, the code of one work-item, into a function that runs a whole [`Span`] of them.
//!
//! 1. [`ids`] makes the item's ids parameters, and [`private`] gives its slots a place.
//! 2. [`cuts`] chooses the points that the whole group passes together: barriers, and the uniform
//!    control flow around them.
//! 3. [`state`] decides how each value gets across a cut.
//! 4. [`regions`] copies the code between cuts into item functions.
//! 5. [`driver`] loops over the groups, [`items`] over the items of each region, in lanes where
//!    the vectoriser's plan says so.
//! 6. [`versions`] builds the functions that those lanes call together.
//! 7. Once that is optimised, [`lower`] replaces all that the emitters do not know.
//!
//! [`Span`]: gantry_abi::Span

mod calls;
mod cuts;
mod dissolve;
mod driver;
mod ids;
mod inductions;
mod items;
mod lower;
mod private;
mod regions;
mod scratch;
mod state;
mod versions;

use gantry_ir::analysis::facts::{Facts, SMALL_OBJECT};
use gantry_ir::analysis::waiting::Waits;
use gantry_ir::{
    Block, Builder, Cfg, Function, Global, GlobalData, Home, Module, Op, PrimaryMap, Space, Type,
    Value,
};

pub use self::dissolve::{dissolve_groups, rejoin_ids};
pub use self::lower::lower;
pub use self::scratch::{blend_scratch_stores, relax_local_atomics};
use crate::opt;
use crate::plan::{Axes, Planner, RegionPlan, Request, Traversal};
use crate::traits::Traits;
use crate::vectorize::Setting;

pub struct Config<'a> {
    pub traits: Traits,
    pub traversal: Traversal,
    /// No group is larger.
    pub group_capacity: u64,
    /// Whether any group may be smaller than the enqueued size.
    pub uneven_groups: bool,
    pub sub_group: u8,
    pub planner: &'a Planner<'a>,
    pub setting: Setting<'a>,
    pub facts: &'a Facts,
    /// `None` if no loop of the kernel waits.
    pub waits: Option<&'a Waits<'a>>,
    pub witness: Option<&'a dyn Witness>,
}

/// Is shown the decisions of [`build`], and has no say in them.
pub trait Witness {
    /// `kept` gives the values that each item keeps for the region that starts at a block.
    fn barriers(&self, kernel: &Function, kept: &dyn Fn(Block) -> Vec<Value>);
    fn layout(&self, objects: &PrimaryMap<Global, GlobalData>, axes: Axes);
    fn region(&self, item: &Function, request: &Request, plan: &RegionPlan);
}

/// Replaces the module's entry. Gives the most items that run side by side.
pub fn build(module: &mut Module, config: &Config) -> u32 {
    let callees = config.planner.callees(module);
    let mut kernel = std::mem::replace(module.entry_mut(), Function::new("", &[], Type::VOID));
    let mut objects = Objects(&mut module.globals);
    ids::bind(&mut kernel, config);
    let has_barriers = kernel.insts().any(|value| kernel.op(value) == Op::Barrier);
    let most_items = private::place(&mut kernel, &mut objects, config, has_barriers);

    let name = kernel.name.clone();
    let regions = if has_barriers {
        if config.planner.has_items_in_lanes() && inductions::share_steps(&mut kernel) {
            objects.tidy(&mut kernel, config);
        }
        let may_wait = config.waits.is_some_and(|waits| waits.may_wait_between_barriers(&kernel));
        let (cuts, divergence) = cuts::place(&mut kernel, may_wait);
        let state = state::State::new(&kernel, &divergence, &cuts);
        if let Some(witness) = config.witness {
            witness.barriers(&kernel, &|cut| state.in_arrays(cut).collect());
        }
        regions::extract(&kernel, &divergence, &cuts, &state, &mut objects, config)
    } else {
        regions::whole(kernel)
    };

    if let Some(witness) = config.witness {
        witness.layout(objects.0, config.traversal.axes);
    }
    let scratch = objects.0.values().filter(|global| global.home == Home::Group);
    let small_scratch =
        scratch.fold(0, |sum, global| global.size.saturating_add(sum)) < SMALL_OBJECT;
    let setting = Setting { small_scratch, callees: Some(&callees), ..config.setting };
    let context = opt::Context { facts: config.facts, globals: objects.0 };
    let loops = items::ItemLoops { config, setting, most_items, has_barriers, context };
    let (entry, lanes) = driver::build(name, regions, &loops);
    *module.entry_mut() = entry;
    versions::build(module, &callees, config);
    lanes
}

/// Whether `entry` is what [`build`] leaves, rather than the code of one item.
pub fn runs_spans(entry: &Function) -> bool {
    entry.params().iter().map(|&param| entry.ty(param)).eq(driver::PARAMS_OF_ENTRY)
}

/// Makes the objects in scratch memory. As variables of the module, they are told apart by alias
/// analysis and laid out last, when it is known which are still used.
struct Objects<'a>(&'a mut PrimaryMap<Global, GlobalData>);

impl Objects<'_> {
    fn add(&mut self, name: &str, size: u64, align: u32) -> Global {
        let (space, home) = (Space::Private, Home::Group);
        self.0.push(GlobalData { name: name.into(), space, size, align, home, contents: None })
    }

    fn tidy(&self, function: &mut Function, config: &Config) {
        opt::tidy(function, opt::Context { facts: config.facts, globals: self.0 });
    }
}

fn address_of(b: &mut Builder, object: Global) -> Value {
    b.emit(Op::GlobalAddr(object), Type::ptr(Space::Private), &[])
}

/// Passes every instruction to `rewrite`, which either keeps it or emits what replaces it.
fn rewrite(function: &mut Function, mut rewrite: impl FnMut(&mut Builder, Value) -> Rewritten) {
    for &block in Cfg::new(function).order() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut b = Builder::new(function, block);
        for value in insts {
            b.location = b.function.values[value].location;
            match rewrite(&mut b, value) {
                Rewritten::Kept => b.keep(value),
                Rewritten::Replaced(with) => b.function.replace(value, with),
                Rewritten::Dropped => {}
            }
        }
    }
    function.forward_copies();
}

enum Rewritten {
    Kept,
    Replaced(Value),
    Dropped,
}
