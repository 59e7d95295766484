"""Corrects the rules and warnings of one target in a draft. A limit that has moved keeps its id, place and comment."""

import ast
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from opmatrix.matrix.document import Path
from opmatrix.matrix.formula import formula
from opmatrix.probe.learn.clauses import is_supported
from opmatrix.probe.learn.draft import Entry, exclusion, put
from opmatrix.probe.learn.lesson import Lesson
from opmatrix.probe.learn.revision import Revision, checks
from opmatrix.probe.learn.wording import Statement, as_id

_MISSING = {"id": "not-implemented", "require": "False", "because": "The library takes it in no type."}
_BEFORE_RULES = ("family", "opsets", "summary", "formula", "inputs", "outputs", "attrs", "allowed", "let", "types")
_LEAST_SHARING = 3
_MIRRORED = {ast.Lt: ">", ast.LtE: ">=", ast.Gt: "<", ast.GtE: "<=", ast.Eq: "=="}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}


def revise_rules(revision: Revision, lessons: Mapping[str, Lesson]) -> None:
    target, draft = revision.target, revision.draft
    # For each written rule: the operators that have it on this target, with what replaces it there.
    users: dict[Path, dict[str, list[Entry]]] = {}
    holds_for: dict[Path, dict[str, None]] = {}
    added: dict[str, list[Entry]] = {}
    lifted: list[tuple[str, str]] = []
    for op in revision.affected(lessons):
        lesson = lessons.get(op)
        waiting = [_finished(revision, op, each) for each in (lesson.statements if lesson else ())]
        for path, targets in _written_rules(revision, op):
            holds_for.setdefault(path, {}).update(dict.fromkeys(targets))
            if target in targets:
                rule = draft.at(path)
                users.setdefault(path, {})[op] = _successors(rule, lesson, waiting) if lesson else [rule]
        lifted += [(op, name) for name in (lesson.contradicted if lesson else ()) if name.endswith("-range")]
        added[op] = [each.entry for each in waiting if not each.narrows]
        is_absent = (
            lesson
            and lesson.rows
            and not any(
                is_supported(label)
                for rows in lesson.rows.values()
                for labels in rows.values()
                for label in labels.values()
            )
        )
        if is_absent and not revision.vocabulary.dialect and _MISSING["id"] not in revision.ids(op):
            added[op].append(dict(_MISSING))
        for entry in added[op]:
            revision.note(op, "new warning" if "effect" in entry else "new rule", entry)
    _lift_maxima(revision, lifted, list(added))
    for path, by_op in users.items():
        rule = dict(draft.at(path))
        changed = {op: successors for op, successors in by_op.items() if successors != [rule]}
        for op, successors in changed.items():
            for verb, entry in [("corrected", each) for each in successors] or [("removed", rule)]:
                revision.note(op, verb, entry)
        if not changed:
            continue
        is_alone, first = list(holds_for[path]) == [target], next(iter(changed.values()))
        if is_alone and len(first) <= 1 and all(each == first for each in by_op.values()):
            revision.replaced[path] = first
            continue
        moved = by_op
        if revision.vocabulary.targets[target].like in holds_for[path]:
            revision.disinherit([f"{op}/{rule['id']}" for op in changed])
            moved = changed
        elif is_alone:
            revision.replaced[path] = []
            revision.free_id(by_op, rule["id"])
        else:
            exclusion(draft.at(path), target, list(holds_for[path]), revision.vocabulary)
        for op, successors in moved.items():
            added[op][:0] = [{key: each[key] for key in each if key not in ("only", "except")} for each in successors]
    _add(revision, added)


