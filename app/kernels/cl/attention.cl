// softmax(scale * query . key + mask) . value, a block of keys at a time, so that no score is written to memory.
// A work-group takes BLOCK_ROWS queries of one head, and BLOCK_COLUMNS of the result's columns. It keeps each row's
// greatest score so far, and scales its sums down when that grows.
#include "attention_params.h"
#include "link.h"

#define BLOCK_ROWS (GROUP_SIZE / ITEMS_PER_ROW)
#define PARTIAL_CHUNKS (HEAD_CHUNKS + 1)

#ifdef MMA_TYPES
#include "attention_mma.h"
#else
#include "attention_plain.h"
#endif

/** Averages values, weighed by how well their keys match each query.
 *
 * @param[out] dst   The result. Data types supported: F16/F32/BFLOAT16
 * @param[in]  query The queries. Data types supported: F16/F32/BFLOAT16
 */
kernel GROUPS_OF(GROUP_SIZE) void
attention(global STORED *restrict dst, global uint4 *partials, global uint *arrivals,
          global const STORED *restrict query, global const STORED *restrict key, global const STORED *restrict value,
          global const STORED *restrict mask, const AttentionParams params LINKED) {
#if defined(MMA_TYPES) && defined(HOPPER) && !defined(LINK)
    NEEDS_SM_90A;
    CLAIM_LOCAL_MEMORY(memory, LOCAL_CHUNKS);
#else
    LOCAL_ARRAY(uint4, memory, LOCAL_CHUNKS);
#endif
    uint index = GROUP_ID;
    const uint part = peel(&index, params.parts);
    const Part own_part = {part, partials + index * params.parts.value * PARTIAL_CHUNKS * GROUP_SIZE, arrivals + index};
    const uint first_column = peel(&index, params.column_blocks) * BLOCK_COLUMNS;
    // Later queries may see more keys, so they start first.
    const uint first_row = (params.query_blocks.value - 1 - peel(&index, params.query_blocks)) * BLOCK_ROWS;
#define OWN(matrices) (matrices + locate_in_view(&params.matrices.heads, index).offset)
    const Head head = {OWN(dst), OWN(query), OWN(key), OWN(value), HAS_MASK ? OWN(mask) : mask, own_part};
    AWAIT_INPUTS;
    attend(&head, &params, memory, first_row, first_column);
}
