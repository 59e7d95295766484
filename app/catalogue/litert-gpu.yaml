# What LiteRT's GPU accelerator takes, as measured with its WebGPU back end on a software device.
# docs/litert.md has the method. A rule that is `once_accepted` is one that the accelerator notices only after it has
# taken the node: the model then does not load, or the process ends.
format: 1
dialect: tflite
targets:
  litert-gpu-2.5:
    summary: The GPU accelerator of LiteRT 2.5 takes it.
    evidence: {version: "2.5.1", seed: 60417, cases: 1000, agreement: 1.0, note: On a software device.}
    falls_back_to: litert-2.5
    unlisted: fallback
    requires: {float16: fp16}
    # Those that it leaves although the CPU has them.
    refused_opsets:
      {AVERAGE_POOL_2D: 3+, CONCATENATION: 7+, CONV_2D: 7+, DEPTHWISE_CONV_2D: 7+, DEQUANTIZE: 7+, EQUAL: 3+,
       FULLY_CONNECTED: 18+, GREATER_EQUAL: 3+, LESS: 3+, LOGISTIC: 3+, MAX_POOL_2D: 3+, NOT_EQUAL: 3+, PAD: 6+,
       PADV2: 6+, QUANTIZE: 5+, RELU: 3+, RELU6: 3+, RESIZE_BILINEAR: 4+, RESIZE_NEAREST_NEIGHBOR: 4+, RSQRT: 3+,
       SELECT: 2+, SELECT_V2: 2+, STRIDED_SLICE: 3+, SUB: 3+, TANH: 3+, TOPK_V2: 2+, TRANSPOSE_CONV: 4+}
    graph:
      fixes_varying: all
      absorbs: [{op: DEQUANTIZE, types: [float16], leaves_with: node}]
      partitions: {most: 1}
      offers_to: litert-xnnpack-2.5
      # Each node is first prepared by its CPU kernel, which notices these only when it runs.
      needs_fallback: true
      despite:
        [types, usable-scale, SQUARED_DIFFERENCE/has-scale, AVERAGE_POOL_2D/activation-needs-scale, value-quantization,
         REDUCE_MAX/same-quantization, REDUCE_MIN/same-quantization, REVERSE_V2/neighbouring-axes,
         DEPTHWISE_CONV_2D/has-bias]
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
  # A constant operand has one of these types, or is a quantized GpuByte.
  GpuPlain: [GpuFloat, int32, bool]
  GpuIndex: [int32, int64]

common_rules:
  - {id: four-axes, each: inputs, require: "tensor.rank <= 4", instead: Merge or drop axes around it.}
  - id: not-empty
    each: inputs
    when: "not tensor.constant"
    require: "tensor.size > 0"
    once_accepted: true
    because: the accelerator takes the node and then cannot hold the tensor, which mostly ends the process

rule_sets:
  gpu-computed-input:
    - {id: computed-input, require: "not input.constant", instead: Fold the node into a constant.}
  gpu-unchecked-input:
    - id: computed-input
      require: "not input.constant"
      once_accepted: true
      because: &crash the accelerator takes the node and then ends the process
      instead: Fold the node into a constant.
  gpu-constants:
    - id: constant-type
      each: inputs
      when: "tensor.constant"
      require: "tensor.dtype in GpuPlain or (tensor.dtype in GpuByte and tensor.scale > 0)"
  gpu-unchecked-constants:
    - id: constant-type
      each: inputs
      when: "tensor.constant"
      require: "tensor.dtype in GpuPlain or (tensor.dtype in GpuByte and tensor.scale > 0)"
      once_accepted: true
      because: *crash
  gpu-weights:
    - {id: filter-one-scale, when: "not filter.constant", require: "filter.scale_count <= 1"}
    - {id: two-computed-inputs, require: "input.constant or filter.constant or bias.constant", because: the GPU takes at most two inputs that are no constants, instead: Add the bias with an ADD.}
    - {id: constant-integer-bias, when: "bias.dtype == int32", require: "bias.constant"}
    - id: bias-scale
      when: "bias.dtype == int32"
      require: "bias.scale > 0"
      once_accepted: true
      because: *crash
  gpu-more-axes:
    - {id: four-output-axes, require: "output.rank <= 4"}
  gpu-constant-input:
    - id: constant-input-type
      when: "input.constant"
      require: "input.dtype in GpuPlain or (input.dtype in GpuByte and input.scale > 0)"
  gpu-convolution:
    - id: filter-scale
      when: "filter.constant and filter.dtype not in GpuFloat"
      require: "filter.scale > 0"
      once_accepted: true
      because: *crash
    - id: constant-bias
      when: "filter.constant and not input.constant"
      require: "bias.constant"
      once_accepted: true
      because: *crash
      instead: Add the bias with an ADD.
  gpu-activation:
    - {id: no-sign-activation, require: "fused_activation_function != 'SIGN_BIT'"}
  gpu-constant-axis:
    - {id: constant-axis, require: "axis.constant"}

