# Arm Compute Library's other functions, and some kernels behind them. opmatrix does not run them.
# Tensors have the names of ACL's parameters. The rows are those that validate() accepts and the docs name.
format: 1
# As in support_matrix.yaml, so that its `common_rules` hold here too. The family's `only` gives the real targets.
applies_to: default

target_sets:
  acl-latest: [acl-52.3, acl-cpu-52.3]

rule_sets:
  acl-copies-values: [{id: same-quantization, require: "same_quantization(output, input)"}]
  acl-of-a-matrix: [{id: is-a-matrix, require: "input.rank == 2", guards: input.shape}]

families:
  acl-function:
    only: acl-latest
    warnings: [{id: types-only, when: "True", effect: "only the types of this function were measured in full, so ACL may still refuse its shapes, scales or attributes"}]
  acl-mapping: {family: acl-function, inputs: [input], outputs: {output: {shape: input.shape}}, example: {shapes: {input: [2, 4, 4, 2]}}}
  acl-float-mapping: {family: acl-mapping, types: [{input: Float, output: same}]}
  acl-rearranging: {family: acl-mapping, types: [{input: All, output: same}]}
  acl-fft:
    family: acl-mapping
    types: [{input: F32, output: same}, {input: F16, output: same, only: acl-52.3}]
    let: {small_factors: "product([prime ** len([power for power in range(22) if input.shape[-2] % prime ** (power + 1) == 0]) for prime in [2, 3, 5, 7]])"}
    rules:
      - {id: complex-values, require: "input.rank >= 2 and input.shape[-1] == 2", guards: input.shape}
      - {id: length-has-small-factors, require: "input.shape[-2] > 1 and input.shape[-2] == small_factors", because: "its stages have radices of 2, 3, 5 and 7"}
  acl-matrix-product:
    family: acl-function
    inputs: {a: , b: , c: {optional: true}}
    outputs: {output: {shape: "a.shape[:-1] + b.shape[-1:]"}}
    rules:
      - {id: inner-sizes-match, require: "a.shape[-1] == b.shape[-2]"}
      - {id: one-batch-axis, require: "b.trimmed_rank <= 3", only: acl-52.3}
    example: {shapes: {a: [2, 4], b: [4, 3], c: [3]}}
  acl-filter:
    family: acl-function
    inputs: {input: {dims: image}, weights: {dims: filters}, biases: {dims: [length], optional: true}}
    attrs:
      layout: &layout {one_of: [NHWC, NCHW]}
      stride: {fields: [height, width], default: [1, 1], min: 1}
      padding: {fields: [top, bottom, left, right], default: [0, 0, 0, 0], min: 0}
    rules:
      - {id: channels-match, require: "input.channels == weights.channels"}
      - {id: biases-length, require: "biases.length == weights.filters"}
    example: {shapes: {input: [1, 4, 4, 4], weights: [4, 3, 3, 4], biases: [4]}, attrs: {padding: [1, 1, 1, 1]}}
  acl-conv2d:
    family: acl-filter
    outputs:
      output:
        dims: image
        shape:
          batch: input.batch
          height: "(input.height + padding.top + padding.bottom - weights.height) // stride.height + 1"
          width: "(input.width + padding.left + padding.right - weights.width) // stride.width + 1"
          channels: weights.filters
  acl-deconv2d:
    family: acl-filter
    outputs:
      output:
        dims: image
        shape:
          batch: input.batch
          height: "(input.height - 1) * stride.height + weights.height - padding.top - padding.bottom"
          width: "(input.width - 1) * stride.width + weights.width - padding.left - padding.right"
          channels: weights.filters
    types:
      - &opencl-floats {input: Float, weights: same, biases: same, output: same, only: acl-52.3}
      - &opencl-quantized {input: Asymmetric8, weights: same, biases: S32, output: same, only: acl-52.3}
      - &not-on-neon {input: All, weights: same, biases: same, output: same, only: acl-cpu-52.3, outcome: refused}
  acl-regions:
    family: acl-function
    inputs: {input: {dims: image}, rois: {dims: [count, fields]}}
    attrs: {layout: {one_of: [NCHW, NHWC]}, size: &size {fields: [height, width], min: 1}}
    outputs: {output: {dims: image, shape: {batch: rois.count, height: size.height, width: size.width, channels: input.channels}}}
    rules: [{id: five-fields, require: "rois.fields == 5"}]
    example: {shapes: {input: [1, 2, 4, 4], rois: [3, 5]}, attrs: {size: [2, 2]}, quantization: &eighths-of-pixels {QASYMM16: [0.125, 0], QSYMM16: [0.125, 0]}}
  acl-lstm:
    family: acl-function
    inputs: [input, input_to_forget_weights, input_to_cell_weights, input_to_output_weights, recurrent_to_forget_weights, recurrent_to_cell_weights, recurrent_to_output_weights, forget_gate_bias, cell_bias, output_gate_bias, cell_state_in, output_state_in]
    outputs: {cell_state_out: {shape: cell_state_in.shape}, output_state_out: &state {shape: output_state_in.shape}}
    rules:
      - {id: input-weights-fit, require: "input.rank == 2 and input_to_output_weights.shape == cell_bias.shape + input.shape[1:]"}
      - {id: states-fit, require: "cell_state_in.shape == input.shape[:1] + cell_bias.shape and output_state_in.shape == cell_state_in.shape"}
      - {id: input-weights-alike, require: "input_to_forget_weights.shape == input_to_cell_weights.shape == input_to_output_weights.shape"}
      - {id: recurrent-weights-alike, require: "recurrent_to_forget_weights.shape == recurrent_to_cell_weights.shape == recurrent_to_output_weights.shape"}
      - {id: recurrent-weights-fit, require: "recurrent_to_cell_weights.shape == [cell_bias.size, cell_bias.size]"}
      - {id: biases-alike, require: "cell_bias.rank == 1 and forget_gate_bias.shape == cell_bias.shape == output_gate_bias.shape"}
    example:
      shapes: {input: [2, 4], input_to_forget_weights: [4, 4], input_to_cell_weights: [4, 4], input_to_output_weights: [4, 4], recurrent_to_forget_weights: [4, 4], recurrent_to_cell_weights: [4, 4], recurrent_to_output_weights: [4, 4], forget_gate_bias: [4], cell_bias: [4], output_gate_bias: [4], cell_state_in: [2, 4], output_state_in: [2, 4]}
      quantization: &state-scales {QASYMM8: [0.0078125, 128], QSYMM16: [0.00048828125, 0]}
  acl-sums:
    family: acl-function
    inputs: {input: {dims: [rows, columns]}}
    types: [{input: [Asymmetric8, QSYMM8], output: S32}]
    example: {shapes: {input: [2, 4]}}

