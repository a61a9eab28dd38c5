//! The slots of extensions that Gantry lacks. Loaders export these names whatever a driver claims
//! and call them unchecked, so each needs a function that refuses.

use std::ffi::c_void;

use gantry_cl_headers::cl_egl::*;
use gantry_cl_headers::*;
use gantry_runtime::{Memory, Result, bail};

use crate::boundary::{NO_HANDLE, create, entry};

fn refuse<T>(code: cl_int) -> Result<T> {
    bail!(code, "Gantry does not have the extension that this function belongs to")
}

macro_rules! returning_a_code {
    ($($name:ident($($argument:ty),*) => $code:ident;)*) => {$(
        pub unsafe extern "C" fn $name($(_: $argument),*) -> cl_int {
            // SAFETY: there is no subject.
            unsafe { entry(stringify!($name), NO_HANDLE, || refuse($code)) }
        }
    )*};
}

macro_rules! returning_an_object {
    ($($name:ident($($argument:ty),*) => $code:ident;)*) => {$(
        pub unsafe extern "C" fn $name(
            context: cl_context, $(_: $argument,)* errcode_ret: *mut cl_int
        ) -> *mut c_void {
            // SAFETY: the API's contract.
            unsafe { create::<Memory>(stringify!($name), context, errcode_ret, || refuse($code)) }
        }
    )*};
}

type Events = *const cl_event;
type Objects = *const cl_mem;

returning_a_code! {
    clGetGLObjectInfo(cl_mem, *mut cl_gl_object_type, *mut cl_GLuint) => CL_INVALID_GL_OBJECT;
    clGetGLTextureInfo(cl_mem, cl_gl_texture_info, usize, *mut c_void, *mut usize) => CL_INVALID_GL_OBJECT;
    clGetGLContextInfoKHR(*const cl_context_properties, cl_gl_context_info, usize, *mut c_void, *mut usize) => CL_INVALID_OPERATION;
    clEnqueueAcquireGLObjects(cl_command_queue, cl_uint, Objects, cl_uint, Events, *mut cl_event) => CL_INVALID_CONTEXT;
    clEnqueueReleaseGLObjects(cl_command_queue, cl_uint, Objects, cl_uint, Events, *mut cl_event) => CL_INVALID_CONTEXT;
    clEnqueueAcquireEGLObjectsKHR(cl_command_queue, cl_uint, Objects, cl_uint, Events, *mut cl_event) => CL_INVALID_OPERATION;
    clEnqueueReleaseEGLObjectsKHR(cl_command_queue, cl_uint, Objects, cl_uint, Events, *mut cl_event) => CL_INVALID_OPERATION;
    clCreateSubDevicesEXT(cl_device_id, *const cl_device_partition_property_ext, cl_uint, *mut cl_device_id, *mut cl_uint) => CL_INVALID_OPERATION;
    clRetainDeviceEXT(cl_device_id) => CL_INVALID_OPERATION;
    clReleaseDeviceEXT(cl_device_id) => CL_INVALID_OPERATION;
}

returning_an_object! {
    clCreateFromGLBuffer(cl_mem_flags, cl_GLuint) => CL_INVALID_CONTEXT;
    clCreateFromGLRenderbuffer(cl_mem_flags, cl_GLuint) => CL_INVALID_CONTEXT;
    clCreateFromGLTexture(cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint) => CL_INVALID_CONTEXT;
    clCreateFromGLTexture2D(cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint) => CL_INVALID_CONTEXT;
    clCreateFromGLTexture3D(cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint) => CL_INVALID_CONTEXT;
    clCreateEventFromGLsyncKHR(cl_GLsync) => CL_INVALID_CONTEXT;
    clCreateFromEGLImageKHR(CLeglDisplayKHR, CLeglImageKHR, cl_mem_flags, *const cl_egl_image_properties_khr) => CL_INVALID_OPERATION;
    clCreateEventFromEGLSyncKHR(CLeglSyncKHR, CLeglDisplayKHR) => CL_INVALID_OPERATION;
}
