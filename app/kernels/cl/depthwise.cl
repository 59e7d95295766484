// Depthwise convolution. A work-item computes a patch of PATCH_ROWS x PATCH_COLUMNS pixels, whose windows share loads.
// The product of two stored steps is exact as a float, and the planner picks a SUM in which their sums are exact too.
#include "floats.h"
#include "image.h"
#include "tail.h"

// With a STRIDE of 1, the pixels of a patch lie as far apart as the taps do, so that they still share loads.
typedef struct {
    Grid grid;
    Image src;
    Image weights;
    Image dst;
    Sweep down;
    Sweep across;
    Divisor spacing_down;
    Divisor spacing_across;
    Divisor multiplier;
    int src_zero_point;
    int weights_zero_point;
    uint scale_stride;
    uint has_bias;
    Writing writing;
    Tail tail;
} DepthwiseParams;

typedef SUM Patch[PATCH_ROWS][PATCH_COLUMNS][LANES];
#define EACH_PIXEL \
    UNROLL for (int row = 0; row < PATCH_ROWS; row++) UNROLL for (int column = 0; column < PATCH_COLUMNS; column++)
#define EACH_LANE UNROLL for (int lane = 0; lane < LANES; lane++)

INLINE uint4 load_tap(global const WEIGHTS *filter, uint row, uint column, const DepthwiseParams *params) {
    return load_aligned(filter + pixel_offset(params->weights, row, column), sizeof(WEIGHTS) * LANES);
}

// A position before the image has wrapped around, so one comparison tests both edges.
INLINE uint4 load_input(global const STORED *src, uint plane, uint row, uint column, const DepthwiseParams *params) {
    uint4 chunk = splat((uint4)(QUANTIZED ? params->src_zero_point : 0), sizeof(STORED));
    if (row < params->src.height & column < params->src.width)
        chunk = load_aligned(src + (plane + pixel_offset(params->src, row, column)), sizeof(STORED) * LANES);
    return chunk;
}

#define decode_tap(reals, chunk) decode(WEIGHTS, reals, chunk, IN_STEPS(params->weights_zero_point), LANES)
#define decode_input(reals, chunk) decode(STORED, reals, chunk, IN_STEPS(params->src_zero_point), LANES)

#ifdef STRIDE

#define READ_ROWS ((PATCH_ROWS - 1) * STRIDE + 3)
#define READ_COLUMNS ((PATCH_COLUMNS - 1) * STRIDE + 3)
#define EACH_READ UNROLL for (int y = 0; y < READ_ROWS; y++) UNROLL for (int x = 0; x < READ_COLUMNS; x++)

// The usual filter, 3 x 3: each input is read once, and serves every pixel whose window holds it.
// A patch of one pixel may have any stride.
INLINE void slide(Patch sums, global const STORED *src, uint plane, global const WEIGHTS *filter, uint top, uint left,
                  const DepthwiseParams *params) {
    const uint2 dilation = STRIDE == 1 ? (uint2)(params->across.dilation, params->down.dilation) : (uint2)1;
    // Every load is on its way before the first is waited for.
    uint4 chunks[READ_ROWS][READ_COLUMNS], tap_chunks[9];
    EACH_READ chunks[y][x] = load_input(src, plane, top + y * dilation.y, left + x * dilation.x, params);
    UNROLL for (int tap = 0; tap < 9; tap++) tap_chunks[tap] = load_tap(filter, tap / 3, tap % 3, params);
    if (HAS_WIDE_RANGE) START_LOADS;
    float taps[3][3][LANES], inputs[LANES];
    UNROLL for (int tap = 0; tap < 9; tap++) decode_tap(taps[tap / 3][tap % 3], tap_chunks[tap]);
    EACH_READ {
        decode_input(inputs, chunks[y][x]);
        EACH_PIXEL {
            const uint down = y - row * STRIDE, across = x - column * STRIDE;
            if (down < 3 && across < 3)
                EACH_LANE sums[row][column][lane] += (SUM)(inputs[lane] * taps[down][across][lane]);
        }
    }
}

