//! The names that every program starts with, other than keywords and macros.

use super::scope::Meaning;
use super::{Checker, intrinsic};
use crate::builtins;
use crate::options::Version;
use crate::types::{Access, ImageKind, Scalar, Type, VECTOR_LANES};

const TYPES: &[(&str, Type)] = &[
    ("size_t", Type::SIZE_T),
    ("ptrdiff_t", Type::LONG),
    ("intptr_t", Type::LONG),
    ("uintptr_t", Type::ULONG),
    ("__int128_t", Type::Scalar(Scalar::Int128)),
    ("__uint128_t", Type::Scalar(Scalar::UInt128)),
    ("sampler_t", Type::Sampler),
    ("event_t", Type::Event),
    ("cl_mem_fence_flags", Type::UINT),
    ("memory_scope", Type::UINT),
    ("atomic_int", Type::Atomic(Scalar::Int)),
    ("atomic_uint", Type::Atomic(Scalar::UInt)),
    ("atomic_long", Type::Atomic(Scalar::Long)),
    ("atomic_ulong", Type::Atomic(Scalar::ULong)),
    ("atomic_half", Type::Atomic(Scalar::Half)),
    ("atomic_float", Type::Atomic(Scalar::Float)),
    ("atomic_double", Type::Atomic(Scalar::Double)),
    ("atomic_flag", Type::Atomic(Scalar::Int)),
    ("atomic_intptr_t", Type::Atomic(Scalar::Long)),
    ("atomic_uintptr_t", Type::Atomic(Scalar::ULong)),
    ("atomic_size_t", Type::Atomic(Scalar::ULong)),
    ("atomic_ptrdiff_t", Type::Atomic(Scalar::Long)),
    ("memory_order", Type::UINT),
];

const TYPES_SINCE_2_0: &[(&str, Type)] = &[
    ("clk_event_t", Type::ClkEvent),
    ("queue_t", Type::Queue),
    ("reserve_id_t", Type::ReserveId),
    ("ndrange_t", Type::NdRange),
    ("kernel_enqueue_flags_t", Type::INT),
    ("clk_profiling_info", Type::INT),
];

const ENUMERATORS: &[(&str, u128)] = &[
    ("memory_order_relaxed", 0),
    ("memory_order_acquire", 2),
    ("memory_order_release", 3),
    ("memory_order_acq_rel", 4),
    ("memory_order_seq_cst", 5),
    ("memory_scope_work_item", 0),
    ("memory_scope_work_group", 1),
    ("memory_scope_device", 2),
    ("memory_scope_all_svm_devices", 3),
    ("memory_scope_all_devices", 3),
    ("memory_scope_sub_group", 4),
];

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|&&(known, _)| known == name).map(|&(_, value)| value)
}

/// The scalar or vector type with this name, or one of the integer types for addresses.
pub(super) fn numeric_type(name: &str) -> Option<Type> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let Some(element) = Scalar::ELEMENTS.into_iter().find(|element| element.name() == stem) else {
        return find(TYPES, name).filter(|ty| ty.is_integer());
    };
    match &name[stem.len()..] {
        "" => Some(Type::Scalar(element)),
        digits if digits.starts_with('0') => None,
        digits => {
            let lanes = digits.parse().ok().filter(|lanes| VECTOR_LANES.contains(lanes))?;
            Some(Type::Vector(element, lanes))
        }
    }
}

/// What a misspelt type may have been meant as.
pub(super) fn type_names() -> Vec<String> {
    let numeric = Scalar::ELEMENTS.into_iter().flat_map(|element| {
        let vectors = VECTOR_LANES.map(|lanes| format!("{}{lanes}", element.name()));
        vectors.into_iter().chain([element.name().into()])
    });
    let others = TYPES.iter().chain(TYPES_SINCE_2_0).map(|&(name, _)| name);
    let others = others.chain(ImageKind::ALL.map(ImageKind::name)).chain(["void", "unsigned"]);
    numeric.chain(others.map(String::from)).collect()
}

impl<'a> Checker<'a> {
    pub(super) fn predeclared(&self, name: &str) -> Meaning<'a> {
        let image = || ImageKind::ALL.into_iter().find(|kind| kind.name() == name);
        let ty = numeric_type(name)
            .or_else(|| find(TYPES, name))
            .or_else(|| image().map(|kind| Type::Image(kind, Access::ReadOnly)))
            .or_else(|| {
                find(TYPES_SINCE_2_0, name).filter(|_| self.options.version >= Version::Cl20)
            });
        ty.map(|ty| Meaning::Typedef(ty.into()))
            .or_else(|| find(ENUMERATORS, name).map(|value| Meaning::Enumerator(value, Type::UINT)))
            .or_else(|| intrinsic::lookup(name, self.options).map(Meaning::Intrinsic))
            .or_else(|| builtins::lookup(name, self.options).map(Meaning::Builtin))
            .unwrap_or(Meaning::Undeclared)
    }
}
