"""A matrix's files as plain data that may be changed, and how they are written out."""

import os
import pathlib
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from opmatrix.matrix.document import Path
from opmatrix.matrix.files import CATALOGUE, MatrixFiles
from opmatrix.matrix.spec import as_list
from opmatrix.matrix.vocabulary import Vocabulary
from opmatrix.probe.learn.yaml_edits import rewritten

Entry = dict[str, Any]


class Draft:
    """`data` has each file's content, with no part shared, so that a change to an anchor leaves its aliases alone."""

    def __init__(self, files: MatrixFiles, data: list[Entry] | None = None) -> None:
        self._files = files
        self.data: list[Entry] = msgspec.msgpack.decode(
            msgspec.msgpack.encode(data or [each.document.data for each in files])
        )

    def copy(self) -> "Draft":
        return Draft(self._files, self.data)

    @property
    def is_changed(self) -> bool:
        return self.data != [each.document.data for each in self._files]

    def at(self, path: Path) -> Any:
        found: Any = self.data
        for step in path:
            found = found[step]
        return found

    def target(self, name: str) -> Entry:
        """Its entry, which a matrix with only the unstated `default` gains."""
        declaring = next((file for file in self.data if name in file.get("targets", {})), None)
        if declaring is None:
            declaring = self.data[0]
            put(declaring, "targets", {name: None} | declaring.get("targets", {}), ("format", "dialect", "include"))
        entry: Entry = declaring["targets"][name] or {}
        declaring["targets"][name] = entry
        return entry

    def write(self, output: pathlib.Path) -> list[pathlib.Path]:
        """An included file that has changed goes beside `output`, or is replaced if that is the root itself.

        Gives the files that were written, the root last.
        """
        files, root = self._files, self._files[0].location
        is_in_place = bool(root and output.exists() and output.samefile(root))
        places: dict[pathlib.Path, pathlib.Path] = {}
        texts: dict[pathlib.Path, str] = {}
        for number, file in reversed(list(enumerate(files))):
            location, data = file.location or output, dict(self.data[number])
            stays = is_in_place and location.parent != CATALOGUE
            name = location.name.removeprefix(f"{root.stem}." if root else "")
            place = output if not number else location if stays else output.with_name(f"{output.stem}.{name}")
            stated = as_list(data.get("include", []))
            is_changed = data != file.document.data or any(_included(location, each) in places for each in stated)
            if number and not is_changed:
                continue
            names = [_renamed(each, location, place, places) for each in stated]
            if names != stated:
                data["include"] = names if isinstance(data["include"], list) else names[0]
            text = file.document.content.decode()
            texts[place] = text if text and data == file.document.data else rewritten(text, data)
            if not stays:
                places[location.resolve()] = place
        return [place for place, text in texts.items() if _replace(place, text.encode())]


def put(entry: Entry, key: str, value: Any, after: Iterable[str]) -> None:
    """Sets a key. A new one follows the last of `after` that is there."""
    keys = list(entry)
    entry[key] = value
    if key not in keys:
        for later in keys[max((keys.index(each) + 1 for each in after if each in keys), default=0) :]:
            entry[later] = entry.pop(later)


def exclusion(stated: Entry, target: str, holds_for: Sequence[str], vocabulary: Vocabulary) -> None:
    """Takes one target out of those that a row or rule holds for. Those like it keep it."""
    if heirs(target, holds_for, vocabulary):
        stated["only"] = _names([each for each in holds_for if each != target])
    if "only" in stated and target in (only := as_list(stated["only"])) and len(only) > 1:
        stated["only"] = _names([each for each in only if each != target])
    else:
        stated["except"] = _names([*as_list(stated.get("except", [])), target])


def scope(target: str, reach: Sequence[str], vocabulary: Vocabulary) -> Entry:
    """The keys that hold a new row or rule to one target, where it would otherwise hold for `reach`."""
    others = [each for each in reach if target not in vocabulary.likeness[each]]
    later = heirs(target, list(vocabulary.targets), vocabulary)
    return ({"only": target} if others or target not in reach else {}) | ({"except": _names(later)} if later else {})


def heirs(target: str, among: Sequence[str], vocabulary: Vocabulary) -> list[str]:
    return [each for each in among if vocabulary.targets[each].like == target]


def _names(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


def _included(includer: pathlib.Path, name: str) -> pathlib.Path:
    beside = (includer.resolve() if includer.is_symlink() else includer).parent / name
    return (beside if beside.is_file() else CATALOGUE.parent / name).resolve()


def _renamed(name: str, old: pathlib.Path, new: pathlib.Path, places: dict[pathlib.Path, pathlib.Path]) -> str:
    """What a file that moves from `old` to `new` calls one that it includes."""
    wanted = _included(old, name)
    wanted = places.get(wanted, wanted).resolve()
    for spelling in (name, f"catalogue/{wanted.name}"):
        if _included(new, spelling) == wanted:
            return spelling
    return os.path.relpath(wanted, new.resolve().parent)


def _replace(place: pathlib.Path, content: bytes) -> bool:
    """Whole or not at all. Says whether the file differs from what was there."""
    place = place.resolve()
    if place.is_file() and place.read_bytes() == content:
        return False
    with tempfile.TemporaryDirectory(dir=place.parent, prefix=".opmatrix-") as folder:
        (fresh := pathlib.Path(folder, place.name)).write_bytes(content)
        if place.exists():
            shutil.copymode(place, fresh)
        fresh.replace(place)
    return True
