"""opmatrix drift: run every check that a project lists in opmatrix.toml, or in pyproject.toml under [tool.opmatrix].

An entry's keys are the options of the command that it stands for, so each command stays the only reader of its own.
"""

import contextlib
import io
import shlex
import sys
import tomllib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from opmatrix.cli.common import Status, UsageError, add_options, print_json, reported
from opmatrix.spelling import unknown

CHECKS = ("lint", "generate", "doxygen", "probe")
_FILES = ("opmatrix.toml", "pyproject.toml")
_POSITIONAL = {"generate": "language", "doxygen": "paths"}
# These would have a check write files, print otherwise, or pass without checking.
_NO_KEYS = ("check", "write", "diff", "json", "help", "learn", "export", "write-baseline", "depfile")
_WORDS = {Status.YES: "passed", Status.NO: "drifted", Status.BAD_INPUT: "could not run", Status.NO_DATA: "had no data"}
_WORST_FIRST = (Status.BAD_INPUT, Status.NO, Status.NO_DATA, Status.YES)


@dataclass(frozen=True)
class _Check:
    name: str
    words: list[str]
    arguments: Namespace


class _EntryParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.prog}: {message}")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"only these, of {', '.join(CHECKS)}")
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"default: the nearest {' or '.join(_FILES)}")
    parser.add_argument("--write", action="store_true", help="generate the files again, and correct the comments")
    add_options(parser, "json")


def run(arguments: Namespace) -> int:
    path = arguments.config or _nearest_config()
    if (config := _read_config(path)) is None:
        raise UsageError(f"{path} has no [tool.opmatrix] table")
    checks = list(_checks(config, str(path), arguments.write))
    for name in arguments.checks:
        if name not in CHECKS:
            raise UsageError(unknown("check", name, CHECKS))
        if not any(check.name == name for check in checks):
            raise UsageError(f"{path} lists no {name}")
    results = []
    with contextlib.chdir(path.absolute().parent):
        for check in (each for each in checks if each.name in (arguments.checks or CHECKS)):
            command, output = shlex.join(["opmatrix", check.name, *check.words]), io.StringIO()
            with contextlib.ExitStack() as redirections:
                if arguments.json:
                    redirections.enter_context(contextlib.redirect_stdout(output))
                    redirections.enter_context(contextlib.redirect_stderr(output))
                else:
                    print(f"$ {command}", flush=True)
                status = reported(check.name, check.arguments)
                sys.stdout.flush()
            if status not in _WORDS:
                return status
            results.append({"check": check.name, "command": command, "status": status, "output": output.getvalue()})
    by_status = {status: [each["check"] for each in results if each["status"] == status] for status in _WORST_FIRST}
    if arguments.json:
        print_json({"config": str(path), "checks": results})
    else:
        print("; ".join(f"{', '.join(map(str, names))} {_WORDS[s]}" for s, names in by_status.items() if names) + ".")
    return next(status for status, names in by_status.items() if names)


def _nearest_config() -> Path:
    for path in (folder / name for folder in (Path(), *Path.cwd().parents) for name in _FILES):
        if path.is_file() and _read_config(path) is not None:
            return path
    raise UsageError("found no opmatrix.toml, nor a pyproject.toml with [tool.opmatrix], here or in a folder above")


def _read_config(path: Path) -> dict[str, Any] | None:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}") from None
    tools = document.get("tool")
    if isinstance(tools, dict) and isinstance(table := tools.get("opmatrix"), dict):
        return table
    return None if path.name == "pyproject.toml" else document


def _checks(config: Mapping[str, Any], source: str, writes: bool) -> Iterator[_Check]:
    keys = ("matrix", "target", *CHECKS[1:])
    for key in config.keys() - keys:
        raise UsageError(f"{source}: {unknown('key', key, keys)}")
    if not isinstance(config.get("matrix"), str):
        raise UsageError(f'{source}: expected the path of a matrix, as in matrix = "support_matrix.yaml"')
    shared = {key: config[key] for key in ("matrix", "target") if key in config}
    entries: dict[str, list[dict[str, Any]]] = {}
    for name in CHECKS[1:]:
        listed = config.get(name, [])
        listed = [listed] if isinstance(listed, dict) else listed
        if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
            raise UsageError(f"{source}: expected `{name}` to be a table of options, or several as [[{name}]]")
        entries[name] = [shared | entry for entry in listed]
    others = (entry["matrix"] for listed in entries.values() for entry in listed)
    for matrix in dict.fromkeys(map(str, [config["matrix"], *others])):
        yield _parsed("lint", {"matrix": matrix}, [], source)
    modes = {"generate": [] if writes else ["--check"], "doxygen": ["--write" if writes else "--check"], "probe": []}
    for name, listed in entries.items():
        for entry in listed:
            if name == "generate" and entry.get("output", "-") == "-":
                raise UsageError(f"{source}: [[generate]] needs `output`, the file to keep up to date")
            yield _parsed(name, entry, modes[name], source)


def _parsed(name: str, entry: Mapping[str, Any], mode: list[str], source: str) -> _Check:
    parser = _EntryParser(prog=f"{source}: [[{name}]]", allow_abbrev=False)
    import_module(f"opmatrix.cli.{name}").add_arguments(parser)
    options = {word[2:]: action for action in parser._actions for word in action.option_strings if word[1] == "-"}
    keys = [*(key for key in options if key not in _NO_KEYS), *filter(None, [_POSITIONAL.get(name)])]
    positional: list[str] = []
    words = [*mode]
    for written, value in entry.items():
        if (key := written.replace("_", "-")) not in keys:
            parser.error(unknown("key", written, keys))
        values = value if isinstance(value, list) else [value]
        is_flag = key in options and options[key].nargs == 0
        if is_flag and not isinstance(value, bool):
            parser.error(f"`{written}` takes true or false")
        if not is_flag and not all(type(each) in (str, int, float) for each in values):
            parser.error(f"`{written}` takes a text or a number, or a list of them")
        if key not in options:
            positional = [f"./{each}" if str(each).startswith("-") else str(each) for each in values]
        elif is_flag:
            words += [f"--{key}"] * value
        else:
            words += [f"--{key}", *map(str, values)] if isinstance(value, list) else [f"--{key}={value}"]
    return _Check(name, positional + words, parser.parse_args(positional + words))
