# The operators that onnxruntime adds to ONNX's, for the files of all its providers.
format: 1
dialect: onnx

operators:
  LayerNormalization:
    inputs: {X: T, Scale: V, B: optional V}
    outputs: {Y: V, Mean: optional U, InvStdDev: optional U}
    allowed: {T: [float16, float32, float64, bfloat16], U: [float32, float64], V: [float16, float32, float64, bfloat16]}
    attrs: {axis: &int {type: int, optional: true}, epsilon: &float {type: float, optional: true}, stash_type: *int}
  SimplifiedLayerNormalization:
    inputs: {X: T, scale: V}
    outputs: {Y: V, inv_std_var: optional U}
    allowed: {T: [float16, float32, float64, bfloat16], U: [float32, float64], V: [float16, float32, float64, bfloat16]}
    attrs: {axis: *int, epsilon: *float, stash_type: *int}
  com.microsoft:Attention:
    inputs:
      {input: T, weights: T, bias: optional T, mask_index: optional M, past: optional T, attention_bias: optional T,
       past_sequence_length: optional M}
    outputs: {output: T, present: optional T}
    allowed: {T: [float32, float16, bfloat16], M: int32}
    attrs:
      {do_rotary: *int, mask_filter_value: *float, num_heads: {type: int}, past_present_share_buffer: *int,
       qkv_hidden_sizes: &ints {type: ints, optional: true}, rotary_embedding_dim: *int, scale: *float,
       unidirectional: *int}
  com.microsoft:BiasGelu:
    inputs: {A: T, B: T}
    outputs: {C: T}
    allowed: {T: [float16, float32, float64, bfloat16]}
  com.microsoft:DequantizeLinear:
    inputs: {x: T1, x_scale: T2, x_zero_point: optional T1}
    outputs: {y: T2}
    allowed: {T1: [int8, uint8, int16, uint16, int32, int4, uint4], T2: [float16, float32]}
    attrs: {axis: *int}
  com.microsoft:DynamicQuantizeLSTM:
    inputs:
      {X: T, W: T2, R: T2, B: optional T, sequence_lens: optional T1, initial_h: optional T, initial_c: optional T,
       P: optional T, W_scale: T, W_zero_point: T2, R_scale: T, R_zero_point: T2}
    outputs: {Y: optional T, Y_h: optional T, Y_c: optional T}
    allowed: {T: float32, T1: int32, T2: [uint8, int8]}
    attrs:
      {activation_alpha: &floats {type: floats, optional: true}, activation_beta: *floats,
       activations: &strings {type: strings, optional: true}, clip: *float,
       direction: &string {type: string, optional: true}, hidden_size: *int, input_forget: *int}
  com.microsoft:DynamicQuantizeMatMul:
    inputs: {A: T1, B: T2, b_scale: T1, b_zero_point: optional T2, bias: optional T1}
    outputs: {Y: T1}
    allowed: {T1: float32, T2: [int8, uint8]}
  com.microsoft:EmbedLayerNormalization:
    inputs:
      {input_ids: T1, segment_ids: optional T1, word_embedding: T, position_embedding: T,
       segment_embedding: optional T, gamma: T, beta: T, mask: optional T1, position_ids: optional T1}
    outputs: {output: T, mask_index: optional T1, embedding_sum: optional T}
    allowed: {T1: int32, T: [float32, float16]}
    attrs: {epsilon: *float, mask_index_type: *int}
  com.microsoft:FastGelu:
    inputs: {X: T, bias: optional T}
    outputs: {Y: T}
    allowed: {T: [float32, float64, float16, bfloat16]}
  com.microsoft:FusedConv:
    inputs: {X: T, W: T, B: optional T, Z: optional T}
    outputs: {Y: T}
    allowed: {T: [float16, float32, float64]}
    attrs:
      {activation: *string, activation_params: *floats, auto_pad: *string, dilations: *ints, group: *int,
       kernel_shape: *ints, pads: *ints, strides: *ints}
  com.microsoft:FusedGemm:
    inputs: {A: T, B: T, C: optional T}
    outputs: {Y: T}
    allowed: {T: [float16, float32, float64, uint32, uint64, int32, int64]}
    attrs:
      {activation: *string, activation_alpha: *float, activation_beta: *float, activation_gamma: *float,
       alpha: *float, beta: *float, transA: *int, transB: *int}
  com.microsoft:FusedMatMul:
    inputs: {A: T, B: T}
    outputs: {Y: T}
    allowed: {T: [float16, float32, float64, bfloat16]}
    attrs: {alpha: *float, transA: *int, transB: *int, transBatchA: *int, transBatchB: *int}
  com.microsoft:GatherBlockQuantized:
    inputs: {data: T1, indices: Tind, scales: T2, zero_points: optional T1}
    outputs: {output: T2}
    allowed:
      {T1: [int4, uint4, uint8, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float4e2m1],
       T2: [float32, float16, bfloat16], Tind: [int32, int64]}
    attrs: {bits: *int, block_size: *int, gather_axis: *int, quantize_axis: *int}
  com.microsoft:Gelu:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: [float16, float32, float64, bfloat16]}
  com.microsoft:GroupQueryAttention:
    inputs:
      {query: T, key: optional T, value: optional T, past_key: optional T_CACHE, past_value: optional T_CACHE,
       seqlens_k: M, total_sequence_length: M, cos_cache: optional T, sin_cache: optional T,
       position_ids: optional int64, attention_bias: optional T, head_sink: optional T, k_scale: optional T_KV_SCALE,
       v_scale: optional T_KV_SCALE, q_norm_weight: optional T, k_norm_weight: optional T, query_seqlens: optional M}
    outputs: {output: T, present_key: optional T_CACHE, present_value: optional T_CACHE, output_qk: optional T}
    allowed:
      {T: [float16, bfloat16, float32], T_CACHE: [float32, float16, bfloat16, uint8, int8, float8e4m3fn],
       T_KV_SCALE: float32, M: int32}
    attrs:
      {causal: *int, do_rotary: *int, k_norm_epsilon: *float, k_quant_type: *string, kv_cache_bit_width: *int,
       kv_num_heads: {type: int}, local_window_size: *int, num_heads: {type: int}, q_norm_epsilon: *float,
       qk_norm_epsilon: *float, qk_output: *int, rotary_interleaved: *int, scale: *float, sliding_window_cache: *int,
       smooth_softmax: *int, softcap: *float, v_quant_type: *string}
  com.microsoft:MatMulBnb4:
    inputs: {A: T1, B: T2, absmax: T1}
    outputs: {Y: T1}
    allowed: {T1: [float32, float16, bfloat16], T2: uint8}
    attrs:
      {K: {type: int}, N: {type: int}, block_size: {type: int}, quant_type: {type: int}, training_mode: *int,
       transB: *int}
  com.microsoft:MatMulIntegerToFloat:
    inputs:
      {A: T1, B: T2, a_scale: T3, b_scale: T3, a_zero_point: optional T1, b_zero_point: optional T2,
       bias: optional T3}
    outputs: {Y: T3}
    allowed: {T1: [int8, uint8], T2: [int8, uint8], T3: [float32, float16]}
  com.microsoft:MatMulNBits:
    inputs: {A: T1, B: T2, scales: T1, zero_points: optional T3, g_idx: optional T4, bias: optional T1}
    outputs: {Y: T1}
    allowed: {T1: [float32, float16, bfloat16], T2: uint8, T3: [uint8, float16, float32, bfloat16], T4: int32}
    attrs:
      {K: {type: int}, N: {type: int}, accuracy_level: *int, bits: {type: int, default: 4}, block_size: {type: int},
       weight_prepacked: *int}
  com.microsoft:MultiHeadAttention:
    inputs:
      {query: T, key: optional T, value: optional T, bias: optional T, key_padding_mask: optional M,
       attention_bias: optional T, past_key: optional T, past_value: optional T, past_sequence_length: optional M,
       cache_indirection: optional M}
    outputs: {output: T, present_key: optional T, present_value: optional T, qk: optional QK}
    allowed: {T: [float32, float16, bfloat16], QK: [float32, float16, bfloat16], M: int32}
    attrs: {mask_filter_value: *float, num_heads: {type: int}, scale: *float, unidirectional: *int}
  com.microsoft:NhwcMaxPool:
    inputs: {x: T}
    outputs: {y: T}
    allowed: {T: [int8, uint8]}
    attrs:
      {auto_pad: *string, ceil_mode: *int, dilations: *ints, kernel_shape: {type: ints}, pads: *ints, strides: *ints}
  com.microsoft:QAttention:
    inputs:
      {input: T1, weight: T2, bias: T3, input_scale: T3, weight_scale: T3, mask_index: optional T4,
       input_zero_point: optional T1, weight_zero_point: optional T2, past: optional T3}
    outputs: {output: T3, present: optional T3}
    allowed: {T1: [int8, uint8], T2: [int8, uint8], T3: [float32, float16], T4: int32}
    attrs:
      {do_rotary: *int, mask_filter_value: *float, num_heads: {type: int}, past_present_share_buffer: *int,
       scale: *float, unidirectional: *int}
  com.microsoft:QEmbedLayerNormalization:
    inputs:
      {input_ids: T1, segment_ids: optional T1, word_embedding_quant: T2, position_embedding_quant: T2,
       segment_embedding: optional T2, gamma_quant: T2, beta_quant: T2, mask: optional T1, word_embedding_scale: T,
       position_embedding_scale: T, segment_embedding_scale: optional T, gamma_scale: T, beta_scale: T,
       word_embedding_zero_point: T2, position_embedding_zero_point: T2, segment_embedding_zero_point: optional T2,
       gamma_zero_point: T2, beta_zero_point: T2}
    outputs: {layernorm_out: T, mask_index_out: T1}
    allowed: {T1: int32, T2: [int8, uint8], T: float32}
    attrs: {epsilon: *float}
  com.microsoft:QGemm:
    inputs:
      {A: TA, a_scale: T, a_zero_point: TA, B: TB, b_scale: T, b_zero_point: TB, C: optional TC, y_scale: optional T,
       y_zero_point: optional TYZ}
    outputs: {Y: TY}
    allowed:
      {T: float32, TA: [uint8, int8], TB: [uint8, int8], TC: int32, TYZ: [uint8, int8], TY: [float32, uint8, int8]}
    attrs: {alpha: *float, transA: *int, transB: *int}
  com.microsoft:QLinearAdd:
    inputs:
      {A: T, A_scale: float32, A_zero_point: optional T, B: T, B_scale: float32, B_zero_point: optional T,
       C_scale: float32, C_zero_point: optional T}
    outputs: {C: T}
    allowed: {T: [uint8, int8]}
  com.microsoft:QLinearAveragePool:
    inputs: {X: T, x_scale: float32, x_zero_point: optional T, y_scale: float32, y_zero_point: optional T}
    outputs: {Y: T}
    allowed: {T: [uint8, int8]}
    attrs:
      {auto_pad: *string, ceil_mode: *int, channels_last: *int, count_include_pad: *int, kernel_shape: {type: ints},
       pads: *ints, strides: *ints}
  com.microsoft:QLinearConcat:
    inputs: {Y_scale: TF, Y_zero_point: T8, inputs: mixed TV}
    outputs: {Y: T8}
    allowed: {T8: [uint8, int8], TF: float32, inputs: [uint8, int8, float32]}
    attrs: {axis: {type: int}}
  com.microsoft:QLinearConv:
    inputs:
      {x: T1, x_scale: float32, x_zero_point: T1, w: T2, w_scale: float32, w_zero_point: T2, y_scale: float32,
       y_zero_point: T3, B: optional T4}
    outputs: {y: T3}
    allowed: {T1: [int8, uint8], T2: [int8, uint8], T3: [int8, uint8], T4: int32}
    attrs:
      {auto_pad: *string, channels_last: *int, dilations: *ints, group: *int, kernel_shape: *ints, pads: *ints,
       strides: *ints}
  com.microsoft:QLinearGlobalAveragePool:
    inputs: {X: T, x_scale: float32, x_zero_point: T, y_scale: float32, y_zero_point: T}
    outputs: {Y: T}
    allowed: {T: [uint8, int8]}
    attrs: {channels_last: *int}
  com.microsoft:QLinearLeakyRelu:
    inputs: {X: T, X_scale: float32, X_zero_point: optional T, Y_scale: float32, Y_zero_point: optional T}
    outputs: {Y: T}
    allowed: {T: [uint8, int8]}
    attrs: {alpha: *float}
  com.microsoft:QLinearMul:
    inputs:
      {A: T, A_scale: float32, A_zero_point: optional T, B: T, B_scale: float32, B_zero_point: optional T,
       C_scale: float32, C_zero_point: optional T}
    outputs: {C: T}
    allowed: {T: [uint8, int8]}
  com.microsoft:QLinearSigmoid:
    inputs: {X: T, X_scale: float32, X_zero_point: optional T, Y_scale: float32, Y_zero_point: optional T}
    outputs: {Y: T}
    allowed: {T: [uint8, int8]}
  com.microsoft:QLinearSoftmax:
    inputs: {X: T, X_scale: float32, x_zero_point: optional T, y_scale: float32, y_zero_point: T}
    outputs: {Y: T}
    allowed: {T: [uint8, int8]}
    attrs: {axis: *int, opset: {type: int}}
  com.microsoft:QLinearWhere:
    inputs:
      {condition: B, X: T, x_scale: TF, x_zero_point: T, Y: T, y_scale: TF, y_zero_point: T, z_scale: TF,
       z_zero_point: T}
    outputs: {Z: T}
    allowed: {B: bool, TF: float32, T: [uint8, int8]}
  com.microsoft:QuantizeLinear:
    inputs: {x: T1, y_scale: T1, y_zero_point: optional T2}
    outputs: {y: T2}
    allowed: {T1: [float16, float32], T2: [int8, uint8, int16, uint16, int4, uint4]}
    attrs: {axis: *int}
  com.microsoft:QuickGelu:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: [float16, float32, float64, bfloat16]}
    attrs: {alpha: *float}
  com.microsoft:RotaryEmbedding:
    inputs: {input: T, position_ids: M, cos_cache: T, sin_cache: T}
    outputs: {output: T}
    allowed: {T: [float32, float16, bfloat16], M: int64}
    attrs: {interleaved: *int, is_packed_batching: *int, num_heads: *int, rotary_embedding_dim: *int, scale: *float}
  com.microsoft:SkipLayerNormalization:
    inputs: {input: T, skip: T, gamma: T, beta: optional T, bias: optional T}
    outputs: {output: T, mean: optional U, inv_std_var: optional U, input_skip_bias_sum: optional T}
    allowed: {T: [float32, float16, bfloat16], U: float32}
    attrs: {epsilon: *float}
  com.microsoft:SkipSimplifiedLayerNormalization:
    inputs: {input: T, skip: T, gamma: T, bias: optional T}
    outputs: {output: T, mean: optional U, inv_std_var: optional U, input_skip_bias_sum: optional T}
    allowed: {T: [float32, float16, bfloat16], U: float32}
    attrs: {epsilon: *float}
  com.microsoft.nchwc:AveragePool:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: float32}
    attrs:
      {auto_pad: *string, ceil_mode: *int, count_include_pad: *int, dilations: *ints, kernel_shape: {type: ints},
       pads: *ints, strides: *ints}
  com.microsoft.nchwc:Conv:
    inputs: {X: T, W: T, B: optional T, Sum: optional T}
    outputs: {Y: T}
    allowed: {T: float32}
    attrs:
      {activation: *string, activation_params: *floats, auto_pad: *string, dilations: *ints, group: *int,
       kernel_shape: *ints, pads: *ints, strides: *ints}
  com.microsoft.nchwc:GlobalAveragePool:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: float32}
  com.microsoft.nchwc:GlobalMaxPool:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: float32}
  com.microsoft.nchwc:MaxPool:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: float32}
    attrs:
      {auto_pad: *string, ceil_mode: *int, dilations: *ints, kernel_shape: {type: ints}, pads: *ints,
       storage_order: *int, strides: *ints}
  com.microsoft.nchwc:ReorderInput:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: float32}
    attrs: {channels_last: *int}
  com.microsoft.nchwc:ReorderOutput:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: float32}
    attrs: {channels: *int, channels_last: *int}
  com.microsoft.nchwc:Upsample:
    inputs: {X: T}
    outputs: {Y: T}
    allowed: {T: float32}
    attrs: {coordinate_transformation_mode: *string, mode: *string, scales: *ints}
