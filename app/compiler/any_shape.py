"""A model that is loaded once, and gives a graph for whatever shapes a run brings."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from math import prod
from typing import Any

from msgspec.structs import replace

from opmatrix.check.report import NO_MAPPING, UnsupportedModelError
from opmatrix.compiler.collector import collector_paused
from opmatrix.compiler.operation import type_name
from opmatrix.compiler.pipeline import ModelCompiler
from opmatrix.compiler.steps import Graph, ModelDescription
from opmatrix.formats.arrays import BOOL
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileTensor
from opmatrix.formats.reading import Shapes, with_shapes, with_symbols
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.tensor import Sizes, Tensor

# What the sizes that are no batch are tried at, for a load that gives none.
_FIRST_SIZES = (128, 224, 32, 1)
# A batch and the other sizes. With an odd size, or a size of 1, a graph is fused differently and has other kernels.
_OTHER_SIZES = ((3, 33), (1, 1))
_MOST_ATTEMPTS, _MOST_ELEMENTS = 6, 1 << 22


class AnyShapeModel:
    """`first` is the graph of the `shapes` given, with sizes that fit for those that they leave open.

    It is None if no such sizes were found. Raises ModelError or UnsupportedModelError.
    """

    @collector_paused()
    def __init__(self, compiler: ModelCompiler, shapes: Shapes) -> None:
        self.compiler, main = compiler, compiler.model.graphs[0]
        model, given = with_symbols(compiler.model, shapes)
        # TFLite may be resized along any axis, and is described by lowering.
        stated = model.graphs[0] if model.format == "tflite" else next(with_shapes(model.graphs[:1], given))
        loaded = {name: given.get(name, stated.tensors[name].shape) for name in main.inputs}
        self._sizes = {name: _open(main.tensors[name], loaded[name]) for name in main.inputs}
        self.is_sized = all(each is not None and _is_static(each) for each in loaded.values())
        self.first = compiler.graph(shapes) if self.is_sized else self._first_that_fits(loaded, shapes)
        if self.first:
            sides = self.first.inputs, self.first.outputs, self.first.named_tensors()
        else:
            inputs, outputs = (
                {name: _typed(stated.tensors.get(name)) for name in x} for x in (main.inputs, main.outputs)
            )
            sides = inputs, outputs, inputs | outputs
        inputs, outputs, tensors = (dict(side) if self.is_sized else _as_stated(side, stated) for side in sides)
        self.description = ModelDescription(inputs, outputs, tensors, {name: self._sizes[name] for name in sides[0]})
        self._ungiven = {name: _filled(each or (), {}, 1) for name, each in loaded.items() if name not in sides[0]}

    @collector_paused()
    def graph(self, shapes: Shapes, wanted: Collection[str]) -> Graph:
        """Raises ConfigError, since the model itself is known to be sound."""
        try:
            return self.compiler.graph({**self._ungiven, **shapes}, wanted)
        except (ModelError, UnsupportedModelError) as error:
            given = ", ".join(f"{name} {list(shape)}" for name, shape in islice(shapes.items(), 8))
            raise ConfigError("inputs", f"the model cannot run on {given}: {error}") from None

    def other_graphs(self) -> Iterator[Graph]:
        """Those of a few more shapes, whose kernels are between them those of nearly any."""
        is_open = not all(each is None or _is_static(each) for each in self._sizes.values())
        tried: list[Shapes] = []
        for batch, size in _OTHER_SIZES if is_open else ():
            for shapes in _attempts(self._sizes, batch, size):
                if shapes not in tried:
                    tried.append(shapes)
                    if graph := self.compiler.graph_if_any(shapes, self.description.outputs):
                        yield graph
                        break

    def _first_that_fits(self, loaded: Mapping[str, Sizes], given: Shapes) -> Graph | None:
        report = None
        for size in _FIRST_SIZES:
            for shapes in _attempts(loaded, 1, size):
                if graph := self.compiler.graph_if_any(shapes, None):
                    return graph
            report = self.compiler.report(given) if report is None else report
            if any(each.rule == NO_MAPPING for node in report.nodes for each in node.failures):
                break
        if report is not None and report.supported is False:
            raise UnsupportedModelError(report)
        return None


def _typed(stated: FileTensor | None) -> Tensor:
    return Tensor(BOOL if stated and stated.dtype == "bool" else type_name(stated.dtype if stated else ""), ())


def _is_static(sizes: tuple[Any, ...]) -> bool:
    return all(isinstance(size, int) for size in sizes)


def _open(stated: FileTensor, loaded: Sizes) -> Sizes:
    """Some exporters write 0 for a size that varies."""
    if stated.shape is None or loaded is None or len(loaded) != len(stated.shape):
        return stated.shape
    pairs = enumerate(zip(stated.shape, loaded, strict=True))
    return tuple(
        None if at in stated.varying or own == 0 else size if isinstance(own, int) else own for at, (own, size) in pairs
    )


def _attempts(inputs: Mapping[str, Sizes], batch: int, size: int) -> Iterator[Shapes]:
    """All open sizes alike; then each in turn as the sum of two others, as a mask over a cache and new tokens is."""
    if None in inputs.values():
        return
    named = {
        name: tuple(f"#{at}" if x is None else x for at, x in enumerate(each or ())) for name, each in inputs.items()
    }
    symbols = [*dict.fromkeys(x for each in named.values() for x in each if isinstance(x, str))]
    batches = {each[0] for each in named.values() if len(each) > 1} | {x for x in symbols if "batch" in x.lower()}
    others = sorted((x for x in symbols if x not in batches), key=lambda x: "+" not in x and "total" not in x)
    sums = [{each: total} for each in others if len(others) > 1 for total in (2 * size, size + 1)]
    for chosen in [{}, *sums][:_MOST_ATTEMPTS]:
        numbers = dict.fromkeys(batches, batch) | chosen
        shapes = {name: _filled(each, numbers, size) for name, each in named.items()}
        if all(prod(shape) <= _MOST_ELEMENTS * prod(_filled(named[name], {}, 1)) for name, shape in shapes.items()):
            yield shapes


def _filled(sizes: tuple[Any, ...], numbers: Mapping[Any, int], otherwise: int) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) else numbers.get(size, otherwise) for size in sizes)


def _as_stated(tensors: Mapping[str, Tensor], graph: FileGraph) -> dict[str, Tensor]:
    """With the file's symbols, and None for a size that it says nothing of."""

    def sizes(name: str) -> Any:
        stated = graph.tensors.get(name)
        if stated and (stated.shape is not None or name in graph.inputs):
            return stated.shape
        return (None,) * len(tensors[name].shape) or None

    return {name: replace(tensor, shape=sizes(name)) for name, tensor in tensors.items()}
