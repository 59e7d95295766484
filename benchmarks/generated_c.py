"""Measures the code and stack that one call of the generated C takes, with each of these compilers that is there."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from opmatrix.generate.c.header import header_source
from opmatrix.matrix.loader import builtin_matrix, parse_matrix
from opmatrix.matrix.model import Matrix

GOAL_CODE, GOAL_STACK = 1024, 256
TOOLCHAINS = {
    "Cortex-M4": ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m4"],
    "Cortex-M0+": ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m0plus"],
    "Host": ["gcc", "-fno-pic", "-fno-stack-protector", "-fno-asynchronous-unwind-tables", "-static"],
}
TRIVIAL = parse_matrix(b"""
format: 1
operators:
  relu:
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    types: [{src: [S8, S16], dst: same}]
    rules: [{id: four-axes, require: "src.rank <= 4"}]
""")
# GCC may call these two for a struct, even in freestanding code. They count if they are used.
_RUNTIME = """void *memcpy(void *to, const void *from, size_t count) {
    for (size_t at = 0; at < count; ++at) ((char *)to)[at] = ((const char *)from)[at];
    return to;
}
void *memset(void *to, int byte, size_t count) {
    for (size_t at = 0; at < count; ++at) ((char *)to)[at] = (char)byte;
    return to;
}"""


@dataclass(frozen=True)
class Footprint:
    """`code` is all that is linked, with constants and libgcc. `stack` is that of the deepest chain of calls."""

    lines: int
    code: int
    stack: int


def footprint(matrix: Matrix, target: str, op: str, toolchain: str, messages: bool = False) -> Footprint:
    """The function is called from outside, so the compiler knows none of its arguments."""
    header = header_source(replace(matrix, operators={op: matrix.operators[op]}), target, messages=messages)
    function, (compiler, *machine) = f"opmatrix_{'examine' if messages else 'validate'}_{op}", TOOLCHAINS[toolchain]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = header.replace(f"static inline opmatrix_rule {function}(", f"opmatrix_rule {function}(")
        (folder / "call.c").write_text(source + _RUNTIME, encoding="utf-8")
        flags = [*machine, "-std=c99", "-Os", "-ffreestanding", "-ffunction-sections", "-fdata-sections"]
        subprocess.run([compiler, *flags, "-fcallgraph-info=su", "-c", "call.c"], cwd=folder, check=True)
        linking = ["-nostdlib", f"-Wl,--gc-sections,--build-id=none,--entry={function}", "call.o", "-lgcc"]
        subprocess.run([compiler, *machine, *linking], cwd=folder, check=True)
        sizes = subprocess.check_output([compiler.replace("gcc", "size"), "a.out"], cwd=folder, text=True)
        code = sum(map(int, sizes.splitlines()[1].split()[:3]))
        return Footprint(header.count("\n"), code, _deepest((folder / "call.ci").read_text(), function))


def _deepest(graph: str, function: str) -> int:
    """By GCC's own call graph, which has no figure for the routines of libgcc."""
    frame = re.search(rf'node: {{ title: "{re.escape(function)}".*\\n(\d+) bytes', graph)
    called = set(re.findall(rf'sourcename: "{re.escape(function)}" targetname: "(.*?)"', graph))
    return int(frame[1] if frame else 0) + max((_deepest(graph, each) for each in called), default=0)


def main() -> None:
    shipped = builtin_matrix()
    cases = {
        "Trivial": (TRIVIAL, "default", "relu", False),
        "Trivial, with messages": (TRIVIAL, "default", "relu", True),
        "`add` of `acl-52.3`": (shipped, "acl-52.3", "add", False),
        "`conv2d` of `acl-52.3`": (shipped, "acl-52.3", "conv2d", False),
    }
    toolchains = [name for name, (compiler, *_) in TOOLCHAINS.items() if shutil.which(compiler)]
    print(f"Bytes of code / of stack. The goal for the trivial operator is {GOAL_CODE} / {GOAL_STACK}.\n")
    print(f"| Operator | Lines | {' | '.join(toolchains)} |\n|---|--:|{'--:|' * len(toolchains)}")
    for label, (matrix, target, op, messages) in cases.items():
        sizes = [footprint(matrix, target, op, toolchain, messages) for toolchain in toolchains]
        print(f"| {label} | {sizes[0].lines} | {' | '.join(f'{each.code:,} / {each.stack:,}' for each in sizes)} |")


if __name__ == "__main__":
    main()