families:
  gpu-unary:
    rules: [gpu-computed-input]
  gpu-activation-function:
    family: gpu-unary
    warnings:
      - &plain-bytes
        id: plain-bytes
        when: "input.dtype in GpuByte and input.scale == 0"
        effect: &unwritten its shader does not compile, and the output is never written.
  gpu-binary:
    rules:
      - id: constant-scalar-type
        each: inputs
        when: "tensor.constant and tensor.size == 1 and input1.constant != input2.constant"
        require: "tensor.dtype in [float32, float16, int32] or (tensor.dtype in GpuByte and tensor.scale > 0)"
        because: the GPU reads a constant scalar only as a float, an int32 or a quantized byte
      - gpu-unchecked-constants
      - id: no-computed-scalar
        when: "not input1.constant and not input2.constant and input1.rank != input2.rank"
        require: "input1.rank >= 1 and input2.rank >= 1"
        because: the GPU broadcasts a scalar only if it is a constant
        instead: Reshape the scalar to one axis.
      - id: constants-same-rank
        when: "input1.constant and input2.constant"
        require: "input1.rank == input2.rank"
      - id: constants-type
        when: "input1.constant and input2.constant"
        require: "input1.dtype in GpuPlain or (input1.dtype in GpuByte and input1.scale > 0)"
    warnings:
      - id: quantized-ranks
        when: >-
          output.dtype in GpuByte and input1.scale > 0 and input1.rank != input2.rank
          and not input1.constant and not input2.constant
        effect: *unwritten
      - id: integer-broadcast
        when: >-
          input1.dtype in [int32, bool] and input1.constant != input2.constant
          and input1.rank != input2.rank and min(input1.size, input2.size) > 1
        effect: the constant is broadcast along the wrong axes.
  gpu-arithmetic:
    family: gpu-binary
    rules: [gpu-activation]
    warnings:
      - &tanh
        id: tanh-activation
        when: "fused_activation_function == 'TANH'"
        effect: the GPU applies it and the CPU does not, so their results differ.
      - id: integer-activation
        when: >-
          fused_activation_function in ['RELU', 'RELU6', 'RELU_N1_TO_1']
          and (input1.dtype in [int16, int32] or (input1.dtype in GpuByte and input1.scale == 0))
        effect: *unwritten
      - id: sixteen-bit-scales
        when: "input1.dtype == int16 and input1.scale > 0"
        effect: it computes on the stored integers, and ignores their scales.
      - {id: bfloat16-activation, when: "input1.dtype == bfloat16 and fused_activation_function != 'NONE'", effect: *unwritten}
  gpu-order:
    family: gpu-binary
    types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool}]
    warnings: [{id: truth-values, when: "input1.dtype == bool", effect: *unwritten}]
  gpu-reduction:
    rules: [gpu-constant-axis, gpu-constant-input]
  gpu-padding:
    rules:
      - {id: constant-paddings, require: "paddings.constant"}
      - {id: three-axes, require: "input.rank >= 3"}
      - {id: no-cropping, when: "paddings.constant", require: "all(x >= 0 for x in paddings.values)"}
      - gpu-constant-input
    warnings:
      - id: three-axes-shifted
        when: "input.rank == 3 and paddings.constant and (input.shape[0] > 1 or paddings.values[:2] != [0, 0])"
        effect: it pads the wrong axes, and the values are wrong.
      - id: no-real-type
        when: >-
          input.dtype not in GpuFloat and not (input.dtype in GpuByte and input.scale > 0)
          and paddings.constant and (input.shape[-1] % 4 != 0 or paddings.values[-2:] != [0, 0])
        effect: *unwritten
  gpu-pooling:
    rules: [gpu-computed-input, gpu-activation]
    warnings:
      - *tanh
      - {id: plain-bytes, when: "input.dtype in GpuByte and input.scale == 0", effect: "the values are wrong, or never written."}
  gpu-selection:
    rules:
      - id: whole-or-scalar
        require: >-
          (input1.shape == output.shape or (input1.rank <= 1 and input1.size == 1))
          and (input2.shape == output.shape or (input2.rank <= 1 and input2.size == 1))
      - gpu-unchecked-constants
      - id: condition-rows
        when: "condition.rank == 2 and input1.rank > 2"
        require: "condition.shape[0] == 1 or input1.shape[0] > 1"
        instead: Give the condition as many axes as the output.
        once_accepted: true
        because: &shader the accelerator takes the node and then cannot make its shader

