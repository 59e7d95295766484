"""The folder of `serve --models`, whose files are served by name."""

import hashlib
import os
from pathlib import Path

from opmatrix.formats.model_file import MODEL_SUFFIXES

_SUFFIXES = (*MODEL_SUFFIXES, ".tar")


class ModelFolder:
    """It is looked at for each request, so files may come, go and change while the server runs."""

    def __init__(self, path: Path | None) -> None:
        self._path = path and path.absolute()

    def find(self, name: str) -> Path | None:
        """By a file's name, with or without its suffix."""
        if not self._path or name.startswith(".") or "/" in name:
            return None
        names = [name] * name.lower().endswith(_SUFFIXES) + [name + suffix for suffix in _SUFFIXES]
        return next((self._path / each for each in names if os.path.isfile(self._path / each)), None)

    def names(self) -> list[str]:
        files = sorted(os.listdir(self._path)) if self._path and self._path.is_dir() else []
        return [self.name_of(path) for each in files if (path := self.find(each)) and path.name == each]

    def name_of(self, path: Path) -> str:
        """Without its suffix, unless that would mean another file."""
        return path.stem if self.find(path.stem) == path else path.name


def id_of(path: Path) -> str:
    """It changes with the file, which need not be read for it. Raises OSError."""
    status = path.stat()
    return hashlib.sha256(f"{path.name!r} {status.st_size} {status.st_mtime_ns}".encode()).hexdigest()
