"""The index that the search box reads: jobs, operators, types and targets, each under all its names."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from opmatrix.matrix.model import Matrix
from opmatrix.site.grid import main_column
from opmatrix.site.links import Layout, Page
from opmatrix.site.templating import SIGNATURE
from opmatrix.site.topics import OWN, Member, Topics, dialect_of, matrices
from opmatrix.site.type_names import type_entries

INDEX_FILE = "search-index.js"
Entry = dict[str, Any]


def index_script(root: Matrix, topics: Topics, layout: Layout) -> str:
    """A script, because a page that is opened from a folder may fetch nothing. Of equal matches, the first wins."""
    target = root.default_target
    types = [
        {"title": each.name, "stored": each.stored, "spellings": each.spellings, "text": each.meaning.replace("`", "")}
        | {"href": f"{layout.address(Page('types', target))}#{each.name}"}
        for each in type_entries(root)
    ]
    targets = [
        {"title": name, "text": each.summary, "href": layout.address(Page("overview", name)) + "#_operators"}
        for name, each in root.outlines.items()
    ]
    index = {"operators": list(_operators(root, topics, layout)), "types": types, "targets": targets}
    return f"// {SIGNATURE}\nconst SEARCH_INDEX = {json.dumps(index, separators=(',', ':'))};\n"


def _operators(root: Matrix, topics: Topics, layout: Layout) -> Iterator[Entry]:
    """An operator with several jobs has an entry of its own, and the names of its classes find only that."""
    taken = _types_taken(root)
    classes: dict[str, list[str]] = {}
    for binding in root.bindings:
        classes.setdefault(binding.operators[0], []).extend(name for name in binding.names if name[:1].isupper())

    def entry(title: str, members: Sequence[Member], words: Sequence[str], page: Page, whole: list[str]) -> Entry:
        """`whole` are the root's operators that do nothing else."""
        return {
            "title": title or members[0].op,
            "names": [[each.op, each.dialect] for each in members],
            "words": words,
            "classes": sorted({name for op in whole for name in classes.get(op, ())}),
            "text": root.operators[whole[0]].summary if whole else "",
            "types": sorted({name for each in members for name in taken[each]}),
            "href": layout.address(page),
        }

    for topic in topics.all:
        own = [each for each in topic.members if each.dialect == dialect_of(root)]
        for member in own:
            if (jobs := topics.of(member))[1:] and jobs[0] is topic and member.dialect == OWN:
                yield entry("", [member], [job.title for job in jobs], topics.page_of(member), [member.op])
        whole = [each.op for each in own if len(topics.of(each)) == 1]
        yield entry(topic.title, topic.members, topic.words, topics.home(topic), whole)


def _types_taken(root: Matrix) -> dict[Member, set[str]]:
    """How the main inputs are stored that some target takes. Only the newest versions are read, to answer soon."""
    taken: dict[Member, set[str]] = {}
    for matrix in matrices(root):
        for op, operator in matrix.operators.items():
            main, stored = main_column(operator), taken.setdefault(Member(dialect_of(matrix), op), set())
            names = {name for rows in operator.rows.values() for row in rows for name in row.types[main : main + 1]}
            stored.update(matrix.data_types[name].storage for name in names if name)
    return taken
