// Pooling of the given KIND.
#include "image.h"

#define MAX 1
#define AVERAGE 2
#define L2 3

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

/** Reduces each window of an image.
 *
 * @param[out] dst The result. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src The input. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 */
kernel void pool(global STORED *restrict dst, global const STORED *restrict src, const PoolParams params) {
    if (get_global_id(0) >= params.grid.count) return;
    const Place place = place_in_grid(&params.grid, get_global_id(0));
    const uint2 rows = covered(params.down, place.row, params.src.height);
    const uint2 columns = covered(params.across, place.column, params.src.width);
    const uint count = (rows.y - rows.x) * (columns.y - columns.x);
    const float share =
        1.0f / (params.excludes_padding ? max(count, 1u) : (float)params.down.size * params.across.size);
    src += plane_offset(params.src, place.batch, place.channel);

    float totals[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) totals[lane] = KIND == MAX && count ? -INFINITY : 0.0f;
    for (uint row = rows.x; row < rows.y; row++) {
        // Adding row by row keeps the rounding error of a large window small.
        float sums[LANES] = {0};
        UNROLL_FOUR for (uint column = columns.x; column < columns.y; column++) {
            float reals[LANES];
            read_pixel(reals, src + pixel_offset(params.src, row, column), IN_STEPS(params.zero_point));
            UNROLL for (int lane = 0; lane < LANES; lane++) {
                if (KIND == MAX) totals[lane] = greater_of(totals[lane], reals[lane]);
                else sums[lane] += reals[lane] * (KIND == L2 ? reals[lane] * share : share);
            }
        }
        if (KIND != MAX) UNROLL for (int lane = 0; lane < LANES; lane++) totals[lane] += sums[lane];
    }
    if (KIND == L2) UNROLL for (int lane = 0; lane < LANES; lane++) totals[lane] = sqrt(totals[lane]);
    write_pixel(dst + get_global_id(0) * LANES, totals, params.writing);
}
