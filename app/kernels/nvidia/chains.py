"""Joins small launches into one launch of cl/chain.cl, since a launch costs the host more than a small kernel runs."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, compress, cycle, zip_longest
from typing import NamedTuple

from opmatrix.kernels.plan import CHUNK_BYTES, LINK_GROUP_SIZE, Launch, Program, Traits, ceil_div
from opmatrix.kernels.source import is_linkable, packed_params, params_type, source_constant
from opmatrix.kernels.work import estimated_work
from opmatrix.validation.tensor import Call

_FILE = "chain.cl"
_WORD = 4
IN_WEIGHTS = 1
# A compute unit holds a work-group for each queue, and each group the local memory of the chain's largest link.
_QUEUES, _LINK_BYTES, _LINK_BYTES_ON_HOPPER = 2, 40 << 10, 112 << 10
# A link of many turns is better off launched.
_MOST_GROUPS_PER_UNIT = 8
# The members are built as one program, which must not outlast a deadline. The rarest are left out.
_MOST_MEMBERS = 20
# In multiply-adds; and in elements, since few work-items move memory slowly.
_SMALL_STEP, _SMALL_STEP_ON_HOPPER = 10**8, 12 * 10**8
_FEW_RESULTS = 2 * 10**6


class Link(NamedTuple):
    """`offsets` place the launch's buffers in the arena, or with IN_WEIGHTS added in the block of weights."""

    launch: Launch
    offsets: Sequence[int]


class Chain(NamedTuple):
    """The launch's buffers are the arena, the weights, then `counters`, then `records`."""

    launch: Launch
    counters: bytes
    records: bytes


Levels = Sequence[Sequence[Link]]
# A kernel of a program, and how many buffers it takes.
_Member = tuple[Program, str, int]
_Ticket = tuple[int, int]


def fastest_traits(traits: Traits, calls: Sequence[Call]) -> Traits:
    """Where the average step outlasts the queueing of the next, the small work-groups of links only slow it."""
    launched = [call for call in calls if call.op != "reshape"]
    work, results = sum(map(estimated_work, launched)), sum(x.size for call in launched for x in call.outputs.values())
    most_work = _SMALL_STEP_ON_HOPPER if traits.has_warpgroups else _SMALL_STEP
    is_small = work <= most_work * len(launched) and results <= _FEW_RESULTS * len(launched)
    return traits._replace(chains=traits.chains and is_small, fixes_params=traits.chains)


def linkable(launches: Sequence[Launch], traits: Traits) -> list[bool]:
    """Which of a graph's launches may be links."""
    small = [_is_small(launch, traits) for launch in launches]
    members = dict(Counter(map(_member, compress(launches, small))).most_common(_MOST_MEMBERS))
    return [is_small and _member(launch) in members for launch, is_small in zip(launches, small, strict=True)]


def fits_a_chain(group_size: int, local_bytes: int, traits: Traits) -> bool:
    most = _LINK_BYTES_ON_HOPPER if traits.has_warpgroups else _LINK_BYTES
    return group_size == LINK_GROUP_SIZE and local_bytes <= most


def _is_small(launch: Launch, traits: Traits) -> bool:
    return (
        is_linkable(launch.program.file, launch.kernel)
        and fits_a_chain(launch.group_size, launch.local_bytes, traits)
        and launch.groups <= _MOST_GROUPS_PER_UNIT * traits.compute_units
    )


def chains(stretches: Sequence[Levels], traits: Traits) -> list[Chain]:
    """A chain for each stretch. One program serves them all."""
    linked = [link.launch for levels in stretches for links in levels for link in links]
    members = {member: at for at, member in enumerate(sorted(set(map(_member, linked))))}
    program = Program.of(
        _FILE,
        LINK_GROUP_SIZE=LINK_GROUP_SIZE,
        QUEUES=_queues(traits),
        LOCAL_CHUNKS=ceil_div(max(launch.local_bytes for launch in linked), CHUNK_BYTES) or 1,
        **{"FOR_EACH_MEMBER(step)": " ".join(f"step({at})" for at in members.values())},
    )._replace(members=tuple(_as_link(member, at) for member, at in members.items()))
    return [_chain(levels, program, members, traits) for levels in stretches]


def _as_link(member: _Member, at: int) -> Program:
    program, kernel, buffers = member
    macros = {"LINK": f"link_{at}", "KERNEL": kernel, "PARAMS": params_type(kernel), "BUFFERS": str(buffers)}
    return program._replace(defines=(*program.defines, *macros.items()))


def _queues(traits: Traits) -> int:
    """Only PTX tells a work-group which unit it is on."""
    return _QUEUES if traits.has_ptx else 1


def _chain(levels: Levels, program: Program, members: Mapping[_Member, int], traits: Traits) -> Chain:
    queues: list[list[_Ticket]] = [[] for _ in range(_queues(traits))]
    records, arrivals, in_turn, units = bytearray(), 0, cycle(queues), traits.compute_units
    for level, links in enumerate(levels):
        dealt: list[_Ticket] = []
        for launch, offsets in links:
            tickets = min(launch.groups, _QUEUES * units)
            record = {
                "member": members[_member(launch)],
                "tickets": tickets,
                "groups": launch.groups,
                "level": level,
                "arrivals": arrivals,
                "buffers": offsets,
            }
            dealt += [(len(records), group) for group in range(tickets)]
            records += packed_params(_FILE, "link", record) + launch.params
            records += bytes(-len(records) % CHUNK_BYTES)
        arrivals = len(dealt)
        for start in range(0, arrivals, units):
            next(in_turn).extend(dealt[start : start + units])
    turns = [*zip_longest(*queues, fillvalue=(source_constant(_FILE, "NO_WORK"), 0))]
    params = packed_params(_FILE, "chain", {"levels": len(levels), "turns": len(turns), "tickets": len(records)})
    launch = Launch(program, "chain", len(queues) * units, LINK_GROUP_SIZE, (), (), params)
    most_units, pitch = (source_constant(_FILE, name) for name in ("MAX_UNITS", "COUNTER_PITCH"))
    counters = bytes((most_units + (len(queues) + 1 + len(levels)) * pitch) * _WORD)
    return Chain(launch, counters, bytes(records) + array("I", chain(*chain(*turns))).tobytes())


def _member(launch: Launch) -> _Member:
    return launch.program, launch.kernel, len(launch.writes + launch.reads)
