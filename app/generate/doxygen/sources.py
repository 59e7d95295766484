"""Finds, reads and replaces source files, keeping every byte that is not edited."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

SUFFIXES = (
    ".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".c", ".cc", ".cpp", ".cxx", ".c++",
    ".cl", ".clh", ".cu", ".cuh", ".hip", ".dox",
)  # fmt: skip
MAX_BYTES = 32 << 20


def find_sources(paths: Iterable[Path]) -> list[Path]:
    """Files as named, and the sources under folders, but for hidden ones. Each file comes once."""
    found: dict[str, Path] = {}
    for path in paths:
        for file in _under(path) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _under(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(root, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        sources = (Path(folder, name) for name in sorted(names) if name.lower().endswith(SUFFIXES))
        yield from filter(Path.is_file, sources)


def read_source(path: Path) -> str:
    """Bytes that are not UTF-8 come through as surrogates, and are written back as they were."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise OSError(f"{path} is over the limit of {MAX_BYTES} bytes")
    if b"\0" in content:
        raise OSError(f"{path} is binary or UTF-16; expected UTF-8 or a one-byte encoding")
    return content.decode(errors="surrogateescape")


def replace_source(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, never a part. A link stays a link, and the mode is kept."""
    real = path.resolve()
    with tempfile.TemporaryDirectory(dir=real.parent, prefix=".opmatrix-") as folder:
        draft = Path(folder, real.name)
        with draft.open("wb") as file:
            file.write(text.encode(errors="surrogateescape"))
            file.flush()
            os.fsync(file.fileno())
        shutil.copymode(real, draft)
        draft.replace(real)
