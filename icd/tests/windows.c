/* What is particular to Windows. */
#include "harness.h"

#ifdef _WIN32
#include <windows.h>

enum { TRAP_FLAG = 0x100, PAGE = 4096, MOST_STEPS = 3000 };

static void *guarded;
static CONTEXT first_caller;
static atomic_int steps, strays;

static bool is_generated(DWORD64 address)
{
    return !RtlPcToFileHeader((void *)address, &(void *){NULL});
}

/* The state of the innermost caller that is not generated code. */
static CONTEXT caller_of(CONTEXT state)
{
    while (is_generated(state.Rip)) {
        DWORD64 base;
        RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(state.Rip, &base, NULL);
        CHECK(function);
        RtlVirtualUnwind(0, base, state.Rip, function, &state, &(void *){NULL}, &(DWORD64){0}, NULL);
    }
    return state;
}

/* From the kernel's first fault on, unwinds at every instruction. */
static LONG CALLBACK step(EXCEPTION_POINTERS *exception)
{
    CONTEXT *state = exception->ContextRecord, caller = caller_of(*state);
    if (exception->ExceptionRecord->ExceptionCode == EXCEPTION_ACCESS_VIOLATION) {
        CHECK(is_generated(state->Rip) && VirtualProtect(guarded, PAGE, PAGE_READWRITE, &(DWORD){0}));
        first_caller = caller;
    }
    strays += caller.Rip != first_caller.Rip || caller.Rsp != first_caller.Rsp;
    if (!is_generated(state->Rip)) {
        /* It has returned, so these are the true values. */
        strays += state->Rbx != first_caller.Rbx || state->Rbp != first_caller.Rbp;
        strays += memcmp(&state->R12, &first_caller.R12, 4 * sizeof state->R12) != 0;
    } else if (++steps < MOST_STEPS) {
        state->EFlags |= TRAP_FLAG;
    }
    return EXCEPTION_CONTINUE_EXECUTION;
}

TEST(generated_code_can_be_unwound_at_every_instruction)
{
    cl_kernel kernel = build_kernel(
        "__attribute__((noinline)) int mix(global int *p, int n) {"
        "    int a = p[1], b = p[2], c = p[3], d = p[4], e = p[5], f = p[6], g = p[7], h = p[8];"
        "    for (int i = 0; i < n; i++)"
        "        a += b * p[i], b ^= c, c += d * e, d -= f, e += g, f ^= h, g += a, h -= p[i + 1];"
        "    return a + b + c + d + e + f + g + h;"
        "}"
        "kernel void k(global int *p) { p[9] = mix(p, *p + 3) + mix(p + 1, *p + 2); }",
        "");
    guarded = VirtualAlloc(NULL, PAGE, MEM_RESERVE | MEM_COMMIT, PAGE_NOACCESS);
    OK(clSetKernelArgSVMPointer(kernel, 0, guarded));
    AddVectoredExceptionHandler(1, step);
    launch(kernel, 1, 1);
    OK(clFinish(queue));
    CHECK(steps > 30 && steps < MOST_STEPS);
    EQUAL(strays, 0);
}

TEST(folders_and_headers_are_named_as_on_windows)
{
    char *folder, *header, *options;
    CHECK(asprintf(&folder, "%s\\My Kernels\\", own_folder) > 0);
    CHECK(asprintf(&header, "%snew\\table.h", folder) > 0);
    CHECK(CreateDirectoryA(folder, NULL) && CreateDirectoryA(dirname(strdup(header)), NULL));
    FILE *file = fopen(header, "w");
    CHECK(fputs("#pragma once\nconstant int value = sizeof __FILE_NAME__;\n"
                "int last(void) { return __builtin_FILE_NAME()[0]; }\n", file) >= 0);
    OK(fclose(file));
    CHECK(asprintf(&options, "-I \"%s\" -D EXTRA=1", folder) > 0);
    const char *source = "#include \"new\\table.h\"\r\n#include <NEW/Table.h>\r\n"
                         "kernel void k(global int *out) { *out = value + last() + EXTRA; }";
    EQUAL(result_of(build_program(source, options)), sizeof "table.h" + 't' + 1);
}

TEST(a_library_with_threads_outlives_its_last_handle)
{
    char path[MAX_PATH];
    GetModuleFileNameA(GetModuleHandleA("OpenCL.dll"), path, sizeof path);
    cl_kernel kernel = build_kernel("kernel void k(global int *p) { while (++p[get_global_id(0)] < 999); }", "");
    cl_mem buffer = new_buffer(4 << 20, NULL);
    SET_ARG(kernel, 0, buffer);
    launch(kernel, 1 << 20, 0);
    OK(clFlush(queue));
    for (int count = 0; count < 9; count++)
        FreeLibrary(GetModuleHandleA(path));
    EQUAL(*(cl_int *)contents(buffer), 999);
}

TEST(the_cache_is_in_the_local_folder_of_application_data)
{
    if (strcmp(getenv("GANTRY_CACHE") ?: "", "always"))
        skip("it needs GANTRY_CACHE=always");
    char *pattern;
    CHECK(asprintf(&pattern, "%s\\gantry\\*", getenv("LOCALAPPDATA")) > 0);
    CHECK(FindFirstFileA(pattern, &(WIN32_FIND_DATAA){0}) == INVALID_HANDLE_VALUE);
    EQUAL(result_of(build_program("kernel void k(global int *out) { *out = 7; }", "")), 7);
    CHECK(FindFirstFileA(pattern, &(WIN32_FIND_DATAA){0}) != INVALID_HANDLE_VALUE);
}
#endif
