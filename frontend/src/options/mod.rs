//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

mod words;

use std::fmt;
use std::path::PathBuf;

pub use self::words::quote;
use self::words::split;
use crate::diagnostics::nearest;
use crate::features::Device;
use crate::warning::Warnings;

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version {
    Cl10 = 100,
    Cl11 = 110,
    #[default]
    Cl12 = 120,
    Cl20 = 200,
    Cl30 = 300,
    Cl31 = 310,
}

impl Version {
    pub const ALL: [Version; 6] =
        [Self::Cl10, Self::Cl11, Self::Cl12, Self::Cl20, Self::Cl30, Self::Cl31];

    pub fn major(self) -> u32 {
        self as u32 / 100
    }

    pub fn minor(self) -> u32 {
        self as u32 / 10 % 10
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major(), self.minor())
    }
}

/// A `-D` or `-U` option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// The name may have a parameter list.
    Define {
        name: String,
        body: String,
    },
    Undefine {
        name: String,
    },
}

/// The liberties that a program grants with floating point. Implied ones are set too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MathOptions {
    pub denorms_are_zero: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
}

impl MathOptions {
    /// Applies `option` if it is one that both the compiler and the linker take.
    fn apply(&mut self, option: &str) -> bool {
        match option {
            "-cl-denorms-are-zero" => self.denorms_are_zero = true,
            "-cl-mad-enable" => self.mad_enable = true,
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => self.no_signed_zeros = true,
            "-cl-unsafe-math-optimizations" => self.unsafe_math = true,
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-fast-relaxed-math" => self.fast_relaxed_math = true,
            // The device makes no promise of forward progress that this could waive.
            "-cl-no-subgroup-ifp" => {}
            _ => return false,
        }
        self.finite_math_only |= self.fast_relaxed_math;
        self.unsafe_math |= self.fast_relaxed_math;
        self.no_signed_zeros |= self.unsafe_math;
        self.mad_enable |= self.unsafe_math;
        true
    }
}

/// The options of a compile or a build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub version: Version,
    /// Whether `-cl-std` chose the version.
    pub names_version: bool,
    pub macros: Vec<MacroOption>,
    pub include_dirs: Vec<PathBuf>,
    pub warnings: Warnings,
    pub math: MathOptions,
    pub single_precision_constant: bool,
    pub opt_disable: bool,
    /// `-cl-uniform-work-group-size`, which versions before 2.0 imply.
    pub uniform_work_group_size: bool,
    pub kernel_arg_info: bool,
    /// `-g`.
    pub debug: bool,
    /// No option sets this. The driver does if it will report faults at run time, so that each
    /// access has a place of its own and the module has the lines to quote and its remarks.
    pub for_reports: bool,
    /// The driver sets this too.
    pub device: Device,
}

/// The options of a link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkOptions {
    pub create_library: bool,
    pub enable_link_options: bool,
    pub has_compiler_options: bool,
    pub math: MathOptions,
}

/// Why an option string was refused, in words for the build log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionsError(String);

impl fmt::Display for OptionsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for OptionsError {}

impl Options {
    pub fn parse(text: &str) -> Result<Options, OptionsError> {
        Self::parse_for(text, Device::default())
    }

