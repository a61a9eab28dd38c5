//! The work of one build, compile or link. A job owns its inputs and touches no program.

use std::fmt::Write;
use std::sync::Arc;

use gantry_codegen::Kernel;
use gantry_frontend::{Header, Options, STAND_IN, Unit};
use gantry_spirv::Il;

use crate::binary::{Binary, BinaryType, Module, ModuleOptions};
use crate::check::report_remarks;
use crate::jit::{Dump, Executable, run_compiler};
use crate::launch::run_initializers;
use crate::profile::{Activity, Stopwatch};
use crate::settings::settings;

/// A header that is found by its name before any folder is searched.
#[derive(Clone)]
pub struct EmbeddedHeader {
    pub name: String,
    pub text: Arc<[u8]>,
}

pub enum Input {
    Source { text: Arc<[u8]>, headers: Vec<EmbeddedHeader>, options: Options },
    Il { il: Il, options: Options },
    Binaries(Vec<Arc<Binary>>),
}

impl Input {
    /// Whether one job can stand for both. Of one request, only binaries differ between devices.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Binaries(mine), Self::Binaries(theirs)) => mine == theirs,
            _ => true,
        }
    }
}

/// What a job leaves for a device.
#[derive(Clone, Default)]
pub struct Product {
    pub log: Arc<str>,
    /// `None` after a failure.
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<Executable>>,
}

impl Product {
    pub fn failure(reason: &str) -> Self {
        Self { log: format!("error: {reason}\n").into(), ..Self::default() }
    }
}

/// Makes a binary of type `goal`.
pub fn run(input: &Input, goal: BinaryType) -> Product {
    let stopwatch = Stopwatch::started();
    let product = run_compiler(|| Ok(produce(input, goal))).and_then(|product| {
        product.executable.iter().try_for_each(run_initializers)?;
        Ok(product)
    });
    stopwatch.stop(|| (Activity::Build, ""));
    let product = product.unwrap_or_else(|error| Product::failure(&error.reason));
    product.executable.iter().for_each(|it| report_remarks(it.linked().strings()));
    product
}

fn produce(input: &Input, goal: BinaryType) -> Product {
    let mut log = String::new();
    let modules = match input {
        Input::Source { text, headers, options } => {
            compile(text, headers, options, goal, &mut log).map(|module| vec![module])
        }
        Input::Il { il, options } => {
            let options = ModuleOptions { is_foreign: true, ..options.into() };
            Some(vec![Module { words: il.words().into(), options }])
        }
        Input::Binaries(binaries) => {
            let mut modules = Vec::from_iter(binaries.iter().flat_map(|it| it.modules()).cloned());
            // Some hosts keep a binary whatever the driver's version. It has lines, at least.
            modules.iter_mut().for_each(|module| module.options.debug |= settings().debug);
            Some(modules)
        }
    };
    let mut binary = modules.map(|modules| Arc::new(Binary::new(goal, modules)));
    let mut executable = None;
    if let Some(whole) = binary.clone().filter(|_| goal == BinaryType::Executable) {
        match Executable::link(whole) {
            Ok(linked) => executable = Some(Arc::new(linked)),
            Err(error) => {
                _ = writeln!(log, "error: {error}");
                binary = None;
            }
        }
    }
    Product { log: log.into(), binary, executable }
}

fn compile(
    text: &[u8],
    headers: &[EmbeddedHeader],
    options: &Options,
    goal: BinaryType,
    log: &mut String,
) -> Option<Module> {
    let headers: Vec<_> =
        headers.iter().map(|header| Header { name: &header.name, text: &header.text }).collect();
    let dump = Dump::new("program");
    if let Some(dump) = &dump {
        dump.write("source.cl", text);
        let preprocessed = gantry_frontend::preprocessed(text, options, &headers);
        dump.write("preprocessed.cl", preprocessed.unwrap_or_else(|log| log).as_bytes());
    }
    let unit = if goal == BinaryType::Executable { Unit::Program } else { Unit::Object };
    let compilation = gantry_frontend::compile(text, options, &headers, unit);
    *log = compilation.log;
    let words = compilation.module.or_else(|| {
        let provisional =
            compilation.provisional.filter(|it| lacks_nothing(&it.module, options))?;
        *log = provisional.log;
        Some(provisional.module)
    })?;
    if let Some(dump) = &dump {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        dump.write("module.spv", &bytes);
    }
    let mut options = ModuleOptions::from(options);
    options.math.unsafe_math &= !compilation.is_exact;
    Some(Module { words: words.into(), options })
}

/// Whether the optimiser finds that no kernel of a provisional module gets to its missing code.
fn lacks_nothing(words: &[u32], options: &Options) -> bool {
    let module = Module { words: words.into(), options: options.into() };
    let binary = Arc::new(Binary::new(BinaryType::Executable, vec![module]));
    let Ok(executable) = Executable::link(binary) else { return false };
    let program = executable.linked();
    (0..).take_while(|&index| program.kernel(index).is_some()).all(|index| {
        matches!(Kernel::new(program, index).and_then(|it| it.may_call(STAND_IN)), Ok(false))
    })
}
