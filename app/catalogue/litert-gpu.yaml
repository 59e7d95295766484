# What LiteRT's GPU accelerator takes, as measured with its WebGPU back end on a software device.
# docs/litert.md has the method. A rule with `outcome: refused` is one that the accelerator notices only after it has
# taken the node: the model then does not load, or the process ends.
format: 1
dialect: tflite
targets:
  litert-gpu-2.5:
    summary: The GPU accelerator of LiteRT 2.5 takes it.
    falls_back_to: litert-2.5
    unlisted: fallback
    requires: {float16: fp16}
    graph:
      fixes_varying: all
      absorbs: [{op: DEQUANTIZE, types: [float16], leaves_with: node}]
      partitions: {most: 1}
      needs_fallback: true
      refuses_dynamic_tensors: true
      refuses_variables: true

type_sets:
  GpuFloat: [float32, float16]
  GpuAnyFloat: [GpuFloat, bfloat16]
  GpuByte: [int8, uint8]
  GpuReal: [GpuFloat, GpuByte]
  GpuInteger: [GpuByte, int16, int32]
  GpuNumber: [GpuAnyFloat, GpuInteger]
  GpuAny: [GpuNumber, uint16, uint32, bool]
  # The types in which it can hold a constant operand.
  GpuConstant: [GpuReal, int32, bool]
  GpuIndex: [int32, int64]

common_rules:
  - {id: four-axes, each: tensors, require: "tensor.rank <= 4", instead: Merge or drop axes around it.}

rule_sets:
  gpu-computed-input:
    - {id: computed-input, require: "not input.constant", instead: Fold the node into a constant.}
  gpu-activation:
    - {id: no-sign-activation, require: "fused_activation_function != 'SIGN_BIT'"}
  gpu-constant-axis:
    - {id: constant-axis, require: "axis.constant"}

families:
  gpu-unary:
    rules: [gpu-computed-input]
  gpu-binary:
    rules:
      - id: constant-scalar-type
        each: inputs
        when: "tensor.constant and tensor.size == 1 and input1.constant != input2.constant"
        require: "tensor.dtype in [float32, float16, int32] or (tensor.dtype in GpuByte and tensor.scale_count >= 1)"
      - id: constant-type
        each: inputs
        when: "tensor.constant and tensor.size > 1 and input1.constant != input2.constant and output.rank <= 4"
        require: "tensor.dtype in GpuConstant"
        outcome: refused
        because: the accelerator takes the node and then ends the process
      - id: no-computed-scalar
        when: "not input1.constant and not input2.constant and input1.rank != input2.rank"
        require: "input1.rank >= 1 and input2.rank >= 1"
        instead: Reshape the scalar to one axis.
      - id: constants-same-rank
        when: "input1.constant and input2.constant"
        require: "input1.rank == input2.rank"
      - id: constants-type
        when: "input1.constant and input2.constant"
        require: "input1.dtype in GpuConstant"
  gpu-reduction:
    rules: [gpu-constant-axis]
  gpu-padding:
    rules:
      - {id: constant-paddings, require: "paddings.constant"}
      - {id: three-axes, require: "input.rank >= 3"}
  gpu-pooling:
    rules: [gpu-computed-input, gpu-activation]
  gpu-selection:
    rules:
      - id: whole-or-scalar
        require: >-
          (input1.shape == output.shape or (input1.rank <= 1 and input1.size == 1))
          and (input2.shape == output.shape or (input2.rank <= 1 and input2.size == 1))

