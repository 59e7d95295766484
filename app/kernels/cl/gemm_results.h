// The epilogue of gemm.cl: from sums to stored results, with bias, activation and requantization fused.
#include "filter_terms.h"
#include "gemm_params.h"

#ifdef QUANTIZED
typedef FilterTerms Extra;
typedef FilterTerms Terms;
#define terms_of(extras, filter, params) (extras)[filter]
// Integer sums may wrap on the way; the planner sees to it that the total fits.
#define WRAPPING PASTE(u, SUM)
INLINE float real_of(SUM sum, SUM row_sum, FilterTerms terms, int weights_zero_point) {
    const WRAPPING correction = SUMS_ROWS ? (WRAPPING)row_sum * weights_zero_point : 0;
    return (float)(SUM)((WRAPPING)sum + (WRAPPING)terms.offset - correction) * terms.scale + terms.rest;
}
#else
typedef STORED Extra;
typedef float Terms;
#define terms_of(extras, filter, params) ((params)->has_bias ? decode_one(STORED, (extras) + (filter)) : 0.0f)
#define real_of(sum, row_sum, bias, weights_zero_point) ((sum) + (bias))
#endif

// Each work-item fetches a few columns' terms before the product, and then shares them.
#define HELD_TERMS ((TILE_COLUMNS + GROUP_SIZE - 1) / GROUP_SIZE)
#define EACH_HELD_TERM \
    UNROLL for (uint at = 0, line = get_local_id(0) % TILE_COLUMNS; at < HELD_TERMS; at++, line += GROUP_SIZE)

INLINE void fetch_terms(Terms *held, global const Extra *extras, const GemmParams *params, uint first_column) {
    EACH_HELD_TERM held[at] = terms_of(extras, min(first_column + column_in(line), params->columns - 1), params);
}

INLINE void share_terms(local Terms *terms, const Terms *held) {
    if (get_local_id(0) < TILE_COLUMNS) EACH_HELD_TERM terms[line] = held[at];
}

INLINE uint row_offset(const GemmParams *params, uint row) {
    const uint across = peel(&row, params->across.pixels) * params->across.dst_stride;
    const uint down = peel(&row, params->down.pixels) * params->down.dst_stride;
    return row * params->dst_image_stride + down + across;
}

#define OWN_TOP (TEAM_TOP + get_local_id(0) / 32 % TEAM * 16 + (uint)get_local_id(0) % 32 / 4)
#define EACH_ROW UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++)
#define ROW (first_row + i / 2 * 16 * TEAM + i % 2 * 8)

#if TURNS
// Four neighbouring work-items, each with one word of each of four runs, end up with one whole run each.
INLINE uint4 traded(uint4 words) {
#define TRADE(bit, low, high)                                     \
    {                                                             \
        const bool is_upper = get_local_id(0) & bit;              \
        const uint got = exchanged(is_upper ? low : high, bit);   \
        low = is_upper ? got : low, high = is_upper ? high : got; \
    }
    TRADE(1, words.x, words.y) TRADE(1, words.z, words.w) TRADE(2, words.x, words.z) TRADE(2, words.y, words.w)
    return words;
}
#endif

// Stores each row's run, `piece` results at a time.
INLINE void store_runs(global STORED *dst, const uint *offsets, const uint4 *runs, const GemmParams *params,
                       uint first_row, uint column, const int piece) {
    const uint stride = piece == 1 ? params->column_stride : 1;
    UNROLL for (int k = 0; k < RUN; k += piece)
        EACH_ROW if (ROW < params->rows & column + k < params->columns)
            store_aligned(dst + (offsets[i] + (column + k) * stride), from_byte(runs[i], k * sizeof(STORED)),
                          piece * sizeof(STORED));
}

// The leaves of a tail are loaded so many runs ahead, since a load that follows a store would be waited for.
#define LEAF_BUDGET (REGISTERS >= 168 ? 8 : 4)
#define RUNS_AHEAD (LEAVES && LEAF_BUDGET > 2 * ROW_BLOCKS * LEAVES ? LEAF_BUDGET / (2 * ROW_BLOCKS * LEAVES + !LEAVES) : 1)
#define LOADS_LEAVES_EARLY (TEAM > 1 && LEAVES && LEAF_BUDGET >= 2 * ROW_BLOCKS * LEAVES)
#define OWN_COLUMN(owned) (first_column + TEAM_LEFT + owned_column(get_local_id(0) % 4, owned))

// Where a work-item's rows start in the result, and the leaves of its next runs.
typedef struct {
    uint offsets[2 * ROW_BLOCKS];
    LeafRun runs[RUNS_AHEAD][2 * ROW_BLOCKS];
} Rows;

INLINE void load_run(Rows *rows, const Leaves *leaves, uint first_column, const int run) {
    if (run * RUN < OWNED_COLUMNS)
        EACH_ROW load_leaves(&rows->runs[run % RUNS_AHEAD][i], leaves, rows->offsets[i] + OWN_COLUMN(run * RUN), RUN);
}

INLINE void begin_results(Rows *rows, const Leaves *leaves, const GemmParams *params, uint first_row,
                          uint first_column) {
    first_row += OWN_TOP;
    if (MOSTLY(params->is_dense)) EACH_ROW rows->offsets[i] = ROW * params->row_stride;
    else EACH_ROW rows->offsets[i] = row_offset(params, ROW);
    UNROLL for (int run = 0; run < RUNS_AHEAD; run++) load_run(rows, leaves, first_column, run);
}

INLINE void write_results(global STORED *dst, const Sums *from, local const Terms *terms, const Leaves *leaves,
                          Rows *rows, const GemmParams *params, uint first_row, uint first_column) {
    first_row += OWN_TOP;
    terms += TEAM_LEFT + get_local_id(0) % 4 * 2;
    UNROLL for (int owned = 0; owned < OWNED_COLUMNS; owned += RUN) {
        float reals[2 * ROW_BLOCKS * RUN];
        UNROLL for (int k = 0; k < RUN; k++) {
            const Terms own = terms[(owned + k) / 2 * 8 + k % 2];
            EACH_ROW reals[i * RUN + k] = real_of(from->sums[i / 2][(owned + k) / 2][i % 2 * 2 + k % 2],
                                                  from->row_sums[i / 2][i % 2 * 2], own, params->weights_zero_point);
        }
        activate(reals, params->writing, 2 * ROW_BLOCKS * RUN);
        EACH_ROW apply_terms(reals + i * RUN, leaves, &rows->runs[owned / RUN % RUNS_AHEAD][i], RUN);
        load_run(rows, leaves, first_column, owned / RUN + RUNS_AHEAD);
        uint4 runs[2 * ROW_BLOCKS];
        EACH_ROW runs[i] = encode_numbers(STORED, reals + i * RUN, params->writing, RUN);
#if TURNS
        EACH_ROW runs[i] = traded(runs[i]);
#endif
#define STORE_RUNS(piece) store_runs(dst, rows->offsets, runs, params, first_row, OWN_COLUMN(owned), piece)
        if (MOSTLY(params->piece >= RUN)) STORE_RUNS(RUN);
        else if (IS_GPU && RUN > 2 && params->piece == RUN / 2) STORE_RUNS(RUN / 2);
        else if (IS_GPU && RUN > 4 && params->piece == RUN / 4) STORE_RUNS(RUN / 4);
        else STORE_RUNS(1);
    }
}
