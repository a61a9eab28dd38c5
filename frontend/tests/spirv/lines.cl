// check: $(file=%\d+) = OpString "<source>"
// check: $(named=%\d+) = OpString "generated.cl"
// check: OpLine $file 8 5
// nextln: OpStore
// check: OpLine $named 100 9
// nextln: OpLoad
kernel void k(global int *p) {
    *p = 1;
#line 100 "generated.cl"
    if (*p) return;
}
