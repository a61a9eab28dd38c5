//! Runs the files under `tests/files`: each is one input, with its expectations inside.
//!
//! A file is IR text (`.ir`), or OpenCL C (`.cl`) of which the first kernel is read. Its `RUN:` line
//! lists rows of [`STEPS`]: assumptions, and passes. The verifier runs after each, and the text of
//! the result is matched against the file's `check:`, `nextln:` and `not:` lines by `filecheck`.
//!
//! The files under `tests/kernels` go through the whole pipeline for AVX2. Their `RUN:` line
//! describes a launch, and a `SCHEDULE:` line may fix the schedule. What is matched is the IR just
//! before it is lowered, and then the planner's decisions.
//!
//! Both kinds are [audited](crate::audit) too, on made-up arguments and memory.

use std::cell::RefCell;
use std::error::Error;
use std::path::{Path, PathBuf};

use gantry_abi::{ArgumentKind, NdRange};
use gantry_backend::{Machine, Processor, Tier};
use gantry_frontend::{Options, Unit};
use gantry_ir::analysis::facts::{Facts, Object};
use gantry_ir::{Function, Module, Query, edit, verify};
use gantry_spirv::{Library, LinkSettings, Program};

use crate::audit::samples::{audit_functions, scene};
use crate::kernel::Kernel;
use crate::opt::{self, Context};
use crate::plan::{LaunchView, Specialization};

struct Subject {
    module: Module,
    facts: Facts,
    /// It goes out of bounds on purpose, and so cannot be audited.
    strays: bool,
}

