# What Vela, with default options, puts on each Ethos-U. docs/ethos-u.md has the method, and where its own report is wrong.
format: 1
dialect: tflite
targets:
  ethos-u55-4.5:
    summary: Vela 4.5 puts it on an ethos-u55-128.
    evidence: {version: "4.5.0", seed: 60417, cases: 1000, agreement: 0.997}
    otherwise: fallback
    unlisted: fallback
    graph:
      drops_dead_nodes: true
      fixes_varying: all
      folds_shapes: [SHAPE]
      refuses_nodes:
        - id: no-options
          ops: [ADD, ARG_MAX, CONCATENATION, FULLY_CONNECTED, LEAKY_RELU, MEAN, MIRROR_PAD, MUL, RESIZE_BILINEAR,
                RESIZE_NEAREST_NEIGHBOR, SHAPE, SOFTMAX, SQUEEZE, STRIDED_SLICE, SUB]
          without_options: true
          outcome: fallback
          because: &no-table it has no table of options.
          instead: &write-table Write the table, as converters do.
  ethos-u65-4.5:
    summary: Vela 4.5 puts it on an ethos-u65-256.
    evidence: {version: "4.5.0", seed: 60417, cases: 1000, agreement: 0.997}
    like: ethos-u55-4.5
  ethos-u85-4.5:
    summary: Vela 4.5 puts it on an ethos-u85-256.
    evidence: {version: "4.5.0", seed: 60417, cases: 1000, agreement: 1.0}
    otherwise: fallback
    unlisted: fallback
    graph:
      drops_dead_nodes: true
      fixes_varying: first
      merges: &dilation
        - {before: SPACE_TO_BATCH_ND, ops: [CONV_2D, DEPTHWISE_CONV_2D], after: BATCH_TO_SPACE_ND, through: [RESHAPE, SQUEEZE, EXPAND_DIMS], keeps_tensors: true, needs_attrs: {fused_activation_function: NONE}}
      ignores_operands: &sizes {RESHAPE: [shape], EXPAND_DIMS: [axis], RESIZE_BILINEAR: [size], RESIZE_NEAREST_NEIGHBOR: [size]}
      refuses_nodes:
        - &no-options
          id: no-options
          ops: [CONCATENATION, FULLY_CONNECTED, SOFTMAX]
          without_options: true
          because: *no-table
          instead: *write-table
        - &resize-options
          id: no-options
          ops: [RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR]
          types: [int8, uint8, int16]
          without_options: true
          because: *no-table
          instead: *write-table
        - &misaligned
          id: misaligned
          ops: [PAD]
          misaligned: true
          because: its paddings do not start at a multiple of their width in the file.
          instead: Use int32 paddings.
  ethos-u55-5.2:
    summary: Vela 5.2 puts it on an ethos-u55-128.
    evidence: {version: "5.2.0", seed: 60417, cases: 1000, agreement: 1.0}
    otherwise: fallback
    unlisted: fallback
    graph:
      drops_dead_nodes: true
      fixes_varying: first
      merges: *dilation
      ignores_operands: *sizes
      refuses_at_edges: [bool]
      refuses_nodes:
        - *no-options
        - *resize-options
        - *misaligned
        - {id: no-options, ops: [ARG_MAX], once_accepted: true, without_options: true, because: *no-table, instead: *write-table}
        - id: padded-long-stride
          ops: [CONV_2D]
          after: PAD
          past: {stride_h: 3, stride_w: 3}
          once_accepted: true
          because: Vela merges the PAD before it into it, and cannot pad where a stride is past 3.
          instead: Pad the image before it enters the model, or use strides of at most 3.
        - id: joined-resize
          ops: [RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR]
          enlarges: [2, 8]
          joined_by: &batch {CONCATENATION: [0], PAD: [0], PADV2: [0], MIRROR_PAD: [0]}
          once_accepted: true
          because: &joined Vela lets it write into the result of the node that reads it, and takes that shape for its own.
          instead: &one-image Convert the model with a batch of 1.
        - {id: joined-resize, ops: [RESIZE_BILINEAR], attrs: {half_pixel_centers: true}, enlarges: [1, 2], joined_by: *batch, once_accepted: true, because: *joined, instead: *one-image}
        - {id: joined-resize, ops: [RESIZE_NEAREST_NEIGHBOR], attrs: {align_corners: true}, enlarges: [1, 8], joined_by: {CONCATENATION: [1, 2], PADV2: [1, 2]}, once_accepted: true, because: *joined, instead: &no-corners Resize without align_corners.}
        - {id: joined-resize, ops: [RESIZE_NEAREST_NEIGHBOR], attrs: {align_corners: true}, enlarges: [1, 2], joined_by: {CONCATENATION: [3], PAD: [3], PADV2: [3]}, once_accepted: true, because: *joined, instead: *no-corners}
  ethos-u65-5.2:
    summary: Vela 5.2 puts it on an ethos-u65-256.
    evidence: {version: "5.2.0", seed: 60417, cases: 1000, agreement: 1.0}
    like: ethos-u55-5.2
  ethos-u85-5.2:
    summary: Vela 5.2 puts it on an ethos-u85-256.
    evidence: {version: "5.2.0", seed: 60417, cases: 1000, agreement: 0.999}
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
  Wide: [Index, bool]
  Operand: [Word, bool]
  Recent: [int2, uint4, float8_e4m3fn, float8_e5m2]
  Signed: [int4, int8, int16, Index]
  Unsigned: [uint8, uint16, uint32, uint64]

common_rules:
  - {id: known-types, each: tensors, require: "tensor.dtype not in Recent", outcome: refused, because: &unreadable Vela crashes as it reads the file.}
  - id: whole-bytes
    each: inputs
    when: "tensor.constant"
    require: "tensor.dtype != int4"
    outcome: refused
    because: *unreadable
    instead: Quantize the weights to 8 bits.
  - {id: no-constant-text, only: Regor, each: inputs, when: "tensor.constant", require: "tensor.dtype != string", outcome: refused, because: *unreadable}
  - {id: no-empty-constant, only: Regor, each: inputs, when: "tensor.constant", require: "tensor.size > 0", outcome: refused, because: &gives-up Vela gives up on the whole file.}

