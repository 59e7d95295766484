# What opmatrix computes. Other libraries are in catalogue/, and the format is described in docs/matrix.md.
format: 1
include:
  - catalogue/kernel-bindings.yaml
  - catalogue/acl.yaml
  - catalogue/onnxruntime.yaml
  - catalogue/onnxruntime-webgpu.yaml
  - catalogue/litert.yaml
  - catalogue/litert-xnnpack.yaml
  - catalogue/litert-gpu.yaml
  - catalogue/ethos-u.yaml
  - catalogue/counterparts.yaml

targets:
  default:
    summary: What this service executes.
    evidence: {seed: 0, cases: 32290, agreement: 1.0, note: Each row was run on an H200 and held against NumPy.}
# A target that is added has no data until a row names it. Rules without `only` are part of an operator, and hold on all.
applies_to: default

type_sets:
  Float: [F32, F16]
  Real: [Float, BFLOAT16]
  Integer: [U8, S8, U16, S16, U32, S32, U64, S64]
  Quantized: [All, -Real, -Integer]
  Asymmetric8: [QASYMM8, QASYMM8_SIGNED]
  Asymmetric: [Asymmetric8, QASYMM16]
  Signal: [Asymmetric8, QSYMM16]
  Weights8: [Asymmetric8, QSYMM8, QSYMM8_PER_CHANNEL]

dimensions:
  image: {NHWC: [batch, height, width, channels], NCHW: [batch, channels, height, width]}
  filters: {NHWC: [filters, height, width, channels], NCHW: [filters, channels, height, width]}
  planes: {NHWC: [height, width, filters], NCHW: [filters, height, width]}

common_rules:
  - {id: rank-limit, each: tensors, require: "tensor.rank <= 6", guards: tensor.shape}
  - {id: not-empty, each: outputs, require: "all(size >= 1 for size in tensor.shape)", guards: tensor.shape}
  - {id: size-limit, each: tensors, require: "tensor.size <= 2147483647", guards: tensor.shape}
  - {id: has-scale, each: tensors, when: "tensor.dtype in Quantized", require: "tensor.scale_count >= 1", guards: tensor.quantization}
  - {id: plain-has-no-scale, each: tensors, when: "tensor.dtype not in Quantized", require: "tensor.scale_count == 0", guards: tensor.quantization}
  - {id: one-scale, each: tensors, when: "tensor.dtype != QSYMM8_PER_CHANNEL", require: "tensor.scale_count <= 1", guards: tensor.quantization}
  - {id: scale-per-channel, each: tensors, when: "tensor.dtype == QSYMM8_PER_CHANNEL", require: "tensor.scale_count == tensor.shape[tensor.axis]", guards: tensor.quantization}
  - {id: no-zero-point, each: tensors, when: "tensor.dtype not in Asymmetric", require: "tensor.zero_point == 0", guards: tensor.quantization}
  - {id: zero-point-range, each: tensors, when: "tensor.dtype in Asymmetric", require: "tensor.lowest <= tensor.zero_point <= tensor.highest", guards: tensor.quantization}
  # Real values are computed in F32, and must fit it.
  - {id: scale-limit, each: tensors, when: "tensor.dtype in Quantized", require: "max(tensor.scales) <= 1e30", only: default}

rule_sets:
  axis-of-src:
    - {id: axis-in-range, require: "-src.rank <= axis < src.rank", guards: axis}
  filters-and-bias:
    - {id: bias-length, require: "bias.length == weights.filters"}
    - {id: scale-per-filter, when: "weights.dtype == QSYMM8_PER_CHANNEL", require: "weights.axis == weights.filters_axis"}
  # A product of two small scales may vanish in F32, which shows only in an output of a smaller scale still.
  least-output-scale:
    - {id: least-output-scale, when: "dst.dtype in Quantized", require: "dst.scale >= 1e-18", only: default}
  index-for-each-element:
    - {id: same-rank, require: "indices.rank == src.rank", guards: indices.shape}
    - {id: indices-fit, require: "all(indices.shape[i] <= src.shape[i] or i == axis % src.rank for i in range(src.rank))"}
  window-fits:
    - {id: window-fits-height, require: "window_height <= padded_height", guards: dst.shape}
    - {id: window-fits-width, require: "window_width <= padded_width", guards: dst.shape}

