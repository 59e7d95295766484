// The shape of a tile of gemm.cl, and what the host tells the kernel.
//
// A warp of 32 work-items owns WARP_ROWS x WARP_COLUMNS sums. Of each block of 16 x 8, work-item 4g + t holds rows g
// and g + 8 and columns 2t and 2t + 1. That is how tensor cores lay them out, so one epilogue serves every dialect.
// A TEAM of warps shares its columns, and takes the blocks of rows in turn.
#include "tail.h"
#include "values.h"
#include "view.h"

#define ROW_BLOCKS (WARP_ROWS / 16)
#define COLUMN_BLOCKS (WARP_COLUMNS / 8)
#define TEAMS_ACROSS (TILE_COLUMNS / WARP_COLUMNS)
#define GROUP_SIZE (32 * TEAMS_ACROSS * (TILE_ROWS / WARP_ROWS))
#define OWN_TEAM (GROUP_SIZE == 32 * TEAM ? 0 : (uint)get_local_id(0) / (32 * TEAM))
#define TEAM_TOP (OWN_TEAM / TEAMS_ACROSS * TEAM * WARP_ROWS)
#define TEAM_LEFT (OWN_TEAM % TEAMS_ACROSS * WARP_COLUMNS)
#define STAGE_CHUNKS ((TILE_ROWS + TILE_COLUMNS) * DEPTH)

// Filters are dealt out so that a work-item's columns form runs of up to 16 bytes in the result.
// With TURNS they stay in order, and work-items trade results instead.
#define OWNED_COLUMNS (2 * COLUMN_BLOCKS)
#define RUN (OWNED_COLUMNS * sizeof(STORED) < 16 ? OWNED_COLUMNS : 16 / (int)sizeof(STORED))

// `row_sums` holds each row's sum of inputs, which weights with a zero point need.
typedef struct {
    SUM sums[ROW_BLOCKS][COLUMN_BLOCKS][4];
    SUM row_sums[ROW_BLOCKS][4];
} Sums;

// The same sums, four by four.
#define QUADS (ROW_BLOCKS * (COLUMN_BLOCKS + SUMS_ROWS))
#define EACH_QUAD UNROLL for (int four = 0; four < QUADS; four++)
#define QUAD_IN(all)                                                                                      \
    (four < ROW_BLOCKS * COLUMN_BLOCKS ? (all).sums[four % ROW_BLOCKS][four / ROW_BLOCKS % COLUMN_BLOCKS] \
                                       : (all).row_sums[four % ROW_BLOCKS])

// The position of a window's first tap is position * stride + start, and its taps lie `dilation` apart.
typedef struct {
    Divisor pixels;
    uint extent;
    uint stride;
    uint start;
    uint dilation;
    uint src_stride;
    uint dst_stride;
} Slide;

// With `is_pointwise`, row r of the product is pixel r of the input; with `is_dense`, it is row r of the result.
// A tap is `channels` elements of each of `tap_pixels` neighbouring pixels. Results are stored `piece` at a time.
// The views give each batch's, or group's, first input, first filter and first result.
typedef struct {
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
    uint dst_base;
    uint row_stride;
    uint column_stride;
    uint piece;
    uint has_bias;
    uint prefetches;
    int weights_zero_point;
    Writing writing;
    uint channels;
    uint tap_pixels;
    uint padding;
    uint src_image_stride;
    uint dst_image_stride;
    Divisor chunks_per_tap;
    Divisor taps_across;
    Slide down;
    Slide across;
    View src_batches;
    View filter_batches;
    View dst_batches;
    Tail tail;
} GemmParams;

// Where a row's chunk lies in a stage. Eight rows in turn put the same chunk in eight different memory banks.
INLINE uint tile_index(uint row, uint chunk) {
    return row * DEPTH + (chunk ^ (row * min(DEPTH, 8) / 8 % min(DEPTH, 8)));
}

INLINE uint owned_column(uint quad_lane, uint owned) { return owned / RUN * 4 * RUN + quad_lane * RUN + owned % RUN; }

// The column of the tile whose filter lies in the given line of a stage.
INLINE uint column_in(uint line) {
    const uint within = line % WARP_COLUMNS;
    return TURNS ? line : line - within + owned_column(within % 8 / 2, within / 8 * 2 + within % 2);
}
