"""opmatrix validate"""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

import msgspec

from opmatrix.cli.common import Status, add_json_option, add_matrix_option, print_json, read_input
from opmatrix.cli.remote import add_remote_options, post
from opmatrix.formats.json_text import decode_json
from opmatrix.validation.validator import load_validator
from opmatrix.validation.verdict import Verdict


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a config as JSON, or - for standard input")
    parser.add_argument("--target", help="instead of the config's target")
    add_matrix_option(parser)
    add_remote_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> Status:
    config = with_target(decode_json(read_input(arguments.file)), arguments.target)
    if arguments.url:
        response = post(arguments, "/v1/validate", json_text(config), content_type="application/json")
        verdict = msgspec.json.decode(response.content, type=Verdict)
    else:
        verdict = load_validator(arguments.matrix).validate(config)
    return show_verdict(verdict, arguments.json)


def with_target(config: Any, target: str | None) -> Any:
    return config | {"target": target} if target and isinstance(config, dict) else config


def json_text(config: object) -> bytes:
    """Not msgspec, which would write a NaN as null."""
    return json.dumps(config).encode()


def show_verdict(verdict: Verdict, as_json: bool) -> Status:
    if as_json:
        print_json(verdict)
    else:
        print(verdict)
    return Status.of(verdict.supported)
