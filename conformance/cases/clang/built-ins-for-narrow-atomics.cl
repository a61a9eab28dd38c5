// GNU's atomics on bytes and shorts leave their neighbours alone.

/*!
[config]
name: built-ins-for-narrow-atomics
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
    global uchar *bytes = (global uchar *)result;
    global short *shorts = (global short *)result;
    *result = 0xff00 * one;
    CHECK(__sync_add_and_fetch(bytes + 1, 2) == 1 && *result == 0x100);
    CHECK(__atomic_fetch_min(shorts + 1, -2, 0) == 0 && *result == 0xfffe0100);
    CHECK(!__atomic_test_and_set(bytes, 0) && __atomic_test_and_set(bytes, 0) && bytes[0] == 1);
    __atomic_clear(bytes + 3, 0);
    CHECK(*result == 0xfe0101);
    *result = -1;
}
