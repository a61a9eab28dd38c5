typedef struct { int head[4]; int tail; } Record;
typedef struct { global int *data; int length; } View;

// launch: 80/16 part:256
// says: work-item 64 (item 0 of group 4) writes 4 bytes at offset 256 of 256
// says: happened 16 times in the launch
kernel void write_past_the_end(global int *out) {
    out[get_global_id(0)] = 1; // error: write outside argument 'out'
}

// launch: 64/16 zeros:256 zeros:256
// says: work-item 0 (item 0 of group 0) reads 4 bytes at offset -4 of 256
kernel void read_before_the_start(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i] -
             in[i - 1]; // error: read outside argument 'in'
}

// launch: 8x8/4x4 part:256 integer:9
// says: work-item (1, 7) (item (1, 3) of group (0, 1))
kernel void wrong_pitch(global int *out, int pitch) {
    out[get_global_id(1) * pitch + get_global_id(0)] = 1; // error: write outside argument 'out'
}

// launch: 1/1 zeros:256 integer:2000000000
kernel void far_away(global int *out, int index) {
    out[index] = 1; // error: write outside argument 'out'
}

// launch: 1/1 zeros:256 lent:40
kernel void pointer_in_a_loop(global int *out, global const int *in) {
    int sum = 0;
    for (global const int *p = in; p <= in + 10; p++)
        sum += *p; // error: read outside argument 'in'
    *out = sum;
}

// launch: 4/4 zeros:256 part:8
kernel void either_buffer(global int *large, global int *small) {
    int i = get_global_id(0);
    (i & 1 ? small : large)[i] = 1; // error: write outside argument 'small'
}

// launch: 4/4 part:12
__attribute__((noinline)) global int *next(global int *p) { return p + 1; }
__attribute__((noinline)) void set(global int *p) {
    *p = 1; // error: write outside argument 'out'
}
kernel void through_calls(global int *out) {
    set(next(out + get_global_id(0)));
}

// launch: 1/1 part:64
kernel void pointer_in_a_struct(global int *out) {
    View view = {out, 16};
    view.data[view.length] = 1; // error: write outside argument 'out'
}

// launch: 4/4 zeros:60 zeros:64
// says: reads 16 bytes at offset 48 of 60
kernel void vector_load(global const float *in, global float4 *out) {
    out[get_global_id(0)] = vload4(get_global_id(0), in); // error: read outside argument 'in'
}

// launch: 4/4 part:40
kernel void vector_store(global int *out) {
    vstore3((int3)1, get_global_id(0), out); // error: write outside argument 'out'
}

// launch: 4/4 part:60
kernel void struct_copy(global Record *out) {
    Record record = {{1, 2, 3, 4}, get_global_id(0)};
    out[get_global_id(0)] = record; // error: write outside argument 'out'
}

// launch: 1/1 zeros:40 integer:4
// says: writes element 4 of 4
kernel void member_array(global Record *records, int index) {
    records->head[index] = 1; // error: write outside an array within argument 'records'
}

// launch: 4/4 zeros:16 integer:1
kernel void row_of_a_tile(global int *out, int row) {
    local int tile[4][4];
    int i = get_local_id(0);
    tile[row][i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[row][i + 1]; // error: read outside an array within local variable 'tile'
}

// launch: 16/16 zeros:64
kernel void local_array(global int *out) {
    local int first[8], second[16];
    int i = get_local_id(0);
    second[i] = 0;
    first[i] = i; // error: write outside local variable 'first'
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = first[i % 8] + second[15 - i];
}

// launch: 16/16 local:16 zeros:64
kernel void local_argument(local int *scratch, global int *out) {
    int i = get_local_id(0);
    scratch[i] = i; // error: write outside local argument 'scratch'
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[0];
}

// launch: 1/1 zeros:4 integer:4
kernel void private_array(global int *out, int count) {
    int squares[4];
    for (int i = 0; i <= count; i++)
        squares[i] = i * i; // error: write outside private variable 'squares'
    *out = squares[count / 2];
}

// launch: 1/1 zeros:4
kernel void private_array_at_a_known_index(global int *out) {
    int pair[2] = {1, *out};
    int *p = pair;
    *out = p[2]; // error: read outside private variable 'pair'
}

// launch: 8/8 zeros:32
constant int primes[4] = {2, 3, 5, 7};
kernel void constant_table(global int *out) {
    out[get_global_id(0)] = primes[get_global_id(0)]; // error: read outside constant variable 'primes'
}

// launch: 8/8 read-only:16 zeros:32
kernel void constant_argument(constant int *weights, global int *out) {
    out[get_global_id(0)] = weights[get_global_id(0)]; // error: read outside argument 'weights'
}

// launch: 1/1 struct:20 zeros:4 integer:9
kernel void argument_by_value(Record record, global int *out, int index) {
    *out = record.head[index]; // error: read outside argument 'record'
}

// launch: 8/8 part:16
kernel void atomic_bin(global int *bins) {
    atomic_inc(&bins[get_global_id(0)]); // error: atomic write outside argument 'bins'
}

// launch: 4/4 zeros:32 zeros:16
kernel void async_copy(global const int *in, global int *out) {
    local int tile[16];
    event_t event = async_work_group_copy(tile, in, 16, 0); // error: read outside argument 'in'
    wait_group_events(1, &event);
    out[get_global_id(0)] = 1;
}

// launch: 1/1 part:4
kernel void second_result(global float *out) {
    *out = sincos(*out, out + 1); // error: write outside argument 'out'
}

// launch: 4/4 null
// says: writes address 0x0
kernel void null_argument(global int *out) {
    out[get_global_id(0)] = 1; // error: write through a null pointer from argument 'out'
}

// launch: 2/2 zeros:8
kernel void null_pointer(global int *out) {
    global int *p = get_global_id(0) ? 0 : out;
    out[get_global_id(0)] = *p; // error: read through a null pointer
}

// launch: 1/1 zeros:4 integer:1
kernel void made_up_pointer(global int *out, int n) {
    *out = *(global int *)((ulong)n << 60); // error: read through an invalid pointer
}

// launch: 1/1 zeros:64 zeros:16 integer:1
// says: reads 16 bytes at offset 4, which is not a multiple of 16
kernel void misaligned_vector(global const float *in, global float4 *out, int n) {
    *out = *(global const float4 *)(in + n); // error: misaligned read in argument 'in'
}

// launch: 1/1 zeros:16 integer:2
kernel void misaligned_word(global char *out, int n) {
    *(global int *)(out + n) = 1; // error: misaligned write in argument 'out'
}

// launch: 4/4 read-only:16
kernel void read_only_buffer(global int *data) {
    data[get_global_id(0)] = 1; // error: write to the read-only memory of argument 'data'
}

// launch: 4/4 write-only:16
kernel void write_only_buffer(global int *sums) {
    sums[get_global_id(0)] += 1; // error: read from the write-only memory of argument 'sums'
}

// launch: 8x8/4x4 image:8x7
// says: writes pixel (0, 7) of 8 x 7
kernel void image_write(write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, (float4)1); // error: write outside image argument 'out'
}

// launch: 9/9 image:8x8 zeros:144
kernel void image_read(read_only image2d_t in, global float4 *out) {
    const sampler_t unguarded = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    int i = get_global_id(0);
    out[i] = read_imagef(in, unguarded, (float2)(i, 0)); // error: read outside image argument 'in'
}
