typedef struct { char tag; int value; } Tagged;

// launch: 16/16 blank:64 zeros:64
// says: work-item 0 (item 0 of group 0) reads 4 bytes at offset 0 of 64
kernel void buffer_never_written(global const int *in, global int *out) {
    out[get_global_id(0)] = in[get_global_id(0)]; // error: read of uninitialised memory from argument 'in'
}

// launch: 16/16 half-written:64 zeros:64
// says: work-item 8 (item 8 of group 0) reads 4 bytes at offset 32 of 64
// says: happened 8 times
kernel void buffer_half_written(global const float *in, global float *out) {
    float x = in[get_global_id(0)]; // error: read of uninitialised memory from argument 'in'
    float y = sqrt(x) + exp(x);
    out[get_global_id(0)] = y; // note
}

// launch: 1/1 copied-blank:4 zeros:4
kernel void copy_of_a_blank_buffer(global const int *in, global int *out) {
    *out = *in; // error: read of uninitialised memory from argument 'in'
}

// launch: 1/1 mapped-to-read:4 zeros:4
kernel void buffer_only_mapped_to_read(global const int *in, global int *out) {
    *out = *in; // error: read of uninitialised memory from argument 'in'
}

// launch: 16/16 blank:64
kernel void accumulate_into_blank(global int *sums) {
    sums[get_global_id(0)] += 1; // error: read of uninitialised memory from argument 'sums'
}

// launch: 16/16 blank:4
kernel void blank_counter(global int *count) {
    atomic_inc(count); // error: read of uninitialised memory from argument 'count'
}

// launch: 32/16 zeros:128
// says: (item 0 of group 1)
kernel void local_left_by_another_group(global int *out) {
    local int tile[16];
    int i = get_local_id(0);
    if (get_group_id(0) == 0)
        tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i]; // error: read of uninitialised memory from local variable 'tile'
}

// launch: 16/16 local:72 zeros:64
kernel void halo_not_loaded(local int *tile, global int *out) {
    int i = get_local_id(0);
    tile[i + 1] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i + 1] + tile[i + 2]; // error: read of uninitialised memory from local argument 'tile'
}

// launch: 1/1 zeros:4 integer:3
kernel void private_array(global int *out, int count) {
    int squares[4];
    for (int i = 0; i < count; i++)
        squares[i] = i * i;
    *out = squares[count]; // error: read of uninitialised memory from private variable 'squares'
}

// launch: 1/1 zeros:16 integer:4
kernel void sum_never_cleared(global int *data, int count) {
    int sum;
    for (int i = 0; i < count; i++)
        sum += data[i];
    *data = sum; // error: use of uninitialised private variable 'sum'
}

// launch: 2/2 zeros:8
// says: work-item 1 (item 1 of group 0)
kernel void set_on_one_path(global int *out) {
    int limit;
    if (out[get_global_id(0)] == get_global_id(0))
        limit = 3;
    if (limit > 2) // error: use of uninitialised private variable 'limit'
        out[get_global_id(0)] = 1;
}

// launch: 1/1 zeros:16
kernel void lane_of_a_vector(global float *data) {
    float4 v;
    v.xyz = vload3(0, data);
    *data = v.x + v.w; // error: use of uninitialised private variable 'v'
}

// launch: 1/1 zeros:4
__attribute__((noinline)) int value_of(Tagged tagged) {
    return tagged.value; // error: read of uninitialised memory from private memory
}
kernel void member_through_a_call(global int *out) {
    Tagged tagged;
    tagged.tag = *out;
    *out = value_of(tagged); // note
}

// launch: 1/1 zeros:8
kernel void whole_struct(global Tagged *out) {
    Tagged tagged;
    *out = tagged; // error: read of uninitialised memory from private variable 'tagged'
}

// launch: 1/1 blank-image:4x4 zeros:16
kernel void image_never_written(read_only image2d_t in, global float4 *out) {
    *out = read_imagef(in, (int2)(1, 2)); // error: read of uninitialised memory from image argument 'in'
}