operators:
  ABS: {family: gpu-unary, types: [{input: [float32, int8, int16, int32], output: same}]}
  ADD: {family: gpu-arithmetic, types: [{input1: GpuNumber, input2: same, output: same}]}
  ADD_N:
    types: [{inputs: GpuReal, output: same}]
    rules: [{id: two-inputs, require: "len(inputs) == 2", instead: Use a chain of ADD.}]
  ARG_MAX:
    types: [{input: [float32, GpuByte, int32, bool], axis: int32, output: int32}]
    rules: [gpu-computed-input, gpu-constant-axis]
    warnings:
      - {id: truth-values, when: "input.dtype == bool", effect: *unwritten}
  ATAN2:
    family: gpu-binary
    types: [{input1: GpuAnyFloat, input2: same, output: same}]
    warnings:
      - id: unlike-operands
        when: "input1.shape != input2.shape"
        effect: the values are wrong, or the run fails.
  AVERAGE_POOL_2D: {family: gpu-pooling, types: [{input: GpuReal, output: same}]}
  BATCH_MATMUL:
    types:
      - {input1: [float32, int8], input2: same, output: same}
      - {input1: float32, input2: int8, output: float32}
    rules:
      - {id: computed-input1, require: "not input1.constant"}
      - {id: input2-one-scale, when: "not input2.constant", require: "input2.scale_count <= 1"}
      - id: same-batches
        when: "not (input2.constant and input2.rank == 2)"
        require: "product(input1.shape[:-2]) == product(input2.shape[:-2]) == product(broadcast(input1.shape[:-2], input2.shape[:-2]))"
        because: the GPU does not broadcast batches, unless input2 is a constant matrix
        instead: Tile the smaller operand.
    warnings:
      - id: batched-scales
        when: "input2.scale_count > 1 and input2.rank > 2"
        effect: the values are wrong.
  BITCAST:
    warnings: [{id: other-width, when: "input.bits != output.bits", effect: "the values are wrong, or the run fails."}]
    family: gpu-unary
    types: [{input: GpuAny, output: GpuAny}]
    rules:
      - gpu-more-axes
      - id: no-byte-to-byte
        require: "input.bits > 8 or output.bits > 8"
        once_accepted: true
        because: *shader
  CAST: {family: gpu-unary, types: [{input: GpuAny, output: GpuAny}]}
  CEIL: {family: gpu-unary, types: [{input: float32, output: same}]}
  CONCATENATION:
    types: [{inputs: [GpuNumber, uint32, bool], output: same}]
    rules: [gpu-constants]
    warnings:
      - id: one-input
        when: "len(inputs) == 1"
        effect: *unwritten
  CONV_2D:
    types:
      - {input: float32, filter: [GpuReal, int4], bias: float32, output: same}
      - {input: int8, filter: [int8, int4], bias: int32, output: same}
      - {input: uint8, filter: uint8, bias: int32, output: same}
    rules: [gpu-computed-input, gpu-activation, gpu-weights, gpu-convolution]
    warnings:
      - *tanh
      - id: quantized-one-by-one
        when: >-
          filter.constant and filter.dtype in [int8, int4] and filter.shape[1:3] == [1, 1]
          and (stride_h > 1 or stride_w > 1 or filter.shape[3] != input.shape[3])
        effect: it is computed as a FULLY_CONNECTED, without its strides and groups.
      - &unscaled {id: unscaled-output, when: "output.dtype in GpuByte and output.scale == 0", effect: *unwritten}
  COS: {family: gpu-unary, types: [{input: GpuFloat, output: same}]}
  CUMSUM:
    types: [{input: float32, axis: int32, output: same}]
    rules:
      - gpu-constant-axis
      - gpu-unchecked-input
      - id: axis-from-front
        when: "axis.constant"
        require: "axis.values[0] >= input.rank - 4"
        instead: Count the axis from the front.
        once_accepted: true
        because: *crash
    warnings:
      - id: options-ignored
        when: "exclusive or reverse"
        effect: it always sums forwards, and includes each value itself.
      - id: wrong-axis
        when: "axis.constant and (axis.values[0] < 0 or (axis.values[0] == 0 and (input.rank < 4 or input.shape[0] == 1)))"
        effect: it sums along another axis, or not at all.
  DEPTH_TO_SPACE:
    family: gpu-unary
    types: [{input: [float32, GpuByte], output: same}]
    rules: [{id: real-blocks, require: "block_size >= 2"}]
  DEPTHWISE_CONV_2D:
    types:
      - {input: float32, filter: [float32, int8, int4], bias: float32, output: same}
      - {input: int8, filter: [int8, int4], bias: int32, output: same}
      - {input: uint8, filter: uint8, bias: int32, output: same}
    rules:
      - gpu-activation
      - {id: stated-multiplier, require: "filter.shape[-1] == input.shape[-1] * depth_multiplier", instead: Set depth_multiplier to the filter's channels over the input's.}
      - gpu-computed-input
      - gpu-weights
      - gpu-convolution
      - id: computed-filter-multiplier
        when: "not filter.constant"
        require: "depth_multiplier == 1"
        once_accepted: true
        because: *crash
    warnings:
      - *tanh
      - id: one-by-one-multiplier
        when: "filter.shape[1] * filter.shape[2] == 1 and depth_multiplier > 1 and input.shape[-1] > 1"
        effect: the weights are read in the wrong order.
      - *unscaled
  DEQUANTIZE:
    types: [{input: [GpuByte, float16], output: GpuFloat}]
    rules:
      - {id: one-scale, when: "not input.constant", require: "input.scale_count == 1 and input.scale > 0"}
      - {id: constant-weights, when: "input.constant and input.dtype != float16", require: "input.scale > 0 and input.rank >= 2"}
  DIV: {family: gpu-arithmetic, types: [{input1: GpuNumber, input2: same, output: same}]}
  DYNAMIC_UPDATE_SLICE:
    types: [{input: GpuAny, update: same, start_indices: int32, output: same}]
    rules:
      - {id: computed-start, require: "not start_indices.constant"}
      - {id: no-scalar, require: "input.rank >= 1"}
      - id: computed-operands
        require: "not input.constant and not update.constant"
        once_accepted: true
        because: *crash
    warnings:
      - id: fewer-axes
        when: "input.rank < 4 and update.shape[0] < input.shape[0]"
        effect: the start along the first axis is taken as 0.
  ELU: {family: gpu-activation-function, types: [{input: GpuReal, output: same}]}
  EMBEDDING_LOOKUP:
    types:
      - {lookup: int32, value: [float32, int8, int4, int2], output: float32}
      - {lookup: int32, value: [int8, int4, int2], output: int8}
    rules:
      - {id: constant-floats, when: "value.dtype == float32", require: "value.constant"}
      - id: quantized-table
        when: "value.dtype != float32"
        require: "value.scale > 0 and (value.rank == 2 or (value.rank == 4 and value.shape[1:3] == [1, 1]))"
      - id: constant-table
        require: "value.constant and value.rank == 2 and not lookup.constant"
        once_accepted: true
        because: *crash
    warnings:
      - id: one-scale
        when: "value.scale_count == 1 and value.shape[0] > 1"
        effect: every row but the first is read as zeros.
  EQUAL: {family: gpu-binary, types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool}]}
  EXP: {family: gpu-activation-function, types: [{input: [GpuReal, bfloat16], output: same}]}
  FLOOR: {family: gpu-unary, types: [{input: GpuAnyFloat, output: same}]}
  FLOOR_DIV: {family: gpu-binary, types: [{input1: [float32, int8, int16, int32], input2: same, output: same}]}
  FLOOR_MOD: {family: gpu-binary, types: [{input1: [float32, int8, int16, int32], input2: same, output: same}]}
  FULLY_CONNECTED:
    types:
      - {input: float32, filter: [float32, int8, int4, int2], bias: float32, output: same}
      - {input: int8, filter: [int8, int4, int2], bias: int32, output: same}
    rules:
      - gpu-computed-input
      - gpu-activation
      - {id: plain-weights, require: "weights_format == 'DEFAULT'"}
      - {id: two-computed-inputs, require: "filter.constant or bias.constant"}
      - {id: constant-integer-bias, when: "bias.dtype == int32", require: "bias.constant"}
      - id: bias-scale
        when: "bias.dtype == int32 and filter.constant"
        require: "bias.scale > 0"
        once_accepted: true
        because: *crash
      - id: filter-one-scale
        when: "not filter.constant"
        require: "filter.scale_count <= 1"
        once_accepted: true
        because: *crash
      - gpu-convolution
      - id: quantized-rows
        when: "filter.constant and filter.dtype != float32 and not keep_num_dims and input.rank > 2 and input.shape[0] == 1"
        require: "input.size <= 8 * input.shape[-1] or input.size == filter.shape[-1]"
        instead: Reshape the input to two axes first.
        once_accepted: true
        because: *shader
    warnings:
      - *tanh
      - id: bias-ignored
        when: "not filter.constant and present(bias)"
        effect: the bias is not added.
      - id: quantized-flattening
        when: "filter.dtype not in GpuFloat and input.rank > 2 and not keep_num_dims and input.size != input.shape[0] * input.shape[-1]"
        effect: the values are wrong. Reshape the input to two axes first.
      - id: one-axis
        when: "input.rank == 1 and input.size > 1"
        effect: it takes the axis for the batch, and the values are wrong.
      - id: flattening
        when: "input.shape[-1] != filter.shape[-1]"
        effect: the values are wrong. Reshape the input to two axes first.
      - *unscaled
  GATHER:
    types: [{input: [GpuNumber, bool], indices: int32, output: same}]
    rules:
      - {id: list-of-indices, require: "indices.rank == 1", instead: "Flatten the indices, and reshape the result."}
      - {id: computed-operand, require: "not (input.constant and indices.constant)"}
      - gpu-unchecked-constants
  GELU: {family: gpu-activation-function, types: [{input: GpuReal, output: same}]}
  GREATER: {family: gpu-order}
  GREATER_EQUAL: {family: gpu-order}
  HARD_SWISH: {family: gpu-activation-function, types: [{input: GpuReal, output: same}]}
  LEAKY_RELU:
    family: gpu-activation-function
    types: [{input: GpuReal, output: same}]
    warnings:
      - id: steep-slope
        when: "alpha > 1"
        effect: negative values are left as they are.
  LESS: {family: gpu-order}
  LESS_EQUAL: {family: gpu-order}
  LOG: {family: gpu-unary, types: [{input: [float32, int8], output: same}]}
  LOGICAL_AND: {family: gpu-binary, types: [{input1: bool, input2: same, output: same}]}
  LOGICAL_NOT: {family: gpu-unary, types: [{input: bool, output: same}]}
  LOGICAL_OR: {family: gpu-binary, types: [{input1: bool, input2: same, output: same}]}
  LOGISTIC:
    family: gpu-unary
    types: [{input: [GpuReal, bfloat16], output: same}]
    warnings:
      - &bfloat16 {id: bfloat16, when: "input.dtype == bfloat16", effect: *unwritten}
  MAX_POOL_2D: {family: gpu-pooling, types: [{input: GpuReal, output: same}]}
  MAXIMUM: {family: gpu-binary, types: [{input1: GpuNumber, input2: same, output: same}]}
  MEAN:
    family: gpu-reduction
    types: [{input: [float32, GpuByte], axis: int32, output: same}]
    warnings: [*plain-bytes]
  MINIMUM: {family: gpu-binary, types: [{input1: GpuNumber, input2: same, output: same}]}
  MIRROR_PAD:
    family: gpu-padding
    types: [{input: GpuReal, paddings: int32, output: same}]
    rules: [{id: reflection, require: "mode == 'REFLECT'"}]
  MUL: {family: gpu-arithmetic, types: [{input1: GpuNumber, input2: same, output: same}]}
  NEG: {family: gpu-unary, types: [{input: GpuNumber, output: same}]}
  NOT_EQUAL: {family: gpu-binary, types: [{input1: [GpuAny, -bfloat16], input2: same, output: bool}]}
  ONE_HOT:
    types: [{indices: int32, depth: int32, on_value: [float32, GpuByte], off_value: same as on_value, output: same as on_value}]
    rules:
      - gpu-more-axes
      - {id: last-axis, require: "axis == -1 or (indices.rank >= 1 and axis == indices.shape[-1])"}
      - id: constant-values
        require: "on_value.constant and off_value.constant and not indices.constant"
        once_accepted: true
        because: *crash
    warnings:
      - id: bytes-as-floats
        when: "on_value.dtype in GpuByte"
        effect: it reads on_value and off_value as float32, and the values are wrong.
  PACK:
    types: [{inputs: [GpuAny, -float16, -bfloat16, -uint16, -bool], output: same}]
    rules: [gpu-more-axes, gpu-unchecked-constants]
  PAD: {family: gpu-padding, types: [{input: GpuAny, paddings: int32, constant_values: none, output: same}]}
  PADV2:
    family: gpu-padding
    types: [{input: GpuAny, paddings: int32, constant_values: same, output: same}]
    rules:
      - {id: constant-filling, require: "constant_values.constant and constant_values.dtype in [float32, float16, int8, uint8, int32]"}
      - id: filling-scale
        when: "constant_values.dtype not in GpuFloat"
        require: "constant_values.scale > 0"
        once_accepted: true
        because: *crash
  POW: {family: gpu-binary, types: [{input1: float32, input2: same, output: same}]}
  PRELU:
    # The accelerator's first axis is always the batch.
    let:
      height: "input.shape[1] if input.rank == 4 else 1"
      width: "input.shape[-2] if input.rank >= 3 else 1"
      channels: "input.shape[-1] if input.rank >= 2 else 1"
    types: [{input: GpuReal, alpha: same, output: same}]
    rules:
      - {id: constant-alpha, require: "alpha.constant"}
      - id: alpha-shape
        require: >-
          alpha.size == channels if alpha.rank >= 1 and alpha.size == alpha.shape[-1]
          else alpha.rank >= 3 and alpha.size == product(alpha.shape[-3:]) and alpha.shape[-3:] == [height, width, channels]
        because: it takes one alpha for each channel, or one for each value of an image
        instead: Give alpha one value for each channel.
      - id: image-alpha-batch
        when: "alpha.rank >= 3 and alpha.size != alpha.shape[-1]"
        require: "input.shape[0] == 1"
        instead: Give alpha one value for each channel.
        once_accepted: true
        because: *shader
      - gpu-unchecked-input
      - gpu-unchecked-constants
  QUANTIZE:
    family: gpu-unary
    types: [{input: GpuReal, output: GpuByte}]
    rules: [{id: one-scale, require: "output.scale_count == 1 and output.scale > 0"}]
  REDUCE_ALL: {family: gpu-reduction, types: [{input: bool, axis: int32, output: same}]}
  REDUCE_ANY: {family: gpu-reduction, types: [{input: bool, axis: int32, output: same}]}
  REDUCE_MAX: {family: gpu-reduction, types: [{input: [float32, GpuInteger], axis: int32, output: same}]}
  REDUCE_MIN: {family: gpu-reduction, types: [{input: [float32, GpuInteger], axis: int32, output: same}]}
  REDUCE_PROD: {family: gpu-reduction, types: [{input: [float32, GpuInteger], axis: int32, output: same}]}
  RELU: {family: gpu-activation-function, types: [{input: GpuReal, output: same}]}
  RELU6: {family: gpu-activation-function, types: [{input: GpuReal, output: same}]}
  RELU_0_TO_1: {family: gpu-activation-function, types: [{input: GpuReal, output: same}]}
  RELU_N1_TO_1: {family: gpu-activation-function, types: [{input: GpuReal, output: same}]}
  RESHAPE:
    family: gpu-unary
    types: [{input: GpuAny, shape: GpuIndex, output: same}]
    rules: [gpu-more-axes, {id: constant-shape, require: "shape.constant"}]
  RESIZE_BILINEAR:
    family: gpu-unary
    types: [{input: GpuReal, size: int32, output: same}]
    rules: [{id: constant-size, require: "size.constant"}]
  RESIZE_NEAREST_NEIGHBOR:
    family: gpu-unary
    types: [{input: GpuReal, size: int32, output: same}]
    rules: [{id: constant-size, require: "size.constant"}]
  REVERSE_V2:
    types: [{input: [GpuNumber, bool], axis: int32, output: same}]
    rules: [gpu-computed-input, gpu-constant-axis]
  RIGHT_SHIFT:
    family: gpu-binary
    types: [{input1: [GpuFloat, GpuInteger], input2: same, output: same}]
    warnings:
      - id: no-integers
        when: "input1.dtype in GpuFloat or (input1.dtype in GpuByte and input1.scale > 0)"
        effect: *unwritten
  ROUND: {family: gpu-unary, types: [{input: GpuAnyFloat, output: same}]}
  RSQRT: {family: gpu-unary, types: [{input: [float32, int8], output: same}]}
  SELECT: {family: gpu-selection, types: [{condition: bool, input1: GpuAny, input2: same as input1, output: same as input1}]}
  SELECT_V2: {family: gpu-selection, types: [{condition: bool, input1: GpuAny, input2: same as input1, output: same as input1}]}
  SIGN: {family: gpu-unary, types: [{input: GpuNumber, output: same}]}
  SIN: {family: gpu-unary, types: [{input: GpuFloat, output: same}]}
  SLICE:
    family: gpu-unary
    types: [{input: GpuAny, begin: int32, size: int32, output: same}]
    rules: [{id: constant-bounds, require: "begin.constant and size.constant"}]
  SOFTMAX:
    family: gpu-unary
    types: [{input: GpuReal, output: same}]
    rules: [{id: unit-beta, require: "beta == 1", instead: Multiply the input by beta.}]
    warnings:
      - id: one-axis
        when: "input.rank == 1 and input.size > 1"
        effect: it takes the axis for the batch, and every value is 1.
  SPACE_TO_DEPTH:
    family: gpu-unary
    types: [{input: [float32, GpuByte], output: same}]
    rules: [{id: real-blocks, require: "block_size >= 2"}]
  SPLIT:
    types: [{axis: int32, input: [float32, GpuByte], outputs: same as input}]
    rules: [gpu-constant-axis, gpu-unchecked-input]
  SPLIT_V:
    family: gpu-unary
    types: [{input: [float32, GpuByte], size_splits: GpuIndex, axis: int32, outputs: same}]
    rules: [gpu-constant-axis, {id: constant-sizes, require: "size_splits.constant"}]
  SQRT: {family: gpu-unary, types: [{input: [float32, int8], output: same}]}
  SQUARE: {family: gpu-unary, types: [{input: float32, output: same}]}
  SQUARED_DIFFERENCE:
    family: gpu-binary
    types: [{input1: GpuReal, input2: same, output: same}]
    rules:
      - id: signed-scales
        each: tensors
        when: "tensor.dtype == int8"
        require: "tensor.scale > 0"
        once_accepted: true
        because: the process ends as the node is prepared
  STABLEHLO_SHIFT_LEFT:
    types: [{lhs: GpuInteger, rhs: same, output: same}]
    rules: [gpu-unchecked-constants]
    warnings:
      - {id: quantized, when: "lhs.dtype in GpuByte and lhs.scale > 0", effect: *unwritten}
  STRIDED_SLICE:
    let:
      same_rank: "ellipsis_mask == 0 and new_axis_mask == 0 and shrink_axis_mask == 0"
      left_out: "input.rank - begin.size"
      starts: >-
        [0 if i < left_out or begin_mask & 1 << i != 0
        else begin.values[i - left_out] + (input.shape[i] if begin.values[i - left_out] < 0 else 0) for i in range(input.rank)]
      stops: >-
        [input.shape[i] if i < left_out or end_mask & 1 << i != 0
        else end.values[i - left_out] + (input.shape[i] if end.values[i - left_out] < 0 else 0) for i in range(input.rank)]
      steps: "[1 if i < left_out else strides.values[i - left_out] for i in range(input.rank)]"
    types: [{input: GpuAny, begin: int32, end: int32, strides: int32, output: same}]
    rules:
      - {id: constant-bounds, require: "begin.constant and end.constant and strides.constant"}
      - {id: every-axis, require: "begin.size >= input.rank - 1"}
      - {id: forwards, when: "strides.constant", require: "all(x >= 1 for x in strides.values)"}
      - {id: no-offset, when: "offset and begin.constant", require: "all(x == 0 for x in begin.values)", instead: State the ends.}
      - {id: same-rank, require: "ellipsis_mask == 0 and new_axis_mask == 0 and shrink_axis_mask == 0", instead: Follow it by a RESHAPE.}
      - id: bounds-within-input
        when: "begin.constant and end.constant and strides.constant and same_rank and 0 <= left_out <= 1 and min(steps) >= 1"
        require: "[(stops[i] - starts[i] + steps[i] - 1) // steps[i] for i in range(input.rank)] == output.shape"
        because: it does not clip the bounds, and applies a list that is one short to the last axes
        instead: State a bound within the input for every axis.
  SUB: {family: gpu-arithmetic, types: [{input1: GpuNumber, input2: same, output: same}]}
  SUM: {family: gpu-reduction, types: [{input: [GpuFloat, GpuInteger], axis: int32, output: same}]}
  TANH:
    family: gpu-unary
    types: [{input: [GpuReal, bfloat16], output: same}]
    warnings:
      - *bfloat16
  TILE:
    family: gpu-unary
    types: [{input: [GpuFloat, GpuInteger], multiples: GpuIndex, output: same}]
    rules: [{id: constant-multiples, require: "multiples.constant"}]
  TOPK_V2:
    family: gpu-unary
    types: [{input: GpuReal, k: int32, values: same, indices: int32}]
    rules:
      - {id: constant-k, require: "k.constant"}
      - id: four-values
        require: "input.shape[-1] >= 4"
        once_accepted: true
        because: *crash
    warnings:
      - id: multiple-of-four
        when: "input.shape[-1] % 4 != 0"
        effect: the values are wrong.
      - id: bytes
        when: "input.dtype in GpuByte and (input.scale == 0 or input.rank == 1)"
        effect: *unwritten
  TRANSPOSE:
    family: gpu-unary
    types: [{input: GpuAny, perm: int32, output: same}]
    rules:
      - {id: constant-perm, require: "perm.constant"}
      - {id: two-axes, require: "input.rank >= 2"}
      - id: axes-from-front
        when: "perm.constant"
        require: "all(x >= 0 for x in perm.values)"
        instead: Count the axes from the front.
        once_accepted: true
        because: *crash
  TRANSPOSE_CONV:
    types:
      - {output_shape: int32, filter: [float32, int8], input: float32, bias: float32, output: float32}
      - {output_shape: int32, filter: GpuByte, input: same as filter, bias: int32, output: same as filter}
    rules:
      - gpu-weights
      - gpu-computed-input
      - {id: constant-bias, require: "bias.constant"}
      - {id: computed-filter-type, when: "not filter.constant", require: "filter.dtype == input.dtype"}
    warnings:
      - id: activation-ignored
        when: "fused_activation_function != 'NONE'"
        effect: the activation is not applied.
      - id: odd-output
        when: >-
          output_shape.constant and output_shape.values[1:3] != (
          [input.shape[1] * stride_h, input.shape[2] * stride_w] if padding == 'SAME'
          else [(input.shape[1] - 1) * stride_h + filter.shape[1], (input.shape[2] - 1) * stride_w + filter.shape[2]])
        effect: it computes an output of another size, and the values are wrong.
      - *unscaled
  UNPACK:
    types: [{input: GpuReal, outputs: same}]
    rules: [gpu-unchecked-input]
  # MediaPipe's operators. Their options are opaque bytes, and are not checked.
  CUSTOM:Convolution2DTransposeBias:
    inputs: {input: T, filter: T, bias: T}
    outputs: {output: T}
    types: [{T: float32}]
    rules: [{id: constant-weights, require: "filter.constant and bias.constant"}]
  CUSTOM:MaxPoolingWithArgmax2D:
    inputs: {input: T}
    outputs: {output: T, indices: I}
    types: [{T: float32, I: float32}]
  CUSTOM:MaxUnpooling2D:
    inputs: {input: T, indices: I}
    outputs: {output: T}
    types: [{T: float32, I: float32}]
  CUSTOM:Resampler:
    inputs: {input: T, warp: T}
    outputs: {output: T}
    types: [{T: float32}]
    rules: [{id: images, require: "input.rank == 4 and warp.rank == 4"}]
  # It depends on a name and options that a config cannot state.
  STABLEHLO_COMPOSITE: {types: [{inputs: GpuAny, outputs: GpuAny, outcome: unknown}]}
  # It never takes these.
  ARG_MIN: {types: []}
  ASSIGN_VARIABLE: {types: []}
  BATCH_TO_SPACE_ND: {types: []}
  BIDIRECTIONAL_SEQUENCE_LSTM: {types: []}
  BIDIRECTIONAL_SEQUENCE_RNN: {types: []}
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
  DENSIFY: {types: []}
  DILATE: {types: []}
  EMBEDDING_LOOKUP_SPARSE: {types: []}
  EXPAND_DIMS: {types: []}
  FAKE_QUANT: {types: []}
  FILL: {types: []}
  GATHER_ND: {types: []}
  HASHTABLE: {types: []}
  HASHTABLE_FIND: {types: []}
  HASHTABLE_IMPORT: {types: []}
  HASHTABLE_LOOKUP: {types: []}
  HASHTABLE_SIZE: {types: []}
  IF: {types: []}
  IMAG: {types: []}
  L2_NORMALIZATION: {types: []}
  L2_POOL_2D: {types: []}
  LOCAL_RESPONSE_NORMALIZATION: {types: []}
  LOG_SOFTMAX: {types: []}
  LSH_PROJECTION: {types: []}
  LSTM: {types: []}
  MATRIX_DIAG: {types: []}
  MATRIX_SET_DIAG: {types: []}
  MULTINOMIAL: {types: []}
  NON_MAX_SUPPRESSION_V4: {types: []}
  NON_MAX_SUPPRESSION_V5: {types: []}
  RANDOM_STANDARD_NORMAL: {types: []}
  RANDOM_UNIFORM: {types: []}
  RANGE: {types: []}
  RANK: {types: []}
  READ_VARIABLE: {types: []}
  REAL: {types: []}
  REDUCE_WINDOW: {types: []}
  REVERSE_SEQUENCE: {types: []}
  RFFT2D: {types: []}
  RNN: {types: []}
  SCATTER_ND: {types: []}
  SEGMENT_SUM: {types: []}
  SHAPE: {types: []}
  SKIP_GRAM: {types: []}
  SPACE_TO_BATCH_ND: {types: []}
  SPARSE_TO_DENSE: {types: []}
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
  STABLEHLO_SLICE: {types: []}
  STABLEHLO_SORT: {types: []}
  STABLEHLO_SUBTRACT: {types: []}
  STABLEHLO_TANH: {types: []}
  STABLEHLO_TRANSPOSE: {types: []}
  STABLEHLO_WHILE: {types: []}
  SVDF: {types: []}
  UNIDIRECTIONAL_SEQUENCE_LSTM: {types: []}
  UNIDIRECTIONAL_SEQUENCE_RNN: {types: []}
  UNIQUE: {types: []}
  UNSORTED_SEGMENT_MAX: {types: []}
  UNSORTED_SEGMENT_MIN: {types: []}
  UNSORTED_SEGMENT_PROD: {types: []}
  UNSORTED_SEGMENT_SUM: {types: []}
  VAR_HANDLE: {types: []}
  WHERE: {types: []}
  WHILE: {types: []}
  ZEROS_LIKE: {types: []}
