// The operators of support_matrix.yaml.
#include "call.h"
#include FUNCTIONS
#include "arm_compute/core/KernelDescriptors.h"
#include "arm_compute/function_info/MatMulInfo.h"
#ifdef OPENCL
#include "arm_compute/runtime/CL/CLScheduler.h"
#endif

using namespace arm_compute;

void start() {
#ifdef OPENCL
    CLScheduler::get().default_init();
#endif
}

namespace {
Status divide(Call &c) {
    if (c.is("rounding", "down")) return lacks("division that rounds down");
    return EITHER(NEElementwiseDivision, CLArithmeticDivision)::validate(c["src0"], c["src1"], c["dst"], c.activation());
}

Status mul(Call &c) {
    const auto rounding = c.is("rounding", "to_zero") ? RoundingPolicy::TO_ZERO : RoundingPolicy::TO_NEAREST_EVEN;
    return ACL(PixelWiseMultiplication)::validate(c["src0"], c["src1"], c["dst"], c.number("scale"), c.overflow(), rounding, c.activation());
}

Status compare(Call &c) {
    using C = ComparisonOperation;
    const auto predicate = c.choice<C>("predicate", {
        {"equal", C::Equal}, {"not_equal", C::NotEqual}, {"greater", C::Greater}, {"greater_equal", C::GreaterEqual},
        {"less", C::Less}, {"less_equal", C::LessEqual},
    });
    return EITHER(NEElementwiseComparison, CLComparison)::validate(c["src0"], c["src1"], c["dst"], predicate);
}

Status fully_connected(Call &c) {
    FullyConnectedLayerInfo info;
    info.activation_info = c.activation();
    return ACL(FullyConnectedLayer)::validate(c["src"], c["weights"], c.optional("bias"), c["dst"], info);
}

Status matmul(Call &c) {
    const MatMulInfo info = MatMulInfo().adj_lhs(c.integer("transpose0")).adj_rhs(c.integer("transpose1"));
    c["src0"]->set_are_values_constant(false);
    c["src1"]->set_are_values_constant(false);
    return ACL(MatMul)::validate(c["src0"], c["src1"], c["dst"], info, EITHER(CpuMatMulSettings(), ActivationLayerInfo()));
}

Status pool2d(Call &c) {
    const auto kind = c.choice<PoolingType>("kind", {{"max", PoolingType::MAX}, {"average", PoolingType::AVG}, {"l2", PoolingType::L2}});
    const PoolingLayerInfo info(kind, c.size("window"), c.layout(), c.pad_stride(), c.integer("exclude_padding"));
    return ACL(PoolingLayer)::validate(c["src"], c["dst"], info);
}

Status resize(Call &c) {
    const auto method = c.is("method", "nearest") ? InterpolationPolicy::NEAREST_NEIGHBOR : InterpolationPolicy::BILINEAR;
    const auto sampling = c.is("sampling", "half_pixel") ? SamplingPolicy::CENTER : SamplingPolicy::TOP_LEFT;
    const ScaleKernelInfo info(method, BorderMode::REPLICATE, PixelValue(), sampling, false, c.is("sampling", "align_corners"));
    return ACL(Scale)::validate(c["src"], c["dst"], info);
}

Status reduce(Call &c) {
    using R = ReductionOperation;
    const auto kind = c.choice<R>("kind", {{"sum", R::SUM}, {"prod", R::PROD}, {"min", R::MIN}, {"max", R::MAX}, {"sum_square", R::SUM_SQUARE}});
    return ACL(ReductionOperation)::validate(c["src"], c["dst"], c.axis(), kind, c.integer("keep_dims"));
}

// Of an attribute that lists axes of src.
template <typename Axes>
Axes axes(Call &c, const char *name) {
    const auto given = c.integers(name);
    if (given.size() > MAX_DIMS) throw Malformed("too many axes");
    Axes turned;
    for (size_t i = 0; i < given.size(); ++i) turned.set(i, reversed(given[given.size() - 1 - i], c.rank("src")));
    return turned;
}

Status batch_to_space(Call &c) {
    const auto crop = [&c](size_t side) { return c.integer("crops", side); };
    if (!c.optional("block_shape"))
        return ACL(BatchToSpaceLayer)::validate(c["src"], c.integer("block", 1), c.integer("block", 0), c["dst"], CropInfo(crop(2), crop(3), crop(0), crop(1)));
    if (crop(0) || crop(1) || crop(2) || crop(3)) return lacks("crops with a block that is a tensor");
    return ACL(BatchToSpaceLayer)::validate(c["src"], c["block_shape"], c["dst"]);
}

Status space_to_batch(Call &c) {
    const auto pad = [&c](size_t side) { return c.integer("padding", side); };
    return ACL(SpaceToBatchLayer)::validate(c["src"], c.integer("block", 1), c.integer("block", 0), Size2D(pad(2), pad(0)), Size2D(pad(3), pad(1)), c["dst"]);
}

Status concatenate(Call &c) {
    const auto parts = c.list("src");
    return ACL(ConcatenateLayer)::validate({parts.begin(), parts.end()}, c["dst"], c.axis());
}

Status pad(Call &c) {
    PaddingList padding;
    for (int axis = c.rank("src"); axis-- > 0;) padding.emplace_back(c.integer("padding", 2 * axis), c.integer("padding", 2 * axis + 1));
    // ACL limits the length of this list, which need not reach the outer axes.
    while (padding.size() > 1 && padding.back() == PaddingInfo(0, 0)) padding.pop_back();
    const auto mode = c.choice<PaddingMode>("mode", {{"constant", PaddingMode::CONSTANT}, {"reflect", PaddingMode::REFLECT}, {"symmetric", PaddingMode::SYMMETRIC}});
    return ACL(PadLayer)::validate(c["src"], c["dst"], padding, PixelValue(), mode);
}

Status strided_slice(Call &c) {
    Coordinates starts, ends;
    BiStrides strides;
    for (size_t i = 0; i < c["src"]->num_dimensions(); ++i) {
        const size_t axis = c.rank("src") - 1 - i;
        const bool is_cut = axis < c.integers("starts").size();
        starts.set(i, is_cut ? c.integer("starts", axis) : 0);
        ends.set(i, is_cut ? c.integer("ends", axis) : c["src"]->dimension(i));
        strides.set(i, is_cut ? c.integer("strides", axis) : 1);
    }
    return ACL(StridedSlice)::validate(c["src"], c["dst"], starts, ends, strides);
}

Status tile(Call &c) {
    const auto multiples = c.integers("multiples");
    return ACL(Tile)::validate(c["src"], c["dst"], Multiples(multiples.rbegin(), multiples.rend()));
}

}  // namespace

