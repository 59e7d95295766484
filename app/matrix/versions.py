"""Splits an operator of a dialect at each operator set where its signature, rows, rules or data change."""

from collections.abc import Iterator

from opmatrix.matrix.dialects.signature import Dialect, Formal, Signature, read_formal
from opmatrix.matrix.lineage import Lineage, Version
from opmatrix.matrix.opsets import ENDLESS, EVERY_OPSET, spans
from opmatrix.matrix.vocabulary import Vocabulary
from opmatrix.spelling import unknown


def versions_of(name: str, dialect: Dialect, vocabulary: Vocabulary) -> dict[range, Version]:
    """Those that some target has data on, oldest first."""
    lineage = Lineage(name, vocabulary)
    signatures, data = _signatures(name, lineage, dialect, vocabulary), _data(name, lineage, dialect, vocabulary)
    lives = [range(each.since, ENDLESS) for each in signatures]
    versions = {}
    for span in spans([*lives, *data.values(), *_written_ranges(lineage, vocabulary)]):
        targets = tuple(target for target, opsets in data.items() if span.start in opsets)
        if targets and span.start >= signatures[0].since:
            signature = [each for each in signatures if each.since <= span.start][-1]
            versions[span] = Version(span, signature, targets)
    return versions or {lives[-1]: Version(lives[-1], signatures[-1], ())}


def _data(name: str, lineage: Lineage, dialect: Dialect, vocabulary: Vocabulary) -> dict[str, range]:
    """By target, the operator sets in which it has data on the operator."""
    found, domain = {}, dialect.domain_of(name)
    for entry in lineage.entries:
        stated = [vocabulary.opsets(layer.opsets, path) for path, layer in entry.layers if layer.opsets is not None]
        for target in entry.targets:
            measured = vocabulary.targets[target].opsets
            if opsets := measured.get(domain) if measured else EVERY_OPSET:
                found[target] = range(stated[-1].start, min(stated[-1].stop, opsets.stop)) if stated else opsets
    # A later operator set than the installed schema's may have changed the operator.
    end = (dialect.newest_opset(domain) or ENDLESS - 1) + 1
    return {target: known for target, opsets in found.items() if (known := range(opsets.start, min(opsets.stop, end)))}


def _written_ranges(lineage: Lineage, vocabulary: Vocabulary) -> Iterator[range]:
    for _, path, cells in lineage.appended("types"):
        yield vocabulary.opsets(cells.get("opsets"), path)
    for path, stated in lineage.stated_checks():
        yield vocabulary.opsets(stated.opsets, path)


def _signatures(name: str, lineage: Lineage, dialect: Dialect, vocabulary: Vocabulary) -> tuple[Signature, ...]:
    """One that the file states holds until the schema's first."""
    known, defining = dialect.signatures(name), lineage.entries[0]
    if not any(map(defining.states, ("inputs", "outputs", "attrs", "allowed"))):
        if not known:
            problem = unknown(f"operator of {dialect.title}", name, dialect.names)
            raise vocabulary.error(lineage.path, f"{problem} One that the format lacks states `inputs` and `outputs`.")
        return known
    if known and known[0].since == 1:
        raise vocabulary.error(lineage.path, f"{dialect.title} gives it its `inputs`, `outputs` and `attrs`")
    allowed: dict[str, tuple[str, ...]] = {}

    def formals(section: str) -> Iterator[Formal]:
        for operand, (path, written) in lineage.merged(section).items():
            formal = read_formal(operand, written or operand) if isinstance(written, str | None) else None
            if formal is None:
                forms = "`T`, `optional T`, `variadic T` or `mixed T`, where T is a variable or a type"
                raise vocabulary.error(path, f"in a dialect, {operand} is stated as {forms}")
            fixed = dialect.type_name(formal.variable)
            formal = formal._replace(variable=operand) if fixed or formal.mixed else formal
            allowed[formal.variable] = (fixed,) if fixed else tuple(dialect.data_types)
            yield formal

    inputs, outputs = tuple(formals("inputs")), tuple(formals("outputs"))
    for variable, (path, types) in lineage.merged("allowed").items():
        if variable not in allowed:
            raise vocabulary.error(path, unknown("type variable", variable, allowed))
        allowed[variable] = vocabulary.types(types, path)
    attrs = {attribute: stated for attribute, (_, stated) in lineage.merged("attrs").items()}
    return (Signature(1, inputs, outputs, attrs, allowed, is_stated=True), *known)
