/* A command holds all the memory that it names until it has settled. */
#include "harness.h"

#include <sys/mman.h>

/* Too large to be kept as a spare, so it is unmapped as soon as nothing holds it. */
#define HUGE_SIZE ((size_t)257 << 20)

static atomic_int destroyed;

static void count_destruction(cl_mem object, void *unused)
{
    (void)object, (void)unused;
    destroyed++;
}

/* Holds back the commands that follow it. */
static cl_event close_queue(void)
{
    cl_event gate = MADE(clCreateUserEvent(context, &error));
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    return gate;
}

static void open_queue(cl_event gate)
{
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
}

#define HOLDS(made, command)                                                                       \
    do {                                                                                           \
        cl_mem object = MADE(made);                                                                \
        cl_event gate = close_queue();                                                             \
        destroyed = 0;                                                                             \
        OK(clSetMemObjectDestructorCallback(object, count_destruction, NULL));                     \
        OK(command);                                                                               \
        OK(clReleaseMemObject(object));                                                            \
        EQUAL(destroyed, 0);                                                                       \
        open_queue(gate);                                                                          \
        EQUAL(destroyed, 1);                                                                       \
    } while (0)

static void *map(cl_command_queue on, cl_mem buffer)
{
    return MADE(clEnqueueMapBuffer(on, buffer, CL_FALSE, CL_MAP_READ, 0, 4, NO_EVENTS, &error));
}

TEST(commands_that_move_nothing_hold_their_objects)
{
#define BUFFER clCreateBuffer(context, 0, 64, NULL, &error)
#define IMAGE clCreateImage2D(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, 4, 4, 0, NULL, &error)
    char byte;
    HOLDS(BUFFER, clEnqueueUnmapMemObject(queue, object, map(new_queue(0), object), NO_EVENTS));
    HOLDS(BUFFER, clEnqueueReadBuffer(queue, object, CL_FALSE, 0, 0, &byte, NO_EVENTS));
    HOLDS(IMAGE, clEnqueueMigrateMemObjects(queue, 1, &object, 0, NO_EVENTS));
    HOLDS(clCreatePipe(context, 0, 4, 4, NULL, &error),
          clEnqueueMigrateMemObjects(queue, 1, &object, 0, NO_EVENTS));
}

TEST(a_mapping_holds_its_object_until_it_is_unmapped)
{
    size_t origin[3] = {0}, region[3] = {1, 1, 1}, pitch;
    cl_mem objects[] = {MADE(BUFFER), MADE(IMAGE)};
    void *pointers[] = {map(queue, objects[0]),
                        MADE(clEnqueueMapImage(queue, objects[1], CL_TRUE, CL_MAP_READ, origin,
                                               region, &pitch, NULL, NO_EVENTS, &error))};
    for (int i = 0; i < 2; i++) {
        OK(clSetMemObjectDestructorCallback(objects[i], count_destruction, NULL));
        OK(clReleaseMemObject(objects[i]));
        EQUAL(destroyed, i);
        OK(clEnqueueUnmapMemObject(queue, objects[i], pointers[i], NO_EVENTS));
        OK(clFinish(queue));
        EQUAL(destroyed, i + 1);
    }
}

static bool is_mapped(void *page)
{
    return mincore(page, 1, &(unsigned char){0}) == 0;
}

#define HOLDS_SHARED(command)                                                                      \
    do {                                                                                           \
        cl_int *shared = clSVMAlloc(context, 0, HUGE_SIZE, 4096);                                  \
        cl_event gate = close_queue();                                                             \
        command;                                                                                   \
        clSVMFree(context, shared);                                                                \
        CHECK(is_mapped(shared));                                                                  \
        open_queue(gate);                                                                          \
        CHECK(!is_mapped(shared));                                                                 \
    } while (0)

TEST(shared_memory_that_is_freed_early_outlives_its_commands)
{
    cl_int word = 1;
    cl_mem buffer = new_buffer(4, NULL);
    cl_kernel direct = build_kernel("kernel void k(global int *x) { *x = 1; }", "");
    cl_kernel indirect = build_kernel("kernel void k(ulong x) { *(global int *)x = 1; }", "");
    HOLDS_SHARED(OK(clEnqueueSVMMemFill(queue, shared, &word, 4, 4, NO_EVENTS)));
    HOLDS_SHARED(OK(clEnqueueSVMMemcpy(queue, CL_FALSE, &word, shared + 9, 4, NO_EVENTS)));
    HOLDS_SHARED(OK(clEnqueueSVMMap(queue, CL_FALSE, CL_MAP_READ, shared, 4, NO_EVENTS)));
    HOLDS_SHARED(OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, shared, NO_EVENTS)));
    HOLDS_SHARED({
        OK(clSetKernelArgSVMPointer(direct, 0, shared + 9));
        launch(direct, 1, 1);
    });
    HOLDS_SHARED({
        SET_ARG(indirect, 0, shared);
        OK(clSetKernelExecInfo(indirect, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, &shared));
        launch(indirect, 1, 1);
    });
    HOLDS_SHARED({
        cl_mem wrapper = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, shared, &error));
        OK(clEnqueueCopyBuffer(queue, buffer, wrapper, 0, 0, 4, NO_EVENTS));
        OK(clReleaseMemObject(wrapper));
    });
}
