"""Where the probing of an ONNX operator starts, and what makes a config a valid node."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from math import prod
from typing import Any

from opmatrix.formats.onnx_file import stated_tensor
from opmatrix.matrix.dialects import dialect
from opmatrix.matrix.dialects.signature import Formal, Signature
from opmatrix.matrix.model import Operator
from opmatrix.probe.adapters.onnx_model import MalformedError, inferred, one_node_model, standard_schema
from opmatrix.probe.sources.onnx_samples import Sample, node_cases, own_cases
from opmatrix.probe.sources.onnx_sizes import SIZES_MATCH, TIED_TO_VALUES

Config = dict[str, Any]

MOST_ELEMENTS = 1 << 14
_USUAL_RANK = 4
# Past these, a case takes so long that it looks like a hang, or has too many sizes to vary.
_LARGEST_WINDOW, _MOST_INPUTS = 256, 20
_COMMON_TYPES = ("float32", "int64", "int32", "uint8", "bool", "string")
# The attributes that became inputs under another name.
_FORMER_NAMES = {"constant_value": "value", "K": "k"}
# By operator: the geometries and the settings of the starts that were handed out.
_started: dict[str, tuple[set[frozenset[str]], set[str]]] = {}


def starts(operator: Operator) -> list[Config]:
    """Few valid nodes that together show every operand, rank and choice that the samples have.

    The first has as many of the type variables as any, and is otherwise the plainest, since the rows are tried on it.
    """
    op, opset, signature = operator.name, operator.opsets.start, operator.signature
    assert signature
    newest = (signature, *dialect("onnx").signatures(op))[-1]
    samples = (*node_cases(op), *own_cases(op, newest))
    carried = filter(None, (_carried(each, signature) for each in samples))
    valid = filter(None, (_inferred({"op": op, "opset": opset, **each}) for each in carried))
    variables = {each.name: each.variable for each in signature.operands}

    def plainness(config: Config) -> tuple[int, ...]:
        operands = config["inputs"] | config["outputs"]
        shapes = [each["shape"] for each in _tensors(config["inputs"].values()) if "data" not in each]
        is_odd = any(0 in shape or len(shape) > _USUAL_RANK for shape in shapes)
        bound = len({variables[name] for name in operands})
        return is_odd, -bound, len(config["attrs"]), len(operands), sum(map(len, shapes)), sum(map(prod, shapes))

    chosen: list[Config] = []
    shown: set[object] = set()
    for config in sorted(valid, key=plainness):
        if not (features := set(_features(config))) <= shown:
            chosen.append(config)
            shown |= features
    geometries, settings = _started.setdefault(op, (set(), set()))
    geometries.update(map(_geometry, chosen))
    settings.update(*map(_settings, chosen))
    return chosen


def completed(config: Config) -> Config | None:
    """With its outputs' shapes, and the attributes that name their types. None if it may be no valid node."""
    op, attrs = config["op"], config.get("attrs") or {}
    shapes = {name: x["shape"] for name, x in config["inputs"].items() if isinstance(x, dict) and "data" not in x}
    if op in SIZES_MATCH:
        is_valid = SIZES_MATCH[op](shapes, attrs)
    else:
        is_tied = len(shapes) > 1 or ":" in op or op in TIED_TO_VALUES
        is_valid = not is_tied or _is_like_a_start(config)
    return _inferred(config) if is_valid and not _misleads(config, attrs) else None


def _misleads(config: Config, attrs: Config) -> bool:
    """Whether the answer would say nothing of the runtime's support for the operator."""
    inputs = config["inputs"]
    tensors = list(_tensors(inputs.values()))
    is_folded = all(each.get("constant") for each in tensors) and not all("data" in each for each in tensors)
    is_endless = config["op"] == "Loop" and "cond" not in inputs and "M" not in inputs
    is_slow = prod(attrs.get("kernel_shape") or [attrs.get("size", 1)]) > _LARGEST_WINDOW or len(tensors) > _MOST_INPUTS
    # Inference lets a negative pad take away more than there is, if the other side adds enough.
    crops = min(attrs.get("pads") or inputs.get("pads", {}).get("data") or [0]) < 0
    # Before operator set 11, inference lets any axis through.
    axes = attrs.get("axes") or () if config["op"] != "Unsqueeze" and tensors else ()
    is_astray = any(not -len(tensors[0]["shape"]) <= axis < len(tensors[0]["shape"]) for axis in axes)
    return is_folded or is_endless or is_slow or crops or is_astray


def _is_like_a_start(config: Config) -> bool:
    """In its shapes and data. Its attributes may come from several."""
    geometries, settings = _started.get(config["op"], (set(), set()))
    geometry = _geometry(config)
    return _settings(config) <= settings and any(geometry <= each for each in geometries)


def _geometry(config: Config) -> frozenset[str]:
    inputs = config["inputs"]
    return frozenset(f"{name} {[(x['shape'], x.get('data')) for x in _tensors([inputs[name]])]}" for name in inputs)


def _settings(config: Config) -> set[str]:
    return {f"{name} {value}" for name, value in config["attrs"].items() if isinstance(value, int | list)}


