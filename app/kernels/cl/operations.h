// What each element-wise operator computes from its inputs a to e and its constants p.
// With WHOLE defined, inputs are integers of that type, which is wide enough for the exact result; else they are real.
#include "dialect.h"

typedef struct {
    float alpha;
    float tolerance;
    uint outcomes;
    uint wraps;
    uint rounds_to_nearest;
    uint shift;
    long lowest;
    ulong highest;
    ulong mantissa;
    ulong rounds_up_above;
} Constants;

#define op_copy a
#define op_select (a != 0 ? b : c)
#define op_neg (-a)
#define op_squared_diff ((a - b) * (a - b))

// A predicate is the set of outcomes for which it holds.
#define LESS 1
#define EQUAL 2
#define GREATER 4
#define UNORDERED 8
#define op_compare ((p.outcomes & (are_equal ? EQUAL : a < b ? LESS : a > b ? GREATER : UNORDERED)) != 0)

#ifdef WHOLE

// product * mantissa / 2^shift in 128 bits, rounded, then wrapped or saturated to 64.
INLINE long scaled(long product, Constants p) {
    if (p.mantissa == 1 && p.shift == 0) return product;
    const ulong magnitude = abs(product), low = magnitude * p.mantissa, high = mul_hi(magnitude, p.mantissa);
    ulong kept = low, above = high, dropped = 0, further = 0;
    if (p.shift >= 64) {
        const uint shift = p.shift - 64;
        kept = high >> shift, above = 0, dropped = shift ? high << (64 - shift) : low, further = shift ? low : 0;
    } else if (p.shift > 0) {
        kept = low >> p.shift | high << (64 - p.shift), above = high >> p.shift, dropped = low << (64 - p.shift);
    }
    const bool is_tie = p.rounds_to_nearest && dropped == p.rounds_up_above;
    const bool rounds_up = dropped > p.rounds_up_above || (is_tie && (further || kept & 1));
    kept = (!p.wraps && (above || kept >> 62) ? 1ul << 62 : kept) + rounds_up;
    return as_long(product < 0 ? -kept : kept);
}

#define are_equal (a == b)
#define op_add (p.wraps ? (WHOLE)((ulong)a + (ulong)b) : add_sat(a, b))
#define op_sub (p.wraps ? (WHOLE)((ulong)a - (ulong)b) : sub_sat(a, b))
#define op_mul scaled(a * b, p)
#define op_max max(a, b)
#define op_min min(a, b)
#define op_abs (a < 0 ? -a : a)
#define op_logical_and (a && b)
#define op_logical_or (a || b)
#define op_logical_not (!a)

#else

#define are_equal (a == b || fabs(a - b) < p.tolerance * fabs(a))
#define op_add (a + b)
#define op_sub (a - b)
// A scale below 1 goes first and one above it last, so that only a result that is too large overflows.
#define op_mul (a * fmin(p.alpha, 1.0f) * b * fmax(p.alpha, 1.0f))
#define op_div (a / b)
#define op_max greater_of(a, b)
#define op_min lesser_of(a, b)
#define op_pow pow(a, b)
#define op_prelu (a >= 0 ? a : a * b)
#define op_abs fabs(a)
#define op_rsqrt (1.0f / sqrt(a))
#define op_exp exp(a)
#define op_sin sin(a)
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
#define op_sqrt sqrt(a)
#define op_square (a * a)
#define op_batch_norm ((a - b) * (e * rsqrt(c + p.alpha)) + d)

#endif
