// Recurrent cells. A work-group follows one sequence through all its steps, and its work-items share the units.
#include "dialect.h"

#define LSTM 0
#define GRU 1
#define GRU_RESET_AFTER 2
#define PLAIN 3

#define LOGISTIC 0
#define HARD_SIGMOID 1
#define TANH 2
#define RELU 3

// A row of the input, and of `recurrence`, has `gates` times `units` values. A clip of infinity changes nothing.
typedef struct {
    uint cell;
    uint gates;
    uint steps;
    uint batch;
    uint units;
    uint gate_activation;
    uint cell_activation;
    uint output_activation;
    float clip;
    float cell_clip;
} RecurrentParams;

INLINE float clipped(float x, float limit) { return lesser_of(greater_of(x, -limit), limit); }

INLINE float activated(float x, uint function) {
    return function == LOGISTIC       ? quick_divide(1.0f, 1.0f + quick_exp(-x))
           : function == HARD_SIGMOID ? 0.5f + clipped(0.2f * x, 0.5f)
           : function == TANH         ? quick_tanh(x)
                                      : greater_of(x, 0.0f);
}

// What the state adds to a unit's gates from `first` to `last`. Any after them repeat the last.
INLINE float4 recurred(global const float *state, global const float *recurrence, global const float *bias, uint unit,
                       uint first, uint last, const RecurrentParams *params) {
    const uint4 at = min(first + (uint4)(0, 1, 2, 3), (uint4)last) * params->units + unit;
#define OF_GATES(row) (float4)((row)[at.x], (row)[at.y], (row)[at.z], (row)[at.w])
    float4 sums = bias ? OF_GATES(bias) : 0.0f;
    UNROLL_FOUR for (uint from = 0; from < params->units; from++)
        sums += state[from] * OF_GATES(recurrence + from * params->gates * params->units);
    return sums;
}

/** Runs a cell over each sequence. `reset` holds a state after its reset gate, for the GRU that weighs it only then.
 *
 * @param[out] dst The states after each step. Data types supported: F32
 * @param[in]  src What the input adds to each gate. Data types supported: F32
 */
kernel void recurrent(global float *dst, global float *reset, global const float *restrict src,
                      global const float *restrict recurrence, global const float *state,
                      global const float *restrict bias, global const float *restrict peepholes,
                      const RecurrentParams params) {
    const uint units = params.units, own = get_group_id(0) * units, plane = params.batch * units;
#define EACH_UNIT for (uint unit = get_local_id(0); unit < units; unit += get_local_size(0))
#define GATE(gate, sum, function) activated(clipped(src[(gate) * units + unit] + (sum), params.clip), params.function)
#define PEEP(gate, cell) (peepholes ? peepholes[(gate) * units + unit] * (cell) : 0.0f)
    global const float *before = state + own;
    uint cells_before = plane;
    src += own * params.gates;
    dst += own;
    reset += own;
    for (uint step = 0; step < params.steps; step++) {
        if (params.cell == GRU) EACH_UNIT {
            const float4 sums = recurred(before, recurrence, bias, unit, 0, 1, &params);
            dst[unit] = GATE(0, sums.x, gate_activation);
            reset[unit] = GATE(1, sums.y, gate_activation) * before[unit];
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        EACH_UNIT {
            const bool is_reset = params.cell == GRU;
            const float4 sums = recurred(is_reset ? reset : before, recurrence, bias, unit, 2 * is_reset, params.gates - 1, &params);
            if (params.cell == LSTM) {
                const float old = before[cells_before + unit];
                const float added = GATE(0, sums.x + PEEP(0, old), gate_activation) * GATE(3, sums.w, cell_activation);
                const float cell = clipped(GATE(2, sums.z + PEEP(2, old), gate_activation) * old + added, params.cell_clip);
                dst[params.steps * plane + unit] = cell;
                dst[unit] = GATE(1, sums.y + PEEP(1, cell), gate_activation) * activated(cell, params.output_activation);
            } else if (params.cell == PLAIN) {
                dst[unit] = GATE(0, sums.x, cell_activation);
            } else {
                const float kept = is_reset ? dst[unit] : GATE(0, sums.x, gate_activation);
                const float recalled = is_reset ? sums.x : GATE(1, sums.y, gate_activation) * sums.z;
                dst[unit] = (1.0f - kept) * GATE(2, recalled, cell_activation) + kept * before[unit];
            }
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        before = dst;
        cells_before = params.steps * plane;
        src += plane * params.gates;
        dst += plane;
    }
}
