"""A phrase, a table or a list of layouts, and what became of it."""

from dataclasses import dataclass
from typing import Literal

from opmatrix.matrix.model import Types

Kind = Literal["phrase", "table", "layouts"]
Status = Literal["right", "offered", "drifted", "unbound", "unreadable", "no_data", "exempt"]
# A phrase's drift is in types, and a table's in rows.
Entries = tuple[str, ...] | tuple[Types, ...]


@dataclass(slots=True)
class Statement:
    """One that is `offered` is right, but lacks what the library takes undocumented. A baseline makes it `known`."""

    file: str
    line: int
    kind: Kind
    owner: str
    parameter: str = ""
    status: Status = "right"
    operators: tuple[str, ...] = ()
    promised_but_refused: Entries = ()
    supported_but_missing: Entries = ()
    undocumented: Entries = ()
    reason: str = ""
    known: bool = False

    @property
    def is_unchecked(self) -> bool:
        return self.status in ("unbound", "unreadable", "no_data")
