# LiteRT's own CPU kernels: an Interpreter without its default delegates allocates the node's tensors and runs it.
# The rules restate the kernels' checks, and `opmatrix probe --adapter litert` holds them. docs/litert.md has the method.
format: 1
dialect: tflite
targets:
  litert-1.4:
    summary: The CPU kernels of LiteRT 1.4 run it.
    evidence: {version: "1.4.0", seed: 60417, cases: 1000, agreement: 0.997}
    unlisted: refused
    graph:
      fixes_varying: all
      refuses_misplaced_scales: true
      refuses_nodes:
        - &no-options
          id: no-options
          ops: [ARG_MAX, ARG_MIN, SHAPE, UNIQUE]
          without_options: true
          because: &no-table it has no table of options.
          instead: &write-table Write the table, as converters do.
        - &int16-options {id: no-options, ops: [FULLY_CONNECTED], types: [int16], without_options: true, because: *no-table, instead: *write-table}
        - &index-type
          id: index-type
          ops: [ARG_MAX, ARG_MIN]
          attrs: {output_type: FLOAT32}
          because: &untyped its options do not give its output an integer type.
          instead: Set output_type.
        - &shape-type {id: index-type, ops: [SHAPE], attrs: {out_type: FLOAT32}, because: *untyped, instead: Set out_type.}
      despite_short_inputs: [DEPTHWISE_CONV_2D/bias-not-marked]
      # These compute as the model loads, so that a shape made by them is as good as a constant.
      folds_shapes: [RANK, SHAPE]
      folds_constants: [BROADCAST_ARGS, CONCATENATION, GATHER, MUL, RANGE, REDUCE_PROD, RESHAPE, STRIDED_SLICE, TILE]
      dynamic_if_varying: [SLICE, TOPK_V2]
      dynamic_unless_constant:
        ARG_MAX: [axis]
        ARG_MIN: [axis]
        BATCH_TO_SPACE_ND: [block_shape, crops]
        BROADCAST_TO: [shape]
        CONV_3D_TRANSPOSE: [output_shape]
        DILATE: [dilations]
        EMBEDDING_LOOKUP_SPARSE: []
        EXPAND_DIMS: [axis]
        FILL: [dims]
        MEAN: [axis]
        MIRROR_PAD: [paddings]
        MULTINOMIAL: [logits, num_samples]
        NON_MAX_SUPPRESSION_V4: [max_output_size]
        NON_MAX_SUPPRESSION_V5: [max_output_size]
        ONE_HOT: [depth]
        PAD: [paddings]
        PADV2: [paddings]
        RANDOM_STANDARD_NORMAL: [shape]
        RANDOM_UNIFORM: [shape]
        RANGE: [start, limit, delta]
        REDUCE_ALL: [axis]
        REDUCE_ANY: [axis]
        REDUCE_MAX: [axis]
        REDUCE_MIN: [axis]
        REDUCE_PROD: [axis]
        RESHAPE: [shape]
        RESIZE_BILINEAR: [size]
        RESIZE_NEAREST_NEIGHBOR: [size]
        RFFT2D: [fft_length]
        SCATTER_ND: [shape]
        SEGMENT_SUM: [input, segment_ids]
        SKIP_GRAM: []
        SPACE_TO_BATCH_ND: [block_shape, paddings]
        SPARSE_TO_DENSE: [output_shape]
        SPLIT: [axis]
        SPLIT_V: [size_splits, axis]
        STRIDED_SLICE: [begin, end, strides]
        SUM: [axis]
        TILE: [multiples]
        TOPK_V2: [k]
        TRANSPOSE: [perm]
        TRANSPOSE_CONV: [output_shape]
        UNIQUE: []
        UNSORTED_SEGMENT_MAX: [segment_ids, num_segments]
        UNSORTED_SEGMENT_MIN: [segment_ids, num_segments]
        UNSORTED_SEGMENT_PROD: [segment_ids, num_segments]
        UNSORTED_SEGMENT_SUM: [segment_ids, num_segments]
        WHERE: [condition]
    # Within an operator's range, no kernel reads the version.
    refused_opsets:
      {builtin: 2+, ABS: 6+, ADD: 6+, ARG_MAX: 4+, ARG_MIN: 4+, AVERAGE_POOL_2D: 4+, BATCH_MATMUL: 5+,
       BATCH_TO_SPACE_ND: 5+, BIDIRECTIONAL_SEQUENCE_LSTM: 4+, BIDIRECTIONAL_SEQUENCE_RNN: 4+, BROADCAST_TO: 4+,
       CAST: 8+, CONCATENATION: 5+, CONV_2D: 9+, DEPTHWISE_CONV_2D: 8+, DEPTH_TO_SPACE: 3+, DEQUANTIZE: 7+, DIV: 3+,
       DYNAMIC_UPDATE_SLICE: 5+, EMBEDDING_LOOKUP: 5+, EQUAL: 5+, EXP: 3+, FAKE_QUANT: 3+, FILL: 5+, FLOOR_DIV: 4+,
       FLOOR_MOD: 3+, FULLY_CONNECTED: 14+, GATHER: 8+, GATHER_ND: 6+, GELU: 3+, GREATER: 3+, GREATER_EQUAL: 4+,
       L2_NORMALIZATION: 3+, LEAKY_RELU: 3+, LESS: 4+, LESS_EQUAL: 3+, LOG: 3+, LOGISTIC: 4+, LOG_SOFTMAX: 3+, LSTM: 5+,
       MAXIMUM: 5+, MAX_POOL_2D: 4+, MEAN: 4+, MINIMUM: 5+, MIRROR_PAD: 4+, MUL: 8+, NOT_EQUAL: 4+, PACK: 5+, PAD: 5+,
       PADV2: 5+, QUANTIZE: 4+, RANGE: 3+, REDUCE_MAX: 4+, REDUCE_MIN: 4+, REDUCE_PROD: 3+, RELU: 4+, RELU6: 4+,
       RESIZE_BILINEAR: 5+, RESIZE_NEAREST_NEIGHBOR: 5+, REVERSE_V2: 4+, RNN: 4+, RSQRT: 4+, SELECT: 5+, SELECT_V2: 3+,
       SIGN: 3+, SLICE: 7+, SOFTMAX: 4+, SPACE_TO_BATCH_ND: 5+, SPACE_TO_DEPTH: 3+, SPARSE_TO_DENSE: 4+, SPLIT: 5+,
       SPLIT_V: 3+, SQUARED_DIFFERENCE: 3+, SQUEEZE: 3+, STRIDED_SLICE: 9+, SUB: 6+, SUM: 3+, SVDF: 5+, TANH: 4+,
       TILE: 4+, TOPK_V2: 4+, TRANSPOSE: 8+, TRANSPOSE_CONV: 6+, UNIDIRECTIONAL_SEQUENCE_LSTM: 5+,
       UNIDIRECTIONAL_SEQUENCE_RNN: 4+, UNPACK: 5+, WHERE: 3+}
  litert-2.5:
    summary: The CPU kernels of LiteRT 2.5 run it.
    evidence: {version: "2.5.1", seed: 60417, cases: 1000, agreement: 1.0}
    like: litert-1.4
    graph:
      refuses_nodes:
        - *no-options
        - *index-type
        - *shape-type
        - {id: no-options, ops: [MIRROR_PAD], without_options: true, because: *no-table, instead: *write-table}
        - *int16-options
    refused_opsets:
      {builtin: 2+, ABS: 6+, ADD: 7+, ARG_MAX: 4+, ARG_MIN: 4+, AVERAGE_POOL_2D: 4+, BATCH_MATMUL: 7+,
       BATCH_TO_SPACE_ND: 5+, BIDIRECTIONAL_SEQUENCE_LSTM: 4+, BIDIRECTIONAL_SEQUENCE_RNN: 4+, BROADCAST_TO: 6+,
       CAST: 11+, CONCATENATION: 8+, CONV_2D: 9+, COS: 3+, DEPTHWISE_CONV_2D: 8+, DEPTH_TO_SPACE: 3+, DEQUANTIZE: 11+,
       DIV: 3+, DYNAMIC_UPDATE_SLICE: 7+, EMBEDDING_LOOKUP: 7+, EQUAL: 6+, EXP: 3+, FAKE_QUANT: 3+, FILL: 6+,
       FLOOR_DIV: 4+, FLOOR_MOD: 3+, FULLY_CONNECTED: 19+, GATHER: 9+, GATHER_ND: 7+, GELU: 4+, GREATER: 4+,
       GREATER_EQUAL: 4+, L2_NORMALIZATION: 3+, LEAKY_RELU: 3+, LESS: 4+, LESS_EQUAL: 3+, LOG: 3+, LOGISTIC: 4+,
       LOG_SOFTMAX: 3+, LSTM: 5+, MAXIMUM: 5+, MAX_POOL_2D: 4+, MEAN: 4+, MINIMUM: 5+, MIRROR_PAD: 4+, MUL: 9+,
       NOT_EQUAL: 5+, PACK: 6+, PAD: 7+, PADV2: 7+, QUANTIZE: 7+, RANGE: 3+, REDUCE_MAX: 4+, REDUCE_MIN: 4+,
       REDUCE_PROD: 3+, RELU: 4+, RELU6: 4+, RESIZE_BILINEAR: 5+, RESIZE_NEAREST_NEIGHBOR: 5+, REVERSE_V2: 5+, RNN: 4+,
       RSQRT: 4+, SELECT: 5+, SELECT_V2: 3+, SIGN: 3+, SIN: 3+, SLICE: 9+, SOFTMAX: 5+, SPACE_TO_BATCH_ND: 5+,
       SPACE_TO_DEPTH: 3+, SPARSE_TO_DENSE: 4+, SPLIT: 6+, SPLIT_V: 4+, SQRT: 3+, SQUARED_DIFFERENCE: 3+, SQUEEZE: 3+,
       STRIDED_SLICE: 9+, SUB: 6+, SUM: 4+, SVDF: 5+, TANH: 4+, TILE: 4+, TOPK_V2: 4+, TRANSPOSE: 10+,
       TRANSPOSE_CONV: 6+, UNIDIRECTIONAL_SEQUENCE_LSTM: 5+, UNIDIRECTIONAL_SEQUENCE_RNN: 4+, UNPACK: 7+, WHERE: 3+}

