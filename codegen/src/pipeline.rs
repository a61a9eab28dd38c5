//! The passes, in order. Every choice among them is the [`Planner`]'s.

use gantry_backend::debug::CodeMap;
use gantry_backend::emit::emit;
use gantry_backend::team::{Team, share};
use gantry_backend::{Machine, Observer};
use gantry_ir::analysis::divergence;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::analysis::waiting::Waits;
use gantry_ir::edit::Nest;
use gantry_ir::{Error, FuncId, Function, Module, PrimaryMap, Result};

use crate::audit::Recorder;
use crate::compiled::{Compiled, Needs};
use crate::kernel::Kernel;
use crate::opt::{promote_all, tidy};
use crate::plan::{Across, Planner, Specialization, along, pure_functions};
use crate::vectorize::{Setting, widen_inner_loops, widen_short_loop};
use crate::workgroup::{self, Config, Witness};
use crate::{opt, stepping};

/// Instructions that inlining may add by choice.
const BASELINE_INLINING: usize = 2_000;
const TUNED_INLINING: usize = 60_000;
/// The most instructions that are run needlessly to remove a branch.
const SPECULATION: usize = 8;
/// The most instructions that an ordinary loop is unrolled into.
const UNROLLING: usize = 256;
/// The most instructions that a tiny loop's body is repeated into.
const LENGTHENING: usize = 96;
/// The most loops that become vectors. Each takes a pass over the kernel.
const MAX_SHORT_LOOPS: usize = 8;
/// With more values than this outside the entry, a pass takes longer than starting a thread.
const SHARED_OUT: usize = 20_000;

impl Kernel {
    /// It recurses, so it needs a large stack.
    pub fn compile(
        &self,
        specialization: &Specialization,
        observer: Observer<'_>,
    ) -> Result<Compiled> {
        let audience = Audience { observer, ..Audience::default() };
        compile(self, self.module.clone(), specialization, audience)
    }

    /// As [`Self::compile`], with the functions of a large kernel shared out in `team`.
    pub fn compile_in_team(&self, specialization: &Specialization, team: Team) -> Result<Compiled> {
        compile(self, self.module.clone(), specialization, Audience { team, ..Audience::default() })
    }

    /// Whether the function `name`, which must be one that is never inlined, is still called once
    /// constants have been propagated, with nothing known of the launch.
    pub fn may_call(&self, name: &str) -> Result<bool> {
        let (mut module, facts) = (self.module.clone(), Facts::default());
        opt::inline(&mut module, &facts, TUNED_INLINING)?;
        let context = opt::Context { facts: &facts, globals: &module.globals };
        for function in module.functions.values_mut() {
            promote_all(function, context);
            tidy(function, context);
            unroll(function, context);
            tidy(function, context);
        }
        opt::inline(&mut module, &facts, 0)?;
        Ok(module.functions.values().any(|function| function.name == name))
    }

    /// The same code as [`Self::compile`] gives, with what [`Compiled::audit`] needs.
    pub fn compile_for_audit(&self, specialization: &Specialization) -> Result<Compiled> {
        let recorder = Recorder::default();
        let audience = Audience { recorder: Some(&recorder), ..Audience::default() };
        let code = compile(self, self.module.clone(), specialization, audience)?;
        // That a `restrict` pointer is the only way to its memory is the program's claim.
        let mut info = self.info.clone();
        info.arguments.iter_mut().for_each(|argument| argument.is_restrict = false);
        let facts = specialization.facts(&info);
        Ok(Compiled { audit: Some(recorder.finish(info, facts).into()), ..code })
    }
}

/// Who follows a compile, or helps with it. None of them has a say in it.
#[derive(Default)]
pub struct Audience<'a> {
    pub observer: Observer<'a>,
    pub witness: Option<&'a dyn Witness>,
    pub recorder: Option<&'a Recorder>,
    pub team: Team<'a>,
}

