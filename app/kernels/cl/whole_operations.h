// What each element-wise operator computes from integers a to e of the type WHOLE, which holds any result of DST.
#include "integers.h"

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
#define op_bit_and (a & b)
#define op_bit_or (a | b)
#define op_bit_xor (a ^ b)
#define SHIFTS_ALL ((ulong)b >= 8 * sizeof(SRC0))
#define op_shift_left (SHIFTS_ALL ? 0 : (WHOLE)(SRC0)((ulong)a << b))
#define op_shift_right (SHIFTS_ALL ? -(WHOLE)(a < 0) : a >> b)
