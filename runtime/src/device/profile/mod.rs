//! Device profiles: the limits and capabilities of another device, which this one then keeps to.
//!
//! A profile only takes away. What it asks for beyond Gantry's own limits is cut down to them.

mod clinfo;
mod keys;
#[cfg(test)]
mod tests;

use std::io::ErrorKind;
use std::path::Path;
use std::sync::LazyLock;

use gantry_abi::GroupLimits;
use gantry_cl_headers::*;

use super::catalogue::{self, Version};
use crate::settings::{file, say, settings};

pub const SHIPPED: [(&str, &str); 2] =
    [("gpu", include_str!("gpu.txt")), ("minimum", include_str!("minimum.txt"))];

/// Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceProfile {
    /// If not, the limits on a kernel's arguments are only reported: code needs none of them.
    pub is_enforced: bool,
    pub device_type: cl_device_type,
    pub version: Version,
    /// The extensions and features that the device lacks.
    pub withheld: Vec<&'static str>,
    pub groups: GroupLimits,
    pub has_non_uniform_groups: bool,
    pub local_memory: u64,
    pub constant_buffer_size: u64,
    pub constant_arguments: u64,
    /// Of all the arguments of a kernel.
    pub parameter_size: u64,
    /// These two are also limited by the machine.
    pub global_memory: u64,
    pub allocation_size: u64,
    pub buffer_alignment: u64,
    pub has_unified_memory: bool,
    pub svm: cl_device_svm_capabilities,
    /// In pixels along each side.
    pub image_2d_size: u64,
    pub image_3d_size: u64,
}

impl Default for DeviceProfile {
    fn default() -> Self {
        Self {
            is_enforced: false,
            device_type: CL_DEVICE_TYPE_CPU,
            version: Version(3, 1),
            withheld: Vec::new(),
            groups: GroupLimits::default(),
            has_non_uniform_groups: true,
            local_memory: 256 << 10,
            constant_buffer_size: 4 << 20,
            constant_arguments: 64,
            parameter_size: 4096,
            global_memory: u64::MAX,
            allocation_size: u64::MAX,
            buffer_alignment: catalogue::BUFFER_ALIGNMENT as u64,
            has_unified_memory: true,
            svm: keys::SVM.iter().map(|(_, bit)| bit).sum(),
            image_2d_size: catalogue::IMAGE_2D_SIZE as u64,
            image_3d_size: 2048,
        }
    }
}

/// The one that this process keeps to.
#[inline]
pub fn profile() -> &'static DeviceProfile {
    static PROFILE: LazyLock<DeviceProfile> = LazyLock::new(|| {
        let loaded = settings().device_profile.as_deref().map(DeviceProfile::load);
        let complain = |why: String| say(&format!("ignoring GANTRY_DEVICE_PROFILE: {why}"));
        let profile = loaded.and_then(|it| it.map_err(complain).ok()).unwrap_or_default();
        DeviceProfile {
            device_type: settings().device_type.unwrap_or(profile.device_type),
            ..profile
        }
    });
    &PROFILE
}

impl DeviceProfile {
    /// `name` is that of a shipped profile, or else of a file.
    pub fn load(name: &Path) -> Result<Self, String> {
        let text = match shipped(&name.to_string_lossy()) {
            Ok(text) => text.into(),
            Err(unknown) => file::read(name).map_err(|why| match why.kind() {
                ErrorKind::NotFound => unknown.replacen("profile", "profile or file", 1),
                _ => format!("cannot read {name:?}: {why}"),
            })?,
        };
        Self::parse(&text).map_err(|why| format!("{}:{why}", name.display()))
    }

    /// An error starts with the number of its line.
    fn parse(text: &str) -> Result<Self, String> {
        let mut profile = Self { is_enforced: true, ..Self::default() };
        match clinfo::device(text) {
            Some(entries) => {
                entries?.iter().try_for_each(|entry| keys::apply_any(&mut profile, entry))
            }
            None => keys::apply_all(&mut profile, text),
        }?;
        profile.settle();
        Ok(profile)
    }

    /// Makes the parts agree with each other.
    fn settle(&mut self) {
        catalogue::withhold_dependents(&mut self.withheld);
        self.version = self.version.min(catalogue::latest_version(&self.withheld));
        if self.version < Version(2, 0) {
            catalogue::withhold_features_of_2_0(&mut self.withheld);
            (self.svm, self.has_non_uniform_groups) = (0, false);
        }
        self.groups.sides = self.groups.sides.map(|side| side.min(self.groups.items));
        self.allocation_size = self.allocation_size.min(self.global_memory);
    }
}

fn shipped(name: &str) -> Result<&'static str, String> {
    let found = SHIPPED.iter().find(|(known, _)| *known == name).map(|(_, text)| *text);
    found.ok_or_else(|| file::unknown("device profile", name, SHIPPED.map(|(name, _)| name)))
}
