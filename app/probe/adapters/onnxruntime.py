"""Asks the installed onnxruntime about configs, each as a model of one node, and about whole models."""

import re
import sys
import warnings
from collections.abc import Collection, Mapping
from functools import cache
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi import onnxruntime_pybind11_state as library

from opmatrix.probe.adapters.onnx_model import (
    Config,
    MalformedError,
    domain_and_op,
    inferred,
    one_node_model,
    standard_schema,
)
from opmatrix.probe.adapters.serving import ModelAnswer, serve

_CPU = "CPUExecutionProvider"
# Ones are safe to divide by, and zeros to index with.
_FILLS = (1, 0)
_MOST_FOR_REFERENCE = 4096
_LONGEST_REASON = 200
# Of the largest magnitude. Shader languages allow their functions large errors, so only gross ones count.
_TOLERANCE = 2e-2
# For an input of a whole model whose sizes vary.
_BATCH, _SIZE = 1, 32
_LACKS_LOCALE = "Failed to construct locale"
LACKS_F16 = "requires f16 but the device does not support it"
_LEFT_TO_CPU = "fallback to CPU EP has been explicitly disabled"
_TRIAL = '<ir_version: 7, opset_import: ["": 14]> trial (float[1, 8] x) => (float[1, 8] y) {y = Relu(x)}'
_ADMITS_LIMIT = re.compile(
    r"not.?implemented|unimplemented|unsupported|not (yet |currently )?supported|(n't|not) support|"
    r"only (\S+ ){0,8}(supports?|supported)|supports? only|Type Error|No Op registered|is deprecated|"
    r"must be a scalar|Provider type for|Invalid ShaderModule",
    re.IGNORECASE,
)
# ONNX's reference lets many such nodes through.
_BLAMES_NODE = re.compile(
    r"invalid|match|equal|expect|must|should|range|bounds|cannot|incompatible|broadcast|GetAttr", re.IGNORECASE
)
# How it says that neither the provider nor the CPU has a kernel.
_UNPLACED = re.compile(r".*Provider type for (\w+) node.*")
# The error's code, or a place in the library's source with the function's signature.
_SOURCE = re.compile(r"\[ONNXRuntimeError\] : \d+ : \w+ : |\S*\.(cc|h|cpp):\d+ (.*?\)( const)?( \[with .*?\])? |\w+ )")


def ask_model(content: bytes, variant: str = "CPU", feeds: Mapping[str, NDArray[Any]] | None = None) -> ModelAnswer:
    """Loads and runs it, on ones for the inputs that `feeds` lacks. `taken` are the nodes not left to the CPU.

    The library may end the process, so call this through `serving.Isolated`.
    """
    model, provider = onnx.load_from_string(content), _provider(variant)
    graph, options, given = model.graph, onnxruntime.SessionOptions(), dict(feeds or {})
    for at, node in enumerate(graph.node):
        node.name = f"<{at}>"
    constants = {each.name for each in graph.initializer}
    for each in (each for each in graph.input if each.name not in constants):
        stated = each.type.tensor_type
        shape = [dim.dim_value or (_SIZE if axis else _BATCH) for axis, dim in enumerate(stated.shape.dim)]
        if (array := given.get(each.name)) is None:
            array = np.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(stated.elem_type))
        graph.initializer.append(onnx.numpy_helper.from_array(array, each.name))
    values = _taken_out(model, constants)
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = "" if provider == _CPU else f"{folder}/placed.onnx"
        try:
            session = _session(model.SerializeToString(), provider, options, falls_back=True)
            session.run_with_ort_values(None, values)
        except Exception as error:  # The library's errors share no base of their own.
            return ModelAnswer(False, reason=_short(str(error)))
        left = _left_to_cpu(graph, session, options.optimized_model_filepath) if provider != _CPU else ()
    return ModelAnswer(True, frozenset(range(len(graph.node))).difference(left))


def _left_to_cpu(graph: onnx.GraphProto, session: Any, saved: str) -> list[int]:
    """A node that the optimizer has rewritten or expanded goes by the new nodes of its operator."""
    parts = (each for each in session.get_provider_graph_assignment_info() if each.ep_name == _CPU)
    on_cpu = {node.name: node.op_type for each in parts for node in each.get_nodes()}
    placed = {node.name for node in onnx.load(saved).graph.node}
    names, kept = {node.name for node in graph.node}, {name.partition(">")[0] + ">" for name in placed}
    made = {name: op for name, op in on_cpu.items() if name not in names}

    def is_rewritten(node: onnx.NodeProto) -> bool:
        found = (op == node.op_type or name.startswith(f"_inlfunc_{node.op_type}") for name, op in made.items())
        return node.name not in kept and any(found)

    return [at for at, node in enumerate(graph.node) if node.name in on_cpu or is_rewritten(node)]


