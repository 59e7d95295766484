"""Valid nodes to start from: the node cases of the installed onnx package, and those in onnx_starts.yaml."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import yaml
from onnx import helper, numpy_helper

from opmatrix.formats.onnx_file import stated_tensor
from opmatrix.matrix.dialects import dialect
from opmatrix.matrix.dialects.signature import Formal, Signature

# Inputs whose values decide a shape or a mode, so that made-up ones would not do.
_DECIDING = """axes axis block_shape count delta depth dft_length ends frame_length frame_step image_shape K k limit
    lower_edge_hertz nonpad_kv_seqlen num_mel_bins output_shape pads ratio repeats roi sample_rate scales sequence_lens
    shape size sizes split start starts steps training_mode upper_edge_hertz"""


class Sample(NamedTuple):
    """Operands and attributes by the names that they have in `signature`. A tensor may leave its type open."""

    signature: Signature
    values: Mapping[str, Any]


def node_cases(op: str) -> Iterator[Sample]:
    signatures = dialect("onnx").signatures(op)
    for case in _registered(op) if signatures else ():
        graph, version = case.model.graph, max(each.version for each in case.model.opset_import)
        node, declared = graph.node[0], {each.name: stated_tensor(each.type) for each in (*graph.input, *graph.output)}
        is_plain = all(each.form == "dense" for each in declared.values()) and not any(x.g.node for x in node.attribute)
        if len(graph.node) > 1 or node.op_type != op or not is_plain:
            continue
        signature = next(each for each in reversed(signatures) if each.since <= version)
        data = dict(zip((each.name for each in graph.input), case.data_sets[0][0], strict=True))
        values = {each.name: _attribute(helper.get_attribute_value(each)) for each in node.attribute}
        for formal, name in (*_paired(signature.inputs, node.input), *_paired(signature.outputs, node.output)):
            tensor: dict[str, Any] = {"dtype": declared[name].dtype, "shape": list(declared[name].shape or ())}
            if name in data and (formal.name in _DECIDING.split() or op == "ConstantOfShape"):
                tensor |= {"constant": True, "data": np.ravel(data[name]).tolist()}
            values[formal.name] = [*values.get(formal.name, ()), tensor] if formal.variadic else tensor
        yield Sample(signature, values)


def own_cases(op: str, signature: Signature) -> Iterator[Sample]:
    """They are written in the names of the newest signature."""
    formals = {each.name: each for each in signature.operands}
    for written in _own().get(op, ()):
        values = dict(written)
        for name in formals.keys() & written.keys():
            values[name] = list(map(_tensor, written[name])) if formals[name].variadic else _tensor(written[name])
        yield Sample(signature, values)


@cache
def _own() -> Any:
    return yaml.load((files(__package__) / "onnx_starts.yaml").read_text(), yaml.CSafeLoader)


def _tensor(written: Any) -> dict[str, Any]:
    if isinstance(written, list):
        return {"shape": written}
    if "data" in written:
        return {"shape": list(np.shape(written["data"])), "constant": True, "data": np.ravel(written["data"]).tolist()}
    return dict(written)


def _registered(op: str) -> Any:
    """A module registers its cases as it is imported. All of them would take five seconds."""
    package = import_module("onnx.backend.test.case.node")
    with warnings.catch_warnings(action="ignore"):
        for module, source in _sources(Path(package.__path__[0])).items():
            if f'"{op}"' in source:
                import_module(f"{package.__name__}.{module}")
    return [case for case in package._NodeTestCases if case.model.graph.node[0].op_type == op]


@cache
def _sources(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(folder.glob("[!_]*.py"))}


def _paired(formals: Sequence[Formal], names: Sequence[str]) -> list[tuple[Formal, str]]:
    return [(formals[min(at, len(formals) - 1)], name) for at, name in enumerate(names) if name]


def _attribute(value: Any) -> Any:
    match value:
        case list():
            return list(map(_attribute, value))
        case onnx.TensorProto():
            return {"shape": [1], "data": numpy_helper.to_array(value).ravel()[:1].tolist()}
    return value.decode() if isinstance(value, bytes) else value
