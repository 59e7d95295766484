// Gathers the elements for one chunk of a result, with as few loads as their places allow.
#include "chunks.h"
#include "view.h"

// Defines name(), which reads `lanes` elements of `size` bytes for the indices from `first` on. `locate` maps an index
// to a Cursor. Indices past `last` repeat it, so that no read strays.
#define DEFINE_FETCH(name, Map, locate)                                                                             \
    INLINE uint4 name(global const uchar *src, const Map *map, uint first, uint last, uint padding, const int size, \
                      const int lanes) {                                                                            \
        const uint4 fill = (uint4)(padding, 0, 0, 0);                                                               \
        Cursor at = locate(map, first);                                                                             \
        if (MOSTLY(at.step == 1 && at.run >= lanes && at.offset % lanes == 0 && !at.is_padding))                    \
            return load_aligned(src + (ulong)at.offset * size, size * lanes);                                       \
        if (at.step == 0 && at.run >= lanes && !at.is_padding)                                                      \
            return splat(load_aligned(src + (ulong)at.offset * size, size), size);                                  \
        uint4 chunk = 0;                                                                                            \
        if (at.step > 1) {                                                                                          \
            UNROLL_FOUR for (int lane = 0; lane < lanes; lane++, at.offset += at.step, at.run--) {                  \
                if (at.run == 0) at = locate(map, min(first + lane, last));                                         \
                const uint4 element = at.is_padding ? fill : load_aligned(src + (ulong)at.offset * size, size);     \
                chunk = shifted_in(chunk, element, size, size * lanes);                                             \
            }                                                                                                       \
            return chunk;                                                                                           \
        }                                                                                                           \
        ROLLED for (uint lane = 0;; at = locate(map, min(first + lane, last))) {                                    \
            const uint end = lane + min(at.run, lanes - lane);                                                      \
            const uint4 piece = at.is_padding  ? splat(fill, size)                                                  \
                                : at.step == 0 ? splat(load_aligned(src + (ulong)at.offset * size, size), size)     \
                                               : load_unaligned(src, ((long)at.offset - lane) * size);              \
            chunk = lane ? spliced(chunk, piece, lane * size) : piece;                                              \
            if (end == lanes) return chunk;                                                                         \
            lane = end;                                                                                             \
        }                                                                                                           \
    }

DEFINE_FETCH(fetch_from_view, View, locate_in_view)
