//! `gantry build`: the offline compiler.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use gantry_frontend::{Options, Unit};

use crate::source::Source;

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    source: Source,
    /// What to make
    #[arg(long, default_value = "binary")]
    emit: Form,
    /// Where it goes; - is standard output [default: FILE.bin, FILE.spv, or for text -]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// A program binary, for clCreateProgramWithBinary
    Binary,
    /// The source after the preprocessor
    Preprocessed,
    /// A SPIR-V module, for clCreateProgramWithIL
    Spirv,
}

impl Build {
    pub fn execute(self, out: &mut impl Write) -> Result<()> {
        let bytes = match self.emit {
            Form::Binary => self.source.build()?.binary().context("it has no binary")?.to_bytes(),
            Form::Preprocessed => self.preprocessed()?.into(),
            Form::Spirv => self.spirv()?,
        };
        let Some(path) = self.destination() else { return Ok(out.write_all(&bytes)?) };
        let source = fs::canonicalize(&self.source.path)?;
        let is_source = fs::canonicalize(&path).is_ok_and(|path| path == source);
        ensure!(!is_source, "{} is the source: name another output", path.display());
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))
    }

    /// `None` for standard output.
    fn destination(&self) -> Option<PathBuf> {
        let extension = match (&self.output, self.emit) {
            (Some(path), _) => return (path != "-").then(|| path.clone()),
            (None, Form::Binary) => "bin",
            (None, Form::Spirv) => "spv",
            (None, _) => return None,
        };
        Some(Path::new(self.source.path.file_name()?).with_extension(extension))
    }

    fn preprocessed(&self) -> Result<String> {
        let (text, options) = (self.source.text()?, Options::parse(&self.source.options()?)?);
        gantry_frontend::preprocessed(&text, &options, &[]).or_else(|log| {
            eprint!("{log}");
            bail!("{} cannot be preprocessed", self.source.name())
        })
    }

    fn spirv(&self) -> Result<Vec<u8>> {
        let (text, options) = (self.source.text()?, Options::parse(&self.source.options()?)?);
        let compilation = gantry_frontend::compile(&text, &options, &[], Unit::Program);
        eprint!("{}", compilation.log);
        let words =
            compilation.module.with_context(|| format!("{} does not build", self.source.name()))?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}
