// Summarises the middle axis of [outer, length, inner] with a whole work-group. SRC and DST are the stored types.
// A column is LANES neighbouring elements of `inner`; with FOLDS they are neighbours along the axis instead.
#include "chunks.h"
#include "link.h"
#include "summaries.h"
#include "tail.h"
#include "values.h"
#include "view.h"

#ifdef FOLDS
#define STATES 1
#else
#define STATES LANES
#endif

// A work-group is 2^across_bits columns wide and 2^along_bits deep, and stacked with the work-items left over.
// A long axis with few columns is cut into parts, whose summaries the group that finishes last merges. To map such an
// axis takes two launches: the first leaves each column's summary, and the second `has_summaries`.
typedef struct {
    uint has_summaries;
    uint groups;
    uint columns;
    uint length;
    uint part_length;
    uint across_bits;
    uint along_bits;
    Divisor inner;
    Divisor parts;
    Constants constants;
    Reading reading;
    Writing writing;
    Tail tail;
} ReduceParams;

#define EACH_STATE UNROLL for (int lane = 0; lane < STATES; lane++)

// Saying so lets the compiler work out once what depends on the count.
#ifdef COUNTS
#define SHARE_COUNT(states) EACH_STATE states[lane].count = states[0].count
#else
#define SHARE_COUNT(states)
#endif

INLINE void decode_values(Value *values, uint4 chunk, uint4 first_chunk, Reading reading) {
#ifdef WHOLE
    EACH_OF(LANES) values[lane] = lane_of(SRC, chunk, lane) - (Value)reading.zero_point;
#else
    decode(SRC, values, chunk, REDUCTION == PROD ? reading : IN_STEPS(reading.zero_point), LANES);
#endif
#ifdef from_first
    float firsts[LANES];
    decode(SRC, firsts, first_chunk, reading, LANES);
    EACH_OF(LANES) values[lane] = from_first(values[lane], firsts[lane % STATES]);
#endif
}

INLINE void absorb(State *states, uint4 chunk, uint4 first_chunk, uint at, const ReduceParams *params) {
    const Constants p = params->constants;
    Value values[LANES];
    decode_values(values, chunk, first_chunk, params->reading);
#ifdef FOLDS
    states[0] = absorbed(states[0], values, at * LANES, p);
#else
    SHARE_COUNT(states);
    EACH_STATE states[lane] = taking(states[lane], values[lane], at, p);
#endif
}

#ifdef MAPS
// A work-item holds its first chunks in registers, so that a short axis is read only once.
#define HELD 4

INLINE void write_mapped(global DST *dst, ulong at, uint4 chunk, uint4 first_chunk, const State *states,
                         const Leaves *leaves, const LeafRun *run, const ReduceParams *params) {
    const Constants p = params->constants;
    float reals[LANES];
    decode_values(reals, chunk, first_chunk, params->reading);
    EACH_OF(LANES) reals[lane] = mapped(reals[lane], states[lane % STATES], p);
    apply_terms(reals, leaves, run, LANES);
    store_aligned(dst + at, encode_numbers(DST, reals, params->writing, LANES), sizeof(DST) * LANES);
}
#else
#define HELD 0

INLINE void write_result(global DST *dst, uint at, State state, const Leaves *leaves, const ReduceParams *params) {
#ifdef REAL_RESULT
    float real = result(state, params->constants);
#if defined(WHOLE) && defined(FLOAT_RESULT)
    real *= params->writing.scale;
#endif
    apply_tail(&real, leaves, at, 1);
    store_aligned(dst + at, encode(DST, &real, params->writing, 1), sizeof(DST));
#else
    dst[at] = result(state, params->constants);
#endif
}
#endif

typedef union {
    State state;
    uint4 chunk;
    uint words[4];
} Packed;

// Merges the summaries of a column's work-items. Gives how far before this one lies an item that has the total.
INLINE uint merge_along(State *states, local State *shared, uint depth, const ReduceParams *params) {
    const Constants p = params->constants;
    const uint item = get_local_id(0);
    uint stride = 1 << params->across_bits, left = 1 << params->along_bits;
#if EXCHANGING_ITEMS > 1
    for (; left > 1 && stride < EXCHANGING_ITEMS; left /= 2, stride *= 2, depth /= 2) EACH_STATE {
        Packed other = {states[lane]};
        UNROLL for (int word = 0; word < sizeof(State) / 4; word++)
            other.words[word] = exchanged(other.words[word], stride);
        states[lane] = merged(states[lane], other.state, p);
    }
#endif
    // Each round merges up to eight summaries, for fewer barriers than a binary tree has.
    while (left > 1) {
        const uint kept = max(left / 8, 1u);
        if (depth >= kept && depth < left) EACH_STATE shared[lane * GROUP_SIZE + item] = states[lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint other = kept; depth < kept && other < left; other += kept) EACH_STATE {
            const State next = shared[lane * GROUP_SIZE + item + other * stride];
            states[lane] = merged(states[lane], next, p);
        }
        left = kept;
    }
    return depth * stride;
}

