# What XNNPACK takes as LiteRT's default delegate. docs/litert.md has the method.
# A rule that is `once_accepted` is one that XNNPACK notices only after it has taken the node: the model then does not load.
format: 1
dialect: tflite
targets:
  litert-xnnpack-2.5:
    summary: XNNPACK, the default delegate of LiteRT 2.5, takes it.
    evidence: {version: "2.5.1", seed: 60417, cases: 1000, agreement: 1.0}
    falls_back_to: litert-2.5
    unlisted: fallback
    # These end where LiteRT's own do.
    refused_opsets:
      {ABS: 6+, ADD: 7+, ASSIGN_VARIABLE: 2+, AVERAGE_POOL_2D: 4+, BATCH_MATMUL: 7+, CAST: 11+, CEIL: 2+,
       CONCATENATION: 8+, CONV_2D: 9+, COS: 3+, DEPTH_TO_SPACE: 3+, DEPTHWISE_CONV_2D: 8+, DEQUANTIZE: 11+, DIV: 3+,
       ELU: 2+, EXP: 3+, FLOOR: 2+, FULLY_CONNECTED: 19+, GELU: 4+, HARD_SWISH: 2+, LEAKY_RELU: 3+, LOG: 3+,
       LOGISTIC: 4+, MAX_POOL_2D: 4+, MAXIMUM: 5+, MEAN: 4+, MINIMUM: 5+, MUL: 9+, NEG: 2+, PAD: 7+, PRELU: 2+,
       QUANTIZE: 7+, READ_VARIABLE: 2+, REDUCE_MAX: 4+, REDUCE_MIN: 4+, RELU: 4+, RELU6: 4+, RELU_N1_TO_1: 2+,
       RESHAPE: 2+, RESIZE_BILINEAR: 5+, ROUND: 2+, RSQRT: 4+, SIN: 3+, SLICE: 9+, SOFTMAX: 5+, SPACE_TO_DEPTH: 3+,
       SPLIT: 6+, SQRT: 3+, SQUARE: 2+, SQUARED_DIFFERENCE: 3+, STRIDED_SLICE: 9+, SUB: 6+, SUM: 4+, TANH: 4+,
       TRANSPOSE: 10+, TRANSPOSE_CONV: 6+}
    graph:
      fixes_varying: all
      absorbs:
        - {op: DEQUANTIZE, types: [int8]}
        - {op: DEQUANTIZE, types: [float16], only_with: {CONV_2D/bias: filter, DEPTHWISE_CONV_2D/bias: filter, FULLY_CONNECTED/bias: filter}}
        - {op: DENSIFY, types: [float32, float16, int8]}
        - {op: VAR_HANDLE}

type_sets:
  XnnFloat: [float32, float16]
  XnnByte: [int8, uint8]
  XnnValue: [XnnFloat, XnnByte]
  XnnIndex: [int32, int64]

