// Integer arithmetic that stays exact past 64 bits, as far as wrapping or saturating its result needs.
#include "dialect.h"

// `magnitude` holds the lowest 64 bits, and `overflows` says whether there are more.
typedef struct {
    ulong magnitude;
    uint is_negative;
    uint overflows;
} Exact;

#define exact(value) ((Exact){(value) < 0 ? -(ulong)(value) : (ulong)(value), (value) < 0, false})

INLINE Exact negated(Exact x) { return (Exact){x.magnitude, !x.is_negative, x.overflows}; }

INLINE Exact exact_product(Exact a, Exact b) {
    const bool is_zero = !(a.magnitude | a.overflows) | !(b.magnitude | b.overflows);
    const bool grows = a.overflows | b.overflows | (mul_hi(a.magnitude, b.magnitude) != 0);
    return (Exact){a.magnitude * b.magnitude, a.is_negative ^ b.is_negative, grows & !is_zero};
}

// The divisor is not zero.
INLINE Exact exact_quotient(Exact a, Exact b, bool rounds_down) {
    const ulong whole = a.magnitude / b.magnitude;
    const bool is_negative = a.is_negative ^ b.is_negative;
    return (Exact){whole + (rounds_down & is_negative & (whole * b.magnitude != a.magnitude)), is_negative, false};
}

// What that quotient leaves.
INLINE Exact exact_remainder(Exact a, Exact b, bool rounds_down) {
    const ulong rest = a.magnitude % b.magnitude;
    const bool turns = rounds_down & (a.is_negative != b.is_negative) & (rest != 0);
    return (Exact){turns ? b.magnitude - rest : rest, a.is_negative != turns, false};
}

// A negative power is truncated, so only those of 1 and -1 are left.
INLINE Exact exact_power(Exact base, Exact exponent) {
    Exact power = {!exponent.is_negative | (base.magnitude == 1), false, false};
    ROLLED for (ulong bits = exponent.magnitude; bits; bits >>= 1) {
        if (bits & 1) power = exact_product(power, base);
        base = exact_product(base, base);
    }
    return power;
}

// A sum in two's complement.
typedef struct {
    ulong low;
    long high;
} LongSum;

INLINE LongSum long_sum(LongSum a, LongSum b) {
    const ulong low = a.low + b.low;
    return (LongSum){low, a.high + b.high + (low < a.low)};
}

// The sum divided by `count`, truncated. Unless `count` is 1, that fits 64 bits.
INLINE Exact exact_mean(LongSum sum, uint count) {
    const bool is_negative = sum.high < 0;
    const ulong low = is_negative ? -sum.low : sum.low, high = is_negative ? -sum.high - (low != 0) : sum.high;
    if (count == 1) return (Exact){low, is_negative, high != 0};
    const ulong upper = high << 32 | low >> 32, lower = upper % count << 32 | (uint)low;
    return (Exact){upper / count << 32 | lower / count, is_negative, false};
}

INLINE ulong fitted_bits(Exact x, bool wraps, const int bits, const bool is_signed) {
    const ulong highest = ULONG_MAX >> (64 - bits + is_signed);
    const ulong limit = !x.is_negative ? highest : is_signed ? highest + 1 : 0;
    const ulong magnitude = !wraps & (x.overflows | (x.magnitude > limit)) ? limit : x.magnitude;
    return x.is_negative ? -magnitude : magnitude;
}

#define fitted(type, x, wraps) ((type)fitted_bits(x, wraps, 8 * sizeof(type), (type)-1 < 0))
