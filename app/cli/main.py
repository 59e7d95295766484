"""The entry point. Only the chosen command's module is imported, which keeps start-up short.

A command's module has `add_arguments(parser)` and `run(arguments) -> Status`.
"""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from opmatrix import __version__
from opmatrix.cli.common import reported

COMMANDS = {
    "serve": "serve the HTTP API and the pages",
    "validate": "say whether a config is supported",
    "run": "run a config or a model on the device",
    "check": "check a .tflite or .onnx model node by node",
    "fix": "rewrite a model until a target takes as much of it as it can",
    "targets": "list the runtimes and releases that can be asked about",
    "verify": "prove every row of the default target on the device",
    "probe": "measure a library against its matrix, or learn the matrix from it",
    "diff": "list what differs between two targets or two matrix files",
    "docs": "write the pages as a static site or as Markdown",
    "generate": "write validate() as C, C++ or Python, or the matrix format's JSON Schema",
    "doxygen": "check or rewrite the type comments in C++ and OpenCL sources",
    "init": "write a starter matrix",
    "lint": "find duplicate rows, unused definitions and dead rules in a matrix",
    "drift": "run all of a project's checks: lint, generated files, doc comments and probe",
    "devices": "list the OpenCL devices",
}
# These make many objects and few cycles, so a search for garbage, on the way or at the exit, mostly takes time.
_SELDOM_COLLECTED, _YOUNG_OBJECTS = ("validate", "check", "fix"), 1_000_000


class _PrintCmakeFolder(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(Path(__file__).parents[1] / "generate" / "cmake")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in _SELDOM_COLLECTED:
        gc.set_threshold(_YOUNG_OBJECTS)
        atexit.register(gc.freeze)
    parser = argparse.ArgumentParser(
        prog="opmatrix",
        description="One support matrix for validate(), the docs and execution.",
        epilog="Exit status: 0 yes, 1 no, 2 wrong usage or unreadable input, 3 no data.",
    )
    parser.add_argument("--version", action="version", version=f"opmatrix {__version__}")
    parser.add_argument("--cmake-dir", action=_PrintCmakeFolder, nargs=0, help="print the folder of the CMake package")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            import_module(f"opmatrix.cli.{name}").add_arguments(command)
    arguments = parser.parse_args(words)
    return reported(arguments.command, arguments)
