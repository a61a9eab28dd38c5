//! What the name of an import says, for those that the reader itself provides.
//!
//! LLVM's tools spell a SPIR-V instruction or built-in variable as a function named `__spirv_...`,
//! and some leave it so in the module.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use spirv::{BuiltIn, Op, OpenclStd100Op as Std};

/// A function that no module defines: the reader turns a call to it into IR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic {
    /// For the built-in library: whether the target has FMA.
    HasFma,
    /// For the built-in library: the IR's `fscale`.
    Scale,
    /// One of a vector takes the dimension.
    BuiltIn(BuiltIn),
    Standard(Std),
    Instruction(Op),
    /// Registers the destructor of a C++ variable.
    AtExit,
}

/// The instructions whose operands are all ids, and so are the call's arguments as they stand.
const CALLABLE: [[Op; 2]; 9] = [
    [Op::Dot, Op::Dot],
    [Op::Any, Op::Unordered],
    [Op::BitFieldInsert, Op::BitCount],
    [Op::ControlBarrier, Op::AtomicXor],
    [Op::GroupAsyncCopy, Op::GroupBroadcast],
    [Op::AtomicFlagTestAndSet, Op::AtomicFlagClear],
    [Op::SubgroupShuffleINTEL, Op::SubgroupBlockWriteINTEL],
    [Op::AtomicFMinEXT, Op::AtomicFMaxEXT],
    [Op::AtomicFAddEXT, Op::AtomicFAddEXT],
];

impl Intrinsic {
    pub fn named(symbol: &str) -> Option<Self> {
        let name = match unmangled(symbol)? {
            "__ir_has_fma" => return Some(Self::HasFma),
            "__ir_scale" => return Some(Self::Scale),
            "__cxa_atexit" => return Some(Self::AtExit),
            "__to_global" | "__to_local" | "__to_private" => {
                return Some(Self::Instruction(Op::GenericCastToPtrExplicit));
            }
            "printf" => return Some(Self::Standard(Std::printf)),
            // A suffix such as `_Rfloat4` gives the result's type, which the call has too.
            name => name.strip_prefix("__spirv_")?.split("_R").next()?,
        };
        if let Some(name) = name.strip_prefix("BuiltIn") {
            let ranges = [0..=BuiltIn::SubgroupLocalInvocationId as u32, SUB_GROUP_MASKS];
            find(name, ranges, BuiltIn::from_u32).map(Self::BuiltIn)
        } else if let Some(name) = name.strip_prefix("ocl_") {
            // These few take their rounding mode as a literal.
            let function = find(name, [0..=Std::u_mad_hi as u32], Std::from_u32)?;
            (!name.starts_with("vstore") || !name.ends_with("_r"))
                .then_some(Self::Standard(function))
        } else {
            let ranges = CALLABLE.map(|[first, last]| first as u32..=last as u32);
            find(name, ranges, Op::from_u32).map(Self::Instruction)
        }
    }
}

const SUB_GROUP_MASKS: RangeInclusive<u32> =
    BuiltIn::SubgroupEqMask as u32..=BuiltIn::SubgroupLtMask as u32;

/// The enumerant that the specification calls `name`.
fn find<T: Debug>(
    name: &str,
    ranges: impl IntoIterator<Item = RangeInclusive<u32>>,
    from_word: fn(u32) -> Option<T>,
) -> Option<T> {
    ranges.into_iter().flatten().filter_map(from_word).find(|it| format!("{it:?}") == name)
}

/// `_Z3maxjj` gives `max`.
fn unmangled(symbol: &str) -> Option<&str> {
    let Some(rest) = symbol.strip_prefix("_Z") else { return Some(symbol) };
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    rest.get(..length.parse().ok()?)
}
