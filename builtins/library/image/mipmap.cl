// From a level of detail to the levels of a mipmap, by the rules of OpenGL.

#include "descriptor.h"

float4 __image_sample_f32(Image image, uint level, uint sampler, float s, float t, float r);

// The sampler's upper bits, as `MipmapMode` in abi/src/image.rs packs them.
FOLDED bool blends_levels(uint sampler)
{
    return sampler >> 6 & 1;
}

// Between 0 and the image's last level, even for a NaN.
FOLDED float bounded(Image image, uint sampler, float detail)
{
    float least = (sampler >> 8 & 0xfff) / 256.0f, greatest = (~sampler >> 20) / 256.0f;
    return fmin(fmin(fmax(detail, least), greatest), (float)(int)(image->levels - 1));
}

FOLDED float squared_step(Image image, enum Axis axis, float gradient)
{
    float pixels = is_spatial(image, axis) ? gradient * (int)image->size[axis] : 0.0f;
    return pixels * pixels;
}

// The level of detail at which a step of this gradient covers one pixel.
ENTRY float __image_detail(Image image, float s, float t, float r)
{
    return 0.5f * log2(squared_step(image, X, s) + squared_step(image, Y, t) +
                       squared_step(image, Z, r));
}

// A tie goes to the finer level.
ENTRY uint __image_nearest_level(Image image, uint sampler, float detail)
{
    return (int)ceil(bounded(image, sampler, detail) - 0.5f);
}

ENTRY float4 __image_sample_levels(Image image, float detail, uint sampler, float s, float t,
                                   float r)
{
    if (!blends_levels(sampler)) {
        uint level = __image_nearest_level(image, sampler, detail);
        return __image_sample_f32(image, level, sampler, s, t, r);
    }
    detail = bounded(image, sampler, detail);
    int level = detail;
    float4 fine = __image_sample_f32(image, level, sampler, s, t, r);
    float weight = detail - level;
    if (weight == 0.0f)
        return fine;
    return (1.0f - weight) * fine + weight * __image_sample_f32(image, level + 1, sampler, s, t, r);
}