def _add(revision: Revision, added: Mapping[str, list[Entry]]) -> None:
    """A rule that several operators of the target's file gain is written once, as a rule set."""
    file, places = revision.own_file, dict[str, list[tuple[Entry, list[Any]]]]()
    for op, entries in added.items():
        for entry in entries:
            section = "warnings" if "effect" in entry else "rules"
            home, scope = revision.home(op, section)
            put(home, section, home.get(section, []), (*_BEFORE_RULES, "rules"))
            items: list[Any] = [whole := entry | {"id": revision.fresh_id(op, entry["id"])} | scope]
            revision.appended.append((home[section], items))
            if section == "rules" and home is file.get("operators", {}).get(op):
                places.setdefault(repr(whole), []).append((whole, items))
    for sharing in (each for each in places.values() if len(each) >= _LEAST_SHARING):
        rule, taken = sharing[0][0], {*revision.vocabulary.rule_sets, *file.get("rule_sets", ())}
        name = next(each for number in count(1) if (each := rule["id"] + f"-{number}" * (number > 1)) not in taken)
        put(file, "rule_sets", file.get("rule_sets", {}) | {name: [rule]}, file.keys() - {"families", "operators"})
        for _, items in sharing:
            items[:] = [name]


def _lift_maxima(revision: Revision, lifted: list[tuple[str, str]], ops: list[str]) -> None:
    """An attribute's `max` holds on every target. Where one does not keep it, it becomes a rule of the others."""
    for op in ops if lifted and not revision.vocabulary.dialect else ():
        _, operator, lineage = revision.versions(op)[0]
        for name, (path, stated) in lineage.merged("attrs").items():
            rule = next((each for each in operator.rules if each.id == f"{name}-range"), None)
            sharing = (other for other, broken in lifted if rule and broken == rule.id)
            if (
                not rule
                or stated.max is None
                or not any(revision.versions(each)[0][2].merged("attrs")[name][0] == path for each in sharing)
            ):
                continue
            revision.draft.at(path).pop("max", None)
            entry: Entry = {"id": revision.fresh_id(op, f"{as_id(name)}-max"), "require": formula(rule.require)}
            if (op, rule.id) in lifted:
                revision.note(op, "removed", {name: {"max": stated.max}})
                exclusion(entry, revision.target, rule.targets, revision.vocabulary)
            if (op, rule.id) not in lifted or len(rule.targets) > 1:
                home = revision.draft.at(lineage.path)
                put(home, "rules", home.get("rules", []), _BEFORE_RULES)
                revision.appended.append((home["rules"], [entry]))


def _written_rules(revision: Revision, op: str) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Each with the targets that it holds for."""
    vocabulary, found = revision.vocabulary, dict[Path, dict[str, None]]()
    for _, operator, lineage in revision.versions(op):
        built = {(each.id, each.place): each.targets for each in checks(operator)}
        stated: list[tuple[Path, Any]] = [
            ((number, "common_rules", index), rule)
            for number, file in enumerate(vocabulary.files)
            for index, rule in enumerate(file.spec.common_rules)
        ]
        for _, path, rule in (*lineage.appended("rules"), *lineage.appended("warnings")):
            at, members = vocabulary.rule_sets[rule] if isinstance(rule, str) else ((), [])
            stated += [((*at, index), each) for index, each in enumerate(members)] if at else [(path, rule)]
        for path, rule in stated:
            found.setdefault(path, {}).update(dict.fromkeys(built.get((rule.id, vocabulary.files.place(path)), ())))
    yield from ((path, tuple(targets)) for path, targets in found.items())


def _finished(revision: Revision, op: str, statement: Statement) -> Statement:
    entry = {key: value for key, value in statement.entry.items() if (key, value) != ("outcome", revision.otherwise)}
    if statement.opsets and (opsets := revision.written_range(op, statement.opsets, statement.names)):
        entry["opsets"] = opsets
    return Statement(entry, statement.narrows)


def _successors(rule: Entry, lesson: Lesson, waiting: list[Statement]) -> list[Entry]:
    """What takes a written rule's place. The statements that this uses up leave `waiting`."""
    if "require" not in rule:
        return [rule]
    is_wrong, parts = rule["id"] in lesson.contradicted, _parts(rule["require"])
    if narrower := [each for each in waiting if each.narrows == rule["id"]]:
        whens = (
            " and ".join(_bracketed(text) for text in (rule.get("when"), each.entry.get("when")) if text)
            for each in narrower
        )
        return [_updated(rule, each.entry, when, rule["require"]) for each, when in zip(narrower, whens, strict=True)]
    model = None if is_wrong else rule
    moved: dict[str, list[str]] = {}
    for statement in list(waiting):
        entry = statement.entry
        keys = ("each", "outcome") + ("when", "opsets") * (model is not None)
        if "require" not in entry or any(
            _normal(entry.get(key)) != _normal((model if key in ("when", "opsets") and model else rule).get(key))
            for key in keys
        ):
            continue
        new = {_subject(part): part for part in _parts(entry["require"])}
        if "" not in new and any(_subject(part) in new for part in parts):
            model = model or entry
            moved |= {subject: [part] for subject, part in new.items()}
            waiting.remove(statement)
    if not moved and not is_wrong:
        return [rule]
    is_defining = rule["id"] in lesson.defining
    kept = [
        each
        for part in parts
        for each in moved.pop(_subject(part), [part] * (not is_wrong or (is_defining and _defines(part))))
    ]
    require = _joined([*kept, *(part for each in moved.values() for part in each)])
    source = model if model and not is_defining else rule
    return [_updated(rule, source, source.get("when"), require)] if require else []


