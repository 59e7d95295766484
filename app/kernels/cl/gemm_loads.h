// How gemm.cl fills a stage: windows of the input, padded where they leave it, and filters.
// With GATHERS, a tap of the input may start anywhere and have any length. Otherwise it is whole chunks.
// With TURNS, filters are the columns of a matrix of 16-bit floats, and tensor cores turn them as they read.
#include "async_copies.h"
#include "gemm_params.h"

#define ROWS_PER_PASS (GROUP_SIZE / DEPTH)
#define ROW_PASSES (TILE_ROWS / ROWS_PER_PASS)
#define COLUMN_PASSES (TILE_COLUMNS / ROWS_PER_PASS)
#define EACH_PASS(passes, share, shares) \
    UNROLL for (int pass = share * passes / shares; pass < (share + 1) * passes / shares; pass++)

// The shallow tile serves products with few weights, which every group reads over and over from the same few lines.
#define CACHES_COLUMNS (PERSISTS && DEPTH == 4)

// Quantized inputs are padded from a table of zero points, so large that no one line of the cache is fought over.
#define PADDING_CHUNKS 1024

// What one work-item copies into each stage: one chunk from each of a few rows and columns, up to chunk `end`.
// Rows from the `rows_left`-th on, and filters from `filters_end` on, are past the end and not read.
typedef struct {
    global const STORED *src;
    global const uint4 *weights;
    global const uint4 *padding;
    uint chunk;
    uint end;
    int rows_left;
    uint filters_end;
    uint tops[ROW_PASSES];
    uint lefts[ROW_PASSES];
    uint origins[ROW_PASSES];
    uint filters[COLUMN_PASSES];
} Loads;

INLINE void plan_rows(Loads *loads, const GemmParams *params, uint first_input, uint first_row) {
    const uint line = get_local_id(0) / DEPTH;
    loads->rows_left = params->rows - first_row - line;
#define ROW_OF_PASS (first_row + line + pass * ROWS_PER_PASS)
    if (IS_GPU && params->is_pointwise) {
        EACH_PASS(ROW_PASSES, 0, 1) loads->origins[pass] = first_input + ROW_OF_PASS * params->across.src_stride;
    } else {
        EACH_PASS(ROW_PASSES, 0, 1) {
            uint image = ROW_OF_PASS;
            const uint left = peel(&image, params->across.pixels) * params->across.stride + params->across.start;
            const uint top = peel(&image, params->down.pixels) * params->down.stride + params->down.start;
            loads->tops[pass] = top, loads->lefts[pass] = left;
            loads->origins[pass] = first_input + image * params->src_image_stride + top * params->down.src_stride +
                                   left * params->across.src_stride;
        }
    }
}

#define LINE_OF_PASS ((uint)get_local_id(0) / DEPTH + pass * ROWS_PER_PASS)

#if TURNS

// A line of a stage is one step of the depth for 64 columns. `filters` are the chunks to take from such a step.
INLINE void plan_columns(Loads *loads, const GemmParams *params, uint first_column) {
    loads->filters_end = params->columns / CHUNK_LANES;
    EACH_PASS(COLUMN_PASSES, 0, 1)
        loads->filters[pass] = first_column / CHUNK_LANES + pass * ROWS_PER_PASS / 64 * DEPTH + get_local_id(0) % DEPTH;
}

INLINE void load_columns(local uint4 *stage, const Loads *loads, const int share, const int shares) {
    EACH_PASS(COLUMN_PASSES, share, shares) {
        const uint along = (loads->chunk - (uint)get_local_id(0) % DEPTH) * CHUNK_LANES + LINE_OF_PASS % 64;
        start_copy(stage + pass * GROUP_SIZE, loads->weights + (along * loads->filters_end + loads->filters[pass]),
                   along < loads->end * CHUNK_LANES & loads->filters[pass] < loads->filters_end, false);
    }
}

#else

INLINE void plan_columns(Loads *loads, const GemmParams *params, uint first_column) {
    loads->filters_end = params->columns * params->filter_chunks;
    EACH_PASS(COLUMN_PASSES, 0, 1)
        loads->filters[pass] = min(first_column + column_in(LINE_OF_PASS), params->columns) * params->filter_chunks;
}

INLINE void load_columns(local uint4 *stage, const Loads *loads, const int share, const int shares) {
    const uint end = loads->chunk < loads->end ? loads->filters_end : 0;
    EACH_PASS(COLUMN_PASSES, share, shares)
        start_copy(stage + pass * GROUP_SIZE, loads->weights + (loads->filters[pass] + loads->chunk),
                   loads->filters[pass] < end, CACHES_COLUMNS);
}

#endif

// Where a chunk of the depth lies in any window: its tap, its first channel, and both as an `offset` in the input.
// Past the end of the depth no rows are left.
typedef struct {
    int rows_left;
    uint below;
    uint right;
    uint channel;
    uint offset;
} Tap;

