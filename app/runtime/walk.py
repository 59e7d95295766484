"""Names every buffer of a graph's plans, and tells the launches that read only constants from the others."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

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


class Constant(NamedTuple):
    """Those of one model that have the same `identity` hold the same bytes."""

    identity: bytes
    size: int


class Walk:
    """`constants` are the identities of the buffers that are filled before any run."""

    def __init__(self, graph: Graph) -> None:
        self.sizes: dict[Key, int] = {name: byte_size(tensor) for name, tensor in graph.tensors().items()}
        self.constants: dict[Key, bytes] = {name: graph.identities.get(name, name.encode()) for name in graph.constants}
        for step in graph.steps:
            read = ((step.values[name], tensor) for name, tensor in step.call.inputs.items())
            self.sizes |= {name: byte_size(tensor) for name, tensor in read if name in self.constants}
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
        all_constant = not plan.faults and {key(name) in self.constants for name in step.call.inputs} == {True}
        for launch in plan.launches:
            writes, reads = (tuple(key(name) for name in side if name) for side in (launch.writes, launch.reads))
            arguments = tuple(key(name) if name else None for name in launch.writes + launch.reads)
            # Several launches may each write a part of an output, so one is constant only if all of them are.
            prepares = not plan.faults and all(name in plan.scratch for name in launch.writes if name)
            if all_constant or (prepares and all(each in self.constants for each in reads)):
                self.setup.append(KeyedLaunch(launch, arguments, writes, reads))
                # Neither the buffers' names nor how the work is cut into groups changes what is written.
                known = [key and self.constants.get(key) for key in arguments], [self.sizes[key] for key in writes]
                making = _digest(repr((launch.program, launch.kernel, launch.params, known)).encode())
                self.constants |= {key: making + b"%d" % at for at, key in enumerate(writes)}
            else:
                self.launches.append(KeyedLaunch(launch, arguments, writes, reads))

    def add_table(self, key: Key, content: bytes) -> Key:
        self.sizes[key], self.tables[key] = len(content), content
        self.constants[key] = b"table" + _digest(content)
        return key


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
