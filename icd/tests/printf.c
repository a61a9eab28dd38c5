/* printf in kernels. The runtime's own tests check each conversion against the C library. */
#include "harness.h"

#include <unistd.h>

/* What a launch has written to standard output by the time that it is complete. */
static char *printed_by(cl_kernel kernel, size_t items)
{
    char *path;
    CHECK(asprintf(&path, "%s/printed", own_folder) > 0);
    FILE *file = fopen(path, "w+b");
    CHECK(file);
    CHECK(dup2(fileno(file), STDOUT_FILENO) >= 0);
    launch(kernel, items, 0);
    OK(clFinish(queue));
    off_t size = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    char *text = calloc(size + 1, 1);
    EQUAL(pread(STDOUT_FILENO, text, size, 0), size);
    return text;
}

TEST(arguments_of_every_width_stay_in_step)
{
    cl_kernel kernel = build_kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "kernel void k(void) {"
        "    printf(\"%v3hhd %c %v3ld %s %.1v2hf %hhu %a %v3hlg %.2s\\n\", (char3)(-1, 2, -3), 'x',"
        "           (long3)(1, -5000000000, 3), \"text\", (half2)(0.5h, -2.0h), (uchar)200, 0.75f,"
        "           (float3)(1e-10f, 2, INFINITY), \"cut\");"
        "}",
        "");
    CHECK(!strcmp(printed_by(kernel, 1),
                  "-1,2,-3 x 1,-5000000000,3 text 0.5,-2.0 200 0x1.8p-1 1e-10,2,inf cu\n"));
}

TEST(strings_come_from_every_address_space_in_every_lane)
{
    cl_kernel kernel = build_kernel("kernel void k(global char *text) {"
                                    "    local char shared[16][2];"
                                    "    int id = get_global_id(0);"
                                    "    char own[3] = {'a' + id, 'z', 0};"
                                    "    shared[id][0] = 'A' + id, shared[id][1] = 0;"
                                    "    printf(\"[%s %s %s]\", own, shared[id], text + id % 2);"
                                    "    own[0] = shared[id][0] = '?';"
                                    "}",
                                    "");
    cl_mem text = new_buffer(3, "xy");
    SET_ARG(kernel, 0, text);
    char *printed = printed_by(kernel, 16), line[16];
    for (int id = 0; id < 16; id++) {
        sprintf(line, "[%cz %c %s]", 'a' + id, 'A' + id, &"xy"[id % 2]);
        CHECK(strstr(printed, line));
    }
}

TEST(a_call_that_fails_prints_nothing_and_says_so)
{
    cl_kernel kernel = build_kernel("kernel void k(global int *out) {"
                                    "    out[0] = printf(\"bad %99999d\\n\", 1);"
                                    "    out[1] = printf(\"good\\n\");"
                                    "}",
                                    "");
    cl_mem out = new_buffer(8, (cl_int[]){9, 9});
    SET_ARG(kernel, 0, out);
    CHECK(!strcmp(printed_by(kernel, 1), "good\n"));
    CHECK(!memcmp(contents(out), (cl_int[]){-1, 0}, 8));
}

TEST(only_active_items_print_and_no_line_is_lost_or_mixed)
{
    enum { LINE = 500 };
    size_t lines = INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_PRINTF_BUFFER_SIZE) / LINE + 99;
    cl_kernel kernel =
        build_kernel("kernel void k(void) {"
                     "    int id = get_global_id(0);"
                     "    if (id % 3 == 1) printf(\"%-249d%250d\\n\", id / 3, id / 3);"
                     "}",
                     "");
    char *text = printed_by(kernel, 3 * lines), *seen = calloc(lines, 1);
    EQUAL(strlen(text), lines * LINE);
    for (char *line = text; *line; line += LINE) {
        size_t number = atoi(line);
        EQUAL(atoi(line + 249), number);
        CHECK(line[LINE - 1] == '\n' && number < lines && !seen[number]++);
    }
}
