"""Finds the nodes that a target takes with others: chains that it judges as one, and what only they read."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from opmatrix.check.configs import by_formal
from opmatrix.check.trace import Site, Traced
from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.graph_handling import Merge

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
    sites: Sequence[Site], ignored: Mapping[str, Sequence[str]], taken: Container[Site], signature_of: _Signatures
) -> Iterator[Site]:
    """Those whose results reach nothing but operands that the target ignores, in nodes that it takes."""
    read: set[Traced] = set()
    for site in reversed(sites):
        if site.written and all(each.readers and not each.is_output and each not in read for each in site.written):
            yield site
        elif site.op in ignored and site in taken and (signature := signature_of(site)):
            operands = by_formal(signature.inputs, site.inputs)
            read.update(*(tensors for formal, tensors in operands if formal.name not in ignored[site.op]))
        else:
            read.update(site.read)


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
