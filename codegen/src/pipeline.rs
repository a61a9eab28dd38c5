//! The passes, in order.

use gantry_abi::partition::Parts;
use gantry_backend::Observer;
use gantry_backend::debug::CodeMap;
use gantry_backend::emit::emit;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::analysis::waiting::Waits;
use gantry_ir::{Error, Function, Module, Result};

use crate::audit::Recorder;
use crate::compiled::{Compiled, Needs};
use crate::kernel::Kernel;
use crate::plan::{
    Columns, Situation, Specialization, Style, choose_style, only_carries_vectors,
    prefers_inner_loops, pure_functions, reshape_walks,
};
use crate::traits::Grouping;
use crate::vectorize::{Setting, widen_inner_loops};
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

    /// Whether the function `name`, which must be one that is never inlined, is still called once
    /// constants have been propagated, with nothing known of the launch.
    pub fn may_call(&self, name: &str) -> Result<bool> {
        let (mut module, facts) = (self.module.clone(), Facts::default());
        opt::inline(&mut module, &facts, TUNED_INLINING)?;
        let context = opt::Context { facts: &facts, globals: &module.globals };
        for function in module.functions.values_mut() {
            promote(function, context);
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

/// Who follows a compile. None of them has a say in it.
#[derive(Default)]
pub struct Audience<'a> {
    pub observer: Observer<'a>,
    pub witness: Option<&'a dyn Witness>,
    pub recorder: Option<&'a Recorder>,
}

/// `module` is a copy of the kernel's.
pub fn compile(
    kernel: &Kernel,
    module: Module,
    assumed: &Specialization,
    Audience { observer, witness, recorder }: Audience,
) -> Result<Compiled> {
    let facts = kernel.facts(assumed);
    let mut p = Pipeline { module, facts: &facts, observer, recorder, fault: None };
    let is_tuned = assumed.tier.is_tuned();
    let machine = assumed.machine;
    p.show("read");

    // One work-item.
    opt::inline(&mut p.module, &facts, if is_tuned { TUNED_INLINING } else { BASELINE_INLINING })?;
    let scopes = kernel.symbols().map(|symbols| stepping::anchor(&mut p.module, symbols));
    p.show("inline");
    p.each("promote", promote);
    let waits = kernel.division.may_wait.then(|| Waits::new(&p.module, &facts));
    let waits = waits.filter(|waits| waits.may_wait(p.module.entry()));
    let may_wait = waits.is_some();
    let mut by_groups = assumed.parts == Parts::Groups;
    let may_dissolve = match kernel.traits.grouping {
        Grouping::Shared => false,
        _ if by_groups => assumed.small_ids && assumed.even_groups && !may_wait,
        grouping => grouping == Grouping::Numbered,
    };
    if may_dissolve {
        p.entry("rejoin-ids", |f, _| workgroup::rejoin_ids(f, &facts));
        by_groups &= workgroup::sees_groups(p.module.entry());
        if !by_groups {
            p.entry("dissolve-groups", |f, _| workgroup::dissolve_groups(f));
        }
    }
    if is_tuned {
        p.each("tidy", tidy);
        p.each("if-convert", |f, _| opt::if_convert(f, SPECULATION));
        if kernel.has_loops() {
            // A bound such as `min(start + 2, n)` may hide a trip count.
            p.entry("tighten", opt::tighten);
            p.entry("tidy", tidy);
        }
        p.each("unroll", unroll);
    }
    p.each("expand-memory", |f, _| opt::expand_memory(f));
    let choice = is_tuned.then(|| choose_style(p.module.entry(), assumed.style, kernel, machine));
    let mut style = choice.map(|choice| choice.style);
    if kernel.traits.uses_sub_groups || is_tuned && style != Some(Style::Scalar) {
        p.entry("select-elements", |f, context| {
            opt::select_elements(f, context) && opt::promote(f)
        });
        p.each("scalarize", |f, _| opt::scalarize(f));
    } else if is_tuned && only_carries_vectors(p.module.entry(), machine) {
        p.entry("scalarize", |f, _| opt::scalarize(f));
    }
    let mut columns = Columns::None;
    if let Some(lanes) = style {
        let reshaped;
        (columns, reshaped) = reshape_walks(&mut p.module, kernel, assumed, lanes, may_wait);
        p.show("walks");
        if reshaped {
            p.entry("tidy", tidy);
            p.entry("unroll", unroll);
        }
        p.each("rotate", |f, _| opt::rotate_loops(f));
        p.each("tidy", tidy);
        p.each("tighten", opt::tighten);
        p.each("addresses", opt::canonicalize_addresses);
        p.each("tighten", opt::tighten);
        p.each("tidy", tidy);
        p.each("eliminate-loads", opt::eliminate_loads);
        p.each("merge-arms", |f, _| opt::merge_arms(f));
        p.each("if-convert", |f, _| opt::if_convert(f, SPECULATION));
        p.each("narrow", opt::narrow);
        p.each("licm", opt::licm);
    }
    p.each("tidy", tidy);

    // A span of work-items.
    let function = p.module.entry();
    let traversal =
        Situation { function, kernel, assumed, by_groups, style, columns, may_wait }.choose();
    let log = recorder.map(|recorder| &recorder.chunks);
    let setting = Setting { machine, small_scratch: false, log };
    if style.is_some_and(|style| prefers_inner_loops(kernel, style, traversal.extents)) {
        let pure = pure_functions(&p.module);
        p.entry("inner-loops", |f, _| {
            widen_inner_loops(f, &facts, setting, |id| pure.contains(id))
        });
        p.entry("promote", |f, context| {
            opt::promote(f);
            promote(f, context);
        });
        style = Some(Style::Scalar);
    }
    let config = Config {
        traits: kernel.traits,
        traversal,
        group_capacity: traversal
            .squad
            .map_or(assumed.most_items(), |sides| sides.iter().product()),
        uneven_groups: !assumed.even_groups,
        sub_group: kernel.info.sub_group_size() as u8,
        style,
        setting,
        facts: &facts,
        waits: waits.as_ref(),
        tidy,
        witness,
    };
    let lanes = workgroup::build(&mut p.module, &config);
    p.show("workgroup");
    p.entry("relax-local-atomics", |f, _| workgroup::relax_local_atomics(f));
    if is_tuned || kernel.traits.has_barriers {
        p.entry("promote", promote);
    }
    p.entry("tidy", tidy);
    p.each("expand-division", |f, _| opt::expand_division(f));
    if is_tuned {
        p.entry("join-tests", |f, _| opt::join_tests(f));
        p.entry("skip-idle-loops", |f, _| opt::skip_idle_loops(f));
        p.entry("eliminate-loads", opt::eliminate_loads);
        p.entry("licm", opt::licm);
        p.each("shortcut-division", |f, _| opt::shortcut_division(f));
        p.each("strength-reduce", opt::strength_reduce);
        p.each("lengthen", |f, _| opt::lengthen_loops(f, machine, LENGTHENING));
        p.each("tidy", tidy);
        p.each("sink", |f, _| opt::sink(f));
        p.each("schedule", |f, _| opt::schedule(f, machine));
    }

    // Machine code.
    p.entry("blend-stores", |f, _| workgroup::blend_scratch_stores(f));
    let memory = workgroup::lower(&mut p.module);
    p.each("lower", |f, _| opt::simplify_cfg(f));
    if let Some(fault) = p.fault {
        return Err(Error::Internal(fault));
    }
    let code = emit(p.module, machine, !is_tuned, observer)?;
    let needs = Needs {
        scratch_bytes: memory.bytes,
        stack_bytes: code.stack_bytes as u64,
        lanes: lanes.into(),
        parts: assumed.parts,
        by_groups,
        column_width: traversal.column_width,
        columns,
        may_wait,
        has_rivals: choice.is_some_and(|choice| choice.has_rivals),
    };
    let map = CodeMap { scopes: scopes.unwrap_or_default(), ..code.map };
    Ok(Compiled { bytes: code.bytes, map, needs, audit: None })
}

fn promote(function: &mut Function, context: opt::Context) {
    // A pointer that was kept in one slot may be all that held another in memory.
    while !function.slots.is_empty() {
        opt::simplify(function, context);
        opt::dce(function);
        if !opt::promote(function) {
            break;
        }
    }
}

fn unroll(function: &mut Function, context: opt::Context) {
    if opt::unroll(function, context, UNROLLING) {
        promote(function, context);
    }
}

fn tidy(function: &mut Function, context: opt::Context) {
    let lost_edges = opt::simplify(function, context);
    opt::dce(function);
    if opt::simplify_cfg(function) || lost_edges {
        opt::simplify(function, context);
        opt::dce(function);
    }
}

struct Pipeline<'a> {
    module: Module,
    facts: &'a Facts,
    observer: Observer<'a>,
    recorder: Option<&'a Recorder>,
    /// The first complaint of the verifier.
    fault: Option<String>,
}

impl Pipeline<'_> {
    fn each<R>(&mut self, name: &str, pass: impl Fn(&mut Function, opt::Context) -> R) {
        self.first(usize::MAX, name, pass);
    }

    fn entry<R>(&mut self, name: &str, pass: impl Fn(&mut Function, opt::Context) -> R) {
        self.first(1, name, pass);
    }

    fn first<R>(
        &mut self,
        count: usize,
        name: &str,
        pass: impl Fn(&mut Function, opt::Context) -> R,
    ) {
        let context = opt::Context { facts: self.facts, globals: &self.module.globals };
        if self.fault.is_none() {
            self.recorder.inspect(|recorder| recorder.before(name, &self.module, self.facts));
            for function in self.module.functions.values_mut().take(count) {
                pass(function, context);
            }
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
