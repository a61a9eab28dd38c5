// A gather from a vast table is asked for ahead, and what is only written passes the caches by.
// RUN: global=1048576 local=256
// SCHEDULE: x2
kernel void k(global int *out, global const int *table, global const uchar *indices) {
    int i = get_global_id(0);
    out[i] = table[indices[i] * 3];
}
// check: prefetch
// check: gather
// check: streams
// check: fence
// check: hints=yes
// check: hints=no
