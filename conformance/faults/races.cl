// launch: 16/16 zeros:64
// says: work-item 1 (item 1 of group 0) writes at offset 4 of 64 bytes
// says: work-item 0 (item 0 of group 0) reads there too
// says: no barrier with CLK_LOCAL_MEM_FENCE
kernel void missing_barrier(global int *out) {
    local int tile[16];
    int i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[i] = i; // error: data race on local variable 'tile'
    out[i] = tile[(i + 1) % 16]; // note
}

// launch: 16/16 zeros:256 zeros:64 local:64
kernel void missing_second_barrier(global const int *in, global int *out, local int *tile) {
    int i = get_local_id(0), sum = 0;
    for (int step = 0; step < 4; step++) {
        tile[i] = in[16 * step + i] + step; // note
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[15 - i]; // error: data race on local argument 'tile'
    }
    out[i] = sum;
}

// launch: 8/8 zeros:4
kernel void unsynchronised_reduction(global int *out) {
    volatile local int sums[8];
    int i = get_local_id(0);
    sums[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 4; stride > 0; stride /= 2)
        if (i < stride)
            sums[i] += sums[i + stride]; // error: data race on local variable 'sums'
    if (i == 0)
        *out = sums[0];
}

// launch: 16/16 zeros:64 zeros:64
// says: no barrier with CLK_GLOBAL_MEM_FENCE
kernel void local_fence_for_global_memory(global int *data, global int *out) {
    int i = get_global_id(0);
    data[i] = i; // note
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = data[15 - i]; // error: data race on argument 'data'
}

// launch: 16/16 zeros:64
kernel void global_fence_for_local_memory(global int *out) {
    local int tile[16];
    int i = get_local_id(0);
    tile[i] = i; // note
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = tile[15 - i]; // error: data race on local variable 'tile'
}

// launch: 32/16 zeros:128 zeros:128
// says: no barrier orders different groups
kernel void barrier_between_groups(global int *data, global int *out) {
    int i = get_global_id(0);
    data[i] = i; // error: data race on argument 'data'
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = data[31 - i]; // note
}

// launch: 64/16 zeros:4
kernel void counter_without_atomics(global int *count) {
    *count += 1; // error: data race on argument 'count'
}

// launch: 64/16 zeros:4
kernel void one_result_for_all_groups(global int *out) {
    if (get_local_id(0) == 0)
        *out = get_group_id(0); // error: data race on argument 'out'
}

// launch: 16/16 zeros:68
kernel void stencil_in_place(global int *data) {
    int i = get_global_id(0);
    data[i] = data[i + 1] + 1; // error: data race on argument 'data'
}

// launch: 16/16 zeros:64 same
kernel void aliased_arguments(global const int *in, global int *out) {
    int i = get_global_id(0);
    if (i < 15)
        out[i] = in[i + 1] + 1; // error: data race on argument 'out'
}

// launch: 64/16 zeros:4
kernel void reset_before_atomics(global int *count) {
    if (get_global_id(0) == 0)
        *count = 0; // note
    atomic_inc(count); // error: data race on argument 'count'
}

// launch: 16/16 zeros:4 zeros:4
kernel void read_during_atomics(global int *count, global int *out) {
    atomic_inc(count); // note
    if (get_global_id(0) == 15)
        *out = *count; // error: data race on argument 'count'
}

// launch: 2/2 zeros:8
// says: writes at offset 3 of 8 bytes
kernel void byte_within_a_word(global uchar *data) {
    if (get_global_id(0) == 0)
        *(global uint *)data = 1; // note
    else
        data[3] = 2; // error: data race on argument 'data'
}

// launch: 4/4 zeros:64
kernel void overlapping_vectors(global int *out) {
    vstore4((int4)get_global_id(0), 0, out + 3 * get_global_id(0)); // error: data race on argument 'out'
}

// launch: 4/4 zeros:16 zeros:16
kernel void read_before_the_wait(global const int *in, global int *out) {
    local int tile[4];
    event_t event = async_work_group_copy(tile, in, 4, 0); // note
    out[get_global_id(0)] = tile[get_global_id(0)]; // error: data race on local variable 'tile'
    wait_group_events(1, &event);
}

// launch: 8/8 image:4x4
kernel void one_pixel_for_two(write_only image2d_t out) {
    int i = get_global_id(0);
    write_imagef(out, (int2)(i / 2, 0), (float4)i); // error: data race on image argument 'out'
}
