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

INLINE STORED requantized(STORED stored, Reading reading, Writing writing) {
#ifdef QUANTIZABLE
    return encode(STORED, decode(STORED, stored, reading), writing);
#else
    return stored;
#endif
}

INLINE uint4 requantized_chunk(uint4 bits, Requantization how) {
    CHUNK_OF(STORED) chunk = {bits};
    if (how.is_needed)
        UNROLL for (int lane = 0; lane < LANES; lane++)
            chunk.lanes[lane] = requantized(chunk.lanes[lane], how.reading, how.writing);
    return chunk.bits;
}
