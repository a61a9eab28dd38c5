//! The macros that every program starts with. Each is looked up when a program first names it, so
//! the others cost nothing.

use std::f64::consts;

use super::query::Query;
use super::type_macros;
use crate::features::GLOBAL_VARIABLE_SIZE;
use crate::gnu::FLOAT_CLASSES;
use crate::options::{Options, Version};

/// A macro whose value depends on where it is used.
#[derive(Clone, Copy)]
pub(super) enum Dynamic {
    File,
    FileName,
    IncludeLevel,
    Line,
    Counter,
    /// Counts as defined, but only `#if` gives it a value.
    HasInclude,
    Query(Query),
}

impl Dynamic {
    pub fn named(name: &str) -> Option<Dynamic> {
        match name {
            "__FILE__" => Some(Dynamic::File),
            "__LINE__" => Some(Dynamic::Line),
            "__COUNTER__" => Some(Dynamic::Counter),
            "__FILE_NAME__" => Some(Dynamic::FileName),
            "__INCLUDE_LEVEL__" => Some(Dynamic::IncludeLevel),
            "__has_include" | "__has_include_next" => Some(Dynamic::HasInclude),
            _ => Query::named(name).map(Dynamic::Query),
        }
    }
}

/// The definition of `name`, as it would follow `#define`.
pub(super) fn definition(name: &str, options: &Options) -> Option<String> {
    if let Some((parameters, body)) = function_like(name, options) {
        return Some(format!("{name}({parameters}) {body}"));
    }
    if let Some(stem) = name.strip_suffix("_C") {
        let suffix = type_macros::body(&format!("{stem}_C_SUFFIX__"));
        if let Some(suffix) = suffix {
            let paste = if suffix.is_empty() { "" } else { "##" };
            return Some(format!("{name}(value) value{paste}{suffix}"));
        }
    }
    let body = if is_flag(name, options) {
        "1".into()
    } else if let Some(body) = limit(name).or_else(|| constant(name)) {
        body.into()
    } else if name == "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE" && options.version >= Version::Cl20 {
        GLOBAL_VARIABLE_SIZE.to_string()
    } else if let Some(body) = enqueue_constant(name)
        && options.has_feature("__opencl_c_device_enqueue")
    {
        body.into()
    } else {
        version(name, options)
            .or_else(|| image_format(name))
            .or_else(|| math_constant(name))
            .or_else(|| builtin_argument(name))
            .or_else(|| type_macros::body(name))?
    };
    Some(format!("{name} {body}"))
}

fn function_like(name: &str, options: &Options) -> Option<(&'static str, &'static str)> {
    match name {
        "kernel_exec" | "__kernel_exec" => Some((
            "size, type",
            "__kernel __attribute__((work_group_size_hint(size, 1, 1), vec_type_hint(type)))",
        )),
        "ATOMIC_VAR_INIT" if options.version >= Version::Cl20 => Some(("value", "(value)")),
        _ => None,
    }
}

/// Whether `name` is defined as 1.
fn is_flag(name: &str, options: &Options) -> bool {
    match name {
        "__ENDIAN_LITTLE__" | "__LITTLE_ENDIAN__" | "__LP64__" | "_LP64" | "__GANTRY__" => true,
        "__STDC__" | "__STDC_HOSTED__" | "__STDC_UTF_16__" | "__STDC_UTF_32__" => true,
        "__STRICT_ANSI__" | "__NO_MATH_ERRNO__" | "__opencl_c_int64" => true,
        "__BLOCKS__" => options.has_feature("__opencl_c_device_enqueue"),
        "__OPTIMIZE__" => !options.opt_disable,
        "__NO_INLINE__" => options.opt_disable,
        "__IMAGE_SUPPORT__" => options.device.has("__opencl_c_images"),
        "__FAST_RELAXED_MATH__" | "__FAST_MATH__" => options.math.fast_relaxed_math,
        "__FINITE_MATH_ONLY__" => options.math.finite_math_only,
        _ if name.starts_with("__opencl_c_") => options.has_feature(name),
        _ => name.starts_with("cl_") && options.device.has(name),
    }
}

fn version(name: &str, options: &Options) -> Option<String> {
    let version = match name {
        "__OPENCL_VERSION__" => options.device.version(),
        "__OPENCL_C_VERSION__" => options.version,
        _ => {
            let digits = name.strip_prefix("CL_VERSION_")?;
            Version::ALL
                .into_iter()
                .find(|it| digits == format!("{}_{}", it.major(), it.minor()))?
        }
    };
    Some((version as u32).to_string())
}

