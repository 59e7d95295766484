// Resizing, from a table of the samples that each row and column of the result takes.
#include "image.h"

// `weight` is the share of `second`.
typedef struct {
    uint first;
    uint second;
    float weight;
} Sample;

typedef struct {
    Grid grid;
    Image src;
    uint copies_nearest;
    uint is_bilinear;
    int zero_point;
    Writing writing;
} ResizeParams;

// A neighbour with no share must not bring its NaN or infinity.
INLINE void blend(float *reals, const float *others, float weight) {
    if (weight > 0) EACH_OF(LANES) reals[lane] = reals[lane] * (1.0f - weight) + others[lane] * weight;
}

INLINE void read_between(float *reals, global const STORED *row, Sample across, const ResizeParams *params) {
    float others[LANES];
    read_pixel(reals, row + across.first * params->src.column_stride, IN_STEPS(params->zero_point));
    read_pixel(others, row + across.second * params->src.column_stride, IN_STEPS(params->zero_point));
    blend(reals, others, across.weight);
}

/** Resizes an image. `samples` holds those of the rows, then those of the columns.
 *
 * @param[out] dst The result. Data types supported: U8/S16/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src The input. Data types supported: U8/S16/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 */
kernel void resize(global STORED *restrict dst, global const STORED *restrict src,
                   global const Sample *restrict samples, const ResizeParams params LINKED) {
    const Place place = place_in_grid(&params.grid, GLOBAL_ID);
    const Sample down = samples[place.row], across = samples[params.grid.rows.value + place.column];
    AWAIT_INPUTS;
    if (GLOBAL_ID >= params.grid.count) return;
    src += plane_offset(params.src, place.batch, place.channel);
    dst += GLOBAL_ID * LANES;

    global const STORED *nearest = src + pixel_offset(params.src, down.first, across.first);
    if (params.copies_nearest) {
        store_aligned(dst, load_aligned(nearest, sizeof(STORED) * LANES), sizeof(STORED) * LANES);
        return;
    }
    float reals[LANES], below[LANES];
    if (params.is_bilinear) {
        read_between(reals, src + down.first * params.src.row_stride, across, &params);
        read_between(below, src + down.second * params.src.row_stride, across, &params);
        blend(reals, below, down.weight);
    } else {
        read_pixel(reals, nearest, IN_STEPS(params.zero_point));
    }
    write_pixel(dst, reals, params.writing);
}
