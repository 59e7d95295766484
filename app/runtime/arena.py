"""Replaces each stretch of small launches by a chain, and gathers the buffers that chains use into one: the arena."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby
from operator import itemgetter

from opmatrix.kernels.nvidia.chains import IN_WEIGHTS, Link, chains, linkable
from opmatrix.kernels.plan import SLACK_BYTES, Traits, round_up
from opmatrix.runtime.walk import Key, KeyedLaunch, Walk

ARENA: Key = (-1, "arena")
WEIGHTS: Key = (-1, "weights")
# Where a sub-buffer may start on any device that chains.
_ALIGNMENT = 512
# Nothing in the arena is reused, so that links need no more order than their data gives them.
_MOST_BYTES = 256 << 20


def aligned_size(size: int) -> int:
    """The room that a sub-buffer takes."""
    return round_up(size + SLACK_BYTES, _ALIGNMENT)


def chain_launches(walk: Walk, traits: Traits, in_weights: Mapping[Key, int], edges: Sequence[Key]) -> dict[Key, int]:
    """Changes the walk, and gives the offset of each buffer in the arena: all that links use but those `in_weights`.

    The `edges` come first, side by side, so that one copy can move several.
    """
    stretches: list[tuple[list[KeyedLaunch], bool]] = []
    linked: dict[Key, int] = {}
    size = 0
    may_link = linkable([each.launch for each in walk.launches], traits)
    for are_links, grouped in groupby(zip(may_link, walk.launches, strict=True), itemgetter(0)):
        stretch = [each for _, each in grouped]
        new = (key for each in stretch for key in each.keys if key not in linked and key not in in_weights)
        sizes = {key: aligned_size(walk.sizes[key]) for key in new}
        is_chain = are_links and len(stretch) > 1 and size + sum(sizes.values()) <= _MOST_BYTES
        stretches.append((stretch, is_chain))
        if is_chain:
            linked |= sizes
            size += sum(sizes.values())
    order = dict.fromkeys([*(key for key in edges if key in linked), *linked])
    offsets = dict(zip(order, accumulate(map(linked.__getitem__, order), initial=0), strict=False))
    if offsets:
        places = offsets | {key: offset + IN_WEIGHTS for key, offset in in_weights.items()}
        made = iter(chains([levels(stretch, places) for stretch, is_chain in stretches if is_chain], traits))
        walk.sizes[ARENA], walk.launches = size, []
        for position, (stretch, is_chain) in enumerate(stretches):
            if not is_chain:
                walk.launches += stretch
                continue
            joined = next(made)
            counters = walk.add_table((-1, f"counters{position}"), joined.counters)
            records = walk.add_table((-1, f"records{position}"), joined.records)
            writes = tuple(key for each in stretch for key in each.writes)
            reads = tuple(key for each in stretch for key in each.reads)
            walk.launches.append(KeyedLaunch(joined.launch, (ARENA, WEIGHTS, counters, records), writes, reads))
    return offsets


def levels(stretch: list[KeyedLaunch], offsets: Mapping[Key, int]) -> list[list[Link]]:
    """Each launch comes one level after the last that wrote any of its buffers."""
    by_level: defaultdict[int, list[Link]] = defaultdict(list)
    ready_at: dict[Key, int] = {}
    for each in stretch:
        level = max(ready_at.get(key, 0) for key in each.keys)
        # A buffer that is not there needs no waiting for, as weights do not.
        places = [IN_WEIGHTS if key is None else offsets[key] for key in each.arguments]
        by_level[level].append(Link(each.launch, places))
        ready_at |= dict.fromkeys(each.writes, level + 1)
    return list(by_level.values())
