"""The draft that learning starts from: the user's matrix, with a new target if need be, or a file with no claims."""

import pathlib
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from random import Random

from opmatrix.matrix.document import Document
from opmatrix.matrix.files import MatrixFiles
from opmatrix.matrix.loader import BUILTIN_PATH
from opmatrix.matrix.opsets import ENDLESS, spelled
from opmatrix.probe.adapter import Adapter, Answer
from opmatrix.probe.cases import drawn
from opmatrix.probe.learn.draft import Draft, Entry, put
from opmatrix.probe.learn.tidying import files_at
from opmatrix.probe.releases import family_of, neighbours
from opmatrix.probe.run import Run
from opmatrix.validation.validator import Validator, load_validator

_SIGNATURE_KEYS = ("inputs", "outputs", "attrs", "allowed")
_OWN_KEYS = ("summary", "like", "without", "evidence")
_OPERATORS_TRIED = 12
_OPERATORS_COMPARED, _CASES_COMPARED = 30, 6
_LAST_VERSION_TRIED = 64
# The sets that a new file may use. Those that it does not are left out.
_TYPE_SETS = {
    "Float": ["float32", "float64"],
    "Half": ["float16", "bfloat16"],
    "Signed": ["int8", "int16", "int32", "int64"],
    "Unsigned": ["uint8", "uint16", "uint32", "uint64"],
    "Integer": ["Signed", "Unsigned"],
    "Number": ["Float", "Integer"],
    "Float8": ["float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"],
}


def first_draft(run: Run, scratch: pathlib.Path) -> tuple[Draft, bool]:
    """Also says whether it is a new file. It is left at `scratch`."""
    files, model = files_at(run.matrix or BUILTIN_PATH), run.like or run.target
    if library := next((each for each in files.libraries if model in each.targets), None):
        files = library.read()
    draft = Draft(files)
    if is_new := run.matrix is None and files[0].spec.dialect is not None and not run.is_release:
        draft = _from_nothing(run, draft, model)
    elif run.like and run.like != run.target:
        targets = next((file["targets"] for file in draft.data if run.like in file.get("targets", {})), None)
        if targets is None:
            draft.target(run.like)
            targets = draft.data[0]["targets"]
        targets[run.target] = _new_release(run) if run.is_release else {"like": run.like}
    draft.write(scratch)
    if files[0].spec.dialect and (is_new or run.like):
        asking = replace(run, matrix=scratch, like=None)
        _find_opsets(asking, draft, scratch)
        _find_versions(asking, draft, scratch)
    return draft, is_new


def _likest(run: Run, library: Validator, model: str, runs: Callable[[Answer], bool | None]) -> str:
    """Of the two releases of `model`'s family around this one, that which more of a few random answers agree with."""
    agreed = dict.fromkeys(neighbours(family_of(model), run.target, library.matrix.target_names), 0)
    ops = Random(run.seed).sample(run.ops, len(run.ops)) if len(agreed) > 1 else ()
    spaces = (each for op in ops for each in run.spaces(op)[-1:] if each.rows and each.starts)
    with Adapter(run.command, run.timeout) as adapter:
        for space in islice(spaces, _OPERATORS_COMPARED):
            for config in islice(drawn(space, run.seed), _CASES_COMPARED):
                does = runs(adapter.ask(space.spelled_out(config)))
                for name in agreed:
                    agreed[name] += library.validate(config | {"target": name}, suggestions=False).supported is does
    return max(reversed(agreed), key=agreed.__getitem__, default=model)


def _new_release(run: Run) -> Entry:
    """A delegate falls back to the CPU kernels of its own release, or the likest that there is data on."""
    like = _likest(run, run.validator, run.target, lambda answer: answer.supported)
    model = run.validator.matrix.targets[like]
    old, new = (each.rpartition("-")[2] for each in (like, run.target))
    entry = {"summary": model.summary.replace(old, new), "like": like}
    if fallback := model.falls_back_to:
        library = load_validator(run.matrix if fallback in load_validator(run.matrix).matrix.target_names else None)
        likest = _likest(run, library, fallback, lambda answer: answer.outcome != "refused")
        entry["falls_back_to"] = likest * (likest != fallback)
    return {key: value for key, value in entry.items() if value}


