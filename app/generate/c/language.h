/* The functions of the rule language. One that is undefined says so in the call, and gives a harmless value. */

/** Any text, which need not end in a null character. */
typedef struct {
    const char *items;
    size_t count;
} $string;

static inline bool $string_equal($string left, $string right) {
    bool equal = left.count == right.count;
    for (size_t at = 0; equal && at < left.count; ++at) equal = left.items[at] == right.items[at];
    return equal;
}

/** Whether anything was undefined since this was last asked. */
static inline bool $was_undefined($call *call) {
    const bool undefined = call->undefined;
    call->undefined = false;
    return undefined;
}

static inline bool $surely($call *call, bool value) { return !$was_undefined(call) && value; }

static inline int64_t $int_abs(int64_t value) { return value < 0 ? -value : value; }

static inline int64_t $int_min(int64_t left, int64_t right) { return right < left ? right : left; }

static inline int64_t $int_max(int64_t left, int64_t right) { return left < right ? right : left; }

/* These three pick as Python's do where a value is NaN or a zero of either sign. */

static inline double $real_abs(double value) { return value < 0 ? -value : value + 0.0; }

static inline double $real_min(double left, double right) { return right < left ? right : left; }

static inline double $real_max(double left, double right) { return left < right ? right : left; }

static inline int64_t $checked_add($call *call, int64_t left, int64_t right) {
    const bool fits = right < 0 ? left >= -INT64_MAX - right : left <= INT64_MAX - right;
    return fits ? left + right : $int_undefined(call);
}

static inline int64_t $checked_subtract($call *call, int64_t left, int64_t right) {
    return $checked_add(call, left, -right);
}

static inline int64_t $checked_multiply($call *call, int64_t left, int64_t right) {
    const uint64_t a = (uint64_t)$int_abs(left), b = (uint64_t)$int_abs(right);
    const uint64_t small = a < b ? a : b, large = a < b ? b : a;
    /* By halves, since a division in 64 bits takes a library on a microcontroller. */
    const bool fits = small >> 32 == 0 && (small * (large >> 32) + (small * (uint32_t)large >> 32)) >> 31 == 0;
    return fits ? left * right : $int_undefined(call);
}

static inline int64_t $checked_power($call *call, int64_t base, int64_t exponent) {
    int64_t total = 1;
    if (exponent < 0 || (exponent > 63 && $int_abs(base) > 1)) return $int_undefined(call);
    for (int64_t left = exponent > 63 ? 2 + exponent % 2 : exponent; left > 0; --left) {
        total = $checked_multiply(call, total, base);
    }
    return total;
}

static inline int64_t $checked_shift($call *call, int64_t value, int64_t count) {
    return value == 0 && count >= 0 ? 0 : $checked_multiply(call, value, $checked_power(call, 2, count));
}

static inline int64_t $checked_and($call *call, int64_t left, int64_t right) {
    return (left & right) < -INT64_MAX ? $int_undefined(call) : left & right;
}

static inline double $checked_real_power($call *call, double base, int64_t exponent) {
    double total = 1;
    for (int64_t rest = $int_abs(exponent); rest > 0; rest /= 2, base *= base) total = rest % 2 ? total * base : total;
    return exponent < 0 ? $divide(call, 1, total) : total;
}

static inline double $divide($call *call, double left, double right) {
    return right != 0 ? left / right : $real_undefined(call);
}

static inline int64_t $floor_divide($call *call, int64_t left, int64_t right) {
    if (right == 0) return $int_undefined(call);
    return left / right - (left % right != 0 && (left < 0) != (right < 0));
}

static inline int64_t $modulo($call *call, int64_t left, int64_t right) {
    const int64_t rest = right != 0 ? left % right : $int_undefined(call);
    return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
}

static inline int64_t $checked_sum($call *call, $ints list) {
    int64_t total = 0;
    for (size_t at = 0; at < list.count; ++at) total = $checked_add(call, total, list.items[at]);
    return total;
}

static inline int64_t $product($call *call, $ints list) {
    int64_t total = $ints_count(list, 0) == 0;
    for (size_t at = 0; at < list.count; ++at) total = $checked_multiply(call, total, list.items[at]);
    return total;
}

static inline int64_t $index($call *call, $ints list, int64_t value) {
    for (size_t at = 0; at < list.count; ++at) {
        if (list.items[at] == value) return (int64_t)at;
    }
    return $int_undefined(call);
}

