float uniform(uint *state)
{
    *state = *state * 747796405u + 2891336453u;
    uint word = ((*state >> ((*state >> 28) + 4)) ^ *state) * 277803737u;
    return ((word ^ (word >> 22)) >> 8) * 0x1p-24f + 0x1p-25f;
}

// The end of a random walk with normally distributed steps.
__kernel void walk(__global float *ends, int steps)
{
    uint state = get_global_id(0);
    float position = 0.0f;
    for (int step = 0; step < steps; step++) {
        float radius = sqrt(-2.0f * log(uniform(&state)));
        position += radius * cos(2.0f * M_PI_F * uniform(&state));
    }
    ends[get_global_id(0)] = position;
}
