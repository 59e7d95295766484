# What Vela, with default options, puts on each Ethos-U. docs/ethos-u.md has the method, and where its own report is wrong.
format: 1
dialect: tflite
targets:
  ethos-u55-4.5:
    summary: Vela 4.5 puts it on an ethos-u55-128.
    otherwise: fallback
    unlisted: fallback
    graph:
      drops_dead_nodes: true
      fixes_varying: all
      merges:
        - &dilated {before: SPACE_TO_BATCH_ND, ops: [CONV_2D, DEPTHWISE_CONV_2D], after: BATCH_TO_SPACE_ND, keeps_tensors: true}
  ethos-u65-4.5:
    summary: Vela 4.5 puts it on an ethos-u65-256.
    like: ethos-u55-4.5
  ethos-u85-4.5:
    summary: Vela 4.5 puts it on an ethos-u85-256.
    otherwise: fallback
    unlisted: fallback
    graph: &regor
      drops_dead_nodes: true
      fixes_varying: first
      merges: [*dilated]
  ethos-u55-5.2:
    summary: Vela 5.2 puts it on an ethos-u55-128.
    otherwise: fallback
    unlisted: fallback
    graph: *regor
  ethos-u65-5.2:
    summary: Vela 5.2 puts it on an ethos-u65-256.
    like: ethos-u55-5.2
  ethos-u85-5.2:
    summary: Vela 5.2 puts it on an ethos-u85-256.
    like: ethos-u85-4.5
    graph: {absorbs: [{op: VAR_HANDLE}]}

# Vela has two compilers. Release 4.5 gives the U55 and U65 to the one in Python, and 5.2 gives every NPU to Regor.
# A target follows the one that it is like, so `Python` and `U55` hold for a U65 too, and `U85` for both releases.
target_sets:
  Python: [ethos-u55-4.5]
  U55: [ethos-u55-5.2]
  U85: [ethos-u85-4.5]
  Regor: [U55, U85]
  NewU85: [ethos-u85-5.2]
  New: [U55, NewU85]

type_sets:
  Byte: [int8, uint8]
  Narrow: [Byte, int16]
  Word: [Narrow, int32]
  Index: [int32, int64]
  Integer: [Narrow, Index]
  Held: [Integer, bool]
  Signed: [int4, int8, int16, Index]
  Unsigned: [uint8, uint16, uint32, uint64]

