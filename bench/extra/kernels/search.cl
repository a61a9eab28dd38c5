// The first position in a sorted table whose entry is not below the key; hits are appended to a list.
__kernel void lower_bound(__global const uint *table, uint size, __global const uint *keys,
                          __global uint *positions, __global uint *hits)
{
    uint id = get_global_id(0), key = keys[id];
    uint low = 0, high = size;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    positions[id] = low;
    if (low < size && table[low] == key)
        hits[1 + atomic_inc(hits)] = id;
}
