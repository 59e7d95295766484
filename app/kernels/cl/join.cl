// Concatenates up to MAX_PARTS inputs in one pass. Each row of the result is one row of each input, in turn.
#include "requantize.h"
#include "view.h"

#define MAX_PARTS 8

typedef struct {
    uint start;
    uint length;
    uint is_requantized;
    Reading reading;
} Part;

typedef struct {
    uint count;
    uint part_count;
    Divisor row_length;
    Writing writing;
    Part parts[MAX_PARTS];
} JoinParams;

typedef struct {
    global const STORED *src;
    uint offset;
    uint run;
    Requantization requantization;
} Origin;

INLINE Origin locate_joined(const JoinParams *params, global const STORED *const *sources, uint row) {
    const uint column = peel(&row, params->row_length);
    Part part = params->parts[0];
    global const STORED *src = sources[0];
    UNROLL for (int next = 1; next < MAX_PARTS; next++) {
        if (next == params->part_count) break;
        if (column >= params->parts[next].start) part = params->parts[next], src = sources[next];
    }
    const uint within = column - part.start;
    return (Origin){src, row * part.length + within, part.length - within,
                    {part.is_requantized, part.reading, params->writing}};
}

#define SOURCE(part) global const STORED *restrict src##part

/** Joins tensors along an axis.
 *
 * @param[out] dst The result. Data types supported: All
 */
kernel void join(global uint4 *restrict dst, SOURCE(0), SOURCE(1), SOURCE(2), SOURCE(3), SOURCE(4), SOURCE(5), SOURCE(6),
                 SOURCE(7), const JoinParams params) {
    const uint first = get_global_id(0) * LANES, last = params.count - 1;
    if (first > last) return;
    global const STORED *const sources[MAX_PARTS] = {src0, src1, src2, src3, src4, src5, src6, src7};

    Origin at = locate_joined(&params, sources, first);
    uint4 chunk = 0;
    if (at.run >= LANES) {
        chunk = load_anywhere((global const uchar *)at.src, (ulong)at.offset * sizeof(STORED), 16);
        chunk = requantized_chunk(chunk, at.requantization);
    } else {
        UNROLL_FOUR for (int lane = 0; lane < LANES; lane++, at.offset++, at.run--) {
            if (at.run == 0) at = locate_joined(&params, sources, min(first + lane, last));
            const Requantization how = at.requantization;
            const STORED value = at.src[at.offset];
            const ulong bits = how.is_needed ? requantized(value, how.reading, how.writing) : value;
            chunk = shifted_in(chunk, (uint4)((uint)bits, (uint)(bits >> 32), 0, 0), sizeof(STORED), 16);
        }
    }
    dst[get_global_id(0)] = chunk;
}
