// Written by builtins/coefficients/generate.py: change that, not this.

#define LN2 (0x1.62e42fefa39efp-1)
#define LN2_HIGH (0x1.62e42fefa38p-1)
#define LN2_LOW (0x1.ef35793c7673p-45)
#define LOG10_2_HIGH (0x1.34413509f78p-2)
#define LOG10_2_LOW (0x1.fef311f12b358p-46)
#define LOG2_E (0x1.71547652b82fep+0)
#define LOG2_E_LOW (0x1.777d0ffda0d24p-56)
#define LOG2_10 (0x1.a934f0979a371p+1)
#define LOG10_E (0x1.bcb7b1526e50ep-2)
#define TWO_THIRDS (0x1.5555555555555p-1)
#define TWO_THIRDS_LOW (0x1.5555555555555p-55)
#define SQRT_HALF (0x1.6a09e667f3bcdp-1)
#define CBRT_2 (0x1.428a2f98d728bp+0)
#define CBRT_HALF (0x1.965fea53d6e3dp-1)
#define PI (0x1.921fb54442d18p+1)
#define PI_PART_1 (0x1.921fb54442d18p+1)
#define PI_PART_2 (0x1.1a62633145c06p-53)
#define PI_PART_3 (0x1.c1cd129024e09p-106)
#define INVERSE_PI (0x1.45f306dc9c883p-2)
#define DEGREES_PER_RADIAN (0x1.ca5dc1a63c1f8p+5)
#define RADIANS_PER_DEGREE (0x1.1df46a2529d39p-6)
#define STIRLING_CONSTANT (0x1.acfe390c97d69p-2)

// e^x = P(x)
// On [-0.3469, 0.3469], with a relative error of 2^-56.2.
static real exp_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1p+0 + square * (
        0x1.55555555554b2p-3 + square * (
        0x1.111111112fc55p-7 + square * (
        0x1.a01a0110e37a4p-13 + square * (
        0x1.71df49f7cbe02p-19 + square * (
        0x1.ad58cf04cbffbp-26)))));
    real even =
        0x1.000000000000bp-1 + square * (
        0x1.55555555500e2p-5 + square * (
        0x1.6c16c18583056p-10 + square * (
        0x1.a01996eb9171fp-16 + square * (
        0x1.28b002609cb96p-22))));
    return 0x1p+0 + x * (odd + x * even);
}

// 2^x = P(x)
// On [-0.5005, 0.5005], with a relative error of 2^-55.1.
static real exp2_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.62e42fefa39efp-1 + square * (
        0x1.c6b08d7049fe6p-5 + square * (
        0x1.5d87fe78cdc05p-10 + square * (
        0x1.ffcbfba864dacp-17 + square * (
        0x1.b5267e4477d6dp-24 + square * (
        0x1.e79af29e82b58p-32)))));
    real even =
        0x1.ebfbdff82c5a4p-3 + square * (
        0x1.3b2ab6fba007dp-7 + square * (
        0x1.4309130efae2cp-13 + square * (
        0x1.62bfc7417243ap-20 + square * (
        0x1.e61bf7e956e7p-28))));
    return 0x1p+0 + x * (odd + x * even);
}

// 10^x = P(x)
// On [-0.1507, 0.1507], with a relative error of 2^-54.7.
static real exp10_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.26bb1bbb55516p+1 + square * (
        0x1.0470591de2c28p+1 + square * (
        0x1.1429ffd1f3e4cp-1 + square * (
        0x1.16e4df63366d1p-4 + square * (
        0x1.4898b5afd9f0ep-8 + square * (
        0x1.f994cdcf22618p-13)))));
    real even =
        0x1.53524c73cea78p+1 + square * (
        0x1.2bd7609fd4e95p+0 + square * (
        0x1.a7ed70a216743p-3 + square * (
        0x1.41165e08cc8dfp-6 + square * (
        0x1.2f74d3e03977fp-10))));
    return 0x1p+0 + x * (odd + x * even);
}

