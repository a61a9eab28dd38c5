/* Unloading, forking, exiting and signals, at awkward moments; and the limits of a container. */
#include "stress.h"

#include <dirent.h>
#include <dlfcn.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>

static void note_driver_path(unsigned unused)
{
    (void)unused;
    Env env = open_env();
    void **dispatch_table = *(void ***)env.context;
    Dl_info info;
    REQUIRE(dladdr(dispatch_table[1], &info), "the dispatch table is in no library");
    write_file("driver", info.dli_fname, strlen(info.dli_fname));
}

#define DIRECT(name) ((__typeof__(name) *)dlsym(library, #name))

static atomic_int completions;

static void count_completion(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)unused;
    completions += status == CL_COMPLETE;
}

/* With no loader, so that nothing else holds the library. Work is in flight when it is closed. */
static void launch_and_close(const char *path, cl_uint *data, size_t items, cl_uint steps)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(library, "%s", dlerror());
    cl_platform_id platform;
    cl_device_id device;
    cl_event event;
    const char *source = spin_source;
    OK(DIRECT(clGetPlatformIDs)(1, &platform, NULL));
    OK(DIRECT(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    cl_context context = DIRECT(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = DIRECT(clCreateCommandQueueWithProperties)(context, device, 0, 0);
    cl_program program = DIRECT(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    OK(DIRECT(clBuildProgram)(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = DIRECT(clCreateKernel)(program, "k", NULL);
    cl_mem buffer = DIRECT(clCreateBuffer)(context, CL_MEM_USE_HOST_PTR, 4 * items, data, NULL);
    OK(DIRECT(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer));
    OK(DIRECT(clSetKernelArg)(kernel, 1, sizeof steps, &steps));
    OK(DIRECT(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event));
    OK(DIRECT(clSetEventCallback)(event, CL_COMPLETE, count_completion, NULL));
    OK(DIRECT(clReleaseEvent)(event));
    OK(DIRECT(clReleaseMemObject)(buffer));
    OK(DIRECT(clReleaseKernel)(kernel));
    OK(DIRECT(clReleaseProgram)(program));
    OK(DIRECT(clReleaseCommandQueue)(queue));
    OK(DIRECT(clReleaseContext)(context));
    REQUIRE(dlclose(library) == 0, "%s", dlerror());
}

/* Workers start as launches prove to need them, so the first thread of each seat is not counted. */
static long threads_beyond_seats(void)
{
    bool is_seated[1024] = {false};
    long count = 0;
    glob_t names;
    REQUIRE(glob("/proc/self/task/*/comm", 0, NULL, &names) == 0, "no threads are listed");
    for (size_t i = 0; i < names.gl_pathc; i++) {
        unsigned seat;
        FILE *name = fopen(names.gl_pathv[i], "r");
        if (!name)
            continue;
        if (fscanf(name, "gantry-%u", &seat) == 1 && seat < 1024 && !is_seated[seat])
            is_seated[seat] = true;
        else
            count++;
        fclose(name);
    }
    globfree(&names);
    return count;
}

PRODUCT_SCENARIO(guest, unload_and_reload)
{
    enum { ROUNDS = 20, ITEMS = 1024, STEPS = 2000 };
    static cl_uint data[ITEMS];
    join(spawn(note_driver_path, 0), 0);
    const char *path = read_file("driver", NULL);
    long threads = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        launch_and_close(path, data, ITEMS, STEPS);
        REQUIRE(wait_for_count(&completions, round, 5), "launch %d did not complete", round);
        usleep(round == 1 || round == ROUNDS ? 50000 : 0); /* New threads take their names. */
        threads = threads ? threads : threads_beyond_seats();
    }
    REQUIRE(data[ITEMS - 1] == spin_model(0, ROUNDS * STEPS), "wrong result");
    REQUIRE(threads_beyond_seats() == threads, "%ld threads became %ld", threads, threads_beyond_seats());
    join(spawn(prove_new_context, 1), 0); /* The fork handlers are still there to be called. */
    figure("%d rounds, %ld threads besides the workers", ROUNDS, threads);
}

/* It needs several parts of the built-in library, which the first use of each sets up. */
static void use_library(unsigned unused)
{
    (void)unused;
    Env env = open_env();
    cl_kernel kernel = build_kernel(&env, "kernel void k(global uint *x) {\n"
                                          "    float f = *x;\n"
                                          "    *x = exp(f) + cos(f) + erfc(f) + cbrt(f) + 0.5f;\n"
                                          "}\n");
    cl_mem buffer = new_zeroed_buffer(&env, 4);
    SET_ARG(kernel, 0, buffer);
    launch(&env, kernel, 1, 1);
    REQUIRE(read_word(&env, buffer) == 3, "wrong result");
}

static pthread_t compiler;
static atomic_int compiled;

static void *compile_in_thread(void *unused)
{
    use_library(0);
    compiled = 1;
    return unused;
}

static void fork_until_compiled(unsigned unused)
{
    (void)unused;
    Env env = open_env();
    new_zeroed_buffer(&env, 4);
    pthread_create(&compiler, NULL, compile_in_thread, NULL);
    pid_t children[24];
    size_t count = 0;
    for (; !compiled && count < COUNT(children); pause_for(0.0001))
        children[count++] = spawn(use_library, 0);
    while (count--)
        join(children[count], 0);
}

SCENARIO(guest, fork_during_first_compile)
{
    for (unsigned round = 0; round < scaled(8); round++)
        join(spawn(fork_until_compiled, 0), 0);
}

enum { SPIN_ITEMS = 1024, SPIN_STEPS = 9 };

static cl_kernel short_spin(const Env *env, cl_mem buffer)
{
    cl_kernel kernel = build_kernel(env, spin_source);
    cl_uint steps = SPIN_STEPS;
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, steps);
    return kernel;
}

/* Destructors of C++ globals and of thread-local data run after a thread's own storage is gone. */
static void compile_late(void)
{
    prove_new_context(2);
    Env env = open_env();
    cl_mem buffer = new_zeroed_buffer(&env, 4 * SPIN_ITEMS);
    launch(&env, short_spin(&env, buffer), SPIN_ITEMS, 0);
    REQUIRE(read_word(&env, buffer) == spin_model(0, SPIN_STEPS), "wrong result");
}

static void exit_compiling(unsigned unused)
{
    (void)unused;
    setenv("GANTRY_CACHE", "off", 1);
    atexit(compile_late);
    compile_late();
    exit(0);
}

SCENARIO(guest, compile_at_exit)
{
    join(spawn(exit_compiling, 0), 0);
}

SCENARIO(guest, signals_stay_off_driver_threads)
{
    Env env = open_env();
    cl_mem buffer = new_zeroed_buffer(&env, 4 * SPIN_ITEMS);
    cl_event event = launch_after(env.queue, short_spin(&env, buffer), SPIN_ITEMS, NULL);
    OK(clSetEventCallback(event, CL_COMPLETE, count_completion, NULL));
    REQUIRE(wait_for_count(&completions, 1, 5), "the launch did not complete");

    int threads = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) {
        if (!atoi(task->d_name))
            continue;
        Text path = {0};
        append(&path, "/proc/self/task/%s/status", task->d_name);
        uint64_t mask = strtoull(strstr(read_file(path.data, NULL), "SigBlk:") + 7, NULL, 16);
        bool is_own = atoi(task->d_name) == getpid();
        REQUIRE((mask >> (SIGTERM - 1) & 1) == !is_own, "thread %d blocks %lx", threads, mask);
        threads++;
    }
    REQUIRE(threads > 1, "the driver started no thread");
    figure("%d threads", threads);
}

static void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

static void require_limits(unsigned units)
{
    Env env = open_env();
    cl_ulong seen = device_number(&env, CL_DEVICE_MAX_COMPUTE_UNITS);
    REQUIRE(seen == units, "%lu compute units, not %u", seen, units);
    REQUIRE(device_number(&env, CL_DEVICE_GLOBAL_MEM_SIZE) == 512 * MIB, "wrong memory size");
    cl_program large = build(&env,
                             "kernel void k(global uint *out) {\n"
                             "    volatile uint a[1 << 22];\n" /* 1 GiB for the group. */
                             "    a[out[0]] = 1;\n"
                             "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "    out[1] = a[0];\n"
                             "}\n",
                             "");
    cl_kernel kernel = new_kernel(large, "k");
    cl_mem buffer = new_zeroed_buffer(&env, 8);
    size_t items = 64;
    SET_ARG(kernel, 0, buffer);
    cl_int status = clEnqueueNDRangeKernel(env.queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
    REQUIRE(status == CL_OUT_OF_RESOURCES, "too much private memory gave %d", status);
    prove_alive(&env, units);
}

/* The files stand in for the root of a tree of either version, and only this process sees them. */
PRODUCT_SCENARIO(guest, cgroup_limits)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_COUNT(&cpus) < 2)
        conclude(EXIT_SKIP, "fewer than 2 CPUs");
    char *memberships = read_file("/proc/self/cgroup", NULL);
    char *version_1 = strstr(memberships, ":cpu:") ?: strstr(memberships, ":cpu,");
    char *group = strchr(version_1 ?: strstr(memberships, "0::"), '/');
    mount_private_tmpfs("/sys/fs/cgroup", NULL);
    Text command = {0};
    append(&command, "mkdir -p memory '%s%.*s'", version_1 ? "cpu" : ".",
           (int)strcspn(group, "\n"), group);
    REQUIRE(chdir("/sys/fs/cgroup") == 0 && system(command.data) == 0, "cannot make the groups");
    write_text("memory.max", "536870912\n");
    write_text("memory/memory.limit_in_bytes", "536870912\n");

    const struct {
        const char *quota;
        unsigned units;
    } cases[] = {{"50000", 1}, {"100000", 1}, {"200000", 2}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (version_1) {
            write_text("cpu/cpu.cfs_period_us", "100000\n");
            write_text("cpu/cpu.cfs_quota_us", cases[i].quota);
        } else {
            Text both = {0};
            append(&both, "%s 100000\n", cases[i].quota);
            write_text("cgroup.controllers", "cpu memory\n");
            write_text("cpu.max", both.data);
        }
        join(spawn(require_limits, cases[i].units), 0);
    }
    figure("version %d: quotas of 0.5, 1 and 2 CPUs, and 512 MiB", version_1 ? 1 : 2);
}
