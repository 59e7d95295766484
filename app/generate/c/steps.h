/* The steps that every operator takes: it reads its arguments, finds its row, and completes its outputs. */

/** What the arithmetic of the rules relies on. A call ends if an argument is outside it. */
static inline void $expect($call *call, bool holds$<, const char *field, const char *expected$>) {
    if (holds || call->broken != $OK) return;
    $fail(call, $RULE_CONFIG, $NO_OUTCOME$<, field, field$>);
    $<$say(call, ": expected ");
    $say(call, expected);$>
}

typedef enum { $TAKES_EMPTY = 1, $TAKES_SYMBOLIC = 2, $TAKES_ZERO_POINTS = 4 } $takes;

static inline bool $is_int32(int64_t value) { return INT32_MIN <= value && value <= INT32_MAX; }

static inline void $int_read($call *call, int64_t value, bool is_wide$<, const char *field$>) {
    $expect(call, is_wide ? value >= -INT64_MAX : $is_int32(value)$<, field,
            is_wide ? "integers above -2^63" : "32-bit integers"$>);
}

static inline void $real_read($call *call, double value, bool is_wide$<, const char *field$>) {
    $expect(call, is_wide || (-$MAX_FLOAT <= value && value <= $MAX_FLOAT)$<, field, "a finite number"$>);
}

static inline void $dtype_read($call *call, $dtype value, bool is_wide$<, const char *field$>) {
    (void)is_wide;
    $expect(call, value != $NO_TYPE && $is_listed(value)$<, field, "a data type that the matrix lists"$>);
}

static inline void $string_read($call *call, $string value, bool is_wide$<, const char *field$>) {
    (void)is_wide;
    $expect(call, value.items || value.count == 0$<, field, "a text"$>);
}

static inline bool $is_listed($dtype dtype) { return (unsigned)dtype < (unsigned)$UNLISTED_TYPE; }

static inline bool $is_shape($ints shape, unsigned takes) {
    uint64_t elements = 1;
    if (shape.count > $MAX_RANK || (shape.count > 0 && !shape.items)) return false;
    for (size_t at = 0; at < shape.count; ++at) {
        const uint32_t size = (uint32_t)shape.items[at];
        if ((uint64_t)shape.items[at] > INT32_MAX || (size == 0 && !(takes & $TAKES_EMPTY))) return false;
        /* The first test keeps the product within 64 bits. */
        if ((elements >> 24) * size > $MAX_ELEMENTS >> 24) return false;
        if (size > 0 && (elements *= size) > $MAX_ELEMENTS) return false;
    }
    return true;
}

static inline void $read_tensor($call *call, const $tensor *tensor, unsigned takes$<, const char *field$>) {
    const $ints zeros = tensor->zero_points;
    bool positive = true, narrow = $is_int32(tensor->zero_point) && $is_int32(tensor->axis);
    for (size_t at = 0; at < tensor->scale_count; ++at) {
        positive = positive && $is_scale(tensor, at, (takes & $TAKES_SYMBOLIC) != 0);
    }
    for (size_t at = 0; (takes & $TAKES_ZERO_POINTS) && zeros.items && at < zeros.count; ++at) {
        narrow = narrow && $is_int32(zeros.items[at]);
    }
    $expect(call, $is_shape(tensor->shape, takes)$<, field,
            takes & $TAKES_EMPTY ? "at most 32 sizes from 0 to 2^31 - 1, and 2^48 elements"
                : "at most 32 sizes from 1 to 2^31 - 1, and 2^48 elements"$>);
    $expect(call, positive$<, field, "scales that are finite and above zero"$>);
    $expect(call, $is_listed(tensor->dtype)$<, field, "a data type that the matrix lists"$>);
    $expect(call, narrow$<, field, "zero points and an axis of 32 bits"$>);
    if (zeros.count == 0) return;
    $expect(call, (takes & $TAKES_ZERO_POINTS) != 0$<, field, "one zero point, since no rule reads more"$>);
    $expect(call, zeros.items && zeros.count == (tensor->scale_count > 0 ? tensor->scale_count : 1)$<, field,
            "one zero point for each scale"$>);
}

static inline void $read_input($call *call, const $tensor *input, unsigned takes$<, const char *field$>) {
    $expect(call, $is_present(input)$<, field, "a tensor with a data type"$>);
    $expect(call, $has_shape(input) || (takes & $TAKES_SYMBOLIC)$<, field, "a shape"$>);
    $read_tensor(call, input, takes$<, field$>);
}

static inline void $read_list($call *call, $tensors list, bool are_inputs, unsigned takes$<, const char *field$>) {
    $expect(call, list.count > 0 ? list.items != NULL : !are_inputs$<, field, "at least one tensor"$>);
    $expect(call, list.count <= $MAX_LENGTH$<, field, "at most 4096 items"$>);
    for (size_t at = 0; call->broken == $OK && at < list.count; ++at) {
        if (are_inputs) $read_input(call, &list.items[at], takes$<, field$>);
        else $read_tensor(call, &list.items[at], takes$<, field$>);
    }
}

