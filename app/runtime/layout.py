"""Lays a graph's plans out over as few buffers as their lifetimes allow. It needs no device."""

from bisect import bisect_left, insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opmatrix.compiler.steps import Graph
from opmatrix.kernels.plan import Fault, Plan, Traits
from opmatrix.runtime.arena import ARENA, chain_launches
from opmatrix.runtime.walk import Key, KeyedLaunch, Walk
from opmatrix.validation.tensor import Tensor


@dataclass(frozen=True, slots=True)
class Layout:
    """`setup` reads only constants and runs once; `setup_only` slots are free after it.

    The slots in `arena_offsets` lie within slot 0.

    A value can be read once `ready_after` of the `launches` have run, and may be overwritten from then on.
    """

    slot_bytes: tuple[int, ...]
    slots: Mapping[Key, int]
    arena_offsets: Mapping[int, int]
    tables: Mapping[Key, bytes]
    setup: Sequence[KeyedLaunch]
    setup_only: frozenset[int]
    launches: Sequence[KeyedLaunch]
    faults: Sequence[tuple[Key, Fault]]
    inputs: Mapping[str, Tensor]
    outputs: tuple[str, ...]
    tensors: Mapping[str, Tensor]
    ready_after: Mapping[str, int]

    @property
    def resident_bytes(self) -> int:
        """What the buffers take once the setup is done."""
        kept = set(range(len(self.slot_bytes))) - self.setup_only - self.arena_offsets.keys()
        return sum(self.slot_bytes[slot] for slot in kept)


def lay_out(graph: Graph, plans: Sequence[Plan], traits: Traits) -> Layout:
    walk = Walk(graph)
    for position, (step, plan) in enumerate(zip(graph.steps, plans, strict=True)):
        walk.add(position, step, plan)
    in_arena = chain_launches(walk, traits.compute_units) if traits.chains else {}
    arena = [ARENA, *in_arena] if in_arena else []

    # Whatever holds a value before the first launch has a slot to itself.
    lasting = list(dict.fromkeys([*arena, *graph.inputs, *walk.constants, *(key for key, _ in walk.faults)]))
    slots: dict[Key, int] = {key: slot for slot, key in enumerate(lasting)}
    slot_bytes = [walk.sizes[key] for key in lasting]
    last_use = {key: position for position, keyed in enumerate(walk.launches) for key in keyed.keys}
    free: list[tuple[int, int]] = []
    for position, keyed in enumerate(walk.launches):
        for key in keyed.keys:
            if key not in slots:
                slots[key] = _claim(free, slot_bytes, walk.sizes[key])
        for slot in {slots[key] for key in keyed.keys if last_use[key] == position and slots[key] >= len(lasting)}:
            insort(free, (slot_bytes[slot], slot))
    slots |= {alias: slots[same] for alias, same in walk.aliases.items()}

    tensors = graph.tensors()
    written = {key: position + 1 for position, keyed in enumerate(walk.launches) for key in keyed.writes}
    arguments = (key for keyed in walk.launches for key in keyed.arguments if key is not None)
    needed = {slots[key] for key in (*tensors, *last_use, *arguments)}
    return Layout(
        slot_bytes=tuple(slot_bytes),
        slots=slots,
        arena_offsets={slots[key]: offset for key, offset in in_arena.items()},
        tables=walk.tables,
        setup=walk.setup,
        setup_only=frozenset(range(len(slot_bytes))) - needed,
        launches=walk.launches,
        faults=walk.faults,
        inputs=graph.inputs,
        outputs=tuple(graph.outputs),
        tensors=tensors,
        ready_after={name: written.get(walk.aliases.get(name, name), 0) for name in tensors},
    )


def _claim(free: list[tuple[int, int]], slot_bytes: list[int], size: int) -> int:
    """The smallest free slot that is large enough; else the largest one, grown; else a new one.

    `free` is sorted, and holds each slot after its size.
    """
    if not free:
        slot_bytes.append(size)
        return len(slot_bytes) - 1
    _, slot = free.pop(min(bisect_left(free, (size, 0)), len(free) - 1))
    slot_bytes[slot] = max(slot_bytes[slot], size)
    return slot
