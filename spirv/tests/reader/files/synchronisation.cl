// Within a work-group a fence costs nothing. Across them it is an instruction.
// not: fence
// check: barrier
// check: fence
// check: atomic
// sameln: cas
kernel void k(global atomic_int *lock, local int *tile)
{
    tile[0] = sub_group_scan_inclusive_min(work_group_reduce_max(tile[1]));
    mem_fence(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
    int expected = 0;
    atomic_compare_exchange_strong(lock, &expected, 1);
}
