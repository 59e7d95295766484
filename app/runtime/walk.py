"""Names every buffer of a graph's plans, and tells the launches that read only constants from the others."""

import hashlib
from typing import Any

from msgspec import Struct

from opmatrix.compiler.steps import Graph, Step
from opmatrix.formats.arrays import byte_size
from opmatrix.kernels.plan import Fault, Launch, Plan

# A step's own buffers are (its position, their name in its plan); a graph's values are their names.
Key = str | tuple[int, str]


class KeyedLaunch(Struct, frozen=True, gc=False):
    """`arguments` are what the kernel is given. A chain reads and writes many more buffers, within its arena."""

    launch: Launch
    arguments: tuple[Key | None, ...]
    writes: tuple[Key, ...]
    reads: tuple[Key, ...]

    @property
    def keys(self) -> tuple[Key, ...]:
        return self.writes + self.reads


class Constant(Struct, frozen=True, gc=False):
    """Those of one model that have the same `identity` hold the same bytes."""

    identity: bytes
    size: int


class Walk:
    """`constants` are the identities of the buffers that are filled before any run."""

    def __init__(self, graph: Graph) -> None:
        self.tensors = graph.tensors()
        self.sizes: dict[Key, int] = {name: byte_size(tensor) for name, tensor in self.tensors.items()}
        self.constants: dict[Key, bytes] = {
            name: graph.identities.get(name) or name.encode() for name in graph.constants
        }
        self.aliases: dict[Key, Key] = {}
        self.tables: dict[Key, bytes] = {}
        self.faults: list[tuple[Key, Fault]] = []
        self.setup: list[KeyedLaunch] = []
        self.launches: list[KeyedLaunch] = []

    def add(self, position: int, step: Step, plan: Plan) -> None:
        aliases, constants = self.aliases, self.constants
        keys: dict[str | None, Any] = {None: None}
        for name, value in step.values.items():
            keys[name] = aliases.get(value, value)
        all_constant = bool(step.call.inputs) and not plan.faults
        for name, tensor in step.call.inputs.items():
            all_constant &= (key := keys[name]) in constants
            if key not in self.sizes:
                self.sizes[key] = byte_size(tensor)
        for name, size in plan.scratch.items():
            self.sizes[keys.setdefault(name, (position, name))] = size
        for name, content in plan.tables.items():
            self.add_table(keys.setdefault(name, (position, name)), content)
        for name, same in plan.aliases.items():
            aliases[keys[name]] = keys[name] = keys[same]
        self.faults += [(keys[fault.buffer], fault) for fault in plan.faults]
        for launch in plan.launches:
            written, read = tuple(map(keys.__getitem__, launch.writes)), tuple(map(keys.__getitem__, launch.reads))
            keyed = KeyedLaunch(launch, written + read, tuple(filter(None, written)), tuple(filter(None, read)))
            # Several launches may each write a part of an output, so one is constant only if all of them are.
            if all_constant or (
                all(map(constants.__contains__, keyed.reads))
                and not plan.faults
                and all(name in plan.scratch for name in launch.writes if name)
            ):
                self.setup.append(keyed)
                # Neither the buffers' names nor how the work is cut into groups changes what is written.
                known = [x and constants.get(x) for x in keyed.arguments], [self.sizes[x] for x in keyed.writes]
                making = _digest(repr((launch.program, launch.kernel, launch.params, known)).encode())
                constants |= {key: making + b"%d" % at for at, key in enumerate(keyed.writes)}
            else:
                self.launches.append(keyed)

    def add_table(self, key: Key, content: bytes) -> Key:
        self.sizes[key], self.tables[key] = len(content), content
        self.constants[key] = b"table" + _digest(content)
        return key


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
