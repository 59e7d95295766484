// OPERATION of INPUTS tensors, stored as SRC0 to SRC3, into DST. A work-item computes LANES neighbouring elements.
// REAL_RESULT is defined where DST holds floats or quantized values.
#include "fetch.h"
#include "operations.h"
#include "values.h"

#define MAX_INPUTS 4

// A view of rank 0 stands for an input that has the result's shape.
typedef struct {
    Constants constants;
    uint count;
    Writing writing;
    Reading readings[MAX_INPUTS];
    View views[MAX_INPUTS];
} ElementwiseParams;

#ifdef WHOLE
typedef WHOLE Value;
#define read_value(type, stored, reading) (stored)
#else
typedef float Value;
#define read_value decode
#endif

#define READ_INPUT(type, input)                                                                                      \
    {                                                                                                                \
        CHUNK_OF(type) chunk;                                                                                        \
        chunk.bits = params.views[input].rank == 0                                                                   \
                         ? load_aligned((global const type *)src##input + first, sizeof(type) * LANES)               \
                         : fetch_from_view(src##input, &params.views[input], first, last, 0, sizeof(type), LANES);   \
        UNROLL for (int lane = 0; lane < LANES; lane++)                                                              \
            values[input][lane] = read_value(type, chunk.lanes[lane], params.readings[input]);                       \
    }

INLINE Value operate(Value a, Value b, Value c, Value d, Constants p) { return PASTE(op_, OPERATION); }

#ifndef REAL_RESULT
INLINE DST narrowed(Value value, Constants p) {
#ifdef WHOLE
    if (p.wraps) return (DST)value;
#else
    if (isnan(value)) return 0;
#endif
    return PASTE(PASTE(convert_, DST), _sat)(value);
}
#endif

/** Applies an operation element by element, with broadcasting.
 *
 * @param[out] dst  The result. Data types supported: All
 * @param[in]  src0 The first input. Data types supported: All
 */
kernel void elementwise(global DST *restrict dst, global const uchar *restrict src0, global const uchar *restrict src1,
                        global const uchar *restrict src2, global const uchar *restrict src3,
                        const ElementwiseParams params) {
    const uint first = get_global_id(0) * LANES, last = params.count - 1;
    if (first > last) return;

    Value values[MAX_INPUTS][LANES] = {{0}};
    READ_INPUT(SRC0, 0)
#if INPUTS > 1
    READ_INPUT(SRC1, 1)
#endif
#if INPUTS > 2
    READ_INPUT(SRC2, 2)
#endif
#if INPUTS > 3
    READ_INPUT(SRC3, 3)
#endif

    Value results[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++)
        results[lane] = operate(values[0][lane], values[1][lane], values[2][lane], values[3][lane], params.constants);

    CHUNK_OF(DST) chunk = {(uint4)0};
#ifdef REAL_RESULT
#ifndef WHOLE
    if (params.writing.tanh) UNROLL for (int lane = 0; lane < LANES; lane++) results[lane] = quick_tanh(results[lane]);
#endif
    UNROLL for (int lane = 0; lane < LANES; lane++) chunk.lanes[lane] = encode(DST, results[lane], params.writing);
#else
    UNROLL for (int lane = 0; lane < LANES; lane++) chunk.lanes[lane] = narrowed(results[lane], params.constants);
#endif
    store_aligned(dst + first, chunk.bits, sizeof(DST) * LANES);
}
