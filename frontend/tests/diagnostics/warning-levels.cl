// OPTIONS: -Werror -Wno-error=macro-redefined -Wno-excess-initializers
#define A 1
#define A 2
#pragma message("A is " "set")

kernel void k(global int *p) {
    int a[1] = {1, 2};
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wincompatible-pointer-types"
    global float *quiet = p;
#pragma clang diagnostic pop
    global float *loud = p;
}
