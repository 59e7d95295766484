"""Times `opmatrix docs` as a user runs it, start-up included. The whole static site must take under 3 seconds."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

RUNS = 5
LIMIT_SECONDS = 3.0


def timed_export(format_: str) -> tuple[float, dict[Path, bytes]]:
    with TemporaryDirectory() as name:
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "opmatrix", "docs", name, "--format", format_], check=True, capture_output=True
        )
        seconds = time.perf_counter() - start
        return seconds, {path.relative_to(name): path.read_bytes() for path in Path(name).rglob("*") if path.is_file()}


def main() -> int:
    print(
        f"| Format | Files | MB | Median of {RUNS}, s | Slowest, s | Same bytes each time |\n|---|--:|--:|--:|--:|---|"
    )
    met = True
    for format_ in ("html", "markdown"):
        times, sites = zip(*(timed_export(format_) for _ in range(RUNS)), strict=True)
        median, same = statistics.median(times), all(site == sites[0] for site in sites)
        size = sum(map(len, sites[0].values())) / 1e6
        verdict = "yes" if same else "no"
        print(f"| {format_} | {len(sites[0])} | {size:.1f} | {median:.2f} | {max(times):.2f} | {verdict} |")
        met = met and same and median < LIMIT_SECONDS
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
