"""A launch plan: the kernels that compute one call. It is made from tensor descriptions alone, and never changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from opmatrix.kernels.source import packed_params
from opmatrix.matrix.bounds import MAX_DIMENSION
from opmatrix.matrix.dtypes import STANDARD_TYPES, DataType
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.matrix.model import Operator
from opmatrix.validation.tensor import Call, Tensor, Term
from opmatrix.validation.views import View

GROUP_SIZE, LINK_GROUP_SIZE, LEAST_GROUP_SIZE = 256, 128, 32
CHUNK_BYTES = 16
# Memory comes in sectors of this many chunks, and rows that straddle them load far more slowly.
SECTOR_CHUNKS = 2
# Kernels read and write whole chunks, and the word after one, so they may pass a tensor's end by this much.
SLACK_BYTES = 32


class PlanTooLargeError(Exception):
    """An intermediate tensor would pass what kernels can index."""


class Traits(NamedTuple):
    """What a planner may know of the device. `has_warpgroups` stands for Hopper's `wgmma` and larger local memory.

    With `chains`, small launches will be joined into one, if they have groups of LINK_GROUP_SIZE.
    `only_tile` overrules the choice of a product's tile, so that each can be proven on small inputs.
    No launch has more than `largest_group` work-items in a group.
    With `is_built`, a planner that has a choice takes a program for which that holds, though another is faster.
    With `fixes_params`, a graph's launches get programs of their own, as fixed_params.py describes.
    """

    is_gpu: bool
    has_ptx: bool
    compute_units: int
    has_warpgroups: bool = False
    chains: bool = False
    only_tile: int | None = None
    largest_group: int = GROUP_SIZE
    fixes_params: bool = False
    is_built: "Callable[[Program], bool] | None" = None

    @property
    def group_size(self) -> int:
        return LINK_GROUP_SIZE if self.chains else self.largest_group

    def within(self, items: int) -> "Traits":
        """The same, where a work-group holds only so many work-items."""
        largest = min(self.largest_group, 1 << items.bit_length() - 1)
        return self._replace(largest_group=largest, chains=self.chains and largest >= LINK_GROUP_SIZE)


class Program(NamedTuple):
    """A .cl file with the macros that specialise it. They never depend on a shape or a scale.

    `members` are compiled apart, and linked with it. `fixed` names a kernel, then assigns to some of its parameters.
    """

    file: str
    defines: tuple[tuple[str, str], ...]
    members: tuple["Program", ...] = ()
    fixed: tuple[str, str] | tuple[()] = ()

    @classmethod
    @lru_cache(maxsize=4096, typed=True)
    def of(cls, file: str, **defines: object) -> "Program":
        """A macro that is None or False stays undefined."""
        kept = {name: value for name, value in defines.items() if value is not None and value is not False}
        return cls(file, tuple(sorted((name, "1" if value is True else str(value)) for name, value in kept.items())))


class Launch(NamedTuple):
    """The kernel's arguments are the buffers in `writes`, those in `reads`, then `params`. None is a null pointer."""

    program: Program
    kernel: str
    groups: int
    group_size: int
    writes: tuple[str | None, ...]
    reads: tuple[str | None, ...]
    params: bytes
    local_bytes: int = 0


class Operand(NamedTuple):
    """A tensor, and the name of the buffer that holds it. Only a `strided` operator's may have a `view`.

    A result may have a `tail`: the terms that its kernel applies, and the leaves that they read, by name.
    """

    buffer: str
    tensor: Tensor
    view: View | None = None
    tail: "tuple[Sequence[Term], Mapping[str, Operand]] | None" = None

    @property
    def elements(self) -> View:
        return self.view or View.whole(self.tensor.size)

    @property
    def type(self) -> DataType:
        return STANDARD_TYPES[self.tensor.dtype]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tensor.shape

    @property
    def lanes(self) -> int:
        """How many of its elements a chunk holds."""
        return CHUNK_BYTES // self.type.size


class Fault(NamedTuple):
    """A buffer of one uint, all ones at first, that a kernel lowers to the position of a bad value in `operand`."""

    buffer: str
    operand: str
    problem: str


@dataclass(slots=True)
class Plan:
    """Buffers go by the call's flat names, or by those in `scratch` (their bytes) and `tables` (their content).

    `programs` holds all that any shape of these types could need, so that a new shape builds nothing. Of its
    `choices` any one will do; `faster` are those that it would have launched, had they been built.
    `aliases` names outputs that are an input's very bytes.
    """

    traits: Traits
    launches: list[Launch] = field(default_factory=list)
    programs: set[Program] = field(default_factory=set)
    choices: set[Program] = field(default_factory=set)
    faster: set[Program] = field(default_factory=set)
    scratch: dict[str, int] = field(default_factory=dict)
    tables: dict[str, bytes] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)

    def reserve(self, size: int) -> str:
        self.scratch[name := f"#scratch{len(self.scratch)}"] = size
        return name

    def temporary(self, tensor: Tensor) -> Operand:
        if tensor.size > MAX_DIMENSION:
            raise PlanTooLargeError(f"the operator needs an intermediate tensor of {tensor.size} elements")
        return Operand(self.reserve(tensor.size * STANDARD_TYPES[tensor.dtype].size), tensor)

    def table(self, content: bytes) -> str:
        self.tables[name := f"#table{len(self.tables)}"] = content
        return name

    def fault(self, operand: str, problem: str) -> str:
        self.faults.append(Fault(self.reserve(4), operand, problem))
        return self.faults[-1].buffer

    def launch(
        self,
        program: Program,
        items: int,
        writes: Sequence[str | None],
        reads: Sequence[str | None],
        params: Mapping[str, Any],
        *,
        kernel: str | None = None,
        group_size: int | None = None,
        local_bytes: int = 0,
    ) -> None:
        """Adds a launch of at least `items` work-items. The kernel is named as its file, unless `kernel` says else."""
        kernel = kernel or program.file.removesuffix(".cl")
        packed = packed_params(program.file, kernel, params)
        self.programs.add(program)
        size = group_size or self.traits.group_size
        launch = Launch(program, kernel, ceil_div(items, size), size, tuple(writes), tuple(reads), packed, local_bytes)
        self.launches.append(launch)


@dataclass(frozen=True, slots=True)
class Job:
    """A call, with each tensor tied to its buffer. A per-channel tensor may be an F32 copy of the call's."""

    call: Call
    inputs: Mapping[str, Operand]
    outputs: Mapping[str, Operand]

    @property
    def operator(self) -> Operator:
        return builtin_matrix().operators[self.call.op]

    @property
    def attrs(self) -> Mapping[str, Any]:
        return self.call.attrs

    @property
    def src(self) -> Operand:
        return self.inputs["src"]

    @property
    def dst(self) -> Operand:
        return self.outputs["dst"]


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple
