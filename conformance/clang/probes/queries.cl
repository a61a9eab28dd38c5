// attributes
// lines for $ in aligned __aligned__ packed mode overloadable always_inline noinline const pure
// unused used weak ext_vector_type vector_size reqd_work_group_size work_group_size_hint
// vec_type_hint intel_reqd_sub_group_size opencl_unroll_hint fallthrough deprecated noreturn
// convergent may_alias warn_unused_result nonnull visibility cold hot flatten cleanup alias
// absent
PROBE {
    SHOW(__has_attribute($) != 0);
}

// built-ins
// lines for $ in clz ctzl popcount ffs parity bswap32 bitreverse32 rotateleft32 add_overflow
// umul_overflow addc expect assume unreachable trap prefetch shufflevector convertvector astype
// choose_expr constant_p offsetof types_compatible_p memcpy memset nontemporal_load
// nontemporal_store assume_aligned isnan inff fabsf sqrtf fmaf elementwise_max reduce_add absent
PROBE {
    SHOW(__has_builtin(__builtin_$) != 0);
}

// other functions
// lines for $ in __atomic_load_n __atomic_fetch_add __sync_fetch_and_add __sync_synchronize sqrt
// get_global_id
PROBE {
    SHOW(__has_builtin($) != 0);
}

// features
// lines for $ in c_alignas c_alignof c_static_assert c_generic_selections c_atomic
// attribute_overloadable attribute_ext_vector_type enumerator_attributes
// attribute_deprecated_with_message nullability blocks address_sanitizer cxx_rtti
PROBE {
    SHOW(__has_feature($) != 0);
}

// extensions
// lines for $ in c_alignas c_alignof c_static_assert c_generic_selections attribute_overloadable
// overloadable_unmarked cxx_fixed_enum gnu_asm statement_attributes_with_gnu_syntax absent
PROBE {
    SHOW(__has_extension($) != 0);
}
