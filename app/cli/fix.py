"""`opmatrix fix`: rewrites a model until a target takes as much of it as it can."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec import to_builtins
from msgspec.structs import replace

from opmatrix.check.text import reports_text
from opmatrix.cli.common import Status, UsageError, add_options, chosen_calls, model_argument, print_json
from opmatrix.formats.errors import ModelError
from opmatrix.formats.reading import parse_shapes
from opmatrix.spelling import printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .tflite or .onnx file, or - for standard input")
    parser.add_argument("--target", help="one of `opmatrix targets`")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="the file to write, or -; without it, only say what would change",
    )
    parser.add_argument(
        "--shape", action="append", default=[], metavar="NAME=1,3,320,320", help="sizes to build in; may be repeated"
    )
    parser.add_argument(
        "--allow", action="store_true", help="also change results past the tolerance, or the inputs and outputs"
    )
    parser.add_argument("--no-compare", action="store_true", help="do not run the two files")
    add_options(parser, "matrix", "json", "device", "url", "api-key")


def run(arguments: Namespace) -> Status:
    output: Path | None = arguments.output
    is_piped = str(output) == "-"
    if is_piped and (arguments.json or sys.stdout.isatty()):
        raise UsageError("-o - writes the model to standard output, which then takes neither --json nor a terminal")
    if arguments.model == "-" and output and output.exists() and os.path.samestat(os.fstat(0), output.stat()):
        raise UsageError(f"{output} is the model itself, which is never replaced; name another file")
    try:
        fixed = chosen_calls(arguments).fix(
            model_argument(arguments.model),
            arguments.target,
            None if is_piped else output,
            allow=arguments.allow,
            shapes=parse_shapes(arguments.shape),
            compare=not arguments.no_compare,
            matrix=arguments.matrix,
            device=arguments.device,
        )
    except ModelError as error:
        raise UsageError(f"{arguments.model}: {error}") from None
    if arguments.json:
        fields = to_builtins(replace(fixed, content=b""))
        print_json({name: value for name, value in fields.items() if name != "content"})
        return Status.of(fixed.supported)
    if is_piped:
        sys.stdout.buffer.write(fixed.content)
    stream, lines = sys.stderr if is_piped else sys.stdout, list(fixed.summary)
    if output and not is_piped:
        lines.append(f"Wrote {output}{'' if fixed.changes else ', which is a copy of the model'}.")
    elif fixed.changes and not output:
        lines.append("Nothing was written; -o names the file.")
    print(*map(printable, lines), sep="\n", file=stream)
    if not fixed.supported:
        print(f"\n{reports_text('What is left', [fixed.after], terminal=stream.isatty())}", file=stream)
    return Status.of(fixed.supported)