operators:
  # Matrix products.
  gemm:
    family: acl-matrix-product
    summary: "GEMM: alpha * a @ b + beta * c."
    attrs: {alpha: {type: float, default: 1.0}, beta: {type: float, default: 1.0}}
    types: [{a: Float, b: same, c: same, output: same}]
    doc_faults: {acl-cpu-52.3: {documented_only: [{a: BFLOAT16, b: same, c: same, output: same}], undocumented: [{a: BFLOAT16, b: same, c: [BFLOAT16, F32], output: F32}]}}
    rules:
      - {id: c-is-a-matrix, require: "c.shape[-2:] == [a.shape[-2], b.shape[-1]]", when: "beta != 0 and beta != 1", only: acl-cpu-52.3}
      - {id: c-like-output, require: "c.shape[-1] == b.shape[-1] and product(c.shape[-2:-1]) == product(a.shape[-2:-1])", when: "beta != 0", only: acl-52.3}
    example: {shapes: {a: [2, 4], b: [4, 3], c: [2, 3]}}
  gemmlowp:
    family: acl-matrix-product
    summary: "GEMMLowpMatrixMultiplyCore: a @ b + c on 8-bit values, requantized if the output is quantized."
    types:
      - {a: QASYMM8, b: [QASYMM8, QSYMM8_PER_CHANNEL], c: S32, output: same}
      - {a: QASYMM8_SIGNED, b: [Weights8, -QASYMM8], c: S32, output: same}
      - {a: QASYMM8, b: [QASYMM8, QSYMM8_PER_CHANNEL], c: S32, output: S32, only: acl-52.3}
      - {a: QASYMM8_SIGNED, b: [Weights8, -QASYMM8], c: S32, output: S32, only: acl-52.3}
      - {a: QASYMM8, b: [QASYMM8_SIGNED, QSYMM8], c: S32, output: same, only: acl-cpu-52.3}
      - {a: QASYMM8, b: Weights8, c: none, output: S32, only: acl-cpu-52.3}
      - {a: QASYMM8_SIGNED, b: [Weights8, -QASYMM8], c: none, output: S32, only: acl-cpu-52.3}
      - {a: Asymmetric8, b: QASYMM8_SIGNED, c: F32, output: F32, only: acl-cpu-52.3}
      - {a: QASYMM8_SIGNED, b: same, c: none, output: F16, only: acl-cpu-52.3}
    doc_faults:
      acl-52.3: {documented_only: [{a: QASYMM8, b: QSYMM8, c: S32, output: [QASYMM8, S32]}]}
      acl-cpu-52.3:
        documented_only:
          - {a: Asymmetric8, b: same, c: S32, output: S32}
          - {a: Asymmetric8, b: [QSYMM8, QSYMM8_PER_CHANNEL], c: S32, output: S32}
          - {a: QASYMM8_SIGNED, b: same, c: F32, output: F16}
    rules:
      - {id: c-for-each-column, require: "c.shape == b.shape[-1:]"}
      - {id: scale-for-each-column, require: "b.axis == b.rank - 1", when: "b.dtype == QSYMM8_PER_CHANNEL"}
  gemmlowp_output_stage:
    family: acl-mapping
    summary: "GEMMLowpOutputStage: adds a bias to 32-bit sums and requantizes them in fixed point."
    inputs: {bias: {optional: true}}
    types: [{input: S32, bias: same, output: Signal}]
    rules: [{id: bias-length, require: "bias.shape == input.shape[-1:]"}]
    example: {shapes: {input: [2, 4], bias: [4]}}
  gemmlowp_row_sums:
    family: acl-sums
    summary: "GemmLowpMatrixAReductionKernel: the sum of each row."
    outputs: {output: {shape: "[input.rows]"}}
    types: [{input: QSYMM8_PER_CHANNEL, output: S32, only: acl-cpu-52.3}]
  gemmlowp_column_sums:
    family: acl-sums
    summary: "GemmLowpMatrixBReductionKernel: the sum of each column."
    outputs: {output: {shape: "[input.columns]"}}
    types: [{input: QSYMM8_PER_CHANNEL, output: S32}]
  gemm_reshape_lhs:
    family: acl-rearranging
    summary: "GemmReshapeLhsMatrixKernel, or GemmInterleave4x4Kernel: lays a matrix out in blocks of four rows."
    outputs: {output: {shape: "[(input.shape[0] + 3) // 4, input.shape[1] * 4]"}}
    rules:
      - {id: whole-blocks, require: "input.shape[1] % 4 == 0", only: acl-52.3}
      - acl-of-a-matrix
      - acl-copies-values
    example: {shapes: {input: [8, 4]}}
  gemm_reshape_rhs:
    family: acl-rearranging
    summary: "GemmReshapeRhsMatrixKernel, or GemmTranspose1xWKernel: lays a matrix out in blocks of 16 bytes of a row."
    outputs: {output: {shape: "[(input.shape[1] * input.bits + 127) // 128, input.shape[0] * 128 // input.bits]"}}
    rules:
      - acl-of-a-matrix
      - acl-copies-values
    example: {shapes: {input: [2, 32]}}

  # Convolutions, by method.
  direct_conv2d:
    family: acl-conv2d
    summary: DirectConvolutionLayer.
    types: [&floats {input: Float, weights: same, biases: same, output: same}, *opencl-quantized]
    rules:
      - {id: square-filters, require: "weights.height == weights.width", only: acl-cpu-52.3}
      - {id: square-filters-in-nchw, when: "layout == 'NCHW'", require: "weights.height == weights.width", only: acl-52.3}
  gemm_conv2d:
    family: acl-conv2d
    summary: "GEMMConvolutionLayer: a convolution as im2col and a matrix product."
    types:
      - *floats
      - &quantized {input: Asymmetric8, weights: same, biases: S32, output: same}
      - {input: Asymmetric8, weights: QSYMM8_PER_CHANNEL, biases: S32, output: same}
      - {input: QASYMM8, weights: QASYMM8_SIGNED, biases: S32, output: same, only: acl-cpu-52.3}
      - {input: BFLOAT16, weights: same, biases: none, output: same, only: acl-cpu-52.3, requires: bf16}
    doc_faults:
      acl-cpu-52.3:
        documented_only: &bfloat16 [{input: BFLOAT16, weights: same, biases: same, output: same}]
        missing_from_table: [{input: QASYMM8, weights: QASYMM8_SIGNED, biases: S32, output: same}]
        undocumented: [{input: BFLOAT16, weights: same, biases: F32, output: [BFLOAT16, F32]}]
    rules: [{id: bfloat16-needs-nhwc, require: "input.dtype != BFLOAT16 or layout == 'NHWC'", only: acl-cpu-52.3}]
  gemm_direct_conv2d:
    family: acl-conv2d
    summary: "NEGEMMConv2d: a convolution as a matrix product with no im2col."
    types:
      - {input: Float, weights: same, biases: same, output: same, only: acl-cpu-52.3}
      - {input: Asymmetric8, weights: same, biases: S32, output: same, only: acl-cpu-52.3}
      - {input: QASYMM8, weights: QASYMM8_SIGNED, biases: S32, output: same, only: acl-cpu-52.3, requires: i8mm}
      - {input: QASYMM8_SIGNED, weights: QSYMM8_PER_CHANNEL, biases: S32, output: same, only: acl-cpu-52.3}
      - {input: All, weights: same, biases: same, output: same, only: acl-52.3, outcome: refused}
    doc_faults:
      acl-cpu-52.3:
        documented_only: *bfloat16
        missing_from_table: [{input: QASYMM8, weights: QASYMM8_SIGNED, biases: S32, output: same}, {input: QASYMM8_SIGNED, weights: QSYMM8_PER_CHANNEL, biases: S32, output: same}]
        undocumented: [{input: BFLOAT16, weights: same, biases: same, output: F32}]
    rules: [{id: needs-nhwc, require: "layout == 'NHWC'"}]
  winograd_conv2d:
    family: acl-conv2d
    summary: WinogradConvolutionLayer.
    attrs: &fast-math {fast_math: {type: bool, default: true}}
    types: [*floats]
    rules:
      - {id: filter-sizes, require: "max(weights.height, weights.width) in [3, 5, 7] and min(weights.height, weights.width) in [1, max(weights.height, weights.width)]"}
      - {id: half-padding, require: "max(padding.top, padding.bottom) <= weights.height // 2 and max(padding.left, padding.right) <= weights.width // 2", only: acl-52.3}
      - {id: stride-of-one, require: "stride == [1, 1]"}
      - {id: f16-needs-fast-math, require: "input.dtype != F16 or fast_math"}
  fft_conv2d:
    family: acl-conv2d
    summary: FFTConvolutionLayer.
    attrs: *fast-math
    types: [{input: F32, weights: same, biases: same, output: same}, {input: F16, weights: same, biases: same, output: same, only: acl-52.3}]
    rules:
      - {id: keeps-size, require: "weights.height == weights.width and weights.width % 2 == 1 and count(padding, weights.width // 2) == 4"}
      - {id: stride-of-one, require: "stride == [1, 1]"}
      - {id: f16-needs-fast-math, require: "input.dtype != F16 or fast_math"}
      - {id: biases-for-each-channel, require: "biases.length == input.channels", only: acl-cpu-52.3}
  indirect_conv2d: {family: acl-conv2d, summary: CLIndirectConvolutionLayer., types: [*opencl-floats, *not-on-neon], rules: [{id: needs-nhwc, require: "layout == 'NHWC'"}]}
  direct_deconv2d:
    family: acl-deconv2d
    summary: "CLDirectDeconvolutionLayer: a transposed convolution as upsampling and a convolution."
    types: [{input: Asymmetric8, weights: QSYMM8_PER_CHANNEL, biases: S32, output: same, only: acl-52.3}]
  gemm_deconv2d:
    family: acl-deconv2d
    summary: "CLGEMMDeconvolutionLayer: a transposed convolution whose stride is the size of its filters."
    rules: [{id: filters-tile-output, require: "stride == [weights.height, weights.width] and sum(padding) == 0"}]
    example: {shapes: {input: [1, 4, 4, 2], weights: [4, 2, 2, 2], biases: [4]}, attrs: {stride: [2, 2]}}
  conv3d:
    family: acl-function
    summary: "Conv3D: convolves a volume, with stride 1 and no padding."
    inputs:
      input: &volume {dims: [batch, depth, height, width, channels]}
      weights: {dims: [depth, height, width, channels, filters]}
      biases: {optional: true}
    outputs: {output: {shape: "[input.batch] + [input.shape[i + 1] - weights.shape[i] + 1 for i in range(3)] + [weights.filters]"}}
    types: [*floats, *quantized]
    rules:
      - {id: channels-match, require: "input.channels == weights.channels"}
      - {id: biases-length, require: "biases.shape == [weights.filters]"}
    example: {shapes: {input: [1, 3, 3, 3, 2], weights: [2, 2, 2, 2, 4], biases: [4]}}
  im2col:
    family: acl-function
    summary: "Im2ColKernel: makes a row of each window of an image."
    inputs: {input: {dims: image}}
    attrs: {layout: *layout, window: *size}
    outputs: {output: {shape: "[input.batch, 1, (input.height - window.height + 1) * (input.width - window.width + 1), product(window) * input.channels]"}}
    types: [{input: [Float, Asymmetric8], output: same}, {input: BFLOAT16, output: same, only: acl-cpu-52.3}]
    rules: [acl-copies-values]
    example: {shapes: {input: [1, 4, 4, 2]}, attrs: {window: [3, 3]}}
  col2im:
    family: acl-mapping
    summary: "Col2ImKernel: makes a channel of each column of a matrix."
    attrs: {size: *size}
    outputs: {output: {shape: "[input.shape[-1], size.height, size.width]"}}
    types: [{input: [Float, Asymmetric8], output: same}, {input: [All, -Float, -Asymmetric8], output: same, only: acl-cpu-52.3}]
    rules:
      - acl-of-a-matrix
      - {id: rows-are-pixels, require: "input.shape[0] == product(size)"}
      - acl-copies-values
    example: {shapes: {input: [4, 3]}, attrs: {size: [2, 2]}}
  deconv_upsample:
    family: acl-mapping
    summary: "CLDeconvolutionLayerUpsample: puts a zero between neighbouring pixels."
    outputs: {output: {shape: "input.shape[:-2] + [2 * size - 1 for size in input.shape[-2:]]"}}
    types: [{input: All, output: same, only: acl-52.3}, {input: All, output: same, only: acl-cpu-52.3, outcome: refused}]
    rules: [acl-copies-values]

  # Recurrent layers. Those of LSTMParams' tensors that a function can do without are left out.
  rnn:
    family: acl-function
    summary: "RNNLayer: one step of a plain recurrent layer."
    inputs: [input, weights, recurrent_weights, bias, hidden_state]
    outputs: {output: {shape: hidden_state.shape}}
    types: [{input: Float, weights: same, recurrent_weights: same, bias: same, hidden_state: same, output: same}]
    rules:
      - {id: weights-fit, require: "input.rank == 2 and weights.shape == [bias.size, input.shape[1]] and recurrent_weights.shape == bias.shape + bias.shape"}
      - {id: state-fits, require: "hidden_state.shape == input.shape[:1] + bias.shape"}
    example: {shapes: {input: [2, 3], weights: [4, 3], recurrent_weights: [4, 4], bias: [4], hidden_state: [2, 4]}}
  lstm:
    family: acl-lstm
    summary: "LSTMLayer: one step, with coupled input and forget gates."
    outputs: {scratch_buffer: {shape: "replace(cell_state_in.shape, -1, 3 * cell_state_in.shape[-1])"}, output: *state}
    types:
      - {input: Float, input_to_forget_weights: same, input_to_cell_weights: same, input_to_output_weights: same, recurrent_to_forget_weights: same, recurrent_to_cell_weights: same, recurrent_to_output_weights: same, forget_gate_bias: same, cell_bias: same, output_gate_bias: same, cell_state_in: same, output_state_in: same, cell_state_out: same, output_state_out: same, scratch_buffer: same, output: same}
  qlstm:
    family: acl-lstm
    summary: "QLSTMLayer: one step on signed 8-bit values, with coupled input and forget gates."
    outputs: {output: *state}
    types:
      - {input: QASYMM8_SIGNED, input_to_forget_weights: QSYMM8, input_to_cell_weights: QSYMM8, input_to_output_weights: QSYMM8, recurrent_to_forget_weights: QSYMM8, recurrent_to_cell_weights: QSYMM8, recurrent_to_output_weights: QSYMM8, forget_gate_bias: S32, cell_bias: S32, output_gate_bias: S32, cell_state_in: QSYMM16, output_state_in: same, cell_state_out: QSYMM16, output_state_out: same, output: same}
    rules: [{id: cell-scale, require: "cell_state_in.scale < 0.00390625"}]
  lstm_quantized:
    family: acl-lstm
    summary: "LSTMLayerQuantized: one step on unsigned 8-bit values."
    inputs: [input_to_input_weights, recurrent_to_input_weights, input_gate_bias]
    types:
      - {input: QASYMM8, input_to_input_weights: same, input_to_forget_weights: same, input_to_cell_weights: same, input_to_output_weights: same, recurrent_to_input_weights: same, recurrent_to_forget_weights: same, recurrent_to_cell_weights: same, recurrent_to_output_weights: same, input_gate_bias: S32, forget_gate_bias: S32, cell_bias: S32, output_gate_bias: S32, cell_state_in: QSYMM16, output_state_in: same, cell_state_out: QSYMM16, output_state_out: same}
    rules:
      - {id: state-scale, each: tensors, when: "tensor.dtype == QSYMM16", require: "tensor.scale == 0.00048828125"}
      - {id: output-scale, require: "output_state_in.scale == 0.0078125 and output_state_in.zero_point == 128 and same_quantization(output_state_in, output_state_out)"}
    example:
      shapes: {input: [2, 4], input_to_input_weights: [4, 4], input_to_forget_weights: [4, 4], input_to_cell_weights: [4, 4], input_to_output_weights: [4, 4], recurrent_to_input_weights: [4, 4], recurrent_to_forget_weights: [4, 4], recurrent_to_cell_weights: [4, 4], recurrent_to_output_weights: [4, 4], input_gate_bias: [4], forget_gate_bias: [4], cell_bias: [4], output_gate_bias: [4], cell_state_in: [2, 4], output_state_in: [2, 4]}
      quantization: *state-scales
  qlstm_normalization:
    family: acl-mapping
    summary: "QLSTMLayerNormalizationKernel: normalizes each row of a gate."
    inputs: [weight, bias]
    types: [{input: QSYMM16, weight: same, bias: S32, output: same}]
    rules: [{id: one-for-each-column, require: "input.rank <= 2 and weight.shape == bias.shape == input.shape[-1:]"}]
    example: {shapes: {input: [2, 4], weight: [4], bias: [4]}}

  # Complex values have a last axis of 2.
  fft1d: {family: acl-fft, summary: "FFT1D: the Fourier transform along the last axis of complex values."}
  fft2d: {family: acl-fft, summary: "FFT2D: the Fourier transform along the last two axes of complex values.", rules: [{id: has-two-axes, require: "input.shape[-3] > 1"}]}
  complex_mul:
    family: acl-function
    summary: ComplexPixelWiseMultiplication.
    inputs: [input1, input2]
    outputs: {output: {shape: "broadcast(input1.shape, input2.shape)"}}
    types: [{input1: F32, input2: same, output: same}, {input1: F16, input2: same, output: same, only: acl-52.3}]
    rules: [{id: complex-values, require: "input1.shape[-1:] == input2.shape[-1:] == [2] and broadcastable(input1.shape, input2.shape)", guards: output.shape}]
    example: {shapes: {input1: [4, 2], input2: [4, 2]}}

  # Pooling and normalization.
  pool3d:
    family: acl-function
    summary: "Pooling3dLayer: the maximum of each cube of a volume, with stride 1."
    inputs: {input: *volume}
    attrs: {window: {type: int, default: 2, min: 1}}
    outputs: {output: {shape: "[input.batch] + [size - window + 1 for size in input.shape[1:4]] + [input.channels]"}}
    types: [{input: [Float, Asymmetric8], output: same}]
    example: {shapes: {input: [1, 3, 3, 3, 2]}}
  max_unpool:
    family: acl-mapping
    summary: "MaxUnpoolingLayer: undoes a 2 x 2 pooling."
    inputs: [indices]
    outputs: {output: {shape: "input.shape[:-2] + [2 * size for size in input.shape[-2:]]"}}
    types: [{input: [Float, Asymmetric8], indices: U32, output: same}]
    rules: [{id: index-for-each, require: "indices.shape == input.shape"}]
    example: {shapes: {input: [1, 2, 2, 2], indices: [1, 2, 2, 2]}}
  lrn: {family: acl-float-mapping, summary: "NormalizationLayer: local response normalization."}
  mean_stddev_norm: {family: acl-float-mapping, summary: "MeanStdDevNormalizationLayer: normalizes each row.", example: {shapes: {input: [2, 4]}}, doc_faults: {acl-cpu-52.3: {undocumented: [{input: QASYMM8, output: same}]}}, rules: [{id: two-axes, require: "input.trimmed_rank <= 2"}]}
  normalize_planar_yuv:
    family: acl-mapping
    summary: "CLNormalizePlanarYUVLayer: (input - mean) / std for each channel."
    inputs: [mean, std]
    types:
      - {input: [Float, Asymmetric8], mean: same, std: same, output: same, only: acl-52.3}
      - {input: All, mean: same, std: same, output: same, only: acl-cpu-52.3, outcome: refused}
    rules:
      - {id: one-for-each-channel, require: "mean.shape == std.shape == [input.shape[-3]]"}
      - acl-copies-values
    example: {shapes: {input: [3, 4, 4], mean: [3], std: [3]}}
  fuse_batch_norm:
    family: acl-function
    summary: "FuseBatchNormalization: folds a batch normalization into a convolution's weights and bias."
    inputs: {input_weights: , bn_mean: , bn_var: , input_bias: {optional: true}, bn_beta: {optional: true}, bn_gamma: {optional: true}}
    outputs: {fused_weights: {shape: input_weights.shape}, fused_bias: {shape: bn_mean.shape}}
    types: [{input_weights: Float, bn_mean: same, bn_var: same, input_bias: same, bn_beta: same, bn_gamma: same, fused_weights: same, fused_bias: same}]
    rules:
      - {id: one-for-each-filter, require: "input_weights.rank == 4 and bn_mean.shape == bn_var.shape == input_weights.shape[:1]"}
      - {id: bias-like-mean, require: "input_bias.shape == bn_mean.shape"}
      - {id: beta-like-mean, require: "bn_beta.shape == bn_mean.shape"}
      - {id: gamma-like-mean, require: "bn_gamma.shape == bn_mean.shape"}
    example: {shapes: {input_weights: [4, 2, 3, 3], bn_mean: [4], bn_var: [4], input_bias: [4], bn_beta: [4], bn_gamma: [4]}}
  add_mul_add:
    family: acl-function
    summary: "NEAddMulAdd: (input1 + input2) * bn_mul + bn_add."
    inputs: [input1, input2, bn_mul, bn_add]
    outputs: {add_output: {shape: input1.shape, optional: true}, final_output: {shape: input1.shape}}
    types:
      - {input1: [Float, Asymmetric8], input2: same, bn_mul: same, bn_add: same, add_output: same, final_output: same, only: acl-cpu-52.3}
      - {input1: All, input2: same, bn_mul: same, bn_add: same, add_output: same, final_output: same, only: acl-52.3, outcome: refused}
    rules: [{id: shapes-match, require: "input2.shape == input1.shape and bn_mul.shape == bn_add.shape == input1.shape[-1:]"}]
    example: {shapes: {input1: [2, 4], input2: [2, 4], bn_mul: [4], bn_add: [4]}}

  # Detection.
  roi_align:
    family: acl-regions
    summary: "ROIAlignLayer: interpolates each region of an image to one size."
    types: [{input: Float, rois: same, output: same}, {input: Asymmetric8, rois: QASYMM16, output: same}]
    rules: [&eighths {id: boxes-in-eighths, each: tensors, when: "tensor.dtype in [QASYMM16, QSYMM16]", require: "tensor.scale == 0.125 and tensor.zero_point == 0"}]
  roi_pool:
    family: acl-regions
    summary: "ROIPoolingLayer: pools each region of an image to one size."
    types: [{input: [F32, QASYMM8], rois: U16, output: same}, {input: F16, rois: U16, output: same, only: acl-52.3}]
    rules: [{id: needs-nchw, require: "layout == 'NCHW'"}]
  crop_resize:
    family: acl-function
    summary: "CropResize: cuts boxes out of images and resizes them."
    inputs: [input, boxes, box_ind]
    attrs: {size: *size}
    outputs: {output: {shape: "[boxes.shape[0], size.height, size.width, input.shape[-1]]"}}
    types:
      - {input: [Float, U8, U16, S16, U32, S32], boxes: F32, box_ind: F32, output: F32}
      - {input: [All, -Float, -U8, -U16, -S16, -U32, -S32], boxes: F32, box_ind: F32, output: F32, only: acl-52.3}
    rules: [{id: box-for-each-index, require: "input.rank <= 4 and box_ind.rank == 1 and boxes.shape == box_ind.shape + [4]"}]
    example: {shapes: {input: [2, 4, 4, 2], boxes: [3, 4], box_ind: [3]}, attrs: {size: [2, 2]}}
  crop:
    family: acl-mapping
    summary: "CLCrop: cuts a box out of an image."
    attrs: {size: *size}
    outputs: {output: {shape: "[size.height, size.width, input.shape[-1]]"}}
    types: [{input: All, output: F32, only: acl-52.3}, {input: All, output: F32, only: acl-cpu-52.3, outcome: refused}]
    rules: [{id: box-within-image, require: "3 <= input.rank <= 4 and size.height <= input.shape[-3] and size.width <= input.shape[-2]"}]
    example: {shapes: {input: [2, 4, 4, 2]}, attrs: {size: [2, 2]}}
  bounding_box_transform:
    family: acl-function
    summary: "BoundingBoxTransform: moves and scales boxes."
    inputs: [boxes, deltas]
    outputs: {pred_boxes: {shape: deltas.shape}}
    types: [{boxes: Float, deltas: same, pred_boxes: same}, {boxes: QASYMM16, deltas: QASYMM8, pred_boxes: same, only: acl-52.3}]
    rules:
      - *eighths
      - {id: four-for-each-box, require: "deltas.rank == 2 and boxes.shape == [deltas.shape[0], 4] and deltas.shape[1] % 4 == 0"}
    doc_faults: {acl-cpu-52.3: {documented_only: [{boxes: QASYMM16, deltas: QASYMM8, pred_boxes: same}]}}
    example: {shapes: {boxes: [2, 4], deltas: [2, 8]}, quantization: *eighths-of-pixels}
  compute_anchors:
    family: acl-function
    summary: "ComputeAllAnchorsKernel: repeats anchors at each position of a feature map."
    inputs: [anchors]
    attrs: {size: *size}
    outputs: {all_anchors: {shape: "[anchors.shape[0] * product(size), 4]"}}
    types: [{anchors: [Float, QSYMM16], all_anchors: same}]
    rules:
      - {id: four-corners, require: "anchors.shape[1:] == [4]"}
      - {id: same-quantization, require: "same_quantization(all_anchors, anchors)"}
    example: {shapes: {anchors: [3, 4]}, attrs: {size: [2, 2]}}
  generate_proposals:
    family: acl-function
    summary: "GenerateProposalsLayer: the best boxes of a region proposal network."
    inputs: [scores, deltas, anchors]
    outputs: {proposals: {shape: "[scores.size, 5]"}, scores_out: {shape: "[scores.size]"}, num_valid_proposals: {shape: "[1]"}}
    types:
      - {scores: Float, deltas: same, anchors: same, proposals: same, scores_out: same, num_valid_proposals: U32}
      - {scores: QASYMM8, deltas: same, anchors: QSYMM16, proposals: QASYMM16, scores_out: same, num_valid_proposals: U32}
    rules:
      - *eighths
      - {id: four-for-each-anchor, require: "scores.rank == 3 and deltas.shape == replace(scores.shape, 2, 4 * scores.shape[2]) and anchors.shape == [scores.shape[2], 4]"}
    example: {shapes: {scores: [2, 2, 3], deltas: [2, 2, 12], anchors: [3, 4]}, quantization: *eighths-of-pixels}
  prior_box:
    family: acl-function
    summary: "PriorBoxLayer: a default box, with its variances, for each position of a feature map."
    inputs: [input1, input2]
    outputs: {output: {shape: "[2, 4 * product(input1.shape[-2:])]"}}
    types: [{input1: F32, input2: same, output: same}]
    example: {shapes: {input1: [2, 2, 2], input2: [3, 8, 8]}}
  detection_post_process:
    family: acl-function
    summary: "NEDetectionPostProcessLayer: decodes and selects the boxes of an SSD."
    inputs: [input_box_encoding, input_class_score, input_anchors]
    attrs: &detections {detections: {type: int, default: 2, min: 1}}
    outputs: {output_boxes: {shape: "[detections, 4]"}, output_classes: &detected {shape: "[detections]"}, output_scores: *detected, num_detection: {shape: "[1]"}}
    types:
      - {input_box_encoding: [F32, Asymmetric8], input_class_score: same, input_anchors: same, output_boxes: F32, output_classes: F32, output_scores: F32, num_detection: F32, only: acl-cpu-52.3}
      - {input_box_encoding: All, input_class_score: same, input_anchors: same, output_boxes: F32, output_classes: F32, output_scores: F32, num_detection: F32, only: acl-52.3, outcome: refused}
    rules: [{id: four-for-each-box, require: "input_box_encoding.shape == input_anchors.shape == [input_class_score.shape[-2], 4]"}]
    example: {shapes: {input_box_encoding: [6, 4], input_class_score: [6, 3], input_anchors: [6, 4]}}
  detection_output:
    family: acl-function
    only: acl-cpu-52.3
    summary: "CPPDetectionOutputLayer: decodes and selects the boxes of Caffe's SSD."
    inputs: [input_loc, input_conf, input_priorbox]
    attrs: {detections: {type: int, default: 2, min: 1}, classes: {type: int, default: 2, min: 1}}
    outputs: {output: {shape: "[detections, 7]"}}
    types: [{input_loc: F32, input_conf: same, input_priorbox: same, output: same}]
    rules:
      - {id: prior-for-each-box, require: "input_loc.size % 4 == 0 and input_priorbox.shape == [2, input_loc.size]"}
      - {id: score-for-each-class, require: "input_conf.rank == 1 and 4 * input_conf.size == classes * input_loc.size"}
    example: {shapes: {input_loc: [12], input_conf: [6], input_priorbox: [2, 12]}}
  non_max_suppression:
    family: acl-function
    only: acl-cpu-52.3
    summary: CPPNonMaximumSuppression.
    inputs: [bboxes, scores]
    attrs: *detections
    outputs: {indices: *detected}
    types: [{bboxes: F32, scores: same, indices: S32}]
    rules: [{id: box-for-each-score, require: "scores.rank == 1 and bboxes.shape == scores.shape + [4]"}]
    example: {shapes: {bboxes: [6, 4], scores: [6]}}
  in_top_k:
    family: acl-function
    only: acl-cpu-52.3
    summary: "CPPTopKV: whether each target is among the best predictions."
    inputs: [predictions, targets]
    outputs: {output: {shape: targets.shape}}
    types: [{predictions: [Float, Asymmetric8, S32], targets: U32, output: U8}]
    rules: [{id: target-for-each-row, require: "predictions.rank == 2 and targets.shape == predictions.shape[:1]"}]
    example: {shapes: {predictions: [2, 4], targets: [2]}}

  # Movement.
  copy: {family: acl-rearranging, summary: Copy.}
  flatten: {family: acl-rearranging, summary: "FlattenLayer: joins the last three axes.", outputs: {output: {shape: "input.shape[:-3] + [product(input.shape[-3:])]"}}, rules: [acl-copies-values]}
  transpose:
    family: acl-mapping
    summary: "Transpose: swaps the last two axes."
    outputs: {output: {shape: "input.shape[:-2] + [input.shape[-1], input.shape[-2]]"}}
    types: [{input: [All, -U64, -S64], output: same}, {input: [U64, S64], output: same, only: acl-52.3}]
    doc_faults: {acl-cpu-52.3: {documented_only: [{input: [U64, S64], output: same}]}}
    rules: [acl-copies-values]
  convert_fc_weights: {family: acl-rearranging, summary: "ConvertFullyConnectedWeights: reorders weights for the other layout.", example: {shapes: {input: [4, 3]}}, rules: [acl-of-a-matrix]}
  slice:
    family: acl-rearranging
    summary: Slice.
    attrs: {starts: {type: ints, min: 0}, ends: {type: ints, min: 1}}
    outputs: {output: {shape: "[min(ends[i], input.shape[i]) - starts[i] for i in range(input.rank)]"}}
    example: {shapes: {input: [2, 4]}, attrs: {starts: [0, 1], ends: [2, 3]}}
  reorg:
    family: acl-rearranging
    summary: "ReorgLayer: moves blocks of height and width into channels."
    attrs: {stride: {type: int, default: 2, min: 1}}
    outputs: {output: {shape: "input.shape[:-3] + [input.shape[-3] * stride * stride] + [size // stride for size in input.shape[-2:]]"}}
    rules: [{id: stride-divides-image, require: "all(size % stride == 0 for size in input.shape[-2:])"}]
  unstack:
    family: acl-function
    summary: "Unstack: a tensor for each position along an axis."
    inputs: [input]
    attrs: {axis: {type: int, default: 0}}
    outputs: {output_vector: {variadic: true, shape: "[remove(input.shape, axis) for i in range(input.shape[axis])]"}}
    types: [{input: All, output_vector: same}]
    rules: [{id: four-axes, require: "input.rank >= 2 and input.trimmed_rank <= 4"}]
    example: {shapes: {input: [2, 3]}}
  reverse:
    family: acl-mapping
    summary: "Reverse: flips the axes that a tensor names."
    inputs: [axis]
    types: [{input: [All, -U64, -S64], axis: [U32, S32], output: same}, {input: [U64, S64], axis: [U32, S32], output: same, only: acl-52.3}]
    rules:
      - acl-copies-values
      - {id: four-axes, require: "axis.rank == 1 and axis.size <= 4"}
    example: {shapes: {input: [2, 3], axis: [1]}}
  scatter:
    family: acl-function
    summary: "Scatter: a copy of src with updates at some indices."
    inputs: [src, updates, indices]
    outputs: {output: {shape: src.shape}}
    types: [{src: [Float, Integer, -U64, -S64], updates: same, indices: S32, output: same}]
    rules: [{id: update-for-each-index, require: "indices.rank >= 2 and updates.shape == indices.shape[:-1] + src.shape[indices.shape[-1]:]"}]
    example: {shapes: {src: [4, 3], updates: [2, 3], indices: [2, 1]}}
  reorder:
    family: acl-mapping
    summary: "NEReorderLayer: lays weights out in a blocked format."
    types:
      - {input: F32, output: F32, only: acl-cpu-52.3}
      - {input: F32, output: BFLOAT16, only: acl-cpu-52.3, requires: bf16}
      - {input: All, output: same, only: acl-52.3, outcome: refused}
    rules: [acl-of-a-matrix]
    example: {shapes: {input: [8, 8]}}
  depth_convert:
    family: acl-mapping
    summary: "DepthConvertLayer: converts stored values to another type."
    types:
      - {input: U8, output: [Float, U16, S16, S32]}
      - {input: U16, output: [U8, U32]}
      - {input: S16, output: [U8, S32]}
      - {input: F16, output: [F32, U8, S32]}
      - {input: F32, output: [F16, U8, S32]}
      - {input: QASYMM8, output: [Float, U16, S16, S32], only: acl-cpu-52.3}
      - {input: Float, output: QASYMM8, only: acl-cpu-52.3}
      - {input: U8, output: [S8, U32], only: acl-52.3}
      - {input: U16, output: [Float, S8, S16, S32], only: acl-52.3}
      - {input: S16, output: [Float, S8, U16, U32], only: acl-52.3}
      - {input: Float, output: [S8, U16, S16, U32], only: acl-52.3}
      - {input: S8, output: [Float, U8, U16, S16, U32, S32], only: acl-52.3}
      - {input: U32, output: [Float, U8, S8, U16, S16, S32], only: acl-52.3}
      - {input: S32, output: [Float, U8, S8, U16, S16, U32], only: acl-52.3}
    doc_faults:
      acl-52.3: {missing_from_table: [{input: S8, output: [Float, U8, U16, S16, U32, S32]}]}
      acl-cpu-52.3:
        documented_only: [{input: BFLOAT16, output: F32}, {input: F32, output: BFLOAT16}]
        undocumented: [{input: QASYMM8_SIGNED, output: [Float, S16, S32]}, {input: [Float, S16], output: QASYMM8_SIGNED}, {input: S32, output: [Float, Asymmetric8, U8, S64]}, {input: [U64, S64], output: F32}]
        missing_from_table: [{input: QASYMM8, output: [U16, S16, S32]}, {input: U8, output: Float}, {input: Float, output: [U8, S32]}]
  range:
    family: acl-mapping
    summary: "Range: overwrites a vector with 0, 1, 2 and so on."
    types: [{input: [Float, Integer, -U64, -S64], output: same}, {input: QASYMM8, output: same, only: acl-52.3}]
    rules: [{id: is-a-vector, require: "input.rank == 1"}]
    example: {shapes: {input: [4]}}
  # NEFill has no validate() to ask.
  fill: {family: acl-rearranging, only: acl-52.3, summary: "CLFill: overwrites a tensor with one value."}
