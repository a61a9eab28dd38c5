// What is never changed needs no variable, and a table that is only indexed is not copied.
// check: OpVariable $(=%\w+) UniformConstant
// not: OpVariable
// check: %total = OpVariable
// not: OpVariable
// not: OpCopyMemory
// check: OpFunctionEnd
kernel void k(global int *p, int n) {
    int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59};
    int index = n % (sizeof primes / sizeof primes[0]), total = 0;
    total += primes[index];
    *p = total;
}
