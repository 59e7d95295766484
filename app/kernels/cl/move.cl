// Kernels that fill a result from one input. A work-item writes 16 bytes, and finds where each element comes from.
#include "fetch.h"
#include "link.h"
#include "requantize.h"

typedef struct {
    uint count;
    uint padding;
    Requantization requantization;
} Move;

#define MOVE(fetch, map)                                                                          \
    const uint first = GLOBAL_ID * LANES, last = params.move.count - 1;                           \
    AWAIT_INPUTS;                                                                                 \
    if (first > last) return;                                                                     \
    const uint4 chunk = fetch(src, map, first, last, params.move.padding, sizeof(STORED), LANES); \
    dst[GLOBAL_ID] = requantized(chunk, params.move.requantization, LANES);

typedef struct {
    Move move;
    View view;
} StridedParams;

/** Copies a strided view.
 *
 * @param[out] dst The result. Data types supported: All
 * @param[in]  src The input. Data types supported: All
 */
kernel void strided(global uint4 *restrict dst, global const uchar *restrict src, const StridedParams params LINKED) {
    MOVE(fetch_from_view, &params.view)
}

// The input's rows of `length` elements lie side by side, and become `chunks` chunks each.
typedef struct {
    Move move;
    uint length;
    Divisor chunks;
} PadRowsParams;

// What remap would do for a product's operands, in a fraction of the instructions.
kernel void pad_rows(global uint4 *restrict dst, global const uint *restrict src, const PadRowsParams params LINKED) {
    uint row = GLOBAL_ID;
    const uint along = min(peel(&row, params.chunks) * LANES, params.length), start = row * params.length + along;
    AWAIT_INPUTS;
    if (GLOBAL_ID >= params.move.count / LANES) return;
    const uint4 chunk = skewed(load_words(src + (ulong)start * sizeof(STORED) / 4), start * sizeof(STORED) % 4);
    const uint kept = min(params.length - along, (uint)LANES) * sizeof(STORED);
    dst[GLOBAL_ID] = spliced(chunk, splat((uint4)params.move.padding, sizeof(STORED)), kept);
}

#define CONSTANT 0
#define REFLECT 1
#define SYMMETRIC 2

// Position i of the result reads position i * step + start, plus the block's row and column where `down` or `across`
// is 1. Outside [0, extent) it is padded. Whole blocks lie `block_stride` apart, and their members `stride` apart.
// The two flags only save work.
typedef struct {
    Divisor size;
    uint stride;
    uint is_bounded;
    uint has_blocks;
    uint step;
    uint start;
    uint down;
    uint across;
    uint extent;
    Divisor block;
    uint block_stride;
} Axis;

// With `has_phases`, the result holds an image of `per_phase` elements for each row and column of a block.
typedef struct {
    uint rank;
    uint base;
    uint mode;
    uint has_phases;
    Divisor per_phase;
    Divisor phases_across;
    Axis axes[MAX_AXES];
} Remapping;

typedef struct {
    Move move;
    Remapping remapping;
} RemapParams;

INLINE void follow_axis(Cursor *cursor, uint *index, const Remapping *map, const int at, uint row, uint column) {
    const Axis *axis = &map->axes[at];
    const uint position = peel(index, axis->size);
    uint wanted = position, run = axis->size.value - position;
    if (axis->is_bounded) {
        wanted = position * axis->step + axis->start + row * axis->down + column * axis->across;
        const bool is_before = (int)wanted < 0, is_outside = wanted >= axis->extent;
        run = axis->step != 1 ? 1 : min(run, is_before ? -wanted : is_outside ? run : axis->extent - wanted);
        if (map->mode == CONSTANT) {
            cursor->is_padding |= is_outside;
        } else if (is_outside) {
            const uint edge = map->mode == SYMMETRIC;
            wanted = is_before ? -wanted - edge : 2 * (axis->extent - 1) - wanted + edge;
            run = 1;
        }
    }
    if (axis->has_blocks) {
        uint block = wanted;
        wanted = peel(&block, axis->block);
        cursor->offset += block * axis->block_stride;
        run = min(run, axis->block.value - wanted);
    }
    cursor->offset += wanted * axis->stride;
    if (at == 0) cursor->run = run;
}

INLINE Cursor locate_remapped(const Remapping *map, uint index) {
    uint row = 0, column = 0;
    if (map->has_phases) {
        row = index;
        index = peel(&row, map->per_phase);
        column = peel(&row, map->phases_across);
    }
    // Elements that are not side by side are best fetched one by one, which a step of 2 asks for.
    Cursor cursor = {map->base, map->axes[0].step == 1 ? map->axes[0].stride : 2, 1, false};
#define REMAP_AXIS(at)                                  \
    follow_axis(&cursor, &index, map, at, row, column); \
    if (at + 1 == map->rank) return cursor;
    FOR_EACH_AXIS(REMAP_AXIS)
    return cursor;
}

DEFINE_FETCH(fetch_remapped, Remapping, locate_remapped)

/** Copies with padding, mirroring, repeats or blocks.
 *
 * @param[out] dst The result. Data types supported: All
 * @param[in]  src The input. Data types supported: All
 */
kernel void remap(global uint4 *restrict dst, global const uchar *restrict src, const RemapParams params LINKED) {
    MOVE(fetch_remapped, &params.remapping)
}

// The input is [outer, extent, inner], and the result [outer, picks, inner].
typedef struct {
    Move move;
    Divisor inner;
    Divisor picks;
    uint extent;
    uint indices_are_long;
    uint indices_are_signed;
} GatherParams;

typedef struct {
    const GatherParams *params;
    global const uint *indices;
    global uint *fault;
} Gathering;

INLINE Cursor locate_gathered(const Gathering *map, uint outer) {
    const GatherParams *params = map->params;
    const uint inner = peel(&outer, params->inner), pick = peel(&outer, params->picks);
    long position = params->indices_are_long     ? ((global const long *)map->indices)[pick]
                    : params->indices_are_signed ? (long)(int)map->indices[pick]
                                                 : (long)map->indices[pick];
    if (position < 0) position += params->extent;
    const bool strays = (ulong)position >= params->extent;
    if (strays) atomic_min(map->fault, pick);
    const uint offset = (outer * params->extent + (uint)position) * params->inner.value + inner;
    return (Cursor){offset, 1, params->inner.value - inner, strays};
}

DEFINE_FETCH(fetch_gathered, Gathering, locate_gathered)

/** Picks positions along an axis, and lowers `fault` to the place of the first index that is out of range.
 *
 * @param[out] dst     The result. Data types supported: All
 * @param[in]  src     The input. Data types supported: All
 * @param[in]  indices The positions. Data types supported: U32/S32/S64
 */
kernel void gather(global uint4 *restrict dst, global uint *fault, global const uchar *restrict src,
                   global const uint *restrict indices, const GatherParams params LINKED) {
    const Gathering gathering = {&params, indices, fault};
    MOVE(fetch_gathered, &gathering)
}
