/* What the checks stand on in C: fixed memory, and findings in the caller's struct. cpp_platform.hpp has the same. */

typedef float $scale;

#ifndef $MAX_ITEMS
/** An operator has memory for lists of so many items: axes, values of an attribute, or outputs. */
#define $MAX_ITEMS 8
#endif

#ifndef $MAX_FINDINGS
#define $MAX_FINDINGS 4
#endif

#ifndef $MESSAGE_SIZE
#define $MESSAGE_SIZE 256
#endif

/** A list of integers, which lasts until the end of the enclosing block. C only. */
#define $INTS(...) (($ints){(const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})

typedef struct {
    $rule rule;
    $outcome outcome;
    $</** Its place in a config. */
    const char *field;
    char message[$MESSAGE_SIZE];$>
} $finding;

/** The first broken rules of a config that is refused, or else the first warnings. */
typedef struct {
    size_t count;
    $finding findings[$MAX_FINDINGS];
} $report;

typedef struct {
    $capabilities capabilities;
    $report *report;
    $cell *memory;
    size_t size, used;
    $<char *cursor, *end;$>
    $rule broken;
    bool undefined, is_exhausted;
} $call;

static inline void $begin($call *call, $capabilities capabilities, $report *report, $cell *memory, size_t size) {
    call->capabilities = capabilities;
    call->report = report;
    call->memory = memory;
    call->size = size;
    call->used = 0;
    $<call->cursor = call->end = NULL;$>
    call->broken = $OK;
    call->undefined = call->is_exhausted = false;
    if (report) report->count = 0;
}

static inline bool $is_capable(const $call *call, unsigned number) { return (call->capabilities >> number & 1) != 0; }

static inline double $scale_at(const $tensor *tensor, size_t at) { return (double)tensor->scales[at]; }

/** By its bits, so that an operator whose rules read no scale needs no floating point. */
static inline bool $is_scale(const $tensor *tensor, size_t at, bool may_be_zero) {
    union { float value; uint32_t bits; } scale;
    if (!tensor->scales) return false;
    scale.value = tensor->scales[at];
    return scale.bits - 1 < 0x7f7fffff || (may_be_zero && scale.bits << 1 == 0);
}

static inline $ints $stated_shape(const $tensor *stated, $ints inferred) {
    return stated->shape.items ? stated->shape : inferred;
}

/** Null once the memory is used up, after which no rule can be decided. */
static inline void *$allocate($call *call, size_t count, size_t size) {
    const size_t first = call->used;
    if (count <= (call->size - first) * sizeof($cell) / size) {
        call->used += (count * size + sizeof($cell) - 1) / sizeof($cell);
        return call->memory + first;
    }
    $fail(call, $OUT_OF_MEMORY, $OUTCOME_UNKNOWN$<, "", "A list is longer than this header has memory for."$>);
    call->undefined = call->is_exhausted = true;
    $<call->cursor = call->end;$>
    return NULL;
}

static inline void $write($call *call, const char *text, size_t count) {
    for (size_t at = 0; at < count && call->cursor != call->end; ++at) {
        *call->cursor++ = text[at];
        *call->cursor = '\0';
    }
}

static inline void $warn($call *call, $rule rule, $outcome outcome$<, const char *field, const char *text$>) {
    $<call->cursor = call->end;$>
    if (!call->report || call->report->count == $MAX_FINDINGS || call->is_exhausted) return;
    $finding *finding = &call->report->findings[call->report->count++];
    finding->rule = rule;
    finding->outcome = outcome;
    $<finding->field = field;
    call->cursor = finding->message;
    call->end = finding->message + $MESSAGE_SIZE - 1;
    *call->cursor = '\0';
    $say(call, text);$>
}

static inline $COLD void $fail($call *call, $rule rule, $outcome outcome$<, const char *field, const char *text$>) {
    if (call->broken == $OK) call->broken = rule;
    $warn(call, rule, outcome$<, field, text$>);
}