/// `module` is a copy of the kernel's.
pub fn compile(
    kernel: &Kernel,
    module: Module,
    assumed: &Specialization,
    Audience { observer, witness, recorder, team }: Audience,
) -> Result<Compiled> {
    let (facts, machine, is_tuned) =
        (kernel.facts(assumed), assumed.machine(), assumed.tier.is_tuned());
    let mut p = Pipeline { module, facts: &facts, observer, recorder, team: None, fault: None };
    p.show("read");

    // One work-item.
    match is_tuned {
        true => opt::inline_selectively(&mut p.module, &facts, TUNED_INLINING)?,
        false => opt::inline(&mut p.module, &facts, BASELINE_INLINING)?,
    }
    let scopes = kernel.symbols().map(|symbols| stepping::anchor(&mut p.module, symbols));
    p.show("inline");
    let called = p.module.functions.values().skip(1).map(|function| function.values.len());
    p.team = team.filter(|_| called.sum::<usize>() > SHARED_OUT);
    p.each("promote", promote_all);
    let waits = kernel.division.may_wait.then(|| Waits::new(&p.module, &facts));
    let waits = waits.filter(|waits| waits.may_wait(p.module.entry()));
    let mut planner = Planner::new(kernel, assumed, &facts, waits.is_some());
    if planner.may_dissolve_groups() {
        p.entry("rejoin-ids", |f, _| workgroup::rejoin_ids(f, &facts));
        if planner.dissolves_groups(p.module.entry()) {
            p.entry("dissolve-groups", |f, _| workgroup::dissolve_groups(f));
        }
    }
    match is_tuned {
        true => p.tuned_item(kernel, &mut planner, machine),
        false => p.baseline_item(kernel),
    }
    let traversal = planner.traversal(p.module.entry());
    let log = recorder.map(|it| &it.chunks);
    let setting = Setting { machine, small_scratch: false, callees: None, log };
    if planner.widens_inner_loops() {
        p.inner_loops(setting);
    }

    if kernel.traits.has_barriers {
        p.entry("park", |f, _| opt::park(f, opt::Points::Barriers));
    }

    // A span of work-items.
    let config = Config {
        traits: kernel.traits,
        traversal,
        group_capacity: traversal.lockstep.map_or(assumed.most_items(), |it| it.iter().product()),
        uneven_groups: !assumed.even_groups,
        sub_group: kernel.info.sub_group_size() as u8,
        planner: &planner,
        setting,
        facts: &facts,
        waits: waits.as_ref(),
        witness,
    };
    let lanes = workgroup::build(&mut p.module, &config);
    p.show("workgroup");
    p.each("relax-local-atomics", |f, _| workgroup::relax_local_atomics(f));
    p.module.clear_unreached();
    match is_tuned {
        true => p.tuned_span(machine),
        false => p.baseline_span(kernel),
    }

    // Machine code.
    let context = opt::Context { facts: &facts, globals: &p.module.globals };
    let hints = machine.has_cache_hints().then(|| opt::Hints::find(p.module.entry(), context));
    let hints = hints.flatten().filter(|_| planner.gives_hints());
    p.each("blend-stores", |f, _| workgroup::blend_scratch_stores(f));
    hints.inspect(|hints| p.entry("hints", |f, _| hints.give(f)));
    p.each("park", |f, _| opt::park(f, opt::Points::Blocks));
    let memory = workgroup::lower(&mut p.module);
    p.each("lower", |f, _| opt::simplify_cfg(f));
    if let Some(fault) = p.fault {
        return Err(Error::Internal(fault));
    }
    let code = emit(p.module, machine, !is_tuned, (observer, p.team))?;
    let needs = Needs {
        scratch_bytes: memory.bytes,
        stack_bytes: code.stack_bytes as u64,
        lanes: lanes.into(),
        parts: assumed.parts,
        by_groups: traversal.by_groups,
        block_width: traversal.block_width,
        may_wait: waits.is_some(),
    };
    let (schedule, candidates) = planner.finish();
    let map = CodeMap { scopes: scopes.unwrap_or_default(), ..code.map };
    Ok(Compiled { bytes: code.bytes, map, schedule, candidates, needs, audit: None })
}

