// Programs that find cl_ext_float_atomics use it without -cl-std, and older ones declare the same
// names for themselves.

/*!
[config]
name: c11-atomics-without-a-version
dimensions: 1
global_size: 64 0 0

[test]
name: the built-in ones
kernel_name: count
arg_in: 0 buffer float[1] 1
arg_out: 0 buffer float[1] 33

[test]
name: the program's own
kernel_name: own
arg_in: 0 buffer int[1] 1
arg_out: 0 buffer int[1] 129
!*/

kernel void count(global float *total)
{
    atomic_fetch_add_explicit((volatile global atomic_float *)total, 0.5f, memory_order_relaxed,
                              memory_scope_device);
}

typedef int atomic_int;

int atomic_fetch_add(volatile global atomic_int *object, int value)
{
    return atomic_add(object, 2 * value);
}

kernel void own(global atomic_int *total)
{
    int memory_order = 1;
    atomic_fetch_add(total, memory_order);
}
