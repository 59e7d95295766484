"""Each TFLite builtin that has a mapping gives what LiteRT's reference kernels give."""

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from benchmarks.models import random_inputs
from opmatrix.compiler.elementwise_nodes import TFLITE_ELEMENTWISE
from opmatrix.compiler.from_tflite.operators import LOWERINGS
from opmatrix.compiler.pipeline import check_model
from tests.compiler.running import error, graph_of, launched, run
from tests.compiler.test_exported_tflite import CASES as EXPORTED
from tests.formats.tflite_files import Op, T, const, litert, tflite_file

RNG = np.random.default_rng(0)
IMAGE = (1, 6, 7, 4)
SAME, VALID = 0, 1
STRIDES = {"StrideH": 2, "StrideW": 1}


def weights(*shape):
    return const(RNG.standard_normal(shape), "float32")


def q8(shape=(), scale=0.05, zero_point=-3):
    return T(shape, "int8", scale, zero_point)


def q16(shape=(), scale=0.001):
    return T(shape, "int16", scale)


def q_weights(shape, axis=None, dtype="int8"):
    scale = 0.002 if axis is None else RNG.uniform(0.001, 0.003, shape[axis])
    values = RNG.integers(-127, 128, shape) + (128 if dtype == "uint8" else 0)
    return const(values, dtype, scale=scale, zero_point=131 if dtype == "uint8" else 0, axis=axis or 0)


def weighted(name, src, filters, count, dst, options, bias_type="int32"):
    bias = const(RNG.integers(-2000, 2000, count), bias_type, scale=src.scale * np.asarray(filters.scale))
    return Op(name, [src, filters, bias], [dst], options)


def one(name, inputs, kind="", *, dst=None, **options):
    return Op(name, inputs, [dst or T()], (kind, options))


def truth(shape=()):
    return T(shape, "bool")


def s32(shape=()):
    return T(shape, "int32")


POOL = {"Padding": SAME, "FilterHeight": 3, "FilterWidth": 2, **STRIDES}
CONV = ("Conv2DOptions", {"Padding": SAME, "FusedActivationFunction": 3, **STRIDES})
DEPTHWISE = ("DepthwiseConv2DOptions", {"Padding": VALID, "DepthMultiplier": 2, "DilationWFactor": 2, **STRIDES})
UNARY = "RELU_0_TO_1 LOG_SOFTMAX ZEROS_LIKE"
BINARY = "ADD SUB MUL DIV MAXIMUM MINIMUM POW SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD PRELU"
PREDICATES = "EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL"
REDUCERS = "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN"

