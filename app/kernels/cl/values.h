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

#define RELU 1
#define CLAMP 2
#define TANH 3

#define EACH_OF(lanes) UNROLL for (int lane = 0; lane < lanes; lane++)
#define decode(type, reals, chunk, reading, lanes) PASTE(decode_, type)(reals, chunk, reading, lanes)
#define encode(type, reals, writing, lanes) PASTE(encode_, type)(reals, writing, lanes)
#define decode_one(type, at) PASTE(first_of_, type)(load_aligned(at, sizeof(type)))

INLINE void activate(float *reals, Writing writing, const int lanes) {
    if (writing.activation == RELU) {
        EACH_OF(lanes) reals[lane] = greater_of(reals[lane], 0.0f);
    } else if (writing.activation == CLAMP) {
        EACH_OF(lanes) reals[lane] = lesser_of(greater_of(reals[lane], writing.low), writing.high);
    } else if (writing.activation == TANH) {
        EACH_OF(lanes) reals[lane] = quick_tanh(reals[lane]);
    }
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
        uint4 chunk = 0;                                                                                        \
        UNROLL for (int lane = 0; lane < lanes; lane += 4) {                                                    \
            const int4 steps = (int4)(BYTE_STEPS(0), BYTE_STEPS(1), BYTE_STEPS(2), BYTE_STEPS(3));              \
            chunk = with_word(chunk, lane / 4, saturated_bytes(steps + writing.zero_point, offset));            \
        }                                                                                                       \
        return chunk;                                                                                           \
    }
#define BYTE_STEPS(k) (lane + k < lanes ? nearest_short(reals[lane + k] * writing.scale) : 0)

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
