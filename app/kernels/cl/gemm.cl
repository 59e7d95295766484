// The tiled product behind convolution, its transpose, fully_connected and matmul: an implicit GEMM.
//
// A row is an output pixel, a column a filter, and the depth runs over the window's taps and their channels. Inputs and
// weights are channels-last, with channels padded to whole chunks of 16 bytes, so the loads know no types.
// A work-group computes TILE_ROWS x TILE_COLUMNS, DEPTH chunks at a time, through a ring of STAGES tiles.
#include "gemm_loads.h"
#include "gemm_results.h"

// With few tiles and a long depth, the depth is cut into parts: one launch sums each, and a second adds them up.
#define WHOLE_DEPTH 0
#define SUM_PART 1
#define ADD_PARTS 2

#define STRETCH (128 / DEPTH)

// A part's sums lie in `partials` four by four, in the order of the work-items that own them.
#define QUAD PASTE(SUM, 4)
#define QUADS (ROW_BLOCKS * (COLUMN_BLOCKS + SUMS_ROWS))
#define EACH_QUAD UNROLL for (int quad = 0; quad < QUADS; quad++)
#define QUAD_IN(all)                                                                                    \
    (quad < ROW_BLOCKS * COLUMN_BLOCKS ? all.sums[quad % ROW_BLOCKS][quad / ROW_BLOCKS % COLUMN_BLOCKS] \
                                       : all.row_sums[quad % ROW_BLOCKS])

INLINE void sum_products(Sums *sums, local uint4 *stages, Loads *loads, const GemmParams *params, uint first_row,
                         uint first_column, uint steps, const bool is_pointwise) {
    plan_loads(loads, params, first_row, first_column, is_pointwise);
    UNROLL for (uint step = 0; step < STAGES - 1; step++) {
        if (step < steps) load_stage(stages + step * STAGE_CHUNKS, loads, params, is_pointwise);
        end_stage();
    }
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    local const uint4 *rows = stages + warp / WARPS_ACROSS * WARP_ROWS * DEPTH;
    local const uint4 *columns = stages + (TILE_ROWS + warp % WARPS_ACROSS * WARP_COLUMNS) * DEPTH;
    uint reading = 0, writing = (STAGES - 1) * STAGE_CHUNKS;
    Slice slices[2];
#define AWAIT_STAGE await_all_but(STAGES - 2); barrier(CLK_LOCAL_MEM_FENCE)
#define NEXT_STAGE writing = reading, reading = reading == (STAGES - 1) * STAGE_CHUNKS ? 0 : reading + STAGE_CHUNKS
#define READ_SLICE(at) read_slice(&slices[(at) % 2], rows + reading, columns + reading, lane, (at) % SLICES)
#define LOAD_STAGE load_stage(stages + writing, loads, params, is_pointwise), end_stage()
#ifdef READS_AHEAD
    AWAIT_STAGE;
    READ_SLICE(0);
    ROLLED for (uint step = 0; step < steps; step++)
        UNROLL for (int at = 0; at < SLICES; at++) {
            if (at == SLICES - 1) {
                AWAIT_STAGE;
                NEXT_STAGE;
            }
            READ_SLICE(at + 1);
            if (at == 0) LOAD_STAGE;
            multiply_slice(sums, &slices[at % 2]);
        }
#else
    // One running sum of thousands of floats would drift, so each stretch of steps is summed apart.
    for (uint first = 0; first < steps; first += STRETCH) {
        Sums stretch = {{{{0}}}, {{0}}};
        ROLLED for (uint step = first; step < min(first + STRETCH, steps); step++) {
            AWAIT_STAGE;
            LOAD_STAGE;
            UNROLL for (int at = 0; at < SLICES; at++) READ_SLICE(at), multiply_slice(&stretch, &slices[at % 2]);
            NEXT_STAGE;
        }
        EACH_QUAD EACH_OF(4) QUAD_IN((*sums))[lane] += QUAD_IN(stretch)[lane];
    }
#endif
    await_all_but(0);
}

/** Multiplies the windows of an image by filters. `extras` holds each filter's bias, or its terms if quantized.
 *
 * @param[out] dst     The result. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src     The input. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  weights The filters. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM8/QSYMM8_PER_CHANNEL
 */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
gemm(global STORED *restrict dst, global QUAD *restrict partials, global const uint4 *restrict src,
     global const uint4 *restrict weights, global const Extra *restrict extras, global const uint4 *restrict padding,
     const GemmParams params) {
    local uint4 stages[STAGES * STAGE_CHUNKS] __attribute__((aligned(128)));
    uint tile = get_group_id(0);
    const uint part = params.phase == SUM_PART ? peel(&tile, params.parts) : 0;
    partials += ((ulong)tile * params.parts.value + part) * QUADS * GROUP_SIZE + get_local_id(0);
    uint batch = tile;
    const uint first_column = peel(&batch, params.tiles_across) * TILE_COLUMNS;
    const uint first_row = peel(&batch, params.tiles_down) * TILE_ROWS;
    dst += params.dst_base;
    if (params.has_batches) {
        const uint first_filter = locate_in_view(&params.filter_batches, batch).offset;
        weights += (ulong)first_filter * params.filter_chunks, extras += first_filter;
        src += locate_in_view(&params.src_batches, batch).offset;
        dst += locate_in_view(&params.dst_batches, batch).offset;
    }

    const uint start = min(part * params.part_chunks, params.chunks);
    const uint end = min(start + params.part_chunks, params.chunks);
    const uint steps = params.phase == ADD_PARTS ? 0 : (end - start + DEPTH - 1) / DEPTH;
    Loads loads = {src, weights, padding + get_global_id(0) % PADDING_CHUNKS, start + get_local_id(0) % DEPTH, end};
    Sums sums = {{{{0}}}, {{0}}};
    // A second copy of the loop is worth its build time only on a GPU.
    if (IS_GPU && params.is_pointwise) sum_products(&sums, stages, &loads, &params, first_row, first_column, steps, true);
    else sum_products(&sums, stages, &loads, &params, first_row, first_column, steps, false);

    if (params.phase == SUM_PART) {
        EACH_QUAD partials[quad * GROUP_SIZE] =
            (QUAD)(QUAD_IN(sums)[0], QUAD_IN(sums)[1], QUAD_IN(sums)[2], QUAD_IN(sums)[3]);
        return;
    }
    for (uint other = 0; params.phase == ADD_PARTS && other < params.parts.value; other++) EACH_QUAD {
        const QUAD more = partials[(other * QUADS + quad) * GROUP_SIZE];
        QUAD_IN(sums)[0] += more.x, QUAD_IN(sums)[1] += more.y, QUAD_IN(sums)[2] += more.z, QUAD_IN(sums)[3] += more.w;
    }
    write_results(dst, &sums, extras, &params, first_row, first_column);
}
