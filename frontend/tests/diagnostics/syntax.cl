// Each mistake is reported once, and reading resumes after it.
struct point { int x y; float z; };
int twice(int x { return 2 * x; }

kernel void k(global int *p) {
    int i = 1 + ;
    p[i] = 1
    p[i] = (2;
    for (i = 0; i < ; i++) { p[i] = 0; }
    if (i +) p[0] = 1; else p[0] = 2;
    int a[2] = { 1, * };
    struct { int bits : 3; } s;
    unsigned float f;
    p[0] = a[0] + f;
