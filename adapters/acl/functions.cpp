// The functions of catalogue/acl-functions.yaml. What an operator there has no attribute for gets an ordinary value.
#include "call.h"
#include FUNCTIONS
#include "arm_compute/function_info/ScatterInfo.h"
#include "arm_compute/runtime/CPP/CPPFunctions.h"
#include "arm_compute/runtime/FunctionDescriptors.h"

using namespace arm_compute;

namespace {
const ActivationLayerInfo tanh_activation(ActivationFunction::TANH, 1, 1);

GEMMLowpOutputStageInfo output_stage(const ITensorInfo *output, size_t scales) {
    GEMMLowpOutputStageInfo stage;
    stage.type = GEMMLowpOutputStageType::QUANTIZE_DOWN_FIXEDPOINT;
    stage.output_data_type = output->data_type();
    stage.gemmlowp_min_bound = 0;
    stage.gemmlowp_max_bound = 127;
    stage.is_quantized_per_channel = scales > 1;
    stage.gemmlowp_multipliers.assign(scales, 1 << 30);
    stage.gemmlowp_shifts.assign(scales, 0);
    return stage;
}

Status gemmlowp(Call &c) {
    GEMMInfo info;
    auto stage = output_stage(c["output"], c["b"]->quantization_info().scale().size());
    if (!c["output"]->quantization_info().empty()) info.set_gemmlowp_output_stage(stage);
    return ACL(GEMMLowpMatrixMultiplyCore)::validate(c["a"], c["b"], c.optional("c"), c["output"], info);
}

#define GATE_WEIGHTS(from) c[from "_to_forget_weights"], c[from "_to_cell_weights"], c[from "_to_output_weights"]
#define GATE_BIASES c["forget_gate_bias"], c["cell_bias"], c["output_gate_bias"]
#define QUANTIZED_STATES c["cell_state_in"], c["output_state_in"], c["cell_state_out"], c["output_state_out"]

Status lstm(Call &c) {
    return ACL(LSTMLayer)::validate(c["input"], GATE_WEIGHTS("input"), GATE_WEIGHTS("recurrent"), GATE_BIASES, c["output_state_in"],
        c["cell_state_in"], c["scratch_buffer"], c["output_state_out"], c["cell_state_out"], c["output"], LSTMParams<ITensorInfo>(), tanh_activation);
}

Status qlstm(Call &c) {
    LSTMParams<ITensorInfo> params;
    params.set_matmul_scale_params(0.007f, 0.007f, 0.007f, 0.007f).set_hidden_state_params(0, 0.007f);
    return ACL(QLSTMLayer)::validate(c["input"], GATE_WEIGHTS("input"), GATE_WEIGHTS("recurrent"), GATE_BIASES, QUANTIZED_STATES, c["output"], params);
}

Status lstm_quantized(Call &c) {
    return ACL(LSTMLayerQuantized)::validate(c["input"], c["input_to_input_weights"], GATE_WEIGHTS("input"),
        c["recurrent_to_input_weights"], GATE_WEIGHTS("recurrent"), c["input_gate_bias"], GATE_BIASES, QUANTIZED_STATES);
}

Status slice(Call &c) {
    Coordinates starts, ends;
    for (size_t i = 0; i < c["input"]->num_dimensions(); ++i) {
        starts.set(i, c.integer("starts", c.rank("input") - 1 - i));
        ends.set(i, c.integer("ends", c.rank("input") - 1 - i));
    }
    return ACL(Slice)::validate(c["input"], c["output"], starts, ends);
}

// These write into one tensor, which the matrix calls both input and output.
ITensorInfo *in_place(Call &c) {
    if (c["input"]->data_type() != c["output"]->data_type()) throw std::invalid_argument("input and output are one tensor");
    return c["output"];
}

ITensorInfo *channels_last(ITensorInfo *tensor, DataLayout layout) { return tensor ? &tensor->set_data_layout(layout) : nullptr; }
ITensorInfo *image(ITensorInfo *tensor) { return channels_last(tensor, DataLayout::NHWC); }
ITensorInfo *volume(ITensorInfo *tensor) { return channels_last(tensor, DataLayout::NDHWC); }
Coordinates2D corner(Call &c) { return {c.integer("size", 1), c.integer("size", 0)}; }
ROIPoolingLayerInfo pooled(Call &c) { return ROIPoolingLayerInfo(c.integer("size", 1), c.integer("size", 0), 1); }
}  // namespace

