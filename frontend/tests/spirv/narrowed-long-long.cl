// A ULL suffix costs no arithmetic of 128 bits where 64 give the same result.
// not: OpTypeInt 128
// check: OpIMul %ulong
// check: OpUMod %ulong
// check: OpShiftRightLogical %ulong
// check: OpULessThan
kernel void k(global ulong *p, ulong x, uint n) {
    p[0] = x * 6364136223846793005ULL + 1;
    p[1] = x % 1000000007ULL;
    p[2] = (x ^ 0x5555ULL) >> 7;
    p[3] = n < 5ULL;
    p[4] += 1ULL << 40;
}
