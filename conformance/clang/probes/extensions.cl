// statement expressions
PROBE { SHOW(({ int a = 2; a + 1; })); SHOW(({ __label__ done; int a = 1; goto done; a = 2; done:; a; })); }

// typeof
// for $ in __typeof__ __typeof
PROBE { const short a = 1; $(a + 1) b = 0; $(char[3]) c; SHOW(sizeof b + sizeof c); }

// plain typeof and asm are names
int typeof = 0;

// typeof as a variable
void f(void) { int typeof = 0, asm = 1; }

// auto type
PROBE { char c[3]; __auto_type a = 1.f; const __auto_type p = c; SHOW_TYPE(a); SHOW(sizeof p); }

// omitted middle operand
PROBE { int n = 0; SHOW(++n ?: 7); SHOW(n); SHOW_TYPE((char)0 ?: 2u); }

// case ranges
PROBE { for (int i = 0; i < 6; i++) switch (i) { case 1 ... 3: SHOW(i); break; case 5 ... 4: SHOW(9); } }

// range designators
PROBE { int a[] = { [1 ... 3] = 5, [2] = 6, 7 }; SHOW(sizeof a); for (int i = 0; i < 4; i++) SHOW(a[i]); }

// old designators
PROBE { struct { int a, b; } s = { b: 2, a: 1 }; int v[3] = { [1] 4 }; SHOW(s.a + 10 * s.b + 100 * v[1]); }

// nested designators and elided braces
struct S { int a[2]; struct { int x, y; } p[2]; };
PROBE { struct S s = { 1, 2, 3, .p[1].x = 5, 6, .a[1] = 9 }; for (int i = 0; i < 6; i++) SHOW(((int *)&s)[i]); }

// empty initialisers and excess elements
PROBE { int a[2] = {}, b[1] = { 1, 2 }, c = { 3 }; char s[2] = "abc"; SHOW(a[1] + b[0] + c + s[1]); }

// empty structs and arrays
struct E {}; struct Z { int n; int tail[0]; }; union U {};
PROBE { SHOW_LAYOUT(struct E); SHOW_LAYOUT(struct Z); SHOW_LAYOUT(union U); SHOW(sizeof(struct E[4])); }

// flexible array members
struct F { char n; int tail[]; };
PROBE { SHOW_LAYOUT(struct F); SHOW(__builtin_offsetof(struct F, tail[2])); }

// cast to a union
union U { int i; float f; };
PROBE { SHOW(((union U)1.f).i); }

// arithmetic on void pointers
PROBE { char c[4]; void *p = c; SHOW((char *)(p + 3) - c); }

// compound literals
struct P { int x, y; }; constant struct P origin = (struct P){ 1, 2 };
PROBE { SHOW((int[]){ 4, 5, 6 }[1] + origin.y + (struct P){ .y = 3 }.y); }

// generic selection
#define KIND(x) _Generic(x, char: 1, signed char: 2, uchar: 3, int: 4, long: 5, float: 6, int2: 7, default: 8)
PROBE { const int c = 0; SHOW(KIND((char)0)); SHOW(KIND('a')); SHOW(KIND(c)); SHOW(KIND((int2)0)); SHOW(KIND(1u)); }

// static assertions
_Static_assert(sizeof(long) == 8, "text"); _Static_assert(1); struct S { int a; _Static_assert(1, ""); };

// a false static assertion
_Static_assert(sizeof(long) == 4, "text");

// alignas and alignof
struct S { char a; _Alignas(16) char b; _Alignas(long) char c; };
PROBE { _Alignas(64) char v; SHOW_LAYOUT(struct S); SHOW(_Alignof(int3)); SHOW(__alignof(v)); SHOW((size_t)&v % 64); }

// other keywords
_Noreturn void stop(void); __inline__ int f(__const int *__restrict a, __volatile__ __signed__ char b) { return __extension__ 1; }
__extension__ typedef _Bool truth;

// nullability
// for $ in _Nonnull _Nullable _Null_unspecified
void f(global int *$ p) {}

// literals
// lines for $ in 0b101 0x1p3 0x1.8p1f 1e3 1.f 1. 017 2147483648 0x80000000 4294967296u 1l 1ull
// 0xffffffffffffffff 9223372036854775807 'ab' '\e' '\x80' L'a' 1.5F 1LL 1lu
PROBE {
    SHOW($); SHOW_TYPE($);
}

// unicode literals
// for $ in L"ab" "\u00e9" "a""b" "\0017"
PROBE { SHOW(sizeof $); SHOW($[1]); }

