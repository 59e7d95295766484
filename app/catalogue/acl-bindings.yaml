# Ties the comments of ACL's OpenCL back end, under the names of all three releases.
# A .cl kernel takes the types that it is built for, and one that ACL never builds is unbound.
format: 1

bindings:
  acl:
    folders: [core/CL, runtime/CL, gpu/cl]
    parameters:
      src: ["@note", input, input_ptr, in_ptr, src_ptr, input_info, inputs_vector, src_vector, src1, src2, src3, src4, input1, input2, input3, input4, src1_ptr, src2_ptr, src3_ptr, src4_ptr, weights_info, sum, sum_ptr, max, max_ptr, maxo_ptr]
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
      S32: [block_shape, block_shape_ptr, paddings, paddings_ptr, output_multipliers, output_shifts, output_multipliers_ptr, output_shifts_ptr, dst_multipliers_ptr, dst_shifts_ptr, off, off_ptr, shift]
    entries:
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
      - {operators: mul, rows: {src0: F32}, names: &complex-mul [CLComplexPixelWiseMultiplication*, ClComplexMul*, pixelwise_mul_complex], only: acl-19.05}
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
      - {operators: rsqrt, rows: all, names: [CLRsqrtLayer, ClRsqrt]}
      - {operators: exp, rows: all, names: [CLExpLayer, ClExp]}
      - {operators: neg, rows: all, names: [CLNegLayer, ClNeg]}
      - {operators: sin, rows: all, names: [CLSinLayer, ClSin]}
      - {operators: log, rows: all, names: [CLLogLayer, ClLog]}
      - {operators: abs, rows: all, names: [CLAbsLayer, ClAbs]}
      - {operators: round, rows: all, names: [CLRoundLayer, ClRound]}
      - {operators: [rsqrt, exp, neg, sin, log, abs, round, logical_not], rows: all, names: [ClElementWiseUnaryKernel, CLElementWiseUnaryLayerKernel]}
      - {operators: [neg, logical_not], rows: all, names: elementwise_unary}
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
      - {operators: gather, rows: all, names: [CLGather*, gather], parameters: {indices: indices_ptr}}
      - {operators: tile, rows: all, names: [CLTile*, tile]}
