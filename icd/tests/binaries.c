/* Program binaries, SPIR-V, and the disk cache. */
#include "harness.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    unsigned char bytes[1 << 16];
    size_t size;
} Blob;

static Blob *read_all(FILE *stream, int (*close)(FILE *))
{
    Blob *blob = malloc(sizeof *blob);
    blob->size = fread(blob->bytes, 1, sizeof blob->bytes, stream);
    CHECK(feof(stream));
    OK(close(stream));
    return blob;
}

static Blob *output_of(const char *command)
{
    return read_all(output_of_shell(command), pclose);
}

static Blob *file_at(const char *path)
{
    return read_all(fopen(path, "rb"), fclose);
}

static Blob *binary_of(cl_program program)
{
    Blob *blob = malloc(sizeof *blob);
    blob->size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    CHECK(blob->size <= sizeof blob->bytes);
    unsigned char *place = blob->bytes;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, NULL));
    return blob;
}

/* Leaves its code in `error`. */
static cl_program load(const Blob *blob)
{
    const unsigned char *bytes = blob->bytes;
    cl_int status = 1;
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &blob->size, &bytes, &status, &error);
    EQUAL(status, error);
    return program;
}

static cl_program built(cl_program program)
{
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static const char SOURCE[] = "kernel void k(global int *out) { *out = VALUE; }";

TEST(a_binary_runs_in_another_context_and_is_given_back_unchanged)
{
    Blob *binary = binary_of(build_program(SOURCE, "-DVALUE=12"));
    context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    queue = new_queue(0);
    cl_program program = MADE(load(binary));
    CHECK(!memcmp(binary_of(program)->bytes, binary->bytes, binary->size));
    EQUAL(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL),
          CL_INVALID_OPERATION);
    EQUAL(result_of(program), 12);
    EQUAL(result_of(built(program)), 12);
    CHECK(!memcmp(binary_of(program)->bytes, binary->bytes, binary->size));
}

TEST(the_binary_of_an_object_can_be_linked)
{
    const char *source = SOURCE;
    cl_program object = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    OK(clCompileProgram(object, 0, NULL, "-DVALUE=13", 0, NULL, NULL, NULL, NULL));
    object = MADE(load(binary_of(object)));
    EQUAL(result_of(MADE(clLinkProgram(context, 0, NULL, NULL, 1, &object, NULL, NULL, &error))),
          13);
}

TEST(a_damaged_binary_is_refused)
{
    Blob *binary = binary_of(build_program(SOURCE, "-DVALUE=0"));
    binary->size--;
    REFUSED(load(binary), CL_INVALID_BINARY);
    binary->size++;
    binary->bytes[binary->size / 2] ^= 4;
    REFUSED(load(binary), CL_INVALID_BINARY);
    binary->bytes[8] = 2;
    REFUSED(load(binary), CL_INVALID_BINARY);
    CHECK(strstr(last_reason, "format 2"));
    binary->size = 0;
    REFUSED(load(binary), CL_INVALID_VALUE);
}

/* The file must never be made again: it stands for the binaries that users have kept. It is the
 * link of the two objects that data/format-1.cl compiles to, with and without -DLIBRARY. */
TEST(a_binary_of_format_1_still_runs)
{
    cl_program program = built(MADE(load(file_at("data/format-1.bin"))));
    cl_kernel kernel = MADE(clCreateKernel(program, "mirror", &error));
    cl_float values[] = {0, 1, 2, 3, 4, 5, 6, 7};
    struct {
        cl_char shift;
        cl_float scale;
    } terms = {3, 0.5f};
    cl_mem buffer = new_buffer(sizeof values, values);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, terms);
    launch(kernel, 8, 4);
    cl_float expected[] = {47, 35, 24, 13.5f, 107, 65, 39, 21};
    CHECK(!memcmp(contents(buffer), expected, sizeof expected));

    char name[16];
    OK(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_TYPE_NAME, sizeof name, name, NULL));
    CHECK(!strcmp(name, "Terms"));
}

