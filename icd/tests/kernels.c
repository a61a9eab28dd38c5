/* Kernel objects, arguments and launches. */
#include "harness.h"

#include <unistd.h>

static const char ADD[] = "kernel void k(global int *out, int step) { out[get_global_id(0)] += step; }";

static cl_kernel adding(cl_mem buffer, cl_int step)
{
    cl_kernel kernel = build_kernel(ADD, "");
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, step);
    return kernel;
}

static void expect_all(cl_mem buffer, size_t count, cl_int value)
{
    cl_int *got = contents(buffer);
    for (size_t i = 0; i < count; i++)
        EQUAL(got[i], value);
}

TEST(every_work_item_of_an_uneven_range_runs_once)
{
    cl_kernel kernel = build_kernel(
        "kernel void k(global int *out) {"
        "    size_t x = get_global_id(0) - 5, y = get_global_id(1) - 6, z = get_global_id(2) - 7;"
        "    out[(z * 23 + y) * 101 + x] += get_local_size(0);"
        "}",
        "-cl-std=CL3.0");
    size_t offset[] = {5, 6, 7}, global[] = {101, 23, 9}, local[] = {16, 4, 2}, items = 101 * 23 * 9;
    cl_mem buffer = new_buffer(items * sizeof(cl_int), NULL);
    SET_ARG(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, offset, global, local, NO_EVENTS));
    cl_int *got = contents(buffer);
    for (size_t i = 0; i < items; i++)
        EQUAL(got[i], i % 101 < 96 ? 16 : 5);
}

TEST(a_launch_keeps_the_arguments_it_was_enqueued_with)
{
    cl_mem buffer = new_buffer(4, NULL);
    cl_kernel kernel = adding(buffer, 1), clone = MADE(clCloneKernel(kernel, &error));
    cl_event gate = MADE(clCreateUserEvent(context, &error));
    OK(clEnqueueTask(queue, kernel, 1, &gate, NULL));
    SET_ARG(kernel, 1, (cl_int){20});
    launch(kernel, 1, 0);
    launch(clone, 1, 0);
    launch(clone, 0, 0);
    OK(clReleaseKernel(kernel));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    expect_all(buffer, 1, 22);
}

TEST(results_survive_the_change_to_tuned_code)
{
    enum { ITEMS = 50000, LAUNCHES = 2000 };
    cl_mem buffer = new_buffer(ITEMS * sizeof(cl_int), NULL);
    cl_kernel kernel = adding(buffer, 3);
    for (int i = 0; i < LAUNCHES; i++)
        launch(kernel, ITEMS, 0);
    expect_all(buffer, ITEMS, 3 * LAUNCHES);
}

TEST(local_arguments_are_aligned_and_apart)
{
    cl_kernel kernel = build_kernel(
        "kernel void k(global int *out, local char *bytes, local int16 *vectors) {"
        "    int me = get_local_id(0), other = 2 - me;"
        "    bytes[me] = me;"
        "    vectors[me] = (int16)(10 * me);"
        "    barrier(CLK_LOCAL_MEM_FENCE);"
        "    out[me] = bytes[other] + vectors[other].s0 + (size_t)vectors % 64;"
        "}",
        "");
    cl_mem buffer = new_buffer(3 * sizeof(cl_int), NULL);
    SET_ARG(kernel, 0, buffer);
    OK(clSetKernelArg(kernel, 1, 3, NULL));
    OK(clSetKernelArg(kernel, 2, 3 * sizeof(cl_int16), NULL));
    CHECK(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE) >= 195);
    launch(kernel, 3, 3);
    CHECK(!memcmp(contents(buffer), (cl_int[]){22, 11, 0}, 3 * sizeof(cl_int)));
    OK(clSetKernelArg(kernel, 2, SIZE_MAX, NULL));
    EQUAL(clEnqueueTask(queue, kernel, NO_EVENTS), CL_OUT_OF_RESOURCES);
}

TEST(a_wrong_argument_is_named)
{
    cl_kernel kernel = build_kernel(ADD, "");
    cl_mem buffer = new_buffer(4, NULL);
    EQUAL(clSetKernelArg(kernel, 1, sizeof(cl_long), &(cl_long){0}), CL_INVALID_ARG_SIZE);
    CHECK(strstr(last_reason, "argument 1 (int step) of kernel 'k': it has 4 bytes, not 8"));
    SET_ARG(kernel, 0, buffer);
    EQUAL(clEnqueueTask(queue, kernel, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
    CHECK(strstr(last_reason, "(int step) of kernel 'k' is not set"));
    SET_ARG(kernel, 1, (cl_int){1});
    OK(clReleaseMemObject(buffer));
    EQUAL(clEnqueueTask(queue, kernel, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
    CHECK(strstr(last_reason, "has been released"));
}

TEST(a_required_local_size_is_used_and_enforced)
{
    cl_kernel kernel = build_kernel("__attribute__((reqd_work_group_size(3, 1, 1)))"
                                    "kernel void k(global int *out) {"
                                    "    out[get_global_id(0)] = get_local_size(0);"
                                    "}",
                                    "");
    cl_mem buffer = new_buffer(12 * sizeof(cl_int), NULL);
    SET_ARG(kernel, 0, buffer);
    launch(kernel, 12, 0);
    expect_all(buffer, 12, 3);
    size_t twelve = 12, four = 4;
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &twelve, &four, NO_EVENTS),
          CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &four, NULL, NO_EVENTS),
          CL_INVALID_WORK_GROUP_SIZE);
}

#ifdef __linux__
#include <dirent.h>
#include <sys/wait.h>

static int thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

TEST(a_small_program_starts_no_thread)
{
    cl_mem buffer = new_buffer(256 * sizeof(cl_int), NULL);
    launch(adding(buffer, 1), 256, 0);
    expect_all(buffer, 256, 1);
    EQUAL(thread_count(), 1);
}

static void use_the_workers(void)
{
    enum { ITEMS = 1 << 18 };
    cl_mem buffer = new_buffer(ITEMS * sizeof(cl_int), NULL);
    launch(adding(buffer, 4), ITEMS, 0);
    expect_all(buffer, ITEMS, 4);
    CHECK(thread_count() > 1);
}

TEST(a_forked_child_gets_workers_of_its_own)
{
    use_the_workers();
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
        queue = new_queue(0);
        use_the_workers();
        exit(EXIT_SUCCESS);
    }
    int status;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, 0);
}
#endif
