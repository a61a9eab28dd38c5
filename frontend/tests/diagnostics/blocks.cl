// OPTIONS: -cl-std=CL2.0
kernel void k(global atomic_int *count, int n) {
    int (^unset)(void);
    int (^wrong)(int) = ^{ return 1; };
    void (^change)(void) = ^{ n = 1; };
    change = change;
    n = *count;
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^(int x) {});
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^(local void *x) {});
}
