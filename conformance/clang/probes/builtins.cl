// bits
// for $ in clz clzl clzll clzs ctz ctzl ctzll ctzs popcount popcountl popcountll parity parityl
// ffs ffsl ffsll clrsb clrsbl bswap16 bswap32 bswap64 bitreverse8 bitreverse16 bitreverse32
// bitreverse64
constant long folded = __builtin_$(0x1230);
PROBE { volatile long x = 0x1230, y = -0x4321000000010; SHOW(folded); SHOW(__builtin_$(x)); SHOW(__builtin_$(y)); SHOW_TYPE(__builtin_$(x)); }

// rotations
// for $ in rotateleft8 rotateleft16 rotateleft32 rotateleft64 rotateright8 rotateright32 rotateright64
PROBE { volatile long x = 0x123456789abcdef1; SHOW(__builtin_$(x, 3)); SHOW(__builtin_$(x, x)); SHOW_TYPE(__builtin_$(x, 1)); }

// overflow of any types
// for $ in add sub mul
#define TRY(A, a, B, b, R) { volatile A x = a; volatile B y = b; R r; SHOW(__builtin_$_overflow(x, y, &r)); SHOW(r); }
PROBE {
    TRY(int, INT_MAX, int, 2, int) TRY(int, -1, uint, 1, uint) TRY(uint, 3, uint, 4, int) TRY(char, 100, long, 100, uchar)
    TRY(ulong, -1, long, -1, long) TRY(long, LONG_MIN, long, -1, ulong) TRY(ulong, -1, ulong, -1, ulong) TRY(long, LONG_MIN, int, 1, long)
}

// overflow of one type
// for $ in add sub mul
PROBE {
    int i; uint u; long l; ulong m;
    SHOW(__builtin_s$_overflow(INT_MAX, -2, &i)); SHOW(i); SHOW(__builtin_u$_overflow(INT_MAX, -2, &u)); SHOW(u);
    SHOW(__builtin_s$l_overflow(LONG_MIN, 2, &l)); SHOW(l); SHOW(__builtin_u$l_overflow(LONG_MIN, 2, &m)); SHOW(m);
}

// a result through a pointer of another type
// for $ in sadd_overflow(1,2,p) uadd_overflow(1,2,q) addc(1,2,0,p) addc(1,2,0,q)
void f(void *p, int *q) { __builtin_$; }

// carries
// for $ in addc subc
#define TRY(T, f) { T carry; SHOW(f(-1, -1, 1, &carry)); SHOW(carry); SHOW(f(5, 2, 1, &carry)); SHOW(carry); }
PROBE { TRY(uchar, __builtin_$b) TRY(ushort, __builtin_$s) TRY(uint, __builtin_$) TRY(ulong, __builtin_$l) }

// values
// for $ in expect(i,1) expect_with_probability(i,1,0.5) unpredictable(i) constant_p(3) constant_p(i)
// choose_expr(1,(char)2,3.0) types_compatible_p(int,uint) types_compatible_p(const/**/int,int)
// classify_type(f) offsetof(S,b[1]) offsetof(S,b[i]) LINE() COLUMN()>0 FUNCTION()[0] FILE()!=0 strlen("abc")
// isnan(f) isinf(f) isfinite(f) isnormal(f) signbit(-f)!=0 isinf_sign(f) fpclassify(0,1,2,3,4,f)
// isgreater(f,1) islessequal(f,1) isunordered(f,f) inff()>f inf()>f huge_valf()>f isnan(NAN)
// abs(-i) labs(-i) fabsf(-f) fabs(-f) copysignf(f,-1) fminf(f,1) fmax(f,1) align_up(i,8) align_down(i,4) is_aligned(i,2)
// object_size(&i,0) elementwise_abs(-i) elementwise_max(i,9) elementwise_min(f,1.f) elementwise_add_sat(i,INT_MAX)
// reduce_add(v) reduce_max(v) reduce_min(v) reduce_and(v) reduce_xor(v) shufflevector(v,v+9,7,0)[0]
// shufflevector(v,v).x convertvector(v,float4).y nontemporal_load(&i) flt_rounds() bit_cast(int,f)
typedef struct { int a, b[9]; } S;
PROBE { int i = 5; float f = 2.5f; int4 v = (int4)(1, 2, 3, 0); SHOW(__builtin_$); SHOW(sizeof(__builtin_$)); }

