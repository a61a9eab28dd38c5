//! The built-in functions of OpenCL C: their names, signatures, accuracy and SPIR-V.
//!
//! No prototypes are parsed. Each function is a [`Row`] of a static table, whose signatures are
//! patterns over a type `T`. [`lookup`] finds the row, [`resolve`] picks the overload as clang
//! would, and [`lower`] writes the instructions that llvm-spirv would.

mod lower;
mod name;
mod overload;
mod pattern;
mod table;
#[cfg(test)]
mod tests;

use spirv::Capability;

use self::lower::Recipe;
pub use self::lower::{Lowering, lower};
use self::name::Variant;
pub use self::overload::{Argument, Mismatch, Overload, resolve};
use self::pattern::{Signature, TypeSet};
use crate::options::{Options, Version};
use crate::types::Scalar;

/// One function, with all its overloads.
#[derive(Debug)]
pub struct Row {
    pub names: &'static [&'static str],
    /// What `T` may be.
    types: TypeSet,
    signatures: &'static [Signature],
    recipe: Recipe,
    accuracy: Accuracy,
}

/// The greatest error that the specification allows, in units in the last place.
#[derive(Clone, Copy, Debug)]
enum Accuracy {
    /// Not a bound in ulps, or none at all.
    Other,
    /// Exact, or correctly rounded.
    Exact,
    /// For `float` and `double`, and for `half`.
    Ulp(f64, f64),
}

impl Row {
    /// The greatest error allowed on `element`, in ulps, if the specification states one that way.
    /// Zero demands the correctly rounded result.
    pub fn max_ulp(&self, element: Scalar) -> Option<f64> {
        match self.accuracy {
            _ if !element.is_float() || !self.types.elements.contains(&element) => None,
            Accuracy::Other => None,
            Accuracy::Exact => Some(0.0),
            Accuracy::Ulp(_, half) if element == Scalar::Half => Some(half),
            Accuracy::Ulp(wide, _) => Some(wide),
        }
    }
}

/// Rows that become available together.
#[derive(Debug)]
struct Section {
    needs: Needs,
    /// What a module that uses them declares.
    capabilities: &'static [Capability],
    spirv_extension: Option<&'static str>,
    rows: &'static [Row],
}

#[derive(Clone, Copy, Debug)]
enum Needs {
    Nothing,
    Since(Version),
    Feature(&'static str),
    Extension(&'static str),
    /// A feature, or an extension that brings it to every version.
    Either(&'static str, &'static str),
    /// Nothing here, but other drivers have it only since this version.
    ElsewhereSince(Version),
}

impl Needs {
    fn is_met(self, options: &Options) -> bool {
        match self {
            Needs::Nothing | Needs::ElsewhereSince(_) => true,
            Needs::Since(version) => options.version >= version,
            Needs::Feature(name) => options.has_feature(name),
            Needs::Extension(name) => options.device.has(name),
            Needs::Either(feature, extension) => {
                options.has_feature(feature) || options.device.has(extension)
            }
        }
    }
}

/// The overloads that go by one name.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    section: &'static Section,
    row: &'static Row,
    variant: Variant,
}

impl Family {
    /// Whether other drivers have it in this version too.
    pub(crate) fn is_portable(self, version: Version) -> bool {
        !matches!(self.section.needs, Needs::ElsewhereSince(first) if version < first)
    }
}

/// The built-in function called `name`, if programs built with `options` have it.
pub fn lookup(name: &str, options: &Options) -> Option<Family> {
    find(name).filter(|family| family.section.needs.is_met(options))
}

/// The same, whatever the version.
pub(crate) fn find(name: &str) -> Option<Family> {
    let (stem, variant) = name::parse(name)?;
    table::sections().find_map(|section| {
        let row = section.rows.iter().find(|row| row.names.contains(&stem.as_str()))?;
        Some(Family { section, row, variant })
    })
}

/// Every row of the table.
pub fn rows() -> impl Iterator<Item = &'static Row> {
    table::sections().flat_map(|section| section.rows)
}

/// The names that are spelled out in the table, to suggest in place of a misspelt one.
pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    rows().flat_map(|row| row.names).copied().filter(|name| !name::is_stem(name))
}
