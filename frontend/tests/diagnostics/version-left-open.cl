// Without -cl-std, what OpenCL C 3.0 allows is not among the errors.
int counter;
kernel void k(global int *p) { *p = ctz(countr); }
