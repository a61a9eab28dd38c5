// variadic macros
#define COUNT(...) PICK(0, ##__VA_ARGS__, 2, 1, 0)
#define PICK(a, b, c, n, ...) n
#define NAMED(first, rest...) PICK(first, ##rest, 2, 1, 0)
#define OPTIONAL(a, ...) (a __VA_OPT__(+ 10 * __VA_ARGS__))
#define TEXT(...) sizeof #__VA_OPT__(a __VA_ARGS__)
PROBE {
    SHOW(COUNT(a, b)); SHOW(NAMED(a)); SHOW(NAMED(a, b));
    SHOW(COUNT());
    SHOW(OPTIONAL(1)); SHOW(OPTIONAL(1, 2)); SHOW(TEXT()); SHOW(TEXT(bc));
}

// counters and places
PROBE { SHOW(__COUNTER__); SHOW(__COUNTER__); SHOW(__INCLUDE_LEVEL__); SHOW(sizeof __DATE__ + sizeof __TIME__); SHOW(sizeof __TIMESTAMP__); }

// file names
#line 1 "folder/name.cl"
PROBE { SHOW(sizeof __FILE__); SHOW(sizeof __FILE_NAME__); SHOW(sizeof __BASE_FILE__ > 1); }

// line markers
# 1 "name.cl" 3
PROBE { SHOW(sizeof __FILE__); }

// conditions
// for $ in -1<0u 0x7fffffffffffffff+1>0 1<<63>0 'a'==97 '\377'<0 true defined(X)||1 (2,0) 0&&1/0 1?2:1/0
// ~0u==0xffffffff 18446744073709551615u>0 __has_include("absent.h") __is_identifier(int) __is_identifier(a)
// defined(__has_builtin) defined(__has_include_next) __has_warning("-Wunused") __has_c_attribute(absent)
// __has_declspec_attribute(a) __has_extension(c_static_assert) __is_target_os(absent)
#if $
#define HOLDS 1
#else
#define HOLDS 0
#endif
PROBE { SHOW(HOLDS); }

// elifdef
#if 0
#elifdef SHOW
PROBE { SHOW(1); }
#elifndef ABSENT
PROBE { SHOW(2); }
#endif

// defined from a macro
#define HAS defined(SHOW)
#if HAS
PROBE { SHOW(1); }
#endif

// directives
// for $ in ident"text" sccs"text" warning unknown define undef/**/A/**/B line/**/0 assert/**/a(b) /**/
// undef/**/__FILE__ define/**/defined define/**/__LINE__/**/1 define/**/F(a,a) define/**/F(a)#b include_next"absent.h"
#$

// text that is skipped
#if 0
it's "open #unknown
#else junk
#endif junk

// a directive among arguments
#define SAME(x) x
constant int a = SAME(
#ifdef SHOW
1
#endif
);
PROBE { SHOW(a); }

// pasting
// for $ in CAT(1,e)+1 CAT(+,+)a CAT(.,5) CAT(a,+)1 CAT(,a) CAT(/,/) CAT(0,x1)
#define CAT(a, b) a##b
void f(int a) { $; }

// trigraphs
PROBE { SHOW(sizeof "??/n"); }

// pushed macros
#define A 1
#pragma push_macro("A")
#pragma push_macro("B")
#undef A
#define A 2
#define B 3
constant int inner = A;
_Pragma("pop_macro(\"A\")")
#pragma pop_macro("B")
#pragma pop_macro("A")
PROBE { int B = 4; SHOW(inner); SHOW(A); SHOW(B); }

// pack
// for $ in pack(1) pack(2) pack() pack(push,2) pack(push,name,4) pack(3) pack(0) pack(pop) pack(show) options/**/align=packed align=packed ms_struct/**/on
#pragma $
struct S { char c; long l; int4 v; };
PROBE { SHOW_LAYOUT(struct S); }

// popping a named packing
#pragma pack(push, outer, 1)
#pragma pack(push, 2)
#pragma pack(pop, outer)
struct S { char c; long l; };
PROBE { SHOW_LAYOUT(struct S); }

// pragmas at file scope
// for $ in once message("text") GCC/**/warning"text" GCC/**/error"text" GCC/**/poison/**/a GCC/**/system_header
// STDC/**/FP_CONTRACT/**/OFF OPENCL/**/FP_CONTRACT/**/OFF STDC/**/FENV_ACCESS/**/OFF region mark weak/**/f
// clang/**/optimize/**/off GCC/**/visibility/**/push(default) float_control(precise,on) unknown omp/**/parallel
// OPENCL/**/EXTENSION/**/all:disable OPENCL/**/EXTENSION/**/all:enable OPENCL/**/EXTENSION/**/absent:enable
// clang/**/fp/**/reassociate(on) clang/**/fp/**/unknown(on) unroll clang/**/deprecated(SHOW)
#pragma $
int f(int a) { return a; }

// pragmas on a loop
// for $ in unroll unroll(2) unroll/**/N unroll(N+1) unroll/**/0 unroll/**/a nounroll unroll_and_jam ivdep
// clang/**/loop/**/unroll(full) clang/**/loop/**/vectorize(enable)interleave_count(2) GCC/**/unroll/**/2
#define N 2
void f(int a) {
#pragma $
    for (int i = 0; i < a; i++);
}

// attributes by pragma
#pragma clang attribute push(__attribute__((overloadable)), apply_to = function)
int f(int a) { return 1; } int f(float a) { return 2; }
#pragma clang attribute pop
PROBE { SHOW(f(1.f)); }

// a renaming pragma
#pragma redefine_extname f g
int f(void); int g(void) { return 2; }
PROBE { SHOW(f()); }

// warnings by pragma
// options: -Werror
// for $ in GCC clang
#pragma $ diagnostic push
#pragma $ diagnostic ignored "-Wincompatible-pointer-types"
void f(int *p) { float *q = p; }
#pragma $ diagnostic pop

// errors by pragma
#pragma clang diagnostic error "-Wincompatible-pointer-types"
void f(int *p) { float *q = p; }

// errors silenced by pragma
#pragma clang diagnostic ignored "-Wint-conversion"
void f(long a) { int *p = a; }

// single-precision constants
// options: -cl-single-precision-constant
PROBE { SHOW_TYPE(1.0); SHOW_FLOAT(0.1); SHOW_TYPE(M_PI); }

// macros of options
// options: -cl-fast-relaxed-math
PROBE { SHOW(__FAST_RELAXED_MATH__); SHOW(__FINITE_MATH_ONLY__); SHOW(__FAST_MATH__); }
