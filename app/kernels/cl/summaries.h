// What each REDUCTION keeps of the values that it has seen. A kind defines:
//   State                  a summary of some values, of at most 16 bytes
//   NOTHING                the summary of none
//   single(value, at, p)   the summary of one, found at position `at`; or taking(state, value, at, p), which adds one
//   merged(a, b, p)        the summary of two summaries, in any order
//   result(state, p)       the answer; or, where MAPS is defined, finished(state, p) and mapped(value, state, p)
// With WHOLE defined, values are stored integers of that type less their zero point, and sums of them are exact.
// With PLAIN too, they are plain integers, and so is the result.
#include "floats.h"
#include "integers.h"

#define SUM 1
#define SUM_SQUARE 2
#define PROD 3
#define MIN 4
#define MAX 5
#define ARG_MIN 6
#define ARG_MAX 7
#define SOFTMAX 8
#define LOG_SOFTMAX 9
#define L2_NORMALIZE 10
#define INSTANCE_NORM 11
#define MEAN 12
#define RMS_NORM 13
#define LAYER_NORM INSTANCE_NORM

// A sum is divided by `count`. Epsilon comes as its root, with its sign, since a float cannot hold every square.
typedef struct {
    float factor;
    float root_of_epsilon;
    float beta;
    uint count;
    uint wraps;
} Constants;

#ifdef WHOLE
typedef WHOLE Value;
#define GREATEST fitted(Value, ((Exact){0, false, true}), false)
#define LEAST fitted(Value, ((Exact){0, true, true}), false)
#define greater_value max
#define lesser_value min
#else
typedef float Value;
#define LEAST (-INFINITY)
#define GREATEST INFINITY
#define greater_value greater_of
#define lesser_value lesser_of
#endif

#if (REDUCTION == SUM || REDUCTION == SUM_SQUARE) && defined(PLAIN)
typedef LongSum State;
#define NOTHING ((State){0, 0})
INLINE State single(Value value, uint at, Constants p) {
    const Exact square = exact_product(exact(value), exact(value));
    return REDUCTION == SUM ? (State){(ulong)value, -(value < 0)} : (State){square.magnitude, square.overflows};
}
#define merged(a, b, p) long_sum(a, b)
#define result(state, p) fitted(DST, exact_mean(state, p.count), p.wraps)

#elif REDUCTION == MEAN
typedef float State;
#define NOTHING 0
#define single(value, at, p) ((value) * weight_in_mean(p.count))
#define merged(a, b, p) ((a) + (b))
#define result(state, p) mean_of(state, p.count * weight_in_mean(p.count))

#elif REDUCTION == SUM && defined(WIDE_RANGE)
typedef CarefulSum State;
#define NOTHING ((State)0)
#define single(value, at, p) ((State)(value, (value) * 0x1p-32f))
#define merged(a, b, p) ((a) + (b))
#define result(state, p) (isfinite((state).x) ? (state).x : (state).y * 0x1p32f)

#elif REDUCTION == SUM || REDUCTION == SUM_SQUARE
#ifdef WHOLE
typedef long State;
#else
typedef float State;
#endif
#define result(state, p) (state)
#define NOTHING 0
#define single(value, at, p) (REDUCTION == SUM ? (State)(value) : (State)(value) * (value))
#define merged(a, b, p) ((a) + (b))

#elif REDUCTION == L2_NORMALIZE || REDUCTION == RMS_NORM
// Once finished, a value is multiplied by the inverse of the unit, and then by `sum`.
typedef Squares State;
#define MAPS
#define NOTHING NO_SQUARES
#define taking(state, value, at, p) with_square(state, value, 1.0f)
#define merged(a, b, p) merged_squares(a, b)
INLINE State finished(State state, Constants p) {
    const float root = fmax(p.root_of_epsilon, 0.0f);
    if (REDUCTION == RMS_NORM) {
        state = settled(with_square(state, root, p.count));
        state.sum = quick_rsqrt(quick_divide(state.sum, p.count));
        return state;
    }
    state = in_unit_for(settled(state), root);
    const float least = root * inverse_of(unit_in(state));
    state.sum = quick_rsqrt(greater_of(state.sum, least * least));
    return state;
}
#define mapped(value, state, p) ((value) * inverse_of(unit_in(state)) * (state).sum)

#elif REDUCTION == PROD && defined(PLAIN)
typedef Exact State;
#define NOTHING exact(1)
#define single(value, at, p) exact(value)
#define merged(a, b, p) exact_product(a, b)
#define result(state, p) fitted(DST, state, p.wraps)

#elif REDUCTION == PROD
// The exponent is kept apart, so that a product overflows only if its end result does.
typedef struct {
    float fraction;
    float exponent;
} State;
#define NOTHING ((State){1.0f, 0.0f})
INLINE State split(float value, float exponent) {
    int more;
    const float fraction = frexp(value, &more);
    return (State){fraction, exponent + more};
}
#define single(value, at, p) split(value, 0.0f)
#define merged(a, b, p) split((a).fraction * (b).fraction, (a).exponent + (b).exponent)
#define result(state, p) ldexp((state).fraction, (int)clamp((state).exponent, -300.0f, 300.0f))

#elif REDUCTION == MIN || REDUCTION == MAX
typedef Value State;
#define NOTHING (REDUCTION == MAX ? LEAST : GREATEST)
#define single(value, at, p) (value)
#define merged(a, b, p) (REDUCTION == MAX ? greater_value(a, b) : lesser_value(a, b))
#define result(state, p) (state)

