// A pointer that leaves a loop belongs to the object of the trip in which its work-item left,
// however far that is from the object of the last trip. Constant data and buffers are far apart.

/*!
[config]
name: pointer-leaves-divergent-loop
clc_version_min: 12
kernel_name: k

[test]
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_out: 0 buffer int[16] 10 21 12 23 14 25 16 27 10 21 12 23 14 25 16 27
arg_in: 1 buffer int[8] 10 11 12 13 14 15 16 17
arg_in: 2 buffer int[16] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
!*/

constant int odd[8] = {20, 21, 22, 23, 24, 25, 26, 27};

kernel void k(global int *out, constant int *even, global const int *last)
{
    int i = get_global_id(0), trip = 0;
    constant int *p;
    do
        p = (trip & 1 ? odd : even) + (last[i] & 7);
    while (trip++ < last[i]);
    out[i] = *p;
}
