// Turns tensors of indices into flat places, for the kernels that gather and scatter.
#include "link.h"
#include "view.h"

// Each place takes `depth` indices in a row. `starts` is what its own position adds.
typedef struct {
    uint count;
    uint depth;
    uint indices_are_long;
    uint extents[MAX_AXES];
    uint strides[MAX_AXES];
    View starts;
} LocateParams;

/** Finds where indices point, and lowers `fault` to the position of the first that is out of range.
 *
 * @param[in] indices The positions. Data types supported: S32/S64
 */
kernel void locate(global uint *restrict places, global uint *fault, global const int *restrict indices,
                   const LocateParams params LINKED) {
    AWAIT_INPUTS;
    if (GLOBAL_ID >= params.count) return;
    uint place = locate_in_view(&params.starts, GLOBAL_ID).offset;
    ROLLED for (uint axis = 0; axis < params.depth; axis++) {
        const uint at = GLOBAL_ID * params.depth + axis;
        long index = params.indices_are_long ? ((global const long *)indices)[at] : indices[at];
        if (index < 0) index += params.extents[axis];
        if ((ulong)index < params.extents[axis]) place += (uint)index * params.strides[axis];
        else atomic_min(fault, at);
    }
    places[GLOBAL_ID] = place;
}
