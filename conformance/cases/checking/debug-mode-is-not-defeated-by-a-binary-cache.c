// PyOpenCL keeps program binaries on disk. After one ordinary run, `gantry run -g` and `gantry check` get the old
// binary: gdb never stops in the kernel, and reports lose their source line. PyOpenCL keys its cache on the platform
// and driver versions, so they must differ under GANTRY_DEBUG=1 (or an old binary must be refused: it then rebuilds).
// Gantry only.
#include "case.h"

int main(int argc, char **argv)
{
    static unsigned char binary[1 << 16];
    static char identity[2][1024];
    const unsigned char *b = binary;
    size_t size;
    if (argc > 1) CHECK(setenv("GANTRY_DEBUG", "1", 1) == 0);
    else unsetenv("GANTRY_DEBUG");
    open_device();
    OK(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof identity[0], identity[0], NULL));
    if (argc == 1) {
        cl_program p = make_program("kernel void k(global int *a) { a[0] = 1; }");
        build_program(p, "");
        OK(clGetProgramInfo(p, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        OK(clGetProgramInfo(p, CL_PROGRAM_BINARIES, sizeof b, &b, NULL));
        FILE *f = tmpfile();
        CHECK(f && fwrite(binary, 1, size, f) == size && fflush(f) == 0 && dup2(fileno(f), 0) == 0);
        execl("/proc/self/exe", argv[0], identity[0], NULL);
        return 2;
    }
    if (strcmp(argv[1], identity[0]) != 0) return 0; // A cache of binaries misses.
    size = pread(0, binary, sizeof binary, 0);
    cl_program p = clCreateProgramWithBinary(context, 1, &device, &size, &b, NULL, NULL);
    if (!p) return 0;
    // Accepted: then it must have been made debuggable. Bit 9 of the first module's options is -g.
    OK(clBuildProgram(p, 1, &device, "", NULL, NULL));
    OK(clGetProgramInfo(p, CL_PROGRAM_BINARIES, sizeof b, &b, NULL));
    CHECK(binary[53] & 2);
    return 0;
}
