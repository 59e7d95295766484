"""Follows types, sizes and shape arithmetic through a model. What it finds holds on every target."""

from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from opmatrix.formats.arrays import Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor
from opmatrix.formats.shape_arithmetic import LONGEST, Shape, as_numbers, shape_from, values_of
from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_RANK

MAX_NESTING = 64
# What an open size is taken to be where a number is needed, unless it is a batch. It halves many times over.
ASSUMED_SIZE = 256
_MOST_SYMBOLS = 8
_NO_TYPE = FileTensor("", None)
_TYPED_FORMS = ("dense", "untyped")


@dataclass(eq=False, slots=True)
class Traced:
    """A tensor. `values` are as in shape_arithmetic. `stated` is for configs to keep its descriptions in.

    One that `is_constant` is so in the file, and one that `is_fixed` follows from such alone. `origins` name the open
    sizes that lie before it, and are its `symbols` too if its own sizes or values are open.
    """

    name: str
    tensor: FileTensor
    writer: "Site | None" = None
    is_constant: bool = False
    values: Array | None = None
    is_fixed: bool = False
    origins: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    readers: "list[Site]" = field(default_factory=list)
    is_output: bool = False
    stated: dict[bool, dict[str, Any]] = field(default_factory=dict)

    @property
    def is_static(self) -> bool:
        shape = self.tensor.shape
        return shape is not None and not self.tensor.varying and all(isinstance(size, int) for size in shape)

    @property
    def with_data(self) -> FileTensor:
        """With its values as `data`, if they are few and known."""
        return self.tensor._replace(data=None if self.values is None else as_numbers(self.values, self.tensor.dtype))


@dataclass(eq=False, slots=True)
class Site:
    """A node, at one call of the function that it may lie in. `fault` is what the format itself holds against it.

    `position` is its place in a report. `untaken_by` are the conditions whose values keep its branch from running.
    `body` is that of the local function that it calls.
    """

    node: FileNode
    op: str
    graph: str
    inputs: tuple[Traced | None, ...]
    is_dead: bool
    untaken_by: tuple[Traced, ...]
    outputs: tuple[Traced | None, ...] = ()
    fault: str = ""
    body: "Sequence[Site] | None" = None
    position: int = 0

    @property
    def read(self) -> list[Traced]:
        return [each for each in self.inputs if each]

    @property
    def written(self) -> list[Traced]:
        return [each for each in self.outputs if each]

    @property
    def symbols(self) -> list[str]:
        return [*dict.fromkeys(name for each in (*self.inputs, *self.outputs) if each for name in each.symbols)]


@dataclass(frozen=True, slots=True)
class Trace:
    """`running` has the nodes of an inner graph before the node that holds it, and `listed` has them last.

    `inputs` are those of the file's own graphs, and `assumed` the numbers that open sizes were taken to be.
    """

    running: Sequence[Site]
    listed: Sequence[Site]
    inputs: Sequence[Traced]
    assumed: Mapping[str, int]


# The types of the outputs of a node that the format does not define.
Typer = Callable[[Site], Mapping[str, FileTensor]]
_Scope = MutableMapping[str, Traced]


def trace(model: FileModel, typer: Typer, assuming: Trace | None = None) -> Trace:
    """With the model's own trace as `assuming`, every open size is given a number. Raises ModelError."""
    tracer, inputs = _Tracer(model, typer, assuming), []
    main: list[Site] = []
    for place, graph in enumerate(model.graphs):
        scope: _Scope = {}
        main += tracer.graph(graph, graph.name if place else "", scope, 0, False, ())
        inputs += [scope[name] for name in graph.inputs if name in scope]
    for position, site in enumerate(listed := main + tracer.inner):
        site.position = position
    return Trace(tracer.running, listed, inputs, tracer.assumed)


def graphs_of(node: FileNode) -> dict[str, FileGraph]:
    return {name: value for name, value in node.attrs.items() if isinstance(value, FileGraph)}


