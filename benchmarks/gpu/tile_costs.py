"""Times each tile of a family on drawn convolutions, and fits the costs in app/kernels/tiles.csv to the times."""

import csv
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, product
from statistics import geometric_mean
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.gpu.opencl_timing import OpenCLTimer
from opmatrix.compiler.steps import Graph, Step
from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.kernels import fixed_params, gemm
from opmatrix.kernels.nvidia import chains
from opmatrix.kernels.plan import Program, Traits, ceil_div
from opmatrix.kernels.planner import plan_call
from opmatrix.kernels.source import agreed_params
from opmatrix.kernels.tiles import FAMILIES, TABLE, Cost, Tile
from opmatrix.kernels.tiling import PARTS, Size, microseconds
from opmatrix.runtime import arena
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.weights import Weights
from opmatrix.validation.tensor import Call
from opmatrix.validation.validator import builtin_validator

# A depth is cut only to keep idle units busy, so cuts that make more groups than this for each are not timed.
_MOST_CUT_GROUPS_PER_UNIT = 3
_LINKS = 12
_USUALLY_AGREED = (".has_batches", ".is_pointwise", ".is_dense", ".piece", ".has_bias", ".writing.activation")
_UNIT_COSTS = [Cost(*row) for row in np.eye(len(Cost._fields)).tolist()]


class Timing(NamedTuple):
    case: int
    tile: Tile
    parts: int
    size: Size
    microseconds: float


