"""Checks, then times, our kernels and PyTorch's side by side, and prints a Markdown table for each suite."""

import argparse
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

from benchmarks.gpu import cases
from benchmarks.gpu.measure import Bench, Measurement, Rivals, compile_for
from benchmarks.gpu.timing import copy_bandwidth
from benchmarks.warm_up import warm_up

_UNTUNED_SEED = 102

# A float product needs no torch.compile: cuDNN and cuBLAS fuse its bias and activation themselves.
SUITES: dict[str, tuple[Callable[[], Iterable[cases.Case]], Rivals]] = {
    "streaming": (cases.streaming, None),
    "operators-small": (lambda: cases.every_operator(is_large=False), "eager"),
    "operators-large": (lambda: cases.every_operator(is_large=True), "eager"),
    "products-int8": (lambda: cases.products(cases.INT8), "compiled"),
    "products-F16": (lambda: cases.products("F16"), "eager"),
    "products-F32": (lambda: cases.products("F32"), "eager"),
    "drawn-int8": (lambda: cases.drawn_products(cases.INT8, _UNTUNED_SEED), "compiled"),
    "drawn-F16": (lambda: cases.drawn_products("F16", _UNTUNED_SEED), "eager"),
    "drawn-F32": (lambda: cases.drawn_products("F32", _UNTUNED_SEED), "eager"),
    "windows-int8": (lambda: cases.windows(cases.INT8), "compiled"),
    "windows-F16": (lambda: cases.windows("F16"), "compiled"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"all if none is named: {', '.join(SUITES)}")
    parser.add_argument("--out", type=Path, help="a folder for results.json and ratios.png")
    arguments = parser.parse_args()
    suites = {suite: SUITES[suite] for suite in arguments.suites or SUITES}
    warm_up(compile_for, [(case, rivals) for make_cases, rivals in suites.values() for case in make_cases()])
    bench, bandwidth = Bench(), copy_bandwidth()
    print(f"{bench.engine.info.name}, driver {bench.engine.info.driver}; a copy moves {bandwidth / 1e9:,.0f} GB/s.")
    print(f"Products on tensor cores use {'wgmma' if bench.engine.traits.has_warpgroups else 'mma.sync'}.")
    results: dict[str, list[Measurement]] = {}
    for suite, (make_cases, rivals) in suites.items():
        print(f"\n### {suite}\n\n| Case | Ours, us | Of copy | Best route, us | Ratio | Bare product, us | Ratio |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        results[suite] = []
        for case in make_cases():
            results[suite].append(measured := bench.measure(case, rivals))
            print(_row(measured, bandwidth), flush=True)
        print(f"\n{_summary(results[suite])}")
        if arguments.out:
            _save(arguments.out, bench.engine.info.name, bandwidth, results)


def _row(measured: Measurement, bandwidth: float) -> str:
    if not measured.launches:
        return f"| {measured.label} | no launch | | | | | |"
    cells = [measured.label, f"{measured.ours * 1e6:.1f}", f"{measured.moved / measured.ours / bandwidth:.0%}"]
    for seconds in (measured.best_route, measured.peers.get("bare")):
        cells += [f"{seconds * 1e6:.1f}", f"{seconds / measured.ours:.2f}"] if seconds else ["", ""]
    return f"| {' | '.join(cells)} |"


def _ratios(measurements: list[Measurement]) -> list[float]:
    return [each.best_route / each.ours for each in measurements if each.launches and each.best_route]


def _summary(measurements: list[Measurement]) -> str:
    bare = [each.peers["bare"] / each.ours for each in measurements if "bare" in each.peers]
    return " ".join(
        f"Beside the {name}: geometric mean {geometric_mean(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}."
        for name, ratios in (("best route", _ratios(measurements)), ("bare product", bare))
        if ratios
    )


def _save(folder: Path, device: str, bandwidth: float, results: dict[str, list[Measurement]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    suites = {suite: [asdict(each) for each in measurements] for suite, measurements in results.items()}
    (folder / "results.json").write_text(json.dumps({"device": device, "copy": bandwidth, "suites": suites}))
    plot(device, results).savefig(folder / "ratios.png", dpi=100)


def plot(device: str, results: dict[str, list[Measurement]]) -> Figure:
    results = {suite: measurements for suite, measurements in results.items() if _ratios(measurements)}
    figure = Figure(figsize=(8, 1.2 + 0.35 * len(results)), layout="constrained")
    axes = figure.subplots()
    for row, measurements in enumerate(results.values()):
        ratios = _ratios(measurements)
        axes.scatter(ratios, [row] * len(ratios), s=16, alpha=0.5, color="tab:blue")
        axes.scatter([geometric_mean(ratios)], [row], marker="|", s=260, color="black")
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(results)), list(results))
    axes.invert_yaxis()
    axes.set(
        title=f"Speed beside PyTorch's best route, {device}", xlabel="one dot a case; the bar is the geometric mean"
    )
    return figure


if __name__ == "__main__":
    main()
