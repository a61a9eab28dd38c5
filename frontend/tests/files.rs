//! File tests of the whole front end. Every module that it emits here is validated.
//!
//! A file may start with `// OPTIONS: ...`, and with `// OBJECT` to be compiled for linking.
//! - `spirv/` holds programs with `filecheck` directives about their disassembly.
//! - `diagnostics/` holds programs, each beside its exact log. `GANTRY_BLESS=1` rewrites the logs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use filecheck::{CheckerBuilder, NO_VARIABLES};
use gantry_frontend::{Compilation, MAX_ALTERNATIVES, MAX_NESTING, Options, Unit, compile};
use spirv_tools::assembler::{self, Assembler, DisassembleOptions};
use spirv_tools::val::{self, Validator};

fn programs(folder: &str) -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let programs: Vec<_> = (entries.map(|entry| entry.unwrap().path()))
        .filter(|path| path.extension().is_some_and(|extension| extension == "cl"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!programs.is_empty(), "no programs in {folder}");
    programs
}

fn build(source: &str) -> Compilation {
    let options = source.lines().find_map(|line| {
        line.strip_prefix("// OPTIONS:").or_else(|| line.strip_prefix("build_options:"))
    });
    let unit =
        if source.lines().any(|line| line == "// OBJECT") { Unit::Object } else { Unit::Program };
    let compilation =
        compile(source.as_bytes(), &Options::parse(options.unwrap_or("")).unwrap(), &[], unit);
    if let Some(Err(error)) =
        compilation.module.as_ref().map(|words| val::create(None).validate(words, None))
        // The validator has no such integers and vectors. The driver's cases run those.
        && !["number of bits (128)", "Illegal number of components"].iter().any(|it| error.to_string().contains(it))
    {
        panic!("invalid SPIR-V: {error}\nfrom:\n{source:.2000}");
    }
    compilation
}

fn build_cleanly(source: &str) -> Vec<u32> {
    let Compilation { module, log, .. } = build(source);
    assert!(log.is_empty(), "{log}\nfrom:\n{source:.2000}");
    module.unwrap()
}

#[test]
fn emitted_code() {
    for (path, source) in programs("tests/spirv") {
        let options =
            DisassembleOptions { use_friendly_names: true, ..DisassembleOptions::default() };
        let text =
            assembler::create(None).disassemble(build_cleanly(&source), options).unwrap().unwrap();
        let checker = CheckerBuilder::new().text(&source).unwrap().finish();
        assert!(!checker.is_empty(), "{} checks nothing", path.display());
        let (passed, explanation) = checker.explain(&text, NO_VARIABLES).unwrap();
        assert!(passed, "{}:\n{explanation}", path.display());
    }
}

#[test]
fn diagnostics() {
    for (path, source) in programs("tests/diagnostics") {
        let (Compilation { module, log, .. }, path) = (build(&source), path.with_extension("log"));
        if std::env::var_os("GANTRY_BLESS").is_some() {
            fs::write(&path, &log).unwrap();
        }
        assert!(
            log == fs::read_to_string(&path).unwrap(),
            "{} differs from:\n{log}",
            path.display()
        );
        assert_eq!(module.is_none(), log.contains("error: "), "{}", path.display());
    }
}

#[test]
fn preprocessed_text_keeps_its_lines() {
    let source = b"#define TWICE(x) x + x\nint a = TWICE(1);\n\n// Gone.\nint b;";
    assert_eq!(
        gantry_frontend::preprocessed(source, &Options::default(), &[]).unwrap(),
        "int a = 1 + 1 ;\nint b ;\n"
    );
}

/// The programs that the driver's own tests run.
#[test]
fn executed_programs_are_valid() {
    for (_, source) in
        ["../conformance/cases/language", "../conformance/cases/clang", "../bench/kernels"]
            .into_iter()
            .flat_map(programs)
    {
        build_cleanly(&source);
    }
}

/// A statement with `open` and `close` repeated around `middle`.
fn repeated([before, open, middle, close, after]: [&str; 5], count: usize) -> String {
    let (open, close) = (open.repeat(count), close.repeat(count));
    format!("kernel void k(global int *p, int i) {{ {before}{open}{middle}{close}{after} }}")
}

#[test]
fn nesting_is_limited() {
    for shape in [
        ["*p = ", "(", "i", ")", ";"],
        ["", "{", "*p = i;", "}", ""],
        ["", "if (i) ", "*p = i;", "", ""],
        ["*p = ", "~", "i", "", ";"],
        ["*p = ", "p[", "i", "]", ";"],
        ["", "i = ", "i", "", ";"],
        ["int ", "(", "x", ")", ";"],
        ["int x = ", "{", "i", "}", ";"],
        ["", "struct {", "int x;", "} x;", ""],
    ] {
        let deepest = compile(
            repeated(shape, MAX_NESTING - 2).as_bytes(),
            &Options::default(),
            &[],
            Unit::Program,
        );
        assert!(deepest.module.is_some(), "{shape:?}: {}", deepest.log);
        let log = build(&repeated(shape, 20 * MAX_NESTING)).log;
        assert!(
            log.contains("levels deep") && log.matches("error: ").count() == 1,
            "{shape:?}: {log}"
        );
    }
}

