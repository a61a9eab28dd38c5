//! The dispatch table of `cl_khr_icd`, and the same functions by name.

use std::ffi::c_void;
use std::mem::{self, MaybeUninit};

use gantry_cl_headers::{CL_ICD2_TAG_KHR, cl_icd_dispatch};
use gantry_runtime::device::features;

use crate::api::*;

/// Putting each function in the slot of its name has the compiler check its signature.
macro_rules! entry_points {
    ($($module:ident: $($name:ident)*;)*) => {
        const fn fill(table: &mut cl_icd_dispatch) {
            $($(table.$name = Some($module::$name);)*)*
        }

        pub fn table_function(name: &[u8]) -> Option<*mut c_void> {
            $($(if name == stringify!($name).as_bytes() {
                return Some($module::$name as *mut c_void);
            })*)*
            extension_function(name)
        }
    };
}

entry_points! {
    platform: clGetPlatformIDs clGetPlatformInfo clUnloadCompiler clUnloadPlatformCompiler;
    loader: clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform;
    device: clGetDeviceIDs clGetDeviceInfo clRetainDevice clReleaseDevice clCreateSubDevices
        clGetDeviceAndHostTimer clGetHostTimer;
    context: clCreateContext clCreateContextFromType clRetainContext clReleaseContext
        clGetContextInfo clSetContextDestructorCallback;
    queue: clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue
        clReleaseCommandQueue clGetCommandQueueInfo clSetCommandQueueProperty
        clSetDefaultDeviceCommandQueue clFlush clFinish clEnqueueMarkerWithWaitList
        clEnqueueBarrierWithWaitList clEnqueueMarker clEnqueueBarrier clEnqueueWaitForEvents;
    event: clCreateUserEvent clSetUserEventStatus clRetainEvent clReleaseEvent clWaitForEvents
        clSetEventCallback clGetEventInfo clGetEventProfilingInfo;
    memory: clRetainMemObject clReleaseMemObject clGetMemObjectInfo
        clSetMemObjectDestructorCallback clEnqueueUnmapMemObject clEnqueueMigrateMemObjects;
    buffer: clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clEnqueueReadBuffer
        clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueFillBuffer clEnqueueMapBuffer;
    rect: clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect;
    image: clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D
        clGetSupportedImageFormats clGetImageInfo;
    pixels: clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
        clEnqueueCopyBufferToImage clEnqueueFillImage clEnqueueMapImage;
    sampler: clCreateSampler clCreateSamplerWithProperties clRetainSampler clReleaseSampler
        clGetSamplerInfo;
    program: clCreateProgramWithSource clCreateProgramWithIL clCreateProgramWithBinary
        clCreateProgramWithBuiltInKernels clRetainProgram clReleaseProgram clGetProgramInfo
        clGetProgramBuildInfo clSetProgramReleaseCallback clSetProgramSpecializationConstant;
    build: clBuildProgram clCompileProgram clLinkProgram;
    kernel: clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel clReleaseKernel
        clSetKernelArg clSetKernelArgSVMPointer clSetKernelExecInfo;
    kernel_info: clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo
        clGetKernelSubGroupInfo;
    launch: clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel
        clGetKernelSuggestedLocalWorkSize;
    pipe: clCreatePipe clGetPipeInfo;
    svm: clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill
        clEnqueueSVMMap clEnqueueSVMUnmap clEnqueueSVMMigrateMem;
    sharing: clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromGLTexture
        clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateEventFromGLsyncKHR
        clGetGLObjectInfo clGetGLTextureInfo clGetGLContextInfoKHR clEnqueueAcquireGLObjects
        clEnqueueReleaseGLObjects clCreateFromEGLImageKHR clCreateEventFromEGLSyncKHR
        clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateSubDevicesEXT
        clRetainDeviceEXT clReleaseDeviceEXT;
}

