//! Errors: the code that the specification demands, and a reason for the person who reads the log.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gantry_cl_headers::*;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: cl_int,
    /// A lower-case clause that names the offending value and what was expected.
    pub reason: String,
}

impl Error {
    #[cold]
    pub fn new(code: cl_int, reason: impl Into<String>) -> Self {
        Self { code, reason: reason.into() }
    }

    /// The code as the headers spell it.
    pub fn name(&self) -> String {
        macro_rules! named {
            ($($name:ident)*) => { &[$(($name, stringify!($name))),*] };
        }
        const NAMES: &[(cl_int, &str)] = named! {
            CL_DEVICE_NOT_FOUND CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES
            CL_OUT_OF_HOST_MEMORY CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP
            CL_IMAGE_FORMAT_MISMATCH CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE
            CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            CL_COMPILE_PROGRAM_FAILURE CL_LINK_PROGRAM_FAILURE CL_DEVICE_PARTITION_FAILED
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE CL_INVALID_ARG_INDEX CL_INVALID_ARG_SIZE
            CL_INVALID_ARG_VALUE CL_INVALID_BINARY CL_INVALID_BUFFER_SIZE CL_INVALID_BUILD_OPTIONS
            CL_INVALID_COMMAND_BUFFER_KHR CL_INVALID_COMMAND_QUEUE CL_INVALID_COMPILER_OPTIONS
            CL_INVALID_CONTEXT CL_INVALID_DEVICE CL_INVALID_DEVICE_PARTITION_COUNT
            CL_INVALID_DEVICE_QUEUE CL_INVALID_DEVICE_TYPE CL_INVALID_EVENT
            CL_INVALID_EVENT_WAIT_LIST CL_INVALID_GLOBAL_OFFSET CL_INVALID_GLOBAL_WORK_SIZE
            CL_INVALID_GL_OBJECT CL_INVALID_HOST_PTR CL_INVALID_IMAGE_DESCRIPTOR
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE CL_INVALID_KERNEL
            CL_INVALID_KERNEL_ARGS CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL_NAME
            CL_INVALID_LINKER_OPTIONS CL_INVALID_MEM_OBJECT CL_INVALID_MIP_LEVEL
            CL_INVALID_MUTABLE_COMMAND_KHR CL_INVALID_OPERATION CL_INVALID_PIPE_SIZE
            CL_INVALID_PLATFORM CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_PROPERTY
            CL_INVALID_QUEUE_PROPERTIES CL_INVALID_SAMPLER CL_INVALID_SEMAPHORE_KHR
            CL_INVALID_SPEC_ID CL_INVALID_SYNC_POINT_WAIT_LIST_KHR CL_INVALID_VALUE
            CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE
        };
        let known = NAMES.iter().find(|(code, _)| *code == self.code);
        known.map_or_else(|| format!("error {}", self.code), |(_, name)| (*name).into())
    }

    fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::new(CL_OUT_OF_RESOURCES, format!("internal error in Gantry: {message}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (error {})", self.reason, self.code)
    }
}

impl std::error::Error for Error {}

/// Runs `body` and turns a panic into an error, so that a bug of ours does not end the host.
#[inline]
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| Err(Error::from_panic(&*payload)))
}

/// Makes an [`Error`] from a code and a format string.
#[macro_export]
macro_rules! error {
    ($code:expr, $($reason:tt)+) => {
        $crate::Error::new($code, format!($($reason)+))
    };
}

/// Returns an [`Error`] made from a code and a format string.
#[macro_export]
macro_rules! bail {
    ($code:expr, $($reason:tt)+) => {
        return Err($crate::error!($code, $($reason)+))
    };
}

/// Returns an [`Error`] unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $code:expr, $($reason:tt)+) => {
        if !$condition {
            $crate::bail!($code, $($reason)+);
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        let error = catch_panic::<()>(|| panic!("index {} is wrong", 3)).unwrap_err();
        assert_eq!(error.code, CL_OUT_OF_RESOURCES);
        assert!(error.reason.ends_with("index 3 is wrong"));
    }
}
