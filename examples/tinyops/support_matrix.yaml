# The only place that says what tinyops supports.
format: 1

operators:
  add:
    summary: Adds two tensors of one shape element by element. Integers saturate.
    inputs: [src0, src1]
    outputs: {dst: {shape: src0.shape}}
    types:
      - {src0: [S8, F32], src1: same, dst: same}
    rules:
      - {id: same-shapes, require: "src0.shape == src1.shape", guards: dst.shape}
      - {id: four-axes, each: inputs, require: "tensor.rank <= 4"}
    example: {shapes: {src0: [2, 3], src1: [2, 3]}}

  arg_max:
    summary: The position of the greatest value along an axis; the first of equal values wins.
    inputs: [src]
    attrs: {axis: {type: int}}
    outputs: {dst: {shape: "remove(src.shape, axis)"}}
    types:
      - {src: [S8, F32], dst: S32}
    rules:
      - {id: axis-in-range, require: "-src.rank <= axis < src.rank", guards: axis}
      - {id: four-axes, each: inputs, require: "tensor.rank <= 4"}
      - {id: last-axis-only, require: "axis % src.rank == src.rank - 1"}
    example: {shapes: {src: [2, 3]}, attrs: {axis: -1}}

# Ties the comments of each function to its operator.
bindings:
  tinyops:
    entries:
      - {names: tinyops_add, operators: add, rows: all}
      - {names: tinyops_arg_max, operators: arg_max, rows: all}
