// OpenCL C 2.0

// launch: 1/1 zeros:4 integer:2
__attribute__((noinline)) void clear(int *p, int count) {
    for (int i = 0; i < count; i++)
        p[i] = 0; // error: write outside private variable 'one'
}
kernel void generic_pointer(global int *out, int count) {
    int one[1];
    clear(out, 1);
    clear(one, count);
    *out = one[0];
}

// launch: 1/1 zeros:4 integer:2
kernel void private_pointer_in_memory(global int *out, int index) {
    int pair[2] = {1, 2};
    int *pointers[2] = {pair, out};
    *out = pointers[*out][index]; // error: read outside private variable 'pair'
}

// launch: 8/8 zeros:32
global int table[4];
kernel void program_scope_variable(global int *out) {
    table[get_global_id(0)] = 1; // error: write outside global variable 'table'
}

// launch: 8/8 zeros:32
global int tickets;
kernel void race_on_a_program_scope_variable(global int *out) {
    out[get_global_id(0)] = tickets++; // error: data race on global variable 'tickets'
}

// launch: 16/16 mapped-svm:64
// says: work-item 12 (item 12 of group 0) reads 4 bytes at offset 64 of 64
kernel void svm_argument(global int *middle) {
    int i = get_global_id(0);
    if (middle[-4] + middle[i] > 0) // error: read outside argument 'middle'
        middle[0] = i;
}

// launch: 1/1 linked-svm:16
kernel void svm_through_a_pointer(global int *global *links) {
    links[0][4] = 1; // error: write outside an allocation that is no argument
}

// launch: 1/1 blank-svm:4 zeros:4
kernel void svm_never_written(global const int *in, global int *out) {
    *out = *in; // error: read of uninitialised memory from argument 'in'
}

// launch: 4/4 part:32
kernel void copy_of_lines(global int *out) {
    local int tile[3][4];
    for (int y = 0; y < 3; y++)
        tile[y][get_local_id(0)] = y;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t event = async_work_group_copy_2D2D(out, 0, tile, 0, 4, 4, 3, 4, 4, 0); // error: write outside argument 'out'
    wait_group_events(1, &event);
}

// launch: 16/16 zeros:64
// says: waits here, as 3 of 8 do
kernel void part_of_a_sub_group(global int *out) {
    if (get_sub_group_local_id() < 3)
        sub_group_barrier(CLK_LOCAL_MEM_FENCE); // error: barrier that only part of a sub-group reaches
    out[get_global_id(0)] = 1;
}

// launch: 16/16 zeros:64
kernel void sub_group_barrier_for_a_group(global int *out) {
    local int tile[16];
    int i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[i] = i + 1; // error: data race on local variable 'tile'
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[15 - i]; // note
}