/// The functions of the extensions that the platform and the device claim. Some are core
/// functions under another name.
macro_rules! extension_functions {
    ($($extension:ident in $module:ident: $($name:ident)*;)*
        @aliases $($alias:ident = $original:path;)*) => {
        pub fn extension_function(name: &[u8]) -> Option<*mut c_void> {
            $($(if name == stringify!($name).as_bytes() {
                return features::has(stringify!($extension)).then_some($module::$name as _);
            })*)*
            $(if name == stringify!($alias).as_bytes() {
                return Some($original as *mut c_void);
            })*
            None
        }
    };
}

extension_functions! {
    // Not an extension, but loaders ask for it in this way.
    cl_khr_icd in platform: clGetPlatformInfo;
    cl_khr_icd in loader: clIcdGetPlatformIDsKHR clIcdGetFunctionAddressForPlatformKHR
        clIcdSetPlatformDispatchDataKHR;
    cl_ext_buffer_device_address in kernel: clSetKernelArgDevicePointerEXT;
    cl_khr_command_buffer in command_buffer:
        clCreateCommandBufferKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR
        clFinalizeCommandBufferKHR clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR
        clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR
        clCommandFillBufferKHR clCommandCopyImageKHR clCommandCopyImageToBufferKHR
        clCommandCopyBufferToImageKHR clCommandFillImageKHR clCommandSVMMemcpyKHR
        clCommandSVMMemFillKHR;
    cl_khr_command_buffer in mutable_dispatch:
        clCommandNDRangeKernelKHR clUpdateMutableCommandsKHR
        clGetMutableCommandInfoKHR;
    cl_khr_semaphore in semaphore:
        clCreateSemaphoreWithPropertiesKHR clRetainSemaphoreKHR clReleaseSemaphoreKHR
        clGetSemaphoreInfoKHR clEnqueueWaitSemaphoresKHR clEnqueueSignalSemaphoresKHR
        clGetSemaphoreHandleForTypeKHR;
    cl_intel_unified_shared_memory in usm:
        clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemFreeINTEL
        clMemBlockingFreeINTEL clGetMemAllocInfoINTEL clEnqueueMemFillINTEL clEnqueueMemsetINTEL
        clEnqueueMemcpyINTEL clEnqueueMigrateMemINTEL clEnqueueMemAdviseINTEL;

    @aliases
    clCreateCommandQueueWithPropertiesKHR = queue::clCreateCommandQueueWithProperties;
    clCreateProgramWithILKHR = program::clCreateProgramWithIL;
    clGetKernelSubGroupInfoKHR = kernel_info::clGetKernelSubGroupInfo;
    clGetKernelSuggestedLocalWorkSizeKHR = launch::clGetKernelSuggestedLocalWorkSize;
    clSetKernelArgMemPointerINTEL = kernel::clSetKernelArgSVMPointer;
}

/// The slots of the Direct3D extensions, which only Windows has, stay null.
pub static FUNCTIONS: cl_icd_dispatch = functions();

const fn functions() -> cl_icd_dispatch {
    // SAFETY: every slot is an optional function, for which zero is `None`.
    let mut functions: cl_icd_dispatch = unsafe { mem::zeroed() };
    fill(&mut functions);
    functions.clGetKernelSubGroupInfoKHR = functions.clGetKernelSubGroupInfo;
    functions
}

/// `MaybeUninit`, because two slots hold a tag that is no function's address. No loader calls
/// through those two.
static TABLE: MaybeUninit<cl_icd_dispatch> = {
    let mut table = MaybeUninit::new(functions());
    let slots = table.as_mut_ptr();
    // SAFETY: the slots are in `table` and as wide as an `isize`, and are never read from Rust.
    unsafe {
        (&raw mut (*slots).clGetPlatformIDs).cast::<isize>().write(CL_ICD2_TAG_KHR);
        (&raw mut (*slots).clUnloadCompiler).cast::<isize>().write(CL_ICD2_TAG_KHR);
    }
    table
};

/// What every handle points at first.
pub fn table() -> *mut c_void {
    TABLE.as_ptr().cast_mut().cast()
}