// Reads the chunks that are not held. The loads of a batch are all on their way before the first is waited for.
#define BATCH (IS_GPU ? 4 : 1)
#define IN_BATCHES(first, step, use)                                                                 \
    {                                                                                                \
        uint at = first, left = unheld;                                                              \
        ROLLED for (; left >= BATCH; left -= BATCH) {                                                \
            uint4 batch[BATCH];                                                                      \
            UNROLL for (int turn = 0; turn < BATCH; turn++) batch[turn] = CHUNK(at + turn * (step)); \
            UNROLL for (int turn = 0; turn < BATCH; turn++, at += step) {                            \
                const uint4 chunk = batch[turn];                                                     \
                use;                                                                                 \
            }                                                                                        \
        }                                                                                            \
        ROLLED for (; BATCH > 1 && left > 0; left--, at += step) {                                   \
            const uint4 chunk = CHUNK(at);                                                           \
            use;                                                                                     \
        }                                                                                            \
    }

// Floats do gain from a CPU runtime's vectorizing.
#ifndef WHOLE
#undef IN_CHUNKS
#define IN_CHUNKS
#endif

/** Reduces an axis, or normalizes along it.
 *
 * @param[out] dst The result. Data types supported: S32/S64/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16/U8/S8/U16/S16/U32/U64
 * @param[in]  src The input. Data types supported: S32/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16/U8/S8/U16/S16/U32/U64/S64
 */
kernel GROUPS_OF(GROUP_SIZE) IN_CHUNKS void
reduce(global DST *restrict dst, global uint4 *summaries, global uint *arrivals, global const SRC *restrict src,
       WITH_LEAVES const ReduceParams params LINKED) {
    const Leaves leaves = OWN_LEAVES;
    LOCAL_ARRAY(State, shared, STATES * GROUP_SIZE);
    const Constants p = params.constants;
    const uint item = get_local_id(0), across = 1 << params.across_bits, along = 1 << params.along_bits;
    const uint depth = item >> params.across_bits & (along - 1);
    const uint stack = item >> (params.across_bits + params.along_bits);
    // A second launch starts with what the first read last, which the cache still holds.
    uint group = params.has_summaries ? params.groups - 1 - GROUP_ID : GROUP_ID;
    const uint parts = params.parts.value, part = peel(&group, params.parts);
    const uint column = group * (GROUP_SIZE >> params.along_bits) + stack * across + (item & (across - 1));
    const bool is_live = column < params.columns;
    uint outer = is_live ? column : 0;
    const uint inner = peel(&outer, params.inner), origin = outer * params.length * params.inner.value + inner;
    const uint start = part * params.part_length + depth;
    const uint stop = is_live ? min((part + 1) * params.part_length, params.length) : 0;
#define OFFSET(at) ((ulong)(origin + (at) * params.inner.value) * LANES)
#define CHUNK(at) load_aligned(src + OFFSET(at), sizeof(SRC) * LANES)
#define SUMMARY(part) (summaries + ((part) * STATES + lane) * params.columns + column)
// Unrolled everywhere: left as a loop, PoCL 3.1 runs the loop after it for work-items that should skip that.
#define EACH_HELD _Pragma("unroll") for (uint turn = 0, at = start; turn < HELD; turn++, at += along) if (at < stop)
    AWAIT_INPUTS;

    const uint4 first_chunk = CHUNK(0);
    uint4 held[HELD + 1];
    LeafRun runs[HELD + 1];
    EACH_HELD held[turn] = CHUNK(at), load_leaves(runs + turn, &leaves, OFFSET(at), LANES);
    const uint past_held = start + HELD * along;
    const uint unheld = past_held < stop ? (stop - past_held + along - 1) >> params.along_bits : 0;

    State states[STATES];
    EACH_STATE states[lane] = NOTHING;
    uint to_total = 0;
    if (params.has_summaries) {
        if (is_live) EACH_STATE states[lane] = (Packed){.chunk = *SUMMARY(parts)}.state;
    } else {
        EACH_HELD absorb(states, held[turn], first_chunk, at, &params);
        IN_BATCHES(past_held, along, absorb(states, chunk, first_chunk, at, &params))
        to_total = merge_along(states, shared, depth, &params);
        if (parts > 1) {
            if (depth == 0 && is_live) EACH_STATE hand_over(SUMMARY(part), (Packed){states[lane]}.chunk);
            if (!arrives_last(arrivals + group, parts, (local uint *)shared)) return;
            EACH_STATE states[lane] = NOTHING;
            UNROLL_FOUR for (uint other = depth; other < (is_live ? parts : 0); other += along) EACH_STATE {
                const State partial = (Packed){.chunk = take_over(SUMMARY(other))}.state;
                states[lane] = merged(states[lane], partial, p);
            }
            merge_along(states, shared, depth, &params);
#ifdef MAPS
            if (depth == 0 && is_live) EACH_STATE *SUMMARY(parts) = (Packed){states[lane]}.chunk;
            return;
#endif
        }
    }

#ifdef MAPS
    if (!params.has_summaries && across * along > EXCHANGING_ITEMS) {
        if (to_total == 0) EACH_STATE shared[lane * GROUP_SIZE + item] = states[lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_STATE states[lane] = shared[lane * GROUP_SIZE + item - to_total];
    }
    EACH_STATE states[lane] = finished(states[lane], p);
#define WRITE_MAPPED(chunk, run) write_mapped(dst, OFFSET(at), chunk, first_chunk, states, &leaves, run, &params)
    EACH_HELD WRITE_MAPPED(held[turn], runs + turn);
    // Backwards, because the cache holds what was read last.
    IN_BATCHES(past_held + (unheld - 1) * along, -along,
               (load_leaves(runs + HELD, &leaves, OFFSET(at), LANES), WRITE_MAPPED(chunk, runs + HELD)))
#else
    if (depth == 0 && is_live) EACH_STATE write_result(dst, column * STATES + lane, states[lane], &leaves, &params);
#endif
}
