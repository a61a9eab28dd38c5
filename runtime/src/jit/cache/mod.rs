//! The disk cache of machine code, and of what has been learnt from running it.
//!
//! Invariant: it only ever saves time. A key covers all that the code depends on, and any failure
//! to read or write is a miss.

mod store;

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::str::FromStr;

use gantry_abi::NdRange;
use gantry_codegen::Compiled;
use gantry_ir::Result;

use self::store::Store;
use crate::os::{self, machine};
use crate::settings::{self, CacheMode, settings};

/// About the most bytes that it takes on disk.
pub const CAPACITY: u64 = 256 << 20;

/// A compile of fewer nanoseconds than this is not worth a file.
const COSTLY: u64 = 5_000_000;

/// Launches that are alike enough to share a verdict: within a factor of four in each size.
#[derive(Clone, Copy, Hash)]
pub(crate) struct SizeClass {
    global: [u32; 3],
    local: [u32; 3],
    threads: u32,
}

impl SizeClass {
    pub fn of(range: &NdRange) -> Self {
        let class = |size: u64| size.ilog2() / 2;
        let [global, local] = [range.global_size, range.local_size].map(|sizes| sizes.map(class));
        Self { global, local, threads: class(range.threads) }
    }
}

/// The code that `compile` gives, which must depend on nothing but `inputs` and the driver, and the
/// nanoseconds that it took.
pub(crate) fn load_or_compile(
    inputs: impl Hash,
    compile: impl FnOnce() -> Result<(Compiled, u64)>,
) -> Result<(Compiled, u64)> {
    let Some((store, key)) = open(("code", inputs)) else { return compile() };
    let decode = |bytes: Vec<u8>| {
        let (nanos, code) = bytes.split_first_chunk()?;
        Some((Compiled::from_bytes(code)?, u64::from_le_bytes(*nanos)))
    };
    if let Some(stored) = store.get(&key).ok().and_then(decode) {
        return Ok(stored);
    }
    let (code, nanos) = compile()?;
    if is_worth_a_file(nanos) {
        put(&store, &key, &[&nanos.to_le_bytes()[..], &code.to_bytes()].concat());
    }
    Ok((code, nanos))
}

/// Whether code that took so many nanoseconds to compile is kept.
pub(crate) fn is_worth_a_file(nanos: u64) -> bool {
    settings().cache == CacheMode::Always || nanos >= COSTLY
}

/// What was last [remembered](remember) about `subject` on this model of processor.
pub(crate) fn recall<T: FromStr>(subject: impl Hash) -> Option<T> {
    let (store, key) = open(("note", machine::model(), subject))?;
    str::from_utf8(&store.get(&key).ok()?).ok()?.parse().ok()
}

pub(crate) fn remember(subject: impl Hash, verdict: impl ToString) {
    if let Some((store, key)) = open(("note", machine::model(), subject)) {
        put(&store, &key, verdict.to_string().as_bytes());
    }
}

pub(crate) fn is_on() -> bool {
    settings().cache != CacheMode::Off
}

fn put(store: &Store, key: &blake3::Hash, value: &[u8]) {
    if let Err(error) = store.put(key, value) {
        settings::log(&format!("cannot write to the cache: {error}"));
    }
}

fn open(inputs: impl Hash) -> Option<(Store, blake3::Hash)> {
    if !is_on() {
        return None;
    }
    let mut key = KeyHasher::default();
    (os::build_id()?, inputs).hash(&mut key);
    Some((Store::new(folder().ok()?, CAPACITY), key.0.finalize()))
}

/// Or why there is none.
pub fn folder() -> std::result::Result<PathBuf, &'static str> {
    Ok(os::files::caches()?.join("gantry"))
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
