"""Times the generated C++ on configs that it accepts. Needs a C++ compiler: $CXX, or else c++."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from opmatrix.generate.cpp import header_source
from opmatrix.matrix.loader import builtin_matrix

GOALS = {"conv2d": 0.5, "add": 0.09}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="acl-52.3")
    target = parser.parse_args().target
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), Path(__file__).with_suffix(".cpp")
        (folder / "support.hpp").write_text(header_source(builtin_matrix(), target), encoding="utf-8")
        compiler = os.environ.get("CXX", "c++")
        subprocess.run([compiler, "-std=c++17", "-O2", "-I", folder, source, "-o", folder / "timed"], check=True)
        printed = subprocess.run([folder / "timed"], check=True, capture_output=True, text=True).stdout
    print(f"| Operator on {target} | Config | Median, us | Goal, us |\n|---|---|--:|--:|")
    for op, config, time in (line.split("\t") for line in printed.splitlines()):
        print(f"| {op} | {config} | {float(time):.3f} | {GOALS[op]} |")


if __name__ == "__main__":
    main()
