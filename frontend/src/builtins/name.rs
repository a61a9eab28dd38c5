//! Names that are built from parts, such as `convert_int4_sat_rte` or `sub_group_reduce_add`.
//!
//! The table lists each under a stem, in which a capital letter stands for what varies.

use spirv::{FPRoundingMode, GroupOperation};

use crate::types::{Scalar, VECTOR_LANES};

/// What a name says beyond its stem.
#[derive(Clone, Copy, Debug)]
pub(super) struct Variant {
    pub lanes: u8,
    /// The element that a conversion gives.
    pub element: Scalar,
    pub saturate: bool,
    pub rounding: Option<FPRoundingMode>,
    pub scan: GroupOperation,
}

impl Variant {
    const PLAIN: Variant = Variant {
        lanes: 1,
        element: Scalar::Int,
        saturate: false,
        rounding: None,
        scan: GroupOperation::Reduce,
    };
}

/// Whether a name in the table stands for many: `convert_T`, `vloadN`, `work_group_SCAN_add`.
pub(super) fn is_stem(name: &str) -> bool {
    name.ends_with(['T', 'N']) || name.contains("SCAN")
}

/// The name under which the table lists `name`, and what else `name` says.
pub(super) fn parse(name: &str) -> Option<(String, Variant)> {
    if is_stem(name) {
        None
    } else if let Some(rest) = name.strip_prefix("convert_") {
        conversion(rest).map(|variant| ("convert_T".into(), variant))
    } else if name.starts_with("vload") || name.starts_with("vstore") {
        vector_access(name)
    } else if name.starts_with("intel_sub_group_block_") {
        let (stem, lanes) = split_lanes(name);
        (lanes != 3).then(|| (format!("{stem}N"), Variant { lanes, ..Variant::PLAIN }))
    } else {
        Some(collective(name).unwrap_or_else(|| (name.into(), Variant::PLAIN)))
    }
}

fn conversion(name: &str) -> Option<Variant> {
    let (name, rounding) = split_rounding(name);
    let unsaturated = name.strip_suffix("_sat");
    let (name, lanes) = split_lanes(unsaturated.unwrap_or(name));
    let element = Scalar::ELEMENTS.into_iter().find(|element| element.name() == name)?;
    let saturate = unsaturated.is_some();
    (element.is_integer() || !saturate).then_some(Variant {
        lanes,
        element,
        saturate,
        rounding,
        ..Variant::PLAIN
    })
}

fn vector_access(name: &str) -> Option<(String, Variant)> {
    let (name, rounding) = split_rounding(name);
    let (stem, lanes) = split_lanes(name);
    let of_halves = stem.ends_with("_half");
    let may_round = of_halves && stem.starts_with("vstore");
    ((of_halves || lanes > 1) && (may_round || rounding.is_none()))
        .then(|| (format!("{stem}N"), Variant { lanes, rounding, ..Variant::PLAIN }))
}

fn collective(name: &str) -> Option<(String, Variant)> {
    const SCANS: [(&str, GroupOperation); 3] = [
        ("_reduce_", GroupOperation::Reduce),
        ("_scan_inclusive_", GroupOperation::InclusiveScan),
        ("_scan_exclusive_", GroupOperation::ExclusiveScan),
    ];
    SCANS.into_iter().find_map(|(word, scan)| {
        let (group, operator) = name.split_once(word)?;
        let scan = match (group, scan) {
            ("sub_group_clustered", GroupOperation::Reduce) => GroupOperation::ClusteredReduce,
            ("sub_group_clustered", _) => return None,
            _ => scan,
        };
        Some((format!("{group}_SCAN_{operator}"), Variant { scan, ..Variant::PLAIN }))
    })
}

fn split_rounding(name: &str) -> (&str, Option<FPRoundingMode>) {
    match name.rsplit_once('_') {
        Some((rest, "rte")) => (rest, Some(FPRoundingMode::RTE)),
        Some((rest, "rtz")) => (rest, Some(FPRoundingMode::RTZ)),
        Some((rest, "rtp")) => (rest, Some(FPRoundingMode::RTP)),
        Some((rest, "rtn")) => (rest, Some(FPRoundingMode::RTN)),
        _ => (name, None),
    }
}

fn split_lanes(name: &str) -> (&str, u8) {
    let split = |lanes: u8| Some((name.strip_suffix(&lanes.to_string())?, lanes));
    VECTOR_LANES.into_iter().find_map(split).unwrap_or((name, 1))
}
