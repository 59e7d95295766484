"""Joins small launches into one launch of cl/chain.cl, since a launch costs the host more than a small kernel runs."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from opmatrix.kernels.plan import CHUNK_BYTES, LINK_GROUP_SIZE, Launch, Program, Traits, ceil_div
from opmatrix.kernels.source import packed_params, params_type, source_constant, source_text
from opmatrix.kernels.work import estimated_work
from opmatrix.validation.tensor import Call

_FILE = "chain.cl"
_WORD = 4
IN_WEIGHTS = 1
# Room for a tile of 64 x 128, of which a unit still keeps two.
_ROOMY_LINK_BYTES = 100 << 10
# A link takes no more tickets than leave room for the next to get ready. One of many turns is better off launched.
_TICKETS_PER_UNIT, _MOST_GROUPS_PER_UNIT = 2, 8
# The members are built as one program, which must not outlast a deadline. The rarest are left out.
_MOST_MEMBERS = 20
# In multiply-adds.
_SMALL_STEP, _MIDDLING_STEP = 10**8, 25 * 10**7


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


def fastest_traits(traits: Traits, calls: Sequence[Call]) -> Traits:
    """Where the average step outlasts the queueing of the next, the small work-groups of links only slow it."""
    works = [estimated_work(call) for call in calls if call.op != "reshape"]
    mean = sum(works) / max(len(works), 1)
    if traits.has_warpgroups and _SMALL_STEP < mean <= _MIDDLING_STEP:
        return traits._replace(link_bytes=_ROOMY_LINK_BYTES)
    return traits._replace(chains=traits.chains and mean <= _SMALL_STEP)


def linkable(launches: Sequence[Launch], traits: Traits) -> list[bool]:
    """Which of a graph's launches may be links."""
    small = [_is_small(launch, traits) for launch in launches]
    members = dict(Counter(map(_member, compress(launches, small))).most_common(_MOST_MEMBERS))
    return [is_small and _member(launch) in members for launch, is_small in zip(launches, small, strict=True)]


def fits_a_chain(group_size: int, local_bytes: int, traits: Traits) -> bool:
    return group_size == LINK_GROUP_SIZE and local_bytes <= traits.link_bytes


def _is_small(launch: Launch, traits: Traits) -> bool:
    return (
        f"{params_type(launch.kernel)} params LINKED" in source_text(launch.program.file)
        and fits_a_chain(launch.group_size, launch.local_bytes, traits)
        and launch.groups <= _MOST_GROUPS_PER_UNIT * traits.compute_units
    )


def _program(launches: Sequence[Launch], members: Mapping[_Member, int]) -> Program:
    programs = [
        Program.of(
            program.file,
            **dict(program.defines),
            LINK=f"link_{at}",
            KERNEL=kernel,
            PARAMS=params_type(kernel),
            BUFFERS=buffers,
        )
        for (program, kernel, buffers), at in members.items()
    ]
    chain = Program.of(
        _FILE,
        LINK_GROUP_SIZE=LINK_GROUP_SIZE,
        LOCAL_CHUNKS=ceil_div(max(launch.local_bytes for launch in launches), CHUNK_BYTES) or 1,
        **{"FOR_EACH_MEMBER(step)": " ".join(f"step({at})" for at in range(len(members)))},
    )
    return chain._replace(members=tuple(programs))


def chains(stretches: Sequence[Levels], compute_units: int) -> list[Chain]:
    """A chain for each stretch. One program serves them all."""
    linked = [link.launch for levels in stretches for links in levels for link in links]
    members = {member: at for at, member in enumerate(sorted(set(map(_member, linked))))}
    program = _program(linked, members)
    return [_chain(levels, program, members, compute_units) for levels in stretches]


def _chain(levels: Levels, program: Program, members: Mapping[_Member, int], compute_units: int) -> Chain:
    places: list[int] = []
    records, arrivals = bytearray(), 0
    for level, links in enumerate(levels):
        first_of_level = len(places)
        for launch, offsets in links:
            tickets = ceil_div(launch.groups, ceil_div(launch.groups, _TICKETS_PER_UNIT * compute_units))
            record = {
                "member": members[_member(launch)],
                "first_ticket": len(places),
                "tickets": tickets,
                "groups": launch.groups,
                "level": level,
                "arrivals": arrivals,
                "buffers": offsets,
            }
            places += [len(records) // _WORD] * tickets
            records += packed_params(_FILE, "link", record) + launch.params
            records += bytes(-len(records) % CHUNK_BYTES)
        arrivals = len(places) - first_of_level
    params = {"levels": len(levels), "last_arrivals": arrivals, "places": len(records) // _WORD}
    packed = packed_params(_FILE, "chain", params)
    launch = Launch(program, "chain", len(places), LINK_GROUP_SIZE, (), (), packed)
    counters = bytes((len(levels) + 1) * source_constant(_FILE, "COUNTER_PITCH") * _WORD)
    return Chain(launch, counters, bytes(records) + array("I", places).tobytes())


def _member(launch: Launch) -> _Member:
    return launch.program, launch.kernel, len(launch.writes + launch.reads)
