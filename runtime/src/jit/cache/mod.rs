//! The disk cache of machine code.
//!
//! Invariant: it only ever saves time. A key covers all that the code depends on, and any failure
//! to read or write is a miss.

mod build_id;
mod store;

use std::env;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gantry_codegen::Compiled;
use gantry_ir::Result;

use self::store::Store;
use crate::settings::{self, CacheMode, settings};

/// About the most bytes that it takes on disk.
pub const CAPACITY: u64 = 256 << 20;

/// A compile quicker than this is not worth a file.
const COSTLY: Duration = Duration::from_millis(5);

/// The code that `compile` gives, which must depend on nothing but `inputs` and the driver.
pub(crate) fn load_or_compile(
    inputs: impl Hash,
    compile: impl FnOnce() -> Result<Compiled>,
) -> Result<Compiled> {
    let Some((store, key)) = open(inputs) else { return compile() };
    if let Some(code) = store.get(&key).ok().and_then(|bytes| Compiled::from_bytes(&bytes).ok()) {
        return Ok(code);
    }
    let start = Instant::now();
    let code = compile()?;
    if (settings().cache == CacheMode::Always || start.elapsed() >= COSTLY)
        && let Err(error) = store.put(&key, &code.to_bytes())
    {
        settings::log(&format!("cannot write to the cache: {error}"));
    }
    Ok(code)
}

fn open(inputs: impl Hash) -> Option<(Store, blake3::Hash)> {
    if settings().cache == CacheMode::Off {
        return None;
    }
    let mut key = KeyHasher::default();
    (build_id::build_id()?, inputs).hash(&mut key);
    Some((Store::new(folder()?, CAPACITY), key.0.finalize()))
}

/// By the XDG Base Directory Specification, which ignores a relative path.
pub fn folder() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    Some(base.join("gantry"))
}

/// Feeds a value's `Hash` to a hash that does not collide.
#[derive(Default)]
struct KeyHasher(blake3::Hasher);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("keys are 256 bits")
    }
}
