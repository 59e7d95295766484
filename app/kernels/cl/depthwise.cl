// Depthwise convolution. A work-item computes SPAN neighbouring pixels, so that their windows share their loads.
// Sums are of the type SUM: float, or with QUANTIZED an integer that holds them exactly.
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

#ifdef QUANTIZED
typedef int Factor;
#define factor(type, stored, zero_point) ((stored) - (zero_point))
#else
typedef float Factor;
#define factor(type, stored, zero_point) decode(type, stored, ((Reading){1.0f, 0}))
#endif

INLINE void read_tap(Factor *taps, global const WEIGHTS *at, const DepthwiseParams *params) {
    CHUNK_OF(WEIGHTS) chunk = {load_aligned(at, sizeof(WEIGHTS) * LANES)};
    UNROLL for (int lane = 0; lane < LANES; lane++) taps[lane] = factor(WEIGHTS, chunk.lanes[lane], params->weights_zero_point);
}

// A position before the image has wrapped around, so one comparison tests both edges.
INLINE void read_input(Factor *inputs, global const STORED *plane, uint row, uint column, const DepthwiseParams *params) {
    CHUNK_OF(STORED) chunk = {splat((uint4)(params->src_zero_point), sizeof(STORED))};
    if (row < params->src.height && column < params->src.width)
        chunk.bits = load_aligned(plane + pixel_offset(params->src, row, column), sizeof(STORED) * LANES);
    UNROLL for (int lane = 0; lane < LANES; lane++) inputs[lane] = factor(STORED, chunk.lanes[lane], params->src_zero_point);
}

INLINE void accumulate(SUM *sums, const Factor *inputs, const Factor *taps) {
    UNROLL for (int lane = 0; lane < LANES; lane++) sums[lane] += inputs[lane] * taps[lane];
}

// One row of a filter three taps wide: each input is read once, and serves every pixel whose window holds it.
INLINE void slide_three(SUM sums[SPAN][LANES], global const STORED *plane, global const WEIGHTS *filter, uint row,
                        uint left, const DepthwiseParams *params, const int stride) {
    Factor taps[3][LANES], inputs[LANES];
    UNROLL for (int tap = 0; tap < 3; tap++) read_tap(taps[tap], filter + tap * params->weights.column_stride, params);
    UNROLL for (int column = 0; column < (SPAN - 1) * stride + 3; column++) {
        read_input(inputs, plane, row, left + column, params);
        UNROLL for (int pixel = 0; pixel < SPAN; pixel++) {
            const int tap = column - pixel * stride;
            if (tap >= 0 && tap < 3) accumulate(sums[pixel], inputs, taps[tap]);
        }
    }
}

INLINE void slide_any(SUM sums[SPAN][LANES], global const STORED *plane, global const WEIGHTS *filter, uint row, uint left,
                      const DepthwiseParams *params) {
    Factor taps[LANES], inputs[LANES];
    for (uint tap = 0; tap < params->across.size; tap++) {
        read_tap(taps, filter + tap * params->weights.column_stride, params);
        UNROLL for (int pixel = 0; pixel < SPAN; pixel++) {
            read_input(inputs, plane, row, left + pixel * params->across.stride + tap * params->across.dilation, params);
            accumulate(sums[pixel], inputs, taps);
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
    const Sweep down = params.down, across = params.across;
    const uint first_column = place.column * SPAN, left = first_column * across.stride + across.start;
    uint src_channel = place.channel;
    peel(&src_channel, params.multiplier);
    src += plane_offset(params.src, place.batch, src_channel);
    weights += plane_offset(params.weights, 0, place.channel);

    SUM sums[SPAN][LANES] = {{0}};
    const uint top = place.row * down.stride + down.start;
    const bool is_three_by_three = down.size == 3 && across.size == 3 && across.dilation == 1;
#define EACH_ROW(rows) for (uint tap = 0; tap < rows; tap++)
#define ROW sums, src, weights + tap * params.weights.row_stride, top + tap * down.dilation, left, &params
    if (is_three_by_three && across.stride == 1) UNROLL EACH_ROW(3) slide_three(ROW, 1);
    else if (is_three_by_three && across.stride == 2) UNROLL EACH_ROW(3) slide_three(ROW, 2);
    else EACH_ROW(down.size) slide_any(ROW);

    float reals[SPAN][LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        const BIAS offset = params.has_bias ? bias[place.channel + lane] : 0;
#ifdef QUANTIZED
        // The bias joins the sum as far as that cannot overflow; floats carry whatever is left of it.
        const SUM exact = clamp((long)offset, -(1l << (8 * sizeof(SUM) - 2)), 1l << (8 * sizeof(SUM) - 2));
        const float scale = scales[(place.channel + lane) * params.scale_stride], rest = (float)(offset - exact) * scale;
        UNROLL for (int pixel = 0; pixel < SPAN; pixel++) reals[pixel][lane] = (float)(sums[pixel][lane] + exact) * scale + rest;
#else
        UNROLL for (int pixel = 0; pixel < SPAN; pixel++) reals[pixel][lane] = sums[pixel][lane] + factor(BIAS, offset, 0);
#endif
    }
    dst += plane_offset(params.dst, place.batch, place.channel);
    UNROLL for (int pixel = 0; pixel < SPAN; pixel++) {
        if (params.writing.tanh) UNROLL for (int lane = 0; lane < LANES; lane++) reals[pixel][lane] = quick_tanh(reals[pixel][lane]);
        if (first_column + pixel < params.dst.width)
            write_pixel(dst + pixel_offset(params.dst, place.row, first_column + pixel), reals[pixel], params.writing);
    }
}
