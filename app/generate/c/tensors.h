/* What a tensor is, and the fields that rules read. */

typedef enum {
    /** A single scale is a list of one, along `axis`. */
    $PER_CHANNEL = 1,
    $CONSTANT = 2,
    /** Only where the matrix allows symbolic sizes. */
    $UNKNOWN_SHAPE = 4,
    /** An output's 0 is stated, and is not to be taken from an input. */
    $STATES_ZERO_POINT = 8,
    $STATES_AXIS = 16
} $flag;

/** A tensor's description, which owns nothing. Of an output, what is left at zero is inferred. */
typedef struct {
    $dtype dtype;
    unsigned flags;
    /** Outermost axis first. An output states its shape if `items` is not null. */
    $ints shape;
    const $scale *scales;
    size_t scale_count;
    int64_t zero_point;
    /** The axis that several scales lie along. */
    int64_t axis;
    /** The rest matters only where rules read it. A fact about the values is null if it is not known. */
    $ints zero_points, values;
    const double *least, *greatest, *channel_sum;
} $tensor;

typedef struct {
    const $tensor *items;
    size_t count;
} $tensors;

static const $tensor $absent = {$NO_TYPE, 0, {NULL, 0}, NULL, 0, 0, 0, {NULL, 0}, {NULL, 0}, NULL, NULL, NULL};

static inline const $tensor *$tensors_at($call *call, $tensors list, int64_t index) {
    const size_t at = $position(list.count, index);
    return $given(call, at < list.count ? &list.items[at] : &$absent, at < list.count);
}

static inline const $tensor *$given($call *call, const $tensor *tensor, bool is_given) {
    if (!is_given) call->undefined = true;
    return tensor;
}

static inline bool $is_present(const $tensor *tensor) { return tensor->dtype != $NO_TYPE; }

static inline bool $has_shape(const $tensor *tensor) { return !(tensor->flags & $UNKNOWN_SHAPE); }

static inline bool $has_values(const $tensor *tensor) {
    return tensor->values.count > 0 || ($has_shape(tensor) && $ints_count(tensor->shape, 0) > 0);
}

static inline const $tensor *$shaped($call *call, const $tensor *tensor) {
    return $given(call, tensor, $has_shape(tensor));
}

static inline const $tensor *$valued($call *call, const $tensor *tensor) {
    return $given(call, tensor, $has_values(tensor));
}

static inline double $fact($call *call, const double *fact) { return fact ? *fact : $real_undefined(call); }

static inline int64_t $element_count(const $tensor *input) {
    int64_t count = 1;
    for (size_t at = 0; at < input->shape.count; ++at) count *= input->shape.items[at];
    return count;
}

static inline int64_t $trimmed_rank(const $tensor *tensor) {
    size_t ones = 0;
    while (ones < tensor->shape.count && tensor->shape.items[ones] == 1) ++ones;
    return $int_max((int64_t)(tensor->shape.count - ones), 1);
}

static inline bool $lists_scales(const $tensor *tensor) {
    return tensor->scale_count > (tensor->flags & $PER_CHANNEL ? 0u : 1u);
}

static inline double $first_scale(const $tensor *tensor) {
    return tensor->scale_count > 0 ? $scale_at(tensor, 0) : 0.0;
}

static inline double $indexed_scale($call *call, const $tensor *tensor, int64_t index) {
    const size_t at = $position(tensor->scale_count, index);
    return at < tensor->scale_count ? $scale_at(tensor, at) : $real_undefined(call);
}

static inline $reals $all_scales($call *call, const $tensor *tensor) {
    double *items = (double *)$allocate(call, tensor->scale_count, sizeof *items);
    const $reals made = {items, items ? tensor->scale_count : 0};
    for (size_t at = 0; at < made.count; ++at) items[at] = $scale_at(tensor, at);
    return made;
}

static inline int64_t $channel_axis(const $tensor *tensor) {
    return tensor->axis + (tensor->axis < 0 ? (int64_t)tensor->shape.count : 0);
}

static inline int64_t $first_zero_point(const $tensor *tensor) {
    return tensor->zero_points.count > 0 ? tensor->zero_points.items[0] : tensor->zero_point;
}

/** One, if all are the same. */
static inline $ints $all_zero_points(const $tensor *tensor) {
    $ints all = tensor->zero_points;
    if (all.count == 0) all.items = &tensor->zero_point;
    if ($ints_count(all, all.items[0]) == (int64_t)all.count) all.count = 1;
    return all;
}

static inline bool $same_quantization(const $tensor *left, const $tensor *right) {
    bool same = left->scale_count == right->scale_count && $ints_equal($all_zero_points(left), $all_zero_points(right));
    for (size_t at = 0; same && at < left->scale_count; ++at) same = $scale_at(left, at) == $scale_at(right, at);
    return same;
}
