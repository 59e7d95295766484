"""What all the operators of a header share: its enums, limits and constants."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

from opmatrix.generate.c.definitions import FOLDER, OWN_NAME, Definitions, function_text
from opmatrix.generate.c.names import string_literal
from opmatrix.matrix import bounds, tree
from opmatrix.matrix.attributes import FLOAT32_MAX, MAX_LIST_LENGTH
from opmatrix.matrix.model import Matrix, RuleOutcome
from opmatrix.matrix.schedule import UNDECIDED
from opmatrix.validation.source import Lines

_LIBRARY = [FOLDER / f"{name}.h" for name in ("language", "tensors", "steps", "messages")]
_PRAGMAS = """\
#if defined(__GNUC__)
#define $COLD __attribute__((cold))
#pragma GCC diagnostic push
/* Rules are written out as they are stated, so one may be true for every value, or read less than it is given. */
{every}
#if !defined(__clang__)
{gcc}
#endif
#if defined(__cplusplus)
{cpp}
#endif
#else
#define $COLD
#endif
"""
_IGNORED = {
    "every": "tautological-compare float-equal strict-overflow unused-function unused-variable overlength-strings",
    "gcc": "logical-op",
    "cpp": "old-style-cast zero-as-null-pointer-constant",
}
OPENING = _PRAGMAS.format_map(
    {
        compiler: "\n".join(f'#pragma GCC diagnostic ignored "-W{name}"' for name in names.split())
        for compiler, names in _IGNORED.items()
    }
)
CLOSING = "#if defined(__GNUC__)\n#pragma GCC diagnostic pop\n#endif\n#undef $COLD\n"


class Vocabulary(Definitions):
    """`rules` and `capabilities` grow as the operators are written, and `finish` then defines them."""

    def __init__(self, matrix: Matrix, target: str, platform: Path, prefix: str, messages: bool) -> None:
        super().__init__([*_LIBRARY, platform], messages)
        self.matrix, self.target, self.prefix = matrix, target, prefix
        self.operators = [operator for operator in matrix.operators.values() if target in operator.rows]
        attributes = (each for operator in matrix.operators.values() for each in operator.attrs.values())
        self.choices = {name: self._enumerator("CHOICE", name) for each in attributes for name in each.choices}
        self.data_types = {name: self._enumerator("TYPE", name) for name in matrix.data_types}
        self.outcomes = {name: self._enumerator("OUTCOME", name) for name in (*get_args(RuleOutcome), UNDECIDED)}
        self.rules = {name: self._enumerator("RULE", name) for name in ("config", "types", "capabilities")}
        self.capabilities: dict[str, int] = {}

    def rule(self, name: str) -> str:
        return self.rules.setdefault(name, self._enumerator("RULE", name))

    def outcome(self, name: str) -> str:
        return self.outcomes[name] if name else "$NO_OUTCOME"

    def capability(self, name: str) -> int:
        return self.capabilities.setdefault(name, len(self.capabilities))

    def data_type(self, name: str | None) -> str:
        return self.data_types[name] if name else "$NO_TYPE"

    def initializer(self, type_: tree.Type, value: object) -> str:
        """A number, a truth value, a text, or a tuple of such, as it may stand in a static variable."""
        if isinstance(value, tuple) and type_.item:
            items = [self.initializer(type_.item, item) for item in value]
            return f"{{{self.array('items', f'const {self.c_type(type_.item)}', items)}, {len(items)}}}"
        if not isinstance(value, str):
            return number_literal(value)
        if type_ in (tree.STRING, tree.OPAQUE):
            return f"{{{string_literal(value)}, {len(value.encode())}}}"
        return self.choices[value] if type_ == tree.CHOICE else self.data_types[value]

    def array(self, hint: str, item: str, items: Sequence[str]) -> str:
        """The name of a static array, or NULL, since C has no empty one."""
        return self.shared(hint, _array(f"static {item} {OWN_NAME}[]", items)) if items else "NULL"

    def finish(self) -> None:
        kinds = {
            "dtype": ({"$NO_TYPE": "", **_inverse(self.data_types), "$UNLISTED_TYPE": ""}, "The matrix's data types."),
            "choice": ({"$NO_CHOICE": "", **_inverse(self.choices)}, "The values of all attributes that name one."),
            "outcome": (
                {"$NO_OUTCOME": "", **_inverse(self.outcomes)},
                "What a rule states of a config that breaks it.",
            ),
            "rule": ({"$OK": "", "$OUT_OF_MEMORY": "out of memory", **_inverse(self.rules)}, "The ids of the rules."),
        }
        for kind, (names, summary) in kinds.items():
            listed = [*names]
            lines = ",\n".join(f"    {', '.join(listed[at : at + 3])}" for at in range(0, len(listed), 3))
            self.add(f"/** {summary} */\ntypedef enum {{\n{lines}\n}} ${kind};")
            table = _array("static const char *const names[]", map(string_literal, names.values())).splitlines()
            body = [*table, f'return (unsigned)value < {len(names)} ? names[value] : "";']
            self.add(function_text("const char *", f"${kind}_name", [f"${kind} value"], body))
        self.add(_array("static const char *const $capability_names[]", map(string_literal, [*self.capabilities, ""])))
        self.add("typedef union {\n    int64_t integer;\n    double real;\n    const void *pointer;\n} $cell;")
        limits = {
            "uint64_t $MAX_ELEMENTS": bounds.MAX_ELEMENTS, "unsigned $MAX_RANK": bounds.MAX_RANK,
            "uint16_t $MAX_LENGTH": MAX_LIST_LENGTH, "double $MAX_FLOAT": FLOAT32_MAX,
        }  # fmt: skip
        for declared, value in limits.items():
            self.add(f"static const {declared} = {value};")
        ranges, types = bounds.stored_ranges(self.matrix.data_types.values()), self.matrix.data_types
        columns = {
            "int64_t $lowest": [ranges.get(name, (0, 0))[0] for name in types],
            "int64_t $highest": [ranges.get(name, (0, 0))[1] for name in types],
            "uint16_t $bits": [dtype.bits for dtype in types.values()],
        }
        for declared, values in columns.items():
            self.add(_array(f"static const {declared}[]", map(str, [0, *values])))

    def _enumerator(self, kind: str, name: str) -> str:
        return self.name(f"{kind}_{name.upper()}", name)


def number_literal(value: object) -> str:
    """Or that of a truth value."""
    return repr(max(value, -bounds.MAX_INTEGER) if isinstance(value, int) else value).lower()


def _inverse(names: Mapping[str, str]) -> dict[str, str]:
    return {value: key for key, value in names.items()}


def _array(declaration: str, items: Iterable[str]) -> str:
    out = Lines(" {", "}")
    out.add_call(f"{declaration} = {{", [*items], "};")
    return str(out)
