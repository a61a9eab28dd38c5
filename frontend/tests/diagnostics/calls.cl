__attribute__((overloadable)) int pick(int a, float b) { return a; }
__attribute__((overloadable)) int pick(float a, int b) { return b; }
int one(int a) { return a; }
int any_number(int first, ...);
int (*pointer)(int);

kernel int k(global int *p, float4 v) {
    pick(1, 2);
    pick(p, 2);
    one(1, 2);
    one(v);
    cross(v.xy, v.zw);
    (*p)(1);
    printf("%d", (struct { int a; }){1});
}
