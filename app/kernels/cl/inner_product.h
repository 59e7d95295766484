// The inner product of gemm.cl, by dialect: tensor cores with MMA defined, else the same sums one chunk at a time.
//
// A warp of 32 work-items owns WARP_ROWS x WARP_COLUMNS sums. Of each block of 16 x 8, work-item 4g + t holds rows g and
// g + 8 and columns 2t and 2t + 1. That is how tensor cores lay them out, so one epilogue serves every dialect.
#include "chunks.h"
#include "values.h"

#define ROW_BLOCKS (WARP_ROWS / 16)
#define COLUMN_BLOCKS (WARP_COLUMNS / 8)

// `row_sums` holds each row's sum of inputs, which weights with a zero point need.
typedef struct {
    SUM sums[ROW_BLOCKS][COLUMN_BLOCKS][4];
    SUM row_sums[ROW_BLOCKS][4];
} Sums;

// Where a row's chunk lies in a tile. Eight rows in turn put the same chunk in eight different memory banks.
INLINE uint tile_index(uint row, uint chunk) { return row * DEPTH + (chunk ^ (row * DEPTH / 8 % min(DEPTH, 8))); }

#ifdef PTX

INLINE uint local_address(local const uint4 *at) { return (uint)(ulong)at; }

INLINE void start_copy(local uint4 *to, global const uint4 *from) {
    asm volatile("cp.async." CACHING ".shared.global [%0], [%1], 16;" ::"r"(local_address(to)), "l"(from) : "memory");
}

INLINE void end_stage(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }
INLINE void await_oldest_stage(void) { asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory"); }

#else

INLINE void start_copy(local uint4 *to, global const uint4 *from) { *to = *from; }
INLINE void end_stage(void) {}
INLINE void await_oldest_stage(void) {}

#endif

#ifdef MMA

#define TEXT_(words) #words
#define TEXT(words) TEXT_(words)
#ifdef QUANTIZED
#define SUM_REGISTER "+r"
#else
#define SUM_REGISTER "+f"
#endif

// Four blocks of 8 rows x 16 bytes; each work-item names one row.
INLINE uint4 load_blocks(local const uint4 *row) {
    uint x, y, z, w;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                 : "r"(local_address(row))
                 : "memory");
    return (uint4)(x, y, z, w);
}

INLINE void multiply_blocks(SUM *sums, uint4 a, uint b0, uint b1) {
    asm("mma.sync.aligned." TEXT(MMA) " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : SUM_REGISTER(sums[0]), SUM_REGISTER(sums[1]), SUM_REGISTER(sums[2]), SUM_REGISTER(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

INLINE void multiply_tiles(Sums *into, local const uint4 *rows, local const uint4 *columns, uint lane, bool sums_rows) {
    UNROLL for (int chunk = 0; chunk < DEPTH; chunk += 2) {
        uint4 a[ROW_BLOCKS];
        UNROLL for (int i = 0; i < ROW_BLOCKS; i++)
            a[i] = load_blocks(rows + i * 16 * DEPTH + tile_index(lane % 16, chunk + lane / 16));
        UNROLL for (int j = 0; j < COLUMN_BLOCKS; j += 2) {
            const uint4 b = load_blocks(columns + j * 8 * DEPTH + tile_index(lane % 8 + lane / 16 * 8, chunk + lane / 8 % 2));
            UNROLL for (int i = 0; i < ROW_BLOCKS; i++) {
                multiply_blocks(into->sums[i][j], a[i], b.x, b.y);
                multiply_blocks(into->sums[i][j + 1], a[i], b.z, b.w);
            }
        }
        if (sums_rows)
            UNROLL for (int i = 0; i < ROW_BLOCKS; i++) multiply_blocks(into->row_sums[i], a[i], 0x01010101, 0x01010101);
    }
}

#else

#define ELEMENTS (16 / (int)sizeof(STORED))

#ifdef QUANTIZED
#define VECTOR(type) PASTE(type, SHORT_VECTOR)
#define widened(type, chunk) PASTE(convert_int, SHORT_VECTOR)(PASTE(as_, VECTOR(type))(chunk))
INLINE SUM add_product(SUM sum, uint4 a, uint4 b) {
#if SHORT_VECTOR == 16 && defined(__opencl_c_integer_dot_product_input_4x8bit)
    const VECTOR(STORED) x = PASTE(as_, VECTOR(STORED))(a);
    const VECTOR(WEIGHTS) y = PASTE(as_, VECTOR(WEIGHTS))(b);
    return sum + (int)(dot(x.s0123, y.s0123) + dot(x.s4567, y.s4567) + dot(x.s89ab, y.s89ab) + dot(x.scdef, y.scdef));
#else
    const VECTOR(int) products = widened(STORED, a) * widened(WEIGHTS, b);
#if SHORT_VECTOR == 16
    const int8 eight = products.lo + products.hi;
#else
    const int8 eight = products;
#endif
    const int4 four = eight.lo + eight.hi;
    return sum + (four.x + four.y + four.z + four.w);
#endif
}
#else
INLINE float add_product(float sum, uint4 a, uint4 b) {
    const CHUNK_OF(STORED) x = {a}, y = {b};
    const Reading plain = {1.0f, 0};
    _Pragma("unroll") for (int lane = 0; lane < ELEMENTS; lane++)
        sum += decode(STORED, x.lanes[lane], plain) * decode(STORED, y.lanes[lane], plain);
    return sum;
}
#endif

INLINE void multiply_tiles(Sums *into, local const uint4 *rows, local const uint4 *columns, uint lane, bool sums_rows) {
    UNROLL for (int chunk = 0; chunk < DEPTH; chunk++) {
        uint4 a[2 * ROW_BLOCKS];
        UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++) a[i] = rows[i * 8 * DEPTH + tile_index(lane / 4, chunk)];
        UNROLL for (int j = 0; j < 2 * COLUMN_BLOCKS; j++) {
            const uint4 b = columns[j / 2 * 8 * DEPTH + tile_index(lane % 4 * 2 + j % 2, chunk)];
            UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++) {
                SUM *sum = &into->sums[i / 2][j / 2][i % 2 * 2 + j % 2];
                *sum = add_product(*sum, a[i], b);
            }
        }
        if (sums_rows)
            UNROLL for (int i = 0; i < 2 * ROW_BLOCKS; i++) {
                SUM *sum = &into->row_sums[i / 2][i % 2 * 2];
                *sum = add_product(*sum, a[i], (uint4)0x01010101);
            }
    }
}

#endif
