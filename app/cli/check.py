"""`opmatrix check`: a verdict on each node of a model, for one target or several."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from opmatrix.check.report import EVERY_TARGET, ModelReport, ModelReports
from opmatrix.check.text import reports_text
from opmatrix.cli.common import Status, UsageError, add_options, chosen_calls, json_text, model_argument
from opmatrix.formats.errors import ModelError
from opmatrix.formats.reading import parse_shapes
from opmatrix.interface.arguments import model_file
from opmatrix.validation.validator import load_validator

_BY_SUFFIX = {".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .tflite or .onnx file, or - for standard input")
    parser.add_argument(
        "--target", action="append", default=[], help="one of `opmatrix targets`, several with commas, or all"
    )
    parser.add_argument(
        "--shape",
        action="append",
        default=[],
        metavar="NAME=1,3,320,320",
        help="an input's sizes, or a symbol's; may be repeated",
    )
    parser.add_argument("--all", action="store_true", help="list every cause and every node")
    parser.add_argument("--format", choices=("text", "markdown", "html", "json"), help="default: by -o, or else text")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the report there")
    add_options(parser, "matrix", "json", "url", "api-key")


def run(arguments: Namespace) -> Status:
    output: Path | None = arguments.output
    format_ = arguments.format or (
        "json" if arguments.json else _BY_SUFFIX.get(output.suffix.lower() if output else "")
    )
    if arguments.json and format_ != "json":
        raise UsageError(f"--json and --format {format_} ask for different things")
    content = model_argument(arguments.model)
    if output and output.exists() and arguments.model != "-" and output.samefile(arguments.model):
        raise UsageError(f"{output} is the model itself; name another file for the report")
    names = [*dict.fromkeys(name.strip() for names in arguments.target for name in names.split(","))]
    is_all = EVERY_TARGET in names
    try:
        calls, shapes = chosen_calls(arguments), parse_shapes(arguments.shape)
        answer: ModelReport | ModelReports = calls.check(
            content, ",".join(names) or None, shapes=shapes, matrix=arguments.matrix
        )
        if answer.supported is False and format_ != "json" and not arguments.url and not is_all:
            from opmatrix.rewriting.fixing import with_hints

            answer = with_hints(answer, model_file(content), load_validator(arguments.matrix))
    except ModelError as error:
        raise UsageError(f"{arguments.model}: {error}") from None
    if format_ == "json":
        text = json_text(answer)
    elif format_ in ("markdown", "html"):
        from opmatrix.site.model_report import written_report

        # One that is handed on does not tell where the model was kept.
        text = written_report("model" if arguments.model == "-" else Path(arguments.model).name, answer, format_)
    else:
        reports = [answer] if isinstance(answer, ModelReport) else answer.results
        text = reports_text(arguments.model, reports, arguments.all, sys.stdout.isatty() and not output) + "\n"
    if output:
        output.write_text(text, encoding="utf-8")
    else:
        sys.stdout.write(text)
    return Status.of(answer.supported)
