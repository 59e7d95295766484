// Transposes a batch of matrices through TILE x TILE tiles of local memory, so that reads and writes both coalesce.
// GROUP_SIZE is a multiple of TILE.
#include "requantize.h"
#include "view.h"

#define CHUNKS_PER_LINE (TILE / LANES)
#define PASSES (TILE * CHUNKS_PER_LINE / GROUP_SIZE)
// One word of slack per line spreads a column over the memory banks.
#define PITCH (TILE * (int)sizeof(STORED) / 4 + (sizeof(STORED) == 8 ? 2 : 1))

// A row of the input is contiguous; it becomes a column of the result, whose rows are contiguous.
// Rows from `src_rows` on are not in the input, and hold `padding`.
typedef struct {
    uint rows;
    uint src_rows;
    uint padding;
    uint columns;
    uint src_row_stride;
    uint dst_row_stride;
    uint stores_chunks;
    Divisor tiles_across;
    Divisor tiles_down;
    Requantization requantization;
    View src_batches;
    View dst_batches;
} TransposeParams;

/** Swaps the innermost axis with another.
 *
 * @param[out] dst The result. Data types supported: All
 * @param[in]  src The input. Data types supported: All
 */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
transpose(global STORED *restrict dst, global const uchar *restrict src, const TransposeParams params) {
    local uint words[TILE * PITCH] __attribute__((aligned(8)));
    uint batch = get_group_id(0);
    const uint left = peel(&batch, params.tiles_across) * TILE, top = peel(&batch, params.tiles_down) * TILE;
    const uint rows = params.rows - top, columns = params.columns - left, item = get_local_id(0);

    const uint from = locate_in_view(&params.src_batches, batch).offset + top * params.src_row_stride + left;
    uint4 chunks[PASSES];
#define LINE(pass) ((item + pass * GROUP_SIZE) / CHUNKS_PER_LINE)
    const uint along = item % CHUNKS_PER_LINE * LANES;
    UNROLL for (int pass = 0; pass < PASSES; pass++) {
        const uint offset = from + LINE(pass) * params.src_row_stride + along;
        chunks[pass] = top + LINE(pass) < params.src_rows && along < columns
                           ? load_anywhere(src, (ulong)offset * sizeof(STORED), 16)
                           : splat((uint4)(params.padding, 0, 0, 0), sizeof(STORED));
    }
    UNROLL for (int pass = 0; pass < PASSES; pass++)
        vstore4(requantized(chunks[pass], params.requantization, LANES), item % CHUNKS_PER_LINE,
                words + LINE(pass) * PITCH);
    barrier(CLK_LOCAL_MEM_FENCE);

#define ELEMENT(row, column) ((local const STORED *)(words + (row) * PITCH))[column]
    dst += locate_in_view(&params.dst_batches, batch).offset + left * params.dst_row_stride + top;
    if (params.stores_chunks) {
        UNROLL for (int pass = 0; pass < PASSES; pass++) {
            uint4 chunk = 0;
            UNROLL for (int lane = 0; lane < LANES; lane++)
                fill_lane(STORED, chunk, lane, ELEMENT(along + lane, LINE(pass)));
            if (LINE(pass) < columns && along < rows)
                store_aligned(dst + LINE(pass) * params.dst_row_stride + along, chunk, 16);
        }
    } else {
        UNROLL for (int pass = 0; pass < PASSES * LANES; pass++) {
            const uint row = item % TILE, column = (item + pass * GROUP_SIZE) / TILE;
            if (row < rows && column < columns) dst[column * params.dst_row_stride + row] = ELEMENT(row, column);
        }
    }
}
