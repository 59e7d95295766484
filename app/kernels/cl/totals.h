// Running sums and products. Integers wrap, and floats do not leave their range on the way to a result that fits.
#include "floats.h"
#include "numbers.h"

#ifdef REAL
// A sum is a CarefulSum, and a product is a mantissa and a power of two.
typedef float2 Total;

INLINE Total total_of(float number, bool multiplies) {
    int exponent;
    const float mantissa = frexp(number, &exponent);
    return multiplies ? (Total)(mantissa, isfinite(number) ? exponent : 0) : with_product((Total)(0.0f), number, 1.0f);
}

INLINE Total combined(Total a, Total b, bool multiplies) {
    return multiplies ? total_of(a.x * b.x, true) + (Total)(0.0f, a.y + b.y) : a + b;
}

INLINE float number_of(Total total, bool multiplies) {
    return multiplies ? ldexp(total.x, (int)clamp(total.y, -300.0f, 300.0f)) : sum_of_products(total);
}
#else
typedef ulong Total;
#define total_of(number, multiplies) ((Total)(number))
#define combined(a, b, multiplies) ((multiplies) ? (a) * (b) : (a) + (b))
#define number_of(total, multiplies) ((Number)(total))
#endif