rule_sets:
  xnn-shape:
    - {id: six-axes, each: inputs, require: "tensor.rank <= 6"}
    - {id: not-empty, each: inputs, require: "tensor.size > 0"}
  xnn-unchecked-rank:
    - id: six-axes
      each: inputs
      require: "tensor.rank <= 6"
      once_accepted: true
      because: XNNPACK takes the node and then cannot define its tensors
  xnn-one-scale:
    - {id: one-scale, each: tensors, when: "tensor.dtype in XnnByte", require: "tensor.scale_count == 1 and tensor.scale > 0"}
  xnn-same-quantization:
    - id: same-quantization
      when: "input.dtype in XnnByte"
      require: "same_quantization(input, output)"
      once_accepted: true
      because: &requantize XNNPACK takes the node and then finds that it cannot requantize
  xnn-activation:
    - id: clamping-activation
      require: "fused_activation_function in ['NONE', 'RELU', 'RELU6', 'RELU_N1_TO_1']"
      instead: Make the activation a node of its own.
  xnn-sum-scales:
    - id: scale-ratios
      when: "output.dtype in XnnByte and output.scale > 0"
      require: "2 ** -10 <= input1.scale / output.scale < 256 and 2 ** -10 <= input2.scale / output.scale < 256"
      because: XNNPACK takes each input's scale only between 1/1024 and 256 times the output's
  xnn-pooling:
    - {id: stride-within-filter, require: "stride_h <= filter_height and stride_w <= filter_width", because: XNNPACK takes no stride that exceeds the window}
  xnn-weights:
    - {id: one-scale, when: "input.dtype in XnnByte", require: "input.scale_count == 1 and output.scale_count == 1"}
    - {id: scales, each: tensors, when: "tensor.dtype in [int8, uint8, int4, int2]", require: "tensor.scale > 0"}
    - {id: unsigned-one-scale, when: "filter.dtype == uint8", require: "filter.scale_count == 1"}
    - {id: bias-scale, when: "bias.dtype == int32", require: "bias.scale > 0"}
  xnn-convolution:
    - {id: constant-filter, require: "filter.constant"}
    - {id: constant-bias, require: "bias.constant"}
    - id: symmetric-filter
      when: "input.dtype == int8"
      require: "filter.zero_point == 0"
      once_accepted: true
      because: &kernel XNNPACK takes the node and then cannot make its kernel
    - {id: images, require: "input.rank == 4 and filter.rank == 4 and input.size > 0"}
  xnn-requantization:
    - id: requantization-scale
      when: "input.dtype in XnnByte and filter.scale > 0 and output.scale > 0"
      require: "input.scale * max(filter.scales) / output.scale < 256"
      once_accepted: true
      because: *kernel

families:
  xnn-unary:
    rules: [xnn-shape]
  xnn-quantized-unary:
    rules: [xnn-shape, xnn-one-scale]
  xnn-reduction:
    rules:
      - xnn-one-scale
      - {id: constant-axis, require: "axis.constant and axis.rank <= 1"}
      - {id: some-axes, require: "1 <= axis.size <= 6 and input.rank >= 1"}
      - xnn-unchecked-rank

