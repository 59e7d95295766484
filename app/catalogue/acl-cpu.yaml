# Arm Compute Library's Neon back end on AArch64: what its validate() accepts and its docs name, for our operators.
format: 1

targets:
  acl-cpu-52.3:
    summary: "Arm Compute Library v52.3.0, Neon (CPU) back end. Of its capabilities, some rows need fp16, bf16 or i8mm; dot and sve only select faster kernels."
    requires: {F16: fp16}
    evidence: {version: "52.3.0", seed: 81643, cases: 20000, agreement: 0.9996, note: "Configs of our 57 operators. Of them 1.8% are rightly refused although ACL accepts them: they are ill formed, or no doc names their types."}

rule_sets:
  neon-same-quantization: [{id: keeps-quantization, require: "same_quantization(dst, src)"}]
  neon-four-dimensions: [{id: at-most-four-axes, require: "src.trimmed_rank <= 4"}]
  neon-four-innermost-axes: [{id: axis-among-last-four, require: "axis % src.rank >= src.rank - 4"}]
  neon-no-activation: [{id: no-fused-activation, require: "activation == 'none'", instead: follow it with an activation}]
  neon-saturates: [{id: quantized-saturates, when: "src0.dtype in Quantized", require: "overflow == 'saturate'"}]

families:
  neon-arithmetic: {types: [{src0: Float, src1: same, dst: same}], rules: [neon-no-activation]}
  neon-extremum: {family: neon-arithmetic, types: [{src0: [Asymmetric8, S16, S32], src1: same, dst: same}]}
  neon-sum: {family: neon-extremum, types: [{src0: [U8, QSYMM16], src1: same, dst: same}]}
  neon-logical: {types: [{src0: U8, src1: U8, dst: U8}]}
  neon-float-function: {types: [{src: Float, dst: same}]}
  neon-signal: {types: [{src: [Float, Asymmetric8], dst: same}]}
  neon-movement: {types: [{src: All, dst: same, waives: fp16}]}
  neon-unary:
    family: neon-float-function
    doc_faults: {acl-cpu-52.3: {undocumented: [{src: Asymmetric8, dst: same}], accepted_only: {count: 2, example: [QASYMM8, QASYMM8]}}}
  neon-signed-unary: {family: neon-unary, types: [{src: S32, dst: same}]}
  neon-convolution:
    types:
      - {src: Float, weights: same, bias: same, dst: same}
      - {src: Asymmetric8, weights: same, bias: S32, dst: same}
      - {src: Asymmetric8, weights: QSYMM8_PER_CHANNEL, bias: S32, dst: same}
  neon-softmax:
    family: neon-signal
    rules: [neon-four-dimensions, neon-four-innermost-axes]
  neon-arg-extremum:
    types: [{src: [Float, Asymmetric8, S32], dst: S32}]
    rules: [neon-four-innermost-axes]
    doc_faults: {acl-cpu-52.3: {documented_only: [{src: [Float, Asymmetric8, S32], dst: U32}, {src: S32, dst: S64}]}}
  neon-lacks-unary: {types: [{src: All, dst: same, outcome: refused}]}
  neon-lacks-binary: {types: [{src0: All, src1: same, dst: same, outcome: refused}]}

