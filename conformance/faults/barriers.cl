// launch: 16/16 zeros:64
// says: work-item 0 (item 0 of group 0) waits here, as 4 of 16 do
// says: work-item 4 (item 4 of group 0) does not
kernel void under_a_condition(global int *out) {
    int i = get_local_id(0);
    if (i < 4)
        barrier(CLK_LOCAL_MEM_FENCE); // error: barrier that only part of a group reaches
    out[i] = i;
}

// launch: 32/16 zeros:128 integer:30
// says: work-item 30 (item 14 of group 1) does not
kernel void after_an_early_return(global int *out, int count) {
    int i = get_global_id(0);
    if (i >= count)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // error: barrier that only part of a group reaches
    out[i] = i;
}

// launch: 16/16 zeros:256 integer:40
kernel void in_a_loop_of_uneven_length(global int *out, int count) {
    for (int i = get_local_id(0); i < count; i += get_local_size(0)) {
        out[i] = i;
        barrier(CLK_GLOBAL_MEM_FENCE); // error: barrier that only part of a group reaches
    }
}

// launch: 16/16 zeros:64
// says: so the group was stopped
kernel void one_in_each_arm(global int *out) {
    int i = get_local_id(0);
    if (i % 2 == 0) {
        barrier(CLK_LOCAL_MEM_FENCE); // error: barrier that only part of a group reaches
        out[i] = 1;
    } else {
        out[i] = 2;
        barrier(CLK_LOCAL_MEM_FENCE); // note
    }
}

// launch: 16/16 zeros:64
__attribute__((noinline)) void meet(void) {
    barrier(CLK_LOCAL_MEM_FENCE); // error: barrier that only part of a group reaches
}
kernel void through_a_call(global int *out) {
    int i = get_local_id(0);
    if (out[i] + i > 7)
        meet();
    out[i] = i;
}

// launch: 16/16 zeros:64
kernel void wait_by_one_item(global int *data) {
    local int tile[16];
    if (get_local_id(0) == 0) {
        event_t event = async_work_group_copy(tile, data, 16, 0);
        wait_group_events(1, &event); // error: barrier that only part of a group reaches
    }
}