class Runtime:
    def __init__(self, provider: str, folder: Path) -> None:
        self._provider, self._saved = provider, folder / "optimized.onnx"
        schemas = sorted(library.get_all_operator_schema(), key=lambda each: each.since_version)
        self._newest = {each.domain: each.since_version for each in schemas}
        self._own_schemas = {(each.domain, each.name): each for each in reversed(schemas)}

    def answer(self, config: Config) -> dict[str, Any]:
        answer = self._answer(config)
        is_open = answer["supported"] is False and self._provider != _CPU
        return {"outcome": "refused"} | answer if is_open else answer

    def _answer(self, config: Config) -> dict[str, Any]:
        domain, op = domain_and_op(config)
        config = {**config, "opset": config.get("opset") or self._newest.get(domain, 1)}
        standard = standard_schema(config)
        if not (schema := standard or self._own_schemas.get((domain, op))):
            return {"supported": False, "reason": f"there is no {op} in operator set {config['opset']}"}
        reasons, falls_back = [], False
        for fill in _FILLS:
            try:
                model = one_node_model(config, schema, fill)
            except MalformedError as error:
                # This release's own schema may lack an operand that a later one has.
                return _invalid(str(error)) if standard else {"supported": False, "reason": str(error)}
            feeds = _taken_out(model)
            content = model.SerializeToString()
            failure = _failure(content, feeds, self._provider, falls_back)
            if _LEFT_TO_CPU in failure:
                failure = _failure(content, feeds, self._provider, falls_back := True)
            if falls_back and not failure:
                return {"supported": False, "outcome": "fallback"}
            if not failure:
                return {"supported": True, "outcome": self._outcome(content, op)} | self._compared(config, schema)
            reasons.append(failure)
            if "while running" not in failure:
                break
        limit = next(filter(_ADMITS_LIMIT.search, reasons), None)
        if _LACKS_LOCALE in reasons[0]:
            return _invalid("this machine lacks the node's locale")
        if LACKS_F16 in reasons[0] and "fp16" in config.get("capabilities", ["fp16"]):
            return _invalid("this device lacks the capability fp16")
        is_refusal = limit or (self._provider != _CPU and not _failure(content, feeds, _CPU))
        if is_refusal or (standard and not _BLAMES_NODE.search(reasons[0]) and _is_well_formed(config, standard)):
            return {"supported": False, "reason": _short(limit or reasons[0])}
        return _invalid(_short(reasons[0]))

    def _outcome(self, content: bytes, op: str) -> str:
        """With its optimizer off, the library changes a graph only where it has no kernel for a node."""
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.optimized_model_filepath = str(self._saved)
        try:
            _session(content, self._provider, options)
        except (library.NotImplemented, library.Fail) as error:
            # A provider that compiles its nodes cannot save them.
            return "native" if "compiled nodes" in str(error) else "emulated"
        ops = [node.op_type for node in onnx.ModelProto.FromString(self._saved.read_bytes()).graph.node]
        return "native" if op in ops and ops.count("Cast") == (op == "Cast") else "emulated"

    def _compared(self, config: Config, schema: Any) -> dict[str, str]:
        """With the CPU provider's values. That has faults of its own on empty tensors, and may sort at will."""
        if self._provider == _CPU or (config.get("attrs") or {}).get("sorted") == 0:
            return {}
        model = one_node_model(config, schema, "varied")
        if any(0 in each.dims for each in model.graph.initializer if each.name not in ("roi", "scales", "axes")):
            return {}
        feeds = _taken_out(model)
        try:
            expected, found = (
                [each.numpy() for each in _session(model.SerializeToString(), name).run_with_ort_values(None, feeds)]
                for name in (_CPU, self._provider)
            )
        except Exception:  # Those values, or that type, may be what one of them does not take.
            return {}
        mismatches = map(mismatch, (each.name for each in model.graph.output), found, expected)
        return {"mismatch": next(filter(None, mismatches), "")}


@cache
def _provider(variant: str) -> str:
    available = {name.removesuffix("ExecutionProvider"): name for name in onnxruntime.get_available_providers()}
    chosen = next((full for name, full in available.items() if variant.lower() in (name.lower(), full.lower())), None)
    if chosen is None:
        raise LookupError(f"this onnxruntime has no provider {variant}; it has {', '.join(available)}")
    onnxruntime.set_default_logger_severity(4)
    return str(chosen)


