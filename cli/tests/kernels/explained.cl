// A comment that starts with `=>` is what `gantry explain` must say of its line.

kernel void accesses(global float *out, global const float *in, global const int *index, int n)
{
    int i = get_global_id(0);
    if (i >= n)                                     // => tested once
        return;
    float sum = in[i];                              // => contiguous load from `in`
    sum += in[n];                                   // => uniform load from `in`
    sum += in[index[i]];                            // => gather from `in`: each lane has its own
    sum += in[64 * i];                              // => gather from `in`: lanes are 256 bytes apart
    for (int round = 0; round < n; round++)
        sum = sum * sum + 0.5f;
    out[index[i + n]] = sum;                        // => scatter to `out`
}

kernel void branches(global float *data, global int *counts)
{
    float x = data[get_global_id(0)];
    while (x < 100)                                 // => divergent loop
        x = x * x + 1;
    if (x > 1000) {                                 // => divergent branch
        data[get_global_id(0)] = x;                 // => contiguous store to `data`
        atomic_inc(counts);                         // => one for all lanes together
        atomic_inc(counts + (int)x);                // => atomic operation, one lane at a time
    }
}

kernel void exchange(global float *data)
{
    local float tile[256];
    int lid = get_local_id(0);
    float mine = data[get_global_id(0)];
    tile[lid] = mine;                               // => contiguous store to `tile`
    barrier(CLK_LOCAL_MEM_FENCE);                   // => 4 bytes for each work-item, from line 33
    data[get_global_id(0)] = mine + tile[255 - lid];
}

kernel void wide(global float8 *data)
{
    float8 x = data[get_global_id(0)];              // => contiguous load from `data`
    data[get_global_id(0)] = x * x + x;
}

kernel void in_turn(volatile global int *turn)
{
    while (*turn != get_global_id(0))               // => one work-item at a time
        ;
    *turn += 1;
}
