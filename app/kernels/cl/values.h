// Stored values to real ones and back, a chunk at a time. A stored type is named by one token, such as uchar or f16.
#include "chunks.h"

// How an input is read: scale * (stored - zero_point). Floats are read as they are.
typedef struct {
    float scale;
    int zero_point;
} Reading;

#define IN_STEPS(zero_point) ((Reading){1.0f, zero_point})

// How a result is written: the fused activation, then, if quantized, times `scale`, rounded, plus `zero_point`.
typedef struct {
    float scale;
    int zero_point;
    uint activation;
    float low;
    float high;
} Writing;

#define FLOOR 1
#define CLAMP 2
#define TANH 3

#define EACH_OF(lanes) UNROLL for (int lane = 0; lane < lanes; lane++)
#define decode(type, reals, chunk, reading, lanes) PASTE(decode_, type)(reals, chunk, reading, lanes)
#define encode(type, reals, writing, lanes) PASTE(encode_, type)(reals, writing, lanes)
// The same for values that cannot be NaN, which bytes otherwise have to store as zero.
#define encode_numbers(type, reals, writing, lanes)                                  \
    (sizeof(type) == 1 ? numbers_as_bytes(reals, writing, lanes, (type)0xff != 0xff) \
                       : encode(type, reals, writing, lanes))
#define decode_one(type, at) PASTE(first_of_, type)(load_aligned(at, sizeof(type)))

INLINE void activate(float *reals, Writing writing, const int lanes) {
    if (writing.activation == FLOOR) {
        EACH_OF(lanes) reals[lane] = greater_of(reals[lane], writing.low);
    } else if (writing.activation == CLAMP) {
        EACH_OF(lanes) reals[lane] = lesser_of(greater_of(reals[lane], writing.low), writing.high);
    }
#ifdef WITH_TANH
    if (writing.activation == TANH) EACH_OF(lanes) reals[lane] = quick_tanh(reals[lane]);
#endif
}

#define DEFINE_FLOAT(type, widened)                                                          \
    INLINE void decode_##type(float *reals, uint4 chunk, Reading reading, const int lanes) { \
        EACH_OF(lanes) reals[lane] = widened(lane_of_##type(chunk, lane));                   \
    }                                                                                        \
    INLINE float first_of_##type(uint4 chunk) { return widened(lane_of_##type(chunk, 0)); }

INLINE float bfloat_to_float(ushort bits) { return as_float((uint)bits << 16); }
DEFINE_FLOAT(float, (float))
DEFINE_FLOAT(f16, half_to_float)
DEFINE_FLOAT(bf16, bfloat_to_float)

INLINE uint4 encode_float(const float *reals, Writing writing, const int lanes) {
    uint4 chunk = 0;
    EACH_OF(lanes) fill_lane(float, chunk, lane, reals[lane]);
    return chunk;
}

INLINE uint4 encode_bf16(const float *reals, Writing writing, const int lanes) {
    uint4 chunk = 0;
    EACH_OF(lanes) fill_lane(bf16, chunk, lane, float_to_bfloat(reals[lane]));
    return chunk;
}

INLINE uint4 encode_f16(const float *reals, Writing writing, const int lanes) {
    uint4 chunk = 0;
    UNROLL for (int lane = 0; lane < lanes; lane += 2)
        chunk = with_word(chunk, lane / 2, floats_to_halves(reals[lane], reals[min(lane + 1, lanes - 1)]));
    return chunk;
}

// Added to the bits of 1.5 * 2^23, a small integer is exact as a float: GPUs add much faster than they convert.
#define WHOLE_FLOAT 0x4b400000

// The zero point is added before rounding, which keeps ties going to even steps only if it is even itself. So an odd
// one is mirrored in the type's range, along with the values, and flipping each bit mirrors the result back.
INLINE uint4 numbers_as_bytes(const float *reals, Writing writing, const int lanes, const bool is_signed) {
    const int mirror = -(writing.zero_point & 1);
    const float scale = as_float(as_uint(writing.scale) ^ mirror << 31);
    const float zero = writing.zero_point ^ (is_signed ? mirror : mirror & 0xff);
#define STEPS(k) (reals[min(lane + k, lanes - 1)] * scale + zero)
    uint4 chunk = 0;
    UNROLL for (int lane = 0; lane < lanes; lane += 4) {
        const uint bytes = nearest_bytes((float4)(STEPS(0), STEPS(1), STEPS(2), STEPS(3)), is_signed);
        chunk = with_word(chunk, lane / 4, bytes ^ mirror);
    }
    return chunk;
}

// Flipping the sign bit adds `offset` to a signed byte, and leaves it unsigned.
#define DEFINE_BYTE(type, offset)                                                                               \
    INLINE void decode_##type(float *reals, uint4 chunk, Reading reading, const int lanes) {                    \
        const float zero = as_float(WHOLE_FLOAT + offset + reading.zero_point);                                 \
        chunk ^= offset * 0x01010101u;                                                                          \
        EACH_OF(lanes)                                                                                          \
            reals[lane] =                                                                                       \
                (as_float(byte_under(WHOLE_FLOAT, word_of(chunk, lane / 4), lane % 4)) - zero) * reading.scale; \
    }                                                                                                           \
    INLINE uint4 encode_##type(const float *reals, Writing writing, const int lanes) {                          \
        float numbers[16];                                                                                      \
        EACH_OF(lanes) numbers[lane] = isnan(reals[lane]) ? 0.0f : reals[lane];                                 \
        return numbers_as_bytes(numbers, writing, lanes, offset);                                               \
    }

#define DEFINE_SHORT(type, lowest, highest)                                                                        \
    INLINE void decode_##type(float *reals, uint4 chunk, Reading reading, const int lanes) {                       \
        const float zero = as_float(WHOLE_FLOAT + reading.zero_point);                                             \
        EACH_OF(lanes) reals[lane] = (as_float(WHOLE_FLOAT + lane_of_##type(chunk, lane)) - zero) * reading.scale; \
    }                                                                                                              \
    INLINE uint4 encode_##type(const float *reals, Writing writing, const int lanes) {                             \
        const float low = lowest - writing.zero_point, high = highest - writing.zero_point;                        \
        uint4 chunk = 0;                                                                                           \
        EACH_OF(lanes) {                                                                                           \
            const int steps = nearest_int(lesser_of(greater_of(reals[lane] * writing.scale, low), high));          \
            chunk = with_lane_##type(chunk, lane, (type)(steps + writing.zero_point));                             \
        }                                                                                                          \
        return chunk;                                                                                              \
    }

DEFINE_BYTE(uchar, 0)
DEFINE_BYTE(char, 128)
DEFINE_SHORT(ushort, 0, USHRT_MAX)
DEFINE_SHORT(short, SHRT_MIN, SHRT_MAX)
