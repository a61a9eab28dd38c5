// OPTIONS: -cl-std=CL2.0
// A block may enqueue the function that made it: that is no recursion.
// check: OpGetKernelWorkGroupSize %uint $(again=%block\w*)
// check: OpGetKernelNDrangeSubGroupCount %uint $(=%\d+) $again
// check: OpEnqueueKernel %uint $(=%\d+) $(=%\w+) $(=%\d+) %uint_0 $(=%\d+) $(=%\d+) $again $(=%\d+) %uint_16 %uint_8
// check: OpEnqueueKernel
// sameln: %uint_8 %uint_8 %uint_64
void descend(global int *p, int level) {
    queue_t queue = get_default_queue();
    void (^again)(void) = ^{ descend(p, level - 1); };
    ndrange_t range = ndrange_1D(get_kernel_work_group_size(again));
    *p = get_kernel_sub_group_count_for_ndrange(range, again);
    clk_event_t done = CLK_NULL_EVENT;
    if (level > 0 && queue != CLK_NULL_QUEUE)
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, range, again);
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, 0, NULL, &done,
                   ^(local void *scratch) { *p = *(local int *)scratch; }, 64);
}

kernel void k(global int *p) { descend(p, 3); }
