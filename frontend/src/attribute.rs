//! The attributes, by name: the one table behind the parser, `__has_attribute` and the pragmas.

use crate::types::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    AddressSpace,
    Alias,
    Aligned,
    AlwaysInline,
    ExtVectorType,
    GnuInline,
    InternalLinkage,
    Mode,
    NoInline,
    Overloadable,
    Packed,
    RequiredSize,
    SizeHint,
    Space(Space),
    SubGroupSize,
    TransparentUnion,
    Unavailable,
    UnrollHint,
    VectorHint,
    VectorSize,
    Weak,
    /// Cannot change what a valid program computes on this device, so it is skipped.
    Inert,
    /// Would change that in clang, and is not implemented.
    Refused,
}

/// Promises to the optimiser, requests for warnings, and matters of object files, calling
/// conventions and other devices.
const INERT: &str = "align_value alloc_align alloc_size amdgpu_flat_work_group_size \
    amdgpu_max_num_work_groups amdgpu_num_sgpr amdgpu_num_vgpr amdgpu_waves_per_eu \
    analyzer_noreturn annotate annotate_type artificial assume assume_aligned availability \
    btf_decl_tag btf_type_tag cdecl code_align cold common const convergent counted_by \
    deprecated diagnose_if disable_sanitizer_instrumentation disable_tail_calls \
    enum_extensibility error fallthrough fastcall flag_enum flatten format format_arg hot leaf \
    likely loader_uninitialized malloc may_alias maybe_undef maybe_unused min_vector_width \
    minsize ms_abi ms_struct musttail no_builtin no_instrument_function \
    no_profile_instrument_function no_sanitize no_sanitize_address no_sanitize_memory \
    no_sanitize_thread no_split_stack no_stack_protector nocommon nodebug noderef nodiscard \
    noduplicate noescape nomerge nonnull nonstring noreturn _Noreturn nosvm not_tail_called \
    nothrow nouwtable optnone preferred_type preserve_all preserve_most pure regcall regparm \
    reproducible retain returns_nonnull returns_twice section sentinel stdcall suppress sysv_abi \
    target uninitialized unlikely unsequenced unused used vectorcall visibility \
    warn_unused_result warning weak_import zero_call_used_regs";

const REFUSED: &str = "blocks cleanup constructor cpu_dispatch cpu_specific destructor enable_if \
    ifunc interrupt matrix_type naked neon_polyvector_type neon_vector_type \
    opencl_global_device opencl_global_host pass_dynamic_object_size pass_object_size \
    target_clones weakref";

impl Attribute {
    /// `name` may have two underscores on each side.
    pub fn named(name: &str) -> Option<Attribute> {
        use Attribute::*;
        let is_in = |list: &str| list.split(' ').any(|known| known == bare(name));
        Some(match bare(name) {
            "address_space" => AddressSpace,
            "alias" => Alias,
            "aligned" => Aligned,
            "always_inline" => AlwaysInline,
            "ext_vector_type" => ExtVectorType,
            "gnu_inline" => GnuInline,
            "intel_reqd_sub_group_size" => SubGroupSize,
            "internal_linkage" => InternalLinkage,
            "mode" => Mode,
            "noinline" => NoInline,
            "opencl_constant" => Space(self::Space::Constant),
            "opencl_generic" => Space(self::Space::Generic),
            "opencl_global" => Space(self::Space::Global),
            "opencl_local" => Space(self::Space::Local),
            "opencl_private" => Space(self::Space::Private),
            "opencl_unroll_hint" => UnrollHint,
            "overloadable" => Overloadable,
            "packed" => Packed,
            "reqd_work_group_size" => RequiredSize,
            "transparent_union" => TransparentUnion,
            "unavailable" => Unavailable,
            "vec_type_hint" => VectorHint,
            "vector_size" => VectorSize,
            "weak" | "selectany" => Weak,
            "work_group_size_hint" => SizeHint,
            // OpenCL's own: the host and the device have the same byte order.
            "endian" => Inert,
            _ if is_in(INERT) => Inert,
            _ if is_in(REFUSED) => Refused,
            _ => return None,
        })
    }

    /// The attribute that `[[scope::name]]` or `[[name]]` means.
    pub fn scoped(scope: Option<&str>, name: &str) -> Option<Attribute> {
        match scope.map(bare) {
            Some("gnu" | "clang" | "_Clang") => Attribute::named(name),
            Some(_) => None,
            None => standard_since(name).map(|_| Attribute::Inert),
        }
    }
}

/// For an attribute of standard C, the value of `__has_c_attribute`.
pub fn standard_since(name: &str) -> Option<u32> {
    match bare(name) {
        "deprecated" => Some(201_904),
        "fallthrough" => Some(201_910),
        "maybe_unused" => Some(202_106),
        "nodiscard" => Some(202_003),
        "noreturn" | "_Noreturn" => Some(202_202),
        _ => None,
    }
}

/// `name` without the underscores that keep macros from touching it.
pub fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}
