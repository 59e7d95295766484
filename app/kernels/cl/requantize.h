// Carries moved values of the type STORED from one quantization to another. QUANTIZABLE is defined where STORED can
// hold quantized values.
#include "chunks.h"
#include "values.h"

#define LANES (16 / (int)sizeof(STORED))

// With `is_needed` clear, bits are copied.
typedef struct {
    uint is_needed;
    Reading reading;
    Writing writing;
} Requantization;

INLINE uint4 requantized(uint4 chunk, Requantization how, const int lanes) {
#ifdef QUANTIZABLE
    if (how.is_needed) {
        float reals[LANES];
        decode(STORED, reals, chunk, how.reading, lanes);
        return encode_numbers(STORED, reals, how.writing, lanes);
    }
#endif
    return chunk;
}
