"""Writes a fixed model, and never over the original."""

import os
from pathlib import Path

from opmatrix.formats.model_file import ModelFile, plain_location
from opmatrix.rewriting.result import FixedModel
from opmatrix.validation.errors import ConfigError


def require_writable(output: Path, source: Path | None) -> None:
    """Raises ConfigError, before the work is done."""
    if output.is_dir() or not output.resolve().parent.is_dir():
        raise ConfigError("output", f"{output} is not a file in a folder that exists")
    if source and output.exists() and output.samefile(source):
        raise ConfigError("output", f"{output} is the model itself, which is never replaced; name another file")


def save(fixed: FixedModel, output: Path, file: ModelFile, source: Path | None) -> None:
    """Raises ConfigError. An .onnx file finds its external data by paths from its own folder."""
    if fixed.format == "onnx":
        from opmatrix.formats.onnx_writer import external_files

        for name in external_files(fixed.content):
            if (data := file.data.content(name)) is not None:
                _require_beside(output, name, data, source)
    _write_atomically(output, fixed.content)


def _require_beside(output: Path, name: str, data: memoryview, source: Path | None) -> None:
    found, own = output.parent / plain_location(name), source and source.parent / plain_location(name)
    if output.exists() and any(each and each.exists() and each.samefile(output) for each in (found, own)):
        raise ConfigError("output", f"{output} holds the model's weights; name another file")
    if not found.is_file() or not ((own and own.exists() and own.samefile(found)) or found.read_bytes() == data):
        problem = (
            f"the model's weights lie in {name!r}; write it to their folder, or first copy them to {output.parent}"
        )
        raise ConfigError("output", problem)


def _write_atomically(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one. A link stays a link, and a device or a pipe is only written to."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)
        return
    path = path.resolve()
    temporary = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
