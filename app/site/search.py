"""The index that the search box reads: jobs, operators, types and targets, each under all its names."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from opmatrix.matrix.model import Matrix
from opmatrix.site.links import Layout, Page
from opmatrix.site.templating import SIGNATURE
from opmatrix.site.topics import OWN, Member, Topic, Topics, dialect_of
from opmatrix.site.type_names import type_entries

INDEX_FILE = "search-index.js"
Entry = dict[str, Any]


def index_script(root: Matrix, topics: Topics, layout: Layout, types_of: Callable[[Topic], list[str]]) -> str:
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
    index = {"operators": list(_operators(root, topics, layout, types_of)), "types": types, "targets": targets}
    return f"// {SIGNATURE}\nconst SEARCH_INDEX = {json.dumps(index, separators=(',', ':'))};\n"


def _operators(root: Matrix, topics: Topics, layout: Layout, types_of: Callable[[Topic], list[str]]) -> Iterator[Entry]:
    """An operator with several jobs has an entry of its own, and the names of its classes find only that."""
    classes: dict[str, list[str]] = {}
    for binding in root.bindings:
        classes.setdefault(binding.operators[0], []).extend(name for name in binding.names if name[:1].isupper())

    def entry(member: Member, jobs: list[Topic], title: str, page: Page, is_whole: bool) -> Entry:
        is_in_root = is_whole and member.dialect == dialect_of(root)
        names = jobs[0].members if len(jobs) == 1 else [member]
        return {
            "title": title or member.op,
            "names": [[each.op, each.dialect] for each in names],
            "words": [*(jobs[0].words if len(jobs) == 1 else [each.title for each in jobs])],
            "classes": sorted({*classes.get(member.op, ())}) if is_in_root else [],
            "text": root.operators[member.op].summary if is_in_root else "",
            "types": sorted({name for job in jobs for name in types_of(job)}),
            "href": layout.address(page),
        }

    for topic in topics.all:
        first = topic.members[0]
        jobs = topics.of(first) if first.dialect == OWN else [topic]
        if len(jobs) > 1 and jobs[0] is topic:
            yield entry(first, jobs, "", topics.page_of(first), True)
        yield entry(first, [topic], topic.title, topics.home(topic), len(jobs) == 1)