class _Tracer:
    def __init__(self, model: FileModel, typer: Typer, assuming: Trace | None) -> None:
        self._model, self._typer, self._assuming = model, typer, assuming
        self.running: list[Site] = []
        self.inner: list[Site] = []
        self.assumed: dict[str, int] = {}

    def graph(
        self, graph: FileGraph, title: str, scope: _Scope, depth: int, is_dead: bool, untaken_by: tuple[Traced, ...]
    ) -> list[Site]:
        """`scope` has what is known from outside the graph, and gains its tensors."""
        if depth > MAX_NESTING:
            raise ModelError(f"graphs and functions nest more than {MAX_NESTING} deep at {title!r}, or without end")
        written, given = {name for node in graph.nodes for name in node.outputs}, {*graph.inputs}
        for name, tensor in graph.tensors.items():
            # Of TFLite's strings and packed types, the reader keeps no data.
            is_stored = self._model.format == "tflite" and tensor.form != "variable" and name not in given
            is_constant = tensor.data is not None or tensor.form == "external" or is_stored
            if name not in written and (is_constant or name in given or name not in scope):
                scope[name] = self._traced(name, tensor, None, is_constant)
        needed, sites = _needed(graph), []
        for node in graph.nodes:
            if missing := [name for name in node.inputs if name and name not in scope]:
                raise ModelError(f"node {node.name!r} reads {missing[0]!r}, which nothing gives a value")
            inputs = tuple([scope[name] if name else None for name in node.inputs])
            is_unread = bool(node.outputs) and needed.isdisjoint(node.outputs)
            sites.append(site := Site(node, node.full_op, title, inputs, is_dead or is_unread, untaken_by))
            for each in site.read:
                each.readers.append(site)
            self._write(site, graph, scope, depth)
            self.running.append(site)
            scope.update({name: each for name, each in zip(node.outputs, site.outputs, strict=True) if each})
        for name in graph.outputs:
            if name in scope:
                scope[name].is_output = True
        return sites

    def _write(self, site: Site, graph: FileGraph, scope: _Scope, depth: int) -> None:
        node, results = site.node, dict[str, Traced]()
        found = {name: graph.tensors.get(name, _NO_TYPE) for name in node.outputs if name}
        if site.op in self._model.functions:
            results = self._call(site, depth)
        elif self._model.format == "onnx":
            inferred = self._inferred(site) | self._branches(site, scope, depth)
            for name in found.keys() & inferred.keys():
                types = inferred[name].dtype, found[name].dtype
                if types[0] != types[1] and all(each and not each.startswith("number") for each in types):
                    site.fault = f"it gives {types[0]}, but the file says that {name!r} is {types[1]}"
                found[name] = _merged(inferred[name], found[name])
        outputs = {name: results.get(name) or Traced(name, tensor, site) for name, tensor in found.items()}
        site.outputs = tuple([outputs.get(name) for name in node.outputs])
        is_untyped = any(not each.dtype and each.form in _TYPED_FORMS for each in found.values())
        typed = self._typer(site) if is_untyped and site.body is None and not self._assuming else {}
        for at, each in enumerate(site.outputs):
            if each and each.writer is site:
                each.tensor = _merged(each.tensor, typed.get(each.name, _NO_TYPE))
                if self._assuming and (open_one := self._assuming.running[len(self.running)].outputs[at]):
                    each.tensor = _merged(each.tensor, open_one.tensor)
                self._complete(each, each.tensor.data is not None and self._model.format == "onnx")

    def _traced(self, name: str, tensor: FileTensor, writer: Site | None, is_constant: bool) -> Traced:
        self._complete(traced := Traced(name, tensor, writer), is_constant)
        return traced

    def _complete(self, traced: Traced, is_constant: bool) -> None:
        """Gives it its values and its symbols."""
        traced.is_constant, site, is_static = is_constant, traced.writer, traced.is_static
        if self._assuming and not is_static:
            traced.tensor, is_static = self._with_numbers(traced), True
        data = traced.tensor.data
        if is_constant and data is not None and data.dtype.kind in "biuf" and data.size <= LONGEST:
            traced.values = data.astype(object)
        elif site and len(site.outputs) == 1 and is_static:
            tensors, values = _operands(site)
            traced.values = values_of(site.node, tensors, values, traced.tensor)
        is_partial = site and traced.values is not None and traced.with_data.data is None
        read = site.read if site else []
        traced.is_fixed = is_constant or (bool(read) and all(each.is_fixed for each in read))
        traced.origins = tuple(dict.fromkeys(chain.from_iterable(each.origins for each in read)))[:_MOST_SYMBOLS]
        if traced.tensor.dtype and (not is_static or is_partial):
            traced.symbols = traced.origins = traced.origins or (*_open_sizes(traced).values(),) or (traced.name,)

    def _with_numbers(self, traced: Traced) -> FileTensor:
        """A tensor of unknown rank is taken to be like what its node reads. TFLite states a number for each size."""
        tensor, site = traced.tensor, traced.writer
        if tensor.shape is None:
            like = next((each.tensor.shape for each in site.read if each.tensor.shape), None) if site else None
            return tensor._replace(shape=like or (1,))
        sizes = list(tensor.shape)
        for axis, name in _open_sizes(traced).items():
            is_batch = axis == 0 and (site is None or len(sizes) > 2) and (len(sizes) > 1 or "batch" in name.lower())
            size = stated if isinstance(stated := sizes[axis], int) else 1 if is_batch else ASSUMED_SIZE
            sizes[axis] = self.assumed.get(name, size) if site else self.assumed.setdefault(name, size)
        return tensor._replace(shape=tuple(sizes), varying=())

    def _inferred(self, site: Site) -> dict[str, FileTensor]:
        from opmatrix.formats.onnx_schema import inferred_outputs, require_well_formed

        node, inputs = site.node, {name: each for name, each in zip(site.node.inputs, site.inputs, strict=True) if each}
        try:
            if not graphs_of(node) and not self._assuming:
                require_well_formed(node)
        except ValueError as error:
            site.fault = " ".join(str(error).split())
        if not all(each.tensor.dtype for each in inputs.values()):
            return {}
        try:
            found = inferred_outputs(node, {name: each.with_data for name, each in inputs.items()})
        except ValueError as error:
            site.fault = site.fault or " ".join(str(error).split())
            return {}
        if len(found) == 1 and (shape := shape_from(node, *_operands(site))) is not None:
            found = {name: _merged(each, FileTensor(each.dtype, shape)) for name, each in found.items()}
        return {name: each._replace(shape=_within_limits(each.shape)) for name, each in found.items()}

    def _branches(self, site: Site, outer: _Scope, depth: int) -> dict[str, FileTensor]:
        """What inner graphs give the node's outputs. Counted from the last, their operands match the node's."""
        graphs, node, taken = graphs_of(site.node), site.node, None
        is_choice = graphs.keys() == {"then_branch", "else_branch"} and len(site.read) == 1
        if is_choice and (condition := site.read[0].with_data.data) is not None and condition.size == 1:
            taken = "then_branch" if condition.item() else "else_branch"
        found: dict[str, FileTensor] = {}
        for name, body in graphs.items():
            tensors, scope, is_untaken = dict(body.tensors), ChainMap({}, outer), taken not in (None, name)
            for own, theirs in zip(reversed(body.inputs), reversed(site.inputs), strict=False):
                if theirs and not tensors[own].dtype:
                    tensors[own] = FileTensor(theirs.tensor.dtype, None)
            untaken_by = (*site.untaken_by, site.read[0]) if is_untaken else site.untaken_by
            inner = body._replace(tensors=tensors)
            sites = self.graph(inner, body.name or node.name, scope, depth + 1, site.is_dead, untaken_by)
            self.inner += sites
            for output, own in zip(reversed(node.outputs), reversed(body.outputs), strict=False):
                if own in scope and not is_untaken:
                    tensor = scope[own].tensor
                    result = FileTensor(tensor.dtype, tensor.shape if is_choice else None, form=tensor.form)
                    found[output] = _either(found.get(output, result), result)
        return found

    def _call(self, site: Site, depth: int) -> dict[str, Traced]:
        """A local function is expanded at each call."""
        node = site.node
        body = self._model.functions[site.op](node)
        scope = {name: theirs for name, theirs in zip(body.inputs, site.inputs, strict=False) if theirs}
        site.body = self.graph(body, node.name, scope, depth + 1, site.is_dead, site.untaken_by)
        self.inner += site.body
        return {name: scope[own] for name, own in zip(node.outputs, body.outputs, strict=False) if own in scope}


