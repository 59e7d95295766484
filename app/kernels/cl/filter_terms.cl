// Folds zero points, scales and biases of a quantized product into one FilterTerms per filter. With resident weights
// it runs once. The sum of (a - za)(w - zw) is the sum of a * w, less zw * sum(a), less za * sum(w - zw).
#include "chunks.h"
#include "filter_terms.h"
#include "view.h"

#define LANES (16 / (int)sizeof(WEIGHTS))
#define GROUP_SIZE 32

typedef struct {
    uint chunks;
    int src_zero_point;
    int weights_zero_point;
    uint scale_stride;
    uint has_bias;
} FilterTermsParams;

INLINE int steps_in(uint4 chunk, const FilterTermsParams *params) {
    int sum = -LANES * params->weights_zero_point;
    UNROLL for (int lane = 0; lane < LANES; lane++) sum += lane_of(WEIGHTS, chunk, lane);
    return sum;
}

// The bias joins the sum as far as that cannot overflow; floats carry whatever is left of it.
INLINE FilterTerms terms_from(long steps, long bias, float scale, const FilterTermsParams *params) {
    const long room = 1l << (8 * sizeof(SUM) - 2), exact = clamp(bias, -room, room);
    return (FilterTerms){(SUM)(exact - steps * params->src_zero_point), scale, (float)(bias - exact) * scale};
}

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
filter_terms(global FilterTerms *restrict terms, global const uint4 *restrict weights, global const BIAS *restrict bias,
             global const float *restrict scales, const FilterTermsParams params) {
    local long sums[GROUP_SIZE];
    const uint filter = get_group_id(0), item = get_local_id(0);
    const long offset = params.has_bias ? bias[filter] : 0;
    const float scale = scales[filter * params.scale_stride];
    long sum = 0;
    UNROLL_FOUR for (uint at = item; at < (params.src_zero_point ? params.chunks : 0); at += GROUP_SIZE)
        sum += steps_in(weights[(ulong)filter * params.chunks + at], &params);
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0) return;
    UNROLL for (int other = 1; other < GROUP_SIZE; other++) sum += sums[other];
    terms[filter] = terms_from(sum, offset, scale, &params);
}

#define STRIP 16

// A batch of matrices of bytes, `depth` by `columns`. Columns come in whole words, and sums of them fit an int.
typedef struct {
    FilterTermsParams terms;
    uint depth;
    uint columns;
    Divisor strips;
} TurnFiltersParams;

// Makes each column of a matrix a filter, and gives its terms in the same launch. A work-group takes STRIP columns.
kernel __attribute__((reqd_work_group_size(TURNING_GROUP_SIZE, 1, 1))) void
turn_filters(global FilterTerms *restrict terms, global uint4 *restrict filters, global const uint *restrict matrices,
             global const float *restrict scales, const TurnFiltersParams params) {
    local int sums[STRIP][TURNING_GROUP_SIZE * 4 / STRIP + 1];
    const uint item = get_local_id(0), word = item % (STRIP / 4), slot = item / (STRIP / 4);
    const uint slots = TURNING_GROUP_SIZE * 4 / STRIP, row_words = params.columns / 4, chunks = params.terms.chunks;
    uint batch = get_group_id(0);
    const uint left = peel(&batch, params.strips) * STRIP, column = left + 4 * word;
    const uint own = min(left + item, params.columns - 1);
    const uint padding = (uchar)params.terms.weights_zero_point * 0x1010101u;
    const float scale = scales[own * params.terms.scale_stride];
    matrices += batch * params.depth * row_words + column / 4;
    int steps[4] = {0};
    ROLLED for (uint at = slot; at < chunks && column < params.columns; at += slots) {
        uint rows[16];
        UNROLL for (int row = 0; row < 16; row++)
            rows[row] = 16 * at + row < params.depth ? matrices[(16 * at + row) * row_words] : padding;
        UNROLL for (int byte = 0; byte < 4; byte++) {
            uint4 chunk = 0;
            UNROLL for (int row = 0; row < 16; row++) fill_lane(uchar, chunk, row, rows[row] >> 8 * byte);
            filters[(batch * params.columns + column + byte) * chunks + at] = chunk;
            steps[byte] += steps_in(chunk, &params.terms);
        }
    }
    UNROLL for (int byte = 0; byte < 4; byte++) sums[4 * word + byte][slot] = steps[byte];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item >= STRIP || left + item >= params.columns) return;
    int sum = 0;
    UNROLL for (int other = 0; other < slots; other++) sum += sums[item][other];
    terms[batch * params.columns + own] = terms_from(sum, 0, scale, &params.terms);
}
