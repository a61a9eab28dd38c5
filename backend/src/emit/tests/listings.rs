//! Runs the files under `tests/x86`: IR, with `filecheck` lines that its disassembly must match.
//! They are compiled for AVX2, unless their name starts with `avx512-`.

use std::path::Path;

use iced_x86::Decoder;

use crate::emit::emit;
use crate::{Processor, Tier};

fn check(path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read_to_string(path)?;
    let module = text.parse()?;
    gantry_ir::verify(&module)?;
    let is_wide =
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("avx512-"));
    let tier = if is_wide { Tier::Avx512 } else { Tier::Avx2 };
    let code = emit(module, tier.machine(Processor::NEWEST), false, (None, None))?;
    let listing: String =
        Decoder::new(64, &code.bytes, 0).into_iter().map(|inst| format!("{inst}\n")).collect();
    let checker = filecheck::CheckerBuilder::new().text(&text)?.finish();
    assert!(!checker.is_empty(), "{} expects nothing", path.display());
    let (passed, why) = checker.explain(&listing, filecheck::NO_VARIABLES)?;
    if passed { Ok(()) } else { Err(why.into()) }
}

#[test]
fn files() {
    let entries =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/x86")).unwrap();
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let fault = |path: &Path| check(path).err().map(|why| format!("{}: {why}\n", path.display()));
    let faults: String = paths.iter().filter_map(|path| fault(path)).collect();
    assert!(faults.is_empty(), "{faults}");
}
