"""Asks the installed onnxruntime about configs: each becomes a model of one node, which is loaded and run."""

import re
import sys
import warnings
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as library

from opmatrix.probe.adapters.onnx_model import (
    Config,
    MalformedError,
    domain_and_op,
    inferred,
    one_node_model,
    standard_schema,
)
from opmatrix.probe.adapters.serving import serve

_CPU = "CPUExecutionProvider"
# Ones are safe to divide by, and zeros to index with.
_FILLS = (1, 0)
_MOST_FOR_REFERENCE = 4096
_LONGEST_REASON = 200
_LACKS_LOCALE = "Failed to construct locale"
_ADMITS_LIMIT = re.compile(
    r"not.?implemented|unimplemented|unsupported|not (yet |currently )?supported|(n't|not) support|"
    r"only (\S+ ){0,8}(supports?|supported)|supports? only|Type Error|No Op registered|is deprecated|"
    r"fallback to CPU|must be a scalar",
    re.IGNORECASE,
)
# ONNX's reference lets many such nodes through.
_BLAMES_NODE = re.compile(
    r"invalid|match|equal|expect|must|should|range|bounds|cannot|incompatible|broadcast|GetAttr", re.IGNORECASE
)
# The error's code, or a place in the library's source with the function's signature.
_SOURCE = re.compile(r"\[ONNXRuntimeError\] : \d+ : \w+ : |\S*\.(cc|h|cpp):\d+ (.*?\)( const)?( \[with .*?\])? |\w+ )")


class Runtime:
    def __init__(self, provider: str, folder: Path) -> None:
        self._provider, self._saved = provider, folder / "optimized.onnx"
        schemas = sorted(library.get_all_operator_schema(), key=lambda each: each.since_version)
        self._newest = {each.domain: each.since_version for each in schemas}
        self._own_schemas = {(each.domain, each.name): each for each in reversed(schemas)}

    def answer(self, config: Config) -> dict[str, Any]:
        domain, op = domain_and_op(config)
        config = {**config, "opset": config.get("opset") or self._newest.get(domain, 1)}
        standard = standard_schema(config)
        if not (schema := standard or self._own_schemas.get((domain, op))):
            return {"supported": False, "reason": f"there is no {op} in operator set {config['opset']}"}
        reasons = []
        for fill in _FILLS:
            try:
                model = one_node_model(config, schema, fill)
            except MalformedError as error:
                # This release's own schema may lack an operand that a later one has.
                return _invalid(str(error)) if standard else {"supported": False, "reason": str(error)}
            feeds = _taken_out(model)
            content, session = model.SerializeToString(), None
            try:
                session = self._session(content, onnxruntime.SessionOptions())
                session.run_with_ort_values(None, feeds)
            except Exception as error:  # The library's errors share no base of their own.
                reasons.append(str(error))
                if session is None:
                    break
            else:
                return {"supported": True, "outcome": self._outcome(content, op)}
        limit = next(filter(_ADMITS_LIMIT.search, reasons), None)
        if _LACKS_LOCALE in reasons[0]:
            return _invalid("this machine lacks the node's locale")
        if limit or (standard and not _BLAMES_NODE.search(reasons[0]) and _is_well_formed(config, standard)):
            return {"supported": False, "reason": _short(limit or reasons[0])}
        return _invalid(_short(reasons[0]))

    def _session(self, content: bytes, options: Any) -> Any:
        options.intra_op_num_threads = 1  # Starting a pool would take longer than all the rest.
        if self._provider != _CPU:
            options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        return onnxruntime.InferenceSession(content, options, [self._provider], enable_fallback=False)

    def _outcome(self, content: bytes, op: str) -> str:
        """With its optimizer off, the library changes a graph only where it has no kernel for a node."""
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.optimized_model_filepath = str(self._saved)
        try:
            self._session(content, options)
        except library.NotImplemented:
            return "emulated"
        except library.Fail:  # A provider that compiles its nodes cannot save them.
            return "native"
        ops = [node.op_type for node in onnx.ModelProto.FromString(self._saved.read_bytes()).graph.node]
        return "native" if op in ops and ops.count("Cast") == (op == "Cast") else "emulated"


def _taken_out(model: onnx.ModelProto) -> dict[str, Any]:
    """The inputs' defaults that NumPy can feed. Release 1.24 crashes on a default of float16."""
    graph, feeds = model.graph, {}
    inputs = {each.name for each in graph.input}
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
    text = _SOURCE.sub("", text).removeprefix("Exception during initialization: ")
    return text.removesuffix(" node with name ''")[:_LONGEST_REASON]


def main(provider: str, *flags: str) -> None:
    available = {name.removesuffix("ExecutionProvider"): name for name in onnxruntime.get_available_providers()}
    chosen = next((full for name, full in available.items() if provider.lower() in (name.lower(), full.lower())), None)
    if chosen is None:
        sys.exit(f"this onnxruntime has no provider {provider}; it has {', '.join(available)}")
    onnxruntime.set_default_logger_severity(4)
    warnings.simplefilter("ignore")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        runtime = Runtime(chosen, Path(folder))
        if "--version" in flags:
            # A provider may be listed although its libraries or its device are missing.
            trial = {"op": "Relu", "opset": 14, "inputs": {"X": {"dtype": "float32", "shape": [1, 8]}}}
            if not (answer := runtime.answer(trial))["supported"]:
                sys.exit(f"{chosen} does not run a float32 Relu: {answer['reason']}")
            print(onnxruntime.__version__)
            return
        serve(runtime.answer)
