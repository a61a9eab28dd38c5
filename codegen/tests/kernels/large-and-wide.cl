// Its own vectors fill the registers, and with items in the lanes too it would be huge.
// RUN: global=1024 local=1
#define TIMES4(step) step step step step
kernel void k(global uint8 *x) {
    uint8 a = x[get_global_id(0)];
    TIMES4(TIMES4(TIMES4(TIMES4(TIMES4(a = a * a ^ a >> 7;)))))
    x[get_global_id(0)] = a;
}
// not: i32x16
// check: schedule: lanes=vectors
