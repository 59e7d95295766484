// How the work-groups of one launch hand results to each other: a group writes, then counts its arrival.
#include "dialect.h"

#ifdef PTX

INLINE uint count_arrival(global uint *counter) {
    uint before;
    __asm__ volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
    return before;
}

// Acquiring empties the L1 cache under the unit's other groups, so it waits until the count is there.
INLINE void spin_until(global uint *counter, uint count) {
    uint seen;
    do __asm__ volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
    while (seen < count);
#ifdef HOPPER
    __asm__ volatile("fence.acquire.gpu;" ::: "memory");
#else
    __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
#endif
}

INLINE void clear_count(global uint *counter) { *counter = 0; }
INLINE void hand_over(global uint4 *at, uint4 chunk) { *at = chunk; }
INLINE uint4 take_over(global uint4 *at) { return *at; }

#else

INLINE uint count_arrival(global uint *counter) {
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    return atomic_inc(counter);
}

INLINE void spin_until(global uint *counter, uint count) {
    while (atomic_or(counter, 0) < count) {}
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

// Intel's CPU runtime vectorizes a loop of plain stores, and then writes past the loop's end.
INLINE void clear_count(global uint *counter) { atomic_xchg(counter, 0); }

// OpenCL 1.2 shows one work-group nothing of another's writes but its atomics.
INLINE void hand_over(global uint4 *at, uint4 chunk) {
    global uint *words = (global uint *)at;
    atomic_xchg(words, chunk.x), atomic_xchg(words + 1, chunk.y);
    atomic_xchg(words + 2, chunk.z), atomic_xchg(words + 3, chunk.w);
}

INLINE uint4 take_over(global uint4 *at) {
    global uint *words = (global uint *)at;
    return (uint4)(atomic_or(words, 0), atomic_or(words + 1, 0), atomic_or(words + 2, 0), atomic_or(words + 3, 0));
}

#endif

INLINE void await_arrivals(global uint *counter, uint count) {
    if (get_local_id(0) == 0 && count) spin_until(counter, count);
    barrier(CLK_GLOBAL_MEM_FENCE);
}

// Whether this group is the last of `count` to get here. That one leaves the counter at 0 for the next launch.
INLINE bool arrives_last(global uint *counter, uint count, local uint *answer) {
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && (*answer = count_arrival(counter) == count - 1)) atomic_xchg(counter, 0);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    return *answer;
}
