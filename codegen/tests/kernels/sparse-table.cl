// A table with few values given is shared, and is not made by each item.
// RUN: global=1024 local=64
kernel void k(global uint *a) {
    const uint table[256] = {[7] = 1, 2};
    a[get_global_id(0)] = table[a[get_global_id(0)] & 255];
}
// not: private
// check: global_addr.*constant
// not: private