impl Pipeline<'_> {
    fn baseline_item(&mut self, kernel: &Kernel) {
        self.each("expand-memory", |f, _| opt::expand_memory(f));
        if kernel.traits.uses_sub_groups {
            self.scalarize();
        }
        self.each("tidy", tidy);
    }

    fn tuned_item(&mut self, kernel: &Kernel, planner: &mut Planner, machine: Machine) {
        self.each("tidy", tidy);
        self.each("read-originals", |f, context| {
            if opt::read_originals(f, context) {
                promote_all(f, context);
            }
        });
        self.each("if-convert", |f, _| opt::if_convert(f, SPECULATION));
        if kernel.has_loops() {
            // A bound such as `min(start + 2, n)` may hide a trip count.
            self.entry("tighten", opt::tighten);
            self.entry("tidy", tidy);
        }
        self.each("unroll", unroll);
        self.each("expand-memory", |f, _| opt::expand_memory(f));
        let mut widened = false;
        if planner.may_widen_short_loops(self.module.entry()) {
            self.entry("short-loops", |f, it| widened = widen_short_loops(f, it, machine));
        }
        let lanes = planner.lanes(self.module.entry(), widened);
        let whole = planner.may_give_up_items(self.module.entry()).then(|| self.module.clone());
        self.item_for_lanes(lanes, planner);
        if let Some(whole) = whole.filter(|_| planner.gives_up_items(&self.module)) {
            self.module = whole;
            self.item_for_lanes(Across::Loops, planner);
        }
    }

    fn item_for_lanes(&mut self, lanes: Across, planner: &mut Planner) {
        if lanes == Across::Items {
            self.scalarize();
        } else if planner.splits_vectors(self.module.entry()) {
            self.entry("scalarize", |f, _| opt::scalarize(f));
        }
        if planner.may_strip_mine(self.module.entry()) {
            self.strip_mine(planner);
        }
        self.each("rotate", |f, _| opt::rotate_loops(f));
        self.each("tidy", tidy);
        self.each("tighten", opt::tighten);
        self.each("addresses", opt::canonicalize_addresses);
        self.each("tighten", opt::tighten);
        self.each("tidy", tidy);
        self.each("eliminate-loads", opt::eliminate_loads);
        self.each("merge-arms", |f, _| opt::merge_arms(f));
        self.each("if-convert", |f, _| opt::if_convert(f, SPECULATION));
        if lanes == Across::Vectors {
            self.entry("join-tests", |f, _| opt::join_tests(f));
        }
        self.each("narrow", opt::narrow);
        self.each("licm", opt::licm);
        self.each("tidy", tidy);
    }

    fn scalarize(&mut self) {
        self.entry("select-elements", |f, context| {
            opt::select_elements(f, context) && opt::promote(f)
        });
        self.each("scalarize", |f, _| opt::scalarize(f));
    }

    fn strip_mine(&mut self, planner: &mut Planner) {
        divergence::prepare(self.module.entry_mut());
        let nest = Nest::new(self.module.entry_mut());
        let loops = planner.strips(self.module.entry(), &nest);
        loops.iter().for_each(|plan| opt::loops::strip_mine(&mut self.module, &nest, plan));
        self.show("strip-mine");
        if !loops.is_empty() {
            self.entry("tidy", tidy);
            self.entry("unroll", unroll);
        }
    }

    fn inner_loops(&mut self, setting: Setting) {
        let pure = pure_functions(&self.module);
        self.entry("inner-loops", |f, context| widen_inner_loops(f, context.facts, setting, &pure));
        self.entry("tidy", tidy);
        self.entry("unroll", unroll);
        self.entry("promote", |f, context| {
            opt::promote(f);
            promote_all(f, context);
        });
    }

    fn baseline_span(&mut self, kernel: &Kernel) {
        if kernel.traits.has_barriers {
            self.entry("promote", promote_all);
        }
        self.entry("tidy", tidy);
        self.each("expand-division", |f, _| opt::expand_division(f));
    }

    fn tuned_span(&mut self, machine: Machine) {
        self.each("promote", promote_all);
        self.each("tidy", tidy);
        self.each("lookup", |f, context| opt::look_up_in_registers(f, context, machine));
        self.each("expand-division", |f, _| opt::expand_division(f));
        self.each("demote", opt::demote);
        self.entry("join-tests", |f, _| opt::join_tests(f));
        self.entry("skip-idle-loops", |f, _| opt::skip_idle_loops(f));
        self.each("eliminate-loads", opt::eliminate_loads);
        self.each("pack", |f, context| opt::pack(f, context, machine));
        self.each("licm", opt::licm);
        self.each("shortcut-division", |f, _| opt::shortcut_division(f));
        self.each("strength-reduce", opt::strength_reduce);
        self.each("lengthen", |f, _| opt::lengthen_loops(f, machine, LENGTHENING));
        self.each("tidy", tidy);
        self.each("sink", |f, _| opt::sink(f));
        self.each("schedule", |f, _| opt::schedule(f, machine));
    }
}

