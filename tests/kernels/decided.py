"""Results worked out on paper, for what the measurements of ACL leave open. They bind references and kernels alike."""

from math import inf, nan

import numpy as np

from tests.kernels.running import config, tensor

S32_MAX, S64_MAX, U64_MAX = 2**31 - 1, 2**63 - 1, 2**64 - 1
HALVES = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5]
ODD = [-5, -3, -1, 1, 3, 5]
EVEN_NEIGHBOURS = [-2, -2, 0, 0, 2, 2]


def quantized(dtype, scale, zero_point=None):
    return {"dtype": dtype, "scale": scale, "zero_point": zero_point}


def signed(data, scale=1.0, zero_point=0):
    return tensor("QASYMM8_SIGNED", data, scale, zero_point)


def pair(dtype, left, right):
    return {"src0": tensor(dtype, left), "src1": tensor(dtype, right)}


def row(values):
    """An NHWC image of one row and one channel."""
    return np.reshape(values, (1, 1, -1, 1))


WHOLE = quantized("QASYMM8_SIGNED", 1.0, 0)

DECIDED = {
    "quantize rounds ties to even": (config("quantize", {"src": tensor("F32", HALVES)}, WHOLE), EVEN_NEIGHBOURS),
    "ties round before an odd zero point is added": (
        config("quantize", {"src": tensor("F32", HALVES)}, quantized("QASYMM8", 1.0, 11)),
        [9, 9, 11, 11, 13, 13],
    ),
    "requantizing rounds ties to even": (config("quantize", {"src": signed(ODD, 0.5)}, WHOLE), EVEN_NEIGHBOURS),
    "a move rounds ties to even": (config("reshape", {"src": signed(ODD, 0.5)}, WHOLE, shape=[6]), EVEN_NEIGHBOURS),
    "add rounds ties to even": (
        config("add", {"src0": signed([-3, -2, -1, 0, 1, 2]), "src1": signed([1], 0.5)}, WHOLE),
        EVEN_NEIGHBOURS,
    ),
    "a convolution rounds ties to even": (
        config("conv2d", {"src": signed(row(ODD)), "weights": signed(row(1), 0.5)}, WHOLE),
        EVEN_NEIGHBOURS,
    ),
    "a depthwise convolution rounds ties to even": (
        config("depthwise_conv2d", {"src": signed(row(ODD)), "weights": signed([[[1]]], 0.5)}, WHOLE),
        EVEN_NEIGHBOURS,
    ),
    "an average rounds ties to even": (
        config("pool2d", {"src": signed(row([-3, -2, -1, 0, 1, 2, 3]))}, WHOLE, kind="average", window=[1, 2]),
        EVEN_NEIGHBOURS,
    ),
    "a mean rounds ties to even": (
        config("reduce_mean", {"src": signed([[each, 0] for each in ODD])}, WHOLE, axes=[1]),
        EVEN_NEIGHBOURS,
    ),
    "round takes ties to even": (config("round", {"src": tensor("F16", HALVES)}), EVEN_NEIGHBOURS),
    "mul rounds ties to even if asked": (
        config("mul", pair("S16", ODD, [1]), scale=0.5, rounding="to_nearest_even"),
        EVEN_NEIGHBOURS,
    ),
    "mul otherwise rounds to zero": (config("mul", pair("S16", ODD, [1]), scale=0.5), [-2, -1, 0, 0, 1, 2]),
    "mul scales the exact product": (config("mul", pair("S32", [S32_MAX], [S32_MAX]), scale=2.0**-31), [S32_MAX - 1]),
    "mul wraps after scaling": (config("mul", pair("U8", [255], [255]), scale=0.5, overflow="wrap"), [0]),
    "mul into S32 takes the stored values": (
        config(
            "mul", {"src0": tensor("QSYMM16", [300], 0.5), "src1": tensor("QSYMM16", [-200], 0.1)}, {"dtype": "S32"}
        ),
        [-60000],
    ),
    "the zero point is subtracted": (config("dequantize", {"src": tensor("QASYMM8", [0, 13], 0.5, 10)}), [-5, 1.5]),
    "a quantized NaN is real zero": (
        config("quantize", {"src": tensor("F32", [nan, inf, -inf])}, quantized("QASYMM8", 0.5, 7)),
        [7, 255, 0],
    ),
    "64-bit sums saturate": (config("add", pair("S64", [S64_MAX, S64_MAX - 2], [1])), [S64_MAX, S64_MAX - 1]),
    "64-bit differences wrap": (config("sub", pair("U64", [0, 2], [1]), overflow="wrap"), [U64_MAX, 1]),
    "the least integer's negation saturates": (config("neg", {"src": tensor("S32", [-(2**31)])}), [S32_MAX]),
    "a float cast truncates and saturates, even if asked to wrap": (
        config("cast", {"src": tensor("F32", [nan, -1.9, 1.9, 2.0**63, inf])}, {"dtype": "S64"}, overflow="wrap"),
        [0, -1, 1, S64_MAX, S64_MAX],
    ),
    "a float that overflows is infinite": (config("add", pair("F16", [65504, -65504], [100, -100])), [inf, -inf]),
    "relu passes NaN on": (config("activation", {"src": tensor("F32", [nan, -inf])}), [nan, 0]),
    "max passes NaN on": (config("max", pair("F32", [nan, 1], [1, nan])), [nan, nan]),
    "the first NaN is the greatest": (config("arg_max", {"src": tensor("F32", [inf, nan, nan])}, axis=0), [1]),
    "the first NaN is the least": (config("arg_min", {"src": tensor("F32", [-inf, nan, nan])}, axis=0), [1]),
    "real values that are equal on paper compare equal": (
        config("compare", {"src0": signed([3, 21, 4], 0.1), "src1": signed([1, 7, 1], 0.3)}),
        [1, 1, 0],
    ),
    "max pooling never counts padding, but gives real zero for nothing else": (
        config(
            "pool2d", {"src": signed(row([-9]), 1.0, 5)}, window=[1, 2], padding=[0, 0, 2, 0], exclude_padding=False
        ),
        [5, -9],
    ),
    "an average counts padding as real zero": (
        config(
            "pool2d",
            {"src": signed(row([13]), 1.0, 5)},
            WHOLE,
            kind="average",
            window=[1, 2],
            padding=[0, 0, 2, 0],
            exclude_padding=False,
        ),
        [0, 4],
    ),
    "pad writes the zero point": (config("pad", {"src": signed([1], 0.5, -7)}, padding=[[1, 0]]), [-7, 1]),
    "gather takes negative indices": (
        config("gather", {"src": tensor("U8", [4, 5, 6]), "indices": tensor("S32", [-1, -3])}, axis=0),
        [6, 4],
    ),
    "bilinear integers round to nearest": (
        config("resize", {"src": tensor("U8", row([0, 1]))}, size=[1, 4], sampling="align_corners"),
        [0, 0, 1, 1],
    ),
    "nearest rounds half up": (
        config("resize", {"src": tensor("U8", row([1, 2]))}, size=[1, 3], method="nearest", sampling="align_corners"),
        [1, 2, 2],
    ),
    "nearest rounds down for asymmetric": (
        config("resize", {"src": tensor("U8", row([1, 2]))}, size=[1, 3], method="nearest", sampling="asymmetric"),
        [1, 1, 2],
    ),
    "each filter becomes a column above its bias": (
        config(
            "weights_reshape",
            {"weights": tensor("F32", np.arange(8).reshape(4, 1, 1, 2)), "bias": tensor("F32", [10, 11, 12, 13])},
            groups=2,
        ),
        [0, 2, 1, 3, 10, 11, 4, 6, 5, 7, 12, 13],
    ),
    "a value takes its own channel's scale": (
        config("dequantize", {"src": tensor("QSYMM8_PER_CHANNEL", [[1, 1], [2, 2]], [0.5, 4.0], axis=1)}),
        [0.5, 4, 1, 8],
    ),
}


def assert_exactly(result, expected):
    assert np.array_equal(result.ravel(), np.array(expected, result.dtype), equal_nan=True), result.ravel()
