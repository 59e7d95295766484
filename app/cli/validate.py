"""opmatrix validate"""

from argparse import ArgumentParser, Namespace

from opmatrix.cli.common import Status, add_options, chosen_calls, print_json, read_input
from opmatrix.validation.verdict import Verdict


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a config as JSON, or - for standard input")
    parser.add_argument("--target", help="instead of the config's target")
    add_options(parser, "matrix", "url", "api-key", "json")


def run(arguments: Namespace) -> Status:
    config = read_input(arguments.file)
    verdict = chosen_calls(arguments).validate(config, arguments.target or None, matrix=arguments.matrix)
    return show_verdict(verdict, arguments.json)


def show_verdict(verdict: Verdict, as_json: bool) -> Status:
    print_json(verdict) if as_json else print(verdict)
    return Status.of(verdict.supported)
