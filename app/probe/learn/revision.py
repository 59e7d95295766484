"""One pass over a draft: where a target's rows and rules stand, where new ones go, and what was changed."""

from collections.abc import Collection, Iterable
from itertools import count, groupby
from typing import Any

from opmatrix.matrix.document import Path
from opmatrix.matrix.lineage import Lineage
from opmatrix.matrix.loader import build_matrix
from opmatrix.matrix.model import KnownFault, Operator, Rule
from opmatrix.matrix.opsets import ENDLESS, spelled
from opmatrix.matrix.spec import as_list
from opmatrix.matrix.versions import versions_of
from opmatrix.matrix.vocabulary import Vocabulary
from opmatrix.probe.learn.draft import Draft, Entry, put, scope
from opmatrix.probe.learn.row_table import Form
from opmatrix.probe.learn.yaml_edits import in_one_line


class Revision:
    """`vocabulary` is that of the draft as it was. Paths stay valid, as lists change only in `finish`."""

    def __init__(self, draft: Draft, vocabulary: Vocabulary, target: str, opsets: dict[str, list[int]]) -> None:
        self.draft, self.vocabulary, self.target, self._opsets = draft, vocabulary, target, opsets
        self._matrix = build_matrix(vocabulary, lazy=True)
        self.otherwise: str = vocabulary.targets[target].otherwise
        self._own_number = next((at for at, file in enumerate(draft.data) if target in file.get("targets", {})), 0)
        self.own_file = draft.data[self._own_number]
        self.replaced: dict[Path, list[Entry]] = {}
        self.appended: list[tuple[list[Entry], list[Entry]]] = []
        self.changes: dict[str, list[str]] = {}
        self._ids: dict[str, set[str]] = {}
        self._versions: dict[str, list[tuple[Form, Operator, Lineage]]] = {}

    def affected(self, learnt: Collection[str]) -> list[str]:
        """The learnt operators, and any that may share a row or rule with one."""
        vocabulary = self.vocabulary
        shares = vocabulary.families or vocabulary.rule_sets or any(file.spec.common_rules for file in vocabulary.files)
        return [op for op in vocabulary.operators if shares or op in learnt]

    def versions(self, op: str) -> list[tuple[Form, Operator, Lineage]]:
        """Those that the target has data on, and outside a dialect the only one."""
        if op not in self._versions:
            vocabulary, found = self.vocabulary, []
            if vocabulary.dialect is None:
                operator = self._matrix.operators[op]
                found = [(Form.of(operator, range(1)), operator, Lineage(op, vocabulary))]
            else:
                last = (
                    max(self._opsets.get(op, [0]))
                    or vocabulary.dialect.newest_opset(vocabulary.dialect.domain_of(op))
                    or 1
                )
                own = [
                    each
                    for each in versions_of(op, vocabulary.dialect, vocabulary).values()
                    if self.target in each.targets
                ]
                for _, alike in groupby(
                    (each for each in own if each.opsets.start <= last), key=lambda each: each.signature.since
                ):
                    operators = [(self._matrix.versioned[op][each.opsets], each) for each in alike]
                    form = Form.of(
                        operators[0][0],
                        range(operators[0][1].opsets.start, min(operators[-1][1].opsets.stop, last + 1)),
                    )
                    found += [(form, operator, Lineage(op, vocabulary, each)) for operator, each in operators]
            self._versions[op] = found
        return self._versions[op]

    def written_range(self, op: str, run: range, names: Collection[str]) -> int | str:
        """Nothing for all operator sets. One that reaches the last stays open while the format keeps `names`."""
        forms, dialect = [form for form, _, _ in self.versions(op)], self.vocabulary.dialect
        stop = run.stop
        if dialect and stop >= forms[-1].opsets.stop:
            later = (each for each in dialect.signatures(op) if each.since >= stop)
            lacking = (
                each
                for each in later
                if not {*each.allowed, *each.attrs, *(one.name for one in each.operands)} >= {*names}
            )
            stop = next((each.since for each in lacking), ENDLESS)
        if stop == ENDLESS and run.start <= min(each.opsets.start for each in self._matrix.versions(op)):
            return ""
        return run.start if stop == run.start + 1 else spelled(range(run.start, stop))

    def home(self, op: str, section: str) -> tuple[Entry, Entry]:
        """The operator's entry that takes the target's new rows or rules, and the keys that hold them to it."""
        vocabulary, entries = self.vocabulary, Lineage(op, self.vocabulary).entries
        if own := [entry for entry in entries if self.target in entry.targets]:
            is_definition = own[-1] is entries[0] and section == "rules" and not vocabulary.dialect
            reach = [*self._matrix.operators[op].rows] if is_definition else own[-1].targets
            return self.draft.at(own[-1].path), scope(self.target, reach, vocabulary)
        entry: Entry = self.own_file.setdefault("operators", {}).setdefault(op, {})
        return entry, scope(self.target, vocabulary.targets_of((self._own_number,)), vocabulary)

    def ids(self, op: str) -> set[str]:
        if op not in self._ids:
            versions = self._matrix.versions(op)
            self._ids[op] = {each.id for version in versions for each in checks(version)}
            self._ids[op] |= {
                "types",
                "capabilities",
                "config",
                *(f"{each.name}-shape" for one in versions for each in one.outputs),
            }
        return self._ids[op]

    def fresh_id(self, op: str, stem: str) -> str:
        fresh = next(
            name for number in count(1) if (name := stem[:60] + f"-{number}" * (number > 1)) not in self.ids(op)
        )
        self.ids(op).add(fresh)
        return fresh

    def free_id(self, ops: Iterable[str], name: str) -> None:
        for op in ops:
            self.ids(op).discard(name)

    def disinherit(self, names: list[str]) -> None:
        entry = self.draft.target(self.target)
        put(
            entry,
            "without",
            [*as_list(entry.get("without", [])), *names],
            ("summary", "like", "opsets", "refused_opsets"),
        )

    def note(self, op: str, verb: str, what: Entry) -> None:
        shown: dict[str, Any] = {key: value for key, value in what.items() if key not in ("only", "except")}
        self.changes.setdefault(op, []).append(f"{verb} {in_one_line(shown)}")

    def finish(self) -> None:
        for items, added in self.appended:
            items += added
        for path in sorted(self.replaced, key=lambda path: -int(path[-1])):
            self.draft.at(path[:-1])[int(path[-1]) : int(path[-1]) + 1] = self.replaced[path]
        for path in self.replaced:
            drop_if_empty(self.draft, path[:-1])


def checks(operator: Operator) -> list[Rule | KnownFault]:
    return [*operator.rules, *operator.warnings]


def drop_if_empty(draft: Draft, path: Path) -> None:
    if path[-1] in ("rules", "warnings", "common_rules", "type_sets", "rule_sets", "let") and not draft.at(
        path[:-1]
    ).get(path[-1], True):
        del draft.at(path[:-1])[path[-1]]
