// The element-wise operators: of integers with WHOLE defined, and else of real values.
#include "floats.h"
#include "integers.h"

typedef struct {
    float alpha;
    float tolerance;
    uint outcomes;
    uint wraps;
    uint rounds_to_nearest;
    uint rounds_down;
    uint shift;
    long lowest;
    ulong highest;
    ulong mantissa;
    ulong rounds_up_above;
} Constants;

#define op_copy a
#define op_select (a != 0 ? b : c)

// A predicate is the set of outcomes for which it holds.
#define LESS 1
#define EQUAL 2
#define GREATER 4
#define UNORDERED 8
#define op_compare ((p.outcomes & (are_equal ? EQUAL : a < b ? LESS : a > b ? GREATER : UNORDERED)) != 0)

#ifdef WHOLE
#include "whole_operations.h"
#else
#include "real_operations.h"
#endif
