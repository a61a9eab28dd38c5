//! Programs: source, SPIR-V or binaries, and what has been built of them for each device.
//!
//! A build ends with linked SPIR-V. Machine code is made later, for the launch in hand.
//!
//! Invariants:
//! - The program's lock is held neither while the compiler runs nor while a listener does.
//! - What has been built does not change while a kernel is attached.

mod build;
mod job;
#[cfg(feature = "validate-spirv")]
mod validate;

use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_spirv::Il;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

pub use self::build::{Build, BuildListener, BuildRequest};
use self::job::Product;
use crate::binary::{Binary, BinaryType};
use crate::device::features;
use crate::jit::Executable;
use crate::object::Header;
use crate::report::call::lenient;
use crate::settings::settings;
use crate::{Context, Device, Error, Result, bail, ensure, error};

pub struct Program {
    pub header: Header,
    origin: Origin,
    devices: Vec<Arc<Device>>,
    state: Mutex<State>,
    context: Arc<Context>,
}

enum Origin {
    Source(Arc<[u8]>),
    /// The module as given, and with the values of its specialisation constants written in.
    Il {
        given: Box<[u8]>,
        specialized: Mutex<Il>,
    },
    /// One for each device.
    Binaries(Vec<Arc<Binary>>),
    Link,
}

struct State {
    /// One for each device.
    builds: Vec<DeviceBuild>,
    /// How many attachments there are.
    kernels: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i32)]
pub enum BuildStatus {
    #[default]
    None = CL_BUILD_NONE,
    InProgress = CL_BUILD_IN_PROGRESS,
    Error = CL_BUILD_ERROR,
    Success = CL_BUILD_SUCCESS,
}

/// The latest build, compile or link for one device.
#[derive(Clone, Default)]
pub struct DeviceBuild {
    pub status: BuildStatus,
    pub options: Arc<str>,
    product: Product,
}

impl DeviceBuild {
    pub fn log(&self) -> &str {
        &self.product.log
    }

    pub fn binary(&self) -> Option<&Arc<Binary>> {
        self.product.binary.as_ref()
    }

    pub fn executable(&self) -> Option<&Arc<Executable>> {
        self.product.executable.as_ref()
    }
}

impl Program {
    fn new(context: &Arc<Context>, devices: &[Arc<Device>], origin: Origin) -> Result<Arc<Self>> {
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let builds = vec![DeviceBuild::default(); devices.len()];
        Ok(Arc::new(Self {
            header: Header::default(),
            origin,
            devices: devices.to_vec(),
            state: Mutex::new(State { builds, kernels: 0 }),
            context: context.clone(),
        }))
    }

    /// Each string ends at its first NUL: applications give the size of its array as its length.
    pub fn from_source(context: &Arc<Context>, strings: &[&[u8]]) -> Result<Arc<Self>> {
        let ended = strings.iter().flat_map(|string| string.split(|&byte| byte == 0).next());
        let text = Vec::from_iter(ended).concat();
        if settings().checks.any() {
            let written = strings.iter().flat_map(|it| it.iter()).filter(|&&byte| byte != 0);
            lenient(written.count() > text.len(), "source string with text after a NUL");
        }
        Self::new(context, context.devices(), Origin::Source(text.into()))
    }

    pub fn from_il(context: &Arc<Context>, bytes: &[u8]) -> Result<Arc<Self>> {
        features::require(features::IL)?;
        let il = Il::parse(bytes).map_err(|why| Error::new(CL_INVALID_VALUE, why.to_string()))?;
        #[cfg(feature = "validate-spirv")]
        validate::validate(il.words())?;
        let origin = Origin::Il { given: bytes.into(), specialized: Mutex::new(il) };
        Self::new(context, context.devices(), origin)
    }

