"""What ONNX's own cases leave out, beside onnxruntime: random attributes, older operator sets, quantized forms."""

import math
from operator import truediv

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks.models import random_inputs
from tests.compiler.running import error, graph_of, launched, run
from tests.formats.onnx_files import floats, integers, node, onnx_file, onnxruntime_tensors, worst_error

F32, U8, S8 = np.float32, np.uint8, np.int8
IMAGE = (1, 4, 5, 6)
few = settings(max_examples=40)


@st.composite
def windows(draw):
    rank = draw(st.integers(1, 2))

    def per_axis(low, high, count=rank):
        return draw(st.lists(st.integers(low, high), min_size=count, max_size=count))

    kernel = per_axis(1, 3)
    attrs = {"kernel_shape": kernel, "strides": per_axis(1, 3)}
    if mode := draw(st.sampled_from([None, None, "SAME_UPPER", "SAME_LOWER", "VALID"])):
        return per_axis(5, 8), {**attrs, "auto_pad": mode}
    pads = [min(pad, size - 1) for pad, size in zip(per_axis(0, 2, 2 * rank), kernel * 2, strict=True)]
    return per_axis(5, 8), {**attrs, "pads": pads, "dilations": per_axis(1, 2)}


def covers_input(attrs):
    """With SAME and a stride beyond the window, onnxruntime pads by a negative amount, where ONNX says none."""
    return "SAME" not in attrs.get("auto_pad", "") or all(map(int.__ge__, attrs["kernel_shape"], attrs["strides"]))


