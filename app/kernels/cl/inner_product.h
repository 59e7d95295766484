// The inner product of gemm.cl, by dialect: tensor cores with MMA_TYPES defined, else the same sums a chunk at a time.
// A stage is worked off in SLICES: read_slice() takes one from local memory, and multiply_slice() adds its products.
#include "gemm_params.h"
#include "mma.h"

#define SLICES (DEPTH / 2)

#if TEAM > 1
#include "warpgroups.h"
#elif defined(MMA_TYPES)

typedef struct {
    uint4 rows[ROW_BLOCKS];
    uint4 columns[COLUMN_BLOCKS / 2];
} Slice;

INLINE void read_slice(Slice *slice, local const uint4 *rows, local const uint4 *columns, uint lane, int at) {
    rows += tile_index(lane % 16, 2 * at + lane / 16);
    columns += tile_index(lane % 8 + lane / 16 * 8, 2 * at + lane / 8 % 2);
    UNROLL for (int i = 0; i < ROW_BLOCKS; i++) slice->rows[i] = load_blocks(rows + i * 16 * DEPTH, false);
    UNROLL for (int j = 0; j < COLUMN_BLOCKS / 2; j++) slice->columns[j] = load_blocks(columns + j * 16 * DEPTH, false);
}

INLINE void multiply_slice(Sums *into, const Slice *slice) {
    UNROLL for (int i = 0; i < ROW_BLOCKS; i++) {
        UNROLL for (int j = 0; j < COLUMN_BLOCKS; j++)
            multiply_blocks(into->sums[i][j], slice->rows[i],
                            j % 2 ? slice->columns[j / 2].zw : slice->columns[j / 2].xy);
        if (SUMS_ROWS) multiply_blocks(into->row_sums[i], slice->rows[i], (uint2)0x01010101);
    }
}

#else

#ifdef QUANTIZED
#define VECTOR(type) PASTE(type, CHUNK_LANES)
#define widened(type, chunk) PASTE(convert_int, CHUNK_LANES)(PASTE(as_, VECTOR(type))(chunk))
INLINE SUM add_product(SUM sum, uint4 a, uint4 b) {
#if CHUNK_LANES == 16 && defined(__opencl_c_integer_dot_product_input_4x8bit)
    const VECTOR(STORED) x = PASTE(as_, VECTOR(STORED))(a);
    const VECTOR(WEIGHTS) y = PASTE(as_, VECTOR(WEIGHTS))(b);
    return sum + (int)(dot(x.s0123, y.s0123) + dot(x.s4567, y.s4567) + dot(x.s89ab, y.s89ab) + dot(x.scdef, y.scdef));
#else
    const VECTOR(int) products = widened(STORED, a) * widened(WEIGHTS, b);
#if CHUNK_LANES == 16
    const int8 eight = products.lo + products.hi;
#else
    const int8 eight = products;
#endif
    const int4 four = eight.lo + eight.hi;
    return sum + (four.x + four.y + four.z + four.w);
#endif
}
#else
#define real_lane(chunk, lane) \
    PASTE(first_of_, STORED)((uint4)(word_of(chunk, lane * 4 / CHUNK_LANES) >> lane * sizeof(STORED) % 4 * 8))
INLINE float add_product(float sum, uint4 a, uint4 b) {
    _Pragma("unroll") for (int lane = 0; lane < CHUNK_LANES; lane++) sum += real_lane(a, lane) * real_lane(b, lane);
    return sum;
}
#endif

typedef struct {
    local const uint4 *rows;
    local const uint4 *columns;
    uint lane;
    int at;
} Slice;

INLINE void read_slice(Slice *slice, local const uint4 *rows, local const uint4 *columns, uint lane, int at) {
    *slice = (Slice){rows, columns, lane, at};
}

INLINE void multiply_slice(Sums *into, const Slice *slice) {
    UNROLL for (int chunk = 2 * slice->at; chunk < 2 * slice->at + 2; chunk++) {
        uint4 a[2 * ROW_BLOCKS];
        UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++)
            a[i] = slice->rows[i * 8 * DEPTH + tile_index(slice->lane / 4, chunk)];
        UNROLL for (int j = 0; j < 2 * COLUMN_BLOCKS; j++) {
            const uint4 b = slice->columns[j / 2 * 8 * DEPTH + tile_index(slice->lane % 4 * 2 + j % 2, chunk)];
            UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++) {
                SUM *sum = &into->sums[i / 2][j / 2][i % 2 * 2 + j % 2];
                *sum = add_product(*sum, a[i], b);
            }
        }
        if (SUMS_ROWS)
            UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++) {
                SUM *sum = &into->row_sums[i / 2][i % 2 * 2];
                *sum = add_product(*sum, a[i], (uint4)0x01010101);
            }
    }
}

#endif
