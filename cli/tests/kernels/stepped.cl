typedef struct Node {
    uint key;
    float4 weights;
    global struct Node *next;
} Node;

constant int PRIMES[3] = {2, 3, 5};

int square(int value)
{
    int result = value * value;
    return result;
}

int own_id(int bias)
{
    int id = get_global_id(0);
    return square(id) + bias;
}

kernel void walk(global int *data, int count)
{
    int first = own_id(-1);
    int second = own_id(PRIMES[count % 3]);
    Node node = {4000000000u, (float4)(1, 2, 3, 4.5f), 0};
    for (int i = 0; i < 2; i++) {
        short first = i - 7;
        second += first;
    }
    data[get_global_id(0)] = first + second + (node.key & 1);
}

kernel void reduce(global int *data, int count)
{
    local int sums[16];
    int lid = get_local_id(0), mine = data[get_global_id(0)];
    sums[lid] = mine;
    for (int step = 8; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step)
            sums[lid] += sums[lid + step];
    }
    data[get_global_id(0)] = lid == 0 ? sums[0] : 0;
}

__attribute__((noinline)) void poke(global int *place)
{
    *place = 1;
}

kernel void crash(global int *data, int count)
{
    poke((global int *)(size_t)data[get_global_id(0)]);
}
