// Pipes are the library's, while printing and enqueuing ask the runtime.
// check: function "k"
// check: memcopy
// check: $(request=call_indirect\.i64)
// check: $request
// check: $request
// check: function "__pipe_reserve"
// The block is a kernel of its own, which takes the address of its closure.
// check: argument.*generic[0]
// check: argument.*local[8]
kernel void k(read_only pipe int numbers, global int *out)
{
    int number;
    read_pipe(numbers, &number);
    printf("%d %v2hlf\n", number, (float2)(1.0f));
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4),
                   ^(local void *tile) { *out = number; }, 16u);
}