#define UNARY(name, function, ...) ASK(name, function::validate(c["input"], c["output"], ##__VA_ARGS__))
#define FILTER(name, function, ...) ASK(name, function::validate(c["input"], c["weights"], c.optional("biases"), c["output"], __VA_ARGS__))

const Table functions = {
    {"gemmlowp", gemmlowp}, {"lstm", lstm}, {"qlstm", qlstm}, {"lstm_quantized", lstm_quantized}, {"slice", slice},
    ASK("gemm", ACL(GEMM)::validate(c["a"], c["b"], c.optional("c"), c["output"], c.number("alpha"), c.number("beta"))),
    ASK("gemmlowp_output_stage", ACL(GEMMLowpOutputStage)::validate(c["input"], c.optional("bias"), c["output"], output_stage(c["output"], 1))),
    ASK("rnn", ACL(RNNLayer)::validate(c["input"], c["weights"], c["recurrent_weights"], c["bias"], c["hidden_state"], c["output"], tanh_activation)),
    ASK("fft1d", ACL(FFT1D)::validate(c.complex("input"), c.complex("output"), FFT1DInfo())),
    ASK("fft2d", ACL(FFT2D)::validate(c.complex("input"), c.complex("output"), FFT2DInfo())),
    ASK("complex_mul", ACL(ComplexPixelWiseMultiplication)::validate(c.complex("input1"), c.complex("input2"), c.complex("output"))),
    FILTER("direct_conv2d", ACL(DirectConvolutionLayer), c.pad_stride()),
    FILTER("gemm_conv2d", ACL(GEMMConvolutionLayer), c.pad_stride()),
    FILTER("winograd_conv2d", ACL(WinogradConvolutionLayer), c.pad_stride(), ActivationLayerInfo(), c.integer("fast_math")),
    FILTER("fft_conv2d", ACL(FFTConvolutionLayer), c.pad_stride(), ActivationLayerInfo(), c.integer("fast_math")),
    ASK("conv3d", ACL(Conv3D)::validate(volume(c["input"]), volume(c["weights"]), c.optional("biases"), volume(c["output"]), Conv3dInfo())),
    ASK("pool3d", ACL(Pooling3dLayer)::validate(volume(c["input"]), volume(c["output"]), Pooling3dLayerInfo(PoolingType::MAX, c.integer("window")))),
    ASK("max_unpool", ACL(MaxUnpoolingLayer)::validate(c["input"], c["indices"], c["output"], PoolingLayerInfo(PoolingType::MAX, 2, c.layout(), PadStrideInfo(2, 2)))),
    ASK("fuse_batch_norm", ACL(FuseBatchNormalization)::validate(c["input_weights"], c["bn_mean"], c["bn_var"], c["fused_weights"], c["fused_bias"],
        c.optional("input_bias"), c.optional("bn_beta"), c.optional("bn_gamma"))),
    UNARY("lrn", ACL(NormalizationLayer), NormalizationLayerInfo(NormType::CROSS_MAP)),
    UNARY("mean_stddev_norm", ACL(MeanStdDevNormalizationLayer)),
    ASK("bounding_box_transform", ACL(BoundingBoxTransform)::validate(c["boxes"], c["pred_boxes"], c["deltas"], BoundingBoxTransformInfo(64, 64, 1))),
    ASK("generate_proposals", ACL(GenerateProposalsLayer)::validate(image(c["scores"]), image(c["deltas"]), c["anchors"], c["proposals"], c["scores_out"],
        c["num_valid_proposals"], GenerateProposalsInfo(64, 64, 1))),
    ASK("prior_box", ACL(PriorBoxLayer)::validate(c["input1"], c["input2"], c["output"], PriorBoxLayerInfo({8}, {0.1f}, 0.5f))),
    ASK("roi_align", ACL(ROIAlignLayer)::validate(c["input"], c["rois"], c["output"], pooled(c))),
    ASK("roi_pool", ACL(ROIPoolingLayer)::validate(c["input"], c["rois"], c["output"], pooled(c))),
    ASK("crop_resize", ACL(CropResize)::validate(image(c["input"]), c["boxes"], c["box_ind"], image(c["output"]), corner(c), InterpolationPolicy::BILINEAR, 0)),
    ASK("reverse", ACL(Reverse)::validate(c["input"], c["output"], c["axis"], false)),
    ASK("scatter", ACL(Scatter)::validate(c["src"], c["updates"], c["indices"], c["output"], ScatterInfo(ScatterFunction::Update, false))),
    ASK("unstack", ACL(Unstack)::validate(c["input"], c.list("output_vector"), reversed(c.integer("axis"), c.rank("input")))),
    ASK("range", ACL(Range)::validate(in_place(c), 0, c["output"]->dimension(0), 1)),
    UNARY("copy", ACL(Copy)),
    UNARY("flatten", ACL(FlattenLayer)),
    UNARY("transpose", ACL(Transpose)),
    UNARY("reorg", ACL(ReorgLayer), c.integer("stride")),
    UNARY("depth_convert", ACL(DepthConvertLayer), ConvertPolicy::SATURATE, 0),
    UNARY("convert_fc_weights", ACL(ConvertFullyConnectedWeights), TensorShape(1, 1, c["input"]->dimension(1)), DataLayout::NCHW),
#ifdef OPENCL
    FILTER("indirect_conv2d", CLIndirectConvolutionLayer, c.pad_stride()),
    FILTER("direct_deconv2d", CLDirectDeconvolutionLayer, c.pad_stride()),
    FILTER("gemm_deconv2d", CLGEMMDeconvolutionLayer, c.pad_stride()),
    UNARY("deconv_upsample", CLDeconvolutionLayerUpsample, PadStrideInfo(2, 2)),
    UNARY("normalize_planar_yuv", CLNormalizePlanarYUVLayer, c["mean"], c["std"]),
    ASK("crop", CLCrop::validate(image(c["input"]), image(c["output"]), {0, 0}, {corner(c).x - 1, corner(c).y - 1}, 0)),
    ASK("fill", CLFill::validate(in_place(c), PixelValue())),
    {"gemm_direct_conv2d", absent}, {"add_mul_add", absent}, {"reorder", absent}, {"detection_post_process", absent},
    {"detection_output", absent}, {"non_max_suppression", absent}, {"in_top_k", absent},
#else
    FILTER("gemm_direct_conv2d", NEGEMMConv2d, Conv2dInfo(c.pad_stride(), Size2D(1, 1), ActivationLayerInfo(), false, 1)),
    UNARY("reorder", NEReorderLayer, WeightFormat::OHWI, c["output"]->data_type() == DataType::BFLOAT16 ? WeightFormat::OHWIo8i4 : WeightFormat::OHWIo4),
    ASK("add_mul_add", NEAddMulAdd::validate(c["input1"], c["input2"], c["bn_mul"], c["bn_add"], c.optional("add_output"), c["final_output"],
        ConvertPolicy::SATURATE, ActivationLayerInfo())),
    ASK("detection_post_process", NEDetectionPostProcessLayer::validate(c["input_box_encoding"], c["input_class_score"], c["input_anchors"],
        c["output_boxes"], c["output_classes"], c["output_scores"], c["num_detection"],
        DetectionPostProcessLayerInfo(c.integer("detections"), 1, 0, 0.5f, c["input_class_score"]->dimension(0) - 1, {{10, 10, 5, 5}}))),
    ASK("detection_output", CPPDetectionOutputLayer::validate(c["input_loc"], c["input_conf"], c["input_priorbox"], c["output"],
        DetectionOutputLayerInfo(c.integer("classes"), true, DetectionOutputLayerCodeType::CORNER, c.integer("detections"), 0.5f))),
    ASK("non_max_suppression", CPPNonMaximumSuppression::validate(c["bboxes"], c["scores"], c["indices"], c.integer("detections"), 0, 0.5f)),
    ASK("in_top_k", CPPTopKV::validate(c["predictions"], c["targets"], c["output"], 1)),
    {"indirect_conv2d", absent}, {"direct_deconv2d", absent}, {"gemm_deconv2d", absent}, {"deconv_upsample", absent},
    {"normalize_planar_yuv", absent}, {"crop", absent},
#endif
};
