// Copies from global to local memory that go on while the work-item computes, where the device has them.
// A chunk that is not wanted is filled with zeros. One that `is_cached` passes through the L1 cache.
#include "dialect.h"

#ifdef PTX

INLINE uint local_address(local const uint4 *at) { return (uint)(ulong)at; }

INLINE void start_copy(local uint4 *to, global const void *from, bool is_wanted, const bool is_cached) {
#define COPY(caching)                                                                                              \
    __asm__ volatile("cp.async." caching ".shared.global [%0], [%1], 16, %2;" ::"r"(local_address(to)), "l"(from), \
                     "r"(is_wanted ? 16 : 0)                                                                       \
                     : "memory")
    if (is_cached) COPY("ca");
    else COPY("cg");
}

INLINE void end_stage(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }
#define await_all_but(stages) __asm__ volatile("cp.async.wait_group %0;" ::"n"(stages) : "memory")

#else

INLINE void start_copy(local uint4 *to, global const void *from, bool is_wanted, const bool is_cached) {
    *to = is_wanted ? *(global const uint4 *)from : 0;
}

INLINE void end_stage(void) {}
#define await_all_but(stages)

#endif
