"""Times each tile of a family on drawn convolutions, and fits the costs in app/kernels/tiles.csv to the times."""

import csv
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, product
from statistics import geometric_mean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.gpu.opencl_timing import OpenCLTimer
from opmatrix.compiler.steps import Graph
from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.kernels import gemm
from opmatrix.kernels.plan import Traits, ceil_div
from opmatrix.kernels.planner import plan_call
from opmatrix.kernels.tiles import FAMILIES, TABLE, Cost, Tile
from opmatrix.kernels.tiling import PARTS, Size, microseconds
from opmatrix.runtime.engine import Engine
from opmatrix.validation.tensor import Call
from opmatrix.validation.validator import builtin_validator

# A depth is cut only to keep idle units busy, so cuts that make more groups than this for each are not timed.
_MOST_CUT_GROUPS_PER_UNIT = 3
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
    """The planner is given the tiles, and its choice among them is overruled."""
    with patch.object(gemm, "tiles_for", return_value=tiles), patch.object(gemm, "best_tiling") as choice:
        choice.return_value = tiles[0], 1
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda each: engine._programs.get([each]), plan_call(calls[0], engine.traits).programs))
        for case, call in enumerate(calls):
            plan_call(call, engine.traits)
            size: Size = choice.call_args.args[-1]
            src, weights = (_drawn(each.dtype, each.shape) for each in call.inputs.values())
            for tile, parts in product(tiles, PARTS):
                groups = ceil_div(size.rows, tile.rows) * ceil_div(size.columns, tile.columns) * parts
                is_worth_cutting = groups <= _MOST_CUT_GROUPS_PER_UNIT * engine.traits.compute_units
                if parts == 1 or (is_worth_cutting and parts * tile.depth <= size.chunks):
                    choice.return_value = tile, parts
                    loaded = engine.load(Graph.of_call(call, {"weights": weights}))
                    loaded.run({"src": src})
                    yield Timing(case, tile, parts, size, timer.seconds(loaded) * 1e6)
                    loaded.release()


def _drawn(dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 4, shape, np.uint8).astype(NUMPY_TYPES[dtype])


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
    timer = OpenCLTimer(engine, arguments.repeats, 1 << 30 if traits.is_gpu else 1 << 10)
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
