struct pair { int a, b; };
struct opaque;

kernel void k(global float4 *v, global struct opaque *o, constant int *table, int4 n, double d) {
    const int fixed = 1;
    struct pair pair = {0};
    *v = n;
    *v = *v + n;
    *v = *v * d;
    v->xx = (float2)(1, 2, 3);
    fixed++;
    *table = 1;
    if (n) pair = 1;
    d = pair % 2 + d % 2;
    o++;
    float *lane = &v->x;
    n = as_int4(d);
    *v = (long4)(1) ? *v : 0;
    return d;
}