rule_sets:
  tensors:
    - id: fixed-sizes
      each: inputs
      require: "tensor.static"
      instead: Convert the model with fixed input shapes.
    - id: fixed-output-sizes
      each: outputs
      require: "tensor.static or tensor.rank == 0"
      instead: Convert the model with fixed input shapes.
    - id: no-scalars
      each: tensors
      require: "tensor.constant or tensor.rank >= 1"
      because: Vela takes the empty shape for an unknown one.
      instead: Give it the shape [1].
    - {id: four-axes, only: Python, each: tensors, require: "tensor.rank <= 4"}
    - {id: size-range, only: Python, each: tensors, require: "all(1 <= size <= 65535 for size in tensor.shape)"}
  quantized:
    - id: has-scale
      each: tensors
      when: "tensor.dtype in Narrow and tensor.rank >= 0"
      require: "tensor.scale_count >= 1"
      instead: Quantize the model, with a representative data set.
  one-scale: [{id: one-scale, each: tensors, require: "tensor.scale_count <= 1"}]
  zero-points:
    - {id: int32-zero-point, only: U55, each: tensors, when: "tensor.dtype == int32", require: "tensor.zero_point == 0"}
    - id: wide-zero-point
      only: U85
      each: inputs
      when: "tensor.dtype not in Byte"
      require: "tensor.zero_point == 0"
      instead: Quantize it symmetrically.
    - id: output-zero-point
      only: U85
      each: outputs
      when: "tensor.dtype in Signed"
      require: "-128 <= tensor.zero_point <= 127"
  one-image: [{id: batch-of-one, only: Python, when: "input.rank == 4", require: "input.shape[0] == 1"}]
  no-constant-scalars: [{id: no-constant-scalars, only: Python, each: inputs, require: "tensor.rank >= 1"}]
  same-type:
    - {id: same-type, only: Regor, require: "output.dtype == input.dtype", outcome: refused, because: &gives-up Vela gives up on the whole file.}
  activation:
    - {id: fused-activation, require: "fused_activation_function != 'SIGN_BIT'"}
    - {id: narrow-activation, except: U85, when: "fused_activation_function != 'NONE'", require: "output.dtype in Narrow"}
  weights:
    - {id: constant-bias, only: Regor, require: "bias.constant"}
    - {id: flat-bias, require: "bias.rank == 1"}
    - {id: bias-of-40-bits, except: U85, when: "bias.dtype == int64 and bias.constant", require: "bias.greatest < 1 << 40"}
    - {id: bias-of-48-bits, only: U85, when: "bias.dtype == int64 and bias.constant", require: "bias.greatest < 1 << 48"}
    - {id: constant-filter, only: Python, require: "filter.constant"}
  weight-sum:
    - id: weight-sum
      except: U85
      when: "filter.constant and filter.size // filter.shape[0] * 255 > 127 << 16"
      require: &weight-sum "filter.channel_sum <= 127 << 16"
      because: The accumulator would overflow.
    - id: weight-sum-of-8-bits
      only: U85
      when: "input.dtype in Byte and filter.constant and filter.size // filter.shape[0] * 255 > 127 << 16"
      require: *weight-sum
      because: The accumulator would overflow.
  dilated-kernel:
    - {id: kernel-height, only: Python, require: "kernel_height <= 64"}
    - {id: kernel-area, only: Python, require: "kernel_height * kernel_width <= 4096"}
    - {id: symmetric-filter, only: Python, when: "input.dtype != uint8", require: "all(point == 0 for point in filter.zero_points)"}
  long-strides:
    - id: long-stride-unpadded
      only: U55
      when: "(stride_h > 3 and output.shape[1] > 1) or (stride_w > 3 and output.shape[2] > 1)"
      require: "not is_padded"
      because: A stride past 3 is unrolled into one operation for each position.
      instead: Put a PAD before it, and use VALID padding.
  folded-strides:
    - {id: stride-height, only: Python, when: "output.shape[1] > 1", require: "stride_h <= 3"}
    - id: stride-width
      only: Python
      when: "output.shape[2] > 1 and stride_w > 3"
      require: "any(stride_w % step == 0 and input.shape[2] % (stride_w // step) == 0 for step in [1, 2, 3])"
      because: Columns are folded into channels until the stride is at most 3.

