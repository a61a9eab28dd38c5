// check: OpLoopMerge $(=%\d+) $(=%\d+) Unroll
// check: OpLoopMerge $(=%\d+) $(=%\d+) PartialCount 4
// check: OpLoopMerge $(=%\d+) $(=%\d+) DontUnroll
// not: OpLoopMerge
kernel void k(global int *p, int n) {
#pragma unroll
    for (int i = 0; i < 4 && n; i++) p[i] = i;
    __attribute__((opencl_unroll_hint(4))) while (n--) p[n] = 0;
#pragma nounroll
    do switch (*p) { case 1: continue; } while (p[n++]);
    while (*p) p++;
#pragma unroll
    for (;;) return;
}
