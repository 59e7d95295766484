"""`opmatrix check`: a verdict on each node of a model, for one target or several."""

import sys
from argparse import ArgumentParser, Namespace

import msgspec

from opmatrix.check.report import ModelReport, all_supported
from opmatrix.cli.common import Status, UsageError, add_json_option, add_matrix_option, print_json, read_input
from opmatrix.cli.remote import add_remote_options, post
from opmatrix.formats.errors import ModelError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .tflite or .onnx file, or - for standard input")
    parser.add_argument(
        "--target", action="append", default=[], help="repeat it, or join names with commas, to compare targets"
    )
    parser.add_argument(
        "--shape", action="append", default=[], metavar="NAME=1,3,320,320", help="an input's sizes; may be repeated"
    )
    parser.add_argument("--all", action="store_true", help="list every node, and not only those with a finding")
    add_matrix_option(parser)
    add_json_option(parser)
    add_remote_options(parser)


def run(arguments: Namespace) -> Status:
    content = read_input(arguments.model)
    targets = [*dict.fromkeys(name.strip() for names in arguments.target for name in names.split(","))] or [None]
    reports = (_ask if arguments.url else _check)(arguments, content, targets)
    supported = all_supported([report.supported for report in reports])
    if arguments.json:
        print_json(reports[0] if len(reports) == 1 else {"supported": supported, "results": reports})
    else:
        from opmatrix.check.tables import reports_text

        print(reports_text(arguments.model, reports, arguments.all, sys.stdout.isatty()))
    return Status.of(supported)


def _check(arguments: Namespace, content: bytes, targets: list[str | None]) -> list[ModelReport]:
    from opmatrix.compiler.pipeline import check_model
    from opmatrix.formats.reading import parse_shapes
    from opmatrix.validation.validator import load_validator

    validator = load_validator(arguments.matrix)
    try:
        return [check_model(content, validator, target, parse_shapes(arguments.shape)) for target in targets]
    except ModelError as error:
        raise UsageError(f"{arguments.model}: {error}") from None


def _ask(arguments: Namespace, content: bytes, targets: list[str | None]) -> list[ModelReport]:
    queries = [{"shape": arguments.shape, **({"target": target} if target else {})} for target in targets]
    answers = [post(arguments, "/v1/models/check", content, query).content for query in queries]
    try:
        return [msgspec.json.decode(answer, type=ModelReport) for answer in answers]
    except msgspec.DecodeError as error:
        raise UsageError(f"{arguments.url} answered with something that is no model report: {error}") from None
