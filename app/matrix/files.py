"""A matrix's root file and those that it includes. A path into them starts with the number of its file."""

import hashlib
import pathlib
from dataclasses import dataclass, field
from typing import Any

from opmatrix.matrix.document import MAX_BYTES, Document, MatrixError, Path, Place, read_document
from opmatrix.matrix.spec import MatrixSpec, as_list, read_spec

MAX_FILES = 64
CATALOGUE = pathlib.Path(__file__).parent.parent / "catalogue"
# A shipped file in a dialect starts with these, so that the rest need not be read until one of its targets is asked.
_HEAD = ("format", "dialect", "targets")


@dataclass(frozen=True, slots=True)
class File:
    """`location` is None for text that came from no file, and `includer` for the root."""

    document: Document
    spec: MatrixSpec
    location: pathlib.Path | None
    includer: int | None


@dataclass(frozen=True, slots=True)
class LibraryFile:
    """An included file in another dialect. It is the root of a matrix of its own, which shares no names."""

    location: pathlib.Path
    content: bytes
    above: tuple[pathlib.Path, ...]
    targets: tuple[str, ...]
    path: Path
    head: MatrixSpec = field(compare=False)

    @property
    def is_shipped(self) -> bool:
        return self.location.parent == CATALOGUE

    def read(self) -> "MatrixFiles":
        return MatrixFiles(read_document(self.content, str(self.location)), self.location, self.above)


def read_file(location: pathlib.Path) -> bytes:
    """No more than it takes to see that the file is too large."""
    with location.open("rb") as file:
        return file.read(MAX_BYTES + 1)


class MatrixFiles(list[File]):
    """The root, and then depth first each included file of its dialect, once."""

    def __init__(self, root: Document, location: pathlib.Path | None, above: tuple[pathlib.Path, ...] = ()) -> None:
        super().__init__()
        self.libraries: list[LibraryFile] = []
        self._add(root, location, None, above)

    @property
    def locations(self) -> list[pathlib.Path | None]:
        return [*(file.location for file in self), *(file.location for file in self.libraries)]

    @property
    def digest(self) -> str:
        root, *included = (file.document.content for file in self)
        return hashlib.sha256(root + b"".join(hashlib.sha256(each).digest() for each in included)).hexdigest()

    def place(self, path: Path) -> Place:
        return self[int(path[0])].document.place(path[1:])

    def error(self, path: Path, problem: str) -> MatrixError:
        return self[int(path[0])].document.error(path[1:], problem)

    def entries(self, section: str) -> list[tuple[str, Path, Any]]:
        """Of every file in turn."""
        return [
            (name, (number, section, name), stated)
            for number, file in enumerate(self)
            for name, stated in getattr(file.spec, section).items()
        ]

    def definitions(self, section: str) -> dict[str, tuple[Path, Any]]:
        """The files share their names, so only one may define each."""
        found: dict[str, tuple[Path, Any]] = {}
        for name, path, stated in self.entries(section):
            if name in found:
                raise self.error(path, f"{name!r} is already defined at {self.place(found[name][0])}")
            found[name] = path, stated
        return found

    def _add(
        self, document: Document, location: pathlib.Path | None, includer: int | None, above: tuple[pathlib.Path, ...]
    ) -> None:
        number, spec = len(self), read_spec(document, includer is not None)
        self.append(File(document, spec, location, includer))
        above += (location.resolve(),) if location else ()
        for index, name in enumerate(dict.fromkeys(as_list(spec.include))):
            at = (number, "include", index)
            try:
                found = self._located(name, location, at)
                if found.resolve() in above:
                    raise self.error(at, f"{name!r} includes this file in turn, which makes a cycle")
                if any(each and found.samefile(each) for each in self.locations):
                    continue
                content = read_file(found)
            except OSError as error:
                raise self.error(at, f"cannot include {name[:200]!r}: {error.strerror}") from None
            size = sum(len(file.document.content) for file in self) + sum(len(each.content) for each in self.libraries)
            if len(self.locations) == MAX_FILES or len(content) + size > MAX_BYTES:
                raise self.error(at, f"the matrix is over the limit of {MAX_FILES} files or {MAX_BYTES} bytes")
            included = read_document(content, str(found), head=_HEAD) if found.parent == CATALOGUE else None
            if included is None or not self._is_library(included) or "targets" not in included.data:
                included = read_document(content, str(found), self[-1].document.nodes)
            if not self._is_library(included):
                self._add(included, found, number, above)
                continue
            if spec.dialect:
                raise self.error(at, f"a file in the dialect {spec.dialect} can include only others in it")
            if not (head := read_spec(included, True)).targets:
                raise included.error((), "a file in another dialect than its includer's needs `targets`")
            self.libraries.append(LibraryFile(found, content, above, tuple(head.targets), at, head))

    def _is_library(self, document: Document) -> bool:
        return isinstance(document.data, dict) and document.data.get("dialect") != self[0].spec.dialect

    def _located(self, name: str, location: pathlib.Path | None, at: Path) -> pathlib.Path:
        """Beside the file that names it, or else in our catalogue, so that a copy of our root works anywhere."""
        beside = location and (location.resolve() if location.is_symlink() else location).parent / name
        if beside and beside.is_file():
            return beside
        if shipped := {f"catalogue/{each.name}": each for each in CATALOGUE.iterdir()}.get(name):
            return shipped
        cause = f"there is no file {beside}" if beside else "a matrix that is no file can include only our catalogue"
        raise self.error(at, f"cannot include {name[:200]!r}: {cause}")
