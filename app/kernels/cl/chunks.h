// Memory moves in chunks of up to 16 bytes. Every buffer has slack past its end, so a last chunk needs no test.
#include "dialect.h"

typedef ushort f16;
typedef ushort bf16;

// The elements of a chunk are its lanes. Shifts keep them in registers, where a union would go through memory.
#define lane_of(type, chunk, lane) PASTE(lane_of_, type)(chunk, lane)
// Fills a lane that is still zero.
#define fill_lane(type, chunk, lane, value) chunk = PASTE(with_lane_, type)(chunk, lane, value)

INLINE uint word_of(uint4 chunk, int word) {
    return word == 0 ? chunk.x : word == 1 ? chunk.y : word == 2 ? chunk.z : chunk.w;
}

INLINE uint4 with_word(uint4 chunk, int word, uint bits) {
    return chunk | (uint4)(word == 0 ? bits : 0, word == 1 ? bits : 0, word == 2 ? bits : 0, word == 3 ? bits : 0);
}

#define DEFINE_LANES(type, builtin, bits)                                      \
    INLINE type lane_of_##type(uint4 chunk, int lane) {                        \
        const int at = lane * sizeof(type);                                    \
        return as_##builtin((bits)(word_of(chunk, at / 4) >> at % 4 * 8));     \
    }                                                                          \
    INLINE uint4 with_lane_##type(uint4 chunk, int lane, type value) {         \
        const int at = lane * sizeof(type);                                    \
        return with_word(chunk, at / 4, (uint)as_##bits(value) << at % 4 * 8); \
    }

#define DEFINE_LONG_LANES(type)                                                                         \
    INLINE type lane_of_##type(uint4 chunk, int lane) { return as_##type(lane ? chunk.zw : chunk.xy); } \
    INLINE uint4 with_lane_##type(uint4 chunk, int lane, type value) {                                  \
        return lane ? (uint4)(chunk.xy, as_uint2(value)) : (uint4)(as_uint2(value), chunk.zw);          \
    }

DEFINE_LANES(uchar, uchar, uchar)
DEFINE_LANES(char, char, uchar)
DEFINE_LANES(ushort, ushort, ushort)
DEFINE_LANES(short, short, ushort)
DEFINE_LANES(f16, ushort, ushort)
DEFINE_LANES(bf16, ushort, ushort)
DEFINE_LANES(uint, uint, uint)
DEFINE_LANES(int, int, uint)
DEFINE_LANES(float, float, uint)
DEFINE_LONG_LANES(ulong)
DEFINE_LONG_LANES(long)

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

// The words that hold a chunk which starts at any byte.
typedef struct {
    uint words[5];
} Words;

INLINE Words load_words(global const uint *at) { return (Words){{at[0], at[1], at[2], at[3], at[4]}}; }

INLINE uint4 skewed(Words loaded, uint bytes) {
#define SKEWED(word) funnel(loaded.words[word], loaded.words[word + 1], 8 * bytes)
    return (uint4)(SKEWED(0), SKEWED(1), SKEWED(2), SKEWED(3));
}

// The chunk that starts at any byte of a buffer, or up to 15 before it. What lies outside the buffer means nothing.
INLINE uint4 load_unaligned(global const uchar *buffer, long start) {
    global const uint *at = (global const uint *)buffer + (start >> 2);
    if (MOSTLY(start >= 0)) return skewed(load_words(at), start & 3);
    Words loaded;
    UNROLL for (int word = 0; word < 5; word++) loaded.words[word] = (start >> 2) + word >= 0 ? at[word] : 0;
    return skewed(loaded, start & 3);
}

INLINE uint4 load_anywhere(global const uchar *buffer, ulong start, const int bytes) {
    return start % bytes == 0 ? load_aligned(buffer + start, bytes) : load_unaligned(buffer, start);
}

// The chunk from one of its bytes on. What is used of it lies within a word, or starts on one.
INLINE uint4 from_byte(uint4 chunk, const int byte) {
    return (uint4)(word_of(chunk, byte / 4) >> byte % 4 * 8, word_of(chunk, byte / 4 + 1), chunk.zw);
}

// The first `kept` bytes of `head`, and the rest of `tail`.
INLINE uint4 spliced(uint4 head, uint4 tail, int kept) {
#define TAIL_BITS(word) (~funnel(~0u, 0, max(32 * word + 32 - 8 * kept, 0)))
    const uint4 mask = (uint4)(TAIL_BITS(0), TAIL_BITS(1), TAIL_BITS(2), TAIL_BITS(3));
    return (head & ~mask) | (tail & mask);
}

// A chunk full of the element of `size` bytes that `element` starts with.
INLINE uint4 splat(uint4 element, const int size) {
    if (size == 8) return element.xyxy;
    return (uint4)(size == 4 ? element.x :
                   size == 2 ? (element.x & 0xffff) * 0x10001u : (element.x & 0xff) * 0x1010101u);
}

// Drops the first element of a chunk of `bytes`, and appends `element`. Unlike an indexed write, it needs no unrolling.
INLINE uint4 shifted_in(uint4 chunk, uint4 element, const int size, const int bytes) {
    if (size == bytes) return element;
    if (size == 8) return (uint4)(chunk.zw, element.xy);
    const uint shift = 8 * size;
    if (bytes < 4) return (uint4)(chunk.x >> shift | element.x << (8 * bytes - shift), 0, 0, 0);
    return (uint4)(funnel(chunk.x, bytes == 4 ? element.x : chunk.y, shift),
                   bytes < 8 ? 0 : funnel(chunk.y, bytes == 8 ? element.x : chunk.z, shift),
                   bytes < 16 ? 0 : funnel(chunk.z, chunk.w, shift),
                   bytes < 16 ? 0 : funnel(chunk.w, element.x, shift));
}
