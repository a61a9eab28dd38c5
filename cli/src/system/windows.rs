//! How loaders find drivers on Windows, and how a program ends there.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs, ptr};

use anyhow::{Context, Result};
use windows_registry::{HSTRING, LOCAL_MACHINE};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::UI::Shell::IsUserAnAdmin;

pub const LIBRARY: &str = "gantry.dll";
pub const LOADER: &str = "OpenCL.dll";
pub const WITHOUT_LOADER: &str = "To run one without it:\n    gantry run -- PROGRAM";
pub const LOADER_VARIABLES: [&str; 1] = ["OCL_ICD_FILENAMES"];

/// Of the local machine. Each value is named for a library, and is 0 if that is to be loaded.
const VENDORS: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";

/// Every package has the library beside the command.
pub fn installed_libraries(_prefix: &Path) -> impl Iterator<Item = PathBuf> {
    std::iter::empty()
}

/// The machine may have no loader, and an administrator's ignores its variable. So the library
/// itself takes the loader's name, in a `folder` that is searched before the system's.
pub fn select_driver(command: &mut Command, library: &Path, folder: &Path) -> Result<()> {
    let copy = folder.join(LOADER);
    fs::copy(library, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
    // SAFETY: the string ends with a NUL. Children inherit the setting.
    unsafe { SetDllDirectoryW(HSTRING::from(folder).as_ptr()) };
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([folder.into()].into_iter().chain(env::split_paths(&path)))?;
    // The variable is for a program that brings a loader of its own.
    command.env("PATH", path).env("OCL_ICD_FILENAMES", library);
    // SAFETY: the call takes nothing.
    if unsafe { IsUserAnAdmin() } != 0 && Vendors::read().ours().next().is_none() {
        eprintln!(
            "gantry: for an administrator, a program that brings its own loader, as PyOpenCL does, \
             finds Gantry only after `gantry install`"
        );
    }
    Ok(())
}

pub fn ignore_interrupts() {
    // SAFETY: no handler is installed.
    unsafe { SetConsoleCtrlHandler(None, 1) };
}

/// One that does not fit a byte is most likely an exception's, and is remarked on.
pub fn exit_code(status: ExitStatus) -> (u8, bool) {
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    (code.unwrap_or(u8::MAX), code.is_none())
}

pub fn file_of(function: *const c_void) -> String {
    let (mut module, mut name) = (ptr::null_mut(), [0; 1024]);
    // SAFETY: with this flag the name is any address within a module, and the size is the buffer's.
    let length = unsafe {
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, function.cast(), &mut module);
        GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32)
    };
    String::from_utf16_lossy(&name[..length as usize])
}

/// The libraries that the registry names.
pub struct Vendors(Vec<String>);

impl Vendors {
    pub fn read() -> Self {
        let names =
            LOCAL_MACHINE.open(VENDORS).and_then(|key| Ok(key.values()?.map(|it| it.0).collect()));
        Self(names.unwrap_or_default())
    }

    pub fn describe(&self) -> Vec<String> {
        let fault = |name| if Path::new(name).exists() { "" } else { ", which does not exist" };
        self.0.iter().map(|name| format!("the registry names {name}{}", fault(name))).collect()
    }

    /// In place of any other copy of Gantry.
    pub fn register(&self, library: &Path) -> Result<String> {
        self.unregister()?;
        change(|key| key.set_u32(library.to_string_lossy(), 0))
    }

    pub fn unregister(&self) -> Result<Vec<String>> {
        self.ours().map(|name| change(|key| key.remove_value(name))).collect()
    }

    fn ours(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|name| {
            Path::new(name).file_name().is_some_and(|it| it.eq_ignore_ascii_case(LIBRARY))
        })
    }

    pub fn remedy(&self, _library: &Path) -> String {
        "Programs do not find Gantry. To run one on it:\n    gantry run -- PROGRAM\n\
         To register it for all, as an administrator:\n    gantry install"
            .into()
    }
}

fn change(
    how: impl FnOnce(windows_registry::Key) -> windows_registry::Result<()>,
) -> Result<String> {
    let place = format!(r"HKEY_LOCAL_MACHINE\{VENDORS}");
    let changed = LOCAL_MACHINE.create(VENDORS).and_then(how);
    changed.with_context(|| format!("cannot change {place}, which needs an administrator"))?;
    Ok(place)
}
