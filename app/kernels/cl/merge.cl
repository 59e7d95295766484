// One pass of a stable merge sort of positions. Each finds its own rank among WAYS sorted runs, by bisecting the others.
#include "link.h"
#include "view.h"

#define WAYS 8

// The values are [outer, extent, inner]. Each of their rows has `length` positions left, in runs of `run`, and keeps
// `kept` of each merged run, which makes `next_length`. `sign` is a signed type's top bit, and only floats have `infinity`.
typedef struct {
    ulong sign;
    ulong infinity;
    uint count;
    uint bytes;
    uint descends;
    uint extent;
    Divisor inner;
    Divisor length;
    Divisor run;
    uint kept;
    uint next_length;
    uint is_last;
    uint dst_is_long;
} MergeParams;

// Keys order as the values do, with both zeros alike and NaN above all.
INLINE ulong key_at(global const uchar *values, uint at, const MergeParams *params) {
    const ulong bits = params->bytes == 1   ? values[at]
                       : params->bytes == 2 ? ((global const ushort *)values)[at]
                       : params->bytes == 4 ? ((global const uint *)values)[at]
                                            : ((global const ulong *)values)[at];
    const ulong size = bits & ~params->sign;
    const ulong key = !params->infinity         ? bits ^ params->sign
                      : size > params->infinity ? ULONG_MAX
                      : bits == size            ? params->sign + size
                                                : params->sign - size;
    return params->descends ? ~key : key;
}

/** Merges runs of `order`, which in the first pass are the positions themselves.
 *
 * @param[out] dst The positions. Data types supported: S32/S64
 * @param[in]  src The values. Data types supported: U8/S8/U16/S16/U32/S32/U64/S64/F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 */
kernel void merge(global uint *restrict dst, global const uchar *restrict src, global const uint *restrict order,
                  const MergeParams params LINKED) {
    AWAIT_INPUTS;
    if (GLOBAL_ID >= params.count) return;
    uint row = GLOBAL_ID;
    const uint at = peel(&row, params.length), length = params.length.value, run = params.run.value;
    uint outer = row, own_run = at;
    const uint inner = peel(&outer, params.inner), base = outer * params.extent * params.inner.value + inner;
#define POSITION(at) (length == params.extent && run == 1 ? (at) : order[row * length + (at)])
#define KEY(position) key_at(src, base + (position) * params.inner.value, &params)
    const uint position = POSITION(at);
    const ulong key = KEY(position);
    uint rank = peel(&own_run, params.run);
    const uint group = own_run / WAYS;
    ROLLED for (uint other = group * WAYS; other / WAYS == group && other * run < length; other++) {
        uint low = other * run, high = other == own_run ? low : min(low + run, length);
        while (low < high) {
            const uint middle = (low + high) / 2;
            const ulong theirs = KEY(POSITION(middle));
            if (theirs < key || (theirs == key && other < own_run)) low = middle + 1;
            else high = middle;
        }
        rank += low - other * run;
        if (rank >= params.kept) return;
    }
    const uint to = params.is_last ? (outer * params.kept + rank) * params.inner.value + inner
                                   : row * params.next_length + group * params.kept + rank;
    if (params.is_last && params.dst_is_long) ((global long *)dst)[to] = position;
    else dst[to] = position;
}
