// Summarises the middle axis of [outer, length, inner] with a whole work-group. SRC and DST are the stored types.
// A column is LANES neighbouring elements of `inner`; with FOLDS they are neighbours along the axis instead.
#include "chunks.h"
#include "summaries.h"
#include "values.h"
#include "view.h"

#define GROUP_SIZE 256
#ifdef FOLDS
#define STATES 1
#else
#define STATES LANES
#endif

// A work-group is 2^across_bits columns wide and 2^along_bits deep, and stacked with the work-items left over.
// A long axis with few columns is cut into parts. A launch with `earlier_parts` merges so many summaries from `earlier`
// instead of reading values; one that `keeps_summaries` writes its own to `summaries` instead of a result.
typedef struct {
    uint earlier_parts;
    uint keeps_summaries;
    uint columns;
    uint length;
    uint part_length;
    uint across_bits;
    uint along_bits;
    Divisor inner;
    Divisor groups_per_part;
    Constants constants;
    Reading reading;
    Writing writing;
} ReduceParams;

INLINE void read_values(Value *values, global const SRC *src, uint chunk_index, Reading reading) {
    const uint4 chunk = load_aligned(src + (ulong)chunk_index * LANES, sizeof(SRC) * LANES);
#ifdef WHOLE
    UNROLL for (int lane = 0; lane < LANES; lane++) values[lane] = lane_of(SRC, chunk, lane) - reading.zero_point;
#else
    decode(SRC, values, chunk, REDUCTION == PROD ? reading : IN_STEPS(reading.zero_point), LANES);
#endif
}

#ifndef MAPS
INLINE void write_result(global DST *at, State state, const ReduceParams *params) {
#ifdef REAL_RESULT
    float real = result(state, params->constants);
#if defined(WHOLE) && defined(FLOAT_RESULT)
    real *= params->writing.scale;
#endif
    store_aligned(at, encode(DST, &real, params->writing, 1), sizeof(DST));
#else
    *at = PASTE(PASTE(convert_, DST), _sat)(result(state, params->constants));
#endif
}
#endif

/** Reduces an axis, or normalizes along it.
 *
 * @param[out] dst The result. Data types supported: S32/S64/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src The input. Data types supported: S32/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
reduce(global DST *restrict dst, global State *restrict summaries, global const SRC *restrict src,
       global const State *restrict earlier, const ReduceParams params) {
    local State shared[STATES][GROUP_SIZE];
    const Constants p = params.constants;
    const uint item = get_local_id(0), across = 1 << params.across_bits, along = 1 << params.along_bits;
    const uint depth = item >> params.across_bits & (along - 1);
    const uint stack = item >> (params.across_bits + params.along_bits);
    // A later launch starts with what the first read last, which the cache still holds.
    uint group = params.earlier_parts ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0);
    const uint part = peel(&group, params.groups_per_part);
    const uint column = group * (GROUP_SIZE >> params.along_bits) + stack * across + (item & (across - 1));
    const bool is_live = column < params.columns;
    uint outer = is_live ? column : 0;
    const uint inner = peel(&outer, params.inner), origin = outer * params.length * params.inner.value + inner;
    const uint start = part * params.part_length + depth;
    const uint stop = is_live ? min((part + 1) * params.part_length, params.length) : 0;
#define EACH_STATE UNROLL for (int lane = 0; lane < STATES; lane++)

    State states[STATES];
    EACH_STATE states[lane] = NOTHING;
    if (params.earlier_parts) {
        for (uint other = depth; is_live && other < params.earlier_parts; other += along) EACH_STATE {
            const State partial = earlier[(other * params.columns + column) * STATES + lane];
            states[lane] = merged(states[lane], partial, p);
        }
    } else {
        UNROLL_FOUR for (uint at = start; at < stop; at += along) {
            Value values[LANES];
            read_values(values, src, origin + at * params.inner.value, params.reading);
#ifdef FOLDS
            states[0] = absorbed(states[0], values, at * LANES, p);
#else
            EACH_STATE {
                const State one = single(values[lane], at, p);
                states[lane] = merged(states[lane], one, p);
            }
#endif
        }
    }

    // Each round merges up to eight summaries, for fewer barriers than a binary tree has.
    for (uint left = params.earlier_parts == 1 ? 1 : along; left > 1;) {
        const uint kept = max(left / 8, 1u);
        if (depth >= kept && depth < left) EACH_STATE shared[lane][item] = states[lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint other = kept; depth < kept && other < left; other += kept) EACH_STATE {
            const State next = shared[lane][item + other * across];
            states[lane] = merged(states[lane], next, p);
        }
        left = kept;
    }

    const bool is_last_word = !params.keeps_summaries;
    if (!is_last_word && depth == 0 && is_live)
        EACH_STATE summaries[(part * params.columns + column) * STATES + lane] = states[lane];

#ifdef MAPS
    if (depth == 0) EACH_STATE shared[lane][item] = finished(states[lane], p);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_STATE states[lane] = shared[lane][item - depth * across];
    // Backwards, because the cache holds what was read last.
    const uint count = is_last_word && start < stop ? (stop - start + along - 1) >> params.along_bits : 0;
    UNROLL_FOUR for (uint left = count; left > 0; left--) {
        const uint chunk_index = origin + (start + (left - 1) * along) * params.inner.value;
        float reals[LANES];
        read_values(reals, src, chunk_index, params.reading);
        UNROLL for (int lane = 0; lane < LANES; lane++) reals[lane] = mapped(reals[lane], states[lane % STATES], p);
        store_aligned(dst + (ulong)chunk_index * LANES, encode(DST, reals, params.writing, LANES), sizeof(DST) * LANES);
    }
#else
    if (is_last_word && depth == 0 && is_live)
        EACH_STATE write_result(dst + column * STATES + lane, states[lane], &params);
#endif
}
