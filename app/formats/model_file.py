"""A model's bytes, with the files that hold its external data: beside it in a folder, or with it in a tar archive."""

import mmap
import os
import posixpath
import stat
import sys
import tarfile
from collections.abc import Mapping
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from opmatrix.formats.errors import ModelError

Content = bytes | memoryview

MODEL_SUFFIXES = (".onnx", ".tflite")
_MOST_MEMBERS = 100_000
# Each mapping keeps a descriptor open, and some models have a file for each tensor.
_LEAST_MAPPED_BYTES = 1 << 20


class DataFiles:
    """The files that come with a model, by the `location` that it gives them. With a model's bytes alone, none."""

    absence = (
        "which did not come with the model; give the model by its path, or send both as one archive, "
        "as from `tar ch model.onnx model.onnx.data`"
    )

    def __init__(self) -> None:
        self.opened: dict[str, memoryview | None] = {}
        # In the smallest tensor that has been looked for.
        self.fewest_values = sys.maxsize

    def content(self, location: str) -> memoryview | None:
        """None if there is no such file. Raises ModelError for a location that leaves the model's folder."""
        if location not in self.opened:
            path = PureWindowsPath(location)
            if not path.parts or path.anchor or ".." in path.parts or "\0" in location:
                raise _outside(location)
            self.opened[location] = self._open(plain_location(location))
        return self.opened[location]

    @property
    def size(self) -> int:
        return sum({plain_location(name): len(each) for name, each in self.opened.items() if each}.values())

    def require_unchanged(self) -> None:
        """Raises ModelError if the bytes that `content` gave may no longer be the file's."""

    def _open(self, location: str) -> memoryview | None:
        return None


class ModelFile(NamedTuple):
    content: Content
    data: DataFiles

    @classmethod
    def at(cls, path: Path) -> "ModelFile":
        """Raises OSError or ModelError."""
        folder = _Folder(path)
        if path.suffix.lower() == ".tar" and path.is_file():
            return cls.of(folder.mapped(path), folder)
        file = cls.of(path.read_bytes())
        return file if isinstance(file.data, _Archive) else file._replace(data=folder)

    @classmethod
    def of(cls, content: Content, source: DataFiles | None = None) -> "ModelFile":
        """From a model's bytes, or an archive's, which `source` has mapped if it is given. Raises ModelError."""
        try:
            tarfile.TarInfo.frombuf(bytes(content[: tarfile.BLOCKSIZE]), "utf-8", "replace")
        except tarfile.HeaderError:
            return cls(content, DataFiles())
        archive = _Archive(memoryview(content), source or DataFiles())
        return cls(archive.model, archive)


def plain_location(location: str) -> str:
    return "/".join(PureWindowsPath(location).parts)


def archived(members: Mapping[str, Content]) -> list[Content]:
    """The parts of a tar archive. The same files always give the same bytes."""
    parts: list[Content] = []
    for name, content in members.items():
        (member := tarfile.TarInfo(name)).size = len(content)
        parts += [member.tobuf(), memoryview(content), bytes(-len(content) % tarfile.BLOCKSIZE)]
    return [*parts, bytes(2 * tarfile.BLOCKSIZE)]


class _Folder(DataFiles):
    absence = "which is not in the model's folder"

    def __init__(self, model: Path) -> None:
        super().__init__()
        self._model, self._mapped = model.absolute(), dict[Path, os.stat_result]()

    def mapped(self, path: Path) -> memoryview:
        with path.open("rb") as file:
            if (status := os.fstat(file.fileno())).st_size < _LEAST_MAPPED_BYTES:
                return memoryview(file.read())
            self._mapped[path.absolute()] = status
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def require_unchanged(self) -> None:
        """A mapping outlives a file that is removed or replaced, but follows one that is written over."""
        for path, then in list(self._mapped.items()):
            try:
                now = path.stat()
            except OSError:
                continue
            if os.path.samestat(now, then) and (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns):
                raise ModelError(f"{path.name} was written over after the model was loaded; load the model again")

    def _open(self, location: str) -> memoryview | None:
        """A model that is a link may have its data beside the link, or beside the file itself."""
        real_model = Path(os.path.realpath(self._model))
        for folder in (Path(os.path.realpath(self._model.parent)), real_model.parent):
            if not os.path.lexists(folder / location):
                continue
            real = Path(os.path.realpath(folder / location))
            if not real.is_relative_to(folder) and not _is_cached_with(real_model, folder, real):
                raise _outside(location)
            try:
                if stat.S_ISREG(real.stat().st_mode):
                    return self.mapped(real)
            except FileNotFoundError:
                continue
            except OSError as error:
                raise ModelError(f"its external data {location[:200]!r} cannot be read: {error.strerror}") from None
        return None


def _is_cached_with(real_model: Path, folder: Path, real_data: Path) -> bool:
    """Hugging Face's cache keeps one repository's files in `blobs`, and only links to them in `snapshots`."""
    blobs = real_model.parent
    return blobs.name == "blobs" and real_data.parent == blobs and folder.is_relative_to(blobs.parent / "snapshots")


class _Archive(DataFiles):
    """Nothing is unpacked: each file is a stretch of the archive's own bytes."""

    absence = "which is not in the archive (tar stores only a link's name, unless it is given -h)"

    def __init__(self, content: memoryview, source: DataFiles) -> None:
        super().__init__()
        self._source, self._members = source, dict[str, memoryview]()
        try:
            reader: Any = _Reader(content)
            with tarfile.open(fileobj=reader, mode="r:") as archive:
                members = list(islice(archive, _MOST_MEMBERS + 1))
        except (tarfile.TarError, ValueError, OverflowError, RecursionError) as error:
            raise ModelError(f"the archive is damaged or truncated: {error}") from None
        if len(members) > _MOST_MEMBERS:
            raise ModelError(f"the archive has more than {_MOST_MEMBERS} files")
        for each in members:
            if each.isfile() and not each.issparse():
                self._members[posixpath.normpath(each.name)] = content[each.offset_data :][: each.size]
        # The tar of macOS adds a `._` file for each.
        models = [name for name in self._members if name.lower().endswith(MODEL_SUFFIXES) and "/._" not in f"/{name}"]
        if len(models) != 1:
            raise ModelError(f"the archive holds {len(models)} .onnx or .tflite files; expected one, and its data")
        self.model, self._folder = self._members[models[0]], posixpath.dirname(models[0])

    def require_unchanged(self) -> None:
        self._source.require_unchanged()

    def _open(self, location: str) -> memoryview | None:
        return self._members.get(posixpath.join(self._folder, location))


class _Reader:
    """BytesIO would copy the bytes."""

    def __init__(self, content: memoryview) -> None:
        self._content, self._at = content, 0

    def read(self, size: int) -> bytes:
        piece = bytes(self._content[self._at : self._at + size])
        self._at += len(piece)
        return piece

    def seek(self, at: int) -> None:
        self._at = at

    def tell(self) -> int:
        return self._at


def _outside(location: str) -> ModelError:
    return ModelError(
        f"its external data {location[:200]!r} lies outside the model's folder, and is not opened; "
        "put the file itself beside the model"
    )
