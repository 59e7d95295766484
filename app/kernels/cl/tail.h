// The element-wise operations that a model runs on a kernel's results before they are written. TERMS lists them.
//
// A term reads NUMBERs and VALUEs. The values are the kernel's own, then its leaves', then those of earlier terms.
// A leaf is one more tensor, which repeats along the result with its period.
#include "real_operations.h"
#include "values.h"
#include "view.h"

#define MAX_INPUTS 5
#define MAX_LEAVES 3
#define MAX_TERMS 24
#define MAX_NUMBERS 24

typedef struct {
    float numbers[MAX_NUMBERS];
    Divisor periods[MAX_LEAVES];
} Tail;

typedef struct {
    global const uchar *buffers[MAX_LEAVES];
    const Tail *tail;
} Leaves;

#ifdef TERMS

#define VALUE(at) values[at]
#define NUMBER(at) tail->numbers[at]
#define TERM(at, operation, first, second, factor)                   \
    {                                                                \
        const float a = first, b = second;                           \
        const struct { float alpha; uint rounds_down; } p = {factor, 0}; \
        last = VALUE(at) = op_##operation;                           \
    }

INLINE float evaluated(const Tail *tail, float v0, float v1, float v2, float v3, float v4) {
    float last, values[MAX_INPUTS + MAX_TERMS] = {v0, v1, v2, v3, v4};
    TERMS
    return last;
}

#endif

// What the leaves hold for one run of results.
typedef struct {
    uint4 chunks[MAX_LEAVES];
} LeafRun;

#ifdef LEAF

#define WITH_LEAVES \
    global const uchar *restrict leaf0, global const uchar *restrict leaf1, global const uchar *restrict leaf2,
#define OWN_LEAVES {{leaf0, leaf1, leaf2}, &params.tail}

// For the results from `index` on. Any index is safe, so that loads need not wait for a test of bounds.
INLINE void load_leaves(LeafRun *run, const Leaves *leaves, uint index, const int lanes) {
    UNROLL for (int at = 0; at < LEAVES; at++) {
        uint rest = index & INT_MAX & -lanes;
        global const LEAF *from = (global const LEAF *)leaves->buffers[at] + peel(&rest, leaves->tail->periods[at]);
        run->chunks[at] = load_aligned(from, sizeof(LEAF) * lanes);
    }
}

INLINE void apply_terms(float *reals, const Leaves *leaves, const LeafRun *run, const int lanes) {
    float values[MAX_LEAVES][8] = {{0}};
    UNROLL for (int at = 0; at < LEAVES; at++) decode(LEAF, values[at], run->chunks[at], (Reading){0}, lanes);
    EACH_OF(lanes) reals[lane] = evaluated(leaves->tail, reals[lane], values[0][lane], values[1][lane], values[2][lane], 0);
}

#else

#define LEAVES 0
#define WITH_LEAVES
#define OWN_LEAVES {{0}}
INLINE void load_leaves(LeafRun *run, const Leaves *leaves, uint index, const int lanes) {}
INLINE void apply_terms(float *reals, const Leaves *leaves, const LeafRun *run, const int lanes) {}

#endif

INLINE void apply_tail(float *reals, const Leaves *leaves, uint index, const int lanes) {
    LeafRun run;
    load_leaves(&run, leaves, index, lanes);
    apply_terms(reals, leaves, &run, lanes);
}
