// A team of four warps starts products on Hopper's tensor cores, which read local memory themselves, and awaits them.
#include "hopper.h"
#include "mma.h"

// The high half of a matrix descriptor, for swizzled lines of so many bytes.
#define LINES_OF_128 "0x40000040"
#define LINES_OF_64 "0x80000020"

// The sums of a product that is so many columns wide, as operands that follow two others.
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

// Tensor cores see local memory by another path than the copies that filled it.
INLINE void show_stage_to_tensor_cores(void) { __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void begin_products(void) { __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void end_products(void) { __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

#define await_products_but(stages) __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned %0;" ::"n"(stages) : "memory")

// Keeps the compiler from reading a sum before the wait.
#define AFTER_PRODUCTS(sum) __asm__ volatile("" : SUM_REGISTER(sum)::"memory")
