// Folds zero points, scales and biases of a quantized product into one FilterTerms per filter. With resident weights
// it runs once. The sum of (a - za)(w - zw) is the sum of a * w, less zw * sum(a), less za * sum(w - zw).
#include "chunks.h"
#include "filter_terms.h"

#define GROUP_SIZE 64

typedef struct {
    uint chunks;
    int src_zero_point;
    int weights_zero_point;
    uint scale_stride;
    uint has_bias;
} FilterTermsParams;

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
filter_terms(global FilterTerms *restrict terms, global const uint4 *restrict weights, global const BIAS *restrict bias,
             global const float *restrict scales, const FilterTermsParams params) {
    local long sums[GROUP_SIZE];
    const uint filter = get_group_id(0), item = get_local_id(0);
    long sum = 0;
    for (uint at = item; params.src_zero_point && at < params.chunks; at += GROUP_SIZE) {
        const uint4 chunk = weights[(ulong)filter * params.chunks + at];
        int part = 0;
        UNROLL for (int lane = 0; lane < 16 / sizeof(WEIGHTS); lane++)
            part += lane_of(WEIGHTS, chunk, lane) - params.weights_zero_point;
        sum += part;
    }
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0) return;
    for (int other = 1; other < GROUP_SIZE; other++) sum += sums[other];

    // The bias joins the sum as far as that cannot overflow; floats carry whatever is left of it.
    const long offset = params.has_bias ? bias[filter] : 0, room = 1l << (8 * sizeof(SUM) - 2);
    const long exact = clamp(offset, -room, room);
    const float scale = scales[filter * params.scale_stride];
    terms[filter] = (FilterTerms){(SUM)(exact - sum * params.src_zero_point), scale, (float)(offset - exact) * scale};
}
