#include "host.h"

// error: use of argument 'data' while it is mapped in kernel 'k' [maps]
// says: call 1 of clEnqueueMapBuffer has mapped it for writing
// says: 1 | kernel void k(global int *data)
void kernel_reads_what_is_mapped_for_writing(void)
{
    cl_mem buffer = zeros();
    map(buffer, CL_MAP_WRITE, BYTES);
    start(queue, LOOK, buffer);
}

// error: use of argument 'data' while it is mapped in kernel 'k' [maps]
// says: has mapped it for reading
void kernel_writes_what_is_mapped_for_reading(void)
{
    cl_mem buffer = zeros();
    map(buffer, CL_MAP_READ, BYTES);
    start(queue, BUMP, buffer);
}

// error: use of argument 'data' while it is mapped in kernel 'k' [maps]
void kernel_uses_the_parent_of_a_mapped_sub_buffer(void)
{
    cl_mem buffer = zeros();
    cl_buffer_region half = { BYTES / 2, BYTES / 2 };
    map(CREATE(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &half), CL_MAP_WRITE, 4);
    start(queue, LOOK, buffer);
}

// error: use of a buffer while it is mapped in clEnqueueCopyBuffer [maps]
void copy_from_a_mapped_buffer(void)
{
    cl_mem buffer = zeros();
    map(buffer, CL_MAP_WRITE, BYTES);
    OK(clEnqueueCopyBuffer(queue, buffer, zeros(), 0, 0, BYTES, NO_EVENTS));
}

// error: use of an image while it is mapped in clEnqueueWriteImage [maps]
void write_to_a_mapped_image(void)
{
    cl_mem image = make_image(16);
    size_t origin[3] = { 0 }, region[3] = { 16, 16, 1 }, pitch;
    CREATE(clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_READ, origin, region, &pitch, NULL, NO_EVENTS);
    OK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, memory, NO_EVENTS));
}

// error: read of argument 'data' that the host changed without a map in kernel 'k' [maps]
// says: reads byte 28 of a buffer of 1024 bytes
void host_memory_changes_without_a_map(void)
{
    cl_mem buffer = on_host_memory();
    memory[7] = 1;
    start(queue, LOOK, buffer);
}

// error: read of a buffer that the host changed without a map in clEnqueueReadBuffer [maps]
void host_memory_changes_after_its_unmap(void)
{
    cl_mem buffer = on_host_memory();
    int *pointer = map(buffer, CL_MAP_WRITE, BYTES);
    unmap(buffer, pointer);
    OK(clFinish(queue));
    pointer[3] = 1;
    read_buffer(buffer, BYTES, other_memory);
}

void valid_read_of_what_is_mapped_for_reading(void)
{
    cl_mem buffer = zeros();
    map(buffer, CL_MAP_READ, BYTES);
    start(queue, LOOK, buffer);
}

void valid_use_beside_the_mapped_part(void)
{
    cl_mem buffer = zeros();
    map(buffer, CL_MAP_WRITE, BYTES / 2);
    start_range(queue, BUMP, buffer, ITEMS / 2, ITEMS / 2, NULL);
}

void valid_changes_of_host_memory(void)
{
    cl_mem buffer = on_host_memory();
    for (int round = 0; round < 3; round++) {
        int *pointer = map(buffer, CL_MAP_READ | CL_MAP_WRITE, BYTES);
        pointer[7] += 1;
        unmap(buffer, pointer);
        start(queue, BUMP, buffer);
    }
    // The specification also allows a write of the buffer from its own memory.
    OK(clFinish(queue));
    memory[9] = 50;
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, memory, NO_EVENTS));
    start(queue, BUMP, buffer);
}
