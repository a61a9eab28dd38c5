// OpenCL C 2.0
// Kernels that come close to a fault, and must get no report.

typedef struct { char tag; int value; } Tagged;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;

// launch: 4/4 filled:16 mapped:16 copied:16 lent:16 mapped-svm:32 blank:16
kernel void every_way_to_write_a_buffer(global int *filled, global int *mapped, global int *copied,
                                        global int *lent, global int *svm, global int *out) {
    int i = get_global_id(0);
    out[i] = filled[i] + mapped[i] + copied[i] + lent[i] + svm[i - 4];
    out[i] += 1;
}

// launch: 4/4 blank:32 blank:64 zeros:20
kernel void padding_and_packing(global Tagged *tagged, global float3 *triples, global Packed *packed) {
    int i = get_global_id(0);
    Tagged own;
    own.tag = 1;
    own.value = packed[i].value;
    tagged[i] = own;
    float3 triple;
    triple.x = tagged[i].value;
    triple.yz = 2;
    triples[i] = triple;
}

// launch: 4/4 zeros:16
__attribute__((noinline)) float4 partly(float x) {
    float4 v;
    v.x = x;
    return v;
}
kernel void unwritten_values_that_are_dropped(global float *out) {
    local float tile[8];
    int i = get_local_id(0), best;
    bool found = i == 2;
    if (found)
        best = 1;
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    float next = tile[i + 1], cosine;
    out[i] = select(0.0f, next, i < 3) + partly(i).x + (found & (best > 0));
    out[i] += sincos(1.0f, &cosine);
    out[i] += cosine;
}

// launch: 4/4 zeros:16
kernel void pointers_that_stray_and_return(global int *out) {
    local int tile[2][2];
    int i = get_local_id(0), own[4];
    int *from_one[2] = {own - 1, out - 1}, *ends[2] = {own + 4, &tile[2][0]};
    from_one[0][i + 1] = i;
    ends[1][-1 - i] = ends[0][i - 4];
    barrier(CLK_LOCAL_MEM_FENCE);
    from_one[1][i + 1] = (&tile[0][0])[i] + ((local int *)tile)[3 - i] + own[i];
    *(global int *)((size_t)out + 4 * i) += 1;
}

// launch: 4/4 linked-svm:16
kernel void memory_that_is_no_argument(global int *global *links) {
    int i = get_global_id(0);
    links[1][i] += links[0][i];
}

// launch: 64/16 zeros:4 zeros:64
kernel void same_value_and_neighbouring_bytes(global int *found, global uchar *bytes) {
    *found = 1;
    bytes[get_global_id(0)] += get_global_id(0);
}

// launch: 64/16 zeros:4
kernel void float_sum_by_compare_and_swap(volatile global uint *sum) {
    uint old;
    do
        old = *sum;
    while (atomic_cmpxchg(sum, old, as_uint(as_float(old) + 1)) != old);
}

// launch: 64/16 zeros:4 zeros:4
kernel void lock(global atomic_int *lock, global int *count) {
    for (bool done = false; !done;)
        if (atomic_exchange(lock, 1) == 0) {
            *count += 1;
            atomic_store(lock, 0);
            done = true;
        }
}

// launch: 64/16 blank:256 zeros:4 blank:64
kernel void last_group_sums_up(global int *parts, global atomic_int *done, global int *out) {
    local int is_last;
    parts[get_global_id(0)] = get_global_id(0);
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    if (get_local_id(0) == 0)
        is_last = atomic_fetch_add(done, 1) == get_num_groups(0) - 1;
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    if (is_last)
        out[get_local_id(0)] = parts[4 * get_local_id(0)];
}

// launch: 20/16 zeros:80
kernel void collectives_in_uneven_groups(global int *out) {
    local int tile[16];
    int i = get_local_id(0);
    tile[i] = work_group_reduce_add(i);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i ^ 1] + sub_group_reduce_max(i);
}

// launch: 4x4/2x2 image:4x4 blank-image:4x4
kernel void samplers_that_confine(read_only image2d_t in, read_write image2d_t out) {
    const sampler_t clamp = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, clamp, convert_float2(at) * 3 - 4));
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    write_imagef(out, at, read_imagef(out, at) + 1);
}
