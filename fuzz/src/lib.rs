//! What must hold for any input. Each function takes a fuzzer's bytes, and panics on a fault.
//!
//! An input may be refused, but only with a reason that blames the input or names a limit.

mod mutate;

use std::sync::Arc;

use gantry_abi::NdRange;
use gantry_backend::{Processor, Tier};
use gantry_codegen::{Kernel, LaunchView};
use gantry_frontend::{Header, LinkOptions, Options, Unit};
use gantry_ir::Error;
use gantry_runtime::binary::Binary;
use gantry_runtime::program::BuildRequest;
use gantry_runtime::{Context, Platform};
use gantry_spirv::{Il, Library, LinkSettings, Program};
pub use mutate::mutate;

/// More kernels than this in one input would only slow the search.
const MAX_KERNELS: usize = 4;

/// OpenCL C, up to IR. What follows a form feed is the header `h`.
pub fn source(data: &[u8]) {
    on_compiler_stack(|| {
        if let Some(program) = compile(data).and_then(link) {
            kernels(&program).for_each(drop);
        }
    });
}

/// The options of a build or a link, and the macros that they define.
pub fn options(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    _ = LinkOptions::parse(&text);
    match Options::parse(&text) {
        Ok(options) => {
            let source = b"kernel void k(global float *x) { *x = A + B(1.0) * C; }";
            on_compiler_stack(|| gantry_frontend::compile(source, &options, &[], Unit::Program));
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

/// A SPIR-V module, up to IR.
pub fn spirv(data: &[u8]) {
    on_compiler_stack(|| {
        if let Some(program) = read(data).and_then(link) {
            unless_refused(program.check_bodies());
            kernels(&program).for_each(drop);
        }
    });
}

/// A program binary. Unless it is whole, it is taken for a body, and gets a right checksum.
pub fn binary(data: &[u8]) {
    let sealed = [b"\x7fGANTRY\n\x01\0\0\0", &blake3::hash(data).as_bytes()[..], data].concat();
    let Ok(binary) = Binary::from_bytes(data).or_else(|_| Binary::from_bytes(&sealed)) else {
        return;
    };
    assert_eq!(Binary::from_bytes(&binary.to_bytes()).as_ref(), Ok(&binary));
    let devices = [Platform::get().device().clone()];
    let context = Context::new(&devices, Vec::new(), None);
    let program = gantry_runtime::Program::from_binaries(&context, &devices, vec![binary.into()]);
    let program = program.expect("the device is the context's");
    let request = BuildRequest { devices: Vec::new(), options: String::new(), listener: None };
    match program.build(request) {
        Ok(()) => {
            for name in program.kernel_names().expect("it is built").iter().take(MAX_KERNELS) {
                _ = gantry_runtime::Kernel::new(&program, name);
            }
        }
        Err(error) => assert!(!error.reason.contains("internal"), "{error}"),
    }
}

/// OpenCL C or SPIR-V, up to machine code. The length picks the tier and the schedule.
pub fn kernel(data: &[u8]) {
    const WAYS: [(Tier, &str); 5] = [
        (Tier::Baseline, "estimated"),
        (Tier::Cranelift, "x1"),
        (Tier::Avx2, "estimated"),
        (Tier::Avx2, "scalar"),
        (Tier::Avx512, "estimated"),
    ];
    let (tier, schedule) = WAYS[data.len() % WAYS.len()];
    on_compiler_stack(|| {
        let Some(program) = read(data).or_else(|| compile(data)).and_then(link) else { return };
        let Some((index, kernel)) = kernels(&program).next() else { return };
        let info = &program.kernels()[index];
        let local = info.required_group_size.unwrap_or([16, 2, 1]);
        if local.iter().any(|&size| !(1..=16).contains(&size)) {
            return;
        }
        let launch = LaunchView {
            range: &NdRange::new(3, [0; 3], local.map(|size| 5 * size), local),
            arguments: &vec![0; info.block_bytes as usize],
            extents: &vec![0..0; info.arguments.len()],
        };
        // Arguments that are known to be zero would fold most kernels away.
        let other = LaunchView { arguments: &vec![1; info.block_bytes as usize], ..launch };
        let mut assumed = kernel.specialize(
            Processor::host(),
            tier,
            launch,
            [&kernel.specialize(Processor::host(), tier, other, [])],
        );
        assumed.schedule = schedule.parse().expect("it names one");
        unless_refused(kernel.compile(&assumed, None));
    });
}

fn on_compiler_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(4 << 20, 64 << 20, work)
}

fn unless_refused<T>(outcome: Result<T, Error>) -> Option<T> {
    match outcome {
        Ok(value) => Some(value),
        Err(Error::Invalid(_) | Error::Resources(_)) => None,
        Err(error) => panic!("{error}"),
    }
}

/// The length picks the version of the language.
fn compile(data: &[u8]) -> Option<Vec<u32>> {
    let version = if data.len().is_multiple_of(4) { "-cl-std=CL1.2" } else { "-cl-std=CL3.0" };
    let options = Options::parse(version).expect("it is an option");
    let (source, text) = data.split_at(data.iter().position(|&b| b == 0xc).unwrap_or(data.len()));
    let headers = [Header { name: "h", text }];
    let compilation = gantry_frontend::compile(source, &options, &headers, Unit::Program);
    assert!(compilation.module.is_some() || compilation.log.contains("error"), "no reason given");
    compilation.module
}

fn read(data: &[u8]) -> Option<Vec<u32>> {
    let mut il = unless_refused(Il::parse(data))?;
    if let Some(size) = il.constant_size(1) {
        il.set_constant(1, &vec![3; size]).expect("the size is its own");
    }
    Some(il.words().to_vec())
}

fn link(words: Vec<u32>) -> Option<Program> {
    static LIBRARY: Library = Library::new(gantry_builtins::ARCHIVE);
    let (has_fma, fast_math) = (Processor::host().has_fma(), words.len().is_multiple_of(3));
    let settings =
        LinkSettings { library: &LIBRARY, has_fma, fast_math, group_limits: Default::default() };
    unless_refused(Program::link(&[Arc::from(words)], settings))
}

fn kernels(program: &Program) -> impl Iterator<Item = (usize, Kernel)> {
    let indices = 0..program.kernels().len().min(MAX_KERNELS);
    indices.filter_map(|index| Some((index, unless_refused(Kernel::new(program, index))?)))
}

/// Makes a program of a function of this crate.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        #[cfg(feature = "libfuzzer")]
        libfuzzer_sys::fuzz_target!(|data: &[u8]| $check(data));

        #[cfg(feature = "libfuzzer")]
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
            $crate::mutate(data, size, room, seed)
                .unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(data, size, room))
        });

        #[cfg(not(feature = "libfuzzer"))]
        fn main() -> std::io::Result<()> {
            let mut paths = std::env::args_os().skip(1);
            paths.try_for_each(|path| std::fs::read(path).map(|data| $check(&data)))
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The option of a binary that has every function read at once.
    const FOREIGN: u32 = 1 << 10;

    const SAMPLE: &str = "
        typedef struct { int count; float4 sum; } Total;
        kernel void k(global Total *totals, constant uint *steps, local int *tile) {
            int i = get_local_id(0);
            for (tile[i] = 0; tile[i] < steps[i] >> 1; tile[i] += 2) totals[i].sum += 1.0f;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i > 0) totals[i].count = tile[i - 1];
        }";

    /// Gives mutants of `sample` to `checks`. Some must still be accepted, and some refused.
    fn run_mutants(sample: &[u8], load: fn(&[u8]) -> Option<Vec<u32>>, checks: &[fn(&[u8])]) {
        let mut outcomes = [0; 2];
        for seed in 0..150 {
            let mut data = sample.repeat(2);
            let Some(size) = mutate(&mut data, sample.len(), 2 * sample.len(), seed) else {
                continue;
            };
            checks.iter().for_each(|check| check(&data[..size]));
            outcomes[usize::from(load(&data[..size]).and_then(link).is_some())] += 1;
        }
        assert!(outcomes.iter().all(|&count| count >= 10), "{outcomes:?}");
    }

    #[test]
    fn mutants_of_a_source_pass() {
        run_mutants(SAMPLE.as_bytes(), compile, &[source, options, kernel]);
    }

    fn sample_module() -> Vec<u8> {
        compile(SAMPLE.as_bytes()).unwrap().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn mutants_of_a_module_pass() {
        run_mutants(&sample_module(), read, &[spirv, kernel]);
    }

    #[test]
    fn mutants_of_a_binary_pass() {
        let module = sample_module();
        let heading = [4, 1, FOREIGN, module.len() as u32 / 4].map(u32::to_le_bytes);
        let body = [heading.as_flattened(), &module].concat();
        run_mutants(&body, |body| read(&body[mutate::BINARY_HEADING..]), &[binary]);
    }
}
