/* Defined for each type of list. These replace the definitions of any_type.h that have their names. */

typedef struct {
    const Item *items;
    size_t count;
} $LIST;

static inline bool $LIST_equal($LIST left, $LIST right) {
    if (left.count != right.count) return false;
    for (size_t at = 0; at < left.count; ++at) {
        if (!$ITEM_equal(left.items[at], right.items[at])) return false;
    }
    return true;
}

static inline Item $LIST_at($call *call, $LIST list, int64_t index) {
    const size_t at = $position(list.count, index);
    return at < list.count ? list.items[at] : $ITEM_undefined(call);
}

static inline int64_t $LIST_count($LIST list, Item value) {
    int64_t found = 0;
    for (size_t at = 0; at < list.count; ++at) found += $ITEM_equal(list.items[at], value);
    return found;
}

static inline $LIST $LIST_slice($LIST list, int64_t start, int64_t stop) {
    const int64_t first = $clamped(start, (int64_t)list.count, 0), last = $clamped(stop, (int64_t)list.count, 0);
    list.count = first < last ? (size_t)(last - first) : 0;
    if (first < last) list.items += first;
    return list;
}

static inline $COLD void $LIST_show($call *call, $LIST list) {
    $say(call, "[");
    for (size_t at = 0; at < list.count && at < 32; ++at) {
        $say(call, at > 0 ? ", " : "");
        $ITEM_show(call, list.items[at]);
    }
    $say(call, list.count > 32 ? ", ...]" : "]");
}

static inline void $LIST_read($call *call, $LIST list, bool is_wide$<, const char *field$>) {
    $expect(call, list.count <= $MAX_LENGTH && (list.items || list.count == 0)$<, field, "at most 4096 items"$>);
    for (size_t at = 0; call->broken == $OK && at < list.count; ++at) {
        $ITEM_read(call, list.items[at], is_wide$<, field$>);
    }
}
