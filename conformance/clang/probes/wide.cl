// arithmetic
// lines for $ in a+b a-b a*b a/b a%b a/7 b/a -a ~a a<<70 a>>70 a<<n a>>n u>>n u/a u%1000003 u*u a<b u<a !a a&&b a?1:2
// a++ --b a*=3 u>>=65 a+=1.5f (char)a (bool)(a<<100) (__int128)1e30 (__uint128_t)3e38f (__int128)-2.5 (__int128)shown!=0
#define SHOW_WIDE(x) ({ __int128 wide = (x); SHOW(wide); SHOW(wide >> 64); })
PROBE {
    volatile __int128 a = -((__int128)0x123456789abcdef << 40) - 5, b = 0xfedcba9876543; volatile __uint128_t u = -12345; volatile int n = 200;
    SHOW_WIDE($);
}

// to floats
PROBE { volatile __uint128_t u = -1; volatile __int128 a = -((__int128)1 << 100) - 1; SHOW_FLOAT((float)u); SHOW_FLOAT(u); SHOW_FLOAT((float)a); SHOW_FLOAT(a * 0.5); }

// in memory
struct S { char c; __int128 a[2]; }; struct __attribute__((packed)) P { char c; long long a; }; union U { __int128 a; ulong2 v; uchar b[16]; };
constant __int128 table[] = { 1, -2, (__int128)3 << 64 }; constant struct P packed = { 1, -2 };
struct S twice(struct S s, long long by) { s.a[1] *= by; return s; }
PROBE {
    struct S s = twice((struct S){ 1, { 2, table[2 - shown[0]] } }, 5); union U u = { s.a[1] + 7 };
    SHOW(u.v.x); SHOW(u.v.y); SHOW(u.b[8]); SHOW(packed.a >> 64); SHOW_LAYOUT(struct S); SHOW_LAYOUT(struct P);
    global struct P *p = (global struct P *)(shown + 900); p[1].a = -1; SHOW(shown[902]); SHOW(shown[904]);
    SHOW(table[(__int128)shown[999] + 1]); SHOW(*(table + (long long)1));
}

// in a switch and a loop
PROBE { for (long long i = -1; i < 2; i++) switch (i << 64) { case 0: SHOW(1); break; case (__int128)1 << 64: SHOW(2); break; default: SHOW(3); } }

// in built-ins
// for $ in add sub mul
PROBE { volatile __int128 a = (__int128)1 << 126; __int128 r; __uint128_t u; long l; SHOW(__builtin_$_overflow(a, a, &r)); SHOW(r >> 64); SHOW(__builtin_$_overflow(a, -a, &u)); SHOW(u >> 64); SHOW(__builtin_$_overflow(a, 0, &l)); }

// given to functions of OpenCL
// for $ in max(a,a) max(a,1L) abs(a) convert_long(a) convert_float(a) mul_hi(a,a) as_ulong2(a) clz(a) get_global_id(a) (long2)a
// v+a v<<a v[a] vload2(a,p) atom_add(p,a) printf("%lld",a) __atomic_load_n(&a,0) __builtin_astype(v,long/**/long)
static inline void f(long long a, long2 v, global long *p) { $; }

// in enums and vectors
// for $ in enum{A=1LL<<70} enum/**/E:__int128{A} enum{A=1LL} typedef/**/__int128/**/V/**/__attribute__((ext_vector_type(2))) constant/**/int/**/a[2LL]={0}
$;
