// Lanes that leave a loop keep their value, and the loop runs while any remains.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a) {
    float x = a[get_global_id(0)];
    do
        x *= 0.5f;
    while (x > 1.0f);
    a[get_global_id(0)] = x;
}
// check: fmul.f32x8
// unordered: select.f32x8
// unordered: mask_bits
// check: store.f32x8