type_sets:
  Bytes: [int8, uint8]
  Quantized: [Bytes, int16]
  Index: [int32, int64]
  Half: [float16, bfloat16]
  Usual: [float32, Quantized, Index]
  Unsigned: [uint16, uint32, uint64]
  # Those that only the later release can read.
  Recent: [int2, uint4, float8_e4m3fn, float8_e5m2]
  Float8: [float8_e4m3fn, float8_e5m2]
  # Of 8, 16, 32 or 64 bits, for the kernels that move values by their width.
  Sized: [Usual, Half, Unsigned, float64, bool, complex64, Float8]
  Fixed: [Sized, complex128, int4, -Float8]
  Castable: [Sized, -uint64, -Float8]

common_rules:
  - id: scale-count
    each: tensors
    when: "tensor.scale_count > 1"
    require: "tensor.shape[tensor.axis] == tensor.scale_count"
    guards: tensor.quantization
    instead: Set the tensor's quantized_dimension to the axis that has a scale for each index.

rule_sets:
  symmetric:
    - id: int16-symmetric
      each: tensors
      when: "tensor.dtype == int16"
      require: "tensor.zero_point == 0"
      instead: Quantize int16 symmetrically.
  scaled:
    - {id: has-scale, each: tensors, when: "tensor.dtype in Quantized", require: "tensor.scale > 0"}
  unchanged:
    - id: same-quantization
      when: "input.dtype in Quantized"
      require: "same_quantization(input, output)"
      instead: Requantize with a QUANTIZE after it.
  clamped:
    - &clamped
      id: activation-needs-scale
      when: "output.dtype in Quantized and fused_activation_function in ['RELU', 'RELU6', 'RELU_N1_TO_1']"
      require: "output.scale > 0"
  # Past its number of dimensions, a kernel that broadcasts aborts the process.
  broadcast:
    - id: broadcast-rank
      when: "input1.shape != input2.shape"
      require: "max(input1.rank, input2.rank) <= 4"
      except: litert-2.5
    - {id: eight-axes, when: "input1.shape != input2.shape", require: "max(input1.rank, input2.rank) <= 8"}
  wide-broadcast:
    - {id: broadcast-rank, when: "input1.shape != input2.shape", require: "max(input1.rank, input2.rank) <= 5", except: litert-2.5}
    - {id: eight-axes, when: "input1.shape != input2.shape and input1.dtype != int8", require: "max(input1.rank, input2.rank) <= 8"}
  sum:
    - id: has-scale
      each: inputs
      when: "input1.dtype in Bytes or (input1.dtype == int16 and input1.scale > 0)"
      require: "tensor.scale > 0"
      because: without a scale the kernel aborts the process
      instead: Give the tensors a scale, or compute plain integers in int32.
    - {id: int16-symmetric, each: tensors, when: "input1.dtype == int16 and input1.scale > 0", require: "tensor.zero_point == 0"}
    - id: activation-needs-scale
      when: "input1.dtype in Quantized and input1.scale > 0 and fused_activation_function in ['RELU', 'RELU6', 'RELU_N1_TO_1']"
      require: "output.scale > 0"
    - id: powers-of-two
      when: &powers-of-two >
        input1.dtype == int16 and pot_scale_int16
        and any(abs(input1.scale * 2.0 ** n / 256 - 1) < 0.00069 for n in range(40))
        and any(abs(input2.scale * 2.0 ** n / 256 - 1) < 0.00069 for n in range(40))
        and any(abs(output.scale * 2.0 ** n / 256 - 1) < 0.00069 for n in range(40))
      require: "abs(max(input1.scale, input2.scale) / output.scale - 1) < 0.01"
      because: scales that are all powers of two choose a kernel that only shifts the finer input
      instead: Set pot_scale_int16 to false.
  batches:
    - {id: rank-limit, require: "3 <= input.rank <= 4"}
    - {id: int32-blocks, when: "input.rank == 4", require: "block_shape.dtype == int32"}
  root:
    - {id: not-negative, when: "input.constant and input.dtype != float32", require: "input.least >= input.zero_point"}
  image: [{id: not-empty, require: "input.shape[1] > 0 and input.shape[2] > 0"}]
  window:
    - {id: not-empty, require: "filter.size > 0 and all(size > 0 for size in input.shape[1:])"}
    - {id: four-axes, require: "input.rank == 4 and filter.rank == 4", guards: [input.shape, filter.shape]}
    - id: bias-scale
      when: "input.dtype == uint8"
      require: "abs(input.scale * filter.scale - bias.scale) <= 0.02 * output.scale and output.scale > 0"
      instead: Give the bias the product of the input's and the filter's scales.
    - {id: per-channel-filter, when: "input.dtype in Quantized and filter.scale_count > 1", require: "filter.dtype not in [int16, int2]"}
    - {id: strides, require: "stride_h >= 1 and stride_w >= 1"}
  quantized-product:
    - {id: has-scales, when: "input.dtype in Quantized", require: "input.scale > 0 and filter.scale > 0"}
    - id: per-channel-types
      when: "input.dtype in Quantized and filter.scale_count > 1"
      require: "input.dtype != uint8 and filter.dtype != uint8"
    - {id: int16-symmetric, when: "input.dtype == int16 and output.dtype == int16", require: "input.zero_point == 0 and output.zero_point == 0"}
    - *clamped
  step-limit:
    - {id: step-limit, require: "max([stride_h, stride_w, dilation_h_factor, dilation_w_factor]) <= 32767", only: litert-2.5}
  volume:
    - {id: not-empty, require: "filter.size > 0 and all(size > 0 for size in input.shape[1:])"}
    - {id: five-axes, require: "input.rank == 5 and filter.rank == 5", guards: [input.shape, filter.shape]}
    - id: padding-limit
      when: "padding == 'SAME'"
      require: >
        (filter.shape[0] - 1) * dilation_d_factor <= 65535 and (filter.shape[1] - 1) * dilation_h_factor <= 65535
        and (filter.shape[2] - 1) * dilation_w_factor <= 65535
      because: the padding of each side has 16 bits
      only: litert-2.5
  bias-type:
    - id: bias-type
      when: "input.dtype == int16 and quantized_bias_type != 'FLOAT32'"
      require: "(quantized_bias_type == 'INT32' and bias.dtype == int32) or (quantized_bias_type == 'INT64' and bias.dtype == int64)"
  lstm:
    - {id: clips, require: "cell_clip >= 0 and proj_clip >= 0"}
    - id: input-gate
      require: "present(input_to_input_weights) == present(recurrent_to_input_weights) == present(input_gate_bias)"
    - id: peepholes
      require: >
        present(cell_to_forget_weights) == present(cell_to_output_weights)
        and (present(cell_to_input_weights) == present(cell_to_forget_weights)
        or (present(cell_to_forget_weights) and not present(input_to_input_weights)))
    - {id: projection, when: "present(projection_bias)", require: "present(projection_weights)"}

