// Lets a kernel run either as a launch of its own or, with LINK defined, as a function that chain.cl calls.
//
// Such a kernel ends its parameters with LINKED, asks for its place with GROUP_ID and GLOBAL_ID, takes local memory
// with LOCAL_ARRAY, and has all its work-items reach AWAIT_INPUTS before they touch any buffer but a table, or an
// argument that IS_WEIGHT.
#include "arrivals.h"

// So many that the parameters after a record are aligned.
#define MAX_BUFFERS 11

// What a chain knows of one link, whose `groups` take turns on its `tickets`.
// `buffers` are bytes into the arena, or with 1 added into the model's weights. The kernel's own parameters follow.
typedef struct {
    uint member;
    uint tickets;
    uint groups;
    uint level;
    uint arrivals;
    uint buffers[MAX_BUFFERS];
} LinkParams;

// A work-group's place in its link. It may begin once `awaited` has counted `arrivals`.
typedef struct {
    global const LinkParams *record;
    uint group;
    local uint4 *memory;
    global uint *awaited;
    uint arrivals;
} Link;

// Keeps Intel's CPU runtime from vectorizing across work-items, which is most of a build. It is for kernels that work
// on whole chunks already, and run no faster for it.
#if defined(GPU) || defined(LINK)
#define IN_CHUNKS
#else
#define IN_CHUNKS __attribute__((vec_type_hint(uint4)))
#endif

#ifdef LINK

#define kernel INLINE
#define GROUPS_OF(size)
// Earlier links write, during the same launch, what this one reads.
#define restrict
#define LINKED , const Link link
#define GROUP_ID link.group
#define GLOBAL_ID (link.group * (uint)get_local_size(0) + (uint)get_local_id(0))
#define LOCAL_ARRAY(type, name, count) local type *name = (local type *)link.memory
#define AWAIT_INPUTS await_arrivals(link.awaited, link.arrivals)
#define IS_WEIGHT(argument) (link.record->buffers[argument] & 1)

#else

#define GROUPS_OF(size) __attribute__((reqd_work_group_size(size, 1, 1)))
#define LINKED
#define GROUP_ID (uint)get_group_id(0)
#define GLOBAL_ID (uint)get_global_id(0)
#define LOCAL_ARRAY(type, name, count) local type name[count] __attribute__((aligned(128)))
#define AWAIT_INPUTS

#endif
