"""Reads a model file of either format. Needs no device."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileTensor, names_read
from opmatrix.formats.model_file import ModelFile
from opmatrix.matrix.bounds import MAX_DIMENSION
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError

Shapes = Mapping[str, tuple[int, ...]]


def read_model(file: ModelFile | bytes, needs_weights: bool = True) -> FileModel:
    """Raises ModelError. Unless it `needs_weights`, its external data may be missing."""
    file = file if isinstance(file, ModelFile) else ModelFile.of(file)
    if file.content[4:8] == b"TFL3":
        from opmatrix.formats.tflite_file import read_tflite

        model = read_tflite(file.content)._replace(data_files=file.data)
    else:
        from opmatrix.formats.onnx_file import read_onnx

        model = read_onnx(file, needs_weights)
    if not model.graphs or not model.graphs[0].outputs:
        raise ModelError("the model has no outputs")
    return model


def require_inputs(graphs: Sequence[FileGraph], shapes: Shapes) -> None:
    """A shape applies to the input of that name in every graph."""
    inputs = [name for graph in graphs for name in graph.inputs]
    if stray := [name for name in shapes if name not in inputs]:
        raise ModelError(f"a shape is given for an {unknown('input', stray[0], inputs)}")


def with_symbols(model: FileModel, shapes: Shapes) -> tuple[FileModel, Shapes]:
    """The model with numbers for the symbols that `shapes` names, and the shapes that are those of inputs."""
    inputs = {name: graph.tensors[name] for graph in model.graphs for name in graph.inputs}
    symbols = {size: None for each in inputs.values() for size in each.shape or () if isinstance(size, str)}
    sizes = dict[object, int]()
    for name, shape in shapes.items():
        if name in inputs:
            continue
        if name not in symbols:
            kind = "input or symbol" if symbols else "input"
            raise ModelError(f"a shape is given for an {unknown(kind, name, [*inputs, *symbols])}")
        if len(shape) != 1:
            raise ModelError(f"{name!r} stands for one size, so it cannot be {list(shape)}")
        sizes[name] = shape[0]
    if not sizes:
        return model, shapes
    graphs = [graph._replace(tensors=_numbered(graph.tensors, sizes)) for graph in model.graphs]
    return model._replace(graphs=graphs), {name: shape for name, shape in shapes.items() if name in inputs}


def _numbered(tensors: Mapping[str, FileTensor], symbols: Mapping[object, int]) -> dict[str, FileTensor]:
    return {
        name: each._replace(shape=each.shape and tuple(symbols.get(size, size) for size in each.shape))
        for name, each in tensors.items()
    }


def with_shapes(graphs: Sequence[FileGraph], shapes: Shapes) -> Iterator[FileGraph]:
    """Each with these sizes for its inputs, and for the symbols that they stand in for."""
    for graph in graphs:
        tensors, symbols = dict(graph.tensors), dict[object, int]()
        for name in shapes.keys() & graph.inputs:
            stated, given = tensors[name], shapes[name]
            own = (
                given
                if stated.shape is None
                else [None if at in stated.varying else x for at, x in enumerate(stated.shape)]
            )
            pairs = list(zip(own, given, strict=False))
            if len(given) != len(own) or any(isinstance(each, int) and each not in (0, size) for each, size in pairs):
                spelled = ", ".join(str("?" if each is None else each) for each in own)
                raise ModelError(f"input {name!r} is [{spelled}] in the file, so it cannot be {list(given)}")
            symbols |= {each: size for each, size in pairs if isinstance(each, str)}
            tensors[name] = stated._replace(shape=given, varying=())
        yield graph._replace(tensors=_numbered(tensors, symbols) if symbols else tensors)


def giving(graph: FileGraph, outputs: Collection[str]) -> FileGraph:
    """The part of the graph that these tensors need, with them as its outputs and all of its inputs."""
    known = [*graph.inputs, *(name for node in graph.nodes for name in node.outputs if name)]
    if stray := sorted({*outputs} - {*known}):
        raise ConfigError("outputs", unknown("tensor", stray[0], known))
    needed, nodes = {*outputs}, []
    for node in reversed(graph.nodes):
        if not needed.isdisjoint(node.outputs):
            nodes.append(node)
            needed.update(names_read(node))
    return graph._replace(nodes=nodes[::-1], outputs=[*dict.fromkeys(outputs)])


def parse_shapes(texts: Iterable[str]) -> dict[str, tuple[int, ...]]:
    """Reads `name=1,3,320,320`, or `symbol=1`. The sizes may also be in brackets, or joined by `x`."""
    shapes: dict[str, tuple[int, ...]] = {}
    for text in texts:
        name, _, listed = text.rpartition("=")
        sizes = [size.strip() for size in re.split("[,x]", listed.strip("[]() "))]
        if not name or not all(re.fullmatch("[0-9]{1,10}", size) and int(size) <= MAX_DIMENSION for size in sizes):
            raise ModelError(
                f"{text[:200]!r} is no shape; expected a name and sizes, as in input=1,3,320,320 or batch_size=1"
            )
        shape = tuple(map(int, sizes))
        if shapes.setdefault(name.strip(), shape) != shape:
            raise ModelError(f"two different shapes are given for {name!r}")
    return shapes
