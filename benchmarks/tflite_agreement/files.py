"""Draws .tflite files of one node."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from numpy.typing import NDArray

from benchmarks.tflite_agreement.nodes import drawn_node
from benchmarks.tflite_agreement.tensors import Node
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.matrix.dialects.tflite_tables import first_version


class File(NamedTuple):
    """`feeds` has the inputs whose values matter."""

    title: str
    content: bytes
    feeds: dict[str, NDArray[Any]]


def drawn_files(seed: int) -> Iterator[File]:
    rng = Random(seed)
    while True:
        yield file_of(drawn_node(rng))


def file_of(node: Node) -> File:
    inputs = [f"x{at}" if each else "" for at, each in enumerate(node.inputs)]
    outputs = [f"y{at}" for at in range(len(node.outputs))]
    named = {name: each for name, each in zip(inputs + outputs, [*node.inputs, *node.outputs], strict=True) if each}
    feeds = {name: each.data for name, each in named.items() if each.form == "fed" and each.data is not None}
    tensors = named | {name: named[name]._replace(data=None, form="dense") for name in feeds}
    given = [name for name in inputs if name and tensors[name].data is None]
    stated = FileNode(node.op, node.op, "", first_version(node.op), tuple(inputs), tuple(outputs), node.attrs, None)
    content = write_tflite(FileModel("tflite", b"", [FileGraph("", [stated], tensors, given, outputs)], {}))
    sides = (", ".join(map(_described, side)) for side in (node.inputs, node.outputs))
    return File(f"{node.op} {' -> '.join(sides)} {node.attrs}", content, feeds)


def _described(tensor: FileTensor | None) -> str:
    if tensor is None:
        return "absent"
    words = [f"{tensor.dtype}{list(tensor.shape or ())}"]
    if tensor.data is not None:
        words.append("fed" if tensor.form == "fed" else "constant")
        words += [str(tensor.data.tolist())] * (tensor.data.size <= 12 and not tensor.quantization)
    if stated := tensor.quantization:
        words.append(f"({stated.scales[0]:.4g}{'...' * (stated.scales.size > 1)}, {stated.zero_points[0]})")
    return " ".join(words)
