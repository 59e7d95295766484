"""One of a file's graphs while its nodes are being replaced."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count

from opmatrix.check.trace import Site, Traced, graphs_of
from opmatrix.check.traced_model import TracedModel
from opmatrix.formats.graph import FileGraph, FileModel, FileNode, FileTensor
from opmatrix.rewriting.builder import Builder, is_constant_copy
from opmatrix.rewriting.values import Node, Open, Value
from opmatrix.validation.validator import Validator


def builder_of(model: FileModel) -> type[Builder]:
    """Either format's library is slow to load."""
    if model.format == "onnx":
        from opmatrix.rewriting.onnx_builder import OnnxBuilder

        return OnnxBuilder
    from opmatrix.rewriting.tflite_builder import TfliteBuilder

    return TfliteBuilder


class WorkingGraph:
    """`made_once` has the places of the nodes whose results the target takes for constants.

    `nodes` has a node for each of the file's. Only those in `plain` state nothing that a rewrite would lose.
    """

    def __init__(self, model: FileModel, place: int, validator: Validator, made_once: Container[int] = ()) -> None:
        self._model, self._graph, self._place = model, model.graphs[place], place
        self.builder, self.version = builder_of(model), model.opsets.get("", 1)
        self._values: dict[Traced, Value] = {}
        self._defaults, self._made_once = self._overridable(), made_once
        symbolic = self._graph._replace(tensors={name: self._symbolic(name) for name in self._graph.tensors})
        trace = TracedModel(model._replace(graphs=[symbolic]), {}, validator).trace()
        self.sites = trace.listed[: len(self._graph.nodes)]
        self.nodes = [self._node(site) for site in self.sites]
        self.plain = {node for node, site in zip(self.nodes, self.sites, strict=True) if self._is_plain(site)}
        self.outputs = {value for each, value in self._values.items() if each.is_output}
        self._edges = {value for each, value in self._values.items() if not place and self._is_edge(each)}
        self._replacements: dict[Node, Sequence[Node]] = {}
        self._folded: list[Value] = []

    def edges_of(self, node: Node) -> list[Value]:
        """The model's inputs that only it reads, and its outputs that it writes for no other node."""
        read = (each for each in node.read if each.name in self._graph.inputs)
        return [each for each in (*read, *node.outputs) if each in self._edges]

    def replace(self, node: Node, nodes: Sequence[Node]) -> None:
        """With no nodes, its outputs have been given data."""
        for copy in filter(is_constant_copy, nodes):
            if copy.y in node.outputs and copy.y not in self.outputs:
                copy.y.data = copy.x.data
        self._folded += [each for each in node.outputs if each.data is not None]
        self._replacements[node] = nodes = [new for new in nodes if new.y.data is None]
        for each in node.outputs:
            each.writer = None
        for new in nodes:
            for each in new.outputs:
                each.writer = new

    @staticmethod
    def is_used(nodes: Sequence[Node], kept: Container[Node]) -> bool:
        return any(each in kept or each.y.data is not None for each in nodes)

    def result(self, drops_unread: bool = False) -> tuple[FileModel, dict[Node, None]]:
        """The model, and its nodes in order. Those that nothing read before stay, unless it `drops_unread`."""
        listed = [new for node in self.nodes for new in self._replacements.get(node, [node])]
        needed, kept = {*self._graph.outputs}, list[Node]()
        if not drops_unread:
            needed.update(each.name for site in self.sites if site.is_dead for each in site.written)
        unnamed: set[Value] = set()
        for node in reversed(listed):
            may_have_effects = node.source and node not in self.plain
            if may_have_effects or any(each.name in needed or each in unnamed for each in node.outputs):
                kept.append(node)
                needed.update(_reads(node.source) if node.source else (each.name for each in node.read if each.name))
                unnamed.update(each for each in node.read if not each.name)
        graph, graphs = self._file_graph({*kept}), list(self._model.graphs)
        graphs[self._place] = graph
        return self._model._replace(graphs=graphs), dict.fromkeys(reversed(kept))

    def _file_graph(self, kept: set[Node]) -> FileGraph:
        builder, tensors, nodes = self.builder, dict(self._graph.tensors), list[FileNode]()
        taken, names, own = {*_names(self._graph)}, dict[Value, str](), {*self._values.values()}
        tensors |= {each.name: builder.file_tensor(each) for each in self._folded}
        for old in self.nodes:
            assert old.source
            unused = _unused_names(old.source.name, taken)
            steps = [each for each in self._replacements.get(old, [old]) if each in kept]
            for node in steps:
                for value in (each for each in (*node.read, *node.outputs) if each not in names):
                    names[value] = value.name or next(unused)
                    # ONNX infers what it is not told.
                    is_stated = value.name or value.data is not None or self._model.format == "tflite"
                    if value not in own and is_stated:
                        tensors[names[value]] = builder.file_tensor(value)
                title = "" if self._model.format == "tflite" else old.source.record.name
                title = title if node is steps[-1] else title and f"{names[node.y]}/{node.op}"
                nodes.append(node.source or builder.file_node(node, names, title))
        return self._graph._replace(nodes=nodes, tensors=tensors)

    def _overridable(self) -> Container[str]:
        if self._model.format != "onnx":
            return ()
        from opmatrix.formats.onnx_writer import default_inputs

        return default_inputs(self._model)

    def _symbolic(self, name: str) -> FileTensor:
        """TFLite's open sizes get names, so that shape arithmetic can follow them. A weight that a run may
        override has no data."""
        tensor = self._graph.tensors[name]
        if name in self._defaults and tensor.dtype != "int64":
            return tensor._replace(data=None, form="external")
        if not tensor.varying or tensor.shape is None:
            return tensor
        sizes = (f"{name}[{axis}]" if axis in tensor.varying else size for axis, size in enumerate(tensor.shape))
        return tensor._replace(shape=tuple(sizes), varying=())

    def _node(self, site: Site) -> Node:
        inputs, outputs = (
            tuple(self._value(each) if each else None for each in site.inputs),
            map(self._value, site.written),
        )
        node = Node(site.op, site.node.version, inputs, tuple(outputs), site.node.attrs, site.node)
        if self._model.format == "tflite":
            from opmatrix.matrix.dialects.tflite_tables import default_options

            node.attrs = default_options(site.op) | dict(node.attrs)
        for each in node.outputs:
            each.writer = node if self._is_plain(site) else None
        return node

    def _value(self, traced: Traced) -> Value:
        if traced not in self._values:
            tensor, writer = traced.tensor, traced.writer
            stated = self._graph.tensors[traced.name].shape if self._model.format == "tflite" else None
            sizes = (
                None
                if tensor.shape is None
                else tuple(
                    size
                    if isinstance(size, int)
                    else Open(size or (traced.name, at), int(stated[at] or 1) if stated else 1)
                    for at, size in enumerate(tensor.shape)
                )
            )
            quantization = tensor.quantization if tensor.quantization and tensor.quantization.scales.size else None
            is_stored = traced.is_constant or bool(writer and writer.position in self._made_once)
            data = tensor.data if traced.is_constant else None
            self._values[traced] = Value(
                tensor.dtype, sizes, quantization, data, traced.name, None, traced.with_data.data, is_stored
            )
        return self._values[traced]

    def _is_plain(self, site: Site) -> bool:
        node = site.node
        if not node.outputs or "" in node.outputs or node.intermediates or site.body is not None or graphs_of(node):
            return False
        if any(not _is_plain_tensor(each.tensor) for each in (*site.read, *site.written)):
            return False
        if self._model.format == "onnx":
            return not node.domain and not site.fault
        from opmatrix.formats.tflite_editor import is_understood

        return is_understood(node)

    def _is_edge(self, traced: Traced) -> bool:
        if traced.is_output:
            return not traced.readers
        return traced.name in self._graph.inputs and len(traced.readers) == 1


def _is_plain_tensor(tensor: FileTensor) -> bool:
    stated = tensor.quantization
    is_odd = stated and (stated.is_custom or (stated.scales.size and stated.scales.size != stated.zero_points.size))
    return tensor.dtype not in ("", "string") and tensor.form in ("dense", "external") and not is_odd


def _unused_names(stem: str, taken: set[str]) -> Iterator[str]:
    for name in (f"{stem}/{number}" for number in count(1)):
        if name not in taken:
            taken.add(name)
            yield name


def _reads(node: FileNode) -> Iterator[str]:
    """An inner graph may read any tensor around it."""
    yield from filter(None, node.inputs)
    for graph in graphs_of(node).values():
        yield from graph.outputs
        for each in graph.nodes:
            yield from _reads(each)


def _names(graph: FileGraph) -> Iterable[str]:
    names = {*graph.tensors}
    for node in graph.nodes:
        names.update([node.name, *node.outputs, *(x for inner in graphs_of(node).values() for x in _names(inner))])
    return names
