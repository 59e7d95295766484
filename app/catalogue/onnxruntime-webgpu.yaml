# onnxruntime's WebGPU provider with default options, measured on two software Vulkan devices.
# `opmatrix probe` learnt the rows. The rules are worded from its refusals. docs/onnxruntime-webgpu.md has the method.
format: 1
dialect: onnx
targets:
  onnxruntime-webgpu-1.27:
    summary: The WebGPU provider of onnxruntime 1.27 takes it and runs it.
    falls_back_to: onnxruntime-1.27
    opsets: {ai.onnx: 7-26, com.microsoft: 1, com.microsoft.nchwc: 1}
    refused_opsets: {ai.onnx: 27+}
    evidence:
      {version: "1.27.0", seed: 8461, cases: 1000, agreement: 0.999,
       note: "One-node files held against check, on a software Vulkan device."}
    graph:
      newest_ir_version: 13
      folds_constants: true
      never_folds: [DequantizeLinear, Multinomial, RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike]
      folds_shapes: [Shape]
      fixes_shapes: {Reshape: Concat}
      keeps_on_host: {ops: [Shape], small: 100, unless_types: [float16, bfloat16]}

include: catalogue/onnxruntime-signatures.yaml

type_sets:
  Real: [float16, float32]

families:
  floats:
    types: [{T: float32}, {T: float16, requires: fp16}]
  # Operator set 22 gave these a new version, for which the provider has no kernel.
  floats-to-set-21:
    types: [{T: float32, opsets: 7-21}, {T: float16, opsets: 7-21, requires: fp16}]
  numbers:
    family: floats
    types: [{T: [int32, uint32]}]
  binary:
    family: numbers
    let: &operands {short: "A.shape if A.rank < B.rank else B.shape", long: "B.shape if A.rank < B.rank else A.shape"}
    rules: [broadcast]
  mapping-reductions:
    family: numbers
    warnings:
      - id: no-axes
        opsets: 18+
        when: "noop_with_empty_axes != 0 and (not present(axes) or axes.size == 0)"
        effect: it hands on its input, without the function that it applies to each value.

# It takes a node by its operator, version and types alone, so whatever else it lacks fails as the model runs.
rule_sets:
  not-empty:
    - id: not-empty
      when: X.static
      require: "X.size > 0"
      once_accepted: true
      because: &no-work It cannot start a shader with no work.
  broadcast:
    - id: shared-axes
      when: "2 <= len(short) <= len(long) - 2 and short[-1] % 4 != 0 and product(short) % 4 == 0"
      require: "long[-len(short) - 1:] != [1] + short or 0 in long"
      once_accepted: true
      because: It joins the last axes that both inputs share, and counts a 1 that the shorter input lacks among them.
      instead: Give both inputs the same rank.
  channels-last:
    - id: transposes-on-the-cpu
      opsets: 25+
      require: "False"
      because: It transposes the node's tensors to channels last, and has no Transpose in these operator sets.
  convolution:
    - id: no-dilation-with-same-padding
      when: "auto_pad in ['SAME_UPPER', 'SAME_LOWER']"
      require: "max(dilations) <= 1"
      once_accepted: true
      instead: State the pads, and leave auto_pad out.
    - {id: three-spatial-axes, require: "X.rank <= 5", once_accepted: true}
    - {id: no-groups-in-three-axes, when: "X.rank == 5", require: "group == 1", once_accepted: true}
  index-search:
    - {id: something-to-search, when: data.static, require: "data.shape[axis] > 0", once_accepted: true}
  not-of-nothing:
    - {id: not-of-nothing, when: data.static, require: "data.size > 0", once_accepted: true}
  scattering:
    - {id: no-mean, opsets: 16+, require: "reduction != 'mean'", once_accepted: true}
  no-statistics:
    - {id: no-statistics, require: not (present(mean) or present(inv_std_var)), once_accepted: true}
  all-labels:
    - {id: all-labels, require: not present(ignore_index), because: It expands to nodes on int64.}

