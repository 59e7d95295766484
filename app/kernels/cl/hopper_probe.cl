// Uses all that kernels ask of Hopper. A driver that takes it all counts the work-items of one team.
#include "hopper.h"

#define CHUNKS 13000

typedef struct {
    uint items;
} HopperProbeParams;

kernel __attribute__((reqd_work_group_size(128, 1, 1))) void
hopper_probe(global uint *count, const HopperProbeParams params) {
    NEEDS_SM_90A;
    LIMIT_REGISTERS(32);
    CLAIM_LOCAL_MEMORY(memory, CHUNKS);
    memory[CHUNKS - 1 - get_local_id(0)] = get_local_id(0) + 1;
    __asm__ volatile(SM_90A "wgmma.fence.sync.aligned; fence.acquire.gpu;" ::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) *count = memory[CHUNKS - params.items].x;
}
