# Small valid nodes, for what ONNX's own node cases leave out. A key is an operand or an attribute. An operand is its
# shape, or {data: ...} for a constant; a variadic one is a list of these. Types are the commonest that are allowed.

AveragePool: &pools
  - {X: [1, 2, 4, 4, 4, 4], kernel_shape: [2, 2, 2, 2]}
  - {X: [1, 2, 6], kernel_shape: [2], strides: [2], pads: [1, 1]}
LpPool: *pools
MaxPool: *pools
GlobalAveragePool: &global-pools [{X: [1, 2, 4]}, {X: [1, 2, 3, 3, 3]}, {X: [1, 2, 2, 2, 2, 2]}]
GlobalLpPool: *global-pools
GlobalMaxPool: *global-pools
MaxRoiPool: [{X: [1, 2, 4, 4], rois: {data: [[0, 0, 0, 2, 2]]}, pooled_shape: [2, 2]}]
Conv: &convolutions
  - {X: [1, 2, 5], W: [2, 2, 3], B: [2]}
  - {X: [1, 4, 5, 5], W: [4, 1, 3, 3], group: 4, dilations: [2, 2]}
  - {X: [1, 2, 4, 4, 4], W: [2, 2, 2, 2, 2]}
  - {X: [1, 2, 3, 3, 3, 3], W: [2, 2, 2, 2, 2, 2]}
  - {X: [1, 2, 7, 7], W: [2, 2, 3, 3], auto_pad: SAME_UPPER, dilations: [2, 2]}
  - {X: [1, 2, 7, 7], W: [2, 2, 3, 3], auto_pad: SAME_LOWER, dilations: [1, 1]}
  - {X: [1, 2, 7, 7], W: [2, 2, 3, 3], auto_pad: VALID}
ConvTranspose: *convolutions
ConvInteger:
  - {x: [1, 2, 4, 4], w: [3, 2, 2, 2], x_zero_point: [], w_zero_point: []}
  - {x: [1, 2, 5], w: [3, 2, 2]}
  - {x: [1, 2, 4, 4], w: [3, 2, 2, 2], auto_pad: SAME_UPPER, dilations: [2, 2]}
QLinearConv: &quantized-convolutions
  - &quantized-convolution
    {x: [1, 2, 4, 4], w: [3, 2, 2, 2], B: [3], x_scale: [], x_zero_point: [], w_scale: [], w_zero_point: [], y_scale: [], y_zero_point: []}
  - {<<: *quantized-convolution, w_scale: [3], w_zero_point: [3]}
  - {<<: *quantized-convolution, auto_pad: SAME_UPPER, dilations: [2, 2]}
  - {<<: *quantized-convolution, x: [1, 2, 5], w: [3, 2, 2]}
MatMulInteger:
  - {A: [2, 3], B: [3, 4], a_zero_point: [], b_zero_point: []}
  - {A: [2, 3], B: [3, 4], a_zero_point: [2], b_zero_point: [4]}
QLinearMatMul:
  - &quantized-product {a: [2, 3], b: [3, 4], a_scale: [], a_zero_point: [], b_scale: [], b_zero_point: [], y_scale: [], y_zero_point: []}
  - {<<: *quantized-product, b_scale: [4], b_zero_point: [4]}
  - {<<: *quantized-product, a_scale: [2], a_zero_point: [2]}
BatchNormalization: [{X: [2, 3], scale: [3], B: [3], input_mean: [3], input_var: [3]}]
GroupNormalization: [{X: [1, 2, 3], scale: [2], bias: [2], num_groups: 2}]
DepthToSpace: [{input: [1, 4, 2, 2], blocksize: 2}]
RoiAlign: [{X: [1, 1, 4, 4], rois: [1, 4], batch_indices: [1]}]
Resize:
  - {X: [1, 1, 2, 2], roi: {data: []}, scales: {data: [1, 1, 2, 2]}}
  - {X: [1, 1, 2, 2], roi: {data: []}, scales: {data: []}, sizes: {data: [1, 1, 3, 3]}}
  - {X: [1, 2, 2, 2], scales: {data: [1, 2, 2, 2]}, mode: linear}
  - {X: [1, 1, 4], scales: {data: [1, 1, 2]}, mode: linear}
  - {X: [1, 1, 2, 2, 2], scales: {data: [1, 1, 2, 2, 2]}, mode: cubic}
Constant: [{value: {dtype: float32, shape: [1], data: [1]}}]
StringNormalizer: [{X: [2], locale: C.UTF-8, case_change_action: LOWER}]
DFT: [{input: [1, 4, 1], dft_length: {data: 4}}]
OptionalHasElement: [{input: [2]}]
Multinomial: [{input: [2, 3]}]
RandomNormal: &random [{shape: [2, 3]}]
RandomUniform: *random
RandomNormalLike: &random-like [{input: [2, 3]}]
RandomUniformLike: *random-like
If: [{cond: [], outputs: [[]]}]
Loop: [{M: {data: 2}, cond: [], v_initial: [[2]], v_final_and_scan_outputs: [[2]]}]
Scan: [{initial_state_and_scan_inputs: [[1, 2], [1, 3, 2]], final_state_and_scan_outputs: [[], []], num_scan_inputs: 1}]
SimplifiedLayerNormalization: [{X: [2, 4], scale: [4], inv_std_var: []}, {X: [2, 4], scale: [4]}]

