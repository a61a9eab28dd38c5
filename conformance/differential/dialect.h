/* As much of OpenCL C as the generated kernels use, in GNU C. */
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong, size_t;

typedef struct {
    ulong global_id[3], local_id[3], group_id[3];
    ulong global_size[3], local_size[3], enqueued_size[3], global_offset[3];
    uint number, group_size; /* Of the item in its group, and of the group. */
} Item;

extern const Item *item;
extern uint sub_group_size;
#define WHOLE_GROUP 1024

/* Waits for the items in this one's run of `width`. All must come from the same line. */
void wait_at(int line, uint width);

/* Combines `value` over the items in that run whose place in it is from `first` and below `end`. */
typedef enum { SUM, LEAST, MOST } Combination;
uint combine_at(int line, uint width, Combination how, uint value, uint first, uint end);

#define kernel static
#define global
#define local
#define constant const
#define SHARED static
#define SUB_GROUPS_OF(size)

#define get_global_id(dim) item->global_id[dim]
#define get_local_id(dim) item->local_id[dim]
#define get_group_id(dim) item->group_id[dim]
#define get_global_size(dim) item->global_size[dim]
#define get_local_size(dim) item->local_size[dim]
#define get_enqueued_local_size(dim) item->enqueued_size[dim]
#define get_global_offset(dim) item->global_offset[dim]
#define get_num_groups(dim) ((get_global_size(dim) - 1) / get_enqueued_local_size(dim) + 1)
#define get_sub_group_id() (item->number / sub_group_size)
#define get_sub_group_local_id() (item->number % sub_group_size)
#define get_sub_group_size() \
    min(sub_group_size, item->group_size - get_sub_group_id() * sub_group_size)

#define barrier(flags) wait_at(__LINE__, WHOLE_GROUP)
#define sub_group_barrier(flags) wait_at(__LINE__, sub_group_size)
#define mem_fence(flags)

