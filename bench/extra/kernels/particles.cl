typedef struct {
    float x, y, z;
    float vx, vy, vz;
    float life;
    int bounces;
} Particle;

void bounce(Particle *p)
{
    p->y = -p->y;
    p->vy *= -0.8f;
    p->bounces++;
}

__kernel void advance(__global const Particle *in, __global Particle *out, float dt, int steps)
{
    size_t id = get_global_id(0);
    Particle p = in[id];
    for (int step = 0; step < steps && p.life > 0.0f; step++) {
        p.vy -= 8.0f * dt;
        p.x += p.vx * dt;
        p.y += p.vy * dt;
        p.z += p.vz * dt;
        p.life -= dt;
        if (p.y < 0.0f)
            bounce(&p);
    }
    out[id] = p;
}