com.microsoft:QuantizeLinear: [{x: [2, 4], y_scale: [], y_zero_point: []}, {x: [2, 4], y_scale: [4], y_zero_point: [4], axis: 1}]
com.microsoft:DequantizeLinear: [{x: [2, 4], x_scale: [], x_zero_point: []}, {x: [2, 4], x_scale: [4], x_zero_point: [4], axis: 1}]
com.microsoft:QLinearAdd: &quantized-binary
  - {A: [2, 3], B: [3], A_scale: [], A_zero_point: [], B_scale: [], B_zero_point: [], C_scale: [], C_zero_point: []}
com.microsoft:QLinearMul: *quantized-binary
com.microsoft:QLinearLeakyRelu: &quantized-unary [{X: [2, 3], X_scale: [], X_zero_point: [], Y_scale: [], Y_zero_point: []}]
com.microsoft:QLinearSigmoid: *quantized-unary
com.microsoft:QLinearSoftmax: [{X: [2, 3], X_scale: [], x_zero_point: [], y_scale: [], y_zero_point: [], opset: 13}]
com.microsoft:QLinearGlobalAveragePool: [&quantized-pool {X: [1, 2, 4, 4], x_scale: [], x_zero_point: [], y_scale: [], y_zero_point: []}]
com.microsoft:QLinearAveragePool: [{<<: *quantized-pool, kernel_shape: [2, 2]}]
com.microsoft:QLinearConcat: [{Y_scale: [], Y_zero_point: [], inputs: [[2, 3], [], []], axis: 0}]
com.microsoft:QLinearWhere:
  - {condition: [2, 3], X: [2, 3], Y: [2, 3], x_scale: [], x_zero_point: [], y_scale: [], y_zero_point: [], z_scale: [], z_zero_point: []}
com.microsoft:QLinearConv: *quantized-convolutions
com.microsoft:NhwcMaxPool: [{x: [1, 4, 4, 2], kernel_shape: [2, 2]}]
com.microsoft:QGemm:
  - &quantized-gemm {A: [2, 3], B: [3, 4], C: [4], a_scale: [], a_zero_point: [], b_scale: [], b_zero_point: []}
  - {<<: *quantized-gemm, y_scale: [], y_zero_point: [], Y: {dtype: uint8}}
com.microsoft:DynamicQuantizeMatMul: [{A: [2, 3], B: [3, 4], b_scale: [], b_zero_point: [], bias: [4]}]
com.microsoft:MatMulIntegerToFloat: [{A: [2, 3], B: [3, 4], a_scale: [], b_scale: [], a_zero_point: [], b_zero_point: [], bias: [4]}]
com.microsoft:MatMulNBits:
  - {A: [2, 32], B: [4, 1, 16], scales: [4, 1], K: 32, N: 4, bits: 4, block_size: 32}
  - {A: [2, 32], B: [4, 1, 32], scales: [4, 1], K: 32, N: 4, bits: 8, block_size: 32}
  - {A: [2, 32], B: [4, 1, 8], scales: [4, 1], K: 32, N: 4, bits: 2, block_size: 32}
  - {A: [2, 32], B: [4, 1, 16], scales: [4, 1], zero_points: [4, 1], g_idx: {data: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}, bias: [4], K: 32, N: 4, bits: 4, block_size: 32}
com.microsoft:MatMulBnb4: [{A: [2, 16], B: [32], absmax: [4], K: 16, N: 4, block_size: 16, quant_type: 1}]
com.microsoft:GatherBlockQuantized: [{data: [4, 16], indices: [2], scales: [4, 1], block_size: 32, gather_axis: 0, quantize_axis: 1}]
com.microsoft:DynamicQuantizeLSTM:
  - {X: [2, 1, 3], W: [1, 3, 8], R: [1, 2, 8], sequence_lens: [1], W_scale: [1], W_zero_point: [1], R_scale: [1], R_zero_point: [1], hidden_size: 2, Y: []}
com.microsoft:QAttention: [{input: [1, 2, 4], weight: [4, 12], bias: [12], input_scale: [], weight_scale: [], mask_index: [1, 2], num_heads: 2}]
com.microsoft:QEmbedLayerNormalization:
  - {input_ids: [1, 2], word_embedding_quant: [3, 4], position_embedding_quant: [3, 4], gamma_quant: [4], beta_quant: [4],
     word_embedding_scale: [], position_embedding_scale: [], gamma_scale: [], beta_scale: [],
     word_embedding_zero_point: [], position_embedding_zero_point: [], gamma_zero_point: [], beta_zero_point: []}

