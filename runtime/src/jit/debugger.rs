//! What `-g` asks for: machine code is shown to a debugger, and is made for stepping if one is there.

use std::path::{Component, Path};
use std::{fs, io};

use gantry_codegen::Kernel;
use gantry_spirv::Program;

use super::{Code, cache};
use crate::os;
use crate::settings::log;

/// What the front end calls the text that `clCreateProgramWithSource` was given.
const UNNAMED: &str = "<source>";

/// A failure leaves the debugger in the dark, and the kernel runs all the same.
pub fn show(code: &mut Code, kernel: &Kernel, program: &Program) {
    if !os::HAS_GDB {
        return log("-g shows kernels to gdb only on Linux");
    }
    let is_watched = os::is_debugged();
    let path_of = |name: &str| {
        let is_needed = is_watched && !Path::new(name).is_file();
        let text = is_needed.then(|| program.source_text(name))??;
        let saved = save(name, text);
        saved.map_err(|why| log(&format!("cannot save {name} for the debugger: {why}"))).ok()
    };
    if let Err(why) = code.show_to_debugger(kernel, path_of) {
        log(&why.to_string());
    }
}

/// A debugger lists only what is in a file. Gives the path of one with this name and text.
fn save(name: &str, text: &str) -> io::Result<String> {
    let hash = blake3::hash(text.as_bytes()).to_hex();
    let mut path = cache::folder().map_err(io::Error::other)?.join("sources").join(&hash[..16]);
    let name = Path::new(if name == UNNAMED { "source.cl" } else { name });
    path.extend(name.components().filter(|part| matches!(part, Component::Normal(_))));
    let folder = path.parent().unwrap_or(&path);
    os::files::create_private_folders(folder)?;
    if !path.exists() {
        let file = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&file, text)?;
        file.persist(&path)?;
    }
    Ok(path.to_string_lossy().into_owned())
}
