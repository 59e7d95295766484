"""Lays a graph's plans out over as few buffers as their lifetimes allow. It needs no device."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from app.kernels.plan import Fault, Launch, Plan
from app.runtime.arrays import byte_size
from app.runtime.graph import Graph, Step
from app.validation.tensor import Tensor

# A step's own buffers are (its position, their name in its plan); a graph's values are their names.
Key = str | tuple[int, str]


@dataclass(frozen=True, slots=True)
class PlacedLaunch:
    launch: Launch
    slots: tuple[int | None, ...]


@dataclass(frozen=True, slots=True)
class Layout:
    """`setup` reads only constants and runs once; `setup_only` slots are free after it.

    A value can be read once `ready_after` of the `launches` have run, and may be overwritten from then on.
    """

    slot_bytes: tuple[int, ...]
    slots: Mapping[Key, int]
    tables: Mapping[int, bytes]
    setup: tuple[PlacedLaunch, ...]
    setup_only: frozenset[int]
    launches: tuple[PlacedLaunch, ...]
    faults: tuple[tuple[int, Fault], ...]
    inputs: Mapping[str, Tensor]
    outputs: tuple[str, ...]
    tensors: Mapping[str, Tensor]
    ready_after: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class _KeyedLaunch:
    launch: Launch
    writes: tuple[Key | None, ...]
    reads: tuple[Key | None, ...]

    @property
    def keys(self) -> list[Key]:
        return [key for key in self.writes + self.reads if key is not None]


class _Walk:
    """Goes through the steps once, naming every buffer and telling constant launches from the others."""

    def __init__(self, graph: Graph) -> None:
        self.sizes: dict[Key, int] = {name: byte_size(tensor) for name, tensor in graph.tensors().items()}
        self.sizes |= {name: array.nbytes for name, array in graph.constants.items()}
        self.constants: set[Key] = set(graph.constants)
        self.aliases: dict[Key, Key] = {}
        self.tables: dict[Key, bytes] = {}
        self.faults: list[tuple[Key, Fault]] = []
        self.setup: list[_KeyedLaunch] = []
        self.launches: list[_KeyedLaunch] = []

    def add(self, position: int, step: Step, plan: Plan) -> None:
        def key(name: str) -> Key:
            named: Key = step.values.get(name, (position, name))
            return self.aliases.get(named, named)

        self.sizes |= {key(name): size for name, size in plan.scratch.items()}
        self.sizes |= {key(name): len(content) for name, content in plan.tables.items()}
        self.tables |= {key(name): content for name, content in plan.tables.items()}
        self.constants.update(map(key, plan.tables))
        self.aliases |= {key(name): key(same) for name, same in plan.aliases.items()}
        self.faults += [(key(fault.buffer), fault) for fault in plan.faults]
        all_constant = not plan.faults and all(key(name) in self.constants for name in step.call.inputs)
        for launch in plan.launches:
            writes, reads = (
                tuple(key(name) if name else None for name in side) for side in (launch.writes, launch.reads)
            )
            # Several launches may each write a part of an output, so one is constant only if all of them are.
            prepares = not plan.faults and all(name in plan.scratch for name in launch.writes if name)
            if all_constant or (prepares and self.constants.issuperset(each for each in reads if each is not None)):
                self.setup.append(_KeyedLaunch(launch, writes, reads))
                self.constants.update(each for each in writes if each is not None)
            else:
                self.launches.append(_KeyedLaunch(launch, writes, reads))


def lay_out(graph: Graph, plans: Sequence[Plan]) -> Layout:
    walk = _Walk(graph)
    for position, (step, plan) in enumerate(zip(graph.steps, plans, strict=True)):
        walk.add(position, step, plan)

    # Whatever holds a value before the first launch has a slot to itself.
    lasting = list(dict.fromkeys([*graph.inputs, *walk.constants, *(key for key, _ in walk.faults)]))
    slots: dict[Key, int] = {key: slot for slot, key in enumerate(lasting)}
    slot_bytes = [walk.sizes[key] for key in lasting]
    last_use = {key: position for position, keyed in enumerate(walk.launches) for key in keyed.keys}
    free: list[int] = []
    for position, keyed in enumerate(walk.launches):
        for key in keyed.keys:
            if key not in slots:
                slots[key] = _claim(free, slot_bytes, walk.sizes[key])
        free += {slots[key] for key in keyed.keys if last_use[key] == position and slots[key] >= len(lasting)}
    slots |= {alias: slots[same] for alias, same in walk.aliases.items()}

    def placed(launches: list[_KeyedLaunch]) -> tuple[PlacedLaunch, ...]:
        return tuple(
            PlacedLaunch(each.launch, tuple(None if key is None else slots[key] for key in each.writes + each.reads))
            for each in launches
        )

    tensors = graph.tensors()
    written = {key: position + 1 for position, keyed in enumerate(walk.launches) for key in keyed.writes}
    needed = {slots[key] for key in [*last_use, *tensors]}
    return Layout(
        slot_bytes=tuple(slot_bytes),
        slots=slots,
        tables={slots[key]: content for key, content in walk.tables.items()},
        setup=placed(walk.setup),
        setup_only=frozenset(range(len(slot_bytes))) - needed,
        launches=placed(walk.launches),
        faults=tuple((slots[key], fault) for key, fault in walk.faults),
        inputs=graph.inputs,
        outputs=tuple(graph.outputs),
        tensors=tensors,
        ready_after={name: written.get(walk.aliases.get(name, name), 0) for name in tensors},
    )


def _claim(free: list[int], slot_bytes: list[int], size: int) -> int:
    """The smallest free slot that is large enough; else the largest one, grown; else a new one."""
    if not free:
        slot_bytes.append(size)
        return len(slot_bytes) - 1
    slot = min(free, key=lambda slot: (slot_bytes[slot] < size, abs(slot_bytes[slot] - size)))
    free.remove(slot)
    slot_bytes[slot] = max(slot_bytes[slot], size)
    return slot
