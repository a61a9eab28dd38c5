/* Each TEST runs in a process of its own, in this folder, with a fresh context and queue and an
 * empty XDG_CACHE_HOME. */
#pragma once

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Newer than the system's headers. */
enum {
    MEM_IMMUTABLE = 1 << 6,
    MEM_DEVICE_PRIVATE_ADDRESS = 0x5000,
    MEM_DEVICE_ADDRESS = 0x5001,
};

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
/* The place for the code of a call inside MADE or REFUSED. */
extern _Thread_local cl_int error;
/* An empty folder, which is also the one for caches. */
extern const char *own_folder;
/* What the context's callback was last told. */
extern char last_reason[1024];

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        register_test(__FILE__, #name, name);                                                      \
    }                                                                                              \
    static void name(void)

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NO_EVENTS 0, NULL, NULL

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, "%s", #condition))
#define EQUAL(got, expected) equal(__FILE__, __LINE__, #got, (intptr_t)(got), (intptr_t)(expected))
#define OK(call) EQUAL(call, CL_SUCCESS)
/* The object that a call makes. */
#define MADE(call) ({ __auto_type made_ = (call); equal(__FILE__, __LINE__, #call, error, 0); made_; })
/* A call that must make no object. */
#define REFUSED(call, code) (CHECK(!(call)), equal(__FILE__, __LINE__, #call, error, code))
#define SET_ARG(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
/* The answer to a query, such as INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID). */
#define INFO(type, query, ...)                                                                     \
    ({                                                                                             \
        type answer_;                                                                              \
        size_t size_;                                                                              \
        OK(query(__VA_ARGS__, sizeof answer_, &answer_, &size_));                                  \
        EQUAL(size_, sizeof answer_);                                                              \
        answer_;                                                                                   \
    })

void register_test(const char *file, const char *name, void (*test)(void));
_Noreturn void fail(const char *file, int line, const char *format, ...);
/* Ends a test that this machine cannot run. It is counted apart from the passes. */
_Noreturn void skip(const char *why);
/* As popen. */
FILE *output_of_shell(const char *command);
void equal(const char *file, int line, const char *what, intptr_t got, intptr_t expected);

/* These fail the test if the driver refuses. */
cl_program build_program(const char *source, const char *options);
/* The kernel named "k". */
cl_kernel build_kernel(const char *source, const char *options);
/* A buffer with a copy of `contents`, or zeros if that is null. */
cl_mem new_buffer(size_t size, const void *contents);
cl_command_queue new_queue(cl_command_queue_properties flags);
/* Enqueues a 1D launch; a local size of 0 leaves the choice to the driver. */
void launch(cl_kernel kernel, size_t global, size_t local);
/* A copy of a whole buffer, which need not be freed. */
void *contents(cl_mem buffer);
/* What one work-item of a program's kernel "k" stores through its only argument. */
cl_int result_of(cl_program program);
cl_int status_of(cl_event event);
/* Calls a function on a thread with a stack of 128 KiB, and waits for it. */
void on_small_stack(void *(*body)(void *), void *argument);
/* The address of an extension's entry point. */
void *function(const char *name);
/* Waits for another thread to raise a counter. */
void await_count(atomic_int *counter, int count);
