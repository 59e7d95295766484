"""Times `opmatrix doxygen` on a source tree, such as a checkout of ACL. The tree itself is left as it is.

python -m benchmarks.doxygen ComputeLibrary --target acl-52.3
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from opmatrix.generate.doxygen.sources import find_sources

RUNS = 5
OPENCL_FOLDERS = ("arm_compute/core/CL", "arm_compute/runtime/CL", "src/core/CL", "src/gpu/cl", "src/runtime/CL")


def timed(paths: list[Path], target: str, mode: str) -> tuple[float, dict[str, int]]:
    """Seconds for the whole command, start-up included, and its counts."""
    command = [sys.executable, "-m", "opmatrix", "doxygen", *map(str, paths), "--target", target, "--json", mode]
    started = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    return time.perf_counter() - started, json.loads(output)["counts"]


def measured(tree: Path, folders: list[Path], target: str) -> list[object]:
    checks = [timed(folders, target, "--check") for _ in range(RUNS)]
    counts, sources = checks[0][1], find_sources(folders)
    with tempfile.TemporaryDirectory() as scratch:
        for source in sources:
            copy = scratch / source.relative_to(tree)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        write_seconds, _ = timed([Path(scratch)], target, "--write")
        _, after = timed([Path(scratch)], target, "--check")
    bound = counts["found"] - counts["unbound"]
    return [
        len(sources),
        counts["found"],
        f"{bound} ({bound / max(counts['found'], 1):.0%})",
        counts["drifted"],
        f"{median(seconds for seconds, _ in checks):.2f}",
        f"{write_seconds:.2f}",
        after["drifted"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--target", default="acl-52.3")
    arguments = parser.parse_args()
    tree: Path = arguments.tree
    scopes = {
        "Whole tree": [tree],
        "OpenCL folders": [tree / name for name in OPENCL_FOLDERS if (tree / name).is_dir()],
    }
    print("| Scope | Files | Phrases and tables | Bound | Drifted | --check, s | --write, s | Drifted after |")
    print("|---|---|---|---|---|---|---|---|")
    for scope, folders in scopes.items():
        if folders:
            print("|", " | ".join(map(str, [scope, *measured(tree, folders, arguments.target)])), "|")


if __name__ == "__main__":
    main()
