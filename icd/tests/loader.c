/* What loaders, and programs that do without one, rely on. */
#include "harness.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

/* How cl_khr_icd 2.0 lays out every object. */
struct object {
    cl_icd_dispatch *table;
    void *data;
};

static void *driver(void)
{
    void *library = dlopen(getenv("TESTED_LIBRARY"), RTLD_NOW | RTLD_NOLOAD);
    CHECK(library);
    return library;
}

static bool is_for_windows(void **slot, cl_icd_dispatch *table)
{
    return (slot >= (void **)&table->clGetDeviceIDsFromD3D10KHR &&
            slot <= (void **)&table->clEnqueueReleaseD3D10ObjectsKHR) ||
           (slot >= (void **)&table->clGetDeviceIDsFromD3D11KHR &&
            slot <= (void **)&table->clEnqueueReleaseDX9MediaSurfacesKHR);
}

TEST(every_slot_is_a_function_of_the_driver_or_the_tag)
{
    cl_icd_dispatch *table = ((struct object *)platform)->table;
    Dl_info own, found;
    CHECK(dladdr(dlsym(driver(), "clIcdGetPlatformIDsKHR"), &own));
    for (void **slot = (void **)table; slot < (void **)(table + 1); slot++) {
        if (slot == (void **)&table->clGetPlatformIDs || slot == (void **)&table->clUnloadCompiler)
            EQUAL(*slot, 0x4F50454E434C3331);
        else if (!is_for_windows(slot, table) &&
                 (!dladdr(*slot, &found) || found.dli_fbase != own.dli_fbase))
            fail(__FILE__, __LINE__, "slot %td is not the driver's", slot - (void **)table);
    }
}

TEST(a_new_loader_finds_functions_and_its_data_in_every_object)
{
    void *(*find)(const char *) = dlsym(driver(), "clGetExtensionFunctionAddress");
    void *(*function)(cl_platform_id, const char *) = find("clIcdGetFunctionAddressForPlatformKHR");
    cl_int (*set_data)(cl_platform_id, void *) = find("clIcdSetPlatformDispatchDataKHR");
    EQUAL(function(platform, "clFinish"), dlsym(driver(), "clFinish"));
    EQUAL(function(platform, "clGetKernelSubGroupInfoKHR"), dlsym(driver(), "clGetKernelSubGroupInfo"));
    EQUAL(function(platform, "clNoSuchFunction"), NULL);
    EQUAL(find("clGetGLContextInfoKHR"), NULL);

    /* The loader in use may be a new one, so go past it from here on. */
    __typeof__(&clCreateUserEvent) create_event = function(platform, "clCreateUserEvent");
    int data;
    OK(set_data(platform, &data));
    EQUAL(((struct object *)platform)->data, &data);
    EQUAL(((struct object *)device)->data, &data);
    EQUAL(((struct object *)MADE(create_event(context, &error)))->data, &data);
}

TEST(the_driver_works_without_a_loader)
{
    __typeof__(&clGetPlatformIDs) platforms = dlsym(driver(), "clGetPlatformIDs");
    __typeof__(&clGetDeviceIDs) devices = dlsym(driver(), "clGetDeviceIDs");
    __typeof__(&clFinish) finish = dlsym(driver(), "clFinish");
    cl_platform_id own_platform;
    cl_device_id own_device;
    OK(platforms(1, &own_platform, NULL));
    OK(devices(NULL, CL_DEVICE_TYPE_CPU, 1, &own_device, NULL));
    CHECK(own_platform == platform && own_device == device);
    EQUAL(finish(NULL), CL_INVALID_COMMAND_QUEUE);
    EQUAL(finish((cl_command_queue)context), CL_INVALID_COMMAND_QUEUE);
}
