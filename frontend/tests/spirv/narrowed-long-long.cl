// A ULL suffix costs no arithmetic of 128 bits where 64 give the same result.
// not: OpTypeInt 128
// check: OpIMul %ulong
// check: OpUMod %ulong
// check: OpShiftRightLogical %ulong
// check: OpULessThan
// check: OpSDiv %ulong
kernel void k(global ulong *p, ulong x, uint n) {
    p[0] = x * 6364136223846793005ULL + 1;
    p[1] = x % 1000000007ULL;
    p[2] = (x ^ 0x5555ULL) >> 7;
    p[3] = n < 5ULL;
    p[5] = (n * 16807ULL + 11) % 2147483647ULL;
    p[6] = (unsigned long long)n * n >> 32;
    p[7] = (long long)(int)n * 3 / 7 < (1ULL << (n & 31)) + 0.5;
    p[4] += 1ULL << 40;
}
