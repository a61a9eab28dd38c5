//! The keys of a device profile, and what each does with its value.

use gantry_abi::SUB_GROUP_SIZES;
use gantry_cl_headers::*;
use wildmatch::WildMatch;

use super::DeviceProfile;
use super::clinfo::Entry;
use crate::device::catalogue::{self, Version};
use crate::settings::{DEVICE_TYPES, file};

type Outcome<T = ()> = Result<T, String>;
type Setter = fn(&mut DeviceProfile, Value<'_>) -> Outcome;

pub const SVM: [(&str, cl_device_svm_capabilities); 4] = [
    ("CL_DEVICE_SVM_COARSE_GRAIN_BUFFER", CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
    ("CL_DEVICE_SVM_FINE_GRAIN_BUFFER", CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
    ("CL_DEVICE_SVM_FINE_GRAIN_SYSTEM", CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
    ("CL_DEVICE_SVM_ATOMICS", CL_DEVICE_SVM_ATOMICS),
];

/// Sets a field to the value, or to Gantry's own limit if that is lower.
macro_rules! limit {
    ($($field:ident).+) => {
        |it, value| Ok(it.$($field).+ = value.numbers()?[0].min(DeviceProfile::default().$($field).+))
    };
}

/// A key, the words that plain `clinfo` has for it, and its effect.
#[rustfmt::skip]
const KEYS: &[(&str, &str, Setter)] = &[
    ("BASE", "", |it, value| apply_all(it, super::shipped(value.text)?)),
    ("CL_DEVICE_TYPE", "Device Type", set_type),
    ("CL_DEVICE_VERSION", "Device Version", set_version),
    ("CL_DEVICE_MAX_WORK_GROUP_SIZE", "Max work group size", limit!(groups.items)),
    ("CL_DEVICE_MAX_WORK_ITEM_SIZES", "Max work item sizes", set_sides),
    ("SUB_GROUP_SIZE", "", set_sub_group_size),
    ("CL_DEVICE_WARP_SIZE_NV", "Warp size (NV)", set_sub_group_size),
    ("CL_DEVICE_WAVEFRONT_WIDTH_AMD", "Wavefront width (AMD)", set_sub_group_size),
    ("CL_DEVICE_SUB_GROUP_SIZES_INTEL", "Sub-group sizes (Intel)", set_sub_group_size),
    ("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", "Non-uniform work-groups",
        |it, value| value.truth().map(|has| it.has_non_uniform_groups = has)),
    ("CL_DEVICE_LOCAL_MEM_SIZE", "Local memory size", limit!(local_memory)),
    ("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", "Max constant buffer size", limit!(constant_buffer_size)),
    ("CL_DEVICE_MAX_CONSTANT_ARGS", "Max number of constant args", limit!(constant_arguments)),
    ("CL_DEVICE_MAX_PARAMETER_SIZE", "Max size of kernel argument", limit!(parameter_size)),
    ("CL_DEVICE_GLOBAL_MEM_SIZE", "Global memory size", limit!(global_memory)),
    ("CL_DEVICE_MAX_MEM_ALLOC_SIZE", "Max memory allocation", limit!(allocation_size)),
    ("CL_DEVICE_MEM_BASE_ADDR_ALIGN", "Alignment of base address", set_alignment),
    ("CL_DEVICE_HOST_UNIFIED_MEMORY", "Unified memory for Host and Device",
        |it, value| value.truth().map(|has| it.has_unified_memory = has)),
    ("CL_DEVICE_SVM_CAPABILITIES", "", set_svm),
    ("", "Coarse-grained buffer sharing", set_svm_bit::<CL_DEVICE_SVM_COARSE_GRAIN_BUFFER>),
    ("", "Fine-grained buffer sharing", set_svm_bit::<CL_DEVICE_SVM_FINE_GRAIN_BUFFER>),
    ("", "Fine-grained system sharing", set_svm_bit::<CL_DEVICE_SVM_FINE_GRAIN_SYSTEM>),
    ("", "Atomics", set_svm_bit::<CL_DEVICE_SVM_ATOMICS>),
    ("CL_DEVICE_IMAGE_SUPPORT", "Image support",
        |it, value| value.truth().map(|has| offer(it, "__opencl_c_images", has))),
    ("CL_DEVICE_IMAGE2D_MAX_WIDTH", "Max 2D image size", limit!(image_2d_size)),
    ("CL_DEVICE_IMAGE3D_MAX_WIDTH", "Max 3D image size", limit!(image_3d_size)),
    ("CL_DEVICE_EXTENSIONS", "Device Extensions", |it, value| keep_only(it, "cl_", value)),
    ("CL_DEVICE_OPENCL_C_FEATURES", "Device OpenCL C features",
        |it, value| keep_only(it, "__", value)),
    ("WITH", "", |it, value| switch(it, value, true)),
    ("WITHOUT", "", |it, value| switch(it, value, false)),
];

/// Applies a profile that someone wrote, in which every word must be known.
pub fn apply_all(profile: &mut DeviceProfile, text: &str) -> Outcome {
    file::lines(text).try_for_each(|(number, line)| {
        let is_gap = |c: char| c.is_whitespace() || c == '=';
        let (key, text) = line.split_once(is_gap).unwrap_or((line, ""));
        let Some((.., set)) = KEYS.iter().find(|row| row.0 == key && !key.is_empty()) else {
            return Err(format!("{number}: {}", file::unknown("key", key, names())));
        };
        let value = Value { text: text.trim_start_matches(is_gap), is_written: true };
        set(profile, value).map_err(|why| format!("{number}: {key}: {why}"))
    })
}

/// Applies an entry of `clinfo`, if it is of any use.
pub fn apply_any(profile: &mut DeviceProfile, Entry { line, key, value }: &Entry<'_>) -> Outcome {
    // So it marks a query that failed or does not apply.
    let is_blank = key.is_empty() || value.starts_with('<') || value == "0";
    match KEYS.iter().find(|row| [row.0, row.1].contains(key)).filter(|_| !is_blank) {
        Some((.., set)) => set(profile, Value { text: value, is_written: false })
            .map_err(|why| format!("{line}: {key}: {why}")),
        None => Ok(()),
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|row| row.0).filter(|name| !name.is_empty())
}

#[derive(Clone, Copy)]
struct Value<'a> {
    text: &'a str,
    /// By a person, who may have misspelt it.
    is_written: bool,
}

impl<'a> Value<'a> {
    fn expected(self, what: &str) -> String {
        format!("expected {what}, not {:.80?}", self.text)
    }

    /// Without the remark in brackets that `clinfo` may add.
    fn words(self) -> impl Iterator<Item = &'a str> {
        let bare = self.text.split('(').next().unwrap_or_default();
        bare.split([' ', '\t', ',', '|']).filter(|word| !word.is_empty())
    }

    /// At least one, and none is 0.
    fn numbers(self) -> Outcome<Vec<u64>> {
        const UNITS: [(&str, u64); 6] =
            [("", 0), ("bits", 0), ("pixels", 0), ("KiB", 10), ("MiB", 20), ("GiB", 30)];
        let text = Vec::from_iter(self.words()).join("x");
        let digits = text.trim_end_matches(char::is_alphabetic);
        let unit = UNITS.iter().find(|unit| unit.0 == text[digits.len()..].trim_start_matches('x'));
        let number = |digits: &str| {
            digits.parse::<u64>().ok().filter(|&it| it > 0)?.checked_mul(1 << unit?.1)
        };
        let numbers: Option<_> = digits.split('x').map(number).collect();
        numbers.ok_or_else(|| self.expected("a positive number, perhaps in KiB, MiB or GiB"))
    }

    fn truth(self) -> Outcome<bool> {
        match self.words().next().unwrap_or_default().to_lowercase().as_str() {
            "yes" | "cl_true" => Ok(true),
            "no" | "cl_false" => Ok(false),
            _ => Err(self.expected("yes or no")),
        }
    }

    /// The extensions and features of Gantry's that it lists.
    fn capabilities(self) -> Outcome<Vec<&'static str>> {
        let mut listed = Vec::new();
        // `clinfo` puts a version after a feature.
        for word in self.text.split([' ', '\t', ',', ':']).filter(|word| !word.is_empty()) {
            let (pattern, before) = (WildMatch::new(word), listed.len());
            listed.extend(catalogue::names().filter(|name| pattern.matches(name)));
            if listed.len() == before && self.is_written {
                return Err(file::unknown("extension or feature", word, catalogue::names()));
            }
        }
        Ok(listed)
    }
}

fn set_type(profile: &mut DeviceProfile, value: Value<'_>) -> Outcome {
    let bits = |word: &str| {
        let word = word.trim_start_matches("CL_DEVICE_TYPE_");
        DEVICE_TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|it| it.1)
    };
    let bits = value.words().filter_map(bits).reduce(|all, bits| all | bits);
    profile.device_type = bits.ok_or_else(|| value.expected("cpu, gpu, accelerator or all"))?;
    Ok(())
}

