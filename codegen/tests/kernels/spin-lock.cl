// A lock taken by one lane would deadlock its neighbours, so the items go one at a time.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global int *lock, global int *count) {
    while (atomic_xchg(lock, 1)) {}
    count[0] += get_global_id(0);
    atomic_xchg(lock, 0);
}
// not: x8
// check: atomic
// not: x8
