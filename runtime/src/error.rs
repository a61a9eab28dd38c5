//! Errors: the code that the specification demands, and a reason for the person who reads the log.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gantry_cl_headers::{CL_OUT_OF_RESOURCES, cl_int};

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