def _updated(rule: Entry, source: Entry, when: str | None, require: str) -> Entry:
    updated = rule | {"require": require} | ({"opsets": source["opsets"]} if "opsets" in source else {})
    if not when:
        updated.pop("when", None)
    elif _normal(when) != _normal(rule.get("when")):
        put(updated, "when", when, ("id", "each"))
    return updated


def _parts(text: str) -> list[str]:
    """What an expression joins with `and`, with chains of comparisons split, and any number on the right."""

    def split(node: ast.expr) -> Iterator[str]:
        match node:
            case ast.BoolOp(op=ast.And()):
                yield from (part for value in node.values for part in split(value))
            case ast.Compare() if all(type(sign) in _SIGNS for sign in node.ops):
                sides = [ast.unparse(side) for side in (node.left, *node.comparators)]
                for sign, left, right in zip(node.ops, sides, sides[1:], strict=False):
                    yield (
                        f"{right} {_MIRRORED[type(sign)]} {left}"
                        if _is_number(left)
                        else f"{left} {_SIGNS[type(sign)]} {right}"
                    )
            case _:
                yield _bracketed(ast.unparse(node))

    return list(split(ast.parse(" ".join(text.split()), mode="eval").body))


def _subject(part: str) -> str:
    """For a comparison with a number, its term and direction. Otherwise nothing."""
    term, sign, number = [*("", ""), *part.rsplit(" ", 2)][-3:]
    return f"{term} {sign[0]}" if sign in _SIGNS.values() and _is_number(number) else ""


def _defines(part: str) -> bool:
    return not _subject(part) or part.endswith((">= 0", ">= 1", "> 0"))


def _joined(parts: list[str]) -> str:
    """Two bounds on one term become a chain."""
    bounds = sorted((part.rsplit(" ", 2) for part in parts if _subject(part)), key=lambda each: each[1][0] == "<")
    if len(parts) == len(bounds) == 2 and bounds[0][0] == bounds[1][0] and bounds[0][1][0] + bounds[1][1][0] == "><":
        (term, lower, least), (_, upper, most) = bounds
        return f"{least} {lower.replace('>', '<')} {term} {upper} {most}"
    return " and ".join(parts)


def _is_number(text: str) -> bool:
    try:
        return isinstance(ast.literal_eval(text), int | float)
    except (ValueError, SyntaxError):
        return False


def _bracketed(text: str) -> str:
    return f"({text})" if " or " in text or " if " in text else text


def _normal(value: Any) -> str:
    return "".join(str(value or "").split())
