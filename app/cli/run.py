"""opmatrix run"""

import codecs
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from opmatrix.check.report import ModelReport, UnsupportedModelError
from opmatrix.cli.common import (
    Status,
    UsageError,
    add_device_option,
    add_json_option,
    add_matrix_option,
    print_json,
    read_input,
)
from opmatrix.cli.remote import add_remote_options, post
from opmatrix.cli.validate import json_text, show_verdict, with_target
from opmatrix.formats.arrays import Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.json_text import decode_json
from opmatrix.formats.tensors.files import WRITERS, named_for, read_tensors
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.formats.tensors.safetensors import MEDIA_TYPE, read_safetensors, write_safetensors
from opmatrix.interface.inputs import embedded_config, model_inputs, operator_run
from opmatrix.spelling import printable
from opmatrix.validation.errors import UnsupportedError
from opmatrix.validation.tensor import flat_items
from opmatrix.validation.validator import load_validator
from opmatrix.validation.verdict import Verdict

_MOST_SHOWN = 200


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a config as .json or .safetensors, a .tflite or .onnx model, or - for standard input",
    )
    parser.add_argument(
        "tensors",
        nargs="*",
        metavar="INPUT",
        help="NAME=FILE.npy, FILE.npz, FILE.safetensors, or FILE.npy for a model's one input",
    )
    parser.add_argument("-i", "--input", action="append", default=[], help="another way to give an INPUT")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write .safetensors, .json, .npz or .npy")
    parser.add_argument("--target", help="it must also be supported on this target")
    parser.add_argument(
        "--shape", action="append", default=[], metavar="NAME=1,3,320,320", help="a model input's sizes"
    )
    parser.add_argument(
        "--tensor", action="append", default=[], metavar="NAME", help="a tensor of the model, instead of its outputs"
    )
    add_device_option(parser)
    add_matrix_option(parser)
    add_remote_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> Status:
    if arguments.output and arguments.output.suffix not in WRITERS:
        raise UsageError(f"{arguments.output}: expected a name that ends in {', '.join(WRITERS)}")
    content, arrays = read_input(arguments.file), read_tensors([*arguments.tensors, *arguments.input])
    try:
        if (request := _operator_request(arguments.file, content)) is not None:
            config, arrays = with_target(request[0], arguments.target), request[1] | arrays
            outputs = (_ask_operator if arguments.url else _run_operator)(arguments, config, arrays)
        else:
            outputs = (_ask_model if arguments.url else _run_model)(arguments, content, arrays)
    except UnsupportedError as error:
        return show_verdict(error.verdict, arguments.json)
    except UnsupportedModelError as error:
        print_json(error.report) if arguments.json else print(printable(str(error)))
        return Status.of(error.report.supported)
    except ModelError as error:
        raise UsageError(f"{arguments.file}: {error}") from None
    _show(outputs, arguments)
    return Status.YES


def _operator_request(name: str, content: bytes) -> tuple[Any, dict[str, Array]] | None:
    """The config and the tensors beside it, or None for a model."""
    suffix = Path(name).suffix.lower()
    if suffix in (".tflite", ".onnx"):
        return None
    # A safetensors header follows its length, whose upper bytes are zero.
    if suffix == ".safetensors" or content[4:9] == b"\0\0\0\0{":
        file = read_safetensors(np.frombuffer(content, np.uint8))
        return embedded_config(file), file.arrays
    if suffix == ".json" or content.removeprefix(codecs.BOM_UTF8).lstrip()[:1] in b"{[":
        return decode_json(content), {}
    return None


def _run_operator(arguments: Namespace, config: Any, arrays: dict[str, Array]) -> Outputs:
    call, verdict, inputs = operator_run(load_validator(arguments.matrix), config, arrays)
    from opmatrix.runtime.engine import Engine

    return Outputs(verdict.outputs, Engine(arguments.device).run(call, inputs).outputs, verdict.warnings)


def _ask_operator(arguments: Namespace, config: Any, arrays: dict[str, Array]) -> Outputs:
    body = b"".join(write_safetensors(arrays, {"config": json_text(config).decode()}))
    response = post(arguments, "/v1/run", body, content_type=MEDIA_TYPE)
    if not response.is_success:
        raise UnsupportedError(msgspec.json.decode(response.content, type=Verdict))
    return Outputs.from_safetensors(response.content)


def _run_model(arguments: Namespace, content: bytes, arrays: dict[str, Array]) -> Outputs:
    from opmatrix.compiler.pipeline import compile_model
    from opmatrix.formats.reading import parse_shapes
    from opmatrix.runtime.engine import Engine

    validator = load_validator(arguments.matrix)
    graph = compile_model(content, validator, arguments.target, parse_shapes(arguments.shape))
    inputs = model_inputs(graph.inputs, {}, named_for(arrays, graph.inputs))
    needed = graph.giving(arguments.tensor or graph.outputs)
    return Outputs(needed.outputs, Engine(arguments.device).load(needed).run(inputs).outputs)


def _ask_model(arguments: Namespace, content: bytes, arrays: dict[str, Array]) -> Outputs:
    response = post(arguments, "/v1/models", content, {"shape": arguments.shape, "target": arguments.target or ""})
    if not response.is_success:
        raise UnsupportedModelError(msgspec.json.decode(response.content, type=ModelReport))
    loaded = response.json()
    body = b"".join(write_safetensors(named_for(arrays, loaded["inputs"]), {}))
    response = post(arguments, f"/v1/models/{loaded['id']}/run", body, {"output": arguments.tensor}, MEDIA_TYPE)
    return Outputs.from_safetensors(response.content)


def _show(outputs: Outputs, arguments: Namespace) -> None:
    if arguments.output:
        arguments.output.write_bytes(WRITERS[arguments.output.suffix](outputs))
    if arguments.json:
        print(outputs.as_json().decode())
        return
    for name, tensor in flat_items(outputs.described):
        print(printable(f"{name}: {tensor}"))
        if not arguments.output:
            print(np.array2string(outputs.arrays[name], threshold=_MOST_SHOWN))
    for warning in outputs.warnings:
        print(printable(f"warning: {warning.message}"), file=sys.stderr)
