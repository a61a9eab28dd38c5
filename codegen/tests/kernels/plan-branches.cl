// Lanes could be waiting for any of 64 blocks at once.
// RUN: global=1024 local=64
#define TIMES4(M, n) M(n##0) M(n##1) M(n##2) M(n##3)
#define TIMES16(M, n) TIMES4(M, n##0) TIMES4(M, n##1) TIMES4(M, n##2) TIMES4(M, n##3)
#define TIMES64(M) TIMES16(M, 1) TIMES16(M, 2) TIMES16(M, 3) TIMES16(M, 4)
#define JUMP(n) if (x[get_global_id(0) + n] > 0) goto step##n;
#define STEP(n) step##n: y[get_global_id(0) + n] += n;
kernel void k(global const int *x, global int *y) {
    TIMES64(JUMP)
    TIMES64(STEP)
}
// check: schedule: lanes=loops
// nextln: reason: Branches
// not: candidate
