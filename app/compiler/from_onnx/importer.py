"""Lowers ONNX's nodes. The format keeps quantization in operators, so a tensor has it only on its way between them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import compress

from onnx import TensorProto, defs

from opmatrix.check.report import NEWER_OPSET
from opmatrix.check.trace import MAX_NESTING
from opmatrix.compiler.builder import LONGEST_LIST, Builder, Operands, RefusedNodeError, no_mapping, unknown_operator
from opmatrix.compiler.from_onnx.nested import CONTROL, DEFINED, Typed
from opmatrix.compiler.from_onnx.operators import COPYING, LOWERINGS
from opmatrix.compiler.from_onnx.sequences import SEQUENCES
from opmatrix.compiler.importer import Importer
from opmatrix.compiler.lowering.elementwise import cast
from opmatrix.compiler.lowering.movement import position
from opmatrix.compiler.operation import Value, same_meaning, type_name
from opmatrix.compiler.program import Program, Repeat, missing_data
from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileNode, FileTensor, captured
from opmatrix.formats.limits import checked_shape
from opmatrix.formats.onnx_file import defining_graph
from opmatrix.formats.onnx_schema import boolean_outputs, inferred_outputs, require_well_formed
from opmatrix.formats.reading import Shapes
from opmatrix.matrix.bounds import MAX_DIMENSION, MAX_RANK
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.verdict import Finding

# The newest operator sets that the lowerings were written against.
_NEWEST = {"": min(29, defs.onnx_opset_version()), "com.microsoft": 1}
_MOST_COMPARED = 32
_KEEPING_VALUES = COPYING.keys() - {"MaxPool", "Resize", "Upsample"}


class OnnxImporter(Importer):
    def __init__(self, graph: FileGraph, program: Program) -> None:
        super().__init__(graph, program)
        self._kinds: dict[object, int] = {}
        self._repeats: dict[object, Repeat] = {}
        self._earlier = program.lasting.repeats
        # By id: the items that a value stands for.
        self._sequences: dict[int, Sequence[Value]] = {}
        # Tensors of float64. A cast to it keeps its input's very values, and what is computed from them is F32.
        self._doubles: set[str] = set()
        self._results, self._depth = {*graph.outputs}, 0

    def given(self, shapes: Shapes) -> Mapping[str, Tensor]:
        """The inputs with a shape come first, and give their symbols to the others."""
        self._symbols: dict[str | None, int] = {}
        self.program.lasting.repeats = self._repeats
        names = sorted(self.graph.inputs, key=lambda name: name not in shapes)
        return {name: self._input(name, self.graph.tensors[name], shapes.get(name)) for name in names}

    def lower(self, builder: Builder, node: FileNode) -> Sequence[Value]:
        # What an earlier shape lowered by the table is lowered so again, for a tensor's type is the same in each.
        if id(node) in self.program.lasting.plain_nodes:
            return self._lower_once(builder, node, self.inputs_of(node))
        if node.version > (newest := _NEWEST.get(node.domain, node.version)):
            said = f"operator set {node.version} of {node.domain or 'ONNX'} is newer than {newest}, the newest known"
            raise RefusedNodeError(Finding(NEWER_OPSET, f"Not checked: {said}.", "/operators"))
        if node.full_op in self.program.lasting.functions or node.full_op in (*DEFINED, *CONTROL):
            results = self._of_graph(builder, node)
        elif node.full_op in SEQUENCES:
            results = self._of_sequence(builder, node)
        elif node.full_op not in LOWERINGS:
            raise unknown_operator(node)
        elif not (results := self._of_doubles(builder, node)):
            self.program.lasting.plain_nodes.update(
                [id(node)] * (not self._depth and not self._doubles and not self._has_doubles(node))
            )
            return self._lower_once(builder, node, self.inputs_of(node))
        for name, (_, stated) in zip(node.outputs, results, strict=False):
            if stated == "float64" and name in self._results:
                raise no_mapping("the type float64")
            self._state(name, stated)
        return [each.value for each in results]

    def _typed(self, node: FileNode) -> list[Typed | None]:
        pairs = zip(node.inputs, self.inputs_of(node), strict=True)
        return [Typed(value, self._stated_type(name)) if value else None for name, value in pairs]

    def _stated_type(self, name: str) -> str:
        return "bool" if name in self.booleans else "float64" if name in self._doubles else ""

    def _state(self, name: str, stated: str) -> None:
        for names, own in (self.booleans, "bool"), (self._doubles, "float64"):
            (names.add if stated == own else names.discard)(name)

    def _of_graph(self, builder: Builder, node: FileNode) -> list[Typed]:
        inputs, lasting, inlined = self._typed(node), self.program.lasting, partial(self._inlined, builder)
        if node.full_op in lasting.functions:
            return inlined(lasting.functions[node.full_op](node), inputs)
        if node.full_op in CONTROL:
            return CONTROL[node.full_op](builder, node, inputs, inlined)
        types = tuple(
            x and (x.stated or str(NUMPY_TYPES.get(x.value.dtype, x.value.dtype)), x.value.rank) for x in inputs
        )
        if (key := (self._kind(node), types)) not in lasting.definitions:
            lasting.definitions[key] = defining_graph(node, types)
        return inlined(lasting.definitions[key], inputs)

    def _inlined(self, builder: Builder, graph: FileGraph, inputs: Sequence[Typed | None]) -> list[Typed]:
        """All its operations are those of the node that `builder` stands for."""
        if self._depth >= MAX_NESTING:
            raise ModelError(f"graphs and functions nest more than {MAX_NESTING} deep, or without end")
        self.program.allowance.add_nodes(len(graph.nodes))
        inner = OnnxImporter(graph, self.program)
        inner._kinds, inner._repeats, inner._sequences = self._kinds, self._repeats, self._sequences
        inner._earlier, inner._results, inner._depth = self._earlier, set(), self._depth + 1
        for name in captured(graph):
            inner.values[name] = self.values[name]
            inner._state(name, self._stated_type(name))
        for name, given in zip(graph.inputs, inputs, strict=False):
            if given:
                inner.values[name] = given.value
                inner._state(name, given.stated)
        for node in graph.nodes:
            inner.values.update(zip(node.outputs, inner.lower(builder, node), strict=False))
        return [*filter(None, inner._typed(FileNode("", "", "", 0, tuple(graph.outputs), (), {}, None)))]

    def _of_sequence(self, builder: Builder, node: FileNode) -> list[Typed]:
        self._kind(node)
        inputs = self.inputs_of(node)
        takes_one = node.op not in ("SequenceEmpty", "SequenceConstruct", "SplitToSequence")
        n = Operands([each and each.stored() for each in inputs], node.attrs, 1, node.version)
        if takes_one and n[0].id not in self._sequences:
            raise no_mapping("a sequence that is computed while the model runs")
        result = SEQUENCES[node.op](builder, n, self._sequences[n[0].id] if takes_one else ())
        if isinstance(result, list):
            items, result = result, self.program.value(Tensor("sequence", ()))
            self._sequences[result.id] = items
        stated = next(filter(None, map(self._stated_type, node.inputs)), "")
        return [Typed(result, "" if node.op == "SequenceLength" else stated)]

    def _of_doubles(self, builder: Builder, node: FileNode) -> list[Typed]:
        """Nothing unless the node has the device compute with float64."""
        if not self._doubles and not self._has_doubles(node):
            return []
        inputs = self.inputs_of(node)
        given = {name: value for name, value in zip(node.inputs, inputs, strict=True) if value}
        wide = {name for name, x in given.items() if name in self._doubles or (x.constant and x.dtype == "float64")}
        if all(each.constant for each in given.values()) and self._doubles.isdisjoint(given):
            return []
        self._kind(node)
        if node.op in ("Cast", "CastLike"):
            widens = node.attrs.get("to") in (TensorProto.DOUBLE, "DOUBLE") or not wide.isdisjoint(node.inputs[1:])
            return [Typed(given[node.inputs[0]].stored(), "float64")] if widens else []
        if not wide:
            return []
        if len(wide) > 1 or node.op not in _KEEPING_VALUES or given[node.inputs[0]].dtype == "float64":
            inputs = [
                x and (cast(builder, x, "F32") if name in wide else x)
                for name, x in zip(node.inputs, inputs, strict=True)
            ]
        values = self._lower_once(builder, node, inputs)
        doubles = {*boolean_outputs(node, wide)} - {*boolean_outputs(node, ())}
        pairs = zip(node.outputs, values, strict=False)
        return [Typed(value, "float64" if name in doubles else self._stated_type(name)) for name, value in pairs]

    def _has_doubles(self, node: FileNode) -> bool:
        """Whether it may make or read any."""
        types = (value.dtype for name in node.inputs if (value := self.values.get(name)))
        return node.op in ("Cast", "CastLike") or "float64" in types

    def _lower_once(self, builder: Builder, node: FileNode, inputs: list[Value | None]) -> Sequence[Value]:
        """A node that is like an earlier one, of this shape or of the last, repeats its operations."""
        if len(inputs) > _MOST_COMPARED:
            self._kind(node)
            return self._lower_anew(builder, node, inputs)
        program, booleans, ids, unknown = self.program, self.booleans, [], []
        described: list[object] = [self._kind(node), *map(booleans.__contains__, node.inputs)]
        for value in inputs:
            if value is None:
                described.append(None)
                continue
            ids.append(value.id)
            if (array := program.at_hand(value) if value.constant else None) is None:
                unknown.append(value.id)
            described += value.tensor, value.constant if array is None else array.tobytes(), ids.index(value.id)
        if repeat := self._repeats.get(key := tuple(described)) or self._earlier.get(key):
            self._repeats[key] = repeat
            booleans.difference_update(node.outputs)
            if True in repeat.booleans:
                booleans.update(compress(node.outputs, repeat.booleans))
            return program.repeat(repeat, ids, builder.node)
        start, spent = program.count, program.allowance.spent
        program.consulted.clear()
        results = self._lower_anew(builder, node, inputs)
        if program.consulted.isdisjoint(unknown):
            are_booleans = [name in booleans for name in node.outputs]
            self._repeats[key] = Repeat(ids, results, are_booleans, *program.additions(start, spent))
        return results

    def _kind(self, node: FileNode) -> int:
        """Raises ValueError unless the node is well formed."""
        if id(node) not in (kinds := self.program.lasting.node_kinds):
            require_well_formed(node)
            if any(each is None for each in node.attrs.values()):
                raise missing_data(f"node {node.name!r}", self.program.lasting)
            attrs = sorted(sha256(each.SerializeToString()).digest() for each in node.record.attribute)
            alike = (node.full_op, node.version, *map(bool, node.outputs), *attrs)
            kinds[id(node)] = self._kinds.setdefault(alike, id(node)), node
        return kinds[id(node)][0]

    def _lower_anew(self, builder: Builder, node: FileNode, inputs: list[Value | None]) -> Sequence[Value]:
        attrs = dict(node.attrs)
        parts = [value.tensor for value in inputs[: None if node.op == "Concat" else 1] if value]
        if node.op not in COPYING or not all(each.axis is None and same_meaning(each, parts[0]) for each in parts):
            inputs = [value and value.stored() for value in inputs]
        if node.op == "CastLike" and node.inputs[1] in self.booleans:
            attrs["to"] = TensorProto.BOOL
        if attrs.get("reduction") == "add" and node.inputs[0] in self.booleans:
            attrs["reduction"] = "max"
        n = Operands(inputs, attrs, max(len(node.outputs), 1), node.version)
        if attrs.get("broadcast") and "axis" in attrs:
            # Before operator set 7, `axis` says where the second operand's axes lie among the first's.
            after = n[0].rank - position(attrs["axis"], n[0].rank) - n[1].rank
            inputs[1] = n[1].viewed((*n[1].shape, *[1] * after))
        results = LOWERINGS[node.full_op](builder, n)
        self.booleans.difference_update(node.outputs)
        known, key = self.program.lasting.booleans, (id(node), *map(self.booleans.__contains__, node.inputs))
        if key not in known:
            known[key] = boolean_outputs(node, self.booleans)
        self.booleans.update(known[key])
        return [results] if isinstance(results, Value) else results

    def declared_outputs(self, node: FileNode, unmapped: bool) -> Mapping[str, Tensor]:
        inputs = {name: self._stated(name, value) for name in node.inputs if (value := self.values.get(name))}
        inferred: Mapping[str, FileTensor] = {}
        if unmapped and len(inputs) == len({*node.inputs} - {""}):
            with suppress(ValueError):
                inferred = inferred_outputs(node, inputs)
        self.booleans.update(name for name, each in inferred.items() if each.dtype == "bool")
        found = [*((name, self.graph.tensors.get(name)) for name in node.outputs), *inferred.items()]
        return {name: tensor for name, stated in found if stated and (tensor := self._tensor(stated))}

    def _input(self, name: str, stated: FileTensor, given: tuple[int, ...] | None) -> Tensor:
        if stated.form != "dense":
            raise ModelError(f"input {name!r} is no tensor, and only tensors are read")
        own, sizes = stated.shape, self._sizes(stated)
        spelled = ", ".join(str(size or symbol or "?") for symbol, size in zip(own or (), sizes, strict=True))
        if given is None and (own is None or None in sizes):
            example = ",".join("N" if size is None else str(size) for size in sizes) or "1,3,320,320"
            raise ModelError(
                f"input {name!r} has {'no shape' if own is None else f'symbolic dimensions, [{spelled}]'}; "
                f"give its sizes with --shape {name}={example} (over HTTP, the query parameter `shape`)"
            )
        if given is not None and own is not None:
            pairs = list(zip(own, given, strict=False))
            if len(given) != len(own) or any(isinstance(each, int) and each not in (0, size) for each, size in pairs):
                raise ModelError(f"input {name!r} is [{spelled}] in the file, so it cannot be {list(given)}")
            self._symbols |= {each: size for each, size in pairs if isinstance(each, str)}
        shape = checked_shape(name, [size or 0 for size in sizes] if given is None else given)
        return Tensor(type_name(stated.dtype), shape)

    def _sizes(self, stated: FileTensor) -> list[int | None]:
        return [size if isinstance(size, int) else self._symbols.get(size) for size in stated.shape or ()]

    def _tensor(self, stated: FileTensor) -> Tensor | None:
        shape = tuple(size for size in self._sizes(stated) if size is not None and size <= MAX_DIMENSION)
        is_whole = stated.shape is not None and len(stated.shape) == len(shape) <= MAX_RANK
        return Tensor(type_name(stated.dtype), shape) if is_whole else None

    def _stated(self, name: str, value: Value) -> FileTensor:
        """A value in the file's words, with its data if that may decide a shape."""
        dtype = "bool" if name in self.booleans else str(NUMPY_TYPES.get(value.dtype, value.dtype))
        if not value.constant or value.tensor.size > LONGEST_LIST:
            return FileTensor(dtype, value.shape)
        self.program.charge(8 * value.tensor.size)
        return FileTensor(dtype, value.shape, self.program.data(value))
