// Written by builtins/coefficients/generate.py: change that, not this.

#define LN2 (0x1.62e43p-1f)
#define LN2_HIGH (0x1.62e4p-1f)
#define LN2_LOW (0x1.7f7d1cp-20f)
#define LOG10_2_HIGH (0x1.344p-2f)
#define LOG10_2_LOW (0x1.3509f8p-18f)
#define LOG2_E (0x1.715476p+0f)
#define LOG2_E_LOW (0x1.4ae0cp-26f)
#define LOG2_10 (0x1.a934fp+1f)
#define LOG10_E (0x1.bcb7b2p-2f)
#define TWO_THIRDS (0x1.555556p-1f)
#define TWO_THIRDS_LOW (-0x1.555556p-26f)
#define SQRT_HALF (0x1.6a09e6p-1f)
#define CBRT_2 (0x1.428a3p+0f)
#define CBRT_HALF (0x1.965feap-1f)
#define PI (0x1.921fb6p+1f)
#define PI_PART_1 (0x1.921fb4p+1f)
#define PI_PART_2 (0x1.4442dp-23f)
#define PI_PART_3 (0x1.84698ap-47f)
#define INVERSE_PI (0x1.45f306p-2f)
#define DEGREES_PER_RADIAN (0x1.ca5dc2p+5f)
#define RADIANS_PER_DEGREE (0x1.1df46ap-6f)
#define STIRLING_CONSTANT (0x1.acfe3ap-2f)

// e^x = P(x)
// On [-0.3469, 0.3469], with a relative error of 2^-23.3.
static real exp_polynomial(real x)
{
    return
        0x1p+0f + x * (
        0x1.fffff6p-1f + x * (
        0x1.fffdc2p-2f + x * (
        0x1.555a7p-3f + x * (
        0x1.573b4ap-5f + x * (
        0x1.0fa796p-7f)))));
}

// 2^x = P(x)
// On [-0.5005, 0.5005], with a relative error of 2^-23.1.
static real exp2_polynomial(real x)
{
    return
        0x1p+0f + x * (
        0x1.62e42ap-1f + x * (
        0x1.ebf9bap-3f + x * (
        0x1.c6b75ap-5f + x * (
        0x1.3ceb6cp-7f + x * (
        0x1.5bb94ap-10f)))));
}

// 10^x = P(x)
// On [-0.1507, 0.1507], with a relative error of 2^-26.4.
static real exp10_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.26bb1cp+1f + square * (
        0x1.046f68p+1f + square * (
        0x1.1585p-1f));
    real even =
        0x1.53524ap+1f + square * (
        0x1.2bd9d8p+0f + square * (
        0x1.a68b48p-3f));
    return 0x1p+0f + x * (odd + x * even);
}

// e^x - 1 = x + x^2 P(x)
// On [-0.347, 0.347], with a relative error of 2^-25.8.
static real expm1_polynomial(real x)
{
    return
        0x1.fffffep-2f + x * (
        0x1.5554bp-3f + x * (
        0x1.555674p-5f + x * (
        0x1.122816p-7f + x * (
        0x1.6bebfep-10f))));
}

// log((1 + s) / (1 - s)) = 2s + s^3 P(s^2)
// On [0, 0.02944], with a relative error of 2^-30.2.
static real log_polynomial(real x)
{
    return
        0x1.55557ap-1f + x * (
        0x1.995edp-2f + x * (
        0x1.31e0dap-2f));
}

// log((1 + s) / (1 - s)) = 2s + 2s^3 / 3 + s^5 P(s^2)
// On [0, 0.02944], with a relative error of 2^-36.4.
static real precise_log_polynomial(real x)
{
    return
        0x1.999ap-2f + x * (
        0x1.2452aap-2f + x * (
        0x1.df9a0cp-3f));
}

// cbrt(x) = P(x)
// On [0.7071, 1.414], with a relative error of 2^-13.7.
static real cbrt_polynomial(real x)
{
    return
        0x1.f85474p-2f + x * (
        0x1.7abc4ap-1f + x * (
        -0x1.295926p-2f + x * (
        0x1.dcf228p-5f)));
}

// sin(t) = t + t^3 P(t^2)
// On [0, 2.563], with a relative error of 2^-25.9.
static real sin_polynomial(real x)
{
    return
        -0x1.55554ap-3f + x * (
        0x1.110e8ep-7f + x * (
        -0x1.9f6282p-13f + x * (
        0x1.5cf7e4p-19f)));
}

