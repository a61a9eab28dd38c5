// Each size that a kernel may require: a reduction, under a guard, with a record in memory.

/*!
[config]
name: required-sub-group-sizes
clc_version_min: 20
build_options: -cl-std=CL3.0
dimensions: 1
global_size: 40 0 0
local_size: 40 0 0

[test]
kernel_name: of_4
arg_out: 0 buffer int4[1] 4 10 3 111
arg_in: 1 int 36

[test]
kernel_name: of_16
arg_out: 0 buffer int4[1] 16 3 7 245
arg_in: 1 int 32

[test]
kernel_name: of_32
arg_out: 0 buffer int4[1] 32 2 32 496
arg_in: 1 int 0
!*/

#define SUM_IN_SUB_GROUPS_OF(size)                                                                 \
    __attribute__((intel_reqd_sub_group_size(size))) kernel void of_##size(global int4 *out,       \
                                                                           int reporter)           \
    {                                                                                              \
        int i = get_local_id(0);                                                                   \
        if (i == 39)                                                                               \
            return;                                                                                \
        int count = sub_group_non_uniform_reduce_add(1);                                           \
        int sum = sub_group_non_uniform_reduce_add(i);                                             \
        if (i == reporter)                                                                         \
            out[i - reporter] = (int4)(get_max_sub_group_size(), get_num_sub_groups(),             \
                                       count, sum);                                                \
    }

SUM_IN_SUB_GROUPS_OF(4)
SUM_IN_SUB_GROUPS_OF(16)
SUM_IN_SUB_GROUPS_OF(32)
