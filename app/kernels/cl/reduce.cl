// Summarises the middle axis of [outer, length, inner] with a whole work-group. SRC and DST are the stored types.
// A column is LANES neighbouring elements of `inner`; with `folds` set they are neighbours along the axis instead.
#include "chunks.h"
#include "summaries.h"
#include "values.h"
#include "view.h"

#define GROUP_SIZE 256

// A long axis with few columns is cut into parts: one launch summarises each, and a second merges those summaries.
#define WHOLE_AXIS 0
#define SUMMARISE_PART 1
#define MERGE_PARTS 2

// A work-group is 2^across_bits columns wide and 2^along_bits deep, and stacked with the work-items left over.
typedef struct {
    uint phase;
    uint folds;
    uint columns;
    uint length;
    uint part_length;
    uint parts;
    uint across_bits;
    uint along_bits;
    Divisor inner;
    Divisor groups_per_part;
    Constants constants;
    Reading reading;
    Writing writing;
} ReduceParams;

INLINE void read_values(Value *values, global const SRC *src, uint chunk_index, Reading reading) {
    CHUNK_OF(SRC) chunk = {load_aligned(src + (ulong)chunk_index * LANES, sizeof(SRC) * LANES)};
    UNROLL for (int lane = 0; lane < LANES; lane++)
#ifdef WHOLE
        values[lane] = chunk.lanes[lane] - reading.zero_point;
#else
        values[lane] = decode(SRC, chunk.lanes[lane], reading);
#endif
}

#if defined(WHOLE) && defined(FLOAT_RESULT)
#define stored(value) encode(DST, (float)(value) * params.writing.scale, params.writing)
#elif defined(REAL_RESULT)
#define stored(value) encode(DST, (float)(value), params.writing)
#else
#define stored(value) PASTE(PASTE(convert_, DST), _sat)(value)
#endif

/** Reduces an axis, or normalizes along it.
 *
 * @param[out] dst The result. Data types supported: S32/S64/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src The input. Data types supported: S32/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
reduce(global DST *restrict dst, global State *restrict partials, global const SRC *restrict src,
       const ReduceParams params) {
    local State shared[LANES][GROUP_SIZE];
    const Constants p = params.constants;
    const uint item = get_local_id(0), across = 1 << params.across_bits, along = 1 << params.along_bits;
    const uint depth = item >> params.across_bits & (along - 1), stack = item >> (params.across_bits + params.along_bits);
    // The second launch starts with what the first read last, which the cache still holds.
    uint group = params.phase == MERGE_PARTS ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0);
    const uint part = peel(&group, params.groups_per_part);
    const uint column = group * (GROUP_SIZE >> params.along_bits) + stack * across + (item & (across - 1));
    const bool is_live = column < params.columns;
    uint outer = is_live ? column : 0;
    const uint inner = peel(&outer, params.inner), origin = outer * params.length * params.inner.value + inner;
    const uint start = part * params.part_length + depth;
    const uint stop = is_live ? min((part + 1) * params.part_length, params.length) : 0;
    const int lanes = params.folds ? 1 : LANES;

    State states[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) states[lane] = NOTHING;
    if (params.phase == MERGE_PARTS) {
        for (uint other = depth; is_live && other < params.parts; other += along)
            UNROLL for (int lane = 0; lane < LANES; lane++) if (lane < lanes) {
                const State partial = partials[(other * params.columns + column) * LANES + lane];
                states[lane] = merged(states[lane], partial);
            }
    } else {
        UNROLL_FOUR for (uint at = start; at < stop; at += along) {
            Value values[LANES];
            read_values(values, src, origin + at * params.inner.value, params.reading);
            UNROLL for (int lane = 0; lane < LANES; lane++) {
                const State one = single(values[lane], params.folds ? at * LANES + lane : at, p);
                states[lane] = merged(states[lane], one);
            }
        }
        if (params.folds) UNROLL for (int lane = 1; lane < LANES; lane++) states[0] = merged(states[0], states[lane]);
    }

    // Each round merges up to four summaries, which halves the barriers of a binary tree.
    for (uint left = along; left > 1;) {
        const uint kept = max(left / 4, 1u);
        if (depth >= kept && depth < left)
            UNROLL for (int lane = 0; lane < LANES; lane++) if (lane < lanes) shared[lane][item] = states[lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint other = kept; depth < kept && other < left; other += kept)
            UNROLL for (int lane = 0; lane < LANES; lane++) if (lane < lanes) {
                const State next = shared[lane][item + other * across];
                states[lane] = merged(states[lane], next);
            }
        left = kept;
    }

    const bool is_last_word = params.phase != SUMMARISE_PART;
    if (!is_last_word && depth == 0 && is_live)
        UNROLL for (int lane = 0; lane < LANES; lane++) partials[(part * params.columns + column) * LANES + lane] = states[lane];

#ifdef MAPS
    if (depth == 0)
        UNROLL for (int lane = 0; lane < LANES; lane++) if (lane < lanes) shared[lane][item] = finished(states[lane], p);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int lane = 0; lane < LANES; lane++) states[lane] = shared[params.folds ? 0 : lane][item - depth * across];
    const uint end = is_last_word ? stop : 0;
    UNROLL_FOUR for (uint at = start; at < end; at += along) {
        const uint chunk_index = origin + at * params.inner.value;
        Value values[LANES];
        read_values(values, src, chunk_index, params.reading);
        CHUNK_OF(DST) chunk = {(uint4)0};
        UNROLL for (int lane = 0; lane < LANES; lane++) chunk.lanes[lane] = stored(mapped(values[lane], states[lane], p));
        store_aligned(dst + (ulong)chunk_index * LANES, chunk.bits, sizeof(DST) * LANES);
    }
#else
    if (is_last_word && depth == 0 && is_live)
        UNROLL for (int lane = 0; lane < LANES; lane++) if (lane < lanes)
            dst[column * lanes + lane] = stored(result(states[lane], p));
#endif
}
