#include "case.h"

CASE(work_group_collectives)
{
    EXPECT(work_group_reduce_add(MEMBER) == sum_below(MEMBERS));
    EXPECT(work_group_scan_exclusive_add((double)MEMBER) == sum_below(MEMBER));
    EXPECT(work_group_scan_inclusive_min((long)-MEMBER) == -MEMBER);
    EXPECT(work_group_broadcast(ITEM, 5) == ITEM - MEMBER + 5);
    EXPECT(work_group_any(ITEM == 50) == (ITEM >= 48));
    EXPECT(work_group_all(ITEM != 30) == (get_group_id(0) != 1));
}

#ifndef FOR_CLANG
CASE(work_group_uniform_arithmetic)
{
    EXPECT(work_group_reduce_mul(2) == 1 << MEMBERS);
    EXPECT(work_group_scan_exclusive_mul(0.5f) == ldexp(1.0f, -MEMBER));
    EXPECT(work_group_scan_inclusive_mul((half)-1) == (MEMBER % 2 ? 1 : -1));
    EXPECT(work_group_scan_inclusive_or(1ul << 32 << MEMBER) >> 32 == (2 << MEMBER) - 1);
    EXPECT(work_group_scan_exclusive_and(~(1 << MEMBER)) == -(1 << MEMBER));
    EXPECT(work_group_reduce_xor(3u << MEMBER) == (1 << MEMBERS) + 1);
    EXPECT(!!work_group_scan_inclusive_logical_and(MEMBER - 5) == (MEMBER < 5));
    EXPECT(!!work_group_scan_exclusive_logical_or(MEMBER & 4) == (MEMBER > 4));
    EXPECT(!!work_group_scan_inclusive_logical_xor(MEMBER + 1) == (MEMBER % 2 == 0));
}
#endif

CASE(sub_group_collectives)
{
    EXPECT(8 * get_sub_group_id() + LANE == MEMBER && LANES == (ITEM < 64 ? 8 : 6));
    EXPECT(get_num_sub_groups() == 3 && get_max_sub_group_size() == 8);
    EXPECT(sub_group_reduce_add((uchar)(200 + LANE)) == (uchar)(200 * LANES + sum_below(LANES)));
    EXPECT(sub_group_scan_exclusive_add((half)LANE) == sum_below(LANE));
    EXPECT(sub_group_scan_inclusive_max((short)-LANE) == 0);
    EXPECT(sub_group_broadcast((long3)(0, 1, ITEM), 2).z == ITEM - LANE + 2);
    EXPECT(!!sub_group_any(ITEM == 9) == (ITEM >> 3 == 1));
    memory[ITEM] = ITEM;
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    EXPECT(memory[ITEM ^ 1] == (ITEM ^ 1));
}

CASE(sub_group_shuffles)
{
    EXPECT(sub_group_shuffle((double)ITEM, LANES - 1 - LANE) == ITEM + LANES - 1 - 2 * LANE);
    EXPECT(sub_group_shuffle_xor((char)ITEM, 1) == (ITEM ^ 1));
    int up = sub_group_shuffle_up(ITEM, 2), down = sub_group_shuffle_down(ITEM, 3);
    EXPECT((LANE < 2 || up == ITEM - 2) && (LANE + 3 >= LANES || down == ITEM + 3));
}

CASE(sub_group_rotations)
{
    int whole = sub_group_rotate(LANE, 3), paired = sub_group_clustered_rotate(LANE, 1, 2);
    EXPECT((LANES < 8 || whole == (LANE + 3) % 8) && paired == (LANE ^ 1));
}

CASE(some_items_of_a_sub_group)
{
    EXPECT(sub_group_clustered_reduce_add(LANE, 2) == (LANE | 1) * 2 - 1);
    if (LANE % 2 == 0)
        return;
    uint4 active = sub_group_ballot(1);
    EXPECT(active.x == (0xaa & (1 << LANES) - 1) && sub_group_ballot_bit_count(active) == LANES >> 1);
    EXPECT(sub_group_ballot_exclusive_scan(active) == LANE >> 1);
    EXPECT(sub_group_ballot_find_msb(active) == LANES - 1 && get_sub_group_eq_mask().x == 1 << LANE);
    EXPECT(!!sub_group_elect() == (LANE == 1));
    EXPECT(sub_group_broadcast_first(ITEM) == ITEM - LANE + 1);
    EXPECT(sub_group_non_uniform_all_equal(LANE % 2) && sub_group_non_uniform_all(LANE));
    EXPECT(sub_group_non_uniform_reduce_mul(2.0f) == 1 << (LANES >> 1));
    EXPECT(sub_group_non_uniform_scan_inclusive_or(1 << LANE) == (0xaa & (2 << LANE) - 1));
}

CASE(intel_shuffles)
{
    EXPECT(intel_sub_group_shuffle((float4)(0, 0, 0, ITEM), 1).w == ITEM - LANE + 1);
    EXPECT(intel_sub_group_shuffle_xor((long)ITEM, 1) == (ITEM ^ 1));
    if (LANES < 8)
        return;
    EXPECT(intel_sub_group_shuffle_down((short2)LANE, (short2)(8 + LANE), LANE).y == 2 * LANE);
    EXPECT(intel_sub_group_shuffle_up(LANE - 8, LANE, 3) == LANE - 3);
#ifndef FOR_CLANG
    EXPECT(intel_sub_group_shuffle((char16)ITEM, 2).sf == ITEM - LANE + 2);
    EXPECT(intel_sub_group_broadcast((short)ITEM, 7) == (ITEM | 7));
    EXPECT(intel_sub_group_reduce_min((char)-LANE) == -7);
    EXPECT(intel_sub_group_scan_inclusive_add((ushort)LANE) == sum_below(LANE + 1));
#endif
}

// A block is written from pairs, and read back both singly and as pairs.
#define BLOCKS(Type, suffix, block)                                                                \
    intel_sub_group_block_write##suffix##2(block, (Type##2)(LANE, 8 + LANE));                      \
    sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                                 \
    EXPECT((block)[15 - LANE] == 15 - LANE);                                                       \
    EXPECT(intel_sub_group_block_read##suffix(block + 4) == 4 + LANE);                             \
    EXPECT(intel_sub_group_block_read##suffix##2(block).y == 8 + LANE);                            \
    sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

CASE(intel_blocks)
{
    local uint shared[3][16] __attribute__((aligned(16)));
    global uint *block = GROUP_MEMORY + 32 * get_sub_group_id();
    EXPECT(block[LANE] == 0);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    if (LANES < 8)
        return;
    BLOCKS(uint, , block)
    BLOCKS(ushort, _us, (global ushort *)block)
#ifndef FOR_CLANG
    BLOCKS(uchar, _uc, (global uchar *)block)
    BLOCKS(ulong, _ul, (global ulong *)block)
    BLOCKS(uint, _ui, shared[get_sub_group_id()])
#endif
}