def _inferred(config: Config) -> Config | None:
    if not (schema := standard_schema(config)):
        return _in_triples(config) if config["op"] == "com.microsoft:QLinearConcat" else config
    signature = next(x for x in reversed(dialect("onnx").signatures(config["op"])) if x.since <= config["opset"])
    config = {**config, "attrs": _with_types_named(config, signature)}
    try:
        model = inferred(one_node_model(config, schema, None), True, schema.deprecated)
    except MalformedError:
        return None
    if any(dim.dim_value < 0 for each in model.graph.output for dim in each.type.tensor_type.shape.dim):
        return None
    shapes = {each.name: stated_tensor(each.type).shape for each in model.graph.output}

    def restated(name: str, output: Any) -> Any:
        if isinstance(output, list):
            return [restated(f"{name}.{at}", each) for at, each in enumerate(output)]
        shape = shapes.get(name)
        sizes = {} if shape is None else {"shape": [size if isinstance(size, int) else None for size in shape]}
        return {key: value for key, value in output.items() if key != "shape"} | sizes

    return {**config, "outputs": {name: restated(name, each) for name, each in config["outputs"].items()}}


def _in_triples(config: Config) -> Config:
    """Its list holds each part, that part's scale, and its zero point."""
    inputs = config["inputs"]
    types = cycle((inputs["Y_zero_point"]["dtype"], "float32", inputs["Y_zero_point"]["dtype"]))
    parts = [each | {"dtype": dtype} for each, dtype in zip(inputs["inputs"], types, strict=False)]
    return config | {"inputs": inputs | {"inputs": parts}}


def _with_types_named(config: Config, signature: Signature) -> dict[str, Any]:
    attrs = dict(config.get("attrs") or {})
    for output, typing in signature.typed_by.items():
        dtype = config["outputs"][output].get("dtype")
        usual = (config["inputs"].get(name, {"dtype": dialect("onnx").type_name(name)}) for name in typing.fallbacks)
        is_usual = dtype == next(filter(None, (each["dtype"] for each in usual)), None)
        if typing.attribute == "value":
            attrs["value"] = {"dtype": dtype, "shape": [1], "data": [1]}
        elif typing.attribute in signature.attrs and not is_usual:
            attrs[typing.attribute] = dtype
        else:
            attrs.pop(typing.attribute, None)
    return attrs


def _carried(sample: Sample, signature: Signature) -> Config | None:
    """The sample in another version of its operator. None if that would lose an attribute, or lack an input."""
    values, types = dict(sample.values), dict[str, str]()
    names = {each.name for each in signature.operands} | {*signature.attrs}
    for theirs, ours in ((sample.signature.inputs, signature.inputs), (sample.signature.outputs, signature.outputs)):
        renamed = [(old.name, new.name) for old, new in zip(theirs, ours, strict=False) if old.name not in names]
        values |= {new: values[old] for old, new in renamed if old in values and new not in values}

    def typed(formal: Formal, tensor: Config) -> Config:
        allowed = signature.allowed[formal.variable]
        fitting = [each for each in (tensor.get("dtype"), *_COMMON_TYPES) if each in allowed and each in _COMMON_TYPES]
        dtype = (fitting or allowed or _COMMON_TYPES)[0]
        return {**tensor, "dtype": dtype if formal.mixed else types.setdefault(formal.variable, dtype)}

    def operands(formals: Sequence[Formal]) -> Iterator[tuple[str, Any]]:
        for formal in formals:
            value = values.get(formal.name, values.get(_FORMER_NAMES.get(formal.name, "")))
            if value is None and formal.optional:
                continue
            if formal.variadic:
                yield formal.name, [typed(formal, each) for each in value or [{}]]
            else:
                yield formal.name, typed(formal, {} if value is None else _as_tensor(value))

    attrs = {}
    for name, value in values.items():
        own = name if name in signature.attrs else _FORMER_NAMES.get(name, "")
        if (spec := signature.attrs.get(own)) and spec.type != "opaque":
            if not isinstance(value, dict):
                attrs[own] = value
            elif data := value.get("data"):
                attrs[own] = data if str(spec.type).endswith("s") else data[0]
    inputs = dict(operands(signature.inputs))
    kept = {*names, *(_FORMER_NAMES.get(name) for name in inputs)}
    is_lost = any(name in sample.signature.attrs and name not in kept for name in values)
    if is_lost or not all("shape" in each for each in _tensors(inputs.values())):
        return None
    return {"inputs": inputs, "attrs": attrs, "outputs": dict(operands(signature.outputs))}


def _as_tensor(value: Any) -> Config:
    if isinstance(value, dict):
        return value
    shape, data = ([len(value)], value) if isinstance(value, list) else ([], [value])
    return {"shape": shape, "constant": True, "data": data}


def _tensors(operands: Iterable[Any]) -> Iterator[Config]:
    for operand in operands:
        yield from operand if isinstance(operand, list) else [operand]


def _features(config: Config) -> Iterator[object]:
    yield tuple(config["outputs"])
    for name, operand in config["inputs"].items():
        yield from ((name, len(each["shape"]), 0 in each["shape"]) for each in _tensors([operand]))
    for name, value in config["attrs"].items():
        yield name, value if isinstance(value, str) or value in (0, 1) else None