@cache
def _lasting_session(provider: str) -> Any:
    """While a session lives, so do the provider's device and its shaders, which are slow to make."""
    return onnxruntime.InferenceSession(_trial(), providers=[provider], enable_fallback=False)


def _trial() -> bytes:
    return bytes(onnx.parser.parse_model(_TRIAL).SerializeToString())


def _session(content: bytes, provider: str, options: Any = None, falls_back: bool = False) -> Any:
    options = options or onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Starting a pool would take longer than all the rest.
    if provider != _CPU:
        _lasting_session(provider)
        options.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(not falls_back)))
    return onnxruntime.InferenceSession(content, options, [provider], enable_fallback=False)


def _failure(content: bytes, feeds: Mapping[str, Any], provider: str, falls_back: bool = False) -> str:
    try:
        _session(content, provider, None, falls_back).run_with_ort_values(None, feeds)
    except Exception as error:  # The library's errors share no base of their own.
        return str(error)
    return ""


def mismatch(name: str, found: NDArray[Any], expected: NDArray[Any]) -> str:
    """Shader languages leave infinities and NaN open, so those are not compared."""
    if found.shape != expected.shape:
        return f"{name} has the shape {list(found.shape)}, and on the CPU {list(expected.shape)}"
    is_finite = np.isfinite(expected)
    ours, theirs = found[is_finite].astype(float), expected[is_finite].astype(float)
    allowed = _TOLERANCE * np.abs(theirs).max(initial=1) * (expected.dtype.kind == "f")
    wrong = np.flatnonzero(~(np.abs(ours - theirs) <= allowed))
    return f"{name} has {ours[wrong[0]]:g} where the CPU has {theirs[wrong[0]]:g}" if wrong.size else ""


def _taken_out(model: onnx.ModelProto, kept: Collection[str] = ()) -> dict[str, Any]:
    """The inputs' defaults that NumPy can feed. Release 1.24 crashes on a default of float16."""
    graph, feeds = model.graph, {}
    inputs = {each.name for each in graph.input}.difference(kept)
    for at, tensor in reversed(list(enumerate(graph.initializer))):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
        if tensor.name in inputs and dtype.kind in "biuf" and dtype.type.__module__ == "numpy":
            feeds[tensor.name] = onnxruntime.OrtValue.ortvalue_from_numpy(onnx.numpy_helper.to_array(tensor).copy())
            del graph.initializer[at]
    return feeds


def _is_well_formed(config: Config, schema: onnx.defs.OpSchema) -> bool:
    """Whether ONNX's inference takes the node, and its reference computes it from our data. That is slow."""
    from onnx.reference import ReferenceEvaluator

    try:
        model = one_node_model(config, schema, _FILLS[0])
        graph = inferred(one_node_model(config, schema, None), False, schema.deprecated).graph
        shapes = (each.type.tensor_type.shape for each in (*graph.input, *graph.output))
        if sum(prod(dim.dim_value or 1 for dim in shape.dim) for shape in shapes) > _MOST_FOR_REFERENCE:
            return False
        ReferenceEvaluator(model).run(None, {})
    except Exception:  # The reference fails in whatever way NumPy does.
        return False
    return True


def _invalid(reason: str) -> dict[str, Any]:
    return {"supported": None, "reason": reason}


def _short(message: str) -> str:
    text = " ".join(message.split()).rpartition("Status Message: ")[2]
    text = text.partition(" was false. ")[2] or text
    text = _SOURCE.sub("", text).removeprefix("Exception during initialization: ")
    text = _UNPLACED.sub(r"No provider has a kernel for \1.", text)
    return text.removesuffix(" node with name ''")[:_LONGEST_REASON]


def main(variant: str, *flags: str) -> None:
    try:
        provider = _provider(variant)
    except LookupError as error:
        sys.exit(str(error))
    warnings.simplefilter("ignore")
    if "--version" in flags:
        # A provider may be listed although its libraries or its device are missing.
        feeds = {"x": onnxruntime.OrtValue.ortvalue_from_numpy(np.ones((1, 8), np.float32))}
        if failure := _failure(_trial(), feeds, provider):
            sys.exit(f"{provider} does not run a float32 Relu: {_short(failure)}")
        print(onnxruntime.__version__)
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        serve(Runtime(provider, Path(folder)).answer)
