// How gemm.cl fills a stage: windows of the input, padded where they leave it, and filters.
#include "gemm_params.h"

// Quantized inputs are padded from a table of zero points, so large that no one line of the cache is fought over.
#define PADDING_CHUNKS 1024

// What one work-item copies into each stage: one chunk from each of a few rows and columns, up to chunk `end`.
typedef struct {
    global const uint4 *src;
    global const uint4 *weights;
    global const uint4 *padding;
    uint chunk;
    uint end;
    uint live_passes;
    uint tops[ROW_PASSES];
    uint lefts[ROW_PASSES];
    uint origins[ROW_PASSES];
    uint filters[COLUMN_PASSES];
} Loads;

// Rows and columns past the end are not read: `live_passes` has a bit for each pass that is, rows first.
INLINE void plan_loads(Loads *loads, const GemmParams *params, uint first_row, uint first_column,
                       const bool is_pointwise) {
    const uint line = get_local_id(0) / DEPTH;
    UNROLL for (int pass = 0; pass < ROW_PASSES; pass++) {
        uint row = first_row + line + pass * ROWS_PER_PASS;
        loads->live_passes |= (uint)(row < params->rows) << pass;
        if (is_pointwise) {
            loads->origins[pass] = row * params->pixel_chunks;
        } else {
            const uint left = peel(&row, params->across.pixels) * params->across.stride + params->across.start;
            const uint top = peel(&row, params->down.pixels) * params->down.stride + params->down.start;
            loads->tops[pass] = top, loads->lefts[pass] = left;
            loads->origins[pass] =
                row * params->image_chunks + top * params->down.chunk_stride + left * params->pixel_chunks;
        }
    }
    UNROLL for (int pass = 0; pass < COLUMN_PASSES; pass++) {
        const uint slot = line + pass * ROWS_PER_PASS, within = slot % WARP_COLUMNS;
        const uint column = first_column + slot - within + owned_column(within % 8 / 2, within / 8 * 2 + within % 2);
        loads->live_passes |= (uint)(column < params->columns) << (ROW_PASSES + pass);
        loads->filters[pass] = column * params->filter_chunks;
    }
}

// It has no branch, so that the compiler can spread it between the multiplications.
INLINE void load_stage(local uint4 *stage, Loads *loads, const GemmParams *params, const bool is_pointwise) {
    const uint chunk = loads->chunk;
    const uint wanted = chunk < loads->end ? loads->live_passes : 0;
    stage += tile_index(get_local_id(0) / DEPTH, get_local_id(0) % DEPTH);
    UNROLL for (int pass = 0; pass < COLUMN_PASSES; pass++)
        start_copy(stage + (ROW_PASSES + pass) * GROUP_SIZE, loads->weights + (loads->filters[pass] + chunk),
                   wanted >> (ROW_PASSES + pass) & 1);
    uint tap = chunk;
    const uint channel = peel(&tap, params->chunks_per_tap);
    const uint right = peel(&tap, params->taps_across) * params->across.dilation, below = tap * params->down.dilation;
    const uint offset =
        is_pointwise ? chunk : below * params->down.chunk_stride + right * params->pixel_chunks + channel;
    UNROLL for (int pass = 0; pass < ROW_PASSES; pass++) {
        // A position before the image has wrapped around, so one comparison tests both edges.
        const bool is_inside = is_pointwise || (loads->tops[pass] + below < params->down.extent &
                                                loads->lefts[pass] + right < params->across.extent);
        global const uint4 *from = loads->src + (loads->origins[pass] + offset);
#ifdef QUANTIZED
        start_copy(stage + pass * GROUP_SIZE, is_inside ? from : loads->padding, wanted >> pass & 1);
#else
        start_copy(stage + pass * GROUP_SIZE, from, wanted >> pass & is_inside);
#endif
    }
    loads->chunk += DEPTH;
}
