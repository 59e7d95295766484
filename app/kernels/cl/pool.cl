// Pooling of the given KIND. With WHOLE defined, stored values are integers, and WHOLE is as signed as they are.
#include "floats.h"
#include "image.h"

#define MAX 1
#define AVERAGE 2
#define L2 3
// A window is read in blocks of BLOCK x BLOCK pixels, whose loads are all on their way before the first is waited for.
#define BLOCK 3
#define EACH_TAP UNROLL for (int tap = 0; tap < BLOCK * BLOCK; tap++)

typedef struct {
    Grid grid;
    Image src;
    Sweep down;
    Sweep across;
    uint excludes_padding;
    int zero_point;
    Writing writing;
} PoolParams;

// The positions of a window that lie inside the image, as (first, past the last).
INLINE uint2 covered(Sweep sweep, uint position, uint extent) {
    const long start = (long)position * sweep.stride + sweep.start;
    return (uint2)((uint)clamp(start, 0l, (long)extent), (uint)clamp(start + sweep.size, 0l, (long)extent));
}

#if KIND == MAX && defined(WHOLE)
// Integers are compared at the top of a word, where the lanes below them cannot change the order.
#define SPARE_BITS (32 - 8 * (int)sizeof(STORED))
typedef WHOLE Total;
#define NOTHING ((Total)-1 < 0 ? INT_MIN : 0)
#define real_of(total, rest, zero_point) (float)((int)((total) >> SPARE_BITS) - (zero_point))
INLINE void absorb(Total *totals, const uint4 *taps, float share, int zero_point) {
    EACH_TAP EACH_OF(LANES) {
        const int byte = lane * sizeof(STORED);
        totals[lane] = max(totals[lane], (Total)(word_of(taps[tap], byte / 4) << (SPARE_BITS - byte % 4 * 8)));
    }
}
#else
#if KIND == L2
typedef Squares Total;
#define NOTHING NO_SQUARES
#define taking(total, value, share) with_square(total, value, share)
#define merged merged_squares
#define real_of(total, rest, zero_point) (root_of(whole_share((total).sum, rest)) * unit_in(total))
#else
typedef float Total;
#define NOTHING (KIND == MAX ? -INFINITY : 0.0f)
#define taking(total, value, share) (KIND == MAX ? greater_of(total, value) : (total) + (value) * (share))
#define real_of(total, rest, zero_point) (KIND == MAX ? (total) : whole_share(total, rest))
#endif
#define whole_share(total, rest) (HAS_WIDE_RANGE ? mean_of(total, rest) : (total))
INLINE void absorb(Total *totals, const uint4 *taps, float share, int zero_point) {
    EACH_TAP {
        float reals[LANES];
        decode(STORED, reals, taps[tap], IN_STEPS(zero_point), LANES);
        EACH_OF(LANES) totals[lane] = taking(totals[lane], reals[lane], share);
    }
}
#endif

#ifndef merged
#define merged(a, b) ((a) + (b))
#endif

/** Reduces each window of an image.
 *
 * @param[out] dst The result. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src The input. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 */
kernel void pool(global STORED *restrict dst, global const STORED *restrict src, const PoolParams params LINKED) {
    const Place place = place_in_grid(&params.grid, GLOBAL_ID);
    const uint2 rows = covered(params.down, place.row, params.src.height);
    const uint2 columns = covered(params.across, place.column, params.src.width);
    const uint count = (rows.y - rows.x) * (columns.y - columns.x);
    const float divisor = params.excludes_padding ? max(count, 1u) : (float)params.down.size * params.across.size;
    // Each value is weighed, so that no sum overflows. Where a result is fine enough to show a rounded weight, it is a
    // power of two, and the rest is divided out at the end.
    const float share = HAS_WIDE_RANGE ? weight_in_mean(divisor) : quick_divide(1.0f, divisor);
    const uint plane = plane_offset(params.src, place.batch, place.channel);
    AWAIT_INPUTS;
    if (GLOBAL_ID >= params.grid.count) return;

    Total totals[LANES];
    EACH_OF(LANES) totals[lane] = NOTHING;
    ROLLED for (uint top = rows.x; top < rows.y; top += BLOCK) {
        // Adding band by band keeps the rounding error of a large window small.
        Total band[LANES];
        EACH_OF(LANES) band[lane] = NOTHING;
        ROLLED for (uint left = columns.x; left < columns.y; left += BLOCK) {
            uint4 taps[BLOCK * BLOCK];
            EACH_TAP {
                // A pixel that is read twice changes no maximum, and real zero no sum.
                const uint row = top + tap / BLOCK, column = left + tap % BLOCK;
                const uint pixel = pixel_offset(params.src, min(row, rows.y - 1), min(column, columns.y - 1));
                taps[tap] = load_aligned(src + (plane + pixel), sizeof(STORED) * LANES);
                if (KIND != MAX && (row >= rows.y | column >= columns.y))
                    taps[tap] = splat((uint4)params.zero_point, sizeof(STORED));
            }
            absorb(KIND == MAX ? totals : band, taps, share, params.zero_point);
        }
        if (KIND != MAX) EACH_OF(LANES) totals[lane] = merged(totals[lane], band[lane]);
    }
    float reals[LANES];
    EACH_OF(LANES) reals[lane] = count ? real_of(totals[lane], divisor * share, params.zero_point) : 0.0f;
    write_pixel(dst + GLOBAL_ID * LANES, reals, params.writing);
}
