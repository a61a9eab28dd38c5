//! Builds, compiles and links: what each may ask, and its passage through the program's state.

use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_frontend::{LinkOptions, Options};

use super::job::{self, EmbeddedHeader, Input, Product};
use super::{BuildStatus, DeviceBuild, Origin, Program};
use crate::binary::BinaryType;
use crate::device::features;
use crate::report::call::lenient;
use crate::settings::settings;
use crate::{Context, Device, Error, Result, bail, ensure};

/// Is told that a build has ended, well or badly. It runs before the building call returns.
pub type BuildListener = Box<dyn FnOnce(&Arc<Program>) + Send>;

/// What builds, compiles and links have in common.
pub struct BuildRequest {
    /// Empty for all of the program's.
    pub devices: Vec<Arc<Device>>,
    pub options: String,
    pub listener: Option<BuildListener>,
}

/// A build that has begun: its devices are marked as in progress until it has run.
#[must_use]
pub struct Build {
    program: Arc<Program>,
    goal: BinaryType,
    /// The code to fail with.
    failure: cl_int,
    listener: Option<BuildListener>,
    /// Each input, and the indices of the devices that it is for.
    jobs: Vec<(Input, Vec<usize>)>,
}

impl Program {
    pub fn build(self: &Arc<Self>, request: BuildRequest) -> Result<()> {
        if let Origin::Link = self.origin {
            // Wrappers build every program that they are given, and this one is built already.
            let is_linked = self.builds().iter().any(|build| build.binary().is_some());
            ensure!(is_linked, CL_INVALID_OPERATION, "the program's link has failed");
            request.devices.iter().try_for_each(|device| self.index_of(device).map(drop))?;
            lenient(true, "build of a program that was linked");
            request.listener.into_iter().for_each(|listener| listener(self));
            return Ok(());
        }
        let codes = [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE];
        self.translate(request, Vec::new(), BinaryType::Executable, codes)
    }

    /// `headers` are programs made from source, with the names that `#include` knows them by.
    pub fn compile(
        self: &Arc<Self>,
        request: BuildRequest,
        headers: &[(String, Arc<Program>)],
    ) -> Result<()> {
        let headers = match self.origin {
            Origin::Source(_) => {
                headers.iter().map(|(name, it)| self.embed(name, it)).collect::<Result<_>>()?
            }
            Origin::Il { .. } => Vec::new(),
            _ => {
                bail!(CL_INVALID_OPERATION, "the program has neither source nor SPIR-V to compile")
            }
        };
        let codes = [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE];
        self.translate(request, headers, BinaryType::Object, codes)
    }

    /// Begins a link. Its program exists from now on, to hold the log even if the link fails.
    pub fn link(
        context: &Arc<Context>,
        request: BuildRequest,
        inputs: &[Arc<Program>],
    ) -> Result<Build> {
        ensure!(!inputs.is_empty(), CL_INVALID_VALUE, "there are no programs to link");
        for input in inputs {
            context.check_same(&input.context, "a program to link")?;
        }
        let devices = if request.devices.is_empty() { context.devices() } else { &request.devices };
        let program = Self::new(context, devices, Origin::Link)?;
        let options = LinkOptions::parse(&request.options)
            .map_err(|error| Error::new(CL_INVALID_LINKER_OPTIONS, error.to_string()))?;
        lenient(options.has_compiler_options, "compiler's option for the linker");

        let goal =
            if options.create_library { BinaryType::Library } else { BinaryType::Executable };
        let mut build = Build::new(&program, goal, CL_LINK_PROGRAM_FAILURE, request.listener);
        for (index, device) in devices.iter().enumerate() {
            let found = inputs.iter().map(|input| input.linkable_binary(device));
            let found: Vec<_> = found.filter_map(Result::transpose).collect::<Result<_>>()?;
            if found.len() == inputs.len() {
                build.add(index, Input::Binaries(found));
            } else {
                ensure!(found.is_empty(), CL_INVALID_OPERATION, "{}", NOT_LINKABLE);
            }
        }
        ensure!(!build.jobs.is_empty(), CL_INVALID_OPERATION, "{}", NOT_LINKABLE);
        let linked: Vec<_> = build.jobs.iter().flat_map(|job| &job.1).copied().collect();
        program.begin(&linked, &request.options)?;
        Ok(build)
    }

    /// Applications make kernels from an executable binary without building it first.
    pub(super) fn link_given_executables(&self) {
        let Origin::Binaries(binaries) = &self.origin else { return };
        let is_unbuilt = |build: &DeviceBuild| build.status == BuildStatus::None;
        if !self.state.lock().builds.iter().all(is_unbuilt) {
            return;
        }
        for (index, binary) in binaries.iter().enumerate() {
            if binary.binary_type() == BinaryType::Executable {
                lenient(true, "kernel of a binary that was not built");
                let product =
                    job::run(&Input::Binaries(vec![binary.clone()]), BinaryType::Executable);
                let build = &mut self.state.lock().builds[index];
                if is_unbuilt(build) {
                    build.finish(product);
                }
            }
        }
    }

