"""The ONNX operators that have a mapping. One from another domain goes by `domain:name`."""

from functools import partial

from opmatrix.compiler.builder import Lowering, variants
from opmatrix.compiler.elementwise_nodes import ONNX_ELEMENTWISE
from opmatrix.compiler.from_onnx import (
    arithmetic,
    attention,
    blockwise,
    fused,
    indexing,
    normalization,
    quantized,
    recurrent,
    resize,
    sampling,
    shapes,
    signals,
    trigonometry,
    windows,
)
from opmatrix.compiler.from_onnx.quantized import channels_anywhere, qlinear
from opmatrix.compiler.lowering import movement, reductions
from opmatrix.compiler.lowering.einsum import einsum
from opmatrix.compiler.lowering.elementwise import in_f32

# These only move or pick values, so they leave a quantized tensor quantized.
COPYING: dict[str, Lowering] = {
    "Identity": lambda b, n: n[0],
    "Reshape": shapes.reshape,
    "Flatten": shapes.flatten,
    "Squeeze": lambda b, n: movement.squeeze(b, n[0], shapes.ints(b, n, 1, "axes")),
    "Unsqueeze": lambda b, n: movement.unsqueeze(b, n[0], shapes.ints(b, n, 1, "axes")),
    "Transpose": lambda b, n: movement.permute(b, n[0], n.attrs.get("perm") or range(n[0].rank)[::-1]),
    "Concat": lambda b, n: movement.concatenate(b, n.all(), n.attrs.get("axis", 1)),
    "Split": shapes.split,
    "Slice": shapes.slice_,
    "Gather": lambda b, n: movement.gather(b, n[0], n[1], n.attrs.get("axis", 0)),
    "GatherElements": lambda b, n: b.emit("gather_elements", n[0], n[1], axis=n.attrs.get("axis", 0)),
    "GatherND": lambda b, n: b.emit("gather_nd", n[0], n[1], batch_dims=n.attrs.get("batch_dims", 0)),
    "Tile": shapes.tile,
    "Expand": lambda b, n: movement.expand(b, n[0], shapes.ints(b, n, 1, "a shape")),
    **variants(shapes.move_blocks, DepthToSpace="depth_to_space", SpaceToDepth="space_to_depth"),
    "MaxPool": windows.max_pool,
    "Resize": resize.resize,
    "Upsample": resize.upsample,
}

