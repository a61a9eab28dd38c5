/* Preloaded, it makes a process believe that it may use 256 CPUs. */
#define _GNU_SOURCE
#include <sched.h>

int sched_getaffinity(pid_t thread, size_t size, cpu_set_t *mask)
{
    (void)thread;
    CPU_ZERO_S(size, mask);
    for (int cpu = 0; cpu < 256; cpu++)
        CPU_SET_S(cpu, size, mask);
    return 0;
}
