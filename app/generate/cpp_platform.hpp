/* What the checks stand on in C++: the heap once their own memory is used up, and findings in a Verdict.
 * c/platform.h has the same, and c/definitions.py says how this file is read. */

typedef Scales $scale;

/** Beside those of $flag. */
static const unsigned $DROPS_OUTER_ONES = 32;

typedef struct Call {
    template <size_t Size>
    Call(Verdict &result, const Capabilities &device, $cell (&cells)[Size])
        : verdict(result), capabilities(device), memory(cells), size(Size) {}
    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;
    Verdict &verdict;
    const Capabilities &capabilities;
    $cell *memory;
    size_t size, used = 0;
    /** What did not fit, each with what `used` was before it. */
    std::vector<std::pair<size_t, std::unique_ptr<$cell[]>>> overflow{};
    $rule broken = $OK;
    bool undefined = false;
} $call;

static inline bool $is_capable(const $call *call, unsigned number) {
    return call->capabilities.has($capability_names[number]);
}

static inline double $scale_at(const $tensor *tensor, size_t at) { return (*tensor->scales)[(Int)at]; }

static inline bool $is_scale(const $tensor *tensor, size_t at, bool may_be_zero) {
    const double scale = $scale_at(tensor, at);
    return (0 < scale || (may_be_zero && scale == 0)) && scale <= $MAX_FLOAT;
}

static inline $ints $stated_shape(const $tensor *stated, $ints inferred) {
    if (!stated->shape.items) return inferred;
    bool alike = (stated->flags & $DROPS_OUTER_ONES) != 0;
    for (size_t back = stated->shape.count + inferred.count; alike && back > 0; --back) {
        alike = $size_from_end(stated->shape, back) == $size_from_end(inferred, back);
    }
    return alike ? inferred : stated->shape;
}

static inline $COLD void *$allocate_on_heap($call *call, size_t first) {
    while (!call->overflow.empty() && call->overflow.back().first >= first) call->overflow.pop_back();
    call->overflow.emplace_back(first, std::make_unique<$cell[]>(call->used - first));
    return call->overflow.back().second.get();
}

static inline void *$allocate($call *call, size_t count, size_t size) {
    const size_t first = call->used;
    call->used += (count * size + sizeof($cell) - 1) / sizeof($cell);
    return call->used <= call->size ? call->memory + first : $allocate_on_heap(call, first);
}

static inline $COLD void $write($call *call, const char *text, size_t count) {
    if (count > 0) call->verdict.failures.back().message.append(text, count);
}

static inline void $warn($call *call, $rule rule, $outcome outcome, const char *field, const char *text) {
    call->verdict.warnings.push_back({$rule_name(rule), text, field, $outcome_name(outcome)});
}

static inline $COLD void $fail($call *call, $rule rule, $outcome outcome, const char *field, const char *text) {
    if (call->broken == $OK) call->broken = rule;
    call->verdict.failures.push_back({$rule_name(rule), text, field, $outcome_name(outcome)});
}
