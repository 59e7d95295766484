# Arm Compute Library's OpenCL back end: what its validate() accepts and its docs name, for our operators that it has.
format: 1
include: [acl-cpu.yaml, acl-functions.yaml, acl-bindings.yaml]

targets:
  acl-19.05: {summary: "Arm Compute Library v19.05, OpenCL back end.", requires: {F16: fp16}}
  acl-21.02: {summary: "Arm Compute Library v21.02, OpenCL back end.", requires: {F16: fp16}}
  acl-52.3:
    summary: Arm Compute Library v52.3.0, OpenCL back end.
    requires: {F16: fp16}
    evidence: {version: "52.3.0", seed: 81647, cases: 5000, agreement: 0.9994}
applies_to: acl

target_sets:
  early: [acl-19.05, acl-21.02]
  acl: [early, acl-52.3]

rule_sets:
  no-requantizing: [{id: same-quantization, require: "same_quantization(dst, src)"}]
  four-dimensions: [{id: four-dimensions, require: "src.trimmed_rank <= 4"}]
  four-innermost-axes: [{id: innermost-axes, require: "axis % src.rank >= src.rank - 4"}]

families:
  # Most operators were measured on the latest release alone.
  acl-float-function: {except: early, types: [{src: Float, dst: same}]}
  acl-signal: {except: early, types: [{src: [Float, Asymmetric8], dst: same}]}
  acl-movement: {except: early, types: [{src: All, dst: same}]}
  acl-logical: {except: early, types: [{src0: U8, src1: U8, dst: U8}]}
  acl-arithmetic:
    types: [{src0: Float, src1: same, dst: same}]
    rules:
      - {id: no-activation, require: "activation == 'none'", only: acl-19.05}
      - {id: activation-needs-float, when: "dst.dtype not in Float", require: "activation == 'none'", except: acl-19.05}
  acl-sum:
    family: acl-arithmetic
    types:
      - {src0: [QASYMM8, U8, S16], src1: same, dst: same}
      - {src0: [QASYMM8_SIGNED, QSYMM16, S32], src1: same, dst: same, except: acl-19.05}
      - {src0: U8, src1: [U8, S16], dst: S16, except: acl-52.3}
      - {src0: S16, src1: U8, dst: S16, except: acl-52.3}
    doc_faults:
      acl-52.3:
        documented_only:
          - &qsymm16-misprint {src0: QSYMM16, src1: same, dst: QASYMM16}
          - {src0: U8, src1: [U8, S16], dst: S16}
          - {src0: S16, src1: U8, dst: S16}
        missing_from_table: &qsymm16-row [{src0: QSYMM16, src1: same, dst: same}]
      acl-21.02: {accepted_only: {count: 168, example: [U8, U8, F32]}}
      acl-19.05: {accepted_only: {count: 58, example: [U8, U8, F32]}}
  acl-extremum:
    family: acl-arithmetic
    except: early
    types: [{src0: [Signal, U8, S16, S32], src1: same, dst: same}]
    doc_faults:
      acl-52.3: {documented_only: [*qsymm16-misprint, {src0: U32, src1: same, dst: same}], missing_from_table: *qsymm16-row}
  acl-convolution:
    types:
      - {src: Float, weights: same, bias: same, dst: same}
      - {src: QASYMM8, weights: same, bias: S32, dst: same}
      - {src: QASYMM8_SIGNED, weights: same, bias: S32, dst: same, except: acl-19.05}
      - {src: Asymmetric8, weights: QSYMM8_PER_CHANNEL, bias: S32, dst: same, except: acl-19.05}
  acl-arg-extremum:
    except: early
    types: [{src: [Float, Asymmetric8, S32], dst: S32}]
    rules: [four-innermost-axes]
    doc_faults:
      acl-52.3: {documented_only: [{src: [Float, Asymmetric8, S32], dst: U32}], undocumented: [{src: [Float, Asymmetric8, S32], dst: S64}], accepted_only: {count: 5, example: [F32, S64]}}

