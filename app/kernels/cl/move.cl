// Kernels that fill a result from one input. A work-item writes 16 bytes, and finds where each element comes from.
#include "fetch.h"
#include "requantize.h"

typedef struct {
    uint count;
    uint padding;
    Requantization requantization;
} Move;

#define MOVE(fetch, map)                                                                               \
    const uint first = get_global_id(0) * LANES, last = params.move.count - 1;                         \
    if (first > last) return;                                                                          \
    const uint4 chunk = fetch(src, map, first, last, params.move.padding, sizeof(STORED), LANES);      \
    dst[get_global_id(0)] = requantized_chunk(chunk, params.move.requantization);

typedef struct {
    Move move;
    View view;
} StridedParams;

/** Copies a strided view.
 *
 * @param[out] dst The result. Data types supported: All
 * @param[in]  src The input. Data types supported: All
 */
kernel void strided(global uint4 *restrict dst, global const uchar *restrict src, const StridedParams params) {
    MOVE(fetch_from_view, &params.view)
}

#define CONSTANT 0
#define REFLECT 1
#define SYMMETRIC 2

// Position i of the result reads position i * step + start, plus the block's row and column where `down` or `across`
// is 1. Outside [0, extent) it is padded. Whole blocks lie `block_stride` apart, and their members `stride` apart.
typedef struct {
    Divisor size;
    uint step;
    uint start;
    uint down;
    uint across;
    uint extent;
    Divisor block;
    uint block_stride;
    uint stride;
} Axis;

// The result holds one image of `per_phase` elements for each row and column of a block `phases_across` wide.
typedef struct {
    uint rank;
    uint base;
    uint mode;
    Divisor per_phase;
    Divisor phases_across;
    Axis axes[MAX_AXES];
} Remapping;

typedef struct {
    Move move;
    Remapping remapping;
} RemapParams;

INLINE Cursor locate_remapped(const Remapping *map, uint row) {
    uint index = peel(&row, map->per_phase);
    const uint column = peel(&row, map->phases_across);
    Cursor cursor = {map->base, map->axes[0].stride, 1, false};
    UNROLL for (int at = 0; at < MAX_AXES; at++) {
        const Axis axis = map->axes[at];
        const uint position = peel(&index, axis.size);
        const uint wanted = position * axis.step + axis.start + row * axis.down + column * axis.across;
        const bool is_before = (int)wanted < 0, is_outside = wanted >= axis.extent;
        uint block = wanted;
        if (is_outside) {
            const uint edge = map->mode == SYMMETRIC;
            block = is_before ? -wanted - edge : 2 * (axis.extent - 1) - wanted + edge;
            cursor.is_padding |= map->mode == CONSTANT;
        }
        const uint member = peel(&block, axis.block);
        cursor.offset += block * axis.block_stride + member * axis.stride;
        if (at == 0 && axis.step == 1 && (!is_outside || map->mode == CONSTANT)) {
            const uint inside = min(axis.extent - wanted, axis.block.value - member);
            cursor.run = min(axis.size.value - position, is_before ? -wanted : is_outside ? UINT_MAX : inside);
        }
        if (at + 1 == map->rank) break;
    }
    return cursor;
}

DEFINE_FETCH(fetch_remapped, Remapping, locate_remapped)

/** Copies with padding, mirroring, repeats or blocks.
 *
 * @param[out] dst The result. Data types supported: All
 * @param[in]  src The input. Data types supported: All
 */
kernel void remap(global uint4 *restrict dst, global const uchar *restrict src, const RemapParams params) {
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
                   global const uint *restrict indices, const GatherParams params) {
    const Gathering gathering = {&params, indices, fault};
    MOVE(fetch_gathered, &gathering)
}
