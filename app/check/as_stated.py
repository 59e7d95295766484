"""Judges a model's nodes as they stand, for a target in the dialect of its format."""

from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from opmatrix.check.configs import by_formal, config_of
from opmatrix.check.file_faults import despite_short_inputs, lacks_companion, with_refusals
from opmatrix.check.merges import merged_nodes, unread_nodes
from opmatrix.check.placement import absorbed_left, kept_on_host, partitions_left
from opmatrix.check.report import NOT_CHECKED, WHOLE_FILE, NodeVerdict, all_supported
from opmatrix.check.suggestions import in_later_release, with_its_effect
from opmatrix.check.trace import Site, Traced, graphs_of
from opmatrix.check.traced_model import TracedModel, signature_of
from opmatrix.matrix.dialects.signature import Signature
from opmatrix.matrix.graph_handling import Absorption
from opmatrix.matrix.model import SUPPORTED, Outcome
from opmatrix.matrix.schedule import UNDECIDED
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.fallback import (
    asks_fallback,
    dynamic_cause,
    dynamic_refusal,
    edge_refusal,
    fallen_back,
    variable_refusal,
)
from opmatrix.validation.validator import Validator, page_of
from opmatrix.validation.verdict import Finding, Suggestion


class Judgement:
    """The verdicts of one target, by position. `validator` is that of its own library.

    `judgement_of` gives that of a target which gets what this one leaves. `made_once` says which nodes it drops, or
    turns into constants.
    """

    def __init__(
        self,
        model: TracedModel,
        validator: Validator,
        target: str,
        judgement_of: "Callable[[Validator, str], Judgement]",
    ) -> None:
        assert validator.matrix.dialect
        named, self._judgement_of = validator.fallback(target), judgement_of
        fallback = judgement_of(*named) if named else None
        self._model, self._validator, self._dialect = model, validator, validator.matrix.dialect
        self._target, self._fallback = validator.matrix.targets[target], fallback
        self._handling = self._target.graph
        self._trace = model.trace(self._handling.fixes_varying)
        self._signatures: dict[tuple[str, int], Signature | None] = {}
        self._suggested: dict[bytes, list[Suggestion]] = {}
        self._constants: set[Traced] = set()
        self._objection: tuple[Outcome, Finding] | None = next(
            self._objections(), fallback._objection if fallback else None
        )
        self.made_once = [False] * len(self._trace.listed)
        if objection := self._objection:
            self.nodes = [_noted(site, *objection) for site in self._trace.listed]
        else:
            self.nodes = self._judged()

    def suggestions(self, position: int) -> list[Suggestion]:
        """They are slow to find, and layers repeat."""
        site, node = self._trace.listed[position], self.nodes[position]
        if not node.ops or node.follows is not None or site.body is not None:
            return []
        config = config_of(site, self._signature(site), self._constants) | {"target": self._target.name}
        if (key := msgspec.json.encode(config)) not in self._suggested:
            found = self._validator.validate(config, falls_back=False, other_targets=in_later_release).suggestions
            self._suggested[key] = [with_its_effect(each, config) for each in found]
        return self._suggested[key]

    def _objections(self) -> Iterator[tuple[Outcome, Finding]]:
        model, name = self._model, self._target.name
        if (newest := self._handling.newest_ir_version) and model.version > newest:
            said = f"The file has IR version {model.version}; {name} loads none past {newest}."
            yield "refused", Finding(WHOLE_FILE, said, "/")
        if self._handling.refuses_misplaced_scales and model.scale_fault:
            yield "refused", Finding(WHOLE_FILE, f"{name} loads no file with {model.scale_fault}", "/")
        for written, version in model.opsets.items():
            domain = written or self._dialect.main_domain
            if version in (refused := self._target.refused_opsets.get(domain, range(0))):
                said = f"The file has operator set {version} of {domain}; {name} loads none past {refused.start - 1}."
                yield "refused", Finding(WHOLE_FILE, said, "/")

    def _judged(self) -> list[NodeVerdict]:
        handling, sites, name = self._handling, self._trace.listed, self._target.name
        by_position: dict[int, NodeVerdict] = {}
        gone: set[Site] = set()
        absorbed: dict[Site, bool] = {}
        for site in self._trace.running:
            node = self._own(site)
            if self._is_dropped(site, node) or self._is_folded(site, node):
                node, self.made_once[site.position] = _noted(site, "emulated"), True
                gone.add(site)
            elif absorption := next((each for each in handling.absorbs if self._fits(site, each)), None):
                node, self.made_once[site.position] = _noted(site, "emulated"), True
                self._constants.update(site.written)
                absorbed[site] = absorption.leaves_with == "node"
            by_position[site.position] = node
        nodes = [by_position[position] for position in range(len(sites))]
        placed = [site for site in self._trace.running if site not in gone and site.body is None]
        for judged, others in merged_nodes(placed, handling.merges, self._signature):
            if (node := self._own(judged)).supported:
                nodes[judged.position] = node
                for site in others:
                    nodes[site.position] = _noted(site, "emulated")
        if handling.ignores_operands or handling.fixes_shapes:
            taken = {site for site in placed if nodes[site.position].supported}
            for site in unread_nodes(placed, handling, taken, self._signature):
                nodes[site.position], self.made_once[site.position] = _noted(site, "emulated"), True
        computed = [site for site in placed if not self.made_once[site.position]]
        for leaving in (
            kept_on_host(computed, nodes, handling.keeps_on_host, self._constants, name),
            partitions_left(placed, nodes, handling.partitions, absorbed, name),
            absorbed_left(placed, nodes, absorbed, name),
        ):
            # Each is a generator, so it sees what the earlier ones have done.
            for site, finding, cause in leaving:
                left = _noted(site, self._target.otherwise, finding)
                nodes[site.position] = replace(left, ops=[site.op], follows=cause and cause.position)
                self.made_once[site.position] &= site in absorbed
        for site in self._trace.running if handling.refuses_nodes else ():
            nodes[site.position] = with_refusals(site, nodes, handling, name)
        for site in placed:
            nodes[site.position] = self._with_whole_model(site, nodes[site.position])
        for site in self._trace.running:
            if site.body is not None and site not in gone:
                nodes[site.position] = _call(site, [nodes[each.position] for each in site.body], site.body)
        return nodes

    def _is_dropped(self, site: Site, node: NodeVerdict) -> bool:
        """A delegate's own refusal, as against its leaving a node, is of the file, and comes first."""
        if site.is_dead and self._handling.drops_dead_nodes:
            return node.outcome != "refused" or self._target.otherwise == "refused"
        return bool(self._handling.folds_constants) and any(map(self._is_constant, site.untaken_by))

    def _is_folded(self, site: Site, node: NodeVerdict) -> bool:
        """Folding needs a kernel, of the target's or of its fall-back's."""
        by_shape = site.op in self._handling.folds_shapes and all(each.is_static for each in site.read)
        if not by_shape and not (self._handling.folds(site.op) and all(map(self._is_constant, site.read))):
            return False
        if site.body is not None or graphs_of(site.node):
            return False
        self._constants.update(site.written)
        return bool(node.supported or (self._fallback and self._fallback.nodes[site.position].supported))

    def _fits(self, site: Site, absorption: Absorption) -> bool:
        if site.op != absorption.op or any(each.is_output or not each.readers for each in site.written):
            return False
        readings = ((reader, each) for each in site.written for reader in each.readers if absorption.only_with)
        if any(lacks_companion(reader, each, self._signature(reader), absorption) for reader, each in readings):
            return False
        types = absorption.types
        is_typed = not types or any(self._dialect.type_name(x.tensor.dtype) in types for x in site.read[:1])
        return is_typed and all(map(self._is_constant, site.read))

    def _is_constant(self, traced: Traced) -> bool:
        return traced.is_constant or traced in self._constants

    def _with_whole_model(self, site: Site, node: NodeVerdict) -> NodeVerdict:
        handling, fallback, name = self._handling, self._fallback, self._target.name
        if fallback and asks_fallback(handling, node.outcome, site.op):
            other = self._validator.offered(name) if node.outcome == "fallback" else None
            offered = (self._judgement_of(*other).nodes[site.position], other[1]) if other else None
            theirs = fallback.nodes[site.position]
            node = fallen_back(node, theirs, fallback._target.name, handling.excused(site.op), offered)
        failure = edge_refusal(handling, name, self._edges(site))
        if fallback and handling.refuses_dynamic_tensors and (cause := fallback._dynamic_cause(site.position)):
            failure = dynamic_refusal(name, cause, page_of(self._validator.matrix, site.op, name))
        elif handling.refuses_variables and any(each.tensor.form == "variable" for each in site.read):
            failure = variable_refusal(name, site.op, page_of(self._validator.matrix, site.op, name))
        if failure:
            node = replace(node, supported=False, outcome="refused", failures=[failure, *node.failures])
        return replace(node, follows=None) if node.outcome == "refused" and node.follows is not None else node

    def _edges(self, site: Site) -> Iterator[tuple[str | None, int]]:
        given = (each for each in site.read if not each.writer and not each.is_constant)
        for each in (*given, *(each for each in site.written if each.is_output)):
            shape = each.tensor.shape
            yield self._dialect.type_name(each.tensor.dtype), 1 if shape is None else len(shape)

    def _dynamic_cause(self, position: int) -> str:
        site = self._trace.listed[position]
        if site.op in self._handling.dynamic_if_varying:
            stated = self._model.trace().listed[position]
            if all(any(each.tensor.varying for each in side) for side in (stated.read, stated.written)):
                return f"this {site.op} reads and writes tensors with a size that the file leaves open"
        if site.op not in self._handling.dynamic_unless_constant or self.made_once[position]:
            return ""
        signature = self._signature(site)
        try:
            operands = [*by_formal(signature.inputs, site.inputs)] if signature else []
        except ValueError:
            return ""
        is_constant = {formal.name: all(map(self._is_constant, tensors)) for formal, tensors in operands}
        return dynamic_cause(self._handling, site.op, is_constant)

    def _signature(self, site: Site) -> Signature | None:
        if (key := (site.op, site.node.version)) not in self._signatures:
            self._signatures[key] = signature_of(self._validator.matrix, site)
        return self._signatures[key]

    def _own(self, site: Site) -> NodeVerdict:
        """By the target's rows and rules alone."""
        if site.body is not None:
            return _noted(site, "emulated")
        signature = self._signature(site)
        node = self._by_rows(site, signature)
        if signature and self._handling.despite_short_inputs:
            node = despite_short_inputs(site, node, signature, self._handling)
        is_defined = signature and not signature.is_stated and not signature.deprecated
        return _malformed(site, site.fault) if site.fault and is_defined and node.outcome != "refused" else node

    def _by_rows(self, site: Site, signature: Signature | None) -> NodeVerdict:
        for each in site.read if signature else ():
            if each.tensor.dtype not in self._dialect.data_types and not self._dialect.type_name(each.tensor.dtype):
                is_tensor = each.tensor.form in ("dense", "untyped")
                said = (
                    f"the type of {each.name!r} is not known" if is_tensor else f"{each.name!r} is a {each.tensor.form}"
                )
                return _unchecked(site, said, each.writer)
        try:
            config, memo = self._model.config(site, signature, self._constants)
            verdict = self._validator.own_verdict(config, self._target.name, memo)
        except ConfigError as error:
            return _unchecked(site, str(error))
        except ValueError as error:
            return _malformed(site, str(error))
        is_open = any(each.outcome == UNDECIDED for each in verdict.warnings)
        findings = verdict.failures, verdict.warnings
        head = site.node.name, site.op, verdict.supported, verdict.outcome
        return NodeVerdict(*head, *findings, [], [site.op], site.graph, depends_on=site.symbols if is_open else [])


