"""The adapters that ship with opmatrix. Each may run in another Python environment, so nothing heavy is imported."""

import subprocess
from pathlib import Path
from typing import NamedTuple

import opmatrix

# Last on the path, so that the other environment's own libraries are the ones that load.
_START = (
    "import importlib, sys; sys.path.append(sys.argv[1]); "
    "importlib.import_module('opmatrix.probe.adapters.' + sys.argv[2]).main(*sys.argv[3:])"
)


class _Library(NamedTuple):
    """`variants` gives the target of each, less its release; the first is the default. An `open` one has any others.

    `learnt_up_to` is the most elements of a tensor in learning, for a library that is slow on large ones.
    """

    variants: dict[str, str]
    open: bool = False
    learnt_up_to: int | None = None


# Each is a module here, whose `main(variant, *flags)` serves, or with `--version` prints the release.
LIBRARIES = {
    "onnxruntime": _Library({"CPU": "onnxruntime", "WebGPU": "onnxruntime-webgpu"}, open=True),
    "litert": _Library({"cpu": "litert", "xnnpack": "litert-xnnpack", "gpu": "litert-gpu"}),
    "vela": _Library({name: name for name in ("ethos-u55", "ethos-u65", "ethos-u85")}, learnt_up_to=4096),
}


class Shipped(NamedTuple):
    """`target` names what is installed, and `like` the catalogue's targets that are nearest to it."""

    command: tuple[str, ...]
    target: str
    like: str
    version: str
    learnt_up_to: int | None


def shipped(name: str, python: str) -> Shipped | None:
    """For `LIBRARY[:VARIANT]` as `python` has it installed, or None if no such adapter ships. Raises AdapterError."""
    from opmatrix.probe.adapter import AdapterError

    library, _, variant = name.partition(":")
    if library not in LIBRARIES:
        return None
    variants, is_open, learnt_up_to = LIBRARIES[library]
    variant = next((each for each in variants if variant.lower() in ("", each.lower())), variant)
    if variant not in variants and not is_open:
        raise AdapterError(f"the adapter {library} has no variant {variant!r}; it has {', '.join(variants)}")
    command = (python, "-P", "-c", _START, str(Path(opmatrix.__file__).parent.parent), library, variant)
    try:
        answer = subprocess.run([*command, "--version"], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise AdapterError(f"{python} cannot be started: {error.strerror}") from None
    if answer.returncode:
        cause = answer.stderr.strip().rpartition("\n")[2]
        advice = f"; install opmatrix[{library}] there" if cause.startswith("ModuleNotFoundError") else ""
        raise AdapterError(f"the adapter {name} does not start in {python}: {cause}{advice}")
    version = answer.stdout.split()[-1]
    release = ".".join(version.split(".")[:2])
    family = variants.get(variant, f"{library}-{variant.lower()}")
    return Shipped(command, f"{family}-{release}", variants.get(variant, library), version, learnt_up_to)
