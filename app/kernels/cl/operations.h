// What each element-wise operator computes from its inputs a to e and its constants p.
// With WHOLE defined, inputs are integers of that type, which holds any result of DST; else they are real.
#include "floats.h"
#include "integers.h"

typedef struct {
    float alpha;
    float tolerance;
    uint outcomes;
    uint wraps;
    uint rounds_to_nearest;
    uint rounds_down;
    uint shift;
    long lowest;
    ulong highest;
    ulong mantissa;
    ulong rounds_up_above;
} Constants;

#define op_copy a
#define op_select (a != 0 ? b : c)

// A predicate is the set of outcomes for which it holds.
#define LESS 1
#define EQUAL 2
#define GREATER 4
#define UNORDERED 8
#define op_compare ((p.outcomes & (are_equal ? EQUAL : a < b ? LESS : a > b ? GREATER : UNORDERED)) != 0)

#ifdef WHOLE

// The 64 bits from `bit` on of a number of three words, which has zeros on either side.
INLINE ulong bits_from(int bit, ulong low, ulong middle, ulong high) {
#define WORD(at) ((at) == 0 ? low : (at) == 1 ? middle : (at) == 2 ? high : 0)
    return WORD(bit >> 6) >> (bit & 63) | WORD((bit >> 6) + 1) << 1 << (63 - (bit & 63));
}

// a * b * mantissa / 2^shift, rounded.
INLINE Exact scaled(Exact a, Exact b, Constants p) {
    const Exact product = exact_product(a, b);
    if (p.mantissa == 1 && p.shift == 0) return product;
    const ulong upper = sizeof(SRC0) < 8 ? 0 : mul_hi(a.magnitude, b.magnitude);
    const ulong carried = mul_hi(product.magnitude, p.mantissa), middle = upper * p.mantissa + carried;
    const ulong low = product.magnitude * p.mantissa, high = mul_hi(upper, p.mantissa) + (middle < carried);
#define BITS(from) bits_from((int)p.shift + (from), low, middle, high)
    const ulong kept = BITS(0), dropped = BITS(-64);
    const bool is_tie = p.rounds_to_nearest && dropped == p.rounds_up_above;
    const ulong rounded = kept + (dropped > p.rounds_up_above || (is_tie && (BITS(-128) | BITS(-192) | kept & 1)));
    return (Exact){rounded, product.is_negative, (BITS(64) | BITS(128)) != 0 || rounded < kept};
}

#define EXACTLY(result) fitted(DST, result, p.wraps)
#define IS_SMALL (sizeof(SRC0) == 1)
#define DISTANCE ((Exact){(ulong)max(a, b) - (ulong)min(a, b), false, false})

#define are_equal (a == b)
#define op_add (p.wraps ? (WHOLE)((ulong)a + (ulong)b) : add_sat(a, b))
#define op_sub (p.wraps ? (WHOLE)((ulong)a - (ulong)b) : sub_sat(a, b))
#define op_mul (IS_SMALL && p.mantissa == 1 && p.shift == 0 ? a * b : EXACTLY(scaled(exact(a), exact(b), p)))
#define op_div EXACTLY(exact_quotient(exact(a), exact(b ? b : 1), p.rounds_down))
#define op_div_has_no_value (b == 0)
#define op_mod EXACTLY(exact_remainder(exact(a), exact(b ? b : 1), p.rounds_down))
#define op_mod_has_no_value (b == 0)
#define op_pow EXACTLY(exact_power(exact(a), exact(b)))
#define op_pow_has_no_value (a == 0 && b < 0)
#define op_squared_diff (IS_SMALL ? (a - b) * (a - b) : EXACTLY(exact_product(DISTANCE, DISTANCE)))
#define op_max max(a, b)
#define op_min min(a, b)
#define op_neg (IS_SMALL ? -a : EXACTLY(negated(exact(a))))
#define op_abs (a < 0 ? op_neg : a)
#define op_logical_and (a && b)
#define op_logical_or (a || b)
#define op_logical_not (!a)

#else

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
#define op_round rint(a)
#define op_floor floor(a)
#define op_relu greater_of(a, 0.0f)
#define op_relu6 lesser_of(op_relu, 6.0f)
#define op_relu1 lesser_of(greater_of(a, -1.0f), 1.0f)
#define op_tanh tanh(a)
#define op_logistic quick_divide(1.0f, 1.0f + quick_exp(-a))
#define op_leaky_relu (a >= 0 ? a : a * p.alpha)
#define op_elu (a >= 0 ? a : p.alpha * expm1(a))
#define op_hard_swish (a * clamp(a * (1.0f / 6.0f) + 0.5f, 0.0f, 1.0f))
#define op_gelu (0.5f * a * (1.0f + erf(a * M_SQRT1_2_F)))
#define op_soft_relu (op_relu + log1p(exp(-fabs(a))))
#define op_sqrt root_of(a)
#define op_square (a * a)
#define op_batch_norm normalized(a, b, c, p.alpha, e, d)

#endif
