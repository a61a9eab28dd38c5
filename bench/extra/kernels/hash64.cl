// A chain of 64-bit mixing steps for each key, reduced to a bucket.
__kernel void buckets(__global const ulong *keys, __global uint *out, uint rounds, uint count)
{
    size_t id = get_global_id(0);
    ulong h = keys[id];
    for (uint round = 0; round < rounds; round++) {
        h += 0x9e3779b97f4a7c15ul;
        h = (h ^ (h >> 30)) * 0xbf58476d1ce4e5b9ul;
        h = rotate(h, 23ul) ^ (h >> 27);
    }
    out[id] = h % count;
}
