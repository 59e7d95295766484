// Attention on tensor cores, for heads of up to HEAD_CHUNKS chunks. A warp holds the scores and sums of 16 queries
// in registers: of each block of 16 x 8, work-item 4g + t has rows g and g + 8, and columns 2t and 2t + 1.
// Keys and values pass through a ring of STAGES in local memory, BLOCK_KEYS at a time.
#include "wgmma.h"

#define BLOCK_CHUNKS (BLOCK_KEYS * HEAD_CHUNKS)
#define RING_CHUNKS (2 * STAGES * BLOCK_CHUNKS)
#define ROW(lower) (top + item / 4 + (lower) * 8)
#define READ_ROW(lower) min(ROW(lower), params->queries - 1)
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)

// A block lies in panels of eight chunks across. Eight rows in turn put a chunk in eight memory banks.
INLINE uint place_of(uint row, uint chunk) { return (chunk / 8 * BLOCK_KEYS + row) * 8 + (chunk % 8 ^ row % 8); }

#define START_BLOCK(to, matrix, start, count, chunks)                                              \
    EACH(pass, BLOCK_CHUNKS / GROUP_SIZE) {                                                        \
        const uint chunk = get_local_id(0) % HEAD_CHUNKS;                                          \
        const uint line = pass * (GROUP_SIZE / HEAD_CHUNKS) + (uint)get_local_id(0) / HEAD_CHUNKS; \
        start_copy(to + place_of(line, chunk), &CHUNK_OF(matrix, start + line, chunk),             \
                   start + line < params->count & chunk < params->chunks, false);                  \
    }

INLINE void start_stage(local uint4 *stage, const Head *head, const AttentionParams *params, uint start, uint end) {
    if (start < end) {
        START_BLOCK(stage, key, start, keys, key_chunks)
        START_BLOCK(stage + BLOCK_CHUNKS, value, start, keys, value_chunks)
    }
    end_stage();
}

// score_keys() and add_values() may go on until FINISH. Each of the `weights` is 16 keys.
#ifdef HOPPER

// `left` is the descriptor a, or the four registers of `words`. `flags` begin with whether to add to the sums.
#define MULTIPLY_PANEL(sums, left, left_panel, words, right_panel, flags)                                              \
    {                                                                                                                  \
        uint a = 1 << 16 | local_address(left_panel) / 16, b = 1 << 16 | local_address(right_panel) / 16;              \
        __asm__ volatile(SM_90A "{.reg .b64 a, b; mov.b64 a, {%0, " LINES_OF_128 "}; mov.b64 b, {%1, " LINES_OF_128 "};" \
                                "wgmma.mma_async.sync.aligned.m64n64k16.f32." TEXT(MMA_TYPES) " {" PLACES_64 "}, "     \
                                left ", b, " flags ";}"                                                                \
                         : "+r"(a), "+r"(b), SUMS_64(sums)                                                             \
                         : "r"((words).x), "r"((words).y), "r"((words).z), "r"((words).w));                            \
    }

// The queries are one more block. Held in registers across the loop, CUDA 13.0's assembler may overwrite them.
#define LOCAL_CHUNKS (RING_CHUNKS + BLOCK_CHUNKS)
typedef local uint4 *Queries;

INLINE void start_queries(Queries *queries, local uint4 *room, const Head *head, const AttentionParams *params,
                          uint first_row) {
    *queries = room;
    START_BLOCK(room, query, first_row, queries, key_chunks)
}

