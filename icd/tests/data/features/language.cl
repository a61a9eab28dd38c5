#include "case.h"

CASE(non_uniform_groups)
{
    EXPECT(MEMBERS == (ITEM < 48 ? 24 : 22) && get_enqueued_local_size(0) == 24);
    EXPECT(get_num_groups(0) == 3 && get_global_linear_id() == ITEM);
    EXPECT(get_local_linear_id() == ITEM % 24);
}

__attribute__((noinline)) static int space_of(uint *pointer)
{
    *pointer += 1;
    return (to_global(pointer) != NULL) + 2 * (to_local(pointer) != NULL) +
           4 * (to_private(pointer) != NULL);
}

CASE(generic_pointers)
{
    local uint shared[24];
    uint own = 30;
    memory[ITEM] = 10;
    shared[MEMBER] = 20;
    int choice = ITEM % 3;
    uint *places[] = {memory + ITEM, shared + MEMBER, &own};
    EXPECT(space_of(places[choice]) == 1 << choice);
    EXPECT(memory[ITEM] + shared[MEMBER] + own == 61 && *places[choice] == 11 + 10 * choice);
}

global int table[70] = {[3] = 7};
global int *global fourth = &table[3];
constant char word[] = "gantry";

CASE(program_scope_variables)
{
    static global int visits[70];
    EXPECT(*fourth == 7 && table[ITEM] == (ITEM == 3 ? 7 : 0));
    EXPECT(++visits[ITEM] == 1 && word[ITEM % 2 * 5] == (ITEM % 2 ? 'y' : 'g'));
}

typedef struct {
    char tag;
    float3 at;
    long counts[3];
} Record;

__attribute__((noinline)) static Record advanced(Record record, int step)
{
    record.at += (float)step;
    record.counts[step % 3] += step;
    return record;
}

CASE(records_and_control_flow)
{
    Record before = {'a', (float3)(1, 2, 3), {10, 20, 30}}, after = advanced(before, ITEM);
    EXPECT(after.tag == 'a' && after.at.z == 3 + ITEM && before.at.z == 3);
    EXPECT(after.counts[0] + after.counts[1] + after.counts[2] == 60 + ITEM);
    int total = 0;
    for (int i = 0; i < ITEM; i++) {
        switch (i % 4 + memory[100]) {
        case 0: total += 2;
        case 1: total += 1; break;
        case 3: continue;
        }
        memory[ITEM] = i;
    }
    EXPECT(total == 3 * ((ITEM + 3) / 4) + (ITEM + 2) / 4);
}

CASE(library_functions)
{
    float x = ITEM + 1, cosine, sine = sincos(x, &cosine);
    EXPECT(fabs(sine * sine + cosine * cosine - 1) < 1e-5f && fabs(log(exp(x)) - x) < 1e-4f);
    EXPECT(fabs(cbrt((double)x * x * x) - x) < 1e-12 && sqrt((half)(ITEM % 2 * 9)) == ITEM % 2 * 3);
    EXPECT(convert_uchar4_sat_rtp((float4)(x * 4.1f)).w == min(255.0f, ceil(x * 4.1f)));
    EXPECT(mul_hi((ulong)ITEM << 40, 1ul << 30) == ITEM << 6 && rotate(ITEM, 32) == ITEM);
    vstore_half2((float2)(x, -x), ITEM, (global half *)memory);
    EXPECT(vload_half(2 * ITEM + 1, (global half *)memory) == -x);
}

CASE(bit_operations)
{
    uint x = ITEM;
    EXPECT(bit_reverse(1u << x % 32) == 0x80000000u >> x % 32 && ctz(8u << x % 8) == 3 + x % 8);
    EXPECT(bitfield_insert(~0u, x, 4, 8) == (0xfffff00f | x << 4));
    EXPECT(bitfield_extract_unsigned(x << 4 | 0xf00f, 4, 8) == x);
    EXPECT(bitfield_extract_signed((long2)(x << 8), 8, 7).y == (x < 64 ? ITEM : ITEM - 128));
}

CASE(integer_dot_products)
{
    char4 a = (char4)(ITEM, -2, 3, -128);
    uchar4 b = (uchar4)(200, 1, ITEM, 255);
    int mixed = 203 * ITEM - 2 - 128 * 255;
    EXPECT(dot(a, a) == ITEM * ITEM + 13 + 16384 && dot(b, b) == ITEM * ITEM + 105026);
    EXPECT(dot(a, b) == mixed);
    EXPECT(dot_acc_sat(a, b, INT_MIN + 5) == INT_MIN && dot_acc_sat(b, b, ~0u - 5) == ~0u);
#ifndef FOR_CLANG
    EXPECT(dot_4x8packed_us_int(as_uint(b), as_uint(a)) == mixed);
#endif
}