operators:
  Abs: {family: floats}
  Acos: {family: floats-to-set-21}
  Acosh: {family: floats-to-set-21}
  Add: {family: binary}
  And:
    types: [{T: bool, T1: bool}]
    let: *operands
    rules: [broadcast]
  ArgMax:
    family: numbers
    rules: [index-search]
  ArgMin:
    family: numbers
    rules: [index-search]
  Asin: {family: floats-to-set-21}
  Asinh: {family: floats-to-set-21}
  Atan: {family: floats-to-set-21}
  Atanh: {family: floats-to-set-21}
  AveragePool:
    types: [{T: float32, opsets: 7-18}, {T: float16, opsets: 7-18, requires: fp16}]
    rules: [not-empty]
  BatchNormalization:
    types:
      - {T: float32, opsets: 7-13}
      - {T: float16, opsets: 7-13, requires: fp16}
      - {T: float32, U: Real, opsets: 14}
      - {T: float16, U: Real, opsets: 14, requires: fp16}
      - {T: float32, T1: Real, T2: Real, opsets: 15+}
      - {T: float16, T1: Real, T2: Real, opsets: 15+, requires: fp16}
    rules:
      - channels-last
      - {id: one-type, each: inputs, opsets: 14+, require: "tensor.dtype == X.dtype", outcome: refused}
      - {id: no-training, opsets: 14+, require: "training_mode == 0", outcome: refused}
  Cast:
    types:
      - {T1: [float32, int32, uint32, bool], T2: [float32, int32, uint32, bool], opsets: 7-24}
      - {T1: float16, T2: [Real, int32, uint32, bool], opsets: 7-24, requires: fp16}
      - {T1: [float32, int32, uint32, bool], T2: float16, opsets: 7-24, requires: fp16}
    warnings: &to-unsigned
      - id: negative-to-unsigned
        when: "input.dtype in Real and output.dtype == uint32"
        effect: a negative value becomes 0, where the CPU provider wraps it around.
  CastLike:
    types:
      - {T1: [float32, int32, uint32, bool], T2: [float32, int32, uint32, bool], opsets: 15-24, outcome: emulated}
      - {T1: float16, T2: [Real, int32, uint32, bool], opsets: 15-24, outcome: emulated, requires: fp16}
      - {T1: [float32, int32, uint32, bool], T2: float16, opsets: 15-24, outcome: emulated, requires: fp16}
    warnings: *to-unsigned
  Ceil: {family: floats}
  Clip:
    types: [{T: float32, opsets: 11+}, {T: float16, opsets: 11+, requires: fp16}]
  Concat: {family: numbers}
  Conv:
    family: floats
    rules: [not-empty, convolution, channels-last]
  ConvTranspose:
    family: floats-to-set-21
    rules:
      - not-empty
      - {id: two-spatial-axes, require: "X.rank <= 4", once_accepted: true}
    warnings:
      - id: one-filter-per-group
        when: "group > 1 and W.shape[1] == 1 and W.shape[0] // group % 2 == 0"
        effect: it computes wrong values.
  Cos: {family: floats-to-set-21}
  Cosh: {family: floats-to-set-21}
  CumSum:
    types: [{T: float32, T2: [int32, int64]}, {T: float16, T2: [int32, int64], requires: fp16}]
  DepthToSpace:
    types: [{T: float32, opsets: 11+}, {T: float16, opsets: 11+, requires: fp16}]
    rules: [channels-last]
  DequantizeLinear:
    types:
      - {T: [int8, int32, uint8], opsets: 10-18}
      - {T1: [int8, int32, uint8, uint4, int4], T2: float32, opsets: 19-22}
      - {T1: [int8, int32, uint8, uint4, int4], T2: float16, opsets: 19-22, requires: fp16}
      - {T1: [int8, int32, uint8, uint4, int4], T2: float32, T3: [float32, bfloat16], opsets: 23}
      - {T1: [int8, int32, uint8, uint4, int4], T2: float16, T3: [Real, bfloat16], opsets: 23, requires: fp16}
      - {T1: [int8, int32, uint8, uint4, int4], T2: float32, T3: float16, opsets: 23, requires: fp16}
    rules: [{id: not-empty, when: x.static, require: "x.size > 0", once_accepted: true, because: *no-work}]
  Div: {family: binary}
  Einsum: {family: floats}
  Elu: {family: floats-to-set-21}
  Equal: {family: binary}
  Erf: {family: floats}
  Exp: {family: floats}
  Expand:
    types: [{T: [float32, int32, uint32, bool]}, {T: float16, requires: fp16}]
  Flatten:
    types: [{T: [Real, int32, uint32, bool], opsets: 7-22}]
  Floor: {family: floats}
  Gather:
    types:
      - {T: [float32, int32, uint32, bool], Tind: [int32, int64]}
      - {T: float16, Tind: [int32, int64], requires: fp16}
  GatherElements:
    types: [{T: float32, Tind: [int32, int64]}, {T: float16, Tind: [int32, int64], requires: fp16}]
  GatherND: {family: numbers}
  Gelu: {family: floats}
  Gemm:
    family: numbers
    rules:
      - id: bias-with-an-axis
        when: "beta != 0 and min(A.size, B.size) > 0 and max(A.shape + B.shape) > 8"
        require: "C.rank >= 1"
        once_accepted: true
        because: The library crashes otherwise.
        instead: Give C the shape [1].
  GlobalAveragePool:
    family: floats-to-set-21
    rules: [not-empty]
  GlobalMaxPool:
    family: floats-to-set-21
    rules: [not-empty]
  Greater: {family: binary}
  GreaterOrEqual: {family: binary}
  GridSample:
    types:
      - {T1: float32, T2: float32, opsets: 16-19}
      - {T1: float16, T2: Real, opsets: 16-19, requires: fp16}
      - {T1: float32, T2: float16, opsets: 16-19, requires: fp16}
    rules: [{id: two-spatial-axes, require: "X.rank == 4", once_accepted: true}]
  HardSigmoid: {family: floats-to-set-21}
  HardSwish:
    types:
      - {T: float32, opsets: 14-21, outcome: emulated}
      - {T: float16, opsets: 14-21, outcome: emulated, requires: fp16}
  Identity:
    types: [{T: [Real, int32, uint32], opsets: 7-13}, {V: [Real, int32, uint32], opsets: 14+}]
  If:
    types:
      - {outputs: [Real, float64, bfloat16, int8, int16, int32, int64, uint8, uint16, uint32, uint64, bool], opsets: 7-22}
  InstanceNormalization:
    family: floats
    rules: [{id: not-empty, when: input.static, require: "input.size > 0", once_accepted: true, because: *no-work}]
  LSTM:
    types: [{T: float32, opsets: 7-21}]
    rules:
      - {id: plain-activations, require: "all(a in ['Sigmoid', 'Tanh', 'Relu'] for a in activations)", once_accepted: true}
    warnings:
      - {id: clipped-peepholes, when: present(clip) and present(P), effect: its values differ from the CPU provider's.}
  LayerNormalization:
    types:
      - {T: float32, V: float32, U: float32, opsets: 7-16}
      - {T: float16, V: float16, U: float32, opsets: 7-16, requires: fp16}
      - {T: float32, U: float32, opsets: 17+}
      - {T: float16, U: float32, opsets: 17+, requires: fp16}
    rules:
      - id: whole-scale-before-17
        opsets: 7-16
        require: "Scale.size == product(X.shape[(axis if present(axis) else -1):])"
        once_accepted: true
      - {id: whole-scale, opsets: 17+, require: "Scale.size == product(X.shape[axis:])", once_accepted: true}
      - {id: whole-bias, require: "B.size == Scale.size", once_accepted: true}
  LeakyRelu: {family: floats}
  Less: {family: binary}
  LessOrEqual: {family: binary}
  Log: {family: floats}
  LogSoftmax:
    types: [{T: float16, opsets: 13+, outcome: emulated, requires: fp16}]
  LpNormalization: {family: floats}
  MatMul:
    family: floats
    rules:
      - id: some-terms
        when: "A.static and product(A.shape[:-1]) > 0 and (B.rank == 1 or B.shape[-1] > 0)"
        require: "A.shape[-1] > 0"
        once_accepted: true
      - id: short-vectors
        when: "min(A.rank, B.rank) == 1 and min(A.size, B.size) > 0"
        require: "A.shape[-1] < 8 and (B.rank == 1 or B.shape[-1] < 8)"
        once_accepted: true
        instead: &as-matrix Reshape the vector to a matrix.
      - id: no-batch-with-a-vector
        when: "min(A.rank, B.rank) == 1 and min(A.size, B.size) > 0"
        require: "max(A.rank, B.rank) in [1, 2, 4]"
        once_accepted: true
        instead: *as-matrix
    warnings:
      - {id: by-a-vector, when: "min(A.rank, B.rank) == 1 and max(A.rank, B.rank - 1) > 1", effect: it computes wrong values.}
  MaxPool:
    family: floats-to-set-21
    rules:
      - not-empty
      - {id: no-indices, opsets: 8+, require: not present(Indices), once_accepted: true}
      - {id: row-major, opsets: 8+, require: "storage_order == 0", once_accepted: true}
  Mish:
    types: [{T: float32, outcome: emulated}, {T: float16, outcome: emulated, requires: fp16}]
  Mul: {family: binary}
  Neg: {family: floats}
  NegativeLogLikelihoodLoss:
    types:
      - {T: float32, Tind: int32, opsets: 12-24, outcome: emulated}
      - {T: float16, Tind: int32, opsets: 12-24, outcome: emulated, requires: fp16}
    rules: [all-labels]
  Not:
    types: [{T: bool}]
  PRelu:
    types:
      - {T: [int32, uint32], opsets: 16-18, outcome: emulated}
      - {T: float16, opsets: 16-18, outcome: emulated, requires: fp16}
    let: {short: slope.shape, long: X.shape}
    rules: [broadcast]
  Pad:
    types:
      - {T: [float32, int32, uint32], opsets: 7-17}
      - {T: float16, opsets: 7-17, requires: fp16}
      - {T: [float32, int32, uint32], Tind: int64, opsets: 18-23}
      - {T: float16, Tind: int64, opsets: 18-23, requires: fp16}
    warnings:
      - id: wraps-after-cropping
        opsets: 11+
        when: "mode == 'wrap' and pads.constant and min(pads.values) < 0"
        effect: its values differ from the CPU provider's.
  Pow:
    types:
      - {T: float32, opsets: 7-11}
      - {T: float16, opsets: 7-11, requires: fp16}
      - {T: [float32, int32], T1: [float32, int32, uint32], opsets: 12+}
      - {T: float16, T1: [Real, int32, uint32], opsets: 12+, requires: fp16}
      - {T: [float32, int32], T1: float16, opsets: 12+, requires: fp16}
    let: {short: "X.shape if X.rank < Y.rank else Y.shape", long: "Y.shape if X.rank < Y.rank else X.shape"}
    rules:
      - broadcast
      - id: no-broadcast-into-fours
        when: "X.size > 1 and Y.size > 1 and max(X.shape[-1], Y.shape[-1]) % 4 == 0"
        require: "X.shape[-1] == Y.shape[-1]"
        once_accepted: true
        because: Its shader does not compile otherwise.
    warnings:
      - {id: rounds, when: "X.dtype == int32 and Y.dtype in Real", effect: "it rounds the result, which the CPU provider truncates."}
  RMSNormalization:
    types: [{T: float16, V: float16, requires: fp16}, {T: float32, V: float32}]
    rules: [{id: whole-scale, require: "scale.size == product(X.shape[axis:])", once_accepted: true}]
  Range:
    types: [{T: [float32, int32]}]
  Reciprocal: {family: floats}
  ReduceL1:
    family: mapping-reductions
  ReduceL2:
    family: mapping-reductions
  ReduceLogSum:
    family: mapping-reductions
  ReduceLogSumExp:
    family: mapping-reductions
    warnings: [{id: integers, when: data.dtype not in Real, effect: a result may be off by 1.}]
  ReduceMax:
    family: numbers
    rules: [not-of-nothing]
  ReduceMean: {family: numbers}
  ReduceMin:
    family: numbers
    rules: [not-of-nothing]
  ReduceProd:
    family: numbers
    warnings:
      - {id: overflow, when: "data.dtype == int32", effect: "a product that overflows wraps, where the CPU provider saturates."}
  ReduceSum: {family: numbers}
  ReduceSumSquare:
    family: mapping-reductions
  Relu: {family: floats}
  Reshape:
    types: [{T: [Real, int32, uint32]}]
  Resize:
    types:
      - {T: [float32, int32, uint32], opsets: 10}
      - {T: float16, opsets: 10, requires: fp16}
      - {T1: [float32, int32, uint32], T2: [float32, float64], opsets: 11+}
      - {T1: float16, T2: [Real, float64], opsets: 11+, requires: fp16}
      - {T1: [float32, int32, uint32], T2: float16, opsets: 11+, requires: fp16}
    rules:
      - {id: several-axes, require: "X.rank >= 2", once_accepted: true}
      - {id: linear-rank, when: "mode == 'linear'", require: "X.rank <= 5", once_accepted: true}
      - {id: cubic-rank, when: "mode == 'cubic'", require: "X.rank in [2, 4]", once_accepted: true}
      - id: interpolated-axes
        when: "mode != 'nearest' and X.rank in [4, 5]"
        require: "Y.shape[0] == X.shape[0] and (Y.shape[1] == X.shape[1] or (X.rank == 4 and Y.shape[3] == X.shape[3]))"
        once_accepted: true
        because: It interpolates along neither the batch nor the channels.
      - id: cubic-channels-grow
        when: "mode == 'cubic' and X.rank == 4 and Y.shape[1] != X.shape[1]"
        require: "Y.shape[1] > X.shape[1] and Y.shape[2] >= X.shape[2]"
        once_accepted: true
      - {id: no-antialias, opsets: 18+, require: "antialias == 0", once_accepted: true}
      - {id: cubic-float32, when: "mode == 'cubic'", require: "X.dtype == float32", once_accepted: true}
      - id: region-of-float32
        opsets: 11+
        when: "coordinate_transformation_mode == 'tf_crop_and_resize'"
        require: "roi.dtype == float32"
        once_accepted: true
    warnings:
      - id: channels-last
        when: "mode != 'nearest' and X.rank == 4 and Y.shape[1] != X.shape[1]"
        effect: it computes wrong values.
      - {id: integers, when: "mode == 'linear' and X.dtype not in Real", effect: its values differ from the CPU provider's.}
  RotaryEmbedding: {family: floats}
  ScatterElements:
    types:
      - {T: [float32, int32, uint32], Tind: [int32, int64]}
      - {T: float16, Tind: [int32, int64], requires: fp16}
    rules: [scattering]
  ScatterND:
    family: numbers
    rules:
      - scattering
      - {id: float16-only-picks, opsets: 16+, when: "data.dtype == float16", require: "reduction == 'none'", once_accepted: true}
      - {id: not-empty, when: "data.static and indices.size > 0", require: "data.size > 0", once_accepted: true}
  Selu:
    types: [{T: float16, opsets: 18, outcome: emulated, requires: fp16}]
  Shape:
    types:
      - {T: [Real, int32, uint32], opsets: 7-24}
      - {T: [All, -Real, -int32, -uint32, -complex64, -complex128, -float6e2m3, -float6e3m2], outcome: emulated}
      - {T: [Real, int32, uint32], opsets: 25+, outcome: emulated}
    rules:
      - {id: static-to-fold, when: "data.dtype not in [float16, float32, int32, uint32]", require: data.static}
      - {id: static-from-25, opsets: 25+, require: data.static}
  Sigmoid: {family: floats}
  Sin: {family: floats-to-set-21}
  Sinh: {family: floats-to-set-21}
  Slice:
    types:
      - {T: float32, opsets: 7-9}
      - {T: float16, opsets: 7-9, requires: fp16}
      - {T: float32, Tind: [int32, int64], opsets: 10+}
      - {T: float16, Tind: [int32, int64], opsets: 10+, requires: fp16}
    warnings:
      - id: long-steps-back
        opsets: 10+
        when: "steps.constant and min(steps.values) < -1"
        effect: it picks wrong elements, unless the last step ends on the last element of the range.
  Softmax:
    family: floats
    rules:
      - {id: not-empty, when: input.static, require: "input.size > 0", once_accepted: true, because: *no-work}
      - id: last-axis-of-fours
        opsets: 7-12
        when: "len(input.shape[axis:]) > 1 and product(input.shape[axis:]) % 4 == 0"
        require: "input.shape[-1] % 4 == 0"
        once_accepted: true
        because: &packs It packs values by the size of all the axes from `axis` on, but along the last alone.
      - id: last-axis-of-twos
        opsets: 7-12
        when: "len(input.shape[axis:]) > 1 and product(input.shape[axis:]) % 4 == 2"
        require: "input.shape[-1] % 2 == 0"
        once_accepted: true
        because: *packs
  SoftmaxCrossEntropyLoss:
    types: [{T: float16, Tind: int32, opsets: 13-24, outcome: emulated, requires: fp16}]
    rules: [all-labels]
  Softplus: {family: floats}
  Softsign:
    types: [{T: float16, opsets: 18, outcome: emulated, requires: fp16}]
  Split:
    family: numbers
    rules:
      - id: eleven-parts
        when: "len(outputs) > 11"
        require: "len([part.size for part in outputs if part.size > 0]) <= 11"
        once_accepted: true
        because: Each part takes one of a shader's storage buffers. The device measured has 12, and WebGPU promises 8.
  Sqrt: {family: floats}
  Squeeze:
    types: [{T: [Real, int32, uint32], opsets: 7-24}]
  Sub: {family: binary}
  Swish:
    types:
      - {T: float32, opsets: 24, outcome: emulated}
      - {T: float16, opsets: 24, outcome: emulated, requires: fp16}
  Tan: {family: floats-to-set-21}
  Tanh: {family: floats}
  ThresholdedRelu:
    types: [{T: float32, opsets: 10-21}, {T: float16, opsets: 10-21, outcome: refused}]
    doc_faults: &never-compiles {onnxruntime-webgpu-1.27: {documented_only: [{T: float16}]}}
  Tile:
    family: floats
    rules: [{id: some-axes, require: "input.rank >= 1", once_accepted: true}]
  TopK:
    family: floats
    rules: [not-empty]
  Transpose:
    types: [{T: [float32, int32, uint32], opsets: 7-24}, {T: float16, opsets: 7-24, requires: fp16}]
  Unsqueeze:
    types: [{T: [Real, int32, uint32, bool]}]
  Where:
    types: [{T: [float32, int32, uint32, bool]}, {T: float16, requires: fp16}]
  SimplifiedLayerNormalization:
    types:
      - {T: float32, V: float32, U: float32}
      - {T: float16, V: float16, U: float32, requires: fp16}
      - {T: float32, V: float16, U: float32, outcome: refused}
      - {T: float16, V: float32, U: float32, outcome: refused}
    warnings: [{id: statistic, when: present(inv_std_var), effect: inv_std_var differs from the CPU provider's.}]
  com.microsoft:Attention:
    family: floats
    rules:
      - {id: no-mask, require: not present(mask_index)}
      - {id: no-cache, require: not present(past) and not present(present)}
      - {id: bias, require: present(bias), once_accepted: true, because: The library crashes without it.}
  com.microsoft:BiasGelu: {family: floats}
  com.microsoft:FastGelu: {family: floats}
  com.microsoft:FusedConv:
    types: [{T: float32, outcome: emulated}, {T: float16, outcome: emulated, requires: fp16}]
    rules: [not-empty, convolution]
    warnings: [{id: no-sum, when: present(Z), effect: it leaves Z out of the sum.}]
  com.microsoft:GatherBlockQuantized:
    types:
      - {T1: [uint8, uint4, int4], Tind: [int32, int64], T2: float32}
      - {T1: [uint8, uint4, int4], Tind: [int32, int64], T2: float16, requires: fp16}
    rules:
      - id: packed-zero-points
        when: "data.dtype == uint8 and present(zero_points)"
        require: "zero_points.size * (8 // (bits if present(bits) else 4)) == scales.size"
        once_accepted: true
    warnings:
      - id: zero-point-of-uint4
        when: "data.dtype == uint4 and not present(zero_points)"
        effect: its values differ from the CPU provider's.
  com.microsoft:Gelu: {family: floats}
  com.microsoft:GroupQueryAttention:
    types:
      - {T: float32, T_CACHE: float32}
      - {T: float16, T_CACHE: float16, requires: fp16}
      - {T: float32, T_CACHE: float16, outcome: refused}
      - {T: float16, T_CACHE: float32, outcome: refused}
    rules:
      - {id: no-scores, require: not present(output_qk), once_accepted: true}
      - {id: later-operands, require: not (present(q_norm_weight) or present(k_norm_weight)), outcome: refused}
    warnings: [{id: softcap, when: "softcap != 0", effect: its values differ from the CPU provider's.}]
  com.microsoft:MatMulNBits:
    types: [{T1: float32, T3: uint8}, {T1: float16, T3: uint8, requires: fp16}]
    rules:
      - {id: bits, require: "bits in [2, 4, 8]", once_accepted: true}
      - {id: no-group-index, require: not present(g_idx), once_accepted: true}
  com.microsoft:MultiHeadAttention:
    types: [{T: float32, qk: none}, {T: float16, qk: none, requires: fp16}]
    rules:
      - {id: unpacked, require: "query.rank == 3 and present(key) and present(value)", once_accepted: true}
      - {id: no-padding-mask, require: not present(key_padding_mask), once_accepted: true}
    warnings:
      - {id: past, when: "present(past_key) and query.shape[1] > 1", effect: its values differ from the CPU provider's.}
  com.microsoft:QuickGelu: {family: floats}
  com.microsoft:RotaryEmbedding: {family: floats}
  com.microsoft:SkipLayerNormalization:
    family: floats
    rules: [no-statistics]
  com.microsoft:SkipSimplifiedLayerNormalization:
    family: floats
    rules: [no-statistics]
  com.microsoft:BiasAdd:
    family: floats
    inputs: {X: T, bias: T, skip: T}
    outputs: {Y: T}
    allowed: {T: Real}
  com.microsoft:BiasSplitGelu:
    inputs: {X: T, bias: T}
    outputs: {Y: T}
    allowed: {T: Real}
    types: [{T: float32}, {T: float16, outcome: refused}]
    rules: [{id: halves-of-fours, require: "X.shape[-1] % 8 == 0", once_accepted: true}]
    doc_faults: *never-compiles
  com.microsoft:CausalConvWithState:
    family: floats
    inputs: {input: T, weight: T, bias: optional T, past_state: optional T}
    outputs: {output: T, present_state: T}
    allowed: {T: [Real, bfloat16]}
    attrs: {activation: &string {type: string, optional: true}, ndim: &int {type: int, optional: true}}
    types: [{T: bfloat16, outcome: refused}]
    rules: [{id: one-spatial-axis, require: "input.rank == 3", once_accepted: true}]
  com.microsoft:LinearAttention:
    inputs: {query: T, key: T, value: T, past_state: optional S, decay: optional T, beta: optional T}
    outputs: {output: T, present_state: S}
    allowed: {T: [Real, bfloat16], S: [Real, bfloat16]}
    attrs:
      {chunk_size: *int, kv_num_heads: {type: int}, q_num_heads: {type: int},
       scale: &float {type: float, optional: true}, update_rule: *string}
    types:
      - {T: float32, S: float32}
      - {T: float16, S: float16, requires: fp16}
      - {T: float16, S: float32, outcome: refused}
      - {T: bfloat16, outcome: refused}
  com.microsoft:MatMulNBitsMlp:
    inputs:
      {A: T1, skip: optional T1, norm_scale: optional T1, gate_B: uint8, gate_scales: T1, gate_bias: optional T1,
       up_B: uint8, up_scales: T1, up_bias: optional T1}
    outputs: {Y: T1, input_skip_bias_sum: optional T1}
    allowed: {T1: [Real, bfloat16]}
    attrs:
      {K: {type: int}, N: {type: int}, accuracy_level: *int, activation: {type: string}, bits: *int,
       block_size: {type: int}, epsilon: *float}
    types: [{T1: float32}, {T1: float16, requires: fp16}, {T1: bfloat16, outcome: refused}]
    rules: [{id: silu, require: "activation == 'silu'", once_accepted: true}]
  com.microsoft:MatMulNBitsQkv:
    inputs:
      {A: T1, skip: optional T1, norm_scale: T1, q_B: uint8, q_scales: T1, q_bias: optional T1, k_B: uint8,
       k_scales: T1, k_bias: optional T1, v_B: uint8, v_scales: T1, v_bias: optional T1}
    outputs: {Q: T1, K_output: T1, V: T1, input_skip_bias_sum: optional T1}
    allowed: {T1: [Real, bfloat16]}
    attrs:
      {K: {type: int}, Nkv: {type: int}, Nq: {type: int}, accuracy_level: *int, bits: *int, block_size: {type: int},
       epsilon: *float}
    types: [{T1: float32}, {T1: float16, requires: fp16}, {T1: bfloat16, outcome: refused}]
    rules:
      - {id: bits, require: "bits == 4", once_accepted: true}
      - {id: no-bias, require: not (present(q_bias) or present(k_bias) or present(v_bias)), once_accepted: true}
  com.microsoft:MoE:
    inputs:
      {input: T, router_probs: T, fc1_experts_weights: T, fc1_experts_bias: optional T, fc2_experts_weights: T,
       fc2_experts_bias: optional T, fc3_experts_weights: optional T, fc3_experts_bias: optional T}
    outputs: {output: T}
    allowed: {T: [Real, bfloat16]}
    attrs:
      {activation_alpha: *float, activation_beta: *float, activation_type: *string, k: *int,
       normalize_routing_weights: *int, swiglu_fusion: *int, swiglu_limit: *float, use_sparse_mixer: *int}
    types: [{T: bfloat16, outcome: refused}]
  com.microsoft:QMoE:
    inputs:
      {input: T, router_probs: T, fc1_experts_weights: T1, fc1_scales: optional T2, fc1_experts_bias: optional T,
       fc2_experts_weights: T1, fc2_scales: optional T2, fc2_experts_bias: optional T,
       fc3_experts_weights: optional T1, fc3_scales: optional T2, fc3_experts_bias: optional T,
       fc1_zero_points: optional T1, fc2_zero_points: optional T1, fc3_zero_points: optional T1,
       router_weights: optional T}
    outputs: {output: T}
    allowed: {T: [Real, bfloat16], T1: [uint8, float8e4m3fn], T2: [Real, bfloat16, float8e8m0]}
    attrs:
      {activation_alpha: *float, activation_beta: *float, activation_type: *string, block_size: *int,
       expert_weight_bits: *int, k: *int, normalize_routing_weights: *int, quant_type: *string, swiglu_fusion: *int,
       swiglu_limit: *float, use_sparse_mixer: *int}
    types: [{T: float16, T1: uint8, T2: float16, requires: fp16}, {T: float32, T1: uint8, T2: float32}]
    rules:
      - {id: swiglu, require: "present(activation_type) and activation_type == 'swiglu'", once_accepted: true}
      - {id: scales, require: present(fc1_scales) and present(fc2_scales), once_accepted: true}
      - {id: no-router-weights, require: not present(router_weights), once_accepted: true}
      - {id: no-zero-points, require: not (present(fc1_zero_points) or present(fc2_zero_points)), once_accepted: true}
    warnings: [{id: zeros, when: "input.size > 0", effect: its result was all zeros on the device measured.}]

  # It has no kernel for these, nor for the other operators of onnxruntime-signatures.yaml.
  AffineGrid: {types: []}
  Attention:
    types: []
    rules:
      - id: expanded-mask
        opsets: 24
        require: "attn_mask.dtype == bool or attn_mask.dtype == Q.dtype"
        outcome: refused
        because: The nodes that it is otherwise expanded to fail on the GPU.
  Bernoulli: {types: []}
  BitCast: {types: []}
  BitShift: {types: []}
  BitwiseAnd: {types: []}
  BitwiseNot: {types: []}
  BitwiseOr: {types: []}
  BitwiseXor: {types: []}
  BlackmanWindow: {types: []}
  CausalConvWithState: {types: []}
  Celu: {types: []}
  CenterCropPad: {types: []}
  Col2Im: {types: []}
  Compress: {types: []}
  Constant: {types: []}
  ConstantOfShape: {types: []}
  ConvInteger: {types: []}
  CumProd: {types: []}
  DFT: {types: []}
  DeformConv: {types: []}
  DequantizePacked: {types: []}
  Det: {types: []}
  Dropout: {types: []}
  DynamicQuantizeLinear: {types: []}
  Expm1: {types: []}
  EyeLike: {types: []}
  GRU: {types: []}
  GeGLU: {types: []}
  GlobalLpPool: {types: []}
  GroupNormalization: {types: []}
  GroupedMatMul: {types: []}
  HammingWindow: {types: []}
  HannWindow: {types: []}
  Hardmax: {types: []}
  ImageDecoder: {types: []}
  IsInf: {types: []}
  IsNaN: {types: []}
  LRN: {types: []}
  LinearAttention: {types: []}
  Log1p: {types: []}
  LogCumSumExp: {types: []}
  Loop: {types: []}
  LpPool: {types: []}
  MatMulInteger: {types: []}
  Max: {types: []}
  MaxRoiPool: {types: []}
  MaxUnpool: {types: []}
  Mean: {types: []}
  MeanVarianceNormalization: {types: []}
  MelWeightMatrix: {types: []}
  Min: {types: []}
  Mod: {types: []}
  Multinomial: {types: []}
  NonMaxSuppression: {types: []}
  NonZero: {types: []}
  OneHot: {types: []}
  OptionalGetElement: {types: []}
  OptionalHasElement: {types: []}
  Or: {types: []}
  Pack: {types: []}
  QLinearConv: {types: []}
  QLinearMatMul: {types: []}
  QuantizeLinear: {types: []}
  RNN: {types: []}
  RandomNormal: {types: []}
  RandomNormalLike: {types: []}
  RandomUniform: {types: []}
  RandomUniformLike: {types: []}
  RegexFullMatch: {types: []}
  ReverseSequence: {types: []}
  RoiAlign: {types: []}
  Round: {types: []}
  STFT: {types: []}
  Scan: {types: []}
  Scatter: {types: []}
  Shrink: {types: []}
  Sign: {types: []}
  Size: {types: []}
  SpaceToDepth: {types: []}
  StringConcat: {types: []}
  StringNormalizer: {types: []}
  StringSplit: {types: []}
  Sum: {types: []}
  SwiGLU: {types: []}
  TensorScatter: {types: []}
  TfIdfVectorizer: {types: []}
  Trilu: {types: []}
  Unique: {types: []}
  Unpack: {types: []}
  Upsample: {types: []}
  Xor: {types: []}