def drawn_calls(dtype: str, count: int, most_rows: int, seed: int) -> Iterator[Call]:
    """Rows spread evenly in their logarithm. Channels fill whole sectors, so that the product is the only launch."""
    rng = np.random.default_rng(seed)
    described = {"dtype": dtype} | ({"scale": 0.01} if dtype.startswith("Q") else {})
    for rows in np.geomspace(49, most_rows, count):
        side, window = int(rng.choice([each for each in (7, 14, 28, 56) if each**2 <= rows])), int(rng.choice([1, 3]))
        channels, filters = (32 * round(2 ** rng.uniform(0, 4.5)) for _ in range(2))
        src, weights = [round(rows / side**2), side, side, channels], [filters, window, window, channels]
        inputs = {"src": described | {"shape": src}, "weights": described | {"shape": weights}}
        attrs = {"padding": [window // 2] * 4}
        yield builtin_validator().accept(
            {"op": "conv2d", "inputs": inputs, "outputs": {"dst": described}, "attrs": attrs}
        )[0]


def timings(engine: Engine, timer: OpenCLTimer, tiles: Sequence[Tile], calls: Sequence[Call]) -> Iterator[Timing]:
    """The planner is given the tiles, and its choice among them is overruled. Every tiling must give one result."""
    copies = _LINKS if tiles is FAMILIES["warpgroup_link"] else 1
    traits = engine.traits._replace(chains=copies > 1, fixes_params=copies > 1)
    with (
        patch.object(gemm, "tiles_for", return_value=tiles),
        patch.object(gemm, "best_tiling") as choice,
        patch.object(engine, "_recent_plans", lambda call, traits, taken: plan_call(call, traits)),
        patch.object(engine, "_fastest_traits", return_value=traits),
        patch.object(fixed_params, "agreed_params", _usually_agreed),
        patch.object(arena, "levels", _one_after_another),
    ):
        choice.return_value = tiles[0], 1
        ways, programs = [], set[Program]()
        for case, call in enumerate(calls):
            graph = _repeated(call, copies)
            plan_call(call, engine.traits)
            size: Size = choice.call_args.args[-1]
            for tiling in _tilings(tiles, size, engine.traits):
                choice.return_value = tiling
                ways.append((case, graph, size, tiling))
                programs |= engine.fastest_programs(graph, Weights(engine.connection, engine.traits.chains))
        engine._programs.get(programs, "anywhere")
        for (case, graph, size), own in groupby(ways, lambda way: way[:3]):
            inputs, expected = {name: _drawn(each.dtype, each.shape) for name, each in graph.inputs.items()}, None
            for *_, (tile, parts) in own:
                choice.return_value = tile, parts
                loaded = engine.load(graph)
                found = loaded.run(inputs, ["dst0"]).outputs["dst0"]
                expected = found if expected is None else expected
                if not np.array_equal(found, expected):
                    raise ValueError(f"{tile} in {parts} parts gives another result for {size}")
                if loaded.resident.launch_count == 1:
                    yield Timing(case, tile, parts, size, timer.seconds(loaded) * 1e6 / copies)
                loaded.release()


def _tilings(tiles: Sequence[Tile], size: Size, traits: Traits) -> Iterator[tuple[Tile, int]]:
    for tile, parts in product(tiles, PARTS):
        groups = ceil_div(size.rows, tile.rows) * ceil_div(size.columns, tile.columns) * parts
        is_worth_cutting = groups <= _MOST_CUT_GROUPS_PER_UNIT * traits.compute_units
        if parts == 1 or (is_worth_cutting and parts * tile.depth <= size.chunks):
            yield tile, parts


def _repeated(call: Call, copies: int) -> Graph:
    src, weights = call.inputs.values()
    steps = tuple(Step(call, {"src": "src", "weights": "weights", "dst": f"dst{at}"}) for at in range(copies))
    outputs = {step.values["dst"]: call.outputs["dst"] for step in steps}
    return Graph(steps, {"weights": _drawn(weights.dtype, weights.shape)}, {"src": src}, outputs)


def _one_after_another(*stretch: Any, in_levels: Any = arena.levels) -> list[list[chains.Link]]:
    return [[link] for links in in_levels(*stretch) for link in links]


def _usually_agreed(file: str, kernel: str, packed: Iterable[bytes]) -> dict[str, str]:
    """What any model's products have in common, so that a few chains serve all the shapes."""
    return {path: value for path, value in agreed_params(file, kernel, packed).items() if path in _USUALLY_AGREED}


def _drawn(dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 2, shape, np.uint8).astype(NUMPY_TYPES[dtype])


def predicted(timing: Timing, cost: Cost, traits: Traits) -> float:
    return microseconds(timing.tile._replace(cost=cost), [timing.parts], traits, timing.size)[0]


def fitted(own: Sequence[Timing], traits: Traits) -> Cost:
    """The costs, none negative, with the least squared relative error. A predicted time is linear in them."""
    terms = np.array([[predicted(each, unit, traits) / each.microseconds for unit in _UNIT_COSTS] for each in own])
    fits = [
        np.linalg.lstsq(terms * is_free, np.ones(len(own)))[0] * is_free
        for is_free in product((0, 1), repeat=len(terms.T))
    ]
    best = min((fit for fit in fits if fit.min() >= 0), key=lambda fit: float(np.sum((terms @ fit - 1) ** 2)))
    # A cost that no timing depends on stays as it is.
    return Cost(*(float(f"{abs(value):.3g}") for value in np.where(terms.any(axis=0), best, own[0].tile.cost)))


def lost_by_choosing(held_out: Sequence[Timing], costs: Mapping[Tile, Cost], traits: Traits) -> float:
    """The time of the tiling that the costs choose over that of the fastest, as a geometric mean."""
    ratios = []
    for _, of_case in groupby(held_out, lambda each: each.case):
        ways = list(of_case)
        chosen = min(ways, key=lambda each: predicted(each, costs[each.tile], traits))
        ratios.append(chosen.microseconds / min(each.microseconds for each in ways))
    return geometric_mean(ratios)


def rewritten_table(family: str, costs: Sequence[Cost]) -> str:
    rows = list(csv.reader(TABLE.read_text().splitlines(), skipinitialspace=True))
    for row, cost in zip((row for row in rows if row[0] == family), costs, strict=True):
        row[-len(cost) :] = (f"{value:g}" for value in cost)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join(", ".join(map(str.rjust, row, widths)) + "\n" for row in rows)


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.gpu.tile_costs", description=__doc__)
    parser.add_argument("family", choices=FAMILIES, help="`warpgroup*` need Hopper, and `tensor_core` Ampere or later")
    parser.add_argument("--dtype", help="default: F32 for `gpu` and `cpu`, else QASYMM8_SIGNED")
    parser.add_argument("--shapes", type=int, default=80)
    parser.add_argument("--most-rows", type=int, default=100_000, help="pixels in the largest result")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", action="store_true", help="put the fitted costs in the table")
    arguments = parser.parse_args()
    engine, tiles = Engine(), FAMILIES[arguments.family]
    traits = engine.traits._replace(chains=False)
    dtype = arguments.dtype or ("F32" if arguments.family in ("gpu", "cpu") else "QASYMM8_SIGNED")
    calls = list(drawn_calls(dtype, arguments.shapes, arguments.most_rows, arguments.seed))
    # A chain outlasts the queueing of the next.
    is_hidden = not traits.is_gpu or arguments.family == "warpgroup_link"
    timer = OpenCLTimer(engine, arguments.repeats, 1 << 10 if is_hidden else 1 << 30)
    timed = list(timings(engine, timer, tiles, calls))
    costs = {tile: fitted([each for each in timed if each.tile == tile and each.case % 2], traits) for tile in tiles}
    table = rewritten_table(arguments.family, list(costs.values()))
    print(f"{len(timed)} timings of {dtype} on {engine.info.name}\n")
    print(
        *(line for line in table.splitlines() if line.split(",")[0].strip() in ("family", arguments.family)), sep="\n"
    )
    print("\nOn the shapes that were not fitted, the chosen tiling takes so many times as long as the fastest:")
    for name, each in {"shipped": {tile: tile.cost for tile in tiles}, "fitted": costs}.items():
        print(f"{name} costs: {lost_by_choosing([one for one in timed if one.case % 2 == 0], each, traits):.3f}")
    if arguments.write:
        TABLE.write_text(table)


if __name__ == "__main__":
    main()
