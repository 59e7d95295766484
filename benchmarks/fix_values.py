"""Whether a fixed file is valid and gives the original's values, by the real CPU runtimes.

An original that its runtime does not run is computed by that runtime in float32, or else by ONNX's reference.
"""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opmatrix.formats.graph import FileModel, FileTensor
from opmatrix.formats.reading import read_model
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.probe.adapters.serving import CrashError, Isolated
from opmatrix.rewriting.values import Node, Value
from opmatrix.rewriting.working_graph import builder_of

Array = NDArray[Any]
Feeds = Mapping[str, Array]

NO_ORIGINAL = "nothing runs the original"
_TOLERANCES = {"float32": 2e-5, "float64": 2e-5, "float16": 2e-3, "bfloat16": 1.6e-2}
_WITH_BIAS = ("CONV_2D", "DEPTHWISE_CONV_2D")


def on_litert(content: bytes, feeds: Feeds) -> list[Array]:
    from ai_edge_litert.interpreter import OpResolverType

    from opmatrix.probe.adapters.litert import invoked

    with warnings.catch_warnings(action="ignore"):
        try:
            ran = invoked(content, feeds, OpResolverType.BUILTIN_REF)
        except (RuntimeError, ValueError):  # The reference kernels lack a few operators and versions.
            ran = invoked(content, feeds)
    return [ran.get_tensor(each["index"]) for each in ran.get_output_details()]


def on_onnxruntime(content: bytes, feeds: Feeds) -> list[Array]:
    """What NumPy cannot hand over is an initializer on its way in, and is cast on its way out."""
    import onnx
    import onnxruntime

    model, options = onnx.load_from_string(content), onnxruntime.SessionOptions()
    graph, odd = model.graph, {name for name, x in feeds.items() if x.dtype.type.__module__ != "numpy"}
    graph.initializer.extend(onnx.numpy_helper.from_array(feeds[name], name) for name in odd)
    for each in graph.output:
        if onnx.helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type).type.__module__ != "numpy":
            graph.node.append(onnx.helper.make_node("Cast", [each.name], [f"{each.name}.wide"], to=1))
            each.name, each.type.tensor_type.elem_type = f"{each.name}.wide", 1
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return list(session.run(None, {name: np.asarray(x) for name, x in feeds.items() if name not in odd}))
    except Exception as error:
        raise RuntimeError(" ".join(str(error).split())[-200:]) from None


def _by_reference(content: bytes, feeds: Feeds) -> list[Array]:
    from onnx.reference import ReferenceEvaluator

    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return [*map(np.asarray, ReferenceEvaluator(content).run(None, dict(feeds)))]
    except Exception as error:
        raise RuntimeError(str(error)) from None


def _real(tensor: FileTensor, array: Array) -> Array:
    if not (stated := tensor.quantization) or not stated.scales.size:
        return array.astype(np.float32)
    along = [-1 if axis == stated.axis and stated.scales.size > 1 else 1 for axis in range(array.ndim)]
    return np.asarray((array - stated.zero_points.reshape(along)) * stated.scales.reshape(along), np.float32)


def value_operands(model: FileModel) -> list[str]:
    """The first node's inputs that hold values, as against sizes, indices and conditions."""
    stated = model.graphs[0].nodes[0]
    node = Node(stated.op, stated.version, tuple(Value("", None) if name else None for name in stated.inputs), ())
    with suppress(LookupError, ValueError):
        if places := builder_of(model)(stated.version).data_places(node):
            return [stated.inputs[at] for at in places]
    return [*stated.inputs[:1]]