@few
@given(windows(), st.sampled_from([1, 2, 4]), st.integers(1, 2))
def test_convolutions_match(window, groups, multiplier):
    size, attrs = window
    assume(covers_input(attrs))
    constants = {
        "w": floats(groups * multiplier, 4 // groups, *attrs["kernel_shape"]),
        "b": floats(groups * multiplier),
    }
    assert (
        worst_error(onnx_file([node("Conv", "x w b", group=groups, **attrs)], {"x": (2, 4, *size)}, constants)) < 1e-5
    )


@few
@given(windows(), st.sampled_from([1, 2]), st.booleans())
def test_transposed_convolutions_match(window, groups, extra):
    size, attrs = window
    assume(covers_input(attrs))
    if extra and "pads" in attrs:
        attrs["output_padding"] = [step - 1 for step in attrs["strides"]]
    constants = {"w": floats(4, 3, *attrs["kernel_shape"]), "b": floats(3 * groups)}
    content = onnx_file([node("ConvTranspose", "x w b", group=groups, **attrs)], {"x": (1, 4, *size)}, constants)
    assert worst_error(content) < 1e-5


@settings(max_examples=100)
@given(
    windows(),
    st.sampled_from(
        [("MaxPool", {}), ("AveragePool", {}), ("AveragePool", {"count_include_pad": 1}), ("LpPool", {"p": 3})]
    ),
    st.booleans(),
)
def test_pooling_matches(window, kind, ceil_mode):
    (size, attrs), (op, own) = window, kind
    assume(covers_input(attrs))
    pool = node(op, "x", ceil_mode=int(ceil_mode and "pads" in attrs), **attrs, **own)
    assert worst_error(onnx_file([pool], {"x": (1, 2, *size)})) < 1e-5


@settings(max_examples=100)
@given(
    st.sampled_from([(1, 2, 8, 3), (1, 2, 2, 12), (1, 2, 1, 6), (2, 3, 4, 6), (1, 4, 8, 6)]),
    st.sampled_from(["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]),
    st.sampled_from(["linear", "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]),
)
def test_resizing_matches(sizes, transformation, how):
    assume(how != "linear" or sizes[0] == 1)
    attrs = {"mode": "linear"} if how == "linear" else {"nearest_mode": how}
    resize = node("Resize", "x - - sizes", coordinate_transformation_mode=transformation, **attrs)
    assert worst_error(onnx_file([resize], {"x": (1, 2, 4, 6)}, {"sizes": sizes})) < 1e-5


@few
@given(st.integers(-8, 8), st.sampled_from([-(2**63), -8, -2, 0, 3, 2**62]), st.sampled_from([-3, -1, 1, 2]))
def test_slices_match(start, end, step):
    assume(range(5)[max(start, -5) : end : step])
    constants = {"starts": [start], "ends": [end], "axes": [-2], "steps": [step]}
    assert worst_error(onnx_file([node("Slice", "x starts ends axes steps")], {"x": IMAGE}, constants)) == 0


@few
@given(st.lists(st.integers(-1, 2), min_size=4, max_size=4), st.sampled_from(["constant", "reflect", "edge"]))
def test_padding_matches(pads, mode):
    constants = {"pads": pads, "fill": F32(1.5), "axes": [-1, 2]}
    assert worst_error(onnx_file([node("Pad", "x pads fill axes", mode=mode)], {"x": IMAGE}, constants)) == 0


@pytest.mark.parametrize(
    ("opset", "written", "constants"),
    [
        (11, node("Softmax", "x"), {}),
        (11, node("LogSoftmax", "x", axis=2), {}),
        (7, node("Clip", "x", min=0.0, max=6.0), {}),
        (7, node("Clip", "x", max=0.5), {}),
        (7, node("Pad", "x", pads=[0, 0, 1, 2, 0, 1, 0, 1], value=2.0), {}),
        (9, node("Slice", "x", starts=[1], ends=[-1], axes=[3]), {}),
        (11, node("Split", "x", "y z", axis=1, split=[1, 3]), {}),
        (11, node("Squeeze", "x", axes=[0]), {}),
        (11, node("Unsqueeze", "x", axes=[-1, 1]), {}),
        (11, node("ReduceSum", "x", axes=[0, 2, 3], keepdims=0), {}),
        (13, node("ReduceMean", "x", axes=[-1]), {}),
        (7, node("Upsample", "x", scales=[1.0, 1.0, 2.0, 1.5], mode="linear"), {}),
        (9, node("Upsample", "x s"), {"s": F32([1, 1, 2, 3])}),
        (10, node("Resize", "x s"), {"s": F32([1, 1, 0.6, 0.5])}),
        (10, node("Resize", "x s", mode="linear"), {"s": F32([1, 1, 0.6, 2.5])}),
        (11, node("Resize", "x roi s"), {"roi": F32([]), "s": F32([1, 1, 2, 2])}),
        (13, node("DepthToSpace", "x", blocksize=2, mode="CRD"), {}),
        (13, node("InstanceNormalization", "x g b"), {"g": F32([2] * 4), "b": F32([1] * 4)}),
        (13, node("InstanceNormalization", "x g b"), {"g": floats(4), "b": F32([1] * 4)}),
        (11, node("LayerNormalization", "x g b", axis=-1), {"g": floats(6), "b": floats(6) + 1}),
        (17, node("LayerNormalization", "x g", "y mean inverse", axis=2), {"g": floats(5, 6)}),
        (14, node("SimplifiedLayerNormalization", "x g", epsilon=0.5), {"g": floats(6)}),
        (18, node("GroupNormalization", "x g b", num_groups=2), {"g": floats(2), "b": floats(2) + 1}),
        (9, node("ThresholdedRelu", "x", alpha=0.5), {}),
        (13, node("Pow", "x p"), {"p": np.int64(2)}),
        (13, node("MatMul", "x w"), {"w": floats(6, 3)}),
    ],
    ids=lambda each: getattr(each, "op_type", ""),
)
def test_older_operator_sets_and_constant_operands_match(opset, written, constants):
    assert worst_error(onnx_file([written], {"x": IMAGE}, constants, " ".join(written.output), opset)) < 1e-5


def test_before_operator_set_7_an_axis_says_where_to_broadcast():
    content = onnx_file([node("Add", "x b", broadcast=1, axis=1)], {"x": (2, 3, 3)}, {"b": floats(3)}, opset=6)
    assert error(run(graph_of(content), {"x": np.zeros((2, 3, 3))})["y"], np.tile(floats(3)[:, None], (2, 1, 3))) == 0


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16])
def test_narrow_integers_divide_exactly(dtype, engine):
    divisors = np.resize(np.array([1, 3, 7, 49, 127, -5]).astype(dtype), 6000)
    assert worst_error(onnx_file([node("Div", "x d")], {"x": (dtype, (6000,))}, {"d": divisors}), engine) == 0


def test_shape_arithmetic_is_folded():
    nodes = [
        node("Shape", "x", "shape"),
        node("Gather", "shape one", "channels"),
        node("Div", "channels two", "half"),
        node("Unsqueeze", "half zeros", "halves"),
        node("Slice", "shape zeros zeros", "nothing"),
        node("Concat", "nothing halves rest", "wanted", axis=0),
        node("Reshape", "x wanted"),
    ]
    content = onnx_file(nodes, {"x": IMAGE}, {"one": 1, "two": 2, "zeros": [0], "rest": [-1]})
    assert launched(graph_of(content)) == []
    assert worst_error(content, wanted=["y", "half"]) == 0


SCALES = {"xs": F32(0.05), "xz": U8(120), "ys": F32(0.1), "yz": U8(100), "ws": F32(0.004), "wz": S8(0)}
CHANNELS = {"cs": F32([0.002, 0.004, 0.003]), "cz": S8([0, 0, 0])}
WEIGHTS = {"w": integers(S8, 3, 4, 3, 3), "m": integers(S8, 6, 3), "b": integers(np.int32, 3, most=900)}


@pytest.mark.parametrize(
    ("written", "shape", "op"),
    [
        (node("QLinearConv", "x xs xz w cs cz ys yz b", pads=[1, 1, 1, 1]), IMAGE, "conv2d"),
        (node("QLinearMatMul", "x xs xz m ws wz ys yz"), (2, 5, 6), "fully_connected"),
        (node("QLinearMatMul", "x xs xz m cs cz ys yz"), (5, 6), "fully_connected"),
        (node("com.microsoft:QGemm", "x xs xz m cs cz b ys yz"), (5, 6), "fully_connected"),
        (node("com.microsoft:QLinearAdd", "x xs xz x ys yz ys yz"), IMAGE, "add"),
        (node("com.microsoft:QLinearMul", "x xs xz x xs yz ys"), IMAGE, "mul"),
        (node("com.microsoft:QLinearSigmoid", "x xs xz ws yz"), IMAGE, "activation"),
        (node("com.microsoft:QLinearLeakyRelu", "x xs xz ys yz", alpha=0.2), IMAGE, "activation"),
        (node("com.microsoft:QLinearSoftmax", "x xs xz ws yz", axis=-1, opset=13), IMAGE, "softmax"),
        (node("com.microsoft:QLinearGlobalAveragePool", "x xs xz ys yz", channels_last=1), IMAGE, "pool2d"),
        (node("com.microsoft:QLinearAveragePool", "x xs xz ys yz", kernel_shape=[2, 2]), IMAGE, "pool2d"),
        (node("com.microsoft:QLinearConcat", "ys yz x xs xz x ys xz", axis=1), IMAGE, "concatenate"),
    ],
    ids=lambda each: getattr(each, "op_type", ""),
)
def test_a_qoperator_is_one_quantized_operator(written, shape, op, engine):
    content = onnx_file([written], {"x": (U8, shape)}, SCALES | CHANNELS | WEIGHTS)
    assert [each for each in launched(graph_of(content)) if each != "permute"] == [op]
    assert worst_error(content, engine) <= 1


def test_weights_with_a_zero_point_for_each_channel_run_in_floats():
    constants = SCALES | CHANNELS | {"w": integers(U8, 3, 4, 3, 3), "cz": U8([3, 30, 50])}
    nodes = [
        node("DequantizeLinear", "x xs xz", "real"),
        node("DequantizeLinear", "w cs cz", "filters", axis=0),
        node("Conv", "real filters", "sums"),
        node("QuantizeLinear", "sums ys yz"),
    ]
    content = onnx_file(nodes, {"x": (U8, IMAGE)}, constants)
    assert "dequantize" in launched(graph_of(content))
    assert worst_error(content) <= 1


def test_arithmetic_on_a_quantized_tensor_sees_its_stored_values():
    nodes = [node("QuantizeLinear", "x xs xz", "q"), node("QuantizeLinear", "x ys yz", "r")]
    nodes += [node("Add", "q r", "sum"), node("Concat", "q r", "joined", axis=0), node("Pad", "q pads", "padded")]
    content = onnx_file(nodes, {"x": (9,)}, SCALES | {"pads": [1, 1]}, outputs="sum joined padded")
    assert worst_error(content) == 0


def test_long_integer_products_are_exact(engine):
    content = onnx_file([node("MatMulInteger", "x w")], {"x": (U8, (2, 3000))}, {"w": np.full((3000, 2), 255, U8)})
    graph = graph_of(content)
    inputs = random_inputs(graph)
    assert (run(graph, inputs, engine=engine)["y"] == 255 * inputs["x"].sum(axis=1, keepdims=True)).all()


@pytest.mark.parametrize(
    ("opset", "written", "scale", "expected"),
    [
        (
            13,
            node("Resize", "x - s", coordinate_transformation_mode="asymmetric", nearest_mode="floor"),
            1 / 3,
            [0, 3, 6],
        ),
        (9, node("Upsample", "x s"), 4 / 3, [0, 0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8]),
    ],
    ids=["Resize", "Upsample"],
)
def test_nearest_resizing_divides_by_the_scale_in_f32(opset, written, scale, expected):
    content = onnx_file([written], {"x": (1, 1, 1, 9)}, {"s": F32([1, 1, 1, scale])}, opset=opset)
    assert run(graph_of(content), {"x": np.arange(9)})["y"].ravel().tolist() == expected


@settings(max_examples=200)
@given(
    st.integers(1, 60),
    st.one_of(st.integers(1, 130), st.builds(truediv, st.integers(1, 20), st.integers(1, 12))),
    st.sampled_from(["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric", "align_corners"]),
    st.sampled_from(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]),
)
def test_nearest_resizing_picks_onnxruntime_s_pixels(size, change, transformation, rounding):
    by_size = isinstance(change, int)
    assume(by_size or size * change > 1.01)
    attrs = {"coordinate_transformation_mode": transformation, "nearest_mode": rounding}
    constants = {"s": [1, 1, 2, change] if by_size else F32([1, 1, 1, change])}
    resize = node("Resize", "x - - s" if by_size else "x - s", **attrs)
    assert worst_error(onnx_file([resize], {"x": (1, 1, 2, size)}, constants)) == 0


MOST = 2**31 - 1


@pytest.mark.parametrize(
    ("written", "dtype", "operands"),
    [
        (node("Div", "a b"), np.int32, [[16777217, 7, MOST, -7], [1, 9, 3, 2]]),
        (node("Div", "a b"), np.uint64, [[2**64 - 1], [3]]),
        (node("Mul", "a b"), np.uint64, [[100, 7, 2**63 + 1], [3, 9, 3]]),
        (node("Mul", "a b"), np.int64, [[2**53 + 1, 2**62], [3, 4]]),
        (node("Mod", "a b"), np.int64, [[-7, 7, 2**62 + 1], [2, -2, 7]]),
        (node("Mod", "a b", fmod=1), np.int32, [[-7, 7], [2, -2]]),
        (node("Mod", "a b", fmod=1), F32, [[1, 1e10, -7], [0.1, 3, 2]]),
        (node("Pow", "a b"), np.int64, [[3, 2, -1, 1], [30, -1, -3, -3]]),
        (node("Abs", "a"), S8, [[-128, -5]]),
        (node("Neg", "a"), np.int32, [[-MOST - 1, 5]]),
        (node("ArgMax", "a"), np.int64, [[2**62, 2**62 + 1, 0]]),
        (node("ReduceMax", "a"), np.int64, [[2**52, 2**52 + 1, 0]]),
        *(
            (node(f"Reduce{kind}", "a"), np.int32, [values])
            for kind in ("Sum", "Prod", "Mean", "L1", "SumSquare")
            for values in ([MOST, MOST, 5], [-7, 2, 1])
        ),
        (node("Mean", "a b c"), F32, [[33, 7], [33, 1], [33, 1]]),
    ],
    ids=lambda each: getattr(each, "op_type", ""),
)
@pytest.mark.parametrize("folded", [False, True])
def test_rounding_and_overflow_are_onnxruntime_s(written, dtype, operands, folded, engine):
    arrays = {name: np.array(values, dtype) for name, values in zip(written.input, operands, strict=True)}
    given = {} if folded else arrays
    content = onnx_file([written], {name: (dtype, each.shape) for name, each in given.items()}, folded and arrays)
    assert (
        run(graph_of(content), given, engine=engine)["y"].tolist() == onnxruntime_tensors(content, given)["y"].tolist()
    )


def test_erf_and_cos_are_one_step_and_right_near_zero(engine):
    graph = graph_of(onnx_file([node("Erf", "x"), node("Cos", "x", "z")], {"x": (3,)}, outputs="y z"))
    outputs = run(graph, {"x": [1e-5, 1e-9, math.pi / 2]}, engine=engine)
    assert launched(graph) == ["erf", "cos"]
    assert outputs["y"][:2] == pytest.approx([math.erf(1e-5), math.erf(1e-9)], rel=1e-5, abs=0)
    assert outputs["z"][2] == pytest.approx(math.cos(F32(math.pi / 2)), rel=1e-5, abs=0)


def test_an_average_that_is_whole_comes_out_whole(engine):
    pool = node("AveragePool", "x", kernel_shape=[3, 3], dilations=[2, 2], pads=[2] * 4)
    graph = graph_of(onnx_file([pool], {"x": (1, 1, 5, 5)}))
    assert [
        value for value in range(1, 60) if (run(graph, {"x": [value] * 25}, engine=engine)["y"] != value).any()
    ] == []


@pytest.mark.parametrize(
    "bounds", [(0.1, 0.4, 0.1), (0, 0.3, 0.1), (0.2, 0.8, 0.2), (1, 0.7, -0.1), (0.3, 0.9, 0.3), (0, 2.1, 0.7)]
)
def test_a_range_of_floats_has_onnxruntime_s_length(bounds):
    assert worst_error(onnx_file([node("Range", "a b c")], {}, dict(zip("abc", F32(bounds), strict=True)))) < 1e-6