static inline void $read_values($call *call, const $tensor *input, unsigned takes$<, const char *field$>) {
    if (input->values.count == 0) return;
    $ints_read(call, input->values, (takes & $TAKES_SYMBOLIC) != 0$<, field$>);
    if (call->broken != $OK || !$has_shape(input)) return;
    $expect(call, (int64_t)input->values.count == $element_count(input)$<, field, "one value per element"$>);
}

static inline bool $are_pairs($ints_list list) {
    for (size_t at = 0; list.items && at < list.count; ++at) {
        if (list.items[at].count != 2) return false;
    }
    return true;
}

/** The type that a list states: none if no tensor does, and an unlisted one if they differ. */
static inline $dtype $common_type($tensors list) {
    $dtype common = $NO_TYPE;
    for (size_t at = 0; at < list.count; ++at) {
        const $dtype own = list.items[at].dtype;
        if (own != $NO_TYPE && own != common) common = common == $NO_TYPE ? own : $UNLISTED_TYPE;
    }
    return common;
}

/** The row of `types`, or null. The bits of `omittable` mark those that may state none, and of `wanted` those that
 * must then have one. Where several rows match, the last output takes the first input's type if it can. */
static inline const $dtype *$find_row(const $dtype *row, size_t rows, const $dtype *types, size_t count,
        uint32_t omittable, uint32_t wanted) {
    const $dtype *found = NULL;
    for (; rows > 0; --rows, row += count) {
        size_t at = 0;
        while (at < count && (types[at] != $NO_TYPE ? row[at] == types[at]
                : (row[at] == $NO_TYPE ? ~wanted : omittable) >> at & 1)) ++at;
        if (at < count) continue;
        if (row[0] == row[count - 1]) return row;
        if (!found) found = row;
    }
    return found;
}

static inline $ints $given_shape($call *call, const $tensor *stated) {
    return stated->shape.items ? stated->shape : $ints_undefined(call);
}

static inline $ints_list $given_shapes($call *call, $tensors stated) {
    $ints *items = ($ints *)$allocate(call, stated.count, sizeof *items);
    const $ints_list made = {items, items ? stated.count : 0};
    for (size_t at = 0; at < made.count; ++at) items[at] = $given_shape(call, &stated.items[at]);
    return made;
}

/** The stated shapes, with the inferred one wherever none is stated. */
static inline $ints_list $stated_shapes($call *call, $tensors stated, $ints_list inferred) {
    $ints *items = ($ints *)$allocate(call, stated.count, sizeof *items);
    const $ints_list made = {items, items ? stated.count : 0};
    for (size_t at = 0; at < made.count; ++at) {
        items[at] = $stated_shape(&stated.items[at], at < inferred.count ? inferred.items[at] : $absent.shape);
    }
    return stated.count > 0 ? made : inferred;
}

/** Fills in an output. Where no `shape` can be inferred, it has none unless it states one. */
static inline void $complete($tensor *tensor, const $tensor *stated, $dtype dtype, const $ints *shape) {
    tensor->dtype = $is_listed(dtype) ? dtype : $NO_TYPE;
    tensor->flags = (stated->flags & $PER_CHANNEL) | (shape || stated->shape.items ? 0u : (unsigned)$UNKNOWN_SHAPE);
    tensor->shape = shape ? *shape : stated->shape;
    tensor->scales = stated->scales;
    tensor->scale_count = stated->scale_count;
    tensor->zero_point = stated->zero_point;
    tensor->axis = stated->axis;
    tensor->zero_points = stated->zero_points;
    tensor->values = $absent.values;
    tensor->least = tensor->greatest = tensor->channel_sum = NULL;
}

/** An output that states no scale takes the quantization of `source`. A list of scales needs `axis`. */
static inline void $keep_quantization($tensor *tensor, const $tensor *stated, const $tensor *source, int64_t axis) {
    if (stated->scale_count > 0 || !source || source->dtype != tensor->dtype) return;
    const bool states_axis = stated->axis != 0 || (stated->flags & $STATES_AXIS);
    const bool differs = states_axis && stated->axis != axis && stated->axis + (int64_t)tensor->shape.count != axis;
    if ($lists_scales(source) && (axis < 0 || differs)) return;
    tensor->scales = source->scales;
    tensor->scale_count = source->scale_count;
    tensor->flags = (tensor->flags & $UNKNOWN_SHAPE) | (source->flags & $PER_CHANNEL);
    tensor->axis = $lists_scales(source) ? axis : 0;
    if (stated->zero_point != 0 || (stated->flags & $STATES_ZERO_POINT) || stated->zero_points.count > 0) return;
    tensor->zero_point = source->zero_point;
    tensor->zero_points = source->zero_points;
}

static inline $tensors $complete_list($call *call, $tensors stated, $dtype dtype, const $ints_list *shapes,
        const $tensor *source, int64_t axis) {
    const size_t count = shapes && (stated.count == 0 || shapes->count < stated.count) ? shapes->count : stated.count;
    $tensor *items = ($tensor *)$allocate(call, count, sizeof *items);
    const $tensors made = {items, items ? count : 0};
    for (size_t at = 0; at < made.count; ++at) {
        const $tensor *own = stated.count > 0 ? &stated.items[at] : &$absent;
        $complete(&items[at], own, dtype, shapes ? &shapes->items[at] : NULL);
        $keep_quantization(&items[at], own, source, axis);
    }
    return made;
}
