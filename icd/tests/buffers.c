/* Buffers and shared virtual memory. */
#include "harness.h"

#include <sys/mman.h>

/* Large enough to be shared among threads, and not a whole number of their parts. */
enum { WORDS = 1000003, BYTES = WORDS * sizeof(cl_uint) };

static cl_uint *counting(void)
{
    cl_uint *words = malloc(BYTES);
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = i;
    return words;
}

TEST(large_writes_copies_and_fills_reach_exactly_their_bytes)
{
    cl_mem from = new_buffer(BYTES, NULL), to = new_buffer(BYTES, NULL);
    cl_uint pattern[2] = {7, 9}, *words = counting();
    OK(clEnqueueWriteBuffer(queue, from, CL_FALSE, 0, BYTES, words, NO_EVENTS));
    OK(clEnqueueCopyBuffer(queue, from, to, 8, 4, BYTES - 8, NO_EVENTS));
    OK(clEnqueueFillBuffer(queue, to, pattern, sizeof pattern, 800, 2000000, NO_EVENTS));
    cl_uint *got = contents(to);
    CHECK(got[0] == 0 && got[WORDS - 1] == 0);
    for (cl_uint i = 1; i < WORDS - 1; i++)
        EQUAL(got[i], i >= 200 && i < 500200 ? pattern[i % 2] : i + 1);
}

TEST(released_pages_serve_again_until_their_context_goes)
{
    cl_context own = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    char *first = clSVMAlloc(own, 0, BYTES, 4096);
    memset(first, 7, BYTES);
    clSVMFree(own, first);
    char *second = clSVMAlloc(own, 0, BYTES, 4096);
    CHECK(llabs(second - first) < 64 << 10);
    clSVMFree(own, second);
    /* This fails where no page is mapped, and touches none. */
    unsigned char resident[BYTES / 4096 + 1];
    EQUAL(mincore(second, BYTES, resident), 0);
    OK(clReleaseContext(own));
    EQUAL(mincore(second, BYTES, resident), -1);
}

TEST(rectangles_move_between_pitches)
{
    char host[] = "abcdefghijklmnopqrstuvwx", back[5] = "";
    cl_mem buffer = new_buffer(24, "........................");
    size_t zero[3] = {0}, one[3] = {1, 1, 0}, beside[3] = {3, 1, 0}, region[3] = {2, 2, 1};
    OK(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, one, one, region, 6, 0, 8, 0, host,
                                NO_EVENTS));
    OK(clEnqueueCopyBufferRect(queue, buffer, buffer, one, beside, region, 6, 0, 6, 0, NO_EVENTS));
    CHECK(!memcmp(contents(buffer), ".......jkjk..rsrs.......", 24));
    OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, beside, zero, region, 6, 0, 0, 0, back,
                               NO_EVENTS));
    CHECK(!strcmp(back, "jkrs"));
    EQUAL(clEnqueueCopyBufferRect(queue, buffer, buffer, zero, one, region, 6, 0, 6, 0, NO_EVENTS),
          CL_MEM_COPY_OVERLAP);
    EQUAL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, one, zero, region, 12, 0, 0, 0, back,
                                  NO_EVENTS),
          CL_INVALID_VALUE);
}

TEST(host_memory_is_used_and_mapped_in_place)
{
    char host[400] = "";
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 300, host + 1, &error));
    cl_buffer_region region = {128, 50};
    cl_mem part = MADE(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error));
    char *mapped =
        MADE(clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ, 3, 4, NO_EVENTS, &error));
    EQUAL(mapped, host + 132);
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, part, CL_MEM_MAP_COUNT), 1);
    OK(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS));
    EQUAL(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS), CL_INVALID_VALUE);
    cl_mem twin = MADE(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error));
    EQUAL(clEnqueueCopyBuffer(queue, twin, part, 8, 0, 9, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    region.origin = 64;
    REFUSED(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error),
            CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

TEST(rectangles_in_the_same_host_memory_are_read_before_they_are_overwritten)
{
    char host[] = "abcdefghijklmnop";
    cl_mem a = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 16, host, &error));
    cl_mem b = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 16, host, &error));
    size_t zero[3] = {0}, one[3] = {1, 1, 0}, region[3] = {3, 3, 1};
    OK(clEnqueueCopyBufferRect(queue, a, b, zero, one, region, 4, 0, 4, 0, NO_EVENTS));
    CHECK(!memcmp(contents(b), "abcdeabciefgmijk", 16));
    OK(clEnqueueCopyBufferRect(queue, a, b, one, zero, region, 4, 0, 4, 0, NO_EVENTS));
    CHECK(!memcmp(contents(b), "abcdefgcijkgmijk", 16));
    EQUAL(clEnqueueCopyBufferRect(queue, a, b, zero, zero, region, 4, 0, 5, 0, NO_EVENTS),
          CL_MEM_COPY_OVERLAP);
}

