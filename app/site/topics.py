"""The operators of all dialects, grouped by the job that they do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from opmatrix.matrix.model import Matrix
from opmatrix.matrix.spec import as_list
from opmatrix.site.links import Page

OWN = "own"


class Member(NamedTuple):
    dialect: str
    op: str


@dataclass(frozen=True, eq=False)
class Topic:
    """`attrs` are the choices with which its own operator does the job. Without counterparts, it has no `title`."""

    title: str
    members: tuple[Member, ...]
    attrs: Mapping[str, str]
    words: tuple[str, ...]


def dialect_of(matrix: Matrix) -> str:
    return matrix.dialect.name if matrix.dialect else OWN


def matrices(root: Matrix) -> list[Matrix]:
    """It and its libraries, each once."""
    return list({id(each): each for each in (root, *root.libraries.values())}.values())


class Topics:
    """A counterpart that no target's matrix has is left out."""

    def __init__(self, root: Matrix) -> None:
        self._root = root
        self._of: dict[Member, list[Topic]] = {
            Member(dialect_of(each), op): [] for each in matrices(root) for op in each.operators
        }
        self.all: list[Topic] = []
        for title, stated in root.counterparts.items():
            named = (Member(key, op) for key in (OWN, "onnx", "tflite") for op in as_list(getattr(stated, key)))
            if members := tuple(each for each in dict.fromkeys(named) if each in self._of):
                self._add(Topic(title, members, stated.attrs, tuple(as_list(stated.words))))
        for member in [each for each, topics in self._of.items() if not topics]:
            self._add(Topic("", (member,), {}, ()))

    def _add(self, topic: Topic) -> None:
        self.all.append(topic)
        for member in topic.members:
            self._of[member].append(topic)

    def of(self, member: Member) -> list[Topic]:
        """The first is the one that it stands for."""
        return self._of.get(member, [])

    def named(self, op: str) -> Member | None:
        return next((member for member in self._of if member.op == op), None)

    @property
    def members(self) -> list[Member]:
        return list(self._of)

    def page_of(self, member: Member) -> Page:
        """Where it stands beside its counterparts."""
        target = self._root.default_target
        if member.dialect == dialect_of(self._root):
            return Page("operator", target, member.op)
        return Page("topic", target, member.op, dialect=member.dialect)

    def home(self, topic: Topic) -> Page:
        """The page of a member that has no other job, or else of one that stands for this."""
        first = topic.members[0]
        if len(self._of[first]) == 1:
            return self.page_of(first)
        return self.page_of(next((x for x in topic.members if x.dialect != OWN and self._of[x][0] is topic), first))
