void release(int *p);
typedef float Matrix __attribute__((matrix_type(2, 2)));
typedef int Odd __attribute__((mode(XF)));
typedef int *Narrow __attribute__((mode(QI)));
__attribute__((address_space(9))) int *far(void);
constant int other __attribute__((alias("first")));
void gone(void) __attribute__((unavailable, mispelt));
enum Small : uchar { LARGE = 256 };
_Complex float z;
_BitInt(7) seven;

kernel void k(global float4 *p) {
    int held __attribute__((cleanup(release)));
    __auto_type unknown;
    gone();
    __builtin_addc(1, 2, 3);
    __builtin_add_overflow(1, 2, p);
    __builtin_shufflevector(*p, *p, 8, 0);
    __atomic_load_n(p, 0);
    __builtin_alloca(4);
}
