// The inner product of gemm.cl on Hopper, where a team of four warps multiplies straight from local memory.
#include "gemm_params.h"
#include "wgmma.h"

// Eight rows of ones follow the stages. Their product with the inputs is each row's sum. Then come the columns' terms.
#define ONES_CHUNKS (8 * DEPTH)
#define TERMS_START (STAGES * STAGE_CHUNKS + SUMS_ROWS * ONES_CHUNKS)

INLINE void write_ones(local uint4 *stages) {
    if (SUMS_ROWS && get_local_id(0) < ONES_CHUNKS) stages[STAGES * STAGE_CHUNKS + get_local_id(0)] = (uint4)0x01010101;
}

// The halves of a matrix descriptor. tile_index() is the hardware's swizzle of 128 bytes at depth 8, and of 64 at 4.
// The leading offset matters only to turned filters: it leads from one block of 64 columns to the next.
INLINE uint described(local const uint4 *lines) { return 64 * DEPTH << 16 | local_address(lines) / 16; }
#if DEPTH == 8
#define LAYOUT LINES_OF_128
#elif DEPTH == 4
#define LAYOUT LINES_OF_64
#endif

#ifdef QUANTIZED
#define TYPES_AND_SUMS(places) "k32.s32." TEXT(MMA_TYPES) " {" places "}, a, b, 1;"
#else
#define TYPES_AND_SUMS(places) "k16.f32." TEXT(MMA_TYPES) " {" places "}, a, b, 1, 1, 1, 0, " TEXT(TURNS) ";"
#endif

// The descriptors are named as outputs so that they come first, however many sums follow.
#define start_product(width, blocks, rows, columns)                                                          \
    {                                                                                                        \
        uint a = rows, b = columns;                                                                          \
        __asm__ volatile(SM_90A "{.reg .b64 a, b; mov.b64 a, {%0, " LAYOUT "}; mov.b64 b, {%1, " LAYOUT "};" \
                                "wgmma.mma_async.sync.aligned.m64n" TEXT(width)                              \
                                    TYPES_AND_SUMS(PASTE(PLACES_, width)) "}"                                \
                         : "+r"(a), "+r"(b), PASTE(SUMS_, width)(blocks));                                   \
    }

INLINE void bring_into_cache(global const uint4 *from, uint chunks) {
    __asm__ volatile(SM_90A "cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(16 * chunks));
}

INLINE void start_slice(Sums *into, local const uint4 *stages, uint stage, int at) {
    const uint rows = described(stages) + TEAM_TOP * DEPTH + stage + 2 * at;
    const uint columns = described(stages) + (TILE_ROWS + TEAM_LEFT) * DEPTH + stage + at * (TURNS ? 16 * DEPTH : 2);
    UNROLL for (int i = 0; i < ROW_BLOCKS; i++) {
        start_product(WARP_COLUMNS, into->sums[i], rows + i * 64 * DEPTH, columns);
#if SUMS_ROWS
        start_product(8, &into->row_sums[i], rows + i * 64 * DEPTH, described(stages) + STAGES * STAGE_CHUNKS);
#endif
    }
}

INLINE void finish_products(Sums *sums) {
    await_products_but(0);
    EACH_QUAD EACH_OF(4) AFTER_PRODUCTS(QUAD_IN(*sums)[lane]);
}