families:
  moved: {rules: [tensors, one-scale, zero-points]}
  computed: {family: moved, rules: [quantized]}
  unary: {family: computed, rules: [one-image, no-constant-scalars]}
  activation:
    family: unary
    types: [{input: Narrow, output: Narrow, except: U85}, {input: Held, output: Held, only: U85}]
  binary:
    family: computed
    rules:
      - {id: batch-of-one, only: Python, each: inputs, when: "tensor.rank == 4", require: "tensor.shape[0] == 1"}
      - {id: one-broadcast, only: Python, require: "input1.shape == output.shape or input2.shape == output.shape"}
  arithmetic:
    family: binary
    types:
      - {input1: Word, input2: same, output: Word, except: U85}
      - {input1: Held, input2: same, output: Held, only: U85}
    rules:
      - activation
      - {id: inputs-of-one-type, only: Regor, require: "input1.dtype == input2.dtype", outcome: refused, because: *gives-up}
      - {id: signed-output, only: Regor, when: "input1.dtype in Signed", require: "output.dtype in Signed", outcome: refused, because: *gives-up}
      - {id: unsigned-output, only: Regor, when: "input1.dtype in Unsigned", require: "output.dtype in [input1.dtype, int32]", outcome: refused, because: *gives-up}
  extreme:
    family: binary
    types:
      - {input1: Narrow, input2: same, output: same, except: U85}
      - {input1: Held, input2: same, output: same, only: U85}
    rules:
      - {id: same-type, only: Regor, require: "output.dtype == input1.dtype", outcome: refused, because: *gives-up}
      - {id: same-quantization, require: "same_quantization(input1, output) and same_quantization(input2, output)"}
  comparison:
    family: computed
    types: [{input1: Held, input2: same, output: bool, only: U85}]
  convolution:
    let:
      kernel_height: "(filter.shape[1] - 1) * dilation_h_factor + 1"
      kernel_width: "(filter.shape[2] - 1) * dilation_w_factor + 1"
      is_padded: "padding == 'SAME' and (kernel_height > (input.shape[1] - 1) % stride_h + 1 or kernel_width > (input.shape[2] - 1) % stride_w + 1)"
    types:
      - {input: Narrow, filter: Byte, bias: Index, output: Narrow}
      - {input: Narrow, filter: Byte, bias: Index, output: Index, only: U85}
    rules: [tensors, quantized, zero-points, one-image, activation, weights, dilated-kernel]
  pooling:
    let:
      is_padded: "padding == 'SAME' and (filter_height > (input.shape[1] - 1) % stride_h + 1 or filter_width > (input.shape[2] - 1) % stride_w + 1)"
    types: [{input: Narrow, output: same}]
    rules: [tensors, quantized, one-scale, one-image, same-type, activation, long-strides]
  reduction:
    family: computed
    rules:
      - {id: constant-axis, only: Regor, require: "axis.constant", outcome: refused, because: &crashes Vela crashes.}
  reshaping:
    rules:
      - {id: same-scale, only: Regor, when: "input.scale_count > 0 and output.scale_count > 0", require: "output.scale == input.scale", outcome: refused, because: *gives-up}
      - {id: same-quantization, only: Python, require: "same_quantization(input, output)"}
      - tensors
      - one-scale
      - zero-points
  padding:
    family: moved
    rules: [one-image, {id: constant-paddings, require: "paddings.constant"}]
  resizing:
    let:
      height: "input.shape[1]"
      width: "input.shape[2]"
      new_height: "size.values[0] if size.constant else output.shape[1]"
      new_width: "size.values[1] if size.constant else output.shape[2]"
      rows: "height - 1 if align_corners and height > 1 else height"
      columns: "width - 1 if align_corners and width > 1 else width"
      new_rows: "new_height - 1 if align_corners and height > 1 else new_height"
      new_columns: "new_width - 1 if align_corners and width > 1 else new_width"
    types: [{input: Narrow, size: Index, output: Narrow}]
    rules:
      - tensors
      - quantized
      - one-scale
      - one-image
      - id: factor-2-4-8
        except: U85
        when: "[height, width] != [1, 1] and [new_height, new_width] != [height, width]"
        require: "any((new_rows == factor * rows and (height > 1 or not align_corners) or new_height == height == 1) and (new_columns == factor * columns and (width > 1 or not align_corners) or new_width == width == 1) for factor in [2, 4, 8])"
        instead: Resize in several steps.
      - {id: corners-or-centers, except: U55, require: "not (align_corners and half_pixel_centers)"}
      - {id: constant-size, only: Python, require: "size.constant"}
      - {id: more-than-one-pixel, only: U85, require: "new_rows >= 1 and new_columns >= 1"}
  selection:
    family: moved
    types: [{condition: bool, input1: Held, input2: same as input1, output: same as input1, only: U85}]