TEST(a_refusal_says_why)
{
    char host[64];
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY, 16, NULL, &error));
    EQUAL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 8, 12, host, NO_EVENTS), CL_INVALID_VALUE);
    CHECK(!strcmp(last_reason, "clEnqueueWriteBuffer: the region ends at byte 20 of 16 (error -30)"));
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, NO_EVENTS), CL_INVALID_OPERATION);
    CHECK(strstr(last_reason, "forbid host reads"));
}

static atomic_int destroyed;

static void count_destruction(cl_mem buffer, void *unused)
{
    (void)buffer, (void)unused;
    destroyed++;
}

TEST(a_released_buffer_lives_until_its_command_ends)
{
    cl_int value = 5, got = 0;
    cl_mem buffer = new_buffer(sizeof value, &value);
    cl_event gate = MADE(clCreateUserEvent(context, &error));
    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof got, &got, 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    EQUAL(destroyed, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    EQUAL(got, value);
    await_count(&destroyed, 1);
}

TEST(kernels_follow_pointers_through_shared_and_plain_host_memory)
{
    struct node {
        struct node *next;
        cl_long value;
    } on_stack = {NULL, 30}, *shared = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 32, 0);
    CHECK(shared);
    shared[0] = (struct node){&shared[1], 1};
    shared[1] = (struct node){&on_stack, 200};
    cl_kernel kernel = build_kernel("struct node { global struct node *next; long value; };"
                                    "kernel void k(global struct node *first) {"
                                    "    for (global struct node *n = first->next; n; n = n->next)"
                                    "        first->value += n->value;"
                                    "}",
                                    "-cl-std=CL3.0");
    OK(clSetKernelArgSVMPointer(kernel, 0, shared));
    launch(kernel, 1, 1);
    OK(clFinish(queue));
    EQUAL(shared->value, 231);
}

TEST(shared_memory_is_filled_copied_wrapped_and_freed)
{
    char *shared = clSVMAlloc(context, 0, 64, 1024), got[9] = "";
    CHECK(shared && (uintptr_t)shared % 1024 == 0);
    CHECK(!clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 64, 0));
    OK(clEnqueueSVMMemFill(queue, shared, "ab", 2, 64, NO_EVENTS));
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, got, shared + 1, 8, NO_EVENTS));
    CHECK(!strcmp(got, "babababa"));
    EQUAL(clEnqueueSVMMemcpy(queue, CL_TRUE, shared, shared + 4, 8, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    REFUSED(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 65, shared, &error), CL_INVALID_BUFFER_SIZE);
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 64, shared, &error));
    CHECK(INFO(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
    OK(clReleaseMemObject(buffer));
    OK(clEnqueueSVMFree(queue, 1, (void *[]){shared}, NULL, NULL, NO_EVENTS));
    OK(clFinish(queue));
    clSVMFree(context, shared);
    CHECK(strstr(last_reason, "is not an SVM allocation"));
}

TEST(shared_memory_can_be_aligned_to_a_huge_page)
{
    for (size_t size = 64; size < BYTES; size *= 32) {
        char *shared = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 2 << 20);
        CHECK(shared && (uintptr_t)shared % (2 << 20) == 0 && shared[size - 1] == 0);
    }
    CHECK(!clSVMAlloc(context, 0, 64, 4 << 20));
}

TEST(a_migration_keeps_the_contents)
{
    cl_mem buffer = new_buffer(4, "abc");
    EQUAL(clEnqueueMigrateMemObjects(queue, 1, &buffer, 4, NO_EVENTS), CL_INVALID_VALUE);
    OK(clEnqueueMigrateMemObjects(queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    CHECK(!strcmp(contents(buffer), "abc"));
}
