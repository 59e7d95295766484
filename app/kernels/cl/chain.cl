// Runs many small launches, its links, as one. The members that FOR_EACH_MEMBER names are compiled apart.
//
// Links come in levels, and those of one level need only earlier ones. Work-groups take tickets in that order, so a
// group waits only for groups that are already running, however few the device holds at once.
#include "hopper.h"
#include "link.h"

// Each counter has a line of the cache to itself. The first gives out tickets; the others count a level's groups.
#define COUNTER_PITCH 32

typedef struct {
    uint levels;
    uint last_arrivals;
    uint places;
} ChainParams;

#define DECLARE(member) void link_##member(global uchar *, global uchar *, global const LinkParams *, Link);
FOR_EACH_MEMBER(DECLARE)

// From word `places` on, `records` holds the place of each ticket's record.
kernel GROUPS_OF(LINK_GROUP_SIZE) void
chain(global uchar *arena, global uchar *weights, global uint *counters, global const uint *restrict records,
      const ChainParams params) {
    local uint ticket;
#ifdef HOPPER
    NEEDS_SM_90A;
#endif
// The compiler gives a kernel less than 48 KiB.
#if LOCAL_CHUNKS < 3000
    local uint4 memory[LOCAL_CHUNKS] __attribute__((aligned(1024)));
#else
    CLAIM_LOCAL_MEMORY(memory, LOCAL_CHUNKS);
#endif
    if (get_local_id(0) == 0) ticket = atomic_inc(counters);
    barrier(CLK_LOCAL_MEM_FENCE);
    global const LinkParams *record = (global const LinkParams *)(records + records[params.places + ticket]);
    const uint level = record->level;
    global uint *awaited = counters + level * COUNTER_PITCH;
    Link link = {ticket - record->first_ticket, memory, awaited, record->arrivals};
#define CALL(member) case member: link_##member(arena, weights, record, link); break;
    ROLLED for (; link.group < record->groups; link.group += record->tickets, link.arrivals = 0) {
        switch (record->member) { FOR_EACH_MEMBER(CALL) }
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_id(0) > 0) return;
    const uint before = count_arrival(awaited + COUNTER_PITCH);
    // The very last group leaves the counters ready for the next run.
    if (level == params.levels - 1 && before == params.last_arrivals - 1)
        for (uint counter = 0; counter <= params.levels; counter++) clear_count(counters + counter * COUNTER_PITCH);
}
