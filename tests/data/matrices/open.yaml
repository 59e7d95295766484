# What a matrix for a real runtime needs: newer types and attributes, constants, open sizes and outcomes.
format: 1
sizes: [empty, symbolic]
type_sets: {Narrow: [int4, float8e4m3fn, int8]}
operators:
  dense:
    inputs: {src: , weights: }
    outputs:
      dst: {shape: "src.shape[:-1] + [weights.shape[0]]"}
      mask: {optional: true, shape: src.shape}
      parts: {variadic: true}
    attrs:
      mode: {type: string, default: linear}
      gains: {type: floats, default: [1.0], min: 0.5, max: 2}
      to: {type: dtype, default: float}
      end: {type: int, bits: 64, default: 0}
      body: {type: opaque, optional: true}
      names: {type: strings, default: []}
    types:
      - {src: [F32, F16, double], weights: Narrow, dst: same, mask: BOOL, parts: same}
      - {src: S8, weights: S8, dst: S32, mask: none, parts: STRING}
    rules:
      - {id: constant-weights, require: weights.constant, outcome: fallback, because: they are packed ahead of time}
      - {id: sums, require: "weights.channel_sum <= 127 << 16 or 'wide' in capabilities", instead: split the channels}
      - {id: symmetric, require: "all(zero == 0 for zero in weights.zero_points)"}
      - {id: half, require: "src.dtype != F16 and to != F16", outcome: emulated}
      - {id: small, each: tensors, require: "tensor.bytes < 2 ** 40"}
      - {id: modes, require: "mode in ['linear', 'cubic'] or present(body) or 'a' in names", outcome: unknown}
      - {id: even-end, require: "end & 1 == 0"}
    example: {shapes: {src: [2, 3], weights: [4, 3]}}
