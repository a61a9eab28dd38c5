// Each form of the __atomic and __sync built-ins.

/*!
[config]
name: built-ins-for-atomics
kernel_name: k

[test]
name: checks
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer int[1] -1
arg_in: 1 int 1
!*/

// The result is the line of the first check that fails, or -1. The compiler cannot know `one`.
#define CHECK(...) if (!(__VA_ARGS__)) { *result = __LINE__; return; }

kernel void k(global int *result, int one)
{
    local long wide;
    local float real;
    local int word;
    int expected = 4, value = 7, old;

    __atomic_store_n(&word, 3 * one, __ATOMIC_RELEASE);
    CHECK(__atomic_load_n(&word, __ATOMIC_ACQUIRE) == 3);
    CHECK(!__atomic_compare_exchange_n(&word, &expected, 5, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    CHECK(expected == 3 && __atomic_compare_exchange(&word, &expected, &value, false, 0, 0) && word == 7);
    __atomic_exchange(&word, &expected, &old, __ATOMIC_ACQ_REL);
    __atomic_load(&word, &value, __ATOMIC_RELAXED);
    CHECK(old == 7 && value == 3 && __atomic_exchange_n(&word, 12, 0) == 3);
    CHECK(__atomic_fetch_nand(&word, 6, 0) == 12 && word == ~4 && __atomic_nand_fetch(&word, 1, 0) == ~1);
    CHECK(__atomic_max_fetch(&word, 1, 0) == 1 && __atomic_fetch_min(&word, -5, 0) == 1 && word == -5);
    CHECK(__sync_fetch_and_umin((local uint *)&word, 9) == -5 && __sync_xor_and_fetch(&word, 1) == 8);
    CHECK(__sync_val_compare_and_swap(&word, 8, 2) == 8 && !__sync_bool_compare_and_swap(&word, 8, 3));
    CHECK(__sync_lock_test_and_set(&word, 1) == 2);
    __sync_lock_release(&word);
    __sync_synchronize();
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    CHECK(word == 0);

    wide = LONG_MAX;
    real = one;
    CHECK(__sync_add_and_fetch(&wide, 1) == LONG_MIN && __atomic_sub_fetch(&real, 3, 0) == -2);

    global int *pointer = result;
    CHECK(__atomic_add_fetch(&pointer, 4, 0) == result + 1 && __atomic_always_lock_free(8, 0));
    *result = -1;
}