/// Tells whether it had any. If not, it is left as it was, with its loops not yet rotated.
fn widen_short_loops(function: &mut Function, context: opt::Context, machine: Machine) -> bool {
    let setting = Setting { machine, small_scratch: false, callees: None, log: None };
    let (mut draft, mut count) = (function.clone(), 0);
    opt::rotate_loops(&mut draft);
    tidy(&mut draft, context);
    while count < MAX_SHORT_LOOPS {
        let (nest, items) = (Nest::new(&mut draft), along(&divergence::prepared(&draft), 0));
        let Some(widened) = widen_short_loop(&draft, &nest, &items, context.facts, setting) else {
            break;
        };
        (draft, count) = (widened, count + 1);
        promote_all(&mut draft, context);
        tidy(&mut draft, context);
    }
    if count > 0 {
        *function = draft;
    }
    count > 0
}

fn unroll(function: &mut Function, context: opt::Context) {
    if opt::unroll(function, context, UNROLLING) {
        promote_all(function, context);
    }
}

struct Pipeline<'a> {
    module: Module,
    facts: &'a Facts,
    observer: Observer<'a>,
    recorder: Option<&'a Recorder>,
    team: Team<'a>,
    /// The first complaint of the verifier.
    fault: Option<String>,
}

impl Pipeline<'_> {
    fn each<R>(&mut self, name: &str, pass: impl Fn(&mut Function, opt::Context) -> R + Sync) {
        let team = self.team;
        self.run(name, |functions, context| {
            share(team, functions.values_mut(), |function| _ = pass(function, context));
        });
    }

    fn entry<R>(&mut self, name: &str, pass: impl FnOnce(&mut Function, opt::Context) -> R) {
        self.run(name, |functions, context| _ = pass(&mut functions[Module::ENTRY], context));
    }

    fn run(
        &mut self,
        name: &str,
        pass: impl FnOnce(&mut PrimaryMap<FuncId, Function>, opt::Context),
    ) {
        let context = opt::Context { facts: self.facts, globals: &self.module.globals };
        if self.fault.is_none() {
            self.recorder.inspect(|recorder| recorder.before(name, &self.module, self.facts));
            pass(&mut self.module.functions, context);
            self.show(name);
        }
    }

    /// Shows the module to the observer. It is verified too, if anyone is looking.
    fn show(&mut self, stage: &str) {
        if let Some(observer) = self.observer {
            observer(stage, &self.module.to_string());
        }
        if (cfg!(debug_assertions) || self.observer.is_some())
            && let Err(fault) = gantry_ir::verify(&self.module)
        {
            self.fault.get_or_insert(format!("after {stage}: {fault}"));
        }
    }
}
