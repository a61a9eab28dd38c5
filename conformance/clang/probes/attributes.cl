// on a function
// for $ in always_inline noinline const pure nothrow unused used deprecated deprecated("text") cold hot
// flatten noreturn warn_unused_result nonnull nonnull(1) weak visibility("hidden") convergent
// noduplicate optnone minsize nodebug artificial leaf malloc returns_nonnull annotate("a") __noinline__
// section("s") no_sanitize("address") overloadable gnu_inline internal_linkage aligned(16) unknown(1,a)
// assume_aligned(4) warning("text") error("text") unavailable target("sse2") no_builtin
// disable_tail_calls not_tail_called nomerge enable_if(1,"") diagnose_if(0,"","error") constructor
__attribute__(($)) global int *f(global int *p) { return p; }

// on a variable
// for $ in unused aligned(8) aligned(3) aligned(0) uninitialized annotate("a") deprecated nodebug packed
// opencl_private address_space(0) may_alias endian(host) nosvm mode(XX)
void f(void) { int a __attribute__(($)) = 1; }

// on a kernel
// for $ in reqd_work_group_size(1,1,1) reqd_work_group_size(0,1,1) reqd_work_group_size(1,1)
// reqd_work_group_size(sizeof(int),1+1,1) work_group_size_hint(8,1,1) vec_type_hint(float4)
// vec_type_hint(void) intel_reqd_sub_group_size(8) num_simd_work_items(4) max_work_group_size(64)
kernel __attribute__(($)) void k(void) {}

// places
__attribute__((unused)) static __attribute__((unused)) int __attribute__((unused)) *__attribute__((unused)) f(__attribute__((unused)) int a __attribute__((unused))) {
    int b, __attribute__((unused)) c, (__attribute__((unused)) d);
    enum __attribute__((unused)) { A __attribute__((deprecated)) = 1 };
    end: __attribute__((unused));
    switch (a) { case 0: b = 1; __attribute__((fallthrough)); default:; }
    __attribute(()) __attribute__((, unused,)) int e;
    return 0;
}

// double brackets
[[gnu::always_inline]] int f([[maybe_unused]] int a) { return a; }

// aligned
// lines for $ in aligned aligned(1) aligned(32) __aligned__(sizeof(long)) packed packed,aligned(2) aligned(8),aligned(2)
PROBE {
    { typedef int T __attribute__(($)); struct S { char c; T t; }; SHOW_LAYOUT(T); SHOW_LAYOUT(struct S); }
    { struct S { char c; int i __attribute__(($)); }; SHOW_LAYOUT(struct S); }
    { struct __attribute__(($)) S { char c; int i; }; SHOW_LAYOUT(struct S); }
    { __attribute__(($)) struct S { char c; int i; } s; SHOW_LAYOUT(struct S); SHOW(__alignof__(s)); }
    { typedef struct { char c; int i; } T __attribute__(($)); SHOW_LAYOUT(T); }
    { enum __attribute__(($)) E { A }; SHOW_LAYOUT(enum E); }
    { struct { char c; int i; } __attribute__(($)) s; SHOW(__alignof__(s.i)); }
    { typedef char T[3] __attribute__(($)); SHOW_LAYOUT(T); }
    { struct S { char c; int *__attribute__(($)) p; }; SHOW_LAYOUT(struct S); }
}

// packed on an earlier declaration
struct __attribute__((packed)) S; struct S { char c; int i; };
PROBE { SHOW_LAYOUT(struct S); }

// mode
// for $ in QI HI SI DI TI __byte__ word pointer
typedef unsigned T __attribute__((mode($)));
PROBE { int v __attribute__((mode($))) = 0; SHOW_TYPE((T)0); SHOW_TYPE(v); }

// mode of a float
typedef float T __attribute__((mode(DF)));
PROBE { SHOW_TYPE((T)0); }

// mode of an enum
typedef enum { A } __attribute__((mode(QI))) T;
PROBE { SHOW(sizeof(T)); }

// cleanup
void done(int *a) {} void f(void) { int a __attribute__((cleanup(done))) = 1; }

// alias
int f(void) { return 4; } int g(void) __attribute__((alias("f")));
PROBE { SHOW(g()); }

// transparent union
typedef union { int *i; float *f; } __attribute__((transparent_union)) U; int f(U u) { return *u.i; }
PROBE { int a = 3; SHOW(f(&a)); }

// a call of an unavailable function
// for $ in unavailable error("text") enable_if(0,"") diagnose_if(1,"","error")
__attribute__(($, noinline)) void f(void) {} kernel void k(void) { f(); }

// address spaces
// for $ in opencl_global opencl_local opencl_constant
void f(global int *p) { __attribute__(($)) int *q = p; }

// loop hints
// for $ in opencl_unroll_hint opencl_unroll_hint(2) opencl_unroll_hint(0) opencl_unroll_hint(n)
void f(int n) { __attribute__(($)) for (int i = 0; i < n; i++); }

// ms_struct and others that leave layout alone
// for $ in ms_struct designated_init randomize_layout warn_unused
struct __attribute__(($)) S { char c; long l; };
PROBE { SHOW_LAYOUT(struct S); }

// transparent unions
typedef union { int *i; float *f; } __attribute__((transparent_union)) After;
typedef union { long *l; short *s; } Named __attribute__((transparent_union));
int f(After u) { return u.i ? *u.i : -1; } int g(Named u) { return *u.s; }
PROBE { int i = 3; float x = 1; short s = 4; After u = {&i}; SHOW(f(&i)); SHOW(f(&x)); SHOW(f(0)); SHOW(f(u)); SHOW(g(&s)); }
