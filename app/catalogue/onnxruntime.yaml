# onnxruntime's CPU provider with default options, as `opmatrix probe --adapter onnxruntime --learn` measured it.
# The rules it found are merged and reworded here. docs/onnxruntime.md has the method.
format: 1
dialect: onnx
targets:
  onnxruntime-1.20:
    summary: The CPU provider of onnxruntime 1.20 loads and runs it.
    opsets: {ai.onnx: 7-21, com.microsoft: 1, com.microsoft.nchwc: 1}
    refused_opsets: {ai.onnx: 22+}
    graph:
      newest_ir_version: 10
      folds_constants: true
      never_folds: [DequantizeLinear, Multinomial, RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike]
      drops_dead_nodes: false
    evidence: {version: "1.20.1", seed: 7291, cases: 1500, agreement: 0.996, note: &files One-node files held against check.}
  onnxruntime-1.24:
    summary: The CPU provider of onnxruntime 1.24 loads and runs it.
    like: onnxruntime-1.20
    opsets: {ai.onnx: 7-25, com.microsoft: 1, com.microsoft.nchwc: 1}
    refused_opsets: {ai.onnx: 26+}
    graph: {newest_ir_version: 13}
    evidence: {version: "1.24.4", seed: 7291, cases: 1500, agreement: 0.9926, note: *files}
  onnxruntime-1.27:
    summary: The CPU provider of onnxruntime 1.27 loads and runs it.
    like: onnxruntime-1.24
    opsets: {ai.onnx: 7-26, com.microsoft: 1, com.microsoft.nchwc: 1}
    refused_opsets: {ai.onnx: 27+}
    evidence: {version: "1.27.0", seed: 7291, cases: 1500, agreement: 0.9953, note: *files}
  onnxruntime-1.28:
    summary: The CPU provider of onnxruntime 1.28 loads and runs it.
    like: onnxruntime-1.27
    evidence: {version: "1.28.0", seed: 7291, cases: 1500, agreement: 0.9953, note: *files}
  onnxruntime-1.32:
    summary: The CPU provider of onnxruntime 1.32 loads and runs it.
    like: onnxruntime-1.28
    opsets: {ai.onnx: 7-28, com.microsoft: 1, com.microsoft.nchwc: 1}
    refused_opsets: {ai.onnx: 29+}
    graph: {newest_ir_version: 14}
    evidence: {version: "1.32.0", seed: 7291, cases: 1500, agreement: 0.9973, note: *files}

include: catalogue/onnxruntime-signatures.yaml

type_sets:
  Float: [float32, float64]
  Signed: [int8, int16, int32, int64]
  Unsigned: [uint8, uint16, uint32, uint64]
  Integer: [Signed, Unsigned]
  Number: [Float, Integer]
  Half: [float16, bfloat16]
  Plain: [Number, Half, bool, string]
  Float8: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]

rule_sets:
  convolution:
    - id: no-dilation-with-same-padding
      when: "auto_pad in ['SAME_UPPER', 'SAME_LOWER']"
      require: "max(dilations) <= 1"
      instead: State the pads, and leave auto_pad out.
  pooling: [{id: x-rank-limit, require: "X.rank <= 5"}]
  recurrence:
    - {id: time-first, opsets: 14+, require: "layout == 0", instead: Transpose the batch and time axes around it.}
  scattering:
    - id: no-reduction-of-bfloat16
      opsets: 16+
      when: "data.dtype == bfloat16"
      require: "reduction not in ['add', 'mul', 'max', 'min']"
    - {id: strings-only-add, opsets: 16+, when: "data.dtype == string", require: "reduction not in ['mul', 'max', 'min']"}
    - {id: no-order-of-bools, opsets: 16+, when: "data.dtype == bool", require: "reduction not in ['max', 'min']"}
  interpolation:
    - {id: linear-rank, when: "mode == 'linear'", require: "2 <= X.rank <= 5"}
    - id: linear-axes
      when: "mode == 'linear' and X.rank in [4, 5]"
      require: "Y.shape[0] == X.shape[0] and (Y.shape[1] == X.shape[1] or (X.rank == 4 and Y.shape[3] == X.shape[3]))"
      because: It interpolates along neither the batch nor the channels.