INLINE Tap tap_of(const Loads *loads, const GemmParams *params, const bool is_pointwise) {
    const bool is_wanted = loads->chunk < loads->end;
    uint tap = is_pointwise ? 0 : loads->chunk;
    const uint channel = (is_pointwise ? loads->chunk : peel(&tap, params->chunks_per_tap)) * CHUNK_LANES;
    const uint right = peel(&tap, params->taps_across) * params->across.dilation, below = tap * params->down.dilation;
    const uint offset = below * params->down.src_stride + right * params->across.src_stride + channel;
    return (Tap){is_wanted ? loads->rows_left : 0, below, right, channel, offset};
}

// A position before the image has wrapped around, so one comparison tests both edges.
#define IS_WANTED (pass * ROWS_PER_PASS < tap.rows_left)
#define IS_ON_A_ROW (is_pointwise || loads->tops[pass] + tap.below < params->down.extent)
#define STARTS_BEFORE(column) (is_pointwise || loads->lefts[pass] + tap.right < (column))

#if GATHERS

// A chunk of a tap whose pixels lie partly outside the image, or wholly.
INLINE uint4 gathered_at_edge(const Loads *loads, const GemmParams *params, Tap tap, const int pass) {
    const int left = loads->lefts[pass] + tap.right, width = params->across.extent, size = sizeof(STORED);
    const uint before = left >= 0 ? 0 : min(-(uint)left, params->tap_pixels);
    const uint until = left >= width ? 0 : min((uint)width - left, params->tap_pixels);
    const int first = clamp((int)(before * params->channels - tap.channel), 0, CHUNK_LANES);
    const int past = clamp((int)(until * params->channels - tap.channel), 0, CHUNK_LANES);
    const uint4 padding = params->padding;
    if (first >= past) return padding;
    const long start = (long)(loads->origins[pass] + tap.offset + first) - first;
    const uint4 span = load_unaligned((global const uchar *)loads->src, start * size);
    return spliced(padding, spliced(span, padding, past * size), first * size);
}

INLINE void load_rows(local uint4 *stage, const Loads *loads, const GemmParams *params, const bool is_pointwise,
                      const int share, const int shares) {
    const Tap tap = tap_of(loads, params, is_pointwise);
    const uint padding = params->padding, whole_starts = sub_sat(params->across.extent + 1, params->tap_pixels);
    const uint left_in_tap = min(params->tap_pixels * params->channels - tap.channel, (uint)CHUNK_LANES);
#define START (loads->origins[pass] + tap.offset)
    Words words[ROW_PASSES];
    EACH_PASS(ROW_PASSES, share, shares) {
        words[pass] = (Words){{padding, padding, padding, padding, padding}};
        if (IS_WANTED & IS_ON_A_ROW & STARTS_BEFORE(whole_starts))
            words[pass] = load_words((global const uint *)loads->src + START / (CHUNK_LANES / 4));
    }
    EACH_PASS(ROW_PASSES, share, shares) {
        uint4 chunk = skewed(words[pass], START * sizeof(STORED) % 4);
#ifndef QUANTIZED
        // What follows a tap meets weights of zero, which only a NaN or an infinity survives.
        chunk = spliced(chunk, 0, left_in_tap * sizeof(STORED));
#endif
        if (RARELY(params->tap_pixels > 1 & IS_WANTED & IS_ON_A_ROW & !STARTS_BEFORE(whole_starts)))
            chunk = gathered_at_edge(loads, params, tap, pass);
        // Past the depth, padding would count in the rows' sums. Choosing it earlier is miscompiled by Intel's runtime.
        stage[pass * GROUP_SIZE] = IS_WANTED || !SUMS_ROWS ? chunk : 0;
    }
}

#else

// It has no branch, so that the compiler can spread it between the multiplications.
INLINE void load_rows(local uint4 *stage, const Loads *loads, const GemmParams *params, const bool is_pointwise,
                      const int share, const int shares) {
    const Tap tap = tap_of(loads, params, is_pointwise);
    EACH_PASS(ROW_PASSES, share, shares) {
        global const void *from = loads->src + (loads->origins[pass] + tap.offset);
        const bool is_inside = IS_ON_A_ROW & STARTS_BEFORE(params->across.extent);
#ifdef QUANTIZED
        start_copy(stage + pass * GROUP_SIZE, is_inside ? from : loads->padding, IS_WANTED, false);
#else
        start_copy(stage + pass * GROUP_SIZE, from, IS_WANTED & is_inside, false);
#endif
    }
}

#endif

#define OWN_PLACE tile_index(get_local_id(0) / DEPTH, get_local_id(0) % DEPTH)

// Fills one of a stage's `shares`.
INLINE void load_share(local uint4 *stage, Loads *loads, const GemmParams *params, const bool is_pointwise,
                       const int share, const int shares) {
    load_columns(stage + OWN_PLACE + TILE_ROWS * DEPTH, loads, share, shares);
    load_rows(stage + OWN_PLACE, loads, params, is_pointwise, share, shares);
    if (share == shares - 1) loads->chunk += DEPTH;
}
