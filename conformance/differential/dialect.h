/* As much of OpenCL C as the generated kernels use, in GNU C. */
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef uint uint4 __attribute__((vector_size(16)));

typedef struct {
    ulong global_id[2], local_id[2], group_id[2], global_size[2], local_size[2], global_offset[2];
} Item;

extern const Item *item;

/* Waits for the group. All items must come from the same line. */
void wait_at(int line);

/* The sum of `value` over the items of this one's run of `width`, all or only up to this one. */
uint sum_at(int line, uint value, uint width, int is_scan);

#define kernel
#define global
#define local
#define constant const
#define SHARED static

#define get_global_id(dim) item->global_id[dim]
#define get_local_id(dim) item->local_id[dim]
#define get_group_id(dim) item->group_id[dim]
#define get_global_size(dim) item->global_size[dim]
#define get_local_size(dim) item->local_size[dim]
#define get_global_offset(dim) item->global_offset[dim]

#define barrier(flags) wait_at(__LINE__)
#define sub_group_reduce_add(x) sum_at(__LINE__, x, 8, 0)
#define sub_group_scan_inclusive_add(x) sum_at(__LINE__, x, 8, 1)
#define work_group_reduce_add(x) sum_at(__LINE__, x, -1u, 0)
#define work_group_scan_inclusive_add(x) sum_at(__LINE__, x, -1u, 1)

#define min(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
#define clamp(x, least, most) min(max(x, least), most)
#define popcount __builtin_popcount
#define fabs __builtin_fabsf
#define floor __builtin_floorf
#define sqrt __builtin_sqrtf
#define fma __builtin_fmaf
#define abs(x) ((uint)__builtin_labs(x))
#define as_uint(x) ((union { float f; uint u; }){x}.u)

static inline uint clz(uint x) { return x ? __builtin_clz(x) : 32; }
static inline uint rotate(uint x, uint n) { return x << n % 32 | x >> -n % 32; }
static inline uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
static inline void atomic_add(uint *p, uint x) { *p += x; }
static inline void atomic_xor(uint *p, uint x) { *p ^= x; }
static inline void atomic_max(uint *p, uint x) { *p = max(*p, x); }

static inline int convert_int_sat(float x)
{
    return x != x ? 0 : x >= 0x1p31f ? 0x7fffffff : x <= -0x1p31f ? -0x7fffffff - 1 : (int)x;
}

#define VECTOR(...) ((uint4){__VA_ARGS__})
#define LANE(v, i) (v)[i]
#define SWIZZLE(v, a, b, c, d) __builtin_shuffle(v, VECTOR(a, b, c, d))
#define LESS(a, b) ((uint4)((a) < (b)))

static inline uint4 vload4(ulong i, const uint *p)
{
    return VECTOR(p[4 * i], p[4 * i + 1], p[4 * i + 2], p[4 * i + 3]);
}

static inline void vstore4(uint4 v, ulong i, uint *p)
{
    for (int lane = 0; lane < 4; lane++)
        p[4 * i + lane] = v[lane];
}
