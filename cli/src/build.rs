//! `gantry build`: the offline compiler.

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use gantry_backend::Tier;
use gantry_frontend::{Options, Unit};

use crate::assembly;
use crate::launch::{Launch, Subject};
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
    #[command(flatten)]
    launch: Launch,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// A program binary, for clCreateProgramWithBinary
    Binary,
    /// The source after the preprocessor
    Preprocessed,
    /// A SPIR-V module, for clCreateProgramWithIL
    Spirv,
    /// Gantry's IR, optimised and vectorised for a launch
    Ir,
    /// What Cranelift is given for a launch
    Clif,
    /// The machine code for a launch, with the source lines
    Asm,
}

impl Build {
    pub fn execute(self, out: &mut impl Write) -> Result<()> {
        let bytes = match self.emit {
            Form::Binary => self.source.build()?.binary().context("it has no binary")?.to_bytes(),
            Form::Preprocessed => self.preprocessed()?.into(),
            Form::Spirv => self.spirv()?,
            Form::Ir => self.for_each_kernel(None, ir)?,
            Form::Clif => self.for_each_kernel(Some(Tier::Cranelift), clif)?,
            Form::Asm => self.for_each_kernel(None, asm)?,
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

    fn for_each_kernel(
        &self,
        tier: Option<Tier>,
        show: fn(&Subject) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let build = self.source.build()?;
        let texts =
            self.launch.subjects(&build, tier)?.iter().map(show).collect::<Result<Vec<_>>>()?;
        Ok(texts.join(&b'\n'))
    }

    fn preprocessed(&self) -> Result<String> {
        let (text, options) = (self.source.text()?, Options::parse(&self.source.options())?);
        gantry_frontend::preprocessed(&text, &options, &[]).or_else(|log| {
            eprint!("{log}");
            bail!("{} cannot be preprocessed", self.source.name())
        })
    }

    fn spirv(&self) -> Result<Vec<u8>> {
        let (text, options) = (self.source.text()?, Options::parse(&self.source.options())?);
        let compilation = gantry_frontend::compile(&text, &options, &[], Unit::Program);
        eprint!("{}", compilation.log);
        let words =
            compilation.module.with_context(|| format!("{} does not build", self.source.name()))?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}

/// The name and the text of each stage of the compile.
fn stages(subject: &Subject) -> Result<Vec<(String, String)>> {
    let stages = RefCell::new(Vec::new());
    let observer = |name: &str, text: &str| stages.borrow_mut().push((name.into(), text.into()));
    subject.kernel.compile(&subject.assumed, Some(&observer))?;
    Ok(stages.into_inner())
}

/// Lowering only hides arguments and variables behind offsets.
fn ir(subject: &Subject) -> Result<Vec<u8>> {
    let last = stages(subject)?.into_iter().take_while(|(name, _)| name != "lower").last();
    Ok(last.unwrap_or_default().1.into())
}

fn clif(subject: &Subject) -> Result<Vec<u8>> {
    let tier = subject.assumed.tier;
    ensure!(tier <= Tier::Cranelift, "the {} tier does not go through Cranelift", tier.name());
    let functions = stages(subject)?.into_iter().filter(|(name, _)| name == "clif");
    let text: String = functions.map(|(_, text)| text).collect();
    Ok(format!("; kernel {}\n{text}", subject.info.name).into())
}

fn asm(subject: &Subject) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    assembly::write(&mut text, &subject.kernel.compile(&subject.assumed, None)?)?;
    Ok(text)
}
