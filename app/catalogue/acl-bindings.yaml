# Ties the comments of ACL's OpenCL back end, under the names of all three releases, and those of its Neon back end.
# A kernel is held to the types that its own validate() takes, and a .cl kernel to those that it is built for. One that
# ACL never builds is unbound.
format: 1

bindings:
  acl:
    except: acl-cpu-52.3
    folders: [core/CL, runtime/CL, gpu/cl]
    parameters: &parameters
      src: ["@note", input, input_ptr, in_ptr, src_ptr, input_info, inputs_vector, src_vector, srcs_vector, src1, src2, src3, src4, input1, input2, input3, input4, src1_ptr, src2_ptr, src3_ptr, src4_ptr, weights_info, sum, sum_ptr, max, max_ptr, maxo_ptr]
      src0: [input1, src1, in1_ptr, lhs, lhs_ptr, x, x_ptr]
      src1: [input2, src2, in2_ptr, rhs, rhs_ptr, y, y_ptr]
      dst: [output, output_ptr, out_ptr, dst_ptr, outputs, partial_res_ptr, prev_output, prev_res_ptr]
      weights: [weights_ptr, wei_ptr]
      bias: [biases, bias_ptr, biases_ptr, bia_ptr]
      condition: [c, c_ptr]
      mean: mean_ptr
      variance: [var, var_ptr]
      beta: beta_ptr
      gamma: gamma_ptr
      # The tensors of acl-functions.yaml.
      input: ["@note", src, src_ptr, input_ptr, in_ptr, in, input_info, input_squared, in_squared, weights_info, tensor, tensor_ptr]
      output: [dst, d, dst_ptr, output_ptr, out_ptr, out]
      input1: [src1, in1_ptr]
      input2: [src2, in2_ptr]
      biases: [bias, bias_ptr, biases_ptr, bia_ptr]
      a: [src0, input0, lhs, lhs_ptr]
      b: [src1, rhs, rhs_ptr, rhs_img]
      c: [src2, bias_ptr, bia_ptr]
      indices: indices_ptr
      rois: rois_ptr
      axis: axis_ptr
      std: std_ptr
      weight: weight_ptr
      updates: [updates_ptr, upt_ptr]
      boxes: ["@note", input, in_ptr, boxes_ptr, crop_boxes]
      deltas: deltas_ptr
      pred_boxes: pred_boxes_ptr
      U32: [idx, idx_ptr]
      S32: [vector_sum_col, vector_sum_row, sum_col_ptr, sum_row_ptr, result_multipliers_ptr, result_shifts_ptr, block_shape, block_shape_ptr, paddings, paddings_ptr, output_multipliers, output_shifts, output_multipliers_ptr, output_shifts_ptr, dst_multipliers_ptr, dst_shifts_ptr, off, off_ptr, shift]
    entries:
      # Classes that v52.3.0 has operators of their own for. On earlier releases they fall to the entries below.
      - {only: acl-52.3, operators: direct_conv2d, rows: all, names: [CLDirectConvolutionLayer, ClDirectConv2d*, direct_convolution_nchw, direct_convolution_nhwc]}
      - {only: acl-52.3, operators: gemm_conv2d, rows: all, names: [CLGEMMConvolutionLayer, ClGemmConv2d]}
      - {only: acl-52.3, operators: winograd_conv2d, rows: all, names: ["C[Ll]Winograd*", winograd_*]}
      - {only: acl-52.3, operators: indirect_conv2d, rows: all, names: [CLIndirectConvolutionLayer, ClIndirectConv2d, ClIndirectConv2dKernel, indirect_convolution_nhwc], parameters: {S32: indirect_buffer}}
      - {only: acl-52.3, operators: direct_deconv2d, rows: all, names: CLDirectDeconvolutionLayer}
      - {only: acl-52.3, operators: gemm_deconv2d, rows: all, names: CLGEMMDeconvolutionLayer}
      - {only: acl-52.3, operators: gemm_deconv2d, rows: all, also: [{input: S32, weights: same, biases: same, output: same}], names: [CLDeconvolutionReshapeOutputKernel, deconvolution_reshape]}
      - {only: acl-52.3, operators: deconv_upsample, rows: all, names: [CLDeconvolutionLayerUpsample*, deconvolution_upsample]}
      - {only: acl-52.3, operators: im2col, rows: all, names: [ClIm2ColKernel, im2col*]}
      - {only: acl-52.3, operators: col2im, rows: all, names: [ClCol2ImKernel, col2im]}
      - {only: acl-52.3, operators: complex_mul, rows: all, names: &complex-mul [CLComplexPixelWiseMultiplication*, ClComplexMul*, pixelwise_mul_complex]}
      - {only: acl-52.3, operators: depth_convert, rows: all, names: CLDepthConvertLayer}
      - {only: acl-52.3, operators: flatten, rows: all, names: "C[Ll]Flatten*"}
      - {only: acl-52.3, operators: transpose, rows: all, names: ["C[Ll]Transpose", ClTransposeKernel, transpose]}
      - {only: acl-52.3, operators: convert_fc_weights, rows: all, names: ["C[Ll]ConvertFullyConnectedWeights*", convert_fc_weights]}
      - {only: acl-52.3, operators: slice, rows: all, names: CLSlice}

      # Element-wise.
      - {operators: add, rows: all, names: [CLArithmeticAddition, ClAdd]}
      - {operators: sub, rows: all, names: [CLArithmeticSubtraction, ClSub]}
      - {operators: [add, sub], rows: all, names: [ClSaturatedArithmeticKernel, CLSaturatedArithmeticOperationKernel, ClElementwiseKernel, CLElementwiseOperationKernel]}
      - {operators: [add, sub], rows: {src0: [Float, Integer]}, files: elementwise_operation.cl}
      - {operators: [add, sub], rows: {src0: Quantized}, files: elementwise_operation_quantized.cl}
      - {operators: [div, max, min, squared_diff, pow], rows: all, names: [ClArithmeticKernel, CLArithmeticOperationKernel]}
      - {operators: div, rows: all, names: [CLArithmeticDivision, ClElementwiseDivision]}
      - {operators: max, rows: all, names: "C[Ll]ElementwiseMax"}
      - {operators: min, rows: all, names: "C[Ll]ElementwiseMin"}
      - {operators: squared_diff, rows: all, names: "C[Ll]ElementwiseSquaredDiff"}
      - {operators: pow, rows: all, names: "C[Ll]ElementwisePower"}
      - {operators: mul, rows: all, names: [CLPixelWiseMultiplication, CLPixelWiseMultiplicationKernel, ClMul, ClMulKernel]}
      - {operators: mul, rows: {src0: F32}, names: *complex-mul, only: acl-19.05}
      - {operators: mul, rows: {src0: Float}, names: *complex-mul}
      - {operators: mul, rows: {dst: [Float, Integer]}, names: pixelwise_mul_float, parameters: {F32: scale}}
      - {operators: mul, rows: {dst: Integer}, names: pixelwise_mul_int, parameters: {S32: scale}}
      - {operators: mul, rows: {dst: Quantized}, names: pixelwise_mul_quantized, parameters: {F32: scale}}
      - {operators: compare, rows: {src0: Quantized}, files: comparisons.cl, names: DEFINE_KERNEL_QUANTIZED}
      - {operators: compare, rows: {src0: [All, -Quantized]}, files: comparisons.cl}
      - {operators: compare, rows: all, names: CLComparison*}
      - {operators: logical_and, rows: all, names: [CLLogicalAnd, ClLogicalAnd]}
      - {operators: logical_or, rows: all, names: [CLLogicalOr, ClLogicalOr]}
      - {operators: [logical_and, logical_or], rows: all, names: ClLogicalBinaryKernel}
      - {operators: logical_not, rows: all, names: [CLLogicalNot, ClLogicalNot]}
      # The bitwise functions have no validate(). Their kernels assert the types that the logical ones take.
      - {operators: logical_not, rows: all, names: [CLBitwiseNot, bitwise_not]}
      - {operators: logical_and, rows: all, names: [CLBitwise*, bitwise_*], parameters: &first-as-source {src0: src}}
      - {operators: rsqrt, rows: all, names: [CLRsqrtLayer, ClRsqrt]}
      - {operators: exp, rows: all, names: [CLExpLayer, ClExp]}
      - {operators: neg, rows: all, names: [CLNegLayer, ClNeg]}
      - {operators: sin, rows: all, names: [CLSinLayer, ClSin]}
      - {operators: log, rows: all, names: [CLLogLayer, ClLog]}
      - {operators: abs, rows: all, names: [CLAbsLayer, ClAbs]}
      - {operators: round, rows: all, names: [CLRoundLayer, ClRound]}
      - {operators: [rsqrt, exp, neg, sin, log, abs, round, logical_not], rows: all, names: [ClElementWiseUnaryKernel, CLElementWiseUnaryLayerKernel]}
      - {operators: [neg, logical_not], rows: all, names: elementwise_unary}
      - {operators: rsqrt, rows: {src: Quantized}, names: elementwise_unary_quantized}
      - {operators: floor, rows: all, names: [CLFloor*, ClFloor*, floor_layer]}
      - {operators: activation, rows: all, names: [CLActivationLayer*, ClActivation*]}
      - {operators: activation, rows: {src: Float}, names: activation_layer}
      - {operators: activation, rows: {src: Quantized}, names: activation_layer_quant*}
      - {operators: activation, rows: {src: QASYMM8}, names: activation_layer_*qa8}
      - {operators: prelu, rows: all, names: [CLPReluLayer, ClPRelu]}
      - {operators: select, rows: all, names: [CLSelect*, select_*_rank*]}
      # ClCast refuses this row, and the convolutions call its kernel with it.
      - {operators: cast, rows: all, also: [{src: QSYMM8_PER_CHANNEL, dst: QASYMM8}], names: [ClCastKernel, cast_down]}
      - {operators: cast, rows: all, names: [CLCast, ClCast, CLDepthConvertLayer*, convert_depth_down]}
      - {operators: cast, rows: {src: [All, -F32, -U32, -S32, -U64, -S64], dst: [All, -U8, -S8, -Weights8]}, names: [cast_up, convert_depth_up]}
      - {operators: quantize, rows: all, names: [CLQuantizationLayer*, ClQuantize*, quantization_layer]}
      - {operators: dequantize, rows: all, names: [CLDequantizationLayer*, ClDequantize*]}
      - {operators: dequantize, rows: {src: [All, -QSYMM8_PER_CHANNEL]}, names: dequantization_layer}
      - {operators: dequantize, rows: {src: QSYMM8_PER_CHANNEL}, names: dequantization_layer_per_channel_*}

      # Convolutions and products.
      - {operators: conv2d, rows: all, names: [CLConvolutionLayer, ClConv2d, CLGEMMConvolutionLayer, ClGemmConv2d, "C[Ll]Im2ColKernel", "C[Ll]Col2ImKernel", im2col*, col2im]}
      - {operators: conv2d, rows: &per-tensor {weights: [Float, Asymmetric8]}, names: [CLDirectConvolutionLayer, CLDirectConvolutionLayerKernel, ClDirectConv2d*, direct_convolution_nchw, direct_convolution_nhwc]}
      - {operators: conv2d, rows: {weights: Asymmetric8}, names: direct_convolution_*quantized}
      - {operators: conv2d, rows: {src: F32}, names: "direct_convolution?x?_f32_bifrost"}
      - {operators: conv2d, rows: {src: Float}, names: [ClIndirectConv2dAddressPrecalculationKernel, indirect_convolution_address_precalculation], parameters: {S32: [dst, dst_ptr]}}
      - {operators: conv2d, rows: {src: Float}, names: ["C[Ll]Winograd*", winograd_*, "C[Ll]IndirectConv*", indirect_convolution_nhwc, "direct_convolution?x?", "direct_convolution?x?_nhwc"]}
      - {operators: weights_reshape, rows: all, names: ["C[Ll]WeightsReshapeKernel", reshape_to_columns], parameters: &weights-as-source {weights: [src, input, src_ptr]}}
      - {operators: weights_reshape, rows: {weights: [Float, Asymmetric8, QSYMM8_PER_CHANNEL]}, names: CLConvolutionLayerReshapeWeights*, parameters: *weights-as-source}
      - {operators: depthwise_conv2d, rows: all, names: [CLDepthwiseConvolutionLayer, CLDepthwiseConvolutionLayerNativeKernel, CLDepthwiseConvolutionLayerGeneric, "*DepthwiseConvolutionLayer*3x3*", CLDepthwiseIm2ColKernel, depthwise_im2col]}
      - {operators: depthwise_conv2d, rows: {src: F32}, names: [depthwise_convolution_3x3, depthwise_convolution_3x3_*f32]}
      - {operators: depthwise_conv2d, rows: {src: F16}, names: depthwise_convolution_3x3_*f16}
      - {operators: depthwise_conv2d, rows: {src: Float}, names: [dwc_*native_fp_nhwc, depthwise_convolution_3x3_nhwc*]}
      - {operators: depthwise_conv2d, rows: {weights: QASYMM8}, names: dwc_*_qasymm8_*}
      - {operators: depthwise_conv2d, rows: {src: Quantized}, names: dwc_*_quantized*, parameters: {src: "@note", weights: "@note"}}
      - {operators: transpose_conv2d, rows: all, names: [CLDeconvolutionLayer, CLDirectDeconvolutionLayer]}
      - {operators: transpose_conv2d, rows: *per-tensor, names: [CLGEMMDeconvolutionLayer, ClTransposedConvolution*, transposed_convolution_nhwc]}
      - {operators: fully_connected, rows: all, names: [CLFullyConnectedLayer, ClFullyConnected]}
      - {operators: fully_connected, rows: all, names: CLFullyConnectedLayerReshapeWeights*, parameters: {weights: [input, output]}}
      - {operators: matmul, rows: all, names: [CLMatMul, ClMatMul]}
      - {operators: matmul, rows: {src0: Quantized}, names: [ClMatMulLowpNative*, mat_mul_native_quantized_*], parameters: {S32: [bias, bias_ptr]}}
      - {operators: matmul, rows: {src0: Float}, names: [ClMatMulNative*, mat_mul_native_*], parameters: {dst: [bias, bias_ptr]}}

      # Windows, normalization and reductions.
      - {operators: pool2d, rows: all, names: [CLPoolingLayer*, ClPool2d*, ClPooling, ClPoolingKernel, pooling_layer_MxN_nchw], parameters: &pool-indices {U32: [indices, indices_ptr]}}
      - {operators: pool2d, rows: {src: Quantized}, names: pooling_layer_MxN_quantized_*}
      - {operators: pool2d, rows: {src: F32}, names: pooling_layer_2_nchw_indices_fp32, parameters: *pool-indices}
      - {operators: pool2d, rows: {src: F16}, names: pooling_layer_2_nchw_indices_fp16, parameters: *pool-indices}
      - {operators: pool2d, rows: {src: Float}, names: [pooling_layer_2*, pooling_layer_3, pooling_layer_optimized_3, pooling_layer_MxN_nhwc], parameters: *pool-indices}
      - {operators: [softmax, log_softmax], rows: all, names: [CLSoftmaxLayer*, ClSoftmax*, CLLogits1DMaxKernel, softmax_x, softmax_non_x]}
      - {operators: [softmax, log_softmax], rows: {src: Float}, files: softmax_layer.cl, names: softmax_layer_*}
      - {operators: [softmax, log_softmax], rows: {src: Quantized}, names: softmax_layer_max_*_quantized_*, parameters: {S32: [dst_ptr, sum_ptr]}}
      - {operators: [softmax, log_softmax], rows: {src: Quantized}, names: softmax_layer_norm_quantized, parameters: {S32: [src_ptr, sum_ptr]}}
      - {operators: batch_norm, rows: all, names: [CLBatchNormalizationLayer*, batchnormalization_layer_*]}
      - {operators: instance_norm, rows: all, names: [CLInstanceNormalizationLayer*, CLComputeMeanVariance, instance_normalization, compute_mean_var], parameters: {F32: mean_var}}
      - {operators: l2_normalize, rows: all, names: [CLL2NormalizeLayer*, l2_normalize_*]}
      - {operators: resize, rows: {src: Quantized}, names: scale_bilinear_quantized_*}
      - {operators: resize, rows: all, names: [CLScale, CLScaleKernel, ClScale*, scale_nearest_neighbour_*, scale_bilinear_*]}
      - {operators: reduce, rows: all, names: [CLReductionOperation*, reduction_operation_*]}
      - {operators: reduce_mean, rows: all, names: CLReduceMean}
      - {operators: [arg_max, arg_min], rows: all, names: [CLArgMinMaxLayer*, arg_min_max_*]}

      # Movement.
      - {operators: concatenate, rows: {src: [Float, Asymmetric8]}, names: "C[Ll]DepthConcatenate*"}
      - {operators: concatenate, rows: all, names: ["C[Ll]Concatenate*", "C[Ll]WidthConcatenate*", "C[Ll]HeightConcatenate*", "C[Ll]BatchConcatenate*", concatenate, concatenate_*]}
      - {operators: batch_to_space, rows: all, names: [CLBatchToSpaceLayer*, batch_to_space_*]}
      - {operators: space_to_batch, rows: all, names: [CLSpaceToBatchLayer*, space_to_batch_*], parameters: {src: src0, S32: [src1, src2]}}
      - {operators: depth_to_space, rows: all, names: [CLDepthToSpaceLayer*, depth_to_space_*]}
      - {operators: space_to_depth, rows: all, names: [CLSpaceToDepthLayer*, space_to_depth_*]}
      - {operators: channel_shuffle, rows: all, names: [CLChannelShuffleLayer*, channel_shuffle_*]}
      - {operators: stack, rows: all, names: [CLStackLayer*, stack_layer]}
      - {operators: split, rows: all, names: CLSplit}
      - {operators: reshape, rows: all, names: [CLReshapeLayer*, ClReshape*, reshape_layer, "C[Ll]Flatten*", flatten]}
      - {operators: permute, rows: all, names: ["C[Ll]Permute*", permute, "C[Ll]Transpose", "C[Ll]TransposeKernel", transpose, "C[Ll]ConvertFullyConnectedWeights*", convert_fc_weights]}
      - {operators: pad, rows: all, names: [CLPadLayer*, pad_layer_*, CLDeconvolutionLayerUpsample*, deconvolution_upsample]}
      - {operators: strided_slice, rows: all, names: [CLStridedSlice*, CLSlice, strided_slice]}
      - {operators: gather, rows: all, names: [CLGather*, gather]}
      - {operators: tile, rows: all, names: [CLTile*, tile]}

      # ACL's other functions.
      - {operators: gemm, rows: all, names: [CLGEMM, ClGemm, ClGemmMatrixMultiply*, gemm_mm_*]}
      - {operators: gemm_reshape_lhs, rows: all, names: [ClGemmReshapeLhsMatrixKernel, gemm_reshape_lhs_matrix_*]}
      - {operators: gemm_reshape_rhs, rows: all, names: [ClGemmReshapeRhsMatrixKernel, gemm_reshape_rhs_matrix_*]}
      - {operators: gemmlowp, rows: all, names: [CLGEMMLowpMatrixMultiplyCore, ClGemmLowpMatrixMultiplyCore]}
      # The operator converts the symmetric weights of an unsigned product, so its kernels see them only in a signed one.
      - {operators: gemmlowp, rows: {b: Asymmetric8, output: S32}, also: [{a: QASYMM8_SIGNED, b: &symmetric [QSYMM8, QSYMM8_PER_CHANNEL], c: none, output: S32}], names: [ClGemmLowpMatrixMultiplyNativeKernel, gemmlowp_mm_native]}
      - {operators: gemmlowp, rows: {b: Asymmetric8}, also: [{a: QASYMM8_SIGNED, b: *symmetric, c: S32, output: [QASYMM8_SIGNED, S32]}], names: [ClGemmLowpMatrixMultiplyReshapedOnlyRhsKernel, gemmlowp_mm_reshaped_only_rhs_t], parameters: &bias-as-c {c: [bias, biases_ptr]}}
      - {operators: gemmlowp, rows: {b: Asymmetric8}, names: [ClGemmLowpMatrixMultiplyReshapedOnlyRhsMMULKernel, gemmlowp_mm_reshaped_only_rhs_mmul], parameters: *bias-as-c}
      - {operators: gemmlowp, rows: {b: Asymmetric8, output: S32}, names: [ClGemmLowpMatrixMultiplyReshapedKernel, gemmlowp_mm_reshaped_lhs_nt_rhs_t]}
      - {operators: gemmlowp_row_sums, rows: all, names: [ClGemmLowpMatrixAReductionKernel, gemmlowp_matrix_a_reduction*], parameters: &sums {input: [mtx_a, mtx_b], output: [vector_sum_row, vector_sum_col]}}
      - {operators: gemmlowp_column_sums, rows: all, names: [ClGemmLowpMatrixBReductionKernel, gemmlowp_matrix_b_reduction], parameters: *sums}
      - {operators: gemmlowp_output_stage, rows: all, names: [CLGEMMLowpOutputStage, ClGemmLowpOutputStage, ClGemmLowpQuantizeDownInt32ScaleByFixedPointKernel]}
      - {operators: gemmlowp_output_stage, rows: {output: QSYMM16}, names: gemmlowp_output_stage_*_qsymm16}
      - {operators: gemmlowp_output_stage, rows: {output: Asymmetric8}, names: [ClGemmLowpQuantizeDown*, ClGemmLowpOffsetContribution*, gemmlowp_output_stage_*, "*offset_contribution*"], parameters: &product {input: [mm_result, mm_result_ptr]}}
      - {operators: conv3d, rows: all, names: [CLConv3D, ClDirectConv3d*, direct_convolution3d_ndhwc]}
      - {operators: fft_conv2d, rows: all, names: CLFFTConvolutionLayer}
      - {operators: fft2d, rows: all, names: CLFFT2D}
      - {operators: fft1d, rows: all, names: [CLFFT1D, CLFFT*Kernel, fft_*]}
      - {operators: rnn, rows: all, names: CLRNNLayer}
      - {operators: lstm, rows: all, names: CLLSTMLayer, parameters: &lstm {input: [src0-src13, lstm_params], output: dst0-dst3}}
      - {operators: lstm_quantized, rows: all, names: CLLSTMLayerQuantized, parameters: &lstm-quantized {input: src0-src8, cell_bias: src9-src12, cell_state_in: src13, output_state_in: src14, cell_state_out: dst0, output_state_out: dst1}}
      - {operators: qlstm, rows: all, names: CLQLSTMLayer, parameters: &qlstm {input: src0, input_to_cell_weights: src1-src6, cell_bias: src7-src9, cell_state_in: src10, output_state_in: src11, cell_state_out: dst0, output_state_out: dst1-dst2}}
      - {operators: qlstm_normalization, rows: all, names: [CLQLSTMLayerNormalizationKernel, qlstm_layer_normalization]}
      - {operators: pool3d, rows: {input: Quantized}, names: pooling_3d_layer_*_quantized}
      - {operators: pool3d, rows: {input: Float}, names: pooling_3d_layer_*}
      - {operators: pool3d, rows: all, names: [CLPooling3dLayer, ClPool3d*]}
      - {operators: max_unpool, rows: all, names: [CLMaxUnpoolingLayer*, max_unpooling_layer_2]}
      - {operators: lrn, rows: all, names: [CLNormalizationLayer*, normalization_layer_*]}
      - {operators: mean_stddev_norm, rows: all, names: [CLMeanStdDevNormalization*, mean_stddev_normalization]}
      - {operators: normalize_planar_yuv, rows: {input: Quantized}, names: normalize_planar_yuv_layer_q8_*}
      - {operators: normalize_planar_yuv, rows: {input: Float}, names: normalize_planar_yuv_layer_*}
      - {operators: normalize_planar_yuv, rows: all, names: CLNormalizePlanarYUVLayer*}
      - {operators: fuse_batch_norm, rows: all, names: [CLFuseBatchNormalization*, fuse_batchnormalization_layer], parameters: &fused {input_weights: [src, w_ptr], input_bias: b_ptr, bn_mean: mean_ptr, bn_var: var_ptr, bn_beta: beta_ptr, bn_gamma: gamma_ptr, fused_weights: [dst, w_fused_ptr], fused_bias: b_fused_ptr}}
      - {operators: roi_align, rows: {input: Quantized}, names: roi_align_layer_quantized}
      - {operators: roi_align, rows: {input: Float}, names: roi_align_layer}
      - {operators: roi_align, rows: all, names: CLROIAlignLayer*}
      - {operators: roi_pool, rows: all, names: [CLROIPoolingLayer*, roi_pooling_layer]}
      - {operators: crop_resize, rows: all, names: CLCropResize, parameters: &image-as-input {input: input}}
      - {operators: crop, rows: all, names: ["C[Ll]Crop", ClCropKernel, crop_tensor]}
      - {operators: bounding_box_transform, rows: {boxes: Quantized}, names: bounding_box_transform_quantized}
      - {operators: bounding_box_transform, rows: {boxes: Float}, names: bounding_box_transform}
      - {operators: bounding_box_transform, rows: all, names: CLBoundingBoxTransform*}
      - {operators: compute_anchors, rows: {anchors: Quantized}, names: generate_proposals_compute_all_anchors_quantized, parameters: &anchors {anchors: ["@note", input, in_ptr, anchors_ptr], all_anchors: rois_ptr}}
      - {operators: compute_anchors, rows: {anchors: Float}, names: generate_proposals_compute_all_anchors, parameters: *anchors}
      - {operators: compute_anchors, rows: all, names: CLComputeAllAnchorsKernel, parameters: *anchors}
      - {operators: generate_proposals, rows: all, names: CLGenerateProposalsLayer, parameters: &proposals {scores: [input, src0], deltas: src1, anchors: src2, scores_out: dst}}
      - {operators: prior_box, rows: all, names: [CLPriorBoxLayer*, prior_box_layer_nchw, calculate_*min*_nchw], parameters: &first-as-input {input1: input}}
      - {operators: copy, rows: all, names: ["C[Ll]Copy*", copy_tensor]}
      - {operators: fill, rows: all, names: ["C[Ll]Fill", ClFillKernel, memset]}
      - {operators: reorg, rows: all, names: [CLReorgLayer*, reorg_layer_*]}
      - {operators: unstack, rows: all, names: CLUnstack, parameters: &pieces {output_vector: dst}}
      - {operators: reverse, rows: all, names: [CLReverse*, reverse]}
      - {operators: scatter, rows: all, names: ["C[Ll]Scatter*", scatter_*]}
      - {operators: range, rows: {output: Quantized}, names: range_quantized}
      - {operators: range, rows: {output: [All, -Quantized]}, names: range}
      - {operators: range, rows: all, names: CLRange*}

  acl-cpu:
    only: acl-cpu-52.3
    folders: [core/NEON, runtime/NEON, core/CPP, runtime/CPP, runtime/experimental, src/cpu]
    parameters: *parameters
    entries:
      # Element-wise.
      - {operators: add, rows: all, names: [NEArithmeticAddition, CpuAdd, CpuAddKernel], parameters: &from-zero {src1: src1}}
      - {operators: sub, rows: all, names: [NEArithmeticSubtraction, CpuSub, CpuSubKernel], parameters: *from-zero}
      - {operators: mul, rows: all, names: [NEPixelWiseMultiplication, CpuMul, CpuMulKernel]}
      - {operators: complex_mul, rows: all, names: [NEComplexPixelWiseMultiplication, CpuComplexMul*]}
      - {operators: add_mul_add, rows: all, names: NEAddMulAdd, parameters: *first-as-input}
      - {operators: max, rows: all, names: NEElementwiseMax}
      - {operators: min, rows: all, names: NEElementwiseMin}
      - {operators: squared_diff, rows: all, names: NEElementwiseSquaredDiff}
      - {operators: [max, min, squared_diff], rows: all, names: CpuArithmeticKernel, parameters: *from-zero}
      - {operators: div, rows: all, names: ["*ElementwiseDivision", CpuDivisionKernel], parameters: *from-zero}
      - {operators: pow, rows: all, names: ["*ElementwisePower", CpuPowerKernel], parameters: *from-zero}
      - {operators: compare, rows: all, names: ["*ElementwiseComparison*", CpuComparisonKernel], parameters: *from-zero}
      - {operators: [max, min, squared_diff, div, pow, compare], rows: all, names: CpuElementwiseKernel, parameters: *from-zero}
      - {operators: [rsqrt, exp, neg, sin, log, abs, round], rows: all, names: [NEElementwiseUnaryLayer, CpuElementwiseUnary*]}
      - {operators: logical_not, rows: all, names: [NELogicalNot, NEBitwiseNot*]}
      - {operators: logical_or, rows: all, names: NELogicalOr}
      - {operators: logical_and, rows: all, names: [NELogicalAnd, NELogicalKernel, NEBitwise*], parameters: *first-as-source}
      - {operators: floor, rows: all, names: [NEFloor, CpuFloor*]}
      - {operators: activation, rows: all, names: [NEActivationLayer, CpuActivation*]}
      - {operators: prelu, rows: all, names: NEPReluLayer}
      - {operators: select, rows: all, names: NESelect*}
      - {operators: cast, rows: all, names: [NECast, CpuCast*]}
      - {operators: depth_convert, rows: all, names: NEDepthConvertLayer}
      - {operators: quantize, rows: all, names: [NEQuantizationLayer, CpuQuantize*]}
      - {operators: dequantize, rows: all, names: [NEDequantizationLayer, CpuDequantize*]}

      # Convolutions and products.
      - {operators: conv2d, rows: all, names: [NEConvolutionLayer, CpuConv2d]}
      # The class's private methods describe its matrix product, and are unbound.
      - {operators: gemm_conv2d, rows: all, names: [NEGEMMConvolutionLayer, "CpuGemmConv2d::configure", "CpuGemmConv2d::has_opt_impl"]}
      # These three give BFLOAT16 from BFLOAT16 only with weights in a fixed format, which no config states.
      - {operators: matmul, rows: all, also: [{src0: BFLOAT16, src1: same, dst: same}], names: [NEMatMul, CpuMatMul]}
      - {operators: gemm, rows: all, also: [{a: BFLOAT16, b: same, c: same, output: same}], names: [NEGEMM, CpuGemm]}
      - {operators: gemm_direct_conv2d, rows: all, also: [{input: BFLOAT16, weights: same, biases: same, output: same}], names: [NEGEMMConv2d, CpuGemmDirectConv2d]}
      - {operators: direct_conv2d, rows: all, names: [NEDirectConvolutionLayer, CpuDirectConv2d, CpuDirectConv2dKernel]}
      - {operators: winograd_conv2d, rows: all, names: [NEWinogradConvolutionLayer, CpuWinogradConv2d]}
      - {operators: fft_conv2d, rows: all, names: NEFFTConvolutionLayer}
      - {operators: conv3d, rows: all, names: [NEConv3D, CpuDirectConv3d*]}
      - {operators: depthwise_conv2d, rows: all, attrs: {layout: NHWC}, names: CpuDepthwiseConv2d, files: experimental/operators/*}
      - {operators: depthwise_conv2d, rows: all, names: [NEDepthwiseConvolutionLayer*, CpuDepthwiseConv2d*]}
      - {operators: transpose_conv2d, rows: all, names: NEDeconvolutionLayer}
      - {operators: weights_reshape, rows: all, names: CpuWeightsReshapeKernel, parameters: *weights-as-source}
      - {operators: im2col, rows: all, names: CpuIm2ColKernel}
      - {operators: col2im, rows: all, names: [NECol2ImKernel, CpuCol2ImKernel]}
      - {operators: fully_connected, rows: {src: Float}, names: CpuFullyConnected, files: experimental/operators/*}
      - {operators: fully_connected, rows: all, names: [NEFullyConnectedLayer, CpuFullyConnected]}
      - {operators: gemm, rows: {a: Float}, names: [CpuGemmMatrixMultiplyKernel, CpuGemmMatrixAdditionKernel], parameters: {c: src}}
      - {operators: gemm, rows: {a: F32}, names: CpuDynamicGemm*}
      - {operators: gemm_reshape_lhs, rows: all, names: CpuGemmInterleave4x4Kernel}
      - {operators: gemm_reshape_rhs, rows: all, names: CpuGemmTranspose1xWKernel}
      - {operators: gemmlowp, rows: all, names: [NEGEMMLowpMatrixMultiplyCore, CpuGemmLowpMatrixMultiplyCore]}
      - {operators: gemmlowp_row_sums, rows: all, names: CpuGemmLowpMatrixAReductionKernel}
      - {operators: gemmlowp_column_sums, rows: all, names: CpuGemmLowpMatrixBReductionKernel}
      - {operators: gemmlowp_output_stage, rows: all, names: [NEGEMMLowpOutputStage, CpuGemmLowpOutputStage]}
      - {operators: gemmlowp_output_stage, rows: {output: QSYMM16}, names: CpuGemmLowpQuantizeDownInt32ToInt16*}
      - {operators: gemmlowp_output_stage, rows: {output: QASYMM8_SIGNED}, names: CpuGemmLowpQuantizeDownInt32ToInt8*}
      - {operators: gemmlowp_output_stage, rows: {output: QASYMM8}, names: CpuGemmLowpQuantizeDownInt32ToUint8*}
      - {operators: gemmlowp_output_stage, rows: {output: Asymmetric8}, names: [CpuGemmLowpQuantizeDownInt32ScaleKernel, CpuGemmLowpOffsetContributionOutputStageKernel], parameters: *product}
      - {operators: gemmlowp_output_stage, rows: {output: Asymmetric8}, also: [{input: Float, bias: same, output: same}], names: CpuDirectConv2dOutputStageKernel}
      - {operators: fft2d, rows: all, names: NEFFT2D}
      - {operators: fft1d, rows: all, names: [NEFFT1D, NEFFT*Kernel]}
      - {operators: rnn, rows: all, names: NERNNLayer}
      - {operators: lstm, rows: all, names: NELSTMLayer, parameters: *lstm}
      - {operators: lstm_quantized, rows: all, names: NELSTMLayerQuantized, parameters: *lstm-quantized}
      - {operators: qlstm, rows: all, names: NEQLSTMLayer, parameters: *qlstm}
      - {operators: qlstm_normalization, rows: all, names: NEQLSTMLayerNormalizationKernel}

      # Windows, normalization and reductions.
      - {operators: pool2d, rows: all, names: [NEPoolingLayer, CpuPool2d*], parameters: *pool-indices}
      - {operators: pool3d, rows: all, names: [NEPooling3dLayer, CpuPool3d*]}
      - {operators: max_unpool, rows: all, names: [NEMaxUnpoolingLayer, CpuMaxUnpooling*]}
      - {operators: resize, rows: all, names: [NEScale, CpuScale*], parameters: {F32: [dx, dy], S32: offsets}}
      - {operators: [softmax, log_softmax], rows: all, names: [NESoftmaxLayer*, CpuSoftmax*]}
      - {operators: batch_norm, rows: all, names: NEBatchNormalizationLayer*}
      - {operators: fuse_batch_norm, rows: all, names: NEFuseBatchNormalization*, parameters: *fused}
      - {operators: instance_norm, rows: all, names: NEInstanceNormalizationLayer*}
      - {operators: l2_normalize, rows: all, names: NEL2NormalizeLayer*}
      - {operators: lrn, rows: all, names: [NENormalizationLayer*, normalize_float]}
      - {operators: mean_stddev_norm, rows: all, names: [NEMeanStdDevNormalizationLayer, CpuMeanStdDevNormalization*]}
      - {operators: reduce, rows: all, names: NEReductionOperation}
      - {operators: [reduce, arg_max, arg_min], rows: {dst: [All, -S64]}, names: NEReductionOperationKernel}
      - {operators: reduce_mean, rows: all, names: NEReduceMean}
      # Its configure() casts the result to S64, as ACL's own tests ask, although its validate() does not know.
      - {operators: [arg_max, arg_min], rows: all, also: [{src: [Float, Asymmetric8, S32], dst: S64}], names: NEArgMinMaxLayer}

      # Detection.
      - {operators: roi_align, rows: all, names: NEROIAlignLayer*}
      - {operators: roi_pool, rows: all, names: NEROIPoolingLayer*}
      - {operators: crop_resize, rows: all, names: [NECropResize, NECropKernel], parameters: *image-as-input}
      # Its validate() compares pred_boxes with the wrong input, so the quantized row passes only if that is left empty.
      - {operators: bounding_box_transform, rows: {boxes: Float}, also: [{boxes: QASYMM16, deltas: QASYMM8, pred_boxes: same}], names: NEBoundingBoxTransform*}
      - {operators: compute_anchors, rows: all, names: NEComputeAllAnchorsKernel, parameters: *anchors}
      - {operators: generate_proposals, rows: all, names: NEGenerateProposalsLayer, parameters: *proposals}
      - {operators: prior_box, rows: all, names: NEPriorBoxLayer*, parameters: *first-as-input}
      - {operators: detection_post_process, rows: all, names: [NEDetectionPostProcessLayer, CPPDetectionPostProcessLayer], parameters: {input_box_encoding: src0-src2, input_class_score: input_score, output_boxes: dst0-dst3}}
      - {operators: detection_output, rows: all, names: CPPDetectionOutputLayer, parameters: {input_loc: input}}
      - {operators: non_max_suppression, rows: all, names: CPPNonMaximumSuppression*, parameters: {bboxes: input_bboxes, scores: input_scores, indices: output_indices}}
      - {operators: in_top_k, rows: all, names: CPPTopKV*}

      # Movement.
      - {operators: concatenate, rows: {src: [Float, Asymmetric8]}, names: CpuConcatenateDepthKernel}
      - {operators: concatenate, rows: all, names: [NEConcatenateLayer, CpuConcatenate*]}
      - {operators: batch_to_space, rows: all, names: NEBatchToSpaceLayer*}
      - {operators: space_to_batch, rows: all, names: NESpaceToBatchLayer*, parameters: {src: src0, S32: [src1, src2]}}
      - {operators: depth_to_space, rows: all, names: NEDepthToSpaceLayer*}
      - {operators: space_to_depth, rows: all, names: NESpaceToDepthLayer*}
      - {operators: channel_shuffle, rows: all, names: NEChannelShuffleLayer*}
      - {operators: reorg, rows: all, names: NEReorgLayer*}
      - {operators: reorder, rows: all, names: NEReorder*}
      - {operators: stack, rows: all, names: NEStackLayer*}
      - {operators: unstack, rows: all, names: NEUnstack, parameters: *pieces}
      - {operators: split, rows: all, names: [NESplit, CPPSplit]}
      - {operators: copy, rows: all, names: [NECopy, CpuCopy*]}
      - {operators: reshape, rows: all, names: [NEReshapeLayer, CpuReshape*]}
      - {operators: flatten, rows: all, names: [NEFlattenLayer, CpuFlatten]}
      - {operators: permute, rows: all, names: [NEPermute, CpuPermute*]}
      - {operators: transpose, rows: all, names: [NETranspose, CpuTranspose*]}
      - {operators: convert_fc_weights, rows: all, names: [NEConvertFullyConnectedWeights, CpuConvertFullyConnectedWeights*]}
      - {operators: pad, rows: all, names: NEPadLayer*}
      - {operators: strided_slice, rows: all, names: NEStridedSlice*}
      - {operators: slice, rows: all, names: NESlice}
      - {operators: gather, rows: all, names: NEGather*}
      - {operators: scatter, rows: all, names: [NEScatter, CpuScatter*]}
      - {operators: reverse, rows: all, names: NEReverse*}
      - {operators: tile, rows: all, names: NETile*}
      - {operators: range, rows: all, names: NERange*}
