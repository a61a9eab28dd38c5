//! Functions of their arguments alone: math, integer, common, geometric and relational ones.

use super::Recipe::*;
use super::*;

const SINGLES: TypeSet = any_width(&[Float]);
const SIGNED: TypeSet = any_width(&[Int, Long, Char, Short]);
const NARROW: TypeSet = any_width(&[Char, UChar, Short, UShort, Int, UInt]);
const POINTS: TypeSet = TypeSet { lanes: &[1, 2, 3, 4], ..FLOATS };
const SINGLE_POINTS: TypeSet = TypeSet { elements: &[Float], ..POINTS };
const SHUFFLED: TypeSet = TypeSet { lanes: &[2, 4, 8, 16], ..NUMBERS };

const INTS: Pattern = Of(Int);
const CHAR4: Pattern = Is(Type::Vector(Char, 4));
const UCHAR4: Pattern = Is(Type::Vector(UChar, 4));

#[rustfmt::skip]
pub(super) static SECTIONS: &[Section] = &[
    // Math. Gantry promises a correctly rounded `sqrt` in every type.
    section(Needs::Nothing, rows! {
        acos:   FLOATS, fn(T) -> T, Std(Cl::acos), Ulp(4.0, 2.0);
        acosh:  FLOATS, fn(T) -> T, Std(Cl::acosh), Ulp(4.0, 2.0);
        acospi: FLOATS, fn(T) -> T, Std(Cl::acospi), Ulp(5.0, 2.0);
        asin:   FLOATS, fn(T) -> T, Std(Cl::asin), Ulp(4.0, 2.0);
        asinh:  FLOATS, fn(T) -> T, Std(Cl::asinh), Ulp(4.0, 2.0);
        asinpi: FLOATS, fn(T) -> T, Std(Cl::asinpi), Ulp(5.0, 2.0);
        atan:   FLOATS, fn(T) -> T, Std(Cl::atan), Ulp(5.0, 2.0);
        atanh:  FLOATS, fn(T) -> T, Std(Cl::atanh), Ulp(5.0, 2.0);
        atanpi: FLOATS, fn(T) -> T, Std(Cl::atanpi), Ulp(5.0, 2.0);
        cbrt:   FLOATS, fn(T) -> T, Std(Cl::cbrt), Ulp(2.0, 2.0);
        ceil:   FLOATS, fn(T) -> T, Std(Cl::ceil), Exact;
        cos:    FLOATS, fn(T) -> T, Std(Cl::cos), Ulp(4.0, 2.0);
        cosh:   FLOATS, fn(T) -> T, Std(Cl::cosh), Ulp(4.0, 2.0);
        cospi:  FLOATS, fn(T) -> T, Std(Cl::cospi), Ulp(4.0, 2.0);
        erf:    FLOATS, fn(T) -> T, Std(Cl::erf), Ulp(16.0, 4.0);
        erfc:   FLOATS, fn(T) -> T, Std(Cl::erfc), Ulp(16.0, 4.0);
        exp:    FLOATS, fn(T) -> T, Std(Cl::exp), Ulp(3.0, 2.0);
        exp10:  FLOATS, fn(T) -> T, Std(Cl::exp10), Ulp(3.0, 2.0);
        exp2:   FLOATS, fn(T) -> T, Std(Cl::exp2), Ulp(3.0, 2.0);
        expm1:  FLOATS, fn(T) -> T, Std(Cl::expm1), Ulp(3.0, 2.0);
        fabs:   FLOATS, fn(T) -> T, Std(Cl::fabs), Exact;
        floor:  FLOATS, fn(T) -> T, Std(Cl::floor), Exact;
        lgamma: FLOATS, fn(T) -> T, Std(Cl::lgamma);
        log:    FLOATS, fn(T) -> T, Std(Cl::log), Ulp(3.0, 2.0);
        log10:  FLOATS, fn(T) -> T, Std(Cl::log10), Ulp(3.0, 2.0);
        log1p:  FLOATS, fn(T) -> T, Std(Cl::log1p), Ulp(2.0, 2.0);
        log2:   FLOATS, fn(T) -> T, Std(Cl::log2), Ulp(3.0, 2.0);
        logb:   FLOATS, fn(T) -> T, Std(Cl::logb), Exact;
        rint:   FLOATS, fn(T) -> T, Std(Cl::rint), Exact;
        round:  FLOATS, fn(T) -> T, Std(Cl::round), Exact;
        rsqrt:  FLOATS, fn(T) -> T, Std(Cl::rsqrt), Ulp(2.0, 1.0);
        sin:    FLOATS, fn(T) -> T, Std(Cl::sin), Ulp(4.0, 2.0);
        sinh:   FLOATS, fn(T) -> T, Std(Cl::sinh), Ulp(4.0, 2.0);
        sinpi:  FLOATS, fn(T) -> T, Std(Cl::sinpi), Ulp(4.0, 2.0);
        sqrt:   FLOATS, fn(T) -> T, Std(Cl::sqrt), Exact;
        tan:    FLOATS, fn(T) -> T, Std(Cl::tan), Ulp(5.0, 2.5);
        tanh:   FLOATS, fn(T) -> T, Std(Cl::tanh), Ulp(5.0, 2.0);
        tanpi:  FLOATS, fn(T) -> T, Std(Cl::tanpi), Ulp(6.0, 2.0);
        tgamma: FLOATS, fn(T) -> T, Std(Cl::tgamma), Ulp(16.0, 4.0);
        trunc:  FLOATS, fn(T) -> T, Std(Cl::trunc), Exact;

        atan2:     FLOATS, fn(T, T) -> T, Std(Cl::atan2), Ulp(6.0, 2.0);
        atan2pi:   FLOATS, fn(T, T) -> T, Std(Cl::atan2pi), Ulp(6.0, 2.0);
        hypot:     FLOATS, fn(T, T) -> T, Std(Cl::hypot), Ulp(4.0, 2.0);
        pow:       FLOATS, fn(T, T) -> T, Std(Cl::pow), Ulp(16.0, 4.0);
        powr:      FLOATS, fn(T, T) -> T, Std(Cl::powr), Ulp(16.0, 4.0);
        copysign:  FLOATS, fn(T, T) -> T, Std(Cl::copysign), Exact;
        fdim:      FLOATS, fn(T, T) -> T, Std(Cl::fdim), Exact;
        fmod:      FLOATS, fn(T, T) -> T, Std(Cl::fmod), Exact;
        maxmag:    FLOATS, fn(T, T) -> T, Std(Cl::maxmag), Exact;
        minmag:    FLOATS, fn(T, T) -> T, Std(Cl::minmag), Exact;
        nextafter: FLOATS, fn(T, T) -> T, Std(Cl::nextafter), Exact;
        remainder: FLOATS, fn(T, T) -> T, Std(Cl::remainder), Exact;

        fmax:     FLOATS, fn(T, T) -> T | fn(T, Lane) -> T, Std(Cl::fmax), Exact;
        fmin:     FLOATS, fn(T, T) -> T | fn(T, Lane) -> T, Std(Cl::fmin), Exact;
        fma:      FLOATS, fn(T, T, T) -> T, Std(Cl::fma), Exact;
        mad:      FLOATS, fn(T, T, T) -> T, Std(Cl::mad);
        ilogb:    FLOATS, fn(T) -> INTS, Std(Cl::ilogb), Exact;
        ldexp:    FLOATS, fn(T, INTS) -> T | fn(T, INT) -> T, Std(Cl::ldexp), Exact;
        pown:     FLOATS, fn(T, INTS) -> T, Std(Cl::pown), Ulp(16.0, 4.0);
        rootn:    FLOATS, fn(T, INTS) -> T, Std(Cl::rootn), Ulp(16.0, 4.0);
        fract:    FLOATS, fn(T, output(&T)) -> T, Std(Cl::fract), Exact;
        modf:     FLOATS, fn(T, output(&T)) -> T, Std(Cl::modf), Exact;
        sincos:   FLOATS, fn(T, output(&T)) -> T, Std(Cl::sincos), Ulp(4.0, 2.0);
        frexp:    FLOATS, fn(T, output(&INTS)) -> T, Std(Cl::frexp), Exact;
        lgamma_r: FLOATS, fn(T, output(&INTS)) -> T, Std(Cl::lgamma_r);
        remquo:   FLOATS, fn(T, T, output(&INTS)) -> T, Std(Cl::remquo), Exact;
        nan:      any_width(&[UInt, ULong, UShort]), fn(T) -> Floating, Std(Cl::nan);

        half_cos:    SINGLES, fn(T) -> T, Std(Cl::half_cos), Ulp(8192.0, 8192.0);
        half_divide: SINGLES, fn(T, T) -> T, Std(Cl::half_divide), Ulp(8192.0, 8192.0);
        half_exp:    SINGLES, fn(T) -> T, Std(Cl::half_exp), Ulp(8192.0, 8192.0);
        half_exp2:   SINGLES, fn(T) -> T, Std(Cl::half_exp2), Ulp(8192.0, 8192.0);
        half_exp10:  SINGLES, fn(T) -> T, Std(Cl::half_exp10), Ulp(8192.0, 8192.0);
        half_log:    SINGLES, fn(T) -> T, Std(Cl::half_log), Ulp(8192.0, 8192.0);
        half_log2:   SINGLES, fn(T) -> T, Std(Cl::half_log2), Ulp(8192.0, 8192.0);
        half_log10:  SINGLES, fn(T) -> T, Std(Cl::half_log10), Ulp(8192.0, 8192.0);
        half_powr:   SINGLES, fn(T, T) -> T, Std(Cl::half_powr), Ulp(8192.0, 8192.0);
        half_recip:  SINGLES, fn(T) -> T, Std(Cl::half_recip), Ulp(8192.0, 8192.0);
        half_rsqrt:  SINGLES, fn(T) -> T, Std(Cl::half_rsqrt), Ulp(8192.0, 8192.0);
        half_sin:    SINGLES, fn(T) -> T, Std(Cl::half_sin), Ulp(8192.0, 8192.0);
        half_sqrt:   SINGLES, fn(T) -> T, Std(Cl::half_sqrt), Ulp(8192.0, 8192.0);
        half_tan:    SINGLES, fn(T) -> T, Std(Cl::half_tan), Ulp(8192.0, 8192.0);

        native_cos:    SINGLES, fn(T) -> T, Std(Cl::native_cos);
        native_divide: SINGLES, fn(T, T) -> T, Std(Cl::native_divide);
        native_exp:    SINGLES, fn(T) -> T, Std(Cl::native_exp);
        native_exp2:   SINGLES, fn(T) -> T, Std(Cl::native_exp2);
        native_exp10:  SINGLES, fn(T) -> T, Std(Cl::native_exp10);
        native_log:    SINGLES, fn(T) -> T, Std(Cl::native_log);
        native_log2:   SINGLES, fn(T) -> T, Std(Cl::native_log2);
        native_log10:  SINGLES, fn(T) -> T, Std(Cl::native_log10);
        native_powr:   SINGLES, fn(T, T) -> T, Std(Cl::native_powr);
        native_recip:  SINGLES, fn(T) -> T, Std(Cl::native_recip);
        native_rsqrt:  SINGLES, fn(T) -> T, Std(Cl::native_rsqrt);
        native_sin:    SINGLES, fn(T) -> T, Std(Cl::native_sin);
        native_sqrt:   SINGLES, fn(T) -> T, Std(Cl::native_sqrt);
        native_tan:    SINGLES, fn(T) -> T, Std(Cl::native_tan);
    }),
    // Integer.
    section(Needs::Nothing, rows! {
        abs:      INTEGERS, fn(T) -> Unsigned, Signs(Cl::s_abs, Cl::u_abs);
        abs_diff: INTEGERS, fn(T, T) -> Unsigned, Signs(Cl::s_abs_diff, Cl::u_abs_diff);
        add_sat:  INTEGERS, fn(T, T) -> T, Signs(Cl::s_add_sat, Cl::u_add_sat);
        sub_sat:  INTEGERS, fn(T, T) -> T, Signs(Cl::s_sub_sat, Cl::u_sub_sat);
        hadd:     INTEGERS, fn(T, T) -> T, Signs(Cl::s_hadd, Cl::u_hadd);
        rhadd:    INTEGERS, fn(T, T) -> T, Signs(Cl::s_rhadd, Cl::u_rhadd);
        mul_hi:   INTEGERS, fn(T, T) -> T, Signs(Cl::s_mul_hi, Cl::u_mul_hi);
        mad_hi:   INTEGERS, fn(T, T, T) -> T, Signs(Cl::s_mad_hi, Cl::u_mad_hi);
        mad_sat:  INTEGERS, fn(T, T, T) -> T, Signs(Cl::s_mad_sat, Cl::u_mad_sat);
        mul24:    any_width(&[Int, UInt]), fn(T, T) -> T, Signs(Cl::s_mul24, Cl::u_mul24);
        mad24:    any_width(&[Int, UInt]), fn(T, T, T) -> T, Signs(Cl::s_mad24, Cl::u_mad24);
        upsample: NARROW, fn(T, Unsigned) -> Wide, Signs(Cl::s_upsample, Cl::u_upsample);
        clz:      INTEGERS, fn(T) -> T, Std(Cl::clz);
        popcount: INTEGERS, fn(T) -> T, Std(Cl::popcount);
        rotate:   INTEGERS, fn(T, T) -> T, Std(Cl::rotate);
    }),
    section(Needs::Since(Version::Cl20), rows! {
        ctz: INTEGERS, fn(T) -> T, Std(Cl::ctz);
    }),
    // Common and geometric.
    section(Needs::Nothing, rows! {
        max: NUMBERS, fn(T, T) -> T | fn(T, Lane) -> T,
            Kinds(Cl::s_max, Cl::u_max, Cl::fmax_common), Exact;
        min: NUMBERS, fn(T, T) -> T | fn(T, Lane) -> T,
            Kinds(Cl::s_min, Cl::u_min, Cl::fmin_common), Exact;
        clamp: NUMBERS, fn(T, T, T) -> T | fn(T, Lane, Lane) -> T,
            Kinds(Cl::s_clamp, Cl::u_clamp, Cl::fclamp), Exact;

        degrees:    FLOATS, fn(T) -> T, Std(Cl::degrees), Ulp(2.0, 2.0);
        radians:    FLOATS, fn(T) -> T, Std(Cl::radians), Ulp(2.0, 2.0);
        sign:       FLOATS, fn(T) -> T, Std(Cl::sign), Exact;
        mix:        FLOATS, fn(T, T, T) -> T | fn(T, T, Lane) -> T, Std(Cl::mix);
        step:       FLOATS, fn(T, T) -> T | fn(Lane, T) -> T, Std(Cl::step), Exact;
        smoothstep: FLOATS, fn(T, T, T) -> T | fn(Lane, Lane, T) -> T, Std(Cl::smoothstep);

        cross:          TypeSet { lanes: &[3, 4], ..FLOATS }, fn(T, T) -> T, Std(Cl::cross);
        distance:       POINTS, fn(T, T) -> Lane, Std(Cl::distance);
        length:         POINTS, fn(T) -> Lane, Std(Cl::length);
        normalize:      POINTS, fn(T) -> T, Std(Cl::normalize);
        fast_distance:  SINGLE_POINTS, fn(T, T) -> Lane, Std(Cl::fast_distance);
        fast_length:    SINGLE_POINTS, fn(T) -> Lane, Std(Cl::fast_length);
        fast_normalize: SINGLE_POINTS, fn(T) -> T, Std(Cl::fast_normalize);
        dot: POINTS, fn(T, T) -> Lane | fn(UCHAR4, UCHAR4) -> UINT | fn(CHAR4, CHAR4) -> INT
            | fn(UCHAR4, CHAR4) -> INT | fn(CHAR4, UCHAR4) -> INT, Dot;
    }),
    // Relational, and rearranging.
    section(Needs::Nothing, rows! {
        isequal:        FLOATS, fn(T, T) -> Truth, Test(Op::FOrdEqual);
        isnotequal:     FLOATS, fn(T, T) -> Truth, Test(Op::FUnordNotEqual);
        isgreater:      FLOATS, fn(T, T) -> Truth, Test(Op::FOrdGreaterThan);
        isgreaterequal: FLOATS, fn(T, T) -> Truth, Test(Op::FOrdGreaterThanEqual);
        isless:         FLOATS, fn(T, T) -> Truth, Test(Op::FOrdLessThan);
        islessequal:    FLOATS, fn(T, T) -> Truth, Test(Op::FOrdLessThanEqual);
        islessgreater:  FLOATS, fn(T, T) -> Truth, Test(Op::FOrdNotEqual);
        isordered:      FLOATS, fn(T, T) -> Truth, Test(Op::Ordered);
        isunordered:    FLOATS, fn(T, T) -> Truth, Test(Op::Unordered);
        isfinite:       FLOATS, fn(T) -> Truth, Test(Op::IsFinite);
        isinf:          FLOATS, fn(T) -> Truth, Test(Op::IsInf);
        isnan:          FLOATS, fn(T) -> Truth, Test(Op::IsNan);
        isnormal:       FLOATS, fn(T) -> Truth, Test(Op::IsNormal);
        signbit:        FLOATS, fn(T) -> Truth, Test(Op::SignBitSet);

        any:       SIGNED, fn(T) -> INT, SignBits(Op::Any);
        all:       SIGNED, fn(T) -> INT, SignBits(Op::All);
        bitselect: NUMBERS, fn(T, T, T) -> T, Std(Cl::bitselect);
        select:    NUMBERS, fn(T, T, Signed) -> T | fn(T, T, Unsigned) -> T, Std(Cl::select);
        shuffle:   SHUFFLED, fn(T, Mask) -> Shuffled, Std(Cl::shuffle);
        shuffle2:  SHUFFLED, fn(T, T, Mask) -> Shuffled, Std(Cl::shuffle2);
        convert_T: SCALARS, fn(LaneN) -> Named, Convert;
    }),
    section(Needs::Extension("cl_khr_extended_bit_ops"), rows! {
        bit_reverse: INTEGERS, fn(T) -> T, Plain(Op::BitReverse);
        bitfield_insert: INTEGERS, fn(T, T, UINT, UINT) -> T, Plain(Op::BitFieldInsert);
        bitfield_extract_signed: INTEGERS, fn(T, UINT, UINT) -> Signed, Plain(Op::BitFieldSExtract);
        bitfield_extract_unsigned: INTEGERS, fn(T, UINT, UINT) -> Unsigned,
            Plain(Op::BitFieldUExtract);
    })
    .declaring(&[Capability::BitInstructions])
    .extending("SPV_KHR_bit_instructions"),
    section(Needs::Extension("cl_khr_integer_dot_product"), rows! {
        dot_acc_sat: FIXED, fn(UCHAR4, UCHAR4, UINT) -> UINT | fn(CHAR4, CHAR4, INT) -> INT
            | fn(UCHAR4, CHAR4, INT) -> INT | fn(CHAR4, UCHAR4, INT) -> INT, Dot;

        dot_4x8packed_uu_uint: FIXED, fn(UINT, UINT) -> UINT, PackedDot(UChar, UChar);
        dot_4x8packed_ss_int:  FIXED, fn(UINT, UINT) -> INT, PackedDot(Char, Char);
        dot_4x8packed_us_int:  FIXED, fn(UINT, UINT) -> INT, PackedDot(UChar, Char);
        dot_4x8packed_su_int:  FIXED, fn(UINT, UINT) -> INT, PackedDot(Char, UChar);

        dot_acc_sat_4x8packed_uu_uint: FIXED, fn(UINT, UINT, UINT) -> UINT, PackedDot(UChar, UChar);
        dot_acc_sat_4x8packed_ss_int:  FIXED, fn(UINT, UINT, INT) -> INT, PackedDot(Char, Char);
        dot_acc_sat_4x8packed_us_int:  FIXED, fn(UINT, UINT, INT) -> INT, PackedDot(UChar, Char);
        dot_acc_sat_4x8packed_su_int:  FIXED, fn(UINT, UINT, INT) -> INT, PackedDot(Char, UChar);
    }),
];
