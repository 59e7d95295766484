// A sum of wide floats can overflow on its way to a result that fits. A work-item that finds a sum which is not finite
// computes its results of that row again, slowly, once its registers are free.
#include "floats.h"
#include "gemm_results.h"

#ifdef WIDE_RANGE

// A bit for each of the work-item's rows.
INLINE uint rows_not_finite(const Sums *from) {
    uint rows = 0;
    EACH_ROW {
        float zero = 0;
        UNROLL for (int k = 0; k < OWNED_COLUMNS; k++) zero += 0 * from->sums[i / 2][k / 2][i % 2 * 2 + k % 2];
        rows |= (uint)isnan(zero) << i;
    }
#if TURNS
    rows |= exchanged(rows, 1);
    rows |= exchanged(rows, 2);
#endif
    return rows;
}

INLINE float careful_sum(global const STORED *src, global const STORED *weights, const GemmParams *params, uint row,
                         uint column, float bias) {
    const uint left = peel(&row, params->across.pixels) * params->across.stride + params->across.start;
    const uint top = peel(&row, params->down.pixels) * params->down.stride + params->down.start;
    const uint tap_length = params->chunks_per_tap.value * CHUNK_LANES;
    CarefulSum sum = with_product(0, bias, 1.0f);
    ROLLED for (uint at = 0; at < params->chunks * CHUNK_LANES && !isnan(sum.y); at++) {
        uint tap = at / tap_length;
        const uint element = at % tap_length, pixel = element / params->channels;
        const uint x = left + peel(&tap, params->taps_across) * params->across.dilation + pixel;
        const uint y = top + tap * params->down.dilation;
        const uint place = row * params->src_image_stride + y * params->down.src_stride + x * params->across.src_stride;
        const bool is_inside = pixel < params->tap_pixels && y < params->down.extent && x < params->across.extent;
        const ulong weight = TURNS ? (ulong)at * params->columns + column
                                   : (ulong)column * params->filter_chunks * CHUNK_LANES + at;
        const float input = is_inside ? decode_one(STORED, src + (place + element % params->channels)) : 0.0f;
        sum = with_product(sum, input, decode_one(STORED, weights + weight));
    }
    return sum_of_products(sum);
}

INLINE void write_carefully(global STORED *dst, global const STORED *src, global const uint4 *weights,
                            global const Extra *extras, const Leaves *leaves, const GemmParams *params, uint rows,
                            uint first_row, uint first_column) {
    first_row += OWN_TOP;
    ROLLED for (uint result = 0; rows && result < 2 * ROW_BLOCKS * OWNED_COLUMNS; result++) {
        const uint i = result / OWNED_COLUMNS;
        const uint column = first_column + TEAM_LEFT + owned_column(get_local_id(0) % 4, result % OWNED_COLUMNS);
        if (!(rows >> i & 1) || ROW >= params->rows || column >= params->columns) continue;
        float real =
            careful_sum(src, (global const STORED *)weights, params, ROW, column, terms_of(extras, column, params));
        activate(&real, params->writing, 1);
        apply_tail(&real, leaves, row_offset(params, ROW) + column, 1);
        store_aligned(dst + (row_offset(params, ROW) + column * params->column_stride),
                      encode(STORED, &real, params->writing, 1), sizeof(STORED));
    }
}

#endif
