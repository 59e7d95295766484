"""Rewrites of a whole model. Each gives None where it would change nothing."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from opmatrix.check.trace import Site
from opmatrix.compiler.lowered_model import LoweredModel
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileTensor
from opmatrix.formats.reading import Shapes, with_shapes, with_symbols
from opmatrix.formats.shape_arithmetic import reshaped
from opmatrix.rewriting.result import Change
from opmatrix.rewriting.values import Node, Open, UnfitError
from opmatrix.rewriting.working_graph import WorkingGraph
from opmatrix.validation.validator import Validator


class Rewritten(NamedTuple):
    model: FileModel
    changes: list[Change]


def with_true_sizes(model: FileModel) -> FileModel:
    """Along an axis that varies, a converter states 1. This states what the inputs' own stated sizes lead to."""
    if model.format == "tflite" and any(x.varying for graph in model.graphs for x in graph.tensors.values()):
        with suppress(ModelError):
            pairs = zip(model.graphs, _found_sizes(model, {}), strict=True)
            return model._replace(graphs=[_stating(graph, found, keeps_varying=True) for graph, found in pairs])
    return model


def fixed_sizes(model: FileModel, shapes: Shapes) -> Rewritten | None:
    """The inputs get the `shapes`. With none, they keep the sizes that TFLite states, or an ONNX batch becomes 1."""
    main, (numbered, given) = model.graphs[0], with_symbols(model, shapes)
    open_inputs = {name: main.tensors[name] for name in main.inputs if _is_open(main.tensors[name])}
    if not shapes:
        given = {name: _likely_shape(each) for name, each in open_inputs.items()}
        if not all(isinstance(size, int) for shape in given.values() for size in shape):
            return None
    graphs = list(with_shapes(numbered.graphs, given))
    if model.format == "tflite":
        found = _found_sizes(model, given)
        graphs = [
            _stating(graph, sizes, keeps_varying=any(graph.tensors[name].varying for name in graph.inputs))
            for graph, sizes in zip(graphs, found, strict=True)
        ]
    pairs = zip(model.graphs, graphs, strict=True)
    changed = [name for old, new in pairs for name, x in new.tensors.items() if not _same_sizes(x, old.tensors[name])]
    if not changed:
        return None
    sized = {name: graph.tensors[name].shape or () for graph in graphs for name in graph.inputs if name in changed}
    inputs = ", ".join(f"{name} to [{', '.join(map(str, shape))}]" for name, shape in sized.items())
    said = f"Fixed the sizes of {inputs}." if inputs else "Stated the sizes that follow from the inputs'."
    return Rewritten(
        model._replace(graphs=graphs), [Change("fixed-sizes", said, "", [], "interface" if inputs else "exact")]
    )


def scales_on_their_axis(model: FileModel) -> Rewritten | None:
    """Early converters gave a bias the axis of its weights."""
    graphs, count = [], 0
    for graph in model.graphs:
        mended = {
            name: each._replace(quantization=stated._replace(axis=0))
            for name, each in graph.tensors.items()
            if (stated := each.quantization) and stated.scales.size and each.shape and not stated.is_custom
            if stated.axis >= len(each.shape) and (len(each.shape) == 1 or stated.scales.size == 1)
        }
        graphs.append(graph._replace(tensors={**graph.tensors, **mended}))
        count += len(mended)
    said = f"Put the scales of {count} tensors on an axis that they have."
    return Rewritten(model._replace(graphs=graphs), [Change("scale-axis", said, "", [], "exact")]) if count else None


def without_unread_nodes(model: FileModel, validator: Validator) -> Rewritten | None:
    if model.format == "tflite" and len(model.graphs) > 1:
        return None
    graph = WorkingGraph(model, 0, validator)
    pruned, kept = graph.result(drops_unread=True)
    dropped = [site.node.name for site, node in zip(graph.sites, graph.nodes, strict=True) if node not in kept]
    change = Change("unread-nodes", "Dropped nodes that no output depends on.", "", dropped, "exact")
    return Rewritten(pruned, [change]) if dropped else None


def folded_shape_arithmetic(model: FileModel, validator: Validator) -> Rewritten | None:
    """What follows from constants and fixed sizes becomes a constant, and so does the shape of a reshape wherever a
    constant can say which sizes stay open."""
    names: list[str] = []
    for place in range(len(model.graphs)):
        graph = WorkingGraph(model, place, validator)
        for node, site in zip(graph.nodes, graph.sites, strict=True):
            if node not in graph.plain or len(node.outputs) > 1 or not node.inputs:
                continue
            if node.y.known is not None and node.y not in graph.outputs:
                node.y.data = node.y.known
                graph.replace(node, [])
            elif nodes := _with_constant_shape(graph, node, site):
                graph.replace(node, nodes)
        model, kept = graph.result()
        pairs = zip(graph.sites, graph.nodes, strict=True)
        names += [site.node.name for site, node in pairs if node not in kept and node.inputs]
    change = Change("shape-arithmetic", "Folded arithmetic on sizes into constants.", "", names, "exact")
    return Rewritten(model, [change]) if names else None


def _with_constant_shape(graph: WorkingGraph, node: Node, site: Site) -> list[Node]:
    if node.op not in ("Reshape", "RESHAPE") or len(site.read) != 2 or node.read[1].known is not None:
        return []
    if (wanted := site.read[1].values) is None or (own := site.read[0].tensor.shape) is None:
        return []
    by_symbol = {size.symbol: size for size in node.x.shape if isinstance(size, Open)}
    found = reshaped(own, list(wanted.ravel()), node.op == "RESHAPE" or bool(node.attrs.get("allowzero")))
    shape = [size if isinstance(size, int) else by_symbol.get(size) or Open(at) for at, size in enumerate(found)]
    builder = graph.builder(graph.version)
    try:
        return builder.finished(node, [builder.reshape(node.x, shape)])
    except UnfitError:
        return []


def _found_sizes(model: FileModel, shapes: Shapes) -> Iterator[dict[str, tuple[Any, ...]]]:
    """For each graph, the shapes that lowering finds, but for those that follow a node that it cannot size."""
    lowered = LoweredModel(model, shapes)
    for stated, found, unlowered in zip(model.graphs, lowered.restated().graphs, lowered.unlowered(), strict=True):
        unsure = {name for node in unlowered for name in node.outputs if name and stated.tensors[name].varying}
        for node in stated.nodes:
            if not unsure.isdisjoint(node.inputs):
                unsure.update(name for name in node.outputs if name and stated.tensors[name].varying)
        yield {name: x.shape or () for name, x in found.tensors.items() if name not in unsure and not x.varying}


def _stating(graph: FileGraph, sizes: dict[str, tuple[Any, ...]], keeps_varying: bool) -> FileGraph:
    tensors = dict(graph.tensors)
    for name, shape in sizes.items():
        if (tensor := tensors[name]).varying and len(shape) == len(tensor.shape or ()):
            tensors[name] = tensor._replace(shape=shape, varying=tensor.varying if keeps_varying else ())
    return graph._replace(tensors=tensors)


def _is_open(tensor: FileTensor) -> bool:
    return bool(tensor.varying) or not all(isinstance(size, int) for size in tensor.shape or ())


def _likely_shape(tensor: FileTensor) -> Any:
    first, *rest = tensor.shape or ()
    return (first if isinstance(first, int) or not rest else 1, *rest)


def _same_sizes(first: FileTensor, second: FileTensor) -> bool:
    return (first.shape, first.varying) == (second.shape, second.varying)
