//! The kernels that construct a program's variables, as C++ for OpenCL has them.

use std::sync::Arc;

use super::{Arguments, Binding, Launch, RangeRequest};
use crate::jit::Executable;
use crate::schedule::Work;
use crate::storage::svm::SvmHeap;
use crate::{Platform, Result};

/// Runs each as one work-item on this thread, in the order of the modules.
pub fn run_initializers(executable: &Arc<Executable>) -> Result<()> {
    for info in executable.kernels().iter().filter(|info| info.is_initializer) {
        let binding = Binding::find(executable, &info.name).expect("the executable lists it");
        let arguments =
            Arguments::new(info).capture(&SvmHeap::new(Platform::get().device()), info)?;
        let device = Platform::get().device();
        if let Some(launch) = Launch::new(binding, device, &RangeRequest::TASK, arguments, None)? {
            launch.run(0..1)?;
            launch.finish()?;
        }
    }
    Ok(())
}
