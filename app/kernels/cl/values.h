// Stored values to real ones and back. A stored type is named by one token, such as uchar or f16.
#include "dialect.h"

typedef ushort f16;
typedef ushort bf16;

// How an input is read: scale * (stored - zero_point). Floats are read as they are.
typedef struct {
    float scale;
    int zero_point;
} Reading;

// How a result is written: tanh if asked, times `scale`, held between `low` and `high`, rounded, plus `zero_point`.
// The bounds stand for both the fused activation and the range of the stored type.
typedef struct {
    float scale;
    float low;
    float high;
    int zero_point;
    int tanh;
} Writing;

#define decode(type, stored, reading) PASTE(decode_, type)(stored, reading)
#define encode(type, real, writing) PASTE(encode_, type)(real, writing)

INLINE float bounded(float real, Writing writing) { return lesser_of(greater_of(real, writing.low), writing.high); }

INLINE float decode_float(float stored, Reading reading) { return stored; }
INLINE float decode_f16(f16 stored, Reading reading) { return half_to_float(stored); }
INLINE float decode_bf16(bf16 stored, Reading reading) { return as_float((uint)stored << 16); }

INLINE float encode_float(float real, Writing writing) { return bounded(real, writing); }
INLINE f16 encode_f16(float real, Writing writing) { return float_to_half(bounded(real, writing)); }
INLINE bf16 encode_bf16(float real, Writing writing) { return float_to_bfloat(bounded(real, writing)); }

// Added to the bits of 1.5 * 2^23, a small integer is exact as a float: GPUs add much faster than they convert.
#define WHOLE_FLOAT 0x4b400000
#define DEFINE_QUANTIZED(type)                                                                                \
    INLINE float decode_##type(type stored, Reading reading) {                                                \
        return (as_float(WHOLE_FLOAT + stored) - as_float(WHOLE_FLOAT + reading.zero_point)) * reading.scale; \
    }                                                                                                         \
    INLINE type encode_##type(float real, Writing writing) {                                                  \
        return (type)(nearest_int(bounded(real * writing.scale, writing)) + writing.zero_point);              \
    }

DEFINE_QUANTIZED(uchar)
DEFINE_QUANTIZED(char)
DEFINE_QUANTIZED(ushort)
DEFINE_QUANTIZED(short)