PLAIN = [
    *(one(name, [T((3, 5))]) for name in UNARY.split()),
    *(one(name, [T((2, 3, 4)), T((3, 1))]) for name in BINARY.split()),
    *(one(name, [T((2, 3)), T((3,))], dst=truth()) for name in PREDICATES.split()),
    *(one(name, [T(IMAGE), const([1, -1])], "ReducerOptions", KeepDims=False) for name in REDUCERS.split()),
    *(one(name, [truth((3, 2)), const([1])], "ReducerOptions", dst=truth()) for name in ("REDUCE_ANY", "REDUCE_ALL")),
    *(one(name, [truth((9,)), truth((9,))], dst=truth()) for name in ("LOGICAL_AND", "LOGICAL_OR")),
    *(
        one(name, [T(IMAGE)], "Pool2DOptions", FusedActivationFunction=1, **POOL)
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
    ),
    *(
        one(name, [T(IMAGE), const([9, 4])], kind, AlignCorners=corners, HalfPixelCenters=centres)
        for name, kind in (
            ("RESIZE_BILINEAR", "ResizeBilinearOptions"),
            ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighborOptions"),
        )
        for corners, centres in ((False, False), (True, False), (False, True))
    ),
    *(
        one(
            "TRANSPOSE_CONV",
            [const([1, *size, 2]), weights(2, 3, 2, 4), T(IMAGE), weights(2)],
            "TransposeConvOptions",
            Padding=padding,
            StrideH=2,
            StrideW=3,
            FusedActivationFunction=1,
        )
        for padding, size in ((SAME, (12, 21)), (SAME, (11, 19)), (VALID, (13, 21)), (VALID, (14, 20)))
    ),
    one("LOGICAL_NOT", [truth((9,))], dst=truth()),
    one("ADD", [s32((4,)), s32((4,))], dst=s32()),
    one("ADD", [T((4,)), T((4,))], "AddOptions", FusedActivationFunction=2),
    one("ADD_N", [T((4,)), T((4,)), T((4,))]),
    one("FLOOR_MOD", [const([7, -7]), const([3, 3])], dst=s32()),
    one("LEAKY_RELU", [T((9,))], "LeakyReluOptions", Alpha=0.3),
    one("GELU", [T((9,))], "GeluOptions", Approximate=False),
    one("GELU", [T((9,))], "GeluOptions", Approximate=True),
    one("SELECT", [truth((3,)), T((3, 2)), T((3, 2))]),
    one("SELECT_V2", [truth((2,)), T((3, 2)), T((1,))]),
    one("CAST", [T((9,))], dst=s32()),
    one("CAST", [T((9,))], dst=truth()),
    one("CAST", [q8((9,))]),
    one("DEQUANTIZE", [const(RNG.standard_normal(5), "float16")]),
    Op("CONV_2D", [T(IMAGE), weights(3, 3, 3, 4), weights(3)], [T()], CONV),
    Op("CONV_2D", [T(IMAGE), weights(6, 3, 3, 2), weights(6)], [T()], CONV),
    Op("DEPTHWISE_CONV_2D", [T(IMAGE), weights(1, 3, 3, 8), weights(8)], [T()], DEPTHWISE),
    one("FULLY_CONNECTED", [T((2, 3, 4)), weights(5, 4), None], "FullyConnectedOptions", KeepNumDims=True),
    one(
        "FULLY_CONNECTED",
        [T((2, 3, 4)), weights(5, 12), weights(5)],
        "FullyConnectedOptions",
        FusedActivationFunction=1,
    ),
    one("BATCH_MATMUL", [T((2, 4, 3)), T((1, 5, 4))], "BatchMatMulOptions", AdjX=True, AdjY=True),
    one("BATCH_MATMUL", [T((2, 3, 4)), weights(4, 5)], "BatchMatMulOptions"),
    one("ARG_MAX", [T(IMAGE), const(-1)], "ArgMaxOptions", dst=T(dtype="int64"), OutputType=4),
    one("ARG_MIN", [T(IMAGE), const([1])], "ArgMinOptions", dst=s32(), OutputType=2),
    one("SOFTMAX", [T((3, 5))], "SoftmaxOptions", Beta=0.5),
    one("L2_NORMALIZATION", [T((3, 5))], "L2NormOptions"),
    one("RESHAPE", [T(IMAGE), const([4, -1])]),
    one("RESHAPE", [T(IMAGE)], "ReshapeOptions", NewShape=np.array([-1, 2], np.int32)),
    one("SQUEEZE", [T((1, 3, 1))], "SqueezeOptions", SqueezeDims=np.array([-1], np.int32)),
    one("EXPAND_DIMS", [T((2, 3)), const(-1)]),
    one("TRANSPOSE", [T(IMAGE), const([3, 0, 2, 1])]),
    one("CONCATENATION", [T((2, 3)), T((2, 1))], "ConcatenationOptions", Axis=-1),
    one("PACK", [T((2, 3)), T((2, 3))], "PackOptions", ValuesCount=2, Axis=1),
    Op("UNPACK", [T((2, 3))], [T(), T(), T()], ("UnpackOptions", {"Num": 3, "Axis": -1})),
    Op("SPLIT", [const(1), T(IMAGE)], [T(), T()], ("SplitOptions", {"NumSplits": 2})),
    Op("SPLIT_V", [T(IMAGE), const([2, -1]), const(2)], [T(), T()], ("SplitVOptions", {"NumSplits": 2})),
    one("SLICE", [T(IMAGE), const([0, 1, 2, 0]), const([1, 3, -1, 2])]),
    one(
        "STRIDED_SLICE",
        [T(IMAGE), const([0, 0, 1]), const([0, 0, 2]), const([1, 1, 1])],
        "StridedSliceOptions",
        EllipsisMask=1,
        NewAxisMask=2,
        ShrinkAxisMask=4,
    ),
    one("REVERSE_V2", [T(IMAGE), const([1])]),
    one("PAD", [T((2, 3)), const([[1, 0], [2, 1]])]),
    one("PADV2", [T((2, 3)), const([[1, 0], [2, 1]]), const(1.5, "float32")]),
    one("MIRROR_PAD", [T((2, 3)), const([[1, 0], [2, 1]])], "MirrorPadOptions", Mode=0),
    one("MIRROR_PAD", [T((2, 3)), const([[2, 0], [2, 3]])], "MirrorPadOptions", Mode=1),
    one("GATHER", [T(IMAGE), const([[3, 0], [1, 1]])], "GatherOptions", Axis=2),
    one("EMBEDDING_LOOKUP", [const([2, 0]), T((3, 4))]),
    one("TILE", [T((2, 3)), const([2, 3])]),
    one("BROADCAST_TO", [T((3, 1)), const([2, 3, 4])]),
    one("BATCH_TO_SPACE_ND", [T((6, 2, 2, 3)), const([2, 3]), const([[0, 1], [2, 0]])]),
    one("BATCH_TO_SPACE_ND", [T((4, 3, 2)), const([2]), const([[0, 1]])]),
    one("SPACE_TO_BATCH_ND", [T(IMAGE), const([2, 3]), const([[1, 1], [2, 0]])]),
    one("DEPTH_TO_SPACE", [T(IMAGE)], "DepthToSpaceOptions", BlockSize=2),
    one("SPACE_TO_DEPTH", [T((1, 4, 6, 3))], "SpaceToDepthOptions", BlockSize=2),
    one("SHAPE", [T(IMAGE)], "ShapeOptions", dst=s32(), OutType=2),
    one("RANK", [T(IMAGE)], dst=s32()),
    one("BROADCAST_ARGS", [const([3, 1]), const([2, 1, 4])], dst=s32()),
    one("RANGE", [const(7), const(0), const(-2)], dst=s32()),
    one("FILL", [const([2, 3]), T(())]),
]