families:
  # Element-wise.
  unary:
    kind: elementwise
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    example: {shapes: {src: [2, 3]}}
  float-function:
    family: unary
    types:
      - {src: Real, dst: same}
  binary:
    kind: elementwise
    inputs: [src0, src1]
    outputs: {dst: {shape: "broadcast(src0.shape, src1.shape)"}}
    rules:
      - {id: shapes-broadcast, require: "broadcastable(src0.shape, src1.shape)", guards: dst.shape}
    example: {shapes: {src0: [2, 3], src1: [3]}}
  arithmetic:
    family: binary
    traits: [strided]
    attrs:
      activation: &activation {one_of: [none, relu, relu6, relu1, tanh]}
    types:
      - {src0: Real, src1: same, dst: same}
    rules:
      - {id: activation-needs-real-values, when: "dst.dtype in Integer", require: "activation == 'none'", only: default}
  sum:
    family: arithmetic
    traits: [finite]
    attrs:
      overflow: &overflow {one_of: [saturate, wrap]}
    types:
      - {src0: [Signal, Integer], src1: same, dst: same}
      - {src0: U8, src1: [U8, S16], dst: S16}
      - {src0: S16, src1: U8, dst: S16}
  extremum:
    family: arithmetic
    traits: [finite]
    outputs:
      dst:
        shape: "broadcast(src0.shape, src1.shape)"
        keeps_quantization: {of: src0, when: "same_quantization(src0, src1)"}
    types:
      - {src0: [Signal, Integer], src1: same, dst: same}
  logical:
    family: binary
    types:
      - {src0: U8, src1: U8, dst: U8}

  # Operators that only move values.
  movement:
    kind: movement
    inputs: [src]
    types:
      - {src: All, dst: same}
  image-movement:
    family: movement
    inputs: {src: {dims: image}}
    attrs:
      layout: &layout {one_of: [NHWC, NCHW]}

  indexed-gather:
    kind: movement
    inputs: [src, indices]
    types:
      - {src: [Real, Signal, Integer], indices: [S32, S64], dst: same}
  scatter:
    kind: movement
    inputs: [src, indices, updates]
    attrs:
      reduction: {one_of: [none, add, mul, min, max]}
    outputs: {dst: {shape: src.shape}}
    types:
      - {src: [Real, Integer], indices: [S32, S64], updates: same as src, dst: same as src}

  # Sliding windows and products.
  window:
    kind: window
    inputs: {src: {dims: image}}
    attrs:
      layout: *layout
      stride: &steps {fields: [height, width], default: [1, 1], min: 1}
      padding: &margins {fields: [top, bottom, left, right], default: [0, 0, 0, 0], min: 0}
  convolution:
    family: window
    kind: product
    inputs:
      weights: {dims: filters}
      bias: &bias {dims: [length], optional: true}
    types:
      - {src: Real, weights: same, bias: same, dst: same}
      - {src: Asymmetric8, weights: Weights8, bias: S32, dst: same}
      - {src: QSYMM16, weights: [QSYMM8_PER_CHANNEL, QSYMM8], bias: S64, dst: same}
    rules: [filters-and-bias, least-output-scale]
  dilated-convolution:
    family: convolution
    attrs: {dilation: *steps, activation: *activation}
    let:
      window_height: "(weights.height - 1) * dilation.height + 1"
      window_width: "(weights.width - 1) * dilation.width + 1"
      padded_height: &padded-height "src.height + padding.top + padding.bottom"
      padded_width: &padded-width "src.width + padding.left + padding.right"
    outputs:
      dst:
        dims: image
        shape:
          batch: src.batch
          height: &positions-down "(padded_height - window_height) // stride.height + 1"
          width: &positions-across "(padded_width - window_width) // stride.width + 1"
          channels: weights.filters
    rules: [window-fits]

  # Reductions.
  softmax:
    family: unary
    kind: normalization
    attrs:
      axis: {type: int, default: -1, role: axis}
      beta: {type: float, default: 1.0}
    types:
      - {src: [Real, Signal], dst: same}
    rules: [axis-of-src]
  row-norm:
    family: unary
    kind: normalization
    traits: [takes_tail]
    inputs:
      gamma: {dims: [length], optional: true}
    attrs:
      epsilon: {type: float, default: 1e-5, min: 0}
    rules:
      - {id: has-an-axis, require: "src.rank >= 1", guards: src.shape}
      - {id: gamma-length, require: "gamma.length == src.shape[-1]"}
  arg-extremum:
    kind: reduction
    traits: [ranks]
    inputs: [src]
    attrs: {axis: {type: int}}
    outputs: {dst: {shape: "remove(src.shape, axis)"}}
    types:
      - {src: [Real, Signal, Integer], dst: [S32, S64]}
    rules: [axis-of-src]
    example: {shapes: {src: [2, 3]}, attrs: {axis: 1}}