// e^x - 1 = x + x^2 P(x)
// On [-0.347, 0.347], with a relative error of 2^-59.8.
static real expm1_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.5555555555559p-3 + square * (
        0x1.111111110f69ep-7 + square * (
        0x1.a01a01afeed2ap-13 + square * (
        0x1.71ddf8336de82p-19 + square * (
        0x1.af5f04284564bp-26))));
    real even =
        0x1.555555555553ep-5 + square * (
        0x1.6c16c16c1f194p-10 + square * (
        0x1.a01a017b8b1b2p-16 + square * (
        0x1.27e5366df0d7cp-22 + square * (
        0x1.1ee8813ec2964p-29))));
    return 0x1p-1 + x * (odd + x * even);
}

// log((1 + s) / (1 - s)) = 2s + s^3 P(s^2)
// On [0, 0.02944], with a relative error of 2^-59.3.
static real log_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.999999997feedp-2 + square * (
        0x1.c71c521666bc2p-3 + square * (
        0x1.39a1fc080d0abp-3));
    real even =
        0x1.24924941e098fp-2 + square * (
        0x1.74663c4eeff84p-3 + square * (
        0x1.2f02e19732227p-3));
    return 0x1.5555555555592p-1 + x * (odd + x * even);
}

// log((1 + s) / (1 - s)) = 2s + 2s^3 / 3 + s^5 P(s^2)
// On [0, 0.02944], with a relative error of 2^-65.6.
static real precise_log_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.2492492457fd9p-2 + square * (
        0x1.745ce9f57e166p-3 + square * (
        0x1.0f8032282242ap-3));
    real even =
        0x1.c71c722d3016dp-3 + square * (
        0x1.3b1ee8dacd77cp-3 + square * (
        0x1.0e4019e4c3268p-3));
    return 0x1.9999999999b2fp-2 + x * (odd + x * even);
}

// cbrt(x) = P(x)
// On [0.7071, 1.414], with a relative error of 2^-22.5.
static real cbrt_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.32720b003dcfap+0 + square * (
        0x1.f12f7ccc0768ep-1 + square * (
        0x1.3efa1701c02d5p-3));
    real even =
        -0x1.2fdf479f73333p+0 + square * (
        -0x1.079990a1c199ep-1 + square * (
        -0x1.4deef954b836ep-6));
    return 0x1.97eaf5f46fa23p-2 + x * (odd + x * even);
}

// sin(t) = t + t^3 P(t^2)
// On [0, 2.468], with a relative error of 2^-57.6.
static real sin_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.11111111110c1p-7 + square * (
        0x1.71de3a5287522p-19 + square * (
        0x1.6123cb1ac5d72p-33 + square * (
        0x1.88293a59dd9cep-49)));
    real even =
        -0x1.a01a01a0148acp-13 + square * (
        -0x1.ae6454cb20138p-26 + square * (
        -0x1.ae4319ccf56bap-41));
    return -0x1.5555555555555p-3 + x * (odd + x * even);
}

// sin(t) = t + t^3 P(t^2)
// On [0, 0.617], with a relative error of 2^-56.4.
static real narrow_sin_polynomial(real x)
{
    return
        -0x1.5555555555548p-3 + x * (
        0x1.111111110f7c8p-7 + x * (
        -0x1.a01a019bfcddcp-13 + x * (
        0x1.71de3566df236p-19 + x * (
        -0x1.ae5e59ccb9ffbp-26 + x * (
        0x1.5d8f9706fffddp-33)))));
}

// cos(t) = P(t^2)
// On [0, 0.617], with a relative error of 2^-57.8.
static real narrow_cos_polynomial(real x)
{
    real square = x * x;
    real odd =
        -0x1p-1 + square * (
        -0x1.6c16c16c13b97p-10 + square * (
        -0x1.27e4f72a9d4c9p-22 + square * (
        -0x1.8f74ffb25b619p-37)));
    real even =
        0x1.5555555555539p-5 + square * (
        0x1.a01a019b2c3d1p-16 + square * (
        0x1.1ee96c3d93593p-29));
    return 0x1p+0 + x * (odd + x * even);
}

