// Attention without tensor cores. A work-item has four queries, and the 16 that share them each score four of a block's
// keys, and then sum a run of the values' columns over the whole block.

#define SHARERS (BLOCK_KEYS / 4)
// Keys pass through local memory so many chunks at a time. One more puts neighbouring keys in different banks.
#define SLICE 8
#define KEY_CHUNKS (BLOCK_KEYS * (SLICE + 1))
#define LOCAL_CHUNKS (KEY_CHUNKS + 5 * GROUP_SIZE)
#define EACH(index) UNROLL for (int index = 0; index < 4; index++)

// Adds the products of one slice of the depth.
INLINE void score_slice(float products[4][4], const Head *head, const AttentionParams *params, local uint4 *keys,
                        uint top, uint start, uint first) {
    const uint length = min(params->key_chunks - first, (uint)SLICE), part = get_local_id(0) % SHARERS;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_FOUR for (uint at = get_local_id(0); at < BLOCK_KEYS * SLICE; at += GROUP_SIZE)
        keys[at + at / SLICE] = CHUNK_OF(key, min(start + at / SLICE, params->keys - 1), first + min(at % SLICE, length - 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL_FOUR for (uint chunk = 0; chunk < length; chunk++) {
        float a[4][LANES], b[LANES];
        EACH(i) decode(STORED, a[i], CHUNK_OF(query, min(top + i, params->queries - 1), first + chunk), (Reading){0}, LANES);
        EACH(j) {
            decode(STORED, b, keys[(j * SHARERS + part) * (SLICE + 1) + chunk], (Reading){0}, LANES);
            EACH(i) EACH_OF(LANES) products[j][i] += a[i][lane] * b[lane];
        }
    }
}

INLINE float4 four_of(const float *values) { return (float4)(values[0], values[1], values[2], values[3]); }
INLINE float one_of(float4 values, int at) { return as_float(word_of(as_uint4(values), at)); }

INLINE void attend(const Head *head, const AttentionParams *params, local uint4 *memory, uint first_row, uint first) {
    const uint part = get_local_id(0) % SHARERS, team = get_local_id(0) / SHARERS, top = first_row + 4 * team;
    local float4 *partials = (local float4 *)memory + KEY_CHUNKS + team * 5 * SHARERS, *weights = partials + SHARERS;
    float4 greatest = -INFINITY, totals = 0;
    float sums[4][RUN] = {{0}};
    first += part * RUN;
    ROLLED for (uint start = 0; start < keys_seen(params, first_row + BLOCK_ROWS - 1); start += BLOCK_KEYS) {
        float scores[4][4] = {{0}}, kept[4];
        ROLLED for (uint chunk = 0; chunk < params->key_chunks; chunk += SLICE)
            score_slice(scores, head, params, memory, top, start, chunk);
        float4 highest = greatest;
        EACH(j) {
            const uint key = start + j * SHARERS + part;
            EACH(i) {
                const float mask = mask_of(head, params, min(top + i, params->queries - 1), min(key, params->keys - 1));
                scores[j][i] = key < keys_seen(params, top + i) ? score_of(scores[j][i], params->scale, mask) : -INFINITY;
            }
            highest = fmax(highest, four_of(scores[j]));
        }
        partials[part] = highest;
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (int other = 0; other < SHARERS; other++) highest = fmax(highest, partials[other]);
        EACH(i) {
            kept[i] = weight_of(one_of(greatest, i), one_of(highest, i));
            EACH_OF(RUN) sums[i][lane] *= kept[i];
            EACH(j) scores[j][i] = weight_of(scores[j][i], one_of(highest, i));
        }
        greatest = highest, totals *= four_of(kept);
        EACH(j) totals += weights[j * SHARERS + part] = four_of(scores[j]);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint count = min(keys_seen(params, first_row + BLOCK_ROWS - 1) - start, (uint)BLOCK_KEYS);
        UNROLL_EIGHT for (uint at = 0; at < count; at++) {
            float values[RUN];
            load_values(values, head, params, start + at, first);
            const float4 weight = weights[at];
            EACH(i) EACH_OF(RUN) sums[i][lane] += one_of(weight, i) * values[lane];
        }
    }
    partials[part] = totals;
    barrier(CLK_LOCAL_MEM_FENCE);
    totals = 0;
    UNROLL for (int other = 0; other < SHARERS; other++) totals += partials[other];
    uint spoiled = 0;
    EACH(i) if (top + i < params->queries && first < params->columns) EACH_OF(RUN) {
        const float total = one_of(totals, i), result = sums[i][lane] / total;
        spoiled |= (uint)!isfinite(result) << i;
        store_result(head, params, top + i, first + lane, total == 0 ? params->if_masked : result);
    }
#ifdef WIDE_RANGE
    ROLLED for (int i = 0; RARELY(spoiled) && i < 4; i++)
        if (spoiled >> i & 1) write_carefully(head, params, top + i, first);
#endif
}