families:
  float: {types: [{input: float32, output: same}]}
  bytes: {types: [{input: [float32, Bytes], output: same}]}
  quantized: {types: [{input: [float32, Quantized], output: same}], rules: [symmetric]}
  half-trigonometry: {types: [{input: float32, output: same}, {input: float16, output: same, only: litert-2.5}]}
  rounding: {types: [{input: [float32, Half], output: same}]}
  table:
    types: [{input: [float32, int8, int16], output: same}]
    rules: [symmetric]
    warnings:
      - id: int16-table
        when: "input.dtype == int16"
        effect: >-
          it interpolates in a table of 513 entries. Where the curve is steep, results are hundreds of steps off, and for
          RSQRT and LOG near zero, thousands.
  complex: {types: [{input: complex64, output: float32}, {input: complex128, output: float64}]}
  logical: {types: [{input1: bool, input2: bool, output: bool}], rules: [broadcast]}
  bitwise: {types: [{input1: [Quantized, int32, uint16, uint32], input2: same, output: same}], rules: [broadcast]}
  extreme:
    types: [{input1: [Usual, Half], input2: same, output: same}]
    rules: [wide-broadcast]
    warnings:
      - &nine-axes {id: many-axes, when: "input1.shape != input2.shape and max(input1.rank, input2.rank) > 8", effect: the process may abort.}
      - id: not-requantized
        when: "input1.dtype in Quantized and not (same_quantization(input1, output) and same_quantization(input2, output))"
        effect: &copied stored values are copied without regard to the scales and zero points, so they change their meaning.
  # These copy stored values.
  copy:
    warnings: [{id: not-requantized, when: "input.dtype in Quantized and not same_quantization(input, output)", effect: *copied}]
  arithmetic:
    warnings:
      - {id: many-axes, when: "input1.shape != input2.shape and max(input1.rank, input2.rank) > 6", effect: the process may abort.}
      - {id: empty-broadcast, when: "input1.shape != input2.shape and input1.size * input2.size == 0", effect: it may crash.}
      - id: output-type
        when: "output.dtype != input1.dtype and (output.dtype == int32 or input1.dtype != int16)"
        effect: &retyped the output does not hold values of the type that the file states.
  whole-division:
    types: [{input1: [float32, int8, int16, int32], input2: same, output: same}]
    rules: [broadcast, {id: no-zeros, when: "input2.constant and input2.dtype != float32", require: "0 not in input2.values"}]
    warnings: [{id: not-requantized, when: "input1.scale > 0", effect: stored values are divided without regard to the scales and zero points.}]
  comparison:
    types: [{input1: [Usual, -int16], input2: same, output: bool}]
    rules:
      - broadcast
      - id: usable-scale
        each: inputs
        when: "tensor.dtype in Bytes or (tensor.dtype == int16 and max(input1.scale, input2.scale) > 0)"
        require: "tensor.scale > 0 and (tensor.scale != 1 or tensor.dtype == int16)"
        because: the kernel aborts the process
    warnings:
      - id: coarse-comparison
        when: "input1.dtype in Bytes and (input1.scale < 2 ** -8 or not same_quantization(input1, input2))"
        effect: values that are less than 1/256 apart may compare as equal.
  pool:
    family: copy
    types: [{input: [float32, Quantized], output: same}]
    rules: &pool-rules
      - {id: four-axes, require: "input.rank == 4"}
      - {id: strides, require: "stride_h >= 1 and stride_w >= 1"}
      - id: padding-limit
        when: "padding == 'SAME' and max(filter_height, filter_width) > 65535"
        require: >
          filter_height - (input.shape[1] - 1) % stride_h <= 65536 and filter_width - (input.shape[2] - 1) % stride_w <= 65536
        because: the padding of each side has 16 bits
        only: litert-2.5
  position:
    types: [{input: [float32, Bytes, int32, bool], axis: Index, output: Index}]
    rules: [{id: not-empty, when: "input.size == 0", require: "input.shape[axis.values[0]] > 0"}]
  reduction: {types: [{input: Usual, axis: int32, output: same}], rules: [symmetric]}
  truth: {types: [{input: bool, axis: int32, output: bool}]}
  segments: {types: [{input: [float32, int32], segment_ids: int32, num_segments: int32, output: same}]}
  blocks: {family: copy, types: [{input: [Usual, -int16], output: same}], rules: [{id: four-axes, require: "input.rank == 4"}]}
  pad:
    family: copy
    types:
      - {input: [Usual, Half], paddings: Index, constant_values: same, output: same}
      - {input: [Usual, Half], paddings: [int8, int16], constant_values: same, output: same, only: litert-2.5}
      - {input: bool, paddings: [Index, int8, int16], constant_values: same, output: same, only: litert-2.5}
    rules:
      - {id: rank-limit, require: "input.rank <= 5"}
      - id: value-quantization
        when: "input.dtype == uint8 or input.scale > 0"
        require: "same_quantization(constant_values, output)"
        only: litert-2.5
  select:
    types:
      - {condition: bool, input1: [Usual, uint32, bool], input2: same as input1, output: same as input1}
      - {condition: bool, input1: [Sized, -Usual, -uint32, -bool], input2: same as input1, output: same as input1, only: litert-2.5}
  random: {types: [{shape: int32, output: float32}]}
  stablehlo-arithmetic: {types: [{lhs: [Usual, Unsigned, float16, float64, bool], rhs: same, output: same}]}
  subgraphs: {types: [{inputs: All, outputs: All}]}

