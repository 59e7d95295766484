"""Requests, written out to be pasted into a shell or a Python file."""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_WIDTH = 92


@dataclass(frozen=True, slots=True)
class WorkedExample:
    """A request that succeeds. `path` starts at the server's root; without a `config` it is a GET.

    `answer` is the part of the reply worth printing.
    """

    path: str
    config: dict[str, Any] | None
    answer: str


def curl(url: str, body: object = None, method: str = "") -> str:
    command = f"curl -sS {f'-X {method} ' if method else ''}{shlex.quote(url)}"
    if body is None:
        return command
    return f"{command} \\\n  -H 'Content-Type: application/json' \\\n  -d {shlex.quote(json_text(body))}"


def python(url: str, example: WorkedExample) -> str:
    lines = ["import json", "from urllib.request import Request, urlopen", ""]
    if example.config is None:
        lines.append(f"request = Request({json.dumps(url)})")
    else:
        lines += [
            f"config = {_laid_out(example.config, _python_scalar)}",
            "request = Request(",
            f"    {json.dumps(url)},",
            "    data=json.dumps(config).encode(),",
            '    headers={"Content-Type": "application/json"},',
            ")",
        ]
    return "\n".join([*lines, "with urlopen(request) as reply:", f'    print(json.load(reply)["{example.answer}"])'])


def json_text(value: object) -> str:
    return _laid_out(value, json.dumps)


def _python_scalar(value: object) -> str:
    return json.dumps(value) if isinstance(value, str) else repr(value)


def _laid_out(value: object, scalar: Callable[[object], str], indent: str = "") -> str:
    """On one line where that fits, and always for a list of numbers; else an entry a line."""
    if not isinstance(value, Mapping | list | tuple):
        return scalar(value)
    inner = indent + "  "
    if isinstance(value, Mapping):
        brackets, entries = "{}", [f"{scalar(key)}: {_laid_out(each, scalar, inner)}" for key, each in value.items()]
    else:
        brackets, entries = "[]", [_laid_out(each, scalar, inner) for each in value]
    line = brackets[0] + ", ".join(entries) + brackets[1]
    if "{" not in line or (indent and "\n" not in line and len(indent + line) <= _WIDTH):
        return line
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(entries) + f"\n{indent}{brackets[1]}"
