// The epilogue of gemm.cl: from sums to stored results, with bias, activation and requantization fused.
#include "filter_terms.h"
#include "gemm_params.h"

#ifdef QUANTIZED
typedef FilterTerms Extra;
#define terms_of(extras, filter, params) (extras)[filter]
// Integer sums may wrap on the way; the planner sees to it that the total fits.
#define WRAPPING PASTE(u, SUM)
INLINE float real_of(SUM sum, SUM row_sum, FilterTerms terms, int weights_zero_point) {
    const WRAPPING correction = SUMS_ROWS ? (WRAPPING)row_sum * weights_zero_point : 0;
    return (float)(SUM)((WRAPPING)sum + (WRAPPING)terms.offset - correction) * terms.scale + terms.rest;
}
#else
typedef STORED Extra;
#define terms_of(extras, filter, params) \
    (FilterTerms){0.0f, 1.0f, (params)->has_bias ? decode_one(STORED, (extras) + (filter)) : 0.0f}
#define real_of(sum, row_sum, terms, weights_zero_point) ((sum) + (terms).rest)
#endif

INLINE uint row_offset(const GemmParams *params, uint row) {
    if (params->is_dense) return row * params->row_stride;
    const uint across = peel(&row, params->across.pixels) * params->across.dst_stride;
    const uint down = peel(&row, params->down.pixels) * params->down.dst_stride;
    return row * params->image_stride + down + across;
}

INLINE void write_results(global STORED *dst, const Sums *from, global const Extra *extras, const GemmParams *params,
                          uint first_row, uint first_column) {
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    first_row += warp / WARPS_ACROSS * WARP_ROWS + lane / 4;
    first_column += warp % WARPS_ACROSS * WARP_COLUMNS;
#define EACH_ROW UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++)
    UNROLL for (int owned = 0; owned < OWNED_COLUMNS; owned += RUN) {
        const uint column = first_column + owned_column(lane % 4, owned);
        float reals[2 * ROW_BLOCKS * RUN];
        UNROLL for (int k = 0; k < RUN; k++) {
            const FilterTerms terms = terms_of(extras, min(column + k, params->columns - 1), params);
            EACH_ROW reals[i * RUN + k] = real_of(from->sums[i / 2][(owned + k) / 2][i % 2 * 2 + k % 2],
                                                  from->row_sums[i / 2][i % 2 * 2], terms, params->weights_zero_point);
        }
        activate(reals, params->writing, 2 * ROW_BLOCKS * RUN);
        uint4 runs[2 * ROW_BLOCKS];
        EACH_ROW runs[i] = encode(STORED, reals + i * RUN, params->writing, RUN);
        if (params->stores_runs & params->is_dense) {
            global STORED *to = dst + (first_row * params->row_stride + column);
            EACH_ROW if (first_row + i * 8 < params->rows & column < params->columns)
                store_aligned(to + i * 8 * params->row_stride, runs[i], RUN * sizeof(STORED));
        } else {
            EACH_ROW if (first_row + i * 8 < params->rows && column < params->columns) {
                global STORED *to = dst + (row_offset(params, first_row + i * 8) + column * params->column_stride);
                if (params->stores_runs)
                    store_aligned(to, runs[i], RUN * sizeof(STORED));
                else
                    UNROLL for (int k = 0; k < RUN; k++)
                        if (column + k < params->columns) to[k * params->column_stride] = lane_of(STORED, runs[i], k);
            }
        }
    }
}
