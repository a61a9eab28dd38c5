#include "workload.h"

enum { N = 300000, STEPS = 12 };
static const float DT = 0.03125f;

static struct particle {
    float position[3], velocity[3], life;
    int bounces;
} *particles;
static cl_mem out;
static struct kernel *kernel;

static void setup(void)
{
    particles = host_array(N, sizeof *particles);
    for (struct particle *p = particles; p < particles + N; p++) {
        for (int axis = 0; axis < 3; axis++) {
            p->position[axis] = random_between(0, 1);
            p->velocity[axis] = random_between(-3, 3);
        }
        p->life = random_between(0, 2);
    }
    out = output_buffer(N * sizeof *particles);
    kernel = declare_kernel("advance");
    set_args(kernel, MEM(input_buffer(particles, N * sizeof *particles)), MEM(out), FLOAT(DT),
             INT(STEPS));
}

static void enqueue(void)
{
    launch(kernel, RANGE(N), DRIVER_CHOICE);
}

/* The time step is a power of two, so fusing a multiplication by it changes nothing. */
static void verify(void)
{
    const struct particle *got = download(out);
    FOR_SAMPLE(i, N, 7) {
        struct particle p = particles[i];
        for (int step = 0; step < STEPS && p.life > 0; step++, p.life -= DT) {
            p.velocity[1] -= 8 * DT;
            for (int axis = 0; axis < 3; axis++)
                p.position[axis] += p.velocity[axis] * DT;
            if (p.position[1] < 0) {
                p.position[1] *= -1;
                p.velocity[1] *= -0.8f;
                p.bounces++;
            }
        }
        for (int axis = 0; axis < 3; axis++)
            expect_near(i, got[i].position[axis], p.position[axis], 1e-5);
        expect_equal(i, got[i].bounces, p.bounces);
    }
}

const struct workload workload_particles = {
    .summary = "an array of structs, updated in a divergent loop",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