#define UNARY(name, function, ...) ASK(name, ACL(function)::validate(c["src"], c["dst"], ##__VA_ARGS__))
#define BINARY(name, function, ...) ASK(name, ACL(function)::validate(c["src0"], c["src1"], c["dst"], ##__VA_ARGS__))
#define FILTER(name, function, ...) \
    ASK(name, ACL(function)::validate(c["src"], c["weights"], c.optional("bias"), c["dst"], c.pad_stride(), ##__VA_ARGS__))

const Table operators = {
    BINARY("add", ArithmeticAddition, c.overflow(), c.activation()),
    BINARY("sub", ArithmeticSubtraction, c.overflow(), c.activation()),
    BINARY("max", ElementwiseMax, c.activation()),
    BINARY("min", ElementwiseMin, c.activation()),
    BINARY("squared_diff", ElementwiseSquaredDiff, c.activation()),
    BINARY("pow", ElementwisePower, c.activation()),
    BINARY("logical_and", LogicalAnd),
    BINARY("logical_or", LogicalOr),
    UNARY("logical_not", LogicalNot),
    UNARY("rsqrt", RsqrtLayer),
    UNARY("exp", ExpLayer),
    UNARY("neg", NegLayer),
    UNARY("sin", SinLayer),
    UNARY("log", LogLayer),
    UNARY("abs", AbsLayer),
    UNARY("round", RoundLayer),
    UNARY("floor", Floor),
    UNARY("activation", ActivationLayer, c.activation("function")),
    UNARY("cast", Cast, c.overflow()),
    UNARY("quantize", QuantizationLayer),
    UNARY("dequantize", DequantizationLayer),
    UNARY("softmax", SoftmaxLayer, c.number("beta"), c.axis()),
    UNARY("log_softmax", LogSoftmaxLayer, c.number("beta"), c.axis()),
    UNARY("batch_norm", BatchNormalizationLayer, c["mean"], c["variance"], c.optional("beta"), c.optional("gamma"), c.number("epsilon"), c.activation()),
    UNARY("instance_norm", InstanceNormalizationLayer, c.number("gamma"), c.number("beta"), c.number("epsilon")),
    UNARY("l2_normalize", L2NormalizeLayer, c.axis(), c.number("epsilon")),
    UNARY("depth_to_space", DepthToSpaceLayer, c.integer("block")),
    UNARY("space_to_depth", SpaceToDepthLayer, c.integer("block")),
    UNARY("channel_shuffle", ChannelShuffleLayer, c.integer("groups")),
    UNARY("reshape", ReshapeLayer),
    UNARY("permute", Permute, axes<PermutationVector>(c, "perm")),
    FILTER("conv2d", ConvolutionLayer, WeightsInfo(), c.size("dilation"), c.activation(), false, c.integer("groups")),
    FILTER("depthwise_conv2d", DepthwiseConvolutionLayer, c.integer("depth_multiplier"), c.activation(), c.size("dilation")),
    FILTER("transpose_conv2d", DeconvolutionLayer),
    ASK("prelu", ACL(PReluLayer)::validate(c["src"], c["alpha"], c["dst"])),
    ASK("select", ACL(Select)::validate(c["condition"], c["src0"], c["src1"], c["dst"])),
    ASK("reduce_mean", ACL(ReduceMean)::validate(c["src"], axes<Coordinates>(c, "axes"), c.integer("keep_dims"), c["dst"])),
    ASK("arg_max", ACL(ArgMinMaxLayer)::validate(c["src"], c.axis(), c["dst"], ReductionOperation::ARG_IDX_MAX)),
    ASK("arg_min", ACL(ArgMinMaxLayer)::validate(c["src"], c.axis(), c["dst"], ReductionOperation::ARG_IDX_MIN)),
    ASK("stack", ACL(StackLayer)::validate(c.list("src"), reversed(c.integer("axis"), c.rank("src") + 1), c["dst"])),
    ASK("split", ACL(Split)::validate(c["src"], c.list("dst"), c.axis())),
    ASK("gather", ACL(Gather)::validate(c["src"], c["indices"], c["dst"], c.axis())),
    {"mul", mul}, {"div", divide}, {"compare", compare}, {"fully_connected", fully_connected}, {"matmul", matmul},
    {"pool2d", pool2d}, {"resize", resize}, {"reduce", reduce}, {"batch_to_space", batch_to_space},
    {"space_to_batch", space_to_batch}, {"concatenate", concatenate}, {"pad", pad}, {"strided_slice", strided_slice},
    {"tile", tile}, {"mod", absent}, {"atan2", absent}, {"cos", absent}, {"erf", absent},
};