#elif defined(WIDTH)

#define READ_COLUMNS ((PATCH_COLUMNS - 1) * STEP + WIDTH)

// A square filter of WIDTH taps that moves by STEP, on a patch of one row: each input of a row is read once.
INLINE void slide(Patch sums, global const STORED *src, uint plane, global const WEIGHTS *filter, uint top, uint left,
                  const DepthwiseParams *params) {
    // The next row is on its way while this one is worked on.
    uint4 chunks[2][READ_COLUMNS], tap_chunks[2][WIDTH];
    UNROLL for (int y = -1; y < WIDTH; y++) {
        const int next = y + 1;
        if (next < WIDTH) {
            UNROLL for (int x = 0; x < READ_COLUMNS; x++)
                chunks[next % 2][x] = load_input(src, plane, top + next, left + x, params);
            UNROLL for (int x = 0; x < WIDTH; x++) tap_chunks[next % 2][x] = load_tap(filter, next, x, params);
            START_LOADS;
        }
        if (y < 0) continue;
        float inputs[READ_COLUMNS][LANES], taps[LANES];
        UNROLL for (int x = 0; x < READ_COLUMNS; x++) decode_input(inputs[x], chunks[y % 2][x]);
        UNROLL for (int x = 0; x < WIDTH; x++) {
            decode_tap(taps, tap_chunks[y % 2][x]);
            EACH_PIXEL EACH_LANE sums[row][column][lane] += (SUM)(inputs[column * STEP + x][lane] * taps[lane]);
        }
        if (sizeof(SUM) == sizeof(float))
            EACH_PIXEL EACH_LANE sums[row][column][lane] = summed_by_now(sums[row][column][lane]);
    }
}

#else

INLINE void slide(Patch sums, global const STORED *src, uint plane, global const WEIGHTS *filter, uint top, uint left,
                  const DepthwiseParams *params) {
    const Sweep down = params->down, across = params->across;
    float taps[LANES], inputs[LANES];
    ROLLED for (uint y = 0; y < down.size; y++)
        ROLLED for (uint x = 0; x < across.size; x++) {
            decode_tap(taps, load_tap(filter, y, x, params));
            EACH_PIXEL {
                decode_input(inputs, load_input(src, plane, top + row * down.stride + y * down.dilation,
                                                left + column * across.stride + x * across.dilation, params));
                EACH_LANE sums[row][column][lane] += (SUM)(inputs[lane] * taps[lane]);
            }
        }
}

#endif

#ifdef WIDE_RANGE
// One result, slowly, for a sum that may have overflowed on its way to one that fits.
INLINE float careful_sum(global const STORED *src, uint plane, global const WEIGHTS *filter, uint y, uint x, float bias,
                         const DepthwiseParams *params) {
    const Sweep down = params->down, across = params->across;
    CarefulSum sum = with_product(0, bias, 1.0f);
    ROLLED for (uint tap = 0; tap < down.size * across.size; tap++) {
        const uint row = y * down.stride + down.start + tap / across.size * down.dilation;
        const uint column = x * across.stride + across.start + tap % across.size * across.dilation;
        const bool is_inside = row < params->src.height & column < params->src.width;
        const float input = is_inside ? decode_one(STORED, src + (plane + pixel_offset(params->src, row, column))) : 0;
        const uint weight = pixel_offset(params->weights, tap / across.size, tap % across.size);
        sum = with_product(sum, input, decode_one(WEIGHTS, filter + weight));
    }
    return sum_of_products(sum);
}
#endif

// Patches whose pixels lie apart are interleaved.
INLINE uint first_of_patch(uint patch, Divisor spacing, const int size) {
    if (size == 1) return patch;
    const uint phase = peel(&patch, spacing);
    return patch * size * spacing.value + phase;
}

/** Convolves each channel with its own filters.
 *
 * @param[out] dst     The result. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src     The input. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  weights The filters. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM8/QSYMM8_PER_CHANNEL
 * @param[in]  bias    One value per filter. Data types supported: S32/S64/F16/F32/BFLOAT16
 */
