//! The built-in library: an archive of modules, each of them parsed when a kernel first needs it.
//!
//! The archive is little-endian words, and the `builtins` crate writes it:
//!
//! ```text
//! module count, export count
//! for each module:           its byte offset and length
//! for each export, by name:  the name's byte offset and length, its module and its id there
//! the names and the modules
//! ```

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use gantry_ir::{Error, Result};
use memmap2::MmapMut;

use super::data::{allocate, write_variables};
use super::{Origin, Symbol};
use crate::parse::{Module, words_from_bytes};

/// Every module has this much room for its tables, so that where one lies does not depend on
/// which others have been parsed. Untouched pages cost nothing.
const DATA_STRIDE: usize = 1 << 16;

const HEADER_BYTES: usize = 8;
const MODULE_BYTES: usize = 8;
const EXPORT_BYTES: usize = 16;

/// Given a built-in function's mangled name and its result's type, makes a module that exports it.
type DefineMangled = fn(&str, &str) -> Option<Vec<u32>>;

/// The built-in library. It is meant for a `static`: nothing is read until a kernel needs it.
pub struct Library {
    archive: &'static [u8],
    define_mangled: DefineMangled,
    modules: OnceLock<Box<[OnceLock<Result<Module>>]>>,
    data: Mutex<Option<MmapMut>>,
    data_address: OnceLock<usize>,
}

impl Library {
    pub const fn new(archive: &'static [u8]) -> Self {
        Self {
            archive,
            define_mangled: |_, _| None,
            modules: OnceLock::new(),
            data: Mutex::new(None),
            data_address: OnceLock::new(),
        }
    }

    /// Lets programs import built-in functions by their mangled names.
    pub const fn with_mangled_names(mut self, define: DefineMangled) -> Self {
        self.define_mangled = define;
        self
    }

    pub(super) fn define_mangled(&self, name: &str, result: &str) -> Option<Vec<u32>> {
        (self.define_mangled)(name, result)
    }

    /// Where the variables of module `index` start in the library's data.
    pub(super) fn data_start(index: usize) -> u64 {
        (index * DATA_STRIDE) as u64
    }

    pub(super) fn data(&self) -> *const u8 {
        std::ptr::with_exposed_provenance(self.data_address.get().copied().unwrap_or(0))
    }

    fn bytes(&self, range: Range<usize>) -> Result<&'static [u8]> {
        self.archive.get(range).ok_or_else(|| Error::Internal("the library is damaged".into()))
    }

    fn record<const N: usize>(&self, at: usize) -> Result<[usize; N]> {
        let mut words = words_from_bytes(self.bytes(at..at + 4 * N)?);
        Ok(std::array::from_fn(|_| words.next().unwrap_or(0) as usize))
    }

    pub(crate) fn find(&self, name: &str) -> Result<Option<Symbol>> {
        let [modules, exports] = self.record(0)?;
        let directory = HEADER_BYTES + modules * MODULE_BYTES;
        let mut candidates = 0..exports;
        while !candidates.is_empty() {
            let middle = candidates.start.midpoint(candidates.end);
            let [start, length, module, id] = self.record(directory + middle * EXPORT_BYTES)?;
            match self.bytes(start..start + length)?.cmp(name.as_bytes()) {
                std::cmp::Ordering::Less => candidates.start = middle + 1,
                std::cmp::Ordering::Greater => candidates.end = middle,
                std::cmp::Ordering::Equal => {
                    return Ok(Some(Symbol { origin: Origin::Library(module), id: id as u32 }));
                }
            }
        }
        Ok(None)
    }

    /// `index` comes from [`Self::find`].
    pub(super) fn module(&self, index: usize) -> Result<&Module> {
        let [count] = self.record(0)?;
        let modules = self.modules.get_or_init(|| (0..count).map(|_| OnceLock::new()).collect());
        modules[index].get_or_init(|| self.load(index, count)).as_ref().map_err(Error::clone)
    }

    fn load(&self, index: usize, count: usize) -> Result<Module> {
        let [start, length] = self.record(HEADER_BYTES + index * MODULE_BYTES)?;
        let module = Module::parse(words_from_bytes(self.bytes(start..start + length)?).collect())?;
        if module.data_bytes > DATA_STRIDE as u64 {
            return Err(Error::Internal("a library module has too much data".into()));
        }
        if module.data_bytes > 0 {
            let mut data = self.data.lock().unwrap_or_else(PoisonError::into_inner);
            let data = match &mut *data {
                Some(data) => data,
                empty => empty.insert(allocate(Self::data_start(count))?),
            };
            self.data_address.get_or_init(|| data.as_ptr().expose_provenance());
            let tables = &mut data[index * DATA_STRIDE..][..DATA_STRIDE];
            write_variables(&module, tables, &|_| {
                Err(Error::Internal("a table of the library holds an address".into()))
            })?;
        }
        Ok(module)
    }
}
