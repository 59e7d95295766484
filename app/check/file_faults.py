"""What a target minds in a node that no config can state: how the file writes it, and what stands beside it."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from opmatrix.check.configs import by_formal
from opmatrix.check.report import NodeVerdict
from opmatrix.check.trace import Site, Traced
from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.graph_handling import Absorption, GraphHandling, NodeRefusal
from opmatrix.validation.verdict import Finding


def with_refusals(site: Site, nodes: Sequence[NodeVerdict], handling: GraphHandling, target: str) -> NodeVerdict:
    node = nodes[site.position]
    for refusal in handling.refuses_nodes:
        is_settled = node.outcome == "refused" and refusal.outcome == "fallback"
        if site.op in refusal.ops and not is_settled and _holds(refusal, site, nodes):
            verb = "loads no model with" if refusal.outcome == "refused" else "does not take"
            said = f"{target} {verb} this {site.op}: {refusal.because} Instead: {refusal.instead}"
            failures = [Finding(refusal.id, said, f"/?target={target}"), *node.failures]
            return replace(node, supported=False, outcome=refusal.outcome, failures=failures, ops=[site.op])
    return node


def despite_short_inputs(site: Site, node: NodeVerdict, signature: Signature, handling: GraphHandling) -> NodeVerdict:
    """A config cannot tell an operand that is marked as absent from one that the list of inputs stops short of."""
    if not node.failures or len(site.node.inputs) >= len(signature.inputs):
        return node
    failures = [each for each in node.failures if f"{site.op}/{each.rule}" not in handling.despite_short_inputs]
    return (
        replace(node, failures=failures) if failures else replace(node, supported=True, outcome="native", failures=[])
    )


def lacks_companion(reader: Site, tensor: Traced, signature: Signature | None, absorption: Absorption) -> bool:
    """Whether the operand that `tensor` must come with is not unpacked as it is."""
    if not signature or len(reader.inputs) > len(signature.inputs):
        return False
    operands = {formal.name: each[0] for formal, each in by_formal(signature.inputs, reader.inputs)}
    places = (f"{reader.op}/{name}" for name, each in operands.items() if each is tensor)
    companions = (operands.get(absorption.only_with[place]) for place in places if place in absorption.only_with)
    return any(each and _source(each) != _source(tensor) for each in companions)


def _source(tensor: Traced) -> tuple[str, ...]:
    return (tensor.writer.op, *(each.tensor.dtype for each in tensor.writer.read)) if tensor.writer else ()


def _holds(refusal: NodeRefusal, site: Site, nodes: Sequence[NodeVerdict]) -> bool:
    first, attrs = site.inputs[0] if site.inputs else None, site.node.attrs
    before = first and first.writer
    constants = (each.tensor.data for each in site.read if each.tensor.data is not None)
    return bool(
        (not refusal.types or (first and first.tensor.dtype in refusal.types))
        and (not refusal.once_accepted or nodes[site.position].supported)
        and (not refusal.without_options or not attrs)
        and all(attrs.get(name) == value for name, value in refusal.attrs.items())
        # A constant's values are a view of the file.
        and (not refusal.misaligned or not all(each.flags.aligned for each in constants))
        and (not refusal.after or (before and before.op == refusal.after and nodes[before.position].supported))
        and (not refusal.past or any(attrs.get(name, most) > most for name, most in refusal.past.items()))
        and (not refusal.enlarges or _enlarges(site, *refusal.enlarges))
        and (not refusal.joined_by or _is_joined(site, refusal.joined_by, nodes))
    )


def _enlarges(site: Site, over: int, most: int) -> bool:
    sizes = _sizes(site.read[0], site.written[0]).values() if site.read and site.written else ()
    return any(own > 1 and over * own < new <= most * own for own, new in sizes)


def _is_joined(site: Site, axes: Mapping[str, Sequence[int]], nodes: Sequence[NodeVerdict]) -> bool:
    if len(site.written) != 1 or (part := site.written[0]).is_output or len(part.readers) != 1:
        return False
    if (reader := part.readers[0]).op not in axes or not reader.written or not nodes[reader.position].supported:
        return False
    whole = reader.written[0]
    scales = [(stated := each.tensor.quantization) and [*stated.scales, *stated.zero_points] for each in (part, whole)]
    longer = (axis for axis, (own, new) in _sizes(part, whole).items() if new > own)
    return scales[0] == scales[1] and any(axis in axes[reader.op] for axis in longer)


def _sizes(first: Traced, second: Traced) -> dict[int, tuple[int, int]]:
    """By axis, where both are numbers."""
    pairs = enumerate(zip(first.tensor.shape or (), second.tensor.shape or (), strict=False))
    return {axis: (a, b) for axis, (a, b) in pairs if isinstance(a, int) and isinstance(b, int)}
