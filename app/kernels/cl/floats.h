// Float arithmetic that is right at the ends of the range, and on every device. WIDE_RANGE is defined where stored
// values reach those ends: F16 values and quantized steps cannot overflow or vanish in a sum of floats.
#include "dialect.h"

#ifdef WIDE_RANGE
#define HAS_WIDE_RANGE true
#else
#define HAS_WIDE_RANGE false
#endif

#ifdef EXACT_DIVISION
#define divided(a, b) ((a) / (b))
#define root_of sqrt
#else
// OpenCL lets a quotient be 2.5 ulp off. One step brings it within one, and exact remainders choose the nearer float.
INLINE float divided(float a, float b) {
    int up, down;
    const float top = frexp(fabs(a), &up), bottom = frexp(fabs(b), &down), inverse = 1.0f / bottom;
    const float rough = top * inverse, close = fma(fma(-rough, bottom, top), inverse, rough);
    const float rest = fma(-close, bottom, top), next = as_float(as_int(close) + (rest > 0 ? 1 : -1));
    const float nearest = fabs(fma(-next, bottom, top)) < fabs(rest) ? next : close;
    const bool are_ordinary = isnormal(top) && isnormal(bottom);
    const float magnitude = are_ordinary ? ldexp(nearest, up - down) : top / bottom;
    return as_float(as_uint(magnitude) ^ ((as_uint(a) ^ as_uint(b)) & 0x80000000));
}

// A root may be 3 ulp off. One step makes that of a perfect square exact.
INLINE float root_of(float a) {
    const float rough = sqrt(a);
    return isnormal(rough) ? fma(fma(-rough, rough, a), 0.5f / rough, rough) : rough;
}
#endif

// A mean weighs each value by a power of two, so that its sum cannot overflow. This divides by the `rest` of the count,
// in few steps, and exactly wherever the quotient is a float.
INLINE float mean_of(float weighted, float rest) {
    const float inverse = quick_divide(1.0f, rest), rough = weighted * inverse;
    return isfinite(rough) ? fma(fma(-rough, rest, weighted), inverse, rough) : rough;
}

// The power of two at or just below |value|, as far as its inverse is a normal float too.
INLINE float unit_of(float value) { return as_float(clamp(as_uint(value) & 0x7f800000u, 0x00800000u, 0x7e800000u)); }
INLINE float inverse_of(float unit) { return as_float(0x7f000000u - as_uint(unit)); }
INLINE float weight_in_mean(float count) { return 0.5f * inverse_of(unit_of(count)); }

// A sum of squares. Once settled, `sum` is in squares of a unit.
#if !defined(WIDE_RANGE)
typedef struct {
    float sum;
} Squares;
#define NO_SQUARES ((Squares){0.0f})
#define unit_in(squares) 1.0f
#define in_unit_for(squares, value) (squares)
#define settled(squares) (squares)
INLINE Squares merged_squares(Squares a, Squares b) { return (Squares){a.sum + b.sum}; }
INLINE Squares plus_square(Squares squares, float value, float weight) {
    return (Squares){squares.sum + value * weight * value};
}

#elif defined(SMALL_SQUARES_MAY_VANISH)
// The quicker way: until it is settled, `unit` holds a second sum, of values shrunk by 2^80.
typedef struct {
    float sum;
    float unit;
} Squares;
#define NO_SQUARES ((Squares){0.0f, 0.0f})
#define unit_in(squares) (squares).unit
#define in_unit_for(squares, value) (squares)
INLINE Squares settled(Squares squares) {
    return isfinite(squares.sum) ? (Squares){squares.sum, 1.0f} : (Squares){squares.unit, 0x1p80f};
}
INLINE Squares merged_squares(Squares a, Squares b) { return (Squares){a.sum + b.sum, a.unit + b.unit}; }
INLINE Squares plus_square(Squares squares, float value, float weight) {
    const float shrunk = value * 0x1p-80f;
    return (Squares){squares.sum + value * weight * value, squares.unit + shrunk * weight * shrunk};
}

#else
// The unit grows with the values.
typedef struct {
    float sum;
    float unit;
} Squares;
#define NO_SQUARES ((Squares){0.0f, FLT_MIN})
#define unit_in(squares) (squares).unit
#define settled(squares) (squares)
INLINE Squares in_unit_for(Squares squares, float value) {
    const float unit = fmax(squares.unit, unit_of(value)), ratio = squares.unit * inverse_of(unit);
    return (Squares){squares.sum * (ratio * ratio), unit};
}
INLINE Squares merged_squares(Squares a, Squares b) {
    return (Squares){in_unit_for(a, b.unit).sum + in_unit_for(b, a.unit).sum, fmax(a.unit, b.unit)};
}
INLINE Squares plus_square(Squares squares, float value, float weight) {
    // A value of no weight may be far above the unit.
    const float steps = value * (weight != 0 ? inverse_of(squares.unit) : 0);
    return (Squares){squares.sum + steps * weight * steps, squares.unit};
}
#endif

#define with_square(squares, value, weight) plus_square(in_unit_for(squares, value), value, weight)

// A sum, and the same with its terms shrunk, which stands in where the first has overflowed on the way. A term that
// vanishes from the second is then too small to count.
typedef float2 CarefulSum;

INLINE CarefulSum with_product(CarefulSum sum, float a, float b) {
    const bool a_is_larger = fabs(a) > fabs(b);
    return sum + (CarefulSum)(a * b, (a_is_larger ? a : b) * 0x1p-80f * 0x1p-80f * (a_is_larger ? b : a));
}

INLINE float sum_of_products(CarefulSum sum) { return isfinite(sum.x) ? sum.x : sum.y * 0x1p80f * 0x1p80f; }