    pub fn parse_for(text: &str, device: Device) -> Result<Options, OptionsError> {
        let version = Version::default().min(device.version());
        let mut options = Options { version, device, ..Options::default() };
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            options.take(&word, &mut words)?;
        }
        if !device.versions.contains(&options.version) {
            return Err(OptionsError(format!("the device has no OpenCL C {}", options.version)));
        }
        options.uniform_work_group_size |= options.version < Version::Cl20;
        Ok(options)
    }

    /// Applies the option that starts with `word`, whose value may be the next of `rest`.
    fn take(
        &mut self,
        word: &str,
        rest: &mut impl Iterator<Item = String>,
    ) -> Result<(), OptionsError> {
        let mut value = || rest.next().ok_or_else(|| OptionsError(format!("{word} needs a value")));
        match word.split_at_checked(2) {
            Some((flag @ ("-D" | "-U" | "-I"), "")) => self.apply_valued(flag, value()?),
            Some((flag @ ("-D" | "-U" | "-I"), attached)) => {
                self.apply_valued(flag, attached.into())
            }
            // Tells Intel's debugger where the source is. Here the program carries its text.
            Some(("-s", "")) => drop(value()?),
            Some(("-x", "")) if value()? == "cl" => {}
            _ => self.apply(word)?,
        }
        Ok(())
    }

    fn apply_valued(&mut self, flag: &str, value: String) {
        match flag {
            "-D" => {
                let (name, body) = value.split_once('=').unwrap_or((&value, "1"));
                self.macros.push(MacroOption::Define { name: name.into(), body: body.into() });
            }
            "-U" => self.macros.push(MacroOption::Undefine { name: value }),
            _ => self.include_dirs.push(value.into()),
        }
    }

    fn apply(&mut self, option: &str) -> Result<(), OptionsError> {
        if let Some(name) = option.strip_prefix("-cl-std=") {
            (self.version, self.names_version) = (version_named(name)?, true);
            return Ok(());
        }
        match option {
            "-g" | "-gline-tables-only" => self.debug = true,
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-opt-disable" => self.opt_disable = true,
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            // Division and `sqrt` are always correctly rounded; types never rule out aliasing.
            "-cl-fp32-correctly-rounded-divide-sqrt" | "-cl-strict-aliasing" => {}
            // Tuning for Intel's own devices and profiler.
            _ if option.starts_with("-cl-intel-") || option == "-profiling" => {}
            _ if self.math.apply(option) || self.warnings.apply(option) => {}
            _ => return Err(unknown(option)),
        }
        Ok(())
    }
}

impl LinkOptions {
    pub fn parse(text: &str) -> Result<LinkOptions, OptionsError> {
        let mut options = LinkOptions::default();
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                "-create-library" => options.create_library = true,
                "-enable-link-options" => options.enable_link_options = true,
                option if options.math.apply(option) => {}
                // Programs pass one string to both steps, and the compiler has done its part.
                option if Options::default().take(option, &mut words).is_ok() => {
                    options.has_compiler_options = true;
                }
                option => return Err(OptionsError(format!("'{option}' is not a linker option"))),
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(OptionsError("-enable-link-options needs -create-library".into()));
        }
        Ok(options)
    }
}

fn version_named(name: &str) -> Result<Version, OptionsError> {
    if name.contains("++") {
        return Err(OptionsError(format!(
            "Gantry does not compile C++ for OpenCL; compile it beforehand with \
             'clang -cl-std={name} -target spir64 -c -emit-llvm', translate that with llvm-spirv, \
             and load the SPIR-V with clCreateProgramWithIL"
        )));
    }
    (Version::ALL.into_iter())
        .find(|version| name.eq_ignore_ascii_case(&format!("CL{version}")))
        .ok_or_else(|| OptionsError(format!("'{name}' is not a version of OpenCL C")))
}

fn unknown(option: &str) -> OptionsError {
    const LONG_OPTIONS: &[&str] = &[
        "-Werror",
        "-cl-denorms-are-zero",
        "-cl-fast-relaxed-math",
        "-cl-finite-math-only",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-cl-kernel-arg-info",
        "-cl-mad-enable",
        "-cl-no-signed-zeros",
        "-cl-opt-disable",
        "-cl-single-precision-constant",
        "-cl-uniform-work-group-size",
        "-cl-unsafe-math-optimizations",
    ];
    OptionsError(match nearest(option, LONG_OPTIONS.iter().copied()) {
        Some(near) => format!("unknown option '{option}'; did you mean '{near}'?"),
        None => format!("unknown option '{option}'"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fast_math_implies_the_weaker_options() {
        let math = Options::parse("-cl-fast-relaxed-math").unwrap().math;
        assert!(
            math.finite_math_only && math.unsafe_math && math.mad_enable && math.no_signed_zeros
        );
        assert!(!math.denorms_are_zero);
    }

    #[test]
    fn mistakes_are_refused() {
        for text in
            ["-D", "-I \"open", "-cl-std=CL1.3", "-create-library", "file.cl", "-x c++", "-Wp,-DX"]
        {
            assert!(Options::parse(text).is_err(), "{text}");
        }
        for text in ["-enable-link-options", "-D", "-shared"] {
            assert!(LinkOptions::parse(text).is_err(), "{text}");
        }
        let error = Options::parse("-cl-mad-enabled").unwrap_err();
        assert!(error.to_string().ends_with("did you mean '-cl-mad-enable'?"));
        let error = Options::parse("-cl-std=CLC++2021").unwrap_err();
        assert!(error.to_string().ends_with("clCreateProgramWithIL"));
    }
}