#elif REDUCTION == ARG_MIN || REDUCTION == ARG_MAX
typedef struct {
    Value value;
    uint at;
} State;
#define NOTHING ((State){REDUCTION == ARG_MAX ? LEAST : GREATEST, UINT_MAX})
#define single(value, at, p) ((State){value, at})
// As in NumPy, a NaN beats every number.
INLINE bool beats(Value a, Value b) { return b == b && (a != a || (REDUCTION == ARG_MAX ? a > b : a < b)); }
INLINE State merged(State a, State b, Constants p) {
    const bool keeps_a = beats(a.value, b.value) || (!beats(b.value, a.value) && a.at < b.at);
    return (State){keeps_a ? a.value : b.value, keeps_a ? a.at : b.at};
}
#define result(state, p) ((state).at)

#elif REDUCTION == SOFTMAX || REDUCTION == LOG_SOFTMAX
// The sum of exp(value - peak). `beta` is half its sign, so that no difference overflows, and `factor` the rest of it,
// which is applied to differences, as they are exact.
typedef struct {
    float peak;
    float sum;
} State;
#define MAPS
#define power(difference) quick_exp2((difference) * fmin(p.factor * M_LOG2E_F, FLT_MAX))
#define NOTHING ((State){-FLT_MAX, 0.0f})
#define single(value, at, p) ((State){(value) * p.beta, 1.0f})
INLINE State merged(State a, State b, Constants p) {
    const float rise = b.peak - a.peak, fall = power(-fabs(rise));
    return (State){fmax(a.peak, b.peak), rise > 0 ? a.sum * fall + b.sum : a.sum + b.sum * fall};
}
// Several values share one rescaling of the sum.
#define ABSORBS_CHUNKS
INLINE State absorbed(State state, const Value *values, uint at, Constants p) {
    float peak = state.peak;
    UNROLL for (int lane = 0; lane < LANES; lane++) peak = fmax(peak, values[lane] * p.beta);
    float sum = state.sum * power(state.peak - peak);
    UNROLL for (int lane = 0; lane < LANES; lane++) sum += power(values[lane] * p.beta - peak);
    return (State){peak, sum};
}
INLINE State finished(State state, Constants p) {
    const float sum = isinf(state.peak) ? NAN : state.sum;
    return (State){state.peak, REDUCTION == SOFTMAX ? quick_divide(1.0f, sum) : log(sum)};
}
INLINE float mapped(float value, State state, Constants p) {
    const float difference = value * p.beta - state.peak;
    return REDUCTION == SOFTMAX ? power(difference) * state.sum : difference * p.factor - state.sum;
}

#elif REDUCTION == INSTANCE_NORM
// Chan's pairwise update: `spread` is the sum of squared distances from `mean`, so nothing cancels. Once finished, a
// distance is multiplied by the inverse unit, then by `spread.sum`.
typedef struct {
    float count;
    float mean;
    Squares spread;
} State;
#define MAPS
// Wide values are halved, so that no distance overflows. They are measured from the first of their axis, since the
// rounding of their mean would swamp the distances of nearly equal ones.
#define SHARE (HAS_WIDE_RANGE ? 0.5f : 1.0f)
#ifdef WIDE_RANGE
#define from_first(value, first) ((value) * SHARE - (first) * SHARE)
#endif
#define NOTHING ((State){0.0f, 0.0f, NO_SQUARES})
// The columns of a work-item have all seen as many values.
#define COUNTS
// Adds `count` values that lie at `mean`.
INLINE State joined(State state, float count, float mean) {
    const float total = state.count + count, gap = mean - state.mean;
    const float share = state.count == 0 ? 1.0f : quick_divide(count, total), weight = share * state.count;
    // A gap that does not count must not raise the unit.
    const Squares spread = plus_square(in_unit_for(state.spread, weight != 0 ? gap : 0), gap, weight);
    return (State){total, state.mean + gap * share, spread};
}
#define taking(state, value, at, p) joined(state, 1.0f, value)
#define merged(a, b, p) \
    joined((State){(a).count, (a).mean, merged_squares((a).spread, (b).spread)}, (b).count, (b).mean)
#ifndef WIDE_RANGE
// Several values share one division.
#define ABSORBS_CHUNKS
INLINE State absorbed(State state, const Value *values, uint at, Constants p) {
    State own = {LANES, 0.0f, NO_SQUARES};
    UNROLL for (int lane = 0; lane < LANES; lane++) own.mean += values[lane] * (1.0f / LANES);
    UNROLL for (int lane = 0; lane < LANES; lane++) own.spread = with_square(own.spread, values[lane] - own.mean, 1.0f);
    return merged(state, own, p);
}
#endif
INLINE State finished(State state, Constants p) {
    const float root = p.root_of_epsilon * SHARE;
    state.spread = settled(with_square(state.spread, root, sign(root) * state.count));
    state.spread.sum = quick_rsqrt(quick_divide(state.spread.sum, state.count)) * (HAS_WIDE_RANGE ? 1.0f : p.factor);
    return state;
}
INLINE float mapped(float value, State state, Constants p) {
    const float normalized = (value - state.mean) * inverse_of(unit_in(state.spread)) * state.spread.sum;
    return normalized * (HAS_WIDE_RANGE ? p.factor : 1.0f) + p.beta;
}
#endif

#ifndef taking
INLINE State taking(State state, Value value, uint at, Constants p) {
    const State one = single(value, at, p);
    return merged(state, one, p);
}
#endif

#ifndef ABSORBS_CHUNKS
// Takes in LANES values that lie side by side along the axis, from position `at` on.
INLINE State absorbed(State state, const Value *values, uint at, Constants p) {
    UNROLL for (int lane = 0; lane < LANES; lane++) state = taking(state, values[lane], at + lane, p);
    return state;
}
#endif
