#define TILE 16
#define RADIUS 2
#define SIDE (TILE + 2 * RADIUS)

// A box filter on bytes, through a local tile with a halo, as written for a GPU.
__kernel void blur(__global const uchar *in, __global uchar *out, int width, int height)
{
    __local float tile[SIDE][SIDE];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * TILE - RADIUS, top = get_group_id(1) * TILE - RADIUS;

    for (int y = ly; y < SIDE; y += TILE)
        for (int x = lx; x < SIDE; x += TILE)
            tile[y][x] = in[clamp(top + y, 0, height - 1) * width + clamp(left + x, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++)
            sum += tile[ly + dy][lx + dx];
    if (get_global_id(0) < width && get_global_id(1) < height)
        out[get_global_id(1) * width + get_global_id(0)] = (uchar)(sum * 0.04f + 0.5f);
}