# A rule with `outcome: refused` is checked as Vela reads the file, and one with `once_accepted` after it chose the node.
rule_sets:
  # Where a config leaves an output's shape open, reading its rank leaves a rule on that output undecided.
  tensors:
    - id: fixed-sizes
      only: Regor
      each: inputs
      require: "tensor.static"
      instead: Convert the model with fixed input shapes.
    - id: fixed-output-sizes
      only: Regor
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
      require: "tensor.scale > 0"
      because: The NPU takes 8-bit and 16-bit tensors only with a scale and a zero point.
      instead: Quantize the model, with a representative data set.
    - {id: scale-limit, only: New, each: tensors, require: "tensor.scale < 1 << 31"}
    - id: output-has-scale
      only: U85
      except: NewU85
      each: outputs
      when: "tensor.dtype in Wide and tensor.rank >= 0"
      require: "tensor.scale > 0"
      because: Release 4.5 asks a scale of every type.
  python-scale: [{id: has-scale, only: Python, each: tensors, when: "tensor.dtype in Narrow and tensor.rank >= 0", require: "tensor.scale > 0"}]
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
    - {id: same-type, only: Regor, require: "output.dtype == input.dtype", outcome: refused, because: *gives-up}
  activation:
    - {id: no-sign-bit, only: Python, require: "fused_activation_function != 'SIGN_BIT'"}
    - &known-activation {id: known-activation, only: Regor, require: "fused_activation_function != 'SIGN_BIT'", outcome: refused, because: *gives-up}
    - {id: activation-zero-point, only: U85, when: "fused_activation_function != 'NONE' and output.dtype not in Byte", require: "output.zero_point == 0"}
    - {id: narrow-tanh, only: U85, when: "fused_activation_function == 'TANH'", require: "output.dtype in Narrow", once_accepted: true, because: Vela does not finish.}
    - {id: narrow-activation, except: U85, when: "fused_activation_function != 'NONE'", require: "output.dtype != int32"}
  weights:
    - {id: constant-bias, only: Regor, require: "bias.constant", instead: Add it with an ADD.}
    - {id: stored-bias, only: Python, require: "bias.constant", once_accepted: true, because: &crashes Vela accepts the node and then crashes.}
    - {id: flat-bias, require: "bias.rank == 1"}
    - {id: bias-of-39-bits, only: Python, when: "bias.dtype == int64 and bias.constant", require: "-(1 << 39) < bias.least and bias.greatest < 1 << 39"}
    - {id: bias-of-40-bits, only: U55, when: "bias.dtype == int64 and bias.constant", require: "bias.greatest < 1 << 40"}
    - {id: bias-of-48-bits, only: U85, when: "bias.dtype == int64 and bias.constant", require: "bias.greatest < 1 << 48"}
    - {id: bias-of-32-bits, only: U85, when: "input.dtype in Byte and filter.constant", require: "bias.dtype == int32", once_accepted: true, because: *crashes}
    - {id: depth-limit, only: Regor, when: "filter.constant", require: "filter.shape[-1] <= 65536", once_accepted: true, because: &no-kernel Vela accepts the node and then gives up on the whole file.}
    - {id: output-scale, only: U85, when: "output.dtype in Index", require: "output.scale > 0", once_accepted: true, because: *crashes}
    - {id: constant-filter, only: Python, require: "filter.constant"}
  weight-sum:
    - id: weight-sum
      except: U85
      when: "filter.constant and filter.size // filter.shape[0] * 255 > 127 << 16"
      require: &weight-sum "filter.channel_sum <= 127 << 16"
      because: The weights of one output channel add up to more than the accumulator holds.
    - id: weight-sum-of-8-bits
      only: U85
      when: "input.dtype in Byte and filter.constant and filter.size // filter.shape[0] * 255 > 127 << 16"
      require: *weight-sum
      because: The weights of one output channel add up to more than the accumulator holds.
  dilated-kernel:
    - {id: kernel-height, only: Python, require: "kernel_height <= 64"}
    - {id: kernel-area, only: Python, require: "kernel_height * kernel_width <= 4096"}
    - {id: symmetric-filter, only: Python, when: "input.dtype != uint8", require: "all(point == 0 for point in filter.zero_points)"}
  long-strides:
    - id: long-stride-unpadded
      only: U55
      when: "has_long_stride"
      require: "not is_padded"
      because: The NPU cannot pad where a stride is past 3.
      instead: "Use VALID padding, or strides of at most 3."
  folded-strides:
    - {id: stride-height, only: Python, when: "has_rows", require: "stride_h <= 3"}
    - id: stride-width
      only: Python
      when: "has_columns and stride_w > 3"
      require: "any(stride_w % step == 0 and input.shape[2] % (stride_w // step) == 0 for step in [1, 2, 3])"
      because: A stride past 3 needs a width whose columns can be folded into channels.
  wide-activation:
    - {id: wide-activation, only: U85, when: "fused_activation_function != 'NONE'", require: "output.dtype not in Index", once_accepted: true, because: *crashes}
  constant-axis: [{id: constant-axis, only: Regor, require: "axis.constant", outcome: refused, because: *unreadable}]
  eight-bits: [{id: eight-bits, only: Regor, require: "input.dtype in Byte", outcome: refused, because: *gives-up}]
  scalar-axis:
    - {id: scalar-axis, only: Python, require: "axis.rank == 0", once_accepted: true, because: &numpy "With NumPy 2.4, Vela crashes."}
  fused-int32:
    - id: fused-int32
      only: U85
      when: "fused_activation_function != 'NONE' and output.dtype in Index"
      require: "output.scale == 0 and max(output.shape) <= 65536 and (product(output.shape[:-3]) == 1 or input1.shape == input2.shape)"
      once_accepted: true
      because: Vela crashes on a wide activation that has a scale, or in a node that it must split.
  long-rows:
    - id: row-count
      only: Regor
      when: "input.rank == 2 and input.shape[1] > 1 and axis.constant and axis.values[0] in [1, -1]"
      require: "input.shape[0] <= 65536"
      once_accepted: true
      because: *no-kernel
      instead: Give it a third axis.

