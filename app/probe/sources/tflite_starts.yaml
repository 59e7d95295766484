# Small valid nodes, under the operators that share them. A key is an operand or an option. An operand is its shape, or a
# mapping: `data` or `weights` (a shape) for a constant, `dtype`, `shape`, and `axis` for a scale on each of its indices.
# Tensors are float32, those with whole `data` int32, and outputs like the first input that has no data.

? ABS CAST CEIL COS ELU EXP FLOOR GELU HARD_SWISH L2_NORMALIZATION LOG LOG_SOFTMAX LOGISTIC MATRIX_DIAG NEG RELU RELU6
  RELU_0_TO_1 RELU_N1_TO_1 ROUND RSQRT SIGN SIN SQRT SQUARE TANH ZEROS_LIKE
: [{input: [1, 2, 3, 4]}, {input: [2, 3]}]
LEAKY_RELU: [{input: [1, 2, 3, 4], alpha: 0.25}]
SOFTMAX: [{input: [2, 3], beta: 1.0}, {input: [1, 2, 3, 4], beta: 1.0}]
LOGICAL_NOT: [{input: &truths {shape: [2, 3], dtype: bool}}]
QUANTIZE: [{input: [1, 2, 3, 4], output: {dtype: int8}}, {input: [2, 3], output: {dtype: int8, axis: 1}}]
DEQUANTIZE:
  - {input: {shape: [1, 2, 3, 4], dtype: int8}, output: &floats {dtype: float32}}
  - {input: {shape: [2, 3], dtype: int8, axis: 1}, output: *floats}
FAKE_QUANT: [{input: [2, 3], min: -1.0, max: 1.0, num_bits: 8}]
COMPLEX_ABS IMAG REAL: [{input: {shape: [2, 3], dtype: complex64}, output: *floats}]
BITCAST RANK SHAPE: [{input: [2, 3], output: &integers {dtype: int32}}]
BUCKETIZE: [{input: [2, 3], boundaries: [0.0, 1.0], output: *integers}]
LOCAL_RESPONSE_NORMALIZATION: [{input: [1, 2, 3, 4], radius: 1, bias: 1.0, alpha: 1.0, beta: 0.5}]

ADD DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM MUL POW SQUARED_DIFFERENCE SUB:
  - {input1: [1, 2, 3, 4], input2: [1, 2, 3, 4]}
  - {input1: [1, 2, 3, 4], input2: {weights: [4]}}
  - {input1: [2, 1, 4], input2: [1, 3, 4]}
  - {input1: [2, 3], input2: {weights: []}}
ATAN2: [{input1: [2, 3], input2: [2, 3]}]
EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL:
  - {input1: [1, 2, 3, 4], input2: [1, 2, 3, 4], output: {dtype: bool}}
  - {input1: [2, 3], input2: {weights: [1]}, output: {dtype: bool}}
LOGICAL_AND LOGICAL_OR: [{input1: *truths, input2: *truths}, {input1: *truths, input2: {shape: [1], dtype: bool}}]
BITWISE_XOR RIGHT_SHIFT: [{input1: &counts {shape: [2, 3], dtype: int32}, input2: *counts}]
PRELU: [{input: [1, 2, 3, 4], alpha: {weights: [1, 1, 4]}}, {input: [2, 3], alpha: {weights: [2, 3]}}]
SELECT SELECT_V2:
  - {condition: *truths, input1: [2, 3], input2: [2, 3], output: *floats}
  - {condition: {shape: [3], dtype: bool}, input1: [3, 3], input2: [3, 3], output: *floats}
ADD_N: [{inputs: [[2, 3], [2, 3]]}]

CONV_2D:
  - &convolution {input: [1, 6, 7, 4], filter: {weights: [8, 3, 2, 4]}, bias: {weights: [8]}, stride_h: 1, stride_w: 1}
  - {<<: *convolution, input: &image8 {shape: [1, 6, 7, 4], dtype: int8}, filter: {weights: [8, 3, 2, 4], dtype: int8, axis: 0}, bias: &bias32 {weights: [8], dtype: int32}}
  - {<<: *convolution, filter: {weights: [8, 1, 1, 4]}, padding: VALID}
  - {<<: *convolution, filter: {weights: [8, 3, 3, 2]}, stride_h: 2, stride_w: 2}
DEPTHWISE_CONV_2D:
  - &depthwise {input: [1, 6, 7, 4], filter: {weights: [1, 3, 2, 4]}, bias: {weights: [4]}, stride_h: 1, stride_w: 1}
  - {<<: *depthwise, input: *image8, filter: {weights: [1, 3, 2, 8], dtype: int8, axis: 3}, bias: *bias32}
  - {<<: *depthwise, input: [1, 6, 7, 1], stride_h: 2, stride_w: 2}
TRANSPOSE_CONV:
  - &transposed {output_shape: {data: [1]}, filter: {weights: [8, 3, 2, 4]}, input: [1, 6, 7, 4], bias: {weights: [8]}, stride_h: 2, stride_w: 2, output: *floats}
  - {<<: *transposed, input: *image8, filter: {weights: [8, 3, 2, 4], dtype: int8, axis: 0}, bias: *bias32, output: {dtype: int8}}
