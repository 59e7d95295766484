// OPERATION, a macro of operations.h, of INPUTS tensors, stored as SRC0 to SRC4, into DST. A work-item computes LANES
// neighbouring elements. REAL_RESULT is defined where DST holds floats or quantized values; ENCODE then writes them.
// Where CAN_FAIL names a condition, `fault` is lowered to the place of the first result for which it holds.
#include "fetch.h"
#include "link.h"
#include "operations.h"
#include "tail.h"
#include "values.h"

// Only an input that `broadcasts` has a view.
typedef struct {
    Constants constants;
    uint count;
    Writing writing;
    Reading readings[MAX_INPUTS];
    uint broadcasts[MAX_INPUTS];
    View views[MAX_INPUTS];
    Tail tail;
} ElementwiseParams;

#ifdef WHOLE
typedef WHOLE Value;
#define read_lanes(type, values, chunk, reading, lanes) \
    UNROLL for (int lane = 0; lane < lanes; lane++) values[lane] = lane_of(type, chunk, lane)
#else
typedef float Value;
#define read_lanes decode
#endif

#define READ_INPUT(type, input)                                                           \
    const uint4 chunk##input =                                                            \
        !params.broadcasts[input]                                                         \
            ? load_aligned((global const type *)src##input + first, sizeof(type) * LANES) \
            : fetch_from_view(src##input, &params.views[input], first, last, 0, sizeof(type), LANES);
#define DECODE_INPUT(type, input) read_lanes(type, values[input], chunk##input, params.readings[input], LANES);

#if INPUTS == 1
#define FOR_EACH_INPUT(step) step(SRC0, 0)
#elif INPUTS == 2
#define FOR_EACH_INPUT(step) step(SRC0, 0) step(SRC1, 1)
#elif INPUTS == 3
#define FOR_EACH_INPUT(step) step(SRC0, 0) step(SRC1, 1) step(SRC2, 2)
#elif INPUTS == 4
#define FOR_EACH_INPUT(step) step(SRC0, 0) step(SRC1, 1) step(SRC2, 2) step(SRC3, 3)
#else
#define FOR_EACH_INPUT(step) step(SRC0, 0) step(SRC1, 1) step(SRC2, 2) step(SRC3, 3) step(SRC4, 4)
#endif

#define op_terms evaluated(tail, a, b, c, d, e)
INLINE Value operate(Value a, Value b, Value c, Value d, Value e, Constants p, const Tail *tail) { return OPERATION; }

#ifdef CAN_FAIL
INLINE bool has_no_value(Value a, Value b) { return CAN_FAIL; }
#endif

#ifndef REAL_RESULT
INLINE DST narrowed(Value value, Constants p) {
#ifdef WHOLE
    // Not convert_sat, which NVIDIA's compiler gets wrong here from 32 to 16 bits. The bounds are wide open to wrap.
    return (DST)clamp(value, (WHOLE)p.lowest, (WHOLE)p.highest);
#else
    return isnan(value) ? 0 : PASTE(PASTE(convert_, DST), _sat)(value);
#endif
}
#endif

/** Applies an operation element by element, with broadcasting.
 *
 * @param[out] dst  The result. Data types supported: All
 * @param[in]  src0 The first input. Data types supported: All
 */
kernel IN_CHUNKS void
elementwise(global DST *restrict dst, global uint *fault, global const uchar *restrict src0,
            global const uchar *restrict src1, global const uchar *restrict src2, global const uchar *restrict src3,
            global const uchar *restrict src4, const ElementwiseParams params LINKED) {
    const uint first = GLOBAL_ID * LANES, last = params.count - 1;
    AWAIT_INPUTS;
    if (first > last) return;

    // Every load is on its way before the first is waited for.
    FOR_EACH_INPUT(READ_INPUT)
    Value values[MAX_INPUTS][LANES] = {{0}};
    FOR_EACH_INPUT(DECODE_INPUT)
#ifdef CAN_FAIL
    EACH_OF(LANES)
        if (first + lane <= last && has_no_value(values[0][lane], values[1][lane])) atomic_min(fault, first + lane);
#endif

#define RESULT \
    operate(values[0][lane], values[1][lane], values[2][lane], values[3][lane], values[4][lane], params.constants, \
            &params.tail)
#ifdef REAL_RESULT
    float reals[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++) reals[lane] = RESULT;
    activate(reals, params.writing, LANES);
    const uint4 chunk = ENCODE(DST, reals, params.writing, LANES);
#else
    uint4 chunk = 0;
    UNROLL for (int lane = 0; lane < LANES; lane++) fill_lane(DST, chunk, lane, narrowed(RESULT, params.constants));
#endif
    store_aligned(dst + first, chunk, sizeof(DST) * LANES);
}