_STANDARD: dict[str, Lowering] = {
    **ONNX_ELEMENTWISE,
    **COPYING,
    "Mean": lambda b, n: reductions.mean_of(b, n.all()),
    "Mod": lambda b, n: b.emit("mod", n[0], n[1], rounding="to_zero" if n.attrs.get("fmod") else "down"),
    "Pow": arithmetic.power,
    "Cast": arithmetic.convert,
    "CastLike": arithmetic.convert,
    "Clip": arithmetic.clip,
    "PRelu": arithmetic.prelu,
    "HardSigmoid": arithmetic.hard_sigmoid,
    "Selu": arithmetic.selu,
    "Celu": arithmetic.celu,
    "Swish": arithmetic.swish,
    "ThresholdedRelu": arithmetic.thresholded_relu,
    "Mish": arithmetic.mish,
    "Softsign": arithmetic.softsign,
    "IsInf": arithmetic.is_inf,
    "BitShift": lambda b, n: b.emit("bitwise", n[0], n[1], function=f"shift_{n.attrs['direction'].lower()}"),
    **{name: in_f32(lowering) for name, lowering in trigonometry.LOWERINGS.items()},

    "Gemm": arithmetic.gemm,
    "MatMul": lambda b, n: reductions.matmul(b, n[0], n[1]),
    "Einsum": lambda b, n: einsum(b, n.attrs["equation"], n.all()),
    "Attention": attention.attention,
    "RotaryEmbedding": attention.rotary_embedding,
    **variants(recurrent.layer, LSTM="lstm", GRU="gru", RNN="plain"),
    "DFT": signals.dft,
    "STFT": signals.stft,
    "GridSample": sampling.grid_sample,
    "RoiAlign": sampling.roi_align,
    "Col2Im": windows.col_to_image,
    "MaxUnpool": windows.max_unpool,
    "Conv": windows.conv,
    "ConvTranspose": windows.conv_transpose,
    "AveragePool": windows.average_pool,
    "LpPool": windows.lp_pool,
    **variants(windows.global_pool, GlobalAveragePool="average", GlobalMaxPool="max"),
    "GlobalLpPool": lambda b, n: reductions.norm(b, n[0], n.attrs.get("p", 2), range(2, n[0].rank)),

    **variants(
        normalization.reduce,
        ReduceSum="sum", ReduceProd="prod", ReduceMin="min", ReduceMax="max", ReduceSumSquare="sum_square",
        ReduceMean="mean", ReduceL1="l1", ReduceL2="l2", ReduceLogSum="log_sum", ReduceLogSumExp="log_sum_exp",
    ),
    **variants(normalization.arg_extremum, ArgMax="arg_max", ArgMin="arg_min"),
    **variants(normalization.softmax, Softmax="softmax", LogSoftmax="log_softmax"),
    "LRN": normalization.local_response_normalization,
    "LpNormalization": normalization.lp_normalization,
    "BatchNormalization": normalization.batch_normalization,
    "InstanceNormalization": normalization.instance_normalization,
    "GroupNormalization": normalization.group_normalization,
    "LayerNormalization": normalization.layer_normalization,
    "RMSNormalization": normalization.rms_normalization,
    "SimplifiedLayerNormalization": normalization.rms_normalization,

    "QuantizeLinear": quantized.quantize_linear,
    "DequantizeLinear": quantized.dequantize_linear,
    "DynamicQuantizeLinear": quantized.dynamic_quantize_linear,
    "QLinearConv": quantized.qlinear_conv,
    "QLinearMatMul": qlinear(lambda b, n: reductions.matmul(b, n[0], n[1]), -2, -1),
    "MatMulInteger": quantized.matmul_integer,
    "ConvInteger": quantized.conv_integer,

    "ScatterND": partial(indexing.scatter, "scatter_nd"),
    **variants(indexing.scatter, Scatter="scatter_elements", ScatterElements="scatter_elements"),
    **variants(indexing.cumulative, CumSum="sum", CumProd="prod"),
    "TensorScatter": indexing.tensor_scatter,
    "TopK": indexing.top_k,
    "OneHot": indexing.one_hot,
    "Hardmax": indexing.hardmax,
    "Trilu": indexing.trilu,
    "EyeLike": indexing.eye_like,
    "ReverseSequence": indexing.reverse_sequence,
    "Compress": indexing.compress,
    "NonZero": indexing.non_zero,

    "Pad": shapes.pad,
    "Dropout": shapes.dropout,
    "Constant": shapes.constant,
    "ConstantOfShape": shapes.constant_of_shape,
    "Range": lambda b, n: movement.arange(b, n[0], n[1], n[2], float),
    "Shape": lambda b, n: b.constant(n[0].shape[n.attrs.get("start") : n.attrs.get("end")], "S64"),
    "Size": lambda b, n: b.constant(n[0].tensor.size, "S64"),
}  # fmt: skip

# What onnxruntime's quantizer and optimizer write.
_MICROSOFT: dict[str, Lowering] = {
    **{name: _STANDARD[name] for name in ("QuantizeLinear", "DequantizeLinear", "Gelu", "Trilu", "GridSample")},
    **{f"QLinear{name}": qlinear(_STANDARD[name], 0, 0) for name in ("Add", "Mul")},
    **{f"QLinear{name}": qlinear(_STANDARD[name], 0) for name in ("Sigmoid", "LeakyRelu", "Softmax")},
    **{
        f"QLinear{name}": qlinear(channels_anywhere(_STANDARD[name]), 0)
        for name in ("AveragePool", "GlobalAveragePool")
    },
    "QLinearConcat": quantized.qlinear_concat,
    "QGemm": quantized.qgemm,
    "QAttention": quantized.qattention,
    "MatMulIntegerToFloat": quantized.matmul_integer_to_float,
    "DynamicQuantizeMatMul": quantized.dynamic_quantize_matmul,
    "MatMulNBits": blockwise.matmul_n_bits,
    "GatherBlockQuantized": blockwise.gather_block_quantized,
    "Attention": attention.projected_attention,
    "MultiHeadAttention": attention.multi_head_attention,
    "GroupQueryAttention": attention.group_query_attention,
    "RotaryEmbedding": attention.rotary_embedding_by_position,
    **variants(fused.skip_norm, SkipLayerNormalization="layer_norm", SkipSimplifiedLayerNormalization="rms_norm"),
    "EmbedLayerNormalization": fused.embed_layer_normalization,
    "BiasGelu": partial(fused.bias_gelu, False),
    "FastGelu": partial(fused.bias_gelu, True),
    "QuickGelu": fused.quick_gelu,
    **dict.fromkeys(("FusedMatMul", "TransposeMatMul"), fused.fused_matmul),
    "FusedGemm": fused.fused_gemm,
    "FusedConv": fused.fused_conv,
}

LOWERINGS = {**_STANDARD, **{f"com.microsoft:{name}": lowering for name, lowering in _MICROSOFT.items()}}
