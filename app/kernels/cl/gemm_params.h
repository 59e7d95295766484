// The shape of a tile of gemm.cl, and what the host tells the kernel.
#include "inner_product.h"
#include "view.h"

#define WARPS_ACROSS (TILE_COLUMNS / WARP_COLUMNS)
#define GROUP_SIZE (32 * WARPS_ACROSS * (TILE_ROWS / WARP_ROWS))
#define ROWS_PER_PASS (GROUP_SIZE / DEPTH)
#define ROW_PASSES (TILE_ROWS / ROWS_PER_PASS)
#define COLUMN_PASSES (TILE_COLUMNS / ROWS_PER_PASS)
#define STAGE_CHUNKS ((TILE_ROWS + TILE_COLUMNS) * DEPTH)

// Filters are dealt out so that a work-item's columns form runs of up to 16 bytes in the result.
#define OWNED_COLUMNS (2 * COLUMN_BLOCKS)
#define RUN (OWNED_COLUMNS * sizeof(STORED) < 16 ? OWNED_COLUMNS : 16 / (int)sizeof(STORED))

// The position of a window's first tap is position * stride + start, and its taps lie `dilation` apart.
typedef struct {
    Divisor pixels;
    uint extent;
    uint stride;
    uint start;
    uint dilation;
    uint chunk_stride;
    uint dst_stride;
} Slide;

// With `is_pointwise`, row r of the product is pixel r of the input; with `is_dense`, it is row r of the result.
// The views give each batch's, or group's, first input chunk, first filter and first result.
typedef struct {
    uint phase;
    uint part_chunks;
    uint rows;
    uint columns;
    uint chunks;
    uint filter_chunks;
    Divisor parts;
    Divisor tiles_across;
    Divisor tiles_down;
    uint has_batches;
    uint is_pointwise;
    uint is_dense;
    uint pixel_chunks;
    uint dst_base;
    uint row_stride;
    uint column_stride;
    uint stores_runs;
    uint has_bias;
    int weights_zero_point;
    Writing writing;
    uint image_chunks;
    uint image_stride;
    Divisor chunks_per_tap;
    Divisor taps_across;
    Slide down;
    Slide across;
    View src_batches;
    View filter_batches;
    View dst_batches;
} GemmParams;

INLINE uint owned_column(uint quad_lane, uint owned) { return owned / RUN * 4 * RUN + quad_lane * RUN + owned % RUN; }
