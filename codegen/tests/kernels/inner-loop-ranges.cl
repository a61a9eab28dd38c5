// The two move at different speeds, so a test before the loop compares all that each covers.
// RUN: global=1 local=1 aliased
kernel void k(global float *fine, global const float *coarse, int n) {
    for (int i = 0; i < n; i++)
        fine[1000 + i] = sqrt(coarse[2 * i]);
}
// check: sqrt.f32x16
