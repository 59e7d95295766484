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

#define EACH_STATE UNROLL for (int lane = 0; lane < STATES; lane++)

INLINE void decode_values(Value *values, uint4 chunk, Reading reading) {
#ifdef WHOLE
    UNROLL for (int lane = 0; lane < LANES; lane++) values[lane] = lane_of(SRC, chunk, lane) - reading.zero_point;
#else
    decode(SRC, values, chunk, REDUCTION == PROD ? reading : IN_STEPS(reading.zero_point), LANES);
#endif
}

INLINE void absorb(State *states, uint4 chunk, uint at, const ReduceParams *params) {
    const Constants p = params->constants;
    Value values[LANES];
    decode_values(values, chunk, params->reading);
#ifdef FOLDS
    states[0] = absorbed(states[0], values, at * LANES, p);
#else
    EACH_STATE {
        const State one = single(values[lane], at, p);
        states[lane] = merged(states[lane], one, p);
    }
#endif
}

#ifdef MAPS
// A work-item holds its first chunks in registers, so that a short axis is read only once.
#define HELD 4

INLINE void write_mapped(global DST *at, uint4 chunk, const State *states, const ReduceParams *params) {
    const Constants p = params->constants;
    float reals[LANES];
    decode_values(reals, chunk, params->reading);
    EACH_OF(LANES) reals[lane] = mapped(reals[lane], states[lane % STATES], p);
    store_aligned(at, encode(DST, reals, params->writing, LANES), sizeof(DST) * LANES);
}
#else
#define HELD 0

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
#define OFFSET(at) ((ulong)(origin + (at) * params.inner.value) * LANES)
#define CHUNK(at) load_aligned(src + OFFSET(at), sizeof(SRC) * LANES)
// Unrolled everywhere: left as a loop, PoCL 3.1 runs the loop after it for work-items that should skip that.
#define EACH_HELD _Pragma("unroll") for (uint turn = 0, at = start; turn < HELD; turn++, at += along) if (at < stop)

    uint4 held[HELD + 1];
    EACH_HELD held[turn] = CHUNK(at);
    const uint past_held = start + HELD * along;

    State states[STATES];
    EACH_STATE states[lane] = NOTHING;
    if (params.earlier_parts) {
        for (uint other = depth; is_live && other < params.earlier_parts; other += along) EACH_STATE {
            const State partial = earlier[(other * params.columns + column) * STATES + lane];
            states[lane] = merged(states[lane], partial, p);
        }
    } else {
        EACH_HELD absorb(states, held[turn], at, &params);
        UNROLL_FOUR for (uint at = past_held; at < stop; at += along) absorb(states, CHUNK(at), at, &params);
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
    if (!is_last_word) return;
    EACH_HELD write_mapped(dst + OFFSET(at), held[turn], states, &params);
    // Backwards, because the cache holds what was read last.
    const uint count = past_held < stop ? (stop - past_held + along - 1) >> params.along_bits : 0;
    UNROLL_FOUR for (uint left = count; left > 0; left--) {
        const uint at = past_held + (left - 1) * along;
        write_mapped(dst + OFFSET(at), CHUNK(at), states, &params);
    }
#else
    if (is_last_word && depth == 0 && is_live)
        EACH_STATE write_result(dst + column * STATES + lane, states[lane], &params);
#endif
}
