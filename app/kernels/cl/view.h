// From a flat index to a place in memory. Indices are below 2^31; offsets wrap, so strides may be negative.
#include "dialect.h"

#define MAX_AXES 6
// Spelled out, because compilers leave a loop with an early exit rolled, and it then reads its parameters slowly.
#define FOR_EACH_AXIS(step) step(0) step(1) step(2) step(3) step(4) step(5)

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

typedef struct {
    Divisor size;
    uint stride;
} Dimension;

// A strided view, innermost axis first.
typedef struct {
    uint rank;
    uint base;
    Dimension axes[MAX_AXES];
} View;

// The next `run` elements lie `step` apart from `offset` on, or else are all padding.
typedef struct {
    uint offset;
    uint step;
    uint run;
    bool is_padding;
} Cursor;

INLINE Cursor locate_in_view(const View *view, uint index) {
    Cursor cursor = {view->base, view->axes[0].stride, 0, false};
#define VIEW_AXIS(at)                                                  \
    {                                                                  \
        const uint position = peel(&index, view->axes[at].size);       \
        cursor.offset += position * view->axes[at].stride;             \
        if (at == 0) cursor.run = view->axes[0].size.value - position; \
        if (at + 1 == view->rank) return cursor;                       \
    }
    FOR_EACH_AXIS(VIEW_AXIS)
    return cursor;
}
