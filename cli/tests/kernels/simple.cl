#ifndef STEP
#define STEP 1
#endif

kernel void add(global int *data, int count)
{
    data[get_global_id(0)] += STEP;
}

kernel void overrun(global int *data, int count)
{
    data[get_global_id(0) + 1] = 0;
}

kernel void churn(global int *data, int count)
{
    uint state = data[get_global_id(0)];
    for (int round = 0; round < 2000; round++)
        state = state * 1664525 + (state >> 7);
    data[get_global_id(0)] = state;
}
