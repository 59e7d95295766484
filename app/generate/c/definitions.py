"""A pool of top-level definitions, of which a header gets only those that it uses, each before its first use.

In their text, `$name` and `$NAME` are names that take the header's prefix, and what stands between `$<` and `$>` is
only for messages. A user's `$` is always escaped. In the .h files, a blank line ends a definition.
"""

import re
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

from opmatrix.generate.c.names import Names
from opmatrix.matrix import tree

FOLDER = Path(__file__).parent
# Stands for a definition's own name, where that is chosen by `Definitions.shared`.
OWN_NAME = "$_"

_NAME = re.compile(r"(?<!\\)\$(\w+)")
_FOR_MESSAGES = re.compile(r"(?<!\\)\$<(.*?)(?<!\\)\$>", re.DOTALL)
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_DEFINED = re.compile(
    r"^(?:\} |typedef .* )(\$\w+);|^static (?:inline|const) .*?(\$\w+)(?:\(|\[\]| =)|^#define (\$\w+)", re.MULTILINE
)
_SCALARS = {
    tree.INT: ("int", "int64_t"), tree.FLOAT: ("real", "double"), tree.BOOL: ("bool", "bool"),
    tree.CHOICE: ("choice", "$choice"), tree.DTYPE: ("dtype", "$dtype"), tree.STRING: ("string", "$string"),
    tree.OPAQUE: ("string", "$string"), tree.TENSOR: ("tensor", "const $tensor *"),
}  # fmt: skip


class Definitions:
    def __init__(self, files: Iterable[Path], messages: bool) -> None:
        self.messages = messages
        self._texts: dict[str, str] = {}
        self._shared: dict[str, str] = {}
        self._types: set[tree.Type] = {tree.TENSOR, tree.TENSORS}
        self._templates = {
            name: (FOLDER / f"{name}.h").read_text(encoding="utf-8") for name in ("any_type", "any_list")
        }
        for type_ in (*_SCALARS, tree.INTS, tree.INT_LISTS, tree.FLOATS):
            self.type_name(type_)
        for path in files:
            self._add_all(path.read_text(encoding="utf-8"))
        self._names = Names(self._texts)

    def name(self, wanted: str, thing: Hashable = None) -> str:
        """A name of the whole header, for something of the matrix."""
        return self._names(f"${re.sub(r'[.-]', '_', wanted)}", (wanted, thing))

    def add(self, text: str) -> str:
        """Gives its name. A later definition replaces an earlier one."""
        text = _FOR_MESSAGES.sub(r"\1" * self.messages, text)
        text = "".join(f"{line}\n" for line in text.splitlines() if line.strip() or not line)
        code = _COMMENT.sub("", text)
        found = _DEFINED.search(code)
        assert found, text
        name = next(filter(None, found.groups()))
        enumerators = re.findall(r"\$[A-Z]\w*", code) if code.lstrip().startswith("typedef enum") else []
        self._texts |= dict.fromkeys([name, *enumerators], text)
        return name

    def shared(self, hint: str, text: str) -> str:
        """Adds a definition unless it is there, as the same rule often is in another operator. Gives its name."""
        if text not in self._shared:
            # No name of the library or of an operator has a number after its first word.
            self._shared[text] = name = self.name(f"n{len(self._shared)}_{hint}", text)
            self.add(re.sub(r"(?<!\\)\$_\b", name, text))
        return self._shared[text]

    def type_name(self, type_: tree.Type) -> str:
        """What the names of a type's functions start with. They are defined from now on."""
        item = type_.item and self.type_name(type_.item)
        name = f"{item}{'_list' if type_.item.item else 's'}" if type_.item else _SCALARS[type_][0]
        if type_ not in self._types:
            self._types.add(type_)
            c_type, is_view = self.c_type(type_), type_.item or name == "string"
            words = {"NAME": name, "Type": c_type, "ZERO": "{NULL, 0}" if is_view else f"({c_type})0"}
            self._add_all(self._templates["any_type"], words)
            if type_.item:
                words = {"LIST": name, "ITEM": str(item), "Item": self.c_type(type_.item)}
                self._add_all(self._templates["any_list"], words)
        return name

    def c_type(self, type_: tree.Type) -> str:
        return f"${self.type_name(type_)}" if type_.item else _SCALARS[type_][1]

    def declaration(self, type_: tree.Type, name: str) -> str:
        return f"{self.c_type(type_)} {name}".replace("* ", "*")

    def source(self, roots: Iterable[str], prefix: str) -> str:
        emitted: dict[str, None] = {}
        reached: set[str] = set()

        def emit(name: str) -> None:
            # $COLD is defined around them all.
            if name != "$COLD" and (text := self._texts[name]) not in reached:
                reached.add(text)
                for used in _NAME.findall(_COMMENT.sub("", re.sub(r'"(?:\\.|[^"\\\n])*"', "", text))):
                    emit(f"${used}")
                emitted[text] = None

        for root in roots:
            emit(root)
        return prefixed("\n".join(emitted), prefix)

    def _add_all(self, text: str, words: Mapping[str, str] | None = None) -> None:
        for word, meaning in (words or {}).items():
            text = text.replace(word, meaning)
        for part in text.split("\n\n"):
            if _COMMENT.sub("", part).strip():
                self.add(part)


def prefixed(text: str, prefix: str) -> str:
    return _NAME.sub(lambda found: f"{prefix.upper() if found[1][0].isupper() else prefix}_{found[1]}", text)


def function_text(result: str, name: str, parameters: Iterable[str], body: Iterable[str]) -> str:
    head = f"static inline {result} {name}({', '.join(parameters) or 'void'}) {{".replace("* $", "*$")
    return "\n".join([head, *(f"    {line}" if line else "" for line in body), "}"])