operators:
  ABS:
    types: [{input: [float32, int8, int16, int32], output: same}]
    rules:
      - {id: int16-symmetric, each: tensors, when: "input.dtype == int16 and input.scale > 0", require: "tensor.zero_point == 0", instead: Quantize int16 symmetrically.}
      - {id: has-scale, each: tensors, when: "input.dtype == int8 or (input.dtype == int16 and input.scale > 0)", require: "tensor.scale > 0"}
  ADD:
    family: arithmetic
    types:
      - {input1: Usual, input2: same, output: same}
      - {input1: Bytes, input2: same, output: int16}
      - {input1: int16, input2: same, output: int8}
      - {input1: float16, input2: same, output: same, only: litert-2.5}
    rules:
      - sum
      - id: output-scale
        when: "input1.dtype in Quantized and input1.scale > 0"
        require: "max(input1.scale, input2.scale) < output.scale * (2 ** 14 if input1.dtype == int16 else 2 ** 19)"
        because: the kernel aborts the process
      - id: powers-of-two-sizes
        when: *powers-of-two
        require: "input1.size == input2.size == output.size"
        because: scales that are all powers of two choose a kernel that aborts the process if it must broadcast
        instead: Set pot_scale_int16 to false.
      - {id: plain-output, when: "input1.dtype == int16 and input1.scale == 0 and output.dtype == int16", require: "output.scale == 0"}
    warnings: &narrowed [{id: narrowed, when: "input1.dtype == int16 and output.dtype == int8", effect: *retyped}]
  ADD_N:
    types: [{inputs: [float32, int32], output: same}]
    rules: [{id: two-inputs, require: "len(inputs) >= 2"}]
  ARG_MAX: {family: position}
  ARG_MIN: {family: position}
  ASSIGN_VARIABLE: {types: [{resource: [resource, int32], value: All}]}
  ATAN2:
    types: [{input1: [float32, float64, Half], input2: same, output: same}]
    rules: [{id: same-rank, require: "input1.rank == input2.rank"}]
  AVERAGE_POOL_2D:
    family: pool
    rules:
      - id: activation-needs-scale
        when: "output.dtype == uint8 and fused_activation_function in ['RELU', 'RELU6', 'RELU_N1_TO_1']"
        require: "output.scale > 0"
  BATCH_MATMUL:
    types:
      - {input1: float32, input2: [float32, int8], output: float32}
      - {input1: int8, input2: int8, output: [int8, int32]}
      - {input1: int8, input2: int8, output: [float32, float16], only: litert-2.5}
      - {input1: int16, input2: int16, output: int16}
      - {input1: int16, input2: int8, output: int16, only: litert-2.5}
    rules:
      - {id: rank-limit, each: inputs, require: "2 <= tensor.rank <= 5"}
      - {id: int16-symmetric, each: tensors, when: "input1.dtype == int16", require: "tensor.zero_point == 0"}
      - {id: int32-symmetric, each: inputs, when: "output.dtype == int32", require: "tensor.zero_point == 0", only: litert-2.5}
      - {id: hybrid-symmetric, when: "input1.dtype == float32 and input2.dtype == int8", require: "input2.scale > 0 and input2.zero_point == 0", only: litert-2.5}
  BATCH_TO_SPACE_ND:
    types:
      - {input: Usual, block_shape: Index, crops: Index, output: same}
      - {input: [Sized, -Usual], block_shape: Index, crops: Index, output: same, only: litert-2.5}
    rules:
      - symmetric
      - unchanged
      - batches
      - id: misread-crops-fit
        when: "crops.dtype == int64"
        require: "all(input.shape[at + 1] * block_shape.values[at] >= crops.values[at] for at in range(input.rank - 2))"
        instead: Use int32 for crops.
    warnings: [{id: int64-misread, when: "crops.dtype == int64", effect: &misread the int64 values are read as twice as many int32.}]
  BIDIRECTIONAL_SEQUENCE_LSTM:
    types:
      - {input: float32, fw_input_to_input_weights: [float32, Bytes],
         fw_input_to_forget_weights: same as fw_input_to_input_weights,
         fw_input_to_cell_weights: same as fw_input_to_input_weights,
         fw_input_to_output_weights: same as fw_input_to_input_weights,
         fw_recurrent_to_input_weights: same as fw_input_to_input_weights,
         fw_recurrent_to_forget_weights: same as fw_input_to_input_weights,
         fw_recurrent_to_cell_weights: same as fw_input_to_input_weights,
         fw_recurrent_to_output_weights: same as fw_input_to_input_weights,
         fw_cell_to_input_weights: same as fw_input_to_input_weights,
         fw_cell_to_forget_weights: same as fw_input_to_input_weights,
         fw_cell_to_output_weights: same as fw_input_to_input_weights, fw_input_gate_bias: float32,
         fw_forget_gate_bias: float32, fw_cell_gate_bias: float32, fw_output_gate_bias: float32,
         fw_projection_weights: same as fw_input_to_input_weights, fw_projection_bias: float32,
         bw_input_to_input_weights: same as fw_input_to_input_weights,
         bw_input_to_forget_weights: same as fw_input_to_input_weights,
         bw_input_to_cell_weights: same as fw_input_to_input_weights,
         bw_input_to_output_weights: same as fw_input_to_input_weights,
         bw_recurrent_to_input_weights: same as fw_input_to_input_weights,
         bw_recurrent_to_forget_weights: same as fw_input_to_input_weights,
         bw_recurrent_to_cell_weights: same as fw_input_to_input_weights,
         bw_recurrent_to_output_weights: same as fw_input_to_input_weights,
         bw_cell_to_input_weights: same as fw_input_to_input_weights,
         bw_cell_to_forget_weights: same as fw_input_to_input_weights,
         bw_cell_to_output_weights: same as fw_input_to_input_weights, bw_input_gate_bias: float32,
         bw_forget_gate_bias: float32, bw_cell_gate_bias: float32, bw_output_gate_bias: float32,
         bw_projection_weights: same as fw_input_to_input_weights, bw_projection_bias: float32,
         fw_output_state: float32, fw_cell_state: float32, bw_output_state: float32, bw_cell_state: float32,
         aux_input: float32, fw_aux_input_to_input_weights: same as fw_input_to_input_weights,
         fw_aux_input_to_forget_weights: same as fw_input_to_input_weights,
         fw_aux_input_to_cell_weights: same as fw_input_to_input_weights,
         fw_aux_input_to_output_weights: same as fw_input_to_input_weights,
         bw_aux_input_to_input_weights: same as fw_input_to_input_weights,
         bw_aux_input_to_forget_weights: same as fw_input_to_input_weights,
         bw_aux_input_to_cell_weights: same as fw_input_to_input_weights,
         bw_aux_input_to_output_weights: same as fw_input_to_input_weights, fw_output: float32, bw_output: float32}
    rules:
      - id: input-gates
        require: >
          present(fw_input_to_input_weights) == present(fw_recurrent_to_input_weights) == present(fw_input_gate_bias)
          and present(bw_input_to_input_weights) == present(bw_recurrent_to_input_weights) == present(bw_input_gate_bias)
  BIDIRECTIONAL_SEQUENCE_RNN:
    warnings:
      - {id: hybrid-merged, when: "fw_weights.dtype != float32 and time_major and merge_outputs", effect: it may crash or hang.}
    types:
      - {input: float32, fw_weights: [float32, Bytes], fw_recurrent_weights: same as fw_weights, fw_bias: float32,
         fw_hidden_state: float32, bw_weights: same as fw_weights, bw_recurrent_weights: same as fw_weights,
         bw_bias: float32, bw_hidden_state: float32, aux_input: float32, fw_aux_weights: same as fw_weights,
         bw_aux_weights: same as fw_weights, fw_output: float32, bw_output: float32}
  BITCAST:
    types: [{input: [Fixed, -int4], output: [Fixed, -int4]}]
    rules: [{id: last-axis, when: "input.bits < output.bits", require: "input.shape[-1] * input.bits == output.bits"}]
  BITWISE_XOR: {family: bitwise}
  BROADCAST_ARGS: {types: [{input1: Index, input2: same, output: same}]}
  BROADCAST_TO:
    family: copy
    types: [{input: Fixed, shape: Index, output: same}, {input: Recent, shape: Index, output: same, only: litert-2.5}]
    rules: [{id: rank-limit, require: "shape.size <= 8", except: litert-2.5}]
  BUCKETIZE: {types: [{input: [float32, float64, Index], output: int32}]}
  CALL_ONCE: {types: [{}]}
  CAST:
    types:
      - {input: Castable, output: Castable}
      - {input: int4, output: float32}
      - {input: [int2, uint4], output: float32, only: litert-2.5}
      - {input: [int2, int4, uint4], output: [Castable, -float32], only: litert-2.5}
      - {input: float32, output: [int2, int4, uint4], only: litert-2.5}
  CEIL: {family: float}
  COMPLEX_ABS: {family: complex}
  CONCATENATION:
    types: [{inputs: [Usual, Half, uint32, bool], output: same}, {inputs: int4, output: same, only: litert-2.5}]
    rules:
      - {id: no-activation, require: "fused_activation_function == 'NONE'"}
      - id: same-quantization
        when: "output.dtype == int8"
        require: "all(same_quantization(each, output) for each in inputs)"
        instead: Requantize the inputs first.
      - symmetric
  CONV_2D:
    types:
      - {input: float32, filter: [float32, Bytes, int4], bias: same, output: same}
      - {input: int8, filter: [int8, int4], bias: int32, output: same}
      - {input: uint8, filter: [uint8, int4], bias: int32, output: same}
      - {input: int16, filter: [int8, int4], bias: Index, output: same}
      - {input: float32, filter: [float16, int16, Index], bias: same, output: same}
      - {input: uint8, filter: [int8, int16], bias: int32, output: same}
      - {input: int16, filter: [uint8, int16], bias: Index, output: same}
      - {input: int8, filter: [uint8, int16], bias: int32, output: same, except: litert-2.5}
      - {input: float32, filter: int2, bias: same, output: same, only: litert-2.5}
      - {input: uint8, filter: int2, bias: int32, output: same, only: litert-2.5}
      - {input: int16, filter: int2, bias: Index, output: same, only: litert-2.5}
    warnings:
      - id: filter-misread
        when: >
          filter.dtype not in [float32, int8, uint8, int4]
          or (input.dtype != float32 and (input.dtype == uint8) != (filter.dtype == uint8))
        effect: &other-type the filter's bytes are read as another type, so the results are meaningless, or it crashes.
    rules:
      - window
      - quantized-product
      - bias-type
      - {id: has-bias, require: "present(bias)", instead: Give it a bias of zeros.}
      - step-limit
      - id: hybrid-groups
        when: "input.dtype == float32 and filter.dtype in [int8, uint8, int4] and input.shape[3] != filter.shape[3]"
        require: "filter.dtype != uint8 and filter.scale > 0 and filter.scale_count == filter.shape[0]"
      - {id: groups, require: "input.shape[3] % filter.shape[3] == 0 and filter.shape[0] % (input.shape[3] // filter.shape[3]) == 0"}
      - {id: filter-symmetric, when: "input.dtype in [int8, int16]", require: "all(each == 0 for each in filter.zero_points)", instead: Quantize the filter symmetrically.}
      - {id: scale-each-filter, when: "input.dtype in Quantized and filter.scale_count > 1", require: "filter.scale_count == filter.shape[0]"}
  CONV_3D: {types: [{input: float32, filter: same, bias: same, output: same}], rules: [volume]}
  CONV_3D_TRANSPOSE:
    types: [{output_shape: int32, filter: float32, input: float32, bias: float32, output: float32}]
    rules: [volume]
  COS: {family: half-trigonometry}
  CUMSUM: {types: [{input: [float32, Index], axis: int32, output: same}]}
  DENSIFY:
    types: [{input: [float32, float16, int8], output: same}]
    rules: [{id: constant-input, require: "input.constant"}]
  DEPTHWISE_CONV_2D:
    types:
      - {input: float32, filter: [float32, int8], bias: same, output: same}
      - {input: int8, filter: [int8, int4], bias: int32, output: same}
      - {input: uint8, filter: [uint8, int4], bias: int32, output: same}
      - {input: int16, filter: [Quantized, int4], bias: int64, output: same}
      - {input: int16, filter: int2, bias: int64, output: same, only: litert-2.5}
    warnings:
      - id: filter-misread
        when: "(input.dtype == int16 and filter.dtype != int8) or (input.dtype == uint8 and filter.dtype != uint8)"
        effect: *other-type
    rules:
      - window
      - quantized-product
      - {id: multiplier, require: "filter.shape[0] == 1 and filter.shape[3] % input.shape[3] == 0"}
      - {id: scale-each-filter, when: "input.dtype in Quantized and filter.scale_count > 1", require: "filter.scale_count == filter.shape[3]"}
      - id: hybrid-per-channel
        when: "input.dtype == float32 and filter.dtype == int8"
        require: "filter.scale > 0 and filter.scale_count == filter.shape[filter.axis]"
      - {id: has-bias, when: "input.dtype != int16", require: "present(bias)", because: the kernel crashes, instead: Give it a bias of zeros.}
      - {id: bias-not-marked, require: "present(bias)", because: "the kernel refuses a third input of -1, which is how converters write no bias", instead: Give it a bias of zeros.}
      - step-limit
  DEPTH_TO_SPACE: {family: blocks}
  DEQUANTIZE:
    types: [{input: [Quantized, float16, int4], output: float32}, {input: [int2, uint4], output: float32, only: litert-2.5}]
    rules: [symmetric, {id: int16-per-tensor, when: "input.dtype == int16", require: "input.scale_count <= 1"}]
  DILATE:
    types:
      - {input: Fixed, dilations: int32, padding_value: same, output: same}
      - {input: Recent, dilations: int32, padding_value: same, output: same, only: litert-2.5}
    rules: [{id: rank-limit, require: "input.rank <= 6", except: litert-2.5}]
    warnings: &packed
      - {id: packed-type, when: "output.bits < 8", effect: "each value is taken for a byte, so the results are meaningless, or it crashes."}
  DIV:
    types:
      - {input1: [float32, Bytes, int32], input2: same, output: same}
      - {input1: int16, input2: same, output: same, only: litert-2.5}
    warnings: [*nine-axes]
    rules:
      - clamped
      - wide-broadcast
      - {id: no-zeros, when: "input2.constant and input2.dtype != float32", require: "input2.zero_point not in input2.values"}
  DYNAMIC_UPDATE_SLICE:
    types:
      - {input: [Usual, float16, bool, -uint8], update: same, start_indices: Index, output: same}
      - {input: [Sized, complex128, int4, uint8, -float32, -float16, -int8, -int16, -Index, -bool], update: same, start_indices: Index, output: same, only: litert-2.5}
    rules: [{id: rank-limit, require: "input.rank <= 8", only: litert-2.5}]
  ELU: {types: [{input: [float32, int8], output: same}]}
  EMBEDDING_LOOKUP:
    types:
      - {lookup: int32, value: [float32, Bytes, int4], output: same as value}
      - {lookup: int32, value: [Bytes, int4], output: float32}
      - {lookup: int32, value: [Fixed, Recent, -float32, -Bytes, -int4], output: same as value, only: litert-2.5}
      - {lookup: int32, value: [Bytes, int4], output: float16}
      - {lookup: int32, value: int2, output: [float32, float16], only: litert-2.5}
    warnings:
      - {id: float16-output, when: "output.dtype == float16 and value.dtype != float16", effect: *retyped, except: litert-2.5}
      - {id: packed-type, when: "output.bits < 8", effect: "each value is taken for a byte, so the results are meaningless, or it crashes.", except: litert-2.5}
    rules:
      - {id: rank, require: "lookup.rank == 1 and value.rank >= 2"}
      - {id: table-symmetric, when: "output.dtype == float32", require: "value.zero_point == 0"}
      - {id: scale-each-row, when: "value.scale_count > 1", require: "value.axis == 0 and output.dtype in [float32, float16]"}
  EMBEDDING_LOOKUP_SPARSE: {types: [{lookup: int32, indices: int32, dense_shape: int32, weights: float32, value: float32, output: float32}]}
  EQUAL:
    family: comparison
    types: [{input1: [int16, bool, string], input2: same, output: bool}, {input1: float16, input2: same, output: bool, only: litert-2.5}]
  EXP: {family: table}
  EXPAND_DIMS:
    types: [{input: [Fixed, string], axis: Index, output: same}, {input: Recent, axis: Index, output: same, only: litert-2.5}]
    rules: [symmetric, {id: same-quantization, require: "same_quantization(input, output)"}]
  FAKE_QUANT:
    types: [{input: Fixed, output: same}, {input: Recent, output: same, only: litert-2.5}]
    rules: [{id: full-range, require: "not narrow_range"}]
    warnings: [{id: type-misread, when: "input.dtype != float32", effect: &as-floats "the bytes are read as float32, so the results are meaningless, or it crashes."}]
  FILL:
    types:
      - {dims: Index, value: [Usual, float16, bool, string, -uint8], output: same as value}
      - {dims: Index, value: [Sized, -float32, -float16, -int8, -int16, -Index, -bool], output: same as value, only: litert-2.5}
    rules: [symmetric, {id: scalar, require: "value.rank == 0"}, {id: same-quantization, require: "same_quantization(value, output)"}]
  FLOOR: {family: rounding}
  FLOOR_DIV: {family: whole-division}
  FLOOR_MOD: {family: whole-division, types: [{input1: int64, input2: same, output: same}]}
  FULLY_CONNECTED:
    types:
      - {input: float32, filter: [float32, Bytes, int4], bias: same, output: same}
      - {input: int8, filter: [int8, int4], bias: Index, output: same}
      - {input: uint8, filter: uint8, bias: Index, output: [uint8, int16]}
      - {input: int16, filter: [int8, int4], bias: Index, output: same}
      - {input: float32, filter: int2, bias: same, output: same, only: litert-2.5}
      - {input: [int8, int16], filter: int2, bias: Index, output: same, only: litert-2.5}
      - {input: int16, filter: int16, bias: Index, output: same, only: litert-2.5}
      - {input: [int8, int16], filter: uint8, bias: Index, output: [int8, int16]}
      - {input: int8, filter: [int8, int4], bias: Index, output: int16}
      - {input: int16, filter: [int8, int4], bias: Index, output: int8}
      - {input: uint8, filter: [int8, int4], bias: Index, output: same}
      - {input: int8, filter: int2, bias: Index, output: int16, only: litert-2.5}
      - {input: int16, filter: int2, bias: Index, output: int8, only: litert-2.5}
      - {input: uint8, filter: int2, bias: Index, output: same, only: litert-2.5}
      - {input: int8, filter: [int8, int4, int2], bias: float32, output: float32, only: litert-2.5}
    warnings:
      - id: filter-misread
        when: "input.dtype != float32 and (input.dtype == uint8) != (filter.dtype == uint8)"
        effect: *other-type
      - id: input-misread
        when: "input.dtype in [int8, int16] and output.dtype in [int8, int16] and input.dtype != output.dtype"
        effect: the input's bytes are read as another type, so the results are meaningless, or it crashes.
    rules:
      - id: hybrid-symmetric
        when: "input.dtype == float32"
        require: "all(each == 0 for each in filter.zero_points)"
        only: litert-2.5
      - quantized-product
      - bias-type
      - {id: matrix, require: "filter.rank == 2"}
      - {id: kept-depth, when: "keep_num_dims", require: "input.shape[-1] == filter.shape[-1]"}
      - id: activation
        when: "input.dtype != float32 or filter.dtype == float32"
        require: "fused_activation_function not in ['TANH', 'SIGN_BIT']"
        instead: Make the activation a node of its own.
      - {id: narrow-symmetric, when: "filter.dtype in [int4, int2]", require: "all(each == 0 for each in filter.zero_points)"}
      - {id: scale-each-row, when: "input.dtype in Quantized and filter.scale_count > 1", require: "filter.axis == 0"}
      - id: bias-scale
        when: "input.dtype in Quantized and output.dtype in Quantized and filter.scale_count == 1"
        require: "abs(input.scale * filter.scale - bias.scale) <= 0.02 * output.scale and output.scale > 0"
        instead: Give the bias the product of the input's and the filter's scales.
  GATHER:
    family: copy
    types: [{input: [Usual, Half, bool, int4, string], indices: [Index, int16], output: same}]
    rules: [{id: strings-in-a-list, when: "input.dtype == string", require: "input.rank == 1"}]
  GATHER_ND:
    family: copy
    types: [{input: [Usual, Half, bool, string], indices: [Index, int16], output: same}]
    rules: [{id: not-empty, require: "input.size > 0 or indices.size == 0"}]
  GELU:
    types: [{input: [float32, Quantized], output: same}, {input: float16, output: same, only: litert-2.5}]
    warnings: &int16-table
      - {id: int16-table, when: "input.dtype == int16", effect: &some-steps "it interpolates in a table, and results are up to tens of steps off."}
  GREATER: {family: comparison, types: [{input1: [int16, Half], input2: same, output: bool, only: litert-2.5}]}
  GREATER_EQUAL:
    family: comparison
    types: [{input1: int16, input2: same, output: bool}, {input1: float16, input2: same, output: bool, only: litert-2.5}]
  HARD_SWISH:
    family: bytes
    rules: [{id: output-scale, when: "input.dtype in Bytes and output.scale > 0", require: "input.scale < 128 * output.scale"}]
  HASHTABLE: {types: [{output: resource}]}
  HASHTABLE_FIND:
    types:
      - {resource: resource, keys: int64, default_value: string, output: string}
      - {resource: resource, keys: string, default_value: int64, output: int64}
  HASHTABLE_IMPORT: {types: [{resource: resource, keys: int64, values: string}, {resource: resource, keys: string, values: int64}]}
  HASHTABLE_LOOKUP:
    types:
      - {lookup: int32, keys: int32, values: [Fixed, string], output: same as values, hits: uint8}
      - {lookup: int32, keys: int32, values: Recent, output: same as values, hits: uint8, only: litert-2.5}
    rules: [{id: strings-in-a-list, when: "values.dtype == string", require: "values.rank == 1"}]
  HASHTABLE_SIZE: {types: [{resource: resource, output: int64}]}
  IF: {types: [{condition: bool, inputs: All, outputs: All}], rules: [{id: one-condition, require: "condition.size == 1"}]}
  IMAG: {family: complex}
  L2_NORMALIZATION:
    family: bytes
    rules:
      - {id: no-activation, require: "fused_activation_function == 'NONE'"}
      - {id: output-scale, when: "input.dtype in Bytes", require: "output.scale == 0.0078125"}
      - {id: output-zero-point, when: "input.dtype in Bytes", require: "output.zero_point == output.lowest + 128"}
      - {id: rank-limit, require: "input.rank <= 4", except: litert-2.5}
  L2_POOL_2D: {family: float, rules: *pool-rules}
  LEAKY_RELU: {family: quantized}
  LESS:
    family: comparison
    types: [{input1: [int16, Half], input2: same, output: bool}]
    warnings:
      - id: int16-stored
        when: "input1.dtype == int16 and not same_quantization(input1, input2)"
        effect: stored values are compared without regard to the scales.
        except: litert-2.5
  LESS_EQUAL: {family: comparison, types: [{input1: [int16, float16], input2: same, output: bool, only: litert-2.5}]}
  LOCAL_RESPONSE_NORMALIZATION: {family: float, rules: [{id: four-axes, require: "input.rank == 4"}]}
  LOG:
    family: table
    rules: [scaled]
  LOGICAL_AND: {family: logical}
  LOGICAL_NOT: {types: [{input: bool, output: bool}]}
  LOGICAL_OR: {family: logical}
  LOGISTIC:
    warnings: *int16-table
    family: quantized
    types: [{input: Half, output: same}]
    rules:
      - {id: output-scale, when: "input.dtype in Quantized", require: "output.scale == (2 ** -15 if input.dtype == int16 else 2 ** -8)", instead: "Give the output the scale 1/256, or for int16 1/32768."}
  LOG_SOFTMAX:
    family: bytes
    rules:
      - {id: output-scale, when: "input.dtype in Bytes", require: "output.scale == 0.0625"}
      - {id: output-zero-point, when: "input.dtype in Bytes", require: "output.zero_point == output.highest"}
  LSH_PROJECTION:
    types:
      - {hash: [Fixed, string], input: [Fixed, string], weight: same, output: int32}
      - {hash: Recent, input: [Fixed, string], weight: same, output: int32, only: litert-2.5}
    warnings: [{id: type-misread, when: "hash.dtype != float32", effect: *as-floats}]
    rules: [{id: hash-bits, require: "hash.shape[1] <= 32"}]
  LSTM:
    types:
      - {input: float32, input_to_input_weights: [float32, Bytes],
         input_to_forget_weights: same as input_to_input_weights, input_to_cell_weights: same as input_to_input_weights,
         input_to_output_weights: same as input_to_input_weights,
         recurrent_to_input_weights: same as input_to_input_weights,
         recurrent_to_forget_weights: same as input_to_input_weights,
         recurrent_to_cell_weights: same as input_to_input_weights,
         recurrent_to_output_weights: same as input_to_input_weights,
         cell_to_input_weights: same as input_to_input_weights, cell_to_forget_weights: same as input_to_input_weights,
         cell_to_output_weights: same as input_to_input_weights, input_gate_bias: float32, forget_gate_bias: float32,
         cell_gate_bias: float32, output_gate_bias: float32, projection_weights: same as input_to_input_weights,
         projection_bias: float32, output_state: float32, cell_state: float32, input_layer_norm: float32,
         forget_layer_norm: float32, cell_layer_norm: float32, output_layer_norm: float32, output: float32}
      - {input: int8, input_to_input_weights: int8, input_to_forget_weights: int8, input_to_cell_weights: int8,
         input_to_output_weights: int8, recurrent_to_input_weights: int8, recurrent_to_forget_weights: int8,
         recurrent_to_cell_weights: int8, recurrent_to_output_weights: int8, cell_to_input_weights: int16,
         cell_to_forget_weights: int16, cell_to_output_weights: int16, input_gate_bias: int32, forget_gate_bias: int32,
         cell_gate_bias: int32, output_gate_bias: int32, projection_weights: int8, projection_bias: int32,
         output_state: int8, cell_state: int16, input_layer_norm: int16, forget_layer_norm: int16,
         cell_layer_norm: int16, output_layer_norm: int16, output: int8}
    rules: [lstm]
  MATRIX_DIAG:
    types: [{input: Fixed, output: same}, {input: Recent, output: same, only: litert-2.5}]
    warnings: &diagonal [{id: type-misread, when: "input.dtype not in Usual", effect: *as-floats}]
  MATRIX_SET_DIAG:
    types: [{input: Fixed, diagonal: same, output: same}, {input: Recent, diagonal: same, output: same, only: litert-2.5}]
    warnings: *diagonal
  MAXIMUM: {family: extreme}
  MAX_POOL_2D: {family: pool}
  MEAN: {family: reduction}
  MINIMUM: {family: extreme}
  MIRROR_PAD:
    types: [{input: Usual, paddings: Index, output: same}, {input: [Sized, -Usual], paddings: Index, output: same, only: litert-2.5}]
    rules:
      - symmetric
      - unchanged
      - id: paddings-fit
        require: "all(paddings.values[at] + (1 if mode == 'REFLECT' else 0) <= input.shape[at // 2] for at in range(2 * input.rank))"
        only: litert-2.5
  MUL:
    family: arithmetic
    types:
      - {input1: [Usual, uint32, complex64], input2: same, output: same}
      - {input1: int16, input2: same, output: Bytes}
      - {input1: Quantized, input2: same, output: int32}
      - {input1: float16, input2: same, output: same, only: litert-2.5}
    rules:
      - {id: int16-symmetric, each: tensors, when: "input1.dtype == int16 and output.dtype == int16 and output.scale > 0", require: "tensor.zero_point == 0"}
      - id: activation-needs-scale
        when: "output.dtype in Bytes and fused_activation_function in ['RELU', 'RELU6', 'RELU_N1_TO_1']"
        require: "output.scale > 0"
      - {id: narrowing-shapes, when: "input1.dtype == int16 and output.dtype in Bytes", require: "input1.size == input2.size == output.size"}
      - {id: complex-activation, when: "output.dtype == complex64", require: "fused_activation_function == 'NONE'"}
  MULTINOMIAL: {types: [{logits: float32, num_samples: int32, output: Index}]}
  NEG:
    types: [{input: [Usual, Half, -uint8], output: same}]
    warnings:
      - id: not-requantized
        when: "input.dtype in Quantized and (input.zero_point != 0 or not same_quantization(input, output))"
        effect: stored values are negated without regard to the scales and zero points.
  NON_MAX_SUPPRESSION_V4:
    types:
      - {boxes: float32, scores: same, max_output_size: int32, iou_threshold: same, score_threshold: same,
         selected_indices: int32, valid_outputs: int32}
  NON_MAX_SUPPRESSION_V5:
    types:
      - {boxes: float32, scores: same, max_output_size: int32, iou_threshold: same, score_threshold: same,
         soft_nms_sigma: same, selected_indices: int32, selected_scores: same, valid_outputs: int32}
  NOT_EQUAL:
    family: comparison
    types: [{input1: [bool, string], input2: same, output: bool}, {input1: [int16, float16], input2: same, output: bool, only: litert-2.5}]
  ONE_HOT:
    types: [{indices: Index, depth: Index, on_value: [Usual, bool, -int16], off_value: same as on_value, output: same as on_value}]
  PACK:
    types: [{inputs: [Usual, uint32], output: same}]
    rules: [{id: same-quantization, require: "all(same_quantization(each, output) for each in inputs)"}]
  PAD: {family: pad}
  PADV2: {family: pad}
  POW:
    types: [{input1: [float32, int32], input2: same, output: same}]
    rules: [broadcast, {id: whole-powers, when: "input2.constant and input2.dtype == int32", require: "input2.least >= 0"}]
  PRELU:
    types: [{input: [float32, Bytes], alpha: same, output: same}, {input: int16, alpha: [int8, int16], output: same, only: litert-2.5}]
    rules:
      - {id: alpha-fits, require: "broadcast(input.shape, alpha.shape) == input.shape"}
      - {id: broadcast-rank, when: "input.shape != alpha.shape and input.dtype != float32", require: "input.rank <= 4", except: litert-2.5}
    warnings:
      - {id: alpha-misread, when: "alpha.dtype == int16", effect: "alpha's bytes are read as int8, so negative values give meaningless results."}
      - {id: many-axes, when: "input.shape != alpha.shape and input.rank > 8", effect: the process may abort.}
  QUANTIZE:
    types:
      - {input: float32, output: Quantized}
      - {input: Bytes, output: Bytes}
      - {input: Bytes, output: int16, only: litert-2.5}
      - {input: int16, output: [int8, int16, int32]}
      - {input: int32, output: [int8, int16]}
      - {input: [float32, float16], output: [int4, uint4], only: litert-2.5}
      - {input: float16, output: Quantized, only: litert-2.5}
    rules:
      - {id: has-scale, require: "output.scale > 0"}
      - {id: int16-symmetric, each: tensors, when: "input.dtype == int16 and output.dtype == int16 and tensor.scale_count == 1", require: "tensor.zero_point == 0"}
      - {id: narrow-per-tensor, when: "output.dtype in [int4, uint4]", require: "output.scale_count <= 1"}
  RANDOM_STANDARD_NORMAL: {family: random}
  RANDOM_UNIFORM: {family: random}
  RANGE: {types: [{start: [float32, Index], limit: same, delta: same, output: same}]}
  RANK: {types: [{input: [Fixed, string], output: int32}, {input: Recent, output: int32, only: litert-2.5}]}
  READ_VARIABLE: {types: [{resource: [resource, int32], output: All}]}
  REAL: {family: complex}
  REDUCE_ALL: {family: truth}
  REDUCE_ANY: {family: truth}
  REDUCE_MAX: {family: reduction, rules: [unchanged]}
  REDUCE_MIN: {family: reduction, rules: [unchanged]}
  REDUCE_PROD:
    family: reduction
    rules:
      - {id: uint8-plain, when: "input.dtype == uint8", require: "input.scale == 0"}
      - {id: plain-output, when: "input.dtype in Quantized and input.scale == 0", require: "output.scale == 0"}
  REDUCE_WINDOW:
    types: [{input: [Usual, float64, bool], init_value: same, window_shape: int64, window_strides: int64, window_dilations: int64, output: same}]
    rules:
      - {id: constant-window, require: "window_shape.constant and window_strides.constant and window_dilations.constant"}
      - {id: rank-limit, require: "1 <= input.rank <= 6"}
  RELU: {family: quantized}
  RELU6: {types: [{input: [float32, Quantized], output: same}], rules: [symmetric]}
  RELU_0_TO_1: {family: bytes}
  RELU_N1_TO_1: {family: bytes}
  RESHAPE:
    family: copy
    types: [{input: [Fixed, string], shape: Index, output: same}, {input: Recent, shape: Index, output: same, only: litert-2.5}]
    rules:
      - id: int32-shape
        when: "not present(new_shape) or len(new_shape) == 0"
        require: "(shape.dtype == int32 and shape.rank == 1) or input.size == 1"
        because: any other shape tensor is ignored
  RESIZE_BILINEAR:
    family: copy
    types: [{input: [float32, Quantized], size: int32, output: same}]
    rules:
      - {id: four-axes, require: "input.rank == 4"}
      - image
      - {id: one-alignment, when: "size.constant", require: "not (align_corners and half_pixel_centers)"}
  RESIZE_NEAREST_NEIGHBOR:
    family: copy
    types:
      - {input: [float32, Quantized], size: int32, output: same}
      - {input: [Half, int32, uint16, uint32, bool, Float8], size: int32, output: same, only: litert-2.5}
    rules: [{id: four-axes, require: "input.rank == 4"}, image]
  REVERSE_SEQUENCE: {types: [{input: [Usual, -int8], seq_lengths: Index, output: same}]}
  REVERSE_V2:
    family: copy
    types: [{input: [Usual, Half, bool], axis: int32, output: same}]
    rules:
      - {id: rank-limit, require: "input.rank <= 8 and axis.rank == 1"}
      - id: neighbouring-axes
        when: "axis.size > 1"
        require: "max(each % input.rank for each in axis.values) - min(each % input.rank for each in axis.values) == axis.size - 1"
        instead: Reverse one axis at a time.
  RFFT2D:
    types: [{input: float32, fft_length: int32, output: complex64}]
    rules: [{id: powers-of-two, require: "all(each > 0 and each & (each - 1) == 0 for each in fft_length.values)"}]
  RIGHT_SHIFT: {family: bitwise}
  RNN:
    types:
      - {input: float32, weights: [float32, Bytes], recurrent_weights: same as weights, bias: float32,
         hidden_state: float32, output: float32}
  ROUND: {family: rounding}
  RSQRT: {family: table, rules: [scaled, root]}
  SCATTER_ND: {types: [{indices: int32, updates: [Usual, bool, -int16], shape: int32, output: same as updates}]}
  SEGMENT_SUM: {types: [{input: [float32, int32], segment_ids: int32, output: same}]}
  SELECT: {family: select}
  SELECT_V2:
    family: select
    let: {broadcasts: "condition.shape != input1.shape or input1.shape != input2.shape"}
    rules:
      - {id: broadcast-rank, when: broadcasts, require: "output.rank <= 5", except: litert-2.5}
      - {id: eight-axes, when: broadcasts, require: "output.rank <= 8"}
  SHAPE: {types: [{input: [Fixed, string], output: Index}, {input: Recent, output: Index, only: litert-2.5}]}
  SIGN: {types: [{input: [float32, float64, int32], output: same}]}
  SIN: {family: half-trigonometry}
  SKIP_GRAM: {types: [{input: string, output: string}]}
  SLICE:
    family: copy
    types:
      - {input: [Usual, Half, uint32, bool, string], begin: Index, size: same as begin, output: same}
      - {input: [float64, uint16, uint64, complex64, Float8, int4], begin: Index, size: same as begin, output: same, only: litert-2.5}
    rules: [{id: rank-limit, require: "input.rank <= 5", except: litert-2.5}]
  SOFTMAX:
    types:
      - {input: [float32, Quantized], output: same}
      - {input: Bytes, output: int16}
      - {input: int16, output: [Bytes, int32]}
      - {input: float16, output: same, only: litert-2.5}
    warnings:
      - {id: int16-table, when: "input.dtype == int16", effect: *some-steps}
      - {id: output-type, when: "input.dtype == int16 and output.dtype != int16", effect: *retyped}
    rules:
      - {id: has-axis, require: "input.rank >= 1 and (input.shape[-1] > 0 or input.dtype != float32)"}
      - id: int8-output
        when: "input.dtype == int8 and output.dtype == int8"
        require: "output.zero_point == -128 and abs(output.scale * 256 - 1) <= 0.001"
        because: the kernel's output has a fixed quantization
        instead: Give the output the scale 1/256 and the zero point -128.
      - id: int16-output
        when: "input.dtype == int16"
        require: "input.zero_point == 0 and output.zero_point == 0 and (output.dtype != int16 or abs(output.scale * 32768 - 1) <= 0.001)"
        because: the kernel's output has a fixed quantization
        instead: Give the output the scale 1/32768, and both tensors the zero point 0.
      - {id: int16-rank, when: "input.dtype == int16", require: "input.rank <= 4", except: litert-2.5}
  SPACE_TO_BATCH_ND:
    types:
      - {input: Usual, block_shape: Index, paddings: Index, output: same}
      - {input: [Sized, -Usual], block_shape: Index, paddings: Index, output: same, only: litert-2.5}
    rules:
      - symmetric
      - unchanged
      - batches
      - id: misread-paddings-fit
        when: "paddings.dtype == int64"
        require: "all((input.shape[at + 1] + paddings.values[at]) % block_shape.values[at] == 0 for at in range(input.rank - 2))"
        instead: Use int32 for paddings.
    warnings: [{id: int64-misread, when: "paddings.dtype == int64", effect: *misread}]
  SPACE_TO_DEPTH: {family: blocks}
  SPARSE_TO_DENSE:
    types: [{indices: Index, output_shape: Index, values: [Usual, -int16], default_value: same as values, output: same as values}]
    rules:
      - {id: rank-limit, require: "output_shape.size <= 4"}
      - {id: value-each-index, when: "indices.rank == 2", require: "values.size == indices.shape[0]", except: litert-2.5}
  SPLIT: {types: [{axis: Index, input: Usual, outputs: same as input}]}
  SPLIT_V: {types: [{input: Usual, size_splits: Index, axis: Index, outputs: same}]}
  SQRT:
    types: [{input: float32, output: same}, {input: [int8, int16], output: same, only: litert-2.5}]
    rules: [symmetric, scaled, root]
  SQUARE: {family: float}
  SQUARED_DIFFERENCE:
    types: [{input1: [float32, int8, int32], input2: same, output: same}]
    rules:
      - broadcast
      - scaled
      - id: output-scale
        when: "input1.dtype == int8"
        require: "max(input1.scale, input2.scale) ** 2 < 4096 * output.scale"
        because: the kernel aborts the process
  SQUEEZE:
    family: copy
    types: [{input: [Fixed, string], output: same}, {input: Recent, output: same, only: litert-2.5}]
    rules: [{id: rank-limit, require: "input.rank <= 8"}]
  STABLEHLO_ADD: {family: stablehlo-arithmetic}
  STABLEHLO_AND: {types: [{lhs: [Quantized, Index, Unsigned, bool], rhs: same, output: same}]}
  STABLEHLO_CASE: {types: [{index: int32, inputs: All, outputs: All}]}
  STABLEHLO_COMPOSITE: {family: subgraphs}
  STABLEHLO_GATHER:
    types:
      - {operand: [Usual, Unsigned, float16, float64], start_indices: Index, output: same}
      - {operand: [bfloat16, bool, complex64, Float8], start_indices: Index, output: same, only: litert-2.5}
  STABLEHLO_MAXIMUM: {family: stablehlo-arithmetic}
  STABLEHLO_MINIMUM: {family: stablehlo-arithmetic}
  STABLEHLO_MULTIPLY: {family: stablehlo-arithmetic}
  STABLEHLO_PAD:
    types: [{operand: Fixed, padding_value: same, output: same}, {operand: Recent, padding_value: same, output: same, only: litert-2.5}]
    rules: [{id: rank-limit, require: "1 <= operand.rank <= 8"}]
    warnings: *packed
  STABLEHLO_REDUCE_WINDOW:
    types: [{operand: [Usual, float64, bool], init_value: same, output: same}]
    rules: [{id: rank-limit, require: "1 <= operand.rank <= 6"}]
  STABLEHLO_RNG_BIT_GENERATOR: {types: [{seed: uint64, next_seed: uint64, output: [Index, uint32, uint64]}]}
  STABLEHLO_SCATTER: {types: [{operand: [Usual, Unsigned, float16, float64], scatter_indices: Index, updates: same, output: same}]}
  STABLEHLO_SHIFT_LEFT: {types: [{lhs: [int8, int16, int32], rhs: same, output: same}]}
  STRIDED_SLICE:
    family: copy
    types:
      - {input: [Usual, Half, uint32, bool, string], begin: int32, end: int32, strides: int32, output: same}
      - {input: [float64, uint16, uint64, complex64, Float8], begin: int32, end: int32, strides: int32, output: same, only: litert-2.5}
    rules: [{id: rank-limit, require: "max(input.rank, output.rank) <= 5", except: litert-2.5}]
  SUB:
    family: arithmetic
    types:
      - {input1: Usual, input2: same, output: same}
      - {input1: Bytes, input2: same, output: [int16, int32]}
      - {input1: int16, input2: same, output: [int8, int32]}
      - {input1: int8, input2: int8, output: [float32, float16], only: litert-2.5}
    warnings: *narrowed
    rules:
      - sum
      - {id: int16-has-scale, when: "input1.dtype == int16", require: "input1.scale > 0"}
      - {id: output-zero-point, when: "input1.dtype in Bytes", require: "input1.lowest <= output.zero_point <= input1.highest"}
  SUM: {family: reduction, types: [{input: float16, axis: int32, output: same, only: litert-2.5}]}
  SVDF:
    types:
      - {input: float32, weights_feature: [float32, Bytes], weights_time: same as weights_feature, bias: float32,
         state: float32, output: float32}
      - {input: int8, weights_feature: int8, weights_time: int16, bias: int32, state: int16, output: int8}
    rules: [{id: int8-relu, when: "input.dtype == int8", require: "fused_activation_function == 'RELU'"}]
  TANH:
    warnings: *int16-table
    family: quantized
    types: [{input: Half, output: same}]
    rules: [{id: output-scale, when: "input.dtype == int16", require: "abs(output.scale * 32768 - 1) < 0.00069"}]
  TILE:
    family: copy
    types:
      - {input: [Usual, bool, string, -int16], multiples: Index, output: same}
      - {input: [Sized, -float32, -Bytes, -Index, -bool], multiples: Index, output: same, only: litert-2.5}
  TOPK_V2: {types: [{input: Usual, k: [int16, int32], values: same, indices: [int16, int32]}]}
  TRANSPOSE:
    family: copy
    types:
      - {input: [Usual, bool, int4], perm: Index, output: same}
      - {input: [Sized, uint4, -Usual, -bool], perm: Index, output: same, only: litert-2.5}
    rules:
      - {id: rank-limit, require: "input.rank <= 8"}
      - {id: six-axes, require: "input.rank <= 6", except: litert-2.5}
      - id: misread-sizes
        when: "perm.dtype == int64"
        require: "input.shape[0] <= 16"
        outcome: unknown
        because: the first size stands in for every other one, which may overflow
    warnings: [{id: int64-misread, when: "perm.dtype == int64 and input.rank > 1", effect: *misread}]
  TRANSPOSE_CONV:
    types:
      - {output_shape: int32, filter: [float32, int8], input: float32, bias: float32, output: float32}
      - {output_shape: int32, filter: Bytes, input: same as filter, bias: int32, output: same as filter}
      - {output_shape: int32, filter: int8, input: int16, bias: Index, output: int16}
      - {output_shape: int32, filter: [float16, uint8, int16, Index, int4], input: float32, bias: float32, output: float32, except: litert-2.5}
    warnings: [{id: filter-misread, when: "input.dtype == float32 and filter.dtype not in [float32, int8]", effect: *other-type, except: litert-2.5}]
    rules:
      - window
      - quantized-product
      - bias-type
      - {id: scale-each-filter, when: "filter.scale_count > 1", require: "filter.scale_count == filter.shape[0]"}
      - {id: hybrid-has-scale, when: "filter.dtype == int8", require: "filter.scale > 0"}
      - {id: step-limit, require: "max(stride_h, stride_w) <= 32767", only: litert-2.5}
  UNIDIRECTIONAL_SEQUENCE_LSTM:
    types:
      - {input: float32, input_to_input_weights: [float32, Bytes],
         input_to_forget_weights: same as input_to_input_weights, input_to_cell_weights: same as input_to_input_weights,
         input_to_output_weights: same as input_to_input_weights,
         recurrent_to_input_weights: same as input_to_input_weights,
         recurrent_to_forget_weights: same as input_to_input_weights,
         recurrent_to_cell_weights: same as input_to_input_weights,
         recurrent_to_output_weights: same as input_to_input_weights,
         cell_to_input_weights: same as input_to_input_weights, cell_to_forget_weights: same as input_to_input_weights,
         cell_to_output_weights: same as input_to_input_weights, input_gate_bias: float32, forget_gate_bias: float32,
         cell_gate_bias: float32, output_gate_bias: float32, projection_weights: same as input_to_input_weights,
         projection_bias: float32, output_state: float32, cell_state: float32, input_layer_norm: float32,
         forget_layer_norm: float32, cell_layer_norm: float32, output_layer_norm: float32, output: float32}
      - {input: int8, input_to_input_weights: int8, input_to_forget_weights: int8, input_to_cell_weights: int8,
         input_to_output_weights: int8, recurrent_to_input_weights: int8, recurrent_to_forget_weights: int8,
         recurrent_to_cell_weights: int8, recurrent_to_output_weights: int8, cell_to_input_weights: int16,
         cell_to_forget_weights: int16, cell_to_output_weights: int16, input_gate_bias: int32, forget_gate_bias: int32,
         cell_gate_bias: int32, output_gate_bias: int32, projection_weights: int8, projection_bias: int32,
         output_state: int8, cell_state: int16, input_layer_norm: int16, forget_layer_norm: int16,
         cell_layer_norm: int16, output_layer_norm: int16, output: int8}
    rules: [lstm]
  UNIDIRECTIONAL_SEQUENCE_RNN:
    types:
      - {input: float32, weights: [float32, Bytes], recurrent_weights: same as weights, bias: float32,
         hidden_state: float32, output: float32}
  UNIQUE: {types: [{input: Usual, output: same, idx: Index}], rules: [{id: one-axis, require: "input.rank == 1"}]}
  UNPACK:
    types: [{input: [Usual, bool, -int64], outputs: same}, {input: Half, outputs: same, only: litert-2.5}]
    rules:
      - {id: not-empty, require: "input.size > 0"}
      - {id: same-quantization, require: "all(same_quantization(input, each) for each in outputs)"}
  UNSORTED_SEGMENT_MAX: {family: segments}
  UNSORTED_SEGMENT_MIN: {family: segments}
  UNSORTED_SEGMENT_PROD: {family: segments}
  UNSORTED_SEGMENT_SUM: {family: segments}
  VAR_HANDLE: {types: [{output: [resource, int32]}]}
  WHERE:
    types: [{condition: [Usual, uint32, bool, -int16], output: int64}]
    rules: [{id: has-axis, require: "condition.rank >= 1"}]
  WHILE: {family: subgraphs}
  ZEROS_LIKE: {types: [{input: [float32, Index], output: same}]}

  # The format has these, and LiteRT no kernel.
  CALL: {types: []}
  CONCAT_EMBEDDINGS: {types: []}
  STABLEHLO_ABS: {types: []}
  STABLEHLO_BROADCAST_IN_DIM: {types: []}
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
  STABLEHLO_IOTA: {types: []}
  STABLEHLO_LOG: {types: []}
  STABLEHLO_LOGISTIC: {types: []}
  STABLEHLO_NEGATE: {types: []}
  STABLEHLO_OR: {types: []}
  STABLEHLO_POWER: {types: []}
  STABLEHLO_REDUCE: {types: []}
  STABLEHLO_REMAINDER: {types: []}
  STABLEHLO_RESHAPE: {types: []}
  STABLEHLO_RSQRT: {types: []}
  STABLEHLO_SELECT: {types: []}
  STABLEHLO_SLICE: {types: []}
  STABLEHLO_SORT: {types: []}
  STABLEHLO_SUBTRACT: {types: []}
  STABLEHLO_TANH: {types: []}
  STABLEHLO_TRANSPOSE: {types: []}
  STABLEHLO_WHILE: {types: []}

  # The custom operators that an Interpreter has without being given them. Their options are not read.
  CUSTOM:AudioSpectrogram: {inputs: {input: float32}, outputs: {output: float32}, types: [{}]}
  CUSTOM:Mfcc: {inputs: {spectrogram: float32, sample_rate: int32}, outputs: {output: float32}, types: [{}]}
  CUSTOM:NumericVerify: {inputs: {input: T, reference: float32}, outputs: {output: float32}, types: [{T: [Quantized, float16]}]}
  CUSTOM:TFLite_Detection_PostProcess:
    inputs: {box_encodings: B, class_predictions: C, anchors: A}
    outputs: {boxes: float32, classes: float32, scores: float32, count: float32}
    types: [{B: [float32, uint8], A: same as B, C: [float32, uint8]}]
