"""opmatrix run"""

import codecs
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np

from opmatrix.check.report import UnsupportedModelError
from opmatrix.cli.common import Status, UsageError, add_options, chosen_calls, print_json, read_input
from opmatrix.cli.validate import show_verdict
from opmatrix.formats.arrays import Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.json_text import decode_json
from opmatrix.formats.model_file import MODEL_SUFFIXES
from opmatrix.formats.reading import parse_shapes
from opmatrix.formats.tensors.files import WRITERS, named_for, read_tensors
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.formats.tensors.safetensors import read_safetensors
from opmatrix.interface.inputs import embedded_config
from opmatrix.spelling import printable
from opmatrix.validation.errors import UnsupportedError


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
        "--shape",
        action="append",
        default=[],
        metavar="NAME=1,3,320,320",
        help="sizes for flat inputs, or a symbol's; an array has its own",
    )
    parser.add_argument(
        "--tensor", action="append", default=[], metavar="NAME", help="run only as far as this tensor, and give it"
    )
    add_options(parser, "device", "matrix", "url", "api-key", "json")


def run(arguments: Namespace) -> Status:
    if arguments.output and arguments.output.suffix not in WRITERS:
        raise UsageError(f"{arguments.output}: expected a name that ends in {', '.join(WRITERS)}")
    is_model = Path(arguments.file).suffix.lower() in (*MODEL_SUFFIXES, ".tar")
    content = b"" if is_model else read_input(arguments.file)
    arrays = read_tensors([*arguments.tensors, *arguments.input])
    calls, target = chosen_calls(arguments), arguments.target or None
    choices = {"matrix": arguments.matrix, "device": arguments.device}
    try:
        if not is_model and (request := _operator_request(arguments.file, content)) is not None:
            config, embedded = request
            outputs = calls.run(config, embedded | arrays, target=target, **choices)
        else:
            # A pipe can be read only once.
            file = arguments.file if is_model or Path(arguments.file).is_file() else content
            shapes = parse_shapes(arguments.shape)
            with calls.load(file, target, shapes=shapes, outputs=arguments.tensor, **choices) as model:
                outputs = model.run(named_for(arrays, model.inputs), arguments.tensor)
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
    # A safetensors header follows its length, whose upper bytes are zero.
    if suffix == ".safetensors" or content[4:9] == b"\0\0\0\0{":
        file = read_safetensors(np.frombuffer(content, np.uint8))
        return embedded_config(file), file.arrays
    if suffix == ".json" or content.removeprefix(codecs.BOM_UTF8).lstrip()[:1] in b"{[":
        return decode_json(content), {}
    return None


def _show(outputs: Outputs, arguments: Namespace) -> None:
    if arguments.output:
        arguments.output.write_bytes(WRITERS[arguments.output.suffix](outputs))
    if arguments.json:
        print(outputs.as_json().decode())
        return
    if arguments.output:
        print("\n".join(printable(f"{name}: {tensor}") for name, tensor in outputs.tensors.items()))
    else:
        print(outputs)
    for warning in outputs.warnings:
        print(printable(f"warning: {warning.message}"), file=sys.stderr)
