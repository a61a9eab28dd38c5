// Buffers that are larger than the caches get streaming stores and prefetches. The indices end
// where a page that cannot be read begins, and the stores start at every alignment.
#include "case.h"

#include <sys/mman.h>

static const char *source =
    "kernel void k(global uint *out, global const uint *table, global const int *indices,\n"
    "              int shift) {\n"
    "  int i = get_global_id(0);\n"
    "  out[i + shift] = table[indices[i] * 2 + 1] + i;\n"
    "}\n";

int main(void)
{
    enum { WORDS = 12 << 20, ITEMS = 1 << 20 };
    size_t bytes = WORDS * sizeof(cl_uint), page = sysconf(_SC_PAGESIZE);
    size_t index_bytes = ITEMS * sizeof(cl_int);
    cl_uint *words = malloc(bytes);
    cl_int *indices =
        mmap(NULL, index_bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(words && indices != MAP_FAILED);
    OK(mprotect(indices + ITEMS, page, PROT_NONE));
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = i * 7;
    for (cl_uint i = 0; i < ITEMS; i++)
        indices[i] = i * 2654435761u % (WORDS / 2);

    open_device();
    cl_kernel kernel = build(source, "");
    cl_mem out = make_buffer(bytes, NULL);
    set_buffer(kernel, 0, out);
    set_buffer(kernel, 1, make_buffer(bytes, words));
    set_buffer(kernel, 2, CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, index_bytes, indices));
    for (cl_int shift = 0; shift <= 16; shift += shift < 2 ? 1 : 7) {
        fill_buffer(out, 2 * index_bytes, 0);
        OK(clSetKernelArg(kernel, 3, sizeof shift, &shift));
        launch(kernel, ITEMS, 0);
        read_buffer(out, 2 * index_bytes, words);
        for (cl_int i = -shift; i < ITEMS + 16; i++)
            EXPECT(words[i + shift], i < 0 || i >= ITEMS ? 0 : (indices[i] * 2u + 1) * 7 + i);
    }
}