def _from_nothing(run: Run, catalogue: Draft, model: str) -> Draft:
    """It takes from the catalogue only what is no measurement: the operators to try, and their signatures."""
    root, settings = catalogue.data[0], dict[str, object]()
    name: str | None = model
    while name:
        settings = {key: each for key, each in catalogue.target(name).items() if key not in _OWN_KEYS} | settings
        name = catalogue.target(name).get("like")
    if family_of(model) != family_of(run.target) and run.version:
        # Another provider of the library leaves to its CPU kernels what it does not take.
        settings.setdefault("falls_back_to", model)
    stated: dict[str, Entry] = {}
    for op, entry in (each for file in catalogue.data for each in file.get("operators", {}).items()):
        stated[op] = stated.get(op, {}) | {key: value for key, value in (entry or {}).items() if key in _SIGNATURE_KEYS}
    matrix = run.validator.matrix
    types = matrix.data_types
    # A signature may name the catalogue's own sets.
    sets = _TYPE_SETS | {name: [*each] for name, each in matrix.type_sets.items() if name != "All"}
    data = {
        "format": 1,
        "dialect": root["dialect"],
        "targets": {run.target: settings},
        "type_sets": {name: each for name, each in sets.items() if all(one in types or one in sets for one in each)},
        "operators": {op: stated[op] | {"types": []} for op in run.ops},
    }
    return Draft(MatrixFiles(Document("matrix", data, {}), None))


def _find_opsets(run: Run, draft: Draft, scratch: pathlib.Path) -> None:
    """A release loads the operator sets of the main domain up to some one, which a few operators show."""
    matrix, entry = run.validator.matrix, draft.target(run.target)
    known, dialect = matrix.targets[run.target], matrix.dialect
    if not dialect or not (newest := dialect.newest_opset(domain := dialect.main_domain)) or domain not in known.opsets:
        return
    before = dict(entry)

    def state(last: int) -> None:
        opsets = {**known.opsets, domain: range(known.opsets[domain].start, last + 1)}
        refused = {name: each for name, each in known.refused_opsets.items() if name != domain}
        refused |= {domain: range(last + 1, ENDLESS)} if last < newest else {}
        for key, ranges in (("opsets", opsets), ("refused_opsets", refused)):
            written = {name: each.start if len(each) == 1 else spelled(each) for name, each in ranges.items()}
            put(entry, key, written, ("summary", "like", "opsets"))
        draft.write(scratch)

    state(newest)
    run, taken = replace(run), set[int]()
    with Adapter(run.command, run.timeout) as adapter:
        for op in islice((op for op in run.ops if dialect.domain_of(op) == domain), _OPERATORS_TRIED):
            for space in run.spaces(op):
                for start in space.starts[:1]:
                    fresh = (each for each in space.opsets if each > max(taken, default=0))
                    taken |= {each for each in fresh if adapter.ask(start | {"opset": each}).supported}
    if (last := max(taken, default=known.opsets[domain][-1])) == known.opsets[domain][-1]:
        entry.clear()
        entry.update(before)
        draft.write(scratch)
    else:
        state(last)


def _find_versions(run: Run, draft: Draft, scratch: pathlib.Path) -> None:
    """Where each operator counts its own versions, a release loads them up to some one."""
    matrix = run.validator.matrix
    known, dialect = matrix.targets[run.target], matrix.dialect
    if not dialect or dialect.newest_opset(domain := dialect.main_domain):
        return
    refused = dict(known.refused_opsets)
    with Adapter(run.command, run.timeout) as adapter:
        for space in (
            each for op in run.ops if known.refused_of(op, domain) for each in run.spaces(op)[:1] if each.starts
        ):
            op, start = space.operator.name, space.spelled_out(space.starts[0])
            versions = range(start["opset"], _LAST_VERSION_TRIED)
            end = next((each for each in versions if adapter.ask(start | {"opset": each}).outcome == "refused"), 0)
            if end > versions.start and end != known.refused_of(op, domain).start:
                refused[op] = range(end, ENDLESS)
    if refused != known.refused_opsets:
        written = {name: spelled(each) for name, each in refused.items()}
        put(draft.target(run.target), "refused_opsets", written, ("summary", "like", "opsets"))
        draft.write(scratch)
