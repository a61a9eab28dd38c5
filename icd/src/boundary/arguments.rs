//! C's ways of passing lists, optional results and closures.

use std::ffi::c_void;
use std::fmt::LowerHex;
use std::slice;

use gantry_cl_headers::*;
use gantry_runtime::{Result, ensure, error};

/// An origin, a region or another array of sizes.
pub type Sizes = *const usize;

/// Memory that the application lends for reading.
pub type Bytes = *const c_void;

/// A place for a result, which the application may leave null.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    /// # Safety
    /// `pointer` is null or writable for as long as the result lives.
    pub unsafe fn new(pointer: *mut T) -> Self {
        Self(pointer)
    }

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: promised to `new`.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// The application's argument for one of its callbacks.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: the driver only hands the pointer back, and the API lets it do so on any thread.
unsafe impl Send for UserData {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub fn get(self) -> *mut c_void {
        self.0
    }
}

/// Refuses a null argument with `CL_INVALID_VALUE`.
pub fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
}

/// A list with its length. It is empty if `items` is null, and must be null if it is empty.
///
/// # Safety
/// `items` is null or has `count` items that outlive `'a`.
pub unsafe fn read_list<'a, T>(count: cl_uint, items: *const T, name: &str) -> Result<&'a [T]> {
    if items.is_null() {
        ensure!(count == 0, CL_INVALID_VALUE, "{name} is null but its length is {count}");
        return Ok(&[]);
    }
    ensure!(count > 0, CL_INVALID_VALUE, "{name} is not null but its length is 0");
    // SAFETY: passed on from the caller.
    Ok(unsafe { slice::from_raw_parts(items, count as usize) })
}

/// An origin, a region or another array that must be there.
///
/// # Safety
/// `items` is null or has `N` items.
pub unsafe fn read_array<T: Copy, const N: usize>(items: *const T, name: &str) -> Result<[T; N]> {
    // SAFETY: passed on from the caller.
    required(unsafe { items.cast::<[T; N]>().as_ref() }.copied(), name)
}

/// The items before the first zero at a multiple of `step`.
///
/// # Safety
/// `items` has such a zero, and outlives `'a`.
pub unsafe fn terminated<'a, T: Default + PartialEq>(items: *const T, step: usize) -> &'a [T] {
    let mut length = 0;
    // SAFETY: passed on from the caller.
    unsafe {
        while *items.add(length) != T::default() {
            length += step;
        }
        slice::from_raw_parts(items, length)
    }
}

/// A list of names and values that ends with a zero.
pub struct Properties<T>(Vec<T>);

impl<T: Copy + Default + PartialEq + LowerHex> Properties<T> {
    /// Refuses, with the code `invalid`, a name that is not `known` or comes twice.
    ///
    /// # Safety
    /// `list` is null or ends with a zero in place of a name.
    pub unsafe fn read(list: *const T, known: &[T], invalid: cl_int) -> Result<Self> {
        if list.is_null() {
            return Ok(Self(Vec::new()));
        }
        // SAFETY: passed on from the caller.
        let pairs = unsafe { terminated(list, 2) };
        let names = || pairs.iter().step_by(2);
        for (index, name) in names().enumerate() {
            ensure!(known.contains(name), invalid, "{name:#x} is not a property of this object");
            let repeated = names().take(index).any(|earlier| earlier == name);
            ensure!(!repeated, invalid, "property {name:#x} is given twice");
        }
        Ok(Self([pairs, &[T::default()]].concat()))
    }

    pub fn get(&self, name: T) -> Option<T> {
        self.0.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| pair[1])
    }

    /// The list as queries return it: with its zero, or empty if it was null.
    pub fn into_list(self) -> Vec<T> {
        self.0
    }
}
