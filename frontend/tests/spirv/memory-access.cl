// check: OpLoad %uint $(=%\d+) Aligned 1
// check: OpStore %flag $(=%\d+) Volatile
// check: OpLoad %v4float %loose Aligned 4
// Another work-item may be writing the other lanes.
// not: OpLoad %v4float
// check: OpStore $(=%\d+) %float_1
// check: OpCopyMemory %s
struct __attribute__((packed)) tight { char tag; int value; };
typedef float4 __attribute__((aligned(4))) loose4;

kernel void k(global struct tight *s, global volatile int *flag, global loose4 *loose, global float4 *v) {
    *flag = s->value;
    *v = *loose;
    v->z = 1;
    *s = s[1];
}
