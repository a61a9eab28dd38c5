/* OpenCL C 2.0 to 3.1 and its extensions, from source and from clang's SPIR-V. */
#include "producers.h"

static void run_cases(const char *file, const char *clang_flags, cl_uint expected)
{
    enum { ITEMS = 70 };
    cl_kernel kernels[32];
    cl_uint count;
    cl_program program = build_file(file, "", clang_flags);
    OK(clCreateKernelsInProgram(program, COUNT(kernels), kernels, &count));
    EQUAL(count, expected);
    for (cl_uint i = 0; i < count; i++) {
        char name[64];
        cl_int unreached[ITEMS];
        memset(unreached, -1, sizeof unreached);
        cl_mem report = new_buffer(sizeof unreached, unreached), memory = new_buffer(4096, NULL);
        OK(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
        SET_ARG(kernels[i], 0, report);
        SET_ARG(kernels[i], 1, memory);
        launch(kernels[i], ITEMS, 24);
        cl_int *lines = contents(report);
        for (int item = 0; item < ITEMS; item++)
            if (lines[item] != 0)
                fail(file, lines[item], "item %d of %s fails", item, name);
    }
}

TEST(from_source)
{
    run_cases("language.cl", NULL, 13);
    run_cases("groups.cl", NULL, 8);
}

static void run_cases_from_clang(const char *flags)
{
    run_cases("language.cl", flags, 10);
    run_cases("groups.cl", flags, 7);
}

TEST(from_unoptimised_spirv)
{
    run_cases_from_clang("-O0");
}

TEST(from_optimised_spirv)
{
    run_cases_from_clang("-O2");
}

TEST(from_spirv_with_debug_information)
{
    run_cases_from_clang("-O0 -g");
}

TEST(every_version_of_spirv_runs)
{
    for (int minor = 0; minor <= 6; minor++) {
        char command[64];
        sprintf(command, "spirv-as --target-env spv1.%d -o - data/constants.spvasm", minor);
        cl_program program = program_from_command(command);
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        EQUAL(result_of(program), 10);
    }
}

TEST(spirv_that_cannot_run_fails_to_build_or_link)
{
    char log[1024];
    cl_program program = program_from_command("spirv-as -o - data/ill-typed.spvasm");
    EQUAL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    CHECK(strstr(log, "'callee'") && strstr(log, "FAdd"));
    OK(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, &error);
    EQUAL(error, CL_LINK_PROGRAM_FAILURE);
}

TEST(spirv_hints_are_taken_and_inline_functions_merged)
{
    cl_program objects[2];
    for (int i = 0; i < 2; i++) {
        objects[i] = program_from_command(i ? "sed /OpEntryPoint/d data/hints.spvasm | spirv-as -o - -"
                                            : "spirv-as -o - data/hints.spvasm");
        OK(clCompileProgram(objects[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    }
    EQUAL(result_of(MADE(clLinkProgram(context, 0, NULL, NULL, 2, objects, NULL, NULL, &error))), 42);
}

TEST(float_atomics_lose_nothing_between_threads)
{
    enum { ITEMS = 1 << 18 };
    cl_kernel kernel = build_kernel("kernel void k(global atomic_float *f, global atomic_double *d) {"
                                    "    atomic_fetch_add(f + get_global_id(0) % 2, 1.0f);"
                                    "    atomic_fetch_sub(d, 0.5);"
                                    "    atomic_fetch_max(d + 1, (double)get_global_id(0));"
                                    "}",
                                    "-cl-std=CL3.0");
    cl_mem floats = new_buffer(8, NULL), doubles = new_buffer(16, NULL);
    SET_ARG(kernel, 0, floats);
    SET_ARG(kernel, 1, doubles);
    launch(kernel, ITEMS, 0);
    CHECK(!memcmp(contents(floats), (float[]){ITEMS / 2, ITEMS / 2}, 8));
    CHECK(!memcmp(contents(doubles), (double[]){-ITEMS / 2, ITEMS - 1}, 16));
}

TEST(intel_sub_groups_need_no_later_language)
{
    const char *source = "kernel void k(global int *out) {"
                         "    *out = intel_sub_group_shuffle(sub_group_reduce_add(3), 0) +"
                         "           get_max_sub_group_size();"
                         "}";
    EQUAL(result_of(build_program(source, "-cl-std=CL1.2")), 11);
}

TEST(blocks_of_images_repeat_the_edge_and_stop_at_it)
{
    for (int is_foreign = 0; is_foreign < 2; is_foreign++) {
        cl_uchar from[4][32], to[5][32] = {0}, expected[5][32] = {0};
        for (int i = 0; i < 128; i++)
            from[i / 32][i % 32] = i + 1;
        for (int x = 0; x < 32; x++)
            expected[0][x] = expected[1][x] = from[3][x < 8 ? x % 4 : x - 8];
        memcpy(&expected[2][24], &from[1][4], 8);
        if (!is_foreign) {
            for (int x = 0; x < 8; x++)
                expected[3][x] = from[0][28 + x % 4];
            memcpy(expected[2], &from[0][16], 16);
        }

        cl_program program = build_file("image_blocks.cl", "", is_foreign ? "-O2" : NULL);
        cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
        cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
        for (int i = 0; i < 2; i++) {
            cl_mem image = MADE(clCreateImage2D(context, CL_MEM_USE_HOST_PTR, &format, 8, 4, 0,
                                                i ? to : from, &error));
            SET_ARG(kernel, i, image);
        }
        launch(kernel, 8, 8);
        OK(clFinish(queue));
        CHECK(!memcmp(to, expected, sizeof to));
    }
}

TEST(a_required_number_of_sub_groups_is_reported_and_enforced)
{
    cl_program program = program_from_command(
        "sed -e '/OpCapability Kernel/a OpCapability SubgroupDispatch'"
        "    -e '/OpEntryPoint/a OpExecutionMode %k SubgroupsPerWorkgroup 3' data/constants.spvasm"
        " | spirv-as -o - -");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    EQUAL(INFO(size_t, clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0,
               NULL),
          3);
    cl_mem out = new_buffer(sizeof(cl_int), NULL);
    SET_ARG(kernel, 0, out);
    launch(kernel, 48, 0);
    launch(kernel, 48, 17);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){48}, &(size_t){16}, NO_EVENTS),
          CL_INVALID_WORK_GROUP_SIZE);
}
