// OPTIONS: -cl-std=CL1.2
int counter;
constant int limit;

void helper(global int value) {
    local int scratch[4];
    generic int *anywhere;
}

kernel void k(int *untold, global int *g, bool flag) {
    local int shared = 0;
    global int copy;
    int *p = g;
    local int *l = (local int *)g;
}