// identifiers
// for $ in é caf\u00e9 pipe class this template new bool1 half1 quad complex uniform
PROBE { int $ = 1; SHOW($); }

// function names
int f(void) { return sizeof __func__ + 10 * sizeof __FUNCTION__ + 100 * __func__[0]; }
PROBE { SHOW(f()); }

// the signature of a function
PROBE { SHOW(__PRETTY_FUNCTION__[0]); }

// digraphs
%:define CAT(a, b) a %:%: b
PROBE <% int CAT(x, y)<:2:> = <% 1, 2 %>; SHOW(xy<:1:>); %>

// fixed enum types
enum E : uchar { A = 255 }; enum F : long; enum F : long { B = -1 };
PROBE { SHOW_TYPE((enum E)0); SHOW_TYPE(A); SHOW_TYPE(B); }

// enum types
enum P { P0 }; enum N { N0 = -1 }; enum U { U0 = 0x80000000, U1 }; enum L { L0 = 1, L1 = 1L << 40 }; enum M { M0 = -1, M1 = 0x80000000 };
PROBE {
    SHOW_TYPE((enum P)0); SHOW_TYPE(P0); SHOW_TYPE((enum N)0);
    SHOW_TYPE(U1); SHOW_TYPE(L0); SHOW_TYPE(L1); SHOW_TYPE(M1);
}

// an enum before its definition
enum E; enum E { A }; typedef enum F G; enum F { B };

// integers of 128 bits
// for $ in __int128 __int128_t __uint128_t
PROBE { volatile $ a = -3, b = ($)1 << 100; SHOW_TYPE(($)0); SHOW_LAYOUT($); SHOW(b / a >> 40); SHOW(b % 1000); SHOW_FLOAT(b + 1); }

// bit-precise integers
PROBE { unsigned _BitInt(5) a = 31; a++; SHOW(a); }

// complex numbers
PROBE { _Complex float z = 2; SHOW(__real__ z + __imag__ z); }

// real and imaginary parts of a scalar
PROBE { float x = 2; SHOW(__real__ x); SHOW(__imag__ x); }

// half precision
// for $ in _Float16 half
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
PROBE { $ a = 1.5f; SHOW_TYPE(a); SHOW_TYPE(a + a); SHOW_TYPE(a + 1); SHOW_TYPE(a + 1.f); SHOW(sizeof 1.0h); SHOW(sizeof 1.0f16); }

// the storage type of halves
void f(global __fp16 *p) {}

// long double
PROBE { long double x = 1.5L; SHOW(x * 2); }

// implicit int
static f(void) { const a = 1; return a; }

// implicit declarations
void f(void) { g(); }

// old definitions
int f(a, b) int a, b; { return a + b; }

// an empty parameter list
int f(); int f() { return 1; }
PROBE { SHOW(f()); }

// unnamed parameters
int f(int, float b) { return b; }

// array parameters
int f(int a[static 2], int b[const restrict], int c[][3]) { return sizeof a + sizeof *c; }
PROBE { int a[2], c[1][3]; SHOW(f(a, a, c)); }

// repeated typedefs and qualifiers
typedef int T; typedef int T; constant const const T a = 1; long int typedef unsigned U;

// constants that fold
constant int n = 3; constant int table[] = { 1, 2 }; constant int m = n + 1;
PROBE { const int k = 2; int a[n], b[k], c[(int)2.5f]; enum { E = k + 1 }; SHOW(sizeof a + sizeof b + sizeof c + E + m); switch (2) { case k: SHOW(1); } }

// addresses that fold
struct S { int a, b[4]; }; constant struct S s = { 1, { 2, 3 } }; constant int *constant p = &s.b[2] - 1;
PROBE { enum { A = (size_t)&((struct S *)0)->b[1] }; SHOW(A); SHOW(*p); }

// a missing or needless return value
// for $ in int void
$ f(int a) { if (a) return; return 1; }

// returning a void expression
void f(void) {} void g(int a) { return a ? f() : (void)0; }

// a void arm
void f(int a) { a ? (void)0 : 1; }

// labels before declarations and braces
// for $ in int/**/b; }{
void f(void) { { a: $ } }

// integers and pointers mixed
// for $ in p=i i=p p==i p<0 p=0L p=q p==q p-q i?p:q i?p:i p=(void*)0 p=false
void f(int *p, long i, float *q) { $; }

// refused everywhere
// for $ in int(*p)(void); int/**/a[n]; register/**/int/**/a; auto/**/int/**/a; static/**/int/**/a;
// struct{int/**/a:1;}s; global/**/int/**/a; local/**/int/**/a; void*p=&&l;l:; extern/**/int/**/a;
void f(int n) { $ }

