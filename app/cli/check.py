"""`opmatrix check`: a verdict on each node of a model, for one target or several."""

import sys
from argparse import ArgumentParser, Namespace

from opmatrix.check.report import all_supported
from opmatrix.check.tables import reports_text
from opmatrix.cli.common import Status, UsageError, add_options, chosen_calls, print_json, read_input
from opmatrix.formats.errors import ModelError
from opmatrix.formats.reading import parse_shapes


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .tflite or .onnx file, or - for standard input")
    parser.add_argument(
        "--target", action="append", default=[], help="repeat it, or join names with commas, to compare targets"
    )
    parser.add_argument(
        "--shape", action="append", default=[], metavar="NAME=1,3,320,320", help="an input's sizes; may be repeated"
    )
    parser.add_argument("--all", action="store_true", help="list every node, and not only those with a finding")
    add_options(parser, "matrix", "json", "url", "api-key")


def run(arguments: Namespace) -> Status:
    content = read_input(arguments.model)
    targets = [*dict.fromkeys(name.strip() for names in arguments.target for name in names.split(","))] or [None]
    try:
        calls, shapes = chosen_calls(arguments), parse_shapes(arguments.shape)
        reports = [calls.check(content, target, shapes=shapes, matrix=arguments.matrix) for target in targets]
    except ModelError as error:
        raise UsageError(f"{arguments.model}: {error}") from None
    supported = all_supported([report.supported for report in reports])
    if arguments.json:
        print_json(reports[0] if len(reports) == 1 else {"supported": supported, "results": reports})
    else:
        print(reports_text(arguments.model, reports, arguments.all, sys.stdout.isatty()))
    return Status.of(supported)
