// How the work-groups of one launch hand results to each other: a group writes, then counts its arrival.
#include "dialect.h"

#ifdef PTX

INLINE uint count_arrival(global uint *counter) {
    uint before;
    __asm__ volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
    return before;
}

INLINE void report_arrival(global uint *counter) {
    __asm__ volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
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

// From OpenCL C 2.0 on, mem_fence and the older atomics reach only the work-group, as NVIDIA's mem_fence always did.
#if __OPENCL_C_VERSION__ == 200 || (defined(__opencl_c_atomic_scope_device) && defined(__opencl_c_atomic_order_acq_rel))
#define ATOMIC(old, new, at, value) \
    new##_explicit((volatile global atomic_uint *)(at), value, memory_order_relaxed, memory_scope_device)
#define DEVICE_FENCE atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)
#else
#define ATOMIC(old, new, at, value) old(at, value)
#ifdef NVIDIA
#define DEVICE_FENCE __asm__ volatile("membar.gl;" ::: "memory")
#else
#define DEVICE_FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif
#endif

INLINE void write_shared(global uint *at, uint word) { ATOMIC(atomic_xchg, atomic_exchange, at, word); }
INLINE uint read_shared(global uint *at) { return ATOMIC(atomic_or, atomic_fetch_or, at, 0u); }

// The first fence publishes this group's writes, and the second shows it those of the groups that came before.
INLINE uint count_arrival(global uint *counter) {
    DEVICE_FENCE;
    const uint before = ATOMIC(atomic_add, atomic_fetch_add, counter, 1u);
    DEVICE_FENCE;
    return before;
}

#define report_arrival count_arrival

INLINE void spin_until(global uint *counter, uint count) {
    while (read_shared(counter) < count) {}
    DEVICE_FENCE;
}

// Intel's CPU runtime vectorizes a loop of plain stores, and then writes past the loop's end.
INLINE void clear_count(global uint *counter) { write_shared(counter, 0); }

// OpenCL 1.2 shows one work-group nothing of another's writes but its atomics.
INLINE void hand_over(global uint4 *at, uint4 chunk) {
    global uint *words = (global uint *)at;
    write_shared(words, chunk.x), write_shared(words + 1, chunk.y);
    write_shared(words + 2, chunk.z), write_shared(words + 3, chunk.w);
}

INLINE uint4 take_over(global uint4 *at) {
    global uint *words = (global uint *)at;
    return (uint4)(read_shared(words), read_shared(words + 1), read_shared(words + 2), read_shared(words + 3));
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
