"""What exporters and onnxruntime's tools write, beside onnxruntime, where ONNX's own cases leave it out."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from opmatrix.check.report import UnsupportedModelError
from opmatrix.validation.errors import ConfigError
from tests.compiler.running import error, graph_of, launched, run
from tests.formats.onnx_files import floats, integers, node, onnx_file, onnxruntime_tensors

F32, S32, S64, U8 = np.float32, np.int32, np.int64, np.uint8
few = settings(max_examples=25)


def written(nodes, inputs, constants=None, outputs="y", opset=21):
    described = {name: (np.asarray(each).dtype.type, np.shape(each)) for name, each in inputs.items()}
    return onnx_file(nodes, described, constants, outputs, opset)


def distance(nodes, inputs, constants=None, outputs="y", opset=21, engine=None):
    """The worst error of any output, given the values of the inputs."""
    content = written(nodes, inputs, constants, outputs, opset)
    expected = onnxruntime_tensors(content, {name: np.asarray(each) for name, each in inputs.items()})
    actual = run(graph_of(content), inputs, engine=engine)
    assert [each.dtype for each in actual.values()] == [expected[name].dtype for name in actual]
    return max(error(each, expected[name]) for name, each in actual.items())


def of_node(op, inputs, constants=None, outputs="y", opset=21, engine=None, order=None, **attrs):
    """Its operands are the inputs and then the constants, unless `order` names them. None is an absent one."""
    operands = {**inputs, **(constants or {})}
    names = ["-" if operands.get(name) is None else name for name in (order.split() if order else operands)]
    inputs, constants = ({k: v for k, v in (side or {}).items() if v is not None} for side in (inputs, constants))
    listed = " ".join(name for name in outputs.split() if name != "-")
    return distance([node(op, " ".join(names), outputs, **attrs)], inputs, constants, listed, opset, engine)


def drawn(seed, *shape):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(F32)


@settings(max_examples=60)
@given(st.lists(st.text("abcd", max_size=3), min_size=1, max_size=3), st.data())
def test_einstein_sums_match_numpy(terms, data):
    sizes, dtype = {"a": 2, "b": 3, "c": 1, "d": 4}, data.draw(st.sampled_from([F32, S32]))
    kept = "".join(data.draw(st.permutations(sorted({*"".join(terms)})))[: data.draw(st.integers(0, 3))])
    equation = ",".join(f"...{term}" for term in terms) + data.draw(st.sampled_from(["", f" -> {kept}..."]))
    inputs = {
        f"x{at}": (3 * drawn(at, *[(), (2,), (3, 1)][at], *map(sizes.get, term))).astype(dtype)
        for at, term in enumerate(terms)
    }
    actual = run(graph_of(written([node("Einsum", " ".join(inputs), equation=equation)], inputs)), inputs)["y"]
    assert error(actual, np.einsum(equation, *inputs.values())) < 1e-5


def test_a_chain_of_products_starts_where_the_result_is_least():
    inputs = {"a": floats(50, 2), "b": floats(2, 60), "c": floats(60)}
    graph = graph_of(written([node("Einsum", "a b c", equation="ij,jk,k->i")], inputs))
    assert max(step.call.outputs["dst"].size for step in graph.steps) == 50


@few
@given(
    st.sampled_from([(1, 2, 9, 4), (1, 2, 3, 13), (1, 2, 2, 1)]),
    st.sampled_from(["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]),
    st.sampled_from([-0.5, -0.75]),
    st.booleans(),
)
def test_cubic_resizing_matches(sizes, transformation, slope, excludes):
    attrs = {"coordinate_transformation_mode": transformation, "cubic_coeff_a": slope, "exclude_outside": excludes}
    operands = {"x": floats(1, 2, 5, 6)}, {"sizes": sizes}
    assert of_node("Resize", *operands, order="x - - sizes", mode="cubic", **attrs) < 1e-5


@pytest.mark.parametrize(
    ("src", "sizes", "attrs", "allowed"),
    [
        (floats(1, 2, 3, 4, 5), (1, 2, 5, 3, 9), {"mode": "linear"}, 1e-5),
        (floats(2, 3, 7), (2, 3, 12), {"mode": "linear"}, 1e-5),
        (floats(5, 7), (9, 4), {"mode": "cubic"}, 1e-5),
        (floats(1, 2, 12, 9), (1, 2, 5, 4), {"mode": "cubic", "antialias": 1, "exclude_outside": 1}, 1e-5),
        (floats(1, 2, 12, 9), (1, 2, 5, 14), {"mode": "linear", "antialias": 1}, 1e-5),
        (integers(U8, 1, 12, 9, 3, most=255), (1, 5, 4, 3), {"mode": "linear", "antialias": 1}, 1),
        (integers(S32, 1, 2, 4, 5), (1, 2, 7, 3), {"mode": "linear"}, 1),
    ],
)
def test_other_ranks_and_types_are_resized(src, sizes, attrs, allowed):
    assert of_node("Resize", {"x": src}, {"sizes": sizes}, order="x - - sizes", **attrs) <= allowed


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("corners", [0, 1])
@pytest.mark.parametrize(
    ("mode", "size"), [("linear", (4, 5)), ("nearest", (4, 5)), ("cubic", (4, 5)), ("linear", (3, 2, 4))]
)
def test_grids_are_sampled_far_outside_the_image_too(mode, size, corners, padding):
    inputs = {"x": floats(2, 3, *size), "grid": 1.5 * floats(2, *[4] * len(size), len(size))}
    assert of_node("GridSample", inputs, mode=mode, padding_mode=padding, align_corners=corners, opset=20) < 1e-5


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_regions_are_aligned(mode):
    inputs = {"x": floats(2, 3, 6, 7), "rois": F32([[1, 2, 9, 7], [-6, 3, 20, 4]]), "images": S64([1, 0])}
    attrs = {"output_height": 2, "output_width": 3, "sampling_ratio": 2, "spatial_scale": 0.5}
    assert of_node("RoiAlign", inputs, mode=mode, **attrs) < 1e-5


@settings(max_examples=50)
@given(st.sampled_from(["LSTM", "GRU", "RNN"]), st.sampled_from(["forward", "reverse", "bidirectional"]), st.data())
def test_recurrent_layers_match(op, direction, data):
    def perhaps(value):
        return value if data.draw(st.booleans()) else None

    ways, width = 1 + (direction == "bidirectional"), {"LSTM": 16, "GRU": 12, "RNN": 4}[op]
    inputs = {"x": floats(5, 3, 2), "lengths": perhaps(S32([5, 2, 1])), "h": perhaps(floats(ways, 3, 4))}
    constants = {"w": floats(ways, width, 2), "r": floats(ways, width, 4) / 2, "b": perhaps(floats(ways, 2 * width))}
    order, outputs, attrs = "x w r b lengths h", "y last", {"clip": perhaps(1.5)}
    functions = {"LSTM": ["HardSigmoid", "Relu", "Sigmoid"], "GRU": ["HardSigmoid", "Relu"], "RNN": ["Relu"]}[op]
    attrs["activations"] = perhaps(functions * ways)
    if op == "LSTM":
        inputs["c"], constants["p"] = perhaps(drawn(1, ways, 3, 4)), perhaps(floats(ways, 12))
        order, outputs, attrs["input_forget"] = order + " c p", outputs + " cell", perhaps(1)
    elif op == "GRU":
        attrs["linear_before_reset"] = perhaps(1)
    assert of_node(op, inputs, constants, outputs, order=order, direction=direction, hidden_size=4, **attrs) < 2e-5


def test_a_recurrent_layer_takes_as_many_steps_whatever_its_length(engine):
    constants = {"w": floats(1, 16, 2), "r": floats(1, 16, 4) / 4}
    graphs = (
        graph_of(written([node("LSTM", "x w r")], {"x": floats(length, 1, 2)}, constants)) for length in (2, 9999)
    )
    assert launched(next(graphs)) == launched(next(graphs))
    assert of_node("LSTM", {"x": floats(300, 2, 2)}, constants, engine=engine, hidden_size=4) < 1e-5


def sliding(length=3):
    nodes = [
        node("Add", "at length", "end"),
        node("Unsqueeze", "at zero", "first"),
        node("Unsqueeze", "end zero", "last"),
        node("Concat", "one first", "starts", axis=0),
        node("Concat", "three last", "ends", axis=0),
        node("Slice", "x starts ends"),
    ]
    return nodes, {"length": S64(length), "zero": [0], "one": [1], "three": [3]}


@pytest.mark.parametrize("at", [0, 4, -6])
def test_a_slice_may_start_at_a_computed_place(at, engine):
    nodes, constants = sliding()
    assert distance(nodes, {"x": floats(4, 7), "at": S64(at)}, constants, engine=engine) == 0


@pytest.mark.parametrize("at", [5, -2, -3, -8])
def test_a_computed_slice_that_would_be_cut_short_is_an_error(at, engine):
    (nodes, constants), inputs = sliding(), {"x": floats(4, 7), "at": S64(at)}
    with pytest.raises(ConfigError, match="out of range for an axis of 7"):
        run(graph_of(written(nodes, inputs, constants)), inputs, engine=engine)


def test_a_slice_of_a_computed_size_is_refused():
    with pytest.raises(UnsupportedModelError, match="size is computed"):
        graph_of(written([node("Slice", "x start end")], {"x": floats(7), "start": S64([1]), "end": S64([3])}))


@pytest.mark.parametrize(
    ("op", "operands", "message"),
    [
        ("GatherND", {"at": S64([[0, 1], [2, 4]])}, r"position 3 is out of range for axes of \[3, 4\]"),
        ("GatherElements", {"at": S64([[0, -4]])}, "position 1 is out of range for an axis of 3"),
        ("ScatterND", {"at": S64([[2**32]]), "new": floats(1, 4)}, "position 0 is out of range"),
        ("ScatterElements", {"at": S32([[0, 3]]), "new": floats(1, 2)}, "position 1 is out of range"),
    ],
)
def test_an_index_out_of_range_is_an_error(op, operands, message, engine):
    inputs = {"x": floats(3, 4), **operands}
    with pytest.raises(ConfigError, match=message):
        run(graph_of(written([node(op, " ".join(inputs))], inputs)), inputs, engine=engine)


@pytest.mark.parametrize(
    ("op", "constants", "outputs", "attrs"),
    [
        ("Conv", {"w": floats(6, 2, 2, 3, 2), "b": floats(6)}, "y", {"group": 2, "dilations": [2, 1, 2]}),
        ("MaxPool", {}, "y", {"ceil_mode": 1}),
        ("AveragePool", {}, "y", {"count_include_pad": 1}),
        ("LpPool", {}, "y", {"p": 3}),
    ],
)
def test_windows_slide_over_volumes(op, constants, outputs, attrs):
    window = {"kernel_shape": [2, 3, 2], "strides": [2, 1, 3], "pads": [1, 0, 1, 0, 2, 1]}
    assert of_node(op, {"x": floats(2, 4, 5, 4, 6)}, constants, outputs, **window, **attrs) < 1e-5


@pytest.mark.parametrize("op", ["Tan", "Asin", "Acos", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh"])
def test_functions_of_angles_are_accurate_at_every_size(op):
    sizes = F32([0, 1e-20, 1e-4, 0.3, 0.9999, 1, 1.0001, 7, 89, 1e5, 1e25, 3e38])
    inputs = {"x": np.concatenate([sizes, -sizes])}
    with np.errstate(all="ignore"):
        expected = getattr(np, op.lower().replace("a", "arc", op[0] == "A"))(inputs["x"].astype(float)).astype(F32)
    np.testing.assert_allclose(run(graph_of(written([node(op, "x")], inputs)), inputs)["y"], expected, 1e-5)


X, MASK = floats(2, 5, 16), S32([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
ROW, OTHER_ROW = floats(16), drawn(1, 16)
QKV = {"w": floats(16, 48) / 4, "b": floats(48)}
SEPARATE = {"q": X, "k": drawn(1, 2, 5, 16), "v": drawn(2, 2, 5, 16)}
PASTS = {"pk": floats(2, 2, 3, 8), "pv": drawn(1, 2, 2, 3, 8)}
ANGLES = {"cos": np.cos(floats(12, 4)), "sin": np.sin(floats(12, 4))}
BYTES = {"w": integers(np.int8, 16, 48), "scale": abs(floats(48)) / 200, "zero": integers(np.int8, 48, most=5)}
TABLES = {"words": floats(9, 16), "places": floats(7, 16), "kinds": floats(2, 16), "g": ROW, "b": OTHER_ROW}
IMAGE, FILTERS = floats(1, 2, 5, 5), {"w": floats(3, 2, 3, 3), "b": floats(3)}
FUSED = [
    ("BiasGelu", {"x": X}, {"b": ROW}, {}),
    ("FastGelu", {"x": X}, {"b": ROW}, {}),
    ("FastGelu", {"x": X}, {}, {}),
    ("QuickGelu", {"x": X}, {}, {}),
    ("QuickGelu", {"x": X}, {}, {"alpha": 1.0}),
    ("SkipLayerNormalization", {"x": X, "s": floats(1, 5, 16)}, {"g": ROW}, {}),
    ("SkipLayerNormalization", {"x": X, "s": X**2}, {"g": ROW, "c": OTHER_ROW, "b": ROW}, {"outputs": "y - - sum"}),
    (
        "SkipSimplifiedLayerNormalization",
        {"x": X, "s": X**2},
        {"g": ROW, "b": OTHER_ROW},
        {"outputs": "y - - sum", "epsilon": 0.1},
    ),
    (
        "EmbedLayerNormalization",
        {"ids": MASK * 7, "k": 1 - MASK, "m": MASK},
        TABLES,
        {"order": "ids k words places kinds g b m", "outputs": "y count sum"},
    ),
    (
        "EmbedLayerNormalization",
        {"ids": MASK * 7, "p": MASK[1:]},
        TABLES,
        {"order": "ids - words places - g b - p", "outputs": "y count"},
    ),
    ("FusedMatMul", {"x": X, "z": floats(2, 3, 16)}, {}, {"transB": 1, "alpha": 0.25}),
    (
        "FusedMatMul",
        {"x": floats(4, 2, 3, 5), "z": floats(4, 2, 3, 6)},
        {},
        {"transA": 1, "transBatchA": 1, "transBatchB": 1, "alpha": 3.0},
    ),
    ("FusedGemm", {"x": X[0]}, QKV, {"activation": "LeakyRelu", "activation_alpha": 0.3}),
    ("FusedConv", {"x": IMAGE}, FILTERS, {"activation": "Clip", "activation_params": [-1.0, 2.0]}),
    ("FusedConv", {"x": IMAGE}, FILTERS, {"activation": "HardSigmoid", "activation_params": [0.3, 0.4]}),
    ("FusedConv", {"x": IMAGE, "z": floats(1, 3, 3, 3)}, FILTERS, {"order": "x w b z", "activation": "Relu"}),
    ("DynamicQuantizeMatMul", {"x": X}, {**BYTES, "b": floats(48)}, {}),
    (
        "MatMulIntegerToFloat",
        {"x": integers(U8, 2, 5, 16), "s": F32([0.1]), "z": U8([9])},
        BYTES,
        {"order": "x w s scale z zero"},
    ),
    (
        "QAttention",
        {"x": integers(U8, 2, 5, 16), "s": F32(0.1), "z": U8(30), "m": MASK},
        QKV | BYTES,
        {"order": "x w b s scale m z zero", "num_heads": 2},
    ),
    *(
        ("Attention", {"x": X, "m": mask}, QKV, {"order": "x w b m", "num_heads": 2})
        for mask in (None, MASK, S32([5, 2]), S32([5, 4, 2, 0]), np.tri(5, dtype=S32) * MASK[:, None])
    ),
    (
        "Attention",
        {"x": X, "a": floats(1, 2, 5, 5)},
        QKV,
        {"order": "x w b - - a", "num_heads": 2, "qkv_hidden_sizes": [12, 12, 24], "scale": 0.1},
    ),
    (
        "Attention",
        {"x": X, "p": floats(2, 2, 2, 3, 8)},
        QKV,
        {"order": "x w b - p", "outputs": "y now", "num_heads": 2, "unidirectional": 1},
    ),
    ("MultiHeadAttention", SEPARATE | {"b": floats(48), "m": MASK, "a": floats(2, 1, 5, 5)}, {}, {"num_heads": 2}),
    ("MultiHeadAttention", {"q": X, **PASTS, "b": np.r_[ROW, 0 * ROW, 0 * ROW]}, {}, {"num_heads": 2}),
    (
        "MultiHeadAttention",
        SEPARATE | PASTS,
        {},
        {"order": "q k v - - - pk pv", "outputs": "y k2 v2", "num_heads": 2, "unidirectional": 1},
    ),
    ("RotaryEmbedding", {"x": X, "at": S64([3])}, ANGLES, {}),
    ("RotaryEmbedding", {"x": X, "at": S64(MASK * 7)}, ANGLES, {"interleaved": 1}),
    (
        "RotaryEmbedding",
        {"x": floats(2, 3, 5, 10), "at": S64(MASK * 7)},
        ANGLES,
        {"rotary_embedding_dim": 8, "num_heads": 3},
    ),
]


@pytest.mark.parametrize(("op", "inputs", "constants", "attrs"), FUSED, ids=[case[0] for case in FUSED])
def test_what_onnxruntimes_optimizer_writes_matches(op, inputs, constants, attrs):
    names = attrs.get("order", " ".join(inputs | constants)).split()
    constants = {name: each for name, each in constants.items() if name in names}
    assert of_node(f"com.microsoft:{op}", inputs, constants, **attrs) < 1e-5


@settings(max_examples=40)
@given(
    # The batch, the new tokens, the length of the cache, and how much of it each batch has filled.
    st.sampled_from([(2, 4, 0, [0, 0]), (2, 1, 5, [5, 3]), (1, 3, 4, [4]), (2, 1, 9, [2, 6]), (1, 3, 8, [0])]),
    st.sampled_from([{}, {"local_window_size": 2}, {"softcap": 1.5}, {"smooth_softmax": 1}, {"scale": 0.1}]),
    st.sampled_from([{}, {"do_rotary": 1}, {"do_rotary": 1, "rotary_interleaved": 1}]),
    st.booleans(),
)
def test_grouped_queries_attend_to_their_cache(sizes, attrs, rotary, is_packed):
    batch, length, held, filled = sizes
    rows = floats(batch, length, 128)
    inputs = {"q": rows} if is_packed else dict(zip("qkv", np.split(rows, [64, 96], 2), strict=True))
    is_filled = np.arange(held)[:, None] < np.reshape(filled, (-1, 1, 1, 1))
    inputs |= {name: drawn(at, batch, 2, held, 16) * is_filled for at, name in enumerate(["pk", "pv"]) if held}
    inputs["last"], constants = S32(filled) + length - 1, {"total": S32(max(filled) + length)}
    constants |= {"cos": np.cos(floats(12, 8)), "sin": np.sin(floats(12, 8))} if rotary else {}
    attrs = {"num_heads": 4, "kv_num_heads": 2, "order": "q k v pk pv last total cos sin", **attrs, **rotary}
    assert of_node("com.microsoft:GroupQueryAttention", inputs, constants, "y k2 v2", **attrs) < 1e-5


def test_booleans_that_are_scattered_by_adding_stay_0_or_1():
    nodes = [node("ScatterND", "x at new", "a", reduction="add"), node("Cast", "a", to=1)]
    assert distance(nodes, {"x": np.ones(3, bool), "at": S64([[1], [1]]), "new": np.ones(2, bool)}) == 0


def test_attention_writes_no_scores():
    inputs = {name: floats(1, 2, 64, 8) for name in "qkv"}
    assert launched(graph_of(written([node("Attention", "q k v", is_causal=1)], inputs, opset=23))) == ["attention"]


@few
@given(st.sampled_from([2, 4, 8]), st.sampled_from([16, 40, 48]), st.sampled_from([None, U8, F32]), st.booleans())
def test_weights_of_a_few_bits_match(bits, features, zero_type, has_bias):
    assume(zero_type != F32 or bits == 4)
    blocks = -(-features // 16)
    zeros = {None: None, U8: integers(U8, 5, -(-blocks * bits // 8), most=256), F32: 8 + floats(5, blocks)}[zero_type]
    constants = {"w": integers(U8, 5, blocks, 2 * bits, most=256), "s": floats(5, blocks), "z": zeros, "g": None}
    constants["b"], attrs = floats(5) if has_bias else None, {"K": features, "N": 5, "bits": bits, "block_size": 16}
    assert of_node("com.microsoft:MatMulNBits", {"x": floats(2, 3, features)}, constants, **attrs) < 1e-5


@pytest.mark.parametrize("dtype", [U8, ml_dtypes.int4, ml_dtypes.uint4])
def test_embeddings_of_four_bits_match(dtype):
    table = integers(U8, 6, 16, most=256) if dtype == U8 else integers(U8, 6, 32, most=16).astype(dtype)
    operands = {"at": S64([[5, 0, -2]])}, {"w": table, "s": floats(6, 2), "z": table[:, : 1 if dtype == U8 else 2]}
    assert of_node("com.microsoft:GatherBlockQuantized", *operands, order="w at s z", block_size=16) < 1e-6
    if dtype != U8:
        assert of_node("DequantizeLinear", {}, operands[1], block_size=16) < 1e-6
