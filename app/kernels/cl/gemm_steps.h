// The loop of gemm.cl: a ring of STAGES tiles in local memory, filled ahead of the one that is being multiplied.
#include "gemm_loads.h"
#include "inner_product.h"

// While a team's products of one stage are under way, that stage cannot be filled again.
#define LOOKAHEAD (STAGES - 1 - (TEAM > 1 && STAGES > 3))

INLINE uint next_stage(uint stage) { return stage == (STAGES - 1) * STAGE_CHUNKS ? 0 : stage + STAGE_CHUNKS; }

// A link loads the filters of its first stages while it waits for its input.
#ifdef LINK
#define FILTERS_COME_FIRST true
#else
#define FILTERS_COME_FIRST false
#endif

INLINE void fill_columns(local uint4 *stages, const Loads *loads, uint steps) {
    Loads ahead = *loads;
    ROLLED for (uint step = 0; step < min(steps, (uint)LOOKAHEAD); step++, ahead.chunk += DEPTH)
        load_columns(stages + step * STAGE_CHUNKS + OWN_PLACE + TILE_ROWS * DEPTH, &ahead, 0, 1);
}

INLINE void fill_ring(local uint4 *stages, Loads *loads, const GemmParams *params, uint steps,
                      const bool is_pointwise) {
    ROLLED for (uint step = 0; step < LOOKAHEAD; step++, stages += STAGE_CHUNKS, loads->chunk += DEPTH) {
        if (step < steps) {
            if (!FILTERS_COME_FIRST) load_columns(stages + OWN_PLACE + TILE_ROWS * DEPTH, loads, 0, 1);
            load_rows(stages + OWN_PLACE, loads, params, is_pointwise, 0, 1);
        }
        end_stage();
    }
}

#if TEAM > 1

// A warp waits at each product until tensor cores take it, so its copies go in between. Gathering would stall it.
#define SHARES (GATHERS ? 1 : SLICES)

INLINE void take_step(Sums *sums, local uint4 *stages, uint *reading, uint *writing, Loads *loads,
                      const GemmParams *params, const bool is_pointwise, const bool loads_ahead) {
    await_all_but(LOOKAHEAD - 1);
    show_stage_to_tensor_cores();
    barrier(CLK_LOCAL_MEM_FENCE);
    begin_products();
    UNROLL for (int at = 0; at < SLICES; at++) {
        start_slice(sums, stages, *reading, at);
        if (at == SLICES - 1) end_products();
        const int share = at - (SLICES - SHARES);
        if (loads_ahead && share >= 0) load_share(stages + *writing, loads, params, is_pointwise, share, SHARES);
    }
    end_stage();
    await_products_but(STAGES - 1 - LOOKAHEAD);
    *reading = next_stage(*reading), *writing = next_stage(*writing);
}

INLINE void sum_products(Sums *sums, local uint4 *stages, Loads *loads, const GemmParams *params, uint steps,
                         const bool is_pointwise) {
    uint reading = 0, writing = LOOKAHEAD * STAGE_CHUNKS;
#define STEP(loads_ahead) take_step(sums, stages, &reading, &writing, loads, params, is_pointwise, loads_ahead)
    ROLLED for (; steps > LOOKAHEAD; steps--) STEP(true);
    // Even with no depth at all, one barrier comes before the results.
    if (steps == 0) barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (; steps > 0; steps--) STEP(false);
    finish_products(sums);
}

#else

#define STRETCH (128 / DEPTH)

INLINE void sum_products(Sums *sums, local uint4 *stages, Loads *loads, const GemmParams *params, uint steps,
                         const bool is_pointwise) {
    uint reading = 0, writing = LOOKAHEAD * STAGE_CHUNKS;
    local const uint4 *rows = stages + TEAM_TOP * DEPTH, *columns = stages + (TILE_ROWS + TEAM_LEFT) * DEPTH;
    Slice slices[2];
// In the largest tiles, copying zeros past the end costs less than the branch that would spare it.
#define LOAD_AHEAD                                                           \
    {                                                                        \
        if ((WARP_ROWS == 64 && !GATHERS) || step + LOOKAHEAD < steps)       \
            load_share(stages + writing, loads, params, is_pointwise, 0, 1); \
        end_stage();                                                         \
        writing = next_stage(writing);                                       \
    }
#define AWAIT_STAGE await_all_but(LOOKAHEAD - 1); barrier(CLK_LOCAL_MEM_FENCE)
#define READ_SLICE(at) \
    read_slice(&slices[(at) % 2], rows + reading, columns + reading, get_local_id(0) % 32, (at) % SLICES)
#ifdef MMA_TYPES
    // Slices are read one ahead, so that tensor cores never wait for local memory.
    AWAIT_STAGE;
    READ_SLICE(0);
    ROLLED for (uint step = 0; step < steps; step++)
        UNROLL for (int at = 0; at < SLICES; at++) {
            if (at == SLICES - 1) {
                AWAIT_STAGE;
                reading = next_stage(reading);
            }
            READ_SLICE(at + 1);
            if (at == 0) LOAD_AHEAD;
            multiply_slice(sums, &slices[at % 2]);
        }
#else
    // One running sum of thousands of floats would drift, so each stretch of steps is summed apart.
    for (uint first = 0; first < steps; first += STRETCH) {
        Sums stretch = {{{{0}}}, {{0}}};
        ROLLED for (uint step = first; step < min(first + STRETCH, steps); step++, reading = next_stage(reading)) {
            AWAIT_STAGE;
            LOAD_AHEAD;
            UNROLL for (int at = 0; at < SLICES; at++) READ_SLICE(at), multiply_slice(&stretch, &slices[at % 2]);
        }
        EACH_QUAD EACH_OF(4) QUAD_IN(*sums)[lane] += QUAD_IN(stretch)[lane];
    }
#endif
    await_all_but(0);
}

#endif