CONV_3D: [&volume {input: [1, 4, 5, 6, 3], filter: {weights: [2, 2, 2, 3, 3]}, bias: {weights: [3]}, stride_d: 1, stride_h: 1, stride_w: 1}]
CONV_3D_TRANSPOSE: [{<<: *volume, output_shape: {data: [1]}, output: *floats}]
FULLY_CONNECTED:
  - {input: [2, 4], filter: {weights: [8, 4]}, bias: {weights: [8]}}
  - {input: *image8, filter: {weights: [8, 4], dtype: int8, axis: 0}, bias: *bias32}
BATCH_MATMUL: [{input1: [2, 3, 4], input2: [2, 4, 5]}, {input1: [2, 4, 4], input2: {weights: [4, 4]}}]
AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D: [{input: [1, 6, 7, 4], filter_height: 2, filter_width: 3, stride_h: 1, stride_w: 1}]
RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR: [{input: [1, 3, 4, 2], size: {data: [6, 8]}}, {input: [1, 3, 3, 2], size: {data: [5, 5]}}]

MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM:
  - {input: [1, 3, 4, 5], axis: {data: [1, 2]}}
  - {input: [2, 3, 4], axis: {data: [-1]}}
REDUCE_ALL REDUCE_ANY: [{input: *truths, axis: {data: [1]}}]
ARG_MAX ARG_MIN: [{input: [1, 2, 3, 4], axis: {data: 3}, output: *integers}, {input: [2, 3], axis: {data: [-1]}, output: *integers}]
CUMSUM EXPAND_DIMS: [{input: [2, 3, 4], axis: {data: -1}}]
REVERSE_V2: [{input: [2, 3, 4], axis: {data: [-1]}}, {input: [1, 2, 3, 4], axis: {data: [1, 2]}}]
TOPK_V2: [{input: [2, 5], k: {data: 2}, indices: *integers}]
UNIQUE: [{input: [6], idx: *integers}]
WHERE: [{condition: *truths, output: {dtype: int64}}]
SEGMENT_SUM: [{input: [3, 4], segment_ids: {data: [0, 0, 1]}}]
? UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM
: [{input: [3, 4], segment_ids: {data: [1, 0, 1]}, num_segments: {data: 2}}]

RESHAPE:
  - {input: [1, 2, 3, 4], shape: {data: [6, 4]}}
  - {input: [2, 3, 4], shape: {data: [1, 2, -1, 4]}}
  - {input: [2, 3, 4], new_shape: [-1, 2]}
SQUEEZE: [{input: [1, 3, 1, 4], squeeze_dims: [0]}, {input: [1, 3, 1, 4]}]
TRANSPOSE: [{input: [1, 2, 3, 4], perm: {data: [0, 2, 1, 3]}}, {input: [2, 3, 4, 5], perm: {data: [0, 3, 1, 2]}}, {input: [2, 3], perm: {data: [1, 0]}}]
BROADCAST_TO: [{input: [1, 4], shape: {data: [2, 3, 4]}}]
BROADCAST_ARGS: [{input1: {data: [2, 1]}, input2: {data: [3]}, output: *integers}]
TILE: [{input: [1, 2, 3, 4], multiples: {data: [1, 2, 1, 2]}}]
MIRROR_PAD PAD: [&padded {input: [1, 3, 4, 2], paddings: {data: [[0, 0], [1, 1], [1, 2], [0, 0]]}}]
PADV2: [{<<: *padded, constant_values: {weights: []}}]
SLICE: [{input: [1, 3, 4, 5], begin: {data: [0, 1, 0, 0]}, size: {data: [1, 2, -1, 1]}}]
STRIDED_SLICE: [{input: [1, 3, 4, 5], begin: {data: [0, 1, 0, 0]}, end: {data: [1, 3, 4, 2]}, strides: {data: [1, 1, 1, 1]}}]
DYNAMIC_UPDATE_SLICE: [{input: [3, 4], update: [2, 2], start_indices: {data: [1, 1]}}]
DILATE: [{input: [2, 3], dilations: {data: [2, 2]}, padding_value: {weights: []}}]
REDUCE_WINDOW:
  - {input: [4, 4], init_value: {weights: []}, window_shape: &window {data: [2, 2], dtype: int64}, window_strides: *window, window_dilations: *window, reduce_function: ADD}
CONCATENATION: [{inputs: [[1, 2, 3, 4], [1, 2, 3, 4]], axis: -1}, {inputs: [[2, 3], [4, 3]], axis: 0}]
PACK: [{inputs: [[2, 3, 4], [2, 3, 4]], axis: 0}]
UNPACK: [{input: [2, 3, 4], axis: 0}]
SPLIT: [{axis: {data: -1}, input: [1, 2, 4, 6], num_splits: 2}]
SPLIT_V: [{input: [1, 2, 4, 6], size_splits: {data: [2, -1]}, axis: {data: -1}}]
DEPTH_TO_SPACE SPACE_TO_DEPTH: [{input: [1, 6, 6, 36], block_size: 2}]
SPACE_TO_BATCH_ND:
  - {input: [1, 4, 6, 2], block_shape: {data: [2, 2]}, paddings: {data: [[0, 0], [1, 1]]}}
  - {input: [1, 4, 2], block_shape: {data: [2]}, paddings: {data: [[0, 0]]}}