// sin(t) = t + t^3 P(t^2)
// On [0, 0.6649], with a relative error of 2^-26.5.
static real narrow_sin_polynomial(real x)
{
    return
        -0x1.555542p-3f + x * (
        0x1.1105a2p-7f + x * (
        -0x1.98bbdcp-13f));
}

// cos(t) = P(t^2)
// On [0, 0.6649], with a relative error of 2^-27.9.
static real narrow_cos_polynomial(real x)
{
    return
        0x1p+0f + x * (
        -0x1p-1f + x * (
        0x1.555536p-5f + x * (
        -0x1.6c058p-10f + x * (
        0x1.98893p-16f))));
}

// asin(t) = t + t^3 P(t^2)
// On [0, 0.25], with a relative error of 2^-27.3.
static real asin_polynomial(real x)
{
    return
        0x1.5555c8p-3f + x * (
        0x1.3301e4p-4f + x * (
        0x1.747e42p-5f + x * (
        0x1.8c288p-6f + x * (
        0x1.596cfp-5f))));
}

// atan(t) = t + t^3 P(t^2)
// On [0, 1], with a relative error of 2^-25.1.
static real atan_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.9978f4p-3f + square * (
        0x1.b4e154p-4f + square * (
        0x1.61fe8ap-5f + square * (
        0x1.7ed3acp-9f)));
    real even =
        -0x1.230ae2p-3f + square * (
        -0x1.355708p-4f + square * (
        -0x1.0c2cdep-6f));
    return -0x1.5554dcp-2f + x * (odd + x * even);
}

// sinh(t) = t + t^3 P(t^2)
// On [0, 4], with a relative error of 2^-24.3.
static real sinh_polynomial(real x)
{
    return
        0x1.55552p-3f + x * (
        0x1.1119b2p-7f + x * (
        0x1.9e6678p-13f + x * (
        0x1.930c88p-19f)));
}

// erf(t) = t P(t^2)
// On [0, 1], with a relative error of 2^-24.2.
static real small_erf_polynomial(real x)
{
    return
        0x1.20dd74p+0f + x * (
        -0x1.812674p-2f + x * (
        0x1.ce0942p-4f + x * (
        -0x1.b5a35cp-6f + x * (
        0x1.4246d6p-8f + x * (
        -0x1.273fbap-11f)))));
}

// erf(1 + x) = 1 - 2^P(x)
// On [0, 3], with a relative error of 2^-24.7.
static real large_erf_polynomial(real x)
{
    return
        -0x1.558ebp+1f + x * (
        -0x1.e7526p+1f + x * (
        -0x1.377606p+0f + x * (
        -0x1.e14c1ep-5f + x * (
        0x1.986fbap-7f + x * (
        -0x1.774fd6p-10f)))));
}

// erfc(t) = exp(-t^2) (1 + w P(w - 1/2)) / (1 + 2t) for w = t / (t + 4)
// On [-0.5, 0.2193], with a relative error of 2^-23.8.
static real erfc_polynomial(real x)
{
    real square = x * x;
    real odd =
        -0x1.7d8ed2p+0f + square * (
        -0x1.479dbcp+2f + square * (
        -0x1.ff1576p+2f + square * (
        -0x1.72d70ep+2f)));
    real even =
        0x1.8d4efcp+1f + square * (
        0x1.c0300ap+2f + square * (
        0x1.e3c6eap+2f + square * (
        0x1.201f42p+1f)));
    return 0x1.dd2c8ap-2f + x * (odd + x * even);
}

// 1 / gamma(1 + x) = 1 + x P(x)
// On [-0.5, 0.5], with a relative error of 2^-25.8.
static real gamma_polynomial(real x)
{
    real square = x * x;
    real odd =
        -0x1.4fcf42p-1f + square * (
        0x1.55138p-3f + square * (
        -0x1.3c239p-7f + square * (
        -0x1.1740fcp-10f)));
    real even =
        -0x1.5817c2p-5f + square * (
        -0x1.598a4cp-5f + square * (
        0x1.d1d23cp-8f));
    return 0x1.2788dp-1f + x * (odd + x * even);
}

// lgamma(t) = (t - 1/2) (log(t) - 1) + STIRLING_CONSTANT + P(1 / t^2) / t
// On [0, 0.01562], with a relative error of 2^-33.3.
static real stirling_polynomial(real x)
{
    return
        0x1.55553cp-4f + x * (
        -0x1.69be4cp-9f);
}