    fn embed(&self, name: &str, header: &Program) -> Result<EmbeddedHeader> {
        self.context.check_same(&header.context, "a header")?;
        let Origin::Source(text) = &header.origin else {
            bail!(CL_INVALID_OPERATION, "the program given for the header '{name}' has no source");
        };
        Ok(EmbeddedHeader { name: name.to_owned(), text: text.clone() })
    }

    fn translate(
        self: &Arc<Self>,
        request: BuildRequest,
        headers: Vec<EmbeddedHeader>,
        goal: BinaryType,
        [invalid_options, failure]: [cl_int; 2],
    ) -> Result<()> {
        let indices: Vec<_> = match &request.devices[..] {
            [] => (0..self.devices.len()).collect(),
            devices => devices.iter().map(|device| self.index_of(device)).collect::<Result<_>>()?,
        };
        self.begin(&indices, &request.options)?;
        let text = match settings().build_options.as_str() {
            "" => &request.options,
            extra => &format!("{} {extra}", request.options),
        };
        let parsed = match self.origin {
            // SPIR-V has no language version to forbid it non-uniform work-groups.
            Origin::Il { .. } => Options::parse(&format!("{text} -cl-std=CL3.0")),
            _ => Options::parse_for(text, features::language()),
        };
        let options = match parsed {
            Ok(options) => Options {
                debug: options.debug || settings().debug,
                for_reports: settings().checks.any(),
                ..options
            },
            Err(error) => {
                // Applications look in the log after any failure.
                self.finish(&indices, &Product::failure(&error.to_string()));
                bail!(invalid_options, "{error}");
            }
        };
        let mut build = Build::new(self, goal, failure, request.listener);
        for index in indices {
            build.add(index, self.input(index, &headers, options.clone()));
        }
        build.run()
    }

    fn input(&self, index: usize, headers: &[EmbeddedHeader], options: Options) -> Input {
        match &self.origin {
            Origin::Source(text) => {
                Input::Source { text: text.clone(), headers: headers.to_vec(), options }
            }
            Origin::Il { specialized, .. } => Input::Il { il: specialized.lock().clone(), options },
            Origin::Binaries(binaries) => Input::Binaries(vec![binaries[index].clone()]),
            Origin::Link => unreachable!("a linked program is neither built nor compiled"),
        }
    }

    fn begin(&self, indices: &[usize], options: &str) -> Result<()> {
        let mut state = self.state.lock();
        ensure!(state.kernels == 0, CL_INVALID_OPERATION, "the program still has kernels");
        let is_idle = indices.iter().all(|&at| state.builds[at].status != BuildStatus::InProgress);
        ensure!(is_idle, CL_INVALID_OPERATION, "the program is still being built");
        for &index in indices {
            let build = &mut state.builds[index];
            build.status = BuildStatus::InProgress;
            build.options = options.into();
            build.product = Product::default();
        }
        Ok(())
    }

    fn finish(&self, indices: &[usize], product: &Product) {
        let mut state = self.state.lock();
        for &index in indices {
            state.builds[index].finish(product.clone());
        }
    }
}

impl DeviceBuild {
    fn finish(&mut self, product: Product) {
        self.status =
            if product.binary.is_some() { BuildStatus::Success } else { BuildStatus::Error };
        self.product = product;
    }
}

const NOT_LINKABLE: &str = "each program to link must be a compiled object or a library";

impl Build {
    fn new(
        program: &Arc<Program>,
        goal: BinaryType,
        failure: cl_int,
        listener: Option<BuildListener>,
    ) -> Self {
        Self { program: program.clone(), goal, failure, listener, jobs: Vec::new() }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    fn add(&mut self, index: usize, input: Input) {
        match self.jobs.iter_mut().find(|(known, _)| known.is_same(&input)) {
            Some((_, indices)) => indices.push(index),
            None => self.jobs.push((input, vec![index])),
        }
    }

    /// Does the work, and then tells the listener.
    pub fn run(self) -> Result<()> {
        let mut outcome = Ok(());
        for (input, indices) in &self.jobs {
            let product = job::run(input, self.goal);
            if product.binary.is_none() {
                let reason = format!("the build log says:\n{}", product.log.trim_end());
                outcome = Err(Error::new(self.failure, reason));
            }
            self.program.finish(indices, &product);
        }
        self.listener.into_iter().for_each(|listener| listener(&self.program));
        outcome
    }
}
