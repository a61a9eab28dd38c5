// pointers in 1.2
// for $ in g=l g=(global/**/int*)l p=g c=g g==l g==c g==0 g-l i?g:l i?g:0 i?g:(void*)0 i?g:v v=g g=v g=NULL
// *c=1 (long)g (global/**/int*)1 g=(void*)0 p=&i c="text" p="text" pp=&g pp=(int**)&g g<v (int)g
void f(global int *g, local int *l, constant int *c, int *p, global void *v, int **pp, int i) { $; }

// pointers in 2.0
// options: -cl-std=CL2.0
// for $ in n=g g=n g=(global/**/int*)n n=c n=(int*)c n==g g==l n-g i?n:g i?g:l n=&i nn=&g nn=(int**)&g
// g=(global/**/int*)l to_global(n) to_local(g) to_private(c) get_fence(n) to_global((const/**/int*)n) g=NULL c=NULL
void f(global int *g, local int *l, constant int *c, int *n, int **nn, int i) { $; }

// at program scope in 1.2
// for $ in int/**/a=1 const/**/int/**/a=1 constant/**/int/**/a static/**/constant/**/int/**/a=1 local/**/int/**/a
// extern/**/constant/**/int/**/a const/**/sampler_t/**/s=0 sampler_t/**/s=0 constant/**/sampler_t/**/s=0
// constant/**/char*constant/**/s="a" constant/**/char*s="a" constant/**/float/**/a=sqrt(2.f) constant/**/bool/**/a=2
// constant/**/half/**/a=1 constant/**/int/**/a=1,b=a constant/**/int/**/a[]={1},b=a[0] constant/**/int2/**/a=1,b=a.yx
// constant/**/int/**/a=as_int(1.f) constant/**/int/**/a=max(1,2) constant/**/float/**/a=1/0.f constant/**/int/**/a=1/0
// constant/**/int/**/a="ab"[1] constant/**/int/**/a=1;constant/**/long/**/b=(long)&a constant/**/int/**/a=(1,2)
// constant/**/struct{int/**/a;}s={1},t=s constant/**/int/**/a=((int2)(1,2)).y constant/**/int/**/a=({1;})
$;

// in a kernel
// for $ in local/**/int/**/a local/**/int/**/a=1 {local/**/int/**/a;} constant/**/int/**/a=1 {constant/**/int/**/a=1;}
// constant/**/int/**/a=i static/**/constant/**/int/**/a=1 static/**/const/**/int/**/a=1 private/**/int/**/a
// local/**/int*local/**/a sampler_t/**/s=0 sampler_t/**/s=i event_t/**/e=0 event_t/**/e[2] local/**/event_t/**/e
// image2d_t/**/m char/**/s[]="a" typedef/**/local/**/int/**/T;T/**/a struct{local/**/int/**/a;}s half/**/h
// int/**/g(void) extern/**/constant/**/int/**/a local/**/bool/**/b local/**/local/**/int/**/a local/**/global/**/int/**/a
kernel void k(int i) { $; }

// a kernel's parameters
// for $ in bool/**/a size_t/**/a half/**/a int*a global/**/int**a global/**/int*global*a global/**/int/**/a[]
// global/**/int/**/a[][2] global/**/int(*a)[2] const/**/int/**/a global/**/int/**/a private/**/int/**/a event_t/**/a
// struct{bool/**/b;}a struct{global/**/int*p;}a union{int/**/i;}a enum{A}a global/**/void*a global/**/half*a
// global/**/struct/**/U*a global/**/bool*a image2d_t/**/a const/**/image2d_t/**/a global/**/image2d_t/**/a
// read_write/**/image2d_t/**/a write_only/**/image3d_t/**/a const/**/sampler_t/**/a int/**/a,... void int __int128/**/a
// constant/**/int*restrict/**/const/**/a volatile/**/local/**/int*a struct{}a int3/**/a
kernel void k($) {}

// kernels
// for $ in kernel/**/int static/**/kernel/**/void inline/**/kernel/**/void extern/**/kernel/**/void void/**/kernel
// kernel/**/kernel/**/void __kernel/**/const/**/void kernel_exec(1,int)void
$ k(void) {}

// a kernel that is called
kernel void inner(global long *shown) { SHOW(1); }
PROBE { inner(shown); }

// a function named main
int main(void) { return 0; }

// images and samplers
// for $ in a=b a==b &a sizeof(a) (a) i?a:b s=t s==t (int)s s|1 read_imagef(a,i,(int2)0) read_imagef(a,0,(int2)0)
// read_imagef(a,i?s:t,(int2)0) read_imagef(a,s,0) read_imagef(a,s,(uint2)0) read_imagef(w,s,(int2)0) write_imagef(w,0,1.f)
// write_imagef(w,(int2)0,1) write_imagef(a,(int2)0,(float4)1) write_imagei(w,(int2)0,(uint4)1) get_image_dim(w)
static inline void f(image2d_t a, image2d_t b, write_only image2d_t w, sampler_t s, sampler_t t, int i) { $; }

// halves without their extension
// for $ in *h h[1]=1 h+1 (half)1 sizeof(half) &h[1] vload_half(0,h) vload4(0,h) (global/**/half4*)h
static inline void f(global half *h) { $; }

// formats
// for $ in "%d",1 "%v2d",(int2)1 "%s","a" "%d" f "%f",1.f "%p",f (f) "a"?"b":"c" p
static inline void g(constant char *f, char *p) { printf($); }
