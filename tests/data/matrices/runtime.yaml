# A made-up runtime for ONNX models.
format: 1
dialect: onnx
targets:
  rt-1.9:
    summary: The first <b>release</b>.
    opsets: {ai.onnx: 7-21}
    refused_opsets: {ai.onnx: 22+}
    evidence: {version: 1.9.2, seed: 7, cases: 12000, agreement: 0.99999, note: On a <i>laptop</i>.}
  rt-1.10:
    like: rt-1.9
    without: [Selu, Conv/two-dimensions]
    opsets: {ai.onnx: 7-24, com.microsoft: 1}
    refused_opsets: {ai.onnx: 25+}
type_sets:
  Float: [float32, F64]
operators:
  Relu:
    types:
      - {T: Float}
      - {T: [int8, int32], opsets: 14+}
      - {T: float16, outcome: emulated}
      - {T: float16, only: rt-1.10}
      - {T: int64, opsets: 18+, outcome: emulated}
      - {T: bfloat16, outcome: unknown}
    doc_faults:
      rt-1.9: {missing_from_table: [{T: float16}], documented_only: [{T: int16, opsets: 14+}]}
  Selu: {types: [{T: float32}]}
  Mish: {types: []}
  Swish: {types: [{T: Float}]}
  Add: {types: [{T: [float32, int32]}, {T: int64, except: rt-1.10}]}
  Cast: {types: [{T1: [Float, int32], T2: [Float, int64]}]}
  QuantizeLinear: {types: [{x: float32, y: [uint8, int8]}]}
  BatchNormalization: {opsets: 6+, types: [{X: float32, opsets: 7+}]}
  ReduceSum: {types: [{T: float32}]}
  Split: {types: [{T: float32}]}
  Loop: {types: [{v_initial: [float32, int64], v_final_and_scan_outputs: [float32, int64]}]}
  Constant: {types: [{}]}
  Conv:
    types: [{T: float32}]
    rules:
      - {id: two-dimensions, require: "X.rank == 4"}
      - {id: few-groups, require: "group <= 64", opsets: 11+, only: rt-1.10}
    warnings: [{id: wide, when: "group > 32", effect: it is slow, except: rt-1.10}]
  com.microsoft:QuickGelu:
    inputs: {X: T, bias: optional T}
    outputs: {Y: T}
    allowed: {T: [Float, float16]}
    attrs: {alpha: {type: float, default: 1.702}}
    types: [{T: float32}]
