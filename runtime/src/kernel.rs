//! Kernel objects: a kernel of a built program, and the arguments for its next launch.

use std::sync::Arc;

pub use gantry_abi::{AccessQualifier, ArgumentInfo, ArgumentKind, KernelInfo};
use gantry_cl_headers::*;
use parking_lot::Mutex;

use crate::jit::Executable;
use crate::launch::{Argument, Arguments, Binding, Family, Launch, RangeRequest, describe};
use crate::object::Header;
use crate::program::Attachment;
use crate::{Context, Device, Program, Queue, Result, ensure, error};

pub struct Kernel {
    pub header: Header,
    attachment: Attachment,
    /// The kernel on one device. It has the same signature on all the others.
    definition: Binding,
    arguments: Mutex<Arguments>,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let attachment = program.attach()?;
        let definition = attachment
            .executables()
            .find_map(|executable| Binding::find(executable, name))
            .ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "the program has no kernel '{name}'"))?;
        let agrees = |executable| {
            Binding::find(executable, name)
                .is_some_and(|other| other.info().arguments == definition.info().arguments)
        };
        ensure!(
            attachment.executables().all(agrees),
            CL_INVALID_KERNEL_DEFINITION,
            "kernel '{name}' does not have the same signature on all devices"
        );
        let arguments = Mutex::new(Arguments::new(definition.info()));
        Ok(Arc::new(Self { header: Header::default(), attachment, definition, arguments }))
    }

    /// A kernel object with the same arguments, which can then be set apart.
    pub fn duplicate(&self) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            attachment: self.attachment.clone(),
            definition: self.definition.clone(),
            arguments: Mutex::new(self.arguments.lock().clone()),
        })
    }

    pub fn program(&self) -> &Arc<Program> {
        self.attachment.program()
    }

    pub fn context(&self) -> &Arc<Context> {
        self.program().context()
    }

    pub fn info(&self) -> &KernelInfo {
        self.definition.info()
    }

    /// What the kernel is like on `device`, which may be left out if the program has only one.
    pub fn info_on(&self, device: Option<&Arc<Device>>) -> Result<KernelInfo> {
        let Some(device) = device else {
            let count = self.program().devices().len();
            ensure!(count == 1, CL_INVALID_DEVICE, "name one of the kernel's {count} devices");
            return Ok(self.info().clone());
        };
        let binding =
            self.binding(device).map_err(|e| error!(CL_INVALID_DEVICE, "{}", e.reason))?;
        Ok(binding.info().clone())
    }

    pub fn argument(&self, index: usize) -> Result<&ArgumentInfo> {
        let KernelInfo { name, arguments, .. } = self.info();
        arguments.get(index).ok_or_else(|| {
            let count = arguments.len();
            error!(
                CL_INVALID_ARG_INDEX,
                "kernel '{name}' has {count} arguments, so no number {index}"
            )
        })
    }

    /// Sets an argument to what `read` makes for a parameter of its kind. A refusal leaves it as
    /// it was, and the reason names it.
    pub fn set_argument<'a>(
        &self,
        index: usize,
        read: impl FnOnce(&ArgumentInfo) -> Result<Argument<'a>>,
    ) -> Result<()> {
        let parameter = self.argument(index)?;
        let set = |argument| self.arguments.lock().set(self.context(), index, parameter, argument);
        read(parameter).and_then(set).map_err(|error| {
            error!(error.code, "{}: {}", describe(self.info(), index), error.reason)
        })
    }

    /// Has launches hold the shared virtual memory at `addresses`, as they do their arguments.
    pub fn set_indirect_addresses(&self, addresses: Vec<usize>) {
        self.arguments.lock().indirect = addresses;
    }

    /// The bytes of local memory that the local arguments, as now set, take.
    pub fn local_argument_bytes(&self) -> u64 {
        self.arguments.lock().local_bytes()
    }

    /// The local size that a launch gets if it names none.
    pub fn suggest_local_size(&self, queue: &Queue, request: &RangeRequest) -> Result<[u64; 3]> {
        let binding = self.bind(queue)?;
        self.arguments.lock().capture(&self.context().svm, binding.info())?;
        let range = binding.resolve(queue.device(), request)?;
        let range =
            range.ok_or_else(|| error!(CL_INVALID_GLOBAL_WORK_SIZE, "a global size is zero"))?;
        Ok(range.local_size)
    }

    /// The work of a launch with the arguments as now set; `None` if it has no work-items.
    pub fn launch(&self, queue: &Queue, request: &RangeRequest) -> Result<Option<Launch>> {
        let binding = self.bind(queue)?;
        let arguments = self.arguments.lock().capture(&self.context().svm, binding.info())?;
        let family = binding.info().enqueues_kernels.then(|| Family::new(queue, &arguments));
        Launch::new(binding, queue.device(), request, arguments, family)
    }

    fn bind(&self, queue: &Queue) -> Result<Binding> {
        queue.check_on_host()?;
        queue.context().check_same(self.context(), "the kernel")?;
        self.binding(queue.device())
    }

    fn binding(&self, device: &Device) -> Result<Binding> {
        let executable: &Arc<Executable> = self.attachment.executable_for(device)?;
        if Arc::ptr_eq(executable, self.definition.executable()) {
            return Ok(self.definition.clone());
        }
        Ok(Binding::find(executable, &self.info().name).expect("`new` found it in each executable"))
    }
}