com.microsoft:Attention: [{input: [1, 2, 4], weights: [4, 12], bias: [12], mask_index: [1, 2], num_heads: 2}]
com.microsoft:MultiHeadAttention:
  - &attention {query: [1, 2, 4], key: [1, 2, 4], value: [1, 2, 4], bias: [12], key_padding_mask: [1, 2], num_heads: 2}
  - {<<: *attention, qk: []}
  - {query: [1, 2, 8], key: [1, 2, 8], value: [1, 2, 8], attention_bias: [1, 2, 2, 2], num_heads: 2}
com.microsoft:GroupQueryAttention:
  - {query: [1, 2, 16], key: [1, 2, 8], value: [1, 2, 8], past_key: [1, 1, 2, 8], past_value: [1, 1, 2, 8], seqlens_k: {data: [1]},
     total_sequence_length: {data: [2]}, num_heads: 2, kv_num_heads: 1, present_key: [], present_value: []}
  - {query: [1, 2, 32], key: [1, 2, 16], value: [1, 2, 16], past_key: [1, 1, 2, 16], past_value: [1, 1, 2, 16], seqlens_k: {data: [1]},
     total_sequence_length: {data: [2]}, num_heads: 2, kv_num_heads: 1, present_key: [], present_value: [], softcap: 0.0}
com.microsoft:RotaryEmbedding: [{input: [1, 2, 8], position_ids: [1, 2], cos_cache: [4, 2], sin_cache: [4, 2]}]
com.microsoft:EmbedLayerNormalization:
  - {input_ids: [1, 2], word_embedding: [3, 4], position_embedding: [3, 4], gamma: [4], beta: [4], mask: [1, 2], mask_index: []}
com.microsoft:SkipLayerNormalization: &skip [{input: [1, 2, 4], skip: [1, 2, 4], gamma: [4], bias: [4]}]
com.microsoft:SkipSimplifiedLayerNormalization: *skip
com.microsoft:Gelu: &unary [{X: [2, 3]}]
com.microsoft:QuickGelu: *unary
com.microsoft:FastGelu: [{X: [2, 3], bias: [3]}]
com.microsoft:BiasGelu: [{A: [2, 3], B: [3]}]
com.microsoft:FusedConv: [{X: [1, 2, 4, 4], W: [3, 2, 2, 2], B: [3], activation: Relu}]
com.microsoft:FusedGemm: [{A: [2, 3], B: [3, 4], C: [4], activation: Relu}]
com.microsoft:FusedMatMul: [{A: [2, 3], B: [3, 4]}]

com.microsoft.nchwc:ReorderInput: &blocked [{X: [1, 16, 4, 4]}]
com.microsoft.nchwc:ReorderOutput: [{X: [1, 16, 4, 4], channels: 16}]
com.microsoft.nchwc:Conv: [{X: [1, 16, 4, 4], W: [16, 16, 1, 1], B: [16]}]
com.microsoft.nchwc:MaxPool: &blocked-pools [{X: [1, 16, 4, 4], kernel_shape: [2, 2]}]
com.microsoft.nchwc:AveragePool: *blocked-pools
com.microsoft.nchwc:GlobalMaxPool: *blocked
com.microsoft.nchwc:GlobalAveragePool: *blocked
com.microsoft.nchwc:Upsample: [{X: [1, 16, 4, 4], scales: [1, 1, 2, 2]}]

com.microsoft:BiasAdd: [{X: [1, 2, 8], bias: [8], skip: [1, 2, 8]}]
com.microsoft:BiasSplitGelu: [{X: [1, 2, 8], bias: [8]}]
com.microsoft:CausalConvWithState: [{input: [1, 4, 3], weight: [4, 1, 2], bias: [4], past_state: [1, 4, 1], activation: silu}]
com.microsoft:LinearAttention:
  - {query: [1, 2, 8], key: [1, 2, 8], value: [1, 2, 8], past_state: [1, 2, 4, 4], decay: [1, 2, 2], beta: [1, 2, 2], q_num_heads: 2, kv_num_heads: 2}
com.microsoft:MatMulNBitsMlp:
  - {A: [1, 1, 32], norm_scale: [32], gate_B: [8, 1, 16], gate_scales: [8, 1], up_B: [8, 1, 16], up_scales: [8, 1], K: 32, N: 8, bits: 4, block_size: 32, activation: silu}
com.microsoft:MatMulNBitsQkv:
  - {A: [1, 1, 32], norm_scale: [32], q_B: [8, 1, 16], q_scales: [8, 1], k_B: [8, 1, 16], k_scales: [8, 1], v_B: [8, 1, 16], v_scales: [8, 1],
     K: 32, Nq: 8, Nkv: 8, bits: 4, block_size: 32}
com.microsoft:QMoE:
  - {input: [2, 32], router_probs: [2, 2], fc1_experts_weights: [2, 64, 16], fc1_scales: [2, 64], fc2_experts_weights: [2, 32, 16], fc2_scales: [2, 32],
     k: 1, activation_type: swiglu, swiglu_fusion: 1, expert_weight_bits: 4}
com.microsoft:MoE:
  - {input: [2, 8], router_probs: [2, 2], fc1_experts_weights: [2, 16, 8], fc2_experts_weights: [2, 8, 8], k: 1, activation_type: swiglu, swiglu_fusion: 1}
