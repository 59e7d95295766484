# TFLite's schema numbers an operator's tensors and does not name them, nor say which options table it takes.
# "inputs -> outputs": operators. ? is optional, * a list of one type, and ** a list whose types may differ.
# An options table follows its operator in brackets, unless it bears the operator's name.
input -> output: >
  ABS CAST CEIL COMPLEX_ABS COS DENSIFY DEPTH_TO_SPACE DEQUANTIZE ELU EXP FAKE_QUANT FLOOR GELU HARD_SWISH IMAG
  L2_NORMALIZATION(L2Norm) LEAKY_RELU LOCAL_RESPONSE_NORMALIZATION LOG LOG_SOFTMAX LOGICAL_NOT LOGISTIC MATRIX_DIAG NEG
  QUANTIZE RANK REAL RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND RSQRT SHAPE SIGN SIN SOFTMAX SPACE_TO_DEPTH SQRT SQUARE
  SQUEEZE TANH ZEROS_LIKE BITCAST BUCKETIZE SKIP_GRAM AVERAGE_POOL_2D(Pool2D) L2_POOL_2D(Pool2D) MAX_POOL_2D(Pool2D)
input1 input2 -> output: >
  ADD ATAN2 BATCH_MATMUL BITWISE_XOR BROADCAST_ARGS DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL
  LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM MUL NOT_EQUAL POW RIGHT_SHIFT SQUARED_DIFFERENCE SUB
input filter bias? -> output: CONV_2D CONV_3D DEPTHWISE_CONV_2D FULLY_CONNECTED
output_shape filter input bias? -> output: TRANSPOSE_CONV CONV_3D_TRANSPOSE(Conv3D)
input axis -> output: >
  ARG_MAX ARG_MIN CUMSUM EXPAND_DIMS REVERSE_V2 MEAN(Reducer) SUM(Reducer) REDUCE_ALL(Reducer) REDUCE_ANY(Reducer)
  REDUCE_MAX(Reducer) REDUCE_MIN(Reducer) REDUCE_PROD(Reducer)
inputs* -> output: ADD_N CONCATENATION PACK CONCAT_EMBEDDINGS
input -> outputs*: UNPACK
axis input -> outputs*: SPLIT
input size_splits axis -> outputs*: SPLIT_V
input shape? -> output: RESHAPE
input shape -> output: BROADCAST_TO
input perm -> output: TRANSPOSE
input multiples -> output: TILE
input size -> output: RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR
input paddings -> output: MIRROR_PAD
input paddings constant_values? -> output: PAD PADV2
input begin size -> output: SLICE
input begin end strides -> output: STRIDED_SLICE
input update start_indices -> output: DYNAMIC_UPDATE_SLICE
input block_shape crops -> output: BATCH_TO_SPACE_ND
input block_shape paddings -> output: SPACE_TO_BATCH_ND
input dilations padding_value -> output: DILATE
input init_value window_shape window_strides window_dilations -> output: REDUCE_WINDOW
input alpha -> output: PRELU
input diagonal -> output: MATRIX_SET_DIAG
input seq_lengths -> output: REVERSE_SEQUENCE
input fft_length -> output: RFFT2D
input k -> values indices: TOPK_V2
input -> output idx: UNIQUE
input indices -> output: GATHER GATHER_ND
input segment_ids -> output: SEGMENT_SUM
input segment_ids num_segments -> output: UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM
indices updates shape -> output: SCATTER_ND
indices depth on_value off_value -> output: ONE_HOT
indices output_shape values default_value -> output: SPARSE_TO_DENSE
condition input1 input2 -> output: SELECT SELECT_V2
condition -> output: WHERE
dims value -> output: FILL
start limit delta -> output: RANGE
shape -> output: RANDOM_STANDARD_NORMAL(Random) RANDOM_UNIFORM(Random)
logits num_samples -> output: MULTINOMIAL(Random)
lookup value -> output: EMBEDDING_LOOKUP
lookup indices dense_shape weights value -> output: EMBEDDING_LOOKUP_SPARSE
lookup keys values -> output hits: HASHTABLE_LOOKUP
hash input weight? -> output: LSH_PROJECTION
boxes scores max_output_size iou_threshold score_threshold -> selected_indices valid_outputs: NON_MAX_SUPPRESSION_V4
boxes scores max_output_size iou_threshold score_threshold soft_nms_sigma -> selected_indices selected_scores valid_outputs: NON_MAX_SUPPRESSION_V5
input weights recurrent_weights bias hidden_state -> output: RNN UNIDIRECTIONAL_SEQUENCE_RNN(SequenceRNN)
input weights_feature weights_time bias? state -> output: SVDF
input parameters** -> outputs*: LSTM UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN
condition inputs**? -> outputs**: IF
inputs** -> outputs**: WHILE CALL STABLEHLO_COMPOSITE
-> output: HASHTABLE VAR_HANDLE
resource -> output: READ_VARIABLE HASHTABLE_SIZE
resource keys default_value -> output: HASHTABLE_FIND
resource value ->: ASSIGN_VARIABLE
resource keys values ->: HASHTABLE_IMPORT
->: CALL_ONCE
