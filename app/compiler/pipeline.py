"""From a model file to reports, or to steps that run: read, lower, judge. Needs no device."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from importlib import import_module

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
from opmatrix.compiler.collector import collector_paused
from opmatrix.compiler.lowered_model import LoweredModel
from opmatrix.compiler.program import Lasting
from opmatrix.compiler.steps import Graph
from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileModel
from opmatrix.formats.model_file import ModelFile
from opmatrix.formats.reading import Shapes, giving, read_model, with_symbols
from opmatrix.validation.validator import EXECUTED_TARGET, Validator, builtin_validator
from opmatrix.validation.verdict import Suggestion


def check_model(
    content: ModelFile | bytes, validator: Validator, target: str | None = None, shapes: Shapes | None = None
) -> ModelReport:
    """`shapes` gives inputs their sizes by name. Raises ModelError, or ConfigError for an unknown target."""
    return _reports(content, validator, [validator.target(target)], shapes or {}, False)[0]


def check_on_targets(
    content: ModelFile | bytes, validator: Validator, targets: str | None, shapes: Shapes | None = None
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
    content: ModelFile | bytes,
    validator: Validator,
    target: str | None = None,
    shapes: Shapes | None = None,
    outputs: Collection[str] = (),
) -> Graph:
    return ModelCompiler(content, validator, target, outputs).graph(shapes or {})


def prepare_to_compile() -> None:
    """Does now what a first model would wait for."""
    for module in ("any_shape", "building", "from_onnx.importer", "from_tflite.importer"):
        import_module(f"opmatrix.compiler.{module}")
    builtin_validator().compile_all(EXECUTED_TARGET)


class ModelCompiler:
    """Of the main graph, or of the part that gives `outputs`. The file is read once, for graphs of any shapes."""

    def __init__(
        self, content: ModelFile | bytes, validator: Validator, target: str | None = None, outputs: Collection[str] = ()
    ) -> None:
        (library, target), model, ours = validator.library(target), read_model(content), builtin_validator()
        if outputs:
            model = model._replace(graphs=[giving(model.graphs[0], outputs), *model.graphs[1:]])
        self.model, self._lasting = model, Lasting(model)
        is_ours = (library.matrix.digest, target) == (ours.matrix.digest, EXECUTED_TARGET)
        self._judges = [(validator, target), (ours, EXECUTED_TARGET)][is_ours:]

    def graph(self, shapes: Shapes, wanted: Collection[str] | None = None) -> Graph:
        """As `build_graph` gives it. Raises ModelError, or UnsupportedModelError unless the target and ours take it."""
        from opmatrix.compiler.building import build_graph

        # Our own verdict on each step is enough, once the model is known to be supported at some shape.
        if wanted is not None and (graph := self.graph_if_any(shapes, wanted)):
            return graph
        lowered = self._lowered(shapes)
        for validator, target in self._judges:
            if not self._supports(validator, target, lowered, shapes):
                raise UnsupportedModelError(self._report(validator, target, shapes, lowered))
        return build_graph(lowered.for_running(), wanted)

    def graph_if_any(self, shapes: Shapes, wanted: Collection[str] | None) -> Graph | None:
        """Spends no time on saying why there is none."""
        from opmatrix.compiler.building import build_graph

        with suppress(ModelError):
            lowered = self._lowered(shapes)
            graph, judges = lowered.for_running(), self._judges if wanted is None else self._judges[:-1]
            if not any(graph.refusals) and all(self._supports(*each, lowered, shapes) for each in judges):
                return build_graph(graph, wanted)
        return None

    def report(self, shapes: Shapes) -> ModelReport:
        """On the first target that does not support it, for shapes that may leave sizes open."""
        reports = [self._report(validator, target, shapes) for validator, target in self._judges]
        return next((each for each in reports if each.supported is False), reports[-1])

    def _main(self, shapes: Shapes) -> tuple[FileModel, Shapes]:
        model, shapes = with_symbols(self.model, shapes)
        main = model.graphs[0]
        return model._replace(graphs=[main]), {name: shape for name, shape in shapes.items() if name in main.inputs}

    def _lowered(self, shapes: Shapes) -> LoweredModel:
        return LoweredModel(*self._main(shapes), lasting=self._lasting)

    def _supports(self, validator: Validator, target: str, lowered: LoweredModel, shapes: Shapes) -> bool:
        if validator.matrix.outlines[target].dialect:
            return bool(self._report(validator, target, shapes))
        judge = Judge(*validator.library(target))
        return all(judge.node(each).supported for each in lowered.for_target(judge, target)[1])

    def _report(
        self, validator: Validator, target: str, shapes: Shapes, lowered: LoweredModel | None = None
    ) -> ModelReport:
        if validator.matrix.outlines[target].dialect:
            return _Checks(self.model, validator, shapes).report(target, True)
        main, shapes = self._main(shapes)
        return _Checks(main, validator, shapes, lowered).report(target, True)


@collector_paused()
def _reports(
    content: ModelFile | bytes, validator: Validator, names: Sequence[str], shapes: Shapes, is_all: bool
) -> list[ModelReport]:
    checks = _Checks(read_model(content, needs_weights=False), validator, shapes)
    return [checks.report_if_any(name) if is_all else checks.report(name, True) for name in names]


class _Checks:
    """One model is read, traced and lowered once for all targets."""

    def __init__(
        self, model: FileModel, validator: Validator, shapes: Shapes, lowered: LoweredModel | None = None
    ) -> None:
        model, shapes = with_symbols(model, shapes)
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
            self._judgements[target] = Judgement(self._traced, library, target, self._judgement)
        return self._judgements[target]
