//! Compiles every `.cl` file under `library/` as an object, and writes them to one archive with a
//! sorted directory of their exports. `spirv/src/link/library.rs` gives the format.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use gantry_frontend::{Options, Unit, compile};
use spirv::{Decoration, LinkageType, Op};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROOT: &str = "library";
const SPIRV_HEADER_WORDS: usize = 5;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={ROOT}");
    let mut modules = Vec::new();
    let mut directory = BTreeMap::new();
    for path in sources(Path::new(ROOT))? {
        let module = compile_object(&path)?;
        for (name, id) in exports(&module) {
            if directory.insert(name.clone(), [modules.len(), id as usize]).is_some() {
                return Err(format!("{} defines '{name}' again", path.display()).into());
            }
        }
        modules.push(module);
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(out.join("library.bin"), archive(&modules, &directory))?)
}

/// In a fixed order, so that the archive is reproducible.
fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            paths.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

fn compile_object(path: &Path) -> Result<Vec<u32>> {
    let folder = path.parent().unwrap_or(path).display();
    let options = Options::parse(&format!("-cl-std=CL3.0 -Werror -I {folder} -I {ROOT}"))?;
    let compilation = compile(&fs::read(path)?, &options, &[], Unit::Object);
    compilation.module.ok_or_else(|| {
        eprintln!("{}", compilation.log);
        format!("{} does not compile", path.display()).into()
    })
}

/// The names and ids of what a module exports.
fn exports(module: &[u32]) -> Vec<(String, u32)> {
    let mut exports = Vec::new();
    let mut rest = &module[SPIRV_HEADER_WORDS..];
    while let Some(&first) = rest.first() {
        let (inst, after) = rest.split_at(first as usize >> 16);
        if let [_, id, decoration, name @ .., linkage] = inst
            && first & 0xffff == Op::Decorate as u32
            && *decoration == Decoration::LinkageAttributes as u32
            && *linkage == LinkageType::Export as u32
        {
            let bytes = name.iter().flat_map(|word| word.to_le_bytes());
            exports.push((bytes.take_while(|&byte| byte != 0).map(char::from).collect(), *id));
        }
        rest = after;
    }
    exports
}

fn archive(modules: &[Vec<u32>], directory: &BTreeMap<String, [usize; 2]>) -> Vec<u8> {
    let table_bytes = 4 * (2 + 2 * modules.len() + 4 * directory.len());
    let mut contents = Vec::new();
    let mut append = |bytes: &[u8]| {
        let start = table_bytes + contents.len();
        contents.extend_from_slice(bytes);
        [start, bytes.len()]
    };
    // Names go first, so that a search touches few pages.
    let exports: Vec<[usize; 2]> =
        directory.iter().flat_map(|(name, &place)| [append(name.as_bytes()), place]).collect();
    let mut table = vec![[modules.len(), directory.len()]];
    table.extend(modules.iter().map(|module| append(&little_endian(module.iter().copied()))));
    table.extend(exports);
    let mut archive = little_endian(table.into_iter().flatten().map(|number| number as u32));
    archive.append(&mut contents);
    archive
}

fn little_endian(words: impl Iterator<Item = u32>) -> Vec<u8> {
    words.flat_map(u32::to_le_bytes).collect()
}
