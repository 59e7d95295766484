"""Names every buffer of a graph's plans, and tells the launches that read only constants from the others."""

from dataclasses import dataclass

from opmatrix.compiler.steps import Graph, Step
from opmatrix.formats.arrays import byte_size
from opmatrix.kernels.plan import Fault, Launch, Plan

# A step's own buffers are (its position, their name in its plan); a graph's values are their names.
Key = str | tuple[int, str]


@dataclass(frozen=True, slots=True)
class KeyedLaunch:
    """`arguments` are what the kernel is given. A chain reads and writes many more buffers, within its arena."""

    launch: Launch
    arguments: tuple[Key | None, ...]
    writes: tuple[Key, ...]
    reads: tuple[Key, ...]

    @property
    def keys(self) -> tuple[Key, ...]:
        return self.writes + self.reads


class Walk:
    def __init__(self, graph: Graph) -> None:
        self.sizes: dict[Key, int] = {name: byte_size(tensor) for name, tensor in graph.tensors().items()}
        self.sizes |= {name: array.nbytes for name, array in graph.constants.items()}
        self.constants: set[Key] = set(graph.constants)
        self.aliases: dict[Key, Key] = {}
        self.tables: dict[Key, bytes] = {}
        self.faults: list[tuple[Key, Fault]] = []
        self.setup: list[KeyedLaunch] = []
        self.launches: list[KeyedLaunch] = []

    def add(self, position: int, step: Step, plan: Plan) -> None:
        def key(name: str) -> Key:
            named: Key = step.values.get(name, (position, name))
            return self.aliases.get(named, named)

        self.sizes |= {key(name): size for name, size in plan.scratch.items()}
        for name, content in plan.tables.items():
            self.add_table(key(name), content)
        self.aliases |= {key(name): key(same) for name, same in plan.aliases.items()}
        self.faults += [(key(fault.buffer), fault) for fault in plan.faults]
        all_constant = not plan.faults and all(key(name) in self.constants for name in step.call.inputs)
        for launch in plan.launches:
            writes, reads = (tuple(key(name) for name in side if name) for side in (launch.writes, launch.reads))
            arguments = tuple(key(name) if name else None for name in launch.writes + launch.reads)
            # Several launches may each write a part of an output, so one is constant only if all of them are.
            prepares = not plan.faults and all(name in plan.scratch for name in launch.writes if name)
            if all_constant or (prepares and self.constants.issuperset(reads)):
                self.setup.append(KeyedLaunch(launch, arguments, writes, reads))
                self.constants.update(writes)
            else:
                self.launches.append(KeyedLaunch(launch, arguments, writes, reads))

    def add_table(self, key: Key, content: bytes) -> Key:
        self.sizes[key], self.tables[key] = len(content), content
        self.constants.add(key)
        return key
