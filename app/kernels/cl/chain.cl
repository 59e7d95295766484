// Runs many small launches, its links, as one. The members that FOR_EACH_MEMBER names are compiled apart.
//
// Links come in levels, and those of one level need only earlier ones. Their work is dealt out as tickets, in that
// order, to QUEUES queues. Each work-group serves one queue to its end, so it waits only for work that another has
// taken or is free to take. Those of one compute unit serve different queues: a level's work then spreads evenly over
// the units, and one group gets ready for the next level while its neighbour works.
#include "hopper.h"
#include "link.h"

// Each counter has a line of the cache to itself: one for each queue, one of the groups that have left, then the levels'.
#define COUNTER_PITCH 32
// Before them, a word for each unit counts its groups.
#define MAX_UNITS 256
#define COUNTER(at) (counters + MAX_UNITS + (at) * COUNTER_PITCH)

// From byte `tickets` on, `records` holds `turns` tickets for each queue, in turn: a record's place, and a first group.
typedef struct {
    uint levels;
    uint turns;
    uint tickets;
} ChainParams;

// No record lies there.
#define NO_WORK 1

#define DECLARE(member) void link_##member(global uchar *, global uchar *, Link);
FOR_EACH_MEMBER(DECLARE)

// With QUEUES groups for each unit, every queue is served however few of them a unit holds at once.
INLINE uint own_queue(global uint *counters) {
    uint unit = 0;
#if QUEUES > 1
    __asm__("mov.u32 %0, %%smid;" : "=r"(unit));
    unit += atomic_inc(counters + unit % MAX_UNITS);
#endif
    return unit % QUEUES;
}

kernel GROUPS_OF(LINK_GROUP_SIZE) void
chain(global uchar *arena, global uchar *weights, global uint *counters, global const uchar *restrict records,
      const ChainParams params) {
#ifdef HOPPER
    NEEDS_SM_90A;
    CLAIM_LOCAL_MEMORY(memory, LOCAL_CHUNKS + 1);
#else
    local uint4 memory[LOCAL_CHUNKS + 1] __attribute__((aligned(1024)));
#endif
    global const uint2 *tickets = (global const uint2 *)(records + params.tickets);
    local uint2 *ticket = (local uint2 *)(memory + LOCAL_CHUNKS);
    // It takes the next ticket while the first work-item reports on the last.
    const bool takes_tickets = get_local_id(0) == LINK_GROUP_SIZE - 1;
    const uint queue = takes_tickets ? own_queue(counters) : 0;
    while (true) {
        if (takes_tickets) {
            const uint turn = atomic_inc(COUNTER(queue));
            *ticket = turn < params.turns ? tickets[turn * QUEUES + queue] : (uint2)NO_WORK;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ticket->x == NO_WORK) break;
        global const LinkParams *record = (global const LinkParams *)(records + ticket->x);
        const uint member = record->member, groups = record->groups, step = record->tickets;
        Link link = {record, ticket->y, memory, COUNTER(QUEUES + record->level), record->arrivals};
#define CALL(member) case member: link_##member(arena, weights, link); break;
        ROLLED do {
            switch (member) { FOR_EACH_MEMBER(CALL) }
            barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
            link.arrivals = 0;
        } while ((link.group += step) < groups);
        if (get_local_id(0) == 0) report_arrival(link.awaited + COUNTER_PITCH);
    }
    // The very last group leaves the counters ready for the next run.
    if (!arrives_last(COUNTER(QUEUES), get_num_groups(0), (local uint *)memory)) return;
    for (uint at = get_local_id(0); at < MAX_UNITS + QUEUES + 1 + params.levels; at += LINK_GROUP_SIZE)
        clear_count(at < MAX_UNITS ? counters + at : COUNTER(at - MAX_UNITS));
}