operators:
  ABS: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  ADD:
    types: [{input1: XnnValue, input2: same, output: same}]
    rules: [xnn-shape, xnn-one-scale, xnn-activation, xnn-sum-scales]
  ASSIGN_VARIABLE:
    types: [{resource: resource, value: XnnValue}]
    rules: [xnn-one-scale]
  AVERAGE_POOL_2D:
    types: [{input: XnnFloat, output: same}]
    rules: [xnn-activation, xnn-pooling]
  BATCH_MATMUL:
    types:
      - {input1: [XnnFloat, int8], input2: same, output: same}
      - {input1: float32, input2: int8, output: float32}
    rules:
      - xnn-unchecked-rank
      - {id: matrices, require: "input1.rank >= 2 and input2.rank >= 2"}
      - id: one-scale
        when: "input1.dtype == int8"
        require: "input1.scale_count == 1 and input2.scale_count == 1 and output.scale_count == 1"
      - {id: scales, each: tensors, when: "tensor.dtype == int8", require: "tensor.scale > 0"}
      - id: requantization-scale
        when: "input1.dtype == int8 and output.scale > 0"
        require: "input1.scale * input2.scale / output.scale < 256"
        once_accepted: true
        because: *kernel
      - {id: symmetric-input2, require: "input2.zero_point == 0"}
      - {id: scale-per-column, when: "input2.scale_count > 1", require: "input2.axis == input2.rank - (2 if adj_y else 1)"}
    warnings:
      - id: computed-weights
        when: "input1.dtype == float32 and input2.dtype == int8 and not input2.constant"
        effect: it does not read the values of input2, and the result is wrong.
  CAST:
    types: [{input: XnnFloat, output: XnnFloat}]
    rules: [xnn-shape, {id: computed-input, require: "not input.constant"}]
  CEIL: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  CONCATENATION:
    types: [{inputs: XnnValue, output: same}]
    rules:
      - xnn-one-scale
      - xnn-unchecked-rank
      - {id: input-count, require: "2 <= len(inputs) <= 5", instead: Join them in several steps.}
      - {id: same-quantization, when: "output.dtype == uint8", require: "all(same_quantization(x, output) for x in inputs)", because: XNNPACK does not requantize as it joins, instead: Requantize the inputs first.}
      - id: signed-same-quantization
        when: "output.dtype == int8"
        require: "all(same_quantization(x, output) for x in inputs)"
        once_accepted: true
        because: *requantize
  CONV_2D:
    types:
      - {input: float32, filter: float32, bias: float32, output: same}
      - {input: float16, filter: float16, bias: XnnFloat, output: same}
      - {input: float32, filter: int8, bias: float32, output: same}
      - {input: XnnByte, filter: same, bias: int32, output: same}
    rules:
      - xnn-weights
      - xnn-convolution
      - xnn-activation
      - xnn-requantization
      - {id: bias-needed, require: "present(bias)", instead: Give it a bias of zeros.}
      - {id: scale-per-filter, when: "filter.scale_count > 1", require: "filter.axis == 0"}
  COS: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  DEPTH_TO_SPACE:
    types: [{input: XnnValue, output: same}]
    rules: [xnn-one-scale, xnn-same-quantization, {id: real-blocks, require: "block_size >= 2"}]
  DEPTHWISE_CONV_2D:
    types:
      - {input: float32, filter: float32, bias: float32, output: same}
      - {input: float16, filter: float16, bias: XnnFloat, output: same}
      - {input: XnnByte, filter: same, bias: int32, output: same}
    rules:
      - xnn-weights
      - xnn-convolution
      - xnn-activation
      - xnn-requantization
      - {id: bias-needed, require: "present(bias)", instead: Give it a bias of zeros.}
      - {id: scale-per-channel, when: "filter.scale_count > 1", require: "filter.axis == 3"}
      - {id: stated-multiplier, require: "depth_multiplier >= 1 and filter.shape[-1] % depth_multiplier == 0", instead: Set depth_multiplier to the filter's channels over the input's.}
  DEQUANTIZE:
    types: [{input: XnnByte, output: XnnFloat}]
    rules:
      - xnn-shape
      - xnn-one-scale
      - id: read-constant
        when: "input.dtype == int8 and output.dtype == float32"
        require: "not input.constant"
        once_accepted: true
        because: XNNPACK unpacks a constant only for the nodes that read it, and the run fails if it is a model's output
  DIV:
    types: [{input1: XnnFloat, input2: same, output: same}]
    rules: [xnn-shape, xnn-activation]
  ELU: {family: xnn-quantized-unary, types: [{input: [XnnFloat, int8], output: same}]}
  EXP: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  FLOOR: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  FULLY_CONNECTED:
    types:
      - {input: float32, filter: float32, bias: float32, output: same}
      - {input: float16, filter: float16, bias: XnnFloat, output: same}
      - {input: XnnFloat, filter: [int8, int4, int2], bias: XnnFloat, output: same}
      - {input: int8, filter: [int8, int4, int2], bias: int32, output: same}
      - {input: uint8, filter: uint8, bias: int32, output: same}
    rules:
      - xnn-weights
      - xnn-activation
      - xnn-requantization
      - xnn-unchecked-rank
      - {id: plain-weights, require: "weights_format == 'DEFAULT' and filter.rank == 2 and filter.size > 0"}
      - {id: constant-filter, require: "filter.constant"}
      - {id: constant-bias, require: "bias.constant"}
      - {id: scale-per-unit, when: "filter.scale_count > 1", require: "filter.axis == 0"}
      - {id: symmetric-filter, when: "input.dtype == int8 and filter.dtype == int8", require: "filter.zero_point == 0"}
      - id: symmetric-hybrid-filter
        when: "input.dtype in XnnFloat and filter.dtype == int8"
        require: "filter.zero_point == 0"
        once_accepted: true
        because: *kernel
      - {id: whole-bytes, when: "filter.bits < 8", require: "filter.shape[-1] * filter.bits % 8 == 0"}
      - {id: two-bit-scales, when: "filter.dtype == int2", require: "filter.scale_count == filter.shape[0]"}
  GELU: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  HARD_SWISH: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  LEAKY_RELU:
    family: xnn-quantized-unary
    types: [{input: XnnValue, output: same}]
    rules:
      - {id: some-slope, require: "alpha != 0", instead: Use RELU.}
      - id: scale-ratios
        when: "input.dtype in XnnByte and output.scale > 0"
        require: "2 ** -8 <= input.scale / output.scale <= 128 and 2 ** -8 <= abs(alpha) * input.scale / output.scale <= 128"
  LOG: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  LOGISTIC: {family: xnn-quantized-unary, types: [{input: XnnValue, output: same}]}
  MAX_POOL_2D:
    types: [{input: [float32, XnnByte], output: same}]
    rules: [xnn-one-scale, xnn-activation, xnn-pooling, xnn-same-quantization]
  MAXIMUM:
    types: [{input1: XnnFloat, input2: same, output: same}]
    rules: [xnn-shape]
  MEAN: {family: xnn-reduction, types: [{input: XnnValue, axis: int32, output: same}]}
  MINIMUM:
    types: [{input1: XnnFloat, input2: same, output: same}]
    rules: [xnn-shape]
  MUL:
    types: [{input1: XnnValue, input2: same, output: same}]
    rules:
      - xnn-shape
      - xnn-one-scale
      - xnn-activation
      - id: scale-ratio
        when: "output.dtype in XnnByte and output.scale > 0"
        require: "2 ** -16 <= input1.scale * input2.scale / output.scale < 256"
  NEG: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  PAD:
    types: [{input: XnnValue, paddings: int32, constant_values: none, output: same}]
    rules:
      - xnn-shape
      - xnn-one-scale
      - xnn-same-quantization
      - {id: constant-paddings, require: "paddings.constant"}
      - {id: no-cropping, when: "paddings.constant", require: "all(x >= 0 for x in paddings.values)"}
  PRELU:
    types: [{input: XnnFloat, alpha: same, output: same}]
    rules: [xnn-shape, {id: constant-alpha, require: "alpha.constant"}]
  QUANTIZE:
    family: xnn-quantized-unary
    types:
      - {input: XnnFloat, output: XnnByte}
      - {input: XnnByte, output: same}
    rules:
      - id: scale-ratio
        when: "input.dtype in XnnByte and output.scale > 0"
        require: "2 ** -8 <= input.scale / output.scale <= 128"
  READ_VARIABLE:
    types: [{resource: resource, output: XnnValue}]
    rules: [xnn-one-scale, {id: no-scalar, require: "output.rank >= 1"}]
  REDUCE_MAX: {family: xnn-reduction, types: [{input: XnnValue, axis: int32, output: same}], rules: [xnn-same-quantization]}
  REDUCE_MIN: {family: xnn-reduction, types: [{input: XnnValue, axis: int32, output: same}], rules: [xnn-same-quantization]}
  RELU: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  RELU6: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  RELU_N1_TO_1: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  RESHAPE:
    types: [{input: XnnValue, shape: int32, output: same}]
    rules:
      - xnn-one-scale
      - {id: six-axes, require: "input.rank <= 6 and output.rank <= 6"}
      - {id: not-empty, require: "input.size > 0"}
      - {id: same-quantization, require: "input.dtype in XnnFloat or same_quantization(input, output)"}
      - {id: constant-shape, require: "shape.constant"}
      - {id: no-bare-flattening, when: "shape.constant", require: "shape.values != [-1]", instead: State the length.}
      - {id: no-bare-new-shape, when: "not present(shape) and present(new_shape)", require: "new_shape != [-1]", instead: State the length.}
  RESIZE_BILINEAR:
    types: [{input: [float32, XnnByte], size: int32, output: same}]
    rules:
      - xnn-one-scale
      - xnn-same-quantization
      - {id: images, require: "input.rank == 4 and input.size > 0"}
      - {id: constant-size, require: "size.constant"}
  ROUND: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  RSQRT: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  SIN: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  SLICE:
    types: [{input: XnnValue, begin: XnnIndex, size: XnnIndex, output: same}]
    rules:
      - xnn-one-scale
      - xnn-same-quantization
      - xnn-unchecked-rank
      - {id: constant-bounds, require: "begin.constant and size.constant"}
      - {id: some-values, when: "size.constant", require: "all(x >= 1 or x == -1 for x in size.values)"}
  SOFTMAX:
    types: [{input: XnnFloat, output: same}]
    rules:
      - xnn-unchecked-rank
      - {id: unit-beta, require: "beta == 1", instead: Multiply the input by beta.}
      - {id: some-classes, require: "input.rank >= 1 and input.shape[-1] > 0", once_accepted: true}
  SPACE_TO_DEPTH:
    types: [{input: [float32, XnnByte], output: same}]
    rules: [xnn-one-scale, xnn-same-quantization, {id: real-blocks, require: "block_size >= 2"}]
  SPLIT:
    types: [{axis: int32, input: XnnValue, outputs: same as input}]
    rules:
      - xnn-one-scale
      - xnn-unchecked-rank
      - {id: constant-axis, require: "axis.constant"}
      - {id: output-count, require: "2 <= num_splits <= 4", instead: Split it in several steps.}
      - id: same-quantization
        when: "input.dtype in XnnByte"
        require: "all(same_quantization(x, input) for x in outputs)"
        once_accepted: true
        because: *requantize
  SQRT: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  SQUARE: {family: xnn-unary, types: [{input: XnnFloat, output: same}]}
  SQUARED_DIFFERENCE:
    types: [{input1: XnnFloat, input2: same, output: same}]
    rules: [xnn-shape]
  STRIDED_SLICE:
    types: [{input: XnnValue, begin: int32, end: int32, strides: int32, output: same}]
    rules:
      - xnn-one-scale
      - xnn-same-quantization
      - xnn-unchecked-rank
      - {id: constant-bounds, require: "begin.constant and end.constant and strides.constant"}
      - {id: every-axis, require: "begin.size == input.rank"}
      - {id: unit-strides, when: "strides.constant", require: "all(x == 1 for x in strides.values)"}
      - {id: same-rank, require: "ellipsis_mask == 0 and new_axis_mask == 0 and shrink_axis_mask == 0", instead: Follow it by a RESHAPE.}
  SUB:
    types: [{input1: XnnValue, input2: same, output: same}]
    rules: [xnn-shape, xnn-one-scale, xnn-activation, xnn-sum-scales]
  SUM: {family: xnn-reduction, types: [{input: XnnValue, axis: int32, output: same}]}
  TANH: {family: xnn-quantized-unary, types: [{input: XnnValue, output: same}]}
  TRANSPOSE:
    types: [{input: XnnValue, perm: int32, output: same}]
    rules: [xnn-shape, xnn-one-scale, xnn-same-quantization, {id: constant-perm, require: "perm.constant"}]
  TRANSPOSE_CONV:
    types:
      - {output_shape: int32, filter: [XnnFloat, int8], input: float32, bias: XnnFloat, output: float32}
      - {output_shape: int32, filter: XnnByte, input: same as filter, bias: int32, output: same as filter}
    rules:
      - xnn-weights
      - xnn-convolution
      - xnn-activation
      - xnn-requantization
      - {id: constant-output-shape, require: "output_shape.constant"}
      - {id: scale-per-filter, when: "filter.scale_count > 1", require: "filter.axis == 0"}
      - {id: stride-within-filter, when: "padding == 'SAME'", require: "stride_h <= filter.shape[1] and stride_w <= filter.shape[2]"}
  # MediaPipe's operators. Their options are opaque bytes, and are not checked.
  CUSTOM:Convolution2DTransposeBias:
    inputs: {input: T, filter: T, bias: T}
    outputs: {output: T}
    types: [{T: float32}]
    rules: [xnn-convolution]
  CUSTOM:MaxPoolingWithArgmax2D:
    inputs: {input: T}
    outputs: {output: T, indices: I}
    types: [{T: float32, I: float32}]
  CUSTOM:MaxUnpooling2D:
    inputs: {input: T, indices: I}
    outputs: {output: T}
    types: [{T: float32, I: float32}]
  # It depends on a name and options that a config cannot state.
  STABLEHLO_COMPOSITE: {types: [{inputs: XnnFloat, outputs: XnnFloat, outcome: unknown}]}
  # It never takes these.
  ADD_N: {types: []}
  ARG_MAX: {types: []}
  ARG_MIN: {types: []}
  ATAN2: {types: []}
  BATCH_TO_SPACE_ND: {types: []}
  BIDIRECTIONAL_SEQUENCE_LSTM: {types: []}
  BIDIRECTIONAL_SEQUENCE_RNN: {types: []}
  BITCAST: {types: []}
  BITWISE_XOR: {types: []}
  BROADCAST_ARGS: {types: []}
  BROADCAST_TO: {types: []}
  BUCKETIZE: {types: []}
  CALL: {types: []}
  CALL_ONCE: {types: []}
  COMPLEX_ABS: {types: []}
  CONCAT_EMBEDDINGS: {types: []}
  CONV_3D: {types: []}
  CONV_3D_TRANSPOSE: {types: []}
  CUMSUM: {types: []}
  DENSIFY: {types: []}
  DILATE: {types: []}
  DYNAMIC_UPDATE_SLICE: {types: []}
  EMBEDDING_LOOKUP: {types: []}
  EMBEDDING_LOOKUP_SPARSE: {types: []}
  EQUAL: {types: []}
  EXPAND_DIMS: {types: []}
  FAKE_QUANT: {types: []}
  FILL: {types: []}
  FLOOR_DIV: {types: []}
  FLOOR_MOD: {types: []}
  GATHER: {types: []}
  GATHER_ND: {types: []}
  GREATER: {types: []}
  GREATER_EQUAL: {types: []}
  HASHTABLE: {types: []}
  HASHTABLE_FIND: {types: []}
  HASHTABLE_IMPORT: {types: []}
  HASHTABLE_LOOKUP: {types: []}
  HASHTABLE_SIZE: {types: []}
  IF: {types: []}
  IMAG: {types: []}
  L2_NORMALIZATION: {types: []}
  L2_POOL_2D: {types: []}
  LESS: {types: []}
  LESS_EQUAL: {types: []}
  LOCAL_RESPONSE_NORMALIZATION: {types: []}
  LOGICAL_AND: {types: []}
  LOGICAL_NOT: {types: []}
  LOGICAL_OR: {types: []}
  LOG_SOFTMAX: {types: []}
  LSH_PROJECTION: {types: []}
  LSTM: {types: []}
  MATRIX_DIAG: {types: []}
  MATRIX_SET_DIAG: {types: []}
  MIRROR_PAD: {types: []}
  MULTINOMIAL: {types: []}
  NON_MAX_SUPPRESSION_V4: {types: []}
  NON_MAX_SUPPRESSION_V5: {types: []}
  NOT_EQUAL: {types: []}
  ONE_HOT: {types: []}
  PACK: {types: []}
  PADV2: {types: []}
  POW: {types: []}
  RANDOM_STANDARD_NORMAL: {types: []}
  RANDOM_UNIFORM: {types: []}
  RANGE: {types: []}
  RANK: {types: []}
  REAL: {types: []}
  REDUCE_ALL: {types: []}
  REDUCE_ANY: {types: []}
  REDUCE_PROD: {types: []}
  REDUCE_WINDOW: {types: []}
  RELU_0_TO_1: {types: []}
  RESIZE_NEAREST_NEIGHBOR: {types: []}
  REVERSE_SEQUENCE: {types: []}
  REVERSE_V2: {types: []}
  RFFT2D: {types: []}
  RIGHT_SHIFT: {types: []}
  RNN: {types: []}
  SCATTER_ND: {types: []}
  SEGMENT_SUM: {types: []}
  SELECT: {types: []}
  SELECT_V2: {types: []}
  SHAPE: {types: []}
  SIGN: {types: []}
  SKIP_GRAM: {types: []}
  SPACE_TO_BATCH_ND: {types: []}
  SPARSE_TO_DENSE: {types: []}
  SPLIT_V: {types: []}
  SQUEEZE: {types: []}
  STABLEHLO_ABS: {types: []}
  STABLEHLO_ADD: {types: []}
  STABLEHLO_AND: {types: []}
  STABLEHLO_BROADCAST_IN_DIM: {types: []}
  STABLEHLO_CASE: {types: []}
  STABLEHLO_CBRT: {types: []}
  STABLEHLO_CLAMP: {types: []}
  STABLEHLO_COMPARE: {types: []}
  STABLEHLO_CONCATENATE: {types: []}
  STABLEHLO_CONVERT: {types: []}
  STABLEHLO_CONVOLUTION: {types: []}
  STABLEHLO_COSINE: {types: []}
  STABLEHLO_CUSTOM_CALL: {types: []}
  STABLEHLO_DIVIDE: {types: []}
  STABLEHLO_DOT_GENERAL: {types: []}
  STABLEHLO_DYNAMIC_SLICE: {types: []}
  STABLEHLO_DYNAMIC_UPDATE_SLICE: {types: []}
  STABLEHLO_EXPONENTIAL: {types: []}
  STABLEHLO_FLOOR: {types: []}
  STABLEHLO_GATHER: {types: []}
  STABLEHLO_IOTA: {types: []}
  STABLEHLO_LOG: {types: []}
  STABLEHLO_LOGISTIC: {types: []}
  STABLEHLO_MAXIMUM: {types: []}
  STABLEHLO_MINIMUM: {types: []}
  STABLEHLO_MULTIPLY: {types: []}
  STABLEHLO_NEGATE: {types: []}
  STABLEHLO_OR: {types: []}
  STABLEHLO_PAD: {types: []}
  STABLEHLO_POWER: {types: []}
  STABLEHLO_REDUCE: {types: []}
  STABLEHLO_REDUCE_WINDOW: {types: []}
  STABLEHLO_REMAINDER: {types: []}
  STABLEHLO_RESHAPE: {types: []}
  STABLEHLO_RNG_BIT_GENERATOR: {types: []}
  STABLEHLO_RSQRT: {types: []}
  STABLEHLO_SCATTER: {types: []}
  STABLEHLO_SELECT: {types: []}
  STABLEHLO_SHIFT_LEFT: {types: []}
  STABLEHLO_SLICE: {types: []}
  STABLEHLO_SORT: {types: []}
  STABLEHLO_SUBTRACT: {types: []}
  STABLEHLO_TANH: {types: []}
  STABLEHLO_TRANSPOSE: {types: []}
  STABLEHLO_WHILE: {types: []}
  SVDF: {types: []}
  TILE: {types: []}
  TOPK_V2: {types: []}
  UNIDIRECTIONAL_SEQUENCE_LSTM: {types: []}
  UNIDIRECTIONAL_SEQUENCE_RNN: {types: []}
  UNIQUE: {types: []}
  UNPACK: {types: []}
  UNSORTED_SEGMENT_MAX: {types: []}
  UNSORTED_SEGMENT_MIN: {types: []}
  UNSORTED_SEGMENT_PROD: {types: []}
  UNSORTED_SEGMENT_SUM: {types: []}
  VAR_HANDLE: {types: []}
  WHERE: {types: []}
  WHILE: {types: []}
  ZEROS_LIKE: {types: []}
