// Applies updates to a copy of the input. They are sorted by place, so one work-item applies, in order, all that meet.
#include "totals.h"
#include "view.h"

#define NONE 0
#define ADD 1
#define MUL 2
#define MIN 3
#define MAX 4

#ifndef REAL
#define lesser_of min
#define greater_of max
#endif

// The updates are [picks, inner].
typedef struct {
    uint count;
    Divisor inner;
    uint picks;
    uint reduction;
} ScatterParams;

/** Updates the rows of `dst` that `places` names. `order` sorts those.
 *
 * @param[out] dst     The result. Data types supported: U8/S8/U16/S16/U32/S32/U64/S64/F16/F32/BFLOAT16
 * @param[in]  updates The new values. Data types supported: U8/S8/U16/S16/U32/S32/U64/S64/F16/F32/BFLOAT16
 */
kernel void scatter(global STORED *restrict dst, global const STORED *restrict updates,
                    global const uint *restrict places, global const uint *restrict order, const ScatterParams params) {
    uint pick = get_global_id(0);
    if (pick >= params.count) return;
    const uint inner = peel(&pick, params.inner), place = places[order[pick]];
    dst += place * params.inner.value + inner;
#define UPDATE(pick) (updates + order[pick] * params.inner.value + inner)
#define MEETS(pick) ((pick) < params.picks && places[order[pick]] == place)
    if (params.reduction == NONE) {
        if (!MEETS(pick + 1)) store_aligned(dst, load_aligned(UPDATE(pick), sizeof(STORED)), sizeof(STORED));
        return;
    }
    if (MEETS(pick - 1)) return;
    const bool multiplies = params.reduction == MUL;
    Number extreme = load_number(dst);
    Total total = total_of(extreme, multiplies);
    ROLLED for (; MEETS(pick); pick++) {
        const Number update = load_number(UPDATE(pick));
        extreme = params.reduction == MIN ? lesser_of(extreme, update) : greater_of(extreme, update);
        total = combined(total, total_of(update, multiplies), multiplies);
    }
    store_number(dst, params.reduction >= MIN ? extreme : number_of(total, multiplies));
}
