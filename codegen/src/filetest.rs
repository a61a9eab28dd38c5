//! Runs the files under `tests/files`: each is one input, with its expectations inside.
//!
//! A file is IR text (`.ir`), or OpenCL C (`.cl`) of which the first kernel is read. Its `RUN:` line
//! lists rows of [`STEPS`]: assumptions, and passes. The verifier runs after each, and the text of
//! the result is matched against the file's `check:`, `nextln:` and `not:` lines by `filecheck`.

use std::error::Error;
use std::path::{Path, PathBuf};

use gantry_frontend::{Options, Unit};
use gantry_ir::{Function, Module, Query, verify};

use crate::facts::Facts;
use crate::opt::{self, Context};
use crate::{Library, LinkSettings, Program, Target};

struct Subject {
    module: Module,
    facts: Facts,
}

impl Subject {
    fn each<R>(&mut self, pass: impl Fn(&mut Function, Context<'_>) -> R) {
        let context = Context { facts: &self.facts, globals: &self.module.globals };
        self.module.functions.values_mut().for_each(|function| _ = pass(function, context));
    }

    fn bound(&mut self, query: fn(u8) -> Query, least: u64, most: u64) {
        self.facts.queries.extend((0..3).map(|dim| (query(dim), least..=most)));
    }
}

/// A word of a `RUN:` line. It is given the numbers of `word=1,2`.
type Step = fn(&mut Subject, &[usize]);

const STEPS: &[(&str, Step)] = &[
    ("ids-below", |s, n| s.bound(Query::GlobalId, 0, n[0] as u64 - 1)),
    ("group-size", |s, n| {
        s.bound(Query::LocalSize, n[0] as u64, n[0] as u64);
        s.bound(Query::LocalId, 0, n[0] as u64 - 1);
    }),
    ("exclusive", |s, n| s.facts.exclusive_arguments.extend(n.iter().map(|&at| at as u32))),
    ("int-argument", |s, n| {
        s.facts.argument_bytes.extend((n[0] as u32..).zip((n[1] as u32).to_le_bytes()));
    }),
    ("addresses", |s, _| s.each(opt::canonicalize_addresses)),
    ("canonicalize-loops", |s, _| s.each(|f, _| opt::canonicalize_loops(f))),
    ("dce", |s, _| s.each(|f, _| opt::dce(f))),
    ("eliminate-loads", |s, _| s.each(opt::eliminate_loads)),
    ("expand-division", |s, _| s.each(|f, _| opt::expand_division(f))),
    ("expand-memory", |s, _| s.each(|f, _| opt::expand_memory(f))),
    ("if-convert", |s, n| s.each(|f, _| opt::if_convert(f, n[0]))),
    ("inline", |s, n| opt::inline(&mut s.module, &s.facts, n[0]).expect("it is within the limit")),
    ("lengthen", |s, n| s.each(|f, _| opt::lengthen_loops(f, n[0]))),
    ("licm", |s, _| s.each(opt::licm)),
    ("make-reducible", |s, _| s.each(|f, _| opt::make_reducible(f))),
    ("merge-arms", |s, _| s.each(|f, _| opt::merge_arms(f))),
    ("narrow", |s, _| s.each(opt::narrow)),
    ("promote", |s, _| s.each(|f, _| opt::promote(f))),
    ("rotate", |s, _| s.each(|f, _| opt::rotate_loops(f))),
    ("scalarize", |s, _| s.each(|f, _| opt::scalarize(f))),
    ("schedule", |s, n| s.each(|f, _| opt::schedule(f, n[0] as u32))),
    ("select-elements", |s, _| s.each(opt::select_elements)),
    ("skip-idle-loops", |s, _| s.each(|f, _| opt::skip_idle_loops(f))),
    ("simplify", |s, _| s.each(opt::simplify)),
    ("simplify-cfg", |s, _| s.each(|f, _| opt::simplify_cfg(f))),
    ("sink", |s, _| s.each(|f, _| opt::sink(f))),
    ("strength-reduce", |s, _| s.each(opt::strength_reduce)),
    ("tighten", |s, _| s.each(opt::tighten)),
    ("unroll", |s, n| s.each(|f, context| opt::unroll(f, context, n[0]))),
];

type Outcome<T> = Result<T, Box<dyn Error>>;

fn read_kernel(source: &str) -> Outcome<Module> {
    static LIBRARY: Library = Library::new(gantry_builtins::ARCHIVE);
    let options = Options::parse("-cl-std=CL3.0")?;
    let compiled = gantry_frontend::compile(source.as_bytes(), &options, &[], Unit::Program);
    let words = compiled.module.ok_or(compiled.log)?;
    let target = Target { fma: true, avx2: true };
    let settings = LinkSettings { library: &LIBRARY, target, fast_math: false };
    Ok(Program::link(&[words.into()], settings)?.translate(0)?)
}

fn run(path: &Path) -> Outcome<()> {
    let text = std::fs::read_to_string(path)?;
    let is_source = path.extension().is_some_and(|extension| extension == "cl");
    let module = if is_source { read_kernel(&text)? } else { text.parse()? };
    let mut subject = Subject { module, facts: Facts::default() };
    verify(&subject.module)?;
    let words =
        text.lines().find_map(|line| line.strip_prefix("// RUN:")).ok_or("no `RUN:` line")?;
    for word in words.split_whitespace() {
        let (name, numbers) = word.split_once('=').unwrap_or((word, ""));
        let numbers: Vec<_> =
            numbers.split_terminator(',').map(str::parse).collect::<Result<_, _>>()?;
        let (_, step) =
            STEPS.iter().find(|row| row.0 == name).ok_or(format!("no step `{name}`"))?;
        step(&mut subject, &numbers);
        verify(&subject.module)
            .map_err(|why| format!("after {name}: {why}\n{}", subject.module))?;
    }
    let checker = filecheck::CheckerBuilder::new().text(&text)?.finish();
    if checker.is_empty() {
        return Err("it expects nothing".into());
    }
    let (passed, why) = checker.explain(&subject.module.to_string(), filecheck::NO_VARIABLES)?;
    if passed { Ok(()) } else { Err(why.into()) }
}

#[test]
fn files() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let entries = std::fs::read_dir(folder).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let fault = |path: &PathBuf| run(path).err().map(|why| format!("{}: {why}", path.display()));
    let faults: Vec<String> = paths.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
