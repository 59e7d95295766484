// Attention without tensor cores. Four work-items share a query: each scores a quarter of a block of keys, and then
// sums a run of the values' columns over the whole block.

#define BLOCK_KEYS 32
#define LOCAL_CHUNKS (BLOCK_ROWS * (BLOCK_KEYS + 1) / 4)

INLINE void attend(const Head *head, const AttentionParams *params, local uint4 *memory, uint first_row, uint first) {
    const uint part = get_local_id(0) % 4, own = get_local_id(0) / 4, row = min(first_row + own, params->queries - 1);
    local float *scores = (local float *)memory + own * (BLOCK_KEYS + 1);
    float greatest = -INFINITY, total = 0, sums[RUN] = {0};
    first += part * RUN;
    ROLLED for (uint start = 0; start < keys_seen(params, first_row + BLOCK_ROWS - 1); start += BLOCK_KEYS) {
#define EACH_KEY UNROLL for (uint at = 0, key = start + part; at < BLOCK_KEYS / 4; at++, key += 4)
        float products[BLOCK_KEYS / 4] = {0};
        ROLLED for (uint chunk = 0; chunk < params->key_chunks; chunk++) {
            float a[LANES], b[LANES];
            decode(STORED, a, CHUNK_OF(query, row, chunk), (Reading){0}, LANES);
            EACH_KEY {
                decode(STORED, b, CHUNK_OF(key, min(key, params->keys - 1), chunk), (Reading){0}, LANES);
                EACH_OF(LANES) products[at] += a[lane] * b[lane];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_KEY {
            const float mask = mask_of(head, params, row, min(key, params->keys - 1));
            scores[key - start] = key < keys_seen(params, row) ? score_of(products[at], params->scale, mask) : -INFINITY;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const float before = greatest;
        UNROLL for (int at = 0; at < BLOCK_KEYS; at++) greatest = fmax(greatest, scores[at]);
        const float kept = weight_of(before, greatest);
        total *= kept;
        EACH_OF(RUN) sums[lane] *= kept;
        UNROLL_FOUR for (uint key = start; key < min(start + BLOCK_KEYS, keys_seen(params, row)); key++) {
            const float weight = weight_of(scores[key - start], greatest);
            total += weight;
            add_values(sums, head, params, key, first, weight);
        }
    }
    if (first_row + own > row || first >= params->columns) return;
    float zero = 0;
    EACH_OF(RUN) {
        zero += 0 * (sums[lane] / total);
        store_result(head, params, row, first + lane, total == 0 ? params->if_masked : sums[lane] / total);
    }
#ifdef WIDE_RANGE
    if (RARELY(isnan(zero))) write_carefully(head, params, row, first);
#endif
}
