// not: unused
// check: OpName %used "used"
// not: unused
// check: OpFunction %uint DontInline
int unused_and_undefined(int);
int unused_and_recursive(int x) { return unused_and_recursive(x); }
constant int unused_table[] = {1, 2, 3};
__attribute__((noinline)) inline int used(int x) { return x + 1; }

kernel void k(global int *p) {
    if (sizeof(int) == 8)
        *p = unused_and_undefined(1);
    *p = used(*p);
}