operators:
  Abs:
    types: [{T: Number}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Acos:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Acosh:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Add:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  AffineGrid:
    types: [{T1: Float}, {T1: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: float16}]}}
  And:
    types: [{T: bool, T1: bool}]
  ArgMax:
    types: [{T: [Float, int8, int32, int64, uint8]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ArgMin:
    types: [{T: [Float, int8, int32, int64, uint8]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Asin:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Asinh:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Atan:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Atanh:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Attention:
    types:
      - {T1: float16, T2: same, U: [float16, bool], only: onnxruntime-1.24}
      - {T1: float32, T2: same, U: [float32, bool], only: onnxruntime-1.24}
      - {T1: Float, T2: same, U: [float16, float64, int8, int32, int64, uint8, uint32, uint64], outcome: emulated, only: onnxruntime-1.24}
      - {T1: float64, T2: same, U: [float32, bool], outcome: emulated, only: onnxruntime-1.24}
      - {T1: Float, T2: same, U: [bfloat16, int16, uint16], opsets: 23, outcome: emulated, only: onnxruntime-1.24}
      - {T1: float16, T2: same, U: [Number, bfloat16], opsets: 23, outcome: emulated, only: onnxruntime-1.32}
      - {T1: float16, T2: same, U: [Number, bfloat16, -int16, -uint16], opsets: 24, outcome: emulated, only: onnxruntime-1.32}
      - {T1: Float, T2: same, U: bfloat16, opsets: 24, outcome: emulated, only: onnxruntime-1.32}
      - {T1: [Float, float16], T2: same, U: [Number, Half, bool, -int16, -uint16], opsets: 25+, outcome: emulated, only: onnxruntime-1.32}
    rules:
      - id: causal-mask-type
        when: "is_causal != 0 and Q.dtype in Float"
        require: "attn_mask.dtype in [float32, bool]"
        except: onnxruntime-1.32
      - id: no-causal-bfloat16-mask
        when: "is_causal != 0"
        require: "attn_mask.dtype != bfloat16"
        only: onnxruntime-1.32
      - id: no-windows
        opsets: 25+
        require: "left_window_size == -1 and right_window_size == -1"
        except: onnxruntime-1.32
      - id: past-needs-present
        when: "present(past_key) and Q.dtype != float64"
        opsets: 23-24
        require: present(present_key)
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T1: [Float, float16], T2: same, U: [Integer, float64, bfloat16], opsets: 23}
          - {T1: [float16, float64], T2: same, U: float32, opsets: 23}
          - {T1: Float, T2: same, U: float16, opsets: 23}
          - {T1: float64, T2: same, U: bool, opsets: 23}
          - {T1: [Float, float16], T2: same, U: [float64, bfloat16, int8, int32, int64, uint8, uint32, uint64], opsets: 24-28}
          - {T1: [float16, float64], T2: same, U: float32, opsets: 24-28}
          - {T1: Float, T2: same, U: float16, opsets: 24-28}
          - {T1: float64, T2: same, U: bool, opsets: 24-28}
  AveragePool:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [pooling]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  BatchNormalization:
    opsets: 6+
    types:
      - {T: Float, opsets: 7-13}
      - {T: float16, opsets: 7-13, outcome: emulated}
      - {T: float32, U: float32, opsets: 14}
      - {T: float64, U: float64, opsets: 14}
      - {T: [float16, float32], U: float16, opsets: 14, outcome: emulated}
      - {T: float16, U: float32, opsets: 14, outcome: emulated}
      - {T: float32, T1: float32, T2: float32, opsets: 15+}
      - {T: float64, T1: float64, T2: float64, opsets: 15+}
      - {T: [float16, float32], T1: [float16, float32], T2: float16, opsets: 15+, outcome: emulated}
      - {T: [float16, float32], T1: float16, T2: float32, opsets: 15+, outcome: emulated}
      - {T: float16, T1: float32, T2: float32, opsets: 15+, outcome: emulated}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-13}
          - {T: [float16, float32], U: float16, opsets: 14}
          - {T: float16, U: float32, opsets: 14}
          - {T: [float16, float32], T1: [float16, float32], T2: float16, opsets: 15-28}
          - {T: [float16, float32], T1: float16, T2: float32, opsets: 15-28}
          - {T: float16, T1: float32, T2: same as T1, opsets: 15-28}
  Bernoulli:
    types:
      - {T1: [Float, float16], T2: [Number, Half, bool], outcome: emulated}
      - {T1: [Float, float16], T2: [Number, Half, bool], opsets: 22+, outcome: refused, only: onnxruntime-1.24}
    doc_faults:
      onnxruntime-1.32: {missing_from_table: [{T1: [Float, float16], T2: [Number, Half, bool], opsets: 15-21}]}
  BitCast:
    types:
      - {T1: [Half, int16, uint16], T2: [Half, int16, uint16], only: onnxruntime-1.27}
      - {T1: [float32, int32, uint32], T2: [float32, int32, uint32], only: onnxruntime-1.27}
      - {T1: [float64, int64, uint64], T2: [float64, int64, uint64], only: onnxruntime-1.27}
      - {T1: [int8, uint8], T2: [int8, uint8], only: onnxruntime-1.27}
  BitShift:
    types: [{T: [uint8, uint32, uint64]}, {T: [Signed, uint16], only: onnxruntime-1.32}]
  BitwiseAnd:
    types: [{T: Integer}]
  BitwiseNot:
    types: [{T: Integer}]
  BitwiseOr:
    types: [{T: Integer}]
  BitwiseXor:
    types: [{T: Integer}]
  BlackmanWindow:
    types: [{T1: [int32, int64], T2: Number}, {T1: [int32, int64], T2: Half, opsets: 17-18, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: [int32, int64], T2: Half, opsets: 17-18}]}}
  Cast:
    types:
      - {T1: [Plain, Float8], T2: [Plain, Float8]}
      - {T1: [Plain, Float8, uint4, int4, uint2, int2], T2: [uint4, int4, uint2, int2], only: onnxruntime-1.24}
      - {T1: [uint4, int4, uint2, int2], T2: [Plain, Float8], only: onnxruntime-1.24}
      - {T1: [Plain, Float8, uint4, int4, float8e8m0, uint2, int2], T2: float8e8m0, only: onnxruntime-1.27}
      - {T1: float8e8m0, T2: [Plain, Float8, uint4, int4, uint2, int2], only: onnxruntime-1.27}
    rules:
      - id: saturate-only-float8
        opsets: 19+
        when: "saturate == 0"
        require: "output.dtype in Float8 or output.dtype == float8e8m0"
  CastLike:
    types:
      - {T1: [Plain, Float8], T2: [Plain, Float8], outcome: emulated}
      - {T1: [Plain, Float8, uint4, int4, uint2, int2], T2: [uint4, int4, uint2, int2], outcome: emulated, only: onnxruntime-1.24}
      - {T1: [uint4, int4, uint2, int2], T2: [Plain, Float8], outcome: emulated, only: onnxruntime-1.24}
      - {T1: [Plain, Float8, uint4, int4, float8e8m0, uint2, int2], T2: float8e8m0, outcome: emulated, only: onnxruntime-1.27}
      - {T1: float8e8m0, T2: [Plain, Float8, uint4, int4, uint2, int2], outcome: emulated, only: onnxruntime-1.27}
    rules:
      - id: saturate-only-float8
        opsets: 19+
        when: "saturate == 0"
        require: "output.dtype in Float8 or output.dtype == float8e8m0"
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T1: Plain, T2: Plain, opsets: 15-18}
          - {T1: [Plain, Float8], T2: [Plain, Float8], opsets: 19-20}
          - {T1: [Plain, Float8, uint4, int4], T2: [Plain, Float8, uint4, int4], opsets: 21-23}
          - {T1: [Plain, Float8, uint4, int4, float8e8m0], T2: [Plain, Float8, uint4, int4, float8e8m0], opsets: 24}
          - {T1: [Plain, Float8, uint4, int4, float8e8m0, uint2, int2], T2: [Plain, Float8, uint4, int4, float8e8m0, uint2, int2], opsets: 25-28}
  CausalConvWithState:
    types: [{T: [float16, float32], outcome: emulated, only: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: [float16, float32]}]}}
  Ceil:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Celu:
    types: [{T: float32}, {T: [Half, float64], only: onnxruntime-1.32}]
  CenterCropPad:
    types:
      - {T: [Plain, -bfloat16, -int16, -uint16, -string], Tind: int64, outcome: emulated}
      - {T: bfloat16, Tind: int64, opsets: 21+, outcome: emulated, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: [Plain, -bfloat16, -int16, -uint16, -string], Tind: int64, opsets: 18-20}
          - {T: [Plain, -int16, -uint16, -string], Tind: int64, opsets: 21-28}
  Clip:
    types:
      - {T: [Number, -float64, -int16, -uint16]}
      - {T: [float16, float64], opsets: 12+}
      - {T: float16, opsets: 7-11, outcome: emulated}
      - {T: [bfloat16, int16, uint16], min: none, max: none, opsets: 13+, outcome: emulated}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-11}
          - {T: [bfloat16, int16, uint16], opsets: 13-28}
  Col2Im:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Compress:
    types: [{T: [Plain, -bfloat16]}, {T: bfloat16, only: onnxruntime-1.32}]
  Concat:
    types: [{T: Plain}]
  Constant:
    types:
      - {T: [Plain, Float8, uint4, int4], outcome: emulated}
      - {T: [float4e2m1, uint2, int2], outcome: emulated, only: onnxruntime-1.24}
      - {T: float8e8m0, outcome: emulated, only: onnxruntime-1.27}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: [Float, float16], opsets: 7-8}
          - {T: [Plain, -bfloat16], opsets: 9-12}
          - {T: Plain, opsets: 13-18}
          - {T: [Plain, Float8], opsets: 19-20}
          - {T: [Plain, Float8, uint4, int4], opsets: 21-22}
          - {T: [Plain, Float8, uint4, int4, float4e2m1], opsets: 23}
          - {T: [Plain, Float8, uint4, int4, float4e2m1, float8e8m0], opsets: 24}
          - {T: [All, -complex64, -complex128, -float6e2m3, -float6e3m2], opsets: 25-28}
  ConstantOfShape:
    types: [{T2: [Number, Half, bool]}]
    doc_faults:
      onnxruntime-1.20: {documented_only: [{T2: Float8, opsets: 20-21}]}
      onnxruntime-1.24: {documented_only: [{T2: Float8, opsets: 20-25}]}
      onnxruntime-1.27: &constantofshape {documented_only: [{T2: Float8, opsets: 20-26}]}
      onnxruntime-1.28: *constantofshape
      onnxruntime-1.32: {documented_only: [{T2: Float8, opsets: 20-28}]}
  Conv:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [convolution]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ConvInteger:
    types:
      - {T1: uint8, T2: uint8}
      - {T1: [int8, uint8], T2: int8, only: onnxruntime-1.24}
      - {T1: int8, T2: uint8, only: onnxruntime-1.24}
    rules:
      - convolution
      - {id: one-weight-zero-point, require: "w_zero_point.size == 1"}
      - id: both-zero-points
        when: present(w_zero_point)
        require: present(x_zero_point)
        because: The library crashes without it.
        except: onnxruntime-1.24
  ConvTranspose:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Cos:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, only: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Cosh:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  CumProd:
    types:
      - {T: [Float, int32, int64, uint32, uint64], T2: [int32, int64], only: onnxruntime-1.27}
      - {T: float16, T2: [int32, int64], outcome: emulated, only: onnxruntime-1.27}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16, T2: [int32, int64]}]}}
  CumSum:
    types: [{T: [Float, int32, int64], T2: [int32, int64]}, {T: float16, T2: [int32, int64], outcome: emulated}]
    rules: [{id: flags, require: "exclusive in [0, 1] and reverse in [0, 1]"}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16, T2: [int32, int64], opsets: 14-28}]}}
  DFT:
    types: [{T1: Float}, {T1: float16, outcome: emulated}]
    rules: [{id: real-or-complex, when: "input.rank >= 3", require: "1 <= input.shape[-1] <= 2"}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: float16, T2: [int32, int64]}]}}
  DeformConv:
    types: [{T: Float, only: onnxruntime-1.27}, {T: float16, outcome: emulated, only: onnxruntime-1.27}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  DepthToSpace:
    types:
      - {T: Float}
      - {T: float16, outcome: emulated}
      - {T: uint8, opsets: 11+, only: onnxruntime-1.24}
      - {T: int8, opsets: 11+, only: onnxruntime-1.28}
      - {T: [Plain, -Float, -float16, -int8, -uint8], opsets: 28+, outcome: emulated, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-27}
          - {T: [Plain, -Float, -int8, -uint8], opsets: 28}
  DequantizeLinear:
    types:
      - {T: [int8, int32, uint8], opsets: 10-18}
      - {T1: [Float8, int8, int16, int32, uint8, uint16, uint4, int4], T2: [float16, float32], opsets: 19+}
      - {T1: [uint2, int2], T2: float16, T3: float16, opsets: 23+, only: onnxruntime-1.24}
      - {T1: [uint2, int2], T2: float32, T3: float32, opsets: 23+, only: onnxruntime-1.24}
      - {T1: [uint2, int2], T2: float16, T3: float32, opsets: 23-27, only: onnxruntime-1.32}
      - {T1: [uint2, int2], T2: float32, T3: float16, opsets: 23-27, only: onnxruntime-1.32}
      - {T1: [Float8, int8, int16, int32, uint8, uint16, uint4, int4], T2: [float16, float32], T3: bfloat16, opsets: 23+, outcome: refused, only: onnxruntime-1.32}
      - {T1: [Float8, int8, int16, int32, uint8, uint16, uint4, int4], T2: [float16, float32], T3: [float16, float32], opsets: 28+, outcome: refused, only: onnxruntime-1.32}
      - {T1: [uint2, int2], T2: float16, T3: float16, opsets: 28+, outcome: refused, only: onnxruntime-1.32}
      - {T1: [uint2, int2], T2: float32, T3: float32, opsets: 28+, outcome: refused, only: onnxruntime-1.32}
    rules:
      - id: zero-point-of-zero
        when: "x.dtype == int32 and x_zero_point.constant"
        require: "x_zero_point.least == 0 and x_zero_point.greatest == 0"
        outcome: refused
    doc_faults:
      onnxruntime-1.24:
        documented_only:
          - {T1: [uint2, int2], T2: float16, T3: [float32, bfloat16], opsets: 25}
          - {T1: [uint2, int2], T2: float32, T3: Half, opsets: 25}
      onnxruntime-1.27: &dequantizelinear
        documented_only:
          - {T1: [uint2, int2], T2: float16, T3: [float32, bfloat16], opsets: 25-26}
          - {T1: [uint2, int2], T2: float32, T3: Half, opsets: 25-26}
      onnxruntime-1.28: *dequantizelinear
      onnxruntime-1.32:
        documented_only:
          - {T1: [Float8, int8, int16, int32, uint8, uint16, uint4, int4, uint2, int2], T2: [float16, float32], T3: [float16, float32], opsets: 28}
  DequantizePacked:
    types: []
  Det:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Div:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Dropout:
    types:
      - {T: [Float, float16], opsets: 7-11}
      - {T: Float, T1: Float, opsets: 12+}
      - {T: [Float, float16], T1: float16, opsets: 12+, outcome: emulated}
      - {T: float16, T1: Float, opsets: 12+, outcome: emulated}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: [Float, float16], T1: float16, opsets: 12-28}
          - {T: float16, T1: Float, opsets: 12-28}
  DynamicQuantizeLinear:
    types: [{T1: float32, T2: uint8, y_scale: float32}]
  Einsum:
    types: [{T: [Float, int32, int64]}, {T: float16, outcome: emulated}, {T: bfloat16, only: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Elu:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-17}
          - {T: [float16, float64], opsets: 18}
          - {T: float16, opsets: 19-28}
  Equal:
    types:
      - {T: [Float, int32, int64, bool, string]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16, opsets: 11-28}]}}
  Erf:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Exp:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Expand:
    types: [{T: [Plain, -bfloat16]}]
  Expm1:
    types: []
  EyeLike:
    types:
      - {T1: [Float, int32, int64, uint64], T2: [Float, int32, int64, uint64]}
      - {T1: float16, T2: [Float, float16, int32, int64, uint64], outcome: emulated}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: float16, T2: [Float, float16, int32, int64, uint64]}]}}
  Flatten:
    types: [{T: Plain}]
  Floor:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  GRU:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [recurrence]
    doc_faults:
      onnxruntime-1.20: {documented_only: [{T: float64}]}
      onnxruntime-1.24: {documented_only: [{T: float64}]}
      onnxruntime-1.27: &gru {documented_only: [{T: float64}]}
      onnxruntime-1.28: *gru
      onnxruntime-1.32: {documented_only: [{T: float64}], missing_from_table: [{T: float16}]}
  Gather:
    types: [{T: Plain, Tind: [int32, int64]}]
  GatherElements:
    types: [{T: Plain, Tind: [int32, int64]}]
  GatherND:
    types: [{T: Plain}]
  GeGLU:
    types: []
  Gelu:
    types:
      - {T: float32}
      - {T: [float16, float64], outcome: emulated}
      - {T: float64, opsets: 21-24, outcome: refused, only: onnxruntime-1.24}
      - {T: float64, opsets: 24, outcome: emulated, only: onnxruntime-1.27}
      - {T: float64, opsets: 25, outcome: refused, only: onnxruntime-1.27}
      - {T: float64, opsets: 26, outcome: refused, only: onnxruntime-1.32}
    rules: [{id: float64-only-tanh, when: "X.dtype == float64", require: "approximate == 'tanh'"}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: [float16, float64], opsets: 20}
          - {T: float16, opsets: 21-23}
          - {T: [float16, float64], opsets: 24}
          - {T: float16, opsets: 25-26}
          - {T: [float16, float64], opsets: 27-28}
  Gemm:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  GlobalAveragePool:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [pooling]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  GlobalLpPool:
    types:
      - {T: float32}
      - {T: float16, outcome: emulated}
      - {T: [float16, float32], opsets: 22+, outcome: refused, only: onnxruntime-1.24}
    rules: [pooling]
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T: float32, opsets: 22-25}]}
      onnxruntime-1.27: &globallppool {documented_only: [{T: float32, opsets: 22-26}]}
      onnxruntime-1.28: *globallppool
      onnxruntime-1.32:
        documented_only:
          - {T: float32, opsets: 22-28}
        missing_from_table:
          - {T: float16, opsets: 7-21}
  GlobalMaxPool:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [pooling]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Greater:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  GreaterOrEqual:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  GridSample:
    types:
      - {T1: float32, T2: float32}
      - {T1: float64, T2: float64, opsets: 20+}
      - {T1: [float16, float32], T2: float16, outcome: emulated}
      - {T1: float16, T2: float32, outcome: emulated}
    rules: [{id: early-mode-names, opsets: 16-19, require: "mode in ['bilinear', 'nearest', 'bicubic']"}]
    doc_faults:
      onnxruntime-1.32: {missing_from_table: [{T1: [float16, float32], T2: float16}, {T1: float16, T2: float32}]}
  GroupNormalization:
    types: [{T: [Float, float16], outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: [Float, float16]}]}}
  GroupedMatMul:
    types: []
  HammingWindow:
    types: [{T1: [int32, int64], T2: Number}, {T1: [int32, int64], T2: Half, opsets: 17-18, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: [int32, int64], T2: Half, opsets: 17-18}]}}
  HannWindow:
    types: [{T1: [int32, int64], T2: Number}, {T1: [int32, int64], T2: Half, opsets: 17-18, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: [int32, int64], T2: Half, opsets: 17-18}]}}
  HardSigmoid:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-17}
          - {T: [float16, float64], opsets: 18}
          - {T: float16, opsets: 19-28}
  HardSwish:
    types: [{T: [float16, float32], outcome: emulated}, {T: float64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: [float16, float32], opsets: 14-17}
          - {T: [Float, float16], opsets: 18}
          - {T: [float16, float32], opsets: 19-28}
  Hardmax:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Identity:
    types: [{T: Plain, opsets: 7-13}, {V: [Plain, Float8], opsets: 14+}]
  If:
    types: [{outputs: [Plain, Float8]}]
  ImageDecoder:
    types: []
  InstanceNormalization:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  IsInf:
    types: [{T1: [Float8, Float, Half]}]
  IsNaN:
    types: [{T1: [Float8, Float, float16]}, {T1: bfloat16, opsets: 20+}]
  LRN:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules:
      - {id: x-rank-fixed, require: "X.rank == 4"}
      - {id: size-odd, require: "size >= 1 and size % 2 == 1"}
      - {id: positive-factors, require: "alpha > 0 and beta > 0"}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  LSTM:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [recurrence]
    doc_faults:
      onnxruntime-1.20: {documented_only: [{T: float64}]}
      onnxruntime-1.24: {documented_only: [{T: float64}]}
      onnxruntime-1.27: &lstm {documented_only: [{T: float64}]}
      onnxruntime-1.28: *lstm
      onnxruntime-1.32: {documented_only: [{T: float64}], missing_from_table: [{T: float16}]}
  LayerNormalization:
    types:
      - {T: float32, V: float32, U: float32, opsets: 7-16}
      - {T: [Float, float16], V: [float16, float64], U: float32, opsets: 12-16, outcome: emulated}
      - {T: [float16, float64], V: float32, U: float32, opsets: 12-16, outcome: emulated}
      - {T: bfloat16, V: [Float, float16], U: float32, opsets: 13-16, outcome: emulated}
      - {T: [Float, float16], U: float32, opsets: 17+}
      - {T: float64, V: float64, U: float32, opsets: 11, outcome: emulated}
      - {T: Float, V: float16, U: float32, opsets: 11, outcome: emulated, only: onnxruntime-1.24}
      - {T: float64, V: float64, U: float32, opsets: 11, outcome: refused, only: onnxruntime-1.24}
      - {T: float16, V: float16, U: float32, opsets: 7-16, only: onnxruntime-1.32}
      - {T: float64, V: float64, U: float32, opsets: 7-16, only: onnxruntime-1.32}
      - {T: bfloat16, V: bfloat16, U: float32, opsets: 7-16, only: onnxruntime-1.32}
      - {T: float64, V: float16, U: float32, opsets: 11, outcome: refused, only: onnxruntime-1.32}
      - {T: bfloat16, U: float32, opsets: 17+, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.20: {documented_only: [{T: float64, U: same, V: same, opsets: 7-16}]}
      onnxruntime-1.24: {documented_only: [{T: float64, U: same, V: same, opsets: 7-16}]}
      onnxruntime-1.27: &layernormalization {documented_only: [{T: float64, U: same, V: same, opsets: 7-16}]}
      onnxruntime-1.28: *layernormalization
      onnxruntime-1.32:
        missing_from_table:
          - {T: float32, U: same, V: float16, opsets: 11}
          - {T: [float16, float64], U: float32, V: same as U, opsets: 12}
          - {T: float32, U: same, V: [float16, float64], opsets: 12}
          - {T: float16, U: float32, V: float64, opsets: 12}
          - {T: float64, U: float32, V: float16, opsets: 12}
          - {T: Half, U: float32, V: Float, opsets: 13-16}
          - {T: [Float, bfloat16], U: float32, V: float16, opsets: 13-16}
          - {T: float32, U: same, V: float64, opsets: 13-16}
          - {T: float64, U: float32, V: same as U, opsets: 13-16}
  LeakyRelu:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, opsets: 16-18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-15}
          - {T: [float16, float64], opsets: 16-18}
          - {T: float16, opsets: 19-28}
  Less:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  LessOrEqual:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  LinearAttention:
    types: [{T: [Half, float32], S: [Half, float32], outcome: emulated, only: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{S: [Half, float32], T: [Half, float32]}]}}
  Log:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Log1p:
    types: []
  LogCumSumExp:
    types: []
  LogSoftmax:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Loop:
    types: [{v_initial: [Plain, Float8], v_final_and_scan_outputs: [Plain, Float8]}]
  LpNormalization:
    types:
      - {T: Float}
      - {T: float16, outcome: emulated}
      - {T: [Float, float16], opsets: 22+, outcome: refused, only: onnxruntime-1.24}
      - {T: Float, opsets: 22+, only: onnxruntime-1.27}
      - {T: float16, opsets: 22+, outcome: emulated, only: onnxruntime-1.27}
    rules: [{id: p-values, require: "p in [1, 2]"}]
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T: Float, opsets: 22-25}]}
      onnxruntime-1.32: {missing_from_table: [{T: float16}]}
  LpPool:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [pooling]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  MatMul:
    types: [{T: [Float, int32, int64, uint32, uint64]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  MatMulInteger:
    types: [{T1: [int8, uint8], T2: int8}, {T1: uint8, T2: uint8}, {T1: int8, T2: uint8, only: onnxruntime-1.24}]
    rules: [{id: one-a-zero-point, require: "a_zero_point.size == 1"}]
  Max:
    types:
      - {T: [float32, int32, int64, uint32, uint64]}
      - {T: float64, opsets: 8+}
      - {T: float16, opsets: 12+}
      - {T: float16, opsets: 7-11, outcome: emulated}
      - {T: [int8, uint8], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16, opsets: 7-11}]}}
  MaxPool:
    types: [{T: [float32, int8, uint8]}, {T: float64, opsets: 8+}, {T: float16, outcome: emulated}]
    rules: [pooling]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  MaxRoiPool:
    types:
      - {T: float32}
      - {T: float16, outcome: emulated}
      - {T: [float16, float32], opsets: 22+, outcome: refused, only: onnxruntime-1.24}
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T: float32, opsets: 22-25}]}
      onnxruntime-1.27: &maxroipool {documented_only: [{T: float32, opsets: 22-26}]}
      onnxruntime-1.28: *maxroipool
      onnxruntime-1.32:
        documented_only:
          - {T: float32, opsets: 22-28}
        missing_from_table:
          - {T: float16, opsets: 7-21}
  MaxUnpool:
    types: [{T1: float32}, {T1: float16, outcome: emulated}]
    rules: [pooling]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: float16}]}}
  Mean:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  MeanVarianceNormalization:
    types: [{T: float32}]
    rules: [{id: some-axes, require: "len(axes) >= 1"}]
  MelWeightMatrix:
    types:
      - {T1: [int32, int64], T2: float32, T3: Number}
      - {T1: [int32, int64], T2: float16, T3: Number, outcome: emulated}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: [int32, int64], T2: float16, T3: Number}]}}
  Min:
    types:
      - {T: [float32, int32, int64, uint32, uint64]}
      - {T: float64, opsets: 8+}
      - {T: float16, opsets: 12+}
      - {T: float16, opsets: 7-11, outcome: emulated}
      - {T: [int8, uint8], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16, opsets: 7-11}]}}
  Mish:
    types: [{T: [float16, float32], outcome: emulated}, {T: float64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: [Float, float16], opsets: 18}
          - {T: [float16, float32], opsets: 19-28}
  Mod:
    types: [{T: [Number, float16]}]
    rules: [{id: fmod-for-floats, opsets: 10-27, when: A.dtype not in Integer, require: "fmod == 1"}]
  Mul:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Multinomial:
    types:
      - {T1: float32, T2: [int32, int64]}
      - {T1: float16, T2: [int32, int64], outcome: emulated}
      - {T1: [float16, float32], T2: [int32, int64], opsets: 22+, outcome: refused, only: onnxruntime-1.24}
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T1: float32, T2: [int32, int64], opsets: 22-25}]}
      onnxruntime-1.27: &multinomial {documented_only: [{T1: float32, T2: [int32, int64], opsets: 22-26}]}
      onnxruntime-1.28: *multinomial
      onnxruntime-1.32:
        documented_only:
          - {T1: float32, T2: [int32, int64], opsets: 22-28}
        missing_from_table:
          - {T1: float16, T2: [int32, int64], opsets: 7-21}
  Neg:
    types: [{T: [Float, int8, int32, int64]}, {T: float16, outcome: emulated}, {T: int16, only: onnxruntime-1.24}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  NegativeLogLikelihoodLoss:
    types: [{T: [Float, float16], Tind: [int32, int64], outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: [Float, float16], Tind: [int32, int64]}]}}
  NonMaxSuppression:
    types:
      - {boxes: float32, scores: float32, max_output_boxes_per_class: int64, iou_threshold: float32, score_threshold: float32, selected_indices: int64}
  NonZero:
    types: [{T: [float32, int32, int64, uint8, bool]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Not:
    types: [{T: bool}]
  OneHot:
    types:
      - {T1: [float32, int32, int64], T2: float32, T3: float32}
      - {T1: [float32, int64], T2: int64, T3: [int64, string]}
      - {T1: [int32, int64], T2: int32, T3: float32}
      - {T1: int64, T2: int64, T3: float32}
      - {T1: int64, T2: float32, T3: int32}
      - {T1: [float16, float32, int32, int64], T2: [float16, float32], T3: float16, outcome: emulated}
      - {T1: [float16, float32, int32, int64], T2: float16, T3: float32, outcome: emulated}
      - {T1: float16, T2: float32, T3: float32, outcome: emulated}
      - {T1: float16, T2: int64, T3: [int64, string], outcome: emulated}
      - {T1: [int32, int64], T2: int32, T3: float16, outcome: emulated}
      - {T1: int64, T2: int64, T3: float16, outcome: emulated}
      - {T1: int64, T2: float16, T3: int32, outcome: emulated}
      - {T1: int32, T2: int32, T3: bfloat16, only: onnxruntime-1.32}
      - {T1: int64, T2: int64, T3: bfloat16, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T1: [float16, float32, int32, int64], T2: [float16, float32], T3: float16}
          - {T1: [float16, float32, int32, int64], T2: float16, T3: float32}
          - {T1: float16, T2: [float32, int64], T3: same as T2}
          - {T1: [int32, int64], T2: same, T3: float16}
          - {T1: float16, T2: int64, T3: string}
          - {T1: int64, T2: float16, T3: int32}
          - {T1: int64, T2: int32, T3: float16}
  OptionalGetElement:
    types: [{O: [Plain, -bfloat16], V: same as O, opsets: 18-27}]
  OptionalHasElement:
    types:
      - {O: [Plain, -bfloat16], opsets: 18+}
      - {O: [Plain, -bfloat16], opsets: 28+, outcome: refused, only: onnxruntime-1.32}
  Or:
    types: [{T: bool, T1: bool}]
  PRelu:
    types:
      - {T: float32}
      - {T: float16, outcome: emulated}
      - {T: [float64, int32, int64], opsets: 16-18, outcome: emulated}
      - {T: uint32, opsets: 16-18, outcome: emulated, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-15}
          - {T: [float16, float64, int32, int64, uint32], opsets: 16-18}
          - {T: float16, opsets: 19-28}
  Pack:
    types: []
  Pad:
    types:
      - {T: [Number, bool, -int16, -uint16]}
      - {T: float16, outcome: emulated}
      - {T: bfloat16, opsets: 21+, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-17}
          - {T: float16, Tind: [int32, int64], opsets: 18-28}
  Pow:
    types:
      - {T: Float, opsets: 7-11}
      - {T: float16, opsets: 7-11, outcome: emulated}
      - {T: [Float, int32, int64], T1: [Float, int32, int64], opsets: 12+}
      - {T: [Float, float16, int32, int64], T1: float16, opsets: 12+, outcome: emulated}
      - {T: float16, T1: [Float, int32, int64], opsets: 12+, outcome: emulated}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-11}
          - {T: [Float, float16, int32, int64], T1: float16, opsets: 12-28}
          - {T: float16, T1: [Float, int32, int64], opsets: 12-28}
  QLinearConv:
    types: [{T1: int8, T2: int8, T3: int8}, {T1: uint8, T2: [int8, uint8], T3: uint8}]
    rules: [convolution]
  QLinearMatMul:
    types:
      - {T1: int8, T2: int8, T3: int8, opsets: 10-20}
      - {T1: uint8, T2: [int8, uint8], T3: uint8, opsets: 10-20}
      - {T1: int8, TS: float32, T2: int8, T3: int8, opsets: 21+}
      - {T1: uint8, TS: float32, T2: [int8, uint8], T3: uint8, opsets: 21+}
      - {T1: int8, TS: float16, T2: int8, T3: int8, opsets: 21+, outcome: emulated}
      - {T1: uint8, TS: float16, T2: [int8, uint8], T3: uint8, opsets: 21+, outcome: emulated}
    rules: [{id: one-a-scale, require: "a_scale.size == 1"}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T1: [int8, uint8], T2: same, T3: same, TS: float16, opsets: 21-28}
          - {T1: uint8, T2: int8, T3: same, TS: float16, opsets: 21-28}
  QuantizeLinear:
    types:
      - {T1: [float16, float32], T2: [Float8, int8, int16, uint8, uint16, uint4, int4]}
      - {T1: float16, T2: float16, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 23+, only: onnxruntime-1.24}
      - {T1: float32, T2: float32, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 23+, only: onnxruntime-1.24}
      - {T1: float16, T2: float32, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 23-27, only: onnxruntime-1.32}
      - {T1: float32, T2: float16, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 23-27, only: onnxruntime-1.32}
      - {T1: float16, T2: float16, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 28+, outcome: refused, only: onnxruntime-1.32}
      - {T1: float32, T2: float32, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 28+, outcome: refused, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.24:
        documented_only:
          - {T1: float16, T2: float32, T3: [Float8, int8, int16, uint8, uint16, uint4, int4], opsets: 23-24}
          - {T1: float32, T2: float16, T3: [Float8, int8, int16, uint8, uint16, uint4, int4], opsets: 23-24}
          - {T1: float16, T2: float32, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 25}
          - {T1: float32, T2: float16, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 25}
      onnxruntime-1.27: &quantizelinear
        documented_only:
          - {T1: float16, T2: float32, T3: [Float8, int8, int16, uint8, uint16, uint4, int4], opsets: 23-24}
          - {T1: float32, T2: float16, T3: [Float8, int8, int16, uint8, uint16, uint4, int4], opsets: 23-24}
          - {T1: float16, T2: float32, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 25-26}
          - {T1: float32, T2: float16, T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 25-26}
      onnxruntime-1.28: *quantizelinear
      onnxruntime-1.32:
        documented_only:
          - {T1: [float16, float32], T2: [float16, float32], T3: [Float8, int8, int16, uint8, uint16, uint4, int4, uint2, int2], opsets: 28}
  RMSNormalization:
    types:
      - {T: float16, V: float16, only: onnxruntime-1.24}
      - {T: float32, V: float32, only: onnxruntime-1.24}
      - {T: float64, V: float64, only: onnxruntime-1.24}
  RNN:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [recurrence]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  RandomNormal:
    types: [{T: Float}, {T: Float, opsets: 22+, outcome: refused, only: onnxruntime-1.24}]
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T: Float, opsets: 22-25}]}
      onnxruntime-1.27: &randomnormal {documented_only: [{T: Float, opsets: 22-26}]}
      onnxruntime-1.28: *randomnormal
      onnxruntime-1.32: {documented_only: [{T: Float, opsets: 22-28}]}
  RandomNormalLike:
    types:
      - {T1: [Plain, -bfloat16], T2: Float}
      - {T1: float16, T2: float16, outcome: emulated}
      - {T1: float16, T2: [Float, float16], opsets: 22+, outcome: refused, only: onnxruntime-1.24}
      - {T1: [Number, bool, string], T2: Float, opsets: 22+, outcome: refused, only: onnxruntime-1.24}
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T1: Plain, T2: Float, opsets: 22-25}]}
      onnxruntime-1.27: &randomnormallike {documented_only: [{T1: Plain, T2: Float, opsets: 22-26}]}
      onnxruntime-1.28: *randomnormallike
      onnxruntime-1.32:
        documented_only:
          - {T1: Plain, T2: Float, opsets: 22-28}
        missing_from_table:
          - {T1: float16, T2: same, opsets: 7-21}
  RandomUniform:
    types: [{T: Float}, {T: Float, opsets: 22+, outcome: refused, only: onnxruntime-1.24}]
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T: Float, opsets: 22-25}]}
      onnxruntime-1.27: &randomuniform {documented_only: [{T: Float, opsets: 22-26}]}
      onnxruntime-1.28: *randomuniform
      onnxruntime-1.32: {documented_only: [{T: Float, opsets: 22-28}]}
  RandomUniformLike:
    types:
      - {T1: [Plain, -bfloat16], T2: Float}
      - {T1: float16, T2: float16, outcome: emulated}
      - {T1: float16, T2: [Float, float16], opsets: 22+, outcome: refused, only: onnxruntime-1.24}
      - {T1: [Number, bool, string], T2: Float, opsets: 22+, outcome: refused, only: onnxruntime-1.24}
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T1: Plain, T2: Float, opsets: 22-25}]}
      onnxruntime-1.27: &randomuniformlike {documented_only: [{T1: Plain, T2: Float, opsets: 22-26}]}
      onnxruntime-1.28: *randomuniformlike
      onnxruntime-1.32:
        documented_only:
          - {T1: Plain, T2: Float, opsets: 22-28}
        missing_from_table:
          - {T1: float16, T2: same, opsets: 7-21}
  Range:
    types: [{T: [Float, int16, int32, int64]}, {T: Half, outcome: emulated, only: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: Half, opsets: 27-28}]}}
  Reciprocal:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceL1:
    types: [{T: [Float, int32, int64]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceL2:
    types: [{T: [Float, int32, int64]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceLogSum:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: Float, opsets: 28+, outcome: emulated, only: onnxruntime-1.32}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceLogSumExp:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [bfloat16, uint32, uint64], opsets: 18, outcome: emulated}
      - {T: [Float, bfloat16], opsets: 28+, outcome: emulated, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-17}
          - {T: [Half, uint32, uint64], opsets: 18}
          - {T: float16, opsets: 19-27}
          - {T: Half, opsets: 28}
  ReduceMax:
    types: [{T: [Float, int8, int32, int64, uint8, bool]}, {T: float16, outcome: emulated}]
    rules:
      - id: not-of-nothing
        when: "data.size == 0"
        require: "reduced.size == 0"
        outcome: refused
        except: onnxruntime-1.24
      - id: bools-not-of-nothing
        when: "data.dtype == bool and data.size == 0"
        require: "reduced.size == 0"
        outcome: refused
        only: onnxruntime-1.24
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceMean:
    types: [{T: [Float, int32, int64]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceMin:
    types: [{T: [Float, int8, int32, int64, uint8, bool]}, {T: float16, outcome: emulated}]
    rules:
      - id: bools-not-of-nothing
        when: "data.dtype == bool and data.size == 0"
        require: "reduced.size == 0"
        outcome: refused
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceProd:
    types: [{T: [Float, int32, int64]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceSum:
    types: [{T: [Float, int32, int64]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  ReduceSumSquare:
    types: [{T: [Float, int32, int64]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  RegexFullMatch:
    types: [{T1: string, T2: bool}]
  Relu:
    types: [{T: [Float, int8, int32]}, {T: float16, outcome: emulated}, {T: int64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-17}
          - {T: [float16, int64], opsets: 18}
          - {T: float16, opsets: 19-28}
  Reshape:
    types: [{T: Plain}, {T: Float8, opsets: 21+}]
  Resize:
    types:
      - {T: [float32, int8, int32, uint8], opsets: 10}
      - {T: float16, opsets: 10, outcome: emulated}
      - {T1: [float32, int8, int32, uint8], T2: [Float, float16], opsets: 11+}
      - {T1: float16, T2: [Float, float16], opsets: 11+, outcome: emulated}
    rules:
      - interpolation
      - {id: cubic-rank, when: "mode == 'cubic'", require: "X.rank in [2, 4]"}
      - id: cubic-batch
        when: "mode == 'cubic' and X.rank == 4"
        require: "Y.shape[0] == X.shape[0] and (Y.shape[1] == X.shape[1] or Y.shape[3] == X.shape[3])"
        because: It interpolates along neither the batch nor the channels.
      - id: cubic-channels-first
        opsets: 10-17
        when: "mode == 'cubic' and X.rank == 4"
        require: "Y.shape[1] == X.shape[1]"
        outcome: refused
      - id: cubic-channels-first-unless-antialiased
        opsets: 18+
        when: "mode == 'cubic' and X.rank == 4 and antialias == 0"
        require: "Y.shape[1] == X.shape[1]"
        outcome: refused
      - id: cubic-floats
        opsets: 10-17
        when: "mode == 'cubic' and Y.shape != X.shape"
        require: X.dtype not in Integer
        outcome: refused
      - id: cubic-floats-unless-antialiased
        opsets: 18+
        when: "mode == 'cubic' and Y.shape != X.shape and antialias == 0"
        require: X.dtype not in Integer
        outcome: refused
      - {id: antialias-interpolates, opsets: 18+, when: "antialias != 0", require: "mode != 'nearest'"}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 10}
          - {T1: float16, T2: [Float, float16], opsets: 11-28}
  ReverseSequence:
    types: [{T: [Plain, -bfloat16]}, {T: bfloat16, only: onnxruntime-1.32}]
  RoiAlign:
    types:
      - {T1: Float}
      - {T1: float16, outcome: emulated}
      - {T1: [Float, float16], opsets: 22+, outcome: refused, only: onnxruntime-1.24}
    doc_faults:
      onnxruntime-1.24: {documented_only: [{T1: Float, opsets: 22-25}]}
      onnxruntime-1.27: &roialign {documented_only: [{T1: Float, opsets: 22-26}]}
      onnxruntime-1.28: *roialign
      onnxruntime-1.32:
        documented_only:
          - {T1: Float, opsets: 22-28}
        missing_from_table:
          - {T1: float16, opsets: 10-21}
  RotaryEmbedding:
    types: [{T: [float16, float32], only: onnxruntime-1.24}]
  Round:
    types: [{T: [Float, float16]}]
  STFT:
    types: [{T1: Float, T2: [int32, int64]}, {T1: float16, T2: [int32, int64], outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: float16, T2: [int32, int64]}]}}
  Scan:
    types: [{initial_state_and_scan_inputs: [Plain, Float8], final_state_and_scan_outputs: [Plain, Float8]}]
  Scatter:
    types: [{T: [Plain, -bfloat16], Tind: [int32, int64], opsets: 9-10}]
  ScatterElements:
    types: [{T: Plain, Tind: [int32, int64]}]
    rules:
      - scattering
      - {id: float16-only-picks, opsets: 16+, when: "data.dtype == float16", require: "reduction not in ['add', 'mul']"}
  ScatterND:
    types: [{T: Plain}]
    rules:
      - scattering
      - id: no-reduction-of-float16
        opsets: 16+
        when: "data.dtype == float16"
        require: "reduction not in ['add', 'mul', 'max', 'min']"
  Selu:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-17}
          - {T: [float16, float64], opsets: 18}
          - {T: float16, opsets: 19-28}
  Shape:
    types:
      - {T: Plain}
      - {T: Float8, opsets: 21+}
      - {T: [uint4, int4], outcome: emulated}
      - {T: Float8, opsets: 7-20, outcome: emulated}
      - {T: [float4e2m1, uint2, int2], outcome: emulated, only: onnxruntime-1.24}
      - {T: float8e8m0, outcome: emulated, only: onnxruntime-1.27}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: Float8, opsets: 19-20}
          - {T: [uint4, int4], opsets: 21-22}
          - {T: [uint4, int4, float4e2m1], opsets: 23}
          - {T: [uint4, int4, float4e2m1, float8e8m0], opsets: 24}
          - {T: [uint4, int4, float4e2m1, float8e8m0, uint2, int2], opsets: 25-28}
  Shrink:
    types: [{T: [Number, float16]}]
  Sigmoid:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Sign:
    types: [{T: [Number, Half]}]
  Sin:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Sinh:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Size:
    types: [{T: [Number, bool, string]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Slice:
    types: [{T: [Plain, -bfloat16], opsets: 7-9}, {T: Plain, Tind: [int32, int64], opsets: 10+}]
  Softmax:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  SoftmaxCrossEntropyLoss:
    types: [{T: [Float, float16], Tind: [int32, int64], outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: [Float, float16], Tind: [int32, int64]}]}}
  Softplus:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-17}
          - {T: [float16, float64], opsets: 18}
          - {T: float16, opsets: 19-28}
  Softsign:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-17}
          - {T: [float16, float64], opsets: 18}
          - {T: float16, opsets: 19-28}
  SpaceToDepth:
    types:
      - {T: Float}
      - {T: float16, outcome: emulated}
      - {T: [int8, uint8], only: onnxruntime-1.28}
      - {T: [Plain, -Float, -float16, -int8, -uint8], opsets: 28+, outcome: emulated, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 7-27}
          - {T: [Plain, -Float, -int8, -uint8], opsets: 28}
  Split:
    types: [{T: Plain}]
  Sqrt:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Squeeze:
    types: [{T: Plain}]
  StringConcat:
    types: [{T: string}]
  StringNormalizer:
    types: [{X: string, Y: string}]
    warnings:
      - id: needs-locale
        when: not present(locale)
        effect: it loads only on a machine that has the locale en_US.UTF-8, which slim images lack.
  StringSplit:
    types: [{T1: string, T2: string, T3: int64}]
  Sub:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [Unsigned, int8, int16], only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Sum:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  SwiGLU:
    types: []
  Swish:
    types: [{T: [Float, float16], opsets: 24, outcome: emulated, only: onnxruntime-1.24}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: [Float, float16], opsets: 24}]}}
  Tan:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Tanh:
    types: [{T: Float}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  TensorScatter:
    types: [{T: [Number, Half, bool], only: onnxruntime-1.27}]
    doc_faults:
      onnxruntime-1.27: &tensorscatter {documented_only: [{T: string}]}
      onnxruntime-1.28: *tensorscatter
  TfIdfVectorizer:
    types: [{T: [int32, int64, string]}]
  ThresholdedRelu:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, opsets: 18, outcome: emulated}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float16, opsets: 10-17}
          - {T: [float16, float64], opsets: 18}
          - {T: float16, opsets: 19-28}
  Tile:
    types: [{T: [Number, bool, string]}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  TopK:
    types:
      - {T: [Float, int32, int64]}
      - {T: float16, outcome: emulated}
      - {T: [int8, int16, uint8], only: onnxruntime-1.27}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Transpose:
    types: [{T: [Plain, Float8, uint4, int4]}, {T: [uint2, int2], only: onnxruntime-1.24}]
  Trilu:
    types: [{T: [Float, int64, bool]}, {T: float16, outcome: emulated}, {T: int32, only: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Unique:
    types: [{T: [Float, int8, int64, string]}, {T: float16, outcome: emulated}, {T: bfloat16, only: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Unpack:
    types: []
  Unsqueeze:
    types: [{T: Plain}]
  Upsample:
    types: [{T: [float32, int8, int32, uint8], opsets: 7-9}, {T: float16, opsets: 7-9, outcome: emulated}]
    rules: [interpolation]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16, opsets: 7-9}]}}
  Where:
    types:
      - {T: [Float, int32, int64, uint8, string]}
      - {T: float16, outcome: emulated}
      - {T: [int8, uint32], only: onnxruntime-1.32}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  Xor:
    types: [{T: bool, T1: bool}]
  SimplifiedLayerNormalization:
    types:
      - {T: float32, V: float32, U: float32}
      - {T: [float16, float32], V: float16, U: float32, outcome: emulated}
      - {T: float16, V: float32, U: float32, outcome: emulated}
      - {T: float64, V: float64, inv_std_var: none}
      - {T: float16, V: float16, inv_std_var: none, only: onnxruntime-1.27}
      - {T: float16, V: float16, U: float32, only: onnxruntime-1.32}
      - {T: float64, V: float64, U: float32, only: onnxruntime-1.32}
      - {T: bfloat16, V: bfloat16, U: float32, only: onnxruntime-1.32}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T: float64, U: same, V: same}
          - {T: float16, U: float32, V: same as U}
          - {T: float32, U: same, V: float16}
  com.microsoft:Attention:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [{id: bias, require: present(bias), because: The library crashes without it., except: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  com.microsoft:BiasGelu:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  com.microsoft:DequantizeLinear:
    types:
      - {T1: [int8, int16, int32, uint8, uint16, uint4, int4], T2: float32}
      - {T1: [int8, int16, int32, uint8, uint16, uint4, int4], T2: float16, outcome: emulated}
    doc_faults:
      onnxruntime-1.32: {missing_from_table: [{T1: [int8, int16, int32, uint8, uint16, uint4, int4], T2: float16}]}
  com.microsoft:DynamicQuantizeLSTM:
    types: [{T2: [int8, uint8]}]
  com.microsoft:DynamicQuantizeMatMul:
    types: [{T2: [int8, uint8]}]
  com.microsoft:EmbedLayerNormalization:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  com.microsoft:FastGelu:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, outcome: emulated, only: onnxruntime-1.24}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: [float16, float64]}]}}
  com.microsoft:FusedConv:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    rules: [convolution]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  com.microsoft:FusedGemm:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  com.microsoft:FusedMatMul:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, only: onnxruntime-1.27}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  com.microsoft:GatherBlockQuantized:
    types:
      - {T1: [uint4, int4], Tind: [int32, int64], T2: [float16, float32]}
      - {T1: uint8, Tind: [int32, int64], T2: [float16, float32], only: onnxruntime-1.24}
      - {T1: [Float8, float4e2m1], Tind: [int32, int64], T2: [float16, float32], only: onnxruntime-1.32}
  com.microsoft:Gelu:
    types: [{T: float32}, {T: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: float16}]}}
  com.microsoft:GroupQueryAttention:
    types:
      - {T: float16, T_CACHE: float16}
      - {T: float32, T_CACHE: float32}
      - {T: float16, T_CACHE: float32, outcome: emulated, only: onnxruntime-1.27}
      - {T: float32, T_CACHE: float16, outcome: emulated, only: onnxruntime-1.27}
    rules:
      - {id: cache-type, when: not present(past_key), require: "present_key.dtype == query.dtype", outcome: refused}
    doc_faults:
      onnxruntime-1.20:
        documented_only:
          - {T: float16, T_CACHE: [float32, bfloat16, int8, uint8, float8e4m3fn]}
          - {T: float32, T_CACHE: [Half, int8, uint8, float8e4m3fn]}
      onnxruntime-1.24:
        documented_only:
          - {T: float16, T_CACHE: [float32, bfloat16, int8, uint8, float8e4m3fn]}
          - {T: float32, T_CACHE: [Half, int8, uint8, float8e4m3fn]}
      onnxruntime-1.27: &groupqueryattention {documented_only: [{T: [float16, float32], T_CACHE: [int8, uint8]}]}
      onnxruntime-1.28: *groupqueryattention
      onnxruntime-1.32:
        documented_only:
          - {T: [float16, float32], T_CACHE: [int8, uint8]}
        missing_from_table:
          - {T: float16, T_CACHE: float32}
          - {T: float32, T_CACHE: float16}
  com.microsoft:MatMulBnb4:
    types: [{T1: float32}, {T1: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: float16}]}}
  com.microsoft:MatMulIntegerToFloat:
    types:
      - {T1: [int8, uint8], T2: int8, T3: float32}
      - {T1: uint8, T2: uint8, T3: float32}
      - {T1: [int8, uint8], T2: int8, T3: float16, outcome: emulated}
      - {T1: uint8, T2: uint8, T3: float16, outcome: emulated}
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {T1: [int8, uint8], T2: same, T3: float16}
          - {T1: uint8, T2: int8, T3: float16}
  com.microsoft:MatMulNBits:
    types:
      - {T1: [float16, float32], T3: [float16, float32, uint8]}
      - {T1: float16, T3: float32, outcome: emulated, only: onnxruntime-1.24}
      - {T1: float32, T3: float16, outcome: emulated, only: onnxruntime-1.24}
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: float16, T3: float32}, {T1: float32, T3: float16}]}}
  com.microsoft:MultiHeadAttention:
    types:
      - {T: float32, qk: none}
      - {T: float16, qk: none, outcome: emulated}
      - {T: float32, QK: float32, only: onnxruntime-1.24}
      - {T: float16, QK: [float16, float32], outcome: emulated, only: onnxruntime-1.24}
    rules: [{id: key, when: "query.rank == 3", require: present(key)}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{QK: [Half, float32], T: float16}]}}
  com.microsoft:NhwcMaxPool:
    types: [{T: [int8, uint8]}]
  com.microsoft:QAttention:
    types: [{T1: uint8, T2: [int8, uint8], T3: float32}, {T1: uint8, T2: [int8, uint8], T3: float16, outcome: emulated}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: uint8, T2: [int8, uint8], T3: float16}]}}
  com.microsoft:QEmbedLayerNormalization:
    types: [{T2: [int8, uint8]}]
  com.microsoft:QGemm:
    types:
      - {TA: int8, TB: int8, TYZ: int8, TY: int8}
      - {TA: uint8, TB: [int8, uint8], TYZ: uint8, TY: uint8}
      - {TA: [int8, uint8], TB: int8, y_zero_point: none, TY: float32}
      - {TA: uint8, TB: uint8, y_zero_point: none, TY: float32}
    rules: [{id: y-zero-point-for-int8-or-uint8, when: Y.dtype in Integer, require: present(y_zero_point)}]
    doc_faults:
      onnxruntime-1.32:
        missing_from_table:
          - {TA: int8, TB: same, TY: float32, TYZ: uint8}
          - {TA: uint8, TB: [int8, uint8], TY: float32, TYZ: int8}
  com.microsoft:QLinearAdd:
    types: [{T: [int8, uint8]}]
  com.microsoft:QLinearAveragePool:
    types: [{T: [int8, uint8]}]
  com.microsoft:QLinearConcat:
    types: [{T8: [int8, uint8]}]
  com.microsoft:QLinearConv:
    types: [{T1: int8, T2: int8, T3: int8}, {T1: uint8, T2: [int8, uint8], T3: uint8}]
    rules: [convolution]
  com.microsoft:QLinearGlobalAveragePool:
    types: [{T: [int8, uint8]}]
  com.microsoft:QLinearLeakyRelu:
    types: [{T: [int8, uint8]}]
    rules: [{id: y-zero-point, require: present(Y_zero_point), because: The library crashes without it.}]
  com.microsoft:QLinearMul:
    types: [{T: [int8, uint8]}]
  com.microsoft:QLinearSigmoid:
    types: [{T: [int8, uint8]}]
    rules: [{id: y-zero-point, require: present(Y_zero_point), because: The library crashes without it.}]
  com.microsoft:QLinearSoftmax:
    types: [{T: [int8, uint8]}]
  com.microsoft:QLinearWhere:
    types: [{T: [int8, uint8]}]
    rules:
      - id: constant-zero-points
        when: z_scale.constant and z_zero_point.constant
        require: x_zero_point.constant and y_zero_point.constant
        because: The library crashes otherwise.
  com.microsoft:QuantizeLinear:
    types:
      - {T1: float32, T2: [int8, int16, uint8, uint16, uint4, int4]}
      - {T1: float16, T2: [int8, int16, uint8, uint16, uint4, int4], outcome: emulated}
    rules: [{id: y-zero-point-for-some-y-types, when: "y.dtype != uint8", require: present(y_zero_point)}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T1: float16, T2: [int8, int16, uint8, uint16, uint4, int4]}]}}
  com.microsoft:QuickGelu:
    types: [{T: float32}, {T: float16, outcome: emulated}, {T: float64, outcome: emulated, only: onnxruntime-1.32}]
    doc_faults: {onnxruntime-1.32: {missing_from_table: [{T: [float16, float64]}]}}
  com.microsoft:RotaryEmbedding:
    types: [{T: [float16, float32]}]
  com.microsoft:SkipLayerNormalization:
    types: [{T: [float16, float32]}, {T: bfloat16, only: onnxruntime-1.32}]
  com.microsoft:SkipSimplifiedLayerNormalization:
    types: [{T: [float16, float32]}, {T: bfloat16, only: onnxruntime-1.32}]
  com.microsoft.nchwc:AveragePool:
    types: [{T: float32}]
  com.microsoft.nchwc:Conv:
    types: [{T: float32}]
  com.microsoft.nchwc:GlobalAveragePool:
    types: [{T: float32}]
  com.microsoft.nchwc:GlobalMaxPool:
    types: [{T: float32}]
  com.microsoft.nchwc:MaxPool:
    types: [{T: float32}]
  com.microsoft.nchwc:ReorderInput:
    types: [{T: float32}]
  com.microsoft.nchwc:ReorderOutput:
    types: [{T: float32}]
  com.microsoft.nchwc:Upsample:
    types: [{T: float32}]
