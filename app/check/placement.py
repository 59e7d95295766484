"""Nodes that a target could run, and leaves to its fall-back for the sake of other nodes."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from math import prod
from typing import Any

from opmatrix.check.report import NodeVerdict
from opmatrix.check.trace import Site, Traced
from opmatrix.matrix.graph_handling import HostValues, Partitions
from opmatrix.validation.verdict import Finding

# A node, why it is left, and the node that it is left because of.
Leaving = Iterator[tuple[Site, Finding, Site | None]]


def kept_on_host(
    sites: Sequence[Site],
    nodes: Sequence[NodeVerdict],
    host: HostValues | None,
    constants: Container[Traced],
    target: str,
) -> Leaving:
    if not host:
        return
    on_host: set[Traced] = set()

    def is_near(tensor: Traced) -> bool:
        sizes: Any = tensor.tensor.shape
        if tensor.is_constant or tensor in constants:
            return tensor.is_static and prod(sizes) <= host.small
        return tensor in on_host or tensor.writer is None

    for site in sites:
        # A kernel reads its sizes and axes on the CPU wherever it runs.
        read = [each for at, each in enumerate(site.inputs) if each and (not at or each.tensor.dtype != "int64")]
        if site.op in host.ops and nodes[site.position].supported:
            on_host.update(site.written)
        elif on_host.isdisjoint(site.read):
            continue
        elif not nodes[site.position].supported:
            on_host.update(site.written)
        elif not on_host.isdisjoint(read) and all(
            is_near(each) and each.tensor.dtype not in host.unless_types for each in site.read
        ):
            on_host.update(site.written)
            said = f"{target} leaves arithmetic on sizes to the CPU, which has them already."
            writers = (each.writer for each in read if each in on_host and each.writer)
            cause = next((each for each in writers if not nodes[each.position].supported), None)
            yield site, Finding("shape-arithmetic", said, f"/?target={target}"), cause


def partitions_left(
    sites: Sequence[Site],
    nodes: Sequence[NodeVerdict],
    limits: Partitions | None,
    absorbed: Container[Site],
    target: str,
) -> Leaving:
    """Each node joins the earliest stage of its kind, taken or not, that has all that it reads. Kinds alternate."""
    if not limits:
        return
    stages: dict[str, dict[int, list[Site]]] = defaultdict(lambda: defaultdict(list))
    stage_of: dict[Site | None, int] = {}
    starts: dict[str, int] = {}
    for site in sites:
        is_taken = nodes[site.position].supported is not False and site not in absorbed
        # The odd stages are the target's.
        start = starts.setdefault(site.graph, int(is_taken))
        earliest = max((stage_of.get(each.writer, start) for each in site.read), default=start)
        stage_of[site] = stage = earliest + (earliest % 2 != is_taken)
        stages[site.graph][stage].append(site)
    # What it absorbs cuts nothing in a graph that it takes whole.
    split = {site.graph for site in sites if nodes[site.position].supported is False}
    for name, graph in stages.items():
        if name not in split and sum(map(len, graph.values())) >= limits.least_nodes:
            continue
        largest = sorted((stage for stage in graph if stage % 2), key=lambda stage: (-len(graph[stage]), stage))
        kept = {stage for stage in largest[: limits.most] if len(graph[stage]) >= limits.least_nodes}
        for stage in (each for each in largest if each not in kept):
            if len(graph[stage]) < limits.least_nodes:
                said = f"{target} takes no partition of fewer than {limits.least_nodes} nodes."
            else:
                count = "the largest partition" if limits.most == 1 else f"the {limits.most} largest partitions"
                said = f"{target} takes only {count} of a graph, and nodes that it leaves cut this one off."
            nearest = (stage + 1, stage - 1) if stage < largest[0] else (stage - 1, stage + 1)
            cause = next((each for at in nearest for each in graph.get(at, ()) if each not in absorbed), None)
            for site in graph[stage]:
                if nodes[site.position].supported:
                    yield site, Finding("partition", said, f"/?target={target}"), cause


def absorbed_left(
    sites: Sequence[Site], nodes: Sequence[NodeVerdict], absorbed: Mapping[Site, bool], target: str
) -> Leaving:
    """`absorbed` says of each whether it leaves with any node of its graph, and not only with its readers."""
    left = {site.graph: site for site in reversed(sites) if nodes[site.position].supported is False}
    for site, with_any in reversed([*absorbed.items()]):
        readers = (reader for each in site.written for reader in each.readers)
        cause = next((each for each in readers if nodes[each.position].supported is False), None)
        if cause := cause or (left.get(site.graph) if with_any else None):
            whom = "every node" if with_any else "all that read its result"
            said = f"{target} takes this {site.op} only if it takes {whom}."
            yield site, Finding("absorbed", said, f"/?target={target}"), cause
