"""Times `opmatrix doxygen` on a source tree, such as a checkout of ACL. The tree itself is left as it is.

python -m benchmarks.doxygen ComputeLibrary --target acl-52.3 --target acl-cpu-52.3
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from opmatrix.generate.doxygen.sources import find_sources

RUNS = 5
TARGETS = ("acl-52.3", "acl-cpu-52.3")


def timed(tree: Path, target: str, *options: str) -> tuple[float, dict[str, Any]]:
    """CPU seconds for the whole command, start-up included, and its result."""
    command = [sys.executable, "-m", "opmatrix", "doxygen", str(tree), "--target", target, "--json", *options]
    before = os.times()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, json.loads(output)


def measured(tree: Path, target: str) -> list[object]:
    checks = [timed(tree, target, "--check") for _ in range(RUNS)]
    counts = checks[0][1]["counts"]
    with tempfile.TemporaryDirectory() as scratch:
        for source in find_sources([tree]):
            copy = scratch / source.relative_to(tree)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        write_seconds, first = timed(Path(scratch), target, "--write", "--diff")
        _, second = timed(Path(scratch), target, "--write")
    return [
        *(counts[name] for name in ("found", "checked", "drifted", "offered")),
        first["diff"].count("\n@@ "),
        f"{median(seconds for seconds, _ in checks):.2f}",
        f"{write_seconds:.2f}",
        len(second["written"]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--target", action="append", help=f"default: {' and '.join(TARGETS)}")
    arguments = parser.parse_args()
    print("| Target | Found | Checked | Drifted | Offered | Hunks | --check, s | --write, s | Files written again |")
    print("|---|---|---|---|---|---|---|---|---|")
    for target in arguments.target or TARGETS:
        print("|", " | ".join(map(str, [target, *measured(arguments.tree, target)])), "|")


if __name__ == "__main__":
    main()
