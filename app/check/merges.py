"""Finds the nodes that a target takes with others: chains that it judges as one, and what only they read."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from typing import Any

from opmatrix.check.configs import by_formal
from opmatrix.check.trace import Site, Traced
from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.graph_handling import GraphHandling, Merge

_OPERAND_VALUE = re.compile(r"(\w+)\[(\d+)\]")
_Signatures = Callable[[Site], Signature | None]


def merged_nodes(
    sites: Sequence[Site], merges: Sequence[Merge], signature_of: _Signatures
) -> Iterator[tuple[Site, list[Site]]]:
    """For each chain: its middle node as it is judged, and the others."""
    for merge in merges:
        for site in (each for each in sites if each.op in merge.ops and each.inputs and each.outputs):
            if any(site.node.attrs.get(name, value) != value for name, value in merge.needs_attrs.items()):
                continue
            leading = [_leading(each, merge) for each in site.inputs]
            trailing = _trailing(site.outputs[0], merge)
            if (merge.before and not leading[0]) or (merge.after and not trailing):
                continue
            others = [*(each for chain in leading for each in chain), *trailing]
            if merge.keeps_tensors:
                yield site, others
            elif (attrs := _attributes(merge, others, signature_of)) is not None:
                pairs = zip(leading, site.inputs, strict=True)
                inputs = tuple(chain[-1].inputs[0] if chain else own for chain, own in pairs)
                outputs = (*(trailing[-1].outputs[:1] if trailing else site.outputs[:1]), *site.outputs[1:])
                node = site.node._replace(attrs={**site.node.attrs, **attrs})
                yield replace(site, node=node, inputs=inputs, outputs=outputs), others


def unread_nodes(
    sites: Sequence[Site], handling: GraphHandling, taken: Container[Site], signature_of: _Signatures
) -> Iterator[Site]:
    """Those whose results reach nothing but operands that the target ignores in nodes that it takes, or replaces."""
    read, ignored = set[Traced](), handling.ignores_operands
    for site in reversed(sites):
        if site.written and all(each.readers and not each.is_output and each not in read for each in site.written):
            yield site
        elif site.op in ignored and site in taken and (signature := signature_of(site)):
            operands = by_formal(signature.inputs, site.inputs)
            read.update(*(tensors for formal, tensors in operands if formal.name not in ignored[site.op]))
        else:
            read.update(site.read[:1] if _has_fixed_shape(site, handling) else site.read)


def _has_fixed_shape(site: Site, handling: GraphHandling) -> bool:
    """Whether a constant can say its new shape: by numbers, the input's own sizes in place, and one that is left."""
    if site.op not in handling.fixes_shapes or len(site.read) != 2:
        return False
    data, shape = site.read
    if not shape.writer or shape.writer.op != handling.fixes_shapes[site.op] or not _is_private(shape):
        return False
    left = axis = 0
    for part in shape.writer.read:
        if part.is_fixed and part.values is not None:
            left, axis = left + [*part.values.flat].count(-1), axis + part.values.size
        elif part.tensor.shape == (1,):
            left, axis = left + (not _is_own_size(part, axis, data, handling)), axis + 1
        else:
            return False
    return left <= 1


def _is_own_size(part: Traced, axis: int, data: Traced, handling: GraphHandling) -> bool:
    """Whether one node picks that axis from the shape of `data`, or of its like, and another makes a list of it."""
    picking = part.writer and next((each.writer for each in part.writer.read), None)
    if not picking or len(picking.read) != 2:
        return False
    measuring, index = picking.read[0].writer, picking.read[1].values
    if not measuring or measuring.op not in handling.folds_shapes or index is None or [*index.flat] != [axis]:
        return False
    sizes = data.tensor.shape or (None,)
    return measuring.read[0] is data or (measuring.read[0].tensor.shape == sizes and None not in sizes)


def _leading(tensor: Traced | None, merge: Merge) -> list[Site]:
    """From the tensor's writer back to `before`."""
    chain = []
    while tensor and _is_private(tensor) and (site := tensor.writer) and site.inputs:
        chain.append(site)
        if site.op == merge.before:
            return chain
        tensor = site.inputs[0] if site.op in merge.through else None
    return []


def _trailing(tensor: Traced | None, merge: Merge) -> list[Site]:
    """From the tensor's reader on to `after`."""
    chain = []
    while tensor and _is_private(tensor) and (site := tensor.readers[0]).inputs[0] is tensor and site.outputs:
        chain.append(site)
        if site.op == merge.after:
            return chain
        tensor = site.outputs[0] if site.op in merge.through else None
    return []


def _is_private(tensor: Traced) -> bool:
    return len(tensor.readers) == 1 and not tensor.is_output


def _attributes(merge: Merge, others: Sequence[Site], signature_of: _Signatures) -> dict[str, Any] | None:
    """None if one of them is to come from an operand that is no constant."""
    operands: dict[str, Traced] = {}
    for site in others:
        if (signature := signature_of(site)) and len(site.inputs) <= len(signature.inputs):
            operands = {formal.name: each[0] for formal, each in by_formal(signature.inputs, site.inputs)} | operands
    attrs: dict[str, Any] = dict(merge.attrs)
    for name, value in merge.attrs.items():
        if found := _OPERAND_VALUE.fullmatch(str(value)):
            operand = operands.get(found[1])
            if not operand or not operand.is_constant or operand.values is None or operand.values.size <= int(found[2]):
                return None
            attrs[name] = operand.values.flat[int(found[2])]
    return attrs
