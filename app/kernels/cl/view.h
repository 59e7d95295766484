// From a flat index to a place in memory. Indices are below 2^31; offsets wrap, so strides may be negative.
#include "dialect.h"

#define MAX_AXES 6

// Division by a number that the host knows, as a multiplication.
typedef struct {
    uint value;
    uint magic;
    uint shift;
} Divisor;

// Gives index % divisor, and leaves the quotient in `index`.
INLINE uint peel(uint *index, Divisor divisor) {
    const uint quotient = (mul_hi(*index, divisor.magic) + *index) >> divisor.shift;
    const uint rest = *index - quotient * divisor.value;
    *index = quotient;
    return rest;
}

// A strided view, innermost axis first.
typedef struct {
    uint rank;
    uint base;
    Divisor sizes[MAX_AXES];
    uint strides[MAX_AXES];
} View;

// The next `run` elements lie `step` apart from `offset` on, or else are all padding.
typedef struct {
    uint offset;
    uint step;
    uint run;
    bool is_padding;
} Cursor;

INLINE Cursor locate_in_view(const View *view, uint index) {
    Cursor cursor = {view->base, view->strides[0], 0, false};
    UNROLL for (int axis = 0; axis < MAX_AXES; axis++) {
        const bool is_last = axis + 1 == view->rank;
        const uint position = is_last ? index : peel(&index, view->sizes[axis]);
        cursor.offset += position * view->strides[axis];
        if (axis == 0) cursor.run = view->sizes[0].value - position;
        if (is_last) break;
    }
    return cursor;
}
