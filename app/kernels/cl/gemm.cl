// The tiled product behind convolution, its transpose, fully_connected and matmul: an implicit GEMM.
//
// A row is an output pixel, a column a filter, and the depth runs over the window's taps and their channels. Inputs and
// weights are channels-last, and each tap of a filter is padded to whole chunks of 16 bytes.
// A work-group computes TILE_ROWS x TILE_COLUMNS, DEPTH chunks at a time.
// One that PERSISTS goes on to further tiles of its columns, and loads each while it writes the last.
#include "gemm_overflows.h"
#include "gemm_results.h"
#include "gemm_steps.h"
#include "link.h"

#define SUM_LANES (16 / (int)sizeof(SUM))
#define EACH_SUM_CHUNK EACH_QUAD UNROLL for (int first = 0; first < 4; first += SUM_LANES)
#define PARTIAL(part) (partials + (((part) * QUADS + four) * 4 + first) / SUM_LANES * GROUP_SIZE + get_local_id(0))

// With few tiles and a long depth, the depth is cut into parts. The group that finishes last adds them up, in order.
INLINE bool adds_parts(Sums *sums, global uint4 *partials, global uint *arrivals, local uint4 *memory, uint part,
                       uint parts) {
    EACH_SUM_CHUNK {
        uint4 chunk = 0;
        EACH_OF(SUM_LANES) fill_lane(SUM, chunk, lane, QUAD_IN(*sums)[first + lane]);
        hand_over(PARTIAL(part), chunk);
    }
    if (!arrives_last(arrivals, parts, (local uint *)memory)) return false;
    EACH_QUAD EACH_OF(4) QUAD_IN(*sums)[lane] = 0;
#if QUADS <= 8
    UNROLL_FOUR
#else
    ROLLED
#endif
    for (uint other = 0; other < parts; other++) EACH_SUM_CHUNK {
        const uint4 chunk = take_over(PARTIAL(other));
        EACH_OF(SUM_LANES) QUAD_IN(*sums)[first + lane] += lane_of(SUM, chunk, lane);
    }
    return true;
}

/** Multiplies the windows of an image by filters. `extras` holds each filter's bias, or its terms if quantized.
 *
 * @param[out] dst     The result. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  src     The input. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM16
 * @param[in]  weights The filters. Data types supported: F16/F32/BFLOAT16/QASYMM8/QASYMM8_SIGNED/QSYMM8/QSYMM8_PER_CHANNEL
 */
kernel GROUPS_OF(GROUP_SIZE) void
gemm(global STORED *restrict dst, global uint4 *partials, global uint *arrivals, global const STORED *restrict src,
     global const uint4 *restrict weights, global const Extra *restrict extras, global const uint4 *restrict padding,
     WITH_LEAVES const GemmParams params LINKED) {
#if TEAM > 1 && !defined(LINK)
    NEEDS_SM_90A;
    LIMIT_REGISTERS(REGISTERS);
    CLAIM_LOCAL_MEMORY(stages, TERMS_START + TILE_COLUMNS);
#else
    LOCAL_ARRAY(uint4, stages, STAGES * STAGE_CHUNKS);
#endif
    const Leaves leaves = OWN_LEAVES;
    uint tile = GROUP_ID;
    const uint parts = params.parts.value, part = peel(&tile, params.parts);
    uint batch = tile;
    const uint first_column = peel(&batch, params.tiles_across) * TILE_COLUMNS;
    uint first_row = peel(&batch, params.tiles_down) * TILE_ROWS;
    dst += params.dst_base;
    uint first_input = 0;
    if (RARELY(params.has_batches)) {
        const uint first_filter = locate_in_view(&params.filter_batches, batch).offset;
        weights += (ulong)first_filter * params.filter_chunks, extras += first_filter;
        first_input = locate_in_view(&params.src_batches, batch).offset;
        dst += locate_in_view(&params.dst_batches, batch).offset;
    }

    const uint start = min(part * params.part_chunks, params.chunks);
    const uint end = min(start + params.part_chunks, params.chunks), steps = (end - start + DEPTH - 1) / DEPTH;
    padding += (GROUP_ID * GROUP_SIZE + (uint)get_local_id(0)) % PADDING_CHUNKS;
    Loads loads = {src, weights, padding, start + get_local_id(0) % DEPTH, end};
    plan_columns(&loads, &params, first_column);
    plan_rows(&loads, &params, first_input, first_row);
#if TEAM > 1 && !TURNS
    // A large model's weights come from memory, and the ring alone would wait for it every few steps.
    // The groups that read the same filters share this work.
    const uint line = first_row / TILE_ROWS + get_local_id(0) * params.tiles_down.value, own_filter = first_column + line;
    if (params.prefetches && line < TILE_COLUMNS && own_filter < params.columns && steps)
        bring_into_cache(weights + (own_filter * params.filter_chunks + start), end - start);
#endif
    partials += (ulong)tile * parts * QUADS * 4 / SUM_LANES * GROUP_SIZE;
#ifdef LINK
    if (!(IS_WEIGHT(4) & IS_WEIGHT(5))) AWAIT_INPUTS;
#endif
    Terms held[HELD_TERMS];
    fetch_terms(held, extras, &params, first_column);
    if (FILTERS_COME_FIRST) fill_columns(stages, &loads, steps);
    AWAIT_INPUTS;
// A second copy of a loop is worth its build time only on a GPU.
#define BY_WINDOW(call) (IS_GPU && params.is_pointwise ? call(true) : call(false))
#define FILL_RING(is_pointwise) fill_ring(stages, &loads, &params, steps, is_pointwise)
#define SUM_PRODUCTS(is_pointwise) sum_products(&sums, stages, &loads, &params, steps, is_pointwise)
    BY_WINDOW(FILL_RING);
#if TEAM > 1
    local Terms *terms = (local Terms *)(stages + TERMS_START);
    write_ones(stages);
    share_terms(terms, held);
#endif

    for (bool goes_on = true; goes_on; first_row += params.tiles_down.value * TILE_ROWS) {
        Sums sums = {{{{0}}}, {{0}}};
        Rows rows;
        if (LOADS_LEAVES_EARLY) begin_results(&rows, &leaves, &params, first_row, first_column);
        BY_WINDOW(SUM_PRODUCTS);
        if (RARELY(parts > 1) && !adds_parts(&sums, partials, arrivals + tile, stages, part, parts)) return;
#if TEAM == 1
        // Other devices have no local memory to spare beside the stages.
        local Terms *terms = (local Terms *)stages;
        barrier(CLK_LOCAL_MEM_FENCE);
        share_terms(terms, held);
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        goes_on = PERSISTS && params.rows - first_row > params.tiles_down.value * TILE_ROWS;
        if (goes_on) {
            loads.chunk = get_local_id(0) % DEPTH;
            plan_rows(&loads, &params, first_input, first_row + params.tiles_down.value * TILE_ROWS);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (FILTERS_COME_FIRST) fill_columns(stages, &loads, steps);
            BY_WINDOW(FILL_RING);
        }
#ifdef WIDE_RANGE
        const uint spoiled = rows_not_finite(&sums);
#endif
        if (!LOADS_LEAVES_EARLY) begin_results(&rows, &leaves, &params, first_row, first_column);
        write_results(dst, &sums, terms, &leaves, &rows, &params, first_row, first_column);
#ifdef WIDE_RANGE
        if (RARELY(spoiled))
            write_carefully(dst, src + first_input, weights, extras, &leaves, &params, spoiled, first_row, first_column);
#endif
    }
}
