/* The C twin of cpp_driver.hpp, which reads and prints the same. It never frees. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *room(size_t count, size_t size) { return calloc(count ? count : 1, size); }

static const char *word(void) {
    char *text = room(80, 1);
    return scanf("%79s", text) == 1 ? text : "";
}

static int64_t next_int(void) { return atoll(word()); }
static double next_real(void) { return atof(word()); }
static bool next_bool(void) { return next_int() == 1; }

static opmatrix_dtype next_dtype(void) {
    const char *name = word();
    int at = 0;
    while (strcmp(name, "-") && strcmp(name, opmatrix_dtype_name((opmatrix_dtype)at))) ++at;
    return (opmatrix_dtype)at;
}

/* Reads a list of the type `List`, whose items `read` gives. */
#define READ_LIST(List, Item, read)                                  \
    static inline List next_##List(void) {                           \
        const size_t count = (size_t)next_int();                     \
        Item *items = room(count, sizeof *items);                    \
        for (size_t at = 0; at < count; ++at) items[at] = read();    \
        return (List){items, count};                                 \
    }

typedef struct { const float *items; size_t count; } floats;
static float next_float(void) { return (float)next_real(); }
READ_LIST(floats, float, next_float)
READ_LIST(opmatrix_ints, int64_t, next_int)

static const double *next_fact(void) {
    double *fact = next_bool() ? room(1, sizeof *fact) : NULL;
    if (fact) *fact = next_real();
    return fact;
}

static opmatrix_tensor next_described(bool is_input) {
    opmatrix_tensor t = {.dtype = next_dtype()};
    if (next_bool()) t.shape = next_opmatrix_ints(); else if (is_input) t.flags |= OPMATRIX_UNKNOWN_SHAPE;
    if (next_bool()) t.flags |= OPMATRIX_PER_CHANNEL;
    const floats scales = next_floats();
    t.scales = scales.items, t.scale_count = scales.count;
    if (next_bool()) t.zero_point = next_int(), t.flags |= OPMATRIX_STATES_ZERO_POINT;
    t.zero_points = next_opmatrix_ints();
    if (next_bool()) t.axis = next_int(), t.flags |= OPMATRIX_STATES_AXIS;
    if (!is_input) return t;
    t.values = next_opmatrix_ints();
    if (next_bool()) t.flags |= OPMATRIX_CONSTANT;
    t.least = next_fact(), t.greatest = next_fact(), t.channel_sum = next_fact();
    return t;
}

static inline opmatrix_tensor next_input(void) { return next_described(true); }
static inline opmatrix_tensor next_output(void) { return next_described(false); }

static inline const opmatrix_tensor *maybe_tensor(bool is_input) {
    opmatrix_tensor *tensor = next_bool() ? room(1, sizeof *tensor) : NULL;
    if (tensor) *tensor = next_described(is_input);
    return tensor;
}

static void put(const char *text) { printf("%s\x1f", text); }

static inline void put_tensor(const opmatrix_tensor *t) {
    if (t->dtype == OPMATRIX_NO_TYPE) return;
    printf("%s%s", opmatrix_dtype_name(t->dtype), t->flags & OPMATRIX_UNKNOWN_SHAPE ? " ?" : "");
    for (size_t at = 0; at < t->shape.count; ++at) printf(" %lld", (long long)t->shape.items[at]);
    printf(" /");
    for (size_t at = 0; at < t->scale_count; ++at) printf(" %.17g", (double)t->scales[at]);
    printf(" /");
    for (size_t at = 0; at < t->zero_points.count; ++at) printf(" %lld", (long long)t->zero_points.items[at]);
    if (t->zero_points.count == 0) printf(" %lld", (long long)t->zero_point);
    printf(" %lld\x1f", (long long)t->axis);
}

static opmatrix_report report;

/* Also that the call without a report gives the same rule. */
static bool put_findings(opmatrix_rule rule, opmatrix_rule plain) {
    static const char *const outcomes[] = {"", "refused", "fallback", "unknown", "emulated", "composed", "undecided"};
    if (rule != plain || (rule != OPMATRIX_OK && rule != OPMATRIX_OUT_OF_MEMORY && rule != report.findings[0].rule)) abort();
    put("0");
    for (const opmatrix_finding *each = report.findings; each < report.findings + report.count; ++each) {
        put(opmatrix_rule_name(each->rule));
#ifdef WITH_MESSAGES
        put(each->message), put(each->field);
#endif
        put(outcomes[each->outcome]);
    }
    return rule == OPMATRIX_OK;
}

static opmatrix_capabilities capability(const char *name);
static bool dispatch(const char *op, opmatrix_capabilities capabilities);

const char *__asan_default_options(void) { return "detect_leaks=0"; }

int main(void) {
    while (true) {
        opmatrix_capabilities capabilities = next_bool() ? 0 : OPMATRIX_ALL_CAPABILITIES;
        for (int64_t left = capabilities ? 0 : next_int(); left > 0; --left) capabilities |= capability(word());
        if (!dispatch(word(), capabilities)) return 0;
        printf("\x1e");
    }
}