operators:
  # Element-wise.
  add:
    family: neon-sum
    doc_faults: {acl-cpu-52.3: {documented_only: [{src0: QSYMM16, src1: same, dst: [QASYMM16, S32]}], missing_from_table: &qsymm16-row [{src0: QSYMM16, src1: same, dst: same}]}}
  sub:
    family: neon-sum
    rules: [neon-saturates]
    doc_faults: &qsymm16-misprint {acl-cpu-52.3: {documented_only: [{src0: QSYMM16, src1: same, dst: QASYMM16}], missing_from_table: *qsymm16-row}}
  mul:
    family: neon-sum
    let: {is_one_255th: "abs(scale - 1 / 255) < 0.00001"}
    types:
      - {src0: U8, src1: [U8, S16], dst: S16}
      - {src0: S16, src1: U8, dst: S16}
      - {src0: QSYMM16, src1: same, dst: S32}
    rules:
      - neon-saturates
      - {id: scale-values, require: "is_one_255th or any(scale == 0.5 ** shift for shift in range(16))", because: "it scales by 1/255, or by a shift of 0 to 15 bits"}
      - {id: rounding-of-255th, when: "is_one_255th", require: "rounding == 'to_nearest_even' and src0.dtype != S32"}
      - {id: rounding-of-shift, when: "not is_one_255th", require: "rounding == 'to_zero'"}
      - {id: last-axis-not-broadcast, when: "src0.dtype in [U8, S16, QSYMM16]", require: "product(src0.shape[-1:]) == product(src1.shape[-1:])"}
    doc_faults: *qsymm16-misprint
  div:
    family: neon-arithmetic
    rules: [{id: rounds-to-zero, require: "rounding != 'down'"}]
    doc_faults: {acl-cpu-52.3: {undocumented: [{src0: S32, src1: same, dst: same}], accepted_only: {count: 1, example: [S32, S32, S32]}}}
  max: {family: neon-extremum}
  min: {family: neon-extremum}
  squared_diff: {family: neon-extremum}
  pow: {family: neon-arithmetic}
  mod: {family: neon-lacks-binary}
  atan2: {family: neon-lacks-binary}
  compare: {types: [{src0: [Float, Asymmetric8, U8, S16, S32], src1: same, dst: U8}]}
  logical_and: {family: neon-logical}
  logical_or: {family: neon-logical}
  logical_not: {types: [{src: U8, dst: U8}]}
  rsqrt: {family: neon-unary}
  exp: {family: neon-unary}
  sin: {family: neon-unary}
  log: {family: neon-unary}
  round: {family: neon-unary}
  floor: {family: neon-float-function}
  abs: {family: neon-signed-unary}
  neg: {family: neon-signed-unary}
  cos: {family: neon-lacks-unary}
  erf: {family: neon-lacks-unary}
  activation:
    family: neon-signal
    types: [{src: QSYMM16, dst: same}]
    rules:
      - {id: eight-bit-functions, when: "src.dtype in Asymmetric8", require: "function not in ['elu', 'soft_relu', 'sqrt', 'square']"}
      - {id: sixteen-bit-functions, when: "src.dtype == QSYMM16", require: "function in ['relu1', 'tanh', 'logistic', 'hard_swish']"}
      - {id: unsigned-tanh-scale, when: "function == 'tanh' and dst.dtype == QASYMM8", require: "dst.scale == 0.0078125 and dst.zero_point == 128"}
      - {id: signed-tanh-scale, when: "function == 'tanh' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0078125 and dst.zero_point == 0"}
      - {id: unsigned-logistic-scale, when: "function == 'logistic' and dst.dtype == QASYMM8", require: "dst.scale == 0.00390625 and dst.zero_point == 0"}
      - {id: signed-logistic-scale, when: "function == 'logistic' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.00390625 and dst.zero_point == -128"}
      - {id: sixteen-bit-scale, when: "function in ['tanh', 'logistic'] and dst.dtype == QSYMM16", require: "dst.scale == 0.000030517578125"}
  prelu:
    types: [{src: [Float, Asymmetric8], alpha: same, dst: same}]
    doc_faults: {acl-cpu-52.3: {undocumented: [{src: [S16, S32], alpha: same, dst: same}], accepted_only: {count: 2, example: [S16, S16, S16]}}}
  select:
    types: [{condition: U8, src0: All, src1: same as src0, dst: same as src0}]
    rules: [{id: no-broadcasting, require: "src0.shape == src1.shape and condition.shape == src0.shape"}]
  cast:
    types:
      - {src: [U8, QASYMM8], dst: [Float, U16, S16, S32]}
      - {src: QASYMM8_SIGNED, dst: [Float, S16, S32]}
      - {src: U16, dst: [U8, U32]}
      - {src: S16, dst: [QASYMM8_SIGNED, U8, S32]}
      - {src: S32, dst: [Float, Asymmetric8, U8]}
      - {src: F16, dst: [F32, Asymmetric8, U8, S32]}
      - {src: F32, dst: [F16, Asymmetric8, U8, S32]}
    doc_faults:
      acl-cpu-52.3: {documented_only: [{src: F32, dst: BFLOAT16}], undocumented: [{src: [S64, U64], dst: F32}, {src: S32, dst: S64}], accepted_only: {count: 3, example: [S64, F32]}}
  quantize:
    types: [{src: [Float, Asymmetric8], dst: Asymmetric}, {src: F32, dst: QSYMM8_PER_CHANNEL}]
    rules:
      - {id: scales-along-channels, when: "dst.dtype == QSYMM8_PER_CHANNEL", require: "dst.scale_count == (dst.shape[-3] if dst.rank >= 3 else 1)", because: "it takes the third axis from the end for the channels, as in NCHW"}
    doc_faults: {acl-cpu-52.3: {undocumented: [{src: F32, dst: QSYMM8}], accepted_only: {count: 4, example: [F32, QSYMM8]}}}
  dequantize: {types: [{src: [Quantized, -QASYMM16], dst: Float}]}

  # Convolutions and products.
  conv2d:
    family: neon-convolution
    types: [{src: QASYMM8, weights: QASYMM8_SIGNED, bias: S32, dst: same}]
    let:
      is_pointwise: "weights.height == 1 and weights.width == 1"
      # Then ACL picks GEMMConv2d, which does not check the activation.
      needs_no_im2col: "layout == 'NHWC' and src.channels >= 16 and dilation == [1, 1] and not is_pointwise and (src.dtype == QASYMM8_SIGNED or weights.dtype != QSYMM8_PER_CHANNEL)"
    rules:
      - &no-groups {id: no-groups, require: "groups == 1"}
      - {id: pointwise-is-not-padded, when: "is_pointwise and layout == 'NHWC' and stride == [1, 1]", require: "sum(padding) == 0", instead: pad first}
      - {id: unsigned-tanh-scale, when: "activation == 'tanh' and dst.dtype == QASYMM8 and not needs_no_im2col", require: "dst.scale == 0.0078125 and dst.zero_point == 128"}
      - {id: signed-tanh-scale, when: "activation == 'tanh' and dst.dtype == QASYMM8_SIGNED and not needs_no_im2col", require: "dst.scale == 0.0078125 and dst.zero_point == 0"}
    doc_faults: {acl-cpu-52.3: {undocumented: [{src: BFLOAT16, weights: same, bias: F32, dst: F32}], accepted_only: {count: 74, example: [F32, F32, F32, U8]}}}
  weights_reshape:
    types: [{weights: Float, bias: same, dst: same, waives: fp16}, {weights: All, bias: none, dst: same, waives: fp16}]
    rules: [*no-groups, {id: keeps-quantization, require: "same_quantization(dst, weights)"}]
    doc_faults: {acl-cpu-52.3: {accepted_only: {count: 12, example: [U8, U8, U8]}}}
  depthwise_conv2d:
    family: neon-convolution
    rules:
      - {id: unsigned-tanh-scale, when: "activation == 'tanh' and dst.dtype == QASYMM8", require: "dst.scale == 0.0078125 and dst.zero_point == 128"}
      - {id: signed-tanh-scale, when: "activation == 'tanh' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0078125 and dst.zero_point == 0"}
  transpose_conv2d:
    family: neon-convolution
    rules:
      - {id: padding-within-filter, require: "max(padding.top, padding.bottom) < weights.height and max(padding.left, padding.right) < weights.width"}
  fully_connected:
    types: [{src: Float, weights: same, bias: same, dst: same}, {src: Asymmetric8, weights: same, bias: S32, dst: same}]
    rules: [{id: tanh-needs-float, when: "src.dtype in Asymmetric8", require: "activation != 'tanh'"}]
  matmul:
    types: [{src0: [Float, Asymmetric8], src1: same, dst: same}]
    rules:
      - {id: batches-not-broadcast, require: "broadcastable(batches0, batches1) and product(batches0) == product(batches1) and product(batches0) == product(broadcast(batches0, batches1))"}
    doc_faults: {acl-cpu-52.3: {documented_only: [{src0: BFLOAT16, src1: same, dst: same}]}}

  # Windows, normalization and reductions.
  pool2d:
    family: neon-signal
    let: {averages_padding: "kind == 'average' and not exclude_padding and sum(padding) > 0"}
    rules:
      - {id: quantized-kinds, when: "src.dtype in Asymmetric8", require: "kind != 'l2'"}
      - {id: quantized-window-height, when: "src.dtype in Asymmetric8 and not exclude_padding", require: "window.height > max(padding.top, padding.bottom)"}
      - {id: quantized-window-width, when: "src.dtype in Asymmetric8 and not exclude_padding", require: "window.width > max(padding.left, padding.right)"}
      - {id: unsigned-average-skips-padding, when: "src.dtype == QASYMM8 and averages_padding", require: "layout == 'NCHW'"}
      - {id: signed-average-keeps-quantization, when: "src.dtype == QASYMM8_SIGNED and averages_padding and layout == 'NHWC'", require: "same_quantization(dst, src)"}
  resize:
    family: neon-signal
    types: [{src: [U8, S8, S16], dst: same}]
    rules: [{id: s8-is-bilinear-nhwc, when: "src.dtype == S8", require: "layout == 'NHWC' and method == 'bilinear'"}]
  softmax:
    family: neon-softmax
    rules:
      - {id: unsigned-scale, when: "dst.dtype == QASYMM8", require: "dst.scale == 0.00390625 and dst.zero_point == 0"}
      - {id: signed-scale, when: "dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.00390625 and dst.zero_point == -128"}
    doc_faults: {acl-cpu-52.3: {undocumented: [{src: BFLOAT16, dst: same}], accepted_only: {count: 1, example: [BFLOAT16, BFLOAT16]}}}
  log_softmax:
    family: neon-softmax
    rules:
      - {id: unsigned-scale, when: "dst.dtype == QASYMM8", require: "dst.scale == 0.0625 and dst.zero_point == 255"}
      - {id: signed-scale, when: "dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0625 and dst.zero_point == 127"}
  batch_norm:
    # Its validate() takes F16 on any CPU, but then picks a kernel that needs fp16.
    types: [{src: Float, mean: same, variance: same, beta: same, gamma: same, dst: same}]
    rules: [{id: no-fused-tanh, require: "activation != 'tanh'"}]
  instance_norm: {family: neon-float-function, rules: [{id: nonzero-epsilon, require: "epsilon != 0"}]}
  l2_normalize:
    family: neon-float-function
    warnings: [{id: axis-modulo-three, when: "axis % src.rank < src.rank - 3", effect: "ACL counts the axis from the end modulo 3, so it normalizes along another one"}]
  reduce:
    family: neon-signal
    types: [{src: S32, dst: same}]
    rules:
      - neon-four-innermost-axes
      - {id: keeps-quantization, when: "not keep_dims", require: "same_quantization(dst, src)"}
  reduce_mean:
    family: neon-signal
    rules: [{id: axes-among-last-four, require: "all(position >= src.rank - 4 for position in positions)"}]
    doc_faults: {acl-cpu-52.3: {accepted_only: {count: 64, example: [F16, U8]}}}
  arg_max: {family: neon-arg-extremum}
  arg_min: {family: neon-arg-extremum}

  # Movement.
  concatenate:
    types: [{src: [Float, Asymmetric8], dst: same, waives: fp16}]
    rules:
      - {id: several-inputs, require: "len(src) >= 2"}
      - {id: axis-among-last-four, require: "axis % src[0].rank >= src[0].rank - 4"}
    doc_faults: {acl-cpu-52.3: {undocumented: [{src: [All, -Float, -Asymmetric8], dst: same}], accepted_only: {count: 13, example: [U8, U8]}}}
  batch_to_space:
    types: [{src: All, block_shape: S32, dst: same, waives: fp16}]
    rules: [{id: crops-need-block-attribute, when: "present(block_shape)", require: "crops == [0, 0, 0, 0]"}]
  space_to_batch: {family: neon-movement, rules: [neon-same-quantization]}
  depth_to_space: {family: neon-movement, rules: [{id: block-moves-something, require: "block >= 2"}]}
  space_to_depth: {family: neon-movement}
  channel_shuffle: {family: neon-movement, rules: [{id: groups-shuffle-something, require: "2 <= groups < src.channels"}]}
  stack:
    family: neon-movement
    rules:
      - {id: at-most-four-axes, require: "src[0].trimmed_rank <= 4 and position >= src[0].rank - 4"}
      - {id: keeps-quantization, require: "all(same_quantization(dst, part) for part in src)"}
  split: {family: neon-movement, rules: [{id: several-outputs, require: "len(sizes) >= 2"}, neon-four-dimensions]}
  reshape: {family: neon-movement, rules: [neon-same-quantization]}
  permute:
    family: neon-movement
    let: {moves_nothing: "positions == range(src.rank)", moves_only_last_two: "positions[:-2] == range(src.rank - 2)"}
    rules:
      - &no-scalar {id: no-scalar, require: "src.rank >= 1"}
      - {id: at-most-four-axes, require: "src.rank <= 4 or moves_only_last_two"}
      - {id: transposes-up-to-32-bits, when: "src.dtype in [U64, S64]", require: "moves_nothing or not moves_only_last_two"}
      - {id: keeps-quantization, when: "not moves_nothing", require: "same_quantization(dst, src)"}
  pad:
    family: neon-movement
    rules: [{id: pads-four-axes, when: "mode == 'constant'", require: "all(sum(padding[i]) == 0 for i in range(src.rank - 4))"}]
  strided_slice: {family: neon-movement, rules: [neon-four-dimensions]}
  gather:
    types: [{src: All, indices: [S32, U32], dst: same, waives: fp16}]
    rules: [neon-four-dimensions, neon-four-innermost-axes, neon-same-quantization]
  tile: {family: neon-movement, rules: [*no-scalar, {id: at-most-four-axes, require: "len(multiples) <= 4"}]}