fn set_version(profile: &mut DeviceProfile, value: Value<'_>) -> Outcome {
    let parse = |word: &str| {
        let (major, minor) = word.split_once('.')?;
        Some(Version(major.parse().ok().filter(|&it| it > 0)?, minor.parse().ok()?))
    };
    let version = value.words().find(|&word| word != "OpenCL").and_then(parse);
    profile.version = version.ok_or_else(|| value.expected("a version such as 1.2"))?;
    Ok(())
}

fn set_sides(profile: &mut DeviceProfile, value: Value<'_>) -> Outcome {
    profile.groups.sides =
        value.numbers()?.try_into().map_err(|_| value.expected("three sizes"))?;
    Ok(())
}

fn set_sub_group_size(profile: &mut DeviceProfile, value: Value<'_>) -> Outcome {
    let asked = value.numbers()?.into_iter().max().filter(|size| size.is_power_of_two());
    let fits = |&size: &u32| Some(u64::from(size)) <= asked;
    let size = SUB_GROUP_SIZES.into_iter().rfind(fits);
    profile.groups.sub_group_size = size.ok_or_else(|| value.expected("4, 8, 16 or 32"))?;
    Ok(())
}

fn set_alignment(profile: &mut DeviceProfile, value: Value<'_>) -> Outcome {
    let bits = Some(value.numbers()?[0]).filter(|&it| it.is_power_of_two() && it <= 1 << 20);
    let bytes = bits.ok_or_else(|| value.expected("a power of two, in bits"))? / 8;
    profile.buffer_alignment = bytes.max(catalogue::BUFFER_ALIGNMENT as u64);
    Ok(())
}

