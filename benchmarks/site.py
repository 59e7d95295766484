"""Times `opmatrix docs` as a user runs it, start-up included. The whole static site must take under 10 s and 50 MB."""

import os
import statistics
import subprocess
import sys
import time
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

RUNS = 3
LIMIT_SECONDS, LIMIT_BYTES = 10.0, 50_000_000


class Export(NamedTuple):
    seconds: float
    cpu_seconds: float
    size: int
    digests: dict[Path, bytes]


def timed_export(format_: str) -> Export:
    with TemporaryDirectory() as name:
        start, before = time.perf_counter(), os.times()
        subprocess.run(
            [sys.executable, "-m", "opmatrix", "docs", name, "--format", format_], check=True, capture_output=True
        )
        seconds, after = time.perf_counter() - start, os.times()
        used = after.children_user + after.children_system - before.children_user - before.children_system
        files = {path.relative_to(name): path.read_bytes() for path in Path(name).rglob("*") if path.is_file()}
        digests = {path: sha256(content).digest() for path, content in files.items()}
        return Export(seconds, used, sum(map(len, files.values())), digests)


def main() -> int:
    print(f"| Format | Files | MB | Median of {RUNS}, s | CPU, s | Same bytes each time |\n|---|--:|--:|--:|--:|---|")
    met = True
    for format_ in ("html", "markdown"):
        first, *_ = runs = [timed_export(format_) for _ in range(RUNS)]
        seconds, used = statistics.median(x.seconds for x in runs), statistics.median(x.cpu_seconds for x in runs)
        same = all(each.digests == first.digests for each in runs)
        figures = f"{len(first.digests)} | {first.size / 1e6:.1f} | {seconds:.2f} | {used:.2f}"
        print(f"| {format_} | {figures} | {'yes' if same else 'no'} |")
        met = met and same and seconds < LIMIT_SECONDS and first.size < LIMIT_BYTES
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
