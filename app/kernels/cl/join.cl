// Concatenates up to MAX_PARTS inputs in one pass. Each row of the result is one row of each input, in turn.
#include "link.h"
#include "requantize.h"
#include "view.h"

#define MAX_PARTS 8

typedef struct {
    uint start;
    uint length;
    Requantization requantization;
} Part;

// With `alternates`, there are two parts, of one element each. With `is_aligned`, each is whole chunks.
typedef struct {
    uint count;
    uint alternates;
    uint is_aligned;
    Divisor row_length;
    Part parts[MAX_PARTS];
} JoinParams;

typedef struct {
    global const uchar *src;
    uint offset;
    uint run;
    Requantization requantization;
} Origin;

INLINE Origin origin_in(const Part *part, global const uchar *src, uint row, uint column) {
    const uint within = column - part->start;
    return (Origin){src, row * part->length + within, part->length - within, part->requantization};
}

INLINE uint4 half_a_chunk(global const uchar *src, uint at, const JoinParams *params, const int part) {
    return requantized(load_aligned(src + at * 8ul, 8), params->parts[part].requantization, LANES / 2);
}

#define SOURCE(part) global const uchar *restrict src##part

/** Joins tensors along an axis.
 *
 * @param[out] dst The result. Data types supported: All
 */
kernel void join(global uint4 *restrict dst, SOURCE(0), SOURCE(1), SOURCE(2), SOURCE(3), SOURCE(4), SOURCE(5),
                 SOURCE(6), SOURCE(7), const JoinParams params LINKED) {
    const uint first = GLOBAL_ID * LANES, last = params.count - 1;
    AWAIT_INPUTS;
    if (first > last) return;

    uint4 chunk = 0;
    if (params.alternates) {
        const uint4 even = half_a_chunk(src0, GLOBAL_ID, &params, 0), odd = half_a_chunk(src1, GLOBAL_ID, &params, 1);
        EACH_OF(LANES) fill_lane(STORED, chunk, lane, lane_of(STORED, lane % 2 ? odd : even, lane / 2));
    }
    ROLLED for (uint lane = 0; lane < LANES && !params.alternates;) {
        uint row = min(first + lane, last);
        const uint column = peel(&row, params.row_length);
        // A part that is not there starts past every column.
#define FROM(part) origin_in(&params.parts[part], src##part, row, column)
#define EITHER(low, high, part) (column < params.parts[part].start ? low : high)
        const Origin at = EITHER(EITHER(EITHER(FROM(0), FROM(1), 1), EITHER(FROM(2), FROM(3), 3), 2),
                                 EITHER(EITHER(FROM(4), FROM(5), 5), EITHER(FROM(6), FROM(7), 7), 6), 4);
        const uint run = min(at.run, LANES - lane);
        const long start = ((long)at.offset - lane) * (long)sizeof(STORED);
        uint4 piece = params.is_aligned ? load_aligned(at.src + start, 16) : load_unaligned(at.src, start);
        piece = requantized(piece, at.requantization, LANES);
        if (lane) piece = spliced(chunk, piece, lane * sizeof(STORED));
        chunk = piece;
        lane += run;
    }
    dst[GLOBAL_ID] = chunk;
}
