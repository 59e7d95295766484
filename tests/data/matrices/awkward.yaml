# Names that are keywords, macros or the generators' own, and texts that would end a comment or a string.
format: 1

data_types:
  F32:
  "NULL": {encoding: uint, bits: 64, quantization: asymmetric}
  EOF: {encoding: int, bits: 64}
  Tensor: {encoding: float, bits: 8}
  INT32_MAX: {encoding: int, bits: 1, quantization: per_channel}

targets: {1.0-: {requires: {EOF: a.b-c}}, default: {}}
type_sets: {Nothing: [All, -All], Result: [EOF, "NULL"]}

operators:
  new:
    summary: "*/ #error \"\"\" ''' /* ??/ \\u12 @endcode <b> \u202e \u2028 é 😀\n#error \\"
    formula: "a */ b // c \\"
    inputs: {int: {dims: [default, this]}, errno: {optional: true}, result: {variadic: true}, list: {}, present: {}}
    outputs:
      failures: {shape: "int.shape + [sum(linux)]", keeps_quantization: {of: errno}}
      supported: {variadic: true, shape: "[check.shape for check in result]"}
    attrs:
      linux: {type: ints, default: [1]}
      xor: {one_of: ["NULL", a-b, a.b, a_b, 3x3, none, None]}
      stdin: {fields: [struct, min], default: [-2147483648, 2]}
      len: {type: int, default: 1}
      tuple: {type: pairs, default: [[1, 2]]}
      int_: {type: float, default: 1.0, default_when: {xor: {a.b: 2.0}}}
      sum: {type: bool, default: true}
      row: {type: int, optional: true}
      validate_new: {type: int, default: 2}
      int_shape_known: {type: int, default: 3}
    let:
      offsetof: "len + stdin.struct * stdin.min"
      int_this: "int.this + int.default + validate_new + int_shape_known"
    types:
      - {int: All, errno: same, result: same, list: same, present: same, failures: same, supported: same}
    rules:
      - {id: 1.a, require: "offsetof < int_this or sum", guards: int.shape}
      - {id: b, when: "xor in ['a-b', 'a.b']", require: "int_ < 1.5 and all(auto[0] < row for auto in tuple)"}
      - {id: c, each: tensors, require: "tensor.dtype not in Nothing and tensor.lowest <= tensor.zero_point - 3"}
      - {id: d, when: "present(errno)", require: "present.highest + list.rank > len(result) and int.dtype in Result"}
    warnings:
      - {id: e, when: "sum", effect: "\"); */ ??/ %s%n {0} é\n\t\\"}
    example: {shapes: {int: [2, 3], result: [[1]], list: [1], present: []}}

  a_1: &plain
    inputs: [src]
    outputs: [dst]
    attrs: {flag: {type: bool, default: false}}
    types: [{src: F32, dst: [EOF, F32]}]
  a1: *plain
  a__1: {inputs: {src: {optional: true}}, outputs: [dst], types: [{src: F32, dst: F32, only: default}]}