fn set_svm(profile: &mut DeviceProfile, value: Value<'_>) -> Outcome {
    profile.svm = value.words().try_fold(0, |bits, word| {
        let known = SVM.iter().find(|(name, _)| *name == word).map(|(_, bit)| bits | bit);
        known.ok_or_else(|| file::unknown("capability", word, SVM.map(|(name, _)| name)))
    })?;
    Ok(())
}

fn set_svm_bit<const BIT: u64>(profile: &mut DeviceProfile, value: Value<'_>) -> Outcome {
    value.truth().map(|has| profile.svm &= if has { !0 } else { !BIT })
}

fn offer(profile: &mut DeviceProfile, name: &'static str, has: bool) {
    profile.withheld.retain(|&other| other != name);
    profile.withheld.extend((!has && !catalogue::INDISPENSABLE.contains(&name)).then_some(name));
}

fn keep_only(profile: &mut DeviceProfile, prefix: &str, value: Value<'_>) -> Outcome {
    let listed = value.capabilities()?;
    let of_the_kind = catalogue::names().filter(|name| name.starts_with(prefix));
    of_the_kind.for_each(|name| offer(profile, name, listed.contains(&name)));
    Ok(())
}

fn switch(profile: &mut DeviceProfile, value: Value<'_>, has: bool) -> Outcome {
    let listed = value.capabilities()?.into_iter().flat_map(catalogue::synonyms);
    listed.for_each(|name| offer(profile, name, has));
    Ok(())
}
