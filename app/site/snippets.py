"""Requests, written out to be pasted into a shell or a Python file."""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_WIDTH = 92
_KEY = "OPMATRIX_API_KEY"


@dataclass(frozen=True, slots=True)
class WorkedExample:
    """A request that succeeds. `path` starts at the server's root; without a `config` it is a GET.

    `answer` is the part of the reply worth printing.
    """

    path: str
    config: dict[str, Any] | None
    answer: str


@dataclass(frozen=True, slots=True)
class Server:
    """`url` ends in a slash. The paths that start as one of `guarded` need its API key."""

    url: str
    guarded: tuple[str, ...] = ()

    def needs_key(self, path: str) -> bool:
        return f"/{path}".startswith(self.guarded)


def curl(server: Server, path: str, body: object = None, method: str = "") -> str:
    parts = [f"curl -sS {f'-X {method} ' if method else ''}{shlex.quote(server.url + path)}"]
    parts += [f'-H "Authorization: Bearer ${_KEY}"'] * server.needs_key(path)
    if body is not None:
        parts += ["-H 'Content-Type: application/json'", f"-d {shlex.quote(json_text(body))}"]
    return " \\\n  ".join(parts)


def python(server: Server, example: WorkedExample) -> str:
    url, is_keyed = server.url + example.path, server.needs_key(example.path)
    key = f''', "Authorization": f"Bearer {{os.environ['{_KEY}']}}"''' * is_keyed
    lines = ["import json", *["import os"] * is_keyed, "from urllib.request import Request, urlopen", ""]
    if example.config is None:
        lines.append(f"request = Request({json.dumps(url)})")
    else:
        lines += [
            f"config = {_laid_out(example.config, _python_scalar)}",
            "request = Request(",
            f"    {json.dumps(url)},",
            "    data=json.dumps(config).encode(),",
            f'    headers={{"Content-Type": "application/json"{key}}},',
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
