// One element at a time. With REAL, a Number is a float, however it is stored.
#include "values.h"

#ifdef REAL
typedef float Number;
#define load_number(at) decode_one(STORED, at)
INLINE void store_number(global STORED *at, float number) {
    store_aligned(at, encode(STORED, &number, ((Writing){1.0f, 0, 0, 0.0f, 0.0f}), 1), sizeof(STORED));
}
#else
typedef STORED Number;
#define load_number(at) (*(at))
INLINE void store_number(global STORED *at, Number number) { *at = number; }
#endif