def _operands(site: Site) -> tuple[list[FileTensor | None], list[Array | None]]:
    tensors = [each.tensor if each else None for each in site.inputs]
    return tensors, [each.values if each else None for each in site.inputs]


def _open_sizes(traced: Traced) -> dict[int, str]:
    """Their names, by axis."""
    return {
        axis: size if isinstance(size, str) else f"{traced.name}[{axis}]"
        for axis, size in enumerate(traced.tensor.shape or ())
        if not isinstance(size, int) or axis in traced.tensor.varying
    }


def _within_limits(shape: Shape | None) -> Shape | None:
    if shape is None or len(shape) > MAX_RANK:
        return None
    return tuple(
        None if isinstance(size, float) or (isinstance(size, int) and size > MAX_DIMENSION) else size for size in shape
    )


def _merged(first: FileTensor, second: FileTensor) -> FileTensor:
    """The second fills in what the first leaves open."""
    if not first.dtype:
        return second if first.form in _TYPED_FORMS else first
    if first.shape is None or second.shape is None or len(first.shape) != len(second.shape):
        return first._replace(shape=second.shape) if first.shape is None else first
    sizes = zip(first.shape, second.shape, strict=True)
    return first._replace(shape=tuple(own if isinstance(own, int) or other is None else other for own, other in sizes))


def _either(first: FileTensor, second: FileTensor) -> FileTensor:
    """What holds of both."""
    if first.shape is None or second.shape is None or len(first.shape) != len(second.shape):
        return (first if first.dtype else second)._replace(shape=None)
    sizes = zip(first.shape, second.shape, strict=True)
    return first._replace(shape=tuple(own if own == other else None for own, other in sizes))


def _needed(graph: FileGraph) -> set[str]:
    """The tensors that the graph's outputs depend on, its inner graphs' among them. A node with none has an effect."""
    names = {*graph.outputs}
    for node in reversed(graph.nodes):
        if not node.outputs or not names.isdisjoint(node.outputs):
            names.update(filter(None, node.inputs), *map(_needed, graphs_of(node).values()))
    return names