operators:
  add:
    family: sum
    summary: Adds two tensors element by element.
    formula: dst = activation(src0 + src1)

  sub:
    family: sum
    summary: Subtracts one tensor from another element by element.
    formula: dst = activation(src0 - src1)

  mul:
    family: arithmetic
    traits: [finite]
    summary: Multiplies two tensors element by element, then applies a scale.
    formula: dst = activation(src0 * src1 * scale); an S32 output of QSYMM16 inputs multiplies the stored values
    attrs:
      scale: {type: float, default: 1.0, min: 0}
      overflow: *overflow
      rounding: {one_of: [to_zero, to_nearest_even]}
    types:
      - {src0: [Signal, Integer], src1: same, dst: same}
      - {src0: U8, src1: [U8, S16], dst: S16}
      - {src0: S16, src1: U8, dst: S16}
      - {src0: QSYMM16, src1: same, dst: S32}

  conv2d:
    family: dilated-convolution
    traits: [takes_tail]
    summary: Convolves an image with a bank of filters.
    formula: dst[n, y, x, o] = activation(bias[o] + sum over i, j, c of src[n, y * stride + i * dilation - top, x * stride + j * dilation - left, c] * weights[o, i, j, c]), with c over the channels of o's group
    attrs:
      groups: &groups {type: int, default: 1, min: 1}
    rules:
      - {id: channels-match, require: "src.channels == weights.channels * groups"}
      - {id: groups-divide-filters, require: "weights.filters % groups == 0"}
    example: {shapes: {src: [1, 4, 4, 2], weights: [3, 3, 3, 2], bias: [3]}}

  weights_reshape:
    kind: movement
    summary: Lays out convolution filters as the columns of a matrix, with each bias as the last row.
    formula: dst[g, k, o] = element k of filter g * filters / groups + o, in stored order; the group axis is dropped when groups is 1
    inputs: {weights: {dims: filters}, bias: *bias}
    attrs: {layout: *layout, groups: *groups}
    let:
      rows: "weights.height * weights.width * weights.channels + (1 if present(bias) else 0)"
    outputs:
      dst:
        shape: "[rows, weights.filters] if groups == 1 else [groups, rows, weights.filters // groups]"
        keeps_quantization: {of: weights, channel_axis: "1 if weights.axis == 0 and groups == 1 else -1"}
    types:
      - {weights: Float, bias: same, dst: same}
      - {weights: All, bias: none, dst: same}
    rules:
      - {id: bias-length, require: "bias.length == weights.filters"}
      - {id: groups-divide-filters, require: "weights.filters % groups == 0", guards: dst.shape}
    example: {shapes: {weights: [3, 2, 2, 1], bias: [3]}}

  batch_to_space:
    kind: movement
    summary: Moves blocks of the batch into height and width, then crops.
    formula: dst[n, y * block.height + i - top, x * block.width + j - left, c] = src[(i * block.width + j) * batch + n, y, x, c]
    inputs:
      src: {dims: image}
      block_shape: {dims: [length], optional: true, decides_shape: true}
    attrs:
      layout: *layout
      block: {fields: [height, width], optional: true, min: 1}
      crops: *margins
    let:
      block_height: "block.height if present(block) else block_shape.values[0] if present(block_shape) else 1"
      block_width: "block.width if present(block) else block_shape.values[1] if present(block_shape) else 1"
    outputs:
      dst:
        dims: image
        shape:
          batch: "src.batch // (block_height * block_width)"
          height: "src.height * block_height - crops.top - crops.bottom"
          width: "src.width * block_width - crops.left - crops.right"
          channels: src.channels
        keeps_quantization: &if-along-channels {of: src, channel_axis: "src.axis if src.axis == src.channels_axis else -1"}
    types:
      - {src: [Real, Quantized, Integer], block_shape: S32, dst: same}
    rules:
      - {id: one-block, require: "present(block) != present(block_shape)", guards: block}
      - {id: block-shape-values, require: "block_shape.length == 2 and len(block_shape.values) == 2 and all(size >= 1 for size in block_shape.values)", guards: block_shape.shape}
      - {id: block-divides-batch, require: "src.batch % (block_height * block_width) == 0", guards: dst.shape}
    example: {shapes: {src: [4, 1, 2, 1]}, attrs: {block: [2, 2]}}

  concatenate:
    kind: movement
    traits: [keeps_order]
    summary: Joins tensors along one of their axes.
    formula: dst = numpy.concatenate(src, axis)
    inputs: {src: {variadic: true}}
    attrs: {axis: {type: int, role: axis}}
    outputs:
      dst:
        shape: "replace(src[0].shape, axis, sum(part.shape[axis] for part in src))"
        keeps_quantization:
          of: "src[0]"
          # Inputs that differ would saturate in the first one's range, so then the output must state its own.
          when: &all-quantized-alike "all(same_quantization(part, src[0]) for part in src)"
          channel_axis: "src[0].axis if src[0].axis != axis % src[0].rank else -1"
    types:
      - {src: [Real, Quantized, Integer], dst: same}
    rules:
      - {id: same-rank, require: "all(part.rank == src[0].rank for part in src)", guards: src.shape}
      - {id: axis-in-range, require: "-src[0].rank <= axis < src[0].rank", guards: axis}
      - {id: other-axes-match, require: "all(remove(part.shape, axis) == remove(src[0].shape, axis) for part in src)", guards: dst.shape}
    example: {shapes: {src: [[2, 2], [2, 1]]}, attrs: {axis: 1}}

  div:
    family: arithmetic
    traits: [divides]
    summary: Divides one tensor by another element by element.
    formula: dst = activation(src0 / src1), rounded down to a whole number if asked; integers otherwise truncate, and an integer divisor of zero is an error
    attrs:
      overflow: *overflow
      rounding: &quotient-rounding {one_of: [to_zero, down]}
    types:
      - &integers {src0: Integer, src1: same, dst: same}

  mod:
    family: binary
    traits: [divides, jumps]
    summary: The remainder of dividing one tensor by another element by element.
    formula: dst = src0 - rounding(src0 / src1) * src1, which has the sign of src0 (to_zero) or of src1 (down); an integer divisor of zero is an error
    attrs: {rounding: *quotient-rounding}
    types:
      - {src0: [Real, Integer], src1: same, dst: same}

  max:
    family: extremum
    summary: Takes the greater of two tensors element by element.
    formula: dst = activation(maximum(src0, src1))

  min:
    family: extremum
    summary: Takes the lesser of two tensors element by element.
    formula: dst = activation(minimum(src0, src1))

  squared_diff:
    family: arithmetic
    traits: [finite]
    summary: Squares the difference of two tensors element by element.
    formula: dst = activation((src0 - src1) ** 2)
    attrs: {overflow: *overflow}
    types:
      - {src0: [Signal, Integer], src1: same, dst: same}

  pow:
    family: arithmetic
    traits: [divides]
    summary: Raises one tensor to the power of another element by element.
    formula: dst = activation(src0 ** src1); a negative power of an integer truncates, and one of zero is an error
    attrs: {overflow: *overflow}
    types: [*integers]

  atan2:
    family: binary
    summary: The angle of each point, from its two coordinates.
    formula: dst = atan2(src0, src1), where src0 is the height and src1 the width
    types:
      - {src0: Real, src1: same, dst: same}

  compare:
    family: binary
    traits: [ranks]
    summary: Compares two tensors element by element, quantized ones by their real values.
    formula: dst = 1 if predicate(src0, src1) else 0
    attrs:
      predicate: {one_of: [equal, not_equal, greater, greater_equal, less, less_equal]}
    types:
      - {src0: All, src1: same, dst: U8}

  logical_and:
    family: logical
    summary: Gives 1 where both tensors are nonzero.
    formula: dst = 1 if src0 != 0 and src1 != 0 else 0

  logical_or:
    family: logical
    summary: Gives 1 where either tensor is nonzero.
    formula: dst = 1 if src0 != 0 or src1 != 0 else 0

  bitwise:
    family: binary
    summary: Combines the bits of two tensors element by element.
    formula: dst = function(src0, src1); a shift by a negative amount, or by the type's width or more, moves every bit out
    attrs:
      function: {one_of: [bit_and, bit_or, bit_xor, shift_left, shift_right]}
    types: [*integers]

  logical_not:
    family: unary
    summary: Gives 1 where a tensor is zero.
    formula: dst = 1 if src == 0 else 0
    types:
      - {src: U8, dst: U8}

  rsqrt:
    family: float-function
    summary: The reciprocal of the square root of each element.
    formula: dst = 1 / sqrt(src)

  exp: {family: float-function, summary: The exponential of each element., formula: dst = exp(src)}
  sin: {family: float-function, summary: The sine of each element., formula: dst = sin(src)}
  cos: {family: float-function, summary: The cosine of each element., formula: dst = cos(src)}
  erf: {family: float-function, summary: The error function of each element., formula: dst = erf(src)}
  log: {family: float-function, summary: The natural logarithm of each element., formula: dst = log(src)}
  log1p: {family: float-function, summary: The natural logarithm of one more than each element., formula: dst = log(1 + src)}
  expm1: {family: float-function, summary: One less than the exponential of each element., formula: dst = exp(src) - 1}
  round: {family: float-function, traits: [jumps], summary: "Rounds each element to a whole number, ties to even.", formula: dst = rint(src)}
  floor: {family: float-function, traits: [jumps], summary: Rounds each element down., formula: dst = floor(src)}

  neg:
    family: float-function
    traits: [strided]
    summary: Negates each element.
    formula: dst = -src
    attrs: {overflow: *overflow}
    types:
      - {src: Integer, dst: same}

  abs:
    family: float-function
    summary: The magnitude of each element.
    formula: dst = abs(src)
    attrs: {overflow: *overflow}
    types:
      - {src: Integer, dst: same}

  activation:
    family: float-function
    traits: [strided]
    summary: Applies an activation function to each element.
    formula: dst = function(src); alpha is the slope of leaky_relu and the factor of elu; gelu uses erf
    attrs:
      function: {one_of: [relu, relu6, relu1, tanh, logistic, leaky_relu, elu, hard_swish, gelu, soft_relu, sqrt, square]}
      alpha: {type: float, default: 0.01, default_when: {function: {elu: 1.0}}}
    types:
      - {src: Signal, dst: same}

  prelu:
    kind: elementwise
    summary: Scales the negative elements of a tensor by learned slopes.
    formula: dst = src if src >= 0 else src * alpha
    inputs: [src, alpha]
    outputs: {dst: {shape: "broadcast(src.shape, alpha.shape)"}}
    types:
      - {src: [Real, Signal], alpha: same, dst: same}
    rules:
      - {id: shapes-broadcast, require: "broadcastable(src.shape, alpha.shape)", guards: dst.shape}
    example: {shapes: {src: [2, 3], alpha: [3]}}

  select:
    kind: elementwise
    summary: Picks each element from one of two tensors.
    formula: dst = src0 if condition != 0 else src1
    inputs: [condition, src0, src1]
    let:
      values_shape: "broadcast(src0.shape, src1.shape)"
      result_shape: "broadcast(condition.shape, values_shape)"
    outputs:
      dst:
        shape: result_shape
        keeps_quantization:
          of: src0
          when: "same_quantization(src0, src1)"
          channel_axis: "src0.axis + len(result_shape) - src0.rank if result_shape[src0.axis - src0.rank] == src0.scale_count else -1"
    types:
      - {condition: U8, src0: All, src1: same as src0, dst: same as src0}
    rules:
      - {id: shapes-broadcast, require: "broadcastable(src0.shape, src1.shape) and broadcastable(condition.shape, values_shape)", guards: dst.shape}
    example: {shapes: {condition: [2, 3], src0: [2, 3], src1: [2, 3]}}

  cast:
    family: unary
    traits: [converts, keeps_order]
    summary: Converts stored values to another type, ignoring quantization.
    formula: dst = src; floats truncate towards zero and always saturate, with NaN as 0
    attrs: {overflow: *overflow}
    types:
      - {src: All, dst: All}

  quantize:
    family: unary
    traits: [converts]
    summary: Quantizes real values, or requantizes quantized ones.
    formula: dst = saturate(rint(src / dst.scale) + dst.zero_point)
    types:
      - {src: [Real, Quantized], dst: Quantized}

  dequantize:
    family: unary
    traits: [converts]
    summary: Turns quantized values into real ones.
    formula: dst = src.scale * (src - src.zero_point)
    types:
      - {src: Quantized, dst: Real}

  depthwise_conv2d:
    family: dilated-convolution
    traits: [takes_tail]
    summary: Convolves each channel of an image with filters of its own.
    formula: dst[n, y, x, o] = activation(bias[o] + sum over i, j of src[n, y * stride + i * dilation - top, x * stride + j * dilation - left, o // depth_multiplier] * weights[i, j, o])
    inputs: {weights: {dims: planes}}
    attrs:
      depth_multiplier: {type: int, default: 1, min: 1}
    rules:
      - {id: channels-match, require: "weights.filters == src.channels * depth_multiplier"}
    example: {shapes: {src: [1, 4, 4, 2], weights: [3, 3, 2], bias: [2]}}

  transpose_conv2d:
    family: convolution
    summary: The transpose of a convolution, which enlarges an image.
    formula: dst[n, y * stride + i - top, x * stride + j - left, o] += src[n, y, x, c] * weights[o, i, j, c], starting from bias[o]
    outputs:
      dst:
        dims: image
        shape:
          batch: src.batch
          height: "(src.height - 1) * stride.height + weights.height - padding.top - padding.bottom"
          width: "(src.width - 1) * stride.width + weights.width - padding.left - padding.right"
          channels: weights.filters
    rules:
      - {id: channels-match, require: "src.channels == weights.channels"}
    example: {shapes: {src: [1, 2, 2, 2], weights: [1, 2, 2, 2], bias: [1]}, attrs: {stride: [2, 2]}}

  fully_connected:
    kind: product
    traits: [takes_tail]
    summary: Multiplies a batch of vectors by a matrix of weights and adds a bias.
    formula: dst[n, o] = activation(bias[o] + sum over k of src[n, k] * weights[o, k])
    inputs:
      src: {dims: [batch, features]}
      weights: {dims: [filters, features]}
      bias: *bias
    attrs: {activation: *activation}
    outputs: {dst: {shape: "[src.batch, weights.filters]"}}
    types:
      - {src: Real, weights: same, bias: same, dst: same}
      - {src: Asymmetric8, weights: Weights8, bias: S32, dst: same}
      - {src: QSYMM16, weights: [QSYMM8_PER_CHANNEL, QSYMM8], bias: S64, dst: same}
    rules:
      - {id: features-match, require: "src.features == weights.features"}
      - filters-and-bias
      - least-output-scale
    example: {shapes: {src: [2, 3], weights: [4, 3], bias: [4]}}

  matmul:
    kind: product
    summary: Multiplies matrices; leading dimensions are batches.
    formula: dst = src0 @ src1, each transposed in its last two axes if asked
    inputs: [src0, src1]
    attrs:
      transpose0: {type: bool, default: false}
      transpose1: {type: bool, default: false}
    let:
      rows: "src0.shape[-1 if transpose0 else -2]"
      inner0: "src0.shape[-2 if transpose0 else -1]"
      inner1: "src1.shape[-1 if transpose1 else -2]"
      columns: "src1.shape[-2 if transpose1 else -1]"
      batches0: "src0.shape[:-2]"
      batches1: "src1.shape[:-2]"
    outputs: {dst: {shape: "broadcast(batches0, batches1) + [rows, columns]"}}
    types:
      - {src0: [Real, Asymmetric8], src1: same, dst: same}
      - {src0: QASYMM8, src1: QASYMM8_SIGNED, dst: same}
    rules:
      - {id: is-a-matrix, each: inputs, require: "tensor.rank >= 2", guards: tensor.shape}
      - {id: inner-sizes-match, require: "inner0 == inner1"}
      - {id: batches-broadcast, require: "broadcastable(batches0, batches1)", guards: dst.shape}
      - least-output-scale
    example: {shapes: {src0: [2, 3], src1: [3, 4]}}

  attention:
    kind: product
    traits: [strided]
    summary: Averages values, weighed by how well their keys match each query. Several heads of queries may share one of keys.
    formula: dst = softmax(scale * query @ key.T + mask) @ value, for each head; scale is 1 / sqrt(query.depth) unless given; if causal, query i sees only the keys up to i + past; a query whose scores are all -inf gives if_masked
    inputs:
      query: &heads {dims: [batch, heads, length, depth]}
      key: *heads
      value: *heads
      mask: {optional: true}
    attrs:
      scale: {type: float, optional: true}
      causal: {type: bool, default: false}
      past: {type: int, default: 0, min: 0}
      if_masked: {one_of: [zero, nan]}
    let:
      scores: "[query.batch, query.heads, query.length, key.length]"
    outputs: {dst: {shape: "[query.batch, query.heads, query.length, value.depth]"}}
    types:
      - {query: Real, key: same, value: same, mask: same, dst: same}
    rules:
      - {id: batches-match, require: "key.batch == query.batch and value.batch == query.batch"}
      - {id: depths-match, require: "key.depth == query.depth"}
      - {id: value-for-each-key, require: "value.heads == key.heads and value.length == key.length"}
      - {id: heads-divide, require: "query.heads % key.heads == 0"}
      - {id: mask-broadcasts, require: "broadcastable(mask.shape, scores) and broadcast(mask.shape, scores) == scores"}
    example: {shapes: {query: [1, 2, 3, 8], key: [1, 2, 5, 8], value: [1, 2, 5, 8]}}

  pool2d:
    family: window
    summary: Reduces each window of an image to its maximum, its average or its root mean square.
    formula: dst = kind(window of src); padding counts as real zero in average and l2 unless exclude_padding, and never in max; a window that holds only padding gives real zero
    attrs:
      kind: {one_of: [max, average, l2]}
      window: {fields: [height, width], min: 1}
      exclude_padding: {type: bool, default: true}
    let:
      window_height: window.height
      window_width: window.width
      padded_height: *padded-height
      padded_width: *padded-width
    outputs:
      dst:
        dims: image
        shape: {batch: src.batch, height: *positions-down, width: *positions-across, channels: src.channels}
        keeps_quantization: {of: src, when: "kind == 'max'"}
    types:
      - {src: [Real, Signal], dst: same}
    rules:
      - window-fits
    example: {shapes: {src: [1, 4, 4, 1]}, attrs: {window: [2, 2], stride: [2, 2]}}

  softmax:
    family: softmax
    summary: Turns values into probabilities along an axis.
    formula: dst = exp(beta * src) / sum(exp(beta * src), axis)

  log_softmax:
    family: softmax
    summary: The logarithm of softmax.
    formula: dst = beta * src - log(sum(exp(beta * src), axis))

  batch_norm:
    kind: channelwise
    summary: Normalizes each channel with a given mean and variance.
    formula: dst = activation((src - mean) / sqrt(variance + epsilon) * gamma + beta)
    inputs:
      src: {dims: image}
      mean: {dims: [length]}
      variance: {dims: [length]}
      beta: *bias
      gamma: *bias
    attrs:
      layout: *layout
      epsilon: {type: float, default: 1e-5}
      activation: *activation
    outputs: {dst: {shape: src.shape}}
    types:
      - {src: Real, mean: same, variance: same, beta: same, gamma: same, dst: same}
    rules:
      - {id: mean-length, require: "mean.length == src.channels"}
      - {id: variance-length, require: "variance.length == src.channels"}
      - {id: beta-length, require: "beta.length == src.channels"}
      - {id: gamma-length, require: "gamma.length == src.channels"}
    example: {shapes: {src: [1, 2, 2, 3], mean: [3], variance: [3], beta: [3], gamma: [3]}}

  instance_norm:
    family: float-function
    kind: normalization
    summary: Normalizes each channel of each image by its own mean and variance.
    formula: dst = (src - mean) / sqrt(variance + epsilon) * gamma + beta, with mean and variance over height and width
    inputs: {src: {dims: image}}
    attrs:
      layout: *layout
      epsilon: {type: float, default: 1e-5}
      gamma: {type: float, default: 1.0}
      beta: {type: float, default: 0.0}
    example: {shapes: {src: [1, 2, 2, 3]}}

  layer_norm:
    family: row-norm
    summary: Normalizes each row by its own mean and variance.
    formula: dst = (src - mean) / sqrt(variance + epsilon) * gamma + beta, with mean and variance over the last axis
    inputs: {beta: {dims: [length], optional: true}}
    types:
      - {src: Real, gamma: same, beta: same, dst: same}
    rules:
      - {id: beta-length, require: "beta.length == src.shape[-1]"}

  rms_norm:
    family: row-norm
    summary: Divides each row by its root mean square.
    formula: dst = src / sqrt(mean(src * src) + epsilon) * gamma, with the mean over the last axis
    types:
      - {src: Real, gamma: same, dst: same}

  l2_normalize:
    family: float-function
    kind: normalization
    summary: Scales vectors along an axis to unit length.
    formula: dst = src / sqrt(max(sum(src * src, axis), epsilon))
    attrs:
      axis: {type: int, default: -1, role: axis}
      epsilon: {type: float, default: 1e-12}
    rules: [axis-of-src]

  resize:
    kind: window
    summary: Resizes an image by interpolation.
    formula: dst = src sampled at (x + 0.5) * ratio - 0.5 (half_pixel), x * ratio (asymmetric) or x * (in - 1) / (out - 1) (align_corners); edges repeat; nearest rounds half up, but down for asymmetric
    inputs: {src: {dims: image}}
    attrs:
      layout: *layout
      size: {fields: [height, width], min: 1}
      method: {one_of: [bilinear, nearest]}
      sampling: {one_of: [half_pixel, asymmetric, align_corners]}
    outputs:
      dst:
        dims: image
        shape: {batch: src.batch, height: size.height, width: size.width, channels: src.channels}
        keeps_quantization: {of: src, when: "method == 'nearest'"}
    types:
      - {src: [Real, Signal, U8, S16], dst: same}
    example: {shapes: {src: [1, 2, 2, 1]}, attrs: {size: [4, 4]}}

  reduce:
    kind: reduction
    traits: [takes_tail]
    summary: Reduces one axis to its sum, product, minimum, maximum or sum of squares.
    formula: dst = kind(src, axis)
    inputs: [src]
    attrs:
      kind: {one_of: [sum, prod, min, max, sum_square]}
      axis: {type: int, role: axis}
      keep_dims: {type: bool, default: true}
      overflow: *overflow
    outputs:
      dst:
        shape: "replace(src.shape, axis, 1) if keep_dims else remove(src.shape, axis)"
        keeps_quantization: {of: src, when: "kind in ['min', 'max']"}
    types:
      - {src: [Real, Signal, Integer], dst: same}
    rules: [axis-of-src]
    example: {shapes: {src: [2, 3]}, attrs: {axis: 1}}

  reduce_mean:
    kind: reduction
    traits: [takes_tail]
    summary: Averages over some axes.
    formula: dst = mean(src, axes); integers truncate
    inputs: [src]
    attrs:
      axes: {type: ints, role: axis}
      keep_dims: {type: bool, default: true}
    let:
      positions: "[axis % src.rank for axis in axes]"
    outputs:
      dst: {shape: "[1 if i in positions else src.shape[i] for i in range(src.rank) if keep_dims or i not in positions]"}
    types:
      - {src: [Real, Signal, Integer], dst: same}
    rules:
      - {id: axes-in-range, require: "len(axes) >= 1 and all(-src.rank <= axis < src.rank for axis in axes)", guards: axes}
      - {id: axes-distinct, require: "distinct(positions)", guards: axes}
    example: {shapes: {src: [2, 3]}, attrs: {axes: [1]}}

  arg_max:
    family: arg-extremum
    summary: The position of the greatest value along an axis; the first of equal values wins.
    formula: dst = numpy.argmax(src, axis)

  arg_min:
    family: arg-extremum
    summary: The position of the least value along an axis; the first of equal values wins.
    formula: dst = numpy.argmin(src, axis)

  arg_top_k:
    kind: reduction
    traits: [ranks]
    summary: The positions of the k greatest or least values along an axis, in order. The first of equal values goes first, and NaN is the greatest.
    formula: dst = the first k of numpy.argsort(src, axis), in the given order
    inputs: [src]
    attrs:
      axis: {type: int, default: -1}
      k: {type: int, min: 1}
      order: {one_of: [descending, ascending]}
    outputs: {dst: {shape: "replace(src.shape, axis, k)"}}
    types:
      - {src: [Real, Signal, Integer], dst: [S32, S64]}
    rules:
      - axis-of-src
      - {id: k-fits, require: "k <= src.shape[axis]"}
    example: {shapes: {src: [2, 5]}, attrs: {k: 2}}

  cumulative:
    family: unary
    kind: reduction
    summary: The running sum or product along an axis.
    formula: dst[i] = kind(src[:i + 1]) along axis, or of src[:i] if exclusive; counted from the end if reverse; integers wrap
    attrs:
      kind: {one_of: [sum, prod]}
      axis: {type: int, default: -1, role: axis}
      exclusive: {type: bool, default: false}
      reverse: {type: bool, default: false}
    types:
      - {src: [Real, Integer], dst: same}
    rules: [axis-of-src]

  recurrent:
    kind: reduction
    summary: Runs an LSTM, a GRU or a plain recurrent cell over sequences whose inputs have been weighed already, and gives its state after each step.
    formula: >-
      gates = src[t] + h @ recurrence + bias, each within clip before its activation;
      lstm has gates i, o, f, g and peepholes for the first three, and gives c = f * c + i * g within cell_clip and h = o * output_activation(c);
      gru has gates z, r, g and gives h = (1 - z) * g + z * h, where r scales the h that g reads, or in gru_reset_after all that h and bias add to g;
      plain gives h = g; g takes cell_activation and the others gate_activation; state and dst hold h, then the c of an lstm
    inputs:
      src: {dims: [steps, batch, width]}
      recurrence: {dims: [units, width]}
      state: {dims: [parts, batch, units]}
      bias: *bias
      peepholes: *bias
    attrs:
      cell: {one_of: [lstm, gru, gru_reset_after, plain]}
      gate_activation: {one_of: [logistic, hard_sigmoid]}
      cell_activation: &cell-activation {one_of: [tanh, relu, logistic]}
      output_activation: *cell-activation
      clip: {type: float, optional: true, min: 0}
      cell_clip: {type: float, optional: true, min: 0}
    outputs: {dst: {shape: "[state.parts, src.steps, src.batch, state.units]"}}
    types:
      - {src: F32, recurrence: same, state: same, bias: same, peepholes: same, dst: same}
    rules:
      - {id: width-holds-gates, require: "src.width == state.units * (4 if cell == 'lstm' else 1 if cell == 'plain' else 3)"}
      - {id: recurrence-fits, require: "recurrence.shape == [state.units, src.width]"}
      - {id: state-fits, require: "state.batch == src.batch and state.parts == (2 if cell == 'lstm' else 1)"}
      - {id: bias-length, require: "bias.length == src.width"}
      - {id: peepholes-fit, require: "peepholes.length == 3 * state.units and cell == 'lstm'"}
    example: {shapes: {src: [3, 1, 8], recurrence: [2, 8], state: [2, 1, 2]}}

  space_to_batch:
    family: image-movement
    summary: Pads an image, then moves blocks of its height and width into the batch.
    formula: dst[(i * block.width + j) * batch + n, y, x, c] = src[n, y * block.height + i - top, x * block.width + j - left, c]
    attrs:
      block: {fields: [height, width], min: 1}
      padding: *margins
    let: {padded_height: *padded-height, padded_width: *padded-width}
    outputs:
      dst:
        dims: image
        shape:
          batch: "src.batch * block.height * block.width"
          height: "padded_height // block.height"
          width: "padded_width // block.width"
          channels: src.channels
        keeps_quantization: *if-along-channels
    rules:
      - {id: block-divides-image, require: "padded_height % block.height == 0 and padded_width % block.width == 0", guards: dst.shape}
    example: {shapes: {src: [1, 2, 4, 1]}, attrs: {block: [2, 2]}}

  depth_to_space:
    family: image-movement
    summary: Moves blocks of channels into height and width.
    formula: dst[n, y * block + i, x * block + j, c] = src[n, y, x, (i * block + j) * channels + c]
    attrs: {block: {type: int, min: 1}}
    outputs:
      dst:
        dims: image
        shape: {batch: src.batch, height: "src.height * block", width: "src.width * block", channels: "src.channels // (block * block)"}
        keeps_quantization: &if-along-batch {of: src, channel_axis: "0 if src.axis == 0 else -1"}
    rules:
      - {id: block-divides-channels, require: "src.channels % (block * block) == 0", guards: dst.shape}
    example: {shapes: {src: [1, 1, 2, 4]}, attrs: {block: 2}}

  space_to_depth:
    family: image-movement
    summary: Moves blocks of height and width into channels.
    formula: dst[n, y, x, (i * block + j) * channels + c] = src[n, y * block + i, x * block + j, c]
    attrs: {block: {type: int, min: 1}}
    outputs:
      dst:
        dims: image
        shape: {batch: src.batch, height: "src.height // block", width: "src.width // block", channels: "src.channels * block * block"}
        keeps_quantization: *if-along-batch
    rules:
      - {id: block-divides-image, require: "src.height % block == 0 and src.width % block == 0", guards: dst.shape}
    example: {shapes: {src: [1, 2, 4, 1]}, attrs: {block: 2}}

  channel_shuffle:
    family: image-movement
    summary: Interleaves groups of channels.
    formula: dst[..., k * groups + g] = src[..., g * channels / groups + k]
    attrs: {groups: *groups}
    outputs:
      dst:
        shape: src.shape
        keeps_quantization: {of: src, channel_axis: "src.axis if src.axis != src.channels_axis or groups == 1 else -1"}
    rules:
      - {id: groups-divide-channels, require: "src.channels % groups == 0"}
    example: {shapes: {src: [1, 1, 2, 6]}, attrs: {groups: 2}}

  stack:
    family: movement
    traits: [keeps_order]
    summary: Joins tensors of one shape along a new axis.
    formula: dst = numpy.stack(src, axis)
    inputs: {src: {variadic: true}}
    attrs: {axis: {type: int}}
    let:
      position: "axis % (src[0].rank + 1)"
    outputs:
      dst:
        shape: "insert(src[0].shape, position, len(src))"
        keeps_quantization: {of: "src[0]", when: *all-quantized-alike, channel_axis: "src[0].axis + (1 if position <= src[0].axis else 0)"}
    rules:
      - {id: same-shapes, require: "all(part.shape == src[0].shape for part in src)", guards: src.shape}
      - {id: axis-in-range, require: "-src[0].rank - 1 <= axis <= src[0].rank", guards: axis}
    example: {shapes: {src: [[3], [3]]}, attrs: {axis: 0}}

  split:
    family: movement
    traits: [keeps_order]
    summary: Cuts a tensor into pieces along an axis.
    formula: dst[k] = the next sizes[k] positions of src along axis
    attrs:
      axis: {type: int, role: axis}
      sizes: {type: ints, min: 1}
    outputs:
      dst:
        variadic: true
        shape: "[replace(src.shape, axis, size) for size in sizes]"
        keeps_quantization: {of: src, channel_axis: "src.axis if src.axis != axis % src.rank or len(sizes) == 1 else -1"}
    rules:
      - axis-of-src
      - {id: sizes-cover-axis, require: "sum(sizes) == src.shape[axis]", guards: dst.shape}
    example: {shapes: {src: [2, 3]}, attrs: {axis: 1, sizes: [2, 1]}}

  reshape:
    family: movement
    traits: [keeps_order]
    summary: Gives the same values another shape; one size may be -1.
    formula: dst = numpy.reshape(src, shape)
    attrs: {shape: {type: ints}}
    let:
      new_shape: "[size if size != -1 else src.size // abs(product(shape)) for size in shape]"
    outputs:
      dst:
        shape: new_shape
        keeps_quantization:
          of: src
          channel_axis: "sum([i + 1 for i in range(len(shape)) if new_shape[i] == src.scale_count and product(new_shape[:i]) == product(src.shape[:src.axis])][:1]) - 1"
    rules:
      - {id: shape-values, require: "len(shape) <= 6 and count(shape, -1) <= 1 and all(size >= 1 or size == -1 for size in shape)", guards: shape}
      - {id: same-size, require: "product(new_shape) == src.size", guards: dst.shape}
    example: {shapes: {src: [2, 3]}, attrs: {shape: [3, 2]}}

  permute:
    family: movement
    summary: Reorders the axes of a tensor.
    formula: dst = numpy.transpose(src, perm)
    attrs: {perm: {type: ints}}
    let:
      positions: "[axis % src.rank for axis in perm]"
    outputs:
      dst:
        shape: "[src.shape[axis] for axis in perm]"
        keeps_quantization: {of: src, channel_axis: "index(positions, src.axis)"}
    rules:
      - {id: perm-in-range, require: "len(perm) == src.rank and all(-src.rank <= axis < src.rank for axis in perm)", guards: perm}
      - {id: perm-distinct, require: "distinct(positions)", guards: perm}
    example: {shapes: {src: [2, 3]}, attrs: {perm: [1, 0]}}

  pad:
    family: movement
    traits: [keeps_order]
    summary: Surrounds a tensor with real zeros or with its own mirror image.
    formula: dst = numpy.pad(src, padding, mode)
    attrs:
      padding: {type: pairs, min: 0, role: per_axis}
      mode: {one_of: [constant, reflect, symmetric]}
    outputs:
      dst:
        shape: "[src.shape[i] + sum(padding[i]) for i in range(src.rank)]"
        keeps_quantization: {of: src, channel_axis: "src.axis if sum(padding[src.axis]) == 0 else -1"}
    rules:
      - {id: pair-per-axis, require: "len(padding) == src.rank", guards: padding}
      - {id: reflection-fits, when: "mode == 'reflect'", require: "all(max(padding[i][0], padding[i][1]) < src.shape[i] for i in range(src.rank))"}
      - {id: mirror-fits, when: "mode == 'symmetric'", require: "all(max(padding[i][0], padding[i][1]) <= src.shape[i] for i in range(src.rank))"}
    example: {shapes: {src: [2, 2]}, attrs: {padding: [[0, 1], [1, 1]]}}

  strided_slice:
    family: movement
    summary: Takes a Python slice of each leading axis.
    formula: dst = src[starts[0]:ends[0]:strides[0], starts[1]:ends[1]:strides[1], ...]
    attrs:
      starts: {type: ints, role: per_axis}
      ends: {type: ints, role: per_axis}
      strides: {type: ints, role: per_axis}
    let:
      lengths: "[slice_length(src.shape[i], starts[i], ends[i], strides[i]) for i in range(len(starts))]"
    outputs:
      dst:
        shape: "lengths + src.shape[len(starts):]"
        keeps_quantization:
          of: src
          channel_axis: "src.axis if src.axis >= len(starts) or (strides[src.axis] > 0 and lengths[src.axis] == src.scale_count) else -1"
    rules:
      - {id: same-lengths, require: "len(starts) == len(ends) and len(starts) == len(strides) and len(starts) <= src.rank", guards: starts}
      - {id: strides-not-zero, require: "0 not in strides", guards: strides}
    example: {shapes: {src: [3, 4]}, attrs: {starts: [0, 1], ends: [3, 4], strides: [2, 2]}}

  gather:
    kind: movement
    summary: Picks positions along an axis. An index out of range is an error.
    formula: dst = numpy.take(src, indices, axis)
    inputs: [src, indices]
    attrs: {axis: {type: int}}
    let:
      position: "axis % src.rank"
    outputs:
      dst:
        shape: "src.shape[:position] + indices.shape + src.shape[position + 1:]"
        keeps_quantization:
          of: src
          channel_axis: "src.axis if src.axis < position else src.axis + indices.rank - 1 if src.axis > position else -1"
    types:
      - {src: All, indices: [S32, U32, S64], dst: same}
    rules: [axis-of-src]
    example: {shapes: {src: [3, 2], indices: [2]}, attrs: {axis: 0}}

  gather_elements:
    family: indexed-gather
    summary: Picks a position along an axis for each element of the result. An index out of range is an error.
    formula: dst[i, j] = src[i, indices[i, j]], for an axis of 1
    attrs: {axis: {type: int}}
    outputs: {dst: {shape: indices.shape, keeps_quantization: {of: src}}}
    rules: [axis-of-src, index-for-each-element]
    example: {shapes: {src: [3, 4], indices: [3, 2]}, attrs: {axis: 1}}

  gather_nd:
    family: indexed-gather
    summary: Picks slices by rows of indices into several axes. An index out of range is an error.
    formula: dst[b, i] = src[b, *indices[b, i]], where b runs over the first batch_dims axes
    attrs: {batch_dims: {type: int, default: 0, min: 0}}
    outputs: {dst: {shape: "indices.shape[:-1] + src.shape[batch_dims + indices.shape[-1]:]", keeps_quantization: {of: src}}}
    rules:
      - {id: has-rows, require: "indices.rank > batch_dims", guards: indices.shape}
      - {id: rows-fit, require: "1 <= indices.shape[-1] <= src.rank - batch_dims", guards: dst.shape}
      - {id: batches-match, require: "indices.shape[:batch_dims] == src.shape[:batch_dims]"}
    example: {shapes: {src: [3, 4], indices: [5, 2]}}

  scatter_elements:
    family: scatter
    summary: Copies a tensor, and updates single elements along an axis. An index out of range is an error.
    formula: dst = src, then dst[i, indices[i, j]] = reduction(itself, updates[i, j]) in order, for an axis of 1; integers wrap
    attrs: {axis: {type: int}}
    rules:
      - axis-of-src
      - index-for-each-element
      - {id: update-for-each-index, require: "updates.shape == indices.shape"}
    example: {shapes: {src: [3, 4], indices: [3, 2], updates: [3, 2]}, attrs: {axis: 1}}

  scatter_nd:
    family: scatter
    summary: Copies a tensor, and updates the slices that rows of indices name. An index out of range is an error.
    formula: dst = src, then dst[*indices[i]] = reduction(itself, updates[i]) in order; integers wrap
    rules:
      - {id: has-rows, require: "indices.rank >= 1", guards: indices.shape}
      - {id: rows-fit, require: "1 <= indices.shape[-1] <= src.rank"}
      - {id: update-for-each-index, require: "updates.shape == indices.shape[:-1] + src.shape[indices.shape[-1]:]"}
    example: {shapes: {src: [4, 3], indices: [2, 1], updates: [2, 3]}}

  tile:
    family: movement
    traits: [keeps_order]
    summary: Repeats a tensor along each axis.
    formula: dst = numpy.tile(src, multiples)
    attrs: {multiples: {type: ints, min: 1, role: per_axis}}
    outputs:
      dst:
        shape: "[src.shape[i] * multiples[i] for i in range(src.rank)]"
        keeps_quantization: {of: src, channel_axis: "src.axis if multiples[src.axis] == 1 else -1"}
    rules:
      - {id: multiple-per-axis, require: "len(multiples) == src.rank", guards: multiples}
    example: {shapes: {src: [2, 2]}, attrs: {multiples: [1, 2]}}
