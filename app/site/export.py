"""Writes a site into a folder without harming what else is there."""

from collections.abc import Mapping
from pathlib import Path

from opmatrix.site.templating import SIGNATURE

_PAGE_PATTERNS = ("operators/*", "targets/*/index", "targets/*/operators/*", "compare/*/*")


def foreign_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """The files that writing would replace although opmatrix did not write them."""
    return [path for name in files if (path := folder / name).exists() and not _is_generated(path)]


def write_site(folder: Path, files: Mapping[str, bytes], extension: str) -> list[Path]:
    """Also removes, and returns, the pages of operators and targets that the matrix no longer has."""
    paths = {folder / name: content for name, content in files.items()}
    found = (path for pattern in _PAGE_PATTERNS for path in folder.glob(pattern + extension))
    stale = sorted(path for path in found if path not in paths and _is_generated(path))
    for path in stale:
        path.unlink()
    for parent in {path.parent for path in paths}:
        parent.mkdir(parents=True, exist_ok=True)
    for path, content in paths.items():
        path.write_bytes(content)
    return stale


def _is_generated(path: Path) -> bool:
    return path.is_file() and SIGNATURE.encode() in path.read_bytes()
