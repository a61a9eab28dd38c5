// A lone work-item's loop may put its trips in the lanes only if they do not feed each other.

/*!
[config]
name: inner-loop-with-overlapping-arrays
clc_version_min: 12
kernel_name: k
dimensions: 1
global_size: 1 0 0

[test]
name: in place
arg_in: 0 buffer int[120] repeat 1
arg_in: 1 int 0
arg_out: 2 buffer int[1] 220

[test]
name: one apart
arg_in: 0 buffer int[120] repeat 1
arg_in: 1 int 1
arg_out: 2 buffer int[1] 5170

[test]
name: a register apart
arg_in: 0 buffer int[120] repeat 1
arg_in: 1 int 20
arg_out: 2 buffer int[1] 420
!*/

kernel void k(global int *a, int distance, global int *sum)
{
#pragma nounroll
    for (int i = 0; i < 100; i++)
        a[i + distance] = a[i] + 1;
    *sum = 0;
    for (int i = 0; i < 120; i++)
        *sum += a[i];
}
