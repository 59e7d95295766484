// Running totals along an axis. A work-item takes one span of it, and the spans' own totals are scanned in turn.
#include "link.h"
#include "totals.h"
#include "view.h"

#define SPAN 64

// The input is [outer, length, inner]. With `only_totals` the result is [outer, spans, inner], as `carries` is.
typedef struct {
    uint count;
    Divisor inner;
    Divisor spans;
    uint length;
    uint multiplies;
    uint is_exclusive;
    uint is_reversed;
    uint holds_totals;
    uint only_totals;
} ScanParams;

/** Accumulates each span, starting from what `carries` holds for those before it.
 *
 * @param[out] dst The result. Data types supported: U8/S8/U16/S16/U32/S32/U64/S64/F16/F32/BFLOAT16
 * @param[in]  src The input. Data types supported: U8/S8/U16/S16/U32/S32/U64/S64/F16/F32/BFLOAT16
 */
kernel void scan(global STORED *restrict dst, global const STORED *restrict src, global const Total *restrict carries,
                 const ScanParams params LINKED) {
    AWAIT_INPUTS;
    if (GLOBAL_ID >= params.count) return;
    uint outer = GLOBAL_ID;
    const uint inner = peel(&outer, params.inner), first = peel(&outer, params.spans) * SPAN;
    const bool multiplies = params.multiplies;
    Total total = first && !params.only_totals ? carries[GLOBAL_ID] : total_of((Number)multiplies, multiplies);
    ROLLED for (uint step = first; step < min(first + SPAN, params.length); step++) {
        const uint along = params.is_reversed ? params.length - 1 - step : step;
        const uint at = (outer * params.length + along) * params.inner.value + inner;
        const Total own = params.holds_totals ? ((global const Total *)src)[at] : total_of(load_number(src + at), multiplies);
        const Total next = combined(total, own, multiplies), result = params.is_exclusive ? total : next;
        total = next;
        if (params.only_totals) continue;
        if (params.holds_totals) ((global Total *)dst)[at] = result;
        else store_number(dst + at, number_of(result, multiplies));
    }
    if (params.only_totals) ((global Total *)dst)[GLOBAL_ID] = total;
}