#define COLLECTIVE(name, width, how, value, first, end, ...) \
    static inline uint name(uint x, ##__VA_ARGS__)           \
    {                                                        \
        uint own = item->number % width;                     \
        return combine_at(-how, width, how, value, first, end); \
    }
#define COLLECTIVES(unit, width)                                    \
    COLLECTIVE(unit##_reduce_add, width, SUM, x, 0, width)          \
    COLLECTIVE(unit##_reduce_min, width, LEAST, x, 0, width)        \
    COLLECTIVE(unit##_reduce_max, width, MOST, x, 0, width)         \
    COLLECTIVE(unit##_any, width, MOST, x != 0, 0, width)           \
    COLLECTIVE(unit##_all, width, LEAST, x != 0, 0, width)          \
    COLLECTIVE(unit##_scan_inclusive_add, width, SUM, x, 0, own + 1)  \
    COLLECTIVE(unit##_scan_inclusive_max, width, MOST, x, 0, own + 1) \
    COLLECTIVE(unit##_scan_exclusive_add, width, SUM, x, 0, own)    \
    COLLECTIVE(unit##_broadcast, width, SUM, x, from, from + 1, uint from)
COLLECTIVES(work_group, WHOLE_GROUP)
COLLECTIVES(sub_group, sub_group_size)
#define sub_group_shuffle sub_group_broadcast

#define min(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
#define clamp(x, least, most) min(max(x, least), most)
#define bool _Bool
#define popcount __builtin_popcount
#define fabs __builtin_fabsf
#define floor __builtin_floorf
#define ceil __builtin_ceilf
#define trunc __builtin_truncf
#define rint __builtin_rintf
#define sqrt __builtin_sqrtf
#define fma __builtin_fmaf
#define abs(x) ((uint)__builtin_labs(x))
#define as_uint(x) ((union { float f; uint u; }){x}.u)

static inline uint clz(uint x) { return x ? __builtin_clz(x) : 32; }
static inline uint rotate(uint x, uint n) { return x << n % 32 | x >> -n % 32; }
static inline uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
static inline uint hadd(uint a, uint b) { return ((ulong)a + b) / 2; }
static inline uint add_sat(uint a, uint b) { return min((ulong)a + b, 0xfffffffful); }
static inline uint sub_sat(uint a, uint b) { return a > b ? a - b : 0; }
static inline uint bitselect(uint a, uint b, uint c) { return (a & ~c) | (b & c); }
static inline uchar convert_uchar_sat(int x) { return clamp(x, 0, 255); }

static inline int convert_int_sat(float x)
{
    return x != x ? 0 : x >= 0x1p31f ? 0x7fffffff : x <= -0x1p31f ? -0x7fffffff - 1 : (int)x;
}

/* Items take turns only where they wait, so any access is atomic. */
#define UPDATE(p, x, new) \
    ({ __auto_type x_ = (x); __auto_type p_ = (p); __auto_type old_ = *p_; *p_ = new; old_; })
#define atomic_add(p, x) UPDATE(p, x, old_ + x_)
#define atomic_sub(p, x) UPDATE(p, x, old_ - x_)
#define atomic_and(p, x) UPDATE(p, x, old_ & x_)
#define atomic_or(p, x) UPDATE(p, x, old_ | x_)
#define atomic_xor(p, x) UPDATE(p, x, old_ ^ x_)
#define atomic_min(p, x) UPDATE(p, x, min(old_, x_))
#define atomic_max(p, x) UPDATE(p, x, max(old_, x_))
#define atomic_xchg(p, x) UPDATE(p, x, x_)
#define atomic_cmpxchg(p, expected, x) UPDATE(p, x, old_ == (expected) ? x_ : old_)
#define atomic_inc(p) atomic_add(p, 1)
#define atomic_dec(p) atomic_sub(p, 1)

typedef uint atomic_uint, atomic_flag;
#define atomic_load(p) (*(p))
#define atomic_load_explicit(p, order) (*(p))
#define atomic_store atomic_xchg
#define atomic_exchange atomic_xchg
#define atomic_fetch_add atomic_add
#define atomic_fetch_sub atomic_sub
#define atomic_flag_test_and_set(p) atomic_xchg(p, 1)
#define atomic_flag_clear(p) atomic_xchg(p, 0)
#define atomic_compare_exchange_weak atomic_compare_exchange_strong
#define atomic_compare_exchange_strong(p, seen, x) \
    ({ uint wanted_ = *(seen); (*(seen) = atomic_cmpxchg(p, wanted_, x)) == wanted_; })

/* An address as an argument, in each of the ways of arguments.py. */
#define AS_buffer(p) ((void *)(p))
#define AS_pointer(p) ((void *)(p))
#define AS_integer(p) ((ulong)(p))
#define AS_halves(p) ((uint2)(ulong)(p))
#define AS_vector(p) ((ulong2){0, (ulong)(p)})
#define AS_view(p) ((View){0, p})
#define AS_stored(p) (&AS_view(p))

#define VECTOR_TYPE(T, count, room) typedef T T##count __attribute__((vector_size(room * sizeof(T))));
#define VECTOR_TYPES(T) \
    VECTOR_TYPE(T, 2, 2) VECTOR_TYPE(T, 3, 4) VECTOR_TYPE(T, 4, 4) VECTOR_TYPE(T, 8, 8) VECTOR_TYPE(T, 16, 16)
VECTOR_TYPES(char) VECTOR_TYPES(short) VECTOR_TYPES(int) VECTOR_TYPES(long) VECTOR_TYPES(float)
VECTOR_TYPES(uchar) VECTOR_TYPES(ushort) VECTOR_TYPES(uint) VECTOR_TYPES(ulong)

/* Sets each of the vector's components, of `size` bytes, to the one that its digit names. */
void swizzle(void *vector, size_t size, const char *digits);

#define VECTOR(T, ...) ((T){__VA_ARGS__})
#define LANE(v, digit) (v)[0x##digit]
#define SWIZZLE(v, digits) ({ __auto_type v_ = (v); swizzle(&v_, sizeof v_[0], #digits); v_; })
#define AS(T, v) ((T)(v))
#define CONVERT(T, v) __builtin_convertvector(v, T)
#define SELECT(a, b, c) \
    ({ __auto_type a_ = (a); __auto_type c_ = (__typeof__(a_))(c); (a_ & ~c_) | ((b) & c_); })
#define LOAD(T, count, i, p) \
    ({ T v_ = {0}; __builtin_memcpy(&v_, (p) + count * (i), count * sizeof v_[0]); v_; })
#define STORE(count, v, i, p) \
    ({ __auto_type v_ = (v); __builtin_memcpy((p) + count * (i), &v_, count * sizeof v_[0]); })
