"""What the commands share: exit statuses and the options that mean the same everywhere."""

import sys
from argparse import ArgumentParser, Namespace
from enum import IntEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from opmatrix.errors import OpmatrixError

if TYPE_CHECKING:
    from opmatrix.interface.calls import Calls
    from opmatrix.matrix.model import Matrix

MAX_JOBS = 64
_OPTIONS: dict[str, dict[str, Any]] = {
    "matrix": {"type": Path, "metavar": "FILE", "help": "a matrix of your own, instead of the shipped one"},
    "json": {"action": "store_true", "help": "print the result as JSON"},
    "device": {"help": "an id from `opmatrix devices`, gpu, cpu, or part of a device's name"},
    "url": {"help": "ask this server, such as http://127.0.0.1:8000"},
    "api-key": {"metavar": "KEY", "help": "the server's key (default: $OPMATRIX_API_KEY)"},
}


class Status(IntEnum):
    YES = 0
    NO = 1
    BAD_INPUT = 2
    NO_DATA = 3

    @classmethod
    def of(cls, supported: bool | None) -> "Status":
        return cls.NO_DATA if supported is None else cls.YES if supported else cls.NO


class UsageError(Exception):
    """Wrong usage or unreadable input. The message is printed, and the status is 2."""


def reported(command: str, arguments: Namespace) -> int:
    """Runs a command, and turns an error that is the user's to mend into a line and a status."""
    try:
        return int(import_module(f"opmatrix.cli.{command}").run(arguments))
    except (UsageError, OpmatrixError, OSError) as error:
        print(f"opmatrix {command}: {error}", file=sys.stderr)
        return Status.BAD_INPUT
    except KeyboardInterrupt:
        return 130


def add_options(parser: ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(f"--{name}", **_OPTIONS[name])


def check_run_options(arguments: Namespace, *written: str) -> None:
    """--jobs, --seed and the options that name files to write: found out now, not after minutes of work."""
    if not 1 <= arguments.jobs <= MAX_JOBS:
        raise UsageError(f"--jobs is {arguments.jobs}; expected 1 to {MAX_JOBS}")
    if not 0 <= arguments.seed < 2**63:
        raise UsageError(f"--seed is {arguments.seed}; expected 0 to {2**63 - 1}")
    for name in written:
        if (path := getattr(arguments, name)) and (path.is_dir() or not path.parent.is_dir()):
            raise UsageError(f"--{name.replace('_', '-')} {path}: expected a file in a folder that exists")


def chosen_calls(arguments: Namespace) -> "Calls":
    if arguments.url:
        from opmatrix.interface.client import Client  # httpx would double the time that `validate` takes.

        return Client(arguments.url, arguments.api_key)
    from opmatrix.interface.local import Local

    return Local()


def chosen_target(matrix: "Matrix", name: str | None) -> str:
    """For the commands that work on a library's source code, which a target in a dialect does not describe."""
    try:
        library, target = matrix.library(name or None)
    except LookupError as error:
        raise UsageError(str(error)) from None
    if library.dialect:
        raise UsageError(f"{target} is in the dialect {library.dialect.name}, which has no generated code or comments")
    return target


def read_input(name: str) -> bytes:
    return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()


def model_argument(name: str) -> str | bytes:
    """A model goes by its path where it has one, so that its external data is found."""
    return read_input(name) if name == "-" else name


def json_text(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def print_json(value: object) -> None:
    sys.stdout.write(json_text(value))
