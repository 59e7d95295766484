#include "tinyops.h"

#include "support.h"

static opmatrix_tensor described(const tinyops_tensor *tensor) {
    static const opmatrix_dtype types[] = {OPMATRIX_TYPE_S8, OPMATRIX_TYPE_S16, OPMATRIX_TYPE_S32, OPMATRIX_TYPE_F32};
    return (opmatrix_tensor){.dtype = types[tensor->type], .shape = {tensor->shape, tensor->rank}};
}

static size_t element_count(const tinyops_tensor *tensor) {
    size_t count = 1;
    for (size_t axis = 0; axis < tensor->rank; ++axis) count *= (size_t)tensor->shape[axis];
    return count;
}

static void add_s8(const int8_t *a, const int8_t *b, int8_t *sums, size_t count) {
    for (size_t at = 0; at < count; ++at) {
        const int sum = a[at] + b[at];
        sums[at] = (int8_t)(sum > INT8_MAX ? INT8_MAX : sum < INT8_MIN ? INT8_MIN : sum);
    }
}

static void add_f32(const float *a, const float *b, float *sums, size_t count) {
    for (size_t at = 0; at < count; ++at) sums[at] = a[at] + b[at];
}

const char *tinyops_add(const tinyops_tensor *src0, const tinyops_tensor *src1, const tinyops_tensor *dst) {
    const opmatrix_tensor a = described(src0), b = described(src1), sums = described(dst);
    const opmatrix_rule broken = opmatrix_validate_add(&a, &b, &sums, OPMATRIX_ALL_CAPABILITIES);
    if (broken != OPMATRIX_OK) return opmatrix_rule_name(broken);

    switch (src0->type) {
        case TINYOPS_S8: add_s8(src0->data, src1->data, dst->data, element_count(dst)); return NULL;
        case TINYOPS_F32: add_f32(src0->data, src1->data, dst->data, element_count(dst)); return NULL;
        default: return "no kernel";
    }
}

#define DEFINE_ARG_MAX(name, Value)                                                          \
    static void name(const Value *row, int32_t length, int32_t *positions, size_t rows) {    \
        for (; rows > 0; --rows, row += length, ++positions) {                               \
            *positions = 0;                                                                  \
            for (int32_t at = 1; at < length; ++at) {                                        \
                if (row[at] > row[*positions]) *positions = at;                              \
            }                                                                                \
        }                                                                                    \
    }
DEFINE_ARG_MAX(arg_max_s8, int8_t)
DEFINE_ARG_MAX(arg_max_f32, float)

const char *tinyops_arg_max(const tinyops_tensor *src, int axis, const tinyops_tensor *dst) {
    const opmatrix_tensor values = described(src), positions = described(dst);
    const opmatrix_arg_max_attributes attrs = {.axis = axis};
    const opmatrix_rule broken = opmatrix_validate_arg_max(&values, &positions, &attrs, OPMATRIX_ALL_CAPABILITIES);
    if (broken != OPMATRIX_OK) return opmatrix_rule_name(broken);

    const int32_t length = (int32_t)src->shape[src->rank - 1];
    switch (src->type) {
        case TINYOPS_S8: arg_max_s8(src->data, length, dst->data, element_count(dst)); return NULL;
        case TINYOPS_F32: arg_max_f32(src->data, length, dst->data, element_count(dst)); return NULL;
        default: return "no kernel";
    }
}