families:
  moved: {rules: [tensors, one-scale, zero-points]}
  computed: {family: moved, rules: [quantized]}
  unary: {family: computed, rules: [one-image, no-constant-scalars]}
  activation:
    family: unary
    types:
      - {input: Narrow, output: Narrow, except: U85}
      - {input: [Narrow, bool], output: Held, only: U85}
      - {input: Index, output: Held, once_accepted: true, only: U85}
    doc_faults: {ethos-u85-5.2: {documented_only: [{input: Index, output: same}]}}
  binary:
    family: computed
    let: {first: "[1, 1, 1, 1][input1.rank:] + input1.shape", second: "[1, 1, 1, 1][input2.rank:] + input2.shape"}
    rules:
      - {id: batch-of-one, only: Python, each: inputs, when: "tensor.rank == 4", require: "tensor.shape[0] == 1"}
      - id: equal-ranks-past-four
        only: Regor
        when: "max(input1.rank, input2.rank) > 4 and input1.rank != input2.rank and output.shape != input1.shape and output.shape != input2.shape"
        require: "broadcastable(first[:len(second)], second[:len(first)])"
        outcome: refused
        because: Past four axes, Vela aligns the inputs' shapes at the front to check that they broadcast.
        instead: Give both inputs the same rank.
      - {id: one-broadcast, only: Python, require: "input1.shape == output.shape or input2.shape == output.shape"}
  arithmetic:
    family: binary
    types:
      - {input1: Word, input2: same, output: Word, except: U85}
      - {input1: Operand, input2: same, output: Held, only: U85}
      - {input1: int64, input2: same, output: Held, once_accepted: true, only: U85}
    rules:
      - activation
      - fused-int32
      - {id: int32-scale, only: Python, each: tensors, when: "tensor.dtype == int32 and tensor.rank >= 0", require: "tensor.scale > 0", instead: Give it the scale 1.}
      - {id: same-signedness, only: Python, require: "output.dtype == int32 or (output.dtype == uint8) == (input1.dtype == uint8)"}
      - {id: inputs-of-one-type, only: Regor, require: "input1.dtype == input2.dtype", outcome: refused, because: *gives-up}
      - {id: signed-output, only: Regor, when: "input1.dtype in Signed", require: "output.dtype in Signed", outcome: refused, because: *gives-up}
      - {id: unsigned-output, only: Regor, when: "input1.dtype in Unsigned", require: "output.dtype in [input1.dtype, int32]", outcome: refused, because: *gives-up}
    doc_faults: {ethos-u85-5.2: {documented_only: [{input1: int64, input2: same, output: same}]}}
  extreme:
    family: binary
    types:
      - {input1: Narrow, input2: same, output: same, except: U85}
      - {input1: Operand, input2: same, output: same, only: U85}
      - {input1: int64, input2: same, output: same, once_accepted: true, only: U85}
    rules:
      - {id: same-type, only: Regor, require: "output.dtype == input1.dtype", outcome: refused, because: *gives-up}
      - {id: same-quantization, require: "same_quantization(input1, output) and same_quantization(input2, output)", because: The NPU needs both inputs quantized as the output is., instead: "Give them one scale and zero point, with a QUANTIZE where they differ."}
    doc_faults: {ethos-u85-5.2: {documented_only: [{input1: int64, input2: same, output: same}]}}
  comparison:
    family: computed
    types:
      - {input1: Operand, input2: same, output: bool, only: U85}
      - {input1: int64, input2: same, output: bool, once_accepted: true, only: U85}
    doc_faults: {ethos-u85-5.2: {documented_only: [{input1: int64, input2: same, output: bool}]}}
  reduction:
    family: computed
    rules:
      - constant-axis
  reshaping:
    rules:
      - {id: same-scale, only: Regor, when: "input.scale > 0 and output.scale > 0", require: "output.scale == input.scale", outcome: refused, because: *gives-up, instead: Requantize with a QUANTIZE after it.}
      - {id: same-quantization, only: Python, require: "same_quantization(input, output)"}
      - tensors
      - one-scale
      - zero-points
  padding:
    family: moved
    rules:
      - one-image
      - {id: constant-paddings, require: "paddings.constant"}
      - {id: three-or-four-axes, only: Python, require: "input.rank >= 3"}
      - {id: no-batch-padding, only: Python, when: "paddings.constant and input.rank == 4", require: "paddings.values[:2] == [0, 0]"}
  resizing:
    let:
      height: "input.shape[1]"
      width: "input.shape[2]"
      new_height: "output.shape[1]"
      new_width: "output.shape[2]"
      rows: "height - 1 if align_corners and height > 1 else height"
      columns: "width - 1 if align_corners and width > 1 else width"
      new_rows: "new_height - 1 if align_corners and height > 1 else new_height"
      new_columns: "new_width - 1 if align_corners and width > 1 else new_width"
    types:
      - {input: Narrow, size: Index, output: Narrow}
      - {input: Narrow, size: Index, output: Index, only: U85}
      - {input: Wide, size: Index, output: Held, once_accepted: true, only: U85}
    rules:
      - tensors
      - quantized
      - one-scale
      - one-image
      - id: factor-2-4-8
        except: U85
        when: "[height, width] != [1, 1] and [new_height, new_width] != [height, width]"
        require: "any((new_rows == factor * rows and (height > 1 or not align_corners) or new_height == height == 1) and (new_columns == factor * columns and (width > 1 or not align_corners) or new_width == width == 1) for factor in [2, 4, 8])"
        because: The NPU resizes only by a factor of 2, 4 or 8, the same in height and width.
        instead: Resize in several steps of 2, 4 or 8.
      - id: resized-batch
        only: U55
        when: "[height, width] != [1, 1] and [new_height, new_width] != [height, width]"
        require: "input.shape[0] == 1"
        once_accepted: true
        because: *no-kernel
        instead: Convert the model with a batch of 1.
      - {id: corners-or-centers, except: U55, require: "not (align_corners and half_pixel_centers)"}
      - {id: constant-size, only: Python, require: "size.constant"}
      - {id: more-than-one-pixel, only: U85, require: "new_rows >= 1 and new_columns >= 1"}
  selection:
    family: moved
    types:
      - {condition: bool, input1: [Operand, -uint8], input2: same as input1, output: same as input1, only: U85}
      - {condition: bool, input1: uint8, input2: same as input1, output: same as input1, only: U85, except: NewU85}
      - {condition: bool, input1: uint8, input2: same as input1, output: same as input1, once_accepted: true, only: NewU85}
      - {condition: bool, input1: int64, input2: same as input1, output: same as input1, once_accepted: true, only: U85}
    doc_faults: {ethos-u85-5.2: {documented_only: [{condition: bool, input1: [uint8, int64], input2: same as input1, output: same as input1}]}}
  curve:
    family: unary
    types:
      - {input: Narrow, output: Narrow, except: U85}
      - {input: Narrow, output: same, only: U85}
      - {input: Held, output: Held, once_accepted: true, only: U85}
  logical:
    family: computed
    types:
      - {input1: Operand, input2: same, output: Held, only: U85}
      - {input1: int64, input2: same, output: Held, once_accepted: true, only: U85}
  convolution:
    let:
      kernel_height: "(filter.shape[1] - 1) * dilation_h_factor + 1"
      kernel_width: "(filter.shape[2] - 1) * dilation_w_factor + 1"
      has_rows: &has-rows "input.shape[1] >= stride_h + (1 if padding == 'SAME' else kernel_height)"
      has_columns: &has-columns "input.shape[2] >= stride_w + (1 if padding == 'SAME' else kernel_width)"
      has_long_stride: &has-long-stride "(stride_h > 3 and has_rows) or (stride_w > 3 and has_columns)"
      is_padded: &is-padded "padding == 'SAME' and (kernel_height > (input.shape[1] - 1) % stride_h + 1 or kernel_width > (input.shape[2] - 1) % stride_w + 1)"
    types: 
      - {input: Narrow, filter: Byte, bias: Index, output: Narrow}
      - {input: Narrow, filter: Byte, bias: Index, output: Index, only: U85}
      - {input: Wide, filter: [Byte, bool], bias: Index, output: same, once_accepted: true, only: U85}
    rules:
      - tensors
      - quantized
      - zero-points
      - one-image
      - activation
      - wide-activation
      - weights
      - dilated-kernel
      - {id: stored-filter, only: U55, require: "filter.constant", once_accepted: true, because: *no-kernel}
      - {id: dilated-filter, only: U85, when: "not filter.constant", require: "max(dilation_h_factor, dilation_w_factor) <= 2", once_accepted: true, because: *crashes}
  pooling:
    let: {kernel_height: filter_height, kernel_width: filter_width, has_rows: *has-rows, has_columns: *has-columns, has_long_stride: *has-long-stride, is_padded: *is-padded}
    types: [{input: Narrow, output: same}, {input: bool, output: same, only: U85}, {input: Index, output: same, once_accepted: true, only: U85}]
    rules:
      - tensors
      - quantized
      - one-scale
      - one-image
      - same-type
      - activation
      - long-strides
      - {id: window-height, require: "filter_height <= 256"}
      - {id: window-area, require: "filter_height * filter_width <= 65536"}
  extreme-reduction:
    family: reduction
    rules: [long-rows]
    types:
      - {input: Narrow, axis: Index, output: same, only: U55}
      - {input: Operand, axis: Index, output: Operand, only: U85}
      - {input: int64, axis: Index, output: same, once_accepted: true, only: U85}
  logical-reduction:
    family: moved
    types:
      - {input: Operand, axis: Index, output: Operand, only: U85}
      - {input: int64, axis: Index, output: same, once_accepted: true, only: U85}
    rules: [constant-axis, long-rows]
  stablehlo:
    types: []
    rules: [{id: known-operator, only: Python, require: "False", outcome: refused, because: *gives-up}]