def _tflite_in_floats(content: bytes, feeds: Feeds) -> list[Array]:
    """Of a file of one node."""
    model = read_model(content)
    (node,), tensors = model.graphs[0].nodes, dict(model.graphs[0].tensors)
    stated, feeds = dict(tensors), dict(feeds)
    values = value_operands(model)
    results = node.outputs[: 0 if node.op.startswith("ARG") else 1 if node.op == "TOPK_V2" else None]
    for name, each in stated.items():
        if name in values or (name in results and (each.quantization or each.dtype == stated[values[0]].dtype)):
            tensors[name] = FileTensor("float32", each.shape, None if each.data is None else _real(each, each.data))
            feeds |= {name: _real(each, feeds[name])} if name in feeds else {}
        elif each.dtype == "int64" and name in node.inputs:
            tensors[name] = each._replace(dtype="int32", data=None if each.data is None else each.data.astype("i4"))
            feeds |= {name: feeds[name].astype("i4")} if name in feeds else {}
    if node.op in _WITH_BIAS and not any(node.inputs[2:]):
        channels = int((stated[node.outputs[0]].shape or ())[-1] or 0)
        tensors["zeros"] = FileTensor("float32", (channels,), np.zeros(channels, np.float32))
        node = node._replace(inputs=(*node.inputs[:2], "zeros"))
    # The kernels for these refuse an activation, or ignore it.
    activation = node.attrs.get("fused_activation_function", "NONE")
    node = node._replace(
        attrs={**node.attrs, "fused_activation_function": "NONE"} if activation != "NONE" else node.attrs
    )
    twin = FileModel("tflite", b"", [model.graphs[0]._replace(name="", nodes=[node], tensors=tensors)], {})
    converts = node.op in ("QUANTIZE", "DEQUANTIZE") and values[0] in feeds
    found = [feeds[values[0]]] if converts else on_litert(write_tflite(twin), feeds)
    return [_stored(stated[y], _ACTIVATIONS[activation](each)) for y, each in zip(node.outputs, found, strict=True)]


_ACTIVATIONS: dict[str, Any] = {
    "NONE": lambda x: x,
    "RELU": lambda x: np.maximum(x, 0),
    "RELU6": lambda x: np.clip(x, 0, 6),
    "RELU_N1_TO_1": lambda x: np.clip(x, -1, 1),
    "TANH": np.tanh,
}


def _stored(tensor: FileTensor, real: Array) -> Array:
    """As floats, in which NaN stands for any value."""
    if not (stated := tensor.quantization):
        return real
    limits, steps = np.iinfo(tensor.dtype), np.rint(real.astype(float) / stated.scales[0]) + stated.zero_points[0]
    # No runtime says what a float that is past 32 bits is quantized to.
    return np.where(np.abs(steps) < 2**31, np.clip(steps, limits.min, limits.max), np.nan)


def _onnx_in_floats(content: bytes, feeds: Feeds) -> list[Array]:
    """Narrow floats are widened, as the reference would round each of its steps."""
    import onnx

    model, narrow = onnx.load_from_string(content), (onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16)
    for each in (*model.graph.input, *model.graph.output):
        if each.type.tensor_type.elem_type in narrow:
            each.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    for tensor in (each for each in model.graph.initializer if each.data_type in narrow):
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype("f4"), tensor.name))
    wide = {name: x.astype("f4") if x.dtype.name in ("float16", "bfloat16") else x for name, x in feeds.items()}
    with suppress(RuntimeError):
        return on_onnxruntime(model.SerializeToString(), wide)
    return _by_reference(model.SerializeToString(), wide)


def _call(function: Any, *arguments: Any) -> Any:
    return function(*arguments)


_isolated = Isolated(_call)


def _outputs(function: Any, content: bytes, feeds: Feeds) -> list[Array] | str:
    try:
        found: list[Array] = _isolated(function, content, feeds)
    except (CrashError, RuntimeError, ValueError) as error:
        return str(error)
    return found


