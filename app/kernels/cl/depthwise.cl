// Depthwise convolution. A work-item computes a patch of PATCH_ROWS x PATCH_COLUMNS pixels, whose windows share loads.
// The product of two stored steps is exact as a float, and the planner picks a SUM in which their sums are exact too.
#include "image.h"

typedef struct {
    Grid grid;
    Image src;
    Image weights;
    Image dst;
    Sweep down;
    Sweep across;
    Divisor multiplier;
    int src_zero_point;
    int weights_zero_point;
    uint scale_stride;
    uint has_bias;
    Writing writing;
} DepthwiseParams;

typedef SUM Patch[PATCH_ROWS][PATCH_COLUMNS][LANES];
#define EACH_PIXEL \
    UNROLL for (int row = 0; row < PATCH_ROWS; row++) UNROLL for (int column = 0; column < PATCH_COLUMNS; column++)
#define EACH_LANE UNROLL for (int lane = 0; lane < LANES; lane++)

INLINE void read_tap(float *taps, global const WEIGHTS *filter, uint row, uint column, const DepthwiseParams *params) {
    const uint4 chunk = load_aligned(filter + pixel_offset(params->weights, row, column), sizeof(WEIGHTS) * LANES);
    decode(WEIGHTS, taps, chunk, IN_STEPS(params->weights_zero_point), LANES);
}

// A position before the image has wrapped around, so one comparison tests both edges.
INLINE void read_input(float *inputs, global const STORED *src, uint plane, uint row, uint column,
                       const DepthwiseParams *params) {
    uint4 chunk = splat((uint4)(QUANTIZED ? params->src_zero_point : 0), sizeof(STORED));
    if (row < params->src.height && column < params->src.width)
        chunk = load_aligned(src + (plane + pixel_offset(params->src, row, column)), sizeof(STORED) * LANES);
    decode(STORED, inputs, chunk, IN_STEPS(params->src_zero_point), LANES);
}

// The usual filter: each input is read once, and serves every pixel whose window holds it.
INLINE void slide_three_by_three(Patch sums, global const STORED *src, uint plane, global const WEIGHTS *filter,
                                 uint top, uint left, const DepthwiseParams *params, const int stride) {
    float taps[3][3][LANES], inputs[LANES];
    UNROLL for (int tap = 0; tap < 9; tap++) read_tap(taps[tap / 3][tap % 3], filter, tap / 3, tap % 3, params);
    UNROLL for (int y = 0; y < (PATCH_ROWS - 1) * stride + 3; y++)
        UNROLL for (int x = 0; x < (PATCH_COLUMNS - 1) * stride + 3; x++) {
            read_input(inputs, src, plane, top + y, left + x, params);
            EACH_PIXEL {
                const uint down = y - row * stride, across = x - column * stride;
                if (down < 3 && across < 3)
                    EACH_LANE sums[row][column][lane] += (SUM)(inputs[lane] * taps[down][across][lane]);
            }
        }
}

INLINE void slide_any(Patch sums, global const STORED *src, uint plane, global const WEIGHTS *filter, uint top,
                      uint left, const DepthwiseParams *params) {
    const Sweep down = params->down, across = params->across;
    float taps[LANES], inputs[LANES];
    ROLLED for (uint y = 0; y < down.size; y++)
        ROLLED for (uint x = 0; x < across.size; x++) {
            read_tap(taps, filter, y, x, params);
            EACH_PIXEL {
                read_input(inputs, src, plane, top + row * down.stride + y * down.dilation,
                           left + column * across.stride + x * across.dilation, params);
                EACH_LANE sums[row][column][lane] += (SUM)(inputs[lane] * taps[lane]);
            }
        }
}

/** Convolves each channel with its own filters.
 *
 * @param[out] dst     The result. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src     The input. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  weights The filters. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM8/QSYMM8_PER_CHANNEL
 * @param[in]  bias    One value per filter. Data types supported: S32/S64/F16/F32/BFLOAT16
 */
kernel void depthwise(global STORED *restrict dst, global const STORED *restrict src,
                      global const WEIGHTS *restrict weights, global const BIAS *restrict bias,
                      global const float *restrict scales, const DepthwiseParams params) {
    if (get_global_id(0) >= params.grid.count) return;
    const Place place = place_in_grid(&params.grid, get_global_id(0));
    const uint first_row = place.row * PATCH_ROWS, first_column = place.column * PATCH_COLUMNS;
    const uint top = first_row * params.down.stride + params.down.start;
    const uint left = first_column * params.across.stride + params.across.start;
    uint src_channel = place.channel;
    peel(&src_channel, params.multiplier);
    const uint plane = plane_offset(params.src, place.batch, src_channel);
    weights += plane_offset(params.weights, 0, place.channel);

    Patch sums;
    float factors[LANES];
    EACH_LANE {
        SUM offset = 0;
#if QUANTIZED
        if (params.has_bias) offset = clamp((long)bias[place.channel + lane], -(1l << 62), 1l << 62);
        factors[lane] = scales[(place.channel + lane) * params.scale_stride];
#else
        if (params.has_bias) offset = decode_one(BIAS, bias + place.channel + lane);
        factors[lane] = 1.0f;
#endif
        EACH_PIXEL sums[row][column][lane] = offset;
    }
#ifdef STRIDE
    slide_three_by_three(sums, src, plane, weights, top, left, &params, STRIDE);
#else
    slide_any(sums, src, plane, weights, top, left, &params);
#endif

    const uint dst_plane = plane_offset(params.dst, place.batch, place.channel);
    float reals[PATCH_ROWS * PATCH_COLUMNS * LANES];
#define PIXEL (reals + (row * PATCH_COLUMNS + column) * LANES)
    EACH_PIXEL EACH_LANE PIXEL[lane] = (float)sums[row][column][lane] * factors[lane];
    activate(reals, params.writing, PATCH_ROWS * PATCH_COLUMNS * LANES);
    EACH_PIXEL if (first_row + row < params.dst.height && first_column + column < params.dst.width)
        write_pixel(dst + (dst_plane + pixel_offset(params.dst, first_row + row, first_column + column)),
                    PIXEL, params.writing);
}