// asin(t) = t + t^3 P(t^2)
// On [0, 0.25], with a relative error of 2^-55.8.
static real asin_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.333333336e7cdp-4 + square * (
        0x1.f1c72c388338bp-6 + square * (
        0x1.1c6be147b2a7p-6 + square * (
        0x1.8ec2e351ad2b7p-7 + square * (
        0x1.3ff467f1f8fep-6 + square * (
        0x1.056d660dae974p-5)))));
    real even =
        0x1.6db6db427c427p-5 + square * (
        0x1.6e89f44887588p-6 + square * (
        0x1.c6fdc70c45311p-7 + square * (
        0x1.abcff35b561ep-8 + square * (
        -0x1.09d2f00352e05p-6))));
    return 0x1.555555555539p-3 + x * (odd + x * even);
}

// atan(t) = t + t^3 P(t^2)
// On [0, 1], with a relative error of 2^-53.7.
static real atan_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.99999999840b6p-3 + square * (
        0x1.c71c709df81c1p-4 + square * (
        0x1.3b12b2db4947cp-4 + square * (
        0x1.e178149a4b53p-5 + square * (
        0x1.7ee3e32e1bf85p-5 + square * (
        0x1.1715b0184625dp-5 + square * (
        0x1.162c0bb440ea9p-6 + square * (
        0x1.f96cd05a1a8ecp-9 + square * (
        0x1.d3bbdebb86d7ep-13))))))));
    real even =
        -0x1.2492491fa13ccp-3 + square * (
        -0x1.745d022f60f65p-4 + square * (
        -0x1.11089cb3c38e4p-4 + square * (
        -0x1.ad32b22a6a88ap-5 + square * (
        -0x1.4f45009c1d7bbp-5 + square * (
        -0x1.a726593ee59e6p-6 + square * (
        -0x1.2cf74a6c90e86p-7 + square * (
        -0x1.312a7d700b20fp-10 + square * (
        -0x1.53e6bbcb562d9p-16))))))));
    return -0x1.555555555544cp-2 + x * (odd + x * even);
}

// sinh(t) = t + t^3 P(t^2)
// On [0, 4], with a relative error of 2^-55.8.
static real sinh_polynomial(real x)
{
    real square = x * x;
    real odd =
        0x1.111111111110bp-7 + square * (
        0x1.71de3a55436bbp-19 + square * (
        0x1.61245b41c48ccp-33 + square * (
        0x1.94b392c94ff3fp-49)));
    real even =
        0x1.a01a01a01a5f8p-13 + square * (
        0x1.ae64569383f19p-26 + square * (
        0x1.ae816970f05dp-41 + square * (
        0x1.3dc0709a090c4p-57)));
    return 0x1.5555555555555p-3 + x * (odd + x * even);
}

// erf(t) = t P(t^2)
// On [0, 1], with a relative error of 2^-55.0.
static real small_erf_polynomial(real x)
{
    real square = x * x;
    real odd =
        -0x1.812746b0379bdp-2 + square * (
        -0x1.b82ce311fa946p-6 + square * (
        -0x1.c02db03ddcb21p-11 + square * (
        -0x1.f4ca4d79c9d9ap-17 + square * (
        -0x1.5c0729df7d6ebp-23 + square * (
        -0x1.abae8d20044f3p-31)))));
    real even =
        0x1.ce2f21a040d16p-4 + square * (
        0x1.565bccf92b4c7p-8 + square * (
        0x1.f9a2baa99b6c7p-14 + square * (
        0x1.b97fd44b79927p-20 + square * (
        0x1.d71b24b5739a4p-27))));
    return 0x1.20dd750429b6dp+0 + x * (odd + x * even);
}

