// Gathers the elements for one chunk of a result, as one load wherever they lie side by side.
#include "chunks.h"
#include "view.h"

// Defines name(), which reads `lanes` elements of `size` bytes for the indices from `first` on. `locate` maps an index
// to a Cursor. Indices past `last` repeat it, so that no read strays.
#define DEFINE_FETCH(name, Map, locate)                                                                          \
    INLINE uint4 name(global const uchar *src, const Map *map, uint first, uint last, uint padding,              \
                      const int size, const int lanes) {                                                         \
        const uint4 fill = (uint4)(padding, 0, 0, 0);                                                            \
        Cursor at = locate(map, first);                                                                          \
        if (at.run >= lanes) {                                                                                   \
            if (at.is_padding) return splat(fill, size);                                                         \
            if (at.step == 1) return load_anywhere(src, (ulong)at.offset * size, size * lanes);                  \
            if (at.step == 0) return splat(load_aligned(src + (ulong)at.offset * size, size), size);             \
        }                                                                                                        \
        uint4 chunk = 0;                                                                                         \
        UNROLL_FOUR for (int lane = 0; lane < lanes; lane++) {                                                   \
            if (at.run == 0) at = locate(map, min(first + lane, last));                                          \
            const uint4 element = at.is_padding ? fill : load_aligned(src + (ulong)at.offset * size, size);      \
            chunk = shifted_in(chunk, element, size, size * lanes);                                              \
            at.offset += at.step;                                                                                \
            at.run--;                                                                                            \
        }                                                                                                        \
        return chunk;                                                                                            \
    }

DEFINE_FETCH(fetch_from_view, View, locate_in_view)
