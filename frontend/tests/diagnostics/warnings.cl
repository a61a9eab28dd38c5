// All of this builds.
int forgetful(int x) { x++; }

kernel void k(global float2 *pairs, global const int *fixed) {
    global float4 *quads = pairs;
    global int *loose = fixed;
    long address = fixed;
    int two[2] = {1, 2, 3};
    char text[2] = "abc";
    const untyped = 1;
    *loose = pairs == quads;
}
