// A lone work-item's integer reductions are shared among the lanes; a running value is not.

/*!
[config]
name: inner-loop-reductions
clc_version_min: 12
kernel_name: k

[test]
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer long[6] 1257 -1250 -9 33 50 1000
arg_in: 1 buffer int[200] repeat 3 -9 33 -2
arg_in: 2 int 200
!*/

kernel void k(global long *out, global const int *a, int n)
{
    long sum = 7;
    int negated = 0, least = INT_MAX, most = INT_MIN, count = 0, running = 0;
#pragma nounroll
    for (int i = 0; i < n; i++) {
        sum += a[i];
        negated -= a[i];
        least = min(least, a[i]);
        most = max(most, a[i]);
        if (a[i] > 10)
            count++;
    }
#pragma nounroll
    for (int i = 0; i < n; i++)
        running = min(running + a[i], 1002);
    out[0] = sum, out[1] = negated, out[2] = least, out[3] = most, out[4] = count, out[5] = running;
}
