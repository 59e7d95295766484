/* Writes the message of the latest finding. */

static inline $COLD void $say($call *call, const char *text) {
    size_t count = 0;
    while (text[count]) ++count;
    $write(call, text, count);
}

static inline $COLD void $string_show($call *call, $string value) { $write(call, value.items, value.count); }

static inline $COLD void $bool_show($call *call, bool value) { $say(call, value ? "true" : "false"); }

static inline $COLD void $dtype_show($call *call, $dtype value) { $say(call, $dtype_name(value)); }

static inline $COLD void $choice_show($call *call, $choice value) { $say(call, $choice_name(value)); }

static inline $COLD void $int_show($call *call, int64_t value) {
    char digits[20];
    size_t at = sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do digits[--at] = (char)('0' + rest % 10); while (rest /= 10);
    if (value < 0) digits[--at] = '-';
    $write(call, digits + at, sizeof digits - at);
}

/** The first nine digits of a finite number above 0, rounded to even, and the power of ten of the first. */
static inline $COLD uint32_t $nine_digits(double value, int *power) {
    /* The exact value, times a power of ten, as decimal digits from the last one on. */
    unsigned char digits[808];
    int count = 0, twos = 0;
    uint32_t first = 0;
    bool has_rest = false;
    for (; value >= 9007199254740992.0; value /= 2) ++twos;
    for (; value < 4503599627370496.0; value *= 2) --twos;
    for (uint64_t rest = (uint64_t)value; rest > 0; rest /= 10) digits[count++] = (unsigned char)(rest % 10);
    for (int left = twos < 0 ? -twos : twos; left > 0; --left) {
        int carry = 0;
        for (int at = 0; at < count; ++at, carry /= 10) {
            carry += digits[at] * (twos < 0 ? 5 : 2);
            digits[at] = (unsigned char)(carry % 10);
        }
        if (carry > 0) digits[count++] = (unsigned char)carry;
    }
    for (int at = count - 1; at >= count - 9; --at) first = first * 10 + digits[at];
    for (int at = 0; at < count - 10; ++at) has_rest = has_rest || digits[at] > 0;
    if (digits[count - 10] > 5 || (digits[count - 10] == 5 && (has_rest || first % 2 == 1))) ++first;
    *power = count - 1 + (twos < 0 ? twos : 0) + (first > 999999999);
    return first > 999999999 ? first / 10 : first;
}

/** As "%.9g" does in the C locale. */
static inline $COLD void $real_show($call *call, double value) {
    int power = 0;
    if (value < 0 || (value == 0 && 1 / value < 0)) $say(call, "-");
    if (value == 0 || value - value != 0) {
        $say(call, value == 0 ? "0" : value == value ? "inf" : "nan");
        return;
    }
    uint32_t rest = $nine_digits($real_abs(value), &power), unit = 100000000;
    const bool is_plain = -4 <= power && power < 9;
    const int first = is_plain ? power : 0;
    for (int place = first > 0 ? first : 0; place >= 0 || rest > 0; --place) {
        if (place == -1) $say(call, ".");
        $int_show(call, place > first ? 0 : rest / unit);
        if (place > first) continue;
        rest %= unit;
        unit /= 10;
    }
    if (is_plain) return;
    $say(call, power < -9 ? "e-" : power < 0 ? "e-0" : power < 10 ? "e+0" : "e+");
    $int_show(call, $int_abs(power));
}

/** An operator's type rows on this target, and those that only other targets have, each with a note that says which. */
typedef struct {
    const char *op, *target;
    const char *const *columns;
    size_t count;
    const $dtype *rows;
    size_t row_count;
    const $dtype *elsewhere;
    const char *const *notes;
    size_t elsewhere_count;
} $table;

/** For a list of differing types in `operands`, each of them is named. */
static inline $COLD void $show_types($call *call, const $table *table, const $dtype *types, const $tensors *operands) {
    const char *comma = "";
    for (size_t column = 0; column < table->count; ++column) {
        if (types[column] == $NO_TYPE) continue;
        $say(call, comma);
        $say(call, table->columns[column]);
        $say(call, "=");
        $dtype_show(call, types[column]);
        comma = ", ";
        const char *slash = "";
        for (size_t at = 0; operands && types[column] == $UNLISTED_TYPE && at < operands[column].count; ++at) {
            const $tensor *first = operands[column].items, *own = first + at;
            while (first->dtype != own->dtype) ++first;
            if (first != own || own->dtype == $NO_TYPE) continue;
            $say(call, slash);
            $dtype_show(call, own->dtype);
            slash = "/";
        }
    }
}

static inline size_t $agreement(const $table *table, const $dtype *row, const $dtype *types) {
    size_t agreeing = 0;
    for (size_t at = 0; at < table->count; ++at) agreeing += types[at] != $NO_TYPE && row[at] == types[at];
    return agreeing;
}

static inline $COLD void $refuse_types($call *call, const $table *table, const $dtype *types, const $tensors *operands) {
    const $dtype *nearest = NULL;
    $fail(call, $RULE_TYPES, $NO_OUTCOME, "", table->op);
    $say(call, " does not take ");
    $show_types(call, table, types, operands);
    $say(call, " in ");
    $say(call, table->target);
    for (size_t at = 0; at < table->elsewhere_count; ++at) {
        if ($agreement(table, table->elsewhere + at * table->count, types) < $agreement(table, types, types)) continue;
        $say(call, "; it does ");
        $say(call, table->notes[at]);
        break;
    }
    for (size_t at = 0; at < table->row_count; ++at) {
        const $dtype *row = table->rows + at * table->count;
        if ($agreement(table, row, types) > (nearest ? $agreement(table, nearest, types) : 0)) nearest = row;
    }
    if (nearest) $say(call, ". The nearest row is ");
    if (nearest) $show_types(call, table, nearest, NULL);
    $say(call, ".");
}

static inline $COLD void $refuse_device($call *call, const $table *table, const $dtype *row, const unsigned *needed,
        size_t count) {
    const char *before = " only on a device with ";
    $fail(call, $RULE_CAPABILITIES, $NO_OUTCOME, "capabilities", table->op);
    $say(call, " takes ");
    $show_types(call, table, row, NULL);
    $say(call, " in ");
    $say(call, table->target);
    for (size_t at = 0; at < count; ++at) {
        if ($is_capable(call, needed[at])) continue;
        $say(call, before);
        $say(call, $capability_names[needed[at]]);
        before = ", ";
    }
    $say(call, ".");
}
