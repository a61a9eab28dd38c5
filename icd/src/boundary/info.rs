//! The protocol that all `clGet*Info` calls share.

use std::ffi::c_void;
use std::ptr;

use gantry_cl_headers::*;
use gantry_runtime::{Result, ensure};

use super::Out;

/// Where the answer to a query goes: its size, and its value if the application has made room.
pub struct InfoSink {
    capacity: usize,
    value: *mut c_void,
    size_ret: Out<usize>,
}

impl InfoSink {
    /// # Safety
    /// The arguments follow the API's contract, and the result does not outlive the call.
    pub unsafe fn new(capacity: usize, value: *mut c_void, size_ret: *mut usize) -> Self {
        // SAFETY: passed on from the caller.
        Self { capacity, value, size_ret: unsafe { Out::new(size_ret) } }
    }

    /// Name `T` as the specification does, so that a reader can check it.
    pub fn put<T: Copy>(self, value: T) -> Result<()> {
        self.put_slice(&[value])
    }

    pub fn put_bool(self, value: bool) -> Result<()> {
        self.put::<cl_bool>(value.into())
    }

    /// Answers with `text` and a final NUL.
    pub fn put_str(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.put_slice(&[text.as_ref(), b"\0"].concat())
    }

    pub fn put_slice<T: Copy>(self, values: &[T]) -> Result<()> {
        let (size, capacity) = (size_of_val(values), self.capacity);
        if !self.value.is_null() {
            ensure!(
                size <= capacity,
                CL_INVALID_VALUE,
                "the answer has {size} bytes, not {capacity}"
            );
            // SAFETY: the application has `capacity` bytes at `value`, apart from the driver's.
            unsafe { ptr::copy_nonoverlapping(values.as_ptr().cast(), self.value, size) };
        }
        self.size_ret.set(size);
        Ok(())
    }
}