static inline bool $distinct($ints list) {
    for (size_t at = 0; at < list.count; ++at) {
        if ($ints_count(list, list.items[at]) > 1) return false;
    }
    return true;
}

/** Counts a negative index from the end. One that is out of range gives `count`. */
static inline size_t $position(size_t count, int64_t index) {
    const uint64_t at = (uint64_t)index + (index < 0 ? count : 0);
    return at < count ? (size_t)at : count;
}

/** A bound of a Python slice, brought to between `least` and `size + least`. */
static inline int64_t $clamped(int64_t bound, int64_t size, int64_t least) {
    return bound < 0 ? $int_max(bound + size, least) : $int_min(bound, size + least);
}

static inline int64_t $slice_length($call *call, int64_t size, int64_t start, int64_t stop, int64_t step) {
    if (size < 0 || step == 0) return $int_undefined(call);
    const int64_t least = step < 0 ? -1 : 0, span = $clamped(stop, size, least) - $clamped(start, size, least);
    return span != 0 && (span < 0) == (step < 0) ? ($int_abs(span) - 1) / $int_abs(step) + 1 : 0;
}

static inline size_t $range_length($call *call, int64_t limit) {
    return (size_t)(limit > $MAX_LENGTH ? $int_undefined(call) : $int_max(limit, 0));
}

static inline $ints $range($call *call, int64_t limit) {
    const size_t count = $range_length(call, limit);
    int64_t *items = (int64_t *)$allocate(call, count, sizeof *items);
    const $ints made = {items, items ? count : 0};
    for (size_t at = 0; at < made.count; ++at) items[at] = (int64_t)at;
    return made;
}

/** A copy of `list` in which `added` stands for so many items from `start` on. */
static inline $ints $spliced($call *call, $ints list, size_t start, size_t dropped, $ints added) {
    const size_t count = list.count - dropped + added.count, end = start + added.count;
    int64_t *items = (int64_t *)$allocate(call, count, sizeof *items);
    const $ints made = {items, items ? count : 0};
    for (size_t at = 0; at < made.count; ++at) {
        items[at] = at < start ? list.items[at] : at < end ? added.items[at - start] : list.items[at - end + start + dropped];
    }
    return made;
}

static inline $ints $joined($call *call, $ints left, $ints right) { return $spliced(call, left, left.count, 0, right); }

static inline $ints $replace($call *call, $ints list, int64_t index, int64_t value) {
    const size_t at = $position(list.count, index);
    const $ints added = {&value, 1};
    return at < list.count ? $spliced(call, list, at, 1, added) : $ints_undefined(call);
}

static inline $ints $remove($call *call, $ints list, int64_t index) {
    const size_t at = $position(list.count, index);
    const $ints added = {NULL, 0};
    return at < list.count ? $spliced(call, list, at, 1, added) : $ints_undefined(call);
}

static inline $ints $insert($call *call, $ints list, int64_t index, int64_t value) {
    const $ints added = {&value, 1};
    return (uint64_t)index <= list.count ? $spliced(call, list, (size_t)index, 0, added) : $ints_undefined(call);
}

/** The size that lies `back` axes from the end, and 1 beyond the rank. */
static inline int64_t $size_from_end($ints shape, size_t back) {
    return back <= shape.count ? shape.items[shape.count - back] : 1;
}

static inline bool $broadcastable($ints left, $ints right) {
    for (size_t back = left.count < right.count ? left.count : right.count; back > 0; --back) {
        const int64_t a = left.items[left.count - back], b = right.items[right.count - back];
        if (a != b && a != 1 && b != 1) return false;
    }
    return true;
}

/** With `may_be_empty`, a 1 is stretched to a size of 0 as to any other. */
static inline $ints $broadcast($call *call, $ints left, $ints right, bool may_be_empty) {
    const $ints longer = left.count < right.count ? right : left, shorter = left.count < right.count ? left : right;
    const size_t extra = longer.count - shorter.count;
    int64_t *items = (int64_t *)$allocate(call, longer.count, sizeof *items);
    const $ints made = {items, items ? longer.count : 0};
    for (size_t at = 0; at < made.count; ++at) {
        const int64_t a = longer.items[at], b = at < extra ? a : shorter.items[at - extra];
        items[at] = may_be_empty && a == 1 ? b : may_be_empty && b == 1 ? a : $int_max(a, b);
    }
    return made;
}
