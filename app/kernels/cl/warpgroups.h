// The inner product of gemm.cl on Hopper, where a team of four warps multiplies straight from local memory.
#include "async_copies.h"
#include "gemm_params.h"
#include "hopper.h"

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
#define LAYOUT "0x40000040"
#elif DEPTH == 4
#define LAYOUT "0x80000020"
#endif

#define PLACES_8 "%2, %3, %4, %5"
#define PLACES_32 PLACES_8 ", %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17"
#define PLACES_64 PLACES_32 ", %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33"
#define PLACES_96 PLACES_64 \
    ", %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49"
#define PLACES_128 PLACES_96 \
    ", %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65"
#define PLACES_160 PLACES_128 \
    ", %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81"
#define PLACES_192 PLACES_160 \
    ", %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97"
#define PLACES_256 PLACES_192 \
    ", %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
    ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125" \
    ", %126, %127, %128, %129"
#define SUMS_8(blocks)                                          \
    SUM_REGISTER((blocks)[0][0]), SUM_REGISTER((blocks)[0][1]), \
        SUM_REGISTER((blocks)[0][2]), SUM_REGISTER((blocks)[0][3])
#define SUMS_32(blocks) SUMS_8(blocks), SUMS_8(blocks + 1), SUMS_8(blocks + 2), SUMS_8(blocks + 3)
#define SUMS_64(blocks) SUMS_32(blocks), SUMS_32(blocks + 4)
#define SUMS_128(blocks) SUMS_64(blocks), SUMS_64(blocks + 8)
#define SUMS_96(blocks) SUMS_64(blocks), SUMS_32(blocks + 8)
#define SUMS_160(blocks) SUMS_128(blocks), SUMS_32(blocks + 16)
#define SUMS_192(blocks) SUMS_128(blocks), SUMS_64(blocks + 16)
#define SUMS_256(blocks) SUMS_128(blocks), SUMS_128(blocks + 16)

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

// Tensor cores see local memory by another path than the copies that filled it.
INLINE void show_stage_to_tensor_cores(void) { __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void bring_into_cache(global const uint4 *from, uint chunks) {
    __asm__ volatile(SM_90A "cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(16 * chunks));
}

INLINE void begin_products(void) { __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void end_products(void) { __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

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

#define await_products_but(stages) __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned %0;" ::"n"(stages) : "memory")

// Keeps the compiler from reading a sum before the wait.
INLINE void finish_products(Sums *sums) {
    await_products_but(0);
    EACH_QUAD EACH_OF(4) __asm__ volatile("" : SUM_REGISTER(QUAD_IN(*sums)[lane])::"memory");
}
