//! Making images, and asking about them and their formats.

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::check::host::note_created;
use gantry_runtime::device::features::{self, Version};
use gantry_runtime::image::{Format, Image, ImageType};
use gantry_runtime::memory::HostMemory;
use gantry_runtime::report::call::lenient;
use gantry_runtime::storage::MemoryFlags;
use gantry_runtime::{Context, Error, Memory, Result, bail, ensure};

use crate::boundary::{
    InfoSink, NO_HANDLE, Object, Out, Properties, create, entry, handle_or_null,
};

/// # Safety
/// The arguments follow the API's contract.
unsafe fn new_image(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    desc: *const cl_image_desc,
    host_ptr: *mut c_void,
) -> Result<Arc<Memory>> {
    // SAFETY: passed on from the caller.
    unsafe {
        let context = Context::from_handle(context)?;
        let properties = Properties::read(properties, &[], CL_INVALID_PROPERTY)?.into_list();
        let own_flags = MemoryFlags::new(flags)?;
        let Some(&format) = format.as_ref() else {
            bail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null");
        };
        let Some(desc) = desc.as_ref() else {
            bail!(CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is null");
        };
        let host = HostMemory::new(host_ptr);
        if desc.buffer.is_null() {
            return Memory::new_image(&context, own_flags, properties, format, desc, host)
                .inspect(note_created);
        }
        let parent = Memory::from_handle(desc.buffer)
            .and_then(|it| {
                context.check_same(it.context(), "the descriptor's memory object").map(|()| it)
            })
            .map_err(|error| Error { code: CL_INVALID_IMAGE_DESCRIPTOR, ..error })?;
        lenient(host.is_some(), "host pointer for an image of another object");
        parent.sub_image(flags, properties, format, desc)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateImage(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    desc: *const cl_image_desc,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateImage", context, errcode_ret, || {
            new_image(context, std::ptr::null(), flags, format, desc, host_ptr)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateImageWithProperties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    desc: *const cl_image_desc,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateImageWithProperties", context, errcode_ret, || {
            features::require_version(Version(3, 0))?;
            new_image(context, properties, flags, format, desc, host_ptr)
        })
    }
}

/// What the calls of OpenCL 1.0 give in place of a descriptor.
fn old_desc(
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: NO_HANDLE,
    }
}

/// Those calls know a bad pitch as a bad size.
fn old_error(error: Error) -> Error {
    match error.code {
        CL_INVALID_IMAGE_DESCRIPTOR => Error { code: CL_INVALID_IMAGE_SIZE, ..error },
        _ => error,
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateImage2D(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    row_pitch: usize,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    let desc = old_desc(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0]);
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateImage2D", context, errcode_ret, || {
            new_image(context, std::ptr::null(), flags, format, &desc, host_ptr).map_err(old_error)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateImage3D(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    let desc = old_desc(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row_pitch, slice_pitch]);
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateImage3D", context, errcode_ret, || {
            lenient(depth == 1, "depth of 1");
            new_image(context, std::ptr::null(), flags, format, &desc, host_ptr).map_err(old_error)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetSupportedImageFormats(
    context: cl_context,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    num_entries: cl_uint,
    formats: *mut cl_image_format,
    num_formats: *mut cl_uint,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetSupportedImageFormats", context, || {
            Context::from_handle(context)?;
            MemoryFlags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
            let is_image = ImageType::new(image_type).is_some();
            ensure!(is_image, CL_INVALID_VALUE, "{image_type:#x} is not a type of image");
            let listed = || Format::listed(image_type).filter(|_| features::has(features::IMAGES));
            if !formats.is_null() {
                ensure!(num_entries > 0, CL_INVALID_VALUE, "the list of formats has no room");
                for (index, format) in listed().take(num_entries as usize).enumerate() {
                    Out::new(formats.add(index)).set(format.name());
                }
            }
            Out::new(num_formats).set(listed().count() as cl_uint);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetImageInfo(
    image: cl_mem,
    param_name: cl_image_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetImageInfo", image, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            let image = Memory::from_handle(image)?;
            image_info(&image, param_name, out)
        })
    }
}

fn image_info(memory: &Memory, name: cl_image_info, out: InfoSink) -> Result<()> {
    let Image { format, geometry, given_levels } = memory.image()?;
    let buffer = memory.parent().filter(|parent| parent.object_type() == CL_MEM_OBJECT_BUFFER);
    match name {
        CL_IMAGE_FORMAT => out.put::<cl_image_format>(format.name()),
        CL_IMAGE_ELEMENT_SIZE => out.put::<usize>(format.pixel_size()),
        CL_IMAGE_ROW_PITCH => out.put::<usize>(geometry.pitches().row),
        CL_IMAGE_SLICE_PITCH => out.put::<usize>(geometry.pitches().slice),
        CL_IMAGE_WIDTH => out.put::<usize>(geometry.dimension(0)),
        CL_IMAGE_HEIGHT => out.put::<usize>(geometry.dimension(1)),
        CL_IMAGE_DEPTH => out.put::<usize>(geometry.dimension(2)),
        CL_IMAGE_ARRAY_SIZE => out.put::<usize>(geometry.layers()),
        CL_IMAGE_BUFFER => out.put::<cl_mem>(handle_or_null(buffer)),
        CL_IMAGE_NUM_MIP_LEVELS => out.put::<cl_uint>(*given_levels),
        CL_IMAGE_NUM_SAMPLES => out.put::<cl_uint>(0),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not an image query"),
    }
}
