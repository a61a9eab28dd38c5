//! A file of OpenCL C and its build options, as `gantry build` and `gantry explain` take them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use clap::{Args, ValueHint};
use gantry_runtime::program::{BuildRequest, DeviceBuild};
use gantry_runtime::{Context, Platform, Program};

#[derive(Args)]
pub struct Source {
    /// The OpenCL C to compile
    #[arg(value_name = "FILE.cl", value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
    /// Defines a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<String>,
    /// Looks for headers in this folder, after the file's own
    #[arg(short = 'I', value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    folders: Vec<String>,
    /// Other options of clBuildProgram, such as "-cl-std=CL3.0 -cl-fast-relaxed-math"
    #[arg(long, allow_hyphen_values = true)]
    options: Vec<String>,
}

impl Source {
    /// The name that diagnostics and line tables give the file.
    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    /// The file, after a line that tells the compiler its name.
    pub fn text(&self) -> Result<Vec<u8>> {
        let name = self.name();
        let text = fs::read(&self.path).with_context(|| format!("cannot read {name}"))?;
        let name = name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        // A byte order mark is only known at the very start.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        Ok([format!("#line 1 \"{name}\"\n").as_bytes(), text].concat())
    }

    /// As `clBuildProgram` takes them.
    pub fn options(&self) -> String {
        let own = self.path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let own = own.to_string_lossy();
        let folders = [&*own].into_iter().chain(self.folders.iter().map(String::as_str));
        let macros = self.macros.iter().map(|definition| format!("-D{definition}"));
        let words = folders.map(|folder| format!("-I{folder}")).chain(macros);
        let quoted = words.map(|word| gantry_frontend::quote(&word));
        Vec::from_iter(quoted.chain(self.options.iter().cloned())).join(" ")
    }

    /// Builds as the driver does, and shows the log.
    pub fn build(&self) -> Result<DeviceBuild> {
        let device = Platform::get().device();
        let context = Context::new(&[Arc::clone(device)], Vec::new(), None);
        let program = Program::from_source(&context, &[&self.text()?])?;
        let request = BuildRequest { devices: Vec::new(), options: self.options(), listener: None };
        let outcome = program.build(request);
        let build = program.build_for(device)?;
        eprint!("{}", build.log());
        if outcome.is_err() {
            bail!("{} does not build", self.name());
        }
        Ok(build)
    }
}
