/* A small operator library, whose checks come from support_matrix.yaml. */
#ifndef TINYOPS_H
#define TINYOPS_H

#include <stddef.h>
#include <stdint.h>

typedef enum { TINYOPS_S8, TINYOPS_S16, TINYOPS_S32, TINYOPS_F32 } tinyops_type;

typedef struct {
    tinyops_type type;
    size_t rank;
    const int64_t *shape;
    void *data;
} tinyops_tensor;

/** Adds two tensors of one shape. Integers saturate.
 *
 * @param[in]  src0 First input. Data types supported: S8/F32
 * @param[in]  src1 Second input. Data types supported: same as @p src0
 * @param[out] dst  The sums. Data types supported: same as @p src0
 *
 * @return NULL, or why nothing was computed.
 */
const char *tinyops_add(const tinyops_tensor *src0, const tinyops_tensor *src1, const tinyops_tensor *dst);

/** Finds the greatest value along the last axis.
 *
 * @param[in]  src  The values. Data types supported: S8/F32
 * @param[in]  axis The last axis, counted from either end.
 * @param[out] dst  The positions. Data types supported: S32
 *
 * @return NULL, or why nothing was computed.
 */
const char *tinyops_arg_max(const tinyops_tensor *src, int axis, const tinyops_tensor *dst);

#endif