impl Subject {
    fn each<R>(&mut self, pass: impl Fn(&mut Function, Context<'_>) -> R) {
        let context = Context { facts: &self.facts, globals: &self.module.globals };
        self.module.functions.values_mut().for_each(|function| _ = pass(function, context));
    }

    fn pass_objects(&mut self, offsets: &[usize], object: Object) {
        self.facts.objects.extend(offsets.iter().map(|&at| (at as u32, object)));
    }

    fn bound(&mut self, query: fn(u8) -> Query, least: u64, most: u64) {
        self.facts.queries.extend((0..3).map(|dim| (query(dim), least..=most)));
    }
}

/// A word of a `RUN:` line. It is given the numbers of `word=1,2`.
type Step = fn(&mut Subject, &[usize]);

const STEPS: &[(&str, Step)] = &[
    ("strays", |s, _| s.strays = true),
    ("ids-below", |s, n| s.bound(Query::GlobalId, 0, n[0] as u64 - 1)),
    ("group-size", |s, n| {
        s.bound(Query::LocalSize, n[0] as u64, n[0] as u64);
        s.bound(Query::LocalId, 0, n[0] as u64 - 1);
    }),
    ("objects", |s, n| s.pass_objects(n, Object::default())),
    ("exclusive", |s, n| s.pass_objects(n, Object { is_exclusive: true, ..Object::default() })),
    ("int-argument", |s, n| {
        s.facts.argument_bytes.extend((n[0] as u32..).zip((n[1] as u32).to_le_bytes()));
    }),
    ("addresses", |s, _| s.each(opt::canonicalize_addresses)),
    ("canonicalize-loops", |s, _| s.each(|f, _| edit::canonicalize_loops(f))),
    ("dce", |s, _| s.each(|f, _| opt::dce(f))),
    ("demote", |s, _| s.each(opt::demote)),
    ("eliminate-loads", |s, _| s.each(opt::eliminate_loads)),
    ("expand-division", |s, _| s.each(|f, _| opt::expand_division(f))),
    ("expand-memory", |s, _| s.each(|f, _| opt::expand_memory(f))),
    ("if-convert", |s, n| s.each(|f, _| opt::if_convert(f, n[0]))),
    ("inline", |s, n| opt::inline(&mut s.module, &s.facts, n[0]).expect("it is within the limit")),
    ("join-tests", |s, _| s.each(|f, _| opt::join_tests(f))),
    ("lengthen", |s, n| s.each(|f, _| opt::lengthen_loops(f, avx2(), n[0]))),
    ("licm", |s, _| s.each(opt::licm)),
    ("lookup", |s, _| s.each(|f, context| opt::look_up_in_registers(f, context, avx2()))),
    ("make-reducible", |s, _| s.each(|f, _| edit::make_reducible(f))),
    ("merge-arms", |s, _| s.each(|f, _| opt::merge_arms(f))),
    ("narrow", |s, _| s.each(opt::narrow)),
    ("pack", |s, _| s.each(|f, context| opt::pack(f, context, avx2()))),
    ("park", |s, _| s.each(|f, _| opt::park(f, opt::Points::Blocks))),
    ("promote", |s, _| s.each(|f, _| opt::promote(f))),
    ("read-originals", |s, _| s.each(opt::read_originals)),
    ("rotate", |s, _| s.each(|f, _| opt::rotate_loops(f))),
    ("scalarize", |s, _| s.each(|f, _| opt::scalarize(f))),
    ("schedule", |s, _| s.each(|f, _| opt::schedule(f, avx2()))),
    ("select-elements", |s, _| s.each(opt::select_elements)),
    ("shortcut-division", |s, _| s.each(|f, _| opt::shortcut_division(f))),
    ("skip-idle-loops", |s, _| s.each(|f, _| opt::skip_idle_loops(f))),
    ("simplify", |s, _| s.each(opt::simplify)),
    ("simplify-cfg", |s, _| s.each(|f, _| opt::simplify_cfg(f))),
    ("sink", |s, _| s.each(|f, _| opt::sink(f))),
    ("strength-reduce", |s, _| s.each(opt::strength_reduce)),
    ("tighten", |s, _| s.each(opt::tighten)),
    ("unroll", |s, n| s.each(|f, context| opt::unroll(f, context, n[0]))),
];

/// The size of each buffer of a launch. Its pointer is to the middle, and all of it is readable.
const BUFFER_BYTES: usize = 1 << 29;
/// The scalars of a launch, unless the file says.
const USUAL_INT: usize = 100;

fn avx2() -> Machine {
    Tier::Avx2.machine(Processor::NEWEST)
}

type Outcome<T> = Result<T, Box<dyn Error>>;

pub fn link(source: &str) -> Outcome<Program> {
    static LIBRARY: Library = Library::new(gantry_builtins::ARCHIVE);
    let options = Options::parse("-cl-std=CL3.0")?;
    let compiled = gantry_frontend::compile(source.as_bytes(), &options, &[], Unit::Program);
    let words = compiled.module.ok_or(compiled.log)?;
    let fast_math = run_line(source).is_ok_and(|words| words.iter().any(|it| it.0 == "fast-math"));
    let settings = LinkSettings {
        library: &LIBRARY,
        has_fma: true,
        fast_math,
        group_limits: Default::default(),
    };
    Ok(Program::link(&[words.into()], settings)?)
}

/// The words of the `RUN:` line, each with its numbers.
fn run_line(text: &str) -> Outcome<Vec<(&str, Vec<usize>)>> {
    let words =
        text.lines().find_map(|line| line.strip_prefix("// RUN:")).ok_or("no `RUN:` line")?;
    let parse = |word| {
        let (name, numbers) = str::split_once(word, '=').unwrap_or((word, ""));
        Ok((name, numbers.split_terminator(',').map(str::parse).collect::<Result<_, _>>()?))
    };
    words.split_whitespace().map(parse).collect()
}

fn run_passes(path: &Path, text: &str) -> Outcome<String> {
    let is_source = path.extension().is_some_and(|extension| extension == "cl");
    let module = if is_source { link(text)?.translate(0)? } else { text.parse()? };
    let mut subject = Subject { module, facts: Facts::default(), strays: false };
    verify(&subject.module)?;
    for (name, numbers) in run_line(text)? {
        let (_, step) =
            STEPS.iter().find(|row| row.0 == name).ok_or(format!("no step `{name}`"))?;
        step(&mut subject, &numbers);
        verify(&subject.module)
            .map_err(|why| why.to_string())
            .and_then(|()| {
                if subject.strays {
                    Ok(())
                } else {
                    audit_functions(&subject.module, &subject.facts)
                }
            })
            .map_err(|why| format!("after {name}: {why}\n{}", subject.module))?;
    }
    Ok(subject.module.to_string())
}

/// The words are `global`, `local`, `aliased` if all buffers are one, `avx512`, `fast-math`, and
/// `ints`, the value of every scalar, if they are to be known.
fn run_pipeline(_: &Path, text: &str) -> Outcome<String> {
    let (program, words) = (link(text)?, run_line(text)?);
    let word = |name| words.iter().find(|word| word.0 == name).map(|word| &word.1[..]);
    let sizes =
        |name| [0, 1, 2].map(|dim| word(name).and_then(|n| n.get(dim)).map_or(1, |&n| n as u64));
    let dimensions = word("global").ok_or("no global size")?.len() as u32;
    let range = NdRange::new(dimensions, [0; 3], sizes("global"), sizes("local"));

    let (kernel, info) = (Kernel::new(&program, 0)?, &program.kernels()[0]);
    let place = |index| {
        let start = if word("aliased").is_some() { 1 } else { index + 1 } << 32;
        start..start + BUFFER_BYTES
    };
    let extents: Vec<_> = (0..info.arguments.len()).map(place).collect();
    let arguments = |value: usize| {
        let mut block = (value as u32).to_le_bytes().repeat(info.block_bytes.div_ceil(4) as usize);
        for (argument, extent) in info.arguments.iter().zip(&extents) {
            let address = match argument.kind {
                ArgumentKind::Value => continue,
                ArgumentKind::Local => 0,
                _ => extent.start.midpoint(extent.end),
            };
            block[argument.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
        }
        block
    };
    let specialize = |value: usize, earlier: &[Specialization]| {
        let launch = LaunchView { range: &range, arguments: &arguments(value), extents: &extents };
        let tier = if word("avx512").is_some() { Tier::Avx512 } else { Tier::Avx2 };
        kernel.specialize(Processor::NEWEST, tier, launch, earlier)
    };
    let ints = word("ints").map_or(USUAL_INT, |value| value[0]);
    let mut assumed = match word("ints") {
        Some(_) => specialize(ints, &[]),
        None => specialize(ints, &[specialize(2, &[])]),
    };
    if let Some(schedule) = text.lines().find_map(|line| line.strip_prefix("// SCHEDULE: ")) {
        assumed.schedule = schedule.parse().map_err(|()| "that is no schedule")?;
    }

    let launch = LaunchView { range: &range, arguments: &arguments(ints), extents: &extents };
    kernel.compile_for_audit(&assumed)?.audit(scene(launch), 0..kernel.parts(&range))?;

    let stages = RefCell::new(Vec::new());
    let observer =
        |stage: &str, ir: &str| stages.borrow_mut().push((stage == "lower", ir.to_owned()));
    let code = kernel.compile(&assumed, Some(&observer))?;
    let before_lowering = stages.into_inner().into_iter().take_while(|stage| !stage.0).last();
    let mut text = before_lowering.ok_or("no stage was shown")?.1;
    text += &format!("schedule: {}\n", code.schedule);
    text.extend(kernel.explain(&assumed)?.reason.map(|reason| format!("reason: {reason:?}\n")));
    let first = code.spans(&range, 0..kernel.parts(&range)).next().ok_or("there is no span")?;
    text += &format!("first span: {:?}\n", first.end);
    text.extend(code.candidates.iter().map(|candidate| format!("candidate: {candidate}\n")));
    Ok(text)
}

fn check_folder(folder: &str, run: fn(&Path, &str) -> Outcome<String>) {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let check = |path: &Path| -> Outcome<()> {
        let text = std::fs::read_to_string(path)?;
        let checker = filecheck::CheckerBuilder::new().text(&text)?.finish();
        if checker.is_empty() {
            return Err("it expects nothing".into());
        }
        let (passed, why) = checker.explain(&run(path, &text)?, filecheck::NO_VARIABLES)?;
        if passed { Ok(()) } else { Err(why.into()) }
    };
    let fault = |path: &PathBuf| check(path).err().map(|why| format!("{}: {why}", path.display()));
    let faults: Vec<String> = paths.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn passes() {
    check_folder("tests/files", run_passes);
}

#[test]
fn kernels() {
    check_folder("tests/kernels", run_pipeline);
}