operators:
  ABS:
    family: unary
    types: [{input: Narrow, output: same}, {input: [int32, bool], output: same, only: U85}, {input: int64, output: same, once_accepted: true, only: U85}]
    rules: [same-type]
  ADD: {family: arithmetic}
  ADD_N: {types: []}
  ARG_MAX:
    family: moved
    types: [{input: Byte, axis: Index, output: Index}]
    rules:
      - one-image
      - eight-bits
      - constant-axis
      - {id: last-axis, except: U85, require: "axis.constant and axis.values[0] in [-1, input.rank - 1]", instead: Transpose that axis to the end., because: The NPU finds the greatest value only along the last axis.}
      - {id: channel-limit, except: U85, require: "input.shape[-1] <= 127", because: The NPU finds the greatest of at most 127 values.}
      - {id: long-int64-axis, only: U85, when: "axis.constant and output.dtype == int64", require: "input.shape[axis.values[0]] <= 32768", once_accepted: true, because: *no-kernel}
      - {id: three-axes, only: U55, require: "product(input.shape[:-3]) == 1", once_accepted: true, because: *no-kernel}
  ARG_MIN: {types: []}
  ASSIGN_VARIABLE: {types: [{resource: resource, value: Held, only: NewU85}]}
  ATAN2: {types: []}
  AVERAGE_POOL_2D:
    family: pooling
    let: {is_global: &is-global "[filter_height, filter_width] == [stride_h, stride_w] and [stride_h, stride_w] == input.shape[1:3]"}
    rules:
      - folded-strides
      - {id: padded-window, only: Regor, when: "is_padded", require: "filter_height <= 8 and filter_width <= 8", instead: Use VALID padding., because: The NPU pads an average only for a window of up to 8 by 8.}
      - {id: same-window, only: Python, when: "padding == 'SAME' and not is_global", require: "filter_height <= 8 and filter_width <= 8 and stride_w <= 3"}
  BATCH_MATMUL:
    family: computed
    types:
      - {input1: int8, input2: Word, output: Word, only: U55}
      - {input1: Narrow, input2: Narrow, output: Integer, only: U85}
      - {input1: Wide, input2: same, output: Held, once_accepted: true, only: U85}
    rules:
      - {id: depth-limit, only: U55, require: "input1.shape[-2 if adj_x else -1] <= 65536"}
      - {id: column-limit, only: U55, require: "input2.shape[-2 if adj_y else -1] <= 65536"}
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
  CAST:
    family: computed
    types:
      - {input: Word, output: Held, only: U85}
      - {input: bool, output: Integer, only: U85}
      - {input: int64, output: Held, once_accepted: true, only: U85}
      - {input: bool, output: bool, once_accepted: true, only: U85}
    rules: [{id: input-has-scale, only: U85, except: NewU85, require: "input.scale > 0"}]
  CEIL: {types: []}
  COMPLEX_ABS: {types: []}
  CONCATENATION:
    family: computed
    types: [{inputs: Narrow, output: Narrow, except: U85}, {inputs: Held, output: Held, only: U85}]
    rules:
      - activation
      - wide-activation
      - {id: batch-of-one, only: Python, when: "inputs[0].rank == 4", require: "all(inputs[at].shape[0] == 1 for at in range(min(len(inputs), 3)) if at > 0)"}
      - {id: no-activation, only: Python, require: "fused_activation_function == 'NONE'", once_accepted: true, because: *crashes}
  CONCAT_EMBEDDINGS: {types: []}
  CONV_2D:
    family: convolution
    let: {is_grouped: "input.shape[3] != filter.shape[3]"}
    rules:
      - weight-sum
      - long-strides
      - folded-strides
      - {id: long-stride-undilated, only: U55, when: "has_long_stride", require: "dilation_h_factor == 1 and dilation_w_factor == 1", because: The NPU cannot dilate where a stride is past 3., instead: Use strides of at most 3.}
      - {id: long-stride-ungrouped, only: U55, when: "has_long_stride", require: "not is_grouped", once_accepted: true, because: *no-kernel}
      - {id: grouped-filter, only: U85, when: "is_grouped", require: "filter.constant", once_accepted: true, because: *crashes}
      - {id: grouped-bias, only: U85, except: NewU85, when: "is_grouped", require: "present(bias)", once_accepted: true, because: *crashes}
      - {id: one-group, only: Python, require: "not is_grouped", once_accepted: true, because: *numpy}
  CONV_3D: {types: []}
  CONV_3D_TRANSPOSE: {types: []}
  COS: {types: []}
  CUMSUM: {types: []}
  DENSIFY: {types: []}
  DEPTHWISE_CONV_2D:
    family: convolution
    rules:
      - {id: stride-limit, except: U85, require: "stride_h <= 3 and stride_w <= 3"}
      - {id: stated-multiplier, only: Regor, require: "input.shape[3] * depth_multiplier == filter.shape[3]", outcome: refused, because: *gives-up, instead: Set depth_multiplier to the filter's channels over the input's.}
      - {id: multiplier-of-one-channel, only: Python, when: "filter.shape[3] > input.shape[3]", require: "input.shape[3] == 1"}
  DEPTH_TO_SPACE: {types: []}
  DEQUANTIZE: {types: []}
  DILATE: {types: []}
  DIV:
    types:
      - {input1: Operand, input2: same, output: Held, only: U85}
      - {input1: int64, input2: same, output: Held, once_accepted: true, only: U85}
    rules: [tensors, quantized, one-scale, activation, fused-int32]
  DYNAMIC_UPDATE_SLICE: {types: []}
  ELU: {family: unary, types: [{input: int8, output: same, only: New}], rules: [same-type]}
  EMBEDDING_LOOKUP: {types: []}
  EMBEDDING_LOOKUP_SPARSE: {types: []}
  EQUAL: {family: comparison}
  EXP:
    family: unary
    types:
      - {input: [int8, int16], output: same}
      - {input: uint8, output: same, only: Regor}
      - {input: Wide, output: same, once_accepted: true, only: U85}
    rules:
      - same-type
      - {id: finite-table, only: Python, require: "input.scale * (input.highest - input.zero_point) <= 709", once_accepted: true, because: *crashes}
  EXPAND_DIMS:
    family: reshaping
    rules: [python-scale]
    types:
      - {input: Narrow, axis: Index, output: same, only: Python}
      - {input: Word, axis: int32, output: same, only: U55}
      - {input: Held, axis: Index, output: same, only: U85}
  FAKE_QUANT: {types: []}
  FILL: {types: []}
  FLOOR: {types: []}
  FLOOR_DIV: {types: []}
  FLOOR_MOD: {types: []}
  FULLY_CONNECTED:
    types:
      - {input: Narrow, filter: Byte, bias: Index, output: Narrow}
      - {input: Narrow, filter: Byte, bias: Index, output: int32, only: U55}
      - {input: Narrow, filter: Byte, bias: Index, output: Index, only: U85}
      - {input: Wide, filter: [Byte, bool], bias: Index, output: same, once_accepted: true, only: U85}
    rules:
      - tensors
      - quantized
      - zero-points
      - activation
      - weights
      - {id: two-axes, only: Python, require: "input.rank >= 2"}
      - weight-sum
      - {id: varying-filter, only: U55, when: "not filter.constant", require: "input.dtype == int8 and input.shape[-1] <= 65536 and filter.shape[0] <= 65536", because: "With a filter that is no constant, the NPU takes only int8, and at most 65536 inputs and outputs.", instead: Store the filter in the file.}
    warnings:
      - id: dropped-bias
        only: Regor
        when: "not filter.constant and present(bias)"
        effect: with a filter that is no constant Vela drops the bias, so the values are wrong. Add it with an ADD.
  GATHER:
    family: moved
    types: [{input: Held, indices: [int16, Index], output: same, only: U85}]
    rules:
      - same-type
      - {id: axis-after-batch, only: U85, require: "axis % input.rank == batch_dims"}
  GATHER_ND: {types: []}
  GELU: {family: unary, types: [{input: Byte, output: same, only: New}], rules: [same-type]}
  GREATER: {family: comparison}
  GREATER_EQUAL: {family: comparison}
  HARD_SWISH: {family: unary, types: [{input: Byte, output: same}], rules: [same-type, eight-bits]}
  HASHTABLE: {types: []}
  HASHTABLE_FIND: {types: []}
  HASHTABLE_IMPORT: {types: []}
  HASHTABLE_LOOKUP: {types: []}
  HASHTABLE_SIZE: {types: []}
  IF: {types: []}
  IMAG: {types: []}
  L2_NORMALIZATION: {types: [], rules: [*known-activation]}
  L2_POOL_2D: {types: [], rules: [*known-activation]}
  LEAKY_RELU:
    family: unary
    types:
      - {input: Narrow, output: same}
      - {input: [int32, bool], output: same, only: NewU85}
      - {input: [int32, bool], output: same, once_accepted: true, only: U85, except: NewU85}
      - {input: int64, output: same, once_accepted: true, only: U85}
    rules:
      - same-type
      - {id: wide-slope, only: NewU85, when: "input.dtype in Wide", require: "alpha > 0", once_accepted: true, because: *crashes}
  LESS:
    family: computed
    types:
      - {input1: Operand, input2: same, output: bool, only: NewU85}
      - {input1: int64, input2: same, output: bool, once_accepted: true, only: NewU85}
  LESS_EQUAL: {family: comparison}
  LOCAL_RESPONSE_NORMALIZATION: {types: []}
  LOG: {family: unary, types: [{input: [int8, int16], output: same, only: Regor}]}
  LOGICAL_AND: {family: logical}
  LOGICAL_NOT:
    family: computed
    types: [{input: Operand, output: Held, only: U85}, {input: int64, output: Held, once_accepted: true, only: U85}]
  LOGICAL_OR: {family: logical}
  LOGISTIC: {family: curve}
  LOG_SOFTMAX: {types: []}
  LSH_PROJECTION: {types: []}
  LSTM: {types: []}
  MATRIX_DIAG: {types: []}
  MATRIX_SET_DIAG: {types: []}
  MAXIMUM: {family: extreme}
  MAX_POOL_2D:
    family: pooling
    let: {is_global: *is-global}
    rules: [zero-points, {id: stride-limit, only: Python, when: "not is_global", require: "stride_h <= 3 and stride_w <= 3"}]
  MEAN:
    family: reduction
    let: {reduced: "[input.shape[at] for at in axis.values]"}
    types: [{input: Narrow, axis: Index, output: Narrow}, {input: Narrow, axis: Index, output: Index, only: U85}]
    rules:
      - {id: batch-of-one, when: "input.rank >= 4", require: "input.shape[-4] == 1"}
      - id: channels-of-a-line
        when: "axis.constant and input.rank >= 3 and any(at in [-1, input.rank - 1] for at in axis.values)"
        require: "1 in input.shape[-3:]"
        because: The NPU averages over the channels only where the height or the width is 1.
        instead: Reshape it so that the height or the width is 1.
      - {id: axis-limit, only: Regor, when: "axis.constant", require: "all(size <= 4096 for size in reduced)", instead: Reshape the long axis into two.}
      - id: element-limit
        when: "axis.constant"
        require: "product(reduced) <= (1 << 16 if input.dtype == int16 else 1 << 23 if input.dtype == uint8 else 1 << 24)"
        because: It averages more values than a sum of 32 bits holds.
      - {id: width-limit, only: Python, require: "input.rank >= 2 and input.shape[2 if input.rank == 4 else 1] <= 4096"}
      - {id: channel-limit, only: Python, when: "axis.constant and input.rank - 1 in axis.values", require: "input.shape[-1] <= 4096"}
      - {id: axes-from-front, only: Python, when: "axis.constant", require: "min(axis.values) >= 0"}
      - {id: stored-axis, only: Python, when: "axis.rank > 0", require: "axis.constant", once_accepted: true, because: *crashes}
  MINIMUM: {family: extreme}
  MIRROR_PAD:
    family: padding
    types: [{input: Word, paddings: Index, output: same, except: U85}, {input: Held, paddings: Index, output: same, only: U85}]
    rules:
      - {id: int32-paddings, only: Python, require: "paddings.dtype == int32"}
      - {id: no-channel-padding, only: Python, when: "paddings.constant", require: "paddings.values[-2:] == [0, 0]"}
      - {id: has-scale, only: Python, require: "input.scale > 0", once_accepted: true, because: *crashes}
    warnings:
      - id: padded-batch-or-channels
        only: Regor
        when: "sum(paddings.values[:-6] + paddings.values[-2:]) > 0"
        effect: Vela pads only the height and the width, so the values are wrong.
  MUL: {family: arithmetic}
  MULTINOMIAL: {types: []}
  NEG:
    family: computed
    types:
      - {input: Word, output: Word, only: U55}
      - {input: Word, output: Held, only: NewU85}
      - {input: [int64, bool], output: Held, once_accepted: true, only: NewU85}
  NON_MAX_SUPPRESSION_V4: {types: []}
  NON_MAX_SUPPRESSION_V5: {types: []}
  NOT_EQUAL: {family: comparison}
  ONE_HOT: {types: []}
  PACK: {family: computed, types: [{inputs: Narrow, output: Narrow, except: U85}, {inputs: Held, output: Held, only: U85}]}
  PAD:
    family: padding
    types: [{input: Narrow, paddings: Index, constant_values: none, output: Narrow, except: U85}, {input: Held, paddings: Index, constant_values: none, output: Held, only: U85}]
    rules:
      - {id: stored-paddings, only: Regor, require: "paddings.constant", outcome: refused, because: *gives-up}
      - python-scale
  PADV2:
    family: padding
    types: [{input: Narrow, paddings: Index, constant_values: same, output: Narrow, only: U55}, {input: Held, paddings: Index, constant_values: same, output: Held, only: U85}]
    rules:
      - {id: constant-value, require: "constant_values.constant"}
      - {id: has-value, require: "present(constant_values)", once_accepted: true, because: *crashes}
  POW: {types: []}
  PRELU:
    family: moved
    types:
      - {input: Narrow, alpha: same, output: Narrow}
      - {input: int32, alpha: same, output: same, only: U85}
      - {input: [int64, bool], alpha: same, output: same, once_accepted: true, only: U85}
    rules:
      - one-image
      - no-constant-scalars
      - {id: has-scale, when: "input.dtype in Narrow", require: "input.scale > 0"}
      - {id: output-has-scale, when: "output.dtype in Narrow and output.rank >= 0", require: "output.scale > 0"}
      - {id: one-alpha, only: Regor, when: "input.dtype in Byte and alpha.constant and alpha.scale == 0", require: "alpha.size > 1 and alpha.least < alpha.greatest", once_accepted: true, because: *crashes}
      - {id: alpha-has-scale, only: Python, require: "alpha.scale > 0"}
      - {id: int32-scale, only: U85, when: "input.dtype == int32", require: "input.scale > 0 and same_quantization(input, output)", once_accepted: true, because: *crashes}
      - {id: symmetric-output, only: U85, when: "input.dtype == int16", require: "output.zero_point == 0", once_accepted: true, because: *crashes}
      - id: unsigned-rescale
        only: New
        when: "input.dtype == uint8 and alpha.constant and alpha.least < alpha.greatest and 0 < alpha.scale and (alpha.greatest - alpha.zero_point) * alpha.scale <= 1"
        require: "same_quantization(input, output)"
        once_accepted: true
        because: *no-kernel
        instead: Use int8.
  QUANTIZE:
    family: moved
    types:
      - {input: Narrow, output: Narrow, except: U85}
      - {input: [Narrow, bool], output: Held, only: U85}
      - {input: Index, output: Held, once_accepted: true, only: U85}
    rules: [one-image, python-scale]
  RANDOM_STANDARD_NORMAL: {types: []}
  RANDOM_UNIFORM: {types: []}
  RANGE: {types: []}
  RANK: {types: []}
  READ_VARIABLE: {types: [{resource: resource, output: Held, only: NewU85}]}
  REAL: {types: []}
  REDUCE_ALL: {family: logical-reduction}
  REDUCE_ANY: {family: logical-reduction}
  REDUCE_MAX: {family: extreme-reduction}
  REDUCE_MIN: {family: extreme-reduction}
  REDUCE_PROD: {types: [], rules: [constant-axis]}
  REDUCE_WINDOW: {types: []}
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
      - {id: centers-double, except: U85, when: "half_pixel_centers and [height, width] != [1, 1]", require: "new_rows == 2 * rows and new_columns == 2 * columns", because: "With half_pixel_centers, the NPU only doubles the height and the width.", instead: Resize in steps of 2.}
      - {id: factor-limit, only: U85, require: "max(new_rows // rows, new_columns // columns) <= (1024 if half_pixel_centers else 2048)"}
      - id: power-of-two
        only: U85
        when: "[height, width] != [1, 1]"
        require: "any(new_rows == rows << n for n in range(12)) and any(new_columns == columns << n for n in range(12))"
        because: The NPU enlarges each axis only by a power of two.
        instead: Use RESIZE_NEAREST_NEIGHBOR, which takes any factor.
  RESIZE_NEAREST_NEIGHBOR:
    family: resizing
    rules: [{id: factor-limit, only: U85, require: "max(new_rows // rows, new_columns // columns) <= (2048 if align_corners else 1024)"}]
  REVERSE_SEQUENCE: {types: []}
  REVERSE_V2:
    family: computed
    types: [{input: Held, axis: Index, output: same, only: U85}]
    rules: [{id: constant-axis, only: Regor, when: "input.dtype in Held", require: "axis.constant", outcome: refused, because: *gives-up}]
    doc_faults: {ethos-u55-5.2: {documented_only: [{input: Narrow, axis: int32, output: same}]}}
  RFFT2D: {types: []}
  RIGHT_SHIFT: {types: []}
  RNN: {types: []}
  ROUND: {types: []}
  RSQRT: {family: unary, types: [{input: int8, output: same}, {input: int16, output: same, only: Regor}], rules: [same-type]}
  SCATTER_ND:
    family: moved
    types: [{indices: Index, updates: Held, shape: Index, output: same as updates, only: U85}]
    rules:
      - {id: constant-shape, only: U85, require: "shape.constant"}
      - {id: first-axis, only: U85, require: "indices.shape[-1] == 1"}
      - {id: distinct-indices, only: U85, require: "indices.constant and distinct(indices.values)"}
  SEGMENT_SUM: {types: []}
  SELECT: {family: selection}
  SELECT_V2: {family: selection}
  SHAPE:
    types: [{input: [Held, float32, float16], output: int32, outcome: emulated, only: Python}]
    rules:
      - {id: one-to-four-axes, only: Python, require: "1 <= input.rank <= 4"}
      - {id: int32-result, only: Python, when: "1 <= input.rank <= 4", require: "output.dtype != int64", outcome: refused, because: *crashes}
  SIGN: {types: []}
  SIN: {types: []}
  SKIP_GRAM: {types: []}
  SLICE:
    family: computed
    types:
      - {input: Narrow, begin: Index, size: Index, output: Narrow, except: U85}
      - {input: Held, begin: Index, size: Index, output: Held, only: U85}
    rules:
      - {id: constant-bounds, require: "begin.constant and size.constant"}
      - {id: part-of-a-vector, only: Python, when: "input.rank == 1 and size.constant", require: "size.values[0] in [-1, input.size]", once_accepted: true, because: *crashes}
      - {id: stated-width, only: Python, when: "input.rank >= 2 and size.constant", require: "size.values[-2] != -1", once_accepted: true, because: *crashes}
  SOFTMAX:
    family: computed
    types: [{input: Narrow, output: same}, {input: int8, output: int16, only: Regor}, {input: Wide, output: same, once_accepted: true, only: U85}]
    rules:
      - {id: output-type, only: Regor, require: "output.dtype == input.dtype or (input.dtype == int8 and output.dtype == int16)", outcome: refused, because: *gives-up}
      - {id: symmetric-int16, only: Regor, when: "input.dtype == int16", require: "input.zero_point == 0 and output.zero_point == 0", once_accepted: true, because: *no-kernel}
      - {id: positive-beta, only: Regor, require: "beta >= 0", outcome: refused, because: *gives-up}
      - {id: row-limit, only: Regor, require: "product(input.shape[-3:-1]) <= 65536"}
      - {id: beta-and-rows, only: Python, require: "beta >= 0 and product(input.shape[-3:-1]) <= 65535"}
  SPACE_TO_BATCH_ND: {types: []}
  SPACE_TO_DEPTH: {types: []}
  SPARSE_TO_DENSE: {types: []}
  SPLIT:
    family: computed
    types: [{axis: Index, input: Narrow, outputs: Narrow, except: U85}, {axis: Index, input: Held, outputs: Held, only: U85}]
    rules:
      - scalar-axis
      - {id: constant-axis, only: Regor, require: "axis.constant", outcome: refused, because: *gives-up}
      - {id: first-axis-from-front, only: Regor, when: "axis.constant", require: "axis.values[0] > -input.rank", outcome: refused, because: *gives-up}
  SPLIT_V:
    family: computed
    types: [{input: Narrow, size_splits: Index, axis: Index, outputs: Narrow, except: U85}, {input: Held, size_splits: Index, axis: Index, outputs: Held, only: U85}]
    rules:
      - scalar-axis
      - {id: constant-sizes, require: "size_splits.constant", outcome: refused, because: *gives-up}
  SQRT: {types: []}
  SQUARE: {types: []}
  SQUARED_DIFFERENCE:
    family: binary
    types: [{input1: Narrow, input2: Narrow, output: Narrow, except: U85}, {input1: Integer, input2: Integer, output: Integer, only: U85}]
    rules:
      - no-constant-scalars
      - {id: wide-scales, only: U85, each: tensors, when: "tensor.dtype in Wide", require: "tensor.scale > 0", once_accepted: true, because: *crashes}
  SQUEEZE:
    family: reshaping
    types: [{input: Narrow, output: same, except: U85}, {input: int32, output: same, only: U55}, {input: Held, output: same, only: U85}]
    rules: [quantized]
  STABLEHLO_ABS: {family: stablehlo}
  STABLEHLO_ADD: {family: stablehlo}
  STABLEHLO_AND: {family: stablehlo}
  STABLEHLO_BROADCAST_IN_DIM: {family: stablehlo}
  STABLEHLO_CASE: {family: stablehlo}
  STABLEHLO_CBRT: {family: stablehlo}
  STABLEHLO_CLAMP: {family: stablehlo}
  STABLEHLO_COMPARE: {family: stablehlo}
  STABLEHLO_COMPOSITE: {family: stablehlo}
  STABLEHLO_CONCATENATE: {family: stablehlo}
  STABLEHLO_CONVERT: {family: stablehlo}
  STABLEHLO_CONVOLUTION: {family: stablehlo}
  STABLEHLO_COSINE: {family: stablehlo}
  STABLEHLO_CUSTOM_CALL: {family: stablehlo}
  STABLEHLO_DIVIDE: {family: stablehlo}
  STABLEHLO_DOT_GENERAL: {family: stablehlo}
  STABLEHLO_DYNAMIC_SLICE: {family: stablehlo}
  STABLEHLO_DYNAMIC_UPDATE_SLICE: {family: stablehlo}
  STABLEHLO_EXPONENTIAL: {family: stablehlo}
  STABLEHLO_FLOOR: {family: stablehlo}
  STABLEHLO_GATHER: {family: stablehlo}
  STABLEHLO_IOTA: {family: stablehlo}
  STABLEHLO_LOG: {family: stablehlo}
  STABLEHLO_LOGISTIC: {family: stablehlo}
  STABLEHLO_MAXIMUM: {family: stablehlo}
  STABLEHLO_MINIMUM: {family: stablehlo}
  STABLEHLO_MULTIPLY: {family: stablehlo}
  STABLEHLO_NEGATE: {family: stablehlo}
  STABLEHLO_OR: {family: stablehlo}
  STABLEHLO_PAD: {family: stablehlo}
  STABLEHLO_POWER: {family: stablehlo}
  STABLEHLO_REDUCE: {family: stablehlo}
  STABLEHLO_REDUCE_WINDOW: {family: stablehlo}
  STABLEHLO_REMAINDER: {family: stablehlo}
  STABLEHLO_RESHAPE: {family: stablehlo}
  STABLEHLO_RNG_BIT_GENERATOR: {family: stablehlo}
  STABLEHLO_RSQRT: {family: stablehlo}
  STABLEHLO_SCATTER: {family: stablehlo}
  STABLEHLO_SELECT: {family: stablehlo}
  STABLEHLO_SHIFT_LEFT: {family: stablehlo}
  STABLEHLO_SLICE: {family: stablehlo}
  STABLEHLO_SORT: {family: stablehlo}
  STABLEHLO_SUBTRACT: {family: stablehlo}
  STABLEHLO_TANH: {family: stablehlo}
  STABLEHLO_TRANSPOSE: {family: stablehlo}
  STABLEHLO_WHILE: {family: stablehlo}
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
        because: The NPU takes strides only along the height and the width.
        instead: Transpose that axis to the height or the width.
      - {id: plain-masks, only: Python, require: "ellipsis_mask == 0 and (new_axis_mask == 0 or shrink_axis_mask == 0) and not offset"}
    warnings:
      - {id: new-axis, only: Regor, when: "new_axis_mask != 0", effect: "after a new axis Vela applies each bound to the next axis, so the values may be wrong."}
      - {id: offset, only: Regor, when: "offset", effect: "Vela ignores offset, so the values may be wrong."}
  SUB: {family: arithmetic}
  SUM:
    family: reduction
    types:
      - {input: Word, axis: Index, output: Word, only: U55}
      - {input: Word, axis: Index, output: Integer, only: U85}
      - {input: [int64, bool], axis: Index, output: Held, once_accepted: true, only: U85}
    let: {summed: "axis.values[0] % input.rank"}
    rules:
      - long-rows
      - id: transposed-sizes
        only: U55
        when: "axis.constant and summed < input.rank - 1"
        require: "max([product(input.shape[:summed]), input.shape[summed], product(input.shape[summed + 1:])]) <= 65536"
        once_accepted: true
        because: Vela must transpose the axis to the end, and gives up on the whole file where it cannot.
    warnings:
      - {id: several-axes, only: Regor, when: "axis.size > 1", effect: "Vela sums over the first axis alone, so the values are wrong. Use one SUM for each axis."}
  SVDF: {types: [], rules: [*known-activation]}
  TANH: {family: curve}
  TILE: {family: computed, types: [{input: Narrow, multiples: Index, output: same, only: U55}, {input: Held, multiples: Index, output: same, only: U85}], rules: [{id: constant-multiples, require: "multiples.constant", once_accepted: true, because: *crashes}]}
  TOPK_V2: {types: []}
  TRANSPOSE:
    family: moved
    let:
      order: "[at for at in [-4, -3, -2, -1] if at < -input.rank] + [at % input.rank - input.rank for at in perm.values]"
      sizes: "[1, 1, 1, 1][input.rank:] + input.shape"
      is_identity: "perm.values == range(input.rank)"
      others: "remove(sizes, index(sizes, min(sizes)))"
      is_one_image: "product(sizes[:-3]) == 1 and min(order[-3:]) == -3"
    types: [{input: Word, perm: int32, output: Word, except: U85}, {input: Held, perm: int32, output: Held, only: U85}]
    rules:
      - one-image
      - {id: perm-of-32-bits, only: Regor, require: "perm.bits == 32", outcome: refused, because: *gives-up}
      - {id: constant-perm, require: "perm.constant"}
      - {id: eight-axes, only: Regor, require: "input.rank <= 8"}
      - {id: axis-limit, only: U55, when: "perm.constant and not is_identity", require: "max(sizes) <= 65536"}
      - id: all-but-two-axes
        only: U55
        when: "perm.constant and input.rank >= 4 and not is_identity and not is_one_image and input.dtype != int32"
        require: "product(others) // min(others) <= 65536"
        because: The NPU merges all axes but two, and the merged axis would be longer than 65536.
      - id: int32-order
        only: U55
        when: "perm.constant and input.dtype == int32"
        require: "input.rank <= 4 and ((is_identity and sizes[3] <= 32768) or (order == [-4, -2, -3, -1] and sizes[0] == 1 and sizes[3] <= 16384) or (order == [-4, -3, -1, -2] and sizes[0] * sizes[1] <= 65536))"
        because: Of int32, the NPU swaps only the width with the height or with the channels.
      - id: one-swap
        only: Python
        when: "perm.constant and input.rank != 2"
        require: "min(perm.values) >= 0 and (order == [-4, -2, -3, -1] or (order == [-4, -3, -1, -2] and sizes[1] == 1) or (order == [-4, -1, -2, -3] and sizes[2] == 1))"
        because: The NPU swaps only the height with the width, or either with the channels where the other is 1.
      - {id: has-scale, only: Python, require: "input.scale > 0", once_accepted: true, because: *crashes}
  TRANSPOSE_CONV:
    let: {kernel_height: "filter.shape[1]", kernel_width: "filter.shape[2]"}
    types:
      - {output_shape: Index, input: Narrow, filter: Byte, bias: Index, output: Narrow}
      - {output_shape: Index, input: Narrow, filter: Byte, bias: Index, output: Index, only: U85}
      - {output_shape: Index, input: Wide, filter: [Byte, bool], bias: Index, output: same as input, once_accepted: true, only: U85}
    rules:
      - tensors
      - quantized
      - zero-points
      - one-image
      - activation
      - weights
      - weight-sum
      - dilated-kernel
      - wide-activation
      - {id: stored-filter, only: Regor, require: "filter.constant", once_accepted: true, because: *no-kernel}
      - id: stride-of-1-or-2
        except: U85
        require: "stride_h == stride_w <= 2 or ([stride_h, stride_w] == [1, 2] and input.shape[1] == kernel_height == 1) or ([stride_h, stride_w] == [2, 1] and input.shape[2] == kernel_width == 1)"
        because: The strides must both be 1 or both be 2, unless the image and the kernel are one line.
        instead: Enlarge in several steps of 2.
      - {id: no-taller-stride, only: Python, require: "stride_h <= stride_w"}
      - id: whole-output
        require: "output.shape[1] == input.shape[1] * stride_h + (0 if padding == 'SAME' else max(kernel_height - stride_h, 0)) and output.shape[2] == input.shape[2] * stride_w + (0 if padding == 'SAME' else max(kernel_width - stride_w, 0))"
        because: The NPU cannot crop or extend the output that the strides and the padding give.
        instead: Ask for that output, and SLICE or PAD it.
  UNIDIRECTIONAL_SEQUENCE_LSTM:
    types:
      - input: [int8, int16]
        input_to_input_weights: int8
        input_to_forget_weights: int8
        input_to_cell_weights: int8
        input_to_output_weights: int8
        recurrent_to_input_weights: int8
        recurrent_to_forget_weights: int8
        recurrent_to_cell_weights: int8
        recurrent_to_output_weights: int8
        input_gate_bias: Index
        forget_gate_bias: same as input_gate_bias
        cell_gate_bias: same as input_gate_bias
        output_gate_bias: same as input_gate_bias
        cell_to_input_weights: none
        cell_to_forget_weights: none
        cell_to_output_weights: none
        projection_weights: none
        projection_bias: none
        input_layer_norm: none
        forget_layer_norm: none
        cell_layer_norm: none
        output_layer_norm: none
        output_state: same
        cell_state: int16
        output: same
    rules:
      - tensors
      - quantized
      - one-scale
      - {id: quantized-input, only: Regor, require: "input.dtype in [int8, int16]", outcome: refused, because: *gives-up, instead: Quantize the model.}
      - {id: input-gate, require: "present(input_to_input_weights) and present(recurrent_to_input_weights)"}
  UNIDIRECTIONAL_SEQUENCE_RNN: {types: []}
  UNIQUE: {types: []}
  UNPACK:
    family: computed
    types: [{input: Narrow, outputs: Narrow, except: U85}, {input: Held, outputs: Held, only: U85}]
    rules: [{id: last-axis-from-front, only: Python, require: "axis != -1", once_accepted: true, because: *crashes}]
    warnings: [{id: axis-from-back, only: Python, when: "axis < 0", effect: "Vela unpacks the next axis, so the values are wrong. Count it from the front."}]
  UNSORTED_SEGMENT_MAX: {types: []}
  UNSORTED_SEGMENT_MIN: {types: []}
  UNSORTED_SEGMENT_PROD: {types: []}
  UNSORTED_SEGMENT_SUM: {types: []}
  VAR_HANDLE: {types: []}
  WHERE: {types: []}
  WHILE: {types: []}
  ZEROS_LIKE: {types: []}
