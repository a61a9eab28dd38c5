// redeclarations
// for $ in int/**/f(int);int/**/f(const/**/int) int/**/f();int/**/f(int) int/**/f(int);long/**/f(int)
// static/**/int/**/f(int);int/**/f(int) int/**/f(int);static/**/int/**/f(int) int/**/f(int[2]);int/**/f(int*)
// int/**/f(uint);int/**/f(unsigned) int/**/f(size_t);int/**/f(ulong) int/**/f(char);int/**/f(signed/**/char)
// enum/**/E{A};int/**/f(enum/**/E);int/**/f(uint) typedef/**/int/**/F(int);F/**/f typedef/**/unsigned/**/uint
// typedef/**/int/**/uint typedef/**/unsigned/**/long/**/size_t typedef/**/float/**/float4 typedef/**/int/**/bool
// typedef/**/long/**/int64_t typedef/**/int/**/wchar_t struct/**/float4{int/**/a;} typedef/**/int/**/sin
// constant/**/int/**/min=1 enum{max} int/**/abs(int) float/**/sin(float) int/**/printf(constant/**/char*,...)
// struct/**/S;struct/**/S{int/**/a;};struct/**/S struct/**/S{int/**/a;};union/**/S typedef/**/struct{int/**/a;}
// void/**/f(void);kernel/**/void/**/f(void) int struct{int/**/a;;} struct/**/S{int/**/a} enum{A,} enum/**/E{}
$;

// names of built-ins as variables
PROBE { int min = 1, step = 2, uint = 3, float4 = 4, length[2] = { 5 }, dot = min + step; SHOW(dot + uint + float4 + length[0]); }

// scopes
typedef char T; enum { A = 1 }; struct S { T T; int A; };
PROBE { { int T = sizeof(T); SHOW(T); } { enum { A = A + 1 }; SHOW(A); } for (T T = 1; T < 2; T++) { long T = 5; SHOW(T); } T: SHOW(sizeof(T)); }

// the scope of a condition
enum { A = 1 };
PROBE { if (sizeof(enum { A = 7 })) SHOW(A); SHOW(A); }

// inline functions
inline int a(void) { return 1; } extern int a(void); static inline int b(void) { return 2; } extern inline int c(void) { return 3; }
PROBE { SHOW(a() + b() + c()); }

// anonymous members
struct S { char c; union { struct { short a, b; }; int w; }; struct Named { int n; } named; };
PROBE { struct S s = { .b = 2, 3 }, t = { 1, { .w = 0x50006 } }; struct Named n = s.named; SHOW(s.b); SHOW(n.n); SHOW(t.a + t.b); }

// initialisers
struct P { int x, y; }; union U { char c; int i; }; struct T { char s[4]; struct P p; int2 v; };
PROBE {
    struct P p = { 1, 2 }, a[] = { p, 3, 4, [3].y = 5 }; SHOW(sizeof a); SHOW(a[0].y + a[1].x + a[3].y);
    struct T t = { "ab", p, 6, 7 }; SHOW(t.s[1] + t.s[3] + t.p.y); SHOW(t.v.x); SHOW(t.v.y);
    struct T u = { .p = { 1, 2 }, .p.x = 8, .s = { "c" } }; SHOW(u.p.x); SHOW(u.p.y); SHOW(u.s[0]);
    struct T w = { .p.y = 1, .p = { 9 } }; SHOW(w.p.y);
    union U n = { .c = 1, .i = 256 }; SHOW(n.i);
    char m[][3] = { "ab", { 'c' }, "def" }; SHOW(sizeof m); SHOW(m[2][2]);
    int self[2] = { 4, self[0] + 1 }; SHOW(self[1]);
}

// structs as values
struct S { int a[2]; }; struct S make(int n) { return (struct S){ { n, n + 1 } }; }
PROBE { struct S s = make(1), t; SHOW(make(3).a[1]); SHOW((t = s).a[0]); SHOW((shown[0] ? s : make(5)).a[1]); SHOW((0, s).a[0]); s = (struct S){ s.a[1], s.a[0] }; SHOW(s.a[0]); SHOW(s.a[1]); }

// compound assignments
PROBE {
    char c = 100; c += 100.7f - 100; SHOW(c); uchar u = 1; u -= 2; SHOW(u); u /= -1; SHOW(u);
    int i = 7; i *= 0.5; SHOW(i); i = -7; i /= 2u; SHOW(i); i = -8; i >>= 1ul; SHOW(i);
    float f = 16777216; f += 1.0; SHOW_FLOAT(f); short s = 32767; SHOW(++s); SHOW_TYPE(s++); SHOW_TYPE(+s);
    i = 1; i += i++; SHOW(i); i = 1; i = i++ + i; SHOW(i);
}

// unevaluated operands
PROBE { int i = 0; SHOW(sizeof(i++) + vec_step(i++)); __typeof__(i++) j; SHOW(i); SHOW(sizeof(i, (char)0)); SHOW(sizeof(0, "abc")); SHOW(sizeof(1 ? (char)0 : (char)1)); SHOW(sizeof 'a'); }

// jumps
PROBE {
    goto inside; for (int i = 0; i < 0; i++) { inside: SHOW(1); break; }
    switch (2) { int a; default: a = 1; SHOW(a); case 1: SHOW(2); } switch (0) SHOW(3); switch ((char)-1) { case 255: SHOW(4); }
    switch (-1u) { case -1: SHOW(5); } switch (1L << 32) { case 0: SHOW(6); } switch (true) case 1: SHOW(7);
    for (int i = 0; i < 2; i++) { ({ if (!i) continue; }); SHOW(8 + i); } do continue; while (SHOW(10), 0);
}

// floating-point constants
// lines for $ in 0.1f 1e-45f 1e39f 1e-320 0x1.000001p0f 0x1.0000010000001p0f 1.00000005960464477539062500001f
// 16777217 (float)16777217 (float)0xffffffffffffffff 1/3.f 0.1f+0.2 -0.f 0.f*-1 (float)1e-46 M_PI_F (float)M_E
PROBE {
    SHOW_FLOAT($);
}

// characters
// lines for $ in '\0' '\a' '\?' '\200' '\xff' 'abcd' 'abcde' '\q' "\xff"[0] "é"[0] sizeof"é" sizeof"\x41""B" '\\'
PROBE {
    SHOW($);
}
