"""From a model file to reports, or to steps that run: read, lower, judge. Needs no device."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from opmatrix.check.as_stated import Judgement
from opmatrix.check.causes import report_on, unread_report
from opmatrix.check.judge import Judge, StatedNode, with_open_sizes
from opmatrix.check.report import (
    EVERY_TARGET,
    ModelReport,
    ModelReports,
    NodeVerdict,
    UnsupportedModelError,
    all_supported,
)
from opmatrix.check.traced_model import TracedModel
from opmatrix.compiler.lowered_model import LoweredModel
from opmatrix.compiler.steps import Graph
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileModel
from opmatrix.formats.reading import Shapes, giving, read_model, require_inputs
from opmatrix.validation.validator import EXECUTED_TARGET, Validator, builtin_validator
from opmatrix.validation.verdict import Suggestion


def check_model(
    content: bytes, validator: Validator, target: str | None = None, shapes: Shapes | None = None
) -> ModelReport:
    """`shapes` gives inputs their sizes by name. Raises ModelError, or ConfigError for an unknown target."""
    return _reports(content, validator, [validator.target(target)], shapes or {}, False)[0]


def check_on_targets(
    content: bytes, validator: Validator, targets: str | None, shapes: Shapes | None = None
) -> ModelReport | ModelReports:
    """`targets` is one name, or for several reports "all" or names that commas join. Raises as `check_model` does."""
    names, is_all = named_targets(validator, targets)
    reports = _reports(content, validator, names, shapes or {}, is_all)
    if not is_all and "," not in (targets or ""):
        return reports[0]
    answers = [each.supported for each in reports if each.reads_file or not is_all]
    return ModelReports(all_supported(answers or [None]), reports)


def node_verdicts(model: FileModel, validator: Validator, target: str) -> list[NodeVerdict]:
    """Without a report's causes, figures and suggestions. The target reads the model's format."""
    return _Checks(model, validator, {}).verdicts(target)


def named_targets(validator: Validator, targets: str | None) -> tuple[list[str], bool]:
    """Their full names, and whether all were asked for. Raises ConfigError."""
    names = [name for each in (targets or "").split(",") if (name := each.strip())]
    if EVERY_TARGET in names and EVERY_TARGET not in validator.matrix.outlines:
        return validator.matrix.target_names, True
    return [*dict.fromkeys(map(validator.target, names))] or [validator.target(None)], False


def compile_model(
    content: bytes,
    validator: Validator,
    target: str | None = None,
    shapes: Shapes | None = None,
    outputs: Collection[str] = (),
) -> Graph:
    """Of the main graph, or of the part that gives `outputs`, which must be supported on the target and on our kernels.

    Also raises UnsupportedModelError.
    """
    from opmatrix.compiler.building import build_graph

    (library, target), model, ours = validator.library(target), read_model(content), builtin_validator()
    if outputs:
        model = model._replace(graphs=[giving(model.graphs[0], outputs), *model.graphs[1:]])
    if library.matrix.dialect:
        if not (report := _Checks(model, validator, shapes or {}).report(target, True)):
            raise UnsupportedModelError(report)
        validator, library, target = ours, ours, EXECUTED_TARGET
    require_inputs(model.graphs, shapes or {})
    main = model._replace(graphs=model.graphs[:1])
    shapes = {name: shape for name, shape in (shapes or {}).items() if name in main.graphs[0].inputs}
    lowered, is_ours = (
        LoweredModel(main, shapes),
        (library.matrix.digest, target) == (ours.matrix.digest, EXECUTED_TARGET),
    )
    for asked, name in [(validator, target), (ours, EXECUTED_TARGET)][is_ours:]:
        judge = Judge(*asked.library(name))
        (graph,), nodes = lowered.for_target(judge, name)
        if not all(judge.node(each).supported for each in nodes):
            raise UnsupportedModelError(_Checks(main, asked, shapes, lowered).report(name, True))
    return build_graph(graph)


def _reports(
    content: bytes, validator: Validator, names: Sequence[str], shapes: Shapes, is_all: bool
) -> list[ModelReport]:
    lowers = any(not validator.matrix.outlines[name].dialect for name in names)
    checks = _Checks(read_model(content, needs_weights=lowers and not is_all), validator, shapes)
    return [checks.report_if_any(name) if is_all else checks.report(name, True) for name in names]


class _Checks:
    """One model is read, traced and lowered once for all targets."""

    def __init__(
        self, model: FileModel, validator: Validator, shapes: Shapes, lowered: LoweredModel | None = None
    ) -> None:
        require_inputs(model.graphs, shapes)
        self._model, self._validator, self._shapes = model, validator, shapes
        self._lowered = lowered or LoweredModel(model, shapes, lambda: self._traced)
        self._judgements: dict[str, Judgement] = {}

    def report_if_any(self, target: str) -> ModelReport:
        """That a file cannot be lowered does not keep the targets in its own dialect from answering."""
        model, _ = self._traced, self._traced.sized
        try:
            return self.report(target, False)
        except ModelError as error:
            return unread_report(target, model.format, f"Not checked on {target}: {error}.")

    def report(self, target: str, suggests_all: bool) -> ModelReport:
        file_format = self._model.format
        if (dialect := self._validator.matrix.outlines[target].dialect) not in (None, file_format):
            article = "an" if file_format == "onnx" else "a"
            said = f"{target} reads .{dialect} files, and this is {article} .{file_format} file."
            return unread_report(target, file_format, said)
        if dialect:
            judged = self._judgement(*self._validator.library(target))
            return report_on(self._traced, target, judged.nodes, judged.suggestions, suggests_all, judged.made_once)
        judge, sites = Judge(*self._validator.library(target)), self._traced.trace().listed
        stated, nodes = self._as_lowered(judge, target)

        def suggest(position: int) -> list[Suggestion]:
            return judge.suggestions(stated[position], sites[position], file_format)

        return report_on(self._traced, target, nodes, suggest, suggests_all)

    def verdicts(self, target: str) -> list[NodeVerdict]:
        library = self._validator.library(target)
        return (
            self._judgement(*library).nodes
            if library[0].matrix.dialect
            else self._as_lowered(Judge(*library), target)[1]
        )

    def _as_lowered(self, judge: Judge, target: str) -> tuple[list[StatedNode], list[NodeVerdict]]:
        stated = self._lowered.for_target(judge, target)[1]
        pairs = zip(stated, self._traced.trace().listed, strict=False)
        return stated, [with_open_sizes(judge.node(each), site, not each.refusals) for each, site in pairs]

    @cached_property
    def _traced(self) -> TracedModel:
        """Only lowering knows the sizes in a TFLite graph that is resized, or after an operator that ONNX lacks."""
        model, shapes = self._model, self._shapes
        if model.format == "tflite" and shapes:
            model, shapes = LoweredModel(model, shapes).restated(), {}
        elif model.format == "onnx" and any(node.domain for node in model.graphs[0].nodes):
            with suppress(ModelError):
                model = LoweredModel(model, shapes).restated()
        return TracedModel(model, shapes, self._validator)

    def _judgement(self, library: Validator, target: str) -> Judgement:
        if target not in self._judgements:
            fallback = library.fallback(target)
            self._judgements[target] = Judgement(self._traced, library, target, fallback and self._judgement(*fallback))
        return self._judgements[target]