// math
// for $ in sqrtf(f) sqrt(f) floorf(f) ceil(f) truncf(f) rintf(f) roundf(f) fmaf(f,f,f) sinf(f) cos(f)
// expf(f) exp2f(f) logf(f) log2(f) powf(f,f) fmodf(f,f) ldexpf(f,1) powif(f,2)
static inline float g(float f) { return __builtin_$; }

// statements
// for $ in assume(i>0) prefetch(shown) prefetch(shown,1,3) assume_aligned(&i,4) nontemporal_store(7,&i)
// memcpy(&i,&j,4) memcpy_inline(&i,&j,4) memmove(&i,&j,4) memset(&i,1,4) memcpy(&i,shown,4)
PROBE { int i = 5, j = 6; __builtin_$; SHOW(i); }

// comparing memory
PROBE { int i = 5, j = 6; SHOW(__builtin_memcmp(&i, &j, 4) < 0); }

// ends
// for $ in unreachable trap debugtrap
PROBE { if (shown[0] == 99) __builtin_$(); SHOW(1); }

// alloca
void f(void) { __builtin_alloca(4); }

// atomic updates
// for $ in add sub and or xor nand
PROBE {
    global int *p = (global int *)(shown + 999); global uchar *c = (global uchar *)(shown + 998); *p = *c = 12;
    SHOW(__atomic_fetch_$(p, 10, __ATOMIC_RELAXED)); SHOW(__atomic_$_fetch(p, 7, __ATOMIC_SEQ_CST));
    SHOW(__sync_fetch_and_$(p, 22)); SHOW(__sync_$_and_fetch(p, 5)); SHOW(__atomic_$_fetch(c, 250, 0)); SHOW(__sync_$_and_fetch(c, 9));
}

// atomic extremes
// for $ in __atomic_fetch_min(p,-1,0) __atomic_max_fetch(p,-1,0) __sync_fetch_and_min(p,-1) __sync_fetch_and_umax((global/**/uint*)p,-1)
PROBE { global int *p = (global int *)(shown + 999); *p = 12; SHOW($); SHOW(*p); }

// other atomics
// for $ in __atomic_load_n(p,2) (__atomic_store_n(p,3,3),0) __atomic_exchange_n(p,3,5) (__atomic_load(p,&a,0),0)
// (__atomic_store(&b,&a,0),0) (__atomic_exchange(&b,&a,&a,0),0) __atomic_compare_exchange_n(p,&a,3,0,5,5)
// __atomic_compare_exchange(&b,&a,&a,0,5,5) __sync_val_compare_and_swap(p,12,3) __sync_bool_compare_and_swap(p,1,3)
// __sync_lock_test_and_set(p,3) (__sync_lock_release(p),0) __sync_swap(p,3) (__sync_synchronize(),0)
// (__atomic_thread_fence(5),0) (__atomic_signal_fence(5),0) __atomic_always_lock_free(4,0) __atomic_is_lock_free(8,0)
// __atomic_test_and_set(&a,5) (__atomic_clear(&a,5),0) __sync_fetch_and_add_4(p,1)
PROBE { global int *p = (global int *)(shown + 999); int a = 1, b = *p = 12; SHOW($); SHOW(*p); SHOW(a); SHOW(b); }

// atomics on floats and pointers
PROBE { float f = 1; int a[4], *p = a; SHOW(__atomic_fetch_add(&f, 2.f, 0)); SHOW(f); __atomic_fetch_add(&p, 8, 0); SHOW(p - a); }

// atomics of OpenCL's types
// options: -cl-std=CL2.0
// for $ in __c11_atomic_fetch_add(p,1,0) __opencl_atomic_fetch_add(p,1,0,memory_scope_device)
PROBE { global atomic_int *p = (global atomic_int *)(shown + 999); $; SHOW(shown[999]); }
