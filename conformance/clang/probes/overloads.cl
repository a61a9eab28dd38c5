// scalars
// for $ in (char)0 (uchar)0 (short)0 true 0 0u 0L 0UL 0.f 0.0 A (enum/**/E)0
#define F(T, n) __attribute__((overloadable)) int f(T a) { return n; }
enum E { A }; F(int, 1) F(uint, 2) F(long, 3) F(ulong, 4) F(double, 5) F(char, 6)
PROBE { SHOW(f($)); }

// ambiguous or not
// for $ in 0 0u 0L 0.0 (char)0 (int2)0 (uint2)0
#define F(T) __attribute__((overloadable)) void f(T a) {}
F(long) F(float) F(int2) void g(void) { f($); }

// a scalar for a vector
// for $ in 0 0.f (char)0
#define F(T) __attribute__((overloadable)) void f(T a) {}
F(int2) F(float2) void g(void) { f($); }

// a conversion before a splat
#define F(T, n) __attribute__((overloadable)) int f(T a) { return n; }
F(int4, 1) F(float, 2)
PROBE { SHOW(f(1)); }

// pointers
#define F(T, n) __attribute__((overloadable)) int f(T a) { return n; }
F(global long *, 1) F(const global long *, 2) F(global void *, 3) F(int *, 4) F(const void *, 5) F(bool, 6) F(const volatile global long *, 7)
PROBE {
    int a[1]; const float b[1] = { 0 };
    SHOW(f(shown)); SHOW(f((const global long *)shown)); SHOW(f((volatile global long *)shown));
    SHOW(f((global char *)shown)); SHOW(f(a)); SHOW(f(b)); SHOW(f("text"));
}

// generic pointers
// options: -cl-std=CL2.0
#define F(T, n) __attribute__((overloadable)) int f(T a) { return n; }
F(global long *, 1) F(long *, 2) F(const global int *, 3) F(const int *, 4)
PROBE { long a; int b; SHOW(f(shown)); SHOW(f(&a)); SHOW(f(&b)); SHOW(f((global int *)shown)); }

// incompatible pointers
#define F(T, n) __attribute__((overloadable)) int f(T a) { return n; }
F(global int *, 1) F(local int *, 2)
PROBE { SHOW(f(shown)); SHOW(f((const global int *)shown)); }

// a null pointer
#define F(T, n) __attribute__((overloadable)) int f(T a) { return n; }
typedef struct { int a; } S; F(global int *, 1) F(S, 2)
PROBE { SHOW(f(0)); SHOW(f(NULL)); }

// one without the attribute
int f(int a) { return 1; } __attribute__((overloadable)) int f(float a) { return 2; }
PROBE { SHOW(f(1)); SHOW(f(1.f)); }

// by the result alone
__attribute__((overloadable)) int f(int a); __attribute__((overloadable)) long f(int a);

// beside a built-in
typedef struct { int a; } S; __attribute__((overloadable)) int max(S a, S b) { return 9; }
PROBE { S s = { 0 }; SHOW(max(s, s)); }

// in place of a built-in
int clamp(int a) { return 9; }
PROBE { SHOW(clamp(1)); }

// built-ins taken or refused
// for $ in max(i,u) max(i,f) max(f,d) max(c,i) max(f4,i) max(f4,d) max(i4,f) max(f,f4) min(l,i) sqrt(i)
// sqrt(c) pow(f,i) pow(f,d) pow(f4,f) pow(d,f) fmax(f,i) fmax(f4,i) fmin(f,d) abs(f) abs(b) fabs(i)
// clamp(f,i,i) clamp(i,f,f) clamp(f,d,d) clamp(u,i,i) clamp(f4,i,i) mad(f,i,f) mad(f,d,f) mad24(i,u,i)
// mul24(l,i) mix(f4,f4,d) step(i,f4) select(f,f,b) select(i,i,l) select(f,f,i) select(f4,f4,i) rotate(u,i)
// rotate(l,i) dot(f,i) dot(f4,f) ldexp(f,f) ldexp(f4,u) isnan(i) any(b) any(u) convert_int(b) clz(b)
// convert_int4(i) upsample(i,i) mul_hi(u,i) bitselect(u,u,i) vload4(i,p) vstore4(i,0,p) vstore4(f,0,p)
// atomic_add(p,l) atomic_add(p,f) atomic_inc((global/**/uint*)p) atomic_xchg(p,f) atom_add(p,u)
// atomic_add((global/**/float*)p,f) atomic_inc((const/**/global/**/int*)p) frexp(f,&u) sincos(f,&d)
// fract(f,&f) get_global_id(f) barrier(b) native_sin(d) native_sin(i) half_sqrt(d) length(i) shuffle(f4,i4)
static inline void g(bool b, char c, int i, uint u, long l, float f, double d, int4 i4, float4 f4, global int *p) { $; }

// the results of built-ins
// lines for $ in abs(c) abs(i) max(c,c) min(u,u) sqrt(f) pow(f,2) fmax(f,1) mad(f,1,2) abs_diff(i,i)
// isnan(f) isnan(d) clz(c) upsample(c,(uchar)1) ilogb(d) get_work_dim() get_global_id(0) native_sin(d)
PROBE {
    char c; int i; uint u; float f; double d;
    SHOW_TYPE($);
}