BATCH_TO_SPACE_ND:
  - {input: [4, 2, 3, 2], block_shape: {data: [2, 2]}, crops: {data: [[0, 0], [1, 1]]}}
  - {input: [2, 3, 2], block_shape: {data: [2]}, crops: {data: [[0, 0]]}}
MATRIX_SET_DIAG: [{input: [2, 3, 3], diagonal: [2, 3]}]
REVERSE_SEQUENCE: [{input: [2, 3, 4], seq_lengths: {data: [1, 2]}, seq_dim: 1, batch_dim: 0}]
GATHER: [{input: [3, 4, 5], indices: {data: [0, 2]}}, {input: [2, 3, 4], indices: *counts, axis: 1, batch_dims: 1}]
GATHER_ND: [{input: [3, 4, 5], indices: {shape: [2, 2], dtype: int32}}]
SCATTER_ND: [{indices: {data: [[0], [2]]}, updates: [2, 4], shape: {data: [3, 4]}}]
ONE_HOT: [{indices: *counts, depth: {data: 4}, on_value: {weights: []}, off_value: {weights: []}, axis: -1, output: *floats}]
SPARSE_TO_DENSE: [{indices: {data: [[0, 0], [1, 2]]}, output_shape: {data: [2, 3]}, values: [2], default_value: []}]
EMBEDDING_LOOKUP:
  - {lookup: &keys {shape: [3], dtype: int32}, value: {weights: [5, 4]}, output: *floats}
  - {lookup: *keys, value: {weights: [5, 4], dtype: int8, axis: 0}, output: *floats}
EMBEDDING_LOOKUP_SPARSE: [{lookup: {data: [0, 1]}, indices: {data: [[0, 0], [1, 0]]}, dense_shape: {data: [2, 2]}, weights: [2], value: [5, 4]}]
HASHTABLE_LOOKUP: [{lookup: *keys, keys: {data: [1, 2]}, values: [2, 4], output: *floats, hits: {dtype: uint8}}]
LSH_PROJECTION: [{hash: [3, 2], input: *counts, weight: [2], type: DENSE, output: *integers}]
SKIP_GRAM: [{input: {shape: [1], dtype: string}, ngram_size: 1}]
FILL: [{dims: {data: [2, 3]}, value: []}]
RANGE: [{start: {data: 0}, limit: {data: 6}, delta: {data: 2}, output: *integers}]
RANDOM_STANDARD_NORMAL RANDOM_UNIFORM: [{shape: {data: [2, 3]}}]
MULTINOMIAL: [{logits: [2, 3], num_samples: {data: 4}, output: {dtype: int64}}]
RFFT2D: [{input: [2, 4, 4], fft_length: {data: [4, 4]}, output: {dtype: complex64}}]
NON_MAX_SUPPRESSION_V4:
  - &suppression
    {boxes: [6, 4], scores: [6], max_output_size: {data: 3}, iou_threshold: {data: 0.5}, score_threshold: {data: 0.25},
     selected_indices: *integers, valid_outputs: *integers}
NON_MAX_SUPPRESSION_V5: [{<<: *suppression, soft_nms_sigma: {data: 0.5}}]

# The other operands of these follow from their `units`.
RNN LSTM: [{input: [2, 3], units: 4, fused_activation_function: TANH}]
SVDF: [{input: [2, 3], units: 4, rank: 1}]
? UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM
: [{input: [2, 2, 3], units: 4, fused_activation_function: TANH}]

? STABLEHLO_ABS STABLEHLO_CBRT STABLEHLO_CONVERT STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG
  STABLEHLO_LOGISTIC STABLEHLO_NEGATE STABLEHLO_RESHAPE STABLEHLO_RSQRT STABLEHLO_TANH
: [{operand: [2, 3]}]
? STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY STABLEHLO_POWER STABLEHLO_REMAINDER
  STABLEHLO_SUBTRACT
: [{lhs: [2, 3], rhs: [2, 3]}]
STABLEHLO_AND STABLEHLO_OR STABLEHLO_SHIFT_LEFT: [{lhs: *counts, rhs: *counts}]
STABLEHLO_PAD: [{operand: [2, 3], padding_value: [], edge_padding_low: [1, 0], edge_padding_high: [0, 1], interior_padding: [0, 1]}]
STABLEHLO_GATHER:
  - {operand: [3, 4], start_indices: {data: [[0], [2]]}, offset_dims: [1], collapsed_slice_dims: [0], start_index_map: [0], index_vector_dim: 1, slice_sizes: [1, 4]}
STABLEHLO_RNG_BIT_GENERATOR: [{seed: {shape: [2], dtype: uint64}, output: {dtype: uint32}}]
