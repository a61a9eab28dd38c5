//! A linked program: its kernels, and the way from each to machine code.

use std::hash::Hash;
use std::sync::Arc;

use gantry_abi::KernelInfo;
use gantry_abi::monitor::Checks;
use gantry_backend::Tier;
use gantry_cl_headers::*;
use gantry_codegen::{self as codegen, Specialization};
use gantry_spirv::{Library, LinkSettings};
use rustc_hash::FxHashMap;

use super::guest::run_in_team;
use super::{Code, Dump, Variants, cache, debugger, perf, run_compiler};
use crate::binary::{Binary, ModuleOptions};
use crate::device::{self, spirv};
use crate::os::{self, machine};
use crate::profile::{self, Activity, Stopwatch};
use crate::settings::settings;
use crate::{Error, Result};

static LIBRARY: Library =
    Library::new(gantry_builtins::ARCHIVE).with_mangled_names(gantry_builtins::define_mangled);

pub struct Executable {
    binary: Arc<Binary>,
    linked: gantry_spirv::Program,
    indices: FxHashMap<String, usize>,
    variants: Vec<Variants>,
    is_stepped: bool,
}

impl Executable {
    /// Must run inside [`run_compiler`].
    pub(crate) fn link(binary: Arc<Binary>) -> gantry_ir::Result<Self> {
        let modules: Vec<_> = binary.modules().iter().map(|module| module.words.clone()).collect();
        let settings = LinkSettings {
            library: &LIBRARY,
            has_fma: machine::target().has_fma(),
            fast_math: binary.modules().iter().all(|module| module.options.math.unsafe_math),
            group_limits: device::profile().groups,
        };
        let linked = gantry_spirv::Program::link(&modules, settings)?;
        for (index, module) in binary.modules().iter().enumerate() {
            if let Some(name) =
                spirv::missing(linked.capabilities(index), module.options.is_foreign)
            {
                let reason = format!("the program needs {name}, which the device lacks");
                return Err(gantry_ir::Error::Invalid(reason));
            }
        }
        if binary.modules().iter().any(|module| module.options.is_foreign) {
            linked.check_bodies()?;
        }
        let names = linked.kernels().iter().map(|kernel| kernel.name.clone());
        let kernels_and_blocks = (0..).map_while(|index| linked.kernel(index));
        let variants = kernels_and_blocks.map(|_| Variants::default()).collect();
        Ok(Self {
            indices: names.zip(0..).collect(),
            is_stepped: is_stepped(&binary),
            binary,
            linked,
            variants,
        })
    }

    pub fn linked(&self) -> &gantry_spirv::Program {
        &self.linked
    }

    pub fn kernels(&self) -> &[KernelInfo] {
        self.linked.kernels()
    }

    pub fn kernel_index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    pub(crate) fn variants(&self, index: usize) -> &Variants {
        &self.variants[index]
    }

    /// Whether the local size of a launch must divide its global size.
    pub fn needs_uniform_groups(&self) -> bool {
        self.any_module(|options| options.uniform_work_group_size)
    }

    /// Whether the program was built with `-g`.
    pub fn is_debugged(&self) -> bool {
        self.any_module(|options| options.debug)
    }

    /// Whether its kernels are compiled for a debugger to step through, and run on one thread.
    pub fn is_stepped(&self) -> bool {
        self.is_stepped
    }

    fn any_module(&self, has: impl Fn(&ModuleOptions) -> bool) -> bool {
        self.binary.modules().iter().any(|module| has(&module.options))
    }

    /// Translates kernel `index` to IR.
    pub fn read_kernel(&self, index: usize) -> Result<codegen::Kernel> {
        let stopwatch = Stopwatch::started();
        let kernel = run_compiler(|| {
            match self.is_stepped {
                true => codegen::Kernel::for_stepping(&self.linked, index),
                false => codegen::Kernel::with_checks(&self.linked, index, self.checks(index)),
            }
            .map_err(launch_error)
        })?;
        stopwatch.stop(|| (Activity::Read, self.kernel_name(index)));
        Ok(kernel)
    }

    /// Compiles `kernel`, which was read from `index`, or finds its code in the disk cache. If it
    /// `is_awaited` by a launch, several threads may work on it.
    pub fn compile(
        &self,
        index: usize,
        kernel: &codegen::Kernel,
        specialization: &Specialization,
        is_awaited: bool,
    ) -> Result<Code> {
        let (name, stopwatch) = (self.kernel_name(index), Stopwatch::started());
        // Stored code has no lines, and shows no stages and no claims.
        let is_stored = !self.is_debugged() && settings().dump.is_none() && !settings().audit;
        let compile = || {
            let start = os::now();
            let code = match Dump::new(name) {
                Some(dump) => {
                    let observer = |stage: &str, text: &str| dump.write(stage, text.as_bytes());
                    kernel.compile(specialization, Some(&observer))
                }
                // Checked code takes its orders from the runtime, which the audit does not call.
                None if settings().audit && kernel.inventory().is_none() => {
                    kernel.compile_for_audit(specialization)
                }
                None if is_awaited => kernel.compile_in_team(specialization, Some(&run_in_team)),
                None => kernel.compile(specialization, None),
            };
            Ok((code?, os::now() - start))
        };
        let (compiled, compile_time) = run_compiler(|| {
            let inputs = (self.identity(index), specialization);
            if is_stored { cache::load_or_compile(inputs, compile) } else { compile() }
                .map_err(launch_error)
        })?;
        let mut code = Code::new(compiled).map_err(launch_error)?;
        code.compile_time = compile_time;
        code.is_stored = is_stored && cache::is_worth_a_file(compile_time);
        let variant = profile::Variant { tier: specialization.tier, lanes: code.lanes() };
        stopwatch.stop(|| (Activity::Compile(variant), name));
        if self.is_debugged() {
            debugger::show(&mut code, kernel, &self.linked);
        }
        perf::announce(name, variant.tier, &code);
        Ok(code)
    }

    /// What tells kernel `index` from every other, in any process.
    pub(crate) fn identity(&self, index: usize) -> impl Hash + Send + use<> {
        (self.binary.checksum().to_owned(), index, self.checks(index), device::profile().groups)
    }

    fn checks(&self, index: usize) -> Checks {
        settings().checks_in(self.kernel_name(index))
    }

    fn kernel_name(&self, index: usize) -> &str {
        self.linked.kernel(index).map_or("", |info| &info.name)
    }
}

/// `-g` alone slows nothing down until a debugger is there.
fn is_stepped(binary: &Binary) -> bool {
    let debugged = || binary.modules().iter().map(|module| module.options).filter(|it| it.debug);
    let is_wanted = || match settings().tier {
        Some(tier) => tier == Tier::Baseline,
        None => debugged().any(|options| options.opt_disable) || crate::os::is_debugged(),
    };
    debugged().next().is_some() && !settings().checks.any() && is_wanted()
}

fn launch_error(error: gantry_ir::Error) -> Error {
    let is_wrong = matches!(error, gantry_ir::Error::Invalid(_));
    let code = if is_wrong { CL_INVALID_PROGRAM_EXECUTABLE } else { CL_OUT_OF_RESOURCES };
    Error::new(code, format!("cannot compile the kernel: {error}"))
}