operators:
  ABS: {family: activation, rules: [same-type]}
  ADD: {family: arithmetic}
  ARG_MAX:
    family: moved
    types: [{input: Byte, axis: Index, output: Index}]
    rules:
      - one-image
      - {id: eight-bits, only: Regor, require: "input.dtype in Byte", outcome: refused, because: *gives-up}
      - {id: constant-axis, only: Regor, require: "axis.constant", outcome: refused, because: *crashes}
      - {id: last-axis, except: U85, require: "axis.constant and axis.values[0] in [-1, input.rank - 1]"}
      - {id: channel-limit, except: U85, require: "input.shape[-1] <= 127"}
  ASSIGN_VARIABLE: {types: [{resource: resource, value: Held, only: NewU85}]}
  AVERAGE_POOL_2D:
    family: pooling
    rules:
      - folded-strides
      - {id: padded-window, when: "is_padded", require: "filter_height <= 8 and filter_width <= 8"}
      - {id: window-height, require: "filter_height <= 256"}
      - {id: window-area, require: "filter_height * filter_width <= 65536"}
  BATCH_MATMUL:
    family: computed
    types:
      - {input1: int8, input2: Word, output: Word, only: U55}
      - {input1: Narrow, input2: Narrow, output: Integer, only: U85}
    rules:
      - {id: depth-limit, only: U55, require: "input1.shape[-2 if adj_x else -1] <= 65536"}
      - {id: column-limit, only: U55, require: "input2.shape[-2 if adj_y else -1] <= 65536"}
  CAST: {family: computed, types: [{input: Held, output: Held, only: U85}]}
  CONCATENATION:
    family: computed
    types: [{inputs: Narrow, output: Narrow, except: U85}, {inputs: Held, output: Held, only: U85}]
    rules: [activation]
  CONV_2D:
    family: convolution
    rules:
      - weight-sum
      - long-strides
      - folded-strides
      - id: long-stride-undilated
        only: U55
        when: "(stride_h > 3 and output.shape[1] > 1) or (stride_w > 3 and output.shape[2] > 1)"
        require: "dilation_h_factor == 1 and dilation_w_factor == 1"
  DEPTHWISE_CONV_2D:
    family: convolution
    rules:
      - {id: stride-limit, except: U85, require: "stride_h <= 3 and stride_w <= 3"}
      - {id: stated-multiplier, only: Regor, require: "input.shape[3] * depth_multiplier == filter.shape[3]", outcome: refused, because: *gives-up}
      - {id: multiplier-of-one-channel, only: Python, when: "depth_multiplier > 1", require: "input.shape[3] == 1"}
  DIV: {family: computed, types: [{input1: Held, input2: same, output: Held, only: U85}], rules: [activation]}
  ELU: {family: unary, types: [{input: int8, output: same, only: New}], rules: [same-type]}
  EQUAL: {family: comparison}
  EXP: {family: unary, types: [{input: [int8, int16], output: same}, {input: uint8, output: same, only: Regor}], rules: [same-type]}
  EXPAND_DIMS:
    family: reshaping
    types: [{input: Narrow, axis: Index, output: same, except: U85}, {input: int32, axis: Index, output: same, only: U55}, {input: Held, axis: Index, output: same, only: U85}]
  FULLY_CONNECTED:
    types:
      - {input: Narrow, filter: Byte, bias: Index, output: Narrow}
      - {input: Narrow, filter: Byte, bias: Index, output: int32, only: U55}
      - {input: Narrow, filter: Byte, bias: Index, output: Index, only: U85}
    rules:
      - tensors
      - quantized
      - zero-points
      - activation
      - weights
      - weight-sum
      - {id: varying-filter, only: U55, when: "not filter.constant", require: "input.dtype == int8 and input.shape[-1] <= 65536 and filter.shape[0] <= 65536"}
  GATHER:
    family: moved
    types: [{input: Held, indices: [int16, Index], output: same, only: U85}]
    rules:
      - same-type
      - {id: axis-after-batch, only: U85, require: "axis % input.rank == batch_dims"}
  GELU: {family: unary, types: [{input: Byte, output: same, only: [Python, New]}], rules: [same-type]}
  GREATER: {family: comparison}
  GREATER_EQUAL: {family: comparison}
  HARD_SWISH:
    family: unary
    types: [{input: Byte, output: same}]
    rules: [same-type, {id: eight-bits, only: Regor, require: "input.dtype in Byte", outcome: refused, because: *gives-up}]
  LEAKY_RELU: {family: activation, rules: [same-type]}
  LESS: {family: computed, types: [{input1: Held, input2: same, output: bool, only: NewU85}]}
  LESS_EQUAL: {family: comparison}
  LOG: {family: unary, types: [{input: [int8, int16], output: same}]}
  LOGICAL_AND: {family: comparison}
  LOGICAL_NOT: {family: computed, types: [{input: Held, output: Held, only: U85}]}
  LOGICAL_OR: {family: comparison}
  LOGISTIC: {family: activation}
  MAXIMUM: {family: extreme}
  MAX_POOL_2D:
    family: pooling
    rules:
      - zero-points
      - {id: stride-limit, only: Python, require: "stride_h <= 3 and stride_w <= 3"}
      - {id: window-height, require: "filter_height <= 256"}
      - {id: window-area, require: "filter_height * filter_width <= 65536"}
  MEAN:
    family: reduction
    let: {reduced: "[input.shape[at] for at in axis.values]"}
    types: [{input: Narrow, axis: Index, output: Narrow}]
    rules:
      - {id: batch-of-one, when: "input.rank >= 4", require: "input.shape[-4] == 1"}
      - id: channels-of-a-line
        when: "axis.constant and input.rank >= 3 and any(at in [-1, input.rank - 1] for at in axis.values)"
        require: "1 in input.shape[-3:]"
      - {id: axis-limit, when: "axis.constant", require: "all(size <= 4096 for size in reduced)"}
      - id: element-limit
        when: "axis.constant"
        require: "product(reduced) <= (1 << 16 if input.dtype == int16 else 1 << 23 if input.dtype == uint8 else 1 << 24)"
        because: The sum must fit in 32 bits.
  MINIMUM: {family: extreme}
  MIRROR_PAD:
    family: padding
    types: [{input: Word, paddings: Index, output: same, except: U85}, {input: Held, paddings: Index, output: same, only: U85}]
  MUL: {family: arithmetic}
  NEG: {family: unary, types: [{input: Word, output: Word, only: U55}, {input: Held, output: Held, only: NewU85}]}
  NOT_EQUAL: {family: comparison}
  PACK: {family: computed, types: [{inputs: Narrow, output: Narrow, except: U85}, {inputs: Held, output: Held, only: U85}]}
  PAD:
    family: padding
    types: [{input: Narrow, paddings: Index, constant_values: none, output: Narrow, except: U85}, {input: Held, paddings: Index, constant_values: none, output: Held, only: U85}]
  PADV2:
    family: padding
    types: [{input: Narrow, paddings: Index, constant_values: same, output: Narrow, only: U55}, {input: Held, paddings: Index, constant_values: same, output: Held, only: U85}]
    rules: [{id: constant-value, require: "constant_values.constant"}]
  PRELU: {family: computed, types: [{input: Narrow, alpha: same, output: Narrow, except: U85}, {input: Held, alpha: same, output: Held, only: U85}], rules: [one-image]}
  QUANTIZE: {family: moved, types: [{input: Narrow, output: Narrow, except: U85}, {input: Held, output: Held, only: U85}], rules: [one-image]}
  READ_VARIABLE: {types: [{resource: resource, output: Held, only: NewU85}]}
  REDUCE_ALL: {family: reduction, types: [{input: bool, axis: Index, output: same, only: U85}]}
  REDUCE_ANY: {family: reduction, types: [{input: bool, axis: Index, output: same, only: U85}]}
  REDUCE_MAX: {family: reduction, types: [{input: Narrow, axis: Index, output: same, only: U55}, {input: [Word, bool], axis: Index, output: same, only: U85}]}
  REDUCE_MIN: {family: reduction, types: [{input: Narrow, axis: Index, output: same, only: U55}, {input: [Word, bool], axis: Index, output: same, only: U85}]}
  RELU: {family: activation}
  RELU6: {family: activation}
  RELU_0_TO_1: {family: activation}
  RELU_N1_TO_1: {family: activation}
  RESHAPE:
    family: reshaping
    types: [{input: Narrow, shape: Index, output: same, except: U85}, {input: int32, shape: Index, output: same, only: U55}, {input: Held, shape: Index, output: same, only: U85}]
    rules: [quantized, {id: constant-shape, only: Python, require: "shape.constant"}]
  RESIZE_BILINEAR:
    family: resizing
    rules:
      - {id: centers-double, except: U85, when: "half_pixel_centers and [height, width] != [1, 1]", require: "new_rows == 2 * rows and new_columns == 2 * columns"}
      - {id: factor-limit, only: U85, require: "max(new_rows // rows, new_columns // columns) <= (1024 if half_pixel_centers else 2048)"}
      - id: power-of-two
        only: U85
        when: "[height, width] != [1, 1]"
        require: "any(new_rows == rows << n for n in range(12)) and any(new_columns == columns << n for n in range(12))"
  RESIZE_NEAREST_NEIGHBOR:
    family: resizing
    rules: [{id: factor-limit, only: U85, require: "max(new_rows // rows, new_columns // columns) <= (2048 if align_corners else 1024)"}]
  REVERSE_V2: {family: computed, types: [{input: Held, axis: Index, output: same, only: U85}]}
  RSQRT: {family: unary, types: [{input: int8, output: same}, {input: int16, output: same, only: Regor}], rules: [same-type]}
  SCATTER_ND:
    family: moved
    types: [{indices: Index, updates: Held, shape: Index, output: same as updates, only: U85}]
    rules:
      - {id: constant-shape, only: U85, require: "shape.constant"}
      - {id: first-axis, only: U85, require: "indices.shape[-1] == 1"}
      - {id: distinct-indices, only: U85, require: "indices.constant and distinct(indices.values)"}
  SELECT: {family: selection}
  SELECT_V2: {family: selection}
  SLICE:
    family: computed
    types: [{input: Narrow, begin: Index, size: Index, output: Narrow, except: U85}, {input: Held, begin: Index, size: Index, output: Held, only: U85}]
    rules: [{id: constant-bounds, require: "begin.constant and size.constant"}]
  SOFTMAX:
    family: computed
    types: [{input: Narrow, output: same}, {input: int8, output: int16, only: Regor}]
    rules:
      - {id: output-type, only: Regor, require: "output.dtype == input.dtype or (input.dtype == int8 and output.dtype == int16)", outcome: refused, because: *gives-up}
      - {id: positive-beta, only: Regor, require: "beta >= 0", outcome: refused, because: *gives-up}
      - {id: row-limit, require: "product(input.shape[-3:-1]) <= 65536"}
  SPLIT:
    family: computed
    types: [{axis: Index, input: Narrow, outputs: same as input, except: U85}, {axis: Index, input: Held, outputs: same as input, only: U85}]
    rules:
      - {id: constant-axis, require: "axis.constant", outcome: refused, because: *gives-up}
      - {id: first-axis-from-front, only: Regor, when: "axis.constant", require: "axis.values[0] > -input.rank", outcome: refused, because: *gives-up}
  SPLIT_V:
    family: computed
    types: [{input: Narrow, size_splits: Index, axis: Index, outputs: same, except: U85}, {input: Held, size_splits: Index, axis: Index, outputs: same, only: U85}]
    rules: [{id: constant-sizes, only: Regor, require: "size_splits.constant", outcome: refused, because: *gives-up}]
  SQUARED_DIFFERENCE: {family: binary, types: [{input1: Narrow, input2: Narrow, output: Narrow, except: U85}, {input1: Word, input2: Word, output: Integer, only: U85}]}
  SQUEEZE:
    family: reshaping
    types: [{input: Narrow, output: same, except: U85}, {input: int32, output: same, only: U55}, {input: Held, output: same, only: U85}]
    rules: [quantized]
  STRIDED_SLICE:
    family: computed
    types:
      - {input: Narrow, begin: Index, end: same as begin, strides: same as begin, output: Narrow, except: U85}
      - {input: Held, begin: Index, end: same as begin, strides: same as begin, output: Held, only: U85}
    rules:
      - {id: constant-bounds, require: "begin.constant and end.constant and strides.constant"}
      - {id: forwards, when: "strides.constant", require: "min(strides.values) >= 1"}
      - id: steps-in-height-and-width
        when: "strides.constant"
        require: "all(strides.values[at] == 1 or input.rank - at in [2, 3] for at in range(len(strides.values)))"
  SUB: {family: arithmetic}
  SUM: {family: reduction, types: [{input: Word, axis: Index, output: Word, only: Regor}]}
  TANH: {family: activation}
  TILE: {family: computed, types: [{input: Narrow, multiples: Index, output: same, only: U55}, {input: Held, multiples: Index, output: same, only: U85}]}
  TRANSPOSE:
    family: moved
    types: [{input: Word, perm: int32, output: same, except: U85}, {input: Held, perm: int32, output: same, only: U85}]
    rules:
      - one-image
      - {id: perm-of-32-bits, only: Regor, require: "perm.bits == 32", outcome: refused, because: *gives-up}
      - {id: constant-perm, require: "perm.constant"}
  TRANSPOSE_CONV:
    let: {kernel_height: "filter.shape[1]", kernel_width: "filter.shape[2]"}
    types:
      - {output_shape: Index, input: Narrow, filter: Byte, bias: Index, output: Narrow}
      - {output_shape: Index, input: Narrow, filter: Byte, bias: Index, output: Index, only: U85}
    rules:
      - tensors
      - quantized
      - zero-points
      - one-image
      - activation
      - weights
      - weight-sum
      - dilated-kernel
      - id: stride-of-1-or-2
        except: U85
        require: "stride_h == stride_w <= 2 or ([stride_h, stride_w] == [1, 2] and input.shape[1] == kernel_height == 1) or ([stride_h, stride_w] == [2, 1] and input.shape[2] == kernel_width == 1)"
      - id: whole-output
        require: "output.shape[1] == input.shape[1] * stride_h + (0 if padding == 'SAME' else max(kernel_height - stride_h, 0)) and output.shape[2] == input.shape[2] * stride_w + (0 if padding == 'SAME' else max(kernel_width - stride_w, 0))"
  UNPACK: {family: computed, types: [{input: Narrow, outputs: same, except: U85}, {input: Held, outputs: same, only: U85}]}
