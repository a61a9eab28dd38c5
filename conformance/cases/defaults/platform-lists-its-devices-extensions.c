// The specification: "Each extension that is supported by all devices associated with this platform must be reported"
// in CL_PLATFORM_EXTENSIONS. Myokit looks there for cl_khr_fp64 (and for 64-bit atomics), and warns that doubles are unavailable.
#include "case.h"

int main(void)
{
    static char of_platform[65536] = " ", of_device[65536], word[256];
    cl_platform_id p;
    int missing = 0;
    open_device();
    OK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof p, &p, NULL));
    OK(clGetPlatformInfo(p, CL_PLATFORM_EXTENSIONS, sizeof of_platform - 2, of_platform + 1, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof of_device, of_device, NULL));
    strcat(of_platform, " ");
    for (char *e = strtok(of_device, " "); e; e = strtok(NULL, " ")) {
        snprintf(word, sizeof word, " %s ", e);
        if (!strstr(of_platform, word) && missing++ < 3) fprintf(stderr, "the platform lacks %s\n", e);
    }
    fprintf(stderr, "%d missing\n", missing);
    return missing != 0;
}
