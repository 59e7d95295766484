# A support matrix: the only place that says what your library supports.
format: 1

# Releases or back ends. The first is the default.
targets:
  main: {summary: The code as it is now., requires: {F16: fp16}}
  v1: {summary: The first release.}

type_sets:
  Float: [F16, F32]

operators:
  add:
    summary: Adds two tensors element by element.
    inputs: [src0, src1]
    outputs:
      dst: {shape: "broadcast(src0.shape, src1.shape)"}
    types:
      - {src0: Float, src1: same, dst: same}
      - {src0: S32, src1: same, dst: same, except: v1}
    rules:
      - {id: shapes-broadcast, require: "broadcastable(src0.shape, src1.shape)", guards: dst.shape}
    example: {shapes: {src0: [2, 3], src1: [3]}}

  softmax:
    summary: Turns values into probabilities along an axis.
    inputs: [src]
    outputs:
      dst: {shape: src.shape}
    attrs:
      axis: {type: int, default: -1}
    types:
      - {src: Float, dst: same}
    rules:
      - {id: axis-in-range, require: "-src.rank <= axis < src.rank", guards: axis}
      - {id: last-axis-only, when: "src.dtype == F16", require: "axis % src.rank == src.rank - 1"}
    example: {shapes: {src: [2, 3]}}

# Ties the comments of your classes and kernels to operators, for `opmatrix doxygen`.
bindings:
  my-library:
    entries:
      - {names: AddKernel, operators: add, rows: all}
