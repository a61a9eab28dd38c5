// The source of format-1.bin.

typedef struct {
    char shift;
    float scale;
} Terms;

float weigh(float x, int place);

#ifdef LIBRARY
constant float bonus[4] = {40, 30, 20, 10};

float weigh(float x, int place)
{
    return exp2(x) + bonus[place];
}
#else
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void mirror(global float *data, Terms terms)
{
    local float held[4];
    int place = get_local_id(0);
    held[place] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = weigh(held[3 - place] + log2(terms.scale), place) + terms.shift;
}
#endif
