// What each REDUCTION keeps of the values that it has seen. A kind defines:
//   State                  a summary of some values, of at most 16 bytes
//   NOTHING                the summary of none
//   single(value, at, p)   the summary of one, found at position `at`
//   merged(a, b, p)         the summary of two summaries, in any order
//   result(state, p)       the answer; or, where MAPS is defined, finished(state, p) and mapped(value, state, p)
// With WHOLE defined, values are stored integers less their zero point, and sums of them are exact.
#include "dialect.h"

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

typedef struct {
    float factor;
    float epsilon;
    float beta;
} Constants;

#ifdef WHOLE
typedef int Value;
typedef long Total;
#define LEAST INT_MIN
#define GREATEST INT_MAX
#define greater_value max
#define lesser_value min
#define weighted(value, p) (value)
// Past this, an S32 result saturates whatever else is added or multiplied.
#define capped(total) clamp((long)(total), -(1l << 31), 1l << 31)
#else
typedef float Value;
typedef float Total;
#define LEAST (-INFINITY)
#define GREATEST INFINITY
#define greater_value greater_of
#define lesser_value lesser_of
// A mean weighs each value before it is added, so that a finite mean never overflows on the way.
#define weighted(value, p) ((value) * p.factor)
#define capped(total) (total)
#endif

#if REDUCTION == SUM || REDUCTION == SUM_SQUARE || REDUCTION == L2_NORMALIZE
typedef Total State;
#define NOTHING 0
#define merged(a, b, p) ((a) + (b))
#define result(state, p) (state)
#if REDUCTION == SUM
#define single(value, at, p) ((Total)weighted(value, p))
#else
#define single(value, at, p) capped((Total)(value) * (value))
#endif
#if REDUCTION == L2_NORMALIZE
#define MAPS
#define finished(state, p) (1.0f / sqrt(greater_of(state, p.epsilon)))
#define mapped(value, state, p) ((value) * (state))
#endif

#elif REDUCTION == PROD && defined(WHOLE)
typedef long State;
#define NOTHING 1
#define single(value, at, p) ((long)(value))
#define merged(a, b, p) capped((a) * (b))
#define result(state, p) (state)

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
// The sum of exp(value - peak). `factor` is |beta| and `beta` its sign: it is applied to differences, which are exact.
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
    return (State){state.peak, REDUCTION == SOFTMAX ? 1.0f / sum : log(sum)};
}
INLINE float mapped(float value, State state, Constants p) {
    const float difference = value * p.beta - state.peak;
    return REDUCTION == SOFTMAX ? power(difference) * state.sum : difference * p.factor - state.sum;
}

#elif REDUCTION == INSTANCE_NORM
// Chan's pairwise update: `spread` is the sum of squared distances from `mean`, so nothing cancels.
typedef struct {
    float count;
    float mean;
    float spread;
} State;
#define MAPS
#define NOTHING ((State){0.0f, 0.0f, 0.0f})
#define single(value, at, p) ((State){1.0f, value, 0.0f})
INLINE State merged(State a, State b, Constants p) {
    const float count = a.count + b.count, gap = b.mean - a.mean;
    const float share = a.count == 0 ? 1.0f : quick_divide(b.count, count);
    return (State){count, a.mean + gap * share, a.spread + b.spread + gap * share * a.count * gap};
}
#define finished(state, p) ((State){0.0f, (state).mean, p.factor / sqrt((state).spread / (state).count + p.epsilon)})
#define mapped(value, state, p) (((value) - (state).mean) * (state).spread + p.beta)
#endif

#ifndef ABSORBS_CHUNKS
// Takes in LANES values that lie side by side along the axis, from position `at` on.
INLINE State absorbed(State state, const Value *values, uint at, Constants p) {
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        const State one = single(values[lane], at + lane, p);
        state = merged(state, one, p);
    }
    return state;
}
#endif