/* Nor must this one. It was built when `long long` had 64 bits, in the kernel and for the host. */
TEST(a_binary_of_format_1_keeps_the_language_that_it_was_built_in)
{
    cl_program program = built(MADE(load(file_at("data/format-1-choices.bin"))));
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    struct {
        cl_char tag;
        cl_long count;
    } counted = {1, 0x100000003};
    cl_ulong factor = 0x500000000;
    cl_long expected[] = {8, 15, 128, 4, 5};
    cl_mem buffer = new_buffer(sizeof expected, NULL);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, counted);
    SET_ARG(kernel, 2, factor);
    launch(kernel, 1, 1);
    CHECK(!memcmp(contents(buffer), expected, sizeof expected));
}

TEST(specialisation_constants_hold_from_the_next_build_on)
{
    Blob *il = output_of("spirv-as --target-env spv1.2 -o - data/constants.spvasm");
    cl_program program = MADE(clCreateProgramWithIL(context, il->bytes, il->size, &error));
    cl_int value = 21;
    cl_uchar yes = 2;
    built(program);
    OK(clSetProgramSpecializationConstant(program, 7, sizeof value, &value));
    OK(clSetProgramSpecializationConstant(program, 8, sizeof yes, &yes));
    EQUAL(result_of(program), 10);
    EQUAL(result_of(built(program)), 42);
    EQUAL(result_of(built(MADE(load(binary_of(program))))), 42);

    Blob given;
    OK(clGetProgramInfo(program, CL_PROGRAM_IL, sizeof given.bytes, given.bytes, &given.size));
    CHECK(given.size == il->size && !memcmp(given.bytes, il->bytes, il->size));
    EQUAL(clSetProgramSpecializationConstant(program, 9, sizeof value, &value), CL_INVALID_SPEC_ID);
    EQUAL(clSetProgramSpecializationConstant(program, 8, sizeof value, &value), CL_INVALID_VALUE);
    EQUAL(clSetProgramSpecializationConstant(program, 7, sizeof value, NULL), CL_INVALID_VALUE);
    REFUSED(clCreateProgramWithIL(context, SOURCE, 32, &error), CL_INVALID_VALUE);
}

#ifdef __linux__
#include <glob.h>

/* The tests below run this one in new processes, since settings are read only once. */
TEST(one_run_with_the_given_cache)
{
    const char *cache = getenv("TEST_CACHE"), *value = getenv("TEST_VALUE") ?: "1";
    if (cache)
        setenv("XDG_CACHE_HOME", cache, 1);
    char options[32];
    snprintf(options, sizeof options, "-DVALUE=%s", value);
    EQUAL(result_of(build_program(SOURCE, options)), atoi(value));
}

static void run_with(const char *settings)
{
    char *command;
    CHECK(asprintf(&command, "TEST_CACHE=$XDG_CACHE_HOME %s '%s' one_run_with_the_given_cache",
                   settings, program_invocation_name) > 0);
    output_of(command);
}

static glob_t files(const char *pattern)
{
    char *path;
    glob_t found = {0};
    CHECK(asprintf(&path, "%s/%s", getenv("XDG_CACHE_HOME"), pattern) > 0);
    glob(path, 0, NULL, &found);
    return found;
}

/* A file that is written anew is another file. */
static ino_t identity(const char *path)
{
    struct stat status;
    OK(stat(path, &status));
    return status.st_ino;
}

TEST(the_cache_serves_only_the_same_intact_code)
{
    run_with("GANTRY_CACHE=off");
    EQUAL(files("*").gl_pathc, 0);
    run_with("GANTRY_CACHE=always");
    EQUAL(files("gantry/*/*").gl_pathc, 1);

    const char *entry = files("gantry/*/*").gl_pathv[0];
    ino_t first = identity(entry);
    run_with("GANTRY_CACHE=always");
    EQUAL(identity(entry), first);

    OK(truncate(entry, 40));
    run_with("GANTRY_CACHE=always");
    CHECK(identity(entry) != first);

    run_with("GANTRY_CACHE=always TEST_VALUE=2");
    EQUAL(files("gantry/*/*").gl_pathc, 2);
}

TEST(a_dump_has_the_stages_of_program_and_kernel)
{
    run_with("GANTRY_DUMP=$XDG_CACHE_HOME/dump");
    EQUAL(files("dump/*-program/*-source.cl").gl_pathc, 1);
    EQUAL(files("dump/*-program/*-module.spv").gl_pathc, 1);
    CHECK(files("dump/*-k/*").gl_pathc > 1);
}
#endif
