"""Of the suggestions for a node's configs, those that its file can follow, in the file's words."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from opmatrix.check.configs import by_formal
from opmatrix.check.trace import Site
from opmatrix.matrix.dialects import dialect
from opmatrix.matrix.dtypes import DataType
from opmatrix.matrix.model import Matrix, release_of
from opmatrix.validation.tensor import flat_items
from opmatrix.validation.verdict import Suggestion

Config = dict[str, Any]

_SECTIONS = ("inputs", "outputs")
_OPERANDS = {"src": "the input", "src0": "the first input", "src1": "the second input", "dst": "the output"}
_WORD = re.compile(r"\b\w+\b")


def in_later_release(target: str, other: str) -> bool:
    """An upgrade takes the same file, where another library or device is another plan."""
    own, theirs = release_of(target), release_of(other)
    return bool(own and theirs and own[0] == theirs[0] and own[1] < theirs[1])


def with_its_effect(suggestion: Suggestion, config: Config) -> Suggestion:
    """One in the format's own dialect. Another value of an attribute is another node, however well it is supported."""
    change, stated = suggestion.change, config.get("attrs", {})
    for name in (each for each in suggestion.config.get("attrs", {}) if f"Set {each} to " in change):
        is_fused = name == "fused_activation_function" and name in stated
        change += (
            f" Apply {stated[name]} in a node of its own." if is_fused else f" Another {name} may change the result."
        )
    return Suggestion(change, suggestion.config)


def followable(
    found: list[Suggestion], config: Config, site: Site, file_format: str, matrix: Matrix
) -> Iterator[Suggestion]:
    """For a config in our own dialect. A file states types, quantization and a fused activation as it does."""
    attributes, types = matrix.operators[config["op"]].attrs, matrix.data_types
    for each in found:
        stated = {name: config["attrs"].get(name, attributes[name].default) for name in each.config["attrs"]}
        changed = {
            name
            for name, value in each.config["attrs"].items()
            if stated[name] is not None and _plain(stated[name]) != value
        }
        pairs = [*_tensor_pairs(config, each.config)]
        if changed - {"activation"} or any(
            new is None or new.get("shape") != _plain(old["shape"]) for _, old, new in pairs
        ):
            continue
        retyped = [
            (side, types[old["dtype"]], types[new["dtype"]])
            for side, old, new in pairs
            if new and old["dtype"] != new["dtype"]
        ]
        if not all(_can_retype(site, file_format, *retyping) for retyping in retyped):
            continue
        change = _WORD.sub(lambda word: _in_files_words(word[0], types), each.change)
        if changed:
            change += f" Apply {stated['activation']} in a node of its own."
        yield Suggestion(change, each.config)


def one_for_each_group(config: Config, matrix: Matrix, is_supported: Callable[[Config], bool]) -> Iterator[Suggestion]:
    """Its config is that of one group."""
    operator, groups = matrix.operators[config["op"]], config["attrs"].get("groups", 1)
    if operator.kind != "product" or groups == 1:
        return
    split: Config = config | {"attrs": config["attrs"] | {"groups": 1}, "inputs": {}, "outputs": {}}
    for operand in operator.operands:
        section = "inputs" if operand in operator.inputs else "outputs"
        if tensor := config[section].get(operand.name):
            axes = operand.dims.get("") or operand.dims.get(config["attrs"].get("layout", ""), ())
            axis = next((axes.index(name) for name in ("filters", "channels") if name in axes), 0)
            shape = [size // groups if at == axis else size for at, size in enumerate(tensor["shape"])]
            is_listed = isinstance(scale := tensor.get("scale"), list | tuple)
            split[section][operand.name] = (
                tensor | {"shape": shape} | ({"scale": scale[: shape[axis]]} if is_listed else {})
            )
    if is_supported(split):
        change = f"Split the channels, use one convolution for each group, and concatenate the {groups} results."
        yield Suggestion(change, _plain(split))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value


def _tensor_pairs(old: Config, new: Config) -> Iterator[tuple[str, Config, Config | None]]:
    for section in _SECTIONS:
        theirs = dict(flat_items(new[section]))
        yield from ((section, tensor, theirs.get(name)) for name, tensor in flat_items(old[section]))


def _can_retype(site: Site, file_format: str, section: str, old: DataType, new: DataType) -> bool:
    """Whether the type is one of the node's own, and the format allows the other in its place."""
    schema = dialect(file_format)
    before, after = schema.type_name(old.storage), schema.type_name(new.storage)
    signatures = [each for each in schema.signatures(site.op) if each.since <= site.node.version]
    tensors = site.inputs if section == "inputs" else site.outputs
    if not after or not signatures:
        return bool(after)
    try:
        operands = [*by_formal(getattr(signatures[-1], section), tensors)]
    except ValueError:
        return False
    having = [formal for formal, each in operands if any(schema.type_name(x.tensor.dtype) == before for x in each)]
    if file_format == "onnx" and (old.is_quantized or new.is_quantized):
        # Its quantization lies in the nodes around it.
        return True
    return any(after in signatures[-1].allowed[formal.variable] for formal in having)


def _in_files_words(word: str, types: Mapping[str, DataType]) -> str:
    if dtype := types.get(word):
        how = {"none": "", "asymmetric": "quantized ", "symmetric": "symmetric ", "per_channel": "per-channel "}
        return how[dtype.quantization] + dtype.storage
    return _OPERANDS.get(word, word)
