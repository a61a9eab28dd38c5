//! How loaders find drivers on Linux, and how a program ends there.

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs, io, mem};

use anyhow::{Context, Result};

pub const LIBRARY: &str = "libgantry.so";
pub const LOADER: &str = "libOpenCL.so.1";
pub const WITHOUT_LOADER: &str = "On Debian or Ubuntu:\n    sudo apt install ocl-icd-libopencl1";
const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

/// The loaders' variables that say where drivers are, the one that wins first.
pub const LOADER_VARIABLES: [&str; 3] =
    ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH", "OCL_ICD_FILENAMES"];

/// Where `make install`, the wheel and the Debian package put the library, in that order.
pub fn installed_libraries(prefix: &Path) -> impl Iterator<Item = PathBuf> {
    let registered = |root: &Path| named_by(&root.join("etc/OpenCL/vendors/gantry.icd")).ok();
    let pythons = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
    let wheels = pythons.map(|it| it.path().join("site-packages/pyopencl/.libs").join(LIBRARY));
    let own = registered(prefix).into_iter().chain([prefix.join("lib").join(LIBRARY)]);
    own.chain(wheels).chain(registered(Path::new("/")))
}

/// The library that a vendors file names.
fn named_by(icd: &Path) -> io::Result<PathBuf> {
    Ok(OsStr::from_bytes(fs::read(icd)?.trim_ascii()).into())
}

fn write_icd(folder: &Path, library: &Path) -> Result<PathBuf> {
    let (file, line) =
        (folder.join("gantry.icd"), [library.as_os_str().as_bytes(), b"\n"].concat());
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&file, line));
    written.with_context(|| format!("cannot write {}", file.display())).map(|()| file)
}

/// Makes `library` the only driver of `command`, by way of an empty `folder` that outlives it.
pub fn select_driver(command: &mut Command, library: &Path, folder: &Path) -> Result<()> {
    // A folder is the one way to name a driver that all loaders take, and take once.
    write_icd(folder, library)?;
    command.env("OCL_ICD_VENDORS", folder).env_remove("OCL_ICD_FILENAMES");
    // SAFETY: the hook makes one system call, which is allowed between `fork` and `exec`.
    unsafe {
        // Whoever ends this command means to end the program.
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
            Ok(())
        });
    }
    Ok(())
}

pub fn ignore_interrupts() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
}

/// As a shell would give it, and whether the shell would remark on it.
pub fn exit_code(status: ExitStatus) -> (u8, bool) {
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
    (code as u8, status.signal().is_some_and(|signal| signal != libc::SIGPIPE))
}

/// The path of the library that holds `function`.
pub fn file_of(function: *const c_void) -> String {
    // SAFETY: zeros are a valid record. If the call succeeds it has set the name to a C string that
    // lasts while the library is loaded.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        match libc::dladdr(function, &mut info) {
            0 => LOADER.into(),
            _ => CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned(),
        }
    }
}

/// Where the loader looks for drivers.
pub struct Vendors {
    /// The variable that moved it from the system's folder.
    variable: Option<&'static str>,
    place: PathBuf,
}

impl Vendors {
    pub fn read() -> Self {
        let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
        let variable = LOADER_VARIABLES[..2].iter().copied().find(is_set);
        Self {
            variable,
            place: variable.and_then(env::var_os).unwrap_or(SYSTEM_VENDORS.into()).into(),
        }
    }

    pub fn describe(&self) -> Vec<String> {
        let is_icd = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "icd");
        let listed = fs::read_dir(&self.place).into_iter().flatten().flatten();
        let paths = listed.map(|entry| entry.path()).chain([self.place.clone()]);
        let mut files: Vec<_> = paths.filter(is_icd).collect();
        files.sort();
        if files.is_empty() {
            let state = match &self.place {
                place if place.is_dir() => "has no .icd file",
                place if place.exists() => "is the library itself",
                _ => "does not exist",
            };
            return vec![format!("{} {state}", self.place.display())];
        }
        let describe = |file: PathBuf| match named_by(&file) {
            Ok(library) => {
                let is_missing = library.is_absolute() && !library.exists();
                let fault = if is_missing { ", which does not exist" } else { "" };
                format!("{} names {}{fault}", file.display(), library.display())
            }
            Err(why) => format!("{} cannot be read: {why}", file.display()),
        };
        files.into_iter().map(describe).collect()
    }

    /// Gives the place.
    pub fn register(&self, library: &Path) -> Result<String> {
        Ok(write_icd(&self.place, library)?.display().to_string())
    }

    /// Gives the places that named Gantry.
    pub fn unregister(&self) -> Result<Vec<String>> {
        let file = self.place.join("gantry.icd");
        if !file.exists() {
            return Ok(Vec::new());
        }
        fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        Ok(vec![file.display().to_string()])
    }

    pub fn remedy(&self, library: &Path) -> String {
        let library = library.to_string_lossy();
        let quoted = shlex::try_quote(&library).expect("a path has no NUL");
        let register = format!(
            "    sudo mkdir -p {SYSTEM_VENDORS}\n    \
             echo {quoted} | sudo tee {SYSTEM_VENDORS}/gantry.icd"
        );
        let unset = self.variable.map(|name| format!("    unset {name}\n")).unwrap_or_default();
        format!(
            "Programs do not find Gantry. To run one on it:\n    gantry run -- PROGRAM\n\
             To register it for all:\n{unset}{register}"
        )
    }
}
