//! Builds programs, and runs their kernels without the runtime's queues.

use std::sync::Arc;

use gantry_abi::{Launch, NdRange};
use gantry_backend::{Processor, Tier};
use gantry_codegen::{Kernel, LaunchView};
use gantry_frontend::{Options, Unit};
use gantry_ir::Result;
use gantry_runtime::jit::Code;
use gantry_runtime::launch::{Scratch, enter};
use gantry_spirv::{Library, LinkSettings, Program};
use spirv_tools::assembler::{self, Assembler};

static LIBRARY: Library =
    Library::new(gantry_builtins::ARCHIVE).with_mangled_names(gantry_builtins::define_mangled);

pub fn settings(has_fma: bool) -> LinkSettings {
    LinkSettings { library: &LIBRARY, has_fma, fast_math: false, group_limits: Default::default() }
}

pub fn compile(source: &str, unit: Unit) -> Arc<[u32]> {
    let options = Options::parse("-cl-std=CL2.0").unwrap();
    let compilation = gantry_frontend::compile(source.as_bytes(), &options, &[], unit);
    compilation.module.unwrap_or_else(|| panic!("{}", compilation.log)).into()
}

/// `text` is a module without its capabilities and memory model.
pub fn assemble(text: &str) -> Arc<[u32]> {
    let preamble = "OpCapability Addresses\nOpCapability Kernel\nOpMemoryModel Physical64 OpenCL\n";
    let text = format!("{preamble}{text}");
    let binary = assembler::create(None).assemble(&text, Default::default());
    binary.unwrap_or_else(|error| panic!("{error}")).as_words().into()
}

pub fn link(modules: &[Arc<[u32]>]) -> Result<Program> {
    Program::link(modules, settings(Processor::host().has_fma()))
}

pub fn build(source: &str) -> Program {
    link(&[compile(source, Unit::Program)]).unwrap()
}

/// A launch of a program's first kernel, whose arguments are `global ulong *in, global ulong *out`.
pub struct Run<'a> {
    pub program: &'a Program,
    pub items: usize,
    pub group_size: usize,
    pub input: &'a [u64],
    pub outputs_per_item: usize,
}

impl Run<'_> {
    /// The output of each tier that this processor has.
    pub fn on_every_tier(&self) -> Vec<(Tier, Vec<u64>)> {
        let kernel = Kernel::new(self.program, 0).unwrap();
        let mut tiers = vec![Tier::Baseline, Tier::Cranelift, Tier::best_for(Processor::host())];
        tiers.dedup();
        tiers.into_iter().map(|tier| (tier, self.on(&kernel, tier))).collect()
    }

    fn on(&self, kernel: &Kernel, tier: Tier) -> Vec<u64> {
        let (mut input, mut output) =
            (self.input.to_vec(), vec![0; self.items * self.outputs_per_item]);
        let extents = [&mut input, &mut output].map(|buffer| {
            let range = buffer.as_mut_ptr_range();
            range.start.expose_provenance()..range.end.addr()
        });
        let arguments: Vec<u8> = extents.iter().flat_map(|it| it.start.to_le_bytes()).collect();
        let sizes = [self.items, self.group_size].map(|size| [size as u64, 1, 1]);
        let range = NdRange::new(1, [0; 3], sizes[0], sizes[1]);
        let view = LaunchView { range: &range, arguments: &arguments, extents: &extents };
        let assumed = kernel.specialize(Processor::host(), tier, view, []);
        let code = Code::new(kernel.compile(&assumed, None).unwrap()).unwrap();
        let launch = Launch {
            range,
            arguments: arguments.as_ptr(),
            local_argument_bytes: 0,
            program_data: self.program.data(),
            library_data: self.program.library_data(),
            helpers: std::ptr::null(),
            monitor: std::ptr::null_mut(),
            host: std::ptr::null(),
        };
        // SAFETY: the code was specialised for this launch, the tests' kernels stay within their
        // two buffers and call no helper, and a test's thread has a default mode and a large stack.
        unsafe { enter(&code, &launch, 0..kernel.parts(&range), &mut Scratch::default()) }.unwrap();
        output
    }
}

/// An expression in OpenCL C, and the bits that it must give for an item. `None` accepts any.
pub type Check<'a> = (String, Box<dyn Fn(usize) -> Option<u64> + 'a>);

/// Runs one kernel that evaluates all the expressions after the `prelude`. Both may use the
/// item's id `i` and the input `in`.
pub fn check(prelude: &str, input: &[u64], [items, group_size]: [usize; 2], checks: &[Check<'_>]) {
    let outputs_per_item = checks.len();
    let stores: String = (checks.iter().enumerate())
        .map(|(index, (expression, _))| format!("out[{index} * {items} + i] = {expression};\n"))
        .collect();
    let program = build(&format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global ulong *in, global ulong *out) {{
            size_t i = get_global_id(0); {prelude}\n{stores}
        }}"
    ));
    let run = Run { program: &program, items, group_size, input, outputs_per_item };
    for (tier, output) in run.on_every_tier() {
        for ((expression, expected), results) in checks.iter().zip(output.chunks(items)) {
            for (item, &result) in results.iter().enumerate() {
                assert!(
                    expected(item).is_none_or(|expected| expected == result),
                    "{tier:?}: item {item} of `{prelude}` `{expression}` is {result:#x}, not {:x?}",
                    expected(item)
                );
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
}

impl Integer {
    pub fn all() -> impl Iterator<Item = Self> {
        [8, 16, 32, 64]
            .into_iter()
            .flat_map(|bits| [true, false].map(|is_signed| Self { bits, is_signed }))
    }

    pub fn name(self) -> String {
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        format!("{}{name}", if self.is_signed { "" } else { "u" })
    }

    /// The number that the low bits of `bits` stand for.
    pub fn wrap(self, bits: i128) -> i128 {
        let (unused, high) = (128 - self.bits, bits << (128 - self.bits));
        if self.is_signed { high >> unused } else { (high as u128 >> unused) as i128 }
    }

    pub fn saturate(self, number: i128) -> i128 {
        let min = if self.is_signed { -1 << (self.bits - 1) } else { 0 };
        number.clamp(min, min + (1 << self.bits) - 1)
    }
}
