# Which operators do the same job in each dialect, for the pages to set them side by side. It states no support.
format: 1

counterparts:
  Convolution: {own: conv2d, onnx: [Conv, QLinearConv, ConvInteger], tflite: CONV_2D, words: [grouped, dilated, atrous]}
  Depthwise convolution: {own: depthwise_conv2d, onnx: [Conv, QLinearConv], tflite: DEPTHWISE_CONV_2D, words: separable}
  Transposed convolution: {own: transpose_conv2d, onnx: ConvTranspose, tflite: TRANSPOSE_CONV, words: deconvolution}
  3D convolution: {own: conv3d, onnx: Conv, tflite: CONV_3D}
  Matrix multiplication: {own: matmul, onnx: [MatMul, QLinearMatMul, MatMulInteger], tflite: BATCH_MATMUL, words: [gemm, dot, bmm]}
  Fully connected layer: {own: fully_connected, onnx: [Gemm, "com.microsoft:QGemm"], tflite: FULLY_CONNECTED, words: [dense, linear]}
  General matrix product: {own: gemm, onnx: Gemm, tflite: FULLY_CONNECTED}
  Attention: {own: attention, onnx: Attention, words: [sdpa, transformer]}

  Max pooling: {own: pool2d, attrs: {kind: max}, onnx: [MaxPool, GlobalMaxPool], tflite: MAX_POOL_2D}
  Average pooling: {own: pool2d, attrs: {kind: average}, onnx: [AveragePool, GlobalAveragePool, "com.microsoft:QLinearAveragePool"], tflite: AVERAGE_POOL_2D, words: avgpool}
  L2 pooling: {own: pool2d, attrs: {kind: l2}, onnx: [LpPool, GlobalLpPool], tflite: L2_POOL_2D}
  3D pooling: {own: pool3d, onnx: MaxPool}
  Max unpooling: {own: max_unpool, onnx: MaxUnpool, tflite: "CUSTOM:MaxUnpooling2D"}
  Resizing: {own: resize, onnx: [Resize, Upsample], tflite: [RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR], words: [interpolate, scale]}
  Region alignment: {own: roi_align, onnx: RoiAlign}
  Region pooling: {own: roi_pool, onnx: MaxRoiPool}
  Non-maximum suppression: {own: non_max_suppression, onnx: NonMaxSuppression, tflite: [NON_MAX_SUPPRESSION_V4, NON_MAX_SUPPRESSION_V5], words: nms}
  Detection post-processing: {own: detection_post_process, tflite: "CUSTOM:TFLite_Detection_PostProcess"}
  LSTM: {own: [lstm, qlstm, lstm_quantized, recurrent], attrs: {cell: lstm}, onnx: LSTM, tflite: [UNIDIRECTIONAL_SEQUENCE_LSTM, BIDIRECTIONAL_SEQUENCE_LSTM, LSTM]}
  GRU: {own: recurrent, attrs: {cell: gru}, onnx: GRU}
  Recurrent layer: {own: [rnn, recurrent], attrs: {cell: plain}, onnx: RNN, tflite: [UNIDIRECTIONAL_SEQUENCE_RNN, BIDIRECTIONAL_SEQUENCE_RNN, RNN]}
  Fourier transform: {own: fft1d, onnx: DFT}
  2D Fourier transform: {own: fft2d, tflite: RFFT2D}

  Addition: {own: add, onnx: [Add, "com.microsoft:QLinearAdd"], tflite: ADD, words: plus}
  Addition of several: {onnx: Sum, tflite: ADD_N}
  Subtraction: {own: sub, onnx: Sub, tflite: SUB, words: minus}
  Multiplication: {own: mul, onnx: [Mul, "com.microsoft:QLinearMul"], tflite: MUL, words: [multiply, times]}
  Division: {own: div, onnx: Div, tflite: [DIV, FLOOR_DIV], words: divide}
  Remainder: {own: mod, onnx: Mod, tflite: FLOOR_MOD, words: modulo}
  Maximum: {own: max, onnx: Max, tflite: MAXIMUM}
  Minimum: {own: min, onnx: Min, tflite: MINIMUM}
  Power: {own: pow, onnx: Pow, tflite: POW}
  Squared difference: {own: squared_diff, tflite: SQUARED_DIFFERENCE}
  Angle of a point: {own: atan2, tflite: ATAN2}
  Absolute value: {own: abs, onnx: Abs, tflite: ABS}
  Negation: {own: neg, onnx: Neg, tflite: NEG, words: negate}
  Exponential: {own: exp, onnx: Exp, tflite: EXP}
  Logarithm: {own: log, onnx: Log, tflite: LOG}
  Logarithm of one more: {own: log1p, onnx: Log1p}
  Exponential less one: {own: expm1, onnx: Expm1}
  Sine: {own: sin, onnx: Sin, tflite: SIN}
  Cosine: {own: cos, onnx: Cos, tflite: COS}
  Error function: {own: erf, onnx: Erf}
  Reciprocal square root: {own: rsqrt, tflite: RSQRT}
  Rounding: {own: round, onnx: Round, tflite: ROUND}
  Floor: {own: floor, onnx: Floor, tflite: FLOOR}
  Ceiling: {onnx: Ceil, tflite: CEIL}
  Sign: {onnx: Sign, tflite: SIGN}

  ReLU: {own: activation, attrs: {function: relu}, onnx: Relu, tflite: RELU}
  ReLU6: {own: activation, attrs: {function: relu6}, onnx: Clip, tflite: RELU6, words: clamp}
  ReLU from -1 to 1: {own: activation, attrs: {function: relu1}, onnx: Clip, tflite: RELU_N1_TO_1, words: hardtanh}
  Leaky ReLU: {own: activation, attrs: {function: leaky_relu}, onnx: [LeakyRelu, "com.microsoft:QLinearLeakyRelu"], tflite: LEAKY_RELU}
  Sigmoid: {own: activation, attrs: {function: logistic}, onnx: [Sigmoid, "com.microsoft:QLinearSigmoid"], tflite: LOGISTIC}
  Hyperbolic tangent: {own: activation, attrs: {function: tanh}, onnx: Tanh, tflite: TANH}
  ELU: {own: activation, attrs: {function: elu}, onnx: Elu, tflite: ELU}
  GELU: {own: activation, attrs: {function: gelu}, onnx: [Gelu, "com.microsoft:Gelu"], tflite: GELU}
  Hard swish: {own: activation, attrs: {function: hard_swish}, onnx: HardSwish, tflite: HARD_SWISH}
  Softplus: {own: activation, attrs: {function: soft_relu}, onnx: Softplus}
  Square root: {own: activation, attrs: {function: sqrt}, onnx: Sqrt, tflite: SQRT}
  Square: {own: activation, attrs: {function: square}, tflite: SQUARE}
  Swish: {onnx: Swish, words: silu}
  Parametric ReLU: {own: prelu, onnx: PRelu, tflite: PRELU}
  Softmax: {own: softmax, onnx: [Softmax, "com.microsoft:QLinearSoftmax"], tflite: SOFTMAX}
  Log-softmax: {own: log_softmax, onnx: LogSoftmax, tflite: LOG_SOFTMAX}

  Equal: {own: compare, attrs: {predicate: equal}, onnx: Equal, tflite: EQUAL}
  Not equal: {own: compare, attrs: {predicate: not_equal}, onnx: Xor, tflite: NOT_EQUAL}
  Greater: {own: compare, attrs: {predicate: greater}, onnx: Greater, tflite: GREATER}
  Greater or equal: {own: compare, attrs: {predicate: greater_equal}, onnx: GreaterOrEqual, tflite: GREATER_EQUAL}
  Less: {own: compare, attrs: {predicate: less}, onnx: Less, tflite: LESS}
  Less or equal: {own: compare, attrs: {predicate: less_equal}, onnx: LessOrEqual, tflite: LESS_EQUAL}
  Logical and: {own: logical_and, onnx: And, tflite: LOGICAL_AND}
  Logical or: {own: logical_or, onnx: Or, tflite: LOGICAL_OR}
  Logical not: {own: logical_not, onnx: Not, tflite: LOGICAL_NOT}
  Bitwise and: {own: bitwise, attrs: {function: bit_and}, onnx: BitwiseAnd}
  Bitwise or: {own: bitwise, attrs: {function: bit_or}, onnx: BitwiseOr}
  Bitwise exclusive or: {own: bitwise, attrs: {function: bit_xor}, onnx: BitwiseXor, tflite: BITWISE_XOR}
  Bit shift: {own: bitwise, attrs: {function: shift_right}, onnx: BitShift, tflite: RIGHT_SHIFT}
  Selection: {own: select, onnx: Where, tflite: [SELECT_V2, SELECT]}
  Positions of nonzero values: {onnx: NonZero, tflite: WHERE}

  Cast: {own: cast, onnx: [Cast, CastLike], tflite: CAST}
  Bit cast: {onnx: BitCast, tflite: BITCAST}
  Quantization: {own: quantize, onnx: QuantizeLinear, tflite: QUANTIZE, words: requantize}
  Dequantization: {own: dequantize, onnx: DequantizeLinear, tflite: DEQUANTIZE}

  Batch normalization: {own: batch_norm, onnx: BatchNormalization}
  Instance normalization: {own: instance_norm, onnx: InstanceNormalization}
  Layer normalization: {own: layer_norm, onnx: LayerNormalization}
  RMS normalization: {own: rms_norm, onnx: [RMSNormalization, SimplifiedLayerNormalization]}
  L2 normalization: {own: l2_normalize, onnx: LpNormalization, tflite: L2_NORMALIZATION}
  Local response normalization: {own: lrn, onnx: LRN, tflite: LOCAL_RESPONSE_NORMALIZATION}
  Mean over axes: {own: reduce_mean, onnx: ReduceMean, tflite: MEAN, words: [average, reduction]}
  Sum over axes: {own: reduce, attrs: {kind: sum}, onnx: ReduceSum, tflite: SUM, words: reduction}
  Product over axes: {own: reduce, attrs: {kind: prod}, onnx: ReduceProd, tflite: REDUCE_PROD, words: reduction}
  Maximum over axes: {own: reduce, attrs: {kind: max}, onnx: ReduceMax, tflite: [REDUCE_MAX, REDUCE_ANY], words: reduction}
  Minimum over axes: {own: reduce, attrs: {kind: min}, onnx: ReduceMin, tflite: [REDUCE_MIN, REDUCE_ALL], words: reduction}
  Sum of squares over axes: {own: reduce, attrs: {kind: sum_square}, onnx: ReduceSumSquare, words: reduction}
  Position of the maximum: {own: arg_max, onnx: ArgMax, tflite: ARG_MAX}
  Position of the minimum: {own: arg_min, onnx: ArgMin, tflite: ARG_MIN}
  Cumulative sum: {own: cumulative, attrs: {kind: sum}, onnx: CumSum, tflite: CUMSUM}
  Cumulative product: {own: cumulative, attrs: {kind: prod}, onnx: CumProd}
  Greatest values: {own: arg_top_k, onnx: TopK, tflite: TOPK_V2}
  Unique values: {onnx: Unique, tflite: UNIQUE}

  Concatenation: {own: concatenate, onnx: [Concat, "com.microsoft:QLinearConcat"], tflite: CONCATENATION, words: cat}
  Splitting: {own: split, onnx: Split, tflite: [SPLIT, SPLIT_V], words: chunk}
  Stacking: {own: stack, tflite: PACK}
  Unstacking: {own: unstack, tflite: UNPACK}
  Reshaping: {own: reshape, onnx: Reshape, tflite: RESHAPE, words: view}
  Flattening: {own: flatten, onnx: Flatten}
  Squeezing: {onnx: Squeeze, tflite: SQUEEZE}
  Unsqueezing: {onnx: Unsqueeze, tflite: EXPAND_DIMS}
  Transposition: {own: permute, onnx: Transpose, tflite: TRANSPOSE}
  Matrix transposition: {own: transpose, onnx: Transpose, tflite: TRANSPOSE}
  Padding: {own: pad, onnx: Pad, tflite: [PAD, PADV2, MIRROR_PAD]}
  Strided slicing: {own: strided_slice, onnx: Slice, tflite: STRIDED_SLICE}
  Slicing: {own: slice, onnx: Slice, tflite: SLICE}
  Gathering: {own: gather, onnx: Gather, tflite: [GATHER, EMBEDDING_LOOKUP]}
  Gathering by coordinates: {own: gather_nd, onnx: GatherND, tflite: GATHER_ND}
  Gathering of elements: {own: gather_elements, onnx: GatherElements}
  Scattering: {own: [scatter_nd, scatter], onnx: ScatterND, tflite: SCATTER_ND}
  Scattering of elements: {own: scatter_elements, onnx: [ScatterElements, Scatter]}
  Tiling: {own: tile, onnx: Tile, tflite: TILE, words: repeat}
  Broadcasting: {onnx: Expand, tflite: BROADCAST_TO}
  Reversal: {own: reverse, tflite: REVERSE_V2, words: flip}
  Reversal of sequences: {onnx: ReverseSequence, tflite: REVERSE_SEQUENCE}
  Depth to space: {own: depth_to_space, onnx: DepthToSpace, tflite: DEPTH_TO_SPACE, words: pixel_shuffle}
  Space to depth: {own: space_to_depth, onnx: SpaceToDepth, tflite: SPACE_TO_DEPTH, words: pixel_unshuffle}
  Batch to space: {own: batch_to_space, tflite: BATCH_TO_SPACE_ND}
  Space to batch: {own: space_to_batch, tflite: SPACE_TO_BATCH_ND}
  Copy: {own: copy, onnx: Identity}
  Filling: {own: fill, onnx: ConstantOfShape, tflite: FILL}
  Range: {own: range, onnx: Range, tflite: RANGE}
  One-hot encoding: {onnx: OneHot, tflite: ONE_HOT}
  Shape: {onnx: Shape, tflite: SHAPE}
  Branch: {onnx: If, tflite: IF}
  Loop: {onnx: Loop, tflite: WHILE}
  Uniform random values: {onnx: RandomUniform, tflite: RANDOM_UNIFORM}
  Normal random values: {onnx: RandomNormal, tflite: RANDOM_STANDARD_NORMAL}
  Multinomial draws: {onnx: Multinomial, tflite: MULTINOMIAL}
