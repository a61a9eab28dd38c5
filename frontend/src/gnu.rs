//! The built-ins of GNU C and clang, by name: the one table behind the checker and `__has_builtin`.

use std::ops::RangeInclusive;

use crate::ast::BinaryOp;
use crate::types::MAX_LANES;
use crate::types::Scalar::{self, *};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    /// Takes a type or an object, so the parser reads its arguments.
    Syntactic(Syntactic),
    Inquiry(Inquiry),
    /// Without a type, it takes any unsigned one, and perhaps a result for zero.
    Count(Count, Option<Scalar>),
    Bits(Bits, Scalar),
    /// Without a type, each operand and the result may have its own.
    Overflow(BinaryOp, Option<Scalar>),
    Carry(BinaryOp, Scalar),
    Math(Math),
    Shuffle,
    Reduce(Update),
    /// The function of OpenCL C for integers, and the one for floats.
    Elementwise(&'static str, &'static str),
    Memory(Memory),
    Atomic(Dialect, Atomic),
    Printf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntactic {
    AddressOf,
    AsType,
    BitCast,
    ChooseExpr,
    ConvertVector,
    OffsetOf,
    TypesCompatible,
    VectorElements,
}

/// Asks the compiler something, or tells it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inquiry {
    /// Gives some value of its argument's type.
    Arbitrary,
    Assume,
    ClassifyType,
    Column,
    Expect,
    File,
    FileName,
    Function,
    /// Gives its first argument.
    Identity,
    IsConstant,
    IsLockFree,
    Line,
    ObjectSize,
    RoundingMode,
    StringLength,
    StringOrder,
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    LeadingZeros,
    TrailingZeros,
    Ones,
    Parity,
    FirstSet,
    RedundantSigns,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bits {
    Abs,
    Reverse,
    RotateLeft,
    RotateRight,
    SwapBytes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Math {
    Infinity(Scalar),
    Nan {
        scalar: Scalar,
        is_quiet: bool,
    },
    /// A function of OpenCL C on this type, perhaps with its result converted.
    Library(&'static str, Scalar, Option<Scalar>),
    /// A function of OpenCL C on whichever type its arguments have.
    Test(&'static str),
    InfinitySign,
    Classify,
    /// Whether a value is in one of these classes, or else of those that an argument gives.
    InClasses(Option<u32>),
    /// Every value is its own canonical form.
    Canonical(Scalar),
}

/// The classes of floating-point values, in the order of their bits in a mask.
pub const FLOAT_CLASSES: [&str; 10] = [
    "SNAN",
    "QNAN",
    "NEGINF",
    "NEGNORMAL",
    "NEGSUBNORMAL",
    "NEGZERO",
    "POSZERO",
    "POSSUBNORMAL",
    "POSNORMAL",
    "POSINF",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    AlignDown,
    AlignUp,
    IsAligned,
    AssumeAligned,
    Clear,
    Compare,
    Copy,
    Fill,
    Move,
    Load,
    LoadHalf(Scalar),
    Store,
    StoreHalf(Scalar),
    Prefetch,
}

/// How two values become one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Update {
    Binary(BinaryOp),
    Nand,
    /// `min` or `max`, and whether it is signed, if the operands' type does not decide that.
    Extreme(&'static str, Option<bool>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// `__sync_`: sequentially consistent.
    Sync,
    /// `__atomic_`, with values.
    Direct,
    /// `__atomic_`, with the addresses of values.
    Indirect,
    /// `__c11_atomic_`, `__opencl_atomic_` and `__hip_atomic_`.
    Typed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Atomic {
    Load,
    Store,
    Exchange,
    /// Updates the expected value in memory, and tells whether it swapped.
    CompareExchange,
    /// Takes the expected value, and gives the old one or else whether it swapped.
    CompareAndSwap {
        gives_old: bool,
    },
    Update {
        update: Update,
        gives_old: bool,
    },
    TestAndSet,
    Clear,
    ThreadFence,
    SignalFence,
}

/// Those of C's math functions that OpenCL C has under the same name.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc \
    exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma log \
    log10 log1p log2 logb modf nextafter pow remainder remquo rint round sin sinh sqrt tan tanh \
    tgamma trunc";

const TESTS: &str = "isfinite isgreater isgreaterequal isinf isless islessequal islessgreater \
    isnan isnormal isunordered signbit";

pub fn lookup(name: &str) -> Option<Builtin> {
    let (family, name) = name.strip_prefix("__")?.split_once('_')?;
    match family {
        "builtin" => fixed(name)
            .or_else(|| on_bits(name))
            .or_else(|| checked(name))
            .or_else(|| on_lanes(name))
            .or_else(|| math(name).map(Builtin::Math)),
        "sync" => sync(name).map(|atomic| Builtin::Atomic(Dialect::Sync, atomic)),
        "atomic" => atomic(name),
        "scoped" => atomic(name.strip_prefix("atomic_")?),
        "arithmetic" if name == "fence" => Some(Builtin::Inquiry(Inquiry::Identity)),
        "c11" | "hip" | "opencl" => typed_atomic(name.strip_prefix("atomic_")?),
        _ => None,
    }
}

fn fixed(name: &str) -> Option<Builtin> {
    use Builtin as B;
    Some(match name {
        "addressof" => B::Syntactic(Syntactic::AddressOf),
        "astype" => B::Syntactic(Syntactic::AsType),
        "bit_cast" => B::Syntactic(Syntactic::BitCast),
        "choose_expr" => B::Syntactic(Syntactic::ChooseExpr),
        "convertvector" => B::Syntactic(Syntactic::ConvertVector),
        "offsetof" => B::Syntactic(Syntactic::OffsetOf),
        "types_compatible_p" => B::Syntactic(Syntactic::TypesCompatible),
        "vectorelements" => B::Syntactic(Syntactic::VectorElements),

        "annotation" => B::Inquiry(Inquiry::Identity),
        "assume" | "assume_separate_storage" => B::Inquiry(Inquiry::Assume),
        "classify_type" => B::Inquiry(Inquiry::ClassifyType),
        "constant_p" => B::Inquiry(Inquiry::IsConstant),
        "expect" | "expect_with_probability" | "unpredictable" => B::Inquiry(Inquiry::Expect),
        "flt_rounds" => B::Inquiry(Inquiry::RoundingMode),
        "object_size" | "dynamic_object_size" => B::Inquiry(Inquiry::ObjectSize),
        "nondeterministic_value" => B::Inquiry(Inquiry::Arbitrary),
        "strcmp" => B::Inquiry(Inquiry::StringOrder),
        "strlen" => B::Inquiry(Inquiry::StringLength),
        "COLUMN" => B::Inquiry(Inquiry::Column),
        "FILE" => B::Inquiry(Inquiry::File),
        "FILE_NAME" => B::Inquiry(Inquiry::FileName),
        "FUNCTION" => B::Inquiry(Inquiry::Function),
        "LINE" => B::Inquiry(Inquiry::Line),
        "unreachable" | "trap" | "debugtrap" => B::Inquiry(Inquiry::Unreachable),

        "align_down" => B::Memory(Memory::AlignDown),
        "align_up" => B::Memory(Memory::AlignUp),
        "is_aligned" => B::Memory(Memory::IsAligned),
        "assume_aligned" => B::Memory(Memory::AssumeAligned),
        "load_half" => B::Memory(Memory::LoadHalf(Double)),
        "load_halff" => B::Memory(Memory::LoadHalf(Float)),
        "store_half" => B::Memory(Memory::StoreHalf(Double)),
        "store_halff" => B::Memory(Memory::StoreHalf(Float)),
        "bzero" => B::Memory(Memory::Clear),
        "memcmp" | "bcmp" => B::Memory(Memory::Compare),
        "memcpy" | "memcpy_inline" => B::Memory(Memory::Copy),
        "memmove" => B::Memory(Memory::Move),
        "memset" | "memset_inline" => B::Memory(Memory::Fill),
        "nontemporal_load" => B::Memory(Memory::Load),
        "nontemporal_store" => B::Memory(Memory::Store),
        "prefetch" => B::Memory(Memory::Prefetch),

        "abs" => B::Bits(Bits::Abs, Int),
        "labs" => B::Bits(Bits::Abs, Long),
        "llabs" => B::Bits(Bits::Abs, Int128),
        "shufflevector" => B::Shuffle,
        "printf" => B::Printf,
        _ => return None,
    })
}

/// The entry of `table` whose name `name` starts with, and the rest of `name`.
fn by_prefix<'a, T: Copy>(name: &'a str, table: &[(&str, T)]) -> Option<(T, &'a str)> {
    table.iter().find_map(|&(prefix, value)| Some((value, name.strip_prefix(prefix)?)))
}

fn unsigned_by_suffix(suffix: &str) -> Option<Scalar> {
    Some(match suffix {
        "b" | "8" => UChar,
        "s" | "16" => UShort,
        "" | "32" => UInt,
        "l" | "64" => ULong,
        "ll" => UInt128,
        _ => return None,
    })
}

fn on_bits(name: &str) -> Option<Builtin> {
    let counts = [
        ("clz", Count::LeadingZeros),
        ("ctz", Count::TrailingZeros),
        ("popcount", Count::Ones),
        ("parity", Count::Parity),
        ("ffs", Count::FirstSet),
        ("clrsb", Count::RedundantSigns),
    ];
    let permutations = [
        ("bitreverse", Bits::Reverse),
        ("bswap", Bits::SwapBytes),
        ("rotateleft", Bits::RotateLeft),
        ("rotateright", Bits::RotateRight),
    ];
    match (by_prefix(name, &counts), by_prefix(name, &permutations)) {
        (Some((count @ (Count::LeadingZeros | Count::TrailingZeros | Count::Ones), "g")), _) => {
            Some(Builtin::Count(count, None))
        }
        (Some((count @ (Count::LeadingZeros | Count::TrailingZeros), suffix @ "s")), _)
        | (Some((count, suffix @ ("" | "l" | "ll"))), _) => {
            Some(Builtin::Count(count, unsigned_by_suffix(suffix)))
        }
        (_, Some((bits, width @ ("8" | "16" | "32" | "64")))) if name != "bswap8" => {
            Some(Builtin::Bits(bits, unsigned_by_suffix(width)?))
        }
        _ => None,
    }
}

/// `add_overflow`, `smull_overflow`, `addcb` and their kin.
fn checked(name: &str) -> Option<Builtin> {
    let operators = [("add", BinaryOp::Add), ("sub", BinaryOp::Sub), ("mul", BinaryOp::Mul)];
    if let Some((op, suffix)) = by_prefix(name, &[("addc", BinaryOp::Add), ("subc", BinaryOp::Sub)])
    {
        return Some(Builtin::Carry(op, unsigned_by_suffix(suffix)?));
    }
    let name = name.strip_suffix("_overflow")?;
    if let Some((op, "")) = by_prefix(name, &operators) {
        return Some(Builtin::Overflow(op, None));
    }
    let (is_signed, name) = by_prefix(name, &[("s", true), ("u", false)])?;
    let (op, suffix @ ("" | "l" | "ll")) = by_prefix(name, &operators)? else { return None };
    let scalar = unsigned_by_suffix(suffix)?;
    Some(Builtin::Overflow(op, Some(if is_signed { scalar.signed() } else { scalar })))
}

fn on_lanes(name: &str) -> Option<Builtin> {
    if let Some(name) = name.strip_prefix("reduce_") {
        return match name {
            "mul" => Some(Update::Binary(BinaryOp::Mul)),
            "add" | "and" | "or" | "xor" | "min" | "max" => update(name),
            _ => None,
        }
        .map(Builtin::Reduce);
    }
    let (integer, float) = match name.strip_prefix("elementwise_")? {
        "abs" => ("abs", "fabs"),
        "max" => ("max", "fmax"),
        "min" => ("min", "fmin"),
        "add_sat" => ("add_sat", "add_sat"),
        "sub_sat" => ("sub_sat", "sub_sat"),
        "bitreverse" => ("bit_reverse", "bit_reverse"),
        "popcount" => ("popcount", "popcount"),
        other => library(other).map(|function| (function, function))?,
    };
    Some(Builtin::Elementwise(integer, float))
}

/// What OpenCL C calls the function of C's library.
fn library(name: &str) -> Option<&'static str> {
    match name {
        "nearbyint" | "roundeven" => Some("rint"),
        "scalbn" | "scalbln" => Some("ldexp"),
        "powi" => Some("pown"),
        _ => MATH.split(' ').find(|&known| known == name),
    }
}

fn math(name: &str) -> Option<Math> {
    let of_type = |stem, scalar| {
        Some(match stem {
            "inf" | "huge_val" => Math::Infinity(scalar),
            "nan" | "nans" => Math::Nan { scalar, is_quiet: stem == "nan" },
            "canonicalize" => Math::Canonical(scalar),
            "signbit" => Math::Test("signbit"),
            "lrint" => Math::Library("rint", scalar, Some(Long)),
            "lround" => Math::Library("round", scalar, Some(Long)),
            "llrint" => Math::Library("rint", scalar, Some(Int128)),
            "llround" => Math::Library("round", scalar, Some(Int128)),
            _ => Math::Library(library(stem)?, scalar, None),
        })
    };
    match name {
        "isinf_sign" => Some(Math::InfinitySign),
        "isfpclass" => Some(Math::InClasses(None)),
        "issignaling" => Some(Math::InClasses(Some(0b00_0000_0001))),
        "issubnormal" => Some(Math::InClasses(Some(0b00_1001_0000))),
        "iszero" => Some(Math::InClasses(Some(0b00_0110_0000))),
        "fpclassify" => Some(Math::Classify),
        _ if let Some(test) = TESTS.split(' ').find(|&known| known == name) => {
            Some(Math::Test(test))
        }
        _ => [("", Double), ("f", Float), ("f16", Half), ("l", Double)]
            .into_iter()
            .find_map(|(suffix, scalar)| of_type(name.strip_suffix(suffix)?, scalar)),
    }
}

fn update(name: &str) -> Option<Update> {
    Some(match name {
        "add" => Update::Binary(BinaryOp::Add),
        "sub" => Update::Binary(BinaryOp::Sub),
        "and" => Update::Binary(BinaryOp::And),
        "or" => Update::Binary(BinaryOp::Or),
        "xor" => Update::Binary(BinaryOp::Xor),
        "nand" => Update::Nand,
        "min" => Update::Extreme("min", None),
        "max" => Update::Extreme("max", None),
        _ => return None,
    })
}

fn sync(name: &str) -> Option<Atomic> {
    let sizes = ["_1", "_2", "_4", "_8"];
    let name = sizes.into_iter().find_map(|size| name.strip_suffix(size)).unwrap_or(name);
    let fetching = |update| Atomic::Update { update, gives_old: true };
    Some(match name {
        "bool_compare_and_swap" => Atomic::CompareAndSwap { gives_old: false },
        "val_compare_and_swap" => Atomic::CompareAndSwap { gives_old: true },
        "lock_test_and_set" | "swap" => Atomic::Exchange,
        "lock_release" => Atomic::Clear,
        "synchronize" => Atomic::ThreadFence,
        "fetch_and_min" => fetching(Update::Extreme("min", Some(true))),
        "fetch_and_max" => fetching(Update::Extreme("max", Some(true))),
        "fetch_and_umin" => fetching(Update::Extreme("min", Some(false))),
        "fetch_and_umax" => fetching(Update::Extreme("max", Some(false))),
        _ if let Some(name) = name.strip_prefix("fetch_and_") => fetching(update(name)?),
        _ => Atomic::Update { update: update(name.strip_suffix("_and_fetch")?)?, gives_old: false },
    })
}

fn atomic(name: &str) -> Option<Builtin> {
    let (stem, dialect) = match name.strip_suffix("_n") {
        Some(stem) => (stem, Dialect::Direct),
        None => (name, Dialect::Indirect),
    };
    let direct = |atomic| Some(Builtin::Atomic(Dialect::Direct, atomic));
    match (stem, name) {
        ("load", _) => Some(Builtin::Atomic(dialect, Atomic::Load)),
        ("store", _) => Some(Builtin::Atomic(dialect, Atomic::Store)),
        ("exchange", _) => Some(Builtin::Atomic(dialect, Atomic::Exchange)),
        ("compare_exchange", _) => Some(Builtin::Atomic(dialect, Atomic::CompareExchange)),
        (_, "test_and_set") => direct(Atomic::TestAndSet),
        (_, "clear") => direct(Atomic::Clear),
        (_, "thread_fence") => direct(Atomic::ThreadFence),
        (_, "signal_fence") => direct(Atomic::SignalFence),
        (_, "always_lock_free" | "is_lock_free") => Some(Builtin::Inquiry(Inquiry::IsLockFree)),
        _ if let Some(name) = name.strip_prefix("fetch_") => {
            direct(Atomic::Update { update: update(name)?, gives_old: true })
        }
        _ => direct(Atomic::Update {
            update: update(name.strip_suffix("_fetch")?)?,
            gives_old: false,
        }),
    }
}

fn typed_atomic(name: &str) -> Option<Builtin> {
    let atomic = match name {
        "load" => Atomic::Load,
        "store" | "init" => Atomic::Store,
        "exchange" => Atomic::Exchange,
        "compare_exchange_strong" | "compare_exchange_weak" => Atomic::CompareExchange,
        "thread_fence" => Atomic::ThreadFence,
        "signal_fence" => Atomic::SignalFence,
        "is_lock_free" => return Some(Builtin::Inquiry(Inquiry::IsLockFree)),
        _ => Atomic::Update { update: update(name.strip_prefix("fetch_")?)?, gives_old: true },
    };
    Some(Builtin::Atomic(Dialect::Typed, atomic))
}

impl Builtin {
    /// How many arguments it takes, where no function of OpenCL C decides that.
    pub fn arity(self) -> RangeInclusive<usize> {
        use Builtin as B;
        match self {
            B::Inquiry(
                Inquiry::Column
                | Inquiry::RoundingMode
                | Inquiry::File
                | Inquiry::FileName
                | Inquiry::Function
                | Inquiry::Line
                | Inquiry::Unreachable,
            )
            | B::Math(Math::Infinity(_)) => 0..=0,
            B::Count(Count::LeadingZeros | Count::TrailingZeros, None)
            | B::Inquiry(Inquiry::Assume | Inquiry::Identity | Inquiry::IsLockFree) => 1..=2,
            B::Inquiry(Inquiry::Expect) | B::Memory(Memory::Prefetch) => 1..=3,
            B::Inquiry(Inquiry::ObjectSize | Inquiry::StringOrder)
            | B::Math(Math::InClasses(None))
            | B::Bits(Bits::RotateLeft | Bits::RotateRight, _)
            | B::Memory(Memory::AlignDown | Memory::AlignUp | Memory::IsAligned)
            | B::Memory(Memory::Clear | Memory::Store | Memory::StoreHalf(_)) => 2..=2,
            B::Memory(Memory::AssumeAligned) => 2..=3,
            B::Memory(Memory::Compare | Memory::Copy | Memory::Fill | Memory::Move)
            | B::Overflow(..) => 3..=3,
            B::Carry(..) => 4..=4,
            B::Math(Math::Classify) => 6..=6,
            B::Shuffle => 2..=2 + usize::from(MAX_LANES),
            B::Math(Math::Library(..) | Math::Test(_)) | B::Elementwise(..) | B::Printf => {
                1..=usize::MAX
            }
            B::Atomic(dialect, atomic) => atomic.operand_count(dialect)..=usize::MAX,
            _ => 1..=1,
        }
    }
}

impl Atomic {
    /// How many arguments come before the memory order.
    pub fn operand_count(self, dialect: Dialect) -> usize {
        match (self, dialect) {
            (Atomic::ThreadFence | Atomic::SignalFence, _) => 0,
            (Atomic::Load, Dialect::Indirect) => 2,
            (Atomic::Load | Atomic::TestAndSet | Atomic::Clear, _) => 1,
            (Atomic::Exchange, Dialect::Indirect) | (Atomic::CompareAndSwap { .. }, _) => 3,
            (Atomic::CompareExchange, Dialect::Typed) => 3,
            // The last says whether it may fail spuriously.
            (Atomic::CompareExchange, _) => 4,
            (Atomic::Store | Atomic::Exchange | Atomic::Update { .. }, _) => 2,
        }
    }
}