def _call(site: Site, verdicts: list[NodeVerdict], body: Sequence[Site]) -> NodeVerdict:
    """A call of a local function fares as its body does."""
    if supported := all_supported([each.supported for each in verdicts]):
        return _noted(site, "emulated")
    pairs = [(each, inner) for each, inner in zip(verdicts, body, strict=True) if each.supported is supported]
    cause, inner = min(pairs, key=lambda pair: pair[0].outcome != "refused")
    return replace(cause, name=site.node.name, source_op=site.op, ops=[], graph=site.graph, follows=inner.position)


def _unchecked(site: Site, cause: str, writer: Site | None = None) -> NodeVerdict:
    node = _noted(site, "unknown", Finding(NOT_CHECKED, f"Not checked: {cause.rstrip('.')}.", "/operators"))
    return replace(node, follows=writer and writer.position)


def _malformed(site: Site, fault: str) -> NodeVerdict:
    said = f"This {site.op} is ill formed: {fault.removesuffix('.')}."
    return _noted(site, "refused", Finding("ill-formed", said, "/operators"))


def _noted(site: Site, outcome: Outcome, *findings: Finding) -> NodeVerdict:
    failures, notes = (list(findings), []) if SUPPORTED[outcome] is False else ([], list(findings))
    return NodeVerdict(site.node.name, site.op, SUPPORTED[outcome], outcome, failures, notes, [], [], site.graph)