// erf(1 + x) = 1 - 2^P(x)
// On [0, 5], with a relative error of 2^-51.8.
static real large_erf_polynomial(real x)
{
    real square = x * x;
    real odd =
        -0x1.e75328fe787p+1 + square * (
        -0x1.eb313637acd66p-5 + square * (
        -0x1.7602c810cf297p-9 + square * (
        0x1.40a661df3a6a6p-15 + square * (
        0x1.e87dbc69959b5p-17 + square * (
        0x1.589d9d21db293p-21 + square * (
        0x1.8987702c4c5cap-28))))));
    real even =
        -0x1.37627e9b7e191p+0 + square * (
        0x1.da57581ebcdaap-7 + square * (
        0x1.66e26740ab686p-12 + square * (
        -0x1.4d4e191aed7f6p-15 + square * (
        -0x1.e4ec4b1a69145p-19 + square * (
        -0x1.4f0f74430c0c9p-24 + square * (
        -0x1.9914d4d90ebb2p-33))))));
    return -0x1.558eada6637f7p+1 + x * (odd + x * even);
}

// erfc(t) = exp(-t^2) (1 + w P(w - 1/2)) / (1 + 2t) for w = t / (t + 4)
// On [-0.5, 0.373], with a relative error of 2^-54.1.
static real erfc_polynomial(real x)
{
    real square = x * x;
    real odd =
        -0x1.7d8f1c452475p+0 + square * (
        -0x1.47938f4c72aa1p+2 + square * (
        -0x1.00428c900391p+3 + square * (
        -0x1.625ed08c7beadp+2 + square * (
        -0x1.a2bef5c0a46p-2 + square * (
        0x1.4dce73e1425ddp-1 + square * (
        -0x1.0a03d83b953d4p-2 + square * (
        0x1.242162bdd32bdp-4 + square * (
        -0x1.8c994e12c64acp-7 + square * (
        0x1.c037c5278e068p-12)))))))));
    real even =
        0x1.8d4ecb405c513p+1 + square * (
        0x1.c0398cb6f7861p+2 + square * (
        0x1.e1a9564133cc5p+2 + square * (
        0x1.63f260eb340ddp+1 + square * (
        -0x1.77d69303e1d8ep-1 + square * (
        -0x1.1eb7a519d3dabp-4 + square * (
        0x1.36205d9795099p-3 + square * (
        -0x1.9f9fa166e72b3p-4 + square * (
        0x1.b234f65d57105p-5 + square * (
        -0x1.1e7281fc4e50cp-6)))))))));
    return 0x1.dd2c8b74febf8p-2 + x * (odd + x * even);
}

// 1 / gamma(1 + x) = 1 + x P(x)
// On [-0.5, 0.5], with a relative error of 2^-55.3.
static real gamma_polynomial(real x)
{
    real square = x * x;
    real odd =
        -0x1.4fcf4026afa2bp-1 + square * (
        0x1.5512320b4399ap-3 + square * (
        -0x1.3b4af2837c77cp-7 + square * (
        -0x1.3171136a19e47p-10 + square * (
        0x1.0c8aa82e01a52p-13 + square * (
        -0x1.5028a34aab0b1p-20 + square * (
        -0x1.af61e01197ce3p-23))))));
    real even =
        -0x1.5815e8fa2714ep-5 + square * (
        -0x1.59af103c2fc68p-5 + square * (
        0x1.d919c524941bap-8 + square * (
        -0x1.c364f92e2efcdp-13 + square * (
        -0x1.51cfa3616b674p-16 + square * (
        0x1.30648726929dep-20 + square * (
        0x1.307e6d10471f9p-28))))));
    return 0x1.2788cfc6fb619p-1 + x * (odd + x * even);
}

// lgamma(t) = (t - 1/2) (log(t) - 1) + STIRLING_CONSTANT + P(1 / t^2) / t
// On [0, 0.01562], with a relative error of 2^-56.7.
static real stirling_polynomial(real x)
{
    return
        0x1.5555555554697p-4 + x * (
        -0x1.6c16c10ebd74bp-9 + x * (
        0x1.a01870beffc89p-11 + x * (
        -0x1.37523fdd84ee5p-11 + x * (
        0x1.8dc0200b3f40bp-11))));
}