    /// Takes one binary for each of `devices`.
    pub fn from_binaries(
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        binaries: Vec<Arc<Binary>>,
    ) -> Result<Arc<Self>> {
        assert_eq!(devices.len(), binaries.len());
        Self::new(context, devices, Origin::Binaries(binaries))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    /// Empty unless the program was made from source.
    pub fn source(&self) -> &[u8] {
        if let Origin::Source(text) = &self.origin { text } else { &[] }
    }

    /// Empty unless the program was made from SPIR-V.
    pub fn il(&self) -> &[u8] {
        if let Origin::Il { given, .. } = &self.origin { given } else { &[] }
    }

    fn specialized(&self) -> Result<&Mutex<Il>> {
        match &self.origin {
            Origin::Il { specialized, .. } => Ok(specialized),
            _ => bail!(CL_INVALID_PROGRAM, "only SPIR-V has specialisation constants"),
        }
    }

    pub fn constant_size(&self, id: u32) -> Result<usize> {
        let size = self.specialized()?.lock().constant_size(id);
        size.ok_or_else(|| {
            error!(CL_INVALID_SPEC_ID, "the module has no specialisation constant {id}")
        })
    }

    /// Gives a specialisation constant its value for the builds to come.
    pub fn set_constant(&self, id: u32, value: &[u8]) -> Result<()> {
        let outcome = self.specialized()?.lock().set_constant(id, value);
        outcome.map_err(|why| Error::new(CL_INVALID_VALUE, why.to_string()))
    }

    fn index_of(&self, device: &Device) -> Result<usize> {
        let index = self.devices.iter().position(|known| std::ptr::eq(&**known, device));
        index.ok_or_else(|| error!(CL_INVALID_DEVICE, "the device is not one of the program's"))
    }

    /// The indices of `device` and of the devices that it is a part of, nearest first.
    fn lineage(&self, device: &Device) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(device), |device| device.parent().map(|parent| &**parent))
            .filter_map(|device| self.index_of(device).ok())
    }

    /// One for each device. A sub-device without a build of its own has its parent's, and a program
    /// made from binaries has those, built or not.
    pub fn builds(&self) -> Vec<DeviceBuild> {
        let own = self.state.lock().builds.clone();
        let build_for = |device: &Arc<Device>| {
            let mut lineage = self.lineage(device).map(|index| &own[index]);
            lineage.find(|build| build.status != BuildStatus::None).cloned().unwrap_or_default()
        };
        let mut builds: Vec<_> = self.devices.iter().map(build_for).collect();
        if let Origin::Binaries(binaries) = &self.origin {
            for (build, given) in builds.iter_mut().zip(binaries) {
                build.product.binary.get_or_insert_with(|| given.clone());
            }
        }
        builds
    }

    pub fn build_for(&self, device: &Device) -> Result<DeviceBuild> {
        Ok(self.builds().swap_remove(self.index_of(device)?))
    }

    /// Fails unless the program is built for some device.
    pub fn check_built(&self) -> Result<()> {
        self.state.lock().executables().map(drop)
    }

    /// The object or library that the program has for `device`.
    fn linkable_binary(&self, device: &Device) -> Result<Option<Arc<Binary>>> {
        let Ok(build) = self.build_for(device) else { return Ok(None) };
        let is_idle = build.status != BuildStatus::InProgress;
        ensure!(is_idle, CL_INVALID_OPERATION, "a program to link is still being compiled");
        Ok(build.product.binary.filter(|binary| binary.binary_type() != BinaryType::Executable))
    }

    /// A kernel's hold on the program. Fails unless it is built for some device.
    pub fn attach(self: &Arc<Self>) -> Result<Attachment> {
        self.link_given_executables();
        let mut state = self.state.lock();
        let executables = state.executables()?;
        state.kernels += 1;
        Ok(Attachment { program: self.clone(), executables })
    }

    /// The kernels that some device has. Fails unless the program is built for one.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let executables = self.state.lock().executables()?;
        let kernels = executables.iter().flatten().flat_map(|executable| executable.kernels());
        let mut seen = FxHashSet::default();
        Ok(kernels.map(|kernel| &kernel.name).filter(|&name| seen.insert(name)).cloned().collect())
    }
}

/// What each device has; not all are `None`.
type Executables = Arc<[Option<Arc<Executable>>]>;

impl State {
    fn executables(&self) -> Result<Executables> {
        let executables = || self.builds.iter().map(|build| build.product.executable.clone());
        let is_built = executables().any(|executable| executable.is_some());
        ensure!(is_built, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
        Ok(executables().collect())
    }
}

/// Keeps a program alive, and from being built again.
pub struct Attachment {
    program: Arc<Program>,
    executables: Executables,
}

impl Attachment {
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// One for each device that the program is built for, and so at least one. They differ only
    /// if the devices were built for apart.
    pub fn executables(&self) -> impl Iterator<Item = &Arc<Executable>> {
        self.executables.iter().flatten()
    }

    /// What is built for `device` or, failing that, for the nearest device that it is a part of.
    pub fn executable_for(&self, device: &Device) -> Result<&Arc<Executable>> {
        self.program.lineage(device).find_map(|index| self.executables[index].as_ref()).ok_or_else(
            || error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the device"),
        )
    }
}

impl Clone for Attachment {
    fn clone(&self) -> Self {
        self.program.state.lock().kernels += 1;
        Self { program: self.program.clone(), executables: self.executables.clone() }
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.program.state.lock().kernels -= 1;
    }
}
