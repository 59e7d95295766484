# The only place that says what is supported. The format is described in docs/matrix.md.
format: 1

targets:
  default: {summary: What this service executes. Every row is proven by opmatrix verify.}
  acl-19.05: {summary: "Arm Compute Library v19.05, OpenCL back end.", requires: {F16: fp16}}
  acl-21.02: {summary: "Arm Compute Library v21.02, OpenCL back end.", requires: {F16: fp16}}
  acl-52.3: {summary: "Arm Compute Library v52.3.0, OpenCL back end.", requires: {F16: fp16}}

target_sets:
  early: [acl-19.05, acl-21.02]
  acl: [early, acl-52.3]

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

rule_sets:
  axis-of-src:
    - {id: axis-in-range, require: "-src.rank <= axis < src.rank", guards: axis}
  no-requantizing:
    - {id: same-quantization, require: "same_quantization(dst, src)", only: acl}
  four-dimensions:
    - {id: four-dimensions, require: "src.trimmed_rank <= 4", only: acl}
  four-innermost-axes:
    - {id: innermost-axes, require: "axis % src.rank >= src.rank - 4", only: acl}
  filters-and-bias:
    - {id: bias-length, require: "bias.length == weights.filters"}
    - {id: scale-per-filter, when: "weights.dtype == QSYMM8_PER_CHANNEL", require: "weights.axis == weights.filters_axis"}
  window-fits:
    - {id: window-fits-height, require: "window_height <= padded_height", guards: dst.shape}
    - {id: window-fits-width, require: "window_width <= padded_width", guards: dst.shape}
  fused-tanh-quantization:
    - {id: tanh-unsigned-output, when: "activation == 'tanh' and dst.dtype == QASYMM8", require: "dst.scale == 0.0078125 and dst.zero_point == 128", only: [acl-21.02, acl-52.3]}
    - {id: tanh-signed-output, when: "activation == 'tanh' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0078125 and dst.zero_point == 0", only: [acl-21.02, acl-52.3]}

