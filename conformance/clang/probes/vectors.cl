// operators
// for $ in i+1 i+1L i+1u i+1.f i+c i+u i+f f+1 f+1.0 f+1L c+1 c+300 i<<c i<<1L 1<<i c<<i f%f ~f !f
// f++ i++ f&&f i&&1 i?f:f i?1:2 i?1.f:2 c?i:i f?i:i 1?i:1 1?i:u i==u i=u i=1.5f f=i i+=1.f i+=u
// (int4)f (int4)u (int4)1.5f (long2)i (int)c (int4)(i.xy,1) (int4)(i.xy,u.xy) (int4)(1,2,3,4,5)
// (int4)(i) i[4] &i.x &i[0] i.xx=1 i.xyzwx i.s01x i.S0 i.rgba i.xg i.lo.hi i.s4 (bool)i i.xy.yx=1
// i.xy++ i.even+=1 (i+i).x=1 (int4){1,2} (int4){i.xy,i.zw} (int4){} (int4){1} -c +f i,f *i
void probe_vectors(int4 i, uint4 u, float4 f, char4 c) { $; }

// values
PROBE {
    int4 i = (int4)(1, -2, 3, 0); uchar4 c = (uchar4)(200);
    SHOW((i < 1).y); SHOW((!i).w); SHOW((i && i).x); SHOW((i ? 5 : 6).x); SHOW((i ? 5 : 6).y);
    SHOW((c + c).x); SHOW((c << 9).x); SHOW(((int4)true).x); SHOW(((float4)true).x);
    SHOW(sizeof(c == c)); SHOW(sizeof((double2)0 < 1)); SHOW(vec_step(int3)); SHOW(vec_step(c.x));
    i.zx = i.xy; i[1]++; i.hi.y = 7; SHOW(i.x); SHOW(i.y); SHOW(i.z); SHOW(i.w);
    SHOW(sizeof i.xyz.hi); SHOW(sizeof i.xyz.odd); SHOW(sizeof i.xxxxyyyy);
}

// a condition
void f(int4 i) { if (i) return; }

// lengths
// for $ in 1 2 3 4 5 8 16 32
typedef short V __attribute__((ext_vector_type($)));
PROBE { V v = 3; SHOW_LAYOUT(V); SHOW((v * v)[$ - 1]); }

// GNU vectors
typedef int V __attribute__((vector_size(16)));
PROBE { V a = { 1, 2, 3, 4 }, b = a * a + 1; SHOW_LAYOUT(V); SHOW(b[3]); SHOW((a < b)[0]); }

// GNU vectors with missing lanes
typedef int V __attribute__((vector_size(16)));
void f(void) { V a = { 1 }; }

// a cast of GNU vectors keeps the bits
typedef int I __attribute__((vector_size(8))); typedef float F __attribute__((vector_size(8)));
PROBE { F f = { 1, 2 }; SHOW(((I)f)[0]); SHOW((long)f); }

// constants
constant int4 a = (int4)(1, (int2)(2), 3), b = { 4, 5, 6, 7 }, c = 8; constant float2 d[] = { 1, 2 }, e = (float2)(1, 2) * 2;
PROBE { SHOW(a.z + b.y + c.w + e.y); SHOW(sizeof d); SHOW(d[0].y); }

// a literal with a suffix
PROBE { SHOW((int2)(1, 2).y); SHOW(((int2)(1, 2)).y); SHOW((-(int2)(1, 2)).x); SHOW((int)(1, 2)); }

// reinterpretation
PROBE { SHOW(as_int(1.f)); SHOW(as_char4(0x01020304).x); SHOW(as_int3((int4)(1, 2, 3, 4)).z); SHOW(__builtin_astype(1.f, uint)); }

// one lane
// for $ in char ulong float
typedef $ One __attribute__((ext_vector_type(1))); typedef $ Two __attribute__((ext_vector_type(2)));
constant One table[2] = {5, {6}}; One twice(One a) { return a + a; }
PROBE { volatile int zero = 0; One a = 3 + zero, b = (One)(2), c = {0}; Two two = a.xx;
SHOW(sizeof a); SHOW(vec_step(a)); SHOW(twice(a).x); SHOW((a * b - ($)1).s0); SHOW(two.y); SHOW(table[zero + 1][zero]);
SHOW((a > b).x); SHOW((!a).x); SHOW((!c).x); SHOW((a && b).x); SHOW((a < b ? a : b).x); SHOW(((One)1 == (One)1).x);
c.x = 7; SHOW(c.x); c[zero]++; SHOW(c[0]); c -= a; SHOW((-c).x == ($)-5); SHOW(((Two)(a, b)).y); }

// one lane reinterpreted
typedef uint One __attribute__((ext_vector_type(1))); typedef float Real __attribute__((ext_vector_type(1)));
PROBE { volatile uint bits = 0x04030201; One a = bits;
SHOW(as_uchar4(a).z); SHOW(__builtin_astype(as_uchar4(bits), One).x); SHOW(as_int(a)); SHOW((a << 36).x);
SHOW(__builtin_convertvector(a >> 16, Real).x); SHOW(__builtin_shufflevector(a, a + 1u, 1, 0)[0]); SHOW(__builtin_reduce_add(a)); }
