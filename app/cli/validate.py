"""opmatrix validate"""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

import msgspec

from opmatrix.api.encodings.json_text import decode_json
from opmatrix.cli.common import Status, add_json_option, add_matrix_option, print_json, read_input
from opmatrix.cli.remote import add_remote_options, post
from opmatrix.spelling import printable
from opmatrix.validation.config import flat_items
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import load_validator
from opmatrix.validation.verdict import Verdict

_ANSWERS = {True: "is supported on", False: "is not supported on", None: "has no data for"}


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
        return Status.of(verdict.supported)
    lines = [f"{verdict.op} {_ANSWERS[verdict.supported]} {verdict.target}."]
    lines += [f"  {name}: {tensor_line(tensor)}" for name, tensor in flat_items(verdict.outputs)]
    lines += [f"  {failure.rule}: {failure.message}" for failure in verdict.failures]
    lines += [f"  warning: {warning.message}" for warning in verdict.warnings]
    lines += [f"  suggestion: {suggestion.change}" for suggestion in verdict.suggestions]
    print("\n".join(map(printable, lines)))
    return Status.of(verdict.supported)


def tensor_line(tensor: Tensor) -> str:
    scale = f"{len(tensor.scale)} scales on axis {tensor.axis}" if isinstance(tensor.scale, tuple) else None
    parts = [f"{tensor.dtype} {list(tensor.shape)}", scale or (tensor.scale and f"scale {tensor.scale:g}")]
    return ", ".join(part for part in (*parts, tensor.zero_point and f"zero point {tensor.zero_point}") if part)
