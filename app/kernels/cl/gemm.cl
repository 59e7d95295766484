// The tiled product behind convolution, its transpose, fully_connected and matmul: an implicit GEMM.
//
// A row is an output pixel, a column a filter, and the depth runs over the window's taps and their channels. Inputs and
// weights are channels-last, with channels padded to whole chunks of 16 bytes, so the loads know no types.
// A work-group computes TILE_ROWS x TILE_COLUMNS, DEPTH chunks at a time, through a ring of STAGES tiles.
#include "filter_terms.h"
#include "inner_product.h"
#include "view.h"

#define WARPS_ACROSS (TILE_COLUMNS / WARP_COLUMNS)
#define GROUP_SIZE (32 * WARPS_ACROSS * (TILE_ROWS / WARP_ROWS))
#define ROWS_PER_PASS (GROUP_SIZE / DEPTH)
#define ROW_PASSES (TILE_ROWS / ROWS_PER_PASS)
#define COLUMN_PASSES (TILE_COLUMNS / ROWS_PER_PASS)
#define STAGE_CHUNKS ((TILE_ROWS + TILE_COLUMNS) * DEPTH)

// Filters are dealt out so that a work-item's columns form runs of up to 16 bytes in the result.
#define OWNED_COLUMNS (2 * COLUMN_BLOCKS)
#define RUN (OWNED_COLUMNS * sizeof(STORED) < 16 ? OWNED_COLUMNS : 16 / (int)sizeof(STORED))

// The position of a window's first tap is position * stride + start, and its taps lie `dilation` apart.
typedef struct {
    uint extent;
    uint stride;
    uint start;
    uint dilation;
    uint chunk_stride;
} Slide;

// `batches` views give each batch's, or group's, first input chunk, first filter and first result.
typedef struct {
    uint rows;
    uint columns;
    uint chunks;
    Divisor tiles_across;
    Divisor tiles_down;
    Divisor pixels_across;
    Divisor pixels_down;
    Divisor chunks_per_tap;
    Divisor taps_across;
    Slide down;
    Slide across;
    uint image_chunks;
    uint padding;
    int weights_zero_point;
    uint has_bias;
    uint column_stride;
    uint stores_runs;
    Writing writing;
    View dst_rows;
    View src_batches;
    View filter_batches;
    View dst_batches;
} GemmParams;

// What one work-item copies into each stage: one chunk from each of a few rows and columns.
typedef struct {
    uint tops[ROW_PASSES];
    uint lefts[ROW_PASSES];
    uint origins[ROW_PASSES];
    uint filters[COLUMN_PASSES];
} Loads;

INLINE uint owned_column(uint quad_lane, uint owned) { return owned / RUN * 4 * RUN + quad_lane * RUN + owned % RUN; }

// Rows and columns past the end repeat the last one, and are dropped by the epilogue.
INLINE void plan_loads(Loads *loads, const GemmParams *params, uint first_row, uint first_column, uint first_chunk,
                       uint first_filter) {
    const uint line = get_local_id(0) / DEPTH;
    UNROLL for (int pass = 0; pass < ROW_PASSES; pass++) {
        uint image = min(first_row + line + pass * ROWS_PER_PASS, params->rows - 1);
        const uint left = peel(&image, params->pixels_across) * params->across.stride + params->across.start;
        const uint top = peel(&image, params->pixels_down) * params->down.stride + params->down.start;
        loads->tops[pass] = top, loads->lefts[pass] = left;
        loads->origins[pass] = first_chunk + image * params->image_chunks + top * params->down.chunk_stride +
                               left * params->across.chunk_stride;
    }
    UNROLL for (int pass = 0; pass < COLUMN_PASSES; pass++) {
        const uint slot = line + pass * ROWS_PER_PASS, within = slot % WARP_COLUMNS;
        const uint column = first_column + slot - within + owned_column(within % 8 / 2, within / 8 * 2 + within % 2);
        loads->filters[pass] = (first_filter + min(column, params->columns - 1)) * params->chunks;
    }
}

INLINE void load_stage(local uint4 *stage, const Loads *loads, global const uint4 *src, global const uint4 *weights,
                       const GemmParams *params, uint step) {
    const uint chunk = step * DEPTH + get_local_id(0) % DEPTH;
    stage += tile_index(get_local_id(0) / DEPTH, get_local_id(0) % DEPTH);
    if (chunk >= params->chunks) {
        UNROLL for (int pass = 0; pass < ROW_PASSES + COLUMN_PASSES; pass++) stage[pass * GROUP_SIZE] = 0;
        return;
    }
    uint tap = chunk;
    const uint channel = peel(&tap, params->chunks_per_tap);
    const uint right = peel(&tap, params->taps_across) * params->across.dilation, below = tap * params->down.dilation;
    const uint offset = below * params->down.chunk_stride + right * params->across.chunk_stride + channel;
    UNROLL for (int pass = 0; pass < ROW_PASSES; pass++) {
        // A position before the image has wrapped around, so one comparison tests both edges.
        if (loads->tops[pass] + below < params->down.extent && loads->lefts[pass] + right < params->across.extent)
            start_copy(stage + pass * GROUP_SIZE, src + (loads->origins[pass] + offset));
        else
            stage[pass * GROUP_SIZE] = (uint4)params->padding;
    }
    UNROLL for (int pass = 0; pass < COLUMN_PASSES; pass++)
        start_copy(stage + (ROW_PASSES + pass) * GROUP_SIZE, weights + (loads->filters[pass] + chunk));
}

