// The kernels of image_levels.c, for an `Image` with coordinates `AXES` and gradients `STEP`.

#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

// Each pixel gets its level and its coordinates as digits.
kernel void paint(write_only Image image, int level)
{
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagef(image, at.AXES, level, (float4)(1000 * level + 100 * at.z + 10 * at.y + at.x));
}

// Each item finds a level of detail in `data`, and leaves there what it reads at the far corner:
// with that level, with a gradient that comes to it, and with none.
kernel void sample(read_only Image image, sampler_t sampler, global float4 *data)
{
    data += get_global_id(0);
    float4 corner = 0.99f, across = (float4)(exp2(data->x) / get_image_width(image), 0, 0, 0);
    *data = (float4)(read_imagef(image, sampler, corner.AXES, data->x).x,
                     read_imagef(image, sampler, corner.AXES, across.STEP / 4, across.STEP).x,
                     read_imagef(image, sampler, corner.AXES).x, get_image_num_mip_levels(image));
}
