"""A model as its file states it, in either format. Adapters import this, so it needs only NumPy."""

from collections.abc import Callable, Container, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from numpy.typing import NDArray

from opmatrix.formats.errors import ModelError
from opmatrix.formats.model_file import Content, DataFiles


class FileQuantization(NamedTuple):
    """One that `is_custom` has more to it than these fields, as a blockwise one does."""

    scales: NDArray[Any]
    zero_points: NDArray[Any]
    axis: int
    is_custom: bool


class FileTensor(NamedTuple):
    """`dtype` is NumPy's name where it has one. `form` is dense, sparse, variable, external, or else no tensor.

    An external one is a constant whose file did not come with the model.
    A size is a number, a symbol, or None. TFLite states numbers alone, and which axes are `varying`.
    """

    dtype: str
    shape: tuple[int | str | None, ...] | None
    data: NDArray[Any] | None = None
    form: str = "dense"
    quantization: FileQuantization | None = None
    varying: tuple[int, ...] = ()


class FileNode(NamedTuple):
    """An absent input or output has the empty name. `record` is the node as the format's own library has it.

    `version` is that of the domain's operator set in ONNX, and of the operator in TFLite, whose custom operators have
    the domain CUSTOM. An attribute that is a graph is a FileGraph in ONNX, and a place among the `graphs` in TFLite.
    `intermediates` are the tensors by which TFLite states the scales inside a quantized LSTM.
    """

    name: str
    op: str
    domain: str
    version: int
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attrs: Mapping[str, Any]
    record: Any
    intermediates: tuple[str, ...] = ()

    @property
    def full_op(self) -> str:
        return f"{self.domain}:{self.op}" if self.domain else self.op


class FileGraph(NamedTuple):
    """`nodes` are in an order that runs. `tensors` are those that the file says anything of."""

    name: str
    nodes: Sequence[FileNode]
    tensors: Mapping[str, FileTensor]
    inputs: Sequence[str]
    outputs: Sequence[str]


class FileModel(NamedTuple):
    """`graphs` has the main one first. `functions` give a call the body of ONNX's local function, by its `full_op`.

    `version` is ONNX's IR version, and `opsets` are the operator sets that it imports, by domain.
    """

    format: str
    content: Content
    graphs: Sequence[FileGraph]
    functions: Mapping[str, Callable[[FileNode], FileGraph]]
    version: int = 0
    opsets: Mapping[str, int] = {}
    data_files: DataFiles = DataFiles()


def in_running_order(nodes: Sequence[FileNode], given: Container[str]) -> Sequence[FileNode]:
    """The file's order, unless it has a node before one that it reads from. `given` tensors have a value already."""
    writers: dict[str, int] = {}
    for position, node in enumerate(nodes):
        for name in filter(None, node.outputs):
            if name in writers or name in given:
                raise ModelError(f"node {node.name!r} writes {name!r}, which already has a value")
            writers[name] = position
    sources = {at: [writers[name] for name in node.inputs if name in writers] for at, node in enumerate(nodes)}
    if all(max(earlier, default=-1) < at for at, earlier in sources.items()):
        return nodes
    try:
        return [nodes[at] for at in TopologicalSorter(sources).static_order()]
    except CycleError as error:
        raise ModelError(f"the graph has a cycle through node {nodes[error.args[1][0]].name!r}") from None


def captured(graph: FileGraph) -> set[str]:
    """The names that an inner graph reads from those around it."""
    own = {"", *graph.inputs, *(name for node in graph.nodes for name in node.outputs)}
    own |= {name for name, tensor in graph.tensors.items() if tensor.data is not None or tensor.form == "external"}
    return {*graph.outputs}.union(*map(names_read, graph.nodes)) - own


def names_read(node: FileNode) -> set[str]:
    """Its inputs, and what its graphs capture."""
    inner = (captured(each) for each in node.attrs.values() if isinstance(each, FileGraph))
    return {*node.inputs}.union(*inner) - {""}
