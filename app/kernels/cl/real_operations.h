// What each element-wise operator computes from its real inputs a to e and its constants p.
#include "floats.h"

INLINE bool opposes(float rest, float divisor) { return rest * sign(divisor) < 0; }

// The floor of the exact quotient, which a rounded one may have reached from below.
INLINE float floored_quotient(float a, float b) {
    const float whole = floor(divided(a, b));
    return isfinite(whole) && opposes(fma(-whole, b, a), b) ? whole - 1 : whole;
}

INLINE float remainder_of(float a, float b, bool rounds_down) {
    const float rest = fmod(a, b);
    return rounds_down && opposes(rest, b) ? rest + b : rest;
}

// Halves are subtracted, and the lesser factor goes first, so that only a result that is too large overflows.
INLINE float normalized(float value, float mean, float variance, float epsilon, float gamma, float beta) {
    if (!HAS_WIDE_RANGE) return (value - mean) * (gamma * rsqrt(variance + epsilon)) + beta;
    const float inverse = 0.5f * rsqrt(0.25f * variance + 0.25f * epsilon), distance = 0.5f * value - 0.5f * mean;
    const bool gamma_is_less = fabs(gamma) < inverse;
    return 2.0f * (distance * (gamma_is_less ? gamma : inverse) * (gamma_is_less ? inverse : gamma) + 0.5f * beta);
}

// The share beyond |value| is 2 to the power of a polynomial, fitted to err by 8e-8 at most. It takes far fewer
// instructions than erf.
INLINE float normal_share_below(float value) {
    const float t = fabs(value);
    const float high = -3.4006778e-4f + t * (-9.689972e-5f + t * (1.9768499e-5f + t * -1.1487142e-6f));
    const float power = -1.0f + t * (-1.1511089f + t * (-0.45916665f + t * (-0.052646164f + t * (7.3074787e-3f + t * high))));
    return value > 0 ? 1.0f - quick_exp2(power) : quick_exp2(power);
}

#define are_equal (a == b || fabs(a - b) < p.tolerance * fabs(a))
#define op_add (a + b)
#define op_sub (a - b)
// A scale below 1 goes first and one above it last, so that only a result that is too large overflows.
#define op_mul (a * fmin(p.alpha, 1.0f) * b * fmax(p.alpha, 1.0f))
#define op_div (p.rounds_down ? floored_quotient(a, b) : divided(a, b))
#define op_mod remainder_of(a, b, p.rounds_down)
#define op_squared_diff ((a - b) * (a - b))
#define op_max greater_of(a, b)
#define op_min lesser_of(a, b)
#define op_pow pow(a, b)
#define op_prelu (a >= 0 ? a : a * b)
#define op_neg (-a)
#define op_abs fabs(a)
#define op_rsqrt quick_rsqrt(a)
#define op_exp exp(a)
#define op_sin sin(a)
#define op_cos cos(a)
#define op_atan2 atan2(a, b)
#define op_erf erf(a)
#define op_log log(a)
#define op_log1p log1p(a)
#define op_expm1 expm1(a)
#define op_round rint(a)
#define op_floor floor(a)
#define op_relu greater_of(a, 0.0f)
#define op_relu6 lesser_of(op_relu, 6.0f)
#define op_relu1 lesser_of(greater_of(a, -1.0f), 1.0f)
#define op_tanh quick_tanh(a)
#define op_logistic quick_divide(1.0f, 1.0f + quick_exp(-a))
#define op_leaky_relu (a >= 0 ? a : a * p.alpha)
#define op_elu (a >= 0 ? a : p.alpha * expm1(a))
#define op_hard_swish (a * clamp(a * (1.0f / 6.0f) + 0.5f, 0.0f, 1.0f))
#define op_gelu (a * normal_share_below(a))
#define op_soft_relu (op_relu + log1p(exp(-fabs(a))))
#define op_sqrt root_of(a)
#define op_square (a * a)
#define op_batch_norm normalized(a, b, c, p.alpha, e, d)

// What only a tail asks for.
#define op_cube (a * a * a)
#define op_tanh_plus_one quick_divide(2.0f, 1.0f + quick_exp2(a * (-2.0f * M_LOG2E_F)))
#define op_as_float a
#define op_as_f16 half_to_float(floats_to_halves(a, a))
#define op_as_bf16 bfloat_to_float(float_to_bfloat(a))
