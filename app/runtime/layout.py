"""Lays a graph's plans out over as few buffers as their lifetimes allow. It needs no device."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from opmatrix.compiler.steps import Graph
from opmatrix.kernels.fixed_params import FixedParams, with_fixed_params
from opmatrix.kernels.plan import Fault, Plan, Traits
from opmatrix.runtime.arena import ARENA, chain_launches
from opmatrix.runtime.walk import Constant, Key, KeyedLaunch, Walk
from opmatrix.validation.tensor import Tensor

_InBlock = Callable[[Iterable[Constant]], Mapping[bytes, int]]


@dataclass(frozen=True, slots=True)
class Layout:
    """`setup` reads and writes only `constants`, and runs once. Those that runs read are `shared` among a model's
    layouts, and have no slot, unless a chain needs a copy of one. Tables have, since a run may write to them.

    The slots in `arena_offsets` lie within slot 0.

    A value can be read once `ready_after` of the `launches` have run, and may be overwritten from then on.
    """

    slot_bytes: tuple[int, ...]
    slots: Mapping[Key, int]
    arena_offsets: Mapping[int, int]
    tables: Mapping[Key, bytes]
    setup: Sequence[KeyedLaunch]
    constants: Mapping[Key, Constant]
    shared: Sequence[Key]
    aliases: Mapping[Key, Key]
    launches: Sequence[KeyedLaunch]
    faults: Sequence[tuple[Key, Fault]]
    inputs: Mapping[str, Tensor]
    outputs: tuple[str, ...]
    tensors: Mapping[str, Tensor]
    ready_after: Mapping[str, int]

    @property
    def resident_bytes(self) -> int:
        """What the slots take."""
        return sum(size for slot, size in enumerate(self.slot_bytes) if slot not in self.arena_offsets)


def lay_out(
    graph: Graph,
    plans: Sequence[Plan],
    traits: Traits,
    in_block: _InBlock = lambda constants: {},
    fixed: FixedParams | None = None,
) -> Layout:
    """`in_block` says where the shared constants lie in the block of weights, by their identities, if they do.

    `fixed` is what the model's earlier layouts left.
    """
    walk = Walk(graph)
    for position, (step, plan) in enumerate(zip(graph.steps, plans, strict=True)):
        walk.add(position, step, plan)
    if traits.fixes_params:
        launches = with_fixed_params([each.launch for each in walk.launches], {} if fixed is None else fixed)
        walk.launches = [replace(each, launch=launch) for each, launch in zip(walk.launches, launches, strict=True)]
    tensors = walk.tensors
    used = dict.fromkeys(
        [*(key for each in walk.launches for key in each.keys), *(walk.aliases.get(x, x) for x in tensors)]
    )
    constants = {
        key: Constant(identity, walk.sizes[key]) for key, identity in walk.constants.items() if key in walk.sizes
    }
    shared = [key for key in used if key in constants and key not in walk.tables]
    offsets = in_block(constants[key] for key in shared)
    in_weights = {key: offsets[identity] for key in shared if (identity := constants[key].identity) in offsets}
    results = (key for name in graph.outputs if (key := walk.aliases.get(name, name)) not in graph.inputs)
    edges = [*results, *(key for key, _ in walk.faults), *graph.inputs]
    in_arena = chain_launches(walk, traits, in_weights, edges) if traits.chains else {}
    arena = [ARENA, *in_arena] if in_arena else []

    # Whatever holds a value before the first launch has a slot to itself.
    tables = (key for key in walk.tables if key in used or key not in constants)
    inputs = (name for name, tensor in graph.inputs.items() if tensor.size)
    lasting = list(dict.fromkeys([*arena, *inputs, *tables, *(key for key, _ in walk.faults)]))
    slots: dict[Key, int] = {key: slot for slot, key in enumerate(lasting)}
    slot_bytes = [walk.sizes[key] for key in lasting]
    last_use = {key: position for position, keyed in enumerate(walk.launches) for key in keyed.keys}
    free: list[tuple[int, int]] = []
    for position, keyed in enumerate(walk.launches):
        ending: set[int] = set()
        for key in keyed.keys:
            if key not in slots and key not in constants:
                slots[key] = _claim(free, slot_bytes, walk.sizes[key])
            if last_use[key] == position and slots.get(key, -1) >= len(lasting):
                ending.add(slots[key])
        for slot in ending:
            insort(free, (slot_bytes[slot], slot))

    written = {key: position + 1 for position, keyed in enumerate(walk.launches) for key in keyed.writes}
    return Layout(
        slot_bytes=tuple(slot_bytes),
        slots=slots,
        arena_offsets={slots[key]: offset for key, offset in in_arena.items()},
        tables=walk.tables,
        setup=walk.setup,
        constants=constants,
        shared=shared,
        aliases=walk.aliases,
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
