// Attention on tensor cores, for heads of up to HEAD_CHUNKS chunks. A warp holds 16 queries, their scores and their
// sums in registers: of each block of 16 x 8, work-item 4g + t has rows g and g + 8, and columns 2t and 2t + 1.
// Keys and values pass through two stages of local memory.
#include "mma.h"

#define BLOCK_CHUNKS 512
#define BLOCK_KEYS (BLOCK_CHUNKS / HEAD_CHUNKS)
#define LOCAL_CHUNKS (4 * BLOCK_CHUNKS)
#define EACH(index, count) UNROLL for (int index = 0; index < (count); index++)

// Eight rows in turn put the same chunk in eight different memory banks.
INLINE uint place_of(uint row, uint chunk) { return row * HEAD_CHUNKS + (chunk ^ row % 8); }

INLINE void start_stage(local uint4 *stage, const Head *head, const AttentionParams *params, uint start) {
    const uint chunk = get_local_id(0) % HEAD_CHUNKS;
    EACH(pass, BLOCK_CHUNKS / GROUP_SIZE) {
        const uint line = (pass * GROUP_SIZE + (uint)get_local_id(0)) / HEAD_CHUNKS, key = start + line;
        local uint4 *to = stage + place_of(line, chunk);
        start_copy(to, &CHUNK_OF(key, key, chunk), key < params->keys & chunk < params->key_chunks, false);
        start_copy(to + BLOCK_CHUNKS, &CHUNK_OF(value, key, chunk), key < params->keys & chunk < params->value_chunks, false);
    }
    end_stage();
}

INLINE float of_neighbour(float value, uint bit) { return as_float(exchanged(as_uint(value), bit)); }
INLINE uint pair_of(const float *reals) { return encode(STORED, reals, (Writing){0}, 2).x; }

INLINE void attend(const Head *head, const AttentionParams *params, local uint4 *stages, uint first_row, uint first) {
    const uint item = get_local_id(0) % 32, top = first_row + get_local_id(0) / 32 * 16, left = item % 4 * 2;
    const uint end = keys_seen(params, first_row + BLOCK_ROWS - 1), own_end = keys_seen(params, top + 15);
#define ROW(lower) (top + item / 4 + (lower) * 8)
#define READ_ROW(lower) min(ROW(lower), params->queries - 1)
    start_stage(stages, head, params, 0);
    uint queries[HEAD_CHUNKS][2];
    EACH(chunk, HEAD_CHUNKS) EACH(i, 2)
        queries[chunk][i] =
            chunk < params->key_chunks ? ((global const uint *)&CHUNK_OF(query, READ_ROW(i), chunk))[item % 4] : 0;

    float greatest[2] = {-INFINITY, -INFINITY}, totals[2] = {0, 0}, sums[HEAD_CHUNKS][4] = {{0}};
    ROLLED for (uint start = 0, stage = 0; start < end; start += BLOCK_KEYS, stage ^= 2 * BLOCK_CHUNKS) {
#define KEY (start + 8 * j + left + k % 2)
#define EACH_SCORE EACH(j, BLOCK_KEYS / 8) EACH(k, 4)
        STORED masks[BLOCK_KEYS / 8][4];
        EACH_SCORE
            masks[j][k] = HAS_MASK && KEY < params->keys ? ROW_OF(mask, READ_ROW(k / 2))[KEY * params->mask_step] : 0;
        await_all_but(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (start + BLOCK_KEYS < end) start_stage(stages + (stage ^ 2 * BLOCK_CHUNKS), head, params, start + BLOCK_KEYS);
        if (start >= own_end || top >= params->queries) continue;

        float scores[BLOCK_KEYS / 8][4] = {{0}};
        EACH(at, HEAD_CHUNKS / 2) EACH(j, BLOCK_KEYS / 16) {
            const uint line = 16 * j + item % 8 + item / 16 * 8;
            const uint4 keys = load_blocks(stages + stage + place_of(line, 2 * at + item / 8 % 2), false);
            const uint4 rows = {queries[2 * at][0], queries[2 * at][1], queries[2 * at + 1][0], queries[2 * at + 1][1]};
            multiply_blocks(scores[2 * j], rows, keys.xy);
            multiply_blocks(scores[2 * j + 1], rows, keys.zw);
        }
        EACH_SCORE {
            const float mask = HAS_MASK ? PASTE(first_of_, STORED)((uint4)masks[j][k]) : 0.0f;
            scores[j][k] = score_of(scores[j][k], params->scale, mask);
        }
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

        EACH(at, BLOCK_KEYS / 16) {
            const float *low = scores[2 * at], *high = scores[2 * at + 1];
            const uint4 weights = {pair_of(low), pair_of(low + 2), pair_of(high), pair_of(high + 2)};
            EACH(j, HEAD_CHUNKS / 2) {
                const uint place = BLOCK_CHUNKS + place_of(16 * at + item % 16, 2 * j + item / 16);
                const uint4 values = load_blocks(stages + stage + place, true);
                multiply_blocks(sums[2 * j], weights, values.xy);
                multiply_blocks(sums[2 * j + 1], weights, values.zw);
            }
        }
    }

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