operators:
  # Element-wise.
  add: {family: acl-sum}
  sub: {family: acl-sum}
  mul:
    family: acl-arithmetic
    types:
      - {src0: U8, src1: U8, dst: U8}
      - {src0: [U8, S16], src1: [U8, S16], dst: S16}
      - {src0: Asymmetric8, src1: same, dst: same, except: acl-19.05}
      - {src0: QSYMM16, src1: QSYMM16, dst: [QSYMM16, S32], except: acl-19.05}
      - {src0: S32, src1: same, dst: same, except: early}
    warnings:
      - {id: shifts-instead-of-rounding, when: "dst.dtype in Integer and scale != 1", effect: "ACL's kernel shifts where it should round, so values can differ", only: acl-52.3}
    doc_faults:
      acl-52.3: {documented_only: [*qsymm16-misprint], missing_from_table: *qsymm16-row, accepted_only: {count: 203, example: [U8, U8, F32]}}
      acl-21.02: {accepted_only: {count: 141, example: [U8, U8, F32]}}
      acl-19.05: {accepted_only: {count: 94, example: [U8, U8, F32]}}
  div:
    family: acl-arithmetic
    except: early
    rules: [{id: no-rounding-down, require: "rounding != 'down'"}]
    doc_faults: {acl-52.3: {undocumented: &s32-row [{src0: S32, src1: same, dst: same}], accepted_only: {count: 1, example: [S32, S32, S32]}}}
  max: {family: acl-extremum}
  min: {family: acl-extremum}
  squared_diff:
    family: acl-arithmetic
    except: early
    types: [{src0: [Signal, U8, S16], src1: same, dst: same}]
    warnings:
      - {id: integers-wrap, when: "dst.dtype in Integer and overflow == 'saturate'", effect: "ACL's kernel wraps a result that should saturate"}
    doc_faults:
      acl-52.3: {documented_only: [*qsymm16-misprint], missing_from_table: *qsymm16-row, undocumented: *s32-row, accepted_only: {count: 1, example: [S32, S32, S32]}}
  pow: {family: acl-arithmetic, except: early}
  compare:
    except: early
    types: [{src0: All, src1: same, dst: U8}]
    warnings: [{id: true-is-255, when: "dst.dtype == U8", effect: "ACL's kernel writes 255 for true, not 1"}]
  logical_and: {family: acl-logical}
  logical_or: {family: acl-logical}
  logical_not: {except: early, types: [{src: U8, dst: U8}]}
  rsqrt: {family: acl-float-function, doc_faults: {acl-52.3: {undocumented: [{src: Asymmetric8, dst: same}], accepted_only: {count: 2, example: [QASYMM8, QASYMM8]}}}}
  exp: {family: acl-float-function}
  sin: {family: acl-float-function}
  log: {family: acl-float-function}
  round: {family: acl-float-function}
  floor: {family: acl-float-function}
  abs: {family: acl-float-function}
  neg: {family: acl-float-function, types: [{src: S32, dst: same}]}
  activation:
    family: acl-float-function
    types: [{src: Signal, dst: same}]
    rules:
      - {id: quantized-functions, when: "src.dtype in Signal", require: "function not in ['elu', 'gelu', 'soft_relu', 'sqrt', 'square']"}
      - {id: tanh-unsigned-output, when: "function == 'tanh' and dst.dtype == QASYMM8", require: "dst.scale == 0.0078125 and dst.zero_point == 128"}
      - {id: tanh-signed-output, when: "function == 'tanh' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0078125 and dst.zero_point == 0"}
      - {id: logistic-unsigned-output, when: "function == 'logistic' and dst.dtype == QASYMM8", require: "dst.scale == 0.00390625 and dst.zero_point == 0"}
      - {id: logistic-signed-output, when: "function == 'logistic' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.00390625 and dst.zero_point == -128"}
      - {id: symmetric-output, when: "function in ['tanh', 'logistic'] and dst.dtype == QSYMM16", require: "dst.scale == 0.000030517578125"}
  prelu:
    except: early
    types: [{src: [Float, Asymmetric8], alpha: same, dst: same}]
    doc_faults: {acl-52.3: {undocumented: [{src: [U8, S16, S32, QSYMM16], alpha: same, dst: same}], accepted_only: {count: 4, example: [U8, U8, U8]}}}
  select:
    except: early
    types: [{condition: U8, src0: All, src1: same as src0, dst: same as src0}]
    rules: [{id: same-shapes, require: "src0.shape == src1.shape and condition.shape == src0.shape"}]
  cast:
    except: early
    types:
      # It converts only between types that are stored differently, and not from or to every one of those.
      - {src: F32, dst: [All, -BFLOAT16, -U64, -S64, -F32]}
      - {src: F16, dst: [All, -BFLOAT16, -U64, -S64, -F16]}
      - {src: [U8, QASYMM8], dst: [All, -BFLOAT16, -U64, -S64, -U8, -QASYMM8]}
      - {src: [S8, QASYMM8_SIGNED, QSYMM8], dst: [Float, U8, U16, S16, U32, S32, QASYMM8, QSYMM16, QASYMM16]}
      - {src: QSYMM8_PER_CHANNEL, dst: [Float, U8, U16, S16, U32, S32, QSYMM16, QASYMM16]}
      - {src: U16, dst: [All, -BFLOAT16, -U64, -S64, -U16, -QASYMM16]}
      - {src: QASYMM16, dst: [All, -BFLOAT16, -U64, -S64, -U16, -QASYMM16, -S16]}
      - {src: [S16, QSYMM16], dst: [All, -BFLOAT16, -U64, -S64, -S16, -QSYMM16]}
      - {src: U32, dst: [All, -BFLOAT16, -U64, -S64, -U32]}
      - {src: S32, dst: [All, -BFLOAT16, -U64, -S64, -S32]}
      - {src: [U64, S64], dst: [All, -BFLOAT16, -U64, -S64]}
    doc_faults:
      acl-52.3: {documented_only: [{src: QASYMM16, dst: U16}], undocumented: [{src: QASYMM16, dst: S16}], accepted_only: {count: 1, example: [QASYMM16, S16]}}
  quantize: {except: early, types: [{src: [Float, Asymmetric8], dst: Asymmetric}]}
  dequantize: {except: early, types: [{src: [Quantized, -QASYMM16], dst: Float}]}

  # Convolutions and products.
  conv2d:
    family: acl-convolution
    rules:
      - &groups-need-nchw {id: groups-need-nchw, when: "groups > 1", require: "layout == 'NCHW'"}
      - {id: groups-need-float, when: "groups > 1", require: "src.dtype in Float", only: acl-19.05}
      - {id: grouped-types, when: "groups > 1", require: "src.dtype in Float or (weights.dtype == QASYMM8_SIGNED and not present(bias))", except: acl-19.05}
      - {id: no-quantized-tanh, when: "dst.dtype == QASYMM8", require: "activation != 'tanh'", only: acl-19.05}
      - {id: tanh-unsigned-output, when: "activation == 'tanh' and dst.dtype == QASYMM8", require: "dst.scale == 0.0078125 and dst.zero_point == 128", except: acl-19.05}
      - {id: tanh-signed-output, when: "activation == 'tanh' and dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0078125 and dst.zero_point == 0", except: acl-19.05}
    doc_faults:
      acl-52.3: &float-with-per-channel {accepted_only: {count: 2, example: [F32, QSYMM8_PER_CHANNEL, F32, F32]}}
      acl-21.02: *float-with-per-channel
  weights_reshape:
    types:
      - {weights: Float, bias: same, dst: same}
      - {weights: [Float, QASYMM8], bias: none, dst: same}
      - {weights: [All, -Float, -QASYMM8], bias: none, dst: same, except: acl-19.05}
    rules: [*groups-need-nchw, {id: same-quantization, require: "same_quantization(dst, weights)"}]
  depthwise_conv2d:
    family: acl-convolution
    except: early
    warnings:
      - {id: quantized-tanh-throws, when: "activation == 'tanh' and dst.dtype in Quantized", effect: "ACL accepts the config and then throws when it runs"}
  transpose_conv2d: {family: acl-convolution, except: early}
  fully_connected:
    except: early
    types: [{src: Float, weights: same, bias: same, dst: same}, {src: Asymmetric8, weights: same, bias: S32, dst: same}]
    rules: [{id: no-quantized-tanh, when: "src.dtype in Asymmetric8", require: "activation != 'tanh'"}]
  matmul:
    except: early
    types: [{src0: [Float, Asymmetric8], src1: same, dst: same}]
    rules:
      - {id: same-batches, require: "broadcastable(batches0, batches1) and product(batches0) == product(batches1) and product(batches0) == product(broadcast(batches0, batches1))"}

  # Windows, normalization and reductions.
  pool2d:
    family: acl-signal
    rules:
      - {id: l2-needs-float, when: "kind == 'l2'", require: "src.dtype in Float"}
      - {id: window-reaches-src, when: "not exclude_padding", require: "window.height > max(padding.top, padding.bottom) and window.width > max(padding.left, padding.right)"}
    warnings:
      - {id: padding-is-stored-zero, when: "kind == 'average' and not exclude_padding and src.zero_point != 0 and sum(padding) > 0", effect: "ACL's kernel counts padding as stored zero, not real zero"}
  resize: {family: acl-signal, types: [{src: [U8, S16], dst: same}], rules: [no-requantizing]}
  softmax:
    family: acl-signal
    rules:
      - four-dimensions
      - {id: unsigned-output, when: "dst.dtype == QASYMM8", require: "dst.scale == 0.00390625 and dst.zero_point == 0"}
      - {id: signed-output, when: "dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.00390625 and dst.zero_point == -128"}
  log_softmax:
    family: acl-signal
    rules:
      - four-dimensions
      - {id: unsigned-output, when: "dst.dtype == QASYMM8", require: "dst.scale == 0.0625 and dst.zero_point == 255"}
      - {id: signed-output, when: "dst.dtype == QASYMM8_SIGNED", require: "dst.scale == 0.0625 and dst.zero_point == 127"}
  batch_norm:
    except: early
    types: [{src: Float, mean: same, variance: same, beta: same, gamma: same, dst: same}]
    rules: [{id: no-tanh, require: "activation != 'tanh'"}]
  instance_norm: {family: acl-float-function, rules: [{id: epsilon-not-zero, require: "epsilon != 0"}]}
  l2_normalize:
    family: acl-float-function
    warnings:
      - {id: axis-wraps, when: "axis % src.rank < src.rank - 3", effect: "ACL counts the axis from the end modulo 3, so it normalizes along another one"}
  reduce:
    family: acl-signal
    types: [{src: S32, dst: same}]
    rules:
      - four-innermost-axes
      - no-requantizing
      - {id: no-unsigned-sum-square, when: "src.dtype == QASYMM8", require: "kind != 'sum_square'"}
  reduce_mean:
    family: acl-signal
    rules: [{id: innermost-axes, require: "all(position >= src.rank - 4 for position in positions)"}]
    doc_faults: {acl-52.3: {accepted_only: {count: 64, example: [F16, U8]}}}
  arg_max: {family: acl-arg-extremum}
  arg_min: {family: acl-arg-extremum}

  # Movement.
  concatenate:
    let: {axis_from_end: "src[0].rank - axis % src[0].rank"}
    types:
      - {src: [Float, QASYMM8], dst: same}
      - {src: [All, -Float, -QASYMM8], dst: same, except: acl-19.05}
    rules:
      - {id: two-inputs, require: "len(src) >= 2"}
      - {id: three-innermost-axes, require: "axis_from_end <= 3", only: acl-19.05}
      - {id: innermost-axes, require: "axis_from_end <= 4", except: acl-19.05}
      - {id: four-dimensions, when: "axis_from_end <= 2", require: "src[0].trimmed_rank <= 4"}
      - {id: depth-types, when: "axis_from_end == 3", require: "src[0].dtype in [F16, F32, QASYMM8, QASYMM8_SIGNED]", except: acl-19.05}
    warnings:
      - {id: symmetric-not-requantized, when: "dst.dtype in Quantized and dst.dtype not in Asymmetric and any(not same_quantization(part, dst) for part in src)", effect: "ACL's kernel copies the stored values without requantizing them", only: acl-52.3}
    doc_faults:
      acl-52.3: {missing_from_table: [{src: [All, -Float, -Asymmetric8], dst: same}]}
      acl-19.05: {accepted_only: {count: 5, example: [U8, U8]}}
  batch_to_space:
    types:
      - {src: [Float, QASYMM8, U8, S8, U16, S16, U32, S32], block_shape: S32, dst: same}
      - {src: [BFLOAT16, Quantized, -QASYMM8, U64, S64], block_shape: S32, dst: same, except: acl-19.05}
    rules:
      - {id: no-crops, require: "crops == [0, 0, 0, 0]", only: early}
      - {id: crops-need-static-block, when: "present(block_shape)", require: "crops == [0, 0, 0, 0]", only: acl-52.3}
    doc_faults: {acl-19.05: {accepted_only: {count: 2, example: [U64, S32, U64]}}}
  space_to_batch:
    family: acl-movement
    rules: [no-requantizing]
    warnings: &padding-throws
      - {id: type-throws, when: "src.dtype in [U64, S64, QSYMM8]", effect: "ACL accepts the config and can then throw when it runs"}
  depth_to_space: {family: acl-movement, rules: [{id: block-of-two, require: "block >= 2"}]}
  space_to_depth: {family: acl-movement}
  channel_shuffle: {family: acl-movement, rules: [{id: shuffles-something, require: "2 <= groups < src.channels"}, no-requantizing]}
  stack:
    family: acl-movement
    rules:
      - {id: four-dimensions, require: "src[0].trimmed_rank <= 4"}
      - {id: same-quantization, require: "all(same_quantization(dst, part) for part in src)"}
  split: {family: acl-movement, rules: [{id: two-outputs, require: "len(sizes) >= 2"}, four-dimensions]}
  reshape: {family: acl-movement, rules: [no-requantizing]}
  permute: {family: acl-movement, rules: [{id: four-dimensions, require: "src.rank <= 4"}, no-requantizing]}
  pad:
    family: acl-movement
    rules: [{id: mirrors-three-axes, when: "mode != 'constant'", require: "all(sum(padding[i]) == 0 for i in range(src.rank - 3))"}]
    warnings: *padding-throws
  strided_slice: {family: acl-movement, rules: [four-dimensions]}
  gather:
    except: early
    types: [{src: All, indices: [S32, U32], dst: same}]
    rules: [{id: four-dimensions, require: "src.trimmed_rank + indices.trimmed_rank <= 5"}, no-requantizing]
  tile: {family: acl-movement, rules: [{id: four-dimensions, require: "len(multiples) <= 4"}]}
