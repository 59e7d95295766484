// Memory moves in chunks of up to 16 bytes. Every buffer has slack past its end, so a last chunk needs no test.
#include "dialect.h"

// A chunk seen as the elements in it.
#define CHUNK_OF(type)                   \
    union {                              \
        uint4 bits;                      \
        type lanes[16 / sizeof(type)];   \
    }

// `bytes` is a constant power of two, and `at` a multiple of it.
INLINE uint4 load_aligned(global const void *at, const int bytes) {
    switch (bytes) {
    case 16: return *(global const uint4 *)at;
    case 8: return (uint4)(*(global const uint2 *)at, 0, 0);
    case 4: return (uint4)(*(global const uint *)at, 0, 0, 0);
    case 2: return (uint4)(*(global const ushort *)at, 0, 0, 0);
    default: return (uint4)(*(global const uchar *)at, 0, 0, 0);
    }
}

INLINE void store_aligned(global void *at, uint4 chunk, const int bytes) {
    switch (bytes) {
    case 16: *(global uint4 *)at = chunk; break;
    case 8: *(global uint2 *)at = chunk.xy; break;
    case 4: *(global uint *)at = chunk.x; break;
    case 2: *(global ushort *)at = (ushort)chunk.x; break;
    default: *(global uchar *)at = (uchar)chunk.x;
    }
}

INLINE uint funnel(uint low, uint high, uint shift) { return (uint)(upsample(high, low) >> shift); }

// Reads from any byte of a buffer, in whole words.
INLINE uint4 load_anywhere(global const uchar *buffer, ulong start, const int bytes) {
    if (start % bytes == 0) return load_aligned(buffer + start, bytes);
    global const uint *words = (global const uint *)buffer + start / 4;
    const uint shift = start % 4 * 8;
    const uint a = words[0], b = words[1], c = bytes > 4 ? words[2] : 0;
    const uint d = bytes > 8 ? words[3] : 0, e = bytes > 8 ? words[4] : 0;
    return (uint4)(funnel(a, b, shift), funnel(b, c, shift), funnel(c, d, shift), funnel(d, e, shift));
}

// A chunk full of the element of `size` bytes that `element` starts with.
INLINE uint4 splat(uint4 element, const int size) {
    if (size == 8) return element.xyxy;
    return (uint4)(size == 4 ? element.x : size == 2 ? (element.x & 0xffff) * 0x10001u : (element.x & 0xff) * 0x1010101u);
}

// Drops the first element of a chunk of `bytes`, and appends `element`. Unlike an indexed write, it needs no unrolling.
INLINE uint4 shifted_in(uint4 chunk, uint4 element, const int size, const int bytes) {
    if (size == bytes) return element;
    if (size == 8) return (uint4)(chunk.zw, element.xy);
    const uint shift = 8 * size;
    if (bytes < 4) return (uint4)(chunk.x >> shift | element.x << (8 * bytes - shift), 0, 0, 0);
    return (uint4)(funnel(chunk.x, bytes == 4 ? element.x : chunk.y, shift),
                   bytes < 8 ? 0 : funnel(chunk.y, bytes == 8 ? element.x : chunk.z, shift),
                   bytes < 16 ? 0 : funnel(chunk.z, chunk.w, shift), bytes < 16 ? 0 : funnel(chunk.w, element.x, shift));
}