/// `M_PI` and its kind: `double`, or with `_F` or `_H`, `float` or `half`.
fn math_constant(name: &str) -> Option<String> {
    let name = name.strip_prefix("M_")?;
    let (stem, suffix) = match name.rsplit_once('_') {
        Some((stem, "F")) => (stem, "f"),
        Some((stem, "H")) => (stem, "h"),
        _ => (name, ""),
    };
    let value = match stem {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}

/// A class for `__builtin_isfpclass`, or a scope for `__scoped_atomic_*`.
fn builtin_argument(name: &str) -> Option<String> {
    const SCOPES: [&str; 5] = ["SYSTEM", "DEVICE", "WRKGRP", "WVFRNT", "SINGLE"];
    let index = |prefix, names: &[&str]| {
        name.strip_prefix(prefix).and_then(|name| names.iter().position(|&known| known == name))
    };
    let class = index("__FPCLASS_", &FLOAT_CLASSES).map(|bit| 1 << bit);
    class.or(index("__MEMORY_SCOPE_", &SCOPES)).map(|value| value.to_string())
}

/// A channel order or channel type. Each list is in the order of the API's numbers.
fn image_format(name: &str) -> Option<String> {
    const ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH \
        DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR";
    const TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 \
        UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
        UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2";
    let name = name.strip_prefix("CLK_")?;
    let mut numbered = (0x10b0..).zip(ORDERS.split(' ')).chain((0x10d0..).zip(TYPES.split(' ')));
    numbered.find(|&(_, known)| known == name).map(|(number, _)| format!("{number:#x}"))
}

pub(super) fn limit(name: &str) -> Option<&'static str> {
    Some(match name {
        "CHAR_BIT" | "__CHAR_BIT__" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-128)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32768)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",

        "FLT_RADIX" | "DBL_RADIX" | "HALF_RADIX" => "2",
        "INFINITY" | "HUGE_VALF" => "(__builtin_inff())",
        "HUGE_VAL" => "(__builtin_inf())",
        "NAN" => "(__builtin_nanf(\"0x3fffff\"))",

        "HALF_DIG" => "3",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN_10_EXP" => "(-4)",
        "HALF_MIN_EXP" => "(-13)",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1p-14h",
        "HALF_EPSILON" => "0x1p-10h",

        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_MAX" | "MAXFLOAT" => "0x1.fffffep127f",
        "FLT_MIN" => "0x1p-126f",
        "FLT_EPSILON" => "0x1p-23f",

        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_MAX" => "0x1.fffffffffffffp1023",
        "DBL_MIN" => "0x1p-1022",
        "DBL_EPSILON" => "0x1p-52",
        _ => return None,
    })
}

fn constant(name: &str) -> Option<&'static str> {
    Some(match name {
        "NULL" => "((void *)0)",
        // Were these absent, comparing the byte order with either would hold.
        "__BYTE_ORDER__" | "__ORDER_LITTLE_ENDIAN__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        "__ORDER_PDP_ENDIAN__" => "3412",
        "__BIGGEST_ALIGNMENT__" => "16",
        "__FINITE_MATH_ONLY__" => "0",
        "__USER_LABEL_PREFIX__" => "",
        "__BASE_FILE__" => "\"<source>\"",
        "__VERSION__" => concat!("\"Gantry ", env!("CARGO_PKG_VERSION"), "\""),
        "__STDC_VERSION__" => "199901L",
        // C allows any valid date when none is at hand, and builds stay reproducible.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "__TIMESTAMP__" => "\"Thu Jan  1 00:00:00 1970\"",

        "__ATOMIC_RELAXED" | "__OPENCL_MEMORY_SCOPE_WORK_ITEM" => "0",
        "__ATOMIC_CONSUME" | "__OPENCL_MEMORY_SCOPE_WORK_GROUP" => "1",
        "__ATOMIC_ACQUIRE" | "__OPENCL_MEMORY_SCOPE_DEVICE" => "2",
        "__ATOMIC_RELEASE" | "__OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES" => "3",
        "__ATOMIC_ACQ_REL" | "__OPENCL_MEMORY_SCOPE_SUB_GROUP" => "4",
        "__ATOMIC_SEQ_CST" => "5",
        "ATOMIC_FLAG_INIT" => "0",
        "CLK_NULL_RESERVE_ID" => "((reserve_id_t)0)",

        "CLK_LOCAL_MEM_FENCE" => "1",
        "CLK_GLOBAL_MEM_FENCE" => "2",
        "CLK_IMAGE_MEM_FENCE" => "4",

        "CLK_NORMALIZED_COORDS_FALSE" => "0",
        "CLK_NORMALIZED_COORDS_TRUE" => "1",
        "CLK_ADDRESS_NONE" => "0",
        "CLK_ADDRESS_CLAMP_TO_EDGE" => "2",
        "CLK_ADDRESS_CLAMP" => "4",
        "CLK_ADDRESS_REPEAT" => "6",
        "CLK_ADDRESS_MIRRORED_REPEAT" => "8",
        "CLK_FILTER_NEAREST" => "0x10",
        "CLK_FILTER_LINEAR" => "0x20",
        _ => return None,
    })
}

fn enqueue_constant(name: &str) -> Option<&'static str> {
    Some(match name {
        "CLK_NULL_QUEUE" => "((queue_t)0)",
        "CLK_NULL_EVENT" => "((clk_event_t)0)",
        "CLK_SUCCESS" | "CL_COMPLETE" | "CLK_ENQUEUE_FLAGS_NO_WAIT" => "0",
        "CL_RUNNING" | "CLK_ENQUEUE_FLAGS_WAIT_KERNEL" | "CLK_PROFILING_COMMAND_EXEC_TIME" => "1",
        "CL_SUBMITTED" | "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP" => "2",
        "CL_QUEUED" | "MAX_WORK_DIM" => "3",
        "CLK_OUT_OF_RESOURCES" => "(-5)",
        "CLK_INVALID_ARG_SIZE" => "(-51)",
        "CLK_INVALID_EVENT_WAIT_LIST" => "(-57)",
        "CLK_EVENT_ALLOCATION_FAILURE" => "(-100)",
        "CLK_ENQUEUE_FAILURE" => "(-101)",
        "CLK_INVALID_QUEUE" => "(-102)",
        "CLK_INVALID_NDRANGE" => "(-160)",
        "CLK_DEVICE_QUEUE_FULL" => "(-161)",
        _ => return None,
    })
}