def drawn_feeds(model: FileModel, given: Feeds, seed: int) -> Iterator[dict[str, Array]]:
    """For the inputs that are not `given`: values of any sign, and then positive ones, which every operator takes."""
    graph, rng = model.graphs[0], np.random.default_rng(seed)

    def drawn(tensor: FileTensor, is_positive: bool) -> Array:
        shape: Any = tensor.shape
        if tensor.dtype == "bool" or "float" in tensor.dtype:
            values = np.asarray(rng.standard_normal(shape) * 2)
            return np.asarray(
                values > 0 if tensor.dtype == "bool" else abs(values) if is_positive else values, tensor.dtype
            )
        limits = np.iinfo(tensor.dtype)
        if (stated := tensor.quantization) and limits.bits <= 16:
            least = min(stated.zero_points[0] + 1, limits.max) if is_positive else limits.min
            return np.asarray(rng.integers(least, limits.max + 1, shape), tensor.dtype)
        return np.asarray(rng.integers(1 if is_positive else max(limits.min, -9), 10, shape), tensor.dtype)

    for is_positive in (False, True):
        yield {name: given[name] if name in given else drawn(graph.tensors[name], is_positive) for name in graph.inputs}


def fault_of(original: bytes, fixed: bytes, given: Feeds, seed: int = 0) -> str:
    """Empty if the fixed file is valid, has the same inputs and outputs, and gives the same values."""
    before, after = read_model(original), read_model(fixed)
    if _interface(before) != _interface(after):
        return f"its inputs and outputs are {_interface(after)}"
    run, twin = (on_onnxruntime, _onnx_in_floats) if before.format == "onnx" else (on_litert, _tflite_in_floats)
    if before.format == "onnx" and (fault := _checker_fault(fixed)) and not _checker_fault(original):
        return fault
    for oracle in (run, twin):
        for feeds in drawn_feeds(before, given, seed):
            if isinstance(expected := _outputs(oracle, original, feeds), str):
                continue
            if isinstance(found := _outputs(run, fixed, feeds), str):
                # A root of a negative number has no value, and LiteRT's integer kernels stop at one.
                if "is only defined for" in found and any(np.isnan(each).any() for each in expected):
                    continue
                return f"it does not run: {found}"
            graph = before.graphs[0]
            floats = [abs(x.astype(float)) for x in feeds.values() if x.dtype.name in _TOLERANCES]
            term = max((x[np.isfinite(x)].max(initial=0) for x in floats), default=0)
            triples = zip(graph.outputs, expected, found, strict=True)
            return next(filter(None, (_mismatch(graph.tensors[y], a, b, term) for y, a, b in triples)), "")
    return NO_ORIGINAL


def _checker_fault(content: bytes) -> str:
    import onnx

    try:
        onnx.checker.check_model(content, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return f"it is invalid: {error}"
    return ""


def _interface(model: FileModel) -> list[tuple[object, ...]]:
    graph = model.graphs[0]
    return [
        (
            name,
            x.dtype,
            name in graph.inputs and (x.shape, x.varying),
            [each.tolist() for each in (x.quantization or ())[:2]],
        )
        for name in (*graph.inputs, *graph.outputs)
        for x in [graph.tensors[name]]
    ]


def _mismatch(tensor: FileTensor, expected: Array, found: Array, term: float) -> str:
    """`term` is the largest input, for results in which terms cancel."""
    if expected.shape != found.shape:
        return f"it gives the shape {found.shape}, not {expected.shape}"
    if expected.dtype.kind in "OUc" or (expected.dtype.kind in "iub" and not tensor.quantization):
        return "" if np.array_equal(expected, found) else "it gives other values"
    expected, found = expected.astype(float), found.astype(float)
    is_quantized = bool(tensor.quantization and tensor.quantization.scales.size)
    largest = max(np.abs(expected[np.isfinite(expected)]).max(initial=0), term)
    tolerance = 1 if is_quantized else _TOLERANCES.get(tensor.dtype, 0) * largest
    with np.errstate(all="ignore"):
        is_near = (expected == found) | (np.abs(expected - found) <= tolerance)
    wrong = np.flatnonzero(~(is_near | (np.isnan(expected) & (is_quantized | np.isnan(found)))))
    return f"it gives {found.flat[wrong[0]]:g} where {expected.flat[wrong[0]]:g} is right" if wrong.size else ""