#[test]
fn chains_are_not_nesting() {
    for shape in [
        ["*p = i", "", "", " + i", ";"],
        ["*p = i", "", "", " * 3ULL", ";"],
        ["*p = i", "", "", " && i", ";"],
        ["*p = (i", "", "", ", i", ");"],
        ["*p = ", "i ? i : ", "0", "", ";"],
        ["", "if (i) ; else ", "*p = i;", "", ""],
        ["struct s { struct s *next; } *s = 0; s = s", "", "", "->next", ";"],
    ] {
        let Compilation { module, log, .. } =
            compile(repeated(shape, 10_000).as_bytes(), &Options::default(), &[], Unit::Program);
        assert!(module.is_some(), "{shape:?}: {log}");
    }
}

#[test]
fn built_ins_that_use_an_argument_twice_do_not_copy_it() {
    let nested = format!("(long){}x{}", "__builtin_llabs(".repeat(200), ")".repeat(200));
    let source = format!(
        "// OPTIONS: -cl-std=CL2.0\nlong x; int size = sizeof({nested});
        kernel void k(global long *p) {{ *p = {nested}; }}"
    );
    assert!(build_cleanly(&source).len() < 20_000);
}

#[test]
fn alternatives_are_limited() {
    let log = build(&repeated(["*p = ", "i ? i : ", "0", "", ";"], MAX_ALTERNATIVES + 1)).log;
    assert!(log.contains("alternatives") && log.matches("error: ").count() == 1, "{log}");
}

#[test]
fn large_objects_cost_what_their_source_does() {
    let sparse = "constant uint table[] = {1, [1ul << 40] = 2};
        kernel void k(global uint *p) { uint a[1ul << 40] = {1}; a[*p] = 2; *p = a[p[1]] + table[*p]; }";
    assert!(build_cleanly(sparse).len() < 400);
    let dense = format!(
        "constant uchar table[] = {{{}}}; kernel void k(global uint *p) {{ *p = table[*p]; }}",
        "1, 2,".repeat(35_000)
    );
    assert!(build_cleanly(&dense).len() < 71_000);
}

/// Draws numbers below a bound.
fn seeded() -> impl FnMut(usize) -> usize {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    }
}

fn rounds() -> usize {
    std::env::var("GANTRY_ROUNDS").map_or(20, |rounds| rounds.parse().unwrap())
}

/// Each call of a GNU built-in in the cases is refused, or makes valid SPIR-V, with any arguments.
#[test]
fn built_ins_take_any_arguments() {
    const PRELUDE: &str = "typedef struct { int a; } S; constant int fixed[2] = {1};
        kernel void k(global int *p, local float *l, global S *r, global void *u, int i, float f,
                      int4 v, float3 w, S s, read_only image2d_t m) {
            bool b = i; signed char c = i; half h = f; global int *q = p;";
    const ARGUMENTS: &str = "p p l r u &b &c &h &q &v fixed \"1\" i i f v w s m b c i*3LL h 0 1 -1 \
        2.0 1ULL (void)0";
    let (mut random, arguments) = (seeded(), ARGUMENTS.split(' ').collect::<Vec<_>>());
    let cases = programs("../conformance/cases/clang");
    let words = cases.iter().flat_map(|(_, source)| source.split([' ', '(', '!', '*']));
    let is_builtin =
        |word: &&str| ["__builtin_", "__atomic_", "__sync_"].iter().any(|it| word.starts_with(it));
    let mut accepted = 0;
    for name in words.filter(is_builtin).collect::<BTreeSet<_>>() {
        for _ in 0..rounds() {
            let list: Vec<_> =
                (0..1 + random(4)).map(|_| arguments[random(arguments.len())]).collect();
            let source =
                format!("// OPTIONS: -cl-std=CL1.2\n{PRELUDE} {name}({}); }}", list.join(", "));
            let outcome = std::panic::catch_unwind(|| build(&source));
            accepted +=
                usize::from(outcome.unwrap_or_else(|_| panic!("from:\n{source}")).module.is_some());
        }
    }
    assert!(accepted > rounds(), "only {accepted} calls were valid");
}

/// Every program stays free of panics when one of its tokens is dropped, doubled or replaced.
#[test]
fn damaged_programs_are_survived() {
    let (mut random, rounds) = (seeded(), rounds());
    let options = Options::parse("-cl-std=CL2.0").unwrap();
    let mut sources: Vec<_> = [
        "tests/spirv",
        "tests/diagnostics",
        "../conformance/cases/language",
        "../conformance/cases/clang",
    ]
    .into_iter()
    .flat_map(programs)
    .collect();
    sources.sort();
    for (_, source) in sources {
        let tokens: Vec<&str> =
            source.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for _ in 0..rounds {
            let mut damaged = tokens.clone();
            let (at, other) = (random(tokens.len()), tokens[random(tokens.len())]);
            damaged.splice(at..=at, [other, tokens[at]][..random(3)].iter().copied());
            let damaged = damaged.concat();
            let outcome = std::panic::catch_unwind(|| {
                compile(damaged.as_bytes(), &options, &[], Unit::Object)
            });
            let Compilation { module, log, .. } =
                outcome.unwrap_or_else(|_| panic!("from:\n{damaged}"));
            assert_eq!(module.is_none(), log.contains("error: "), "from:\n{damaged}");
        }
    }
}
