//! File tests. Each file in `files/` is OpenCL C or SPIR-V assembly, with `filecheck` directives
//! on the IR of its kernels or on the error that it causes.

use std::path::PathBuf;
use std::sync::Arc;

use crate::harness::{assemble, compile, settings};
use filecheck::{CheckerBuilder, NO_VARIABLES};
use gantry_frontend::Unit;
use gantry_ir::Result;
use gantry_spirv::{LinkSettings, Program};

pub struct File {
    pub path: PathBuf,
    pub text: String,
    pub module: Arc<[u32]>,
}

pub fn all() -> Vec<File> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reader/files");
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let is_source = path.extension().unwrap() == "cl";
        let module = if is_source { compile(&text, Unit::Program) } else { assemble(&text) };
        File { path, text, module }
    };
    paths.into_iter().map(read).collect()
}

impl File {
    /// The IR of every kernel of `module`, under the settings that this file asks for.
    /// The check that a build makes must foresee the outcome.
    pub fn translate(&self, module: Arc<[u32]>) -> Result<Vec<gantry_ir::Module>> {
        let has_fma = !self.text.contains("with: no-fma");
        let fast_math = self.text.contains("with: fast-math");
        let program = Program::link(&[module], LinkSettings { fast_math, ..settings(has_fma) })?;
        let indices = (0..).take_while(|&index| program.kernel(index).is_some());
        let kernels: Result<_> = indices.map(|index| program.translate(index)).collect();
        assert_eq!(program.check_bodies().is_ok(), kernels.is_ok(), "{}", self.path.display());
        kernels
    }
}

#[test]
fn files_match_their_directives() {
    for file in all() {
        let output = match file.translate(file.module.clone()) {
            Ok(kernels) => kernels.iter().map(ToString::to_string).collect(),
            Err(error) => format!("error: {error}"),
        };
        let checker = CheckerBuilder::new().text(&file.text).unwrap().finish();
        let (matches, report) = checker.explain(&output, NO_VARIABLES).unwrap();
        assert!(matches && !checker.is_empty(), "{}:\n{report}", file.path.display());
    }
}
