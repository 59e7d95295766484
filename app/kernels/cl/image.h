// Images for the window kernels. A work-item owns LANES neighbouring channels, which NCHW never has more than one of.
#include "chunks.h"
#include "link.h"
#include "values.h"
#include "view.h"

typedef struct {
    uint height;
    uint width;
    uint batch_stride;
    uint row_stride;
    uint column_stride;
    uint channel_stride;
} Image;

// Work-items follow the result's order in memory: `channels_inside` is 1 in NCHW, and `channels_outside` is 1 in NHWC.
typedef struct {
    uint count;
    Divisor channels_inside;
    Divisor columns;
    Divisor rows;
    Divisor channels_outside;
} Grid;

typedef struct {
    uint batch;
    uint row;
    uint column;
    uint channel;
} Place;

// A sliding window along one axis. `start` is minus the padding.
typedef struct {
    uint size;
    uint stride;
    uint dilation;
    int start;
} Sweep;

INLINE Place place_in_grid(const Grid *grid, uint index) {
    const uint inside = peel(&index, grid->channels_inside), column = peel(&index, grid->columns);
    const uint row = peel(&index, grid->rows), outside = peel(&index, grid->channels_outside);
    return (Place){index, row, column, (inside + outside) * LANES};
}

INLINE uint plane_offset(Image image, uint batch, uint channel) {
    return batch * image.batch_stride + channel * image.channel_stride;
}

INLINE uint pixel_offset(Image image, uint row, uint column) {
    return row * image.row_stride + column * image.column_stride;
}

INLINE void read_pixel(float *reals, global const STORED *at, Reading reading) {
    decode(STORED, reals, load_aligned(at, sizeof(STORED) * LANES), reading, LANES);
}

// Only floats can be NaN, and no window turns bytes into floats.
INLINE void write_pixel(global STORED *at, float *reals, Writing writing) {
    store_aligned(at, encode_numbers(STORED, reals, writing, LANES), sizeof(STORED) * LANES);
}
