//! What the device claims to support: the catalogue, less what its profile withholds. Queries and
//! checks of API calls ask here.

use std::sync::LazyLock;

use gantry_cl_headers::{CL_INVALID_OPERATION, cl_version};
use gantry_frontend::features as language;

pub use super::catalogue::Version;
use super::{catalogue, profile};
use crate::{Result, ensure};

pub const IMAGES: &str = "__opencl_c_images";
pub const PIPES: &str = "__opencl_c_pipes";
pub const DEVICE_ENQUEUE: &str = "__opencl_c_device_enqueue";
pub const IL: &str = "cl_khr_il_program";

pub fn opencl() -> Version {
    profile().version
}

/// The platform lists them too, because all of its devices have them.
pub fn extensions() -> impl Iterator<Item = (&'static str, cl_version)> {
    catalogue::extensions().filter(|(name, _)| has(name))
}

/// The optional features of OpenCL C 3.0 and later.
pub fn opencl_c_features() -> impl Iterator<Item = &'static str> {
    language::FEATURES.iter().copied().filter(|name| has(name))
}

/// Whether the device has an extension or a feature of the catalogue.
pub fn has(name: &str) -> bool {
    debug_assert!(catalogue::names().any(|known| known == name), "{name} is not in the catalogue");
    !profile().withheld.contains(&name)
}

/// An extension brings them to devices that are too old for the feature.
pub fn has_sub_groups() -> bool {
    has("__opencl_c_subgroups") || has("cl_intel_subgroups")
}

/// Refuses a call that belongs to a feature which the device lacks.
pub fn require(name: &str) -> Result<()> {
    ensure!(has(name), CL_INVALID_OPERATION, "the device lacks the feature {name}");
    Ok(())
}

/// Refuses a call that came with `version`, if the device is older.
pub fn require_version(version: Version) -> Result<()> {
    let own = opencl();
    ensure!(
        own >= version,
        CL_INVALID_OPERATION,
        "it needs OpenCL {version}, and the device has {own}"
    );
    Ok(())
}

pub fn spirv() -> impl Iterator<Item = Version> {
    (0..=6).map(|minor| Version(1, minor)).filter(|_| has(IL))
}

/// The device as the front end sees it.
pub fn language() -> language::Device {
    static VERSIONS: LazyLock<Vec<gantry_frontend::Version>> = LazyLock::new(|| {
        let has_2_0 = opencl().0 == 2 || catalogue::has_opencl_c_2_0(&profile().withheld);
        let is_offered = |version: Version| version <= opencl() && (version.0 != 2 || has_2_0);
        let all = gantry_frontend::Version::ALL.into_iter();
        all.filter(|it| is_offered(Version(it.major(), it.minor()))).collect()
    });
    language::Device { versions: &VERSIONS, withheld: &profile().withheld }
}

/// The versions of OpenCL C that programs may ask for.
pub fn opencl_c() -> impl Iterator<Item = Version> {
    language().versions.iter().map(|version| Version(version.major(), version.minor()))
}

/// The latest version of OpenCL C that includes all of the earlier ones, which 3.0 does not.
pub fn compatible_opencl_c() -> Version {
    opencl_c().filter(|&version| version < Version(3, 0)).fold(Version(1, 0), Version::max)
}
