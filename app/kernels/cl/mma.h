// A warp's products on tensor cores, of MMA_TYPES into SUM.
#include "async_copies.h"

#define TEXT_(words) #words
#define TEXT(words) TEXT_(words)
#ifdef QUANTIZED
#define SUM_REGISTER "+r"
#define MMA "m16n8k32.row.col.s32." TEXT(MMA_TYPES) ".s32"
#else
#define SUM_REGISTER "+f"
#define MMA "m16n8k16.row.col.f32." TEXT(MMA_TYPES) ".f32"
#endif

#ifdef MMA_TYPES

// Four blocks of 8 rows x 16 bytes; each work-item names one row. Those of 16-bit values may be turned on the way.
INLINE uint4 load_blocks(local const uint4 *row, const bool turns) {
    uint x, y, z, w;
#define LOAD_BLOCKS(how)                                                                  \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)                                 \
                     : "r"(local_address(row))                                            \
                     : "memory")
    if (turns) LOAD_BLOCKS(".trans");
    else LOAD_BLOCKS("");
    return (uint4)(x, y, z, w);
}

INLINE void multiply_blocks(SUM *sums, uint4 a, uint2 b) {
    __asm__("mma.sync.aligned." MMA " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : SUM_REGISTER(sums[0]), SUM_REGISTER(sums[1]), SUM_REGISTER(sums[2]), SUM_REGISTER(sums[3])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

#endif
