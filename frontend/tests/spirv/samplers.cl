// check: OpConstantSampler $(=%\d+) RepeatMirrored 1 Nearest
// check: OpConstantSampler $(=%\d+) ClampToEdge 0 Linear
// not: OpVariable
const sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

float4 fetch(image2d_t image, sampler_t sampler) { return read_imagef(image, sampler, (float2)(0.5f)); }

kernel void k(image2d_t image, global float4 *p) {
    sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;
    *p = fetch(image, smooth) + fetch(image, mirrored);
}