families:
  # Element-wise.
  unary:
    except: early
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    example: {shapes: {src: [2, 3]}}
  float-function:
    family: unary
    types:
      - {src: Float, dst: same}
      - {src: BFLOAT16, dst: same, only: default}
  binary:
    inputs: [src0, src1]
    outputs: {dst: {shape: "broadcast(src0.shape, src1.shape)"}}
    rules:
      - {id: shapes-broadcast, require: "broadcastable(src0.shape, src1.shape)", guards: dst.shape}
    example: {shapes: {src0: [2, 3], src1: [3]}}
  arithmetic:
    family: binary
    attrs:
      activation: &activation {one_of: [none, relu, relu6, relu1, tanh]}
    types:
      - {src0: Float, src1: same, dst: same}
      - {src0: BFLOAT16, src1: same, dst: same, only: default}
    rules:
      - {id: no-activation, require: "activation == 'none'", only: acl-19.05}
      - {id: activation-needs-float, when: "dst.dtype not in Float", require: "activation == 'none'", only: [acl-21.02, acl-52.3]}
      - {id: activation-needs-real-values, when: "dst.dtype in Integer", require: "activation == 'none'", only: default}
  sum:
    family: arithmetic
    attrs:
      overflow: &overflow {one_of: [saturate, wrap]}
    types:
      - {src0: [QASYMM8, U8, S16], src1: same, dst: same}
      - {src0: [QASYMM8_SIGNED, QSYMM16, S32], src1: same, dst: same, except: acl-19.05}
      - {src0: U8, src1: [U8, S16], dst: S16, except: acl-52.3}
      - {src0: S16, src1: U8, dst: S16, except: acl-52.3}
      - {src0: [Integer, -U8, -S16, -S32], src1: same, dst: same, only: default}
    doc_faults:
      acl-52.3:
        documented_only:
          - &qsymm16-misprint {src0: QSYMM16, src1: same, dst: QASYMM16}
          - {src0: U8, src1: [U8, S16], dst: S16}
          - {src0: S16, src1: U8, dst: S16}
        missing_from_table: &qsymm16-row [{src0: QSYMM16, src1: same, dst: same}]
      acl-21.02: {accepted_only: {count: 168, example: [U8, U8, F32]}}
      acl-19.05: {accepted_only: {count: 58, example: [U8, U8, F32]}}
  extremum:
    family: arithmetic
    except: early
    outputs:
      dst:
        shape: "broadcast(src0.shape, src1.shape)"
        keeps_quantization: {of: src0, when: "same_quantization(src0, src1)"}
    types:
      - {src0: [Signal, U8, S16, S32], src1: same, dst: same}
      - {src0: [Integer, -U8, -S16, -S32], src1: same, dst: same, only: default}
    doc_faults:
      acl-52.3:
        documented_only: [*qsymm16-misprint, {src0: U32, src1: same, dst: same}]
        missing_from_table: *qsymm16-row
  logical:
    family: binary
    except: early
    types:
      - {src0: U8, src1: U8, dst: U8}

  # Operators that only move values.
  movement:
    except: early
    inputs: [src]
    types:
      - {src: All, dst: same}
  image-movement:
    family: movement
    inputs: {src: {dims: image}}
    attrs:
      layout: &layout {one_of: [NHWC, NCHW]}

  # Sliding windows and products.
  window:
    inputs: {src: {dims: image}}
    attrs:
      layout: *layout
      stride: &steps {fields: [height, width], default: [1, 1], min: 1}
      padding: &margins {fields: [top, bottom, left, right], default: [0, 0, 0, 0], min: 0}
  convolution:
    family: window
    inputs:
      weights: {dims: filters}
      bias: &bias {dims: [length], optional: true}
    types:
      - {src: Float, weights: same, bias: same, dst: same}
      - {src: QASYMM8, weights: same, bias: S32, dst: same}
      - {src: QASYMM8_SIGNED, weights: same, bias: S32, dst: same, except: acl-19.05}
      - {src: Asymmetric8, weights: QSYMM8_PER_CHANNEL, bias: S32, dst: same, except: acl-19.05}
      - {src: BFLOAT16, weights: same, bias: same, dst: same, only: default}
      - {src: QASYMM8, weights: [QASYMM8_SIGNED, QSYMM8], bias: S32, dst: same, only: default}
      - {src: QASYMM8_SIGNED, weights: [QASYMM8, QSYMM8], bias: S32, dst: same, only: default}
      - {src: QSYMM16, weights: [QSYMM8_PER_CHANNEL, QSYMM8], bias: S64, dst: same, only: default}
    rules: [filters-and-bias]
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
    attrs:
      axis: {type: int, default: -1}
      beta: {type: float, default: 1.0}
    types:
      - {src: [Float, Asymmetric8], dst: same}
      - {src: [BFLOAT16, QSYMM16], dst: same, only: default}
    rules: [axis-of-src, four-dimensions]
  arg-extremum:
    except: early
    inputs: [src]
    attrs: {axis: {type: int}}
    outputs: {dst: {shape: "remove(src.shape, axis)"}}
    types:
      - {src: [Float, Asymmetric8, S32], dst: S32}
      - {src: [BFLOAT16, QSYMM16], dst: S32, only: default}
      - {src: [Real, Signal, S32], dst: S64, only: default}
    rules: [axis-of-src, four-innermost-axes]
    doc_faults:
      acl-52.3:
        documented_only: [{src: [Float, Asymmetric8, S32], dst: U32}]
        accepted_only: {count: 5, example: [F32, S64]}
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
    summary: Multiplies two tensors element by element, then applies a scale.
    formula: dst = activation(src0 * src1 * scale); an S32 output of QSYMM16 inputs multiplies the stored values
    attrs:
      scale: {type: float, default: 1.0, min: 0}
      overflow: *overflow
      rounding: {one_of: [to_zero, to_nearest_even]}
    types:
      - {src0: U8, src1: U8, dst: U8}
      - {src0: [U8, S16], src1: [U8, S16], dst: S16}
      - {src0: Asymmetric8, src1: same, dst: same, except: acl-19.05}
      - {src0: QSYMM16, src1: QSYMM16, dst: [QSYMM16, S32], except: acl-19.05}
      - {src0: S32, src1: same, dst: same, except: early}
      - {src0: [S8, U16], src1: same, dst: same, only: default}
    warnings:
      - {id: shifts-instead-of-rounding, when: "dst.dtype in Integer and scale != 1", effect: "ACL's kernel shifts where it should round, so values can differ", only: acl-52.3}
    doc_faults:
      acl-52.3:
        documented_only: [*qsymm16-misprint]
        missing_from_table: *qsymm16-row
        accepted_only: {count: 203, example: [U8, U8, F32]}
      acl-21.02: {accepted_only: {count: 141, example: [U8, U8, F32]}}
      acl-19.05: {accepted_only: {count: 94, example: [U8, U8, F32]}}

  conv2d:
    family: dilated-convolution
    summary: Convolves an image with a bank of filters.
    formula: dst[n, y, x, o] = activation(bias[o] + sum over i, j, c of src[n, y * stride + i * dilation - top, x * stride + j * dilation - left, c] * weights[o, i, j, c]), with c over the channels of o's group
    attrs:
      groups: &groups {type: int, default: 1, min: 1}
    rules:
      - {id: channels-match, require: "src.channels == weights.channels * groups"}
      - {id: groups-divide-filters, require: "weights.filters % groups == 0"}
      - {id: groups-need-nchw, when: "groups > 1", require: "layout == 'NCHW'", only: acl}
      - {id: groups-need-float, when: "groups > 1", require: "src.dtype in Float", only: acl-19.05}
      - {id: grouped-types, when: "groups > 1", require: "src.dtype in Float or (weights.dtype == QASYMM8_SIGNED and not present(bias))", only: [acl-21.02, acl-52.3]}
      - {id: no-quantized-tanh, when: "dst.dtype == QASYMM8", require: "activation != 'tanh'", only: acl-19.05}
      - fused-tanh-quantization
    doc_faults:
      acl-52.3: &float-with-per-channel {accepted_only: {count: 2, example: [F32, QSYMM8_PER_CHANNEL, F32, F32]}}
      acl-21.02: *float-with-per-channel
    example: {shapes: {src: [1, 4, 4, 2], weights: [3, 3, 3, 2], bias: [3]}}

  weights_reshape:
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
      - {weights: [Float, QASYMM8], bias: none, dst: same}
      - {weights: [All, -Float, -QASYMM8], bias: none, dst: same, except: acl-19.05}
    rules:
      - {id: bias-length, require: "bias.length == weights.filters"}
      - {id: groups-divide-filters, require: "weights.filters % groups == 0", guards: dst.shape}
      - {id: groups-need-nchw, when: "groups > 1", require: "layout == 'NCHW'", only: acl}
      - {id: same-quantization, require: "same_quantization(dst, weights)", only: acl}
    example: {shapes: {weights: [3, 2, 2, 1], bias: [3]}}

  batch_to_space:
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
      - {src: [Float, QASYMM8, U8, S8, U16, S16, U32, S32], block_shape: S32, dst: same}
      - {src: [BFLOAT16, Quantized, -QASYMM8, U64, S64], block_shape: S32, dst: same, except: acl-19.05}
    rules:
      - {id: one-block, require: "present(block) != present(block_shape)", guards: block}
      - {id: block-shape-values, require: "block_shape.length == 2 and len(block_shape.values) == 2 and all(size >= 1 for size in block_shape.values)", guards: block_shape.shape}
      - {id: block-divides-batch, require: "src.batch % (block_height * block_width) == 0", guards: dst.shape}
      - {id: no-crops, require: "crops == [0, 0, 0, 0]", only: early}
      - {id: crops-need-static-block, when: "present(block_shape)", require: "crops == [0, 0, 0, 0]", only: acl-52.3}
    doc_faults:
      acl-19.05: {accepted_only: {count: 2, example: [U64, S32, U64]}}
    example: {shapes: {src: [4, 1, 2, 1]}, attrs: {block: [2, 2]}}

  concatenate:
    summary: Joins tensors along one of their axes.
    formula: dst = numpy.concatenate(src, axis)
    inputs: {src: {variadic: true}}
    attrs: {axis: {type: int}}
    let:
      axis_from_end: "src[0].rank - axis % src[0].rank"
    outputs:
      dst:
        shape: "replace(src[0].shape, axis, sum(part.shape[axis] for part in src))"
        keeps_quantization:
          of: "src[0]"
          # Inputs that differ would saturate in the first one's range, so then the output must state its own.
          when: &all-quantized-alike "all(same_quantization(part, src[0]) for part in src)"
          channel_axis: "src[0].axis if src[0].axis != axis % src[0].rank else -1"
    types:
      - {src: [Float, QASYMM8], dst: same}
      - {src: [All, -Float, -QASYMM8], dst: same, except: acl-19.05}
    rules:
      - {id: same-rank, require: "all(part.rank == src[0].rank for part in src)", guards: src.shape}
      - {id: axis-in-range, require: "-src[0].rank <= axis < src[0].rank", guards: axis}
      - {id: other-axes-match, require: "all(remove(part.shape, axis) == remove(src[0].shape, axis) for part in src)", guards: dst.shape}
      - {id: two-inputs, require: "len(src) >= 2", only: acl}
      - {id: three-innermost-axes, require: "axis_from_end <= 3", only: acl-19.05}
      - {id: innermost-axes, require: "axis_from_end <= 4", only: [acl-21.02, acl-52.3]}
      - {id: four-dimensions, when: "axis_from_end <= 2", require: "src[0].trimmed_rank <= 4", only: acl}
      - {id: depth-types, when: "axis_from_end == 3", require: "src[0].dtype in [F16, F32, QASYMM8, QASYMM8_SIGNED]", only: [acl-21.02, acl-52.3]}
    warnings:
      - {id: symmetric-not-requantized, when: "dst.dtype in Quantized and dst.dtype not in Asymmetric and any(not same_quantization(part, dst) for part in src)", effect: "ACL's kernel copies the stored values without requantizing them", only: acl-52.3}
    doc_faults:
      acl-52.3: {missing_from_table: [{src: [All, -Float, -Asymmetric8], dst: same}]}
      acl-19.05: {accepted_only: {count: 5, example: [U8, U8]}}
    example: {shapes: {src: [[2, 2], [2, 1]]}, attrs: {axis: 1}}

  div:
    family: arithmetic
    except: early
    summary: Divides one tensor by another element by element.
    formula: dst = activation(src0 / src1)
    doc_faults:
      acl-52.3: {accepted_only: {count: 1, example: [S32, S32, S32]}}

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
    except: early
    summary: Squares the difference of two tensors element by element.
    formula: dst = activation((src0 - src1) ** 2)
    types:
      - {src0: [Signal, U8, S16], src1: same, dst: same}
    warnings:
      - {id: integers-wrap, when: "dst.dtype in Integer", effect: "ACL's kernel wraps a result that should saturate", only: acl-52.3}
    doc_faults:
      acl-52.3:
        documented_only: [*qsymm16-misprint]
        missing_from_table: *qsymm16-row
        accepted_only: {count: 1, example: [S32, S32, S32]}

  pow:
    family: arithmetic
    except: early
    summary: Raises one tensor to the power of another element by element.
    formula: dst = activation(src0 ** src1)

  compare:
    family: binary
    except: early
    summary: Compares two tensors element by element, quantized ones by their real values.
    formula: dst = 1 if predicate(src0, src1) else 0
    attrs:
      predicate: {one_of: [equal, not_equal, greater, greater_equal, less, less_equal]}
    types:
      - {src0: All, src1: same, dst: U8}
    warnings:
      - {id: true-is-255, when: "dst.dtype == U8", effect: "ACL's kernel writes 255 for true, not 1", only: acl-52.3}

  logical_and:
    family: logical
    summary: Gives 1 where both tensors are nonzero.
    formula: dst = 1 if src0 != 0 and src1 != 0 else 0

  logical_or:
    family: logical
    summary: Gives 1 where either tensor is nonzero.
    formula: dst = 1 if src0 != 0 or src1 != 0 else 0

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
    doc_faults:
      acl-52.3: {accepted_only: {count: 2, example: [QASYMM8, QASYMM8]}}

  exp: {family: float-function, summary: The exponential of each element., formula: dst = exp(src)}
  sin: {family: float-function, summary: The sine of each element., formula: dst = sin(src)}
  log: {family: float-function, summary: The natural logarithm of each element., formula: dst = log(src)}
  round: {family: float-function, summary: "Rounds each element to a whole number, ties to even.", formula: dst = rint(src)}
  floor: {family: float-function, summary: Rounds each element down., formula: dst = floor(src)}

  neg:
    family: float-function
    summary: Negates each element.
    formula: dst = -src
    types:
      - {src: S32, dst: same}

  abs:
    family: float-function
    summary: The magnitude of each element.
    formula: dst = abs(src)
    types:
      - {src: S32, dst: same, only: default}

  activation:
    family: float-function
    summary: Applies an activation function to each element.
    formula: dst = function(src); alpha is the slope of leaky_relu and the factor of elu; gelu uses erf
    attrs:
      function: {one_of: [relu, relu6, relu1, tanh, logistic, leaky_relu, elu, hard_swish, gelu, soft_relu, sqrt, square]}
      alpha: {type: float, default: 0.01, default_when: {function: {elu: 1.0}}}
    types:
      - {src: Signal, dst: same}
    rules:
      - {id: quantized-functions, when: "src.dtype in Signal", require: "function not in ['elu', 'gelu', 'soft_relu', 'sqrt', 'square']", only: acl}
      - {id: tanh-unsigned-output, when: "function == 'tanh' and dst.dtype == QASYMM8", require: "dst.scale == 0.0078125 and dst.zero_point == 128", only: acl}
      - {id: tanh-signed-output, when: "function == 'tanh' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0078125 and dst.zero_point == 0", only: acl}
      - {id: logistic-unsigned-output, when: "function == 'logistic' and dst.dtype == QASYMM8", require: "dst.scale == 0.00390625 and dst.zero_point == 0", only: acl}
      - {id: logistic-signed-output, when: "function == 'logistic' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.00390625 and dst.zero_point == -128", only: acl}
      - {id: symmetric-output, when: "function in ['tanh', 'logistic'] and dst.dtype == QSYMM16", require: "dst.scale == 0.000030517578125", only: acl}

  prelu:
    except: early
    summary: Scales the negative elements of a tensor by learned slopes.
    formula: dst = src if src >= 0 else src * alpha
    inputs: [src, alpha]
    outputs: {dst: {shape: "broadcast(src.shape, alpha.shape)"}}
    types:
      - {src: [Float, Asymmetric8], alpha: same, dst: same}
      - {src: [BFLOAT16, QSYMM16], alpha: same, dst: same, only: default}
    rules:
      - {id: shapes-broadcast, require: "broadcastable(src.shape, alpha.shape)", guards: dst.shape}
    doc_faults:
      acl-52.3: {accepted_only: {count: 4, example: [U8, U8, U8]}}
    example: {shapes: {src: [2, 3], alpha: [3]}}

  select:
    except: early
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
      - {id: same-shapes, require: "src0.shape == src1.shape and condition.shape == src0.shape", only: acl}
    example: {shapes: {condition: [2, 3], src0: [2, 3], src1: [2, 3]}}

  cast:
    family: unary
    summary: Converts stored values to another type, ignoring quantization.
    formula: dst = src; floats truncate towards zero and always saturate, with NaN as 0
    attrs: {overflow: *overflow}
    types:
      - {src: All, dst: All, only: default}
      # ACL converts only between types that are stored differently, and not from or to every one of those.
      - {src: F32, dst: [All, -BFLOAT16, -U64, -S64, -F32], only: acl}
      - {src: F16, dst: [All, -BFLOAT16, -U64, -S64, -F16], only: acl}
      - {src: [U8, QASYMM8], dst: [All, -BFLOAT16, -U64, -S64, -U8, -QASYMM8], only: acl}
      - {src: [S8, QASYMM8_SIGNED, QSYMM8], dst: [Float, U8, U16, S16, U32, S32, QASYMM8, QSYMM16, QASYMM16], only: acl}
      - {src: QSYMM8_PER_CHANNEL, dst: [Float, U8, U16, S16, U32, S32, QSYMM16, QASYMM16], only: acl}
      - {src: U16, dst: [All, -BFLOAT16, -U64, -S64, -U16, -QASYMM16], only: acl}
      - {src: QASYMM16, dst: [All, -BFLOAT16, -U64, -S64, -U16, -QASYMM16, -S16], only: acl}
      - {src: [S16, QSYMM16], dst: [All, -BFLOAT16, -U64, -S64, -S16, -QSYMM16], only: acl}
      - {src: U32, dst: [All, -BFLOAT16, -U64, -S64, -U32], only: acl}
      - {src: S32, dst: [All, -BFLOAT16, -U64, -S64, -S32], only: acl}
      - {src: [U64, S64], dst: [All, -BFLOAT16, -U64, -S64], only: acl}
    doc_faults:
      acl-52.3:
        documented_only: [{src: QASYMM16, dst: U16}]
        accepted_only: {count: 1, example: [QASYMM16, S16]}

  quantize:
    family: unary
    summary: Quantizes real values, or requantizes quantized ones.
    formula: dst = saturate(rint(src / dst.scale) + dst.zero_point)
    types:
      - {src: [Float, Asymmetric8], dst: Asymmetric}
      - {src: [Float, Asymmetric8], dst: [Quantized, -Asymmetric], only: default}
      - {src: [BFLOAT16, Quantized, -Asymmetric8], dst: Quantized, only: default}

  dequantize:
    family: unary
    summary: Turns quantized values into real ones.
    formula: dst = src.scale * (src - src.zero_point)
    types:
      - {src: [Quantized, -QASYMM16], dst: Float}
      - {src: QASYMM16, dst: Float, only: default}
      - {src: Quantized, dst: BFLOAT16, only: default}

  depthwise_conv2d:
    family: dilated-convolution
    except: early
    summary: Convolves each channel of an image with filters of its own.
    formula: dst[n, y, x, o] = activation(bias[o] + sum over i, j of src[n, y * stride + i * dilation - top, x * stride + j * dilation - left, o // depth_multiplier] * weights[i, j, o])
    inputs: {weights: {dims: planes}}
    attrs:
      depth_multiplier: {type: int, default: 1, min: 1}
    rules:
      - {id: channels-match, require: "weights.filters == src.channels * depth_multiplier"}
    warnings:
      - {id: quantized-tanh-throws, when: "activation == 'tanh' and dst.dtype in Quantized", effect: "ACL accepts the config and then throws when it runs", only: acl-52.3}
    example: {shapes: {src: [1, 4, 4, 2], weights: [3, 3, 2], bias: [2]}}

  transpose_conv2d:
    family: convolution
    except: early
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
    except: early
    summary: Multiplies a batch of vectors by a matrix of weights and adds a bias.
    formula: dst[n, o] = activation(bias[o] + sum over k of src[n, k] * weights[o, k])
    inputs:
      src: {dims: [batch, features]}
      weights: {dims: [filters, features]}
      bias: *bias
    attrs: {activation: *activation}
    outputs: {dst: {shape: "[src.batch, weights.filters]"}}
    types:
      - {src: Float, weights: same, bias: same, dst: same}
      - {src: Asymmetric8, weights: same, bias: S32, dst: same}
      - {src: BFLOAT16, weights: same, bias: same, dst: same, only: default}
      - {src: QASYMM8, weights: [Weights8, -QASYMM8], bias: S32, dst: same, only: default}
      - {src: QASYMM8_SIGNED, weights: [Weights8, -QASYMM8_SIGNED], bias: S32, dst: same, only: default}
      - {src: QSYMM16, weights: [QSYMM8_PER_CHANNEL, QSYMM8], bias: S64, dst: same, only: default}
    rules:
      - {id: features-match, require: "src.features == weights.features"}
      - filters-and-bias
      - {id: no-quantized-tanh, when: "src.dtype in Asymmetric8", require: "activation != 'tanh'", only: acl}
    example: {shapes: {src: [2, 3], weights: [4, 3], bias: [4]}}

  matmul:
    except: early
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
      - {src0: [Float, Asymmetric8], src1: same, dst: same}
      - {src0: BFLOAT16, src1: same, dst: same, only: default}
      - {src0: QASYMM8, src1: QASYMM8_SIGNED, dst: same, only: default}
    rules:
      - {id: is-a-matrix, each: inputs, require: "tensor.rank >= 2", guards: tensor.shape}
      - {id: inner-sizes-match, require: "inner0 == inner1"}
      - {id: batches-broadcast, require: "broadcastable(batches0, batches1)", guards: dst.shape}
      - {id: same-batches, require: "broadcastable(batches0, batches1) and product(batches0) == product(batches1) and product(batches0) == product(broadcast(batches0, batches1))", only: acl}
    example: {shapes: {src0: [2, 3], src1: [3, 4]}}

  pool2d:
    family: window
    except: early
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
      - {src: [Float, Asymmetric8], dst: same}
      - {src: [BFLOAT16, QSYMM16], dst: same, only: default}
    rules:
      - window-fits
      - {id: l2-needs-float, when: "kind == 'l2'", require: "src.dtype in Float", only: acl}
      - {id: window-reaches-src, when: "not exclude_padding", require: "window.height > max(padding.top, padding.bottom) and window.width > max(padding.left, padding.right)", only: acl}
    warnings:
      - {id: padding-is-stored-zero, when: "kind == 'average' and not exclude_padding and src.zero_point != 0 and sum(padding) > 0", effect: "ACL's kernel counts padding as stored zero, not real zero", only: acl-52.3}
    example: {shapes: {src: [1, 4, 4, 1]}, attrs: {window: [2, 2], stride: [2, 2]}}

  softmax:
    family: softmax
    summary: Turns values into probabilities along an axis.
    formula: dst = exp(beta * src) / sum(exp(beta * src), axis)
    rules:
      - {id: unsigned-output, when: "dst.dtype == QASYMM8", require: "dst.scale == 0.00390625 and dst.zero_point == 0", only: acl}
      - {id: signed-output, when: "dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.00390625 and dst.zero_point == -128", only: acl}

  log_softmax:
    family: softmax
    summary: The logarithm of softmax.
    formula: dst = beta * src - log(sum(exp(beta * src), axis))
    rules:
      - {id: unsigned-output, when: "dst.dtype == QASYMM8", require: "dst.scale == 0.0625 and dst.zero_point == 255", only: acl}
      - {id: signed-output, when: "dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0625 and dst.zero_point == 127", only: acl}

  batch_norm:
    except: early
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
      - {src: Float, mean: same, variance: same, beta: same, gamma: same, dst: same}
      - {src: BFLOAT16, mean: same, variance: same, beta: same, gamma: same, dst: same, only: default}
    rules:
      - {id: mean-length, require: "mean.length == src.channels"}
      - {id: variance-length, require: "variance.length == src.channels"}
      - {id: beta-length, require: "beta.length == src.channels"}
      - {id: gamma-length, require: "gamma.length == src.channels"}
      - {id: no-tanh, require: "activation != 'tanh'", only: acl}
    example: {shapes: {src: [1, 2, 2, 3], mean: [3], variance: [3], beta: [3], gamma: [3]}}

  instance_norm:
    family: float-function
    summary: Normalizes each channel of each image by its own mean and variance.
    formula: dst = (src - mean) / sqrt(variance + epsilon) * gamma + beta, with mean and variance over height and width
    inputs: {src: {dims: image}}
    attrs:
      layout: *layout
      epsilon: {type: float, default: 1e-5}
      gamma: {type: float, default: 1.0}
      beta: {type: float, default: 0.0}
    rules:
      - {id: epsilon-not-zero, require: "epsilon != 0", only: acl}
    example: {shapes: {src: [1, 2, 2, 3]}}

  l2_normalize:
    family: float-function
    summary: Scales vectors along an axis to unit length.
    formula: dst = src / sqrt(max(sum(src * src, axis), epsilon))
    attrs:
      axis: {type: int, default: -1}
      epsilon: {type: float, default: 1e-12}
    rules: [axis-of-src]
    warnings:
      - {id: axis-wraps, when: "axis % src.rank < src.rank - 3", effect: "ACL counts the axis from the end modulo 3, so it normalizes along another one", only: acl-52.3}

  resize:
    except: early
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
      - {src: [Float, Asymmetric8, U8, S16], dst: same}
      - {src: [BFLOAT16, QSYMM16], dst: same, only: default}
    rules: [no-requantizing]
    example: {shapes: {src: [1, 2, 2, 1]}, attrs: {size: [4, 4]}}

  reduce:
    except: early
    summary: Reduces one axis to its sum, product, minimum, maximum or sum of squares.
    formula: dst = kind(src, axis)
    inputs: [src]
    attrs:
      kind: {one_of: [sum, prod, min, max, sum_square]}
      axis: {type: int}
      keep_dims: {type: bool, default: true}
    outputs:
      dst:
        shape: "replace(src.shape, axis, 1) if keep_dims else remove(src.shape, axis)"
        keeps_quantization: {of: src, when: "kind in ['min', 'max']"}
    types:
      - {src: [Float, Asymmetric8, S32], dst: same}
      - {src: [BFLOAT16, QSYMM16], dst: same, only: default}
    rules:
      - axis-of-src
      - four-innermost-axes
      - no-requantizing
      - {id: no-unsigned-sum-square, when: "src.dtype == QASYMM8", require: "kind != 'sum_square'", only: acl}
    example: {shapes: {src: [2, 3]}, attrs: {axis: 1}}

  reduce_mean:
    except: early
    summary: Averages over some axes.
    formula: dst = mean(src, axes)
    inputs: [src]
    attrs:
      axes: {type: ints}
      keep_dims: {type: bool, default: true}
    let:
      positions: "[axis % src.rank for axis in axes]"
    outputs:
      dst: {shape: "[1 if i in positions else src.shape[i] for i in range(src.rank) if keep_dims or i not in positions]"}
    types:
      - {src: [Float, Asymmetric8], dst: same}
      - {src: [BFLOAT16, QSYMM16], dst: same, only: default}
    rules:
      - {id: axes-in-range, require: "len(axes) >= 1 and all(-src.rank <= axis < src.rank for axis in axes)", guards: axes}
      - {id: axes-distinct, require: "distinct(positions)", guards: axes}
      - {id: innermost-axes, require: "all(position >= src.rank - 4 for position in positions)", only: acl}
    doc_faults:
      acl-52.3: {accepted_only: {count: 64, example: [F16, U8]}}
    example: {shapes: {src: [2, 3]}, attrs: {axes: [1]}}

  arg_max:
    family: arg-extremum
    summary: The position of the greatest value along an axis; the first of equal values wins.
    formula: dst = numpy.argmax(src, axis)

  arg_min:
    family: arg-extremum
    summary: The position of the least value along an axis; the first of equal values wins.
    formula: dst = numpy.argmin(src, axis)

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
      - no-requantizing
    warnings:
      - &padding-throws {id: type-throws, when: "src.dtype in [U64, S64, QSYMM8]", effect: "ACL accepts the config and can then throw when it runs", only: acl-52.3}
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
      - {id: block-of-two, require: "block >= 2", only: acl}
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
      - {id: shuffles-something, require: "2 <= groups < src.channels", only: acl}
      - no-requantizing
    example: {shapes: {src: [1, 1, 2, 6]}, attrs: {groups: 2}}

  stack:
    family: movement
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
      - {id: four-dimensions, require: "src[0].trimmed_rank <= 4", only: acl}
      - {id: same-quantization, require: "all(same_quantization(dst, part) for part in src)", only: acl}
    example: {shapes: {src: [[3], [3]]}, attrs: {axis: 0}}

  split:
    family: movement
    summary: Cuts a tensor into pieces along an axis.
    formula: dst[k] = the next sizes[k] positions of src along axis
    attrs:
      axis: {type: int}
      sizes: {type: ints, min: 1}
    outputs:
      dst:
        variadic: true
        shape: "[replace(src.shape, axis, size) for size in sizes]"
        keeps_quantization: {of: src, channel_axis: "src.axis if src.axis != axis % src.rank or len(sizes) == 1 else -1"}
    rules:
      - axis-of-src
      - {id: sizes-cover-axis, require: "sum(sizes) == src.shape[axis]", guards: dst.shape}
      - {id: two-outputs, require: "len(sizes) >= 2", only: acl}
      - four-dimensions
    example: {shapes: {src: [2, 3]}, attrs: {axis: 1, sizes: [2, 1]}}

  reshape:
    family: movement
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
      - no-requantizing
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
      - {id: four-dimensions, require: "src.rank <= 4", only: acl}
      - no-requantizing
    example: {shapes: {src: [2, 3]}, attrs: {perm: [1, 0]}}

  pad:
    family: movement
    summary: Surrounds a tensor with real zeros or with its own mirror image.
    formula: dst = numpy.pad(src, padding, mode)
    attrs:
      padding: {type: pairs, min: 0}
      mode: {one_of: [constant, reflect, symmetric]}
    outputs:
      dst:
        shape: "[src.shape[i] + sum(padding[i]) for i in range(src.rank)]"
        keeps_quantization: {of: src, channel_axis: "src.axis if sum(padding[src.axis]) == 0 else -1"}
    rules:
      - {id: pair-per-axis, require: "len(padding) == src.rank", guards: padding}
      - {id: reflection-fits, when: "mode == 'reflect'", require: "all(max(padding[i][0], padding[i][1]) < src.shape[i] for i in range(src.rank))"}
      - {id: mirror-fits, when: "mode == 'symmetric'", require: "all(max(padding[i][0], padding[i][1]) <= src.shape[i] for i in range(src.rank))"}
      - {id: mirrors-three-axes, when: "mode != 'constant'", require: "all(sum(padding[i]) == 0 for i in range(src.rank - 3))", only: acl}
    warnings: [*padding-throws]
    example: {shapes: {src: [2, 2]}, attrs: {padding: [[0, 1], [1, 1]]}}

  strided_slice:
    family: movement
    summary: Takes a Python slice of each leading axis.
    formula: dst = src[starts[0]:ends[0]:strides[0], starts[1]:ends[1]:strides[1], ...]
    attrs:
      starts: {type: ints}
      ends: {type: ints}
      strides: {type: ints}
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
      - four-dimensions
    example: {shapes: {src: [3, 4]}, attrs: {starts: [0, 1], ends: [3, 4], strides: [2, 2]}}

  gather:
    except: early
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
      - {src: All, indices: [S32, U32], dst: same}
      - {src: All, indices: S64, dst: same, only: default}
    rules:
      - axis-of-src
      - {id: four-dimensions, require: "src.trimmed_rank + indices.trimmed_rank <= 5", only: acl}
      - no-requantizing
    example: {shapes: {src: [3, 2], indices: [2]}, attrs: {axis: 0}}

  tile:
    family: movement
    summary: Repeats a tensor along each axis.
    formula: dst = numpy.tile(src, multiples)
    attrs: {multiples: {type: ints, min: 1}}
    outputs:
      dst:
        shape: "[src.shape[i] * multiples[i] for i in range(src.rank)]"
        keeps_quantization: {of: src, channel_axis: "src.axis if multiples[src.axis] == 1 else -1"}
    rules:
      - {id: multiple-per-axis, require: "len(multiples) == src.rank", guards: multiples}
      - {id: four-dimensions, require: "len(multiples) <= 4", only: acl}
    example: {shapes: {src: [2, 2]}, attrs: {multiples: [1, 2]}}

# What `opmatrix doxygen` checks comments against: see docs/doxygen.md.
bindings:
  # The kernels in app/kernels/cl, each of which serves a family of operators.
  opmatrix:
    only: default
    entries:
      - names: elementwise
        files: elementwise.cl
        operators: [add, sub, mul, div, max, min, squared_diff, pow, compare, logical_and, logical_or, logical_not, rsqrt, exp, sin, log, round, floor, neg, abs, activation, prelu, select, cast, quantize, dequantize, batch_norm]
        rows: all
        parameters: {src: src0, src0: src0, condition: src0}
      - {names: gemm, files: gemm.cl, operators: [conv2d, transpose_conv2d, fully_connected, matmul], rows: all, parameters: {src: src, src0: src, weights: weights, src1: weights}}
      - {names: depthwise, files: depthwise.cl, operators: depthwise_conv2d, rows: all}
      - {names: pool, files: pool.cl, operators: pool2d, rows: all}
      - {names: resize, files: resize.cl, operators: resize, rows: all}
      - {names: reduce, files: reduce.cl, operators: [reduce, reduce_mean, arg_max, arg_min, softmax, log_softmax, l2_normalize, instance_norm, pool2d], rows: all}
      - {names: join, files: join.cl, operators: [concatenate, stack], rows: all}
      - {names: gather, files: move.cl, operators: gather, rows: all}
      - {names: remap, files: move.cl, operators: [tile, pad, batch_to_space, space_to_batch], rows: all}
      - {names: [strided, transpose], files: [move.cl, transpose.cl], operators: [reshape, permute, strided_slice, split, channel_shuffle, depth_to_space, space_to_depth, weights_reshape], rows: all, parameters: {src: src, weights: src}}

  # ACL's OpenCL back end, under the names of all three releases. A .cl kernel takes the types that it is built for.
  acl:
    parameters:
      src: ["@note", input, input_ptr, in_ptr, src_ptr, input_info, inputs_vector, src_vector, src1, src2, src3, src4, input1, input2, input3, input4, src1_ptr, src2_ptr, src3_ptr, src4_ptr, weights_info, sum, sum_ptr, max, max_ptr, maxo_ptr]
      src0: [input1, src1, in1_ptr, lhs, lhs_ptr, x, x_ptr]
      src1: [input2, src2, in2_ptr, rhs, rhs_ptr, y, y_ptr]
      dst: [output, output_ptr, out_ptr, dst_ptr, outputs, partial_res_ptr, prev_output, prev_res_ptr]
      weights: [weights_ptr, wei_ptr]
      bias: [biases, bias_ptr, biases_ptr, bia_ptr]
      condition: [c, c_ptr]
      mean: mean_ptr
      variance: [var, var_ptr]
      beta: beta_ptr
      gamma: gamma_ptr
      S32: [block_shape, block_shape_ptr, paddings, paddings_ptr, output_multipliers, output_shifts, output_multipliers_ptr, output_shifts_ptr, dst_multipliers_ptr, dst_shifts_ptr, off, off_ptr, shift]
    entries:
      # Element-wise.
      - {operators: add, rows: all, names: [CLArithmeticAddition, ClAdd]}
      - {operators: sub, rows: all, names: [CLArithmeticSubtraction, ClSub]}
      - {operators: [add, sub], rows: all, names: [ClSaturatedArithmeticKernel, CLSaturatedArithmeticOperationKernel, ClElementwiseKernel, CLElementwiseOperationKernel]}
      - {operators: [add, sub], rows: {src0: [Float, Integer]}, files: elementwise_operation.cl}
      - {operators: [add, sub], rows: {src0: Quantized}, files: elementwise_operation_quantized.cl}
      - {operators: [div, max, min, squared_diff, pow], rows: all, names: [ClArithmeticKernel, CLArithmeticOperationKernel]}
      - {operators: div, rows: all, names: [CLArithmeticDivision, ClElementwiseDivision]}
      - {operators: max, rows: all, names: "C[Ll]ElementwiseMax"}
      - {operators: min, rows: all, names: "C[Ll]ElementwiseMin"}
      - {operators: squared_diff, rows: all, names: "C[Ll]ElementwiseSquaredDiff"}
      - {operators: pow, rows: all, names: "C[Ll]ElementwisePower"}
      - {operators: mul, rows: all, names: [CLPixelWiseMultiplication, CLPixelWiseMultiplicationKernel, ClMul, ClMulKernel]}
      - {operators: mul, rows: {src0: F32}, names: &complex-mul [CLComplexPixelWiseMultiplication*, ClComplexMul*, pixelwise_mul_complex], only: acl-19.05}
      - {operators: mul, rows: {src0: Float}, names: *complex-mul}
      - {operators: mul, rows: {dst: [Float, Integer]}, names: pixelwise_mul_float, parameters: {F32: scale}}
      - {operators: mul, rows: {dst: Integer}, names: pixelwise_mul_int, parameters: {S32: scale}}
      - {operators: mul, rows: {dst: Quantized}, names: pixelwise_mul_quantized, parameters: {F32: scale}}
      - {operators: compare, rows: {src0: Quantized}, files: comparisons.cl, names: DEFINE_KERNEL_QUANTIZED}
      - {operators: compare, rows: all, files: comparisons.cl}
      - {operators: compare, rows: all, names: CLComparison*}
      - {operators: logical_and, rows: all, names: [CLLogicalAnd, ClLogicalAnd]}
      - {operators: logical_or, rows: all, names: [CLLogicalOr, ClLogicalOr]}
      - {operators: [logical_and, logical_or], rows: all, names: ClLogicalBinaryKernel}
      - {operators: logical_not, rows: all, names: [CLLogicalNot, ClLogicalNot]}
      - {operators: rsqrt, rows: all, names: [CLRsqrtLayer, ClRsqrt]}
      - {operators: exp, rows: all, names: [CLExpLayer, ClExp]}
      - {operators: neg, rows: all, names: [CLNegLayer, ClNeg]}
      - {operators: sin, rows: all, names: [CLSinLayer, ClSin]}
      - {operators: log, rows: all, names: [CLLogLayer, ClLog]}
      - {operators: abs, rows: all, names: [CLAbsLayer, ClAbs]}
      - {operators: round, rows: all, names: [CLRoundLayer, ClRound]}
      - {operators: [rsqrt, exp, neg, sin, log, abs, round, logical_not], rows: all, names: [ClElementWiseUnaryKernel, CLElementWiseUnaryLayerKernel, elementwise_unary]}
      - {operators: floor, rows: all, names: [CLFloor*, ClFloor*, floor_layer]}
      - {operators: activation, rows: all, names: [CLActivationLayer*, ClActivation*]}
      - {operators: activation, rows: {src: Float}, names: activation_layer}
      - {operators: activation, rows: {src: Quantized}, names: activation_layer_quant*}
      - {operators: activation, rows: {src: QASYMM8}, names: activation_layer_*qa8}
      - {operators: prelu, rows: all, names: [CLPReluLayer, ClPRelu]}
      - {operators: select, rows: all, names: [CLSelect*, select_*_rank*]}
      - {operators: cast, rows: all, names: [CLCast, ClCast*, CLDepthConvertLayer*, cast_down, convert_depth_down]}
      - {operators: cast, rows: {src: [All, -F32, -U32, -S32, -U64, -S64], dst: [All, -U8, -S8, -Weights8]}, names: [cast_up, convert_depth_up]}
      - {operators: quantize, rows: all, names: [CLQuantizationLayer*, ClQuantize*, quantization_layer]}
      - {operators: dequantize, rows: all, names: [CLDequantizationLayer*, ClDequantize*]}
      - {operators: dequantize, rows: {src: [All, -QSYMM8_PER_CHANNEL]}, names: dequantization_layer}
      - {operators: dequantize, rows: {src: QSYMM8_PER_CHANNEL}, names: dequantization_layer_per_channel_*}

      # Convolutions and products.
      - {operators: conv2d, rows: all, names: [CLConvolutionLayer, ClConv2d, CLGEMMConvolutionLayer, ClGemmConv2d, "C[Ll]Im2ColKernel", "C[Ll]Col2ImKernel", im2col*, col2im]}
      - {operators: conv2d, rows: &per-tensor {weights: [Float, Asymmetric8]}, names: [CLDirectConvolutionLayer, CLDirectConvolutionLayerKernel, ClDirectConv2d*, direct_convolution_nchw, direct_convolution_nhwc]}
      - {operators: conv2d, rows: {weights: Asymmetric8}, names: direct_convolution_*quantized}
      - {operators: conv2d, rows: {src: F32}, names: "direct_convolution?x?_f32_bifrost"}
      - {operators: conv2d, rows: {src: Float}, names: [ClIndirectConv2dAddressPrecalculationKernel, indirect_convolution_address_precalculation], parameters: {S32: [dst, dst_ptr]}}
      - {operators: conv2d, rows: {src: Float}, names: ["C[Ll]Winograd*", winograd_*, "C[Ll]IndirectConv*", indirect_convolution_nhwc, "direct_convolution?x?", "direct_convolution?x?_nhwc"]}
      - {operators: weights_reshape, rows: all, names: ["C[Ll]WeightsReshapeKernel", reshape_to_columns], parameters: &weights-as-source {weights: [src, input, src_ptr]}}
      - {operators: weights_reshape, rows: {weights: [Float, Asymmetric8, QSYMM8_PER_CHANNEL]}, names: CLConvolutionLayerReshapeWeights*, parameters: *weights-as-source}
      - {operators: depthwise_conv2d, rows: all, names: [CLDepthwiseConvolutionLayer, CLDepthwiseConvolutionLayerNativeKernel, CLDepthwiseConvolutionLayerGeneric, "*DepthwiseConvolutionLayer*3x3*", CLDepthwiseIm2ColKernel, depthwise_im2col]}
      - {operators: depthwise_conv2d, rows: {src: F32}, names: [depthwise_convolution_3x3, depthwise_convolution_3x3_*f32]}
      - {operators: depthwise_conv2d, rows: {src: F16}, names: depthwise_convolution_3x3_*f16}
      - {operators: depthwise_conv2d, rows: {src: Float}, names: [dwc_*native_fp_nhwc, depthwise_convolution_3x3_nhwc*]}
      - {operators: depthwise_conv2d, rows: {weights: QASYMM8}, names: dwc_*_qasymm8_*}
      - {operators: depthwise_conv2d, rows: {src: Quantized}, names: dwc_*_quantized*, parameters: {src: "@note", weights: "@note"}}
      - {operators: transpose_conv2d, rows: all, names: [CLDeconvolutionLayer, CLDirectDeconvolutionLayer]}
      - {operators: transpose_conv2d, rows: *per-tensor, names: [CLGEMMDeconvolutionLayer, ClTransposedConvolution*, transposed_convolution_nhwc]}
      - {operators: fully_connected, rows: all, names: [CLFullyConnectedLayer, ClFullyConnected]}
      - {operators: fully_connected, rows: all, names: CLFullyConnectedLayerReshapeWeights*, parameters: {weights: [input, output]}}
      - {operators: matmul, rows: all, names: [CLMatMul, ClMatMul]}
      - {operators: matmul, rows: {src0: Quantized}, names: [ClMatMulLowpNative*, mat_mul_native_quantized_*], parameters: {S32: [bias, bias_ptr]}}
      - {operators: matmul, rows: {src0: Float}, names: [ClMatMulNative*, mat_mul_native_*], parameters: {dst: [bias, bias_ptr]}}

      # Windows, normalization and reductions.
      - {operators: pool2d, rows: all, names: [CLPoolingLayer*, ClPool2d*, ClPooling, ClPoolingKernel, pooling_layer_MxN_nchw], parameters: &pool-indices {U32: [indices, indices_ptr]}}
      - {operators: pool2d, rows: {src: Quantized}, names: pooling_layer_MxN_quantized_*}
      - {operators: pool2d, rows: {src: F32}, names: pooling_layer_2_nchw_indices_fp32, parameters: *pool-indices}
      - {operators: pool2d, rows: {src: F16}, names: pooling_layer_2_nchw_indices_fp16, parameters: *pool-indices}
      - {operators: pool2d, rows: {src: Float}, names: [pooling_layer_2*, pooling_layer_3, pooling_layer_optimized_3, pooling_layer_MxN_nhwc], parameters: *pool-indices}
      - {operators: [softmax, log_softmax], rows: all, names: [CLSoftmaxLayer*, ClSoftmax*, CLLogits1DMaxKernel, softmax_x, softmax_non_x]}
      - {operators: [softmax, log_softmax], rows: {src: Float}, files: softmax_layer.cl, names: softmax_layer_*}
      - {operators: [softmax, log_softmax], rows: {src: Quantized}, names: softmax_layer_max_*_quantized_*, parameters: {S32: [dst_ptr, sum_ptr]}}
      - {operators: [softmax, log_softmax], rows: {src: Quantized}, names: softmax_layer_norm_quantized, parameters: {S32: [src_ptr, sum_ptr]}}
      - {operators: batch_norm, rows: all, names: [CLBatchNormalizationLayer*, batchnormalization_layer_*]}
      - {operators: instance_norm, rows: all, names: [CLInstanceNormalizationLayer*, CLComputeMeanVariance, instance_normalization, compute_mean_var], parameters: {F32: mean_var}}
      - {operators: l2_normalize, rows: all, names: [CLL2NormalizeLayer*, l2_normalize_*]}
      - {operators: resize, rows: {src: Quantized}, names: scale_bilinear_quantized_*}
      - {operators: resize, rows: all, names: [CLScale, CLScaleKernel, ClScale*, scale_nearest_neighbour_*, scale_bilinear_*]}
      - {operators: reduce, rows: all, names: [CLReductionOperation*, reduction_operation_*]}
      - {operators: reduce_mean, rows: all, names: CLReduceMean}
      - {operators: [arg_max, arg_min], rows: all, names: [CLArgMinMaxLayer*, arg_min_max_*]}

      # Movement.
      - {operators: concatenate, rows: {src: [Float, Asymmetric8]}, names: "C[Ll]DepthConcatenate*"}
      - {operators: concatenate, rows: all, names: ["C[Ll]Concatenate*", "C[Ll]WidthConcatenate*", "C[Ll]HeightConcatenate*", "C[Ll]BatchConcatenate*", concatenate, concatenate_*]}
      - {operators: batch_to_space, rows: all, names: [CLBatchToSpaceLayer*, batch_to_space_*]}
      - {operators: space_to_batch, rows: all, names: [CLSpaceToBatchLayer*, space_to_batch_*], parameters: {src: src0, S32: [src1, src2]}}
      - {operators: depth_to_space, rows: all, names: [CLDepthToSpaceLayer*, depth_to_space_*]}
      - {operators: space_to_depth, rows: all, names: [CLSpaceToDepthLayer*, space_to_depth_*]}
      - {operators: channel_shuffle, rows: all, names: [CLChannelShuffleLayer*, channel_shuffle_*]}
      - {operators: stack, rows: all, names: [CLStackLayer*, stack_layer]}
      - {operators: split, rows: all, names: CLSplit}
      - {operators: reshape, rows: all, names: [CLReshapeLayer*, ClReshape*, reshape_layer, "C[Ll]Flatten*", flatten]}
      - {operators: permute, rows: all, names: ["C[Ll]Permute*", permute, "C[Ll]Transpose", "C[Ll]TransposeKernel", transpose, "C[Ll]ConvertFullyConnectedWeights*", convert_fc_weights]}
      - {operators: pad, rows: all, names: [CLPadLayer*, pad_layer_*, CLDeconvolutionLayerUpsample*, deconvolution_upsample]}
      - {operators: strided_slice, rows: all, names: [CLStridedSlice*, CLSlice, strided_slice]}
      - {operators: gather, rows: all, names: [CLGather*, gather], parameters: {indices: indices_ptr}}
      - {operators: tile, rows: all, names: [CLTile*, tile]}
