// A switch is a balanced search, by signed value.
// check: slt.i64 $(selector=v\d+), 2
// check: eq.i64 $selector, -7
// check: eq.i64 $selector, 4294967296
kernel void k(global int *out, long selector)
{
    switch (selector) {
    case 2: *out = 1; break;
    case 1L << 32: *out = 2; break;
    case -7: *out = 3; break;
    case 1: *out = 4; break;
    case 3: *out = 5; break;
    }
}
