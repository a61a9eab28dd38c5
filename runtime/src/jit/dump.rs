//! `GANTRY_DUMP`: a file for each stage of each compile.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, process};

use crate::settings::{self, settings};

/// The folder of one compile. Its files are numbered in the order of the stages.
pub struct Dump {
    folder: PathBuf,
    stages: Cell<u32>,
}

impl Dump {
    /// `None` unless the user asks for dumps.
    pub fn new(subject: &str) -> Option<Self> {
        static COMPILES: AtomicU32 = AtomicU32::new(0);
        let root = settings().dump.as_ref()?;
        let number = COMPILES.fetch_add(1, Ordering::Relaxed);
        let name = format!("{}-{number:03}-{}", process::id(), file_name(subject));
        Some(Self { folder: root.join(name), stages: Cell::new(0) })
    }

    pub fn write(&self, stage: &str, content: &[u8]) {
        let number = self.stages.replace(self.stages.get() + 1);
        let path = self.folder.join(format!("{number:02}-{}", file_name(stage)));
        if let Err(error) =
            fs::create_dir_all(&self.folder).and_then(|()| fs::write(&path, content))
        {
            settings::log(&format!("cannot write {}: {error}", path.display()));
        }
    }
}

/// A kernel's name can be any text, of any length.
fn file_name(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    text.chars().take(100).map(|c| if is_plain(c) { c } else { '_' }).collect()
}