# An element-wise builtin needs no case of its own.
FLOAT_FUNCTIONS = sorted(TFLITE_ELEMENTWISE.keys() - {op.name for op in PLAIN})

# Each of these is one quantized operator.
QUANTIZED = [
    weighted("CONV_2D", q8(IMAGE), q_weights((3, 3, 3, 4), 0), 3, q8(zero_point=-100), CONV),
    weighted(
        "CONV_2D", T(IMAGE, "uint8", 0.02, 120), q_weights((3, 3, 3, 4), dtype="uint8"), 3, T((), "uint8", 0.03), CONV
    ),
    weighted("CONV_2D", q16(IMAGE, 0.0001), q_weights((3, 3, 3, 4), 0), 3, q16(), CONV, "int64"),
    weighted("DEPTHWISE_CONV_2D", q8(IMAGE), q_weights((1, 3, 3, 8), 3), 8, q8(), DEPTHWISE),
    weighted("FULLY_CONNECTED", q8((2, 9)), q_weights((5, 9)), 5, q8(), ("FullyConnectedOptions", {})),
    weighted(
        "FULLY_CONNECTED", q16((2, 9), 0.0001), q_weights((5, 9)), 5, q16(), ("FullyConnectedOptions", {}), "int64"
    ),
    one(
        "TRANSPOSE_CONV",
        [const([1, 12, 7, 2]), q_weights((2, 3, 3, 4), 0), q8(IMAGE)],
        "TransposeConvOptions",
        dst=q8(),
        Padding=SAME,
        **STRIDES,
    ),
    *(one(name, [q8(IMAGE), q8((4,), 0.03, 9)], dst=q8(scale=0.1)) for name in ("ADD", "SUB", "MUL", "PRELU")),
    *(one(name, [q8(IMAGE)], "Pool2DOptions", dst=q8(), **POOL) for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D")),
    *(one(name, [q8(IMAGE)], dst=q8(scale=0.04)) for name in ("RELU", "RELU6", "HARD_SWISH", "QUANTIZE")),
    one("LOGISTIC", [q8(IMAGE)], dst=q8(scale=1 / 256, zero_point=-128)),
    one("SOFTMAX", [q8(IMAGE)], "SoftmaxOptions", dst=q8(scale=1 / 256, zero_point=-128), Beta=1.0),
    one("MEAN", [q8(IMAGE), const([1, 2])], "ReducerOptions", dst=q8(scale=0.02), KeepDims=True),
    one("SUM", [q8(IMAGE), const([1, 2])], "ReducerOptions", dst=q8(scale=0.5)),
    one("PAD", [q8((2, 3)), const([[1, 0], [2, 1]])], dst=q8()),
    one(
        "CONCATENATION",
        [T((2, 3), "uint8", 0.1, 7), T((2, 3), "uint8", 0.2, 99)],
        "ConcatenationOptions",
        dst=T((), "uint8", 0.15, 50),
        Axis=1,
    ),
    Op("SPLIT", [const(1), q8(IMAGE)], [q8(), q8()], ("SplitOptions", {"NumSplits": 2})),
    one("PADV2", [q8((2, 3)), const([[0, 0], [2, 1]]), const(7, "int8", scale=0.05, zero_point=-3)], dst=q8()),
    one("GREATER", [q8(IMAGE), q8(IMAGE)], dst=truth()),
    one("QUANTIZE", [T(IMAGE)], dst=q8()),
    one("DEQUANTIZE", [q8(IMAGE)]),
]

# No quantized operator computes these, so they go by way of floats.
THROUGH_FLOATS = [
    one("ABS", [q8(IMAGE)], dst=q8(scale=0.03)),
    one("EXP", [q8(IMAGE)], dst=q8(scale=0.5)),
    one("L2_NORMALIZATION", [q8(IMAGE)], "L2NormOptions", dst=q8(scale=1 / 128, zero_point=0)),
]


def worst_error(op, engine=None):
    content = tflite_file(op)
    graph = graph_of(content)
    inputs = random_inputs(graph)
    expected = litert(content, inputs)
    return max(error(actual, expected[name]) for name, actual in run(graph, inputs, engine=engine).items())


def test_every_mapped_builtin_has_a_case():
    assert {op.name for op in PLAIN + QUANTIZED + EXPORTED} | {*FLOAT_FUNCTIONS, "STABLEHLO_SCATTER"} == set(LOWERINGS)


@pytest.mark.parametrize("name", FLOAT_FUNCTIONS)
def test_a_function_of_floats_matches_litert(name, validator):
    unary, binary = one(name, [T((3, 5))]), one(name, [T((3, 5)), T((3, 5))])
    is_unary = check_model(tflite_file(unary), validator).supported
    assert worst_error(unary if is_unary else binary) <= 1e-5


@pytest.mark.parametrize("op", PLAIN, ids=lambda op: op.name)
def test_a_plain_node_matches_litert(op):
    assert worst_error(op) <= 1e-5


@pytest.mark.parametrize("op", QUANTIZED, ids=lambda op: op.name)
def test_a_quantized_node_is_one_operator_within_a_step_of_litert(op, engine):
    assert len(launched(graph_of(tflite_file(op)))) == 1
    assert worst_error(op, engine) <= (1e-6 if op.name == "DEQUANTIZE" else 1)


@pytest.mark.parametrize("op", THROUGH_FLOATS, ids=lambda op: op.name)
def test_a_quantized_node_without_a_quantized_operator_runs_in_floats(op):
    steps = launched(graph_of(tflite_file(op)))
    assert (steps[0], steps[-1]) == ("dequantize", "quantize")
    assert worst_error(op) <= 1


@settings(max_examples=60)
@given(
    spans=st.lists(
        st.tuples(st.integers(-6, 6), st.integers(-6, 6), st.sampled_from([-2, -1, 1, 3])), min_size=2, max_size=2
    ),
    begin_mask=st.integers(0, 3),
    end_mask=st.integers(0, 3),
)
def test_strided_slices_match_litert(spans, begin_mask, end_mask):
    operands = [const(each) for each in zip(*spans, strict=True)]
    op = one("STRIDED_SLICE", [T((4, 5)), *operands], "StridedSliceOptions", BeginMask=begin_mask, EndMask=end_mask)
    assume(litert(tflite_file(op), {"t0": np.zeros((4, 5))}).interpreter.get_output_details()[0]["shape"].all())
    assert worst_error(op) == 0


def test_int8_weights_in_a_float_graph_are_dequantized_once():
    filters, src = q_weights((5, 9), 0), T((2, 9), name="x")
    graph = graph_of(
        tflite_file(one("FULLY_CONNECTED", [src, filters, None], "FullyConnectedOptions", dst=T(name="y")))
    )
    inputs = random_inputs(graph)
    assert launched(graph) == ["fully_connected"]
    assert error(run(graph, inputs)["y"], inputs["x"] @ (filters.data * filters.scale[:, None]).T) < 1e-6


def test_a_float_graphs_uint8_weights_are_signed_as_litert_reads_them():
    filters = const(RNG.integers(-127, 128, (5, 64)) % 256, "uint8", scale=0.01)
    # LiteRT also rounds the input to 8 bits.
    assert worst_error(one("FULLY_CONNECTED", [T((2, 64)), filters, weights(5)], "FullyConnectedOptions")) < 0.03


def test_int4_weights_are_unpacked_low_half_first():
    packed = T((1, 3), "int4", 1.0, data=np.array([1, -1, -8], np.int8))
    content = tflite_file(one("FULLY_CONNECTED", [T((3, 3), name="x"), packed, None], dst=T(name="y")))
    assert b"\x02\0\0\0\xf1\x08" in content
    assert run(graph_of(content), {"x": np.eye(3)})["y"].ravel().tolist() == [1, -1, -8]


def test_a_bias_may_name_an_axis_that_it_does_not_have():
    op = weighted("DEPTHWISE_CONV_2D", q8(IMAGE), q_weights((1, 3, 3, 8), 3), 8, q8(), DEPTHWISE)
    op.inputs[2].axis = 3
    assert launched(graph_of(tflite_file(op))) == ["depthwise_conv2d"]


def test_tensors_with_one_name_or_none_stay_apart():
    left, right = T((2,), name="x"), T((2,), name="x")
    graph = graph_of(tflite_file(one("SUB", [left, right], dst=T(name=""))))
    assert run(graph, {"x": [5, 5], "x#1": [1, 2]})["#2"].tolist() == [4, 3]


def test_a_given_shape_resizes_the_whole_graph():
    graph = graph_of(tflite_file(one("RELU", [T((1, 3), name="x")], dst=T((1, 3), name="y"))), {"x": (8, 3)})
    assert graph.outputs["y"].shape == (8, 3)


@pytest.mark.parametrize("field", ["BuiltinCode", "DeprecatedBuiltinCode"])
def test_either_field_alone_names_the_operator(field, monkeypatch):
    monkeypatch.setattr(f"tflite.OperatorCodeAdd{field}", lambda builder, number: None)
    op = one("MUL", [T((3,), name="x"), const(10, "float32")], dst=T(name="y"))
    assert run(graph_of(tflite_file(op)), {"x": [1, 2, 3]})["y"].tolist() == [10, 20, 30]


@settings(max_examples=80)
@example(14, 46, (False, False))
@example(2, 82, (False, False))
@given(st.integers(1, 60), st.integers(1, 130), st.sampled_from([(False, False), (True, False), (False, True)]))
def test_nearest_resizing_picks_litert_s_pixels(size, wanted, flags):
    options = dict(zip(("AlignCorners", "HalfPixelCenters"), flags, strict=True))
    inputs = [T((1, size, 2, 1)), const([wanted, 3])]
    assert worst_error(one("RESIZE_NEAREST_NEIGHBOR", inputs, "ResizeNearestNeighborOptions", **options)) == 0


MOST = 2**31 - 1


@pytest.mark.parametrize(
    ("name", "dtype", "operands"),
    [
        *(
            (name, "int32", [[-7, 7, MOST, 16777217], [2, -2, 3, 1]])
            for name in ("DIV", "FLOOR_DIV", "FLOOR_MOD", "MUL", "SQUARED_DIFFERENCE")
        ),
        ("FLOOR_DIV", "int8", [[-128, -7], [-1, 2]]),
        ("FLOOR_MOD", "int64", [[2**62 + 1, -7], [7, 2]]),
        ("MUL", "int64", [[2**62 + 1, 2**53 + 1], [4, 3]]),
        ("POW", "int32", [[3, -2], [19, 3]]),
        ("NEG", "int64", [[-(2**63), 2**53 + 1]]),
        ("ABS", "int32", [[-MOST - 1, -5]]),
        ("FLOOR_DIV", "float32", [[1, 33, -1, 7.5], [0.1, 33, 0.1, -2]]),
        ("FLOOR_MOD", "float32", [[1, 1e10, -7], [0.1, 3, 2]]),
        *(
            (name, "int32", [values])
            for name in ("SUM", "MEAN", "REDUCE_PROD")
            for values in ([MOST, MOST, 5], [-7, 2, 1])
        ),
        ("SUM", "int64", [[2**55 + 1, 2, 3]]),
    ],
)
@pytest.mark.parametrize("folded", [False, True])
def test_rounding_and_overflow_are_litert_s(name, dtype, operands, folded, engine):
    given = {f"t{at}": np.array(values, dtype) for at, values in enumerate(operands)}
    inputs = [const(each, dtype) if folded else T(each.shape, dtype) for each in given.values()]
    reduces = name in REDUCERS.split()
    op = one(name, inputs + [const([0])] * reduces, "ReducerOptions" * reduces, dst=T((), dtype, name="y"))
    graph = graph_of(tflite_file(op))
    assert run(graph, given, engine=engine)["y"].tolist() == litert(tflite_file(op), given)["y"].tolist()


@pytest.mark.parametrize(
    "op",
    [
        one("QUANTIZE", [q16(IMAGE, 0.5)], dst=T((), "int32", 0.2)),
        one("QUANTIZE", [q16(IMAGE, 0.5)], dst=T((), "int32", 0.5 / 4096, 7)),
        one("QUANTIZE", [T(IMAGE, "int32", 1e-9)], dst=q8()),
        one(
            "BATCH_MATMUL",
            [q8((2, 600), 0.5, 0), q8((3, 600), 0.25, 0)],
            "BatchMatMulOptions",
            dst=T((), "int32", 0.2),
            AdjY=True,
        ),
        one("ADD", [T((4,), "int32", 0.5), T((4,), "int32", 0.25)], dst=T((), "int32", 0.2)),
    ],
    ids=lambda op: op.name,
)
def test_quantized_int32_tensors_match_litert(op):
    assert worst_error(op) <= (op.name == "QUANTIZE")


@pytest.mark.parametrize(
    "bounds", [(0.1, 0.4, 0.1), (0, 0.3, 0.1), (0.2, 0.8, 0.2), (1, 0.7, -0.1), (0.3, 0.9, 0.3), (0, 2.1, 0.7)]
)
def test_a_range_of_floats_has_litert_s_length(bounds):
    assert worst_error(one("RANGE", [const(each, "float32") for each in bounds])) < 1e-6
