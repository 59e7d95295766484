// Carries moved values of the type STORED from one quantization to another. QUANTIZABLE is defined where STORED can
// hold quantized values.
#include "chunks.h"
#include "values.h"

#define LANES (16 / (int)sizeof(STORED))

// A step of the input is `scale` steps of the result. With `is_needed` clear, bits are copied.
typedef struct {
    uint is_needed;
    int src_zero_point;
    float scale;
    int dst_zero_point;
} Requantization;

INLINE uint4 requantized(uint4 chunk, Requantization how, const int lanes) {
#ifdef QUANTIZABLE
    if (how.is_needed) {
        float steps[LANES];
        decode(STORED, steps, chunk, IN_STEPS(how.src_zero_point), lanes);
        return encode_numbers(STORED, steps, ((Writing){how.scale, how.dst_zero_point}), lanes);
    }
#endif
    return chunk;
}