kernel IN_CHUNKS void
depthwise(global STORED *restrict dst, global const STORED *restrict src, global const WEIGHTS *restrict weights,
          global const BIAS *restrict bias, global const float *restrict scales,
          WITH_LEAVES const DepthwiseParams params LINKED) {
    const Leaves leaves = OWN_LEAVES;
    const Place place = place_in_grid(&params.grid, GLOBAL_ID);
    const uint first_row = first_of_patch(place.row, params.spacing_down, PATCH_ROWS);
    const uint first_column = first_of_patch(place.column, params.spacing_across, PATCH_COLUMNS);
    const uint top = first_row * params.down.stride + params.down.start;
    const uint left = first_column * params.across.stride + params.across.start;
    uint src_channel = place.channel;
    peel(&src_channel, params.multiplier);
    const uint plane = plane_offset(params.src, place.batch, src_channel);
    weights += plane_offset(params.weights, 0, place.channel);
    AWAIT_INPUTS;
    if (GLOBAL_ID >= params.grid.count) return;

    BIAS biases[LANES];
    float factors[LANES];
    EACH_LANE {
        biases[lane] = params.has_bias ? bias[place.channel + lane] : 0;
        factors[lane] = QUANTIZED ? scales[(place.channel + lane) * params.scale_stride] : 1.0f;
    }
    Patch sums = {{{0}}};
    slide(sums, src, plane, weights, top, left, &params);

    const uint dst_plane = plane_offset(params.dst, place.batch, place.channel);
    float reals[PATCH_ROWS * PATCH_COLUMNS * LANES];
#define PIXEL (reals + (row * PATCH_COLUMNS + column) * LANES)
    EACH_LANE {
#if QUANTIZED
        const SUM offset = sizeof(BIAS) < 8 ? (SUM)biases[lane] : (SUM)clamp((long)biases[lane], -(1l << 62), 1l << 62);
#else
        const SUM offset = PASTE(first_of_, BIAS)(PASTE(with_lane_, BIAS)(0, 0, biases[lane]));
#endif
        EACH_PIXEL PIXEL[lane] = (float)(sums[row][column][lane] + offset) * factors[lane];
    }
    float zero = 0;
    if (HAS_WIDE_RANGE) EACH_PIXEL EACH_LANE zero += 0 * PIXEL[lane];
    activate(reals, params.writing, PATCH_ROWS * PATCH_COLUMNS * LANES);
    EACH_PIXEL {
        const uint y = first_row + row * params.spacing_down.value;
        const uint x = first_column + column * params.spacing_across.value;
        apply_tail(PIXEL, &leaves, dst_plane + pixel_offset(params.dst, y, x), LANES);
        if (y < params.dst.height & x < params.dst.width)
            write_pixel(dst + (dst_plane + pixel_offset(params.dst, y, x)), PIXEL, params.writing);
    }
#ifdef WIDE_RANGE
    if (MOSTLY(!isnan(zero))) return;
    ROLLED for (uint result = 0; result < PATCH_ROWS * PATCH_COLUMNS * LANES; result++) {
        const uint lane = result % LANES, y = first_row + result / LANES / PATCH_COLUMNS * params.spacing_down.value;
        const uint x = first_column + result / LANES % PATCH_COLUMNS * params.spacing_across.value;
        if (y >= params.dst.height | x >= params.dst.width) continue;
        const float offset = params.has_bias ? decode_one(BIAS, bias + (place.channel + lane)) : 0;
        float real = careful_sum(src, plane + lane, weights + lane, y, x, offset, &params);
        activate(&real, params.writing, 1);
        apply_tail(&real, &leaves, dst_plane + lane + pixel_offset(params.dst, y, x), 1);
        store_aligned(dst + (dst_plane + lane + pixel_offset(params.dst, y, x)),
                      encode(STORED, &real, params.writing, 1), sizeof(STORED));
    }
#endif
}
