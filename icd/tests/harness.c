#include "harness.h"

#include <pthread.h>
#include <stdarg.h>
#include <unistd.h>
#ifdef _WIN32
#include <process.h>
#include <time.h>
#define CACHES "LOCALAPPDATA"
#else
#include <ftw.h>
#include <sys/wait.h>
#define CACHES "XDG_CACHE_HOME"
#endif

#define CHOSEN_TEST "CHOSEN_API_TEST"

enum { MAX_TESTS = 1024, SECONDS_UNTIL_HUNG = 120, EXIT_SKIPPED = 77 };

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
_Thread_local cl_int error;
const char *own_folder;
char last_reason[1024];

static struct test {
    char name[128];
    void (*run)(void);
} tests[MAX_TESTS];
static int test_count;

void register_test(const char *file, const char *name, void (*run)(void))
{
    CHECK(test_count < MAX_TESTS);
    struct test *test = &tests[test_count++];
    snprintf(test->name, sizeof test->name, "%.*s/%s", (int)strcspn(file, "."), file, name);
    test->run = run;
}

void fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n  the driver's last reason: %s\n", last_reason);
    _exit(EXIT_FAILURE);
}

void skip(const char *why)
{
    fprintf(stderr, "%s\n", why);
    _exit(EXIT_SKIPPED);
}

FILE *output_of_shell(const char *command)
{
#ifdef _WIN32
    skip("it needs programs of Linux");
#endif
    return popen(command, "r");
}

void equal(const char *file, int line, const char *what, intptr_t got, intptr_t expected)
{
    if (got != expected)
        fail(file, line, "%s is %lld, not %lld", what, (long long)got, (long long)expected);
}

cl_program build_program(const char *source, const char *options)
{
    cl_program program = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fail(__FILE__, __LINE__, "the build failed:\n%s", log);
    }
    return program;
}

cl_kernel build_kernel(const char *source, const char *options)
{
    cl_program program = build_program(source, options);
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    OK(clReleaseProgram(program));
    return kernel;
}

cl_mem new_buffer(size_t size, const void *contents)
{
    void *zeros = calloc(size, 1);
    void *initial = contents ? (void *)contents : zeros;
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, initial, &error));
    free(zeros);
    return buffer;
}

cl_command_queue new_queue(cl_command_queue_properties flags)
{
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, 0};
    return MADE(clCreateCommandQueueWithProperties(context, device, properties, &error));
}

void launch(cl_kernel kernel, size_t global, size_t local)
{
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, NO_EVENTS));
}

void *contents(cl_mem buffer)
{
    size_t size = INFO(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE);
    void *copy = malloc(size);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, copy, NO_EVENTS));
    return copy;
}

cl_int result_of(cl_program program)
{
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    cl_mem out = new_buffer(sizeof(cl_int), NULL);
    SET_ARG(kernel, 0, out);
    launch(kernel, 1, 0);
    OK(clReleaseKernel(kernel));
    return *(cl_int *)contents(out);
}

cl_int status_of(cl_event event)
{
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

void on_small_stack(void *(*body)(void *), void *argument)
{
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    EQUAL(pthread_attr_setstacksize(&small, 128 << 10), 0);
    EQUAL(pthread_create(&thread, &small, body, argument), 0);
    EQUAL(pthread_join(thread, NULL), 0);
}

void *function(const char *name)
{
    void *found = clGetExtensionFunctionAddressForPlatform(platform, name);
    CHECK(found);
    return found;
}

void await_count(atomic_int *counter, int count)
{
    while (*counter < count)
        usleep(100);
}

static void remember(const char *reason, const void *data, size_t size, void *user)
{
    (void)data, (void)size, (void)user;
    snprintf(last_reason, sizeof last_reason, "%s", reason);
}

static _Noreturn void run_here(const struct test *test, const char *cache)
{
    alarm(SECONDS_UNTIL_HUNG * atoi(getenv("PATIENCE") ?: "1"));
    setenv(CACHES, own_folder = strdup(cache), 1);
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    context = MADE(clCreateContext(NULL, 1, &device, remember, NULL, &error));
    queue = new_queue(0);
    test->run();
    exit(EXIT_SUCCESS);
}

#ifdef _WIN32
/* Without fork, the child is this program again. Its folder is left in Wine's prefix. */
static int run_in_child(const struct test *test)
{
    static char *parent;
    char *cache;
    parent = parent ?: strdup(getenv(CACHES));
    CHECK(asprintf(&cache, "%s\\test-%lld-%d", parent, (long long)time(NULL), (int)(test - tests)) > 0);
    CHECK(mkdir(cache) == 0 || errno == EEXIST);
    setenv(CHOSEN_TEST, test->name, 1);
    setenv(CACHES, cache, 1);
    fflush(stdout);
    return _spawnl(_P_WAIT, _pgmptr, "tests", NULL);
}
#else
static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* Gives its status as a shell would. */
static int run_in_child(const struct test *test)
{
    char cache[] = "/tmp/gantry-test-XXXXXX";
    CHECK(mkdtemp(cache));
    fflush(stdout);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        run_here(test, cache);
    int status;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(nftw(cache, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
#endif

int main(int argc, char **argv)
{
    int passed = 0, skipped = 0, failed = 0;
    for (const struct test *test = tests; test < tests + test_count; test++) {
        if (!strcmp(getenv(CHOSEN_TEST) ?: "", test->name))
            run_here(test, getenv(CACHES));
    }
    for (const struct test *test = tests; test < tests + test_count; test++) {
        bool chosen = argc == 1;
        for (int i = 1; i < argc; i++)
            chosen |= strstr(test->name, argv[i]) != NULL;
        if (!chosen)
            continue;
        int status = run_in_child(test);
        if (status == 0) {
            passed++;
        } else if (status == EXIT_SKIPPED) {
            skipped++;
            printf("skip %s\n", test->name);
        } else {
            failed++;
            printf("FAIL %s, with status %d\n", test->name, status);
        }
    }
    printf("API tests: %d passed, %d skipped, %d failed\n", passed, skipped, failed);
    return failed > 0 || passed == 0;
}