// The value that the group's first item put there, after each item has applied `update`.
#define AFTER(object, start, update)                                                               \
    (MEMBER == 0 ? atomic_store(object, start) : (void)0, meet(), update, meet(),                  \
     outcome = atomic_load(object), meet(), outcome)

CASE(integer_atomics)
{
    local atomic_int shared;
    global atomic_ulong *wide = (global atomic_ulong *)GROUP_MEMORY;
    long outcome;
    EXPECT(AFTER(&shared, 5, atomic_fetch_add(&shared, MEMBER)) == 5 + sum_below(MEMBERS));
    EXPECT(AFTER(&shared, 0, atomic_fetch_min_explicit(&shared, -MEMBER, memory_order_relaxed,
                                                       memory_scope_work_group)) == 1 - MEMBERS);
    EXPECT(AFTER(wide, 0, atomic_fetch_or_explicit(wide, 1ul << 32 << MEMBER, memory_order_acq_rel,
                                                   memory_scope_device)) >> 32 == (1 << MEMBERS) - 1);
    global atomic_uint *own = (global atomic_uint *)GROUP_MEMORY + 2 + MEMBER;
    uint expected = 1;
    EXPECT(!atomic_compare_exchange_strong(own, &expected, 7) && expected == 0);
    EXPECT(atomic_compare_exchange_strong_explicit(own, &expected, 7, memory_order_seq_cst,
                                                   memory_order_acquire, memory_scope_all_svm_devices));
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
    EXPECT(atomic_exchange(own, 0) == 7);
    global atomic_flag *flag = (global atomic_flag *)own;
    EXPECT(!atomic_flag_test_and_set(flag) && atomic_flag_test_and_set(flag));
}

#define FLOAT_ATOMICS(Type, object)                                                                \
    {                                                                                              \
        Type outcome, x = MEMBER;                                                                  \
        EXPECT(AFTER(object, 0.5f, atomic_fetch_add(object, x)) == 0.5f + sum_below(MEMBERS));     \
        EXPECT(AFTER(object, 1, atomic_fetch_sub(object, x)) == 1 - sum_below(MEMBERS));           \
        EXPECT(AFTER(object, 1, atomic_fetch_min(object, -x)) == 1 - MEMBERS);                     \
        EXPECT(AFTER(object, -99, atomic_fetch_max(object, -1 - x)) == -1);                        \
        EXPECT(AFTER(object, NAN, atomic_fetch_max(object, x)) == MEMBERS - 1);                    \
        EXPECT(AFTER(object, 3, atomic_fetch_min(object, (Type)NAN)) == 3);                        \
        if (MEMBER == 0)                                                                           \
            EXPECT(atomic_fetch_add(object, (Type)2) == 3 && atomic_exchange(object, x) == 5);     \
    }

#define FLOAT_ATOMIC_CASE(Type)                                                                    \
    CASE(Type##_atomics)                                                                           \
    {                                                                                              \
        local atomic_##Type shared;                                                                \
        FLOAT_ATOMICS(Type, &shared)                                                               \
        FLOAT_ATOMICS(Type, (global atomic_##Type *)GROUP_MEMORY + 1)                              \
        global Type *neighbours = (global Type *)GROUP_MEMORY;                                     \
        EXPECT(neighbours[0] == 0 && neighbours[2] == 0);                                          \
    }

#ifndef FOR_CLANG
FLOAT_ATOMIC_CASE(half)
#endif
FLOAT_ATOMIC_CASE(float)
FLOAT_ATOMIC_CASE(double)

#ifndef FOR_CLANG
CASE(the_clock_does_not_go_back)
{
    ulong first = clock_read_device();
    uint2 halves = clock_read_hilo_device();
    EXPECT(first > 0 && first <= upsample(halves.y, halves.x));
    ulong earlier = clock_read_sub_group();
    EXPECT(earlier <= clock_read_sub_group() && clock_read_work_group() > 0);
}

CASE(boxes_are_copied)
{
    local uint tile[2][3][4];
    global uint *from = GROUP_MEMORY, *to = from + 128;
    for (int i = MEMBER; i < 128; i += MEMBERS)
        from[i] = i;
    meet();
    event_t done = async_work_group_copy_3D3D(tile, 0, from, 1, 4, 4, 3, 2, 8, 64, 4, 12, 0);
    wait_group_events(1, &done);
    EXPECT(tile[MEMBER / 12][MEMBER / 4 % 3][MEMBER % 4] ==
           1 + MEMBER / 12 * 64 + MEMBER / 4 % 3 * 8 + MEMBER % 4);
    done = async_work_group_copy_2D2D(to, 0, tile, 4, 4, 2, 2, 4, 10, 0);
    wait_group_events(1, &done);
    EXPECT(to[0] == 9 && to[1] == 10 && to[2] == 0 && to[10] == 17);
}
#endif
