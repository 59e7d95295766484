# A user's matrix that has every part of format 1. Never edit it: every later release must read it as it is.
format: 1

data_types:
  F16:
  F32:
  S32:
  QASYMM8:
  QSYMM8_PER_CHANNEL:
  E4M3: {encoding: float, bits: 8}
  Q4: {encoding: int, bits: 4, quantization: symmetric}

targets:
  v3: {summary: The next release., requires: {F16: fp16, E4M3: fp8}}
  v1.0:
  v2.0: {summary: The last release.}

target_sets:
  released: [v1.0, v2.0]

type_sets:
  Float: [F16, F32]
  Quantized: [All, -Float, -S32, -E4M3]

dimensions:
  signal: {NWC: [batch, width, channels], NCW: [batch, channels, width]}

common_rules:
  - {id: has-scale, each: tensors, when: "tensor.dtype in Quantized", require: "tensor.scale_count >= 1", guards: tensor.quantization}

rule_sets:
  axis-of-src:
    - {id: axis-in-range, require: "-src.rank <= axis < src.rank", guards: axis}

families:
  movement:
    inputs: [src]
    attrs: {axis: {type: int, default: 0}}
    types:
      - {src: All, dst: same}
    rules: [axis-of-src]

operators:
  conv1d:
    summary: Convolves a signal.
    formula: dst = activation(src * weights + bias)
    inputs:
      src: {dims: signal}
      weights: {dims: [filters, width, channels]}
      bias: {dims: [length], optional: true}
    attrs:
      layout: {one_of: [NWC, NCW]}
      stride: {type: int, default: 1, min: 1}
      padding: &margins {fields: [left, right], default: [0, 0], min: 0}
      activation: {one_of: [none, leaky, elu]}
      alpha: {type: float, default: 1e-2, default_when: {activation: {elu: 1.0}}}
      fast: {type: bool, default: false}
    let:
      padded: "src.width + padding.left + padding.right"
    outputs:
      dst:
        dims: signal
        shape: {batch: src.batch, width: "(padded - weights.width) // stride + 1", channels: weights.filters}
    types:
      - {src: Float, weights: same, bias: same, dst: same}
      - {src: QASYMM8, weights: [Q4, QSYMM8_PER_CHANNEL], bias: S32, dst: same as src, except: v1.0, requires: dot}
      - {src: E4M3, weights: same, bias: none, dst: F16, only: v3}
    rules:
      - {id: window-fits, require: "weights.width <= padded", guards: dst.shape}
      - {id: channels-match, require: "src.channels == weights.channels"}
      - {id: bias-length, require: "bias.length == weights.filters"}
      - {id: small-alpha, when: "activation != 'none'", require: "alpha < 1", only: released}
    warnings:
      - {id: fast-is-rough, when: "fast and dst.dtype == F32", effect: the products are rounded to 10 bits}
    doc_faults:
      v2.0:
        documented_only: [{src: S32, weights: same, bias: same, dst: same}]
        missing_from_table: [{src: F16, weights: same, bias: same, dst: same}]
        accepted_only: {count: 3, example: [F32, F16, F32, F32]}
    example: {shapes: {src: [1, 8, 2], weights: [4, 3, 2], bias: [4]}, attrs: {padding: [1, 1]}}

  unbind:
    family: movement
    except: v1.0
    outputs:
      dst:
        variadic: true
        shape: "[remove(src.shape, axis) for i in range(src.shape[axis])]"
        keeps_quantization: {of: src, when: "src.rank > 1", channel_axis: "0 if src.axis == 0 and axis > 0 else -1"}
    example: {shapes: {src: [2, 3]}}

  fill:
    inputs: {like: {variadic: true}, size: {decides_shape: true}}
    attrs:
      margins: {type: pairs, optional: true}
      order: {type: ints, default: []}
      crop: *margins
    outputs: {dst: {shape: size.values}, mask: null}
    types:
      - {like: Float, size: S32, dst: same, mask: S32}
    rules:
      - {id: one-margin-per-axis, require: "len(margins) == len(size.values)"}

bindings:
  dsp:
    parameters: {src: input, dst: output}
    entries:
      - {names: Conv1dKernel, operators: conv1d, rows: {src: Float}}