INLINE void score_keys(float scores[][4], const Queries queries, local const uint4 *keys) {
#define SCORE(at, adds) \
    MULTIPLY_PANEL(scores, "a", queries + place_of(0, 2 * at), (uint4)0, keys + place_of(0, 2 * at), #adds ", 1, 1, 0, 0")
    begin_products();
    SCORE(0, 0)
    EACH(at, HEAD_CHUNKS / 2) if (at) SCORE(at, 1)
    end_products();
}

INLINE void add_values(float sums[][4], const uint4 *weights, local const uint4 *values) {
    EACH(j, HEAD_CHUNKS) EACH(k, 4) AFTER_PRODUCTS(sums[j][k]);
    begin_products();
    EACH(at, BLOCK_KEYS / 16) EACH(j, HEAD_CHUNKS / 8)
        MULTIPLY_PANEL(sums + 8 * j, "{%34, %35, %36, %37}", values, weights[at],
                       values + place_of(16 * at, 8 * j), "1, 1, 1, 1")
    end_products();
}

#define FINISH(sums, count) await_products_but(0); EACH(j, count) EACH(k, 4) AFTER_PRODUCTS(sums[j][k])

#else

#define LOCAL_CHUNKS RING_CHUNKS
typedef uint4 Queries[HEAD_CHUNKS / 2];

INLINE void start_queries(Queries *queries, local uint4 *room, const Head *head, const AttentionParams *params,
                          uint first_row) {
    const uint item = get_local_id(0) % 32, top = first_row + get_local_id(0) / 32 * 16;
#define PAIR(lower, chunk) \
    (chunk < params->key_chunks ? ((global const uint *)&CHUNK_OF(query, READ_ROW(lower), chunk))[item % 4] : 0)
    EACH(at, HEAD_CHUNKS / 2)
        (*queries)[at] = (uint4)(PAIR(0, 2 * at), PAIR(1, 2 * at), PAIR(0, 2 * at + 1), PAIR(1, 2 * at + 1));
}

INLINE void score_keys(float scores[][4], const Queries queries, local const uint4 *keys) {
    const uint item = get_local_id(0) % 32;
    EACH(at, HEAD_CHUNKS / 2) EACH(j, BLOCK_KEYS / 16) {
        const uint4 blocks = load_blocks(keys + place_of(16 * j + item % 8 + item / 16 * 8, 2 * at + item / 8 % 2), false);
        multiply_blocks(scores[2 * j], queries[at], blocks.xy);
        multiply_blocks(scores[2 * j + 1], queries[at], blocks.zw);
    }
}

INLINE void add_values(float sums[][4], const uint4 *weights, local const uint4 *values) {
    const uint item = get_local_id(0) % 32;
    EACH(at, BLOCK_KEYS / 16) EACH(j, HEAD_CHUNKS / 2) {
        const uint4 blocks = load_blocks(values + place_of(16 * at + item % 16, 2 * j + item / 16), true);
        multiply_blocks(sums[2 * j], weights[at], blocks.xy);
        multiply_blocks(sums[2 * j + 1], weights[at], blocks.zw);
    }
}

#define FINISH(sums, count)
#define show_stage_to_tensor_cores()

#endif

INLINE float of_neighbour(float value, uint bit) { return as_float(exchanged(as_uint(value), bit)); }
INLINE uint pair_of(const float *reals) { return encode(STORED, reals, (Writing){0}, 2).x; }

#define KEY (start + 8 * j + left + k % 2)

// A word for each pair of a block's scores.
INLINE void load_masks(uint masks[][2], const Head *head, const AttentionParams *params, uint top, uint start) {
    const uint item = get_local_id(0) % 32, left = item % 4 * 2;
    if (MOSTLY(params->reads_mask_pairs)) {
        EACH(j, BLOCK_KEYS / 8) EACH(i, 2) {
            global const uint *pairs = (global const uint *)(ROW_OF(mask, READ_ROW(i)) + (start + left));
            masks[j][i] = start + 8 * j + left < params->keys ? pairs[4 * j] : 0;
        }
    } else {
        EACH(j, BLOCK_KEYS / 8) EACH(i, 2) {
            masks[j][i] = 0;
            EACH(k, 2) masks[j][i] |= (KEY < params->keys ? ROW_OF(mask, READ_ROW(i))[KEY * params->mask_step] : 0u) << 16 * k;
        }
    }
}

// The group that finishes last merges the parts, in order.
INLINE bool merges_parts(float sums[][4], float *greatest, float *totals, Part part, uint parts, local uint4 *memory,
                         bool has_rows) {
#define PARTIAL(number, j) (part.partials + ((number) * PARTIAL_CHUNKS + j) * GROUP_SIZE + get_local_id(0))
    if (has_rows) {
        EACH(j, HEAD_CHUNKS) hand_over(PARTIAL(part.number, j), encode_float(sums[j], (Writing){0}, 4));
        hand_over(PARTIAL(part.number, HEAD_CHUNKS), as_uint4((float4)(greatest[0], greatest[1], totals[0], totals[1])));
    }
    if (!arrives_last(part.arrivals, parts, (local uint *)memory)) return false;
    EACH(i, 2) greatest[i] = -INFINITY, totals[i] = 0;
    EACH(j, HEAD_CHUNKS) EACH(k, 4) sums[j][k] = 0;
    ROLLED for (uint other = 0; has_rows && other < parts; other++) {
        uint4 chunks[PARTIAL_CHUNKS];
        EACH(j, PARTIAL_CHUNKS) chunks[j] = take_over(PARTIAL(other, j));
        EACH(i, 2) {
            const float theirs = lane_of(float, chunks[HEAD_CHUNKS], i), both = fmax(greatest[i], theirs);
            const float kept = weight_of(greatest[i], both), added = weight_of(theirs, both);
            greatest[i] = both, totals[i] = totals[i] * kept + lane_of(float, chunks[HEAD_CHUNKS], 2 + i) * added;
            EACH(j, HEAD_CHUNKS) EACH(k, 2)
                sums[j][2 * i + k] = sums[j][2 * i + k] * kept + lane_of(float, chunks[j], 2 * i + k) * added;
        }
    }
    return true;
}

INLINE void attend(const Head *head, const AttentionParams *params, local uint4 *stages, uint first_row, uint first) {
    const uint item = get_local_id(0) % 32, top = first_row + get_local_id(0) / 32 * 16, left = item % 4 * 2;
    const uint begin = head->part.number * params->part_keys;
    const uint end = min(keys_seen(params, first_row + BLOCK_ROWS - 1), begin + params->part_keys);
    Queries queries;
    start_queries(&queries, stages + RING_CHUNKS, head, params, first_row);
    uint masks[BLOCK_KEYS / 8][2];
    if (HAS_MASK) load_masks(masks, head, params, top, begin);
    ROLLED for (uint at = 0; at < STAGES - 1; at++)
        start_stage(stages + at * 2 * BLOCK_CHUNKS, head, params, begin + at * BLOCK_KEYS, end);

    float greatest[2] = {-INFINITY, -INFINITY}, totals[2] = {0, 0}, sums[HEAD_CHUNKS][4] = {{0}};
    uint stage = 0, free_stage = RING_CHUNKS - 2 * BLOCK_CHUNKS;
    ROLLED for (uint start = begin; start < end; start += BLOCK_KEYS) {
#define EACH_SCORE EACH(j, BLOCK_KEYS / 8) EACH(k, 4)
        await_all_but(STAGES - 2);
        show_stage_to_tensor_cores();
        barrier(CLK_LOCAL_MEM_FENCE);
        float scores[BLOCK_KEYS / 8][4] = {{0}};
        score_keys(scores, queries, stages + stage);
        start_stage(stages + free_stage, head, params, start + (STAGES - 1) * BLOCK_KEYS, end);
        FINISH(scores, BLOCK_KEYS / 8);
        EACH_SCORE {
            const float mask = HAS_MASK ? PASTE(first_of_, STORED)((uint4)(masks[j][k / 2] >> 16 * (k % 2))) : 0.0f;
            scores[j][k] = score_of(scores[j][k], params->scale, mask);
        }
        if (HAS_MASK && start + BLOCK_KEYS < end) load_masks(masks, head, params, top, start + BLOCK_KEYS);
        if (start + BLOCK_KEYS > keys_seen(params, top))
            EACH_SCORE if (KEY >= keys_seen(params, ROW(k / 2))) scores[j][k] = -INFINITY;

        float kept[2] = {greatest[0], greatest[1]};
        EACH_SCORE greatest[k / 2] = fmax(greatest[k / 2], scores[j][k]);
        EACH(i, 2) {
            EACH(bit, 2) greatest[i] = fmax(greatest[i], of_neighbour(greatest[i], 1 << bit));
            totals[i] *= kept[i] = weight_of(kept[i], greatest[i]);
        }
        EACH_SCORE totals[k / 2] += scores[j][k] = weight_of(scores[j][k], greatest[k / 2]);
        EACH(j, HEAD_CHUNKS) EACH(k, 4) sums[j][k] *= kept[k / 2];

        uint4 weights[BLOCK_KEYS / 16];
        EACH(at, BLOCK_KEYS / 16) {
            const float *low = scores[2 * at], *high = scores[2 * at + 1];
            weights[at] = (uint4)(pair_of(low), pair_of(low + 2), pair_of(high), pair_of(high + 2));
        }
        add_values(sums, weights, stages + stage + BLOCK_CHUNKS);
        FINISH(sums, HEAD_CHUNKS);
        free_stage = stage, stage = stage + 2 * BLOCK_CHUNKS == RING_CHUNKS ? 0 : stage + 2 * BLOCK_CHUNKS;
    }

    // A part that saw no key has not waited for its queries.
    await_all_but(0);
    const uint parts = params->parts.value;
    if (RARELY(parts > 1) && !merges_parts(sums, greatest, totals, head->part, parts, stages, ROW(0) < params->queries))
        return;

    uint spoiled = 0;
    EACH(i, 2) {
        EACH(bit, 2) totals[i] += of_neighbour(totals[i], 1 << bit);
        const float share = quick_divide(1.0f, totals[i]);
        float zero = 0;
        EACH(j, HEAD_CHUNKS) EACH(k, 2) zero += 0 * (sums[j][2 * i + k] *= share);
        if (HAS_WIDE_RANGE) {
            EACH(bit, 2) zero += of_neighbour(zero, 1 << bit);
            spoiled |= (uint)isnan(zero) << i;
        }
        if (RARELY(totals[i] == 0)) EACH(j, HEAD_CHUNKS) EACH(k, 2) sums[j][2 * i + k] = params->if_masked;
        if (ROW(i) >= params->queries || spoiled >> i) continue;
        if (MOSTLY(params->stores_pairs)) {
            EACH(j, HEAD_CHUNKS) if (8 * j + left < params->columns)
                *(global uint *)(ROW_OF(dst, ROW(i)) + 8 * j + left) = pair_of(sums[j] + 2 * i);
        } else {
            EACH(j, HEAD_CHUNKS) EACH(k, 2) store_result(head, params, ROW(i), 8 * j + left + k, sums[j][2 * i + k]);
        }
    }
#ifdef WIDE_RANGE
    ROLLED for (int i = 0; RARELY(spoiled) && i < 2; i++)
        ROLLED for (first = item % 4 * RUN; first < params->columns; first += 4 * RUN)
            if (spoiled >> i & 1 && ROW(i) < params->queries) write_carefully(head, params, ROW(i), first);
#endif
}
