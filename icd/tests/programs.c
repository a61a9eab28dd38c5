/* Making, building, compiling and linking programs, and their queries. */
#include "harness.h"

#include <pthread.h>

static const char STORE[] = "kernel void k(global int *out) { *out = VALUE; }";

static cl_program from_source(const char *source)
{
    return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
}

static cl_program compiled(const char *source)
{
    cl_program program = from_source(source);
    OK(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    return program;
}

static const char *build_text(cl_program program, cl_program_build_info name)
{
    static _Thread_local char text[4096];
    OK(clGetProgramBuildInfo(program, device, name, sizeof text, text, NULL));
    return text;
}

static cl_build_status build_status(cl_program program)
{
    return INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
}

static cl_program_binary_type binary_type(cl_program program)
{
    return INFO(cl_program_binary_type, clGetProgramBuildInfo, program, device,
                CL_PROGRAM_BINARY_TYPE);
}

TEST(source_is_the_strings_without_their_nuls)
{
    const char *strings[] = {"kernel void k(glo", "bal int *out) ignored", "{ *out = 7; }"};
    size_t lengths[] = {sizeof "kernel void k(glo", 14, 0};
    cl_program program = MADE(clCreateProgramWithSource(context, 3, strings, lengths, &error));
    char source[64];
    OK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, NULL));
    CHECK(!strcmp(source, "kernel void k(global int *out) { *out = 7; }"));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    EQUAL(result_of(program), 7);

    strings[1] = NULL;
    REFUSED(clCreateProgramWithSource(context, 3, strings, NULL, &error), CL_INVALID_VALUE);
    REFUSED(clCreateProgramWithSource(context, 1, NULL, NULL, &error), CL_INVALID_VALUE);
    REFUSED(clCreateProgramWithSource(context, 0, strings, NULL, &error), CL_INVALID_VALUE);
    REFUSED(clCreateProgramWithBuiltInKernels(context, 1, &device, "k", &error), CL_INVALID_VALUE);
}

TEST(queries_follow_each_build)
{
    cl_program program = from_source("kernel void a(void) {}\n"
                                     "#ifdef B\nkernel void b(void) { B; }\n#endif");
    char names[16];
    EQUAL(build_status(program), CL_BUILD_NONE);
    EQUAL(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
    EQUAL(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL),
          CL_INVALID_PROGRAM_EXECUTABLE);

    OK(clBuildProgram(program, 1, &device, "-D  B=", NULL, NULL));
    EQUAL(build_status(program), CL_BUILD_SUCCESS);
    EQUAL(binary_type(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    CHECK(!strcmp(build_text(program, CL_PROGRAM_BUILD_OPTIONS), "-D  B="));
    CHECK(!strcmp(build_text(program, CL_PROGRAM_BUILD_LOG), ""));
    OK(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL));
    CHECK(!strcmp(names, "a;b"));

    EQUAL(clBuildProgram(program, 0, NULL, "-DB=missing", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    EQUAL(build_status(program), CL_BUILD_ERROR);
    EQUAL(binary_type(program), CL_PROGRAM_BINARY_TYPE_NONE);
    CHECK(strstr(build_text(program, CL_PROGRAM_BUILD_LOG), "missing"));
    CHECK(strstr(last_reason, "missing"));
    REFUSED(clCreateKernel(program, "a", &error), CL_INVALID_PROGRAM_EXECUTABLE);

    EQUAL(clBuildProgram(program, 0, NULL, "-cl-mad-enabled", NULL, NULL),
          CL_INVALID_BUILD_OPTIONS);
    CHECK(strstr(build_text(program, CL_PROGRAM_BUILD_LOG), "-cl-mad-enabled"));

    OK(clUnloadPlatformCompiler(platform));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    EQUAL(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 1);
}

TEST(a_program_is_rebuilt_only_without_kernels)
{
    cl_program program = build_program(STORE, "-DVALUE=1");
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    cl_kernel clone = MADE(clCloneKernel(kernel, &error));
    OK(clReleaseKernel(kernel));
    EQUAL(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL), CL_INVALID_OPERATION);
    EQUAL(result_of(program), 1);
    OK(clReleaseKernel(clone));
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL));
    EQUAL(result_of(program), 2);
}

