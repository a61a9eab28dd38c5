// A work-item that holds a lock gets to release it, wherever the loop that waits for it is: on the
// side of a guard that few items take, in a function that is not inlined, or around a call of one.

/*!
[config]
name: spin-locks
clc_version_min: 12
dimensions: 1
global_size: 4096 0 0
local_size: 64 0 0

[test]
name: past a guard
kernel_name: past_a_guard
arg_in: 0 buffer uint[2] repeat 0
arg_out: 0 buffer uint[2] 0 96
arg_in: 1 buffer uint[4096] repeat 0

[test]
name: loop in a callee
kernel_name: loop_in_a_callee
arg_in: 0 buffer uint[2] repeat 0
arg_out: 0 buffer uint[2] 0 4096
arg_in: 1 buffer uint[4096] repeat 0

[test]
name: test in a callee
kernel_name: test_in_a_callee
arg_in: 0 buffer uint[2] repeat 0
arg_out: 0 buffer uint[2] 0 4096
arg_in: 1 buffer uint[4096] repeat 0
!*/

void count_and_unlock(volatile global uint *lock)
{
    lock[1]++;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}

// Enough arithmetic for lanes to pay.
void work(global uint *data)
{
    uint x = data[get_global_id(0)];
#pragma unroll
    for (int round = 0; round < 16; round++)
        x = (x ^ x >> 7) * 31 + round;
    data[get_global_id(0)] = x;
}

kernel void past_a_guard(volatile global uint *lock, global uint *data)
{
    if (get_global_id(0) < 4000) {
        work(data);
    } else {
        while (atomic_cmpxchg(lock, 0, 1) != 0) {}
        count_and_unlock(lock);
    }
}

__attribute__((noinline)) void take(volatile global uint *lock)
{
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
}

kernel void loop_in_a_callee(volatile global uint *lock, global uint *data)
{
    work(data);
    take(lock);
    count_and_unlock(lock);
}

__attribute__((noinline)) uint try_to_take(volatile global uint *lock)
{
    return atomic_xchg(lock, 1);
}

kernel void test_in_a_callee(volatile global uint *lock, global uint *data)
{
    work(data);
    while (try_to_take(lock) != 0) {}
    count_and_unlock(lock);
}