#ifdef QUANTIZED
typedef FilterTerms Extra;
#define terms_of(extras, filter, params) (extras)[filter]
#else
typedef STORED Extra;
#define terms_of(extras, filter, params) \
    (FilterTerms){0.0f, 1.0f, (params)->has_bias ? decode(STORED, (extras)[filter], ((Reading){1.0f, 0})) : 0.0f}
#endif

// Integer sums may wrap on the way; the planner sees to it that the total fits.
INLINE float real_of(SUM sum, SUM row_sum, FilterTerms terms, int weights_zero_point) {
#ifdef QUANTIZED
    return (float)(SUM)((ulong)sum + (ulong)terms.offset - (ulong)row_sum * weights_zero_point) * terms.scale + terms.rest;
#else
    return sum + terms.rest;
#endif
}

INLINE void write_results(global STORED *dst, const Sums *from, global const Extra *extras, const GemmParams *params,
                          uint first_row, uint first_column, uint lane) {
    uint row_offsets[2 * ROW_BLOCKS];
    UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++)
        row_offsets[i] = locate_in_view(&params->dst_rows, first_row + i * 8 + lane / 4).offset;
    UNROLL for (int owned = 0; owned < OWNED_COLUMNS; owned += RUN) {
        const uint column = first_column + owned_column(lane % 4, owned);
        if (column >= params->columns) break;
        FilterTerms terms[RUN];
        UNROLL for (int k = 0; k < RUN; k++) terms[k] = terms_of(extras, min(column + k, params->columns - 1), params);
        UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++) {
            if (first_row + i * 8 + lane / 4 >= params->rows) break;
            float reals[RUN];
            UNROLL for (int k = 0; k < RUN; k++)
                reals[k] = real_of(from->sums[i / 2][(owned + k) / 2][i % 2 * 2 + k % 2], from->row_sums[i / 2][i % 2 * 2],
                                   terms[k], OFFSET_WEIGHTS ? params->weights_zero_point : 0);
            if (params->writing.tanh) UNROLL for (int k = 0; k < RUN; k++) reals[k] = quick_tanh(reals[k]);
            CHUNK_OF(STORED) run = {(uint4)0};
            UNROLL for (int k = 0; k < RUN; k++) run.lanes[k] = encode(STORED, reals[k], params->writing);
            global STORED *to = dst + (row_offsets[i] + column * params->column_stride);
            if (params->stores_runs)
                store_aligned(to, run.bits, RUN * sizeof(STORED));
            else
                UNROLL for (int k = 0; k < RUN; k++) if (column + k < params->columns) to[k * params->column_stride] = run.lanes[k];
        }
    }
}

/** Multiplies the windows of an image by filters. `extras` holds each filter's bias, or its terms if quantized.
 *
 * @param[out] dst     The result. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src     The input. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  weights The filters. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM8/QSYMM8_PER_CHANNEL
 */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
gemm(global STORED *restrict dst, global const uint4 *restrict src, global const uint4 *restrict weights,
     global const Extra *restrict extras, const GemmParams params) {
    local uint4 stages[STAGES * STAGE_CHUNKS] __attribute__((aligned(128)));
    uint batch = get_group_id(0);
    const uint first_column = peel(&batch, params.tiles_across) * TILE_COLUMNS;
    const uint first_row = peel(&batch, params.tiles_down) * TILE_ROWS;
    const uint first_filter = locate_in_view(&params.filter_batches, batch).offset;
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    const uint warp_row = warp / WARPS_ACROSS * WARP_ROWS, warp_column = warp % WARPS_ACROSS * WARP_COLUMNS;
    const uint steps = (params.chunks + DEPTH - 1) / DEPTH;

    Loads loads;
    plan_loads(&loads, &params, first_row, first_column, locate_in_view(&params.src_batches, batch).offset, first_filter);
    UNROLL for (uint step = 0; step < STAGES - 1; step++) {
        if (step < steps) load_stage(stages + step * STAGE_CHUNKS, &loads, src, weights, &params, step);
        end_stage();
    }

    Sums sums = {{{{0}}}, {{0}}};
    uint reading = 0, writing = STAGES - 1;
    _Pragma("unroll 1") for (uint step = 0; step < steps; step++) {
        await_oldest_stage();
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + STAGES - 1 < steps)
            load_stage(stages + writing * STAGE_CHUNKS, &loads, src, weights, &params, step + STAGES - 1);
        end_stage();
        local const uint4 *stage = stages + reading * STAGE_CHUNKS;
        multiply_tiles(&sums, stage + warp_row * DEPTH, stage + (TILE_ROWS + warp_column) * DEPTH, lane,
                       OFFSET_WEIGHTS && params.weights_zero_point);
        writing = reading;
        reading = reading + 1 == STAGES ? 0 : reading + 1;
    }
    write_results(dst + locate_in_view(&params.dst_batches, batch).offset, &sums, extras + first_filter, &params,
                  first_row + warp_row, first_column + warp_column, lane);
}