struct notice {
    atomic_int calls;
    cl_build_status status;
    pthread_t thread;
};

static void note(cl_program program, void *data)
{
    struct notice *notice = data;
    notice->status = build_status(program);
    notice->thread = pthread_self();
    notice->calls++;
}

static void expect_notice(struct notice *notice, cl_build_status status)
{
    CHECK(notice->calls == 1 && pthread_equal(notice->thread, pthread_self()));
    EQUAL(notice->status, status);
    notice->calls = 0;
}

static void note_and_release(cl_program program, void *data)
{
    note(program, data);
    OK(clReleaseProgram(program));
}

static void *build_with_callbacks(void *unused)
{
    struct notice notice = {0};
    OK(clBuildProgram(from_source(STORE), 0, NULL, "-DVALUE=3", note_and_release, &notice));
    expect_notice(&notice, CL_BUILD_SUCCESS);
    EQUAL(clBuildProgram(from_source(STORE), 0, NULL, "-DVALUE=?", note_and_release, &notice),
          CL_BUILD_PROGRAM_FAILURE);
    expect_notice(&notice, CL_BUILD_ERROR);

    cl_program object = from_source(STORE);
    EQUAL(clCompileProgram(object, 0, NULL, "", 0, NULL, NULL, note, &notice),
          CL_COMPILE_PROGRAM_FAILURE);
    expect_notice(&notice, CL_BUILD_ERROR);
    OK(clCompileProgram(object, 0, NULL, "-DVALUE=3", 0, NULL, NULL, note, &notice));
    expect_notice(&notice, CL_BUILD_SUCCESS);

    clLinkProgram(context, 0, NULL, "", 2, (cl_program[]){object, object}, note, &notice, &error);
    EQUAL(error, CL_LINK_PROGRAM_FAILURE);
    expect_notice(&notice, CL_BUILD_ERROR);
    cl_program whole = MADE(clLinkProgram(context, 0, NULL, "", 1, &object, note, &notice, &error));
    expect_notice(&notice, CL_BUILD_SUCCESS);
    EQUAL(result_of(whole), 3);
    return unused;
}

TEST(a_callback_has_run_on_the_calling_thread_however_small_its_stack)
{
    on_small_stack(build_with_callbacks, NULL);
    EQUAL(clBuildProgram(from_source(STORE), 0, NULL, NULL, NULL, &error), CL_INVALID_VALUE);
}

static void build_next(cl_program program, void *data)
{
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=5", note, data));
}

TEST(a_callback_may_build_its_program_again)
{
    struct notice notice = {0};
    cl_program program = from_source(STORE);
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=4", build_next, &notice));
    await_count(&notice.calls, 1);
    EQUAL(result_of(program), 5);
}

TEST(embedded_headers_are_found_by_name_and_the_first_wins)
{
    cl_program program = from_source("#include <dir/value.h>\n"
                                     "kernel void k(global int *out) { *out = VALUE; }");
    cl_program headers[] = {from_source("#define VALUE 8"), from_source("#define VALUE 9")};
    const char *names[] = {"dir/value.h", "dir/value.h"};
    EQUAL(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL),
          CL_COMPILE_PROGRAM_FAILURE);
    EQUAL(clCompileProgram(program, 0, NULL, NULL, 2, headers, NULL, NULL, NULL), CL_INVALID_VALUE);
    OK(clCompileProgram(program, 0, NULL, NULL, 2, headers, names, NULL, NULL));
    EQUAL(binary_type(program), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    REFUSED(clCreateKernel(program, "k", &error), CL_INVALID_PROGRAM_EXECUTABLE);
    EQUAL(result_of(MADE(clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, &error))),
          8);
}

static const char CALLER[] = "extern constant int base; int twice(int);"
                             "static int own(void) { return 1; }"
                             "kernel void k(global int *out) { *out = twice(base) + own(); }";

