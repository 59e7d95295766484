// Transposes a batch of matrices through TILE x TILE tiles of local memory, so that reads and writes both coalesce.
#include "requantize.h"
#include "view.h"

#define GROUP_SIZE 256
#define LINES (GROUP_SIZE / TILE)

// A row of the input is contiguous; it becomes a column of the result, whose rows are contiguous.
typedef struct {
    uint rows;
    uint columns;
    uint src_row_stride;
    uint dst_row_stride;
    Divisor tiles_across;
    Divisor tiles_down;
    View src_batches;
    View dst_batches;
    Requantization requantization;
} TransposeParams;

/** Swaps the innermost axis with another.
 *
 * @param[out] dst The result. Data types supported: All
 * @param[in]  src The input. Data types supported: All
 */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
transpose(global STORED *restrict dst, global const STORED *restrict src, const TransposeParams params) {
    // One word of slack per line spreads a column over the memory banks.
    local STORED tile[TILE][TILE + (sizeof(STORED) < 4 ? 4 / sizeof(STORED) : 1)];
    uint batch = get_group_id(0);
    const uint left = peel(&batch, params.tiles_across) * TILE, top = peel(&batch, params.tiles_down) * TILE;
    const uint along = get_local_id(0) % TILE, first_line = get_local_id(0) / TILE;

    const uint from = locate_in_view(&params.src_batches, batch).offset + left + along;
    UNROLL for (int pass = 0; pass < TILE / LINES; pass++) {
        const uint line = first_line + pass * LINES;
        if (top + line < params.rows && left + along < params.columns)
            tile[line][along] = src[from + (top + line) * params.src_row_stride];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const Requantization how = params.requantization;
    const uint to = locate_in_view(&params.dst_batches, batch).offset + top + along;
    UNROLL for (int pass = 0; pass < TILE / LINES; pass++) {
        const uint line = first_line + pass * LINES;
        if (left + line < params.columns && top + along < params.rows) {
            const STORED value = tile[along][line];
            dst[to + (left + line) * params.dst_row_stride] =
                how.is_needed ? requantized(value, how.reading, how.writing) : value;
        }
    }
}
