// What the host tells attention.cl, and what its two ways of computing share.
#include "floats.h"
#include "values.h"
#include "view.h"

#define LANES (16 / (int)sizeof(STORED))

// One matrix for each head of each batch.
typedef struct {
    uint row_stride;
    View heads;
} Matrices;

// Rows of the query, key and value are whole chunks. Query i sees the keys up to i + `past`.
// A row whose scores are all minus infinity gives `if_masked`. With `stores_pairs`, the result's rows start on words,
// and with `reads_mask_pairs` the mask's.
typedef struct {
    uint queries;
    uint keys;
    uint key_chunks;
    uint value_chunks;
    uint columns;
    uint past;
    uint mask_step;
    uint reads_mask_pairs;
    uint stores_pairs;
    uint part_keys;
    float scale;
    float if_masked;
    Divisor parts;
    Divisor query_blocks;
    Divisor column_blocks;
    Matrices query;
    Matrices key;
    Matrices value;
    Matrices mask;
    Matrices dst;
} AttentionParams;

// With few queries and many keys, tensor cores take the keys in parts, each in a work-group of its own.
typedef struct {
    uint number;
    global uint4 *partials;
    global uint *arrivals;
} Part;

// The matrices of a work-group's own head.
typedef struct {
    global STORED *dst;
    global const STORED *query;
    global const STORED *key;
    global const STORED *value;
    global const STORED *mask;
    Part part;
} Head;

#define ROW_OF(matrix, row) (head->matrix + (row) * params->matrix.row_stride)
#define CHUNK_OF(matrix, row, chunk) ((global const uint4 *)ROW_OF(matrix, row))[chunk]

INLINE uint keys_seen(const AttentionParams *params, uint row) { return min(row + params->past + 1, params->keys); }

INLINE float mask_of(const Head *head, const AttentionParams *params, uint row, uint key) {
    return HAS_MASK ? decode_one(STORED, ROW_OF(mask, row) + key * params->mask_step) : 0.0f;
}

// A product that overflowed may have had either sign, so it spoils its row. Scores that cannot overflow are counted
// in doublings, which saves a multiplication.
INLINE float score_of(float product, float scale, float mask) {
    if (HAS_WIDE_RANGE) return product * scale + (mask + 0 * product);
    return product * (scale * M_LOG2E_F) + mask * M_LOG2E_F;
}

// Weights are measured from the greatest score so far, once there is one.
INLINE float weight_of(float score, float greatest) {
    const float below = score - (greatest == -INFINITY ? 0 : greatest);
    return HAS_WIDE_RANGE ? quick_exp(below) : quick_exp2(below);
}

INLINE void store_result(const Head *head, const AttentionParams *params, uint row, uint column, float real) {
    if (column < params->columns)
        store_aligned(ROW_OF(dst, row) + column, encode(STORED, &real, (Writing){0}, 1), sizeof(STORED));
}

// The columns that one work-item computes of a row, without tensor cores.
#define RUN 4

INLINE void load_values(float *values, const Head *head, const AttentionParams *params, uint key, uint first) {
    const uint4 run = load_aligned(ROW_OF(value, key) + min(first, params->value_chunks * LANES - RUN), sizeof(STORED) * RUN);
    decode(STORED, values, run, (Reading){0}, RUN);
}

#ifdef WIDE_RANGE

INLINE CarefulSum careful_score(const Head *head, const AttentionParams *params, uint row, uint key) {
    CarefulSum sum = 0;
    ROLLED for (uint at = 0; at < params->key_chunks * LANES; at++)
        sum = with_product(sum, decode_one(STORED, ROW_OF(query, row) + at), decode_one(STORED, ROW_OF(key, key) + at));
    sum = with_product(sum * params->scale, mask_of(head, params, row, key), 1.0f);
    return (CarefulSum)(sum_of_products(sum), sum.y);
}

// Scores or sums of wide floats can overflow on the way to a result that fits. This computes a run of it again, slowly.
// Scores past the range are so far apart that only the greatest count.
INLINE void write_carefully(const Head *head, const AttentionParams *params, uint row, uint first) {
    CarefulSum greatest = -INFINITY;
    float total = 0, values[RUN], sums[RUN] = {0};
    ROLLED for (int pass = 0; pass < 3; pass++)
        ROLLED for (uint key = 0; key < keys_seen(params, row) && !isnan(total); key++) {
            const CarefulSum score = careful_score(head, params, row, key);
            const float weight = isfinite(greatest.x) ? exp(score.x - greatest.x) : score.y - greatest.y == 0;
            if (pass == 0) greatest = fmax(greatest, score), total = score.y < INFINITY ? 0 : NAN;
            else if (pass == 1) total += weight;
            else {
                load_values(values, head, params, key, first);
                EACH_OF(RUN) sums[lane] += weight / total * values[lane];
            }
        }
    const bool is_masked = greatest.y == -INFINITY && !isnan(total);
    ROLLED for (int at = 0; at < RUN; at++)
        store_result(head, params, row, first + at, is_masked ? params->if_masked : total > 0 ? sums[at] : NAN);
}

#endif