TEST(objects_and_libraries_link_by_name)
{
    cl_program parts[] = {
        compiled("constant int base = 100;"),
        compiled("static int own(void) { return 2; } int twice(int x) { return own() * x; }"),
    };
    cl_program library =
        MADE(clLinkProgram(context, 0, NULL, "-create-library", 2, parts, NULL, NULL, &error));
    EQUAL(binary_type(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);

    struct notice notice = {0};
    cl_program inputs[] = {compiled(CALLER), library};
    cl_program whole =
        MADE(clLinkProgram(context, 1, &device, "", 2, inputs, note, &notice, &error));
    await_count(&notice.calls, 1);
    EQUAL(result_of(whole), 201);

    OK(clBuildProgram(whole, 0, NULL, NULL, NULL, NULL));
    REFUSED(clLinkProgram(context, 0, NULL, "-shared", 2, inputs, NULL, NULL, &error),
            CL_INVALID_LINKER_OPTIONS);
    inputs[1] = whole;
    REFUSED(clLinkProgram(context, 0, NULL, "", 2, inputs, NULL, NULL, &error),
            CL_INVALID_OPERATION);
}

TEST(a_failed_link_gives_a_program_whose_log_names_the_symbol)
{
    cl_program base = compiled("constant int base = 1;");
    cl_program twice = compiled("int twice(int x) { return x; }");
    cl_program inputs[] = {compiled(CALLER), base, twice, twice};
    for (cl_uint count = 2; count <= 4; count += 2) { /* Defined never, and twice. */
        cl_program failed =
            clLinkProgram(context, 0, NULL, NULL, count, inputs, NULL, NULL, &error);
        EQUAL(error, CL_LINK_PROGRAM_FAILURE);
        EQUAL(build_status(failed), CL_BUILD_ERROR);
        CHECK(strstr(build_text(failed, CL_PROGRAM_BUILD_LOG), "twice"));
        OK(clReleaseProgram(failed));
    }
}

TEST(each_device_keeps_its_own_build)
{
    cl_device_partition_property split[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    cl_device_id parts[2];
    if (clCreateSubDevices(device, split, 2, parts, NULL) != CL_SUCCESS)
        skip("one compute unit cannot be split");
    context = MADE(clCreateContext(NULL, 2, parts, NULL, NULL, &error));
    cl_program program = from_source(STORE);
    EQUAL(clBuildProgram(program, 1, &device, "", NULL, NULL), CL_INVALID_DEVICE);
    OK(clBuildProgram(program, 1, &parts[0], "-DVALUE=0", NULL, NULL));
    device = parts[1];
    EQUAL(build_status(program), CL_BUILD_NONE);
    OK(clBuildProgram(program, 1, &parts[1], "-DVALUE=1", NULL, NULL));
    for (int i = 0; i < 2; i++) {
        device = parts[i];
        queue = new_queue(0);
        EQUAL(result_of(program), i);
    }
}

TEST(a_sub_device_falls_back_on_the_build_for_its_parent)
{
    cl_device_partition_property split[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id parent = device;
    if (clCreateSubDevices(parent, split, 1, &device, NULL) != CL_SUCCESS)
        skip("one compute unit cannot be split");
    context = MADE(clCreateContext(NULL, 2, (cl_device_id[]){parent, device}, NULL, NULL, &error));
    queue = new_queue(0);
    cl_program program = from_source(STORE);
    OK(clBuildProgram(program, 1, &parent, "-DVALUE=6", NULL, NULL));
    EQUAL(build_status(program), CL_BUILD_SUCCESS);
    EQUAL(result_of(program), 6);
}

static void *build_and_run(void *number)
{
    char options[32];
    snprintf(options, sizeof options, "-DVALUE=%d", (int)(intptr_t)number);
    EQUAL(result_of(build_program(STORE, options)), (intptr_t)number);
    return NULL;
}

TEST(threads_with_small_stacks_build_side_by_side)
{
    pthread_attr_t small;
    pthread_t threads[4];
    OK(pthread_attr_init(&small));
    OK(pthread_attr_setstacksize(&small, 128 << 10));
    for (size_t i = 0; i < COUNT(threads); i++)
        OK(pthread_create(&threads[i], &small, build_and_run, (void *)i));
    for (size_t i = 0; i < COUNT(threads); i++)
        OK(pthread_join(threads[i], NULL));
}