// variadic functions
int f(int a, ...);

// Duff's device
PROBE { int n = 5; switch (n % 2) { case 0: do { SHOW(n--); case 1: SHOW(n--); } while (n > 0); } }

// the order of evaluation
int note(global long *shown, int n) { SHOW(n); return n; }
int both(int a, int b) { return a + b; }
#define N(n) note(shown, n)
PROBE { int a[9] = { 0 }; a[N(1)] = N(2); a[N(3)] += N(4); both(N(5), N(6)); N(7) - N(8); N(1)[a + N(2)]; int b[] = { N(3), N(4) }; (int2)(N(5), N(6)); }

// the order of a struct's assignment
struct S { int a; }; struct S make(global long *shown) { SHOW(1); return (struct S){ 0 }; }
PROBE { struct S s[1]; s[SHOW(2), 0] = make(shown); }

// shifts by too much
PROBE { volatile int n = 33; SHOW(1 << n); SHOW(1L << n + 32); SHOW((char)1 << n); SHOW(1 << 33); SHOW(-8 >> -n); char c = 1; c <<= n - 24; SHOW(c); }

// truth values
PROBE { bool b = 0.1f; b++; SHOW(b); b--; b--; SHOW(b); b += 2; SHOW(b); SHOW_TYPE(true); SHOW_TYPE(!1.0); SHOW_LAYOUT(bool); }

// empty assembly
PROBE { int a = 1; __asm__ volatile("" ::: "memory"); __asm__("" : "+r"(a)); __asm(""); SHOW(a); }

// assembly that ties an output to an input
PROBE { int a = 1, b = 2; __asm__("" : "=r"(b) : "0"(a)); SHOW(b); }

// assembly labels
int f(void) __asm__("other"); int f(void) { return 3; }
PROBE { SHOW(f()); }

// atomic qualifier
// options: -cl-std=CL2.0
PROBE { SHOW_LAYOUT(atomic_int); SHOW_LAYOUT(atomic_flag); SHOW_LAYOUT(memory_order); SHOW(memory_order_seq_cst); SHOW(memory_scope_device); }

// program-scope variables
// options: -cl-std=CL2.0
int a; int a; int a = 2; extern int b[]; int b[] = { 1, 2 }; static int *p = &a;
PROBE { static int c = 3; SHOW(*p + sizeof b + c); }

// an array that is never completed
// options: -cl-std=CL2.0
int tentative[];

// blocks
// options: -cl-std=CL2.0
void f(int a) { int (^add)(int) = ^(int b) { return a + b; }; add(^{ return 1; }()); }

// flexible array members
struct Row { int count; short cells[][2]; }; struct Text { char length; char bytes[]; };
constant struct Row row = {2, {{1, 2}, {3}}}, sparse = {.cells = {[40] = {5}}}, none = {1, {}};
constant struct Text text = {3, "abc"};
PROBE { volatile int one = 1; SHOW(sizeof row); SHOW(row.cells[one][0]); SHOW(row.cells[one][one]);
SHOW(sparse.cells[40 * one][0]); SHOW(none.count); SHOW(text.bytes[2 * one]); SHOW(text.bytes[3 * one]); }

// a flexible array member with no room
// for $ in void/**/f(void){Row/**/r={1,{2}};} constant/**/Row/**/rows[]={{1,{2}}};
typedef struct { int count; int cells[]; } Row; $

// long ranges of cases
int f(int x) { switch (x) { case INT_MIN ... -1000: return 1; case -3 ... 3: return 2; case 9 ... 5: return 3; case 10 ... INT_MAX: return 4; } return 0; }
int g(ulong x) { switch (x) { default: return 0; case 1UL << 62 ... ULONG_MAX - 1: return 1; case 7: return 2; } }
PROBE { SHOW(f(INT_MIN)); SHOW(f(-1000)); SHOW(f(-999)); SHOW(f(-3)); SHOW(f(3)); SHOW(f(7)); SHOW(f(10)); SHOW(f(INT_MAX));
SHOW(g(7)); SHOW(g((1UL << 62) - 1)); SHOW(g(1UL << 63)); SHOW(g(ULONG_MAX - 1)); SHOW(g(ULONG_MAX)); }

// ranges of cases that meet
// for $ in 1000 -5/**/.../**/0 -9999/**/.../**/9999 1001
void f(int x) { switch (x) { case 0 ... 1000: case $:; } }