operators:
  ABS: {family: gpu-unary, types: [{input: [float32, int8, int16, int32], output: same, opsets: 1-5}]}
  ADD:
    family: gpu-binary
    types: [{input1: GpuNumber, input2: same, output: same, opsets: 1-6}]
    rules: [gpu-activation]
  ADD_N:
    types: [{inputs: GpuReal, output: same, opsets: 1}]
    rules: [{id: two-inputs, require: "len(inputs) == 2", instead: Use a chain of ADD.}]
  ARG_MAX:
    types: [{input: [float32, GpuByte], axis: int32, output: int32, opsets: 1-3}]
    rules: [gpu-computed-input, gpu-constant-axis]
  ATAN2: {family: gpu-binary, types: [{input1: GpuAnyFloat, input2: same, output: same, opsets: 1}]}
  AVERAGE_POOL_2D: {family: gpu-pooling, types: [{input: GpuReal, output: same, opsets: 1-2}]}
  BATCH_MATMUL:
    types:
      - {input1: [float32, int8], input2: same, output: same, opsets: 1-6}
      - {input1: float32, input2: int8, output: float32, opsets: 1-6}
  BITCAST:
    family: gpu-unary
    types: [{input: GpuAny, output: GpuAny, opsets: 1}]
  CAST: {family: gpu-unary, types: [{input: GpuAny, output: GpuAny, opsets: 1-10}]}
  CEIL: {family: gpu-unary, types: [{input: float32, output: same, opsets: 1}]}
  CONCATENATION:
    types: [{inputs: [GpuNumber, uint32, bool], output: same, opsets: 1-6}]
    rules:
      - {id: constant-type, each: inputs, when: "tensor.constant", require: "tensor.dtype in GpuConstant"}
  CONV_2D:
    types:
      - {input: float32, filter: [float32, GpuByte, int4], bias: float32, output: same, opsets: 1-6}
      - {input: int8, filter: [int8, int4], bias: int32, output: same, opsets: 1-6}
      - {input: uint8, filter: uint8, bias: int32, output: same, opsets: 1-6}
    rules: [gpu-computed-input, gpu-activation]
  COS: {family: gpu-unary, types: [{input: GpuFloat, output: same, opsets: 1-2}]}
  CUMSUM:
    types: [{input: float32, axis: int32, output: same, opsets: 1}]
    rules: [gpu-constant-axis]
  DEPTH_TO_SPACE:
    family: gpu-unary
    types: [{input: [float32, GpuByte], output: same, opsets: 1-2}]
    rules: [{id: real-blocks, require: "block_size >= 2"}]
  DEPTHWISE_CONV_2D:
    types:
      - {input: float32, filter: [float32, int8], bias: float32, output: same, opsets: 1-6}
      - {input: int8, filter: [int8, int4], bias: int32, output: same, opsets: 1-6}
      - {input: uint8, filter: uint8, bias: int32, output: same, opsets: 1-6}
    rules:
      - gpu-activation
      - {id: stated-multiplier, require: "filter.shape[-1] == input.shape[-1] * depth_multiplier"}
  DEQUANTIZE:
    types: [{input: GpuByte, output: float32, opsets: 1-6}]
    rules:
      - {id: one-scale, when: "not input.constant", require: "input.scale_count == 1"}
      - {id: constant-weights, when: "input.constant", require: "input.scale_count >= 1 and input.rank >= 2"}
  DIV:
    family: gpu-binary
    types: [{input1: GpuNumber, input2: same, output: same, opsets: 1-2}]
    rules: [gpu-activation]
  DYNAMIC_UPDATE_SLICE:
    types: [{input: GpuAny, update: same, start_indices: int32, output: same, opsets: 1-6}]
    rules:
      - {id: computed-start, require: "not start_indices.constant"}
      - {id: no-scalar, require: "input.rank >= 1"}
  ELU: {family: gpu-unary, types: [{input: GpuReal, output: same, opsets: 1}]}
  EMBEDDING_LOOKUP:
    types:
      - {lookup: int32, value: [float32, int8, int4, int2], output: float32, opsets: 1-6}
      - {lookup: int32, value: int8, output: int8, opsets: 1-6}
  EQUAL: {family: gpu-binary, types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool, opsets: 1-2}]}
  EXP: {family: gpu-unary, types: [{input: [GpuReal, bfloat16], output: same, opsets: 1-2}]}
  FLOOR: {family: gpu-unary, types: [{input: GpuAnyFloat, output: same, opsets: 1}]}
  FLOOR_DIV: {family: gpu-binary, types: [{input1: [float32, int8, int16, int32], input2: same, output: same, opsets: 1-3}]}
  FLOOR_MOD: {family: gpu-binary, types: [{input1: [float32, int8, int16, int32], input2: same, output: same, opsets: 1-2}]}
  FULLY_CONNECTED:
    types:
      - {input: float32, filter: [GpuFloat, int8, int4, int2], bias: float32, output: same, opsets: 1-17}
      - {input: int8, filter: [int8, int4, int2], bias: int32, output: same, opsets: 1-17}
    rules:
      - gpu-computed-input
      - gpu-activation
      - {id: plain-weights, require: "weights_format == 'DEFAULT'"}
  GATHER:
    types: [{input: [GpuNumber, bool], indices: int32, output: same, opsets: 1-8}]
    rules:
      - {id: list-of-indices, require: "indices.rank == 1", instead: "Flatten the indices, and reshape the result."}
      - {id: computed-operand, require: "not (input.constant and indices.constant)"}
  GELU: {family: gpu-unary, types: [{input: GpuReal, output: same, opsets: 1-3}]}
  GREATER: {family: gpu-binary, types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool, opsets: 1-3}]}
  GREATER_EQUAL: {family: gpu-binary, types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool, opsets: 1-2}]}
  HARD_SWISH: {family: gpu-unary, types: [{input: GpuReal, output: same, opsets: 1}]}
  LEAKY_RELU: {family: gpu-unary, types: [{input: GpuReal, output: same, opsets: 1-2}]}
  LESS: {family: gpu-binary, types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool, opsets: 1-2}]}
  LESS_EQUAL: {family: gpu-binary, types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool, opsets: 1-2}]}
  LOG: {family: gpu-unary, types: [{input: [float32, int8], output: same, opsets: 1-2}]}
  LOGICAL_AND: {family: gpu-binary, types: [{input1: bool, input2: same, output: same, opsets: 1}]}
  LOGICAL_NOT: {family: gpu-unary, types: [{input: bool, output: same, opsets: 1}]}
  LOGICAL_OR: {family: gpu-binary, types: [{input1: bool, input2: same, output: same, opsets: 1}]}
  LOGISTIC: {family: gpu-unary, types: [{input: [GpuReal, bfloat16], output: same, opsets: 1-2}]}
  MAX_POOL_2D: {family: gpu-pooling, types: [{input: GpuReal, output: same, opsets: 1-2}]}
  MAXIMUM: {family: gpu-binary, types: [{input1: GpuNumber, input2: same, output: same, opsets: 1-4}]}
  MEAN: {family: gpu-reduction, types: [{input: [float32, GpuByte], axis: int32, output: same, opsets: 1-3}]}
  MINIMUM: {family: gpu-binary, types: [{input1: GpuNumber, input2: same, output: same, opsets: 1-4}]}
  MIRROR_PAD:
    family: gpu-padding
    types: [{input: GpuReal, paddings: int32, output: same, opsets: 1-3}]
    rules: [{id: reflection, require: "mode == 'REFLECT'"}]
  MUL:
    family: gpu-binary
    types: [{input1: GpuNumber, input2: same, output: same, opsets: 1-8}]
    rules: [gpu-activation]
  NEG: {family: gpu-unary, types: [{input: GpuNumber, output: same, opsets: 1}]}
  NOT_EQUAL: {family: gpu-binary, types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool, opsets: 1-2}]}
  ONE_HOT:
    types: [{indices: int32, depth: int32, on_value: [float32, GpuByte], off_value: same as on_value, output: same as on_value, opsets: 1}]
    rules:
      - {id: last-axis, require: "axis == -1 or (indices.rank >= 1 and axis == indices.shape[-1])"}
  PACK:
    types: [{inputs: GpuAny, output: same, opsets: 1-5}]
  PAD: {family: gpu-padding, types: [{input: GpuAny, paddings: int32, constant_values: none, output: same, opsets: 1-5}]}
  PADV2:
    family: gpu-padding
    types: [{input: GpuAny, paddings: int32, constant_values: same, output: same, opsets: 1-5}]
    rules:
      - {id: constant-filling, require: "constant_values.constant and constant_values.dtype in [float32, float16, int8, uint8, int32]"}
  POW: {family: gpu-binary, types: [{input1: float32, input2: same, output: same, opsets: 1}]}
  PRELU:
    types: [{input: GpuReal, alpha: same, output: same, opsets: 1}]
    rules:
      - {id: constant-alpha, require: "alpha.constant"}
  QUANTIZE:
    family: gpu-unary
    types: [{input: GpuReal, output: GpuByte, opsets: 1-4}]
    rules: [{id: one-scale, require: "output.scale_count == 1"}]
  REDUCE_ALL: {family: gpu-reduction, types: [{input: bool, axis: int32, output: same, opsets: 1}]}
  REDUCE_ANY: {family: gpu-reduction, types: [{input: bool, axis: int32, output: same, opsets: 1}]}
  REDUCE_MAX: {family: gpu-reduction, types: [{input: [float32, GpuInteger], axis: int32, output: same, opsets: 1-3}]}
  REDUCE_MIN: {family: gpu-reduction, types: [{input: [float32, GpuInteger], axis: int32, output: same, opsets: 1-3}]}
  REDUCE_PROD: {family: gpu-reduction, types: [{input: [float32, GpuInteger], axis: int32, output: same, opsets: 1-2}]}
  RELU: {family: gpu-unary, types: [{input: GpuReal, output: same, opsets: 1-2}]}
  RELU6: {family: gpu-unary, types: [{input: GpuReal, output: same, opsets: 1-2}]}
  RELU_0_TO_1: {family: gpu-unary, types: [{input: GpuReal, output: same, opsets: 1}]}
  RELU_N1_TO_1: {family: gpu-unary, types: [{input: GpuReal, output: same, opsets: 1}]}
  RESHAPE:
    types: [{input: GpuAny, shape: GpuIndex, output: same, opsets: 1}]
    rules: [{id: constant-shape, require: "shape.constant"}]
  RESIZE_BILINEAR:
    family: gpu-unary
    types: [{input: GpuReal, size: int32, output: same, opsets: 1-3}]
    rules: [{id: constant-size, require: "size.constant"}]
  RESIZE_NEAREST_NEIGHBOR:
    family: gpu-unary
    types: [{input: GpuReal, size: int32, output: same, opsets: 1-3}]
    rules: [{id: constant-size, require: "size.constant"}]
  REVERSE_V2:
    types: [{input: [GpuNumber, bool], axis: int32, output: same, opsets: 1-4}]
    rules: [gpu-computed-input, gpu-constant-axis]
  RIGHT_SHIFT: {family: gpu-binary, types: [{input1: [GpuFloat, GpuInteger], input2: same, output: same, opsets: 1}]}
  ROUND: {family: gpu-unary, types: [{input: GpuAnyFloat, output: same, opsets: 1}]}
  RSQRT: {family: gpu-unary, types: [{input: [float32, int8], output: same, opsets: 1-2}]}
  SELECT: {family: gpu-selection, types: [{condition: bool, input1: GpuAny, input2: same as input1, output: same as input1, opsets: 1}]}
  SELECT_V2: {family: gpu-selection, types: [{condition: bool, input1: GpuAny, input2: same as input1, output: same as input1, opsets: 1}]}
  SIGN: {family: gpu-unary, types: [{input: GpuNumber, output: same, opsets: 1-2}]}
  SIN: {family: gpu-unary, types: [{input: GpuFloat, output: same, opsets: 1-2}]}
  SLICE:
    family: gpu-unary
    types: [{input: GpuAny, begin: int32, size: int32, output: same, opsets: 1-8}]
    rules: [{id: constant-bounds, require: "begin.constant and size.constant"}]
  SOFTMAX:
    family: gpu-unary
    types: [{input: GpuReal, output: same, opsets: 1-4}]
    rules: [{id: unit-beta, require: "beta == 1", instead: Multiply the input by beta.}]
  SPACE_TO_DEPTH:
    family: gpu-unary
    types: [{input: [float32, GpuByte], output: same, opsets: 1-2}]
    rules: [{id: real-blocks, require: "block_size >= 2"}]
  SPLIT:
    types: [{axis: int32, input: [float32, GpuByte], outputs: same as input, opsets: 1-5}]
    rules: [gpu-constant-axis]
  SPLIT_V:
    family: gpu-unary
    types: [{input: [float32, GpuByte], size_splits: GpuIndex, axis: int32, outputs: same, opsets: 1-3}]
    rules: [gpu-constant-axis, {id: constant-sizes, require: "size_splits.constant"}]
  SQRT: {family: gpu-unary, types: [{input: [float32, int8], output: same, opsets: 1-2}]}
  SQUARE: {family: gpu-unary, types: [{input: float32, output: same, opsets: 1}]}
  SQUARED_DIFFERENCE: {family: gpu-binary, types: [{input1: GpuReal, input2: same, output: same, opsets: 1-2}]}
  STRIDED_SLICE:
    types: [{input: GpuAny, begin: int32, end: int32, strides: int32, output: same, opsets: 1-2}]
    rules:
      - {id: constant-bounds, require: "begin.constant and end.constant and strides.constant"}
      - {id: forwards, when: "strides.constant", require: "all(x >= 1 for x in strides.values)"}
      - {id: same-rank, require: "ellipsis_mask == 0 and new_axis_mask == 0 and shrink_axis_mask == 0", instead: Follow it by a RESHAPE.}
  SUB:
    family: gpu-binary
    types: [{input1: GpuNumber, input2: same, output: same, opsets: 1-2}]
    rules: [gpu-activation]
  SUM: {family: gpu-reduction, types: [{input: [GpuFloat, GpuInteger], axis: int32, output: same, opsets: 1-3}]}
  TANH: {family: gpu-unary, types: [{input: [GpuReal, bfloat16], output: same, opsets: 1-2}]}
  TILE:
    family: gpu-unary
    types: [{input: [GpuFloat, GpuInteger], multiples: GpuIndex, output: same, opsets: 1-3}]
    rules: [{id: constant-multiples, require: "multiples.constant"}]
  TOPK_V2:
    family: gpu-unary
    types: [{input: GpuReal, k: int32, values: same, indices: int32, opsets: 1}]
    rules: [{id: constant-k, require: "k.constant"}]
  TRANSPOSE:
    types: [{input: GpuAny, perm: int32, output: same, opsets: 1-9}]
    rules: [{id: constant-perm, require: "perm.constant"}, {id: two-axes, require: "input.rank >= 2"}]
  TRANSPOSE_CONV:
    types:
      - {output_shape: int32, filter: [float32, int8], input: float32, bias: float32, output: float32, opsets: 1-3}
      - {output_shape: int32, filter: GpuByte, input: same as filter, bias: int32, output: same as filter, opsets: 1-3}
    rules:
      - {id: constant-bias, require: "bias.constant"}
  UNPACK:
    types: [{input: GpuReal, outputs: same, opsets: 1-6}]
